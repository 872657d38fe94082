//! How Argo CD syncs an Application, and deletes it.

use crate::gitops::DeployerId;
use crate::gitops::controller::{Controller, Existing, Recreation, Removal};
use crate::gitops::ignored::IgnoredFields;
use crate::schema::group_of;
use crate::yaml::{Node, Text};

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
const HOOK: &str = "argocd.argoproj.io/hook";
const PHASES: [&str; 6] = ["PreSync", "Sync", "PostSync", "SyncFail", "PreDelete", "PostDelete"];
/// Those of Helm's hooks that stand for a phase.
const HELM_PHASES: [&str; 6] =
    ["pre-install", "pre-upgrade", "post-install", "post-upgrade", "pre-delete", "post-delete"];

#[derive(Clone, Debug, Default)]
pub struct Syncing {
    /// Unset where only a baseline tells of it.
    application: Option<Node>,
    /// For objects that name none.
    pub namespace: Option<Text>,
    /// The revision that the source follows, if it is not the usual branch.
    pub pinned_to: Option<Text>,
}

fn annotation_values<'a>(object: &'a Node, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    object.text_at(&["metadata", "annotations", key]).split(',').map(str::trim)
}

fn value_of<'a>(option: &'a str, name: &str) -> Option<&'a str> {
    option.strip_prefix(name)?.strip_prefix('=')
}

/// The value that an object gives an option, such as `Prune`.
pub fn sync_option<'a>(object: &'a Node, name: &str) -> Option<&'a str> {
    annotation_values(object, "argocd.argoproj.io/sync-options").find_map(|option| value_of(option, name))
}

pub(super) fn is_hook(object: &Node) -> bool {
    let annotation = |key| object.at(&["metadata", "annotations", key]);
    annotation(HOOK).is_some() || annotation("helm.sh/hook").is_some_and(|hook| hook.text() != "crd-install")
}

impl Syncing {
    pub fn read(application: &Node) -> Self {
        let namespace = Some(application.text_at(&["spec", "destination", "namespace"])).filter(|it| !it.is_empty());
        Self { application: Some(application.clone()), namespace: namespace.map(Into::into), pinned_to: None }
    }

    pub fn into_namespace(namespace: Option<Text>) -> Self {
        Self { namespace, ..Self::default() }
    }

    pub fn asks_not_to_be_pruned(object: &Node) -> Option<&'static str> {
        (sync_option(object, "Prune") == Some("false")).then_some("it has the sync option `Prune=false`")
    }

    fn at(&self, keys: &[&str]) -> Option<&Node> {
        self.application.as_ref()?.at(keys).filter(|value| !value.is_null())
    }

    fn own_option(&self, name: &str) -> Option<&str> {
        let options = self.at(&["spec", "syncPolicy", "syncOptions"])?;
        options.items().iter().find_map(|option| value_of(option.text(), name))
    }

    /// An object's own wins.
    fn option<'a>(&'a self, object: &'a Node, name: &str) -> Option<&'a str> {
        sync_option(object, name).or_else(|| self.own_option(name))
    }

    pub fn is_server_side(&self) -> bool {
        self.own_option("ServerSideApply") == Some("true")
    }

    pub(super) fn replaces(&self) -> bool {
        self.own_option("Replace") == Some("true")
    }

    fn automation(&self) -> Option<&Node> {
        self.at(&["spec", "syncPolicy", "automated"]).filter(|automated| automated.text_at(&["enabled"]) != "false")
    }

    fn finalizer_spares(&self, object: &Node) -> Option<&'static str> {
        let finalizers = self.at(&["metadata", "finalizers"]).map_or(&[][..], Node::items);
        if self.application.is_some() && !finalizers.iter().any(|it| it.text().split('/').next() == Some(FINALIZER)) {
            Some("its Application is deleted without the resources finalizer")
        } else if self.option(object, "Delete") == Some("false") {
            Some("it has the sync option `Delete=false`")
        } else if annotation_values(object, "helm.sh/resource-policy").any(|policy| policy == "keep") {
            Some("it has `helm.sh/resource-policy: keep`")
        } else {
            (object.text_at(&["kind"]) == "CustomResourceDefinition")
                .then_some("the resources finalizer deletes no CRD")
        }
    }

    fn covers(&self, rule: &Node, object: &Node) -> bool {
        let namespace = object.at(&["metadata", "namespace"]).map(Node::text).or(self.namespace.as_deref());
        let is_type = |field, own| [own, "*"].contains(&rule.text_at(&[field]));
        let is_named = |field, own| [own, ""].contains(&rule.text_at(&[field]));
        is_type("group", group_of(object.text_at(&["apiVersion"])))
            && is_type("kind", object.text_at(&["kind"]))
            && is_named("name", object.text_at(&["metadata", "name"]))
            && is_named("namespace", namespace.unwrap_or_default())
    }
}

