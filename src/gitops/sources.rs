//! Decides whether the source of a Flux or Argo CD object is this repository.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use globset::{GlobBuilder, GlobSet};

use super::flux::installed::{Controllers, nearest_ones};
use crate::gitops::{Artifact, Controller, ListedCluster, SourceDoubt, Sources, Tree, place_of};
use crate::render::{FileList, KUSTOMIZATION_FILES, Renderer, Repository};
use crate::source::{Git, OnceMap, Source, documents_mentioning, file_mentioning, paths};
use crate::text::markup;
use crate::yaml::{Node, Origin};

const BOOTSTRAP: &str = "flux-system";

pub struct SourceResolver<'a> {
    renderer: &'a Renderer,
    excludes: &'a GlobSet,
    clusters: &'a [ListedCluster],
    /// This repository's git remotes.
    remotes: OnceLock<Vec<String>>,
    /// The manifests and kustomizations that may hold a Flux source or set up a controller.
    flux_files: OnceLock<Vec<String>>,
    /// Every Flux source object, with its file.
    sources: OnceLock<Vec<(String, Node)>>,
    artifacts: OnceMap<Origin, Option<Tree>>,
    /// By the place of `spec.ignore`, and whether that is certain.
    contents: OnceMap<(Option<Origin>, bool), Arc<Artifact>>,
    controllers: OnceLock<Controllers>,
    doubtful: Mutex<BTreeSet<String>>,
}

/// `host/owner/name`, however the URL spells it.
fn normalised(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let rest = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest);
    let rest = rest.split_once('@').map_or(rest, |(_, rest)| rest).trim_end_matches('/').trim_end_matches(".git");
    let (host, path) = rest.split_once([':', '/']).unwrap_or((rest, ""));
    let path = path.split_once('/').filter(|(port, _)| port.parse::<u16>().is_ok()).map_or(path, |(_, path)| path);
    format!("{host}/{}", path.trim_start_matches('/'))
}

fn is_usual_branch(revision: &str) -> bool {
    matches!(revision.trim_start_matches("refs/heads/"), "" | "HEAD" | "main" | "master")
}

fn namespace_of<'a>(user: &'a Node, reference: &'a Node) -> &'a str {
    reference.get("namespace").or(user.at(&["metadata", "namespace"])).map_or("", Node::text)
}

/// Whether `source` is of the kind that `reference` names, and has this name.
fn is_named(source: &Node, reference: &Node, name: &str, namespace: &str) -> bool {
    let own = source.text_at(&["metadata", "namespace"]);
    source.text_at(&["kind"]) == reference.text_at(&["kind"])
        && source.text_at(&["metadata", "name"]) == name
        && (own == namespace || own.is_empty() || namespace.is_empty())
}

/// What a Flux source follows.
fn revision(source: &Node) -> &str {
    let mut fields = ["commit", "name", "semver", "tag", "branch"].iter();
    fields.find_map(|field| source.at(&["spec", "ref", field])).map_or("", Node::text)
}

impl Sources for SourceResolver<'_> {
    fn own_repository(&self) -> Arc<Repository> {
        self.renderer.repository().clone()
    }

    fn listed_clusters(&self) -> &[ListedCluster] {
        self.clusters
    }

    /// Without a remote, only the path can tell. A path that a template or variable stands in is never followed.
    fn argo_source(&self, object: &Node, url: &str, path: &str, revision: &str) -> Option<Tree> {
        let is_local =
            markup(path).is_none() && self.is_remote(url, |a, b| a == b).unwrap_or_else(|| self.exists(path));
        let doubt = (!is_usual_branch(revision)).then_some(SourceDoubt::OtherBranch);
        let repository = self.verdict(is_local, object, path)?;
        Some(Tree {
            repository,
            watched: Vec::new(),
            doubt,
            pinned_to: None,
            artifact: Arc::default(),
            controller: Controller::default(),
        })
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
        let repository = self.verdict(self.is_local(object, reference), object, path)?;
        let (artifact, controller) = (self.content(object, reference), self.controller(object));
        let source = self.written_source(object, reference);
        let pinned_to = source.as_ref().map(revision).filter(|revision| !is_usual_branch(revision)).map(Into::into);
        let doubt = self.doubt(object, reference);
        Some(Tree { repository, watched: Vec::new(), doubt, pinned_to, artifact, controller })
    }
}

impl<'a> SourceResolver<'a> {
    pub fn new(renderer: &'a Renderer, excludes: &'a GlobSet, clusters: &'a [ListedCluster]) -> Self {
        Self {
            renderer,
            excludes,
            clusters,
            remotes: OnceLock::new(),
            flux_files: OnceLock::new(),
            sources: OnceLock::new(),
            artifacts: OnceMap::default(),
            contents: OnceMap::default(),
            controllers: OnceLock::new(),
            doubtful: Mutex::default(),
        }
    }

