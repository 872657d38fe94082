//! Whether the base commit already has a finding.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Workspace;
use crate::analysis::evaluate::Run;
use crate::analysis::judge::coverage::Coverage;
use crate::rules::{Diagnostic, Digest, Evidence, UNUSED_FILE};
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

/// The later ones outweigh the earlier, where one cause shows in several targets or resources.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Age {
    New,
    Existing,
    /// The base has it with other values, so the change ran into it.
    Edited,
}

impl Age {
    pub fn existing_if(existing: bool) -> Self {
        if existing { Self::Existing } else { Self::New }
    }
}

pub struct Existing<'a> {
    workspace: &'a Workspace,
    run: &'a Run,
    base: Option<&'a Arc<Source>>,
    /// The findings of the base's changed targets, each with the values that it has there.
    known: FxHashMap<Key, FxHashSet<Digest>>,
    was_useful: FxHashSet<Origin>,
    /// What those targets said of the places that either side's findings depend on.
    evidence: Evidence,
}

impl<'a> Existing<'a> {
    pub fn new(workspace: &'a Workspace, run: &'a Run, base: Option<&'a Arc<Source>>) -> Self {
        let was_useful = run.base.as_ref().map(|base| base.useful()).unwrap_or_default();
        let earlier = || run.base.iter().flat_map(|base| base.results()).map(|(_, result)| &result.lint);
        let both = earlier().chain(run.head.results().map(|(_, result)| &result.lint));
        let evidence = Evidence::new(earlier(), &Evidence::questions(both));
        let mut existing = Self { workspace, run, base, known: FxHashMap::default(), was_useful, evidence };
        // A folder that only the head deploys had its findings before, too.
        for result in run.base.iter().flat_map(|base| &base.targets).filter_map(|visited| visited.outcome.as_ref()) {
            for diagnostic in &result.lint.diagnostics {
                if existing.stood(diagnostic) {
                    let key = existing.key(diagnostic);
                    existing.known.entry(key).or_default().insert(diagnostic.values);
                }
            }
        }
        existing
    }

    fn stood(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.unless_useful.is_none_or(|place| !self.was_useful.contains(&place))
            && diagnostic.unless_surviving.is_none_or(|value| !self.evidence.survives(value))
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

    pub fn age(&self, diagnostic: &Diagnostic, in_unchanged_target: bool) -> Age {
        if self.base.is_none() || diagnostic.is_from_new_definition {
            return Age::New;
        }
        if in_unchanged_target && self.stood(diagnostic) {
            return Age::Existing;
        }
        match self.known.get(&self.key(diagnostic)) {
            Some(values) if values.contains(&diagnostic.values) => Age::Existing,
            Some(_) => Age::Edited,
            None => Age::New,
        }
    }

    /// With `--changed-only`, a new overlay can meet an old fault in a base whose other users were not rendered.
    pub fn is_in_unrendered(&self, diagnostic: &Diagnostic, coverage: &Coverage<'_>) -> bool {
        let files = self.workspace.files();
        let places = |diagnostic: &Diagnostic| -> Vec<Origin> {
            diagnostic.labels.iter().map(|label| files.shown(label.origin)).collect()
        };
        let paths: Vec<String> = places(diagnostic).into_iter().map(|place| files.path_of(place)).collect();
        if paths.is_empty()
            || diagnostic.is_from_new_definition
            || !self.stood(diagnostic)
            || paths.iter().any(|path| self.run.changes.contains(path))
        {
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
        if diagnostic.rule.name == UNUSED_FILE.name && self.run.unused.iter().any(|unused| unused.file == file) {
            return false;
        }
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
