//! The schema as kustomize sees it: only which lists merge, and by which keys.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::yaml::{Node, Text};

type ShapeId = usize;

#[derive(Clone, Debug, Default)]
struct Definition {
    fields: Vec<(Text, ShapeId)>,
    other_fields: Option<ShapeId>,
    items: Option<ShapeId>,
    /// Present for a list that merges; empty if its elements are their own keys.
    merge_keys: Option<Vec<Text>>,
}

#[derive(Clone, Debug, Default)]
pub struct PatchSchema {
    shapes: Vec<Definition>,
    /// By API version and kind.
    kinds: FxHashMap<(Text, Text), ShapeId>,
    cluster_scoped: FxHashMap<(Text, Text), bool>,
}

/// A place in a schema. It may be one that the schema says nothing of.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    schema: &'a PatchSchema,
    definition: Option<&'a Definition>,
}

impl PatchSchema {
    pub fn builtin() -> &'static Self {
        static BUILTIN: LazyLock<PatchSchema> = LazyLock::new(|| {
            let mut schema = PatchSchema::default();
            schema.add_builtin();
            schema
        });
        &BUILTIN
    }

    /// Reads an OpenAPI v2 document. It supplants the built-in kinds, unless they are asked for as well.
    pub fn from_openapi(document: &Node, with_builtin: bool) -> Self {
        let definitions = document.entries_at(&["definitions"]);
        let names = definitions.iter().enumerate().map(|(id, entry)| (entry.key.as_str(), id)).collect();
        let mut schema = Self { shapes: vec![Definition::default(); definitions.len()], ..Self::default() };
        let type_of = |gvk: &Node| {
            let (group, version) = (gvk.text_at(&["group"]), gvk.text_at(&["version"]));
            let api_version = if group.is_empty() { version.into() } else { format!("{group}/{version}").into() };
            (api_version, Text::from(gvk.text_at(&["kind"])))
        };
        for (id, entry) in definitions.iter().enumerate() {
            schema.shapes[id] = schema.define(&entry.value, &names);
            let kinds = entry.value.items_at(&["x-kubernetes-group-version-kind"]);
            schema.kinds.extend(kinds.iter().map(|gvk| (type_of(gvk), id)));
        }
        for route in document.entries_at(&["paths"]) {
            if let Some(gvk) = route.value.at(&["get", "x-kubernetes-group-version-kind"]) {
                *schema.cluster_scoped.entry(type_of(gvk)).or_insert(true) &=
                    !route.key.contains("namespaces/{namespace}");
            }
        }
        if with_builtin {
            schema.add_builtin();
        }
        schema
    }

    fn define(&mut self, node: &Node, names: &FxHashMap<&str, ShapeId>) -> Definition {
        let mut shape_of = |node: &Node| match node.get("$ref") {
            Some(reference) => names.get(reference.text().strip_prefix("#/definitions/")?).copied(),
            None => {
                let definition = self.define(node, names);
                Some(self.add(definition))
            }
        };
        let properties = node.entries_at(&["properties"]);
        let merges = node.text_at(&["x-kubernetes-patch-strategy"]).split(',').any(|strategy| strategy == "merge");
        let keys = match node.get("x-kubernetes-list-map-keys") {
            Some(keys) => keys.items(),
            None => node.get("x-kubernetes-patch-merge-key").map_or(&[][..], std::slice::from_ref),
        };
        Definition {
            fields: properties.iter().filter_map(|entry| Some((entry.key.clone(), shape_of(&entry.value)?))).collect(),
            other_fields: node.get("additionalProperties").filter(|other| other.is_map()).and_then(&mut shape_of),
            items: node.get("items").filter(|_| node.text_at(&["type"]) == "array").and_then(&mut shape_of),
            merge_keys: merges.then(|| keys.iter().map(|key| key.text().into()).collect()),
        }
    }

    fn add(&mut self, definition: Definition) -> ShapeId {
        self.shapes.push(definition);
        self.shapes.len() - 1
    }

    fn add_builtin(&mut self) {
        let mut names: FxHashMap<&str, ShapeId> = FxHashMap::default();
        for line in include_str!("kustomize_kinds.txt").lines().filter(|line| !line.starts_with('#')) {
            if let Some((name, fields)) = line.split_once(" = ") {
                let fields = fields.split(' ').filter_map(|field| self.builtin_field(field, &names)).collect();
                names.insert(name, self.add(Definition { fields, ..Definition::default() }));
            } else if let Some((versions, kinds)) = line.split_once(" > ") {
                for (version, kind) in versions.split(' ').flat_map(|v| kinds.split(' ').map(move |kind| (v, kind))) {
                    let (kind, shape) = kind.split_once(':').unwrap_or((kind, "Object"));
                    let key = (Text::new_static(version), Text::new_static(kind.trim_end_matches('!')));
                    self.kinds.extend(names.get(shape).map(|shape| (key.clone(), *shape)));
                    self.cluster_scoped.insert(key, kind.ends_with('!'));
                }
            }
        }
    }

    fn builtin_field(&mut self, field: &str, names: &FxHashMap<&str, ShapeId>) -> Option<(Text, ShapeId)> {
        let (field, shape) =
            field.split_once(':').map_or((field, None), |(field, name)| (field, names.get(name).copied()));
        let Some((name, keys)) = field.trim_end_matches(']').split_once('[') else {
            return Some((field.into(), shape?));
        };
        let merge_keys = Some(keys.split_terminator(',').map(Text::from).collect());
        Some((name.into(), self.add(Definition { items: shape, merge_keys, ..Definition::default() })))
    }

    /// `None` for a kind that kustomize does not know, which it treats as namespaced.
    pub fn is_cluster_scoped(&self, api_version: &Text, kind: &Text) -> Option<bool> {
        let key = (api_version.clone(), kind.clone());
        Self::builtin().cluster_scoped.get(&key).or_else(|| self.cluster_scoped.get(&key)).copied()
    }

    pub fn shape_of(&self, resource: &Node) -> Shape<'_> {
        Shape { schema: self, definition: None }.or_kind_of(Some(resource))
    }
}

impl<'a> Shape<'a> {
    fn at(self, id: Option<ShapeId>) -> Self {
        Self { definition: id.and_then(|id| self.schema.shapes.get(id)), ..self }
    }

    pub fn field(self, name: &str) -> Self {
        self.at(self.definition.and_then(|definition| {
            definition.fields.iter().find(|(field, _)| field == name).map(|(_, id)| *id).or(definition.other_fields)
        }))
    }

    pub fn items(self) -> Self {
        self.at(self.definition.and_then(|definition| definition.items))
    }

    pub fn merge_keys(self) -> Option<&'a [Text]> {
        self.definition?.merge_keys.as_deref()
    }

    pub fn is_known(self) -> bool {
        self.definition.is_some()
    }

    /// Where the schema is silent, an object that states its own kind is merged as that kind.
    pub fn or_kind_of(self, object: Option<&Node>) -> Self {
        let stated = object.filter(|_| !self.is_known()).and_then(|node| node.get("kind").zip(node.get("apiVersion")));
        stated.map_or(self, |(kind, version)| {
            self.at(self.schema.kinds.get(&(version.text().into(), kind.text().into())).copied())
        })
    }
}
