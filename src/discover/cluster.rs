//! Which cluster a target is applied to, and what reports call it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Standing;
use crate::gitops::{DeployerId, Registration, Remote, Tool};
use crate::source::paths;

/// Where a chain of deploying objects starts. Its path stands for the cluster that it is applied to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root {
    pub path: String,
    pub kind: RootKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootKind {
    /// A folder that deploys itself, or that a FluxInstance syncs.
    SelfDeploying,
    /// A target with Flux objects, in a repository where nothing deploys itself.
    FluxHolder,
    /// Any other target that nothing deploys. It may share a real cluster with others.
    Plain,
    /// The file of a deploying object that no target renders.
    Unlisted,
    /// What the configuration says is deployed: its own file for all that name a cluster, and else the target.
    Declared,
    /// The values file with which a chart is presumed to be installed, or its Chart.yaml if it has none.
    Chart,
    /// A root of another repository, whose deployers lead into this one.
    OtherRepository,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DeployedBy {
    pub id: DeployerId,
    pub file: String,
    /// Counts the sources of one object, from 0.
    pub ordinal: usize,
}

/// One way by which a target reaches a cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    pub root: Root,
    /// `None` for the root's own cluster.
    pub remote: Option<Remote>,
    pub deployed_by: Option<DeployedBy>,
    pub standing: Standing,
}

impl Placement {
    /// A target that is a cluster of its own.
    pub fn plain(name: &str) -> Self {
        Self::of_root(Root { path: name.to_owned(), kind: RootKind::Plain }, None)
    }

    /// That of a target which no deployer has.
    pub fn of_root(root: Root, remote: Option<Remote>) -> Self {
        Self { root, remote, deployed_by: None, standing: Standing::Presumed }
    }

    pub fn is_undeployed(&self) -> bool {
        self.standing == Standing::NotDeployed
    }

    /// Whether it may be any cluster that no other evidence rules out.
    fn may_share_a_cluster(&self) -> bool {
        !matches!(self.root.kind, RootKind::SelfDeploying | RootKind::FluxHolder | RootKind::OtherRepository)
    }
}

/// Equal for the placements in one cluster. It may hold a secret value.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClusterKey {
    /// A server's URL needs none.
    root: Option<String>,
    pub remote: Option<Remote>,
}

/// The clusters of a run.
#[derive(Clone, Default)]
pub struct Clusters {
    /// The server of each name on which all cluster Secrets agree.
    servers: FxHashMap<String, Option<Remote>>,
    names: FxHashMap<ClusterKey, String>,
}

