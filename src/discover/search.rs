//! The search of a folder for kustomizations and plain manifests.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use globset::GlobSet;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::sniff::{Sniffed, sniff};
use super::{Placement, Target};
use crate::gitops::{Checkout, Declaration, DeclaredRepository, DeployerId, ListedCluster, SourceResolver};
use crate::render::{
    FileList, GapKind, Inputs, KUSTOMIZATION_FILES, Recipe, Renderer, has_kustomization, is_excluded, nearest,
};
use crate::source::{Source, SourceError, paths};
use crate::yaml::Node;

#[derive(Clone, Default)]
pub struct Request {
    /// Targets that were named outright.
    pub named: Vec<Target>,
    /// Folders to search.
    pub folders: Vec<String>,
    /// Those of them that were named, so that a target at the very folder counts as named too.
    pub pointed_at: Vec<String>,
    pub declared: Vec<Declaration>,
    /// The configuration's file, which is the root of the clusters that it declares.
    pub declared_in: String,
    pub presumes_charts: bool,
    /// The charts whose unedited environments need not be rendered.
    pub edited_environments: BTreeSet<String>,
    /// Paths that a search passes over, with all that is below them.
    pub excludes: GlobSet,
    /// Those that the configuration lists for Argo CD.
    pub clusters: Vec<ListedCluster>,
    /// With paths from the repository's root.
    pub repositories: Vec<DeclaredRepository>,
    pub checkouts: Arc<[Checkout]>,
    /// The deploying objects in those, each with where it is applied.
    pub foreign_deployers: Vec<(Placement, Node)>,
    /// The base commit, if the request is for the head.
    pub earlier: Option<Arc<Source>>,
    pub former: Former,
}

/// What the baseline has. If it has stopped looking like a target, it is broken or built upon, and not gone.
#[derive(Clone, Default)]
pub struct Former {
    /// Of plain targets.
    pub folders: Vec<String>,
    /// Plain manifests.
    pub files: FxHashSet<String>,
    /// The folders that deployed themselves, each with the object that did it.
    pub roots: Vec<(String, DeployerId)>,
    /// Those objects whose file no longer builds, each with that file. They are still in their clusters.
    pub unreadable_roots: Vec<(String, Node)>,
}

pub(super) struct Roots {
    pub targets: Vec<Target>,
    /// Each file or folder, and why.
    pub passed_over: Vec<(String, GapKind)>,
}

impl Request {
    pub(super) fn sources<'a>(&'a self, renderer: &'a Renderer) -> SourceResolver<'a> {
        SourceResolver::new(renderer, &self.excludes, &self.clusters, &self.repositories, &self.checkouts)
            .after(self.earlier.as_deref())
    }

    pub fn searches_everything(&self) -> bool {
        self.folders.iter().any(String::is_empty)
    }

    pub fn excludes(&self, path: &str) -> bool {
        is_excluded(path, &self.excludes)
    }
}

/// What the kustomizations of a search refer to.
#[derive(Default)]
pub(super) struct Claims {
    pub included: FxHashSet<String>,
    pub manifests: FxHashSet<String>,
    pub others: FxHashSet<String>,
}

impl Claims {
    pub fn of(renderer: &Renderer, files_found: &FileList) -> Self {
        let graph = renderer.graph();
        let all: Vec<_> = files_found.kustomizations.par_iter().map(|folder| graph.links(folder)).collect();
        let mut claims = Self::default();
        let add = |set: &mut FxHashSet<String>, path: &String| {
            if !set.contains(path) {
                set.insert(path.clone());
            }
        };
        for links in all {
            links.includes.iter().for_each(|(folder, _)| add(&mut claims.included, folder));
            links.manifests.iter().for_each(|path| add(&mut claims.manifests, path));
            links.others.iter().for_each(|path| add(&mut claims.others, path));
        }
        claims
    }

    pub fn reads(&self, file: &str) -> bool {
        self.others.contains(file) || self.manifests.contains(file)
    }
}

/// Those of `files` that a kustomization of the repository reads. That of a component counts as such a file.
pub fn read_by_kustomizations(
    renderer: &Renderer,
    files: &[String],
    excludes: &GlobSet,
) -> Result<Vec<String>, SourceError> {
    let claims = Claims::of(renderer, &FileList::take(renderer, &[String::new()], excludes)?);
    let is_read = |file: &&String| match KUSTOMIZATION_FILES.contains(&paths::file_name(file)) {
        true => renderer.graph().links(paths::parent(file)).is_component,
        false => claims.reads(file),
    };
    Ok(files.iter().filter(is_read).cloned().collect())
}

