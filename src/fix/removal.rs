//! Takes parts out of patches, and with them whatever then says nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::outline::{Outline, Shape};
use super::{Editor, Splice, lines};
use crate::rules::{Extent, Operation};
use crate::yaml::{FileId, Origin};

/// The fields that only say which element of a list is meant.
const MERGE_KEYS: [&str; 8] =
    ["name", "containerPort", "port", "protocol", "mountPath", "devicePath", "ip", "topologyKey"];

#[derive(Default)]
pub struct Removal {
    pub splices: BTreeMap<FileId, Vec<Splice>>,
    pub unlisted: Vec<Origin>,
}

type Parts = BTreeSet<usize>;

pub fn plan(editor: &Editor<'_>, operations: &[Operation]) -> Option<Removal> {
    // Several entries may list one file, and each has its own say in what goes.
    let mut patches: BTreeMap<(Origin, FileId), Parts> = BTreeMap::new();
    let (mut removal, mut gone) = (Removal::default(), BTreeMap::<FileId, Parts>::new());
    for operation in operations {
        if let Operation::RemoveKey(at) = operation {
            gone.entry(at.file).or_default().insert(editor.outline(at.file)?.find(*at)?);
        }
        if let Operation::Remove { at, extent, entry } = operation {
            let outline = editor.outline(at.file)?;
            patches.entry((*entry, at.file)).or_default().insert(widened(&outline, outline.find(*at)?, *extent)?);
        }
    }
    let mut entries: BTreeMap<FileId, Parts> = BTreeMap::new();
    for ((entry, file), mut parts) in patches {
        let outline = editor.outline(file)?;
        prune(&outline, &mut parts, says_nothing);
        let stream = outline.parts[outline.ancestors(*parts.first()?).last()?].parent?;
        let is_gone = |document: &usize| parts.contains(document) || outline.parts[*document].value.is_empty();
        if outline.parts[stream].children.iter().all(is_gone) {
            let lister = editor.outline(entry.file)?;
            entries.entry(entry.file).or_default().insert(element(&lister, lister.find(entry)?)?);
            if file != entry.file {
                removal.unlisted.push(Origin::whole_file(file));
            }
        } else {
            gone.entry(file).or_default().append(&mut parts);
        }
    }
    for (file, mut parts) in entries {
        let outline = editor.outline(file)?;
        prune(&outline, &mut parts, |_, _, rest, _| rest.is_empty());
        // kustomize refuses a kustomization that has no field at all.
        let root = outline.ancestors(*parts.first()?).last()?;
        if remaining(&outline, root, &parts).iter().all(|it| ["apiVersion", "kind"].contains(&outline.name(*it))) {
            let list = outline.parts[root].children.iter().copied().find(|it| parts.contains(it))?;
            let span = outline.parts[list].key.as_ref()?.end..outline.parts[list].value.end;
            removal.splices.entry(file).or_default().push((span, ": []".to_owned()));
            parts.retain(|part| *part != root && outline.ancestors(*part).all(|it| it != list));
        }
        gone.entry(file).or_default().append(&mut parts);
    }
    for (file, parts) in gone {
        let spans = spans(&*editor.outline(file)?, &parts)?;
        removal.splices.entry(file).or_default().extend(spans.into_iter().map(|span| (span, String::new())));
    }
    Some(removal)
}

fn element(outline: &Outline, part: usize) -> Option<usize> {
    outline.ancestors(part).find(|part| outline.is_in(*part, Shape::List))
}

fn widened(outline: &Outline, part: usize, extent: Extent) -> Option<usize> {
    match (extent, outline.operation(part)) {
        (Extent::Patch, _) => outline.ancestors(part).last(),
        (_, Some(operation)) if outline.parts[part].parent == Some(operation) => Some(operation),
        (Extent::Element, _) => element(outline, part),
        (Extent::Field, _) => Some(part),
    }
}

/// Adds each part around those that go for which `is_void` holds, given its remaining children.
fn prune(outline: &Outline, gone: &mut Parts, is_void: impl Fn(&Outline, usize, &[usize], &Parts) -> bool) {
    let around: Parts = gone.iter().flat_map(|part| outline.ancestors(*part).skip(1)).collect();
    for part in around.into_iter().rev() {
        if is_void(outline, part, &remaining(outline, part, gone), gone) {
            gone.insert(part);
        }
    }
}

fn remaining(outline: &Outline, part: usize, gone: &Parts) -> Vec<usize> {
    outline.parts[part].children.iter().copied().filter(|child| !gone.contains(child)).collect()
}

fn says_nothing(outline: &Outline, part: usize, rest: &[usize], gone: &Parts) -> bool {
    let are_among = |parts: &[usize], names: &[&str]| parts.iter().all(|part| names.contains(&outline.name(*part)));
    if outline.operation(part) == Some(part) {
        are_among(rest, &["op", "path"])
    } else if outline.is_in(part, Shape::Stream) {
        let metadata = outline.child(part, "metadata").map(|it| remaining(outline, it, gone)).unwrap_or_default();
        are_among(rest, &["apiVersion", "kind", "metadata"]) && are_among(&metadata, &["name", "namespace"])
    } else {
        are_among(rest, if outline.is_in(part, Shape::List) { &MERGE_KEYS } else { &[] })
    }
}

