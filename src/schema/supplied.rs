//! The schemas that the user supplies: CRDs, and JSON Schemas under the names that kubeconform looks for.

use std::sync::{Arc, LazyLock, OnceLock};

use regex::Regex;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::custom::resource_schema;
use super::{Definition, Schema, json_schema};
use crate::source::{File, Files};
use crate::yaml::{self, Node, Origin};

/// Cheap to clone. Where several describe a kind, the first wins.
#[derive(Clone, Default)]
pub struct SuppliedSchemas(Arc<FxHashMap<String, Vec<Supplied>>>);

/// The schema of one kind.
pub enum Supplied {
    Definition(Definition),
    Json(JsonFile),
}

/// A folder may hold thousands, so each is converted when it is first needed.
pub struct JsonFile {
    subject: Subject,
    file: Arc<File>,
    schema: OnceLock<Option<Arc<Schema>>>,
}

/// What a JSON Schema describes.
#[derive(Debug, Deserialize, PartialEq)]
struct Subject {
    /// It may be the first label only. `None` stands for any group.
    group: Option<String>,
    kind: String,
    version: String,
}

/// As much of a JSON file as tells what it is.
#[derive(Deserialize)]
struct Outline {
    kind: Option<IgnoredAny>,
    #[serde(rename = "type")]
    of_type: Option<IgnoredAny>,
    properties: Option<IgnoredAny>,
    #[serde(rename = "$ref")]
    reference: Option<IgnoredAny>,
    #[serde(rename = "x-kubernetes-group-version-kind", default)]
    subjects: Vec<Subject>,
}

/// Each starts with its place.
#[derive(Debug, thiserror::Error)]
pub enum SchemaError {
    #[error("{0}")]
    Yaml(String),
    #[error("{path}:{}: invalid JSON: {cause}", cause.line())]
    Json { path: String, cause: serde_json::Error },
    #[error("{place}: the CustomResourceDefinition has no {lacks}")]
    Incomplete { place: String, lacks: &'static str },
}

impl SuppliedSchemas {
    pub fn new(schemas: Vec<Supplied>) -> Self {
        let mut by_kind: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for schema in schemas {
            let kind = match &schema {
                Supplied::Definition(definition) => definition.node.text_at(&["spec", "names", "kind"]),
                Supplied::Json(json) => &json.subject.kind,
            };
            by_kind.entry(kind.to_lowercase()).or_default().push(schema);
        }
        Self(Arc::new(by_kind))
    }

    fn of_kind(&self, kind: &str) -> &[Supplied] {
        if self.0.is_empty() { &[] } else { self.0.get(&kind.to_lowercase()).map_or(&[], Vec::as_slice) }
    }

    pub fn definition(&self, group: &str, kind: &str) -> Option<&Definition> {
        self.of_kind(kind).iter().find_map(|supplied| match supplied {
            Supplied::Definition(definition) => Some(definition).filter(|it| defines(it, group, kind)),
            Supplied::Json(_) => None,
        })
    }

    pub fn schema(&self, group: &str, kind: &str, version: &str) -> Option<Arc<Schema>> {
        self.of_kind(kind).iter().find_map(|supplied| match supplied {
            Supplied::Definition(definition) if defines(definition, group, kind) => definition.schema(version),
            Supplied::Json(json) if json.subject.covers(group, version) => json.schema(),
            _ => None,
        })
    }
}

fn defines(definition: &Definition, group: &str, kind: &str) -> bool {
    definition.node.text_at(&["spec", "group"]) == group && definition.node.text_at(&["spec", "names", "kind"]) == kind
}

impl Supplied {
    /// The schemas in the file at `path`, which may well be none.
    pub fn read(path: &str, file: &Arc<File>, files: &Files) -> Result<Vec<Self>, SchemaError> {
        if path.ends_with(".json") {
            match serde_json::from_str::<Outline>(file.text()) {
                Ok(outline) if outline.kind.is_none() => return Ok(Self::of_json(outline, path, file)),
                Ok(_) => {}
                Err(cause) if cause.is_data() => return Ok(Vec::new()),
                Err(cause) => return Err(SchemaError::Json { path: file.path.clone(), cause }),
            }
        }
        let documents = file.documents().map_err(|error| SchemaError::Yaml(files.with_place(error.at, &error)))?;
        let mut schemas = Vec::new();
        for root in documents.iter().map(|document| &document.root) {
            let listed = root.get("items").map_or(std::slice::from_ref(root), Node::items);
            for node in listed.iter().filter(|node| node.text_at(&["kind"]) == "CustomResourceDefinition") {
                if let Some(lacks) = lacking(node) {
                    let place = files.describe(node.origin).unwrap_or_else(|| file.path.clone());
                    return Err(SchemaError::Incomplete { place, lacks });
                }
                schemas.push(Self::Definition(Definition::new(node)));
            }
        }
        Ok(schemas)
    }