impl Controller for Syncing {
    fn skips(&self, object: &Node, _: Existing<'_>) -> Option<&'static str> {
        if !is_hook(object) || annotation_values(object, HOOK).any(|hook| PHASES.contains(&hook)) {
            None
        } else if annotation_values(object, HOOK).any(|hook| hook == "Skip") {
            Some("its hook is `Skip`")
        } else if annotation_values(object, "helm.sh/hook").any(|hook| HELM_PHASES.contains(&hook)) {
            None
        } else {
            Some("it is a hook of a type that Argo CD does not run")
        }
    }

    fn spares(&self, object: &Node, removal: Removal) -> Option<&'static str> {
        match removal {
            Removal::Finalizer => self.finalizer_spares(object),
            Removal::Pruning if is_hook(object) => Some("Argo CD prunes no hook"),
            Removal::Pruning if self.option(object, "Prune") == Some("false") => {
                Self::asks_not_to_be_pruned(object).or(Some("its Application has the sync option `Prune=false`"))
            }
            Removal::Pruning => None,
        }
    }

    fn apply_waits_for(&self, _: &Node) -> Option<String> {
        if let Some(revision) = &self.pinned_to {
            return Some(format!("this to reach `{revision}`, which the Application follows"));
        }
        (self.application.is_some() && self.automation().is_none()).then(|| "a manual sync".to_owned())
    }

    fn lone_edit_waits_for(&self, object: &Node) -> Option<&'static str> {
        is_hook(object).then_some("a sync, which a hook alone does not start")
    }

    fn restores_missing_objects(&self) -> bool {
        self.automation().is_some_and(|automated| automated.text_at(&["selfHeal"]) == "true")
    }

    fn removal_waits_for(&self, object: &Node, removal: Removal) -> Option<String> {
        let name = if removal == Removal::Pruning { "Prune" } else { "Delete" };
        let confirmation = (self.option(object, name) == Some("confirm")).then(|| "a confirmation".to_owned());
        if removal == Removal::Finalizer {
            return confirmation;
        }
        let prunes = self.automation().is_some_and(|automated| automated.text_at(&["prune"]) == "true");
        if self.pinned_to.is_none() && self.application.is_some() && !prunes {
            return Some("a manual sync with pruning".to_owned());
        }
        self.apply_waits_for(object).or(confirmation)
    }

    /// `Force` counts on an object alone.
    fn recreation(&self, object: &Node) -> Recreation {
        let is_forced = sync_option(object, "Force") == Some("true");
        let is_replaced = [sync_option(object, "Replace"), self.own_option("Replace")].contains(&Some("true"));
        let is_only_updated = matches!(object.text_at(&["kind"]), "Namespace" | "CustomResourceDefinition");
        match (is_forced, is_replaced) {
            (true, true) if is_only_updated => Recreation::Never,
            (true, true) => Recreation::Always,
            _ if is_forced || is_hook(object) => Recreation::WhenRefused,
            _ => Recreation::Never,
        }
    }

    fn ignored_fields(&self, object: &Node) -> Option<IgnoredFields> {
        let rules = self.at(&["spec", "ignoreDifferences"])?.items();
        let mut fields = IgnoredFields::kept("its Application's `ignoreDifferences` covers the field");
        fields.are_sent = self.own_option("RespectIgnoreDifferences") != Some("true");
        for rule in rules.iter().filter(|rule| self.covers(rule, object)) {
            fields.add_rule(rule);
        }
        Some(fields)
    }

    fn may_outrun(&self, _: &DeployerId) -> bool {
        true
    }

    /// Before 3.0 this was the default way to track an object.
    fn tracks_with(&self, label: &str, value: &str) -> bool {
        let name = self.at(&["metadata", "name"]).map(Node::text);
        label == "app.kubernetes.io/instance" && value.rsplit('_').next() == name
    }
}
