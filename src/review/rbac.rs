//! What a role or a binding newly grants.

use std::collections::BTreeMap;

use super::{AttentionKind, Concern, Trait, gained, quoted, walk_entries};
use crate::baseline::ObjectId;
use crate::text::without_credentials;
use crate::yaml::{Node, Origin};

/// These are named first, since each can lead to all other powers.
const WEIGHTY: [&str; 8] =
    ["*", "secrets", "clusterroles", "clusterrolebindings", "roles", "rolebindings", "pods/exec", "nodes/proxy"];

pub(super) fn concern(id: &ObjectId, before: Option<&Node>, after: &Node) -> Option<Concern> {
    if let Some(change) = before.and_then(|before| new_account(id, before, after)) {
        return Some(change);
    }
    if id.group != "rbac.authorization.k8s.io" && !id.is("argoproj.io", "AppProject") {
        return None;
    }
    let (verb, gains) = if id.kind == "AppProject" {
        ("allows", gained(before, after, permissions))
    } else if id.kind.ends_with("Binding") {
        ("gives", gained(before, after, grantees))
    } else {
        (if before.is_some() { "gains" } else { "is new, and grants" }, role_gains(before, after))
    };
    Concern::of_gains(id, AttentionKind::WiderRbac, verb, &gains)
}

/// What another account may do is not known from the workload.
fn new_account(id: &ObjectId, before: &Node, after: &Node) -> Option<Concern> {
    let [old, new] = [before, after].map(|object| {
        let mut account = None;
        walk_entries(object, &mut |_, key, value| {
            if key == "serviceAccountName" && !matches!(value.text(), "" | "default") {
                account = Some(value);
            }
        });
        account
    });
    let new = new.filter(|new| old != Some(new))?;
    Some(Concern::about(id, AttentionKind::WiderRbac, &format!("runs as ServiceAccount `{}`", new.text()), new.origin))
}

/// What an Argo CD project lets its Applications do.
fn permissions(project: &Node) -> Vec<Trait> {
    let mut found = Vec::new();
    for (list, noun) in
        [("sourceRepos", "source"), ("destinations", "destination"), ("clusterResourceWhitelist", "kind")]
    {
        for entry in project.items_at(&["spec", list]) {
            let mut parts = Vec::new();
            entry.walk(&mut |node| parts.extend(node.as_str().map(without_credentials)));
            found.push((format!("the {noun} `{}`", parts.join(" ").trim()), entry.origin));
        }
    }
    found
}

fn grantees(binding: &Node) -> Vec<Trait> {
    let (role, mut found) = (binding.text_at(&["roleRef", "name"]), Vec::new());
    // A Role and a ClusterRole may have one name.
    let role = format!("{} `{role}`", binding.text_at(&["roleRef", "kind"]));
    for grantee in binding.items_at(&["subjects"]) {
        let name = match grantee.text_at(&["namespace"]) {
            "" => grantee.text_at(&["name"]).to_owned(),
            namespace => format!("{namespace}/{}", grantee.text_at(&["name"])),
        };
        found.push((format!("{role} to {} `{name}`", grantee.text_at(&["kind"])), grantee.origin));
    }
    found
}

fn texts<'a>(rule: &'a Node, key: &str) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
    rule.items_at(&[key]).iter().map(Node::text)
}

fn lists(rule: &Node, key: &str, wanted: &str) -> bool {
    texts(rule, key).any(|own| own == wanted || own == "*")
}

/// Whether `old` has every object that `new` is for.
fn covers_names(old: &Node, new: &Node) -> bool {
    let (known, wanted) = (old.items_at(&["resourceNames"]), new.items_at(&["resourceNames"]));
    known.is_empty() || !wanted.is_empty() && wanted.iter().all(|name| known.contains(name))
}

/// What a role has of one resource or URL.
struct Gain<'a> {
    verbs: Vec<&'a str>,
    had_some: bool,
    /// That of the first rule that adds to it.
    origin: Origin,
}

fn role_gains(before: Option<&Node>, after: &Node) -> Vec<Trait> {
    let old_rules = before.map_or(&[][..], |role| role.items_at(&["rules"]));
    let mut gains: BTreeMap<&str, Gain<'_>> = BTreeMap::new();
    for rule in after.items_at(&["rules"]).iter().filter(|rule| !old_rules.contains(rule)) {
        let mut targets = Vec::from_iter(texts(rule, "nonResourceURLs").map(|url| (None, "nonResourceURLs", url)));
        for group in texts(rule, "apiGroups") {
            targets.extend(texts(rule, "resources").map(|resource| (Some(group), "resources", resource)));
        }
        for (group, key, target) in targets {
            let is_about_it =
                |old: &&Node| lists(old, key, target) && group.is_none_or(|group| lists(old, "apiGroups", group));
            let earlier = Vec::from_iter(old_rules.iter().filter(is_about_it));
            for verb in texts(rule, "verbs") {
                if earlier.iter().any(|old| lists(old, "verbs", verb) && covers_names(old, rule)) {
                    continue;
                }
                let gain =
                    gains.entry(target).or_insert(Gain { verbs: Vec::new(), had_some: false, origin: rule.origin });
                if !gain.verbs.contains(&verb) {
                    gain.verbs.push(verb);
                }
                gain.had_some |= !earlier.is_empty();
            }
        }
    }
    let mut gains = Vec::from_iter(gains);
    gains.sort_by_key(|(target, _)| WEIGHTY.iter().position(|it| it == target).unwrap_or(usize::MAX));
    let mut found = Vec::new();
    for (target, gain) in gains {
        let words = if gain.had_some { format!("{} on `{target}`", quoted(gain.verbs)) } else { format!("`{target}`") };
        found.push((words, gain.origin));
    }
    found.extend(gained(before, after, aggregations));
    found
}

/// The roles that it takes rules from, or gives its own to.
fn aggregations(role: &Node) -> Vec<Trait> {
    let mut found = Vec::new();
    for selector in role.items_at(&["aggregationRule", "clusterRoleSelectors"]) {
        let mut terms = Vec::new();
        selector.walk(&mut |node| {
            for entry in node.entries().iter().filter(|entry| entry.value.is_scalar()) {
                terms.push(format!("{}={}", entry.key, entry.value.text()));
            }
            terms.extend(node.items().iter().filter(|item| item.is_scalar()).map(|item| item.text().to_owned()));
        });
        found.push((format!("the rules of roles with `{}`", terms.join(",")), selector.origin));
    }
    for label in role.entries_at(&["metadata", "labels"]) {
        if let Some((_, other)) = label.key.split_once("aggregate-to-")
            && label.value.text() != "false"
        {
            found.push((format!("a share in the role `{other}`"), label.value.origin));
        }
    }
    found
}
