//! Finds the targets of a request, with their names and clusters.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::charts::{LocalCharts, presumed_targets, prints_applications};
use super::names::{name_deployed, name_likenesses};
use super::search::{Claims, Roots, find_roots};
use super::standing::{self, Remainder};
use super::walk::{Naming, Vertex};
use super::waves::{Found, Waves};
use super::{
    Destination, Discovered, Outlines, Placement, Request, Role, Root, RootKind, Row, Target, Unfollowed,
    UnfollowedObject, test_files,
};
use crate::gitops::{
    self, Deployer, DeployerKind, Guesses, ListedCluster, Registration, SourceResolver, is_deployer, place_of,
    synced_path,
};
use crate::render::{FileList, GapKind, Inputs, PathSet, Recipe, Renderer};
use crate::source::{Files, SourceError, documents_mentioning, paths};
use crate::yaml::Node;

#[derive(Clone, Default)]
pub struct Discovery {
    /// Sorted by name.
    pub targets: Vec<Discovered>,
    pub registrations: Vec<Registration>,
    pub unfollowed: Unfollowed,
    /// Each file or folder that looks like a target and is none, and why.
    pub passed_over: Vec<(String, GapKind)>,
    pub guesses: Guesses,
    /// The Helm values files that Applications name.
    pub value_files: FxHashSet<String>,
    pub test_files: FxHashSet<String>,
    pub charts: LocalCharts,
    pub remainder: Remainder,
}

impl Discovery {
    /// The targets that have a row to check.
    pub fn checked(&self) -> impl Iterator<Item = &Discovered> {
        self.targets.iter().filter(|found| found.is_checked())
    }

    pub fn roots(&self) -> FxHashSet<&str> {
        self.targets.iter().flat_map(Discovered::checked_rows).map(|row| row.placement.root.path.as_str()).collect()
    }

