//! Prints a generated tree. Its strings are YAML as it is to be spelt, so `"'no'"` keeps its quotes.

use serde_json::Value;

use super::dice::Dice;

pub fn document(dice: &mut Dice, tree: &Value) -> String {
    let mut text = String::new();
    block(dice, tree, 0, &mut text);
    format!("{}\n", text.trim_start_matches('\n'))
}

pub fn documents(dice: &mut Dice, trees: &[Value]) -> String {
    trees.iter().map(|tree| document(dice, tree)).collect::<Vec<_>>().join("---\n")
}

/// Each child with its key, if it has one.
pub fn children(tree: &Value) -> Vec<(Option<&str>, &Value)> {
    match tree {
        Value::Object(map) => map.iter().map(|(key, value)| (Some(key.as_str()), value)).collect(),
        Value::Array(items) => items.iter().map(|item| (None, item)).collect(),
        _ => Vec::new(),
    }
}

/// `None` if it holds what flow style cannot spell.
fn flow(tree: &Value) -> Option<String> {
    let child =
        |(key, value): (Option<&str>, _)| Some(key.map_or(String::new(), |key| format!("{key}: ")) + &flow(value)?);
    let inner = || Some(children(tree).into_iter().map(child).collect::<Option<Vec<_>>>()?.join(", "));
    match tree {
        Value::Object(_) => Some(format!("{{{}}}", inner()?)),
        Value::Array(_) => Some(format!("[{}]", inner()?)),
        Value::String(text) if text.starts_with(['"', '\'']) => Some(text.clone()),
        Value::String(text) => (!text.is_empty() && !text.contains(['\n', '[', '{', ',', '?'])).then(|| text.clone()),
        other => Some(other.to_string()),
    }
}

fn block(dice: &mut Dice, tree: &Value, indent: usize, text: &mut String) {
    for (key, value) in children(tree) {
        text.push_str(&format!("\n{:indent$}{}", "", key.map_or("-".to_owned(), |key| format!("{key}:"))));
        let is_leaf = children(value).is_empty();
        match (value.as_str(), (is_leaf || dice.chance(10)).then(|| flow(value)).flatten()) {
            (Some(lines), _) if lines.contains('\n') => {
                let is_prose = !lines.contains(':');
                text.push_str(if is_prose && dice.chance(50) { " >" } else { " |" });
                text.push_str(if lines.ends_with('\n') { "" } else { "-" });
                lines.lines().for_each(|line| text.push_str(format!("\n{:indent$}  {line}", "").trim_end_matches(' ')));
            }
            (Some(""), _) => {}
            (Some(scalar), _) => text.push_str(&format!(" {scalar}")),
            (_, Some(flow)) => text.push_str(&format!(" {flow}")),
            _ => {
                let start = text.len();
                block(dice, value, indent + 2, text);
                if key.is_none() {
                    text.replace_range(start..start + indent + 3, " ");
                }
            }
        }
    }
}
