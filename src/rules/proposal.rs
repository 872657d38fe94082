//! The edits that a rule thinks would end a finding. `fix/` turns them into text, and the analysis tries them.

use crate::render::{Act, Author, Role};
use crate::yaml::{FileId, Origin, Path, Step, Text};

/// When a fix may be applied unasked. The earlier ones ask less of the user's trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Applicability {
    /// Every render stays the same.
    Safe,
    /// It does what the author evidently meant.
    Unsafe,
    /// The author has to choose.
    Manual,
}

impl Applicability {
    /// For taking out what does nothing. That still changes a build that it stops, or the object that it stands in.
    pub fn of_dead(act: &Act) -> Self {
        if act.failure.is_some() || act.scope.is_deployer { Self::Unsafe } else { Self::Safe }
    }
}

#[derive(Clone, Debug)]
pub struct Proposal {
    pub title: String,
    pub applicability: Applicability,
    pub operations: Vec<Operation>,
    /// It is tried only if the proposal before it fails.
    pub is_fallback: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    /// Takes a part out of a patch, with all that is then left empty: at most, the patch's `entry`.
    Remove {
        at: Origin,
        extent: Extent,
        entry: Origin,
    },
    /// Takes out the key of a value, and nothing else.
    RemoveKey(Origin),
    /// Replaces text within a scalar.
    Respell {
        at: Origin,
        old: Text,
        new: Text,
    },
    /// Renames the key of a value.
    Rename {
        at: Origin,
        old: Text,
        new: Text,
    },
    Quote(Origin),
    Unquote(Origin),
    /// Makes a patch delete `key` beside what it writes.
    DeleteBeside {
        at: Origin,
        key: Text,
    },
    /// Moves an index, the token of the pointer `at` after `depth` others, in each operation of its patch that has it.
    /// With a `test`, the patch first asserts that this path below the element has this value.
    Reindex {
        at: Origin,
        depth: usize,
        by: isize,
        test: Option<(&'static str, Text)>,
    },
    /// Adds a path to the `resources` or `patches` of a kustomization.
    List {
        kustomization: Origin,
        field: &'static str,
        path: String,
    },
    /// Takes a rule out of an allow comment.
    Disallow {
        comment: Origin,
        rule: String,
    },
    DeleteFile(Origin),
}

/// How much goes with a place in a patch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    Field,
    Element,
    Patch,
}

impl Proposal {
    pub fn new(
        applicability: Applicability,
        title: impl Into<String>,
        operations: impl IntoIterator<Item = Operation>,
    ) -> Self {
        Self { title: title.into(), applicability, operations: Vec::from_iter(operations), is_fallback: false }
    }

    /// Corrects a slip in a scalar.
    pub fn respelling(at: Origin, old: &str, new: &str) -> Self {
        Self::new(Applicability::Unsafe, format!("Write `{new}`"), [Operation::respell(at, old, new)])
    }

    /// Corrects a slip in the key of the value at `at`.
    pub fn renaming(at: Origin, old: &str, new: &str) -> Self {
        let operation = Operation::Rename { at, old: old.into(), new: new.into() };
        Self::new(Applicability::Unsafe, format!("Rename the key to `{new}`"), [operation])
    }

    pub fn removing_patch(applicability: Applicability, author: &Author) -> Self {
        Self::new(applicability, "Remove the patch", [Operation::remove_patch(author)])
    }

    pub fn fallback(self) -> Self {
        Self { is_fallback: true, ..self }
    }
}

impl Operation {
    pub fn file(&self) -> FileId {
        match self {
            Self::Remove { at, .. }
            | Self::RemoveKey(at)
            | Self::Respell { at, .. }
            | Self::Rename { at, .. }
            | Self::Quote(at)
            | Self::Unquote(at)
            | Self::DeleteBeside { at, .. }
            | Self::Reindex { at, .. }
            | Self::List { kustomization: at, .. }
            | Self::Disallow { comment: at, .. }
            | Self::DeleteFile(at) => at.file,
        }
    }

    pub fn respell(at: Origin, old: &str, new: &str) -> Self {
        Self::Respell { at, old: old.into(), new: new.into() }
    }

    pub fn remove_patch(author: &Author) -> Self {
        Self::Remove { at: author.body, extent: Extent::Patch, entry: author.entry }
    }

    /// Removes what a patch writes to `path` from the place `at`.
    pub fn remove_write(author: &Author, at: Origin, path: &Path) -> Self {
        let extent = match path.0.last() {
            None if author.role == Role::MergePatch => Extent::Patch,
            Some(Step::Item(_)) => Extent::Element,
            _ => Extent::Field,
        };
        Self::Remove { at, extent, entry: author.entry }
    }
}
