//! Whether the base commit already has a finding.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Workspace;
use super::coverage::Coverage;
use super::run::Run;
use crate::rules::Diagnostic;
use crate::source::{Source, paths};
use crate::yaml::Origin;

/// What stays the same of a finding when its lines move, or its folder is renamed.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    rule: &'static str,
    subject: String,
    identity: String,
    files: BTreeSet<String>,
}

pub struct Existing<'a> {
    workspace: &'a Workspace,
    run: &'a Run,
    base: Option<&'a Arc<Source>>,
    /// The findings of the base's changed targets.
    known: FxHashSet<Key>,
    was_useful: FxHashSet<Origin>,
}

impl<'a> Existing<'a> {
    pub fn new(workspace: &'a Workspace, run: &'a Run, base: Option<&'a Arc<Source>>) -> Self {
        let was_useful = run.base.as_ref().map(|base| base.useful()).unwrap_or_default();
        let mut existing = Self { workspace, run, base, known: FxHashSet::default(), was_useful };
        // A folder that only the head deploys had its findings before, too.
        for result in run.base.iter().flat_map(|base| &base.targets).filter_map(|visited| visited.outcome.as_ref()) {
            for diagnostic in &result.lint.diagnostics {
                if existing.stood(diagnostic) {
                    existing.known.insert(existing.key(diagnostic));
                }
            }
        }
        existing
    }

    fn stood(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.unless_useful.is_none_or(|place| !self.was_useful.contains(&place))
    }

    /// Whether only one side has a file, as after a rename.
    fn is_on_one_side(&self, path: &str) -> bool {
        self.run.changes.contains(path)
            && self.base.is_some_and(|base| base.is_file(path) != self.workspace.source.is_file(path))
    }

    fn key(&self, diagnostic: &Diagnostic) -> Key {
        let (mut identity, mut files) = (diagnostic.identity.clone(), BTreeSet::new());
        for path in diagnostic.places().map(|place| self.workspace.files().path_of(place)) {
            if self.is_on_one_side(&path) {
                // Some messages name a file beside it.
                identity = identity.replace(&format!("{}/", paths::parent(&path)), "…/");
                files.insert(format!("…/{}", paths::file_name(&path)));
            } else {
                files.insert(path);
            }
        }
        Key { rule: diagnostic.rule.name, subject: diagnostic.subject.clone(), identity, files }
    }

    pub fn has(&self, diagnostic: &Diagnostic, in_unchanged_target: bool) -> bool {
        self.base.is_some()
            && (in_unchanged_target && self.stood(diagnostic) || self.known.contains(&self.key(diagnostic)))
    }

    /// With `--changed-only`, a new overlay can meet an old fault in a base whose other users were not rendered.
    pub fn is_in_unrendered(&self, diagnostic: &Diagnostic, coverage: &Coverage<'_>) -> bool {
        let files = self.workspace.files();
        let places = |diagnostic: &Diagnostic| -> Vec<Origin> {
            diagnostic.labels.iter().map(|label| files.shown(label.origin)).collect()
        };
        let paths: Vec<String> = places(diagnostic).into_iter().map(|place| files.path_of(place)).collect();
        if paths.is_empty() || paths.iter().any(|path| self.run.changes.contains(path)) {
            return false;
        }
        let is_same =
            |other: &Diagnostic| other.rule.name == diagnostic.rule.name && places(other) == places(diagnostic);
        coverage.other_users(&paths[0]).iter().any(|user| user.diagnostics.iter().any(is_same))
    }

    /// A finding about a file as such is old unless the file or its folder's kustomization changed, other than by
    /// moving together.
    pub fn has_about_file(&self, diagnostic: &Diagnostic) -> bool {
        let Some(base) = self.base else { return false };
        let file = diagnostic.places().next().map(|place| self.workspace.files().path_of(place)).unwrap_or_default();
        if !self.run.changes.any_directly_in(paths::parent(&file)) {
            return true;
        }
        let text = |source: &Source, path: &str| source.read(path).ok().map(|file| file.bytes().to_vec());
        let is_former_self = |old: &str| {
            paths::file_name(old) == paths::file_name(&file)
                && !self.workspace.source.exists(paths::parent(old))
                && text(base, old) == text(&self.workspace.source, &file)
        };
        self.is_on_one_side(&file) && base.changed_paths().any(is_former_self)
    }
}
