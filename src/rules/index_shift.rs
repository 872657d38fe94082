use rustc_hash::FxHashMap;

use super::linter::{LayerView, LintResult, RuleContext};
use super::support::clashes::are_siblings;
use super::support::index_uses::{IndexUse, is_tested};
use super::{Applicability, Check, Diagnostic, Operation, PatchEdit, Proposal, Rule, Severity};
use crate::patch::{Remark, WriteKind, has_pointer};
use crate::render::{Act, KustomizeId, Layer, Role, Touch};
use crate::yaml::{Node, Origin, Path};

pub const RULE: Rule = Rule {
    name: "index-shift",
    default: Some(Severity::Warning),
    documentation: include_str!("index_shift.md"),
    checks: &[Check::Layer(check), Check::Sides(check_sides)],
};

/// An index that names another element than it does in the base.
pub struct Shift<'a> {
    pub act: &'a Act,
    pub touch: &'a Touch,
    pub list: &'a Path,
    index: usize,
    origin: Origin,
    /// The list in the order that the index was written for.
    order: &'a Node,
    meant: &'a Node,
    hit: Option<&'a Node>,
    mover: Move<'a>,
    /// `meant` is from the order that a `move` gave the list.
    is_after_move: bool,
}

#[derive(Clone, Copy)]
struct Move<'a> {
    act: &'a Act,
    touch: &'a Touch,
    origin: Origin,
}

/// What the patches so far did to the order of one list.
#[derive(Default)]
struct History<'a> {
    /// The order that patches gave it on purpose, before any other moved its elements.
    chosen: Option<&'a Node>,
    movers: Vec<Move<'a>>,
    /// The elements that a `move` put at an index.
    placed: Vec<(usize, &'a Node)>,
}

/// How many elements a patch put into a list or deleted from it. A `move` counts as one put in.
fn length_changes(touch: &Touch, list: &Path) -> usize {
    let writes = touch.edit.journal.writes.iter();
    let changes = writes.filter(|write| matches!(write.kind, WriteKind::Insert | WriteKind::Delete));
    changes.filter(|write| write.path.0.split_last().is_some_and(|(_, parent)| parent == list.0)).count()
}

/// Whether the patch shows that it means `hit`, since it needs a path that only that has.
fn needs_path_of(touch: &Touch, list: &Path, hit: &Node, meant: &Node) -> bool {
    touch.edit.journal.remarks.iter().any(|remark| match remark {
        // `hit` is as the patch first met it, so a path that the patch itself made proves nothing.
        Remark::Indexed { list: other, hit: Some(element), only_here: Some(needed), .. } => {
            other == list && element.is_same_element(hit) && has_pointer(hit, needed) && !has_pointer(meant, needed)
        }
        _ => false,
    })
}

pub fn find(layer: &Layer) -> Vec<Shift<'_>> {
    let touches = || layer.acts.iter().flat_map(|act| act.touches.iter().map(move |touch| (act, touch)));
    if !layer.acts.iter().any(|act| act.author.role == Role::JsonPatch) {
        return Vec::new();
    }
    let mut histories: FxHashMap<(usize, &Path), History<'_>> = FxHashMap::default();
    let mut shifts: Vec<Shift<'_>> = Vec::new();
    for (act, touch) in touches() {
        let known = shifts.len();
        for remark in &touch.edit.journal.remarks {
            let Remark::Indexed { list, index, hit, origin, .. } = remark else { continue };
            let Some(history) = histories.get(&(touch.slot, list)) else { continue };
            let movers = history.movers.iter().filter(|earlier| are_siblings(earlier.act, act));
            let Some(first) = movers.clone().next() else { continue };
            let order = history.chosen.or_else(|| first.touch.start.follow(&list.0));
            let Some((order, meant)) = order.and_then(|order| Some((order, order.items().get(*index)?))) else {
                continue;
            };
            let is_meant = |hit: &Node| {
                meant.is_same_element(hit)
                    || history.placed.iter().any(|(at, element)| at == index && element.is_same_element(hit))
                    || is_tested(touch, list, hit)
                    || needs_path_of(touch, list, hit, meant)
            };
            // One wrong index in a list spoils the patch's others there, and those in the lists below it.
            let is_known = shifts[known..].iter().any(|shift| list.0.starts_with(&shift.list.0));
            if is_known || hit.as_ref().is_some_and(is_meant) {
                continue;
            }
            let resizer = movers.clone().rfind(|earlier| length_changes(earlier.touch, list) > 0);
            let mover = *resizer.or(movers.clone().next_back()).unwrap_or(first);
            let (hit, is_after_move) = (hit.as_ref(), history.chosen.is_some());
            shifts.push(Shift {
                act,
                touch,
                list,
                index: *index,
                origin: *origin,
                order,
                meant,
                hit,
                mover,
                is_after_move,
            });
        }
        remember(act, touch, &mut histories);
    }
    shifts
}

