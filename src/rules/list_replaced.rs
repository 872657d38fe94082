use super::linter::{LayerView, RuleContext, explained_paths};
use super::support::losses::{Fate, compare, restates};
use super::{Check, Diagnostic, PatchEdit, Rule, Severity};
use crate::patch::{Remark, Write, WriteKind};
use crate::render::{Act, Role, Touch};
use crate::text;
use crate::yaml::{Node, Path, Step};

pub const RULE: Rule = Rule {
    name: "list-replaced",
    default: Some(Severity::Warning),
    documentation: include_str!("list_replaced.md"),
    checks: &[Check::Layer(check), Check::Layer(check_adds)],
};

fn holds_named_objects(list: &Node) -> bool {
    !list.items().is_empty() && list.items().iter().all(|element| !element.text_at(&["name"]).is_empty())
}

/// Several elements, each restated in its place under another name.
fn only_renames(before: &Node, after: &Node) -> bool {
    let is_renamed = |(old, new): (&Node, &Node)| {
        let mut fields = old.clone();
        fields.remove("name").is_some() && !fields.is_blank() && restates(new, &fields)
    };
    before.items().len() > 1
        && before.items().len() == after.items().len()
        && before.items().iter().zip(after.items()).all(is_renamed)
}

/// Lists that are merged in a pod, so that a patch is likely to count on it in a custom resource too.
const MERGED_IN_PODS: [&str; 7] =
    ["containers", "initContainers", "env", "volumes", "volumeMounts", "ports", "imagePullSecrets"];

/// The patch has a substitute for each element that it leaves out, and restates the others in full.
fn is_exchange(write: &Write, before: &Node, after: &Node, lost: &[(Path, &Node)]) -> bool {
    let field = write.path.0.last().and_then(Step::as_key).unwrap_or_default();
    !MERGED_IN_PODS.contains(&field)
        && after.items().len() >= before.items().len()
        && lost.iter().all(|(path, _)| path.0.len() == 1)
}

/// As a scaffold's `icon: [{data: ""}]` is, which waits to be replaced.
fn holds_nothing(node: &Node) -> bool {
    if node.is_scalar() { node.is_null() || node.text().is_empty() } else { node.children().all(holds_nothing) }
}

fn is_list_of_patches(touch: &Touch, path: &Path) -> bool {
    touch.id.group() == "kustomize.toolkit.fluxcd.io" && *path == Path::of_keys(&["spec", "patches"])
}

/// The entries of a Flux Kustomization's `spec.patches` have no names, and are as easily lost. An overlay that has
/// an entry for the same target overrides it; a parent's patch, which is for all its children, never means to.
fn lost_patches<'a>(act: &Act, before: &'a Node, after: &Node) -> Vec<(Path, &'a Node)> {
    let continues = |old: &Node, new: &Node| {
        old.get("target") == new.get("target")
            && (!act.scope.is_deployer || old.text_at(&["patch"]).trim() == new.text_at(&["patch"]).trim())
    };
    let lost =
        before.items().iter().enumerate().filter(|(_, old)| !after.items().iter().any(|new| continues(old, new)));
    lost.map(|(index, old)| (Path(vec![Step::item(old, index, &[])]), old)).collect()
}

fn lost_elements<'a>(before: &'a Node, after: &'a Node) -> Vec<(Path, &'a Node)> {
    let mut lost = Vec::new();
    compare(before, Some(after), &mut Vec::new(), &mut |below, fate| {
        // Inside an element, a list of scalars that the patch spells differently is just a new value.
        let is_new_value = below.len() > 1 && matches!(below.last(), Some(Step::Item(_)));
        if let Fate::Lost { was, now: None } = fate
            && !(is_new_value && was.get("name").is_none())
        {
            lost.push((Path(below.to_vec()), was));
        }
    });
    lost
}