    /// The objects that were passed over although their path exists here.
    pub fn doubtful(&self) -> Vec<String> {
        self.doubtful.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// `None` if the repository has no remote to compare with.
    fn is_remote(&self, url: &str, same: fn(&str, &str) -> bool) -> Option<bool> {
        let remotes = self.remotes.get_or_init(|| {
            let root = self.renderer.source().root();
            let listed = root
                .join(".git")
                .exists()
                .then(|| Git::new(root).text(&["config", "--get-regexp", r"^remote\..*\.url$"]).ok())
                .flatten();
            let urls = listed.iter().flat_map(|listed| listed.lines()).filter_map(|line| Some(line.split_once(' ')?.1));
            // A clone of a folder on this machine says nothing of where it is hosted.
            urls.filter(|url| url.contains(':') && !url.starts_with("file:")).map(normalised).collect()
        });
        (!remotes.is_empty()).then(|| remotes.iter().any(|remote| same(remote, &normalised(url))))
    }

    fn exists(&self, path: &str) -> bool {
        paths::join("", path).is_some_and(|path| !path.is_empty() && self.renderer.source().is_folder(&path))
    }

    fn verdict(&self, is_local: bool, object: &Node, path: &str) -> Option<Arc<Repository>> {
        if !is_local && self.exists(path) {
            let name = format!("{}/{}", object.text_at(&["kind"]), object.text_at(&["metadata", "name"]));
            self.doubtful.lock().unwrap_or_else(PoisonError::into_inner).insert(name);
        }
        is_local.then(|| self.renderer.repository().clone())
    }

    fn flux_files(&self) -> &[String] {
        self.flux_files.get_or_init(|| {
            let mut found = FileList::take(self.renderer, &[String::new()], self.excludes).unwrap_or_default();
            for folder in &found.kustomizations {
                found.files.extend(KUSTOMIZATION_FILES.map(|name| paths::child(folder, name)));
            }
            let words = [[".fluxcd.io/"].as_slice(), &Controller::WORDS].concat();
            let Repository { source, mentions_flux, .. } = &**self.renderer.repository();
            found
                .files
                .retain(|path| mentions_flux.get_or_init(path, || file_mentioning(source, path, &words).is_some()));
            found.files
        })
    }

    fn sources(&self) -> &[(String, Node)] {
        self.sources.get_or_init(|| {
            let groups = ["source.toolkit.fluxcd.io/", "source.extensions.fluxcd.io/"];
            let mut all = Vec::new();
            for path in self.flux_files().iter().filter(|path| !KUSTOMIZATION_FILES.contains(&paths::file_name(path))) {
                let objects = documents_mentioning(self.renderer.source(), path, &groups);
                let sources = objects.into_iter().filter(|it| it.text_at(&["apiVersion"]).starts_with("source."));
                all.extend(sources.map(|object| (path.clone(), object)));
            }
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
        let named = self.sources().iter().filter(|(_, object)| is_named(object, reference, name, namespace));
        let definitions = nearest_ones(&self.renderer.files().path_of(place_of(user)), named);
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
    fn nearest(&self, user: &Node, is_it: impl Fn(&Node) -> bool) -> Option<&(String, Node)> {
        let file = self.renderer.files().path_of(place_of(user));
        let shared = |path: &str| path.split('/').zip(file.split('/')).take_while(|(a, b)| a == b).count();
        self.sources().iter().rev().filter(|(_, object)| is_it(object)).max_by_key(|(path, _)| shared(path))
    }

    /// The source of the kind that `reference` names, by this name.
    fn definition(&self, user: &Node, reference: &Node, name: &str, namespace: &str) -> Option<&Node> {
        self.nearest(user, |object| is_named(object, reference, name, namespace)).map(|(_, object)| object)
    }

    /// For a source that is taken for this repository.
    fn doubt(&self, user: &Node, reference: &Node) -> Option<SourceDoubt> {
        let name = reference.text_at(&["name"]);
        let Some(source) = self.definition(user, reference, name, namespace_of(user, reference)) else {
            return Some(SourceDoubt::Assumed);
        };
        if name == BOOTSTRAP {
            let is_proven = self.is_remote(source.text_at(&["spec", "url"]), |a, b| a == b) == Some(true);
            return (!is_proven).then_some(SourceDoubt::Assumed);
        }
        let own_branch = self.definition(user, reference, BOOTSTRAP, "").map(revision);
        let is_own = is_usual_branch(revision(source)) || own_branch == Some(revision(source));
        (!is_own).then_some(SourceDoubt::OtherBranch)
    }

    fn is_local(&self, user: &Node, reference: &Node) -> bool {
        let (kind, name) = (reference.text_at(&["kind"]), reference.text_at(&["name"]));
        let namespace = namespace_of(user, reference);
        let defined = |name: &str, namespace: &str| {
            self.definition(user, reference, name, namespace).map(|source| source.text_at(&["spec", "url"]))
        };
        match defined(name, namespace) {
            None => name == BOOTSTRAP,
            Some(_) if kind != "GitRepository" => false,
            // A fork keeps the bootstrap source of the repository that it came from.
            Some(url) if name == BOOTSTRAP => {
                self.is_remote(url, |a, b| paths::file_name(a) == paths::file_name(b)).unwrap_or(true)
            }
            Some(url) => self
                .is_remote(url, |a, b| a == b)
                .unwrap_or_else(|| defined(BOOTSTRAP, "").map(normalised) == Some(normalised(url))),
        }
    }

    fn artifact(&self, user: &Node, name: &str) -> Option<Tree> {
        fn listed<'n>(generator: &'n Node, name: &str) -> Option<&'n Node> {
            generator.at(&["spec", "artifacts"])?.items().iter().find(|artifact| artifact.text_at(&["name"]) == name)
        }
        let (file, generator) = self.nearest(user, |object| listed(object, name).is_some())?;
        let artifact = listed(generator, name)?;
        self.artifacts.get_or_init(&artifact.origin, || {
            let source = self.renderer.source();
            let (mut files, mut watched) = (Vec::new(), vec![file.clone()]);
            for copy in artifact.get("copy")?.items() {
                let (alias, from) = copy.text_at(&["from"]).strip_prefix('@')?.split_once('/')?;
                let reference = generator
                    .at(&["spec", "sources"])?
                    .items()
                    .iter()
                    .find(|other| other.text_at(&["alias"]) == alias)?;
                if !self.is_local(generator, reference) || copy.text_at(&["strategy"]) == "Merge" {
                    self.doubtful.lock().unwrap_or_else(PoisonError::into_inner).insert(format!("the artifact {name}"));
                    return None;
                }
                let (folder, copied) = copied(source, from, copy)?;
                files.extend(copied);
                watched.push(folder);
            }
            Some(Tree {
                repository: Repository::new(Arc::new(Source::assembled(source, files)), None),
                watched,
                doubt: None,
                pinned_to: None,
                artifact: self.content_with(None, false),
                controller: Controller::default(),
            })
        })
    }
}

/// Where one `copy` entry reads from, and each file's new and old path. It works as `cp` does.
fn copied(source: &Source, from: &str, copy: &Node) -> Option<(String, Vec<(String, String)>)> {
    let to = copy.text_at(&["to"]).strip_prefix("@artifact")?;
    let glob = |pattern: &str| Some(GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher());
    let is_pattern = |path: &str| path.contains(['*', '?', '[', '{']);
    let fixed = paths::join("", paths::ancestors(from).find(|above| !is_pattern(above))?)?;
    if source.is_file(&fixed) {
        let name = if to.ends_with('/') || to.is_empty() { paths::file_name(&fixed) } else { "" };
        return Some((fixed.clone(), vec![(paths::join("", &format!("{to}/{name}"))?, fixed)]));
    }
    let (wanted, base) =
        if is_pattern(from) { (Some(glob(from)?), fixed.as_str()) } else { (None, paths::parent(&fixed)) };
    let excluded: Vec<_> =
        copy.get("exclude").map_or(&[][..], Node::items).iter().filter_map(|pattern| glob(pattern.text())).collect();
    let listed = source.list(&source.resolve(&fixed).ok()?.path, true).ok()?;
    let files =
        listed.into_iter().filter(|path| wanted.as_ref().is_none_or(|glob| glob.is_match(path))).filter_map(|path| {
            let inner = paths::relative(&path, base);
            let is_excluded = excluded
                .iter()
                .any(|glob| [&*path, &inner, paths::file_name(&path)].iter().any(|form| glob.is_match(form)));
            if is_excluded { None } else { Some((paths::join("", &format!("{to}/{inner}"))?, path)) }
        });
    let files = files.collect();
    Some((fixed, files))
}

#[cfg(test)]
mod tests {
    #[test]
    fn spellings_of_one_url_compare_equal() {
        for url in [
            "git@git.example:Team/infra.git",
            "ssh://git@git.example:2222/team/infra",
            "https://git.example/team/infra.git/",
        ] {
            assert_eq!(super::normalised(url), "git.example/team/infra");
        }
    }
}
