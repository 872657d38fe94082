//! The manifests, patches and folders that nothing reads, though their neighbours are listed.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use globset::GlobSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::search::{Claims, has_in_comment};
use super::sniff::{Sniffed, sniff};
use crate::render::{FileList, Folder, Inputs, KUSTOMIZATION_FILES, PathSet, Recipe, Renderer, has_kustomization};
use crate::source::{Source, SourceError, paths};

/// The API groups of files that look like manifests, and that a tool finds by itself.
pub const TOOLS: [&str; 6] =
    ["skaffold", "backstage.io", "kuttl.dev", "chainsaw.kyverno.io", "cli.kyverno.io", "kpt.dev"];

/// Something that a pull request adds without listing it, or stops listing.
pub struct Unused {
    /// For a folder, its kustomization or its first manifest.
    pub file: String,
    /// Present if all of it is unused.
    pub folder: Option<String>,
    /// The folder of the kustomization that listed it, or that lists its neighbours.
    pub lister: String,
    pub was_listed: bool,
}

/// What all the kustomizations of a commit list.
struct Listings<'a> {
    renderer: &'a Renderer,
    found: FileList,
    claims: Claims,
    /// What charts and plugins may read.
    watched: Inputs,
}

impl<'a> Listings<'a> {
    fn new(renderer: &'a Renderer, excludes: &GlobSet) -> Result<Self, SourceError> {
        let found = FileList::take(renderer, &[String::new()], excludes)?;
        let (claims, mut watched) = (Claims::of(renderer, &found), Inputs::default());
        for folder in &found.kustomizations {
            watched.watched.extend(renderer.graph().links(folder).watched.iter().cloned());
        }
        Ok(Self { renderer, found, claims, watched })
    }

    fn reads(&self, file: &str) -> bool {
        if is_kustomization(file) {
            return self.claims.included.contains(paths::parent(file));
        }
        self.claims.reads(file) || self.watched.contains(file)
    }

    /// Whether the search found it, and it is something that a kustomization could list and none does.
    fn lacks(&self, file: &String) -> bool {
        if is_kustomization(file) {
            return !self.reads(file) && self.found.kustomizations.iter().any(|folder| folder == paths::parent(file));
        }
        self.found.files.binary_search(file).is_ok()
            && !self.reads(file)
            && is_manifest_or_patch(self.renderer.source(), file)
    }

    /// Whether the earlier commit has any of the manifests or kustomizations at or below `folder`.
    fn had_files(&self, before: &Source, folder: &str) -> bool {
        let is_within = |path: &&String| paths::is_within(path, folder);
        self.found.files.iter().filter(is_within).any(|file| before.is_file(file))
            || self.found.kustomizations.iter().filter(is_within).any(|it| has_kustomization(before, it))
    }

    /// For each folder that has a kustomization or a listed file, the folder of one such kustomization.
    fn listers_of_files(&self) -> FxHashMap<String, &String> {
        let mut listers: FxHashMap<String, &String> =
            self.found.kustomizations.iter().map(|it| (it.clone(), it)).collect();
        for lister in &self.found.kustomizations {
            let links = self.renderer.graph().links(lister);
            for file in links.manifests.iter().chain(&links.others) {
                listers.entry(paths::parent(file).to_owned()).or_insert(lister);
            }
        }
        listers
    }

