//! Decides whether the source of a Flux or Argo CD object is this repository.

mod artifacts;
mod elsewhere;
mod remedies;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use globset::GlobSet;
use rustc_hash::FxHashMap;

pub use elsewhere::Checkout;
pub use remedies::Obstacle;

use super::addresses::{Address, Addresses, DeclaredRepository, normalised};
use super::argo::installed::{REPOSITORY_WORDS, add_repositories};
use super::flux::installed::{Controllers, nearest_ones};
use super::flux::resource_set::possible_objects;
use super::flux::usage::Usage;
use crate::gitops::{Artifact, Controller, DeployerKind, ListedCluster, SourceDoubt, Sources, Tree, place_of};
use crate::render::{FileList, KUSTOMIZATION_FILES, Renderer, Repository};
use crate::source::{OnceMap, Source, documents_mentioning, manifests_mentioning, paths};
use crate::text::{markup, without_credentials};
use crate::yaml::{Node, Origin, Text};

const BOOTSTRAP: &str = "flux-system";

pub struct SourceResolver<'a> {
    renderer: &'a Renderer,
    excludes: &'a GlobSet,
    clusters: &'a [ListedCluster],
    addresses: Addresses<'a>,
    checkouts: &'a [Checkout],
    usage: OnceLock<Usage>,
    /// The base commit, if this is the head, and how that uses each source.
    earlier: Option<(&'a Source, OnceLock<Usage>)>,
    /// The manifests and kustomizations that may hold a Flux source or set up a controller.
    flux_files: OnceLock<Vec<String>>,
    /// Every Flux source object, with its file.
    sources: OnceLock<Vec<(String, Node)>>,
    /// Their positions by name. A repository may have a source for each app.
    by_name: OnceLock<FxHashMap<Text, Vec<usize>>>,
    artifacts: OnceMap<Origin, Option<Tree>>,
    /// By the place of `spec.ignore`, and whether that is certain.
    contents: OnceMap<(Option<Origin>, bool), Arc<Artifact>>,
    controllers: OnceLock<Controllers>,
    argo_repositories: OnceLock<BTreeMap<String, String>>,
    guesses: Mutex<Guesses>,
}

/// Where in this repository a source's root is.
struct Home {
    folder: String,
    /// No URL proves it.
    is_presumed: bool,
}

/// What was taken for this repository without proof, and what was passed over although its path exists here.
#[derive(Clone, Default)]
pub struct Guesses {
    /// Each source, and the entry of `repositories` that would settle it if it has a URL.
    pub presumed: BTreeMap<String, Option<String>>,
    pub passed_over: BTreeSet<String>,
    /// The folders of this repository that were read at a tag, and not in the tree.
    pub pinned_folders: BTreeSet<String>,
}

impl Home {
    fn proven(folder: String) -> Self {
        Self { folder, is_presumed: false }
    }

    fn presumed(folder: String) -> Self {
        Self { folder, is_presumed: true }
    }
}

pub(super) fn manifests_and_kustomizations(renderer: &Renderer, excludes: &GlobSet) -> Vec<String> {
    let mut found = FileList::take(renderer, &[String::new()], excludes).unwrap_or_default();
    for folder in &found.kustomizations {
        found.files.extend(KUSTOMIZATION_FILES.map(|name| paths::child(folder, name)));
    }
    found.files
}

fn is_usual_branch(revision: &str) -> bool {
    matches!(revision.trim_start_matches("refs/heads/"), "" | "HEAD" | "main" | "master")
}

fn namespace_of<'a>(user: &'a Node, reference: &'a Node) -> &'a str {
    reference.get("namespace").or(user.at(&["metadata", "namespace"])).map_or("", Node::text)
}

/// What a Flux source follows.
fn revision(source: &Node) -> &str {
    let mut fields = ["commit", "digest", "name", "semver", "tag", "branch"].iter();
    match fields.find_map(|field| source.at(&["spec", "ref", field])).map_or("", Node::text) {
        // An artifact with this tag is pushed for each merge.
        "latest" if source.text_at(&["kind"]) == "OCIRepository" => "",
        revision => revision,
    }
}

