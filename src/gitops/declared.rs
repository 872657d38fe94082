//! What something outside the repository deploys from it, as the configuration's `deployments` tell.

use std::sync::Arc;

use serde::Deserialize;

use super::{Delivery, ListedCluster, SourceResolver, Sources, argo, flux};
use crate::helm::Resolver;
use crate::render::{ChartSource, Customized, Method, Recipe, Release, RenderError, Repository, Setting, Values, Word};
use crate::render::{Folder, has_kustomization};
use crate::source::{Source, paths};
use crate::yaml::{Entry, Node, Origin};

/// The program that applies a deployment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Applier {
    ArgoCd,
    Flux,
    Helm,
    Kubectl,
}

/// One match of an entry of `deployments`. Its paths start at the repository's root, and exist.
#[derive(Clone)]
pub struct Declaration {
    /// That of its target.
    pub name: String,
    pub path: Word,
    pub values: Vec<Word>,
    /// A map, or null.
    pub set: Node,
    pub release_name: String,
    pub namespace: Option<Word>,
    pub cluster: Option<String>,
    pub by: Applier,
}

pub fn is_chart(source: &Source, folder: &str) -> bool {
    source.is_file(&paths::child(folder, "Chart.yaml"))
}

/// A chart of this repository with some of its files as values. `settle` gives the release all else.
pub fn local_chart(
    repository: &Arc<Repository>,
    chart: &Word,
    values: &[Word],
    settle: impl FnOnce(&mut Release),
) -> Customized {
    let root = Folder { repository: repository.clone(), path: String::new() };
    let mut recipe = Customized::new(chart.origin, root, chart, |folder| {
        let mut release = Release::new(ChartSource::Local(folder.clone()), chart.origin, "", "");
        release.helm.switches = vec!["--include-crds", "--skip-tests"];
        for path in values {
            let file = folder.source().read(path).map_err(|error| RenderError::from(error).or_at(path.origin))?;
            if file.documents().is_ok_and(|all| all.iter().any(|document| document.root.get("sops").is_some())) {
                argo::encrypted_values::add(&file, &mut release)?;
            } else {
                release.values.push(Values::File(file));
            }
        }
        settle(&mut release);
        Ok(Method::Helm(Box::new(release)))
    });
    recipe.value_files = values.iter().map(|path| path.to_string()).collect();
    recipe
}

fn map<const N: usize>(entries: [(&str, Node); N], at: Origin) -> Node {
    let given = entries.into_iter().filter(|(_, value)| !value.is_null());
    Node::map(given.map(|(key, value)| Entry::new(key, value)).collect(), at)
}

impl Declaration {
    pub fn recipe(&self, sources: &SourceResolver<'_>) -> Recipe {
        let repository = sources.own_repository();
        let (source, path) = (&repository.source, self.path.to_string());
        let mut recipe = match self.by {
            _ if self.is_release(source) => local_chart(&repository, &self.path, &self.values, |release| {
                self.settle(release);
                release.resolver = match self.by {
                    Applier::ArgoCd => argo::resolver(&release.chart, sources),
                    Applier::Flux => Resolver::Flux,
                    Applier::Helm | Applier::Kubectl => Resolver::Helm,
                };
            }),
            Applier::ArgoCd => argo::recipe_of_folder(&self.object(), sources, &self.path),
            Applier::Flux => {
                flux::recipe_of_folder(&self.kustomization(sources.listed_clusters()), sources, &self.path)
            }
            Applier::Helm | Applier::Kubectl if has_kustomization(source, &path) => return Recipe::Kustomization(path),
            Applier::Helm | Applier::Kubectl => {
                // As `kubectl apply -f` does, without `--recursive`.
                let mut files = if source.is_folder(&path) {
                    source.list(&path, true).unwrap_or_default()
                } else {
                    vec![path.clone()]
                };
                files
                    .retain(|file| *file == path || paths::parent(file) == path && paths::has_manifest_extension(file));
                return Recipe::Manifests { files, searched: source.is_folder(&path) };
            }
        };
        // Otherwise helm would not run for an entry that a pull request adds or edits.
        if recipe.release().is_some() {
            recipe.value_files.push(source.files().path_of(self.path.origin));
        }
        Recipe::Customized(Arc::new(recipe))
    }

    pub fn delivery(&self, source: &Source) -> Delivery {
        match self.by {
            Applier::Kubectl => Delivery::Kubectl(self.namespace.as_ref().map(|it| it.text.clone())),
            Applier::ArgoCd => Delivery::ArgoCd(Arc::new(argo::Syncing::read(&self.object()))),
            Applier::Flux if !self.is_release(source) => Delivery::Flux(Arc::new(flux::Applying::read(&self.object()))),
            Applier::Flux | Applier::Helm => {
                Delivery::HelmRelease(Arc::new(flux::release::Installing::read(&self.object())))
            }
        }
    }

    fn is_release(&self, source: &Source) -> bool {
        let asks_for_helm = self.by == Applier::Helm || !self.values.is_empty();
        is_chart(source, &self.path) && (asks_for_helm || !has_kustomization(source, &self.path))
    }

    fn settle(&self, release: &mut Release) {
        release.helm.name.clone_from(&self.release_name);
        release.helm.namespace = self.namespace.as_ref().map(|it| it.to_string()).unwrap_or_default();
        for Entry { key, value, .. } in self.set.entries() {
            let flag = if value.as_str().is_some() { "--set-string" } else { "--set" };
            let value = Word::new(value.text().replace(',', "\\,"), value.origin);
            release.settings.push(Setting { flag, name: key.to_string(), value });
        }
        if self.by == Applier::Flux {
            release.kustomize_pass = Some(crate::render::HookPass::Unknown);
        }
        if matches!(self.by, Applier::Flux | Applier::Helm) {
            release.storage_namespace = Some(Word::new(&release.helm.namespace, self.path.origin));
        }
    }

    /// What the deployer outside would say, in the words of all of them. It syncs by itself and prunes, since a
    /// deletion that is shown in vain does less harm than one that is hidden.
    fn object(&self) -> Node {
        let at = self.path.origin;
        let (yes, namespace) = (Node::plain("true", at), self.namespace.as_ref().map_or(Node::null(at), Word::node));
        let spec = [
            ("prune", yes.clone()),
            ("targetNamespace", namespace.clone()),
            ("destination", map([("namespace", namespace)], at)),
            ("syncPolicy", map([("automated", map([("prune", yes)], at))], at)),
        ];
        map([("metadata", map([("name", Node::string(&self.release_name, at))], at)), ("spec", map(spec, at))], at)
    }

    /// With the cluster's `variables`, and those of `set` over them.
    fn kustomization(&self, clusters: &[ListedCluster]) -> Node {
        let (at, mut object) = (self.path.origin, self.object());
        let cluster = clusters.iter().find(|it| self.cluster.as_ref().is_some_and(|name| it.is_named(name)));
        let of_cluster = cluster.and_then(|cluster| cluster.written_variables.as_ref()).map_or(&[][..], Node::entries);
        let mut variables = Node::map(Vec::new(), at);
        for Entry { key, value, .. } in of_cluster.iter().chain(self.set.entries()) {
            variables.set(key, Node::string(value.text(), value.origin));
        }
        // The Kustomization may have sources of variables that nobody has declared.
        let others = Node::list(vec![map([("kind", Node::string("ConfigMap", at))], at)], at);
        if !variables.entries().is_empty()
            && let Some(spec) = object.get_mut("spec")
        {
            spec.set("postBuild", map([("substitute", variables), ("substituteFrom", others)], at));
        }
        object
    }
}
