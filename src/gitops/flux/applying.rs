//! How kustomize-controller applies and deletes.

use crate::gitops::DeployerId;
use crate::gitops::controller::{Controller, Existing, Objection, ObjectionKind, Recreation, Removal};
use crate::gitops::ignored::{FieldPath, IgnoredFields};
use crate::render::Selector;
use crate::yaml::{Node, Path, Text};

#[derive(Debug, Default)]
pub struct Applying {
    /// Unset where only a baseline tells of the Kustomization.
    spec: Option<Node>,
    namespace: String,
    pub(super) follows_other_branch: bool,
    pub pinned_to: Option<Text>,
}

/// Whether an object's annotation or label gives Flux this setting.
fn has_setting(object: &Node, name: &str, value: &str) -> bool {
    let key = format!("kustomize.toolkit.fluxcd.io/{name}");
    ["annotations", "labels"]
        .iter()
        .any(|section| object.text_at(&["metadata", section, &key]).eq_ignore_ascii_case(value))
}

fn asks_to_be_left_alone(object: &Node) -> Option<&'static str> {
    if has_setting(object, "reconcile", "disabled") {
        return Some("it has `kustomize.toolkit.fluxcd.io/reconcile: disabled`");
    }
    has_setting(object, "ssa", "Ignore").then_some("it has `kustomize.toolkit.fluxcd.io/ssa: Ignore`")
}

impl Applying {
    pub fn read(kustomization: &Node) -> Self {
        let namespace = kustomization.text_at(&["metadata", "namespace"]).to_owned();
        Self { spec: kustomization.get("spec").cloned(), namespace, ..Self::default() }
    }

    pub fn asks_to_be_spared(object: &Node) -> Option<&'static str> {
        let is_disabled = has_setting(object, "prune", "disabled");
        is_disabled.then_some("it has `kustomize.toolkit.fluxcd.io/prune: disabled`").or(asks_to_be_left_alone(object))
    }

    fn field(&self, name: &str) -> Option<&Node> {
        self.spec.as_ref()?.get(name).filter(|value| !value.is_null())
    }

    fn is_on(&self, name: &str) -> bool {
        self.field(name).and_then(Node::as_bool) == Some(true)
    }
}

impl Controller for Applying {
    fn skips(&self, object: &Node, existing: Existing<'_>) -> Option<&'static str> {
        let is_created_once = has_setting(object, "ssa", "IfNotPresent") && !matches!(existing, Existing::Nothing);
        let live = if let Existing::Live(live) = existing { asks_to_be_left_alone(live) } else { None };
        let once = is_created_once.then_some("it has `kustomize.toolkit.fluxcd.io/ssa: IfNotPresent`");
        asks_to_be_left_alone(object).or(live).or(once)
    }

    fn spares(&self, object: &Node, removal: Removal) -> Option<&'static str> {
        let keeps_all = self.spec.is_some() && !self.is_on("prune");
        let by_policy = match (removal, self.field("deletionPolicy").map(Node::text)) {
            (Removal::Pruning, _) => keeps_all.then_some("its Kustomization has `prune: false`"),
            _ if self.is_on("suspend") => Some("its Kustomization is deleted while it is suspended"),
            (_, Some("Delete" | "WaitForTermination")) => None,
            (_, Some("Orphan")) => Some("its Kustomization is deleted with `deletionPolicy: Orphan`"),
            _ => keeps_all.then_some("its Kustomization is deleted with `prune: false`"),
        };
        by_policy.or_else(|| Self::asks_to_be_spared(object))
    }

    fn apply_waits_for(&self, _: &Node) -> Option<String> {
        if self.is_on("suspend") {
            return Some("the Kustomization to be resumed".to_owned());
        }
        self.follows_other_branch.then(|| "this to reach the branch or tag that its source follows".to_owned())
    }

    fn restores_missing_objects(&self) -> bool {
        true
    }

    fn recreation(&self, object: &Node) -> Recreation {
        let is_forced = self.is_on("force") || has_setting(object, "force", "enabled");
        if is_forced { Recreation::WhenRefused } else { Recreation::Never }
    }

    fn ignored_fields(&self, object: &Node) -> Option<IgnoredFields> {
        let mut fields = IgnoredFields::kept("its Kustomization's `ignore` covers the field");
        for rule in self.field("ignore")?.items() {
            if rule.get("target").is_none_or(|target| Selector::picks(target, object)) {
                let pointers = rule.items_at(&["paths"]);
                fields.paths.extend(pointers.iter().map(|pointer| FieldPath::of_pointer(pointer.text())));
            }
        }
        Some(fields)
    }

    fn objection(&self, object: &Node, is_namespaced: bool) -> Option<Objection> {
        self.spec.as_ref()?;
        let is_encrypted = object.text_at(&["kind"]) == "Secret" && object.at(&["sops", "mac"]).is_some();
        if is_encrypted && self.field("decryption").is_none() && !has_setting(object, "decrypt", "disabled") {
            return Some(Objection {
                kind: ObjectionKind::Encrypted,
                path: Path::default(),
                message: "it is encrypted with SOPS, and Flux stops at it since the Kustomization has no `decryption`",
                help: "Give the Kustomization a `spec.decryption` with `provider: sops`.",
            });
        }
        (is_namespaced && object.text_at(&["metadata", "namespace"]).is_empty()).then(|| Objection {
            kind: ObjectionKind::NoNamespace,
            path: Path::of_keys(&["metadata", "namespace"]),
            message: "is required, since Flux has no default namespace",
            help: "Write the namespace here or in the kustomization, or give the Kustomization a `targetNamespace`.",
        })
    }

    /// It waits for a dependency to apply the same commit.
    fn may_outrun(&self, taker: &DeployerId) -> bool {
        let is_taker = |dependency: &Node| {
            dependency.text_at(&["name"]) == taker.name
                && dependency.get("namespace").map_or(&*self.namespace, Node::text) == taker.namespace
        };
        !self.field("dependsOn").is_some_and(|all| all.items().iter().any(is_taker))
    }
}
