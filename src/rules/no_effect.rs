use rustc_hash::FxHashMap;

use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Rule, Severity, exclusive_fields};
use crate::patch::{Remark, Write, WriteKind};
use crate::render::{Act, Role, Touch, nearest};
use crate::source::paths;
use crate::yaml::{Origin, Step};

pub const RULE: Rule = Rule {
    name: "no-effect",
    default: Some(Severity::Warning),
    documentation: include_str!("no_effect.md"),
    check: Check::Layer(check),
};

/// Nulls that tools print, and those that clear the way for another field, are not meant to find anything.
fn is_precaution(write: &Write, act: &Act) -> bool {
    let Some((Step::Key(key), parent)) = write.path.0.split_last() else { return false };
    let patch = act.selection.as_ref().and_then(|selection| selection.values.first());
    let beside = patch.and_then(|patch| patch.follow(parent));
    let is_omitted = beside.and_then(|map| map.get(key)?.as_scalar()).is_some_and(|null| null.text.is_empty());
    is_omitted
        || matches!(key.as_str(), "creationTimestamp" | "status")
        || beside.is_some_and(|map| exclusive_fields::rival(parent, map, key).is_some())
}

/// An overlay called `stable-0-12` that sets `stable-0.12` is there to pin the value, whatever its base has today.
fn is_named_for(folder: &str, write: &Write) -> bool {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    write.after.as_ref().is_some_and(|value| !value.text().is_empty() && letters(value.text()) == letters(folder))
}

/// A catalogue's overlay lists the fields that whoever copies it must set, each with an example host.
fn is_blank_to_fill(write: &Write) -> bool {
    let is_image = write.path.0.last().and_then(Step::as_key) == Some("image");
    !is_image && write.after.as_ref().is_some_and(|value| value.text().contains(".example."))
}

fn add(context: &mut RuleContext<'_>, act: &Act, diagnostic: Diagnostic, place: Origin) {
    let unless_useful = is_reusable(act).then_some(place);
    context.add(Diagnostic { unless_useful, ..diagnostic.symptom_of(&act.author) });
}

fn is_reusable(act: &Act) -> bool {
    act.scope.component.is_some() || act.scope.is_deployer || act.author.shared || act.is_from_plugin()
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for (act, _) in view.patches().filter(|(act, _)| act.failure.is_none()) {
        let Some(first) = act.touches.first() else { continue };
        let writes =
            || act.touches.iter().flat_map(|touch| touch.edit.journal.writes.iter().map(move |write| (touch, write)));
        let remarks = || {
            act.touches.iter().flat_map(|touch| touch.edit.journal.remarks.iter().map(move |remark| (touch, remark)))
        };
        let mut deletes: FxHashMap<Origin, Option<(&Touch, &Write)>> = FxHashMap::default();
        for (touch, write) in writes().filter(|(_, write)| write.kind == WriteKind::Delete && write.origin.is_known()) {
            let missed = deletes.entry(write.origin).or_insert(Some((touch, write)));
            *missed = missed.filter(|_| write.before.is_none() && !view.layer.partial);
        }
        let has_effect = view.layer.partial || writes().any(|(_, write)| write.changes_value());
        let changed = writes().filter(|(_, write)| write.kind == WriteKind::Set && write.changes_value());
        for old in changed.filter_map(|(_, write)| write.before.as_ref()) {
            context.mark_useful(old.origin);
        }
        if is_reusable(act) {
            for (origin, missed) in &deletes {
                if missed.is_none() {
                    context.mark_useful(*origin);
                }
            }
            if has_effect {
                context.mark_useful(act.author.body);
            }
        }

        let mut told = false;
        let mut missed: Vec<_> =
            deletes.into_values().flatten().filter(|(_, write)| !is_precaution(write, act)).collect();
        missed.sort_by_key(|(_, write)| write.origin);
        for (touch, write) in missed {
            add(context, act, missed_delete(touch, write), write.origin);
            told = true;
        }
        for (touch, remark) in remarks() {
            if let Remark::IgnoredElement { path, origin } = remark {
                let diagnostic = Diagnostic::new(&RULE, touch.id.to_string(), format!("kustomize drops this edit of {path}"))
                    .at(*origin, "this is ignored")
                    .help("the element has a second key, such as `protocol`, which only one side states: write it here if the base does, and leave it out if the base does");
                add(context, act, diagnostic, *origin);
                told = true;
            }
        }
        let only_tests =
            writes().next().is_none() && remarks().any(|(_, remark)| matches!(remark, Remark::Guarded { .. }));
        let folder = || {
            context
                .place_of(act.scope.origin)
                .map(|place| paths::file_name(paths::parent(&place)).to_owned())
                .unwrap_or_default()
        };
        let is_namesake = || writes().next().is_some() && writes().all(|(_, write)| is_named_for(&folder(), write));
        let is_form = || act.author.role == Role::JsonPatch && writes().any(|(_, write)| is_blank_to_fill(write));
        if !(has_effect || told || only_tests || is_namesake() || is_form()) {
            let mut diagnostic = Diagnostic::new(&RULE, first.id.to_string(), "this patch changes nothing")
                .at(act.author.body, "no effect");
            if let Some(before) = writes().find_map(|(_, write)| write.before.as_ref()) {
                diagnostic = diagnostic.at(before.origin, "the same value is already set here");
                diagnostic.unless_varied =
                    writes().filter_map(|(_, write)| Some(write.before.as_ref()?.origin)).collect();
            }
            add(
                context,
                act,
                diagnostic.help("remove the patch, or correct it if it was meant to change something"),
                act.author.body,
            );
        }
    }
}

fn missed_delete(touch: &Touch, write: &Write) -> Diagnostic {
    let (last, parent) = write.path.0.split_last().map_or((None, &[][..]), |(last, parent)| (Some(last), parent));
    let similar = last.zip(touch.start.follow(parent)).and_then(|(last, parent)| match last {
        Step::Key(key) => {
            nearest(key, parent.entries().iter().map(|entry| entry.key.as_str()).filter(|other| other != key))
        }
        Step::Item(item) => {
            let (field, value) = item.keys.first()?;
            nearest(
                value,
                parent.items().iter().map(|element| element.text_at(&[field])).filter(|other| other != value),
            )
        }
    });
    Diagnostic::new(&RULE, touch.id.to_string(), format!("there is no {} to delete", write.path))
        .at(write.origin, "this finds nothing")
        .help(similar.map_or("remove this delete, or correct it".to_owned(), |name| {
            format!("did you mean `{name}`? If not, remove this delete")
        }))
}
