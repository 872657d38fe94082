//! The server takes a workload whose pods the kubelet cannot start.

use std::sync::LazyLock;

use regex::Regex;

use super::cluster::{ClusterView, PODS, Placed, Thing, pod_template};
use super::support::slips::is_slip;
use super::{Check, Diagnostic, Proposal, Rule, Severity};
use crate::baseline::ObjectId;
use crate::plan::stem;
use crate::text::{is_placeholder, markup};
use crate::yaml::Node;

pub const RULE: Rule = Rule {
    name: "unstartable-pod",
    default: Some(Severity::Error),
    documentation: include_str!("unstartable_pod.md"),
    checks: &[Check::Cluster(own_faults), Check::Cluster(sub_paths), Check::Cluster(sealed_secrets)],
};

/// A host, a path in lower case, a tag and a digest.
static IMAGE: LazyLock<Regex> = LazyLock::new(|| {
    let (host, part) = (r"([a-zA-Z0-9.-]+|\[[0-9a-fA-F:]+\])(:[0-9]+)?/", r"[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*");
    let (tag, digest) = (r":[a-zA-Z0-9_][a-zA-Z0-9_.-]*", r"@[a-zA-Z][a-zA-Z0-9+._-]*:[0-9a-fA-F]{32,}");
    Regex::new(&format!("^({host})?{part}(/{part})*({tag})?({digest})?$")).expect("a constant")
});

/// What is wrong with an object's pods by themselves.
pub(super) fn faults_of(object: &Node) -> Vec<Diagnostic> {
    let Some(pod) = pod_template(object).and_then(|template| template.get("spec")) else { return Vec::new() };
    let (id, mut found) = (ObjectId::of(object), Vec::new());
    for container in pod.items_at(&["containers"]).iter().chain(pod.items_at(&["initContainers"])) {
        let name = container.text_at(&["name"]);
        let fault = |field: &str, value: &Node, message: String, label: &str| {
            let diagnostic = Diagnostic::new(&RULE, id.to_string(), format!("its container {name} {message}"));
            diagnostic.identified_by(format!("{name} {field}")).with_values([value]).at(value.origin, label)
        };
        if let Some(image) = container.get("image").filter(|image| is_malformed(image.text())) {
            let help = match image.text().contains(":sha256:") {
                true => "A digest follows `@`. In kustomize's `images`, give it as `digest`, and not as `newTag`.",
                false => "Write it as `host/path:tag` or `host/path@digest`, with the path in lower case.",
            };
            let message = "has an image that does not parse, so the pod stays at InvalidImageName".to_owned();
            found.push(fault("image", image, message, "this is no image's name").help(help));
        }
        if let Some(limit) = container.at(&["resources", "limits", "memory"])
            && let Some(number) =
                limit.text().strip_suffix('m').filter(|it| it.parse::<f64>().is_ok_and(|it| it > 0.0 && it < 1e6))
        {
            let message = format!("may use {number} thousandths of a byte of memory, so it cannot start");
            let meant = format!("{number}Mi");
            let diagnostic =
                fault("memory", limit, message, "`m` is for thousandths").help(format!("Did you mean `{meant}`?"));
            found.push(diagnostic.proposes([Proposal::respelling(limit.origin, limit.text(), &meant)]));
        }
        let setting = |key| {
            [container, pod].into_iter().find_map(|it| it.at(&["securityContext", key]).filter(|it| !it.is_null()))
        };
        if let (Some(user), Some(ban)) = (setting("runAsUser"), setting("runAsNonRoot"))
            && (user.as_i64(), ban.as_bool()) == (Some(0), Some(true))
        {
            let message = "runs as user 0 under `runAsNonRoot`, so the kubelet refuses it".to_owned();
            let diagnostic = fault("runAsUser", user, message, "this is root").at(ban.origin, "this forbids root");
            found.push(
                diagnostic.help("Give it another user, or set `runAsNonRoot: false` in its own `securityContext`."),
            );
        }
        for probe in ["startupProbe", "readinessProbe"] {
            let Some(port) = ["httpGet", "tcpSocket"].iter().find_map(|way| container.at(&[probe, way, "port"])) else {
                continue;
            };
            let names = Vec::from_iter(container.items_at(&["ports"]).iter().filter_map(|it| it.get("name")));
            let is_name = port.text().starts_with(char::is_lowercase);
            if !is_name || names.iter().any(|name| name.text() == port.text() || markup(name.text()).is_some()) {
                continue;
            }
            let message = format!("has no port `{}` for its {probe}, so the pod is never ready", port.text());
            let mut diagnostic = fault(probe, port, message, "named here")
                .help("Name one of the container's own ports, or give a number.");
            if let [only] = names[..] {
                let correction = Proposal::respelling(port.origin, port.text(), only.text());
                diagnostic = diagnostic.at(only.origin, "its port is called this").proposes([correction]);
            }
            found.push(diagnostic);
        }
    }
    found
}

