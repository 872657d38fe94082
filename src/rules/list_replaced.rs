use super::linter::{LayerView, RuleContext, explained_paths};
use super::losses::{Fate, compare, restates};
use super::{Check, Diagnostic, Remedy, Rule, Severity};
use crate::patch::WriteKind;
use crate::render::Role;
use crate::text;
use crate::yaml::{Node, Path, Step};

pub const RULE: Rule = Rule {
    name: "list-replaced",
    default: Some(Severity::Warning),
    documentation: include_str!("list_replaced.md"),
    check: Check::Layer(check),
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

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for (act, touch) in view.touches().filter(|(act, _)| act.author.role == Role::MergePatch && !view.layer.partial) {
        for write in touch.edit.journal.writes.iter().filter(|write| write.kind == WriteKind::Set) {
            let Some((before, after)) = write.before.as_ref().zip(write.after.as_ref()) else { continue };
            // An empty list is a plain order to clear it.
            if !holds_named_objects(before)
                || after.is_blank()
                || only_renames(before, after)
                || explained_paths(act, touch).contains(&write.path)
            {
                continue;
            }
            let is_clash = view
                .clashes
                .iter()
                .any(|clash| std::ptr::eq(clash.second.act, act) && clash.second.path.0.starts_with(&write.path.0));
            let mut lost: Vec<(Path, &Node)> = Vec::new();
            compare(before, Some(after), &mut Vec::new(), &mut |below, fate| {
                // Inside an element, a list of scalars that the patch spells differently is just a new value.
                let is_new_value = below.len() > 1 && matches!(below.last(), Some(Step::Item(_)));
                if let Fate::Lost { was, now: None } = fate
                    && !(is_new_value && was.get("name").is_none())
                {
                    lost.push((Path(below.to_vec()), was));
                }
            });
            let Some((_, first)) = lost.first().filter(|_| !is_clash) else { continue };
            let names = text::list(lost.iter().map(|(path, _)| path.to_string()), 4);
            let source = context
                .place_of(first.origin)
                .map(|_| format!(", which {} had added", context.file_of(first.origin)))
                .unwrap_or_default();
            let diagnostic = Diagnostic::new(&RULE, touch.id.to_string(), format!("{} is replaced whole, which loses {names}", write.path))
                .identified_by(write.path.to_string())
                .with_values(lost.iter().map(|(_, value)| *value))
                .advises(Remedy::new(act, "restate what is lost"))
                .at(write.origin, "this list has no merge key, so it is not merged")
                .at(first.origin, "this is lost")
                .help(format!("restate what is lost{source}; or change one element with a JSON patch; or give the list a merge key with `openapi`"));
            context.add(diagnostic.by(&act.author));
        }
    }
}
