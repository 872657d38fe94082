//! Follows the deploying objects from each root, to find every cluster that a target reaches.
//!
//! Objects that deploy a folder alike share a render, but each is walked, so that no cluster is hidden.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cluster::{DeployedBy, Placement, Root, RootKind};
use super::{Row, Target};
use crate::gitops::{Deployer, DeployerId, Remote, Tool};
use crate::render::{Inputs, Recipe, Renderer, has_kustomization};
use crate::source::paths;
use crate::yaml::Origin;

/// A deploying object, and the number of the target that it deploys.
#[derive(Clone)]
pub(super) struct Edge {
    pub deployer: Arc<Deployer>,
    pub to: usize,
}

/// A target, with the deploying objects in its output.
pub(super) struct Vertex {
    pub target: Target,
    pub edges: Vec<Edge>,
    /// It was named outright, and so is a target whatever deploys it.
    pub is_named: bool,
    /// Known only where it may hold deploying objects.
    pub fails: bool,
    /// It has been rendered in full, so that it has no edges but these.
    pub is_whole: bool,
    pub naming: Naming,
}

impl Vertex {
    pub fn new(target: Target, naming: Naming) -> Self {
        Self { target, edges: Vec::new(), is_named: false, fails: false, is_whole: false, naming }
    }

    /// The Application by which a chart that is installed from outside takes itself over.
    fn own_edge(&self) -> Option<&Edge> {
        let (Recipe::Customized(own), Some(_)) = (&self.target.recipe, &self.target.destination) else { return None };
        let is_own = |Edge { deployer, .. }: &&Edge| {
            let has_values = own.value_files.last().is_none_or(|file| deployer.recipe.value_files.contains(file));
            deployer.recipe.folder.is_own() && deployer.recipe.folder.path == own.folder.path && has_values
        };
        self.edges.iter().find(is_own)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    /// By a name that no other has.
    Own,
    /// By its folder, which had the name before the Application was generated.
    Folder,
    /// As the target of this number, from which only a cluster's values or the like set it apart.
    Like(usize),
}

/// A deploying object in one cluster, with the target that it has in any.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Seat {
    pub root: String,
    /// The cluster that the object is in.
    pub remote: Option<Remote>,
    pub id: DeployerId,
    pub target: usize,
}

pub(super) struct Walked {
    /// The rows of each target. One that has none is covered by another.
    pub rows: Vec<Vec<Row>>,
    /// The objects that read others from their cluster.
    pub readers: Vec<(Seat, Arc<Deployer>)>,
}

pub(super) struct Graph<'a> {
    pub renderer: &'a Renderer,
    pub vertices: &'a [Vertex],
    /// The objects that no target rendered when they were found, as they are written.
    pub written: &'a [Edge],
    pub foreign: &'a [(Placement, Edge)],
    /// The folders that FluxInstances sync.
    pub synced: &'a [String],
    /// What objects deploy once they have read from their cluster.
    pub supplied: &'a FxHashMap<Seat, Edge>,
    /// The folders that deployed themselves in the base commit, each with its object.
    pub former_roots: &'a [(String, DeployerId)],
}

struct Walk<'a> {
    graph: &'a Graph<'a>,
    rows: Vec<Vec<Row>>,
    /// The targets of each deploying object in each cluster.
    placed: FxHashMap<(String, Option<Remote>, DeployerId), Vec<usize>>,
    seen: FxHashSet<Origin>,
    readers: Vec<(Seat, Arc<Deployer>)>,
}

