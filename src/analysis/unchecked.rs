//! What a pull request edits that was not checked. A report that has any never says that nothing changes.

use std::collections::BTreeMap;

use super::run::Run;
use super::side::TargetResult;
use super::{Status, Workspace};
use crate::discover::Visited;
use crate::render::Inputs;
use crate::source::paths;

#[derive(Clone)]
pub struct Unchecked {
    /// The edited file; without a base commit, the target.
    pub path: String,
    pub reason: String,
    pub remedy: String,
}

/// `uncompared` are the targets that the comparison left out, by name.
pub(super) fn edits(workspace: &Workspace, run: &Run, uncompared: &[Unchecked]) -> Vec<Unchecked> {
    if run.base.is_none() {
        return uncompared.to_vec();
    }
    let mut found: BTreeMap<String, (String, String)> = BTreeMap::new();
    let mut add = |files: Vec<String>, reason: &str, remedy: &str| {
        for file in files {
            found.entry(file).or_insert_with(|| (reason.to_owned(), remedy.to_owned()));
        }
    };
    for (visited, result) in run.head.results().filter(|(visited, _)| visited.changed()) {
        let name = &visited.target.name;
        if let Some(left_out) = uncompared.iter().find(|it| it.path == *name) {
            add(edited_files(workspace, run, visited, None), &left_out.reason, &left_out.remedy);
        } else if let Some(unread) = &result.unread {
            let bearing = result.objects.as_ref().map(|_| &unread.inputs);
            let files = edited_files(workspace, run, visited, bearing);
            match (unread.failures.first(), unread.skips.first()) {
                // A failure that is new is a finding, and speaks for itself.
                (Some(_), _) if result.status == Status::Failed && !run.failed_before(name) => {}
                (Some(failure), _) => add(files, &format!("{name} does not build: {failure}"), "make it build"),
                (None, Some((_, reason, remedy))) => add(files, &format!("in {name}, {reason}"), remedy),
                (None, None) => {}
            }
        }
    }
    for (path, why) in &run.head.passed_over {
        if run.changes.any_within(path) {
            add(vec![path.clone()], why, "name it as a PATH, list it in a kustomization, or add it to `exclude`");
        }
    }
    if let Some(gaps) = run.base.as_ref().and_then(|base| base.renderer.source().gaps()) {
        let manifests = gaps.outside_sparse_checkout.iter().filter(|path| paths::has_manifest_extension(path));
        add(manifests.cloned().collect(), "it is outside the sparse checkout", "check it out too");
    }
    found.into_iter().map(|(path, (reason, remedy))| Unchecked { path, reason, remedy }).collect()
}

/// The changed files among `inputs`, or else among all that the target reads, and those of its changed deployers.
fn edited_files(
    workspace: &Workspace,
    run: &Run,
    visited: &Visited<TargetResult>,
    inputs: Option<&Inputs>,
) -> Vec<String> {
    let mut all = Inputs::default();
    let inputs = inputs.unwrap_or_else(|| {
        workspace.renderer.add_inputs(&visited.target.recipe, &mut all);
        &all
    });
    let mut files: Vec<String> = run.changes.iter().filter(|path| inputs.contains(path)).map(str::to_owned).collect();
    if !visited.edited {
        let changed = visited.rows.iter().filter(|row| row.changed).filter_map(|row| row.deployer.as_ref());
        files.extend(changed.map(|deployer| deployer.file.clone()));
    }
    files
}
