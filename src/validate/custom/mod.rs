//! Custom resources, by the schema in their CRD.

mod budget;
mod cache;
mod cel;
mod formats;
mod go;
mod keywords;
mod pattern;
mod rules;

pub(super) use go::{Url, duration};
pub(super) use pattern::is_refused_by_go;
pub(super) use rules::field_path;

pub use cel::PolicyInput;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ApplyProblem;
use super::field::{Field, Problems};
use super::trail::Trail;
use super::tree::{Lookup, is_templated, is_true};
use crate::yaml::{self, Node};
use budget::Budget;
use keywords::Keywords;
use rules::Rules;

/// Returns whether a rule or a pattern had to be skipped.
pub(super) fn check(resource: &Field, old: Option<&Node>, problems: &mut Problems) -> bool {
    let Some(constraints) = resource.schema.constraints.as_deref() else { return false };
    let place = Place { node: resource.node, old, schema: constraints.node(), trail: &Trail::Start(resource) };
    let mut budget = Budget::of_resource();
    let mut keywords = Keywords::new(Some(&mut budget));
    keywords.check(&place);
    let Keywords { problems: found, mut is_incomplete, is_malformed, .. } = keywords;
    problems.0.extend(found);

    let repeats = repeated_elements(&place);
    // The server lets any list repeat itself once one does.
    if !repeats.is_empty() && old.is_none_or(|old| repeated_elements(&Place { node: old, ..place }).is_empty()) {
        problems.0.extend(repeats);
    }
    // Rules rely on the shape that the schema promises, so the server does not run them without it.
    if !is_malformed {
        let mut rules = Rules::new(&mut budget);
        rules.check(&place, false);
        is_incomplete |= rules.is_incomplete;
        problems.0.extend(rules.problems);
    }
    is_incomplete
}

/// What a schema has against its own default, as far as that is known without compiling a pattern or a rule.
pub(super) fn check_default(default: &Node, schema: &Node, trail: &Trail) -> Vec<ApplyProblem> {
    let mut keywords = Keywords::new(None);
    keywords.check(&Place { node: default, old: None, schema, trail });
    keywords.problems
}

/// A value, with the part of the CRD that describes it.
#[derive(Clone, Copy)]
struct Place<'a> {
    node: &'a Node,
    /// What it replaces, if the server can tell.
    old: Option<&'a Node>,
    schema: &'a Node,
    trail: &'a Trail<'a>,
}

impl Place<'_> {
    fn is_unchanged(&self) -> bool {
        self.old == Some(self.node)
    }

    /// The values and elements that the schema describes.
    fn for_each_child(&self, visit: &mut dyn FnMut(&Place)) {
        if self.node.is_map() {
            let properties = self.schema.get("properties");
            let others = self.schema.get("additionalProperties").filter(|others| others.is_map());
            let old = self.old.map(Lookup::of);
            for entry in self.node.entries() {
                // An apply does not write the status.
                if self.trail.is_start() && entry.key == "status" {
                    continue;
                }
                if let Some(schema) = properties.and_then(|properties| properties.get(&entry.key)).or(others) {
                    let old = old.as_ref().and_then(|old| old.get(&entry.key));
                    visit(&Place { node: &entry.value, old, schema, trail: &self.trail.key(&entry.key) });
                }
            }
        } else if let Some(schema) = self.schema.get("items").filter(|_| self.node.is_list()) {
            // Only keys tell which element an element replaces.
            let is_keyed = self.schema.text_at(&["x-kubernetes-list-type"]) == "map";
            let earlier = self.old.filter(|_| is_keyed).map_or(&[][..], Node::items);
            let earlier: FxHashMap<String, &Node> = earlier.iter().map(|old| (self.identity(old), old)).collect();
            for (index, node) in self.node.items().iter().enumerate() {
                let old = if earlier.is_empty() { None } else { earlier.get(&self.identity(node)).copied() };
                visit(&Place { node, old, schema, trail: &self.trail.item(node, index) });
            }
        }
    }

    /// What tells an element of this set or keyed list from the others.
    fn identity(&self, element: &Node) -> String {
        let keys = self.schema.items_at(&["x-kubernetes-list-map-keys"]);
        if keys.is_empty() {
            return yaml::go_json(element, false);
        }
        let values = keys.iter().map(|key| element.get(key.text()).map(|value| yaml::go_json(value, false)));
        values.map(Option::unwrap_or_default).collect::<Vec<_>>().join(",")
    }
}

fn repeated_elements(place: &Place) -> Vec<ApplyProblem> {
    let mut repeats = Vec::new();
    if place.node.items().len() > 1 && matches!(place.schema.text_at(&["x-kubernetes-list-type"]), "set" | "map") {
        let mut seen = FxHashSet::default();
        for (index, element) in place.node.items().iter().enumerate() {
            if !seen.insert(place.identity(element)) && !is_templated(element.text()) {
                repeats.push(ApplyProblem::invalid(place.trail.item(element, index).path(), "is listed twice"));
            }
        }
    }
    Place { old: None, ..*place }.for_each_child(&mut |child| repeats.extend(repeated_elements(child)));
    repeats
}

fn is_embedded(schema: &Node) -> bool {
    is_true(schema, &["x-kubernetes-embedded-resource"])
}
