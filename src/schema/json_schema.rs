//! Rewrites a JSON Schema in the dialect of CRDs. What that cannot say is left unchecked.

use serde_json::{Map, Value as Json, json};

/// References can describe endless trees, and huge ones in little text.
const MAX_DEPTH: usize = 48;
const MAX_PLACES: usize = 200_000;

/// The keywords that mean the same in both, apart from Kubernetes' extensions.
const SHARED: [&str; 16] = [
    "default",
    "enum",
    "format",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "nullable",
    "pattern",
    "required",
    "uniqueItems",
];

pub(super) fn as_open_api(root: &Json) -> Json {
    Rewriter { root, entered: Vec::new(), places: 0 }.rewrite(root, 0)
}

struct Rewriter<'a> {
    root: &'a Json,
    /// The references on the way here.
    entered: Vec<&'a str>,
    places: usize,
}

impl<'a> Rewriter<'a> {
    fn rewrite(&mut self, schema: &'a Json, depth: usize) -> Json {
        self.places += 1;
        let Some(keywords) = schema.as_object().filter(|_| depth < MAX_DEPTH && self.places < MAX_PLACES) else {
            return json!({});
        };
        if let Some(reference) = schema["$ref"].as_str().or(sole_reference(schema)) {
            return self.follow(reference, depth);
        }
        let mut result = Map::new();
        for (keyword, value) in keywords {
            let is_junctor = matches!(keyword.as_str(), "allOf" | "anyOf" | "oneOf" | "not");
            if SHARED.contains(&keyword.as_str())
                || keyword.starts_with("x-kubernetes-")
                || (is_junctor && is_about_values(value))
            {
                result.insert(keyword.clone(), value.clone());
            }
        }
        let mut result = Json::Object(result);
        if let Some(value) = keywords.get("const") {
            result["enum"] = json!([value]);
        }
        for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
            if schema[exclusive].is_number() {
                result[bound] = schema[exclusive].clone();
            }
            if schema[exclusive].is_number() || schema[exclusive] == true {
                result[exclusive] = json!(true);
            }
        }
        self.add_type(schema, &mut result, depth);
        result
    }

    fn follow(&mut self, reference: &'a str, depth: usize) -> Json {
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let Some(target) = target.filter(|_| !self.entered.contains(&reference)) else { return json!({}) };
        self.entered.push(reference);
        let result = self.rewrite(target, depth + 1);
        self.entered.pop();
        result
    }

    fn add_type(&mut self, schema: &'a Json, result: &mut Json, depth: usize) {
        let mut types = types(schema);
        if types.contains(&"null") {
            result["nullable"] = json!(true);
            types.retain(|name| *name != "null");
        }
        match types[..] {
            _ if schema["format"] == "int-or-string" => result["x-kubernetes-int-or-string"] = json!(true),
            ["integer", "string"] => result["x-kubernetes-int-or-string"] = json!(true),
            ["array"] => {
                result["type"] = json!("array");
                result["items"] = self.rewrite(&schema["items"], depth + 1);
            }
            ["object"] => self.add_fields(schema, result, depth),
            [] if schema["properties"].is_object() => self.add_fields(schema, result, depth),
            [only] => result["type"] = json!(only),
            _ => {}
        }
    }

    fn add_fields(&mut self, schema: &'a Json, result: &mut Json, depth: usize) {
        result["type"] = json!("object");
        for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
            result["properties"][name] = self.rewrite(inner, depth + 1);
        }
        // Unlike a CRD, a JSON Schema takes unknown fields unless it says otherwise.
        let others = if schema["patternProperties"].is_null() { &schema["additionalProperties"] } else { &Json::Null };
        if others != false {
            result["additionalProperties"] = self.rewrite(others, depth + 1);
        }
    }
}

/// OpenAPI wraps a reference in `allOf` to put a description beside it.
fn sole_reference(schema: &Json) -> Option<&str> {
    match &schema["allOf"].as_array()?[..] {
        [only] if schema["properties"].is_null() => only["$ref"].as_str(),
        _ => None,
    }
}

/// Sorted. They may be written as alternatives that each have nothing but a type.
fn types(schema: &Json) -> Vec<&str> {
    let is_bare = |branch: &Json| branch["type"].is_string() && branch.as_object().is_some_and(|it| it.len() == 1);
    let branches = schema["oneOf"].as_array().or(schema["anyOf"].as_array());
    let mut types: Vec<&str> = match (&schema["type"], branches) {
        (Json::String(name), _) => vec![name],
        (Json::Array(names), _) => names.iter().filter_map(Json::as_str).collect(),
        (_, Some(branches)) if branches.iter().all(is_bare) => {
            branches.iter().filter_map(|branch| branch["type"].as_str()).collect()
        }
        _ => Vec::new(),
    };
    types.sort_unstable();
    types
}

/// Whether a CRD could have this under `oneOf` or its like, where it may not describe structure.
fn is_about_values(schema: &Json) -> bool {
    match schema {
        Json::Array(branches) => branches.iter().all(is_about_values),
        Json::Object(keywords) => keywords.iter().all(|(keyword, value)| match keyword.as_str() {
            "allOf" | "anyOf" | "oneOf" | "not" | "items" => is_about_values(value),
            "properties" => value.as_object().is_some_and(|fields| fields.values().all(is_about_values)),
            keyword => SHARED.contains(&keyword),
        }),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_are_respelt() {
        let int_or_string = json!({"x-kubernetes-int-or-string": true});
        for (written, expected) in [
            (json!({"type": ["string", "null"], "description": "x"}), json!({"type": "string", "nullable": true})),
            (json!({"oneOf": [{"type": "string"}, {"type": "integer"}]}), int_or_string),
            (json!({"oneOf": [{"type": "string"}, {"type": "number"}]}), json!({})),
            (json!({"oneOf": [{"required": ["a"]}]}), json!({"oneOf": [{"required": ["a"]}]})),
            (json!({"const": 1}), json!({"enum": [1]})),
            (json!({"exclusiveMinimum": 0}), json!({"minimum": 0, "exclusiveMinimum": true})),
            (json!({"type": "object"}), json!({"type": "object", "additionalProperties": {}})),
            (json!({"type": "object", "additionalProperties": false}), json!({"type": "object"})),
            (json!({"$ref": "#/$defs/a", "$defs": {"a": {"type": "string"}}}), json!({"type": "string"})),
            (json!({"$ref": "other.json#/a"}), json!({})),
        ] {
            assert_eq!(as_open_api(&written), expected, "{written}");
        }
    }

    #[test]
    fn a_recursive_schema_ends() {
        let list = json!({"type": "array", "items": {"$ref": "#"}});
        assert_eq!(as_open_api(&list), json!({"type": "array", "items": {"type": "array", "items": {}}}));
    }
}
