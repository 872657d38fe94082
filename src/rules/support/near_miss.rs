//! The resource that a selector which selects nothing most likely means.

use crate::render::{KustomizeId, Scope, Selector};
use crate::source::Files;
use crate::yaml::{Origin, Text};

/// Kinds of which one often takes another's place.
const WORKLOADS: [&str; 5] = ["Deployment", "StatefulSet", "DaemonSet", "Rollout", "DeploymentConfig"];
const MAX_TYPOS: usize = 2;

/// A part of a selector that a resource does not match.
pub struct Miss<'a> {
    pub field: &'static str,
    /// The value that would match.
    pub actual: &'a str,
    pub origin: Origin,
}

pub struct NearMiss<'a> {
    pub id: &'a KustomizeId,
    pub misses: Vec<Miss<'a>>,
    /// The selector has the name that the resource gets only after the patches.
    pub is_named_later: bool,
}

/// The `namePrefix` and `nameSuffix` values of a kustomization and of those that list it as a component.
pub struct Affixes(Vec<Text>);

impl Affixes {
    pub fn of(scope: &Scope, files: &Files) -> Self {
        let mut affixes = Vec::new();
        for scope in std::iter::successors(Some(scope), |scope| scope.lister.as_deref()) {
            let Some(file) = files.get(scope.origin.file) else { continue };
            let documents = file.documents().unwrap_or_default();
            let Some(own) = documents.iter().rfind(|it| it.root.origin.start <= scope.origin.start) else { continue };
            // A deployer has them further down.
            own.root.walk(&mut |node| {
                let values = ["namePrefix", "nameSuffix"].into_iter().filter_map(|key| node.get(key));
                affixes.extend(values.filter(|value| !value.text().is_empty()).map(|value| value.text().into()));
            });
        }
        Self(affixes)
    }

    fn turn(&self, name: &str, into: &str) -> bool {
        let mut rest = into;
        // The outermost comes off first.
        for affix in self.0.iter().rev() {
            rest = rest.strip_prefix(affix.as_str()).or(rest.strip_suffix(affix.as_str())).unwrap_or(rest);
            if rest == name {
                return true;
            }
        }
        false
    }
}

/// Whether `written` is a slip for `actual`, and not the name of something else such as `db-eu` beside `db-us`.
pub fn is_typo(written: &str, actual: &str) -> bool {
    if written.len().abs_diff(actual.len()) > MAX_TYPOS {
        return false;
    }
    let digits = |text| str::bytes(text).filter(u8::is_ascii_digit);
    if !digits(written).eq(digits(actual)) {
        return false;
    }
    // Only the words that differ count.
    let (mut written, mut actual) = (written, actual);
    while let Some((a, b)) = written.split_once('-').zip(actual.split_once('-')).filter(|(a, b)| a.0 == b.0) {
        (written, actual) = (a.1, b.1);
    }
    while let Some((a, b)) = written.rsplit_once('-').zip(actual.rsplit_once('-')).filter(|(a, b)| a.1 == b.1) {
        (written, actual) = (a.0, b.0);
    }
    let allowed = match written.len().max(actual.len()) {
        0..3 => 0,
        3..8 => 1,
        _ => MAX_TYPOS,
    };
    strsim::osa_distance(&written.to_lowercase(), &actual.to_lowercase()) <= allowed
}

fn misses<'a>(selector: &Selector, id: &'a KustomizeId) -> Vec<Miss<'a>> {
    let actual = [id.group(), id.version(), &id.kind, &id.name, id.effective_namespace()];
    let mut misses = Vec::new();
    for ((field, pattern), actual) in selector.patterns().into_iter().zip(actual) {
        let wanted: &str = &pattern.word;
        let is_default = field == "namespace" && (id.cluster_scoped || wanted.is_empty() && actual == "default");
        let fits = if selector.is_target { pattern.matches(actual) } else { wanted == actual || is_default };
        if !fits {
            misses.push(Miss { field, actual, origin: pattern.word.origin });
        }
    }
    misses
}

/// How far a resource's kind and name are from the selector's; `None` if it is something else altogether.
fn distance(selector: &Selector, id: &KustomizeId, affixes: &Affixes) -> Option<usize> {
    let (kind, name): (&str, &str) = (&selector.kind.word, &selector.name.word);
    let name_fits = selector.name.matches(&id.name);
    let kind_distance = if selector.kind.matches(&id.kind) {
        0
    } else if !name.is_empty() && name_fits && WORKLOADS.contains(&kind) && WORKLOADS.contains(&id.kind.as_str()) {
        8
    } else if name_fits && is_typo(kind, &id.kind) {
        3
    } else {
        return None;
    };
    if name_fits {
        Some(kind_distance)
    } else if affixes.turn(&id.name, name) {
        Some(3)
    } else {
        (selector.name.is_name() && is_typo(name, &id.name)).then_some(4)
    }
}

pub fn find<'a>(selector: &Selector, candidates: &'a [KustomizeId], affixes: &Affixes) -> Option<NearMiss<'a>> {
    let says_what = !selector.kind.word.is_empty() || !selector.name.word.is_empty();
    let mut best: Option<(usize, &KustomizeId)> = None;
    for id in candidates {
        let Some(distance) = distance(selector, id, affixes) else { continue };
        let wrong_parts = misses(selector, id).len();
        let score = distance + 2 * wrong_parts;
        if (says_what || wrong_parts == 0) && best.is_none_or(|(least, _)| score < least) {
            best = Some((score, id));
        }
    }
    let (_, id) = best?;
    let is_named_later = !selector.name.matches(&id.name) && affixes.turn(&id.name, &selector.name.word);
    Some(NearMiss { id, misses: misses(selector, id), is_named_later })
}

#[cfg(test)]
mod tests {
    use super::is_typo;

    #[test]
    fn a_typo_is_told_from_another_name() {
        for (written, actual) in [("wroker", "worker"), ("shop-ap", "shop-api"), ("webapp", "web-app"), ("DB", "db")] {
            assert!(is_typo(written, actual), "{written}");
        }
        for (written, actual) in
            [("cache-eu", "cache-us"), ("worker2", "worker1"), ("old-db", "db"), ("mail", "main-x")]
        {
            assert!(!is_typo(written, actual), "{written}");
        }
    }
}
