//! Chart versions and ranges of them, as helm and Flux read them.
//!
//! The `semver` crate reads Cargo's ranges, which lack `||` and hyphens, and differ on bare versions and prereleases.

use std::cmp::Ordering;

use semver::Prerelease;

use super::error::{ChartError, Result};

/// Build metadata is left out, since it has no part in the order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    numbers: [u64; 3],
    prerelease: Prerelease,
}

/// A version of which only the first `given` numbers were written.
struct Partial {
    version: Version,
    given: usize,
    has_wildcard: bool,
}

impl Partial {
    fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let (text, build) = text.split_once('+').unwrap_or((text, ""));
        semver::BuildMetadata::new(build).ok()?;
        let (core, prerelease) = text.split_once('-').unwrap_or((text, ""));
        let (mut numbers, mut given, mut has_wildcard) = ([0; 3], 0, false);
        for (position, part) in core.split('.').enumerate() {
            let number = numbers.get_mut(position)?;
            if matches!(part, "x" | "X" | "*") {
                has_wildcard = true;
                continue;
            }
            let written = part.parse().ok()?;
            if !has_wildcard {
                *number = written;
                given += 1;
            }
        }
        Some(Self { version: Version { numbers, prerelease: Prerelease::new(prerelease).ok()? }, given, has_wildcard })
    }
}

impl Version {
    fn parse(text: &str) -> Option<Self> {
        Partial::parse(text).filter(|partial| !partial.has_wildcard).map(|partial| partial.version)
    }
}

/// Whether the text is one version with all three numbers, and so no range.
pub fn is_exact(text: &str) -> bool {
    Partial::parse(text).is_some_and(|partial| partial.given == 3)
}

/// Whether the text has no operator and no wildcard, like `1.2`.
pub fn is_version(text: &str) -> bool {
    Version::parse(text).is_some()
}

#[derive(Clone, Copy)]
enum Operator {
    Equal,
    Unequal,
    Above,
    AtLeast,
    Below,
    AtMost,
    Tilde,
    Caret,
}

/// The longer spellings come first.
const OPERATORS: [(&str, Operator); 11] = [
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("!=", Operator::Unequal),
    ("~>", Operator::Tilde),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("=", Operator::Equal),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

struct Condition(Operator, Partial);

impl Condition {
    fn holds(&self, candidate: &Version) -> bool {
        let Self(operator, Partial { version: bound, given, .. }) = self;
        let leading = |count: usize| candidate.numbers[..count].cmp(&bound.numbers[..count]);
        let starts_alike = |count: usize| candidate >= bound && leading(count).is_eq();
        // `1.2` stands for every 1.2.x.
        let order = if *given == 3 { candidate.cmp(bound) } else { leading(*given) };
        let is_equal = candidate >= bound && order == Ordering::Equal;
        match operator {
            Operator::Equal => is_equal,
            Operator::Unequal => !is_equal,
            Operator::Above if *given == 0 => candidate > bound,
            Operator::Above => order.is_gt(),
            Operator::AtLeast => candidate >= bound,
            Operator::Below => candidate < bound,
            Operator::AtMost => order.is_le(),
            // helm takes `~0.0.0` for any version.
            Operator::Tilde if *given == 3 && bound.numbers == [0; 3] => candidate >= bound,
            Operator::Tilde => starts_alike(2.min(*given)),
            Operator::Caret => {
                let zeros = bound.numbers.iter().take_while(|number| **number == 0).count();
                starts_alike((zeros + 1).min(*given))
            }
        }
    }
}

pub struct Range {
    text: String,
    /// All conditions of one of these must hold.
    alternatives: Vec<Vec<Condition>>,
}

impl Range {
    /// An empty text takes every version that is no prerelease.
    pub fn parse(text: &str) -> Result<Self> {
        let text = if text.trim().is_empty() { "*" } else { text.trim() };
        match text.split("||").map(conditions).collect() {
            Some(alternatives) => Ok(Self { text: text.to_owned(), alternatives }),
            None => Err(ChartError::Refused(format!("`{text}` is no version or range of versions"))),
        }
    }

    pub fn contains(&self, version: &str) -> bool {
        Version::parse(version).is_some_and(|version| self.takes(&version))
    }

    fn takes(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|conditions| {
            let names_prerelease = conditions.iter().any(|Condition(_, bound)| !bound.version.prerelease.is_empty());
            (version.prerelease.is_empty() || names_prerelease) && conditions.iter().all(|it| it.holds(version))
        })
    }

    /// Whether it takes the next major, minor and patch version after `version`.
    pub fn takes_next(&self, version: &str) -> [bool; 3] {
        let Some(Version { numbers: [major, minor, patch], .. }) = Version::parse(version) else { return [false; 3] };
        let next = |number: u64| number.saturating_add(1);
        [[next(major), 0, 0], [major, next(minor), 0], [major, minor, next(patch)]]
            .map(|numbers| self.takes(&Version { numbers, prerelease: Prerelease::EMPTY }))
    }

    /// The version that is spelt as the range is, or else the highest in it; of equals, the first.
    pub fn best<'a>(&self, versions: &[&'a str]) -> Option<&'a str> {
        if let Some(same) = versions.iter().find(|version| **version == self.text) {
            return Some(same);
        }
        versions.iter().rev().copied().filter(|version| self.contains(version)).max_by_key(|it| Version::parse(it))
    }
}

