//! The `diff:` key of the configuration.

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;
use smallvec::{SmallVec, smallvec};

use crate::baseline::{KUBECTL_ANNOTATION, ObjectId};
use crate::discover::{Output, Placement};
use crate::gitops::{ApplyOptions, ListedCluster};
use crate::mask::FieldRule;
use crate::render::LabelSelector;
use crate::schema::Version;
use crate::source::paths;
use crate::yaml::{Node, Text};

/// What `kubectl apply --prune` deletes unless it is told otherwise.
const PRUNABLE: &str = "ConfigMap Endpoints Namespace PersistentVolume PersistentVolumeClaim Pod ReplicationController \
    Secret Service Job.batch CronJob.batch Ingress.networking.k8s.io DaemonSet.apps Deployment.apps ReplicaSet.apps \
    StatefulSet.apps";

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct DiffConfig {
    /// The folder of the configuration, from which `apply` names targets.
    #[serde(skip)]
    pub folder: String,
    /// The entries of `clusters`, which may have versions of their own.
    #[serde(skip)]
    pub clusters: Vec<ListedCluster>,
    /// The version of the clusters that state none. It decides which APIs, fields and values exist.
    #[cfg_attr(test, schemars(with = "Option<String>", extend("type" = ["string", "number"])))]
    pub kubernetes_version: Option<Version>,
    /// Where several rules fit a target, the later one wins.
    pub apply: Vec<ApplyRule>,
    pub last_applied_annotation: Option<String>,
    /// Fields that are not compared.
    pub ignore: Vec<FieldRule>,
    /// Prefixes of the keys of tolerations that a platform adds.
    pub injected_tolerations: Vec<String>,
    /// A live image that is the desired one plus `@digest` counts as the same.
    pub ignore_image_digests: bool,
    pub prune_selector: Option<PruneSelector>,
    /// Each is `Kind` or `Kind.group`.
    pub prune_kinds: Option<Vec<String>>,
}

/// How some targets are applied. What it leaves out stays as it is.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ApplyRule {
    /// Every target, if absent.
    pub targets: Option<TargetGlob>,
    pub server_side: Option<bool>,
    pub field_manager: Option<String>,
    pub force_conflicts: Option<bool>,
    /// For objects that name none.
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(with = "String", inline))]
#[serde(try_from = "String")]
pub struct TargetGlob(GlobMatcher);

impl TargetGlob {
    pub fn text(&self) -> &str {
        self.0.glob().glob()
    }
}

impl TryFrom<String> for TargetGlob {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, globset::Error> {
        let text = text.trim_end_matches('/').trim_start_matches("./").trim_start_matches('/');
        Ok(Self(GlobBuilder::new(text).literal_separator(true).build()?.compile_matcher()))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(with = "String", inline))]
#[serde(try_from = "String")]
pub struct PruneSelector {
    pub text: String,
    pub(super) labels: LabelSelector,
}

impl std::str::FromStr for PruneSelector {
    type Err = <LabelSelector as std::str::FromStr>::Err;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self { labels: text.parse()?, text: text.to_owned() })
    }
}

impl TryFrom<String> for PruneSelector {
    type Error = <Self as std::str::FromStr>::Err;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl DiffConfig {
    pub fn annotation(&self) -> &str {
        self.last_applied_annotation.as_deref().unwrap_or(KUBECTL_ANNOTATION)
    }

    /// That of the cluster, if it is stated.
    pub fn version_at(&self, placement: Option<&Placement>) -> Option<Version> {
        placement.and_then(|placement| placement.kubernetes_version(&self.clusters)).or(self.kubernetes_version)
    }

    /// All that [`Self::version_at`] may give.
    pub(super) fn versions(&self) -> SmallVec<[Option<Version>; 4]> {
        let mut versions = smallvec![self.kubernetes_version];
        for cluster in &self.clusters {
            if cluster.kubernetes_version.is_some() && !versions.contains(&cluster.kubernetes_version) {
                versions.push(cluster.kubernetes_version);
            }
        }
        versions
    }

    fn rule<'a, T>(&'a self, target: &str, setting: impl Fn(&'a ApplyRule) -> Option<T>) -> Option<T> {
        let fits = |glob: &TargetGlob| {
            paths::ancestors(&paths::relative(target, &self.folder)).any(|above| glob.0.is_match(above))
        };
        self.apply.iter().rev().filter(|rule| rule.targets.as_ref().is_none_or(fits)).find_map(setting)
    }

    /// The namespace for a target's objects that name none, if one is stated.
    pub fn namespace<'a>(&'a self, output: &'a Output) -> Option<&'a str> {
        self.namespace_of(&output.target, output.delivery.namespace())
    }

    /// `stated` is the deployer's, which wins.
    pub fn namespace_of<'a>(&'a self, target: &str, stated: Option<&'a Text>) -> Option<&'a str> {
        stated.map(Text::as_str).or_else(|| self.rule(target, |rule| rule.namespace.as_deref()))
    }

    /// Whether anything says if the target is applied client-side or server-side.
    pub(super) fn is_mode_known(&self, output: &Output) -> bool {
        output.delivery.is_mode_known() || self.rule(&output.target, |rule| rule.server_side).is_some()
    }

    pub fn apply_options(&self, output: &Output, object: &Node) -> ApplyOptions {
        let (target, usual) = (&output.target, output.delivery.apply_options(object));
        ApplyOptions {
            server_side: self.rule(target, |rule| rule.server_side).unwrap_or(usual.server_side),
            field_manager: self.rule(target, |rule| rule.field_manager.clone()).unwrap_or(usual.field_manager),
            force_conflicts: self.rule(target, |rule| rule.force_conflicts).unwrap_or(usual.force_conflicts),
        }
    }

    /// The kinds that pruning deletes, without namespace or name. A kind without a group is that kind in any group.
    pub fn prunable_kinds(&self) -> Vec<ObjectId> {
        let kind = |text: &str| {
            let (kind, group) = text.split_once('.').unwrap_or((text, ""));
            ObjectId { group: group.into(), kind: kind.into(), ..ObjectId::default() }
        };
        match &self.prune_kinds {
            Some(kinds) => kinds.iter().map(|text| kind(text)).collect(),
            None => PRUNABLE.split_whitespace().map(kind).collect(),
        }
    }
}
