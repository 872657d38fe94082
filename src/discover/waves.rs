//! Renders targets in parallel, and takes the Flux and Argo CD objects in their output for the next wave.
//!
//! Such objects are often patched by the target that holds them, so they are not taken as they are written.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sniff::deployers_in;
use super::sources::SourceResolver;
use super::walk::{Edge, Graph, Naming, Seat, Vertex, Walked};
use super::{Request, Target, Visit};
use crate::gitops::{Deployer, DeployerId, is_application_set, is_deployer, place_of, synced_path, value_files_of};
use crate::render::{Inputs, PathSet, Recipe, Rendered, Renderer};
use crate::source::paths;
use crate::yaml::{Node, Origin};

pub(super) const MAX_WAVES: usize = 20;

/// What is known of a target besides its place in the graph.
pub(super) struct Visits<T> {
    pub edited: bool,
    pub outcome: Option<T>,
}

pub(super) struct Waves<'a, V: Visit> {
    pub renderer: &'a Renderer,
    pub request: &'a Request,
    pub changes: &'a PathSet,
    pub visitor: &'a V,
    pub sources: SourceResolver<'a>,
    /// The files of the search that hold Flux or Argo CD objects.
    pub deployer_files: PathSet,
    pub found: Found<V::Outcome>,
}

pub(super) struct Found<T> {
    pub vertices: Vec<Vertex>,
    pub visits: Vec<Visits<T>>,
    pub written: Vec<Edge>,
    pub synced: Vec<String>,
    /// The objects that have been met, by the place of their `kind`.
    pub seen: FxHashSet<Origin>,
    /// Objects from files outside the search, with the target that holds them. They wait until the others have names.
    pub outside: Vec<(usize, Vec<Node>)>,
    /// The targets that lie past the limit on waves.
    pub too_deep: Vec<String>,
    /// The objects whose source or path leads to no folder that is checked.
    pub unfollowed: FxHashSet<DeployerId>,
    pub value_files: FxHashSet<String>,
    pub supplied: FxHashMap<Seat, Edge>,
    /// The deployed targets of each folder and likeness, those of generated Applications apart.
    by_folder: FxHashMap<(String, bool, u64), Vec<usize>>,
}

impl<T> Default for Found<T> {
    fn default() -> Self {
        Self {
            vertices: Vec::new(),
            visits: Vec::new(),
            written: Vec::new(),
            synced: Vec::new(),
            seen: FxHashSet::default(),
            outside: Vec::new(),
            too_deep: Vec::new(),
            unfollowed: FxHashSet::default(),
            value_files: FxHashSet::default(),
            supplied: FxHashMap::default(),
            by_folder: FxHashMap::default(),
        }
    }
}

impl<T> Found<T> {
    pub fn walk(&self, renderer: &Renderer) -> Walked {
        let Self { vertices, written, synced, supplied, .. } = self;
        Graph { renderer, vertices, written, synced, supplied }.walk()
    }
}

/// The objects in a target's output that lead to other targets.
#[derive(Default)]
struct Leads {
    objects: Vec<Node>,
    synced: Vec<String>,
    are_outside: bool,
    fails: bool,
}

impl<V: Visit> Waves<'_, V> {
    pub fn add_plain(&mut self, target: Target, is_named: bool) {
        self.found.vertices.push(Vertex { target, edges: Vec::new(), is_named, fails: false, naming: Naming::Own });
    }

    /// `parent` is the target that renders the objects.
    pub fn add_deployers(&mut self, objects: &[Node], parent: Option<usize>) -> Vec<Edge> {
        let set =
            parent.and_then(|parent| self.found.vertices[parent].target.deployer.clone()).filter(|it| it.is_set());
        let mut edges = Vec::new();
        for object in objects {
            self.found.seen.insert(place_of(object));
            if self.request.former.lacks_generated && is_application_set(object) {
                continue;
            }
            self.found.value_files.extend(value_files_of(object));
            let mut deployers = Deployer::all_of(object, &self.sources);
            deployers.retain(|deployer| !self.request.excludes(&deployer.folder()));
            if deployers.iter().all(|deployer| deployer.is_release) {
                self.found.unfollowed.insert(DeployerId::of(object));
            }
            for mut deployer in deployers {
                set.iter().for_each(|set| set.name_cluster_of(&mut deployer));
                let naming = if set.is_some() { Naming::Folder } else { self.naming_below(parent, &deployer) };
                edges.push(self.edge_for(Arc::new(deployer), naming));
            }
        }
        edges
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
        if let Some(original) = first_alike.filter(|_| naming == Naming::Own) {
            naming = Naming::Like(original);
        }
        let (to, target) = (vertices.len(), Target::deployed_by(deployer.clone()));
        known.push(to);
        vertices.push(Vertex { target, edges: Vec::new(), is_named: false, fails: false, naming });
        Edge { deployer, to }
    }

    /// Visits the targets that have been added, and those that they lead to.
    pub fn run(&mut self, follows_outside: bool) {
        for wave in 1..=MAX_WAVES {
            let start = self.found.visits.len();
            let pending = &self.found.vertices[start..];
            if pending.is_empty() {
                return;
            }
            self.visitor.expect(pending.len());
            let context = (self.renderer, self.request, self.changes, &self.deployer_files);
            let visitor = self.visitor;
            let results: Vec<_> = pending.par_iter().map(|vertex| visit(&vertex.target, visitor, context)).collect();
            for (number, (visits, leads)) in (start..).zip(results) {
                self.found.visits.push(visits);
                self.found.vertices[number].fails = leads.fails;
                self.found.synced.extend(leads.synced);
                if wave == MAX_WAVES && !leads.objects.is_empty() {
                    self.found.seen.extend(leads.objects.iter().map(place_of));
                    self.found.too_deep.push(self.found.vertices[number].target.name.clone());
                } else if leads.are_outside && !follows_outside {
                    self.found.outside.push((number, leads.objects));
                } else {
                    self.found.vertices[number].edges = self.add_deployers(&leads.objects, Some(number));
                }
            }
        }
    }
}