impl Sources for SourceResolver<'_> {
    fn own_repository(&self) -> Arc<Repository> {
        self.renderer.repository().clone()
    }

    fn listed_clusters(&self) -> &[ListedCluster] {
        self.clusters
    }

    fn argo_repositories(&self) -> &BTreeMap<String, String> {
        self.argo_repositories.get_or_init(|| {
            let mut repositories = BTreeMap::new();
            for path in manifests_and_kustomizations(self.renderer, self.excludes) {
                for document in documents_mentioning(self.renderer.source(), &path, &REPOSITORY_WORDS) {
                    add_repositories(&document, &mut repositories);
                }
            }
            repositories
        })
    }

    /// Without a remote, only the path can tell. A path that a template or variable stands in is never followed.
    fn argo_source(&self, object: &Node, url: &str, path: &str, revision: &str) -> Option<Tree> {
        if markup(path).is_some() {
            return None;
        }
        if let Some(tree) = self.other_tree(url, path, revision) {
            return Some(tree);
        }
        let home = match self.addresses.of(url) {
            Address::Own(folder) => Some(Home::proven(folder)),
            Address::OnAnotherHost if !url.starts_with("oci://") => Some(Home::presumed(String::new())),
            Address::Unknown if self.exists(path) => Some(Home::proven(String::new())),
            Address::OnAnotherHost | Address::Fork | Address::Other | Address::Unknown => None,
        };
        let (folder, presumed) = self.verdict(home, &without_credentials(url), Some(url), object, path)?;
        let doubt = if is_usual_branch(revision) { None } else { Some(SourceDoubt::OtherBranch) };
        Some(Tree { folder, presumed, doubt, ..Tree::whole(self.own_repository()) })
    }

    fn flux_controller(&self, object: &Node) -> Controller {
        self.controller(object)
    }

    fn written_source(&self, object: &Node, reference: &Node) -> Option<Node> {
        self.definition(object, reference, reference.text_at(&["name"]), namespace_of(object, reference)).cloned()
    }

    fn flux_source(&self, object: &Node, reference: &Node, path: &str) -> Option<Tree> {
        if markup(path).is_some() {
            return None;
        }
        if reference.text_at(&["kind"]) == "ExternalArtifact" {
            let tree = self.artifact(object, reference.text_at(&["name"]))?;
            return Some(Tree { controller: self.controller(object), ..tree });
        }
        let source = self.written_source(object, reference);
        let name = format!("{} {}", reference.text_at(&["kind"]), reference.text_at(&["name"]));
        let url = source.as_ref().and_then(|source| source.at(&["spec", "url"])).map(Node::text);
        if let (Some(source), Some(checkout)) = (&source, url.and_then(|url| self.checkout_at(url))) {
            return Some(Tree { controller: self.controller(object), ..checkout.tree(revision(source)) });
        }
        let (folder, presumed) = self.verdict(self.home(object, reference), &name, url, object, path)?;
        let (artifact, controller) = (self.content(object, reference), self.controller(object));
        let pinned_to = source.as_ref().map(revision).filter(|revision| !is_usual_branch(revision)).map(Into::into);
        let doubt = self.doubt(object, reference);
        let repository = self.own_repository();
        Some(Tree { repository, folder, presumed, watched: Vec::new(), doubt, pinned_to, artifact, controller })
    }
}

impl<'a> SourceResolver<'a> {
    pub fn new(
        renderer: &'a Renderer,
        excludes: &'a GlobSet,
        clusters: &'a [ListedCluster],
        repositories: &'a [DeclaredRepository],
        checkouts: &'a [Checkout],
    ) -> Self {
        Self {
            renderer,
            excludes,
            clusters,
            addresses: Addresses::new(renderer.source(), repositories),
            checkouts,
            usage: OnceLock::new(),
            earlier: None,
            flux_files: OnceLock::new(),
            sources: OnceLock::new(),
            by_name: OnceLock::new(),
            artifacts: OnceMap::default(),
            contents: OnceMap::default(),
            controllers: OnceLock::new(),
            argo_repositories: OnceLock::new(),
            guesses: Mutex::default(),
        }
    }

    /// What the paths of `earlier` showed to be this repository stays so, even if the pull request breaks them.
    pub fn after(self, earlier: Option<&'a Source>) -> Self {
        Self { earlier: earlier.map(|source| (source, OnceLock::new())), ..self }
    }

    pub fn guesses(&self) -> MutexGuard<'_, Guesses> {
        self.guesses.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn source(&self) -> &Source {
        self.renderer.source()
    }

    /// This repository, for a Flux object whose source is not known.
    pub(super) fn own_tree(&self, user: &Node) -> Tree {
        let (artifact, controller) = (self.content_with(None, false), self.controller(user));
        Tree { artifact, controller, ..Tree::whole(self.own_repository()) }
    }

