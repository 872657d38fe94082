//! Turns a type of the catalogue back into the schema that a CRD would have.
//!
//! A line of `types.txt` holds a name, a base and its members; then, after a tab, further facts as JSON. The member of
//! a `list` or `map` is the type of its values. Those of an `object` are its fields, as `NAME:TYPE`, or `NAME!TYPE`
//! if required. An `open` object takes other fields too. A base without members or facts is its own name.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::schema::Schema;
use crate::schema::custom::resource_schema;
use crate::yaml::{self, Entry, Node, Origin};

pub(super) const TYPES: &str = include_str!("types.txt");

/// The facts whose keyword starts with `x-kubernetes-` in a CRD.
const EXTENSIONS: [&str; 4] = ["embedded-resource", "list-map-keys", "list-type", "map-type"];

static LINES: LazyLock<FxHashMap<&str, &str>> =
    LazyLock::new(|| TYPES.lines().filter_map(|line| line.split_once(' ')).collect());

pub(super) fn schema(root: &'static str) -> Option<Schema> {
    Some(resource_schema(&Unpacker::default().node(root)?))
}

/// A type that occurs many times is unpacked once.
#[derive(Default)]
struct Unpacker(FxHashMap<&'static str, Node>);

impl Unpacker {
    fn node(&mut self, name: &'static str) -> Option<Node> {
        if let Some(known) = self.0.get(name) {
            return Some(known.clone());
        }
        let line = LINES.get(name).copied().unwrap_or(name);
        let (shape, facts) = line.split_once('\t').unwrap_or((line, "{}"));
        let mut keywords = self.shape(shape)?;
        for (key, value) in serde_json::from_str::<serde_json::Map<_, _>>(facts).ok()? {
            let keyword = if EXTENSIONS.contains(&key.as_str()) { format!("x-kubernetes-{key}") } else { key };
            keywords.push(Entry::new(keyword, yaml::from_json(&value, Origin::NONE)));
        }
        let node = Node::map(keywords, Origin::NONE);
        self.0.insert(name, node.clone());
        Some(node)
    }

    fn shape(&mut self, shape: &'static str) -> Option<Vec<Entry>> {
        let (base, members) = shape.split_once(' ').unwrap_or((shape, ""));
        let of_type = |name: &str| Entry::new("type", Node::string(name, Origin::NONE));
        let flag = |keyword: &str| Entry::new(keyword, Node::plain("true", Origin::NONE));
        Some(match base {
            "string" | "integer" | "number" | "boolean" => vec![of_type(base)],
            "int-or-string" => vec![flag("x-kubernetes-int-or-string")],
            "any" => vec![flag("x-kubernetes-preserve-unknown-fields")],
            "list" => vec![of_type("array"), Entry::new("items", self.node(members)?)],
            "map" => vec![of_type("object"), Entry::new("additionalProperties", self.node(members)?)],
            "object" | "open" => {
                let mut keywords = vec![of_type("object")];
                keywords.extend(self.fields(members)?);
                keywords.extend((base == "open").then(|| flag("x-kubernetes-preserve-unknown-fields")));
                keywords
            }
            _ => return None,
        })
    }

    fn fields(&mut self, members: &'static str) -> Option<[Entry; 2]> {
        let (mut properties, mut required) = (Vec::new(), Vec::new());
        for member in members.split_whitespace() {
            let (name, kind) = member.split_once([':', '!'])?;
            properties.push(Entry::new(name, self.node(kind)?));
            if member.contains('!') {
                required.push(Node::string(name, Origin::NONE));
            }
        }
        Some([
            Entry::new("properties", Node::map(properties, Origin::NONE)),
            Entry::new("required", Node::list(required, Origin::NONE)),
        ])
    }
}
