//! A PATH with a `*` in it, which no shell has expanded, as in the Action's input `paths`.

use std::collections::BTreeSet;

use globset::GlobBuilder;

use super::{AnalysisError, Given, Workspace};
use crate::source::{Source, paths};

pub(super) fn is_pattern(path: &str) -> bool {
    path.contains('*')
}

/// The folders and manifest files that `pattern` matches, without those that are hidden or lie in another match.
pub(super) fn matches(source: &Source, pattern: &str) -> Result<Vec<String>, AnalysisError> {
    // `apps/**` is all of `apps`. Its files must not each become a PATH.
    let pattern = if paths::file_name(pattern) == "**" { paths::parent(pattern) } else { pattern };
    let folder = paths::ancestors(pattern).find(|above| !is_pattern(above)).unwrap_or_default();
    if !source.is_folder(folder) {
        return Ok(Vec::new());
    }
    if folder == pattern {
        return Ok(vec![folder.to_owned()]);
    }
    let escaped = pattern.split('*').map(globset::escape).collect::<Vec<_>>().join("*");
    let glob = GlobBuilder::new(&escaped).literal_separator(true).backslash_escape(false).build();
    let glob = glob.map_err(|cause| AnalysisError::Usage(cause.to_string()))?.compile_matcher();

    let mut found = BTreeSet::new();
    for file in source.list(folder, true)? {
        let below_folder = paths::ancestors(&file).take_while(|path| *path != folder);
        let Some(outermost) = below_folder.filter(|path| glob.is_match(path)).last() else { continue };
        let is_hidden = paths::ancestors(outermost).any(|path| {
            let name = paths::file_name(path);
            name.starts_with('.') && !pattern.split('/').any(|written| written == name)
        });
        if !is_hidden && (paths::has_manifest_extension(outermost) || source.is_folder(outermost)) {
            found.insert(outermost.to_owned());
        }
    }
    Ok(Vec::from_iter(found))
}

impl Workspace {
    /// Adds what the patterns match only in the base commit, or the deletion of such an app would go unseen.
    pub(super) fn add_deleted_matches(&mut self, base: &Source) -> Result<(), AnalysisError> {
        for pattern in &self.patterns {
            for path in matches(base, pattern)? {
                if !self.source.exists(&path) {
                    self.given.retain(|given| given.path().is_none_or(|other| other != *pattern && other != path));
                    self.given.push(Given::Path { written: path.clone(), path });
                }
            }
        }
        Ok(())
    }
}