    /// The Flux source objects of the repository, each with its file as reports show it.
    pub fn flux_sources(&self) -> Vec<(String, Node)> {
        self.sources().iter().map(|(path, object)| (self.source().display(path), object.clone())).collect()
    }

    fn exists(&self, path: &str) -> bool {
        paths::join("", path).is_some_and(|path| !path.is_empty() && self.renderer.source().is_folder(&path))
    }

    /// A tree's `folder` and `presumed`. What is only guessed about the source `name` of `object` is kept for the report.
    fn verdict(
        &self,
        home: Option<Home>,
        name: &str,
        url: Option<&str>,
        object: &Node,
        path: &str,
    ) -> Option<(String, Option<String>)> {
        let Some(Home { folder, is_presumed }) = home else {
            if self.exists(path) {
                let name = format!("{}/{}", object.text_at(&["kind"]), object.text_at(&["metadata", "name"]));
                self.guesses().passed_over.insert(name);
            }
            return None;
        };
        if !is_presumed {
            return Some((folder, None));
        }
        let path = if folder.is_empty() { String::new() } else { format!(", path: {folder}") };
        let entry = url.map(|url| format!("{{url: {}{path}}}", without_credentials(url)));
        self.guesses().presumed.insert(name.to_owned(), entry);
        Some((folder, Some(format!("{name} {}", url.unwrap_or_default()))))
    }

    fn flux_files(&self) -> &[String] {
        self.flux_files.get_or_init(|| {
            let mut files = manifests_and_kustomizations(self.renderer, self.excludes);
            let words = [[".fluxcd.io/"].as_slice(), &Controller::WORDS].concat();
            let Repository { source, mentions_flux, .. } = &**self.renderer.repository();
            files.retain(|path| {
                mentions_flux.get_or_init(path, || manifests_mentioning(source, path, &words).is_some())
            });
            files
        })
    }

    fn sources(&self) -> &[(String, Node)] {
        self.sources.get_or_init(|| {
            let groups = ["source.toolkit.fluxcd.io/", "source.extensions.fluxcd.io/"];
            let mut all = Vec::new();
            for path in self.flux_files().iter().filter(|path| !KUSTOMIZATION_FILES.contains(&paths::file_name(path))) {
                let mut objects = Vec::new();
                for object in documents_mentioning(self.renderer.source(), path, &groups) {
                    if DeployerKind::of(&object) == Some(DeployerKind::ResourceSet) {
                        objects.extend(possible_objects(&object));
                    } else {
                        objects.push(object);
                    }
                }
                let sources = objects.into_iter().filter(|it| it.text_at(&["apiVersion"]).starts_with("source."));
                all.extend(sources.map(|object| (path.clone(), object)));
            }
            all.extend(self.checkouts.iter().flat_map(|checkout| checkout.flux_sources.iter().cloned()));
            all
        })
    }

    fn controller(&self, user: &Node) -> Controller {
        let controllers =
            self.controllers.get_or_init(|| Controllers::in_files(self.renderer.source(), self.flux_files().iter()));
        controllers.nearest(&self.renderer.files().path_of(place_of(user)))
    }

    /// What a source lets through. Its `spec.ignore` counts only if all that may be its definition agree on it.
    fn content(&self, user: &Node, reference: &Node) -> Arc<Artifact> {
        let (name, namespace) = (reference.text_at(&["name"]), namespace_of(user, reference));
        let named = self.named(reference, name, namespace);
        let definitions = nearest_ones(&self.renderer.files().path_of(place_of(user)), named.into_iter());
        let mut settings = definitions.iter().map(|object| object.at(&["spec", "ignore"]));
        let first = settings.next().flatten();
        let is_certain = settings.all(|other| other == first) && reference.text_at(&["kind"]) == "GitRepository";
        self.content_with(if is_certain { first } else { None }, is_certain)
    }

    fn content_with(&self, ignore: Option<&Node>, is_certain: bool) -> Arc<Artifact> {
        let key = (ignore.map(|ignore| ignore.origin), is_certain);
        self.contents.get_or_init(&key, || Arc::new(Artifact::new(self.renderer.source(), ignore, is_certain)))
    }