impl Graph<'_> {
    pub fn walk(&self) -> Walked {
        let mut walk = Walk {
            graph: self,
            rows: self.vertices.iter().map(|_| Vec::new()).collect(),
            placed: FxHashMap::default(),
            seen: FxHashSet::default(),
            readers: Vec::new(),
        };
        let (mut plain, mut from_outside) = (Vec::new(), Vec::new());
        let deployed_charts = self.deployed_charts();
        for (number, Vertex { target, .. }) in self.vertices.iter().enumerate() {
            if target.deployer.is_none() && target.destination.is_none() {
                plain.push(number);
            } else if target.destination.is_some()
                && !(target.is_presumed_chart() && target.folder().is_some_and(|it| deployed_charts.contains(it)))
            {
                from_outside.push(number);
            }
        }
        let mut rings = self.rings();
        // A chart that manages itself is one root for each of its environments, and not one for its folder.
        rings.retain(|ring| {
            !from_outside.iter().any(|it| self.vertices[*it].edges.iter().any(|edge| is_same_object(edge, ring)))
        });
        for ring in &rings {
            walk.follow(ring, &Placement::of_root(self_deploying(ring.deployer.folder()), None), true);
        }
        for (placement, edge) in self.foreign {
            walk.follow(edge, placement, true);
        }
        for number in from_outside {
            walk.add_from_outside(number);
        }
        let covered = self.covered(&plain, |_| true);
        for number in plain.iter().filter(|number| !covered.contains(number)) {
            walk.add_plain(*number, &rings);
        }
        for edge in self.written {
            if !walk.seen.contains(&edge.deployer.recipe.origin) || walk.is_unlisted(edge) {
                let root = Root { path: edge.deployer.file.clone(), kind: RootKind::Unlisted };
                walk.follow(edge, &Placement::of_root(root, None), true);
            }
        }
        // The deployed target that covers a folder may have got no row itself, as when no root reaches its deployer.
        let mut doubtful = Vec::from_iter(covered);
        doubtful.sort_unstable();
        let covered = self.covered(&doubtful, |number| !walk.rows[number].is_empty());
        for number in doubtful.into_iter().filter(|number| !covered.contains(number)) {
            walk.add_plain(number, &rings);
        }
        Walked { rows: walk.rows, readers: walk.readers }
    }

    /// The folders that some target other than themselves deploys as a chart.
    fn deployed_charts(&self) -> FxHashSet<&str> {
        let held = self.vertices.iter().flat_map(|it| it.edges.iter().map(|edge| (it.target.folder(), edge)));
        let loose = self.written.iter().chain(self.foreign.iter().map(|(_, edge)| edge));
        let mut folders = FxHashSet::default();
        for (holder, edge) in held.chain(loose.map(|edge| (None, edge))) {
            let target = &self.vertices[edge.to].target;
            if target.recipe.release().is_some() && target.folder() != holder {
                folders.extend(target.folder());
            }
        }
        folders
    }

    /// Those of `plain` that a deployed target reads whole. A search finds such a folder if only a patch names it.
    fn covered(&self, plain: &[usize], counts: impl Fn(usize) -> bool) -> FxHashSet<usize> {
        if plain.is_empty() {
            return FxHashSet::default();
        }
        let mut inputs = Inputs::default();
        for (number, vertex) in self.vertices.iter().enumerate() {
            if vertex.target.deployer.is_some() && !vertex.fails && counts(number) {
                self.renderer.add_built_inputs(&vertex.target.recipe, &mut inputs);
            }
        }
        // The search knew nothing of generated Applications, which may take only some files of a folder.
        let is_generated = |vertex: &&Vertex| vertex.naming == Naming::Folder && !vertex.fails;
        let mut generated = Inputs::default();
        for (_, vertex) in self.vertices.iter().enumerate().filter(|(at, it)| is_generated(it) && counts(*at)) {
            self.renderer.add_built_inputs(&vertex.target.recipe, &mut generated);
        }
        let is_covered = |Vertex { is_named, target, .. }: &Vertex| {
            !is_named && (inputs.cover(&target.recipe) || generated.overlap(&target.recipe))
        };
        plain.iter().copied().filter(|number| is_covered(&self.vertices[*number])).collect()
    }

    fn original(&self, number: usize) -> usize {
        if let Naming::Like(like) = self.vertices[number].naming { self.original(like) } else { number }
    }

    fn local_edges(&self, from: usize) -> impl Iterator<Item = &Edge> {
        self.vertices[from].edges.iter().filter(|edge| edge.deployer.remote.is_none())
    }

    /// The targets below one, in its own cluster.
    fn reach(&self, from: usize) -> FxHashSet<usize> {
        let (mut reached, mut pending) = (FxHashSet::default(), vec![from]);
        while let Some(number) = pending.pop() {
            for edge in self.local_edges(number) {
                if reached.insert(edge.to) {
                    pending.push(edge.to);
                }
            }
        }
        reached
    }

    /// The objects that deploy themselves, directly or through others, and that no other such object reaches.
    fn rings(&self) -> Vec<Edge> {
        let mut found = Vec::new();
        for (number, vertex) in self.vertices.iter().enumerate() {
            let Some(deployer) = &vertex.target.deployer else { continue };
            // A root that stops listing its own object is still applied by that object, which it then prunes.
            let was_root =
                self.former_roots.iter().any(|(folder, id)| *id == deployer.id && *folder == deployer.folder());
            if !was_root && !vertex.fails && vertex.edges.is_empty() {
                continue;
            }
            if deployer.kind.generates() || matches!(vertex.naming, Naming::Like(like) if self.is_reader(like)) {
                continue;
            }
            let reach = self.reach(number);
            let own = self.local_edges(number).find(|edge| edge.to == number);
            let mut below = Vec::from_iter(reach.iter().copied());
            below.sort_unstable();
            let back = own.or_else(|| below.iter().flat_map(|from| self.local_edges(*from)).find(|it| it.to == number));
            match back {
                Some(edge) => found.push((edge.clone(), own.is_some(), reach)),
                None if was_root || vertex.fails && self.would_deploy_itself(number, deployer) => {
                    found.push((Edge { deployer: deployer.clone(), to: number }, true, reach));
                }
                None => {}
            }
        }
        found.sort_by_cached_key(|(edge, is_direct, reach)| (Reverse(reach.len()), !is_direct, edge.deployer.folder()));
        let (mut rings, mut covered) = (Vec::new(), FxHashSet::default());
        for (edge, _, reach) in found {
            if !covered.contains(&edge.to) {
                rings.push(edge);
                covered.extend(reach);
            }
        }
        rings
    }

    fn is_reader(&self, number: usize) -> bool {
        self.vertices[number].target.deployer.as_ref().is_some_and(|deployer| deployer.needs().is_some())
    }

    /// A root that does not render is still its cluster's root.
    fn would_deploy_itself(&self, number: usize, deployer: &Deployer) -> bool {
        let mut inputs = Inputs::default();
        deployer.recipe.add_inputs(&mut inputs);
        // A kustomization that does not parse tells nothing of its inputs.
        let deploys_it = |it: &Vertex| it.target.deployer.is_some() && it.edges.iter().any(|edge| edge.to == number);
        let holds_it = inputs.files.contains(&deployer.file)
            || deployer.lies_in_own_folder() && !self.vertices.iter().any(deploys_it);
        holds_it && deployer.remote.is_none()
    }

    /// The synced folder that a plain target is, or is one part of.
    fn synced_folder(&self, target: &Target) -> Option<String> {
        let source = self.renderer.source();
        let own = target.folder()?;
        let holds =
            |folder: &&String| *folder == own || paths::is_within(own, folder) && !has_kustomization(source, folder);
        self.synced.iter().filter(holds).max_by_key(|folder| folder.len()).map(|folder| source.display(folder))
    }
}

