//! `templatePatch`: a template whose output is a strategic merge patch for the Application.

use super::expander::{Expander, Result};
use super::fill::Filling;
use crate::gitops::template::budget::Limit;
use crate::gitops::template::output::{Output, attribute};
use crate::patch::{DIRECTIVE, weigh};
use crate::render::{Cause, RenderError};
use crate::yaml::{self, FileId, Node, Origin};

/// The usual fields of an Application: under which keys, of what shape, and their names. `*` is any child.
const SHAPES: [(&str, &str, &str); 21] = [
    ("", "a map", "metadata spec"),
    ("metadata", "a string", "name namespace"),
    ("metadata managedNamespaceMetadata", "a map", "labels annotations"),
    ("metadata", "a list", "finalizers"),
    ("spec", "a string", "project"),
    ("spec", "a map", "source destination syncPolicy"),
    ("spec", "a list", "sources ignoreDifferences info"),
    ("destination", "a string", "name namespace server"),
    ("source sources", "a string", "repoURL path targetRevision chart ref name"),
    ("source sources", "a map", "helm kustomize directory plugin"),
    ("helm", "a string", "releaseName values"),
    ("helm", "a boolean", "skipCrds passCredentials ignoreMissingValueFiles"),
    ("helm", "a list", "valueFiles parameters"),
    ("kustomize", "a string", "namePrefix nameSuffix namespace"),
    ("kustomize", "a list", "images patches components"),
    ("kustomize", "a map", "commonLabels commonAnnotations"),
    ("parameters info", "a string", "name value"),
    ("syncPolicy", "a map", "automated retry managedNamespaceMetadata"),
    ("syncPolicy", "a list", "syncOptions"),
    ("automated", "a boolean", "prune selfHeal allowEmpty enabled"),
    ("labels annotations commonLabels commonAnnotations finalizers syncOptions valueFiles", "a string", "*"),
];

/// Argo CD refuses a patch in which a field of an Application has the wrong type. `node` is under the key `parent`.
fn check_shapes(parent: &str, node: &Node) -> std::result::Result<(), RenderError> {
    let has = |names: &str, name: &str| names.split(' ').any(|other| other == name);
    for (_, wanted, names) in SHAPES.into_iter().filter(|(parents, ..)| has(parents, parent)) {
        let fields: Vec<(&str, &Node)> = if names == "*" {
            node.children().map(|child| (parent, child)).collect()
        } else {
            let entries = node.items().iter().chain([node]).flat_map(Node::entries);
            entries.filter(|entry| has(names, &entry.key)).map(|entry| (entry.key.as_str(), &entry.value)).collect()
        };
        for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
            if value.shape() != wanted {
                let what = format!("in templatePatch, {}`{name}`", if names == "*" { "each of " } else { "" });
                return Err(Cause::WrongType { what, wanted, found: value.shape() }.at(value.origin));
            }
            check_shapes(name, value)?;
        }
    }
    Ok(())
}

/// `key` is the one that both are under. Lists are replaced, except for the finalizers.
fn merge(key: &str, original: Option<&Node>, patch: &Node) -> std::result::Result<Node, RenderError> {
    if key == "finalizers" && patch.is_list() {
        let kept = original.map_or(&[][..], Node::items).iter().filter(|item| !patch.items().contains(item));
        return Ok(Node::list(patch.items().iter().chain(kept).cloned().collect(), patch.origin));
    }
    if !patch.is_map() {
        return Ok(patch.clone());
    }
    let empty = Node::map(Vec::new(), patch.origin);
    let mut merged = match patch.get(DIRECTIVE).map(Node::text) {
        None => original.filter(|original| original.is_map()).cloned().unwrap_or(empty),
        Some("replace") => empty,
        Some("delete") => return Ok(empty),
        Some(_) => {
            return Err(RenderError::invalid(patch.origin, "`$patch` in templatePatch must be delete or replace"));
        }
    };
    for entry in patch.entries().iter().filter(|entry| entry.key != DIRECTIVE) {
        let (name, value) = (entry.json_key(), &entry.value);
        let old = merged.get(&name);
        if key == "valuesObject" && !value.is_scalar() && old.is_some_and(|old| old.shape() == value.shape()) {
            let problem = "templatePatch cannot merge into a map or list that the template's `valuesObject` has";
            return Err(RenderError::invalid(value.origin, problem));
        }
        if value.is_null() {
            merged.remove(&name);
        } else {
            let value = merge(if name == "finalizers" && key != "metadata" { "" } else { &name }, old, value)?;
            merged.set(&name, value);
        }
    }
    Ok(merged)
}

impl Expander<'_> {
    pub fn patched(&mut self, application: Node, patch: &Node, filling: &mut Filling<'_>) -> Result<Node> {
        let output = self.fill(patch.text(), patch.origin, filling.parameters)?;
        filling.is_known &= !output.is_unknown;
        let patched =
            self.attempt(!output.is_unknown, |expander| expander.apply(&application, &output, patch.origin))?;
        Ok(patched.unwrap_or(application))
    }

    /// YAML that a template has made.
    pub fn read_output(&mut self, text: &str, at: Origin, what: &str) -> Result<Option<Node>> {
        let documents = yaml::parse(text, FileId(0)).map_err(|error| {
            let line = 1 + text.bytes().take(error.at.start as usize).filter(|byte| *byte == b'\n').count();
            RenderError::invalid(at, format!("{what} gives invalid YAML, in line {line} of its output"))
        })?;
        let Some(first) = documents.into_iter().next().filter(|first| !first.root.is_null()) else { return Ok(None) };
        let (size, _) = weigh(&first.root);
        Limit::admit(size)?;
        self.budget.bytes(size)?;
        Ok(Some(first.root.as_yaml_1_1()))
    }

    fn apply(&mut self, application: &Node, output: &Output, at: Origin) -> Result<Node> {
        if output.text.trim_start().starts_with('{')
            && serde_json::from_str::<serde::de::IgnoredAny>(&output.text).is_err()
        {
            return Err(RenderError::invalid(at, "a templatePatch that starts with `{` must give strict JSON").into());
        }
        let Some(mut patch) = self.read_output(&output.text, at, "templatePatch")? else {
            return Ok(application.clone());
        };
        if !patch.is_map() {
            return Err(Cause::WrongType { what: "templatePatch".to_owned(), wanted: "a map", found: patch.shape() }
                .at(at)
                .into());
        }
        self.budget.merging(application, &patch)?;
        attribute(&mut patch, output, at);
        check_shapes("", &patch)?;
        let mut patched = application.clone();
        for key in ["metadata", "spec"] {
            if let Some(part) = patch.get(key).filter(|part| part.is_map()) {
                patched.set(key, merge(key, application.get(key), part)?);
            }
        }
        // A patch may not move an Application to another project.
        if let Some(spec) = patched.get_mut("spec") {
            match application.at(&["spec", "project"]) {
                Some(project) => spec.set("project", project.clone()),
                None => spec.remove("project"),
            };
        }
        Ok(patched)
    }
}
