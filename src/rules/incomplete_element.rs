use super::linter::RuleContext;
use super::support::near_miss::is_typo;
use super::{Check, Diagnostic, PatchEdit, Proposal, Rule, Severity};
use crate::patch::WriteKind;
use crate::render::{Author, Resource, Role};
use crate::schema::kustomize::PatchSchema;
use crate::yaml::{Node, Path, Step};

pub const RULE: Rule = Rule {
    name: "incomplete-element",
    default: Some(Severity::Error),
    documentation: include_str!("incomplete_element.md"),
    checks: &[Check::Resource(check)],
};

const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];

/// What the API server demands of an element of each keyed list, beyond its key.
fn required(list: &str) -> &'static [&'static str] {
    match list {
        "containers" | "initContainers" => &["image"],
        "volumeMounts" | "volumeDevices" => &["name"],
        "webhooks" => &["clientConfig", "admissionReviewVersions", "sideEffects"],
        "topologySpreadConstraints" => &["maxSkew", "whenUnsatisfiable"],
        "ownerReferences" => &["apiVersion", "kind", "name"],
        _ => &[],
    }
}

fn check(resource: &Resource, context: &mut RuleContext<'_>) {
    // OpenShift fills in the image of a container that has a trigger.
    if resource.node.at(&["metadata", "annotations", "image.openshift.io/triggers"]).is_some()
        || resource.id.version().contains("beta") && resource.id.kind.ends_with("WebhookConfiguration")
    {
        return;
    }
    let is_builtin = PatchSchema::builtin().shape_of(&resource.node).is_known();
    for edit in resource.history.iter().filter(|edit| edit.author.role == Role::MergePatch) {
        for write in edit.journal.writes.iter().filter(|write| write.before.is_none()) {
            match &write.after {
                Some(element) if write.kind == WriteKind::Insert => {
                    judge(resource, &edit.author, &write.path, element, context)
                }
                Some(list) if is_builtin => {
                    for (index, element) in list.items().iter().enumerate() {
                        let path = write.path.join(Step::item(element, index, &[]));
                        judge(resource, &edit.author, &path, element, context);
                    }
                }
                _ => {}
            }
        }
    }
}

fn judge(resource: &Resource, author: &Author, path: &Path, added: &Node, context: &mut RuleContext<'_>) {
    let [holder @ .., Step::Key(list), Step::Item(item)] = path.0.as_slice() else { return };
    let wanted = required(list);
    if wanted.is_empty() {
        return;
    }
    let (Some(element), Some(holder)) = (resource.node.follow(&path.0), resource.node.follow(holder)) else { return };
    let Some(field) = wanted.iter().find(|field| element.get(field).is_none_or(Node::is_null)) else { return };
    let (key, name) = item.keys.first().map_or(("name", ""), |(key, name)| (key.as_str(), name.as_str()));
    let names_in = |list: &str| {
        holder.items_at(&[list]).iter().filter(|other| other.get(field).is_some()).map(|other| other.text_at(&[key]))
    };
    let other_list = CONTAINER_LISTS
        .into_iter()
        .find(|other| CONTAINER_LISTS.contains(&list.as_str()) && names_in(other).any(|other| other == name));
    let help = match (other_list, names_in(list).min_by_key(|other| strsim::osa_distance(other, name))) {
        (Some(other), _) => format!("{name} is under `{other}`: move it there in the patch"),
        (None, Some(near)) => {
            format!("to change an existing element, write `{key}: {near}`; to add one, give it `{field}`")
        }
        (None, None) => format!("give it `{field}`"),
    };
    let message = format!("the patch adds {path}, which ends up with no `{field}`");
    let mut diagnostic = Diagnostic::new(&RULE, resource.id.to_string(), message)
        .identified_by(format!("{path} {field}"))
        .with_values([added])
        .advises(PatchEdit::by_author(author, format!("correct the element's `{key}`, or give it `{field}`")));
    let meant = names_in(list).find(|other| is_typo(name, other)).zip(added.get(key));
    diagnostic.proposals.extend(meant.map(|(meant, written)| Proposal::respelling(written.origin, name, meant)));
    let nulls = wanted.iter().filter_map(|field| element.get(field)).filter(|value| value.is_null());
    diagnostic.refused = nulls.chain([element]).map(|value| value.origin).collect();
    // Beside a container of that name in another list, the name is refused too.
    let lists = other_list.into_iter().chain([list.as_str()]).filter_map(|list| holder.get(list));
    let names = lists.flat_map(Node::items).filter_map(|other| other.get(key)).filter(|other| other.text() == name);
    diagnostic.refused.extend(names.map(|name| name.origin));
    context.add(diagnostic.at(added.origin, "this matches no element, so it is added").symptom_of(author).help(help));
}