/// The text of the outermost parts that go.
fn spans(outline: &Outline, gone: &Parts) -> Option<Vec<Range<usize>>> {
    let outermost = gone.iter().filter(|part| outline.ancestors(**part).skip(1).all(|it| !gone.contains(&it)));
    let parents: Parts = outermost.filter_map(|part| outline.parts[*part].parent).collect();
    let mut spans = Vec::new();
    for parent in parents.into_iter().map(|parent| &outline.parts[parent]) {
        let runs = Vec::from_iter(parent.children.chunk_by(|a, b| gone.contains(a) == gone.contains(b)));
        for (number, run) in runs.iter().enumerate().filter(|(_, run)| gone.contains(&run[0])) {
            let before = number.checked_sub(1).and_then(|number| runs[number].last().copied());
            let after = runs.get(number + 1).map(|run| run[0]);
            match parent.shape {
                Shape::Stream => spans.extend(run.iter().flat_map(|it| document(outline, *it, before.is_some()))),
                _ if parent.is_flow => spans.push(in_flow(outline, run, before, after)?),
                _ => spans.extend(in_block(outline, run, after)?),
            }
        }
    }
    Some(spans)
}

/// Its lines, and the `---` that parts it from the document that stays before or after it.
fn document(outline: &Outline, part: usize, follows_another: bool) -> Vec<Range<usize>> {
    let (text, value) = (outline.text(), &outline.parts[part].value);
    let own = lines::start(text, value.start)..lines::next_start(text, value.end);
    let line_at = |at: usize| lines::start(text, at)..lines::next_start(text, at);
    let step = |line: &Range<usize>| match follows_another {
        true => text[..line.start].trim_end().char_indices().next_back().map(|(at, _)| line_at(at)),
        false if line.end < text.len() => Some(line_at(line.end)),
        false => None,
    };
    let is_filler = |line: &Range<usize>| text[line.clone()].trim().chars().next().is_none_or(|it| it == '#');
    let neighbour = std::iter::successors(step(&own), step).find(|line| !is_filler(line));
    let separator = neighbour.filter(|line| text[line.clone()].trim() == "---");
    separator.into_iter().chain(around_comments(outline, part, own)).collect()
}

/// The lines of a part, less the comments that have lines of their own. An allow goes with what it was for.
fn around_comments(outline: &Outline, part: usize, whole: Range<usize>) -> Vec<Range<usize>> {
    let text = outline.text();
    let inner = outline.parts[part..].iter().take_while(|it| it.value.start < whole.end && it.shape != Shape::Stream);
    let scalars = Vec::from_iter(inner.filter(|it| it.shape == Shape::Scalar).map(|it| &it.value));
    // Below a block scalar, a comment that is indented further would become its text.
    let previous = &outline.parts[part - 1];
    let follows_block = previous.shape == Shape::Scalar && lines::opens_line(text, previous.value.start);
    let depth = |line: usize| text[line..].len() - text[line..].trim_start_matches(' ').len();
    let (mut spans, mut from, mut line) = (Vec::new(), whole.start, whole.start);
    while line < whole.end {
        let (first, next) = (line + depth(line), lines::next_start(text, line));
        let is_in_scalar =
            scalars.get(scalars.partition_point(|it| it.end <= first)).is_some_and(|it| it.start <= first);
        if text[first..].starts_with('#') && !is_in_scalar && !text[first..next].contains("patchlint:") {
            spans.push(from..line + if follows_block { depth(line).saturating_sub(depth(whole.start)) } else { 0 });
            from = next;
        }
        line = next;
    }
    spans.push(from..whole.end);
    spans
}

fn in_flow(outline: &Outline, run: &[usize], before: Option<usize>, after: Option<usize>) -> Option<Range<usize>> {
    let (text, own) = (outline.text(), outline.start(run[0])?..outline.parts[*run.last()?].value.end);
    let gap = match after {
        Some(after) => own.end..outline.start(after)?,
        None => outline.parts[before?].value.end..own.start,
    };
    // A comment or an anchor in the gap belongs to what stays.
    if text.get(gap.clone())?.trim() == "," { Some(own.start.min(gap.start)..own.end.max(gap.end)) } else { None }
}

fn in_block(outline: &Outline, run: &[usize], after: Option<usize>) -> Option<Vec<Range<usize>>> {
    let (text, mut spans) = (outline.text(), Vec::new());
    for part in run {
        let (start, end) = (outline.start(*part)?, outline.parts[*part].value.end);
        if lines::opens_line(text, start) {
            spans.extend(around_comments(outline, *part, lines::start(text, start)..lines::next_start(text, end)));
        } else {
            spans.push(text[..start].trim_end().len()..lines::end(text, end));
        }
    }
    // The first key of an element shares its line with the dash, which the next key then gets.
    let (first, next) = (outline.start(run[0])?, after.and_then(|after| outline.start(after)));
    let ends = spans.iter().map(|span| span.end);
    let starts = spans.iter().skip(1).map(|span| span.start).chain(next);
    let has_no_comment =
        ends.zip(starts).all(|(end, start)| text.get(end..start).is_some_and(|it| it.trim().is_empty()));
    match next {
        Some(next) if has_no_comment && !lines::opens_line(text, first) => Some(Vec::from_iter(Some(first..next))),
        _ => Some(spans),
    }
}