fn conditions(text: &str) -> Option<Vec<Condition>> {
    let mut found: Vec<Condition> = Vec::new();
    let mut words = text.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    while let Some(word) = words.next() {
        if word == "-" {
            found.last_mut()?.0 = Operator::AtLeast;
            found.push(Condition(Operator::AtMost, Partial::parse(words.next()?)?));
            continue;
        }
        let written = OPERATORS.iter().find_map(|(sign, operator)| Some((*operator, word.strip_prefix(sign)?)));
        let (operator, version) = written.unwrap_or((Operator::Equal, word));
        let version = if version.is_empty() { words.next()? } else { version };
        found.push(Condition(operator, Partial::parse(version)?));
    }
    (!found.is_empty()).then_some(found)
}

/// Says that `place` lacks the version, and names the ones next to it and the latest.
pub fn lacking(place: &str, wanted: &str, versions: &[&str]) -> ChartError {
    let mut known: Vec<_> = versions.iter().filter_map(|text| Some((Version::parse(text)?, *text))).collect();
    known.sort();
    let mut named = Vec::new();
    if let Some(wanted) = Version::parse(wanted) {
        named.extend(known.iter().rfind(|(version, _)| *version < wanted));
        named.extend(known.iter().find(|(version, _)| *version >= wanted));
    }
    let nearest: Vec<_> = named.iter().map(|(_, text)| *text).collect();
    let mut message = format!("{place} has no version {}", if wanted.is_empty() { "*" } else { wanted });
    if let Some((_, latest)) = known.iter().rfind(|(version, _)| version.prerelease.is_empty()).or(known.last()) {
        message += &match nearest[..] {
            [] => format!(" (latest: {latest})"),
            [only] if only == *latest => format!(" (latest: {latest})"),
            _ => format!(" (nearest: {}; latest: {latest})", nearest.join(", ")),
        };
    }
    ChartError::Refused(message)
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSIONS: [&str; 9] =
        ["0.0.3", "0.2.5", "1.2.0", "1.2.9", "v1.10.0", "2.0.0-rc.1", "2.0.0+b", "2.1.0-rc.1", "latest"];

    /// tests/reference/registries.rs holds more ranges to helm itself.
    #[test]
    fn a_range_takes_its_highest_version() {
        for (range, expected) in [
            ("", Some("2.0.0+b")),
            ("1.2.0", Some("1.2.0")),
            ("1.10.0", Some("v1.10.0")),
            ("1.2", Some("1.2.9")),
            ("v1.x", Some("v1.10.0")),
            ("~1.2.0", Some("1.2.9")),
            ("^1.2.0", Some("v1.10.0")),
            ("^0.0.2", None),
            ("^0", Some("0.2.5")),
            (">= 1.0.0, < 2", Some("v1.10.0")),
            (">1.2 <1.10", None),
            ("0.1 - 1.2", Some("1.2.9")),
            ("0.0.x || 0.2.x", Some("0.2.5")),
            (">=0.0.0-0", Some("2.1.0-rc.1")),
            ("1.x !=1.10.0", Some("1.2.9")),
        ] {
            assert_eq!(Range::parse(range).unwrap().best(&VERSIONS), expected, "{range}");
        }
        for text in ["latest", "1.2.3.4", ">=", "1 ||", "- 2", "1.0.0-é", "99999999999999999999", "${VERSION}"] {
            assert!(Range::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_missing_version_names_its_neighbours() {
        let said = |wanted| lacking("it", wanted, &VERSIONS).to_string();
        assert_eq!(said("1.2.5"), "it has no version 1.2.5 (nearest: 1.2.0, 1.2.9; latest: 2.0.0+b)");
        assert_eq!(said("^7"), "it has no version ^7 (latest: 2.0.0+b)");
    }
}
