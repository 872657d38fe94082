//! `.patchlint.yaml`.

mod choice;
mod deployments;
mod loosening;
mod path_pattern;

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use choice::ConfigPlace;

use crate::gitops::{DeclaredRepository, ListedCluster};
use crate::mask::MaskConfig;
use crate::plan::DiffConfig;
use crate::render::nearest;
use crate::review::AttentionKind;
use crate::rules::{self, Rule, Severity, unknown_rule};
use crate::source::{File, paths};
use crate::yaml::Node;

const FILE_NAMES: [&str; 2] = [".patchlint.yaml", ".patchlint.yml"];

#[derive(Debug, thiserror::Error)]
#[error("{path}:{line}: {problem}")]
pub struct ConfigError {
    path: String,
    line: usize,
    problem: String,
}

/// Paths and patterns start at this file's folder.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = ".patchlint.yaml"))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    #[serde(skip)]
    pub folder: String,
    /// Empty if there is none.
    #[serde(skip)]
    pub file: String,
    /// As the file has it, for comparing what the types below keep to themselves.
    #[serde(skip)]
    written: serde_yaml::Value,
    /// What a run without a path checks: kustomizations, manifest files or folders to search.
    pub targets: Vec<String>,
    /// Patterns that a search passes over.
    pub exclude: Vec<PathGlob>,
    /// Patches without a kustomization.
    pub patch_sets: Vec<PatchSet>,
    /// Other addresses of this repository, for the sources of Flux and Argo CD.
    pub repositories: Vec<DeclaredRepository>,
    /// What a pipeline, Terraform or another repository deploys from here.
    deployments: Vec<deployments::Deployment>,
    /// What is known of clusters outside the repository: Argo CD's registrations, and Flux's variables.
    pub clusters: Vec<ListedCluster>,
    rules: Levels,
    /// Severities for some paths. A later entry wins.
    overrides: Vec<Override>,
    /// Kinds of attention that leave a pull request routine, for some paths.
    accept: Vec<Acceptance>,
    pub load_restrictor: Option<LoadRestrictor>,
    /// Fields to treat as secret.
    #[serde(rename = "mask")]
    _mask: MaskConfig,
    pub diff: DiffConfig,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum LoadRestrictor {
    /// A kustomization may read files only in and below its folder
    #[serde(rename = "LoadRestrictionsRootOnly")]
    RootOnly,
    /// It may read files from other folders
    #[serde(rename = "LoadRestrictionsNone")]
    None,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PatchSet {
    pub name: Option<String>,
    pub manifests: Vec<String>,
    pub patches: Vec<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Override {
    paths: Vec<PathGlob>,
    rules: Levels,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Acceptance {
    paths: Vec<PathGlob>,
    attention: Vec<AcceptedKind>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(with = "AttentionKind", inline))]
#[serde(try_from = "AttentionKind")]
struct AcceptedKind(AttentionKind);

impl TryFrom<AttentionKind> for AcceptedKind {
    type Error = &'static str;

    fn try_from(kind: AttentionKind) -> Result<Self, Self::Error> {
        if kind == AttentionKind::LooserConfiguration {
            Err("a looser configuration cannot be accepted")
        } else {
            Ok(Self(kind))
        }
    }
}

type Levels = BTreeMap<RuleName, Level>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Level {
    Error,
    Warning,
    Off,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct RuleName(String);

impl std::borrow::Borrow<str> for RuleName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for RuleName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        rules::named(&name).map(|rule| Self(rule.name.to_owned())).ok_or_else(|| unknown_rule(&name))
    }
}

/// A glob for a path and all that is below it. `*` stays within one folder and `**` does not.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(with = "String", inline))]
#[serde(try_from = "String")]
pub struct PathGlob(globset::GlobMatcher);

impl PathGlob {
    fn covers(&self, path: &str) -> bool {
        paths::ancestors(path).any(|above| self.0.is_match(above))
    }
}

impl TryFrom<String> for PathGlob {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, globset::Error> {
        let text = text.trim_start_matches("./").trim_matches('/');
        Ok(Self(GlobBuilder::new(text).literal_separator(true).build()?.compile_matcher()))
    }
}

/// Adds the likeliest key to serde's "unknown field `x`, expected one of `a`, `b`".
fn with_suggestion(message: &str) -> String {
    let Some((place, rest)) = message.split_once("unknown field `").or(message.split_once("unknown variant `")) else {
        return message.to_owned();
    };
    let mut quoted = rest.split('`').step_by(2);
    let name = quoted.next().unwrap_or_default();
    nearest(name, quoted)
        .map_or_else(|| message.to_owned(), |known| format!("{place}`{name}` is unknown; did you mean `{known}`?"))
}

/// The file's one document that is not empty, or else the default.
fn parse<T: DeserializeOwned + Default>(file: &File) -> Result<T, ConfigError> {
    let error = |line, problem| ConfigError { path: file.path.clone(), line, problem };
    // Our own parser goes first for its limits on nesting and aliases.
    let documents = file.documents().map_err(|fault| error(file.position(fault.at.start).line, fault.to_string()))?;
    let mut filled = documents.iter().filter(|document| !document.root.is_null());
    if filled.next().is_none() {
        return Ok(T::default());
    }
    if let Some(second) = filled.next() {
        let problem = "a second document starts here; remove the `---` before it".to_owned();
        return Err(error(file.position(second.root.origin.start).line, problem));
    }
    for document in serde_yaml::Deserializer::from_str(file.text()) {
        let parsed = Option::<T>::deserialize(document).map_err(|fault| {
            let message = fault.to_string();
            let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(start, _)| start);
            error(fault.location().map_or(1, |at| at.line()), with_suggestion(message))
        })?;
        if let Some(parsed) = parsed {
            return Ok(parsed);
        }
    }
    Ok(T::default())
}

