//! Respells what kustomize reads although YAML forbids it, keeping track of where everything stood.

use std::borrow::Cow;

/// Each repair costs another parse, so their number is bounded by the bytes that are read again.
const MAX_REREAD_BYTES: usize = 64 << 20;

pub(super) struct Repaired<'a> {
    text: Cow<'a, str>,
    /// Oldest first: where the text was changed, and how much longer it became.
    shifts: Vec<(usize, isize)>,
}

impl<'a> Repaired<'a> {
    pub fn new(text: &'a str) -> Self {
        // YAML 1.1 takes this for a line break. The one in its place is as long.
        let text = if text.contains('\u{85}') { text.replace('\u{85}', "\r\n").into() } else { text.into() };
        Self { text, shifts: Vec::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The offset before all repairs.
    pub fn original(&self, offset: usize) -> usize {
        self.shifts.iter().rev().fold(offset, |offset, (at, growth)| match offset > *at {
            true => offset.saturating_add_signed(-growth).max(*at),
            false => offset,
        })
    }

    /// Repairs what the parser stumbled on at `offset`, if kustomize would have read it.
    pub fn mend(&mut self, message: &str, offset: usize) -> bool {
        let affordable = self.shifts.len() < 1000 && self.shifts.len() * self.text.len() < MAX_REREAD_BYTES;
        let Some((range, new)) = repair(&self.text, message, offset).filter(|_| affordable) else { return false };
        self.shifts.push((range.start, new.len() as isize - range.len() as isize));
        self.text.to_mut().replace_range(range, &new);
        true
    }
}

fn repair(text: &str, message: &str, offset: usize) -> Option<(std::ops::Range<usize>, String)> {
    let (before, after) = text.split_at_checked(offset)?;
    if after.starts_with('#') && before.ends_with(['"', '\'', ']', '}', '[', '{', ',']) {
        return Some((offset..offset, " ".to_owned()));
    }
    if message.contains("unknown escape") {
        let mut escapes = after.match_indices('\\').map(|(at, _)| at);
        while let Some(at) = escapes.next() {
            match after.as_bytes().get(at + 1)? {
                b'\'' => return Some((offset + at..offset + at + 1, String::new())),
                b'\\' => drop(escapes.next()),
                _ => {}
            }
        }
    }
    if ["-,", "-]", "-}"].iter().any(|dash| after.starts_with(dash)) {
        return Some((offset..offset + 1, "'-'".to_owned()));
    }
    if message.contains("unknown anchor") {
        let alias = after.split_whitespace().next()?.strip_suffix(':')?;
        return Some((offset + alias.len()..offset + alias.len(), " ".to_owned()));
    }
    let line = before.rfind('\n').map_or(0, |at| at + 1);
    let indent = text[line..].len() - text[line..].trim_start_matches([' ', '\t']).len();
    let continues_flow =
        before[..line].trim_end().ends_with(['[', '{', ',']) || text[line + indent..].starts_with([']', '}']);
    (continues_flow && text[line..line + indent].contains('\t')).then(|| (line..line + indent, " ".repeat(indent)))
}
