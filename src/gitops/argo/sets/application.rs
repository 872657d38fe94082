//! Makes one Application from the template and its parameters.

use super::expander::{Expander, Result};
use super::fill::Filling;
use crate::gitops::template::value::Value;
use crate::yaml::{Entry, Node};

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// What Go takes for a field that is not set.
fn is_zero(node: &Node) -> bool {
    node.is_blank() || node.as_str() == Some("") || node.as_bool() == Some(false) || node.as_i64() == Some(0)
}

/// `own`, with what it leaves unset taken from `shared`.
fn completed(own: &Node, shared: &Node) -> Node {
    if !own.is_map() || !shared.is_map() {
        return if is_zero(own) { shared.clone() } else { own.clone() };
    }
    let mut merged = own.clone();
    for Entry { key, value, .. } in shared.entries() {
        let value = match own.get(key) {
            // Argo CD holds it as bytes.
            Some(own) if key == "valuesObject" && !own.is_null() => own.clone(),
            Some(own) => completed(own, value),
            None => value.clone(),
        };
        merged.set(key, value);
    }
    merged
}

/// The Application before its parameters are filled in. `own` is the generator's template.
pub fn template(shared: &Node, own: Option<&Node>) -> Node {
    let (merged, at) = (own.map_or_else(|| shared.clone(), |own| completed(own, shared)), shared.origin);
    let part = |key| merged.get(key).filter(|it| it.is_map()).cloned().unwrap_or_else(|| Node::map(Vec::new(), at));
    let mut metadata = part("metadata");
    if let Some(entries) = metadata.entries_mut() {
        entries
            .retain(|entry| ["name", "namespace", "labels", "annotations", "finalizers"].contains(&entry.key.as_str()));
    }
    let entries = [
        ("apiVersion", Node::string("argoproj.io/v1alpha1", at)),
        ("kind", Node::string("Application", at)),
        ("metadata", metadata),
        ("spec", part("spec")),
    ];
    Node::map(entries.into_iter().map(|(key, value)| Entry::new(key, value)).collect(), at)
}

impl Expander<'_> {
    /// Also says whether all of it is known.
    pub fn application(&mut self, set: &Node, template: &Node, parameters: &Value) -> Result<(Node, bool)> {
        let mut filling = Filling { parameters, is_known: true };
        // With no parameters at all, Argo CD takes the template as it is, and adds no finalizer.
        let has_parameters = parameters.truth() != Some(false);
        let mut application = if has_parameters { self.fill_tree(template, &mut filling)? } else { template.clone() };
        let preserves = set.at(&["spec", "syncPolicy", "preserveResourcesOnDeletion"]).and_then(Node::as_bool);
        if has_parameters
            && preserves != Some(true)
            && let Some(metadata) = application.get_mut("metadata")
            && metadata.get("finalizers").is_none_or(Node::is_blank)
        {
            metadata.set("finalizers", Node::list(vec![Node::string(FINALIZER, template.origin)], template.origin));
        }
        if let Some(patch) = set.at(&["spec", "templatePatch"]).filter(|patch| !patch.is_null()) {
            application = self.patched(application, patch, &mut filling)?;
        }
        if let Some(metadata) = application.get_mut("metadata") {
            match set.at(&["metadata", "namespace"]) {
                Some(namespace) => metadata.set("namespace", namespace.clone()),
                None => metadata.remove("namespace"),
            };
        }
        Ok((application, filling.is_known))
    }
}
