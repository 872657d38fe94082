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
    pub naming: Naming,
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
        let rings = self.rings();
        for ring in &rings {
            walk.follow(ring, &self_deploying(ring.deployer.folder()), true);
        }
        let plain: Vec<usize> =
            (0..self.vertices.len()).filter(|number| self.vertices[*number].target.deployer.is_none()).collect();
        let covered = self.covered(&plain, |_| true);
        for number in plain.iter().filter(|number| !covered.contains(number)) {
            walk.add_plain(*number, &rings);
        }
        for edge in self.written {
            if !walk.seen.contains(&edge.deployer.recipe.origin) || walk.is_unlisted(edge) {
                walk.follow(edge, &Root { path: edge.deployer.file.clone(), kind: RootKind::Unlisted }, true);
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

    /// Those of `plain` that a deployed target reads whole. A search finds such a folder if only a patch names it.
    fn covered(&self, plain: &[usize], counts: impl Fn(usize) -> bool) -> FxHashSet<usize> {
        if plain.is_empty() {
            return FxHashSet::default();
        }
        let mut inputs = Inputs::default();
        for (number, vertex) in self.vertices.iter().enumerate() {
            if vertex.target.deployer.is_some() && !vertex.fails && counts(number) {
                self.renderer.add_inputs(&vertex.target.recipe, &mut inputs);
            }
        }
        // The search knew nothing of generated Applications, which may take only some files of a folder.
        let is_generated = |vertex: &&Vertex| vertex.naming == Naming::Folder && !vertex.fails;
        let mut generated = Inputs::default();
        for (_, vertex) in self.vertices.iter().enumerate().filter(|(at, it)| is_generated(it) && counts(*at)) {
            self.renderer.add_inputs(&vertex.target.recipe, &mut generated);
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
        let own = match &target.recipe {
            Recipe::Kustomization(folder) => folder,
            Recipe::Manifests { files, searched: true } => paths::parent(files.first()?),
            _ => return None,
        };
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
        let placement = Placement { root: root.clone(), remote: None, deployed_by: None };
        self.rows[number].push(Row::new(placement, None, true));
        // The ring's own version of an object is the one that lasts.
        let new: Vec<&Edge> = edges.iter().filter(|edge| joined.is_none() || !self.is_placed(edge, &root)).collect();
        for edge in new {
            self.follow(edge, &root, false);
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

    /// Places an object that is applied to the root's cluster, and all below it.
    fn follow(&mut self, first: &Edge, root: &Root, is_root: bool) {
        let graph = self.graph;
        let mut pending = vec![(first, None, is_root)];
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
            let placement = Placement { root: root.clone(), remote: remote.clone(), deployed_by: Some(deployed_by) };
            self.rows[*to].push(Row::new(placement, Some(deployer.clone()), is_root));
            pending.extend(graph.vertices[*to].edges.iter().rev().map(|edge| (edge, remote.clone(), false)));
        }
    }
}
