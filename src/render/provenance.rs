//! `buildMetadata`: annotations that say where a resource came from and which transformers ran.

use std::fmt::Write;
use std::sync::Arc;

use super::fields::Word;
use super::folder::Folder;
use super::resource::KustomizeId;
use crate::source::paths;
use crate::yaml::{self, Node, Origin};

pub const ORIGIN: &str = "config.kubernetes.io/origin";
pub const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";

#[derive(Clone, Copy, Debug, Default)]
pub struct BuildMetadata {
    pub any: bool,
    pub origins: bool,
    pub transformers: bool,
    pub managed_by: bool,
}

impl BuildMetadata {
    pub fn new(options: &[Word]) -> Self {
        let has = |name: &str| options.iter().any(|option| &**option == name);
        Self {
            any: !options.is_empty(),
            origins: has("originAnnotations"),
            transformers: has("transformerAnnotations"),
            managed_by: has("managedByLabel"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Provenance {
    /// In the remote repository if there is one, else in the local one.
    path: String,
    /// Its URL and ref.
    remote: Option<(String, String)>,
    /// The generator or transformer that is configured at `path`.
    plugin: Option<KustomizeId>,
}

impl Provenance {
    pub fn file(folder: &Folder, written: &str) -> Self {
        let path = if written.contains("://") {
            paths::child(&folder.path, &written.replace("//", "/"))
        } else {
            paths::join(&folder.path, written).unwrap_or_default()
        };
        Self { path, remote: folder.repository.remote.clone(), plugin: None }
    }

    pub fn configuring(self, plugin: KustomizeId) -> Self {
        Self { plugin: Some(plugin), ..self }
    }

    pub fn describe_all(steps: &[Arc<Self>], target: &str) -> String {
        steps.iter().map(|step| format!("- {}\n", step.describe(target).trim_end().replace('\n', "\n  "))).collect()
    }

    /// As YAML, with paths as seen from the target's folder.
    pub fn describe(&self, target: &str) -> String {
        let mut text = String::new();
        let mut line = |key: &str, value: &str| {
            if !value.is_empty() {
                let _ = write!(text, "{key}: {}", yaml::emit(&Node::string(value, Origin::NONE)));
            }
        };
        let path = if self.remote.is_some() { self.path.clone() } else { paths::relative(&self.path, target) };
        line("path", if self.plugin.is_none() { &path } else { "" });
        if let Some((url, reference)) = &self.remote {
            line("repo", url);
            line("ref", reference);
        }
        if let Some(plugin) = &self.plugin {
            line("configuredIn", &path);
            line("configuredBy:\n  apiVersion", &plugin.api_version);
            line("  kind", &plugin.kind);
            line("  name", &plugin.name);
            line("  namespace", &plugin.namespace);
        }
        text
    }
}
