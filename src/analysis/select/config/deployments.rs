//! The entries of `deployments`, and what each of them matches in a tree.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::path_pattern::{Binding, PathPattern, fill, is_pattern, placeholders};
use super::{Config, ConfigError};
use crate::gitops::{Applier, Declaration, is_chart};
use crate::render::{Word, has_kustomization};
use crate::source::{Source, paths};
use crate::yaml::{Node, Origin};

const CLUSTER: &str = "cluster";

/// What a pipeline, Terraform or another repository deploys from here. In each text, a placeholder such as `{cluster}`
/// stands for what it matches in `path` or `values`.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Deployment {
    /// A chart, a kustomization, or a folder or file of manifests.
    path: String,
    /// A chart's values files. A later one wins.
    #[serde(default)]
    values: Vec<String>,
    /// Values as for `helm --set`, or the variables of a folder that Flux deploys.
    #[serde(default, rename = "set")]
    _set: BTreeMap<String, String>,
    /// The name of a chart's release. By default, that of its folder.
    name: Option<String>,
    namespace: Option<String>,
    /// By default, what `{cluster}` matches.
    cluster: Option<String>,
    /// By default helm for a chart, and else kubectl.
    by: Option<Applier>,
    /// From our own tree, whose values know their lines.
    #[serde(skip)]
    pub(super) written: Option<Node>,
}

/// One entry in one tree.
struct Matcher<'a> {
    entry: &'a Deployment,
    config: &'a Config,
    source: &'a Source,
}

impl Config {
    /// For each entry, all that it matches in `source`, or why that is nothing.
    pub fn declarations(&self, source: &Source) -> Vec<Result<Vec<Declaration>, ConfigError>> {
        self.deployments.iter().map(|entry| Matcher { entry, config: self, source }.declarations()).collect()
    }

    /// The chart to which an entry gives this file for one of several matches.
    pub fn chart_of_environment(&self, file: &str) -> Option<String> {
        for entry in &self.deployments {
            for pattern in entry.values.iter().filter_map(|written| paths::join(&self.folder, written)) {
                let binding = PathPattern::new(&pattern).binding_of(file).filter(|binding| !binding.is_empty());
                if let Some(binding) = binding {
                    return paths::join(&self.folder, &fill(&entry.path, &binding));
                }
            }
        }
        None
    }
}

