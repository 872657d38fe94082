//! How far a version moves.

use std::cmp::Ordering;

use super::AttentionKind;

/// A lone number from here on is a date or a build, and says nothing of compatibility.
const FIRST_BUILD_NUMBER: u64 = 1000;
const SHORTEST_COMMIT_ID: usize = 7;
/// The number after one of these only counts builds.
const COUNTERS: [&str; 7] = ["r", "ls", "b", "build", "p", "v", "rev"];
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

    /// The words of its suffix, without the ids of commits.
    fn suffix_words(&self) -> impl Iterator<Item = &'a str> {
        self.suffix.split(['-', '_', '+']).filter(|word| !word.is_empty() && !is_id(word.trim_start_matches('g')))
    }

    /// What it is built on or with, as `pg` 16 or `alpine` 3. A word without a number has 0.
    fn flavours(&self) -> Vec<(&'a str, u64)> {
        let mut found: Vec<(&str, Option<u64>)> = Vec::new();
        for word in self.suffix_words() {
            let name = word.split(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or_default();
            match (name, found.last_mut()) {
                // As in `debian-12`.
                ("", Some((_, number))) => *number = number.or(numbers_in(word).next()),
                ("", None) => {}
                _ => found.push((name, numbers_in(word).next())),
            }
        }
        found.retain(|(name, _)| !COUNTERS.contains(name) && !PRE_RELEASES.contains(name));
        found.into_iter().map(|(name, number)| (name, number.unwrap_or(0))).collect()
    }
}

fn numbers_in(word: &str) -> impl Iterator<Item = u64> {
    word.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}

fn is_id(word: &str) -> bool {
    word.len() >= SHORTEST_COMMIT_ID && word.chars().all(|letter| letter.is_ascii_hexdigit())
}

/// As `main-1a2b3c4` is. Its digits have no order.
fn is_commit_id(text: &str, version: &Version<'_>) -> bool {
    version.numbers.len() == 1 && text.split(['-', '_', '.']).any(is_id)
}

fn comparable(text: &str) -> Option<Version<'_>> {
    let text = text.split('@').next().unwrap_or(text);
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
    let [old_flavours, new_flavours] = [&old, &new].map(Version::flavours);
    let has_same_flavours = old_flavours.iter().map(|it| it.0).eq(new_flavours.iter().map(|it| it.0));
    let of_suffix = || new.suffix_words().flat_map(numbers_in).cmp(old.suffix_words().flat_map(numbers_in));
    match (new.compare_numbers(&old), old.is_pre_release(), new.is_pre_release()) {
        (Ordering::Less, ..) | (Ordering::Equal, false, true) => Some(AttentionKind::Downgrade),
        (Ordering::Greater, ..) if is_major => Some(AttentionKind::MajorVersion),
        (_, false, true) => Some(AttentionKind::UnknownVersion),
        _ if !has_same_flavours => Some(AttentionKind::UnknownVersion),
        _ if new_flavours > old_flavours => Some(AttentionKind::MajorVersion),
        _ if new_flavours < old_flavours => Some(AttentionKind::Downgrade),
        (Ordering::Equal, was, is) if was == is && of_suffix().is_lt() => Some(AttentionKind::Downgrade),
        _ => None,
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
            ("1.2.3-debian-12-r9", "1.2.4-debian-12-r0", None),
            ("1.2.3-alpine3.20", "1.2.3-alpine3.21", None),
            ("1.2.3-4c1d2e3", "1.2.4-0aa11bb", None),
            ("1.2.3", "1.2.3@sha256:abc", None),
            ("2.17.1-pg16", "2.17.1-pg17", Some(MajorVersion)),
            ("16.3-bookworm", "16.4-alpine", Some(UnknownVersion)),
            ("1.0.0", "1.1.0-alpha.1", Some(UnknownVersion)),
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
