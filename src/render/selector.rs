//! Picks resources by type, name, namespace, labels and annotations.

use std::fmt;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::error::{RenderError, Result};
use super::fields::{Fields, Strictness, Word};
use super::label_selector::LabelSelector;
use super::resource::{KustomizeId, Resource};
use super::resources::Resources;
use crate::schema::kustomize::PatchSchema;
use crate::source::OnceMap;
use crate::yaml::{Node, Origin};

/// Compiles a pattern that a user wrote, once per run.
pub(super) fn regex(pattern: &str, at: Origin) -> Result<Arc<Regex>> {
    static COMPILED: LazyLock<OnceMap<String, Option<Arc<Regex>>>> = LazyLock::new(OnceMap::default);
    // Go takes a brace that opens no repetition, as in `${APP}`, literally.
    let escape_braces = || Regex::new(&pattern.replace('{', r"\{"));
    let compiled =
        COMPILED.get_or_init(pattern, || Regex::new(pattern).or_else(|_| escape_braces()).ok().map(Arc::new));
    compiled
        .ok_or_else(|| RenderError::invalid(at, "this is not a valid regular expression (for any text, write `.*`)"))
}

/// Whether a pattern's only special character is the dot, so that it needs no compiling.
pub(super) fn is_simple(pattern: &str) -> bool {
    !pattern.contains(['\\', '+', '*', '?', '(', ')', '|', '[', ']', '{', '}', '^', '$'])
}

/// What is left of `text` after a start that a simple pattern matches.
pub(super) fn after_simple<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    let mut rest = text.chars();
    pattern
        .chars()
        .all(|wanted| rest.next().is_some_and(|c| c == wanted || wanted == '.' && c != '\n'))
        .then_some(rest.as_str())
}

/// A regular expression for a whole value. An empty one matches anything.
#[derive(Clone, Debug, Default)]
pub struct SelectorRegex {
    pub word: Word,
    compiled: Option<Result<Arc<Regex>>>,
}

impl SelectorRegex {
    fn new(word: Word) -> Self {
        let compiled = (!is_simple(&word)).then(|| regex(&format!("^(?:{})$", word.text), word.origin));
        Self { word, compiled }
    }

    pub fn matches(&self, text: &str) -> bool {
        match &self.compiled {
            None => self.word.is_empty() || after_simple(&self.word, text) == Some(""),
            Some(compiled) => compiled.as_ref().is_ok_and(|regex| regex.is_match(text)),
        }
    }