fn self_deploying(path: String) -> Root {
    Root { path, kind: RootKind::SelfDeploying }
}

fn is_same_object(one: &Edge, other: &Edge) -> bool {
    one.deployer.id == other.deployer.id && one.deployer.recipe.folder.path == other.deployer.recipe.folder.path
}

impl Walk<'_> {
    /// Whether it is another source of an object that was taken as it is written.
    fn is_unlisted(&self, edge: &Edge) -> bool {
        let Deployer { file, remote, id, .. } = &*edge.deployer;
        self.placed.contains_key(&(file.clone(), remote.clone(), id.clone()))
    }

    fn is_placed(&self, edge: &Edge, root: &Root) -> bool {
        self.placed.contains_key(&(root.path.clone(), edge.deployer.remote.clone(), edge.deployer.id.clone()))
    }

    fn add_from_outside(&mut self, number: usize) {
        let vertex = &self.graph.vertices[number];
        let placement = vertex.target.own_placement();
        if let Some(own) = vertex.own_edge() {
            return self.follow(own, &placement, true);
        }
        self.rows[number].push(Row::new(placement.clone(), None, true));
        for edge in &vertex.edges {
            self.follow(edge, &placement, false);
        }
    }

    fn add_plain(&mut self, number: usize, rings: &[Edge]) {
        let Vertex { target, edges, .. } = &self.graph.vertices[number];
        let joined = self.ring_started_by(number, rings);
        let holds_flux = edges.iter().any(|edge| edge.deployer.kind.tool() == Tool::Flux);
        let has_flux_roots =
            !self.graph.synced.is_empty() || rings.iter().any(|ring| ring.deployer.kind.tool() == Tool::Flux);
        let root = match joined.clone().or_else(|| self.graph.synced_folder(target).map(self_deploying)) {
            Some(root) => root,
            None if holds_flux && !has_flux_roots => Root { path: target.name.clone(), kind: RootKind::FluxHolder },
            None => Root { path: target.name.clone(), kind: RootKind::Plain },
        };
        let placement = Placement::of_root(root.clone(), None);
        self.rows[number].push(Row::new(placement.clone(), None, true));
        // The ring's own version of an object is the one that lasts.
        let new: Vec<&Edge> = edges.iter().filter(|edge| joined.is_none() || !self.is_placed(edge, &root)).collect();
        for edge in new {
            self.follow(edge, &placement, false);
        }
    }

    /// The root that a plain target only bootstraps. One that several clusters each install is no such root.
    fn ring_started_by(&self, number: usize, rings: &[Edge]) -> Option<Root> {
        let holds = |vertex: &Vertex, ring: &Edge| vertex.edges.iter().any(|edge| is_same_object(edge, ring));
        let own = &self.graph.vertices[number];
        let ring = rings.iter().find(|ring| holds(own, ring))?;
        let root = self_deploying(ring.deployer.folder());
        let holders = self.graph.vertices.iter().filter(|it| it.target.deployer.is_none() && holds(it, ring));
        (holders.count() == 1 || own.edges.iter().all(|edge| self.is_placed(edge, &root))).then_some(root)
    }

    /// Places an object that is applied at `start`, and all below it.
    fn follow(&mut self, first: &Edge, start: &Placement, is_root: bool) {
        let (graph, root) = (self.graph, &start.root);
        let mut pending = vec![(first, start.remote.clone(), is_root)];
        while let Some((mut edge, inherited, is_root)) = pending.pop() {
            let mut reader = None;
            if edge.deployer.needs().is_some() {
                let id = edge.deployer.id.clone();
                let seat = Seat { root: root.path.clone(), remote: Clone::clone(&inherited), id, target: edge.to };
                reader = Some((seat.clone(), edge.deployer.clone()));
                edge = graph.supplied.get(&seat).unwrap_or(edge);
            }
            let Edge { deployer, to } = edge;
            let remote = deployer.remote.clone().or(inherited);
            let targets = self.placed.entry((root.path.clone(), remote.clone(), deployer.id.clone())).or_default();
            self.seen.insert(deployer.recipe.origin);
            // A root's own object comes round again, perhaps with its variables filled in.
            let is_again = |known: &usize| reader.is_some() && graph.original(*known) == graph.original(*to);
            if targets.contains(to) || targets.iter().any(is_again) {
                continue;
            }
            self.readers.extend(reader);
            let deployed_by =
                DeployedBy { id: deployer.id.clone(), file: deployer.file.clone(), ordinal: targets.len() };
            targets.push(*to);
            let placement = Placement { remote: remote.clone(), deployed_by: Some(deployed_by), ..start.clone() };
            self.rows[*to].push(Row::new(placement, Some(deployer.clone()), is_root));
            pending.extend(graph.vertices[*to].edges.iter().rev().map(|edge| (edge, remote.clone(), false)));
        }
    }
}