fn visit<V: Visit>(
    target: &Target,
    visitor: &V,
    (renderer, request, changes, deployer_files): (&Renderer, &Request, &PathSet, &PathSet),
) -> (Visits<V::Outcome>, Leads) {
    let edited = renderer.is_affected(&target.recipe, changes);
    // No Application can name this repository without the word.
    let holds_applications = renderer.runs_helm() && target.recipe.release().is_some_and(|it| it.mentions("repoURL"));
    if target.is_release() && !holds_applications {
        // Whether it is worth running helm shows only beside the other commit.
        return (Visits { edited, outcome: None }, Leads::default());
    }
    let is_wanted = visitor.wants(edited);
    let holds_known = holds_applications
        || target.deployer.as_ref().is_some_and(|deployer| deployer.is_set())
        || !deployer_files.is_empty() && renderer.is_affected(&target.recipe, deployer_files);
    let may_be_root = target.deployer.as_ref().is_some_and(|deployer| deployer.lies_in_own_folder());
    let mut rendered = (is_wanted || holds_known || may_be_root).then(|| renderer.render(&target.recipe));
    // The output, where there is one already, is the quicker to search.
    let may_hold_others = !holds_known
        && !request.searches_everything()
        && rendered.as_ref().is_none_or(|it| it.resources.iter().any(|resource| is_deployer(&resource.node)));
    let holds_others = may_hold_others && reads_deployer_files(target, renderer, request);
    if holds_others && rendered.is_none() {
        rendered = Some(renderer.render(&target.recipe));
    }
    let mut leads = match &rendered {
        Some(rendered) if holds_known || holds_others => leads_in(rendered, renderer),
        Some(rendered) if may_be_root => Leads { fails: rendered.failure.is_some(), ..Leads::default() },
        _ => Leads::default(),
    };
    leads.are_outside = holds_others;
    // What it hands to the targets below may be secret.
    rendered.iter().filter(|_| !is_wanted).for_each(|rendered| visitor.glimpse(rendered));
    let outcome = rendered.filter(|_| is_wanted).map(|rendered| visitor.visit(target, rendered, edited));
    (Visits { edited, outcome }, leads)
}

/// Files that are named one by one, piped in or patched by hand are checked as manifests and no further.
fn reads_deployer_files(target: &Target, renderer: &Renderer, request: &Request) -> bool {
    if !matches!(target.recipe, Recipe::Kustomization(_) | Recipe::Customized(_)) {
        return false;
    }
    let mut inputs = Inputs::default();
    renderer.add_inputs(&target.recipe, &mut inputs);
    let mut manifests = inputs.files.iter().filter(|file| paths::has_manifest_extension(file));
    manifests.any(|file| !request.excludes(file) && !deployers_in(renderer.source(), file).is_empty())
}

fn leads_in(rendered: &Rendered, renderer: &Renderer) -> Leads {
    let mut leads = Leads { fails: rendered.failure.is_some(), ..Leads::default() };
    for resource in rendered.resources.iter().filter(|_| rendered.failure.is_none()) {
        if is_deployer(&resource.node) {
            leads.objects.push(resource.node.clone());
        } else if let Some(path) = synced_path(&resource.node).filter(|path| renderer.source().is_folder(path)) {
            leads.synced.push(path);
        }
    }
    leads
}
