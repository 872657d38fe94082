//! Kubernetes' own kinds, from the data that `.ci/generate-schema.py` writes.
//!
//! A line of `kinds.txt` is `apiVersion kind scope struct`, with `-` for the struct of an alpha or beta API, which a
//! cluster has to turn on. A line of `types.txt` is a struct's name and package, then `|field type attribute…` for each
//! field, where a type may start with `[]` (list) or `{}` (map). In an `enum`, `~` stands for a space.
//!
//! A kind, struct, field or value may have a [`History`], as in `since=35 gate=EnvFiles`; that of a value follows it
//! after semicolons. A struct is parsed when it is first needed.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::history::{Changes, History};
use super::model::Fields;
use super::{ListType, Schema, Shape, group_of};
use crate::yaml::{Node, Origin, Text};

pub(super) const KINDS: &str = include_str!("kinds.txt");

pub(super) struct Served {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub history: Option<History>,
    cluster_scoped: bool,
    root: &'static str,
}

/// The kinds that some known release serves by default.
pub(super) static SERVED: LazyLock<Vec<Served>> = LazyLock::new(|| kinds().filter(|it| it.root != "-").collect());

/// The alpha and beta APIs.
pub(super) static OPTIONAL: LazyLock<Vec<Served>> = LazyLock::new(|| kinds().filter(|it| it.root == "-").collect());

fn kinds() -> impl Iterator<Item = Served> {
    KINDS.lines().skip(1).filter_map(|line| {
        let mut words = line.split(' ');
        let (api_version, kind, scope, root) = (words.next()?, words.next()?, words.next()?, words.next()?);
        Some(Served { api_version, kind, history: History::read(words), cluster_scoped: scope == "cluster", root })
    })
}

/// One of Kubernetes' own structs.
pub struct Struct {
    pub name: &'static str,
    text: &'static str,
    fields: OnceLock<Fields>,
}

/// Its fields may lead back to it.
impl std::fmt::Debug for Struct {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

impl Struct {
    pub(super) fn fields(&self) -> &Fields {
        self.fields.get_or_init(|| self.text.split('|').filter_map(field).collect())
    }
}

static STRUCTS: LazyLock<FxHashMap<&str, Struct>> = LazyLock::new(|| {
    let mut structs = FxHashMap::default();
    for (head, text) in include_str!("types.txt").lines().filter_map(|line| line.split_once('|')) {
        let name = head.split_once(' ').map_or(head, |(name, _)| name);
        structs.insert(name, Struct { name, text, fields: OnceLock::new() });
    }
    structs
});

impl Shape {
    /// A struct by its name, such as `PodSpec`.
    pub fn builtin(name: &str) -> Self {
        STRUCTS.get(name).map_or(Self::Any, Self::Builtin)
    }
}

pub(super) fn of_kind(kind: &str) -> impl DoubleEndedIterator<Item = &'static Served> + use<> {
    static BY_KIND: LazyLock<FxHashMap<&str, Vec<&Served>>> = LazyLock::new(|| {
        let mut kinds: FxHashMap<&str, Vec<&Served>> = FxHashMap::default();
        SERVED.iter().for_each(|served| kinds.entry(served.kind).or_default().push(served));
        kinds
    });
    BY_KIND.get(kind).into_iter().flatten().copied()
}

/// The schema of a kind that some known release serves in this API version.
pub fn builtin(api_version: &str, kind: &str) -> Option<Schema> {
    let served = of_kind(kind).find(|served| served.api_version == api_version)?;
    let changes = served.history.map(|own| Box::new(Changes { own, values: Vec::new() }));
    Some(Schema { changes, ..Schema::of(Shape::builtin(served.root)) })
}

/// Each `apiVersion` of a built-in kind, apart from those in alpha and beta.
pub fn stable_versions(kind: &str) -> impl Iterator<Item = &'static str> + use<> {
    of_kind(kind).map(|served| served.api_version).filter(|it| !it.contains("alpha") && !it.contains("beta"))
}

/// `None` for a kind that is not built in.
pub fn is_cluster_scoped(group: &str, kind: &str) -> Option<bool> {
    let served = of_kind(kind).find(|served| group_of(served.api_version) == group)?;
    Some(served.cluster_scoped)
}

