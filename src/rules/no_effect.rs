use rustc_hash::FxHashMap;

use super::linter::{LayerView, RuleContext};
use super::{
    Applicability, Check, Condition, Diagnostic, Operation, PatchEdit, Proposal, Rule, Severity, exclusive_fields,
};
use crate::patch::{Remark, Write, WriteKind};
use crate::render::{Act, Role, Touch, nearest};
use crate::source::{Files, paths};
use crate::text::is_placeholder;
use crate::yaml::{Node, Origin, Step};

pub const RULE: Rule = Rule {
    name: "no-effect",
    default: Some(Severity::Warning),
    documentation: include_str!("no_effect.md"),
    checks: &[Check::Layer(check)],
};

/// Nulls that tools print, and those that clear the way for another field, are not meant to find anything.
fn is_precaution(write: &Write, act: &Act) -> bool {
    let Some((Step::Key(key), parent)) = write.path.0.split_last() else { return false };
    let beside = act.patch().and_then(|patch| patch.follow(parent));
    let is_omitted = beside.and_then(|map| map.get(key)?.as_scalar()).is_some_and(|null| null.text.is_empty());
    is_omitted
        || matches!(key.as_str(), "creationTimestamp" | "status")
        || beside.is_some_and(|map| exclusive_fields::rival(parent, map, key).is_some())
}

/// A patch of nothing but placeholders is a form, for a script or whoever copies it to fill in.
fn is_form(act: &Act) -> bool {
    let is_blank = |write: &Write| write.after.as_ref().is_some_and(|value| is_placeholder(value.text()));
    let mut writes = own_writes(act).peekable();
    writes.peek().is_some() && writes.all(|(_, write)| is_blank(write))
}

fn writes(act: &Act) -> impl Iterator<Item = (&Touch, &Write)> {
    act.touches.iter().flat_map(|touch| touch.edit.journal.writes.iter().map(move |write| (touch, write)))
}

/// A patch's writes, apart from the name and namespace that kustomize copies into it.
fn own_writes(act: &Act) -> impl Iterator<Item = (&Touch, &Write)> {
    writes(act).filter(|(_, it)| it.origin.is_known() && it.before.as_ref().is_none_or(|old| old.origin != it.origin))
}

/// A component guarantees its values whatever its base has. Repeating a sibling, or its own resource, guarantees nothing.
fn restates_base(act: &Act, unpatched: &FxHashMap<usize, &Node>, files: &Files) -> bool {
    let Some(component) = &act.scope.component else { return false };
    let is_in_base = |(touch, write): (&Touch, &Write)| {
        let value = unpatched.get(&touch.slot).and_then(|resource| resource.follow(&write.path.0));
        value == write.after.as_ref() && value.is_none_or(|it| !paths::is_within(&files.path_of(it.origin), component))
    };
    own_writes(act).any(|(_, write)| write.after.is_some()) && own_writes(act).all(is_in_base)
}

fn add(context: &mut RuleContext<'_>, act: &Act, diagnostic: Diagnostic, place: Origin) {
    let edit = PatchEdit::by_author(&act.author, "correct what has no effect");
    let mut diagnostic = diagnostic.advises(edit).symptom_of(&act.author);
    if is_reusable(act) {
        diagnostic.conditions.push(Condition::UselessEverywhere(place));
    }
    context.add(diagnostic);
}

