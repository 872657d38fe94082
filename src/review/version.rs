//! How far a version moves.

use std::cmp::Ordering;

use super::AttentionKind;

/// A lone number from here on is a date or a build, and says nothing of compatibility.
const FIRST_BUILD_NUMBER: u64 = 1000;
const SHORTEST_COMMIT_ID: usize = 7;
const PRE_RELEASES: [&str; 6] = ["alpha", "beta", "rc", "pre", "dev", "snapshot"];

/// As in `pg-` `16.4` `-alpine3.20`.
pub(super) struct Version<'a> {
    prefix: &'a str,
    pub numbers: Vec<u64>,
    suffix: &'a str,
}

impl<'a> Version<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (prefix, rest) = text.split_at(text.find(|letter: char| letter.is_ascii_digit())?);
        let end = rest.find(|letter: char| !letter.is_ascii_digit() && letter != '.').unwrap_or(rest.len());
        let dotted = rest[..end].trim_end_matches('.');
        let numbers = dotted.split('.').map(|number| number.parse().ok()).collect::<Option<Vec<u64>>>()?;
        Some(Self { prefix: prefix.strip_suffix('v').unwrap_or(prefix), numbers, suffix: &rest[dotted.len()..] })
    }

    fn number(&self, position: usize) -> u64 {
        self.numbers.get(position).copied().unwrap_or(0)
    }

    pub fn compare_numbers(&self, other: &Self) -> Ordering {
        let positions = 0..self.numbers.len().max(other.numbers.len());
        positions.clone().map(|at| self.number(at)).cmp(positions.map(|at| other.number(at)))
    }

    fn is_pre_release(&self) -> bool {
        let word = self.suffix.trim_start_matches(['-', '.']).to_ascii_lowercase();
        PRE_RELEASES.iter().any(|known| word.starts_with(known))
    }

    /// The suffix's words, and its numbers.
    fn suffix_parts(&self) -> (String, Vec<u64>) {
        let numbers = self.suffix.split(|letter: char| !letter.is_ascii_digit()).filter_map(|it| it.parse().ok());
        (self.suffix.replace(|letter: char| letter.is_ascii_digit(), ""), numbers.collect())
    }
}

/// As `main-1a2b3c4` is. Its digits have no order.
fn is_commit_id(text: &str, version: &Version<'_>) -> bool {
    let is_id = |word: &str| word.len() >= SHORTEST_COMMIT_ID && word.chars().all(|letter| letter.is_ascii_hexdigit());
    version.numbers.len() == 1 && text.split(['-', '_', '.']).any(is_id)
}

fn comparable(text: &str) -> Option<Version<'_>> {
    let version = Version::parse(text)?;
    let is_build = version.numbers.len() == 1 && version.number(0) >= FIRST_BUILD_NUMBER;
    let is_literal = !text.contains(['$', '{', '*', '^', '~', '>', '<']);
    if is_literal && !is_build && !is_commit_id(text, &version) { Some(version) } else { None }
}

/// `None` if `new` is `old`, or a later minor or patch version of it.
pub fn leap(old: &str, new: &str) -> Option<AttentionKind> {
    let (Some(old), Some(new)) = (comparable(old), comparable(new)) else {
        return Some(AttentionKind::UnknownVersion);
    };
    // A shorter tag floats, and may be any later version.
    if old.prefix != new.prefix || new.numbers.len() < old.numbers.len() && old.numbers.starts_with(&new.numbers) {
        return Some(AttentionKind::UnknownVersion);
    }
    let is_major = old.number(0) != new.number(0) || old.number(0) == 0 && old.number(1) != new.number(1);
    match new.compare_numbers(&old) {
        Ordering::Less => Some(AttentionKind::Downgrade),
        Ordering::Greater if is_major => Some(AttentionKind::MajorVersion),
        Ordering::Greater => None,
        Ordering::Equal => leap_of_suffix(&old, &new),
    }
}

fn leap_of_suffix(old: &Version<'_>, new: &Version<'_>) -> Option<AttentionKind> {
    let ((old_words, old_numbers), (new_words, new_numbers)) = (old.suffix_parts(), new.suffix_parts());
    if old_words == new_words {
        return if new_numbers < old_numbers { Some(AttentionKind::Downgrade) } else { None };
    }
    match (old.is_pre_release(), new.is_pre_release()) {
        (true, false) => None,
        (false, true) => Some(AttentionKind::Downgrade),
        _ => Some(AttentionKind::UnknownVersion),
    }
}

#[cfg(test)]
mod tests {
    use super::AttentionKind::{Downgrade, MajorVersion, UnknownVersion};
    use super::leap;

    #[test]
    fn only_a_later_minor_or_patch_version_is_no_leap() {
        for (old, new, expected) in [
            ("1.9.2", "v1.10.0", None),
            ("0.4.1", "0.4.2", None),
            ("1.2", "1.2.1", None),
            ("16.3-alpine", "16.4-alpine", None),
            ("4.0.1-ls9", "4.0.1-ls10", None),
            ("2.0.0-rc.1", "2.0.0", None),
            ("0.4.1", "0.5.0", Some(MajorVersion)),
            ("1.9.2", "2.0.0", Some(MajorVersion)),
            ("pg16", "pg17", Some(MajorVersion)),
            ("1.10.0", "1.9.9", Some(Downgrade)),
            ("4.0.1-ls10", "4.0.1-ls9", Some(Downgrade)),
            ("2.0.0", "2.0.0-rc.1", Some(Downgrade)),
            ("1.2.3", "1.2", Some(UnknownVersion)),
            ("1.2.3", "latest", Some(UnknownVersion)),
            ("latest", "latest", Some(UnknownVersion)),
            ("main-1a2b3c4", "main-1b2b3c4", Some(UnknownVersion)),
            ("20260101", "20260102", Some(UnknownVersion)),
            ("1.2.3", "${V:=1.2.4}", Some(UnknownVersion)),
            ("1.2.3-alpine", "1.2.3-debian", Some(UnknownVersion)),
        ] {
            assert_eq!(leap(old, new), expected, "{old} to {new}");
        }
    }
}
