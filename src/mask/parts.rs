//! A text of which some parts are secret, such as a file with a password on one line.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::HIDDEN;

/// What a baseline stores in place of a secret.
pub static DIGEST: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("patchlint:(omitted|(hmac-)?sha256:[0-9a-f:]{64,73})").expect("a constant"));

/// In order, with those that overlap made one.
pub(super) fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.start <= earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    spans
}

pub struct SecretParts<'a> {
    text: &'a str,
    /// In order, and apart from each other.
    parts: Vec<Range<usize>>,
}

impl<'a> SecretParts<'a> {
    /// The parts may overlap.
    pub fn new(text: &'a str, parts: Vec<Range<usize>>) -> Self {
        Self { text, parts: merged(parts) }
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn hidden(&self) -> String {
        self.replaced(|_| HIDDEN.to_owned())
    }

    /// With `*** (before)` or `*** (after)`, by `when`, for each part that `other` has otherwise in the same place.
    pub fn hidden_beside(&self, other: &Self, when: &str) -> String {
        let (ours, theirs): (FxHashSet<_>, FxHashSet<_>) = (self.labelled().collect(), other.labelled().collect());
        let changed: FxHashSet<&str> = theirs.difference(&ours).map(|(label, _)| *label).collect();
        let mut labelled = self.labelled();
        self.replaced(|_| match labelled.next() {
            Some(part) if changed.contains(part.0) && !theirs.contains(&part) => format!("{HIDDEN} ({when})"),
            _ => HIDDEN.to_owned(),
        })
    }

    /// Each part, after the last word before it, which is its name.
    fn labelled(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let mut cursor = 0;
        self.parts.iter().map(move |part| {
            let before = &self.text[std::mem::replace(&mut cursor, part.end)..part.start];
            let mut words = before.rsplit(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
            (words.find(|word| !word.is_empty()).unwrap_or_default(), &self.text[part.clone()])
        })
    }

    fn replaced(&self, mut stand_in: impl FnMut(&str) -> String) -> String {
        let (mut shown, mut cursor) = (String::new(), 0);
        for part in &self.parts {
            shown += &self.text[cursor..part.start];
            shown += &stand_in(&self.text[part.clone()]);
            cursor = part.end;
        }
        shown + &self.text[cursor..]
    }

    /// Each line, split where its first secret starts. The second half is empty if it has none.
    pub fn lines(&self) -> Vec<(&'a str, &'a str)> {
        let (mut lines, mut start) = (Vec::new(), 0);
        for line in self.text.split('\n') {
            let next = self.parts.get(self.parts.partition_point(|part| part.end <= start));
            let indent = line.len() - line.trim_start().len();
            let at = next.map_or(line.len(), |part| part.start.saturating_sub(start).clamp(indent, line.len()));
            lines.push(line.split_at(at));
            start += line.len() + 1;
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_part_that_changed_says_so() {
        let parts = |text| SecretParts::new(text, vec![2..3, 6..7]);
        assert_eq!(parts("a=1\nb=2\nc").hidden_beside(&parts("a=1\nb=3\nd"), "before"), "a=***\nb=*** (before)\nc");
        assert_eq!(parts("a=1\nb=2\nc").lines(), [("a=", "1"), ("b=", "2"), ("c", "")]);
    }
}