    /// The kustomization in which a new folder is missing. Most folders beside it must be listed somewhere.
    fn lister_of_folder(&self, folder: &str) -> Option<&String> {
        let is_neighbour =
            |other: &&str| !other.is_empty() && *other != folder && paths::parent(other) == paths::parent(folder);
        let mut listed = FxHashSet::default();
        let mut best: Option<(&String, usize)> = None;
        for lister in &self.found.kustomizations {
            let links = self.renderer.graph().links(lister);
            let bases = links.includes.iter().map(|(base, _)| base.as_str());
            let bases = bases.filter(is_neighbour).filter(|base| !self.renderer.graph().links(base).is_component);
            let all = bases.chain(links.manifests.iter().map(|file| paths::parent(file)).filter(is_neighbour));
            let own: FxHashSet<&str> = all.filter(|other| other != lister).collect();
            // An overlay lists a base or two beside itself, and one that is far away picks what it needs.
            let least = if paths::is_within(folder, lister) { 1 } else { 2 };
            let is_beside = paths::parent(lister) == paths::parent(folder) && !paths::is_within(folder, lister);
            if own.len() >= least && !is_beside && best.is_none_or(|(_, most)| own.len() > most) {
                best = Some((lister, own.len()));
            }
            listed.extend(own.into_iter().map(str::to_owned));
        }
        let (lister, count) = best?;
        let kustomized = self.found.kustomizations.iter().map(String::as_str).filter(is_neighbour);
        let unlisted = kustomized.filter(|other| !listed.contains(*other) && !self.claims.included.contains(*other));
        if unlisted.count() < listed.len() && !self.is_overlay(folder, lister, count) { Some(lister) } else { None }
    }

    /// Whether `folder` builds on what `lister` has, or stands in for it. `count` of its neighbours are listed there.
    fn is_overlay(&self, folder: &str, lister: &str, count: usize) -> bool {
        let (renderer, graph) = (self.renderer, self.renderer.graph());
        if !has_kustomization(renderer.source(), folder) {
            return false;
        }
        let [own, theirs] = [folder, lister].map(|folder| {
            let mut inputs = Inputs::default();
            graph.add_inputs(folder, &mut inputs);
            inputs.folders
        });
        // Several listed neighbours may each be an instance of one base.
        let is_shared = |base: &&String| theirs.contains(*base) && !graph.links(base).is_component;
        let is_near = |base: &String| base == lister || paths::parent(base) == paths::parent(folder);
        if own.iter().filter(is_shared).any(|base| count == 1 || is_near(base)) {
            return true;
        }
        let [own, theirs] = [folder, lister].map(|it| renderer.render(&Recipe::Kustomization(it.to_owned())).resources);
        let taken: FxHashSet<_> = theirs.iter().map(|resource| &resource.id).collect();
        own.iter().filter(|resource| taken.contains(&resource.id)).count() * 2 > own.len()
    }
}

fn is_kustomization(path: &str) -> bool {
    KUSTOMIZATION_FILES.contains(&paths::file_name(path))
}

pub fn kustomization_of(source: &Source, folder: &str) -> Option<String> {
    KUSTOMIZATION_FILES.iter().map(|name| paths::child(folder, name)).find(|path| source.is_file(path))
}

fn is_manifest_or_patch(source: &Source, path: &str) -> bool {
    let Ok(file) = source.read(path) else { return false };
    let first = file.documents().ok().and_then(|documents| documents.first()).map(|document| &document.root);
    let group = first.and_then(|root| root.text_at(&["apiVersion"]).split('/').next()).unwrap_or_default();
    matches!(sniff(&file), Sniffed::Manifests | Sniffed::Fragments) && !TOOLS.contains(&group)
        || first.and_then(|root| root.items().first()).is_some_and(|operation| operation.get("op").is_some())
}

/// The manifests and patches that no kustomization reads, though they lie beside one or its files.
pub fn unused_files(renderer: &Renderer, excludes: &GlobSet) -> Result<Vec<String>, SourceError> {
    let listings = Listings::new(renderer, excludes)?;
    let listers = listings.listers_of_files();
    let beside = listings.found.files.iter().filter(|file| listers.contains_key(paths::parent(file)));
    Ok(beside.filter(|file| listings.lacks(file)).cloned().collect())
}

/// The files that each edited kustomization no longer lists, with its folder. A folder counts as its kustomization.
fn dropped(base: &Renderer, head: &Renderer, changes: &PathSet) -> BTreeMap<String, String> {
    let mut dropped = BTreeMap::new();
    for lister in changes.iter().filter(|path| is_kustomization(path)).map(paths::parent) {
        let [before, after] = [base, head].map(|side| {
            let links = side.graph().links(lister);
            let folders = links.includes.iter().filter_map(|(folder, _)| kustomization_of(head.source(), folder));
            folders.chain(links.manifests.iter().chain(&links.others).cloned()).collect::<BTreeSet<_>>()
        });
        let remaining = before.difference(&after).filter(|file| head.source().is_file(file));
        dropped.extend(remaining.map(|file| (file.clone(), lister.to_owned())));
    }
    dropped
}

