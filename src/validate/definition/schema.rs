//! Whether a CRD's schema is structural. Schemas are large, so this is one walk that compiles nothing.

use rustc_hash::FxHashSet;

use super::extensions;
use crate::schema::{Schema, Shape};
use crate::validate::ApplyProblem;
use crate::validate::custom::{check_default, is_refused_by_go};
use crate::validate::field::{Field, Problems};
use crate::validate::trail::Trail;
use crate::validate::tree::{is_templated, is_true};
use crate::yaml::Node;

pub const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";
const JUNCTORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

pub(in crate::validate) fn check(root: &Field, has_status: bool, problems: &mut Problems) {
    let (trail, mut walk) = (Trail::Start(root), Walk { problems, sound_patterns: FxHashSet::default() });
    walk.root(root.node, &trail, has_status);
    walk.structure(root.node, &trail, true);
}

pub(super) struct Walk<'a> {
    problems: &'a mut Problems,
    /// A generated schema has that of a quantity hundreds of times.
    sound_patterns: FxHashSet<String>,
}

/// The server reads a keyword with its zero value as absent.
pub fn is_set(value: &Node) -> bool {
    !value.is_blank() && value.as_bool() != Some(false) && value.as_str() != Some("")
}

fn has(schema: &Node, keyword: &str) -> bool {
    schema.get(keyword).is_some_and(is_set)
}

