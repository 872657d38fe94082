//! Notes on where a controller may give a chart other values, or another helm, than the run did.

use std::collections::BTreeSet;

use super::Workspace;
use super::evaluate::Run;
use crate::gitops::{ControllerHelms, Delivery, Tool, note_on_nulls};
use crate::helm::HelmVersion;

pub fn all(workspace: &Workspace, run: &Run) -> Vec<String> {
    let mut notes = on_nulls(run);
    if let Some(version) = version(run) {
        notes.extend(on_versions(workspace, run, version));
    }
    notes.into_iter().collect()
}

/// That of the helm which rendered the run's targets. Releases that are only read for their names do not count, or a
/// report would change once the cache has those.
pub fn version(run: &Run) -> Option<&HelmVersion> {
    let mut results = run.head.results().chain(run.base.iter().flat_map(|base| base.results()));
    if results.any(|(_, outcome)| !outcome.summary.charts.is_empty() || outcome.summary.problem.is_some()) {
        run.head.renderer.helm_that_rendered()
    } else {
        None
    }
}

/// For the Applications in the files that the pull request edits.
fn on_nulls(run: &Run) -> BTreeSet<String> {
    let (files, mut notes) = (run.head.renderer.files(), BTreeSet::new());
    for (evaluated, outcome) in run.head.results().filter(|(evaluated, _)| evaluated.is_edited) {
        let delivery = evaluated.target.delivery();
        for (at, note) in outcome.kept_nodes().filter_map(|object| note_on_nulls(object, &delivery)) {
            if run.changes.contains(&files.path_of(files.shown(at))) {
                notes.insert(files.with_place(at, &note));
            }
        }
    }
    notes
}

fn on_versions(workspace: &Workspace, run: &Run, version: &HelmVersion) -> BTreeSet<String> {
    let mut users = Vec::new();
    for (evaluated, outcome) in run.head.results() {
        let target = &evaluated.target;
        if outcome.summary.charts.is_empty() && !(target.is_release() && outcome.fails()) {
            continue;
        }
        let (tool, name) = match target.delivery() {
            Delivery::ArgoCd(_) => (Tool::ArgoCd, "Argo CD"),
            // Without a deployer, helm itself may be what installs it.
            Delivery::HelmRelease(_) if target.deployer.is_some() => (Tool::Flux, "Flux"),
            _ => continue,
        };
        users.extend(evaluated.checked_rows().map(|row| (tool, name, &row.placement.root.path)));
    }
    let mut notes = BTreeSet::new();
    if users.is_empty() {
        return notes;
    }
    let helms = ControllerHelms::in_repository(&run.head.renderer, &workspace.excludes());
    for (tool, name, root) in users {
        if let Some(helm) = helms.of(tool, root)
            && helm.major != version.major
        {
            let (major, file) = (helm.major, &helm.file);
            notes.insert(format!(
                "Charts were rendered with helm {version}, but the {name} in {file} has Helm {major}, which may render \
                 them otherwise; name a helm {major} with --helm-command, or give the Action `helm-version: {major}`."
            ));
        }
    }
    notes
}
