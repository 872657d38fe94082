//! Finds the kustomize-controller that a repository installs for each Flux Kustomization.

use crate::gitops::Controller;
use crate::source::{Source, documents_mentioning, paths};

/// Each with its file.
pub struct Controllers(Vec<(String, Controller)>);

/// Those of `all` whose paths have the most in common with `file`.
pub fn nearest_ones<'a, T>(file: &str, all: impl Iterator<Item = &'a (String, T)> + Clone) -> Vec<&'a T> {
    let shared = |path: &str| path.split('/').zip(file.split('/')).take_while(|(a, b)| a == b).count();
    let most = all.clone().map(|(path, _)| shared(path)).max();
    all.filter(|(path, _)| Some(shared(path)) == most).map(|(_, found)| found).collect()
}

impl Controllers {
    pub fn in_files<'a>(source: &Source, files: impl Iterator<Item = &'a String>) -> Self {
        let (mut installed, mut gates) = (Vec::new(), Vec::new());
        for path in files {
            for document in documents_mentioning(source, path, &Controller::WORDS) {
                installed.extend(Controller::installed_by(&document).map(|found| (path.clone(), found)));
                gates.extend(Controller::strict_gate_in(&document).map(|is_on| (paths::parent(path), is_on)));
            }
        }
        // A patch anywhere may be for it, but only one beside it is sure to be, and only that may fail a build.
        let is_turned_off = gates.iter().any(|(_, is_on)| !is_on);
        for (path, controller) in &mut installed {
            let beside = gates.iter().rfind(|(folder, _)| *folder == paths::parent(path)).map(|(_, is_on)| *is_on);
            *controller = controller.with_strict_gate(beside.or(is_turned_off.then_some(false)));
        }
        Self(installed)
    }

    /// Of several that are as near, the oldest.
    pub fn nearest(&self, file: &str) -> Controller {
        nearest_ones(file, self.0.iter()).into_iter().min().copied().unwrap_or_default()
    }
}
