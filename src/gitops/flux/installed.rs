//! Finds the kustomize-controller that a repository installs for each Flux Kustomization.

use super::controller::{HELM_3_GATE, NO_DIGEST_GATE, STRICT_GATE};
use crate::gitops::Controller;
use crate::source::{Source, documents_mentioning, paths};

pub struct Controllers {
    /// Each with its file.
    installed: Vec<(String, Controller)>,
    /// For a repository that shows no version. It may still set gates, as in the values of the flux-instance chart.
    unknown: Controller,
}

/// Where a feature gate is set.
struct Gate<'a> {
    name: &'static str,
    folder: &'a str,
    is_on: bool,
}

/// A patch anywhere may be for the controller in `folder`, but only one beside it is sure to be, and only that may fail
/// a build. So one from elsewhere counts only if it has the `lenient` value.
fn gate_value(gates: &[Gate<'_>], name: &str, folder: Option<&str>, lenient: bool) -> Option<bool> {
    let mut named = gates.iter().filter(|gate| gate.name == name);
    let beside = named.clone().rfind(|gate| Some(gate.folder) == folder);
    beside.or_else(|| named.find(|gate| gate.is_on == lenient)).map(|gate| gate.is_on)
}

fn with_gates(mut controller: Controller, gates: &[Gate<'_>], folder: Option<&str>) -> Controller {
    controller.strict_gate = gate_value(gates, STRICT_GATE, folder, false);
    controller.has_helm_3_defaults = gate_value(gates, HELM_3_GATE, folder, true) == Some(true);
    controller.ignores_chart_digests = gate_value(gates, NO_DIGEST_GATE, folder, true) == Some(true);
    controller
}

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
                for name in [STRICT_GATE, HELM_3_GATE, NO_DIGEST_GATE] {
                    let folder = paths::parent(path);
                    gates.extend(Controller::gate_in(&document, name).map(|is_on| Gate { name, folder, is_on }));
                }
            }
        }
        for (path, controller) in &mut installed {
            *controller = with_gates(*controller, &gates, Some(paths::parent(path)));
        }
        Self { installed, unknown: with_gates(Controller::default(), &gates, None) }
    }

    /// Of several that are as near, the oldest.
    pub fn nearest(&self, file: &str) -> Controller {
        nearest_ones(file, self.installed.iter()).into_iter().min().copied().unwrap_or(self.unknown)
    }
}
