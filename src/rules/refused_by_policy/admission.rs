//! The cluster's own ValidatingAdmissionPolicies. One that asks what only the server knows is passed over.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{RULE, severity_unless_mutated};
use crate::baseline::ObjectId;
use crate::rules::Diagnostic;
use crate::rules::cluster::lookup::selects;
use crate::rules::cluster::{ClusterView, Placed};
use crate::validate::PolicyInput;
use crate::validate::tree::items;
use crate::yaml::{Node, Text};

const MAX_EXPRESSION_BYTES: usize = 4 << 10;

/// The server's own plugins fill these in before a policy sees a pod.
const ADDED_TO_PODS: [&str; 6] =
    ["volume", "toleration", "serviceAccount", "priority", "resources", "imagePullSecrets"];

/// A deployer fills in these variables, labels and annotations.
const FROM_DEPLOYERS: [&str; 6] = [
    "${",
    "toolkit.fluxcd.io/",
    "argocd.argoproj.io/",
    "meta.helm.sh/",
    "kubernetes.io/instance",
    "kubernetes.io/managed-by",
];

/// An object on its way to the server.
struct Request<'a> {
    id: ObjectId,
    object: &'a Node,
    /// Those of its namespace; `None` if they are not known.
    namespace_labels: Option<Vec<Text>>,
    is_cluster_scoped: bool,
}

pub(super) fn check(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    for binding in view.applied("ValidatingAdmissionPolicyBinding") {
        let facts = &binding.thing.facts;
        let Some(policy) = view.only("ValidatingAdmissionPolicy", facts.text_at(&["policyName"]), None) else {
            continue;
        };
        if facts.list("validationActions").iter().any(|it| it.text() == "Deny")
            && policy.thing.facts.get("paramKind").is_none()
        {
            found.extend(denials(view, &policy, &binding));
        }
    }
    found
}

fn denials<'a>(view: &ClusterView<'a>, policy: &Placed<'a>, binding: &Placed<'a>) -> Vec<(usize, Diagnostic)> {
    let (mut found, terms) = (Vec::new(), &policy.thing.facts);
    let Some(constraints) = terms.get("matchConstraints") else { return found };
    let is_covered = |id: &ObjectId| items(constraints, &["resourceRules"]).iter().any(|rule| names(rule, id));
    for (owner, member) in view.members.iter().enumerate().filter(|(_, member)| member.is_applied) {
        let things = Vec::from_iter(
            member.inventory.things.iter().filter(|it| it.maker.is_none() && it.is_sure && is_covered(&it.id)),
        );
        // What the change touches at neither end is as it was, and for a release is not worth a run of helm.
        let is_news = [owner, policy.owner, binding.owner].iter().any(|it| view.members[*it].is_changed);
        if things.is_empty() || member.target.is_release() && !is_news && view.members.iter().any(|it| it.is_changed) {
            continue;
        }
        for object in (view.objects)(member).iter() {
            let id = ObjectId::of(&object.node);
            let Some(thing) = things.iter().find(|thing| thing.id == id) else { continue };
            let is_cluster_scoped = view.catalog.is_cluster_scoped(&id);
            let namespace =
                if id.kind == "Namespace" { thing.id.name.as_str() } else { member.namespace_of(&thing.id.namespace) };
            let request = Request {
                id,
                object: &object.node,
                namespace_labels: view.labels_of_namespace(namespace),
                is_cluster_scoped,
            };
            if !request.is_matched_by(constraints)
                || !binding.thing.facts.get("matchResources").is_none_or(|it| request.is_matched_by(it))
            {
                continue;
            }
            let Some(input) = view.catalog.as_admitted(&object.node, namespace).and_then(|it| PolicyInput::of(&it))
            else {
                continue;
            };
            let holds = |entry: &Node| {
                let expression = inlined(entry.text_at(&["expression"]), terms.list("variables"))?;
                let mentions = |words: &[&str]| words.iter().any(|word| expression.contains(word));
                let is_unknown = mentions(&FROM_DEPLOYERS) || request.id.kind == "Pod" && mentions(&ADDED_TO_PODS);
                if is_unknown { None } else { input.holds(&expression) }
            };
            if !terms.list("matchConditions").iter().all(|condition| holds(condition) == Some(true)) {
                continue;
            }
            let Some(broken) = terms.list("validations").iter().find(|it| holds(it) == Some(false)) else { continue };
            let said = broken.get("message").map(|it| format!(": {}", it.text().trim())).unwrap_or_default();
            let diagnostic =
                Diagnostic::new(&RULE, request.id.to_string(), format!("{} denies it{said}", policy.thing.id));
            let diagnostic =
                diagnostic.identified_by(&policy.thing.id.name).complaining(broken.text_at(&["expression"]));
            let diagnostic = diagnostic
                .at(thing.origin, "this is denied")
                .at(broken.get("expression").unwrap_or(broken).origin, "by this");
            found.push((
                owner,
                diagnostic
                    .severity(severity_unless_mutated(view))
                    .help("Change the object, or the policy or its binding."),
            ));
        }
    }
    found
}

