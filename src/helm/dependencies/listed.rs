//! What a chart says of its dependencies: the list in Chart.yaml, and its lock file.

use serde_json::{Value as Json, json};

use crate::helm::archive::Contents;
use crate::helm::chart::document;
use crate::helm::error::{ChartError, Result};
use crate::helm::store::Sha256Digest;
use crate::helm::versions::Range;
use crate::yaml::{self, Node, Number};

const MAX_DEPENDENCIES: usize = 200;
/// Of each pair, the second is Helm 2's, and wins.
pub const LIST_FILES: [&str; 2] = ["Chart.yaml", "requirements.yaml"];
const LOCK_FILES: [&str; 2] = ["Chart.lock", "requirements.lock"];

#[derive(Clone)]
pub struct Dependency {
    pub name: String,
    pub version: String,
    pub repository: String,
    written: Node,
}

pub struct Lock {
    pub file: &'static str,
    pub dependencies: Vec<Dependency>,
    digest: String,
}

pub struct Listed {
    pub file: &'static str,
    pub dependencies: Vec<Dependency>,
    /// Its `apiVersion` is v1, so Helm 2 may have written its lock.
    is_old_format: bool,
}

impl Dependency {
    fn all_in(file: &Node) -> Result<Vec<Self>> {
        let entries = field(file, "dependencies").map_or(&[][..], Node::items);
        if entries.len() > MAX_DEPENDENCIES {
            return Err(ChartError::Refused(format!("dependency limit: it has more than {MAX_DEPENDENCIES}")));
        }
        let read = |entry: &Node| {
            let [name, version, repository] = ["name", "version", "repository"].map(|key| text_in(entry, key));
            Self { name, version, repository, written: entry.clone() }
        };
        Ok(entries.iter().map(read).collect())
    }

    /// The name in `@name` or `alias:name`, which `helm repo add` or Argo CD has given a repository.
    pub fn repository_name(&self) -> Option<&str> {
        self.repository.strip_prefix('@').or(self.repository.strip_prefix("alias:"))
    }

    pub fn local_path(&self) -> Option<&str> {
        self.repository.strip_prefix("file://")
    }

    pub fn allows(&self, version: &str) -> bool {
        // A range without a prerelease takes none, but a dependency without a range asks for nothing.
        self.version.is_empty() || Range::parse(&self.version).is_ok_and(|range| range.contains(version))
    }

    /// With the fields that helm knows, in its order, less those that are empty.
    fn to_json(&self) -> Json {
        let list = |key| field(&self.written, key).map_or(&[][..], Node::items);
        let mut imports = Json::from_iter(list("import-values").iter().map(|it| yaml::to_json(&it.as_yaml_1_1())));
        imports.sort_all_objects();
        let mut entry = serde_json::Map::new();
        for (key, value) in [
            ("name", json!(self.name)),
            ("version", json!(self.version)),
            ("repository", json!(self.repository)),
            ("condition", json!(text_in(&self.written, "condition"))),
            ("tags", Json::from_iter(list("tags").iter().map(text_of))),
            ("enabled", json!(text_in(&self.written, "enabled") == "true")),
            ("import-values", imports),
            ("alias", json!(text_in(&self.written, "alias"))),
        ] {
            let is_empty = [json!(""), json!([]), json!(false)].contains(&value);
            if !is_empty || matches!(key, "name" | "repository") {
                entry.insert(key.to_owned(), value);
            }
        }
        Json::Object(entry)
    }
}

impl Listed {
    pub fn of(contents: &Contents) -> Result<Self> {
        let mut listed = Self { file: LIST_FILES[0], dependencies: Vec::new(), is_old_format: false };
        for file in LIST_FILES {
            let Some(root) = document(contents, file)? else { continue };
            if file == LIST_FILES[0] {
                listed.is_old_format = matches!(text_in(&root, "apiVersion").as_str(), "" | "v1");
            }
            if field(&root, "dependencies").is_some() {
                (listed.file, listed.dependencies) = (file, Dependency::all_in(&root)?);
            }
        }
        Ok(listed)
    }
}

impl Lock {
    pub fn of(contents: &Contents) -> Result<Option<Self>> {
        for file in LOCK_FILES.into_iter().rev() {
            if let Some(root) = document(contents, file)? {
                return Ok(Some(Self {
                    file,
                    dependencies: Dependency::all_in(&root)?,
                    digest: text_in(&root, "digest"),
                }));
            }
        }
        Ok(None)
    }

    /// Whether `helm dependency build` accepts it. `resolved` is the list with a URL for each named repository.
    pub fn is_written_for(&self, listed: &Listed, resolved: &[Dependency]) -> bool {
        let list = |dependencies: &[Dependency]| Json::from_iter(dependencies.iter().map(Dependency::to_json));
        let is_digest_of = |json: Json| {
            self.digest == format!("sha256:{}", Sha256Digest::of(yaml::with_go_escapes(&json.to_string())))
        };
        is_digest_of(json!([list(resolved), list(&self.dependencies)]))
            || listed.is_old_format && is_digest_of(json!({"dependencies": list(&listed.dependencies)}))
    }
}

/// helm takes `Repository` for `repository`.
fn field<'a>(map: &'a Node, key: &str) -> Option<&'a Node> {
    map.entries().iter().rfind(|entry| entry.key.eq_ignore_ascii_case(key)).map(|entry| &entry.value)
}

fn text_in(map: &Node, key: &str) -> String {
    field(map, key).map(text_of).unwrap_or_default()
}

/// As helm reads a scalar into a string: an unquoted `1.10` is `1.1`, and a line break is a space.
fn text_of(node: &Node) -> String {
    match yaml::to_json(&node.as_yaml_1_1()) {
        Json::Null => String::new(),
        Json::String(text) => text.replace(char::is_whitespace, " "),
        Json::Number(number) if number.is_f64() => Number::go_float(number.as_f64().unwrap_or_default()),
        other => other.to_string(),
    }
}
