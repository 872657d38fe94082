//! The changed fields of one resource, in a few words.

use serde_json::Value;

use super::Wording;
use crate::mask::HIDDEN;
use crate::report::FieldChange;
use crate::report::grouping::distinct;
use crate::report::text::list;
use crate::review::{image_in, told_apart};

const LONGEST_VALUE: usize = 48;

/// Images and replicas come first.
pub fn describe(fields: &[&FieldChange], wording: &Wording) -> String {
    let mut fields = Vec::from_iter(fields.iter().filter(|field| field.path != "metadata.name"));
    fields.sort_by_key(|field| (!is_image(field), field.path != "spec.replicas"));
    let phrases = distinct(fields.into_iter().map(|field| phrase(field, wording)));
    if phrases.is_empty() { "updated".to_owned() } else { list(phrases, wording.limit) }
}

pub fn is_weighty(field: &FieldChange) -> bool {
    is_image(field) || field.path == "spec.replicas"
}

/// Each image that takes the place of another, if that is all that happens to the field.
pub fn images(field: &FieldChange) -> Option<Vec<(&str, &str)>> {
    fn pair<'a>(old: &'a Value, new: &'a Value, is_image: bool) -> Option<(&'a str, &'a str)> {
        let [old, new] = [old, new].map(|side| side.as_str().filter(|text| !text.contains(HIDDEN)));
        let (old, new) = old.zip(new)?;
        if is_image {
            return Some((old, new));
        }
        let images = image_in(old).zip(image_in(new))?;
        if old.strip_suffix(images.0) == new.strip_suffix(images.1) { Some(images) } else { None }
    }
    match field.before.as_ref().zip(field.after.as_ref())? {
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).filter(|(old, new)| old != new).map(|(old, new)| pair(old, new, false)).collect()
        }
        (old, new) => Some(vec![pair(old, new, field.path.ends_with(".image"))?]),
    }
}

fn is_image(field: &FieldChange) -> bool {
    images(field).is_some()
}

/// As in "`shop` `1.4` → `1.5`".
pub fn image((old, new): (&str, &str), wording: &Wording) -> String {
    let (name, [old, new]) = told_apart(old, new);
    let name = name.map(|name| (wording.code)(name) + " ").unwrap_or_default();
    format!("{name}{} → {}", (wording.code)(&old), (wording.code)(&new))
}

pub fn is_label(field: &FieldChange) -> bool {
    field.path.starts_with("metadata.labels") || field.path.contains(".metadata.labels")
}

fn phrase(field: &FieldChange, wording: &Wording) -> String {
    if let Some(images) = images(field) {
        return format!("image {}", list(images.into_iter().map(|pair| image(pair, wording)), wording.limit));
    }
    let name = match field.path.as_str() {
        "spec.replicas" => "replicas".to_owned(),
        path => (wording.code)(short_path(path)),
    };
    let [old, new] = [&field.before, &field.after].map(|side| side.as_ref().and_then(spelt));
    match (&field.before, &field.after, old.zip(new.clone())) {
        (None, ..) => match new.filter(|new| is_short(new)) {
            Some(new) => format!("{name} set to {}", (wording.code)(&new)),
            None => format!("{name} added"),
        },
        (_, None, _) => format!("{name} removed"),
        (.., Some((old, new))) if is_short(&old) && is_short(&new) => {
            format!("{name} {} → {}", (wording.code)(&old), (wording.code)(&new))
        }
        _ => format!("{name} edited"),
    }
}

/// `None` for a collection or a secret.
fn spelt(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if text.is_empty() => Some("\"\"".to_owned()),
        Value::String(text) if text.contains(HIDDEN) || text.contains('\n') => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(_) | Value::Object(_) => None,
        _ => Some(value.to_string()),
    }
}

fn is_short(value: &str) -> bool {
    value.chars().nth(LONGEST_VALUE).is_none()
}

/// Its last two steps, which tell most.
fn short_path(path: &str) -> &str {
    let (mut depth, mut starts) = (0usize, Vec::new());
    for (at, character) in path.char_indices() {
        match character {
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            '.' if depth == 0 => starts.push(at + 1),
            _ => {}
        }
    }
    let end = &path[starts.iter().rev().nth(1).copied().unwrap_or(0)..];
    end.strip_prefix("spec.").or(end.strip_prefix("metadata.")).unwrap_or(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_its_end() {
        assert_eq!(short_path("spec.template.spec.containers[name=a.b].env[name=X].value"), "env[name=X].value");
        assert_eq!(short_path(r#"metadata.labels["a.io/b"]"#), r#"labels["a.io/b"]"#);
    }
}
