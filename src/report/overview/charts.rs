//! The sentences of a row about its charts and CRDs.

use super::Wording;
use super::attention::marked;
use super::rows::{Life, Row};
use super::wording::abridged;
use crate::report::grouping::{distinct, gather};
use crate::report::text::{clip, list};
use crate::report::{AttentionKind, DefinitionChange, DefinitionEffect};
use crate::review::whom_it_affects;

const QUOTED_NOTES: usize = 2;
const LONGEST_NOTE: usize = 160;

pub(super) fn versions(row: &Row<'_>, wording: &Wording) -> Vec<String> {
    let mut sentences = Vec::new();
    let all = distinct(row.releases.iter().map(|it| (&it.chart, it.from.as_deref(), it.to.as_deref())));
    if all.len() == 1 && row.tells_chart_version() {
        return sentences;
    }
    for (chart, from, to) in all {
        let chart = (wording.code)(chart);
        match (from.map(wording.code), to.map(wording.code)) {
            (Some(from), Some(to)) if from != to => sentences.push(format!("Chart {chart} {from} → {to}")),
            (None, Some(to)) if row.life == Life::Begins => sentences.push(format!("Chart {chart} {to}")),
            _ => {}
        }
    }
    sentences
}

pub(super) fn notes(row: &Row<'_>, wording: &Wording) -> Option<String> {
    let notes = &row.notes;
    let quoted = notes.iter().map(|note| format!("“{}”", (wording.prose)(&clip(note, LONGEST_NOTE))));
    let quoted = crate::text::list_with(quoted, QUOTED_NOTES, " ", " and");
    if notes.is_empty() { None } else { Some(format!("The chart's notes: {quoted}")) }
}

/// As in "CRD `Store` stops", or for several "CRD `Store`, `Vault`: stops".
fn crds(members: &[&DefinitionChange], wording: &Wording) -> String {
    let kinds = distinct(members.iter().map(|it| it.kind.as_str()));
    format!("CRD {}{}", list(kinds.iter().map(|kind| (wording.code)(kind)), 2), if kinds.len() > 1 { ":" } else { "" })
}

/// The versions and fields that go, and then what is narrowed. Where no object here feels that, it is only counted.
pub(super) fn losses(row: &Row<'_>, wording: &Wording) -> Vec<String> {
    let mut all = distinct(row.changes().filter_map(|change| change.definition.as_ref()));
    all.retain(|it| !it.losses.is_empty());
    all.sort_by_key(|it| (it.affected.is_empty(), std::cmp::Reverse(it.effect)));
    let is_mild = |it: &DefinitionChange| it.effect == DefinitionEffect::Narrows && it.affected.is_empty();
    let mut mild = Vec::new();
    if all.iter().filter(|it| is_mild(it)).count() > 1 {
        mild.extend(all.extract_if(.., |it| is_mild(it)));
    }
    let mut sentences = Vec::new();
    for (losses, members) in gather(all.into_iter().map(|it| (&it.losses, it))) {
        let words = losses.join("; ") + &whom_it_affects(&members);
        sentences.push(format!("{} {}", crds(&members, wording), (wording.prose)(&words)));
    }
    let mut sentences = abridged(sentences, wording.limit, "such change");
    if !mild.is_empty() {
        sentences.push(format!("{} CRDs accept less{}", mild.len(), (wording.prose)(&whom_it_affects(&mild))));
    }
    let is_accepted = row.attention.iter().all(|it| it.kind != AttentionKind::CrdLoss);
    sentences.iter().map(|sentence| marked(sentence, is_accepted, wording)).collect()
}

/// Those that lose nothing.
pub(super) fn definitions(row: &Row<'_>, wording: &Wording) -> Vec<String> {
    let all = distinct(row.changes().filter_map(|change| change.definition.as_ref()));
    let with = |effect| Vec::from_iter(all.iter().copied().filter(|it| it.effect == effect));
    let mut sentences = Vec::new();
    for (gravest, members) in gather(with(DefinitionEffect::Changes).into_iter().map(|it| (it.others.first(), it))) {
        let words = (wording.prose)(gravest.map_or("changes", String::as_str));
        sentences.push(format!("{} {words}", crds(&members, wording)));
    }
    let (mut sentences, mut harmless) = (abridged(sentences, 2, "changed CRD"), Vec::new());
    for (effect, of_one, of_many) in [
        (DefinitionEffect::Gains, "only gains fields or values", "only gain fields or values"),
        (DefinitionEffect::Wording, "is only reworded", "are only reworded"),
    ] {
        match with(effect)[..] {
            [] => {}
            [only] => harmless.push(format!("CRD {} {of_one}", (wording.code)(&only.kind))),
            ref many => harmless.push(format!("{} CRDs {of_many}", many.len())),
        }
    }
    if !harmless.is_empty() {
        sentences.push(harmless.join("; "));
    }
    sentences
}
