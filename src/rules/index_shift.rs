use rustc_hash::FxHashMap;

use super::clashes::are_siblings;
use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Rule, Severity};
use crate::patch::{Remark, WriteKind};
use crate::render::{Act, Layer, Touch};
use crate::yaml::{Node, Origin, Path, Step};

pub const RULE: Rule = Rule {
    name: "index-shift",
    default: Some(Severity::Warning),
    documentation: include_str!("index_shift.md"),
    check: Check::Layer(check),
};

/// An index that names another element than it does in the base.
pub struct Shift<'a> {
    pub act: &'a Act,
    pub touch: &'a Touch,
    pub list: &'a Path,
    index: usize,
    origin: Origin,
    meant: &'a Node,
    hit: Option<&'a Node>,
    mover: Move<'a>,
}

#[derive(Clone, Copy)]
struct Move<'a> {
    act: &'a Act,
    touch: &'a Touch,
    origin: Origin,
}

pub fn find(layer: &Layer) -> Vec<Shift<'_>> {
    let touches = || layer.acts.iter().flat_map(|act| act.touches.iter().map(move |touch| (act, touch)));
    if !layer.acts.iter().any(|act| act.author.role == crate::render::Role::JsonPatch) {
        return Vec::new();
    }
    let mut moves: FxHashMap<(usize, &Path), Vec<Move<'_>>> = FxHashMap::default();
    let mut shifts: Vec<Shift<'_>> = Vec::new();
    for (act, touch) in touches() {
        let (remarks, known) = (&touch.edit.journal.remarks, shifts.len());
        for remark in remarks {
            let Remark::Indexed { list, index, hit, origin } = remark else { continue };
            let movers =
                moves.get(&(touch.slot, list)).into_iter().flatten().filter(|earlier| are_siblings(earlier.act, act));
            let Some(meant) =
                movers.clone().next().and_then(|first| first.touch.start.follow(&list.0)?.items().get(*index))
            else {
                continue;
            };
            let is_guarded = |hit: &Node| {
                remarks.iter().any(|remark| {
                    matches!(remark, Remark::Guarded { path } if path.0.starts_with(&list.0) && matches!(path.0.get(list.0.len()), Some(Step::Item(item)) if item.names(hit)))
                })
            };
            // One wrong index in a list spoils the patch's others there, and those in the lists below it.
            let is_known = shifts[known..].iter().any(|shift| list.0.starts_with(&shift.list.0));
            if is_known || hit.as_ref().is_some_and(|hit| meant.is_same_element(hit) || is_guarded(hit)) {
                continue;
            }
            let changes_length = |earlier: &&Move<'_>| {
                earlier.touch.edit.journal.writes.iter().any(|write| {
                    matches!(write.kind, WriteKind::Insert | WriteKind::Delete)
                        && write.path.0.split_last().is_some_and(|(_, parent)| parent == list.0)
                })
            };
            let mover = movers.clone().rfind(changes_length).or(movers.clone().next_back());
            shifts.extend(mover.map(|mover| Shift {
                act,
                touch,
                list,
                index: *index,
                origin: *origin,
                meant,
                hit: hit.as_ref(),
                mover: *mover,
            }));
        }
        for remark in remarks {
            if let Remark::Reordered { list, origin } = remark {
                moves.entry((touch.slot, list)).or_default().push(Move { act, touch, origin: *origin });
            }
        }
    }
    shifts
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for Shift { act, touch, list, index, origin, meant, hit, mover } in &view.shifts {
        let name = |element: &Node| match element.get("name") {
            Some(name) => context.show(&touch.id.kind, list, name),
            None => context.show(&touch.id.kind, list, element),
        };
        let (meant, now) = (name(meant), hit.map_or("nothing".to_owned(), name));
        let help = format!(
            "use a merge patch, which finds the element by its key; or list this patch before {}; or, if {now} is meant, say so with an `op: test` of the element",
            context.file_of(mover.origin)
        );
        let diagnostic = Diagnostic::new(
            &RULE,
            touch.id.to_string(),
            format!("{list}[{index}] is {meant} in the base, but {now} when this patch runs"),
        )
        .severity(if act.failure.is_some() { Severity::Error } else { Severity::Warning })
        .identified_by(format!("{list}[{index}]"))
        .at(*origin, format!("this index hits {now}"))
        .at(mover.origin, "this moves the elements first");
        context.add(diagnostic.by(&act.author).by(&mover.act.author).help(help));
        context.explain(act);
    }
}