fn field(text: &'static str) -> Option<(Text, Schema)> {
    let mut words = text.split(' ');
    let (name, mut schema) = (words.next()?, Schema::of(shape(words.next()?)));
    schema.changes = History::read(words.clone()).map(|own| Box::new(Changes { own, values: Vec::new() }));
    for word in words {
        let (attribute, value) = word.split_once('=').unwrap_or((word, ""));
        match attribute {
            "merge" => schema.merges = true,
            "retainKeys" => schema.retains_keys = true,
            "replace" => schema.replaces = true,
            "atomic" => schema.atomic = true,
            "omitsZero" => schema.omits_zero = true,
            "set" => schema.list_type = ListType::Set,
            "keys" => schema.list_type = ListType::Map(value.split(',').map(Text::from).collect()),
            "mergeKey" => schema.merge_key = Some(value.into()),
            "default" => schema.default = Some(Node::string(value, Origin::SERVER_DEFAULT)),
            "enum" => match &mut schema.shape {
                Shape::List(items) => allow(value, items),
                _ => allow(value, &mut schema),
            },
            "since" | "until" | "gate" => {}
            _ => return None,
        }
    }
    Some((name.into(), schema))
}

fn allow(values: &'static str, schema: &mut Schema) {
    for text in values.split(',') {
        let (value, history) = text.split_once(';').unwrap_or((text, ""));
        schema.allowed.push(Node::string(value.replace('~', " "), Origin::NONE));
        if let Some(history) = History::read(history.split(';')) {
            schema.changes.get_or_insert_default().values.push((value, history));
        }
    }
}

fn shape(text: &'static str) -> Shape {
    match (text, text.split_at_checked(2)) {
        (_, Some(("[]", inner))) => Shape::List(Box::new(Schema::of(shape(inner)))),
        (_, Some(("{}", inner))) => Shape::Map(Box::new(Schema::of(shape(inner)))),
        ("any", _) => Shape::Any,
        ("string", _) => Shape::String,
        ("bytes", _) => Shape::Bytes,
        ("int32", _) => Shape::Int32,
        ("integer", _) => Shape::Integer,
        ("number", _) => Shape::Number,
        ("boolean", _) => Shape::Boolean,
        ("int-or-string", _) => Shape::IntOrString,
        ("quantity", _) => Shape::Quantity,
        (name, _) => Shape::builtin(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::{Presence, Version};

    #[test]
    fn the_generated_data_is_whole() {
        let header = format!("# Kubernetes {} to {},", Version::OLDEST, Version::NEWEST);
        for file in [KINDS, include_str!("types.txt"), include_str!("gates.txt")] {
            assert!(file.starts_with(&header));
        }
        for Struct { name, text, .. } in STRUCTS.values() {
            assert_eq!(STRUCTS[name].fields().len(), text.split('|').count(), "{name}");
            for field in text.split('|') {
                let inner = field.split(' ').nth(1).unwrap().trim_start_matches(['[', ']', '{', '}']);
                assert!(inner == "any" || !matches!(shape(inner), Shape::Any), "{name} refers to {inner}");
            }
        }
        assert!(SERVED.iter().all(|served| STRUCTS.contains_key(served.root)));
    }

    #[test]
    fn a_field_is_absent_then_dropped_then_live() {
        let pod = builtin("v1", "Pod").unwrap();
        let letter = |presence| match presence {
            Presence::Absent => '-',
            Presence::Off(_) => 'd',
            Presence::Live => 'L',
        };
        let history = |field| {
            String::from_iter(Version::known().take(7).map(|it| letter(pod.child("spec").child(field).presence(it))))
        };
        let fields = ["hostname", "hostUsers", "hostnameOverride", "workloadRef"];
        assert_eq!(fields.map(history), ["LLLLLLL", "ddLLLLL", "---dLLL", "----d--"]);
    }

    #[test]
    fn knows_keys_scopes_and_zeros() {
        let pod = builtin("v1", "Pod").unwrap();
        let container = pod.child("spec").child("containers").item();
        assert_eq!(container.child("ports").merge_key.as_deref(), Some("containerPort"));
        assert!(container.child("stdin").omits_zero);
        assert!(!container.child("securityContext").child("privileged").omits_zero);
        let scopes = [("", "Namespace"), ("apps", "Deployment"), ("a.io", "Namespace")];
        assert_eq!(scopes.map(|(group, kind)| is_cluster_scoped(group, kind)), [Some(true), Some(false), None]);
    }
}
