//! The major version of Helm in the Flux and the Argo CD that a repository installs.

use globset::GlobSet;

use super::argo::installed::{self, Evidence};
use super::flux::installed::nearest_ones;
use super::sources::manifests_and_kustomizations;
use super::{Controller, Tool};
use crate::render::Renderer;
use crate::source::documents_mentioning;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ControllerHelm {
    pub major: u64,
    /// The file that shows it.
    pub file: String,
}

/// Each by its file.
#[derive(Default)]
pub struct ControllerHelms {
    flux: Vec<(String, ControllerHelm)>,
    argo_cd: Vec<(String, (Evidence, ControllerHelm))>,
}

impl ControllerHelms {
    pub fn in_repository(renderer: &Renderer, excludes: &GlobSet) -> Self {
        let (source, mut helms) = (renderer.source(), Self::default());
        for path in manifests_and_kustomizations(renderer, excludes) {
            let helm = |major| ControllerHelm { major, file: path.clone() };
            for document in documents_mentioning(source, &path, &Controller::WORDS) {
                if let Some(major) = Controller::installed_by(&document).and_then(Controller::helm_major) {
                    helms.flux.push((path.clone(), helm(major)));
                }
            }
            for document in documents_mentioning(source, &path, &installed::VERSION_WORDS) {
                for (evidence, major) in installed::helm_majors(&document) {
                    helms.argo_cd.push((path.clone(), (evidence, helm(major))));
                }
            }
        }
        helms
    }

    /// That of the installations which are nearest to a cluster's root, if they agree.
    pub fn of(&self, tool: Tool, root: &str) -> Option<&ControllerHelm> {
        let candidates = match tool {
            Tool::Flux => nearest_ones(root, self.flux.iter()),
            Tool::ArgoCd => {
                let nearest = nearest_ones(root, self.argo_cd.iter());
                let best = nearest.iter().map(|(evidence, _)| *evidence).max()?;
                nearest.into_iter().filter(|(evidence, _)| *evidence == best).map(|(_, helm)| helm).collect()
            }
        };
        let first = *candidates.first()?;
        if candidates.iter().all(|other| other.major == first.major) { Some(first) } else { None }
    }
}
