//! What a pull request adds and does not list, or stops listing. A folder of that kind is no target.

use rustc_hash::FxHashSet;

use super::Search;
use crate::analysis::renders::Renders;
use crate::analysis::select::AnalysisError;
use crate::discover::{Discovered, Discovery, Former, Role, Unused, newly_unused};
use crate::render::{Inputs, PathSet, Recipe, Renderer};
use crate::rules::{Severity, UNUSED_FILE};
use crate::source::{Source, paths};

pub(super) fn find(
    search: Search<'_>,
    base: &Renderer,
    (head, renders): (&Discovery, &Renders<'_>),
    changes: &PathSet,
) -> Result<Vec<Unused>, AnalysisError> {
    let (workspace, renderer) = (search.workspace, &renders.renderer);
    let mut unused = newly_unused(base, renderer, changes, &workspace.excludes())?;
    unused.retain(|it| workspace.config.severity(&UNUSED_FILE, Severity::Warning, &it.file).is_some());
    drop_used(&mut unused, renderer, &head.targets);
    if unused.is_empty() || search.is_whole_repository() {
        return Ok(unused);
    }
    // A partial run speaks only for what it reaches, and a deployer outside it may read that.
    let mut reached = Inputs::default();
    for found in head.checked() {
        renderer.add_inputs(&found.target.recipe, &mut reached);
    }
    unused.retain(|it| reached.folders.contains(&it.lister));
    if !unused.is_empty() {
        drop_used(&mut unused, renderer, &super::whole_repository(workspace, renders)?.targets);
    }
    Ok(unused)
}

/// Takes out what a deployer reads, and what is named as a target.
fn drop_used(unused: &mut Vec<Unused>, renderer: &Renderer, targets: &[Discovered]) {
    for Discovered { target, is_named, .. } in targets {
        if unused.is_empty() || target.deployer.is_none() && !is_named {
            continue;
        }
        let mut inputs = Inputs::default();
        renderer.add_inputs(&target.recipe, &mut inputs);
        // A deployer that scans a folder does not read all that is below it.
        if let Recipe::Customized(recipe) = &target.recipe
            && !recipe.is_skipped()
        {
            inputs.watched.retain(|path| !recipe.watched.contains(path));
        }
        // An object that deploys its own folder is applied by hand.
        let is_bootstrap = |it: &Unused| {
            target.deployer.as_ref().is_some_and(|deployer| deployer.file == it.file)
                && inputs.folders.contains(paths::parent(&it.file))
        };
        unused.retain(|it| !inputs.contains(&it.file) && !is_bootstrap(it));
    }
}

/// Takes the unused folders out of the targets, except those that a baseline has or a comment speaks for.
pub(super) fn set_aside(
    unused: &[Unused],
    recorded: &Former,
    base: &Discovery,
    head: Discovery,
    source: &Source,
) -> Discovery {
    let mut names = FxHashSet::default();
    for Unused { file, folder, .. } in unused {
        let Some(folder) = folder else { continue };
        let allows = |line: &str| line.contains("patchlint: allow") && line.contains(UNUSED_FILE.name);
        let is_allowed = source.read(file).is_ok_and(|file| file.text().lines().any(allows));
        if !is_allowed && !recorded.folders.contains(folder) && !recorded.files.contains(file) {
            names.insert(source.display(folder));
        }
    }
    // One that was a target with other manifests stays compared.
    names.retain(|name| !base.checked().any(|found| found.target.name == *name));
    head.with_role(&names, Role::Unlisted)
}
