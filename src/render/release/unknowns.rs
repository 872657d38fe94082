//! The values of a release that are not known here, and which of helm's refusals they could cause.

use std::sync::LazyLock;

use regex::Regex;

use super::Release;
use super::values::overlay;
use crate::helm::{self, Chart, Violation};
use crate::yaml::{self, Node, Origin};

/// A variable, which a release's name may have lost the end of, or a ciphertext.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\$\{[^}"'\n]*\}?|ENC\[[^\]\n]*\]|<path:[^>\n]*>"#).expect("a constant"));

/// A source of values that was not read.
#[derive(Clone)]
pub struct UnreadValues {
    pub reason: String,
    pub reach: Reach,
}

/// What a source of values can set.
#[derive(Clone)]
pub enum Reach {
    Everything,
    /// All but what the release's `values` from this position on, or its settings, put over it.
    Under(usize),
    /// One dotted path.
    Path(String),
}

/// A value, or a key, that holds a placeholder.
struct Placeholder<'a> {
    keys: Vec<String>,
    /// The last key that is no position in a list.
    name: &'a str,
    text: &'a str,
}

pub(super) struct Unknowns<'a> {
    release: &'a Release,
    placeholders: Vec<Placeholder<'a>>,
}

pub(super) fn has_placeholder(text: &str) -> bool {
    PLACEHOLDER.is_match(text)
}

pub(super) fn with_stand_in(text: &str, stand_in: &str) -> String {
    PLACEHOLDER.replace_all(text, stand_in).into_owned()
}

/// The same arguments, with `change` made to the text of every value.
pub(super) fn with_changed_values(arguments: &helm::Release, change: impl Fn(&str) -> String) -> helm::Release {
    let mut changed = arguments.clone();
    for file in changed.values.iter_mut().chain(changed.set_files.iter_mut().map(|(_, content)| content)) {
        *file = change(&String::from_utf8_lossy(file)).into_bytes();
    }
    for (_, setting) in &mut changed.set {
        *setting = change(setting);
    }
    changed
}

fn find_placeholders<'a>(node: &'a Node, name: &'a str, keys: &mut Vec<String>, found: &mut Vec<Placeholder<'a>>) {
    if has_placeholder(node.text()) {
        found.push(Placeholder { keys: keys.clone(), name, text: node.text() });
    }
    for entry in node.entries() {
        // A setting keeps an index in its key, as in `hosts[0]`.
        let depth = keys.len();
        keys.extend(entry.key.split(['[', ']']).filter(|part| !part.is_empty()).map(str::to_owned));
        if has_placeholder(&entry.key) {
            found.push(Placeholder { keys: keys.clone(), name, text: &entry.key });
        }
        find_placeholders(&entry.value, entry.key.split('[').next().unwrap_or_default(), keys, found);
        keys.truncate(depth);
    }
    for (position, item) in node.items().iter().enumerate() {
        keys.push(position.to_string());
        find_placeholders(item, name, keys, found);
        keys.pop();
    }
}

impl<'a> Unknowns<'a> {
    /// `values` are the release's own, merged.
    pub fn of(release: &'a Release, values: &'a Node) -> Self {
        let mut placeholders = Vec::new();
        find_placeholders(values, "", &mut Vec::new(), &mut placeholders);
        Self { release, placeholders }
    }

    /// The name and the text of each value that holds a placeholder.
    pub fn placeholders(&self) -> impl Iterator<Item = (&str, &str)> {
        self.placeholders.iter().map(|placeholder| (placeholder.name, placeholder.text))
    }

    /// Whether the values that the cluster has may be free of a violation.
    pub fn could_cause(&self, violation: &Violation, chart: &Chart) -> bool {
        match violation {
            Violation::All(all) => all.iter().all(|inner| self.could_cause(inner, chart)),
            Violation::Alternatives(all) => all.iter().any(|inner| self.could_cause(inner, chart)),
            Violation::At { subchart, keys } => {
                let is_global = keys.first().is_some_and(|key| key == "global");
                let start = if is_global { None } else { subchart.clone() };
                let keys = Vec::from_iter(start.into_iter().chain(keys.iter().cloned()));
                self.placeholders.iter().any(|placeholder| placeholder.bears_on(&keys, subchart.is_some(), chart))
                    || self.release.unread_values.iter().any(|source| self.can_set(&source.reach, &keys))
            }
        }
    }

    /// Whether a placeholder lies at, below or above one of these paths of values.
    pub fn has_placeholder_along(&self, paths: &[Vec<&str>], is_in_subchart: bool) -> bool {
        self.placeholders.iter().any(|it| paths.iter().any(|path| it.lies_along(path, is_in_subchart)))
    }

    /// The last source that was not read and can set a value at one of these paths.
    pub fn unread_source_of(&self, paths: &[Vec<&str>]) -> Option<&'a UnreadValues> {
        self.release.unread_values.iter().rfind(|source| paths.iter().any(|path| self.can_set(&source.reach, path)))
    }

    fn can_set(&self, reach: &Reach, keys: &[impl AsRef<str>]) -> bool {
        match reach {
            Reach::Everything => true,
            Reach::Path(dotted) => {
                let own = dotted.split(['.', '[', ']']).filter(|key| !key.is_empty());
                own.zip(keys).all(|(own, key)| own == key.as_ref())
            }
            Reach::Under(position) => {
                let mut over = Node::map(Vec::new(), Origin::NONE);
                for values in self.release.values.iter().skip(*position) {
                    overlay(&mut over, &values.content());
                }
                for setting in &self.release.settings {
                    overlay(&mut over, &setting.tree());
                }
                // Maps merge, so only something else hides what lies under it.
                let mut node = &over;
                for key in keys {
                    match node.get(key.as_ref()) {
                        Some(inner) if inner.is_map() => node = inner,
                        Some(_) => return false,
                        None => return true,
                    }
                }
                true
            }
        }
    }
}

impl Placeholder<'_> {
    fn lies_along(&self, path: &[&str], is_in_subchart: bool) -> bool {
        let agrees = |keys: &[String]| keys.iter().zip(path).all(|(own, key)| own == key || has_placeholder(own));
        // A subchart reads `redis.auth.user` as `auth.user`, and may itself be a subchart's.
        agrees(&self.keys) || is_in_subchart && (1..self.keys.len()).any(|start| agrees(&self.keys[start..]))
    }

    fn bears_on(&self, keys: &[String], is_in_subchart: bool, chart: &Chart) -> bool {
        // helm names a subchart's subchart without its parents.
        keys.starts_with(&self.keys) || is_in_subchart && self.keys.ends_with(keys) || self.is_a_condition_in(chart)
    }

    /// Whether a schema makes other rules depend on it, with `if`.
    fn is_a_condition_in(&self, chart: &Chart) -> bool {
        let mut is_tested = false;
        let schemas = chart.texts().iter().filter(|(path, text)| path.ends_with(".json") && text.contains("\"if\""));
        for schema in schemas.flat_map(|(_, text)| yaml::parse(text, Origin::NONE.file).unwrap_or_default()) {
            schema.root.walk(&mut |node| {
                if let Some(condition) = node.get("if") {
                    condition.walk(&mut |inner| is_tested |= inner.at(&["properties", self.name]).is_some());
                }
            });
        }
        is_tested
    }
}