fn is_reusable(act: &Act) -> bool {
    act.scope.component.is_some() || act.scope.is_deployer || act.author.shared || act.is_from_plugin()
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    let mut unpatched: FxHashMap<usize, &Node> = FxHashMap::default();
    for (_, touch) in view.touches() {
        unpatched.entry(touch.slot).or_insert(&touch.start);
    }
    for (act, selection) in view.patches().filter(|(act, _)| act.failure.is_none()) {
        let Some(first) = act.touches.first() else { continue };
        let remarks = || {
            act.touches.iter().flat_map(|touch| touch.edit.journal.remarks.iter().map(move |remark| (touch, remark)))
        };
        let mut deletes: FxHashMap<Origin, Option<(&Touch, &Write)>> = FxHashMap::default();
        for (touch, write) in writes(act).filter(|(_, it)| it.kind == WriteKind::Delete && it.origin.is_known()) {
            let missed = deletes.entry(write.origin).or_insert(Some((touch, write)));
            if write.before.is_some() || view.layer.partial {
                *missed = None;
            }
        }
        let has_effect = view.layer.partial
            || writes(act).any(|(_, write)| write.changes_value())
            || restates_base(act, &unpatched, context.files());
        let changed = writes(act).filter(|(_, write)| write.kind == WriteKind::Set && write.changes_value());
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
            add(context, act, missed_delete(act, touch, write), write.origin);
            told = true;
        }
        for (touch, remark) in remarks() {
            if let Remark::IgnoredElement { path, origin } = remark {
                let diagnostic = Diagnostic::new(&RULE, touch.id.to_string(), format!("kustomize drops this edit of {path}"))
                    .identified_by(path)
                    .at(*origin, "this is ignored")
                    .help("the element has a second key, such as `protocol`, which only one side states: write it here if the base does, and leave it out if the base does");
                add(context, act, diagnostic, *origin);
                told = true;
            }
        }
        let only_tests =
            writes(act).next().is_none() && remarks().any(|(_, remark)| matches!(remark, Remark::Guarded { .. }));
        if !(has_effect || told || only_tests || is_form(act)) {
            let mut diagnostic = Diagnostic::new(&RULE, first.id.to_string(), "this patch changes nothing")
                .with_values(&selection.values)
                .at(act.author.body, "no effect")
                .proposes([Proposal::removing_patch(Applicability::of_dead(act), &act.author)]);
            if let Some(before) = writes(act).find_map(|(_, write)| write.before.as_ref()) {
                diagnostic = diagnostic.at(before.origin, "the same value is already set here");
                let restated =
                    Vec::from_iter(own_writes(act).filter_map(|(_, write)| Some(write.before.as_ref()?.origin)));
                if !restated.is_empty() {
                    diagnostic.conditions.push(Condition::Constant(restated));
                }
            }
            let help = "remove the patch, or correct it if it was meant to change something";
            add(context, act, diagnostic.help(help), act.author.body);
        }
    }
}

/// Makes a delete name `meant` in place of the key or element that it does.
fn correction(act: &Act, write: &Write, meant: &str) -> Option<Proposal> {
    if act.author.role != Role::MergePatch {
        return None;
    }
    let Step::Item(item) = write.path.0.last()? else {
        return Some(Proposal::renaming(write.origin, write.path.0.last()?.as_key()?, meant));
    };
    let (field, written) = item.keys.first()?;
    let element = act.patch()?.follow(&write.path.0)?;
    Some(Proposal::respelling(element.get(field)?.origin, written, meant))
}

/// The key or element of the resource whose name is nearest to the one that a delete has.
fn similar_name<'a>(touch: &'a Touch, write: &Write) -> Option<&'a str> {
    let (last, above) = write.path.0.split_last()?;
    let parent = touch.start.follow(above)?;
    let (written, names): (_, Vec<&str>) = match last {
        Step::Key(key) => (key, parent.entries().iter().map(|entry| entry.key.as_str()).collect()),
        Step::Item(item) => {
            let (field, value) = item.keys.first()?;
            (value, parent.items().iter().map(|element| element.text_at(&[field])).collect())
        }
    };
    nearest(written, names.into_iter().filter(|other| other != written))
}

fn missed_delete(act: &Act, touch: &Touch, write: &Write) -> Diagnostic {
    let similar = similar_name(touch, write);
    let removal = Operation::remove_write(&act.author, write.origin, &write.path);
    let removal = Proposal::new(Applicability::of_dead(act), "Remove the delete", [removal]);
    let proposals = match similar.and_then(|meant| correction(act, write, meant)) {
        Some(correction) => vec![correction, Proposal { applicability: Applicability::Unsafe, ..removal.fallback() }],
        None => vec![removal],
    };
    Diagnostic::new(&RULE, touch.id.to_string(), format!("there is no {} to delete", write.path))
        .identified_by(format!("delete {}", write.path))
        .proposes(proposals)
        .at(write.origin, "this finds nothing")
        .help(similar.map_or("remove this delete, or correct it".to_owned(), |name| {
            format!("did you mean `{name}`? If not, remove this delete")
        }))
}