/// What a pull request leaves unlisted. A deployer may still read it.
pub fn newly_unused(
    base: &Renderer,
    head: &Renderer,
    changes: &PathSet,
    excludes: &GlobSet,
) -> Result<Vec<Unused>, SourceError> {
    let (before, after) = (base.source(), head.source());
    let changed = || changes.iter().filter(|path| paths::has_manifest_extension(path) || is_kustomization(path));
    let added = changed().filter(|path| !before.is_file(path) && after.is_file(path));
    let mut suspects: BTreeMap<String, Option<String>> = added.map(|path| (path.to_owned(), None)).collect();
    suspects.extend(dropped(base, head, changes).into_iter().map(|(file, lister)| (file, Some(lister))));
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    let listings = Listings::new(head, excludes)?;
    suspects.retain(|file, _| listings.lacks(file));
    let (listers, earlier) =
        (LazyCell::new(|| listings.listers_of_files()), LazyCell::new(|| Listings::new(base, excludes).ok()));
    let removed: Vec<&str> = changed().filter(|path| !after.is_file(path)).collect();
    let has_moved_unlisted = |file: &str| {
        let has_same_text =
            |old: &str| before.read(old).ok().zip(after.read(file).ok()).is_some_and(|(a, b)| a.bytes() == b.bytes());
        let is_former_self = |old: &str| paths::file_name(old) == paths::file_name(file) || has_same_text(old);
        removed.iter().any(|old| is_former_self(old) && earlier.as_ref().is_some_and(|it| !it.reads(old)))
    };
    let instructions = LazyCell::new(|| {
        let is_instructions = |path: &&str| [".md", ".mdx", ".sh", "Makefile"].iter().any(|end| path.ends_with(end));
        Vec::from_iter(changes.iter().filter(is_instructions).filter_map(|path| after.read(path).ok()))
    });
    let is_applied_by_hand = |file: &str| {
        let ending = paths::relative(file, paths::parent(paths::parent(file)));
        instructions.iter().any(|text| text.text().contains(&ending))
    };
    let mut unused: Vec<Unused> = Vec::new();
    for (file, former_lister) in suspects {
        let (folder, was_listed) = (paths::parent(&file), former_lister.is_some());
        let is_whole = is_kustomization(&file) || !listers.contains_key(folder);
        if is_whole && unused.iter().any(|told| told.folder.as_deref() == Some(folder)) {
            continue;
        }
        let lister = match former_lister {
            Some(lister) => Some(lister),
            None if has_moved_unlisted(&file) || !is_whole && is_applied_by_hand(&file) => None,
            None if !is_whole => listers.get(folder).copied().cloned(),
            // A component is on offer to whoever wants it.
            None if listings.had_files(before, folder) || head.graph().links(folder).is_component => None,
            None => listings.lister_of_folder(folder).cloned(),
        };
        // A kustomization that cannot be read has a finding of its own, and may mean to list this.
        let is_sound = |path: &String| {
            Folder { repository: head.repository().clone(), path: path.clone() }.kustomization().is_ok()
        };
        let Some(lister) = lister.filter(is_sound) else { continue };
        // An entry in a comment is kept for later. What that deletes is in the report, but a lost patch is easily missed.
        let was_patch = was_listed && base.graph().links(&lister).others.contains(&file);
        let entry = if is_kustomization(&file) { folder } else { &file };
        if !was_patch && has_in_comment(after, &lister, entry) {
            continue;
        }
        let folder = if is_whole { Some(folder.to_owned()) } else { None };
        unused.push(Unused { folder, file, lister, was_listed });
    }
    let folders: Vec<String> = unused.iter().filter_map(|it| it.folder.clone()).collect();
    unused.retain(|it| {
        !folders.iter().any(|folder| it.folder.as_ref() != Some(folder) && paths::is_within(&it.file, folder))
    });
    Ok(unused)
}