fn remember<'a>(act: &'a Act, touch: &'a Touch, histories: &mut FxHashMap<(usize, &'a Path), History<'a>>) {
    let remarks = &touch.edit.journal.remarks;
    let mut moves: FxHashMap<&Path, (usize, &Node)> = FxHashMap::default();
    for remark in remarks {
        if let Remark::Moved { list, index, order } = remark {
            let history = histories.entry((touch.slot, list)).or_default();
            history.placed.extend(order.items().get(*index).map(|element| (*index, element)));
            let count = moves.get(list).map_or(0, |(count, _)| *count);
            moves.insert(list, (count + 1, order));
        }
    }
    // A patch that only moves a list's elements means their new order.
    moves.retain(|list, (count, _)| *count == length_changes(touch, list));
    for remark in remarks {
        let Remark::Reordered { list, origin } = remark else { continue };
        let history = histories.entry((touch.slot, list)).or_default();
        match moves.get(list) {
            Some((_, order)) if history.movers.is_empty() => history.chosen = Some(order),
            Some(_) => {}
            None => history.movers.push(Move { act, touch, origin: *origin }),
        }
    }
}

fn name_of(element: &Node) -> &Node {
    element.get("name").unwrap_or(element)
}

/// `meant` is the element to assert, where only that tells a reader and this rule that the new index is right.
fn reindexing(at: Origin, list: &Path, [from, to]: [usize; 2], meant: Option<&Node>) -> Option<Operation> {
    let identity = |element: &Node| match element.get("name") {
        Some(name) => Some(("/name", name.as_str()?.into())),
        None => Some(("", element.as_str()?.into())),
    };
    Some(Operation::Reindex {
        at,
        depth: list.0.len(),
        by: to.checked_signed_diff(from)?,
        test: meant.and_then(identity),
    })
}

fn following(operations: Option<Vec<Operation>>) -> Option<Proposal> {
    Some(Proposal::new(Applicability::Unsafe, "Make the index follow its element", operations?))
}

/// Corrects each index that the patch has for the list.
fn correction(Shift { touch, list, order, .. }: &Shift<'_>, context: &RuleContext<'_>) -> Option<Vec<Operation>> {
    let is_public = |element: &&Node| !context.is_secret(&touch.id.kind, list, name_of(element));
    let (mut operations, mut at_start) = (Vec::new(), None);
    for remark in &touch.edit.journal.remarks {
        if let Remark::Indexed { list: own, index, origin, elements, .. } = remark
            && own == *list
            && let Some(meant) = order.items().get(*index)
        {
            let now = at_start.get_or_insert(elements).items().iter().position(|it| meant.is_same_element(it))?;
            if now != *index {
                operations.extend(reindexing(*origin, list, [*index, now], Some(meant).filter(is_public)));
            }
        }
    }
    Some(operations)
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for shift @ Shift { act, touch, list, index, origin, meant, hit, mover, is_after_move, .. } in &view.shifts {
        let elements = [*meant].into_iter().chain(*hit).map(name_of);
        let misplaced = touch.edit.journal.writes.iter().filter(|write| write.path.0.starts_with(&list.0));
        let values = elements.chain(misplaced.filter_map(|write| write.after.as_ref()));
        let name = |element: &Node| context.show(&touch.id.kind, list, name_of(element));
        let (meant, now) = (name(meant), hit.map_or("nothing".to_owned(), name));
        let when = if *is_after_move { "after an earlier `move`" } else { "in the base" };
        let help = format!(
            "use a merge patch, which finds the element by its key; or list this patch before {}; or, if {now} is meant, say so with an `op: test` of the element",
            context.file_of(mover.origin)
        );
        let message = format!("{list}[{index}] is {meant} {when}, but {now} when this patch runs");
        let diagnostic = Diagnostic::new(&RULE, touch.id.to_string(), message)
            .severity(if act.failure.is_some() { Severity::Error } else { Severity::Warning })
            .identified_by(format!("{list}[{index}]"))
            .with_values(values)
            .proposes(following(correction(shift, context)))
            .advises(PatchEdit::by_author(&act.author, "use a merge patch, which finds the element by its key"))
            .at(*origin, format!("this index hits {now}"))
            .at(mover.origin, "this moves the elements first");
        context.add(diagnostic.by(&act.author).by(&mover.act.author).help(help));
        context.explain(act);
    }
}