/// The expression with each variable's own in its place; `None` if that grows too long.
fn inlined(expression: &str, variables: &[Node]) -> Option<String> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\bvariables\.(\w+)").expect("a constant"));
    let mut text = expression.to_owned();
    // A variable may use only those before it.
    for variable in variables.iter().rev() {
        let value = |found: &Captures<'_>| match &found[1] == variable.text_at(&["name"]) {
            true => format!("({}\n)", variable.text_at(&["expression"])),
            false => found[0].to_owned(),
        };
        text = VARIABLE.replace_all(&text, value).into_owned();
        if text.len() > MAX_EXPRESSION_BYTES {
            return None;
        }
    }
    Some(text)
}

fn lists(rule: &Node, key: &str, value: &str) -> bool {
    items(rule, &[key]).iter().any(|it| it.text() == value || matches!(it.text(), "*" | "*/*"))
}

/// Whether a rule has the object's group and resource.
fn names(rule: &Node, id: &ObjectId) -> bool {
    let kind = id.kind.to_lowercase();
    let plurals = [format!("{kind}s"), format!("{kind}es"), format!("{}ies", kind.trim_end_matches('y'))];
    lists(rule, "apiGroups", &id.group)
        && plurals.iter().any(|plural| lists(rule, "resources", plural))
        && (items(rule, &["resourceNames"]).is_empty() || lists(rule, "resourceNames", &id.name))
}

impl Request<'_> {
    /// Whether it is sure to match, be it created or updated.
    fn is_matched_by(&self, matcher: &Node) -> bool {
        let version = self.object.text_at(&["apiVersion"]).rsplit('/').next().unwrap_or_default();
        let is_sure = |rule: &Node| {
            names(rule, &self.id)
                && lists(rule, "apiVersions", version)
                && ["CREATE", "UPDATE"].iter().all(|operation| lists(rule, "operations", operation))
                && rule.text_at(&["scope"]) != if self.is_cluster_scoped { "Namespaced" } else { "Cluster" }
        };
        let rules = items(matcher, &["resourceRules"]);
        let own = self.object.at(&["metadata", "labels"]).map_or(&[][..], Node::entries);
        let own = Vec::from_iter(own.iter().map(|it| Text::from(format!("{}={}", it.key, it.value.text()))));
        let is_in_namespace = |selector: &Node| {
            selector.is_blank()
                || self.is_cluster_scoped && self.id.kind != "Namespace"
                || self.namespace_labels.as_ref().is_some_and(|it| selects(selector, it))
        };
        (rules.is_empty() || rules.iter().any(is_sure))
            && !items(matcher, &["excludeResourceRules"]).iter().any(|rule| names(rule, &self.id))
            && matcher.get("objectSelector").is_none_or(|selector| selects(selector, &own))
            && matcher.get("namespaceSelector").is_none_or(is_in_namespace)
    }
}