    fn of_json(outline: Outline, path: &str, file: &Arc<File>) -> Vec<Self> {
        if outline.of_type.is_none() && outline.properties.is_none() && outline.reference.is_none() {
            return Vec::new();
        }
        let subjects =
            if outline.subjects.is_empty() { Vec::from_iter(Subject::named(path)) } else { outline.subjects };
        let supplied = |subject| Self::Json(JsonFile { subject, file: file.clone(), schema: OnceLock::new() });
        subjects.into_iter().map(supplied).collect()
    }
}

fn lacking(definition: &Node) -> Option<&'static str> {
    let versions = definition.items_at(&["spec", "versions"]);
    if definition.text_at(&["spec", "group"]).is_empty() {
        Some("spec.group")
    } else if definition.text_at(&["spec", "names", "kind"]).is_empty() {
        Some("spec.names.kind")
    } else if !versions.iter().any(|version| version.at(&["schema", "openAPIV3Schema"]).is_some_and(Node::is_map)) {
        Some("schema.openAPIV3Schema in spec.versions")
    } else {
        None
    }
}

impl JsonFile {
    fn schema(&self) -> Option<Arc<Schema>> {
        let convert = || {
            let schema = json_schema::as_open_api(&serde_json::from_str(self.file.text()).ok()?);
            Some(Arc::new(resource_schema(&yaml::from_json(&schema, Origin::NONE))))
        };
        self.schema.get_or_init(convert).clone()
    }
}

impl Subject {
    fn named(path: &str) -> Option<Self> {
        const KIND: &str = r"(?<kind>[A-Za-z0-9]+)";
        const GROUP: &str = r"(?<group>[a-z0-9.-]+\.[a-z]+)";
        const VERSION: &str = r"(?<version>v\d[a-z0-9]*)";
        static NAMES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
            let names = [
                format!("{GROUP}[/_]{KIND}[_-]{VERSION}"),
                format!("{GROUP}/{VERSION}/{KIND}"),
                format!("{KIND}[_-](?<group>[a-z0-9.-]+)[_-]{VERSION}"),
                // `KIND-VERSION` is left out: it is how a kind of the core group is named.
                format!("{KIND}_{VERSION}"),
            ];
            names.iter().filter_map(|name| Regex::new(&format!(r"(?:^|/){name}\.json$")).ok()).collect()
        });
        let parts = NAMES.iter().find_map(|name| name.captures(path))?;
        let group = parts.name("group").map(|group| group.as_str().to_owned());
        Some(Self { group, kind: parts["kind"].to_owned(), version: parts["version"].to_owned() })
    }

    fn covers(&self, group: &str, version: &str) -> bool {
        let is_group = |own: &str| own == group || group.split('.').next() == Some(own);
        self.version == version && self.group.as_deref().is_none_or(is_group)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_says_what_its_schema_is_for() {
        for (path, group) in [
            ("schemas/my-shop.example.com/widget_v1beta1.json", Some("my-shop.example.com")),
            ("my-shop.example.com_widget_v1beta1.json", Some("my-shop.example.com")),
            ("my-shop.example.com/v1beta1/widget.json", Some("my-shop.example.com")),
            ("schemas/widget-my-shop.example.com-v1beta1.json", Some("my-shop.example.com")),
            ("schemas/widget-my-shop-v1beta1.json", Some("my-shop")),
            ("v1.34.0-standalone/widget_v1beta1.json", None),
        ] {
            let expected = Subject { group: group.map(Into::into), kind: "widget".into(), version: "v1beta1".into() };
            assert_eq!(Subject::named(path), Some(expected), "{path}");
        }
        for path in ["service-v1.json", "_definitions.json", "values.schema.json"] {
            assert_eq!(Subject::named(path), None, "{path}");
        }
    }
}
