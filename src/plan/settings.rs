//! The `diff:` key of the configuration.

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

use crate::baseline::{ApplyOptions, KUBECTL_ANNOTATION, ObjectId};
use crate::mask::FieldRule;
use crate::render::{Delivery, LabelSelector, Output};
use crate::schema::Version;
use crate::source::paths;
use crate::yaml::Node;

pub(super) const KUBECTL_MANAGER: &str = "kubectl";
pub(super) const FLUX_MANAGER: &str = "kustomize-controller";
const ARGO_CD_MANAGER: &str = "argocd-controller";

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
    /// The cluster's version, which decides which APIs exist.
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

impl TryFrom<String> for TargetGlob {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, globset::Error> {
        Ok(Self(GlobBuilder::new(text.trim_end_matches('/')).literal_separator(true).build()?.compile_matcher()))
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

/// Whether an object asks Argo CD for an option, such as `Prune=false`.
pub(super) fn has_sync_option(object: &Node, option: &str) -> bool {
    let options = object.text_at(&["metadata", "annotations", "argocd.argoproj.io/sync-options"]);
    options.split(',').any(|own| own.trim() == option)
}

impl DiffConfig {
    pub fn annotation(&self) -> &str {
        self.last_applied_annotation.as_deref().unwrap_or(KUBECTL_ANNOTATION)
    }

    fn rule<'a, T>(&'a self, target: &str, setting: impl Fn(&'a ApplyRule) -> Option<T>) -> Option<T> {
        let fits = |glob: &TargetGlob| {
            paths::ancestors(&paths::relative(target, &self.folder)).any(|above| glob.0.is_match(above))
        };
        self.apply.iter().rev().filter(|rule| rule.targets.as_ref().is_none_or(fits)).find_map(setting)
    }

    /// The namespace for a target's objects that name none, if one is stated.
    pub fn namespace<'a>(&'a self, output: &'a Output) -> Option<&'a str> {
        match &output.delivery {
            Delivery::ArgoCd { namespace: Some(namespace), .. } => Some(namespace),
            _ => self.rule(&output.target, |rule| rule.namespace.as_deref()),
        }
    }

    /// Whether anything says if the target is applied client-side or server-side.
    pub(super) fn is_mode_known(&self, output: &Output) -> bool {
        matches!(output.delivery, Delivery::Flux | Delivery::ArgoCd { .. })
            || self.rule(&output.target, |rule| rule.server_side).is_some()
    }

    pub fn apply_options(&self, output: &Output, object: &Node) -> ApplyOptions {
        let asks = has_sync_option(object, "ServerSideApply=true");
        // Both controllers force their applies.
        let (server_side, manager, forces) = match output.delivery {
            Delivery::Flux => (true, FLUX_MANAGER, true),
            Delivery::ArgoCd { server_side, .. } => {
                (asks || (server_side && !has_sync_option(object, "ServerSideApply=false")), ARGO_CD_MANAGER, true)
            }
            _ if asks => (true, ARGO_CD_MANAGER, true),
            _ => (false, KUBECTL_MANAGER, false),
        };
        ApplyOptions {
            server_side: self.rule(&output.target, |rule| rule.server_side).unwrap_or(server_side),
            field_manager: self
                .rule(&output.target, |rule| rule.field_manager.as_deref())
                .unwrap_or(manager)
                .to_owned(),
            force_conflicts: self.rule(&output.target, |rule| rule.force_conflicts).unwrap_or(forces),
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
