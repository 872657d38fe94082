//! What a pull request adds and does not list, or stops listing. A folder of that kind is no target.

use rustc_hash::FxHashSet;

use crate::analysis::judge::coverage::ListOnly;
use crate::analysis::pair::roots::remove_roots;
use crate::analysis::{AnalysisError, Side, Workspace};
use crate::discover::{Former, Unused, Visited, discover, newly_unused};
use crate::render::{Inputs, PathSet, Recipe, Renderer};
use crate::rules::{Severity, UNUSED_FILE};
use crate::source::paths;
use crate::text::note;

pub fn find(workspace: &Workspace, base: &Side, head: &Side) -> Result<Vec<Unused>, AnalysisError> {
    let renderer = &head.renderer;
    let mut unused = newly_unused(&base.renderer, renderer, &workspace.excludes())?;
    unused.retain(|it| workspace.config.severity(&UNUSED_FILE, Severity::Warning, &it.file).is_some());
    drop_used(&mut unused, renderer, &head.targets);
    if unused.is_empty() || workspace.is_whole_repository() {
        return Ok(unused);
    }
    // A partial run speaks only for what it reaches, and a deployer outside it may read that.
    let mut reached = Inputs::default();
    head.visible().for_each(|visited| renderer.add_inputs(&visited.target.recipe, &mut reached));
    unused.retain(|it| reached.folders.contains(&it.lister));
    let all = discover(renderer, &workspace.whole_repository()?, &PathSet::default(), &ListOnly)?;
    drop_used(&mut unused, renderer, &all.targets);
    Ok(unused)
}

/// Takes out what a deployer reads, and what is named as a target.
fn drop_used<T>(unused: &mut Vec<Unused>, renderer: &Renderer, targets: &[Visited<T>]) {
    for Visited { target, is_named, .. } in targets {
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
pub fn set_aside(unused: &[Unused], recorded: &Former, base: &Side, head: &mut Side) {
    let source = head.renderer.source().clone();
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
    names.retain(|name| !base.visible().any(|visited| visited.target.name == *name));
    let are_targets = names.iter().filter(|name| head.visible().any(|visited| visited.target.name == **name));
    let said = note("Not checked, since nothing lists them", are_targets);
    head.notes.extend(said);
    remove_roots(head, &names);
}
