//! Finds the targets of a request, with their names and clusters.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::helm_inputs::HelmInputs;
use super::names::{name_deployed, name_likenesses};
use super::search::{Claims, FileList, Roots, find_roots, passed_over};
use super::sniff::documents_mentioning;
use super::sources::SourceResolver;
use super::walk::Naming;
use super::waves::{Found, MAX_WAVES, Visits, Waves};
use super::{Request, Row, Target};
use crate::gitops::{self, Deployer, DeployerId, ListedCluster, Registration, is_deployer, place_of, synced_path};
use crate::render::{Inputs, PathSet, Recipe, Rendered, Renderer};
use crate::source::SourceError;
use crate::yaml::Node;

const PREDATES: &str = "The baseline predates ApplicationSets and `substituteFrom`, so neither is followed. \
    Run `patchlint record` to have them checked.";

/// What to do with each target.
pub trait Visit: Sync {
    type Outcome: Send;

    /// More targets have been found.
    fn expect(&self, _count: usize) {}
    /// `edited` says that the target reads one of the changes.
    fn wants(&self, edited: bool) -> bool;
    /// A target was rendered for the values that others take from it.
    fn glimpse(&self, rendered: &Rendered);
    /// A deployed target has not yet got its final name.
    fn visit(&self, target: &Target, rendered: Rendered, edited: bool) -> Self::Outcome;
}

pub struct Visited<T> {
    pub target: Target,
    /// Empty for a target that is only another's twin, and is kept for its name.
    pub rows: Vec<Row>,
    /// It reads one of the changes.
    pub edited: bool,
    pub is_named: bool,
    pub has_deployers: bool,
    /// Its deploying object is in a file outside the search. Baselines of format 1 have no such target.
    pub is_outside: bool,
    /// `None` for a target that was not wanted.
    pub outcome: Option<T>,
}

impl<T> Visited<T> {
    pub fn changed(&self) -> bool {
        self.rows.iter().any(|row| row.changed)
    }
}

pub struct Discovery<T> {
    /// Sorted by name.
    pub targets: Vec<Visited<T>>,
    pub registrations: Vec<Registration>,
    pub unfollowed: Unfollowed,
    pub notes: Vec<String>,
    /// Each file or folder that is no target, and why.
    pub passed_over: Vec<(String, &'static str)>,
    /// The changed files of Helm charts, and changed values files.
    pub helm_edits: Vec<String>,
    /// The folders of the search that have a `Chart.yaml`.
    pub charts: Vec<String>,
}

/// Deploying objects that give no target, though they may deploy a folder of this repository.
#[derive(Clone, Default)]
pub struct Unfollowed {
    ids: FxHashSet<DeployerId>,
    /// Some ApplicationSet cannot be worked out in full.
    has_unknown_sets: bool,
    /// One of those may have taken Applications over from the other side.
    has_new_unknown_sets: bool,
}

impl Unfollowed {
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty() && !self.has_unknown_sets
    }

    pub fn contains(&self, id: &DeployerId) -> bool {
        self.ids.contains(id)
    }

    /// Whether the object that deploys a folder on the other side may be at work on this one too.
    pub fn may_hide(&self, id: &DeployerId) -> bool {
        self.ids.contains(id) || self.has_new_unknown_sets && !id.is_flux()
    }
}

/// What the files of a search say of Flux and Argo CD, as they are written.
#[derive(Default)]
struct Written<'a> {
    deployers: Vec<(&'a String, Node)>,
    /// The files of those, and of FluxInstances.
    files: Vec<&'a str>,
    registrations: Vec<Registration>,
}

impl<'a> Written<'a> {
    fn in_files(renderer: &Renderer, files_found: &'a FileList, claims: &Claims) -> Self {
        let may_hold_resources = |path: &&String| !claims.others.contains(*path) || claims.manifests.contains(*path);
        let documents = |path: &'a String| (path, documents_mentioning(renderer.source(), path, &gitops::GROUPS));
        let found: Vec<_> = files_found.files.par_iter().filter(may_hold_resources).map(documents).collect();
        let mut written = Self::default();
        for (path, objects) in found {
            for object in objects {
                written.registrations.extend(gitops::registration(&object));
                if is_deployer(&object) || synced_path(&object).is_some() {
                    written.files.push(path);
                }
                if is_deployer(&object) {
                    written.deployers.push((path, object));
                }
            }
        }
        written
    }
}

