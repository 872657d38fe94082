//! Whether the base commit already has a finding.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::coverage::Coverage;
use super::occurrence::{Occurrence, Precedent};
use crate::analysis::evaluate::Run;
use crate::analysis::select::Workspace;
use crate::render::Object;
use crate::rules::{Condition, Diagnostic, Digest, Evidence, Identity, UNUSED_FILE};
use crate::source::{Files, Source, paths};
use crate::validate::ProblemKind;
use crate::yaml::Origin;

/// What stays the same of a finding when its lines move, or its folder is renamed.
#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    rule: &'static str,
    subject: &'a str,
    identity: Identity,
    place: Place<'a>,
}

#[derive(PartialEq, Eq, Hash)]
enum Place<'a> {
    Files(BTreeSet<String>),
    Object { copy: &'a str, namespace: &'a str },
    Cluster { namespace: &'a str },
}

#[derive(Default)]
struct Known<'a> {
    values: FxHashSet<Digest>,
    targets: FxHashSet<&'a str>,
}

/// The later ones outweigh the earlier, where one cause shows in several targets or resources.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Age {
    New,
    Existing,
    /// The base has it with other values, so the change ran into it.
    Edited,
}

pub struct Ages<'a> {
    files: &'a Files,
    run: &'a Run,
    /// The findings of the base, where it was looked at.
    known: FxHashMap<Key<'a>, Known<'a>>,
    /// By the name of a target of the head, those of the base commit that it continues.
    earlier_targets: FxHashMap<&'a str, Vec<&'a str>>,
    was_useful: FxHashSet<Origin>,
    /// What the base's targets said of the places that either side's findings depend on.
    evidence: Evidence,
}