/// The targets that are neither named nor deployed by Flux or Argo CD. `taken` is what those others read.
pub(super) fn find_roots(
    renderer: &Renderer,
    files_found: &FileList,
    claims: &Claims,
    (taken, test_files): (&Inputs, &FxHashSet<String>),
    former: &Former,
) -> Roots {
    let (source, graph) = (renderer.source(), renderer.graph());
    let target = |folder: &String, recipe| Target::plain(source.display(folder), recipe);
    let (mut roots, others): (Vec<&String>, Vec<&String>) = files_found.kustomizations.iter().partition(|folder| {
        !claims.included.contains(*folder) && !taken.folders.contains(*folder) && !graph.links(folder).is_component
    });
    let mut reached: FxHashSet<String> = taken.folders.clone();
    let mut pending: Vec<String> = Vec::new();
    let mut mark_from = |folder: &str, reached: &mut FxHashSet<String>| {
        pending.push(folder.to_owned());
        while let Some(folder) = pending.pop() {
            pending.extend(
                graph
                    .links(&folder)
                    .includes
                    .iter()
                    .filter(|(below, _)| !reached.contains(below) && reached.insert(below.clone()))
                    .map(|(below, _)| below.clone()),
            );
        }
    };
    roots.iter().for_each(|root| mark_from(root, &mut reached));
    // Each folder of a cycle is included by another, so none would be a target and the cycle would go unseen.
    let mut unreached = Vec::new();
    for folder in others {
        if !reached.contains(folder) && graph.ensure_finite(folder).is_err() {
            mark_from(folder, &mut reached);
            roots.push(folder);
        } else if !reached.contains(folder) && graph.links(folder).is_component {
            unreached.push(source.display(folder));
        }
    }
    let misnamed = misnamed(renderer, files_found, former);
    roots.extend(&misnamed);
    let mut targets: Vec<Target> =
        roots.into_iter().map(|folder| target(folder, Recipe::Kustomization(folder.clone()))).collect();

    let mut kustomized: FxHashSet<&str> =
        files_found.kustomizations.iter().chain(&misnamed).map(String::as_str).collect();
    kustomized.extend(claims.manifests.iter().chain(&claims.others).map(|file| paths::parent(file)));
    let loose =
        files_found.files.par_iter().filter(|file| !kustomized.contains(paths::parent(file)) && !taken.contains(file));
    // A file that cannot be read may be a manifest, and its target then says why it failed.
    let kind_of = |path: &str| match source.read_unless_data(path) {
        Ok(file) => file.map_or(Sniffed::Other, |file| sniff(&file)),
        Err(_) => Sniffed::Manifests,
    };
    let sniffed: Vec<_> = loose.map(|path| (path, kind_of(path))).collect();
    let mut folders: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let (mut templates, mut fragments) = (Vec::new(), Vec::new());
    for (path, kind) in sniffed {
        match kind {
            _ if source.resolve(path).is_ok_and(|found| claims.reads(&found.path)) => {}
            _ if former.files.contains(path) => add_to_folder(&mut folders, path),
            _ if test_files.contains(path) => {}
            Sniffed::Manifests if is_commented_out(source, path, &kustomized) => fragments.push(source.display(path)),
            Sniffed::Manifests => add_to_folder(&mut folders, path),
            Sniffed::Template => templates.push(source.display(path)),
            Sniffed::Fragments => fragments.push(source.display(path)),
            Sniffed::Other => {}
        }
    }
    targets.extend(
        folders.into_iter().map(|(folder, files)| target(&folder, Recipe::Manifests { files, searched: true })),
    );
    let mut passed_over = Vec::new();
    for (why, paths) in
        [(GapKind::UnlistedComponent, unreached), (GapKind::Template, templates), (GapKind::Fragment, fragments)]
    {
        passed_over.extend(paths.into_iter().map(|path| (path, why.clone())));
    }
    Roots { targets, passed_over }
}

fn add_to_folder(folders: &mut BTreeMap<String, Vec<String>>, path: &str) {
    folders.entry(paths::parent(path).to_owned()).or_default().push(path.to_owned());
}

/// Whether the nearest kustomization above a file has an entry for it in a comment.
fn is_commented_out(source: &Source, path: &str, kustomized: &FxHashSet<&str>) -> bool {
    let Some(folder) = paths::ancestors(path).skip(2).find(|above| kustomized.contains(above)) else { return false };
    has_in_comment(source, folder, path)
}

/// Whether a kustomization above a file or folder has an entry in a comment for it, or for a folder that holds it.
pub(super) fn is_in_comment_above(source: &Source, path: &str) -> bool {
    let mut listers = paths::ancestors(path).skip(1).filter(|above| has_kustomization(source, above));
    listers.any(|lister| {
        paths::ancestors(path).take_while(|entry| *entry != lister).any(|entry| has_in_comment(source, lister, entry))
    })
}

/// Whether the kustomization in `folder` has an entry for `path` in a comment.
pub(super) fn has_in_comment(source: &Source, folder: &str, path: &str) -> bool {
    let leads_there = |word: &str| paths::join(folder, word).is_some_and(|entry| entry == path);
    let names_it = |line: &str| {
        let comment = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start_matches(['#', ' ']);
        comment.starts_with("- ") && comment.split_whitespace().any(leads_there)
    };
    let mut files = KUSTOMIZATION_FILES.iter().filter_map(|name| source.read(&paths::child(folder, name)).ok());
    files.any(|file| file.text().lines().any(names_it))
}

/// The former targets whose kustomization now has a name that kustomize does not look for.
fn misnamed(renderer: &Renderer, files_found: &FileList, former: &Former) -> Vec<String> {
    let source = renderer.source();
    let mut suspects: FxHashSet<&str> = former.folders.iter().map(String::as_str).collect();
    suspects.retain(|folder| !has_kustomization(source, folder));
    let mut folders = Vec::new();
    for path in files_found.files.iter().filter(|path| suspects.contains(paths::parent(path))) {
        if nearest(paths::file_name(path), ["kustomization.yaml"]).is_some() && !holds_resources(source, path) {
            folders.push(paths::parent(path).to_owned());
        }
    }
    folders.dedup();
    folders
}

fn holds_resources(source: &Source, path: &str) -> bool {
    source.read(path).is_ok_and(|file| sniff(&file) == Sniffed::Manifests)
}