pub fn discover<V: Visit>(
    renderer: &Renderer,
    request: &Request,
    changes: &PathSet,
    visitor: &V,
) -> Result<Discovery<V::Outcome>, SourceError> {
    let files_found = FileList::take(renderer, &request.folders, &request.excludes)?;
    let claims = Claims::of(renderer, &files_found);
    let written = Written::in_files(renderer, &files_found, &claims);
    let sources = SourceResolver::new(renderer, &request.excludes, &request.clusters);

    let mut taken = Inputs::default();
    // Only a search needs this, and without one it would read every kustomization on a single core.
    for target in request.named.iter().filter(|_| !request.folders.is_empty()) {
        renderer.add_inputs(&target.recipe, &mut taken);
    }
    let (mut held, mut bootstraps) = (FxHashSet::default(), FxHashSet::default());
    for (path, object) in written.deployers.iter().filter(|(_, object)| !gitops::is_application_set(object)) {
        for deployer in Deployer::all_of(object, &sources) {
            let mut inputs = Inputs::default();
            deployer.recipe.add_inputs(&mut inputs);
            // Flux's own object deploys the folder that holds it, which must not keep it waiting.
            if inputs.files.contains(*path) {
                bootstraps.insert(*path);
            }
            held.extend(inputs.files.iter().cloned());
            taken.files.extend(inputs.files);
            taken.folders.extend(inputs.folders);
        }
    }
    let Roots { targets: roots, mut notes, passed_over: left_out } =
        find_roots(renderer, &files_found, &claims, &taken, &request.former);

    let deployer_files = PathSet::new(written.files.iter().copied());
    let mut waves = Waves { renderer, request, changes, visitor, sources, deployer_files, found: Found::default() };
    let mut names = FxHashSet::default();
    let named = request.named.iter().map(|target| (target.clone(), true));
    for (target, is_named) in named.chain(roots.into_iter().map(|target| (target, false))) {
        if names.insert(target.name.clone()) {
            waves.add_plain(target, is_named);
        }
    }
    waves.run(false);
    // Bootstrap objects first, then those that no other deploys, then whatever is left.
    let tiers: [&dyn Fn(&String) -> bool; 3] =
        [&|path| bootstraps.contains(path), &|path| !held.contains(path), &|_| true];
    for tier in tiers {
        let is_unmet = |(path, object): &&(&String, Node)| tier(path) && !waves.found.seen.contains(&place_of(object));
        let objects: Vec<Node> = written.deployers.iter().filter(is_unmet).map(|(_, object)| object.clone()).collect();
        let edges = waves.add_deployers(&objects, None);
        waves.found.written.extend(edges);
        waves.run(false);
    }
    name_deployed(&mut waves.found.vertices, &mut names);

    let searched = waves.found.vertices.len();
    add_former_targets(&mut waves, &claims, &mut names);
    for (number, objects) in std::mem::take(&mut waves.found.outside) {
        waves.found.vertices[number].edges = waves.add_deployers(&objects, Some(number));
    }
    waves.run(true);
    let walked = waves.supply();
    let inherited = hand_over_names(renderer, &mut waves.found, searched, &mut names);
    name_deployed(&mut waves.found.vertices[searched..], &mut names);
    name_likenesses(&mut waves.found.vertices);
    let rows = walked.filter(|_| inherited.is_empty()).unwrap_or_else(|| waves.found.walk(renderer)).rows;

    let why = "their source is another repository, though their path exists here";
    notes.extend(passed_over(why, &waves.sources.doubtful()));
    let why = format!("deploying objects nest more than {MAX_WAVES} deep in them");
    notes.extend(passed_over(&why, &waves.found.too_deep));
    let mut unfollowed = Unfollowed { ids: std::mem::take(&mut waves.found.unfollowed), ..Unfollowed::default() };
    let mut registrations = written.registrations;
    registrations.extend(request.clusters.iter().filter_map(ListedCluster::registration));
    for set in rows.iter().flatten().filter_map(|row| row.deployer.as_ref()) {
        let Some(generation) = &set.generation else { continue };
        registrations.extend(generation.clusters.iter().flat_map(|cluster| cluster.registrations()));
        unfollowed.has_unknown_sets |= generation.has_gaps;
        unfollowed.has_new_unknown_sets |= generation.has_gaps && (changes.is_empty() || changes.contains(&set.file));
    }
    if request.former.lacks_generated {
        let has_sets = written.deployers.iter().any(|(_, object)| gitops::is_application_set(object));
        (unfollowed.has_unknown_sets, unfollowed.has_new_unknown_sets) = (has_sets, has_sets);
        notes.push(PREDATES.to_owned());
    }
    let value_files = std::mem::take(&mut waves.found.value_files);
    let helm = HelmInputs { charts: files_found.charts.clone(), value_files };
    let helm_edits = helm.among(changes.iter().filter(|path| !request.excludes(path)), renderer.source());
    let targets = finish(waves.found, rows, searched, &inherited);
    let charts = helm.charts.iter().map(|folder| renderer.source().display(folder)).collect();
    Ok(Discovery { targets, registrations, unfollowed, notes, passed_over: left_out, helm_edits, charts })
}