/// A target's indices, by the kustomization, the patch's file and the resource.
type Indices<'a> = FxHashMap<(u64, String, &'a KustomizeId), Vec<&'a IndexUse>>;

fn indices<'a>(result: &'a LintResult, context: &RuleContext<'_>) -> Indices<'a> {
    let mut indices = Indices::default();
    for layer in &result.usage.layers {
        for used in &layer.indices {
            indices.entry((layer.id, context.files().path_of(used.origin), &used.resource)).or_default().push(used);
        }
    }
    indices
}

/// Each index that the pull request leaves as it is and gives another element, with its former self.
fn shifted<'a>(before: &[&'a IndexUse], after: &[&'a IndexUse]) -> Vec<(&'a IndexUse, &'a IndexUse)> {
    let mut found: Vec<(&IndexUse, &IndexUse)> = Vec::new();
    for (position, &new) in after.iter().enumerate() {
        let repeats = after[..position].iter().filter(|other| other.is_written_like(new)).count();
        let Some(&old) = before.iter().filter(|old| old.is_written_like(new)).nth(repeats) else { continue };
        if new.is_accounted_for || old.is_accounted_for || !new.has_shifted_since(old) {
            continue;
        }
        // When `remove` of 1 and 2 becomes `remove` of 2 and 3, one operation only seems to stay.
        let on_list =
            |uses: &[&'a IndexUse]| uses.iter().copied().filter(|it| it.shares_list_with(new)).collect::<Vec<_>>();
        let (earlier, now) = (on_list(before), on_list(after));
        let is_rewritten = !earlier.iter().map(|it| &it.operation).eq(now.iter().map(|it| &it.operation));
        let is_followed = is_rewritten && now.iter().any(|other| other.hits_like(old));
        // One wrong index in a list spoils the patch's others there, and those in the lists below it.
        let is_known =
            found.iter().any(|(_, told)| told.author.body == new.author.body && new.list.0.starts_with(&told.list.0));
        if !is_followed && !is_known {
            found.push((old, new));
        }
    }
    found
}

/// Corrects each index that the patch of `shifted` has for the same list, and had before.
fn correction_since(before: &[&IndexUse], after: &[&IndexUse], shifted: &IndexUse) -> Option<Vec<Operation>> {
    let own =
        Vec::from_iter(after.iter().filter(|it| it.author.body == shifted.author.body && it.list == shifted.list));
    let mut operations = Vec::new();
    for new in &own {
        let Some(old) = before.iter().find(|old| old.is_written_like(new) && old.shares_list_with(new)) else {
            continue;
        };
        let now = own.first()?.position_of(&old.hit)?;
        if now != new.index {
            operations.extend(reindexing(new.origin, &new.list, [new.index, now], None));
        }
    }
    Some(operations)
}

fn check_sides(before: &LintResult, after: &LintResult, context: &mut RuleContext<'_>) {
    let (before, after) = (indices(before, context), indices(after, context));
    let mut pairs = Vec::new();
    for (key, uses) in &after {
        let earlier = before.get(key).map_or(&[][..], Vec::as_slice);
        for (old, new) in shifted(earlier, uses) {
            pairs.push((old, new, correction_since(earlier, uses, new)));
        }
    }
    pairs.sort_by_key(|(_, new, _)| {
        let id = &new.resource;
        (context.files().path_of(new.origin), new.origin.start, &id.name, &id.kind, &id.namespace)
    });
    for (old, new, correction) in pairs {
        let IndexUse { author, resource, list, index, .. } = new;
        let [meant, now] = [&old.hit, &new.hit].map(|element| context.show(&resource.kind, list, name_of(element)));
        let message = format!("{list}[{index}] was {meant} before this change, and is now {now}");
        let diagnostic = Diagnostic::new(&RULE, resource.to_string(), message)
            .identified_by(format!("{list}[{index}]"))
            .at(new.origin, format!("this index is unchanged, and now hits {now}"))
            .at(new.hit.origin, "this element has taken the place")
            .help(format!("keep the list's order, or correct the index; if {now} is meant, say so with an `op: test` of the element"));
        context.add(diagnostic.by(author).proposes(following(correction)));
    }
}