impl Walk<'_> {
    /// A fault of `schema`, at one of its keywords. One that is templated may yet become right.
    pub fn refuse_if(&mut self, is_wrong: bool, (schema, trail): (&Node, &Trail), keyword: &str, message: &str) {
        let is_open = || {
            is_templated(schema.text())
                || schema.entries().iter().any(|entry| is_templated(&entry.key))
                || ["type", keyword].iter().any(|keyword| is_templated(schema.text_at(&[keyword])))
        };
        if is_wrong && !is_open() {
            self.problems.0.push(ApplyProblem::invalid(trail.key(keyword).path(), message));
        }
    }

    fn root(&mut self, schema: &Node, trail: &Trail, has_status: bool) {
        let here = (schema, trail);
        self.refuse_if(has(schema, "type") && schema.text_at(&["type"]) != "object", here, "type", "must be object");
        self.refuse_if(has(schema, "nullable"), here, "nullable", "may not be set at the root");
        let has_free_keys = schema.get("additionalProperties").is_some_and(|values| !values.is_null());
        self.refuse_if(has_free_keys, here, "additionalProperties", "may not be set at the root");
        for keyword in JUNCTORS.into_iter().chain(["not", "enum", "default", "minProperties", "maxProperties"]) {
            let message = "may not be set at the root of a version that has the status subresource";
            self.refuse_if(has_status && has(schema, keyword), here, keyword, message);
        }
        if let Some(metadata) = schema.at(&["properties", "metadata"]) {
            let is_harmless = |key: &str, value: &Node| match key {
                "type" | "default" => true,
                "properties" => value.entries().iter().all(|field| matches!(&*field.key, "name" | "generateName")),
                _ => !is_set(value) || !is_keyword(key),
            };
            self.refuse_if(
                !metadata.entries().iter().all(|entry| is_harmless(&entry.key, &entry.value)),
                (schema, &trail.key("properties")),
                "metadata",
                "may describe only name and generateName",
            );
        }
        self.each_alternative(schema, trail, &mut |walk, inner, trail| walk.completeness(inner, schema, trail));
    }

    /// A schema outside `allOf`, `anyOf`, `oneOf` and `not`. `has_past` is whether `oldSelf` can be known here.
    fn structure(&mut self, schema: &Node, trail: &Trail, has_past: bool) {
        let (here, declared) = ((schema, trail), schema.text_at(&["type"]));
        if declared.is_empty() && !has(schema, INT_OR_STRING) && !has(schema, PRESERVES) {
            self.refuse_if(true, here, "type", "is required");
        }
        if declared == "array" && schema.get("items").is_none_or(Node::is_null) {
            self.refuse_if(true, here, "items", "is required");
        }
        if trail.is_start() || is_true(schema, &[EMBEDDED]) {
            self.resource(schema, trail);
        }
        for entry in schema.entries() {
            let (keyword, value) = (entry.key.as_str(), &entry.value);
            match keyword {
                "description" => {}
                "properties" => {
                    for field in value.entries() {
                        self.structure(&field.value, &trail.key(keyword).key(&field.key), has_past);
                    }
                }
                "items" if value.is_map() => {
                    let is_keyed = schema.text_at(&["x-kubernetes-list-type"]) == "map";
                    self.structure(value, &trail.key(keyword), has_past && is_keyed);
                }
                "additionalProperties" if value.is_map() => {
                    self.keyword(here, keyword, value);
                    self.structure(value, &trail.key(keyword), has_past);
                }
                "default" if !value.is_null() => self.default(value, schema, &trail.key(keyword)),
                "allOf" | "anyOf" | "oneOf" | "not" => self.alternatives(schema, keyword, trail),
                _ if keyword.starts_with("x-kubernetes-") => extensions::check(self, here, keyword, value, has_past),
                _ => self.keyword(here, keyword, value),
            }
        }
    }

    /// What holds inside and outside of alternatives.
    fn keyword(&mut self, here: (&Node, &Trail), keyword: &str, value: &Node) {
        let (is_wrong, message) = match keyword {
            "type" => (
                is_set(value)
                    && !matches!(value.text(), "string" | "object" | "array" | "integer" | "boolean" | "number"),
                "must be array, boolean, integer, number, object or string",
            ),
            "pattern" => (!self.is_sound_pattern(value.text()), "must be a regular expression in Go's syntax"),
            "uniqueItems" => (is_set(value), "may not be true; use `x-kubernetes-list-type: set`"),
            "items" => (!value.items().is_empty(), "must be one schema, not a list"),
            "required" => (!value.is_list() && !value.is_null(), "must be a list"),
            "additionalProperties" => (
                !value.is_null() && value.as_bool() != Some(true) && has(here.0, "properties"),
                "may not be set together with properties",
            ),
            "$ref" | "$schema" | "id" | "definitions" | "dependencies" | "patternProperties" | "additionalItems" => {
                (is_set(value), "is not supported in a CRD")
            }
            _ => return,
        };
        if is_wrong {
            self.refuse_if(true, here, keyword, message);
        }
    }

    fn is_sound_pattern(&mut self, pattern: &str) -> bool {
        if !self.sound_patterns.contains(pattern) {
            if is_refused_by_go(pattern) {
                return false;
            }
            self.sound_patterns.insert(pattern.to_owned());
        }
        true
    }

    fn resource(&mut self, schema: &Node, trail: &Trail) {
        for (field, wanted) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")] {
            let Some(own) = schema.at(&["properties", field]) else { continue };
            let properties = trail.key("properties");
            let here = (own, &properties.key(field));
            self.refuse_if(
                has(own, "type") && own.text_at(&["type"]) != wanted,
                here,
                "type",
                &format!("must be {wanted}"),
            );
            let has_default = own.get("default").is_some_and(|default| !default.is_null());
            self.refuse_if(trail.is_start() && has_default, here, "default", "may not be set for this field");
        }
    }

    fn default(&mut self, default: &Node, schema: &Node, trail: &Trail) {
        // With both, the server goes by one or the other.
        if !has(schema, INT_OR_STRING) || !has(schema, "type") {
            self.problems.0.extend(check_default(default, schema, trail));
        }
        self.undeclared(default, schema, trail);
    }

    /// The fields of a default that the server would prune.
    fn undeclared(&mut self, value: &Node, schema: &Node, trail: &Trail) {
        if is_true(schema, &[PRESERVES]) || is_true(schema, &[EMBEDDED]) {
            return;
        }
        for entry in value.entries() {
            match schema.at(&["properties", &entry.key]).or(schema.get("additionalProperties")) {
                Some(own) if own.is_map() => self.undeclared(&entry.value, own, &trail.key(&entry.key)),
                Some(_) => {}
                None => self.refuse_if(
                    schema.text_at(&["type"]) == "object",
                    (value, trail),
                    &entry.key,
                    "is not in the schema",
                ),
            }
        }
        if let Some(own) = schema.get("items") {
            for (index, item) in value.items().iter().enumerate() {
                self.undeclared(item, own, &trail.item(item, index));
            }
        }
    }

    fn each_alternative(&mut self, schema: &Node, trail: &Trail, visit: &mut dyn FnMut(&mut Self, &Node, &Trail)) {
        for keyword in JUNCTORS.into_iter().chain(["not"]) {
            self.each_under(schema, keyword, trail, visit);
        }
    }

    fn each_under(
        &mut self,
        schema: &Node,
        keyword: &str,
        trail: &Trail,
        visit: &mut dyn FnMut(&mut Self, &Node, &Trail),
    ) {
        let trail = trail.key(keyword);
        match schema.get(keyword) {
            Some(inner) if inner.is_map() => visit(self, inner, &trail),
            _ => (schema.items_at(&[keyword]).iter().zip(0..))
                .for_each(|(it, index)| visit(self, it, &trail.item(it, index))),
        }
    }

    fn alternatives(&mut self, schema: &Node, keyword: &str, trail: &Trail) {
        let is_int_or_string =
            |it: &Node| it.items_at(&["anyOf"]).iter().map(|it| it.text_at(&["type"])).eq(["integer", "string"]);
        if keyword == "anyOf" && is_int_or_string(schema) {
            return;
        }
        self.each_under(schema, keyword, trail, &mut |walk, inner, trail| {
            if keyword != "allOf" || !is_int_or_string(inner) {
                walk.constraint(inner, trail);
            }
        });
    }

    /// A schema inside an alternative, which may limit values but not describe them.
    fn constraint(&mut self, schema: &Node, trail: &Trail) {
        for entry in schema.entries() {
            let (keyword, value) = (entry.key.as_str(), &entry.value);
            let is_forbidden = match keyword {
                "type" | "description" | "title" | "nullable" => is_set(value),
                "default" => !value.is_null(),
                "additionalProperties" => value.is_map() || is_set(value),
                _ => keyword.starts_with("x-kubernetes-") && is_keyword(keyword) && is_set(value),
            };
            if is_forbidden {
                self.refuse_if(true, (schema, trail), keyword, "may not be set inside allOf, anyOf, oneOf or not");
            } else if keyword == "properties" {
                for field in value.entries() {
                    self.constraint(&field.value, &trail.key(keyword).key(&field.key));
                }
            } else if keyword == "items" && value.is_map() {
                self.constraint(value, &trail.key(keyword));
            } else {
                self.keyword((schema, trail), keyword, value);
            }
        }
        self.each_alternative(schema, trail, &mut Self::constraint);
    }

    /// An alternative may limit only the fields that `outer` declares. The server asks that only of those at the root.
    fn completeness(&mut self, schema: &Node, outer: &Node, trail: &Trail) {
        let properties = trail.key("properties");
        for field in schema.entries_at(&["properties"]) {
            match outer.at(&["properties", &field.key]).or(outer.get("additionalProperties")) {
                Some(own) => self.completeness(&field.value, own, &properties.key(&field.key)),
                None => self.refuse_if(
                    true,
                    (outer, &properties),
                    &field.key,
                    "must also be declared outside allOf, anyOf, oneOf and not",
                ),
            }
        }
        if let Some((inner, own)) = schema.get("items").zip(outer.get("items")) {
            self.completeness(inner, own, &trail.key("items"));
        }
        self.each_alternative(schema, trail, &mut |walk, inner, trail| walk.completeness(inner, outer, trail));
    }
}

fn is_keyword(key: &str) -> bool {
    Schema::of(Shape::builtin("JSONSchemaProps")).field(key).is_some()
}