    /// Whether it names one thing, dots apart.
    pub fn is_name(&self) -> bool {
        !self.word.is_empty() && self.compiled.is_none()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Selector {
    pub origin: Origin,
    /// False if it stands for the identity in a patch that has no `target`.
    pub is_target: bool,
    pub group: SelectorRegex,
    pub version: SelectorRegex,
    pub kind: SelectorRegex,
    pub name: SelectorRegex,
    pub namespace: SelectorRegex,
    pub labels: Word,
    pub annotations: Word,
}

impl Selector {
    pub(super) fn read(fields: Fields<'_>) -> Result<Self> {
        let fields = fields.only("group version kind name namespace labelSelector annotationSelector")?;
        let pattern = |name: &str| fields.word(name).map(SelectorRegex::new);
        Ok(Self {
            origin: fields.origin,
            is_target: true,
            group: pattern("group")?,
            version: pattern("version")?,
            kind: pattern("kind")?,
            name: pattern("name")?,
            namespace: pattern("namespace")?,
            labels: fields.word("labelSelector")?,
            annotations: fields.word("annotationSelector")?,
        })
    }

    pub(super) fn stated_by(patch: &Node, id: &KustomizeId) -> Self {
        let exact = |text: &str, keys: &[&str]| SelectorRegex {
            word: Word::new(text, patch.at(keys).unwrap_or(patch).origin),
            compiled: None,
        };
        Self {
            origin: patch.at(&["metadata", "name"]).unwrap_or(patch).origin,
            group: exact(id.group(), &["apiVersion"]),
            version: exact(id.version(), &["apiVersion"]),
            kind: exact(&id.kind, &["kind"]),
            name: exact(&id.name, &["metadata", "name"]),
            namespace: exact(&id.namespace, &["metadata", "namespace"]),
            ..Self::default()
        }
    }

    /// Whether a written `target` selects a finished object. One with a fault selects nothing.
    pub fn picks(target: &Node, object: &Node) -> bool {
        let Ok(selector) = Fields::of(target, "target", Strictness::Lenient).and_then(Self::read) else { return false };
        let resource = Resource::new(object.clone(), PatchSchema::builtin());
        selector.matches_identity(&resource) && selector.label_test()(&resource).unwrap_or(false)
    }

    /// Each pattern with the name of its field.
    pub fn patterns(&self) -> [(&'static str, &SelectorRegex); 5] {
        [
            ("group", &self.group),
            ("version", &self.version),
            ("kind", &self.kind),
            ("name", &self.name),
            ("namespace", &self.namespace),
        ]
    }

    pub fn has_patterns(&self) -> bool {
        self.patterns().iter().any(|(_, pattern)| !pattern.word.is_empty())
    }

    pub fn has_label_tests(&self) -> bool {
        !self.labels.is_empty() || !self.annotations.is_empty()
    }

    pub(super) fn check_patterns(&self) -> Result<()> {
        self.patterns().iter().find_map(|(_, pattern)| pattern.compiled.clone()?.err()).map_or(Ok(()), Err)
    }

    pub(super) fn matches_type(&self, id: &KustomizeId) -> bool {
        self.kind.matches(&id.kind) && self.group.matches(id.group()) && self.version.matches(id.version())
    }

    /// The test for labels and annotations. A fault in it surfaces only when a resource is put to it.
    pub(super) fn label_test(&self) -> impl Fn(&Resource) -> Result<bool> + use<> {
        let parse = |word: &Word| {
            word.parse::<LabelSelector>().map_err(|error| RenderError::invalid(word.origin, error.to_string()))
        };
        let tests = [("labels", parse(&self.labels)), ("annotations", parse(&self.annotations))];
        move |resource| {
            for (field, test) in &tests {
                if !test.as_ref().map_err(Clone::clone)?.matches(resource.node.at(&["metadata", field])) {
                    return Ok(false);
                }
            }
            Ok(true)
        }
    }

    /// A patch's target sees a resource's first and present names, but none in between.
    pub(super) fn matches_identity(&self, resource: &Resource) -> bool {
        let ids = [&resource.id, resource.original_id()];
        ids.iter().any(|id| self.name.matches(&id.name))
            && self.matches_type(&resource.id)
            && ids.iter().any(|id| self.namespace.matches(id.effective_namespace()))
    }

    /// The slots for which `test` holds, among those that the name leaves possible.
    pub(super) fn filter(
        &self,
        resources: &mut Resources,
        test: impl Fn(&Resource) -> Result<bool>,
    ) -> Result<Vec<usize>> {
        self.check_patterns()?;
        let keep =
            |(slot, resource): (usize, &Arc<Resource>)| test(resource).map(|holds| holds.then_some(slot)).transpose();
        if self.name.is_name() && !self.name.word.contains('.') {
            resources.named(&self.name.word).filter_map(keep).collect()
        } else {
            resources.iter().filter_map(keep).collect()
        }
    }

    pub(super) fn select(&self, resources: &mut Resources) -> Result<Vec<usize>> {
        let labels = self.label_test();
        self.filter(resources, |resource| Ok(self.matches_identity(resource) && labels(resource)?))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tests = [("labelSelector", &self.labels), ("annotationSelector", &self.annotations)];
        let parts = self.patterns().map(|(field, pattern)| (field, &pattern.word)).into_iter().chain(tests);
        let parts: Vec<String> =
            parts.filter(|(_, word)| !word.is_empty()).map(|(field, word)| format!("{field}: {}", word.text)).collect();
        write!(f, "{{{}}}", parts.join(", "))
    }
}
