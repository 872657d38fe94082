//! Edits within one scalar, key or comment.

use std::ops::Range;

use super::outline::Outline;
use super::{Splice, lines};
use crate::source::File;
use crate::yaml::Origin;

fn span(at: Origin) -> Range<usize> {
    at.start as usize..at.end as usize
}

/// Only where `old` is written out, and just once.
fn replace(text: &str, within: Range<usize>, old: &str, new: &str) -> Option<Splice> {
    let mut found = text.get(within.clone())?.match_indices(old).map(|(at, _)| within.start + at);
    let (Some(start), None) = (found.next(), found.next()) else { return None };
    Some((start..start + old.len(), new.to_owned()))
}

pub fn respell(file: &File, at: Origin, old: &str, new: &str) -> Option<Splice> {
    replace(file.text(), span(at), old, new)
}

pub fn rename(outline: &Outline, at: Origin, old: &str, new: &str) -> Option<Splice> {
    let part = outline.find(at).filter(|part| outline.name(*part) == old)?;
    replace(outline.text(), outline.parts[part].key.clone()?, old, new)
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "+-._".contains(it))
}

/// The value may be secret, so no edit holds it.
pub fn quote(file: &File, at: Origin) -> Option<[Splice; 2]> {
    let ends = [span(at).start, span(at).end];
    if is_word(file.text().get(span(at))?) { Some(ends.map(|end| (end..end, "\"".to_owned()))) } else { None }
}

pub fn unquote(file: &File, at: Origin) -> Option<[Splice; 2]> {
    let word = file.text().get(span(at))?.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?;
    let quotes = [span(at).start, span(at).end - 1];
    if is_word(word) { Some(quotes.map(|quote| (quote..quote + 1, String::new()))) } else { None }
}

/// The comment goes whole with its last rule.
pub fn disallow(file: &File, comment: Origin, rule: &str) -> Option<Splice> {
    let text = file.text();
    let own = comment.start as usize..lines::end(text, text.floor_char_boundary(comment.start as usize));
    let (head, names) = text.get(own.clone())?.split(" --").next()?.split_once("allow ")?;
    let others =
        Vec::from_iter(names.trim_end().split(',').filter(|name| name.split_whitespace().next() != Some(rule)));
    if others.iter().any(|name| !name.trim().is_empty()) {
        let start = own.start + head.len() + "allow ".len();
        return Some((start..start + names.trim_end().len(), others.join(",").trim_start().to_owned()));
    }
    let hash = text[..own.start].trim_end().strip_suffix('#')?.len();
    let gone = match lines::opens_line(text, hash) {
        true => lines::start(text, hash)..lines::next_start(text, hash),
        false => text[..hash].trim_end().len()..own.end,
    };
    Some((gone, String::new()))
}
