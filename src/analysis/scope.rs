//! Which of a baseline's targets a run speaks for.

use super::{AnalysisError, Side, Status, Workspace};
use crate::render::is_manifest;
use crate::source::{Source, paths};

/// What a run can say of a target that it does not have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    /// The run did not look there.
    Unseen,
    /// Its files are there, but it is a target no more: another includes it, say.
    NoLongerTarget,
    Gone,
}

pub struct RunScope<'a> {
    workspace: &'a Workspace,
    folders: Vec<String>,
    excludes: globset::GlobSet,
    all_rendered: bool,
}

impl<'a> RunScope<'a> {
    pub fn of(workspace: &'a Workspace, head: &Side) -> Result<Self, AnalysisError> {
        let request = workspace.request(&workspace.source)?;
        let folders = if workspace.given.is_empty() { vec![workspace.here.clone()] } else { request.folders };
        let all_rendered = head.results().all(|(_, result)| result.status == Status::Rendered);
        Ok(Self { workspace, folders, excludes: request.excludes, all_rendered })
    }

    pub fn absence(&self, target: &str) -> Absence {
        let (path, is_deployer) = target.split_once('#').map_or((target, false), |(file, _)| (file, true));
        let path = if path == "." { "" } else { path };
        let source = &self.workspace.source;
        let is_unseen = target == "-"
            || !self.folders.iter().any(|folder| paths::is_within(path, folder))
            || paths::ancestors(path).any(|above| self.excludes.is_match(above))
            || self.workspace.config.patch_sets.iter().any(|set| set.name.as_deref() == Some(target))
            // A Flux or Argo CD object is found by rendering, so a failure elsewhere may have hidden it.
            || (is_deployer && !self.all_rendered && source.is_file(path));
        match is_unseen {
            true => Absence::Unseen,
            false if !is_deployer && holds_manifests(source, path) => Absence::NoLongerTarget,
            false => Absence::Gone,
        }
    }
}

fn holds_manifests(source: &Source, path: &str) -> bool {
    if !source.is_folder(path) {
        return source.is_file(path);
    }
    let has_manifest = |file: &String| {
        let file = source.read(file).ok();
        file.is_some_and(|file| {
            file.documents().map_or(true, |all| all.iter().any(|document| is_manifest(&document.root)))
        })
    };
    let files = source.list(path, true).unwrap_or_default();
    files.iter().filter(|file| paths::parent(file) == path).any(|file| {
        crate::render::KUSTOMIZATION_FILES.contains(&paths::file_name(file))
            || (paths::has_manifest_extension(file) && has_manifest(file))
    })
}
