//! Adds a key or an element, written as its neighbours are.

use super::outline::{Outline, Shape};
use super::{Splice, lines};
use crate::yaml::Origin;

/// A string that YAML and JSON read alike.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn scalar(text: &str, is_json: bool) -> String {
    let is_plain =
        text.chars().all(|it| it.is_alphanumeric() || "/.-_~".contains(it)) && !crate::yaml::Scalar::is_ambiguous(text);
    if is_plain && !is_json { text.to_owned() } else { quoted(text) }
}

/// Whether the part, or else the nearest key around it, is in quotes as JSON needs them.
fn is_json(outline: &Outline, part: usize) -> bool {
    let mut candidates = outline.ancestors(part).chain(outline.parts[part].children.iter().copied());
    let key = candidates.find_map(|it| outline.parts[it].key.clone());
    key.is_some_and(|key| outline.text()[key].starts_with('"'))
}

/// Puts a sibling after `part`: `flow` between brackets, and otherwise `block`, a line at a time.
fn after(outline: &Outline, part: usize, flow: &str, block: &[String]) -> Option<Splice> {
    let (text, end) = (outline.text(), outline.parts[part].value.end);
    if outline.is_in_flow(part) {
        return Some((end..end, format!(", {flow}")));
    }
    let (indent, end) = (lines::indent(text, outline.start(part)?), lines::end(text, end));
    Some((end..end, block.iter().map(|line| format!("{}{indent}{line}", lines::ending(text, end))).collect()))
}

/// An element that is a map of these scalars, in flow and in block style.
fn element(fields: &[(&str, &str)], is_json: bool) -> (String, Vec<String>) {
    let pairs =
        Vec::from_iter(fields.iter().map(|(key, it)| format!("{}: {}", scalar(key, is_json), scalar(it, is_json))));
    let dashes = ["- "].into_iter().chain(std::iter::repeat("  "));
    (format!("{{{}}}", pairs.join(", ")), dashes.zip(&pairs).map(|(dash, pair)| format!("{dash}{pair}")).collect())
}

pub fn element_before(outline: &Outline, part: usize, fields: &[(&str, &str)]) -> Option<Splice> {
    let (text, start) = (outline.text(), outline.start(part)?);
    let (flow, block) = element(fields, is_json(outline, part));
    let line_break = format!("{}{}", lines::ending(text, start), lines::indent(text, start));
    let new = if outline.is_in_flow(part) { format!("{flow}, ") } else { block.join(&line_break) + &line_break };
    Some((start..start, new))
}

pub fn delete_beside(outline: &Outline, at: Origin, key: &str) -> Option<Splice> {
    let part = outline.find(at)?;
    let is_json = is_json(outline, part);
    let Some(operation) = outline.operation(part) else {
        let pair = format!("{}: null", scalar(key, is_json));
        return after(outline, part, &pair, std::slice::from_ref(&pair));
    };
    let (parent, _) = outline.word(outline.child(operation, "path")?).rsplit_once('/')?;
    let (flow, block) = element(&[("op", "remove"), ("path", &format!("{parent}/{key}"))], is_json);
    after(outline, operation, &flow, &block)
}

pub fn list(outline: &Outline, field: &str, path: &str) -> Option<Splice> {
    let root = outline.parts[0].children.iter().copied().find(|it| outline.parts[*it].shape == Shape::Map)?;
    let is_json = is_json(outline, root);
    let last_of = |list: usize| outline.parts[list].children.last().copied();
    let last = outline.child(root, field).and_then(last_of);
    let is_dotted = last.is_some_and(|it| outline.word(outline.child(it, "path").unwrap_or(it)).starts_with("./"));
    let path = if is_dotted && !path.starts_with('.') { format!("./{path}") } else { path.to_owned() };
    let (flow, block) = match field {
        "patches" => element(&[("path", &path)], is_json),
        _ => (scalar(&path, is_json), vec![format!("- {}", scalar(&path, is_json))]),
    };
    if let Some(last) = last {
        return after(outline, last, &flow, &block);
    }
    // A new list is indented as the first that the file has.
    let is_block_list = |it: &&usize| outline.parts[**it].shape == Shape::List && !outline.parts[**it].is_flow;
    let dash = outline.parts[root].children.iter().filter(is_block_list).find_map(|it| outline.start(last_of(*it)?));
    let indent = dash.map_or("  ".to_owned(), |dash| lines::indent(outline.text(), dash));
    let mut block = Vec::from_iter(block.iter().map(|line| format!("{indent}{line}")));
    match outline.child(root, field) {
        Some(empty) if outline.parts[empty].is_flow => Some((outline.parts[empty].value.clone(), format!("[{flow}]"))),
        Some(omitted) if outline.is_in_flow(omitted) => None,
        Some(omitted) => after(outline, omitted, "", &block),
        None => {
            block.insert(0, format!("{field}:"));
            after(outline, last_of(root)?, &format!("{}: [{flow}]", scalar(field, is_json)), &block)
        }
    }
}
