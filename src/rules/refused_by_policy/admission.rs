//! The cluster's own ValidatingAdmissionPolicies. One that asks what only the server knows is passed over.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashMap;

use super::{RULE, severity_unless_mutated};
use crate::baseline::ObjectId;
use crate::plan::Site;
use crate::rules::Diagnostic;
use crate::rules::cluster::lookup::selects;
use crate::rules::cluster::{ClusterView, Placed, Thing, pod_template};
use crate::validate::PolicyInput;
use crate::yaml::{Node, Text};

const MAX_EXPRESSION_BYTES: usize = 4 << 10;

/// The server's own plugins fill these in before a policy sees a pod.
const ADDED_TO_PODS: [&str; 8] =
    ["volume", "toleration", "serviceAccount", "priority", "preemption", "overhead", "resources", "imagePullSecrets"];

/// A workload's controller fills these in as it makes a pod of the template.
const FROM_CONTROLLERS: [&str; 11] = [
    "metadata.name",
    "generateName",
    "ownerReferences",
    "-hash",
    "-generation",
    "controller-uid",
    "job-",
    "pod-name",
    "pod-index",
    "hostname",
    "affinity",
];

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
    /// It is a pod that a workload's controller creates.
    is_from_template: bool,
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
    let mut found = Vec::new();
    let Some(constraints) = policy.thing.facts.get("matchConstraints") else { return found };
    let is_covered = |id: &ObjectId| constraints.items_at(&["resourceRules"]).iter().any(|rule| names(rule, id));
    let covers_pods = is_covered(&ObjectId { kind: "Pod".into(), ..ObjectId::default() });
    for (owner, member) in view.members.iter().enumerate().filter(|(_, member)| member.is_applied) {
        let is_judged = |it: &&Thing| {
            it.maker.is_none() && it.is_sure && (is_covered(&it.id) || covers_pods && is_workload(&it.id))
        };
        let things = FxHashMap::from_iter(member.inventory.things.iter().filter(is_judged).map(|it| (&it.id, it)));
        // What the change touches at neither end is as it was, and for a release is not worth a run of helm.
        let is_news = [owner, policy.owner, binding.owner].iter().any(|it| view.members[*it].is_changed);
        if things.is_empty() || member.target.is_release() && !is_news && view.members.iter().any(|it| it.is_changed) {
            continue;
        }
        for object in (view.objects)(member).iter() {
            let id = ObjectId::of(&object.node);
            let Some(thing) = things.get(&id) else { continue };
            let namespace =
                if id.kind == "Namespace" { thing.id.name.as_str() } else { member.namespace_of(&thing.id.namespace) };
            let pod = pod_of(&id, &object.node);
            for (sent, is_from_template) in [(Some(&object.node), false), (pod.as_ref(), true)] {
                let Some(sent) = sent else { continue };
                let sent_id = ObjectId::of(sent);
                let request = Request {
                    is_cluster_scoped: view.catalog.is_cluster_scoped(&sent_id),
                    id: sent_id,
                    object: sent,
                    is_from_template,
                    namespace_labels: view.labels_of_namespace(namespace),
                };
                let selection = binding.thing.facts.get("matchResources");
                if !request.is_matched_by(constraints) || !selection.is_none_or(|it| request.is_matched_by(it)) {
                    continue;
                }
                let site = Site { target: &member.target.name, placement: Some(member.placement) };
                let admitted = view.catalog.as_admitted(site, sent, namespace);
                let Some(input) = admitted.and_then(|it| PolicyInput::of(&it)) else { continue };
                let Some(broken) = request.broken_validation(policy, &input) else { continue };
                let said = broken.get("message").map(|it| format!(": {}", it.text().trim())).unwrap_or_default();
                let what = if is_from_template { "its pods" } else { "it" };
                let diagnostic =
                    Diagnostic::new(&RULE, id.to_string(), format!("{} denies {what}{said}", policy.thing.id))
                        .identified_by(&policy.thing.id.name)
                        .complaining(broken.text_at(&["expression"]))
                        .at(thing.origin, "this is denied")
                        .at(broken.get("expression").unwrap_or(broken).origin, "by this")
                        .severity(severity_unless_mutated(view))
                        .help("Change the object, or the policy or its binding.");
                found.push((owner, diagnostic));
                break;
            }
        }
    }
    found
}