impl Matcher<'_> {
    fn origin(&self, key: &str) -> Origin {
        self.entry.written.as_ref().map_or(Origin::NONE, |entry| entry.get(key).unwrap_or(entry).origin)
    }

    fn error(&self, at: Origin, problem: String) -> ConfigError {
        let place = self.source.files().locate(at).map(|(file, position)| (file.path.clone(), position.line));
        let (path, line) = place.unwrap_or_default();
        ConfigError { path, line, problem }
    }

    fn pattern(&self, written: &str, at: Origin, binding: &Binding) -> Result<Word, ConfigError> {
        let joined = paths::join(&self.config.folder, &fill(written, binding));
        Ok(Word::new(joined.ok_or_else(|| self.error(at, format!("{written} is outside the repository")))?, at))
    }

    fn values_patterns(&self, binding: &Binding) -> Result<Vec<Word>, ConfigError> {
        let items = self.entry.written.as_ref().and_then(|entry| entry.get("values")).map_or(&[][..], Node::items);
        let patterns = self.entry.values.iter().zip(items);
        patterns.map(|(written, item)| self.pattern(written, item.origin, binding)).collect()
    }

    /// The files and folders below `folder`.
    fn paths_below(&self, folder: &str) -> BTreeSet<String> {
        let files = if self.source.is_folder(folder) { self.source.list(folder, true) } else { Ok(Vec::new()) };
        files.unwrap_or_default().iter().flat_map(|file| paths::ancestors(file)).map(str::to_owned).collect()
    }

    fn matches(&self, pattern: &str) -> Vec<(String, Binding)> {
        if !is_pattern(pattern) {
            return if self.source.exists(pattern) { vec![(pattern.to_owned(), Binding::new())] } else { Vec::new() };
        }
        let pattern = PathPattern::new(pattern);
        let with_binding = |path: String| Some((path.clone(), pattern.binding_of(&path)?));
        self.paths_below(pattern.folder()).into_iter().filter_map(with_binding).collect()
    }

    fn no_match(&self, pattern: &Word) -> ConfigError {
        let all = self.paths_below("");
        let hint = match PathPattern::new(pattern).nearest(all.iter().map(String::as_str)) {
            Some(path) if is_pattern(pattern) => format!("; did you mean the likes of `{path}`?"),
            Some(path) => format!("; did you mean `{path}`?"),
            None => "; correct it, or remove the entry".to_owned(),
        };
        self.error(pattern.origin, format!("`{}` matches nothing{hint}", pattern.text))
    }

    fn declarations(&self) -> Result<Vec<Declaration>, ConfigError> {
        let stated = self.entry.cluster.iter().filter(|name| !is_pattern(name));
        let stated = Binding::from_iter(stated.map(|name| (CLUSTER.to_owned(), name.clone())));
        let pattern = self.pattern(&self.entry.path, self.origin("path"), &stated)?;
        let mut matches = self.matches(&pattern);
        if is_pattern(&pattern) {
            matches.retain(|(path, _)| self.may_be_meant(path));
        }
        if matches.is_empty() {
            return Err(self.no_match(&pattern));
        }
        let mut declarations = Vec::new();
        for (path, mut of_path) in matches {
            of_path.extend(stated.clone());
            for of_values in self.bindings_of_values(&of_path)? {
                declarations.push(self.declaration(&path, &of_path, &of_values)?);
            }
        }
        // A pattern may miss for some matches, as where one cluster has no secrets, but not for all.
        for pattern in self.values_patterns(&stated)? {
            let mut given = declarations.iter().flat_map(|declaration| &declaration.values);
            if !given.any(|file| file.origin == pattern.origin) && self.matches(&pattern).is_empty() {
                return Err(self.no_match(&pattern));
            }
        }
        if declarations.is_empty() {
            return Err(self.error(self.origin("values"), "no match of `path` has these `values`".to_owned()));
        }
        Ok(declarations)
    }

    /// `apps/*` also matches a README, and `charts/*` a folder of scripts.
    fn may_be_meant(&self, path: &str) -> bool {
        if self.entry.by == Some(Applier::Helm) || !self.entry.values.is_empty() {
            return is_chart(self.source, path);
        }
        let holds_manifests = || self.paths_below(path).iter().any(|file| paths::has_manifest_extension(file));
        if self.source.is_folder(path) { holds_manifests() } else { paths::has_manifest_extension(&self.entry.path) }
    }

    /// What the placeholders stand for that only `values` has. The patterns with the most of them decide.
    fn bindings_of_values(&self, of_path: &Binding) -> Result<BTreeSet<Binding>, ConfigError> {
        let patterns = self.values_patterns(of_path)?;
        let count = |pattern: &Word| BTreeSet::from_iter(placeholders(pattern)).len();
        let most = patterns.iter().map(count).max().unwrap_or_default();
        if most == 0 {
            return Ok([Binding::new()].into());
        }
        let mut bindings = BTreeSet::new();
        for pattern in patterns.iter().filter(|pattern| count(pattern) == most) {
            // `values-common.yaml` is no cluster if the entry names it outright.
            let is_new = |path: &String| self.source.is_file(path) && patterns.iter().all(|other| **other != **path);
            bindings.extend(self.matches(pattern).into_iter().filter(|(path, _)| is_new(path)).map(|it| it.1));
        }
        Ok(bindings)
    }

    fn declaration(&self, path: &str, of_path: &Binding, of_values: &Binding) -> Result<Declaration, ConfigError> {
        let (entry, binding) = (self.entry, Binding::from_iter(of_path.clone().into_iter().chain(of_values.clone())));
        let filled = |key: &str, text: &Option<String>| {
            let text = text.as_ref().map(|text| fill(text, &binding));
            match text.as_deref().map(placeholders).unwrap_or_default().first() {
                Some(name) => Err(self.unbound(name, self.origin(key))),
                None => Ok(text),
            }
        };
        let mut values = Vec::new();
        for pattern in self.values_patterns(&binding)? {
            values.extend(self.matches(&pattern).into_iter().map(|(file, _)| Word::new(file, pattern.origin)));
        }
        let cluster = filled("cluster", &entry.cluster)?.or(binding.get(CLUSTER).cloned());
        let release_name = filled("name", &entry.name)?;
        let is_release = is_chart(self.source, path) && !has_kustomization(self.source, path);
        let declaration = Declaration {
            name: self.target_name(path, of_values, cluster.as_deref(), release_name.as_deref()),
            path: Word::new(self.source.resolve(path).map_or(path.to_owned(), |it| it.path), self.origin("path")),
            set: self.set(&binding)?,
            release_name: release_name.unwrap_or_else(|| paths::file_name(path).to_owned()),
            namespace: filled("namespace", &entry.namespace)?.map(|text| Word::new(text, self.origin("namespace"))),
            by: entry.by.unwrap_or(if is_release || !values.is_empty() { Applier::Helm } else { Applier::Kubectl }),
            values,
            cluster,
        };
        self.require_fit(&declaration)?;
        Ok(declaration)
    }

    fn unbound(&self, name: &str, at: Origin) -> ConfigError {
        self.error(at, format!("`{{{name}}}` stands for nothing, since neither `path` nor `values` has it"))
    }

    fn set(&self, binding: &Binding) -> Result<Node, ConfigError> {
        let written = self.entry.written.as_ref().and_then(|entry| entry.get("set"));
        let mut set = written.map_or(Node::null(self.origin("path")), Node::as_yaml_1_1);
        for entry in set.entries_mut().into_iter().flatten() {
            // Other braces may be the chart's own business.
            if placeholders(entry.value.text()).contains(&CLUSTER) && !binding.contains_key(CLUSTER) {
                return Err(self.unbound(CLUSTER, entry.value.origin));
            }
            if let Some(text) = entry.value.as_str() {
                entry.value = Node::string(fill(text, binding), entry.value.origin);
            }
        }
        Ok(set)
    }

    fn require_fit(&self, declaration: &Declaration) -> Result<(), ConfigError> {
        let path = self.source.display(&declaration.path);
        let (key, what) = match declaration.by {
            _ if is_chart(self.source, &declaration.path) => return Ok(()),
            _ if !self.entry.values.is_empty() => ("values", "`values` needs a chart"),
            Applier::Helm => ("by", "helm needs a chart"),
            Applier::ArgoCd | Applier::Kubectl if !declaration.set.entries().is_empty() => {
                ("set", "`set` needs a chart or `by: flux`")
            }
            Applier::ArgoCd | Applier::Flux | Applier::Kubectl => return Ok(()),
        };
        Err(self.error(self.origin(key), format!("{what}, and {path} has no Chart.yaml")))
    }

    /// The path, and what sets it apart. That depends on the configuration alone, so a new match renames no other.
    fn target_name(&self, path: &str, of_values: &Binding, cluster: Option<&str>, release: Option<&str>) -> String {
        let mut parts = Vec::from_iter(of_values.values().cloned());
        let rivals = Vec::from_iter(self.config.deployments.iter().filter(|other| other.path == self.entry.path));
        if rivals.len() > 1 && !of_values.contains_key(CLUSTER) {
            parts.extend(cluster.map(str::to_owned));
        }
        let is_twin = |other: &&&Deployment| (&other.cluster, &other.name) == (&self.entry.cluster, &self.entry.name);
        let earlier = rivals.iter().take_while(|other| !std::ptr::eq(**other, self.entry)).filter(is_twin).count();
        if earlier > 0 {
            parts.push((earlier + 1).to_string());
        }
        let path = self.source.display(path);
        match release {
            Some(release) => format!("{path}#{}:{release}", parts.join("/")),
            None if parts.is_empty() => path,
            None => format!("{path}#{}", parts.join("/")),
        }
    }
}
