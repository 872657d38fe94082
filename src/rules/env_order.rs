use rustc_hash::{FxHashMap, FxHashSet};

use super::linter::RuleContext;
use super::{Check, Diagnostic, PatchEdit, Rule, Severity};
use crate::patch::Remark;
use crate::render::{Author, Resource};
use crate::yaml::{Node, Origin, Path, Step};

pub const RULE: Rule = Rule {
    name: "env-order",
    default: Some(Severity::Warning),
    documentation: include_str!("env_order.md"),
    checks: &[Check::Resource(check)],
};

/// The names in `$(NAME)`, which `$$` escapes.
fn references(value: &str) -> impl Iterator<Item = &str> {
    value.split("$$").flat_map(|part| part.split("$(").skip(1)).filter_map(|rest| Some(rest.split_once(')')?.0))
}

fn check(resource: &Resource, context: &mut RuleContext<'_>) {
    // For each reordered `env`, who last placed each variable in it.
    let mut placed: FxHashMap<&Path, FxHashMap<&str, (&Author, Origin)>> = FxHashMap::default();
    for edit in &resource.history {
        for remark in &edit.journal.remarks {
            let Remark::Reordered { list, .. } = remark else { continue };
            if list.0.last().and_then(Step::as_key) != Some("env") {
                continue;
            }
            for write in &edit.journal.writes {
                if let Some([Step::Item(item), ..]) = write.path.0.strip_prefix(&list.0[..])
                    && let Some((_, name)) = item.keys.first()
                {
                    placed.entry(list).or_default().insert(name.as_str(), (&*edit.author, write.origin));
                }
            }
        }
    }
    for (list, placers) in placed {
        let variables = resource.node.follow(&list.0).map_or(&[][..], Node::items);
        let mut defined = FxHashSet::default();
        for (position, variable) in variables.iter().enumerate() {
            let name = variable.text_at(&["name"]);
            defined.insert(name);
            let mut pending = references(variable.text_at(&["value"])).filter(|other| !defined.contains(other));
            let later =
                pending.find_map(|other| variables[position..].iter().find(|later| later.text_at(&["name"]) == other));
            let Some((later, (author, origin))) = later.zip(placers.get(name)) else { continue };
            let other = later.text_at(&["name"]);
            let diagnostic = Diagnostic::new(
                &RULE,
                resource.id.to_string(),
                format!("in {list}, {name} comes before {other}, so its `$({other})` is not expanded"),
            )
            .identified_by(format!("{list} {name} {other}"))
            .advises(PatchEdit::by_author(author, format!("write `- name: {other}` above {name}")))
            .at(*origin, "the patch puts this in front")
            .at(later.origin, "this is defined too late")
            .help(format!(
                "a merge patch's variables go first, in its order: write `- name: {other}` above {name} in the patch"
            ));
            context.add(diagnostic.symptom_of(author));
        }
    }
}