/// Kubernetes' own, whose controllers are known.
fn is_workload(id: &ObjectId) -> bool {
    matches!(
        (&*id.group, &*id.kind),
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet") | ("batch", "Job" | "CronJob")
    )
}

/// The pod that a workload's controller asks for. It has no name yet.
fn pod_of(id: &ObjectId, workload: &Node) -> Option<Node> {
    if !is_workload(id) {
        return None;
    }
    let mut pod = pod_template(workload).filter(|template| template.is_map())?.clone();
    pod.set("apiVersion", Node::string("v1", pod.origin));
    pod.set("kind", Node::string("Pod", pod.origin));
    if !pod.get("metadata").is_some_and(Node::is_map) {
        pod.set("metadata", Node::map(Vec::new(), pod.origin));
    }
    Some(pod)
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
    rule.items_at(&[key]).iter().any(|it| it.text() == value || matches!(it.text(), "*" | "*/*"))
}

/// Whether a rule has the object's group and resource.
fn names(rule: &Node, id: &ObjectId) -> bool {
    let kind = id.kind.to_lowercase();
    let plurals = [format!("{kind}s"), format!("{kind}es"), format!("{}ies", kind.trim_end_matches('y'))];
    lists(rule, "apiGroups", &id.group)
        && plurals.iter().any(|plural| lists(rule, "resources", plural))
        && (rule.items_at(&["resourceNames"]).is_empty() || lists(rule, "resourceNames", &id.name))
}

impl Request<'_> {
    /// Whether a text asks for what is filled in on the way to the policy.
    fn is_beyond_knowing(&self, text: &str) -> bool {
        let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
        // A controller always adds a label, so only what asks for one label by name is known.
        const ALL_LABELS: [&str; 3] = ["labels.size", "labels.exists", "size(object.metadata.labels"];
        mentions(&FROM_DEPLOYERS)
            || self.id.kind == "Pod" && mentions(&ADDED_TO_PODS)
            || self.is_from_template
                && (mentions(&FROM_CONTROLLERS)
                    || self.object.at(&["metadata", "labels"]).is_none() && mentions(&["labels"])
                    || mentions(&ALL_LABELS))
    }

    fn broken_validation<'p>(&self, policy: &Placed<'p>, input: &PolicyInput) -> Option<&'p Node> {
        let terms = &policy.thing.facts;
        let holds = |entry: &Node| {
            let expression = inlined(entry.text_at(&["expression"]), terms.list("variables"))?;
            if self.is_beyond_knowing(&expression) { None } else { input.holds(&expression) }
        };
        if !terms.list("matchConditions").iter().all(|condition| holds(condition) == Some(true)) {
            return None;
        }
        terms.list("validations").iter().find(|it| holds(it) == Some(false))
    }

    /// Whether it is sure to match, be it created or updated.
    fn is_matched_by(&self, matcher: &Node) -> bool {
        let version = self.object.text_at(&["apiVersion"]).rsplit('/').next().unwrap_or_default();
        let is_sure = |rule: &Node| {
            names(rule, &self.id)
                && lists(rule, "apiVersions", version)
                && lists(rule, "operations", "CREATE")
                && (self.is_from_template || lists(rule, "operations", "UPDATE"))
                && rule.text_at(&["scope"]) != if self.is_cluster_scoped { "Namespaced" } else { "Cluster" }
        };
        let rules = matcher.items_at(&["resourceRules"]);
        let own = self.object.entries_at(&["metadata", "labels"]);
        let own = Vec::from_iter(own.iter().map(|it| Text::from(format!("{}={}", it.key, it.value.text()))));
        let is_in_namespace = |selector: &Node| {
            selector.is_blank()
                || self.is_cluster_scoped && self.id.kind != "Namespace"
                || self.namespace_labels.as_ref().is_some_and(|it| selects(selector, it))
        };
        let is_selected = |selector: &Node| {
            let mut keys = selector.items_at(&["matchExpressions"]).iter().map(|it| it.text_at(&["key"]));
            selects(selector, &own) && !keys.any(|key| self.is_beyond_knowing(key))
        };
        (rules.is_empty() || rules.iter().any(is_sure))
            && !matcher.items_at(&["excludeResourceRules"]).iter().any(|rule| names(rule, &self.id))
            && matcher.get("objectSelector").is_none_or(is_selected)
            && matcher.get("namespaceSelector").is_none_or(is_in_namespace)
    }
}
