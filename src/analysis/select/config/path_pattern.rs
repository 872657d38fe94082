//! A path with placeholders, as in `envs/{cluster}/{app}.yaml`. Each stands for a part of one name, and so does `*`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::source::paths;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([A-Za-z][A-Za-z0-9_]*)\}|\*").expect("a constant"));

/// What each placeholder stands for.
pub type Binding = BTreeMap<String, String>;

/// `text` with the placeholders that `binding` has filled in.
pub fn fill(text: &str, binding: &Binding) -> String {
    let value = |found: &Captures<'_>| {
        found.get(1).and_then(|name| binding.get(name.as_str())).map_or(found[0].to_owned(), String::clone)
    };
    PLACEHOLDER.replace_all(text, value).into_owned()
}

/// The names in braces.
pub fn placeholders(text: &str) -> Vec<&str> {
    PLACEHOLDER.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

pub fn is_pattern(text: &str) -> bool {
    PLACEHOLDER.is_match(text)
}

pub struct PathPattern<'a> {
    text: &'a str,
    regex: Option<Regex>,
}

impl<'a> PathPattern<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut expression, mut end) = ("^".to_owned(), 0);
        for found in PLACEHOLDER.find_iter(text) {
            expression += &regex::escape(&text[end..found.start()]);
            expression += if found.as_str() == "*" { "[^/]*" } else { "([^/]+)" };
            end = found.end();
        }
        Self { text, regex: Regex::new(&format!("{expression}{}$", regex::escape(&text[end..]))).ok() }
    }

    /// The folder that all matches lie in.
    pub fn folder(&self) -> &'a str {
        paths::ancestors(self.text).find(|above| !is_pattern(above)).unwrap_or_default()
    }

    pub fn binding_of(&self, path: &str) -> Option<Binding> {
        let (found, mut binding) = (self.regex.as_ref()?.captures(path)?, Binding::new());
        for (name, value) in placeholders(self.text).into_iter().zip(found.iter().skip(1).flatten()) {
            let known = binding.entry(name.to_owned()).or_insert_with(|| value.as_str().to_owned());
            if known != value.as_str() || value.as_str().starts_with('.') {
                return None;
            }
        }
        Some(binding)
    }

    /// The one of `paths` that it most likely means.
    pub fn nearest<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Option<&'p str> {
        let fixed = PLACEHOLDER.replace_all(self.text, "");
        let distance = |path: &str| {
            // What a placeholder would take is no difference.
            let spare = if is_pattern(self.text) { path.len().saturating_sub(fixed.len()) } else { 0 };
            strsim::osa_distance(&fixed, path).saturating_sub(spare)
        };
        let alike = paths.filter(|path| path.split('/').count() == self.text.split('/').count());
        let (distance, _, path) = alike.map(|path| (distance(path), path.len(), path)).min()?;
        if distance <= 1 + fixed.len() / 4 { Some(path) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_stays_within_a_name_and_has_one_value() {
        let pattern = PathPattern::new("envs/{cluster}/*/values-{cluster}.yaml");
        let cluster = |path| pattern.binding_of(path).map(|binding| binding["cluster"].clone());
        assert_eq!(cluster("envs/eu-1/shop/values-eu-1.yaml").as_deref(), Some("eu-1"));
        assert_eq!(cluster("envs/eu-1/shop/values-us-1.yaml"), None);
        assert_eq!(cluster("envs/eu/a/b/values-eu.yaml"), None);
        assert_eq!(pattern.folder(), "envs");
    }

    #[test]
    fn a_slip_is_told_from_a_placeholder() {
        let paths = ["envs/production/shop.yaml", "docs/guide/index.md", "envs/production"];
        assert_eq!(PathPattern::new("env/{cluster}/shop.yml").nearest(paths.into_iter()), Some(paths[0]));
        assert_eq!(PathPattern::new("charts/web").nearest(paths.into_iter()), None);
    }
}
