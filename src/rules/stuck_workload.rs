//! A workload runs, but cannot roll out, scale or be drained.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cluster::{ClusterView, PODS, Placed};
use super::{Check, Diagnostic, Rule, Severity};
use crate::baseline::ObjectId;
use crate::gitops::{Delivery, Existing};
use crate::yaml::Node;

pub const RULE: Rule = Rule {
    name: "stuck-workload",
    default: Some(Severity::Error),
    documentation: include_str!("stuck_workload.md"),
    checks: &[Check::Cluster(claims), Check::Cluster(budgets), Check::Cluster(autoscalers)],
};

/// Volumes of such classes pin their pods to one node, or attach to none.
const UNATTACHED_CLASSES: [&str; 5] = ["local", "hostpath", "nfs", "topolvm", "manual"];

/// A number, or a percentage of `total`.
fn amount(value: &Node, total: i64, round: fn(f64) -> f64) -> Option<i64> {
    match value.text().strip_suffix('%') {
        Some(percent) => Some(round(percent.parse::<f64>().ok()? * total as f64 / 100.0) as i64),
        None => value.as_i64(),
    }
}

/// The pods that an autoscaler scales.
fn scaled<'a>(view: &ClusterView<'a>, scaler: &Placed<'a>) -> Option<Placed<'a>> {
    let target = scaler.thing.facts.get("scaleTargetRef")?;
    let kind = target.get("kind").map_or("Deployment", Node::text);
    let mut named = view.index.named(PODS, target.text_at(&["name"])).iter();
    named.find(|it| it.namespace == scaler.namespace && it.thing.facts.text_at(&["kind"]) == kind).copied()
}

/// Whether the change creates the object, or edits this fact of it.
fn is_news<'a>(view: &ClusterView<'a>, placed: &Placed<'a>, fact: &str) -> bool {
    view.is_created(placed)
        || view.before(placed).is_some_and(|old| old.facts.get(fact) != placed.thing.facts.get(fact))
}

fn claims(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    for pods in view.applied(PODS) {
        let (facts, Some(replicas)) = (&pods.thing.facts, pods.thing.replicas()) else { continue };
        for name in facts.list("volumes").iter().filter_map(|it| it.at(&["persistentVolumeClaim", "claimName"])) {
            let Some(claim) = view.only("PersistentVolumeClaim", name.text(), Some(pods.namespace)) else { continue };
            let [mode] = claim.thing.facts.list("accessModes") else { continue };
            let diagnostic = |message: String| pods.diagnostic(&RULE, message).identified_by(name.text());
            let class = claim.thing.facts.text_at(&["storageClassName"]);
            // The default class is often a local one, so that is told only by the change that brings it about.
            let may_attach = !class.is_empty() || ["strategy", "volumes"].iter().any(|fact| is_news(view, &pods, fact));
            let may_change_node = may_attach
                && ["nodeName", "nodeSelector", "affinity"].iter().all(|key| facts.get(key).is_none_or(Node::is_blank))
                && !UNATTACHED_CLASSES.iter().any(|word| class.contains(word))
                && claim.thing.facts.get("volumeName").is_none();
            let diagnostic = match mode.text() {
                "ReadWriteOncePod" if replicas > 1 => diagnostic(format!(
                    "only one of its {replicas} pods can have {}, so the others are never scheduled",
                    claim.thing.id
                ))
                .at(facts.get("replicas").unwrap_or(name).origin, "more than one pod")
                .help("Run one replica, or give each pod its own claim with a StatefulSet's `volumeClaimTemplates`."),
                "ReadWriteOnce" | "ReadWriteOncePod"
                    if replicas == 1 && surges(facts) && (may_change_node || mode.text() == "ReadWriteOncePod") =>
                {
                    diagnostic(format!(
                        "a rollout keeps the old pod, which holds {}, so a new one on another node never starts",
                        claim.thing.id
                    ))
                    .at(name.origin, "the old and the new pod both need this")
                    .help("Set `strategy: {type: Recreate}`.")
                    .dated_by_its_files()
                    .severity(Severity::Warning)
                }
                _ => continue,
            };
            found.push((pods.owner, diagnostic.at(mode.origin, "it has one user at a time")));
            // One remedy serves all its claims.
            break;
        }
    }
    found
}

/// Whether a Deployment of one pod keeps that until the next is ready.
fn surges(facts: &Node) -> bool {
    let setting = |key: &str, round| facts.at(&["strategy", "rollingUpdate", key]).map(|it| amount(it, 1, round));
    facts.text_at(&["kind"]) == "Deployment"
        && facts.text_at(&["strategy", "type"]) != "Recreate"
        && setting("maxUnavailable", f64::floor).is_none_or(|it| it == Some(0))
        && setting("maxSurge", f64::ceil).is_none_or(|it| it.is_some_and(|it| it > 0))
}

