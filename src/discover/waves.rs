//! Renders targets in parallel, and takes the Flux and Argo CD objects in their output for the next wave.
//!
//! Such objects are often patched by the target that holds them, so they are not taken as they are written.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::charts::may_print_applications;
use super::sniff::deployers_in;
use super::unfollowed::UnfollowedObject;
use super::walk::{Edge, Graph, Naming, Seat, Vertex, Walked};
use super::{Outline, Outlines, Placement, Request, Target};
use crate::gitops::{
    Deployer, DeployerId, Obstacle, SourceResolver, as_stored, foreign_sources, place_of, value_files_of,
};
use crate::render::{Inputs, PathSet, Recipe, Renderer};
use crate::source::paths;
use crate::yaml::{Node, Origin};

pub(super) const MAX_WAVES: usize = 20;

pub(super) struct Waves<'a> {
    pub renderer: &'a Renderer,
    pub request: &'a Request,
    pub changes: &'a PathSet,
    pub outlines: &'a dyn Outlines,
    pub sources: SourceResolver<'a>,
    /// The files of the search that hold Flux or Argo CD objects.
    pub deployer_files: PathSet,
    pub found: Found,
}

#[derive(Default)]
pub(super) struct Found {
    pub vertices: Vec<Vertex>,
    /// How many of them have been followed.
    followed: usize,
    pub written: Vec<Edge>,
    /// The deployers of the objects in the search's files, by the address of each. Most are rendered as they are.
    pub as_written: FxHashMap<usize, (Node, Vec<Deployer>)>,
    /// Those of other repositories that read this one, each with where it is applied.
    pub foreign: Vec<(Placement, Edge)>,
    pub synced: Vec<String>,
    /// The objects that have been met, by the place of their `kind`.
    pub seen: FxHashSet<Origin>,
    /// Objects from files outside the search, with the target that holds them. They wait until the others have names.
    pub outside: Vec<(usize, Vec<Node>)>,
    /// Each with the target that holds it.
    pub unfollowed: Vec<(Option<usize>, UnfollowedObject)>,
    /// The objects that deploy no folder that is checked, each with the target that holds it.
    pub without_folder: Vec<(Option<usize>, DeployerId)>,
    pub value_files: FxHashSet<String>,
    pub supplied: FxHashMap<Seat, Edge>,
    /// The deployed targets of each folder and likeness, those of generated Applications apart.
    by_folder: FxHashMap<(String, bool, u64), Vec<usize>>,
}

