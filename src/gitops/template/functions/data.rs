//! YAML, JSON, base64 and digests.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256, Sha512};

use super::Arity::Is;
use super::{Function, Refusal, Result, misuse, string};
use crate::gitops::template::budget::Limit;
use crate::gitops::template::value::{Data, Entries, Holds, Mark, Value};
use crate::patch::weigh;
use crate::text::decode_base64_text;
use crate::yaml::{self, FileId, Node, Origin};

pub const ALL: &[Function] = &[
    ("toYaml", Is(1), |call| {
        let text = yaml::emit(&indentable(&call[0])?);
        string(text.strip_suffix('\n').unwrap_or(&text))
    }),
    ("toJson mustToJson", Is(1), |call| string(yaml::go_json(&call[0].to_node(), false))),
    ("toPrettyJson mustToPrettyJson", Is(1), |call| string(yaml::go_json(&indentable(&call[0])?, true))),
    ("toRawJson mustToRawJson", Is(1), |call| string(yaml::to_json(&call[0].to_node()).to_string())),
    ("fromYaml", Is(1), |call| match from_yaml(call.text(0)?, call[0].mark)? {
        value if value.is_nil() => Ok(Value::map(Entries::new(), Holds::Anything)),
        value @ Value { data: Data::Map(_), .. } => Ok(value),
        _ => misuse("is given YAML that is no map"),
    }),
    ("fromYamlArray", Is(1), |call| match from_yaml(call.text(0)?, call[0].mark)? {
        value if value.is_nil() => Ok(Value::list(Vec::new(), Holds::Anything)),
        value @ Value { data: Data::List(_), .. } => Ok(value),
        _ => misuse("is given YAML that is no list"),
    }),
    ("fromJson", Is(1), |call| Ok(from_json(call.text(0)?, call[0].mark).unwrap_or(Data::Nil.into()))),
    ("mustFromJson", Is(1), |call| {
        from_json(call.text(0)?, call[0].mark).map_or_else(|| misuse("is given invalid JSON"), Ok)
    }),
    ("deepCopy mustDeepCopy", Is(1), |call| {
        if call[0].is_nil() { misuse("is given no value") } else { Ok(copy(&call[0], None)) }
    }),
    ("b64enc", Is(1), |call| string(BASE64_STANDARD.encode(call.text(0)?))),
    ("b64dec", Is(1), |call| string(decode_base64_text(call.text(0)?).ok_or(Refusal::NotFollowed)?)),
    ("sha256sum", Is(1), |call| string(hex::encode(Sha256::digest(call.text(0)?)))),
    ("sha512sum", Is(1), |call| string(hex::encode(Sha512::digest(call.text(0)?)))),
];

/// Each level indents every line below it.
fn indentable(value: &Value) -> Result<Node> {
    Limit::admit(value.weight().saturating_mul(1 + value.height() / 8))?;
    Ok(value.to_node())
}

/// A copy that shares no map, in which everything has `mark` if one is given.
fn copy(value: &Value, mark: Option<Mark>) -> Value {
    let copied = match &value.data {
        Data::List(list) => Value::list(list.content.iter().map(|item| copy(item, mark)).collect(), list.holds),
        Data::Map(map) => {
            Value::map(map.content.iter().map(|(key, it)| (key.clone(), copy(it, mark))).collect(), map.holds)
        }
        _ => value.clone(),
    };
    copied.marked(mark.unwrap_or(value.mark))
}

fn read(node: &Node, mark: Mark) -> Value {
    copy(&Value::of(node, &|text, _| Value::string(text)), Some(mark))
}

fn from_yaml(text: &str, mark: Mark) -> Result {
    let documents = yaml::parse(text, FileId(0)).or_else(|_| misuse("is given invalid YAML"))?;
    let Some(first) = documents.first() else { return Ok(Data::Nil.into()) };
    Limit::admit(weigh(&first.root).0)?;
    Ok(read(&first.root.as_yaml_1_1(), mark))
}

fn from_json(text: &str, mark: Mark) -> Option<Value> {
    Some(read(&yaml::from_json(&serde_json::from_str(text).ok()?, Origin::NONE), mark))
}