/// A target stays one when another starts to build on it, as long as it builds by itself. So does a folder that an
/// ApplicationSet may deploy.
fn add_former_targets<V: Visit>(waves: &mut Waves<'_, V>, claims: &Claims, names: &mut FxHashSet<String>) {
    let renderer = waves.renderer;
    let mut folders = waves.request.former.folders.clone();
    for deployer in waves.found.vertices.iter().filter_map(|vertex| vertex.target.deployer.as_ref()) {
        folders.extend(deployer.generation.iter().flat_map(|generation| generation.guessed_folders.iter().cloned()));
    }
    folders.retain(|folder| claims.included.contains(folder) && !names.contains(&renderer.source().display(folder)));
    let mut deployed = Inputs::default();
    for vertex in waves.found.vertices.iter().filter(|vertex| !folders.is_empty() && vertex.target.deployer.is_some()) {
        renderer.add_inputs(&vertex.target.recipe, &mut deployed);
    }
    for folder in &folders {
        let target = Target::plain(renderer.source().display(folder), Recipe::Kustomization(folder.clone()));
        if !deployed.cover(&target.recipe)
            && !renderer.graph().links(folder).is_component
            && renderer.render(&target.recipe).failure.is_none()
            && names.insert(target.name.clone())
        {
            waves.add_plain(target, false);
        }
    }
}

/// A named folder that turns out to be deployed as it is gives its name to the deployed target, and becomes its twin.
/// Returns those names.
fn hand_over_names<T>(
    renderer: &Renderer,
    found: &mut Found<T>,
    searched: usize,
    names: &mut FxHashSet<String>,
) -> FxHashSet<String> {
    let (earlier, later) = found.vertices.split_at_mut(searched);
    let mut inherited = FxHashSet::default();
    for vertex in earlier.iter_mut().filter(|vertex| vertex.is_named && !later.is_empty()) {
        let rivals =
            later.iter().filter(|other| other.naming == Naming::Own && other.target.name == vertex.target.name);
        let mut bare = rivals.filter(|other| other.target.deployer.as_ref().is_some_and(|it| !it.has_settings()));
        let (Some(only), None) = (bare.next(), bare.next()) else { continue };
        let mut inputs = Inputs::default();
        renderer.add_inputs(&only.target.recipe, &mut inputs);
        if inputs.cover(&vertex.target.recipe) {
            vertex.is_named = false;
            names.remove(&vertex.target.name);
            inherited.insert(vertex.target.name.clone());
        }
    }
    inherited
}

fn finish<T>(found: Found<T>, rows: Vec<Vec<Row>>, searched: usize, inherited: &FxHashSet<String>) -> Vec<Visited<T>> {
    let Found { vertices, visits, .. } = found;
    let mut targets: Vec<Visited<T>> = Vec::with_capacity(vertices.len());
    for (number, ((vertex, Visits { edited, outcome }), rows)) in vertices.into_iter().zip(visits).zip(rows).enumerate()
    {
        let has_old_name = inherited.contains(&vertex.target.name);
        targets.push(Visited {
            is_outside: match vertex.naming {
                Naming::Like(original) => targets[original].is_outside,
                _ => number >= searched && vertex.target.deployer.is_some() && !has_old_name,
            },
            is_named: vertex.is_named,
            has_deployers: !vertex.edges.is_empty(),
            target: vertex.target,
            rows,
            edited,
            outcome,
        });
    }
    targets.sort_by(|a, b| a.target.name.cmp(&b.target.name));
    targets
}
