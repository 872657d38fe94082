//! Conversions to and from JSON.

use serde_json::Value as Json;

use super::{Entry, Kind, Node, Number, Origin, Scalar, Style, Text, Value};

/// Keys keep their order. Infinities and NaN, which JSON lacks, become strings.
pub fn to_json(node: &Node) -> Json {
    match &node.value {
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => entries.iter().map(|entry| (entry.key.to_string(), to_json(&entry.value))).collect(),
        Value::Scalar(scalar) if scalar.kind == Kind::Null => Json::Null,
        Value::Scalar(scalar) => {
            let number = scalar.number().and_then(|number| match number {
                Number::Int(int) => serde_json::Number::from_i128(int),
                Number::Float(float) => serde_json::Number::from_f64(float),
            });
            let typed = number.map(Json::Number).or(scalar.boolean().map(Json::Bool));
            typed.unwrap_or_else(|| Json::String(scalar.printed().into()))
        }
    }
}

impl Entry {
    /// The key once YAML 1.1 is read as JSON: an unquoted `on` is "true", and `0x10` is "16".
    pub fn json_key(&self) -> Text {
        if self.key_style != Style::Plain || !Scalar::reads_as_typed(&self.key) {
            return self.key.clone();
        }
        to_json(&Node::plain(self.key.clone(), Origin::NONE).as_yaml_1_1()).to_string().into()
    }
}

/// Reading YAML as JSON makes every key a string, and keeps the last of a repeated one.
pub fn with_json_keys(node: &Node) -> Node {
    if node.is_list() {
        return Node::list(node.items().iter().map(with_json_keys).collect(), node.origin);
    }
    if !node.is_map() {
        return node.clone();
    }
    let mut map = Node::map(Vec::with_capacity(node.entries().len()), node.origin);
    for entry in node.entries() {
        map.set(&entry.json_key(), with_json_keys(&entry.value));
    }
    map
}

pub fn from_json(json: &Json, origin: Origin) -> Node {
    match json {
        Json::String(text) => Node::scalar(Scalar::string(text).in_style(Style::DoubleQuoted), origin),
        Json::Array(items) => Node::list(items.iter().map(|item| from_json(item, origin)).collect(), origin),
        Json::Object(map) => Node::map(map.iter().map(|(k, v)| Entry::new(k, from_json(v, origin))).collect(), origin),
        other => Node::plain(other.to_string(), origin),
    }
}

/// Whether [`go_json`] gives more than `limit` bytes. It reads no further than it must.
pub fn is_json_longer(node: &Node, limit: usize) -> bool {
    fn quoted(text: &str) -> usize {
        // No branch, so that the compiler can vectorise the scan. A chunk's sum fits in a byte.
        let growth = |byte: u8| {
            let is_short = (byte == b'"') | (byte == b'\\') | (byte.wrapping_sub(8) < 6) & (byte != 11);
            let is_long = (byte < 32) & !is_short | (byte == b'<') | (byte == b'>') | (byte == b'&');
            u8::from(is_short) + 5 * u8::from(is_long)
        };
        let chunks = text.as_bytes().chunks(32);
        let escapes: usize = chunks.map(|chunk| usize::from(chunk.iter().map(|byte| growth(*byte)).sum::<u8>())).sum();
        let separators = if text.is_ascii() { 0 } else { text.matches(['\u{2028}', '\u{2029}']).count() };
        2 + text.len() + escapes + 3 * separators
    }
    /// Far from the limit, the lengths of the texts alone decide.
    fn at_most(node: &Node) -> usize {
        let keys: usize = node.entries().iter().map(|entry| entry.key.len() + 1).sum();
        8 + 6 * (node.text().len() + keys + 4) + node.children().map(at_most).sum::<usize>()
    }
    fn room_after(node: &Node, room: usize) -> Option<usize> {
        let own = match node.as_scalar() {
            Some(scalar) if scalar.kind == Kind::String => quoted(&scalar.text),
            Some(_) => to_json(node).to_string().len(),
            None => {
                let keys: usize = node.entries().iter().map(|entry| quoted(&entry.key) + 1).sum();
                keys + 1 + node.children().count().max(1)
            }
        };
        node.children().try_fold(room.checked_sub(own)?, |room, child| room_after(child, room))
    }
    at_most(node) > limit && room_after(node, limit).is_none()
}

/// The text that Go's JSON encoder gives: sorted keys, and HTML's special characters escaped.
pub fn go_json(node: &Node, indented: bool) -> String {
    let mut json = to_json(node);
    json.sort_all_objects();
    with_go_escapes(&if indented { format!("{json:#}") } else { json.to_string() })
}

/// A JSON text with the characters escaped that only Go's encoder escapes.
pub fn with_go_escapes(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => escaped.push_str(&format!("\\u{:04x}", c as u32)),
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_length_is_that_of_the_text() {
        let node = crate::yaml::node(
            r#"{a: [1, 0x10, null, true, [], {}], "b<": "é\n\"\u2028\x01\b\t\v\f\r\x0e\\&", c: 2024-01-01}"#,
        );
        let length = go_json(&node, false).len();
        assert!(is_json_longer(&node, length - 1) && !is_json_longer(&node, length));
    }
}
