//! An `ApplicationSet` as a deployer, whose output is its Applications.

use std::sync::Arc;

use super::clusters::{NamedCluster, ROLE_LABEL};
use super::sets::{self, Cluster, Surroundings};
use crate::gitops::deployer::{Deployer, known_folder, own_file, place_of, settings};
use crate::gitops::source_tree::Sources;
use crate::gitops::{Delivery, DeployerKind, Deploys, Needs};
use crate::render::{Customized, Made, RenderError};
use crate::source::{Source, paths};
use crate::text::markup;
use crate::yaml::Node;

/// What a set knows besides its Applications.
#[derive(Default)]
pub struct Generation {
    pub clusters: Vec<NamedCluster>,
    /// The folders that its Applications may deploy, where those cannot all be worked out.
    pub guessed_folders: Vec<String>,
    /// Those, and where even that is not known, the folders that they may lie in.
    pub possible_folders: Vec<String>,
    pub has_gaps: bool,
}

pub fn needs(set: &Node) -> Option<Needs> {
    sets::needs_clusters(set).then(|| Needs { words: vec![ROLE_LABEL.to_owned()], may_come_from_elsewhere: true })
}

pub fn reads(set: &Node, object: &Node) -> bool {
    let namespaces = [set, object].map(|it| it.text_at(&["metadata", "namespace"]));
    (namespaces[0] == namespaces[1] || namespaces.contains(&"")) && NamedCluster::of(object).is_some()
}

pub fn deployer(set: &Node, sources: &dyn Sources, secrets: &[Node]) -> Deployer {
    let mut named: Vec<NamedCluster> = secrets.iter().filter_map(NamedCluster::of).collect();
    for listed in sources.listed_clusters().iter().map(|listed| listed.named()) {
        named.retain(|known| known.name != listed.name && known.cluster.name != listed.cluster.name);
        named.push(listed);
    }
    let clusters: Vec<Cluster> = named.iter().map(|named| named.cluster.clone()).collect();
    let repository = |url: &str, revision: &str| files_of(set, sources, url, revision);
    let surroundings = Surroundings { clusters: (!clusters.is_empty()).then_some(&clusters), repository: &repository };
    let expansion = sets::expand(set, &surroundings);

    let mut guessed_folders = Vec::new();
    for source in expansion.guesses.iter().flat_map(super::sources) {
        let [url, path, revision] = ["repoURL", "path", "targetRevision"].map(|field| source.text_at(&[field]));
        if markup(path).is_none() && markup(url).is_none() && sources.argo_source(set, url, path, revision).is_some() {
            guessed_folders.extend(paths::join("", path));
        }
    }
    let obstacle = expansion.applications.iter().find_map(unfilled);
    let has_gaps = !expansion.gaps.is_empty();
    let templates = if expansion.guesses.is_empty() { std::slice::from_ref(set) } else { &expansion.guesses };
    let possible_folders = if has_gaps { possible_folders(templates) } else { Vec::new() };
    let generation = Generation { clusters: named, guessed_folders, possible_folders, has_gaps };
    let mut outcome = [&expansion.applications[..], &expansion.guesses].concat();
    outcome.extend(expansion.failure.iter().map(|failure| Node::string(failure.to_string(), failure.at)));
    let file = own_file(set, sources);
    let made = Made {
        objects: expansion.applications,
        skips: expansion.gaps,
        failure: expansion.failure,
        missing_paths: expansion.missing_paths,
        files: expansion.files,
    };
    let mut recipe = Customized::made(place_of(set), file, made);
    recipe.obstacle = obstacle;
    let own = settings(set, &["metadata", "spec"]);
    let mut deployer = Deployer::new(DeployerKind::ApplicationSet, set, recipe, Delivery::of(set), None, own);
    deployer.variation = Node::list(outcome, set.origin);
    deployer.deploys = Deploys::Applications(Arc::new(generation));
    deployer
}

fn possible_folders(templates: &[Node]) -> Vec<String> {
    let mut folders = Vec::new();
    for template in templates {
        template.walk(&mut |source| {
            if let (Some(_), Some(path)) = (source.get("repoURL"), source.get("path")) {
                folders.extend(known_folder(path.text()));
            }
        });
    }
    folders
}

/// A template passes over a parameter that no generator gives, and what it leaves is no name or path.
fn unfilled(application: &Node) -> Option<RenderError> {
    let own = [&["metadata", "name"][..], &["spec", "destination", "namespace"]].map(|keys| application.at(keys));
    let mut fields =
        own.into_iter().chain(super::sources(application).iter().map(|source| source.get("path"))).flatten();
    let field = fields.find(|field| field.text().contains("{{") || field.text().contains("<no value>"))?;
    let problem = "no generator has this parameter; with a leading dot, the set also needs `goTemplate: true`";
    Some(RenderError::invalid(field.origin, problem))
}

/// In a repository with no remote, only a folder that the generator's patterns start with can show that it is meant.
fn files_of(set: &Node, sources: &dyn Sources, url: &str, revision: &str) -> Option<Arc<Source>> {
    let mut folders = Vec::new();
    set.walk(&mut |generator| {
        if generator.text_at(&["repoURL"]) != url {
            return;
        }
        for entry in ["directories", "files"].iter().filter_map(|field| generator.get(field)).flat_map(Node::items) {
            let is_fixed =
                |above: &&str| !above.contains(['*', '?', '[', '{']) && !paths::has_manifest_extension(above);
            folders.extend(paths::ancestors(entry.text_at(&["path"])).find(is_fixed));
        }
    });
    let tree = folders.into_iter().chain([""]).find_map(|folder| sources.argo_source(set, url, folder, revision))?;
    if tree.doubt.is_none() && tree.folder.is_empty() { Some(tree.repository.source.clone()) } else { None }
}