impl Waves<'_> {
    pub fn walk(&self) -> Walked {
        let Found { vertices, written, foreign, synced, supplied, .. } = &self.found;
        let former_roots = &self.request.former.roots;
        Graph { renderer: self.renderer, vertices, written, foreign, synced, supplied, former_roots }.walk()
    }

    pub fn add_plain(&mut self, target: Target, is_named: bool) {
        self.found.vertices.push(Vertex { is_named, ..Vertex::new(target, Naming::Own) });
    }

    /// `parent` is the target that renders the objects.
    pub fn add_deployers(&mut self, objects: &[Node], parent: Option<usize>) -> Vec<Edge> {
        let set = parent
            .and_then(|parent| self.found.vertices[parent].target.deployer.clone())
            .filter(|it| it.kind.generates());
        let applier = parent.map(|parent| self.found.vertices[parent].target.delivery()).unwrap_or_default();
        let mut edges = Vec::new();
        for object in objects {
            let object = &as_stored(object, &applier);
            self.found.seen.insert(place_of(object));
            self.found.value_files.extend(value_files_of(object));
            let mut deployers = match self.found.as_written.remove(&object.address()) {
                Some((_, known)) => known,
                None => Deployer::all_of(object, &self.sources),
            };
            let sources = foreign_sources(object, &deployers);
            if let Some(first) = sources.first() {
                let obstacle = self.sources.obstacle(object, first);
                let unfollowed = UnfollowedObject { object: object.clone(), sources, obstacle, placements: Vec::new() };
                self.found.unfollowed.push((parent, unfollowed));
            }
            deployers.retain(|deployer| !self.request.excludes(&deployer.folder()));
            if deployers.iter().all(|deployer| deployer.deploys_chart()) {
                self.found.without_folder.push((parent, DeployerId::of(object)));
            }
            for mut deployer in deployers {
                if let Some(set) = &set {
                    set.name_cluster_of(&mut deployer);
                }
                let naming = if set.is_some() { Naming::Folder } else { self.naming_below(parent, &deployer) };
                edges.push(self.edge_for(Arc::new(deployer), naming));
            }
        }
        edges
    }

    /// Follows the deployers of other repositories as far as they lead into this one.
    pub fn add_foreign_deployers(&mut self) {
        for (placement, object) in &self.request.foreign_deployers {
            if self.sources.is_named_by(object) {
                self.found.value_files.extend(value_files_of(object));
                for deployer in Deployer::all_of(object, &self.sources) {
                    let edge = self.edge_for(Arc::new(deployer), Naming::Own);
                    self.found.foreign.push((placement.clone(), edge));
                }
            }
        }
    }

    /// A target that its cluster's values have changed does not rename those below it.
    fn naming_below(&self, parent: Option<usize>, deployer: &Deployer) -> Naming {
        let Some(Naming::Like(original)) = parent.map(|parent| self.found.vertices[parent].naming) else {
            return Naming::Own;
        };
        let is_it = |edge: &&Edge| edge.deployer.id == deployer.id && edge.deployer.folder() == deployer.folder();
        self.found.vertices[original].edges.iter().find(is_it).map_or(Naming::Own, |edge| Naming::Like(edge.to))
    }

    /// Objects that deploy the same folder in the same way are one target. `naming` is for one that is like no other.
    pub fn edge_for(&mut self, deployer: Arc<Deployer>, mut naming: Naming) -> Edge {
        let Found { vertices, by_folder, .. } = &mut self.found;
        let known = by_folder.entry((deployer.folder(), naming == Naming::Folder, deployer.likeness())).or_default();
        let mut first_alike = None;
        for number in known.iter().copied() {
            let Some(other) = vertices[number].target.deployer.as_ref().filter(|it| it.is_like(&deployer)) else {
                continue;
            };
            if other.renders_as(&deployer) {
                return Edge { deployer, to: number };
            }
            first_alike.get_or_insert(number);
        }
        if let (Some(original), Naming::Own) = (first_alike, naming) {
            naming = Naming::Like(original);
        }
        let (to, target) = (vertices.len(), Target::deployed_by(deployer.clone()));
        known.push(to);
        vertices.push(Vertex::new(target, naming));
        Edge { deployer, to }
    }

    /// Follows the targets that have been added, and those that they lead to.
    pub fn run(&mut self, follows_outside: bool) {
        for wave in 1..=MAX_WAVES {
            let start = self.found.followed;
            let pending = &self.found.vertices[start..];
            if pending.is_empty() {
                return;
            }
            let outside_files = self.deployer_files_outside(pending);
            let leads: Vec<_> = pending.par_iter().map(|it| self.leads_of(&it.target, &outside_files)).collect();
            self.found.followed = self.found.vertices.len();
            for (number, (outline, are_outside)) in (start..).zip(leads) {
                self.found.vertices[number].fails = outline.fails;
                self.found.vertices[number].is_whole = outline.is_whole;
                self.found.synced.extend(outline.synced);
                if wave == MAX_WAVES {
                    for object in &outline.deployers {
                        self.found.seen.insert(place_of(object));
                        let sources = foreign_sources(object, &[]);
                        let (object, obstacle) = (object.clone(), Obstacle::too_deep());
                        let unfollowed = UnfollowedObject { object, sources, obstacle, placements: Vec::new() };
                        self.found.unfollowed.push((Some(number), unfollowed));
                    }
                } else if are_outside && !follows_outside {
                    self.found.outside.push((number, outline.deployers.into()));
                } else {
                    self.found.vertices[number].edges = self.add_deployers(&outline.deployers, Some(number));
                }
            }
        }
    }

    /// Renders a target only if it may hold deploying objects. Also says whether those are outside the search.
    fn leads_of(&self, target: &Target, outside_files: &PathSet) -> (Outline, bool) {
        let reads = |files: &PathSet| !files.is_empty() && self.renderer.is_affected(&target.recipe, files);
        if self.renderer.runs_helm()
            && !self.is_other_environment(target)
            && may_print_applications(self.renderer, target)
        {
            return (self.outlines.outline(target), false);
        }
        if target.is_release() {
            return (Outline::default(), false);
        }
        let is_opaque = |deployer: &Arc<Deployer>| deployer.kind.generates() || !deployer.recipe.folder.is_own();
        if target.deployer.as_ref().is_some_and(is_opaque) || reads(&self.deployer_files) {
            return (self.outlines.outline(target), false);
        }
        if is_followed_outside(target) && reads(outside_files) {
            return (self.outlines.outline(target), true);
        }
        // A root that does not build is still a root, so that much must be known of it.
        let may_be_root = target.deployer.as_ref().is_some_and(|deployer| deployer.lies_in_own_folder());
        (Outline { fails: may_be_root && self.outlines.outline(target).fails, ..Outline::default() }, false)
    }

    /// Whether the pull request only edits another environment of the target's chart.
    fn is_other_environment(&self, target: &Target) -> bool {
        let Some((release, chart)) = target.recipe.release().zip(target.folder()) else { return false };
        self.request.edited_environments.contains(chart)
            && !self.renderer.is_affected(&target.recipe, self.changes)
            // One of its Applications may take the file too.
            && !self.changes.iter().any(|path| release.values_mention(paths::file_name(path)))
    }

    /// The files with deploying objects that these targets read, where the search covers only a part of the repository.
    fn deployer_files_outside(&self, vertices: &[Vertex]) -> PathSet {
        if self.request.searches_everything() {
            return PathSet::default();
        }
        let mut inputs = Inputs::default();
        for vertex in vertices.iter().filter(|vertex| is_followed_outside(&vertex.target)) {
            self.renderer.add_inputs(&vertex.target.recipe, &mut inputs);
        }
        let holds_deployers = |file: &&String| {
            paths::has_manifest_extension(file)
                && !self.request.excludes(file)
                && !deployers_in(self.renderer.source(), file).is_empty()
        };
        let files: Vec<&String> = inputs.files.par_iter().filter(holds_deployers).collect();
        PathSet::new(files.into_iter().map(String::as_str))
    }
}

/// Files that are named one by one, piped in or patched by hand are checked as manifests and no further.
fn is_followed_outside(target: &Target) -> bool {
    matches!(target.recipe, Recipe::Kustomization(_) | Recipe::Customized(_))
}