fn is_clash(view: &LayerView<'_>, act: &Act, write: &Write) -> bool {
    view.clashes
        .iter()
        .any(|clash| std::ptr::eq(clash.second.act, act) && clash.second.path.0.starts_with(&write.path.0))
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for (act, touch) in view.touches().filter(|(act, _)| act.author.role == Role::MergePatch && !view.layer.partial) {
        for write in touch.edit.journal.writes.iter().filter(|write| write.kind == WriteKind::Set) {
            let Some((before, after)) = write.before.as_ref().zip(write.after.as_ref()) else { continue };
            // An empty list is a plain order to clear it.
            if !before.is_list() || after.is_blank() || only_renames(before, after) {
                continue;
            }
            let lost = if holds_named_objects(before) {
                let lost = lost_elements(before, after);
                // A parent's patch is for all its children, and knows nothing of their own elements.
                if !act.scope.is_deployer && is_exchange(write, before, after, &lost) {
                    continue;
                }
                lost
            } else if is_list_of_patches(touch, &write.path) {
                lost_patches(act, before, after)
            } else {
                continue;
            };
            let Some((_, first)) = lost.first() else { continue };
            if explained_paths(act, touch).contains(&write.path) || is_clash(view, act, write) {
                continue;
            }
            let names = text::list(lost.iter().map(|(path, _)| path.to_string()), 4);
            let source = match context.place_of(first.origin) {
                Some(_) => format!(", which {} had added", context.file_of(first.origin)),
                None => String::new(),
            };
            let diagnostic = Diagnostic::new(&RULE, touch.id.to_string(), format!("{} is replaced whole, which loses {names}", write.path))
                .identified_by(write.path.to_string())
                .with_values(lost.iter().map(|(_, value)| *value))
                .advises(PatchEdit::new(act, "restate what is lost"))
                .at(write.origin, "this list has no merge key, so it is not merged")
                .at(first.origin, "this is lost")
                .help(format!("restate what is lost{source}; or change one element with a JSON patch; or give the list a merge key with `openapi`"));
            context.add(diagnostic.by(&act.author));
        }
    }
}

/// What the base had under the place of an `add`, and the rest of the patch does not put back.
fn lost_by_add<'a>(touch: &Touch, write: &'a Write, later: &[Write]) -> Vec<(Path, &'a Node)> {
    let Some((before, after)) = write.before.as_ref().zip(write.after.as_ref()) else { return Vec::new() };
    // Whoever restates half of a map knows that it is replaced.
    let restated = before.entries().iter().filter(|entry| after.get(&entry.key) == Some(&entry.value)).count();
    if restated > 0 && restated * 2 >= before.entries().len() {
        return Vec::new();
    }
    let mut lost = lost_elements(before, after);
    lost.retain(|(below, was)| {
        let path = [&write.path.0[..], &below.0].concat();
        let puts_back = |write: &Write| {
            write.path.0.starts_with(&path) || write.after.as_ref().is_some_and(|value| restates(value, was))
        };
        !holds_nothing(was) && touch.start.follow(&path).is_some() && !later.iter().any(puts_back)
    });
    lost
}

fn check_adds(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for (act, touch) in view.touches() {
        for remark in &touch.edit.journal.remarks {
            let Remark::AddedOver { write } = remark else { continue };
            let Some([write, later @ ..]) = touch.edit.journal.writes.get(*write..) else { continue };
            let lost = lost_by_add(touch, write, later);
            let Some((_, first)) = lost.first() else { continue };
            if view.shifts.iter().any(|shift| std::ptr::eq(shift.touch, touch)) || is_clash(view, act, write) {
                continue;
            }
            let names = text::list(lost.iter().map(|(path, _)| path.to_string()), 4);
            let gentler = if write.before.as_ref().is_some_and(Node::is_list) {
                "append each element, with a `path` that ends in `/-`"
            } else {
                "add each key by its own `path`"
            };
            let message = format!("`add` replaces {} whole, which loses {names}", write.path);
            let diagnostic = Diagnostic::new(&RULE, touch.id.to_string(), message)
                .identified_by(write.path.to_string())
                .with_values(lost.iter().map(|(_, value)| *value))
                .advises(PatchEdit::new(act, gentler))
                .at(write.origin, "this exists already, so it is replaced")
                .at(first.origin, "this is lost")
                .help(format!("{gentler}; or, if the loss is meant, write `op: replace`"));
            context.add(diagnostic.by(&act.author));
        }
    }
}