/// A pipeline or a webhook may fill in what is blank, has markup, or is a word in capitals.
fn is_malformed(image: &str) -> bool {
    let is_shouted = |word: &str| word.len() > 2 && word.chars().all(|c| c.is_ascii_uppercase() || "_-".contains(c));
    !IMAGE.is_match(image)
        && !image.trim().is_empty()
        && !image.contains(['$', '{', '<', '%', '#', '['])
        && !image.starts_with("ko://")
        && !image.split(['/', ':', '@']).any(|word| is_shouted(word) || is_placeholder(word))
}

fn own_faults(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let applied = view.members.iter().enumerate().filter(|(_, member)| member.is_applied);
    applied.flat_map(|(owner, it)| it.inventory.faults_of(&RULE).map(move |fault| (owner, fault))).collect()
}

fn sub_paths(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    for pods in view.applied(PODS) {
        for mount in pods.thing.facts.containers().flat_map(|container| container.items_at(&["volumeMounts"])) {
            found.extend(missing_sub_path(view, &pods, mount).map(|diagnostic| (pods.owner, diagnostic)));
        }
    }
    found
}

fn missing_sub_path<'a>(view: &ClusterView<'a>, pods: &Placed<'a>, mount: &Node) -> Option<Diagnostic> {
    let path = mount.get("subPath").filter(|path| !path.text().is_empty() && !path.text().contains(['/', '$']))?;
    let volume = pods.thing.facts.list("volumes").iter().find(|volume| volume.get("name") == mount.get("name"))?;
    let (kind, source, name) = match (volume.get("configMap"), volume.get("secret")) {
        (Some(source), _) => ("ConfigMap", source, source.get("name")?),
        (_, source) => ("Secret", source?, source?.get("secretName")?),
    };
    let holder = view.only(kind, name.text(), Some(pods.namespace))?;
    if source.get("items").is_some() || source.text_at(&["optional"]) == "true" || holder.thing.has_part(path.text()) {
        return None;
    }
    let meant = holder.thing.parts.iter().flatten().find(|key| is_slip(path.text(), key));
    // A generated one had another name.
    let is_its_former_self = |old: &&Thing| {
        let has_same_stem = || stem(&old.id).zip(stem(&holder.thing.id)).is_some_and(|(old, new)| old.name == new.name);
        old.id.kind == kind && (old.id.name == name.text() || has_same_stem())
    };
    let was_there = view.turnover.former.iter().filter(is_its_former_self).any(|old| old.has_part(path.text()));
    let message = format!(
        "it mounts the key `{}`, which {} lacks, so it gets an empty folder for that file",
        path.text(),
        holder.thing.id
    );
    let diagnostic = pods.diagnostic(&RULE, message).identified_by(format!("subPath {}", path.text()));
    let diagnostic = diagnostic.at(path.origin, "named here").at(holder.thing.origin, "this has no such key");
    if let Some(meant) = meant {
        let correction = Proposal::respelling(path.origin, path.text(), meant);
        return Some(diagnostic.help(format!("Did you mean `{meant}`?")).proposes([correction]));
    }
    // Without either sign, the program may do without the file.
    let severity = if was_there { Severity::Error } else { Severity::Warning };
    Some(diagnostic.help("Give the key and the `subPath` one name.").severity(severity))
}

fn sealed_secrets(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    let former = Vec::from_iter(
        view.turnover.former.iter().chain(&view.turnover.spared).filter(|it| it.id.kind == "SealedSecret"),
    );
    for sealed in view.applied("SealedSecret").filter(|it| !former.is_empty() && view.is_created(it)) {
        let (id, facts) = (&sealed.thing.id, &sealed.thing.facts);
        let has_scope = |scope: &str| {
            let key = &format!("sealedsecrets.bitnami.com/{scope}");
            [facts.text_at(&[key]), facts.text_at(&["template", "metadata", "annotations", key])].contains(&"true")
        };
        let Some(data) = facts.get("encryptedData").filter(|data| !data.is_blank()) else { continue };
        let Some(old) = former.iter().find(|old| old.facts.get("encryptedData") == Some(data)) else { continue };
        // kubeseal notes what it sealed for. If that is unedited and names the new place, the move mends a mistake.
        let moves = |key: &str, old_value: &str, new: &str| {
            !new.is_empty()
                && !old_value.is_empty()
                && old_value != new
                && old.facts.text_at(&["template", "metadata", key]) != new
        };
        let is_moved = moves("namespace", &old.id.namespace, sealed.namespace)
            || !has_scope("namespace-wide") && moves("name", &old.id.name, &id.name);
        if is_moved && !has_scope("cluster-wide") {
            let message = "it gets another name or namespace with the same ciphertext, so it no longer opens";
            let diagnostic =
                sealed.diagnostic(&RULE, message).at(sealed.thing.origin, "this was sealed for its old place");
            found.push((sealed.owner, diagnostic.help("Seal it again with kubeseal, for the new name and namespace.")));
        }
    }
    found
}