    /// Each cluster may define the same name, so the definition nearest to `user` counts.
    fn nearest<'s>(&self, user: &Node, sources: Vec<&'s (String, Node)>) -> Option<&'s (String, Node)> {
        let file = self.renderer.files().path_of(place_of(user));
        let shared = |path: &str| path.split('/').zip(file.split('/')).take_while(|(a, b)| a == b).count();
        sources.into_iter().rev().max_by_key(|(path, _)| shared(path))
    }

    /// The sources of the kind that `reference` names, and with this name.
    fn named(&self, reference: &Node, name: &str, namespace: &str) -> Vec<&(String, Node)> {
        let sources = self.sources();
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: FxHashMap<Text, Vec<usize>> = FxHashMap::default();
            for (position, (_, source)) in sources.iter().enumerate() {
                by_name.entry(source.text_at(&["metadata", "name"]).into()).or_default().push(position);
            }
            by_name
        });
        let is_meant = |(_, source): &&(String, Node)| {
            let own = source.text_at(&["metadata", "namespace"]);
            source.text_at(&["kind"]) == reference.text_at(&["kind"])
                && (own == namespace || own.is_empty() || namespace.is_empty())
        };
        by_name.get(name).into_iter().flatten().map(|position| &sources[*position]).filter(is_meant).collect()
    }

    /// The source of the kind that `reference` names, by this name.
    fn definition(&self, user: &Node, reference: &Node, name: &str, namespace: &str) -> Option<&Node> {
        self.nearest(user, self.named(reference, name, namespace)).map(|(_, object)| object)
    }

    /// For a source that is taken for this repository.
    fn doubt(&self, user: &Node, reference: &Node) -> Option<SourceDoubt> {
        let name = reference.text_at(&["name"]);
        let Some(source) = self.definition(user, reference, name, namespace_of(user, reference)) else {
            return if name == BOOTSTRAP { Some(SourceDoubt::Assumed) } else { None };
        };
        if name == BOOTSTRAP {
            let is_known = match self.addresses.of(source.text_at(&["spec", "url"])) {
                Address::Own(_) | Address::OnAnotherHost => true,
                Address::Fork | Address::Other | Address::Unknown => source.text_at(&["kind"]) != "GitRepository",
            };
            return if is_known { None } else { Some(SourceDoubt::Assumed) };
        }
        let own_branch = self.definition(user, reference, BOOTSTRAP, "").map(revision);
        let is_own = is_usual_branch(revision(source)) || own_branch == Some(revision(source));
        (!is_own).then_some(SourceDoubt::OtherBranch)
    }

    /// `None` if the source is not this repository.
    fn home(&self, user: &Node, reference: &Node) -> Option<Home> {
        let name = reference.text_at(&["name"]);
        let url_of = |name: &str, namespace: &str| {
            self.definition(user, reference, name, namespace).map(|source| source.text_at(&["spec", "url"]))
        };
        let by_paths = || {
            let file = self.renderer.files().path_of(place_of(user));
            let in_tree = |source: &Source, usage: &OnceLock<Usage>| {
                usage.get_or_init(|| Usage::in_files(source, self.flux_files())).folder_of(reference, &file, source)
            };
            in_tree(self.source(), &self.usage)
                .or_else(|| self.earlier.as_ref().and_then(|(it, usage)| in_tree(it, usage)))
        };
        let Some(url) = url_of(name, namespace_of(user, reference)) else {
            // What another repository leaves undefined is its own business.
            if self.has_checkouts() && !self.source().is_file(&self.renderer.files().path_of(place_of(user))) {
                return None;
            }
            // Bootstrapping makes that source, and Flux's own documentation gives it this name.
            if name == BOOTSTRAP {
                let is_git = reference.text_at(&["kind"]) == "GitRepository";
                return Some(Home::proven(if is_git { String::new() } else { by_paths().unwrap_or_default() }));
            }
            return by_paths().map(Home::presumed);
        };
        if reference.text_at(&["kind"]) != "GitRepository" {
            return self.addresses.declared(url).map(Home::proven).or_else(|| by_paths().map(Home::presumed));
        }
        match self.addresses.of(url) {
            Address::Own(folder) => Some(Home::proven(folder)),
            // A fork keeps the bootstrap source of the repository that it came from.
            Address::OnAnotherHost | Address::Fork | Address::Unknown if name == BOOTSTRAP => {
                Some(Home::proven(String::new()))
            }
            Address::OnAnotherHost => Some(Home::presumed(String::new())),
            Address::Unknown if url_of(BOOTSTRAP, "").map(normalised) == Some(normalised(url)) => {
                Some(Home::proven(String::new()))
            }
            Address::Fork | Address::Other | Address::Unknown => None,
        }
    }
}
