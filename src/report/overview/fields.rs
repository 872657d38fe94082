//! The changed fields of one resource, in a few words.

use serde_json::Value;

use super::Wording;
use crate::mask::HIDDEN;
use crate::render::split_image;
use crate::report::FieldChange;
use crate::report::grouping::distinct;
use crate::report::text::list;
use crate::source::paths;

const LONGEST_VALUE: usize = 48;
const DIGEST_CHARS: usize = 7;

/// Images and replicas come first.
pub fn describe(fields: &[FieldChange], wording: &Wording) -> String {
    let mut fields = Vec::from_iter(fields.iter().filter(|field| field.path != "metadata.name"));
    fields.sort_by_key(|field| (!is_image(field), field.path != "spec.replicas"));
    match distinct(fields.into_iter().map(|field| phrase(field, wording))) {
        phrases if phrases.is_empty() => "updated".to_owned(),
        phrases => list(phrases, wording.limit),
    }
}

pub fn is_weighty(field: &FieldChange) -> bool {
    is_image(field) || field.path == "spec.replicas"
}

fn is_image(field: &FieldChange) -> bool {
    field.path.ends_with(".image") && field.after.as_ref().is_some_and(Value::is_string)
}

fn phrase(field: &FieldChange, wording: &Wording) -> String {
    let name = match field.path.as_str() {
        "spec.replicas" => "replicas".to_owned(),
        _ if is_image(field) => {
            match [&field.before, &field.after].map(|it| Some(split_image(it.as_ref()?.as_str()?).0)) {
                [Some(old), Some(new)] if old == new => format!("image {}", (wording.code)(paths::file_name(new))),
                _ => "image".to_owned(),
            }
        }
        path => (wording.code)(short_path(path)),
    };
    let [old, new] = [&field.before, &field.after].map(|side| side.as_ref().and_then(spelt));
    match (&field.before, &field.after, old.zip(new.clone())) {
        (None, ..) => match new.filter(|new| is_short(new)) {
            Some(new) => format!("{name} set to {}", (wording.code)(&new)),
            None => format!("{name} added"),
        },
        (_, None, _) => format!("{name} removed"),
        (.., Some((old, new))) => match shortened(&old, &new, is_image(field)) {
            [old, new] if is_image(field) || is_short(&old) && is_short(&new) => {
                format!("{name} {} → {}", (wording.code)(&old), (wording.code)(&new))
            }
            _ => format!("{name} edited"),
        },
        _ => format!("{name} edited"),
    }
}

/// `None` for a collection or a secret.
fn spelt(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => (!text.contains(HIDDEN) && !text.contains('\n')).then(|| text.clone()),
        Value::Array(_) | Value::Object(_) => None,
        _ => Some(value.to_string()),
    }
}

fn is_short(value: &str) -> bool {
    value.chars().nth(LONGEST_VALUE).is_none()
}

/// Without the repository that two images share, and without digests unless nothing else differs.
fn shortened(old: &str, new: &str, is_image: bool) -> [String; 2] {
    let names = [old, new].map(|it| split_image(it).0);
    let shared =
        if is_image && names[0] == names[1] && names[0] != old && names[1] != new { names[0].len() } else { 0 };
    let parts = [old, new].map(|it| it[shared..].split_once("@sha256:").unwrap_or((&it[shared..], "")));
    parts.map(|(rest, digest)| {
        let rest = if shared > 0 { rest.trim_start_matches(':') } else { rest };
        match parts[0].0 == parts[1].0 && !digest.is_empty() || rest.is_empty() && !digest.is_empty() {
            true => format!("{rest}@{}", String::from_iter(digest.chars().take(DIGEST_CHARS))),
            false => rest.to_owned(),
        }
    })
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
    fn an_image_shows_what_differs() {
        assert_eq!(shortened("a.example:5000/b:1@sha256:aa", "a.example:5000/b:2@sha256:bb", true), ["1", "2"]);
        assert_eq!(shortened("b:1@sha256:0123456789", "b:1@sha256:9876543210", true), ["1@0123456", "1@9876543"]);
        assert_eq!(shortened("b:1", "c:1", true), ["b:1", "c:1"]);
        assert_eq!(shortened("b", "b:1", true), ["b", "b:1"]);
    }

    #[test]
    fn a_path_keeps_its_end() {
        assert_eq!(short_path("spec.template.spec.containers[name=a.b].env[name=X].value"), "env[name=X].value");
        assert_eq!(short_path(r#"metadata.labels["a.io/b"]"#), r#"labels["a.io/b"]"#);
    }
}
