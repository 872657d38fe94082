//! Which of a baseline's targets a run speaks for.

use std::sync::Arc;

use globset::GlobSet;
use rustc_hash::FxHashSet;

use crate::analysis::evaluate::Side;
use crate::analysis::select::{AnalysisError, Workspace};
use crate::baseline::RecordedCopy;
use crate::discover::{NameParts, Root, RootKind};
use crate::gitops::is_chart;
use crate::render::{KUSTOMIZATION_FILES, is_manifest};
use crate::source::{Source, paths};

/// What a run can say of a target that it does not have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    /// The run did not look there.
    Unseen,
    /// Its files are there, but it is a target no more: the configuration has stopped naming it, say.
    NoLongerTarget,
    Gone,
}

pub struct RunScope<'a> {
    workspace: &'a Workspace,
    source: &'a Source,
    pub is_partial: bool,
    folders: Vec<String>,
    excludes: GlobSet,
    /// The roots whose every deploying object the run has followed.
    roots: FxHashSet<&'a str>,
    /// The copies of the rows that the side has and does not check.
    passed_over: FxHashSet<String>,
}

impl<'a> RunScope<'a> {
    pub fn of(workspace: &'a Workspace, side: &'a Side) -> Result<Self, AnalysisError> {
        let source = side.renderer.source();
        let (folders, is_partial) = (workspace.searched(source)?, is_partial(workspace, source)?);
        Ok(Self {
            workspace,
            source,
            is_partial,
            folders,
            excludes: workspace.excludes(),
            roots: side.roots(),
            passed_over: side.passed_over_copies(),
        })
    }

    fn is_excluded(&self, path: &str) -> bool {
        paths::ancestors(as_path(path)).any(|above| self.excludes.is_match(above))
    }

    fn covers(&self, path: &str) -> bool {
        self.folders.iter().any(|folder| paths::is_within(as_path(path), folder)) && !self.is_excluded(path)
    }

    pub fn absence(&self, copy: &RecordedCopy) -> Absence {
        let Some(deployment) = &copy.deployment else { return self.of_name(&copy.target) };
        let root = deployment.placement().root;
        if self.is_excluded(&copy.target)
            || self.is_excluded(&deployment.deployed_by.file)
            || self.passed_over.contains(&deployment.folder_name())
        {
            Absence::Unseen
        } else if self.covers(&root.path) && self.is_target_no_more(&root) {
            Absence::NoLongerTarget
        } else if self.roots.contains(&*root.path)
            || self.covers(&root.path)
            || self.covers(&copy.target) && !self.source.exists(as_path(&copy.target))
        {
            Absence::Gone
        } else {
            Absence::Unseen
        }
    }

    /// For a plain target, whose name is all there is.
    fn of_name(&self, name: &str) -> Absence {
        let NameParts { folder, label } = NameParts::of(name);
        let is_patch_set = self.workspace.config.patch_sets.iter().any(|set| set.name.as_deref() == Some(name));
        if name == "-" || is_patch_set || !self.covers(folder) {
            Absence::Unseen
        } else if label.is_none() && holds_manifests(self.source, as_path(folder))
            || is_chart(self.source, as_path(folder))
        {
            Absence::NoLongerTarget
        } else {
            Absence::Gone
        }
    }

    /// Whether an earlier root is one no more, though its files are there.
    pub fn is_target_no_more(&self, root: &Root) -> bool {
        root.kind != RootKind::Unlisted
            && !self.roots.contains(&*root.path)
            && holds_manifests(self.source, as_path(&root.path))
    }
}

/// Whether the run has paths, or starts below the repository's root.
pub fn is_partial(workspace: &Workspace, source: &Arc<Source>) -> Result<bool, AnalysisError> {
    Ok(!workspace.searched(source)?.iter().any(String::is_empty))
}

fn as_path(name: &str) -> &str {
    if name == "." { "" } else { name }
}

fn holds_manifests(source: &Source, path: &str) -> bool {
    if !source.is_folder(path) {
        return source.is_file(path);
    }
    // A file that does not parse may be one.
    let has_manifest = |file: &String| {
        let Ok(file) = source.read(file) else { return false };
        file.documents().map_or(true, |all| all.iter().any(|document| is_manifest(&document.root)))
    };
    let files = source.list(path, true).unwrap_or_default();
    files.iter().filter(|file| paths::parent(file) == path).any(|file| {
        KUSTOMIZATION_FILES.contains(&paths::file_name(file))
            || paths::has_manifest_extension(file) && has_manifest(file)
    })
}