impl Config {
    fn read(file: &File, folder: &str) -> Result<Self, ConfigError> {
        let mut config: Self = parse(file)?;
        // From our own tree, whose values know their lines.
        let documents = file.documents().unwrap_or_default();
        let entries = |key| documents.iter().find_map(|document| document.root.get(key)).map_or(&[][..], Node::items);
        for (cluster, written) in config.clusters.iter_mut().zip(entries("clusters")) {
            cluster.written_variables = written.get("variables").cloned();
        }
        for (deployment, written) in config.deployments.iter_mut().zip(entries("deployments")) {
            deployment.written = Some(written.clone());
        }
        Ok(Self { folder: folder.to_owned(), file: file.path.clone(), written: parse(file)?, ..config })
    }

    /// The entries of `mask`, whatever may be wrong with the other keys.
    fn read_masks(file: &File) -> Result<MaskConfig, ConfigError> {
        #[derive(Default, Deserialize)]
        struct Masks {
            mask: Option<MaskConfig>,
        }
        Ok(parse::<Masks>(file)?.mask.unwrap_or_default())
    }

    /// `exclude`, and `also` as plain paths, as patterns from the repository's root.
    pub fn excludes<'a>(&self, also: impl Iterator<Item = &'a String>) -> GlobSet {
        let own =
            self.exclude.iter().map(|pattern| paths::child(&globset::escape(&self.folder), pattern.0.glob().glob()));
        let mut set = GlobSetBuilder::new();
        for text in own.chain(also.map(|path| globset::escape(path))) {
            if let Ok(glob) = GlobBuilder::new(&text).literal_separator(true).build() {
                set.add(glob);
            }
        }
        set.build().unwrap_or_default()
    }

    /// The severity of a finding in `file` that its rule gave `proposed`; `None` if the rule is off there.
    pub fn severity(&self, rule: &Rule, proposed: Severity, file: &str) -> Option<Severity> {
        match self.configured(rule, file) {
            Some(Level::Error) => Some(Severity::Error),
            Some(Level::Warning) => Some(Severity::Warning),
            Some(Level::Off) => None,
            None => rule.default.map(|_| proposed),
        }
    }

    fn configured(&self, rule: &Rule, file: &str) -> Option<&Level> {
        let file = paths::relative(file, &self.folder);
        let covers = |entry: &&Override| entry.paths.iter().any(|pattern| pattern.covers(&file));
        let mut levels = self.overrides.iter().rev().filter(covers).map(|entry| &entry.rules).chain([&self.rules]);
        levels.find_map(|levels| levels.get(rule.name))
    }

    /// Whether attention of this kind, with its cause in `file`, leaves a pull request routine.
    pub fn accepts(&self, kind: AttentionKind, file: &str) -> bool {
        let is_inside = !file.is_empty() && paths::is_within(file, &self.folder);
        let file = paths::relative(file, &self.folder);
        let entries = self.accept.iter().filter(|entry| entry.attention.iter().any(|own| own.0 == kind));
        let mut patterns = entries.flat_map(|entry| &entry.paths);
        is_inside && patterns.any(|pattern| pattern.covers(&file))
    }

    /// Whether the configuration gives the rule a level for this file.
    pub fn sets(&self, rule: &Rule, file: &str) -> bool {
        self.configured(rule, file).is_some()
    }

    /// Whether it turns the rule on anywhere.
    pub fn enables(&self, rule: &Rule) -> bool {
        let mut levels = self.overrides.iter().map(|entry| &entry.rules).chain([&self.rules]);
        levels.any(|levels| matches!(levels.get(rule.name), Some(Level::Error | Level::Warning)))
    }

    pub fn may_enable(&self, rule: &Rule) -> bool {
        rule.default.is_some() || self.enables(rule)
    }
}

#[cfg(test)]
mod tests {
    use schemars::generate::SchemaSettings;
    use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

    use super::*;

    impl JsonSchema for RuleName {
        fn schema_name() -> std::borrow::Cow<'static, str> {
            "RuleName".into()
        }

        fn json_schema(_: &mut SchemaGenerator) -> Schema {
            json_schema!({"type": "string", "enum": rules::ALL.iter().map(|rule| rule.name).collect::<Vec<_>>()})
        }
    }

    #[test]
    fn the_published_schema_is_that_of_the_types() {
        let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<Config>();
        let text = format!("{:#}\n", schema.as_value());
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/patchlint.schema.json");
        if std::env::var_os("WRITE_SCHEMA").is_some() {
            std::fs::write(path, &text).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == text, "run `WRITE_SCHEMA=1 cargo test --lib schema`");
    }
}