impl<'a> Ages<'a> {
    pub fn new(workspace: &'a Workspace, run: &'a Run, in_base: &'a [Occurrence<'a>]) -> Self {
        let was_useful = run.base.as_ref().map(|base| base.useful()).unwrap_or_default();
        let earlier = || run.base.iter().flat_map(|base| base.results()).map(|(_, outcome)| &outcome.summary.lint);
        let both = earlier().chain(run.head.results().map(|(_, outcome)| &outcome.summary.lint));
        let evidence = Evidence::new(earlier(), &Evidence::questions(both));
        let mut earlier_targets: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for (_, evaluated, row) in run.head.rows().filter(|(_, _, row)| row.is_changed) {
            if let Some((earlier, _)) = run.earlier(row) {
                earlier_targets.entry(&evaluated.target.name).or_default().push(&earlier.target.name);
            }
        }
        let (files, known) = (workspace.files(), FxHashMap::default());
        let mut ages = Self { files, run, known, earlier_targets, was_useful, evidence };
        for occurrence in in_base {
            if let (true, Some(key)) = (ages.stood(&occurrence.diagnostic), ages.key(occurrence)) {
                let known = ages.known.entry(key).or_default();
                known.values.insert(occurrence.diagnostic.values);
                known.targets.insert(&occurrence.target);
            }
        }
        ages
    }

    /// `unrendered` is given where the run left out the targets that did not change.
    pub fn age(&self, occurrence: &Occurrence<'_>, unrendered: Option<&Coverage<'_>>) -> Age {
        let (Some(base), diagnostic) = (&self.run.base, &*occurrence.diagnostic) else { return Age::New };
        let is_untouched = match occurrence.precedent {
            Precedent::None => return Age::New,
            Precedent::InFolder => self.is_in_untouched_folder(diagnostic, base.renderer.source()),
            Precedent::InFiles { is_untouched } => is_untouched && self.stood(diagnostic),
            Precedent::InObject { is_untouched, .. } | Precedent::InCluster { is_untouched, .. } => is_untouched,
            Precedent::InClusterOrFiles { is_untouched, .. } => {
                is_untouched || !diagnostic.places().any(|place| self.run.changes.contains(&self.files.path_of(place)))
            }
        };
        if is_untouched {
            return Age::Existing;
        }
        let known = self.key(occurrence).and_then(|key| self.known.get(&key));
        let known = known.filter(|known| !self.is_of_another_folder(occurrence, known));
        match known.map(|known| known.values.contains(&diagnostic.values)) {
            Some(true) => Age::Existing,
            Some(false) => Age::Edited,
            None if unrendered.is_some_and(|coverage| self.is_in_unrendered(diagnostic, coverage)) => Age::Existing,
            None => Age::New,
        }
    }

    /// Whether the base's targets would have let it stand.
    fn stood(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.conditions.iter().all(|condition| match condition {
            Condition::UselessEverywhere(place) => !self.was_useful.contains(place),
            Condition::LostEverywhere(value) => !self.evidence.survives(*value),
            Condition::Unexplained(_) | Condition::Constant(_) => true,
        })
    }

    /// Two files of one name, one deleted and one added, are no rename if the target continues another than had it.
    fn is_of_another_folder(&self, occurrence: &Occurrence<'_>, known: &Known<'_>) -> bool {
        let Some(earlier) = self.earlier_targets.get(&*occurrence.target) else { return false };
        matches!(occurrence.precedent, Precedent::InFiles { .. })
            && !earlier.iter().any(|target| known.targets.contains(target))
            && occurrence.diagnostic.places().any(|place| self.is_on_one_side(&self.files.path_of(place)))
    }

    /// Whether only one side has a file, as after a rename.
    fn is_on_one_side(&self, path: &str) -> bool {
        self.run.changes.contains(path)
            && self.run.base.as_ref().is_some_and(|base| {
                base.renderer.source().is_file(path) != self.run.head.renderer.source().is_file(path)
            })
    }

    fn key<'o>(&self, occurrence: &'o Occurrence<'_>) -> Option<Key<'o>> {
        let diagnostic = &*occurrence.diagnostic;
        let mut identity = diagnostic.identity.clone();
        let place = match &occurrence.precedent {
            Precedent::None | Precedent::InFolder => return None,
            Precedent::InObject { copy, namespace, .. } => Place::Object { copy, namespace },
            Precedent::InCluster { namespace, .. } | Precedent::InClusterOrFiles { namespace, .. } => {
                Place::Cluster { namespace }
            }
            Precedent::InFiles { .. } => {
                let mut files = BTreeSet::new();
                for path in diagnostic.places().map(|place| self.files.path_of(place)) {
                    if self.is_on_one_side(&path) {
                        // A missing file is named by its path, which moves with the folder.
                        identity.complaint = identity.complaint.replace(&format!("{}/", paths::parent(&path)), "…/");
                        files.insert(format!("…/{}", paths::file_name(&path)));
                    } else {
                        files.insert(path);
                    }
                }
                Place::Files(files)
            }
        };
        Some(Key { rule: diagnostic.rule.name, subject: &diagnostic.subject, identity, place })
    }

    /// With `--changed-only`, a new overlay can meet an old fault in a base whose other users were not rendered.
    fn is_in_unrendered(&self, diagnostic: &Diagnostic, coverage: &Coverage<'_>) -> bool {
        let files = self.files;
        let places = |diagnostic: &Diagnostic| -> Vec<Origin> {
            diagnostic.labels.iter().map(|label| files.shown(label.origin)).collect()
        };
        let paths: Vec<String> = places(diagnostic).into_iter().map(|place| files.path_of(place)).collect();
        if paths.is_empty() || !self.stood(diagnostic) || paths.iter().any(|path| self.run.changes.contains(path)) {
            return false;
        }
        let is_same =
            |other: &Diagnostic| other.rule.name == diagnostic.rule.name && places(other) == places(diagnostic);
        // Of the server's refusals, only an unknown field is sure to be the same wherever it ends up.
        let has_field = |object: &Object| {
            let mut found = false;
            object.node.walk(&mut |node| found |= node.origin == diagnostic.labels[0].origin);
            found && diagnostic.problem == Some(ProblemKind::UnknownField)
        };
        let users = coverage.other_users(&paths[0]);
        users.iter().any(|user| user.lint.diagnostics.iter().any(is_same) || user.suspects.iter().any(has_field))
    }

    /// A finding about a file as such is old unless the file or its folder's kustomization changed, other than by
    /// moving together.
    fn is_in_untouched_folder(&self, diagnostic: &Diagnostic, base: &Source) -> bool {
        let head = self.run.head.renderer.source();
        let file = diagnostic.places().next().map(|place| self.files.path_of(place)).unwrap_or_default();
        if diagnostic.rule.name == UNUSED_FILE.name && self.run.unused.iter().any(|unused| unused.file == file) {
            return false;
        }
        if !self.run.changes.any_directly_in(paths::parent(&file)) {
            return true;
        }
        let text = |source: &Source, path: &str| source.read(path).ok().map(|file| file.bytes().to_vec());
        let is_former_self = |old: &str| {
            paths::file_name(old) == paths::file_name(&file)
                && !head.exists(paths::parent(old))
                && text(base, old) == text(head, &file)
        };
        self.is_on_one_side(&file) && self.run.changes.iter().any(is_former_self)
    }
}