fn budgets(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let (mut found, budgets) = (Vec::new(), Vec::from_iter(view.applied("PodDisruptionBudget")));
    if budgets.is_empty() {
        return found;
    }
    let key = |pods: &Placed<'_>| std::ptr::from_ref(pods.thing);
    let scalers = view.all("HorizontalPodAutoscaler").chain(view.all("ScaledObject"));
    let autoscaled = FxHashSet::from_iter(scalers.filter_map(|it| scaled(view, &it)).map(|pods| key(&pods)));
    let mut covered = FxHashMap::default();
    for budget in budgets {
        let facts = &budget.thing.facts;
        let Some(selector) = facts.get("selector") else { continue };
        let selected = view.pods_selected(budget.namespace, selector);
        let warning = |message: String| budget.diagnostic(&RULE, message).severity(Severity::Warning);
        let shared = selected.iter().find_map(|pods| {
            Some((pods, *covered.entry(key(pods)).or_insert(budget)))
                .filter(|(_, it)| it.thing.id.name != budget.thing.id.name)
        });
        if let Some((pods, other)) = shared {
            let message =
                format!("{} covers the pods of {} too, so none can be evicted", other.thing.id, pods.thing.subject());
            let diagnostic = warning(message)
                .identified_by(&other.thing.id)
                .at(selector.origin, "this selects them")
                .at(other.thing.origin, "so does this");
            found.push((budget.owner, diagnostic.help("Leave each pod to one budget.")));
            continue;
        }
        let count = |pods: &Placed<'_>| if autoscaled.contains(&key(pods)) { None } else { pods.thing.replicas() };
        let Some(total) = selected.iter().map(count).sum::<Option<i64>>().filter(|total| *total > 0) else { continue };
        // `maxUnavailable: 0` says outright that no eviction is wanted.
        let (Some(least), None) = (facts.get("minAvailable"), facts.get("maxUnavailable")) else { continue };
        // Teams keep a lone pod from eviction on purpose, so that is told only by the change that brings it about.
        if total == 1 && !is_news(view, &budget, "minAvailable") && !is_news(view, &selected[0], "replicas") {
            continue;
        }
        if amount(least, total, f64::ceil).is_some_and(|least| least >= total) {
            let pods = selected[0].thing;
            let message = format!("it lets no pod of {} be evicted, so their nodes cannot be drained", pods.subject());
            let diagnostic = warning(message).at(least.origin, "this many must stay");
            let diagnostic = diagnostic
                .at(pods.facts.get("replicas").map_or(pods.origin, |it| it.origin), format!("there are {total}"));
            found.push((budget.owner, diagnostic.help("Run one more replica, or write `maxUnavailable: 1`.")));
        }
    }
    found
}

fn autoscalers(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let (mut found, defaults) = (Vec::new(), view.by_namespace("LimitRange"));
    for scaler in view.applied("HorizontalPodAutoscaler") {
        let Some(pods) = scaled(view, &scaler).filter(|pods| view.members[pods.owner].is_applied) else { continue };
        let warning = |diagnostic: Diagnostic| (pods.owner, diagnostic.severity(Severity::Warning));
        if !defaults.contains_key(pods.namespace) && pods.thing.facts.get("resources").is_none() {
            found.extend(missing_request(&scaler, &pods).map(warning));
        }
        found.extend(restored_replicas(view, &scaler, &pods).map(warning));
    }
    found
}

fn missing_request(scaler: &Placed<'_>, pods: &Placed<'_>) -> Option<Diagnostic> {
    let facts = &pods.thing.facts;
    let sidecars = facts.list("initContainers").iter().filter(|it| it.text_at(&["restartPolicy"]) == "Always");
    let containers = facts.list("containers").iter().chain(sidecars);
    let metrics = scaler.thing.facts.items_at(&["metrics"]).iter().filter_map(|metric| metric.get("resource"));
    let shares = metrics.filter(|it| it.text_at(&["target", "type"]) == "Utilization");
    let mut resources = Vec::from_iter(shares.map(|it| (it.text_at(&["name"]), it.origin)));
    if scaler.thing.facts.get("metrics").is_none() {
        resources.push(("cpu", scaler.thing.origin));
    }
    for (resource, at) in resources {
        let lacks = |container: &&Node| {
            ["requests", "limits"].iter().all(|key| container.at(&["resources", key, resource]).is_none())
        };
        let Some(name) = containers.clone().find(lacks).and_then(|container| container.get("name")) else { continue };
        let message = format!(
            "its container {} requests no {resource}, so {} cannot scale by that",
            name.text(),
            scaler.thing.id
        );
        let diagnostic = pods.diagnostic(&RULE, message).identified_by(format!("{} {resource}", name.text()));
        let diagnostic =
            diagnostic.at(name.origin, "this has no request").at(at, "this measures a share of the requests");
        return Some(
            diagnostic.help(format!("Give every container `resources.requests.{resource}`.")).dated_by_its_files(),
        );
    }
    None
}

fn restored_replicas<'a>(view: &ClusterView<'a>, scaler: &Placed<'a>, pods: &Placed<'a>) -> Option<Diagnostic> {
    let (replicas, member) = (pods.thing.facts.get("replicas")?, &view.members[pods.owner]);
    let delivery = &member.deployer?.delivery;
    let restores = match delivery {
        Delivery::Flux(_) => true,
        Delivery::ArgoCd(_) => delivery.controller().restores_missing_objects(),
        _ => false,
    };
    // With none, an autoscaler leaves the workload alone.
    if !restores
        || replicas.as_i64() == Some(0)
        || scaler.thing.facts.get("maxReplicas") == Some(replicas)
            && scaler.thing.facts.get("minReplicas") == Some(replicas)
    {
        return None;
    }
    let objects = (view.objects)(member);
    let object = &objects.iter().find(|it| ObjectId::of(&it.node).to_string() == pods.thing.subject())?.node;
    let mut scaled = object.clone();
    scaled.get_mut("spec")?.set("replicas", Node::plain("-1", replicas.origin));
    let controller = delivery.controller();
    let is_ignored =
        controller.ignored_fields(object).is_some_and(|it| it.may_be_more || it.restore(&scaled, object) == *object);
    if is_ignored || controller.skips(object, Existing::Something).is_some() {
        return None;
    }
    let message = format!("its deployer keeps resetting `replicas`, which {} sets too", scaler.thing.id);
    let diagnostic = pods.diagnostic(&RULE, message).identified_by("replicas").at(replicas.origin, "this is restored");
    let help = "Remove `replicas`, and leave the number to the autoscaler.";
    Some(diagnostic.at(scaler.thing.origin, "this scales it").help(help))
}