impl Clusters {
    pub fn new<'a>(registrations: impl Iterator<Item = &'a Registration>) -> Self {
        let mut claims: FxHashMap<&str, Vec<&Option<Remote>>> = FxHashMap::default();
        for Registration { name, server } in registrations {
            claims.entry(name).or_default().push(server);
        }
        let mut clusters = Self::default();
        for (name, servers) in claims {
            if servers.iter().all(|server| *server == servers[0]) {
                clusters.servers.insert(name.to_owned(), servers[0].clone());
            }
        }
        clusters
    }

    pub fn key(&self, placement: &Placement) -> ClusterKey {
        let remote = match &placement.remote {
            Some(Remote::Name(name)) => self.servers.get(name).unwrap_or(&placement.remote).clone(),
            other => other.clone(),
        };
        let is_global = matches!(remote, Some(Remote::Server(_))) && !placement.is_undeployed();
        ClusterKey { root: (!is_global).then(|| placement.root.path.clone()), remote }
    }

    /// Gives each known cluster the shortest name that no other has.
    pub fn name_all<'a>(&mut self, placements: impl Iterator<Item = &'a Placement>) {
        self.names.clear();
        let mut choices: BTreeMap<ClusterKey, (usize, Vec<String>)> = BTreeMap::new();
        for placement in placements {
            let Some(own) = possible_names(placement) else { continue };
            let best = choices.entry(self.key(placement)).or_insert_with(|| own.clone());
            if own < *best {
                *best = own;
            }
        }
        let mut pending: Vec<_> = choices.into_iter().map(|(key, (_, names))| (key, names)).collect();
        let mut uses: FxHashMap<String, usize> = FxHashMap::default();
        let mut length = 0;
        while !pending.is_empty() {
            for (_, names) in &pending {
                *uses.entry(names[length].clone()).or_default() += 1;
            }
            pending.retain(|(key, names)| {
                let is_settled = uses[&names[length]] == 1 || length + 1 == names.len();
                if is_settled {
                    self.names.insert(key.clone(), names[length].clone());
                }
                !is_settled
            });
            length += 1;
        }
    }

    /// For each name that says little, what people are told in its place. That is empty for a lone cluster
    /// that has no other.
    pub fn titles(&self) -> BTreeMap<String, String> {
        let mut titles = BTreeMap::new();
        for (key, name) in &self.names {
            let mut title = Vec::from_iter(telling_parts(plain_name(name))).join("/");
            if let (Some(root), "") = (&key.root, title.as_str()) {
                title = telling_parts(root).next_back().unwrap_or_default().to_owned();
            }
            if title == "in-cluster" && self.names.len() == 1 {
                title.clear();
            }
            if !title.is_empty() || self.names.len() == 1 {
                titles.insert(name.clone(), title);
            }
        }
        // Two clusters must not read as one.
        let mut uses: FxHashMap<String, usize> = FxHashMap::default();
        for name in self.names.values() {
            *uses.entry(titles.get(name).unwrap_or(name).clone()).or_default() += 1;
        }
        titles.retain(|name, title| title != plain_name(name) && uses[title] == 1);
        titles
    }

    /// `None` if the cluster is unknown.
    pub fn name(&self, placement: &Placement) -> Option<&str> {
        self.names.get(&self.key(placement)).map(String::as_str)
    }

    /// Whether two placements that are compared apart could still be in one real cluster.
    pub fn may_coincide(&self, one: &Placement, other: &Placement) -> bool {
        if one.is_undeployed() || other.is_undeployed() {
            return one.is_undeployed() && other.is_undeployed();
        }
        let is_alike = self.key(one).remote == self.key(other).remote;
        self.name(one).is_none()
            || self.name(other).is_none()
            || is_alike && (one.may_share_a_cluster() || other.may_share_a_cluster())
    }
}

/// A cluster's name as a person is told it. Two files that name one cluster are compared apart, but mean the same.
pub fn plain_name(name: &str) -> &str {
    name.rsplit_once(".yaml/").or(name.rsplit_once(".yml/")).map_or(name, |(_, name)| name)
}

/// The names in a path, without those that any repository's folders might have.
fn telling_parts(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    const COMMON: &str = ". cluster clusters config flux flux-system kubernetes k8s gitops base bootstrap \
        apps argo argocd setup sync";
    path.split('/').filter(|name| !crate::text::is_among(name, COMMON))
}

/// How telling they are, best first, and the names from short to long. `None` if the placement names no cluster.
fn possible_names(placement: &Placement) -> Option<(usize, Vec<String>)> {
    let root = placement.root.path.as_str();
    let mut endings: Vec<String> = paths::ancestors(root).skip(1).map(|above| paths::relative(root, above)).collect();
    let under_root = |name: &str| -> Vec<String> {
        let qualified = endings.iter().map(|ending| format!("{ending}/{name}"));
        let mut names: Vec<String> = [paths::file_name(name).to_owned(), name.to_owned()].into();
        names.dedup();
        names.extend(qualified);
        names
    };
    match (&placement.remote, &placement.deployed_by) {
        _ if placement.is_undeployed() => None,
        (Some(Remote::Unknown(_)), _) => None,
        (Some(Remote::Name(name)), _) => Some((1, under_root(name))),
        (Some(Remote::Server(url)), _) => {
            let address = url.split_once("://").map_or(url.as_str(), |(_, address)| address);
            let host = address.split([':', '/']).next().unwrap_or(address);
            let mut names = vec![host.to_owned(), address.to_owned(), url.clone()];
            names.dedup();
            Some((2, names))
        }
        (None, Some(deployer)) if deployer.id.tool() == Some(Tool::ArgoCd) => Some((3, under_root("in-cluster"))),
        // The file of a deployer that nothing lists.
        (None, _) if paths::has_manifest_extension(root) => None,
        (None, _) if placement.may_share_a_cluster() => None,
        (None, deployer) => {
            if root == "." {
                endings = vec!["cluster".to_owned(), ".".to_owned()];
            }
            Some((if deployer.is_some() { 0 } else { 4 }, endings))
        }
    }
}
