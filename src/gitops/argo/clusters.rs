//! How Argo CD learns of clusters, and names them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::sets::Cluster;
use crate::gitops::Remote;
use crate::gitops::deployer::is_kind;
use crate::schema::Version;
use crate::source::paths;
use crate::text::{decode_base64_text, without_credentials};
use crate::yaml::{Entry, Node, Origin};

pub(super) const ROLE_LABEL: &str = "argocd.argoproj.io/secret-type";
/// Of the cluster that Argo CD runs in.
pub const OWN_NAME: &str = "in-cluster";
pub const OWN_SERVER: &str = "https://kubernetes.default.svc";

/// A cluster Secret's word that a name and a server are one cluster. Both are secret values, and so are never shown.
#[derive(Clone)]
pub struct Registration {
    pub name: String,
    /// `None` for the cluster that Argo CD runs in.
    pub server: Option<Remote>,
}

fn server(url: &str) -> Option<Remote> {
    let url = without_credentials(url.trim());
    let url = url.trim_end_matches('/').trim_end_matches(":443");
    (url != OWN_SERVER).then(|| Remote::new(url.to_owned(), Remote::Server))
}

/// `None` for the cluster that the Application is in.
pub fn destination(application: &Node) -> Option<Remote> {
    let field = |name| application.text_at(&["spec", "destination", name]);
    match (field("server"), field("name")) {
        ("", "" | OWN_NAME) => None,
        ("", name) => Some(Remote::new(name.to_owned(), Remote::Name)),
        (url, _) => server(url),
    }
}

pub fn registration(object: &Node) -> Option<Registration> {
    if !is_secret_for(object, "cluster") {
        return None;
    }
    Some(Registration { name: secret_value(object, "name")?, server: server(&secret_value(object, "server")?) })
}

/// Whether it is a Secret with which Argo CD is told of a `cluster` or a `repository`.
pub(super) fn is_secret_for(object: &Node, role: &str) -> bool {
    is_kind(object, "", "Secret") && object.text_at(&["metadata", "labels", ROLE_LABEL]) == role
}

pub(super) fn secret_value(secret: &Node, key: &str) -> Option<String> {
    match secret.at(&["stringData", key]) {
        Some(plain) => Some(plain.text().to_owned()),
        None => decode_base64_text(secret.at(&["data", key])?.text()),
    }
}

/// What is known of a cluster outside the repository.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ListedCluster {
    name: String,
    /// Its API server's URL.
    server: Option<String>,
    /// It decides which APIs, fields and values exist there, and is the version that its charts see.
    #[serde(rename = "kubernetesVersion")]
    #[cfg_attr(test, schemars(with = "Option<String>", extend("type" = ["string", "number"])))]
    pub kubernetes_version: Option<Version>,
    #[serde(default)]
    labels: BTreeMap<String, String>,
    #[serde(default)]
    annotations: BTreeMap<String, String>,
    /// The Flux variables that its ConfigMaps and Secrets outside git set.
    #[serde(default, rename = "variables")]
    _variables: BTreeMap<String, String>,
    #[serde(skip)]
    pub written_variables: Option<Node>,
}

/// A cluster with a name that reports may show, which a Secret's `name` and `server` are not.
#[derive(Clone)]
pub struct NamedCluster {
    pub(super) name: String,
    pub(super) cluster: Cluster,
}

impl ListedCluster {
    /// The entry for the cluster of `root`, or for the `remote` one below it.
    ///
    /// That has the longest of the cluster's names, which for the root `clusters/eu/prod` are `prod`, `eu/prod` and so on.
    pub fn find<'a>(listed: &'a [Self], root: &str, remote: Option<&Remote>) -> Option<&'a Self> {
        let whole = match remote {
            None if root == "." => "cluster",
            None => root,
            Some(Remote::Name(name)) => name,
            Some(Remote::Server(_)) => {
                return listed.iter().find(|it| it.server.as_deref().and_then(server).as_ref() == remote);
            }
            Some(Remote::Unknown(_)) => return None,
        };
        let names = Vec::from_iter(paths::ancestors(whole).skip(1).map(|above| paths::relative(whole, above)));
        names.iter().rev().find_map(|name| listed.iter().find(|cluster| cluster.is_named(name)))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name == name
    }

    /// Whether it is the cluster that Argo CD runs in.
    pub fn is_argo_cds_own(&self) -> bool {
        self.server.as_deref().map_or(self.name == OWN_NAME, |url| server(url).is_none())
    }

    pub fn registration(&self) -> Option<Registration> {
        Some(Registration { name: self.name.clone(), server: server(self.server.as_ref()?) })
    }

    pub(super) fn named(&self) -> NamedCluster {
        let text = |text: &str| Node::string(text, Origin::NONE);
        let map = |pairs: &BTreeMap<String, String>| {
            Node::map(pairs.iter().map(|(key, value)| Entry::new(key, text(value))).collect(), Origin::NONE)
        };
        let mut labels = map(&self.labels);
        labels.set(ROLE_LABEL, text("cluster"));
        let server = match &self.server {
            Some(server) => server.clone(),
            None if self.name == OWN_NAME => OWN_SERVER.to_owned(),
            None => format!("(server of {})", self.name),
        };
        let (name, server, project) = (Some(text(&self.name)), Some(text(&server)), Some(text("")));
        let cluster = Cluster { name, server, project, labels, annotations: map(&self.annotations) };
        NamedCluster { name: self.name.clone(), cluster }
    }
}

impl NamedCluster {
    /// A cluster Secret, or an object that makes one and so tells only of its labels.
    pub(super) fn of(object: &Node) -> Option<Self> {
        let name = object.text_at(&["metadata", "name"]).to_owned();
        let metadata = match object.text_at(&["kind"]) {
            "ExternalSecret" => object.at(&["spec", "target", "template", "metadata"])?,
            "SealedSecret" => object.at(&["spec", "template", "metadata"])?,
            _ => return Some(Self { name, cluster: Cluster::of_secret(object)? }),
        };
        let map = |key| metadata.get(key).cloned().unwrap_or_else(|| Node::map(Vec::new(), metadata.origin));
        let cluster =
            Cluster { name: None, server: None, project: None, labels: map("labels"), annotations: map("annotations") };
        (metadata.text_at(&["labels", ROLE_LABEL]) == "cluster").then_some(Self { name, cluster })
    }

    /// Says that both its names and its server are one cluster.
    pub fn registrations(&self) -> Vec<Registration> {
        let Some(url) = self.cluster.server.as_ref().filter(|url| url.origin.is_known()) else { return Vec::new() };
        let names = self.cluster.name.iter().map(Node::text).chain([&*self.name]);
        names.map(|name| Registration { name: name.to_owned(), server: server(url.text()) }).collect()
    }

    /// The Application's destination by the name that may be shown, if it is this cluster and not Argo CD's own.
    pub fn as_destination_of(&self, application: &Node) -> Option<Remote> {
        let is_written = |field: &str, own: &Option<Node>| {
            let written = application.text_at(&["spec", "destination", field]);
            own.as_ref().is_some_and(|own| own.text() == written && !written.is_empty())
        };
        let is_it = is_written("server", &self.cluster.server) || is_written("name", &self.cluster.name);
        (is_it && destination(application).is_some()).then(|| Remote::Name(self.name.clone()))
    }
}
