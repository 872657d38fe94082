//! Kubernetes' own keywords in a CRD's schema.

use super::schema::{EMBEDDED, INT_OR_STRING, PRESERVES, Walk, is_set};
use crate::validate::custom::field_path;
use crate::validate::trail::Trail;
use crate::validate::tree::{holds_template, is_true};
use crate::yaml::Node;

const LIST_TYPE: &str = "x-kubernetes-list-type";
const MAP_TYPE: &str = "x-kubernetes-map-type";
const KEYS: &str = "x-kubernetes-list-map-keys";
const RULES: &str = "x-kubernetes-validations";

/// `has_past` is whether `oldSelf` can be known here.
pub(super) fn check(walk: &mut Walk, here: (&Node, &Trail), keyword: &str, value: &Node, has_past: bool) {
    let (schema, trail) = here;
    let declared = schema.text_at(&["type"]);
    let mut refuse_if = |is_wrong, message| walk.refuse_if(is_wrong, here, keyword, message);
    match keyword {
        PRESERVES => refuse_if(value.as_bool() == Some(false), "must be true or left out"),
        _ if !is_set(value) => {}
        INT_OR_STRING => refuse_if(is_true(schema, &[PRESERVES]), "may not be set where unknown fields are preserved"),
        EMBEDDED => {
            refuse_if(declared != "object", "needs `type: object`");
            let is_described = schema.get("properties").is_some_and(is_set) || is_true(schema, &[PRESERVES]);
            refuse_if(!is_described, "needs properties, or x-kubernetes-preserve-unknown-fields");
        }
        MAP_TYPE => {
            refuse_if(declared != "object", "needs `type: object`");
            refuse_if(!matches!(value.text(), "atomic" | "granular"), "must be atomic or granular");
        }
        KEYS => refuse_if(schema.text_at(&[LIST_TYPE]) != "map", "needs `x-kubernetes-list-type: map`"),
        LIST_TYPE => {
            refuse_if(declared != "array", "needs `type: array`");
            refuse_if(!matches!(value.text(), "atomic" | "set" | "map"), "must be atomic, set or map");
            if let Some(element) = schema.get("items").filter(|_| matches!(value.text(), "set" | "map")) {
                elements(walk, here, element);
            }
        }
        RULES => {
            for (index, entry) in value.items().iter().enumerate() {
                rule(walk, (entry, &trail.key(RULES).item(entry, index)), schema, has_past);
            }
        }
        _ => {}
    }
}

/// The elements of a set or of a keyed list.
fn elements(walk: &mut Walk, here: (&Node, &Trail), element: &Node) {
    let (list, trail) = here;
    let (inner, declared) = ((element, &trail.key("items")), element.text_at(&["type"]));
    walk.refuse_if(is_true(element, &["nullable"]), inner, "nullable", "may not be set in a set or a keyed list");
    if list.text_at(&[LIST_TYPE]) == "set" {
        walk.refuse_if(
            declared == "object" && element.text_at(&[MAP_TYPE]) != "atomic",
            inner,
            MAP_TYPE,
            "must be atomic in a set",
        );
        let is_atomic = matches!(element.text_at(&[LIST_TYPE]), "" | "atomic");
        return walk.refuse_if(declared == "array" && !is_atomic, inner, LIST_TYPE, "must be atomic in a set");
    }
    let keys = list.items_at(&[KEYS]);
    walk.refuse_if(keys.is_empty(), here, KEYS, "is required for a keyed list");
    if declared != "object" {
        return walk.refuse_if(true, inner, "type", "must be object in a keyed list");
    }
    for (index, key) in keys.iter().enumerate().filter(|(_, key)| !holds_template(key)) {
        let fault = match element.at(&["properties", key.text()]) {
            None => "is not among the elements' properties",
            Some(_) if keys[..index].contains(key) => "is listed twice",
            Some(field) if matches!(field.text_at(&["type"]), "array" | "object") => "is no scalar",
            Some(field) if is_true(field, &["nullable"]) => "is nullable",
            Some(field) if field.get("default").is_some_and(|default| !default.is_null()) => continue,
            Some(_) if element.items_at(&["required"]).contains(key) => continue,
            Some(_) => "is neither required nor has a default",
        };
        walk.refuse_if(true, here, KEYS, &format!("has {}, which {fault}", key.text()));
    }
}

/// Whether it compiles, and what it would cost, is not checked.
fn rule(walk: &mut Walk, here: (&Node, &Trail), schema: &Node, has_past: bool) {
    let text = |keyword| here.0.text_at(&[keyword]).trim();
    let source = text("rule");
    walk.refuse_if(source.is_empty(), here, "rule", "is required");
    walk.refuse_if(text("message").contains(['\n', '\r']), here, "message", "must be one line");
    let is_reason = matches!(
        text("reason"),
        "" | "FieldValueInvalid" | "FieldValueForbidden" | "FieldValueRequired" | "FieldValueDuplicate"
    );
    let reasons = "must be FieldValueDuplicate, FieldValueForbidden, FieldValueInvalid or FieldValueRequired";
    walk.refuse_if(!is_reason, here, "reason", reasons);

    let is_optional = is_true(here.0, &["optionalOldSelf"]);
    walk.refuse_if(
        is_optional && !source.contains("oldSelf"),
        here,
        "optionalOldSelf",
        "needs a rule that uses oldSelf",
    );
    if !has_past {
        let code = source.split(['\'', '"', '/']).next().unwrap_or_default();
        let uses_past = code
            .split(|c: char| !c.is_alphanumeric() && !"_.".contains(c))
            .any(|word| word.split('.').next() == Some("oldSelf"));
        walk.refuse_if(uses_past, here, "rule", "may not use oldSelf inside a list without keys");
    }
    fn field<'a>(schema: &'a Node, key: &str) -> Option<&'a Node> {
        schema.at(&["properties", key]).or(schema.get("additionalProperties"))
    }
    let path = text("fieldPath");
    let leads_to_field = field_path(path).and_then(|keys| keys.into_iter().try_fold(schema, field)).is_some();
    walk.refuse_if(!leads_to_field && !path.contains('\\'), here, "fieldPath", "must lead to a field of the schema");
}