    /// Gives a role to the plain targets with these names, and to all that they deploy.
    pub fn with_role(mut self, names: &FxHashSet<String>, role: Role) -> Self {
        for Discovered { target, rows, .. } in &mut self.targets {
            let is_named = target.deployer.is_none() && names.contains(&target.name);
            for row in rows {
                let root = &row.placement.root;
                if is_named || root.kind != RootKind::SelfDeploying && names.contains(&root.path) {
                    row.role = role;
                }
            }
        }
        self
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

pub fn discover(
    renderer: &Renderer,
    request: &Request,
    changes: &PathSet,
    outlines: &dyn Outlines,
) -> Result<Discovery, SourceError> {
    let files_found = FileList::take(renderer, &request.folders, &request.excludes)?;
    let claims = Claims::of(renderer, &files_found);
    let mut written = Written::in_files(renderer, &files_found, &claims);
    for (path, object) in &request.former.unreadable_roots {
        written.deployers.push((path, object.clone()));
        written.files.push(path);
    }
    let sources = request.sources(renderer);

    let mut named = declared_targets(request, &sources);
    named.extend(request.named.iter().cloned());
    let mut taken = Inputs::default();
    // Only a search needs this, and without one it would read every kustomization on a single core.
    if !request.folders.is_empty() {
        for target in &named {
            renderer.add_inputs(&target.recipe, &mut taken);
        }
    }
    for (_, object) in request.foreign_deployers.iter().filter(|(_, object)| sources.is_named_by(object)) {
        Deployer::all_of(object, &sources).iter().for_each(|deployer| deployer.recipe.add_inputs(&mut taken));
    }
    let (mut held, mut bootstraps, mut found) = (FxHashSet::default(), FxHashSet::default(), Found::default());
    for (path, object) in
        written.deployers.iter().filter(|(_, object)| !DeployerKind::of(object).is_some_and(DeployerKind::generates))
    {
        let deployers = Deployer::all_of(object, &sources);
        for deployer in &deployers {
            let mut inputs = Inputs::default();
            deployer.recipe.add_built_inputs(&mut inputs);
            // Flux's own object deploys the folder that holds it, which must not keep it waiting.
            if inputs.files.contains(*path) {
                // In a base, overlays give it another `path`. Without one it would take the whole repository.
                if deployer.scan.is_some() && claims.included.contains(paths::parent(path)) {
                    continue;
                }
                bootstraps.insert(*path);
            }
            held.extend(inputs.files.iter().cloned());
            taken.files.extend(inputs.files);
            taken.folders.extend(inputs.folders);
        }
        found.as_written.insert(object.address(), (object.clone(), deployers));
    }
    let test_files = test_files::among(renderer.source(), &files_found.files);
    let Roots { targets: roots, passed_over } =
        find_roots(renderer, &files_found, &claims, (&taken, &test_files), &request.former);

    let deployer_files = PathSet::new(written.files.iter().copied());
    let mut waves = Waves { renderer, request, changes, outlines, sources, deployer_files, found };
    if written.deployers.iter().any(|(_, object)| DeployerKind::of(object) == Some(DeployerKind::FluxKustomization)) {
        let synced = files_found.files.par_iter().filter_map(|path| gitops::synced_by_values(renderer.source(), path));
        waves.found.synced = synced.collect();
    }
    let mut names = FxHashSet::default();
    let named = named.into_iter().map(|target| (target, true));
    for (target, is_named) in named.chain(roots.into_iter().map(|target| (target, false))) {
        if names.insert(target.name.clone()) {
            waves.add_plain(target, is_named);
        }
    }
    waves.add_foreign_deployers();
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
    let charts = LocalCharts::of(renderer.source(), &files_found);
    if request.presumes_charts {
        add_charts_of_applications(&mut waves, &charts);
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
    let mut rows = match walked {
        Some(walked) if inherited.is_empty() => walked.rows,
        _ => waves.walk().rows,
    };

    let blind_spots = || waves.blind_spots(&unfollowed_in(&waves.found, &rows, renderer.files()), &charts, &rows);
    let standings = standing::survey((renderer, request), &waves.found.vertices, &rows, blind_spots);
    let remainder = standings.assign(request, &waves.found.vertices, &mut rows);

    let mut unfollowed = unfollowed_in(&waves.found, &rows, renderer.files());
    let mut registrations = written.registrations;
    registrations.extend(request.clusters.iter().filter_map(ListedCluster::registration));
    for set in rows.iter().flatten().filter_map(|row| row.deployer.as_ref()) {
        let Some(generation) = set.generation() else { continue };
        registrations.extend(generation.clusters.iter().flat_map(|cluster| cluster.registrations()));
        unfollowed.has_new_unknown_sets |= generation.has_gaps && (changes.is_empty() || changes.contains(&set.file));
    }
    let guesses = waves.sources.guesses().clone();
    let Found { vertices, value_files, .. } = waves.found;
    let is_edited = vertices.par_iter().map(|vertex| renderer.is_affected(&vertex.target.recipe, changes)).collect();
    let targets = finish(vertices, rows, is_edited, searched, &inherited);
    Ok(Discovery {
        targets,
        registrations,
        unfollowed,
        passed_over,
        guesses,
        value_files,
        test_files,
        charts,
        remainder,
    })
}

fn declared_targets(request: &Request, sources: &SourceResolver<'_>) -> Vec<Target> {
    let mut targets = Vec::new();
    for declaration in &request.declared {
        let path = if declaration.cluster.is_some() { &request.declared_in } else { &declaration.name };
        let destination = Destination {
            root: Root { path: path.clone(), kind: RootKind::Declared },
            cluster: declaration.cluster.clone(),
            delivery: declaration.delivery(sources.source()),
        };
        let target = Target::plain(declaration.name.clone(), declaration.recipe(sources));
        targets.push(Target { destination: Some(Arc::new(destination)), ..target });
    }
    targets
}

/// These come before the other presumed charts, since they may deploy those.
fn add_charts_of_applications(waves: &mut Waves<'_>, charts: &LocalCharts) {
    let renderer = waves.renderer;
    let mut folders = Vec::from_iter(charts.folders().filter(|chart| prints_applications(renderer.source(), chart)));
    if folders.is_empty() {
        return;
    }
    let rendered = waves.found.vertices.iter().flat_map(|vertex| super::charts_of(renderer, &vertex.target.recipe));
    let rendered = FxHashSet::from_iter(rendered);
    folders.retain(|folder| !rendered.contains(*folder));
    for target in folders.into_iter().flat_map(|folder| presumed_targets(renderer, folder)) {
        waves.add_plain(target, false);
    }
    waves.run(false);
}

/// A target with no row may be one whose variables were filled in later, and then its objects are followed after all.
fn unfollowed_in(found: &Found, rows: &[Vec<Row>], files: &Files) -> Unfollowed {
    let has_place = |holder: &Option<usize>| holder.is_none_or(|holder| !rows[holder].is_empty());
    let mut objects = Vec::new();
    for (holder, unfollowed) in found.unfollowed.iter().filter(|(holder, _)| has_place(holder)) {
        let own_file = || Root { path: files.path_of(place_of(&unfollowed.object)), kind: RootKind::Unlisted };
        let placements = match holder {
            Some(holder) => rows[*holder].iter().map(|row| (*row.placement).clone()).collect(),
            None => vec![Placement::of_root(own_file(), None)],
        };
        objects.push(UnfollowedObject { placements, ..unfollowed.clone() });
    }
    let ids = found.without_folder.iter().filter(|(holder, _)| has_place(holder)).map(|(_, id)| id.clone());
    Unfollowed { objects, ids: ids.collect(), ..Unfollowed::default() }
}

/// A target stays one when another starts to build on it, as long as it builds by itself. So does a folder that an
/// ApplicationSet may deploy.
fn add_former_targets(waves: &mut Waves<'_>, claims: &Claims, names: &mut FxHashSet<String>) {
    let renderer = waves.renderer;
    let mut folders = waves.request.former.folders.clone();
    for deployer in waves.found.vertices.iter().filter_map(|vertex| vertex.target.deployer.as_ref()) {
        folders.extend(
            deployer.generation().into_iter().flat_map(|generation| generation.guessed_folders.iter().cloned()),
        );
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
            && !waves.outlines.outline(&target).fails
            && names.insert(target.name.clone())
        {
            waves.add_plain(target, false);
        }
    }
}

/// A named folder that turns out to be deployed as it is gives its name to the deployed target, and is then covered by it.
/// Returns those names.
fn hand_over_names(
    renderer: &Renderer,
    found: &mut Found,
    searched: usize,
    names: &mut FxHashSet<String>,
) -> FxHashSet<String> {
    let (earlier, later) = found.vertices.split_at_mut(searched);
    let mut inherited = FxHashSet::default();
    for vertex in
        earlier.iter_mut().filter(|vertex| vertex.is_named && vertex.target.destination.is_none() && !later.is_empty())
    {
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

fn finish(
    vertices: Vec<Vertex>,
    rows: Vec<Vec<Row>>,
    is_edited: Vec<bool>,
    searched: usize,
    inherited: &FxHashSet<String>,
) -> Vec<Discovered> {
    let mut targets: Vec<Discovered> = Vec::with_capacity(vertices.len());
    for (number, (vertex, rows)) in vertices.into_iter().zip(rows).enumerate() {
        let has_old_name = inherited.contains(&vertex.target.name);
        targets.push(Discovered {
            is_outside: match vertex.naming {
                Naming::Like(original) => targets[original].is_outside,
                _ => number >= searched && vertex.target.deployer.is_some() && !has_old_name,
            },
            is_named: vertex.is_named,
            has_deployers: !vertex.edges.is_empty(),
            target: vertex.target,
            rows,
            is_edited: is_edited[number],
        });
    }
    targets.sort_by(|a, b| a.target.name.cmp(&b.target.name));
    targets
}
