//! The tabs that YAML allows between the parts of a block, and Go's parsers refuse.

use std::ops::Range;

/// The offset of the first one in `gap`, which holds no values.
///
/// `plain_indent` is that of the block whose plain scalar comes just before. Blank lines that are indented further are
/// read as that scalar's end.
pub(super) fn refused_tab(text: &str, gap: Range<usize>, mut plain_indent: Option<usize>) -> Option<usize> {
    let between = text.get(gap.clone()).filter(|between| between.contains('\t'))?;
    // One of the parsers reads on from a line of comment to the next.
    let (last_comment, mut follows_comment) = (gap.start + between.rfind('#').unwrap_or(0), false);
    let mut start = gap.start;
    for line in between.split_inclusive('\n') {
        if let Some((before, _)) = line.split_once('\t') {
            let tab = start + before.len();
            let is_refused = match indent_before(text, tab) {
                Some(_) if follows_comment && tab < last_comment => false,
                Some(column) => plain_indent.is_none_or(|indent| column <= indent),
                None => before.contains(['-', '?']) && before.split(' ').all(|word| matches!(word, "" | "-" | "?")),
            };
            if is_refused {
                return Some(tab);
            }
        }
        if let Some((before, _)) = line.split_once('#') {
            let ahead = text[..start + before.len()].trim_end_matches([' ', '\t']);
            follows_comment |= before.contains(['-', '?']) || ahead.is_empty() || ahead.ends_with('\n');
        }
        if !line.trim().is_empty() {
            plain_indent = None;
        }
        start += line.len();
    }
    None
}

/// The number of spaces, if the line has nothing else before `at`.
fn indent_before(text: &str, at: usize) -> Option<usize> {
    let before = text[..at].trim_end_matches(' ');
    if before.is_empty() || before.ends_with('\n') { Some(at - before.len()) } else { None }
}

/// Whether a tab stands where a block scalar's indentation is found, as it is unless `header` has a number like `|2`.
pub(super) fn starts_block_with_tab(header: &str, value: &str) -> bool {
    let is_stated = |rest: &str| rest.trim_start_matches(['+', '-']).starts_with(|it: char| it.is_ascii_digit());
    value.trim_start_matches('\n').starts_with('\t') && !header.split(['|', '>']).skip(1).any(is_stated)
}
