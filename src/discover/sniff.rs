//! Tells manifests from the other YAML and JSON in a repository.

use crate::schema;
use crate::source::File;
use crate::text::{Markup, markup};
use crate::yaml::Node;

/// Groups of configuration files that look like resources but never reach a cluster.
const TOOL_GROUPS: [&str; 7] =
    ["kustomize.config.k8s.io", "skaffold", "kind.x-k8s.io", "k3d.io", "kubeadm.k8s.io", "backstage.io", "kpt.dev"];

#[derive(PartialEq, Eq)]
pub enum Sniffed {
    Manifests,
    /// It would hold manifests, once some tool has filled it in.
    Template,
    Other,
}

pub fn is_manifest(document: &Node) -> bool {
    let (api_version, kind) = (document.text_at(&["apiVersion"]), document.text_at(&["kind"]));
    let group = schema::group_of(api_version);
    let is_identified = || {
        ["name", "generateName"].iter().any(|field| document.at(&["metadata", field]).is_some())
            || kind.ends_with("List") && document.get("items").is_some_and(Node::is_list)
            || document.get("metadata").is_some() && schema::is_cluster_scoped(group, kind).is_some()
    };
    !matches!(api_version, "" | "builtin") && !kind.is_empty() && !TOOL_GROUPS.contains(&group) && is_identified()
}

pub fn sniff(file: &File) -> Sniffed {
    let text = file.text();
    // A file in another encoding has text only up to its first odd byte.
    let mentions = |word: &str| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some();
    if !mentions("apiVersion") {
        return Sniffed::Other;
    }
    match file.documents() {
        Ok(documents) if documents.iter().any(|document| is_manifest(&document.root)) => Sniffed::Manifests,
        Ok(_) => Sniffed::Other,
        Err(_) => {
            let has_key = |key: &str| {
                text.lines().any(|line| {
                    line.starts_with(key)
                        || line.trim_start_matches([' ', '\t', '{']).starts_with(&format!("\"{key}\""))
                })
            };
            let has_markup = markup(text) == Some(Markup::Template)
                || text.lines().any(|line| line.trim_start().starts_with(['$', '%']));
            match (has_key("apiVersion") && (has_key("kind") || text.len() < file.bytes().len() / 2), has_markup) {
                (false, _) => Sniffed::Other,
                (true, true) => Sniffed::Template,
                (true, false) => Sniffed::Manifests,
            }
        }
    }
}
