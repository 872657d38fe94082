//! When a kind, field or value came to Kubernetes or left it, and the feature gate that it is behind.
//!
//! A line of `gates.txt` holds a gate's name, the first release that has it, and the first in which it is on, or `-`.

use std::sync::LazyLock;

use super::Version;

#[derive(Debug, PartialEq, Eq)]
pub struct Gate {
    pub name: &'static str,
    since: Version,
    /// `None` if no known release has it on by default.
    pub on_since: Option<Version>,
}

static GATES: LazyLock<Vec<Gate>> = LazyLock::new(|| {
    let parse = |line: &'static str| {
        let mut words = line.split(' ');
        let (name, since) = (words.next()?, Version::of_minor(words.next()?)?);
        Some(Gate { name, since, on_since: Version::of_minor(words.next()?) })
    };
    include_str!("gates.txt").lines().skip(1).filter_map(parse).collect()
});

impl Gate {
    /// The generator keeps the gates that mark a field, and those that a file in `src/validate` names.
    pub fn named(name: &str) -> Option<&'static Self> {
        GATES.iter().find(|gate| gate.name == name)
    }

    /// Whether a cluster of this release can turn it on.
    pub fn exists_in(&self, version: Version) -> bool {
        self.since <= version.nearest_known()
    }

    /// By default.
    pub fn is_on_in(&self, version: Version) -> bool {
        self.on_since.is_some_and(|since| since <= version.nearest_known())
    }
}

/// An end is open where it is that of the known releases, or of what the thing is part of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct History {
    pub since: Option<Version>,
    /// The last release that has it.
    pub until: Option<Version>,
    /// Only one that some known release has off.
    pub gate: Option<&'static Gate>,
}

/// What a release with its default gates makes of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Absent,
    /// The server drops such a field, and refuses such a value.
    Off(&'static Gate),
    Live,
}

impl History {
    pub fn presence(&self, version: Version) -> Presence {
        if self.since.is_some_and(|since| version < since) || self.until.is_some_and(|until| version > until) {
            return Presence::Absent;
        }
        match self.gate {
            Some(gate) if !gate.is_on_in(version) => Presence::Off(gate),
            _ => Presence::Live,
        }
    }

    pub fn is_in_every_release(&self) -> bool {
        self.since.is_none() && self.until.is_none()
    }

    /// From words such as `since=35`, `until=36` and `gate=EnvFiles`. `None` if every release has it live.
    pub(super) fn read<'a>(words: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut history = Self::default();
        for word in words {
            match word.split_once('=') {
                Some(("since", minor)) => history.since = Version::of_minor(minor),
                Some(("until", minor)) => history.until = Version::of_minor(minor),
                Some(("gate", name)) => history.gate = Gate::named(name),
                _ => {}
            }
        }
        history.gate.take_if(|gate| gate.is_on_in(history.since.unwrap_or(Version::OLDEST)));
        if history == Self::default() { None } else { Some(history) }
    }
}

/// How the releases differ in one field.
#[derive(Debug, Default)]
pub struct Changes {
    pub own: History,
    /// Those of its allowed values that have a history of their own.
    pub values: Vec<(&'static str, History)>,
}
