//! Which secret values anyone who has the repository can read, so that a plain digest of them gives nothing away.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::analysis::Workspace;
use crate::analysis::evaluate::Side;
use crate::discover::Output;
use crate::gitops::Delivery;
use crate::mask::composes;
use crate::render::{Inputs, Role};
use crate::source::{Files, Git, repository_root};
use crate::text::note;
use crate::yaml::Node;

pub struct Tracked<'a> {
    files: &'a Files,
    /// Of the files that were read.
    untracked: FxHashSet<String>,
    /// The targets that read any of those, and which they read.
    readers: FxHashSet<&'a str>,
    read: BTreeSet<String>,
    /// Why git did not say, in which case it counts as tracking nothing.
    failure: Option<String>,
}

impl<'a> Tracked<'a> {
    pub fn ask(workspace: &'a Workspace, head: &'a Side) -> Self {
        let (files, root) = (workspace.files(), workspace.source.root());
        let mut tracked = Self {
            files,
            untracked: Default::default(),
            readers: Default::default(),
            read: BTreeSet::new(),
            failure: None,
        };
        // Without git, the baseline is shared with whoever has the folder.
        if repository_root(root).is_none() {
            return tracked;
        }
        let listing = Git::new(root).run(&["ls-files", "-z", "--cached", "--recurse-submodules"]);
        tracked.failure = listing.as_ref().err().map(ToString::to_string);
        let listing = listing.unwrap_or_default();
        let paths: FxHashSet<&[u8]> = listing.split(|byte| *byte == 0).collect();
        let read = files.all();
        tracked.untracked = read.iter().map(|it| it.path.clone()).filter(|it| !paths.contains(it.as_bytes())).collect();
        if tracked.untracked.is_empty() {
            return tracked;
        }
        for (evaluated, _) in head.results() {
            let mut inputs = Inputs::default();
            head.renderer.add_inputs(&evaluated.target.recipe, &mut inputs);
            for path in inputs.files.iter().filter(|path| tracked.untracked.contains(*path)) {
                tracked.readers.insert(&evaluated.target.name);
                tracked.read.insert(path.clone());
            }
        }
        tracked
    }

    /// Whether the repository has `value`, of the output's object at `position`.
    pub fn has(&self, output: &Output, position: usize, value: &Node) -> bool {
        let file = self.files.get(value.origin.file);
        if matches!(output.delivery, Delivery::StandardInput)
            || file.as_ref().is_some_and(|it| self.untracked.contains(&it.path))
        {
            return false;
        }
        // What a chart printed, or what was put together or copied, may come from any file that the target reads.
        let mut history = output.objects.get(position).into_iter().flat_map(|object| &object.history);
        !self.readers.contains(output.target.as_str()) && !self.files.has_encrypted()
            || file.is_some() && !history.any(|edit| composes(edit) || edit.author.role == Role::JsonPatch)
    }

    pub fn note(&self) -> Option<String> {
        match &self.failure {
            Some(failure) => Some(format!("No file counts as part of the repository, since {failure}")),
            None => note("Not tracked by git, so their secret values get no plain digest", &self.read),
        }
    }
}
