//! Finds the targets of a request and renders them in parallel.
//!
//! Flux and Argo CD objects are often patched by the target that holds them, so they are taken from its
//! output, wave after wave. Those that no target gives are taken as they are written.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Target;
use super::search::{Claims, FileList, Request, find_roots, passed_over};
use super::sniff::{deployers_in, documents_mentioning};
use super::sources::SourceResolver;
use crate::gitops::{Deployer, is_deployer, place_of};
use crate::render::{Inputs, KUSTOMIZATION_FILES, PathSet, Recipe, Rendered, Renderer};
use crate::source::{SourceError, paths};
use crate::yaml::{Node, Origin};

const MAX_WAVES: usize = 20;

/// What to do with each target.
pub trait Visit: Sync {
    type Outcome: Send;

    /// More targets have been found.
    fn expect(&self, _count: usize) {}
    /// `changed` says that the target reads one of the changes.
    fn wants(&self, changed: bool) -> bool;
    fn visit(&self, target: &Target, rendered: Rendered, changed: bool) -> Self::Outcome;
}

pub struct Visited<T> {
    pub target: Target,
    pub changed: bool,
    /// `None` for a target that was not wanted.
    pub outcome: Option<T>,
}

pub struct Discovery<T> {
    /// Sorted by name.
    pub targets: Vec<Visited<T>>,
    pub notes: Vec<String>,
}

/// Whether the earlier commit `base` is sure to have the `targets` of the work tree, which spares a second search.
/// That is so for the usual pull request: it edits what kustomizations read, but not which files they read.
pub fn has_same_targets<T>(base: &Renderer, work: &Renderer, targets: &[Visited<T>]) -> bool {
    let mut inputs = Inputs::default();
    for Visited { target, changed, .. } in targets {
        match &target.recipe {
            Recipe::Kustomization(_) if *changed => work.add_inputs(&target.recipe, &mut inputs),
            Recipe::Customized(_) => return false,
            _ if *changed => return false,
            _ => {}
        }
    }
    base.source().changed_paths().all(|path| {
        let is_ordinary = |side: &Renderer| {
            side.source().resolve(path).is_ok_and(|found| !found.is_folder && found.links.is_empty())
                && documents_mentioning(side.source(), path, &["fluxcd.io/", "argoproj.io/", "builtin"]).is_empty()
        };
        let links = |side: &Renderer| side.graph().links(paths::parent(path));
        match KUSTOMIZATION_FILES.contains(&paths::file_name(path)) {
            true => is_ordinary(base) && is_ordinary(work) && links(base).same_inputs(&links(work)),
            false => {
                is_ordinary(base)
                    && is_ordinary(work)
                    && (inputs.files.contains(path) || !paths::has_manifest_extension(path))
            }
        }
    })
}

struct Waves<'a, V: Visit> {
    renderer: &'a Renderer,
    changes: &'a PathSet,
    visitor: &'a V,
    sources: SourceResolver<'a>,
    /// The files that hold Flux or Argo CD objects.
    deployer_files: PathSet,
    /// The objects that have been met, by the place of their `kind`.
    seen: FxHashSet<Origin>,
    by_folder: FxHashMap<String, Vec<Arc<Deployer>>>,
    done: Vec<Visited<V::Outcome>>,
}

pub fn discover<V: Visit>(
    renderer: &Renderer,
    request: &Request,
    changes: &PathSet,
    visitor: &V,
) -> Result<Discovery<V::Outcome>, SourceError> {
    let source = renderer.source();
    let files_found = FileList::take(renderer, &request.folders, &request.excludes)?;
    let claims = Claims::of(renderer, &files_found);
    let may_hold_resources = |path: &&String| !claims.others.contains(*path) || claims.manifests.contains(*path);
    let written: Vec<(&String, Node)> = files_found
        .files
        .par_iter()
        .filter(may_hold_resources)
        .flat_map_iter(|path| deployers_in(source, path).into_iter().map(move |object| (path, object)))
        .collect();
    let sources = SourceResolver::new(renderer, &request.excludes);

    let mut taken = Inputs::default();
    // Only a search needs this, and without one it would read every kustomization on a single core.
    if !request.folders.is_empty() {
        request.named.iter().for_each(|target| renderer.add_inputs(&target.recipe, &mut taken));
    }
    let (mut held, mut bootstraps) = (FxHashSet::default(), FxHashSet::default());
    for (path, object) in &written {
        for deployer in Deployer::all_of(object, &sources) {
            let mut inputs = Inputs::default();
            deployer.recipe.add_inputs(&mut inputs);
            // Flux's own object deploys the folder that holds it, which must not keep it waiting.
            bootstraps.extend(inputs.files.contains(*path).then_some(*path));
            held.extend(inputs.files.iter().cloned());
            taken.files.extend(inputs.files);
            taken.folders.extend(inputs.folders);
        }
    }
    let (roots, mut notes) = find_roots(renderer, &files_found, &claims, &taken);

    let deployer_files = PathSet::new(written.iter().map(|(path, _)| path.as_str()));
    let mut waves = Waves {
        renderer,
        changes,
        visitor,
        sources,
        deployer_files,
        seen: FxHashSet::default(),
        by_folder: FxHashMap::default(),
        done: Vec::new(),
    };
    let mut names = FxHashSet::default();
    let first = request.named.iter().cloned().chain(roots).filter(|target| names.insert(target.name.clone()));
    waves.run(first.map(|target| (target, false)).collect());
    // Bootstrap objects first, then those that no other deploys, then whatever is left.
    let tiers: [&dyn Fn(&String) -> bool; 3] =
        [&|path| bootstraps.contains(path), &|path| !held.contains(path), &|_| true];
    for tier in tiers {
        let unmet = written.iter().filter(|(path, object)| tier(path) && !waves.seen.contains(&place_of(object)));
        let objects = unmet.map(|(path, object)| (object.clone(), changes.contains(path))).collect();
        let next = waves.targets_for(objects);
        waves.run(next);
    }

    notes.extend(passed_over(
        "their source is another repository, though their path exists here",
        &waves.sources.doubtful(),
    ));
    let Waves { mut done, by_folder, .. } = waves;
    for visited in &mut done {
        if let Some(deployer) = &visited.target.deployer {
            let rivals = by_folder.get(&visited.target.name).map_or(&[][..], Vec::as_slice);
            let is_alone = rivals.len() == 1
                || !deployer.has_settings() && rivals.iter().filter(|rival| !rival.has_settings()).count() == 1;
            if !is_alone || names.contains(&visited.target.name) {
                visited.target.name = format!("{}#{}", visited.target.name, deployer.label);
            }
        }
    }
    done.sort_by(|a, b| a.target.name.cmp(&b.target.name));
    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    for visited in done.iter_mut().filter(|visited| visited.target.name.contains('#')) {
        let count = uses.entry(visited.target.name.clone()).and_modify(|count| *count += 1).or_insert(1);
        visited.target.name.extend((*count > 1).then(|| format!("~{count}")));
    }
    Ok(Discovery { targets: done, notes })
}

impl<V: Visit> Waves<'_, V> {
    /// Each target comes with whether the object that describes it may have changed.
    fn run(&mut self, mut wave: Vec<(Target, bool)>) {
        for _ in 0..MAX_WAVES {
            if wave.is_empty() {
                return;
            }
            self.visitor.expect(wave.len());
            let (renderer, changes, visitor, deployer_files) =
                (self.renderer, self.changes, self.visitor, &self.deployer_files);
            let results: Vec<_> = wave
                .into_par_iter()
                .map(|(target, inherits_change)| {
                    let changed = inherits_change || renderer.is_affected(&target.recipe, changes);
                    let holds_deployers =
                        !deployer_files.is_empty() && renderer.is_affected(&target.recipe, deployer_files);
                    let rendered = (visitor.wants(changed) || holds_deployers).then(|| renderer.render(&target.recipe));
                    let resources = rendered
                        .iter()
                        .filter(|rendered| holds_deployers && rendered.failure.is_none())
                        .flat_map(|rendered| &rendered.resources);
                    let objects: Vec<_> = resources
                        .filter(|resource| is_deployer(&resource.node))
                        .map(|resource| (resource.node.clone(), changed))
                        .collect();
                    let outcome = rendered
                        .filter(|_| visitor.wants(changed))
                        .map(|rendered| visitor.visit(&target, rendered, changed));
                    (Visited { target, changed, outcome }, objects)
                })
                .collect();
            let (visited, objects): (Vec<_>, Vec<_>) = results.into_iter().unzip();
            self.done.extend(visited);
            wave = self.targets_for(objects.into_iter().flatten().collect());
        }
    }

    /// Objects that deploy the same folder in the same way are one target.
    fn targets_for(&mut self, objects: Vec<(Node, bool)>) -> Vec<(Target, bool)> {
        let mut targets = Vec::new();
        for (object, changed) in objects {
            self.seen.insert(place_of(&object));
            for deployer in Deployer::all_of(&object, &self.sources).into_iter().map(Arc::new) {
                let known = self.by_folder.entry(deployer.folder()).or_default();
                if !known.iter().any(|other| other.is_like(&deployer)) {
                    known.push(deployer.clone());
                    targets.push((Target::deployed_by(deployer), changed));
                }
            }
        }
        targets
    }
}
