//! What would let patchlint follow a source that it did not.

use super::SourceResolver;
use crate::gitops::{DeployerKind, Sources};
use crate::render::{GapKind, Remedy};
use crate::text::{Markup, markup, without_credentials};
use crate::yaml::Node;

const BY_HAND: &str = "render what it deploys before and after, and run `patchlint check new.yaml --baseline old.yaml`";

/// Why a source was not followed, and what would help.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// It follows the deployer's name, as in "has a path that a variable stands in".
    pub reason: String,
    pub remedy: Remedy,
}

fn obstacle(reason: impl Into<String>, remedy: impl Into<Remedy>) -> Obstacle {
    Obstacle { reason: reason.into(), remedy: remedy.into() }
}

impl Obstacle {
    pub fn too_deep() -> Self {
        obstacle("is nested too deep to be followed", BY_HAND)
    }
}

impl SourceResolver<'_> {
    /// `source` is the part of `object` that has the `path`.
    pub fn obstacle(&self, object: &Node, source: &Node) -> Obstacle {
        let path = source.text_at(&["path"]);
        let reference = source.get("sourceRef");
        let definition = reference.and_then(|reference| self.written_source(object, reference));
        let url = definition.as_ref().map_or(source.text_at(&["repoURL"]), |it| it.text_at(&["spec", "url"]));
        let shown = without_credentials(url);
        if markup(path) == Some(Markup::Variable) && reference.is_some() {
            let remedy = Remedy::setting("clusters", "{name: CLUSTER, variables: {NAME: VALUE}}");
            return obstacle("has a variable in its path, and its value is not known", remedy);
        }
        if markup(path).is_some() || markup(url).is_some() {
            return obstacle("has a source or path that is filled in later", BY_HAND);
        }
        if let (Some(reference), None) = (reference, &definition) {
            let [kind, name] = ["kind", "name"].map(|field| reference.text_at(&[field]));
            let remedy = if self.has_checkouts() || kind != "GitRepository" {
                BY_HAND
            } else {
                "pass --repo with a checkout of the repository that defines it"
            };
            return obstacle(format!("has the source {kind}/{name}, which is not followed"), remedy);
        }
        let reason = format!("takes its files from {shown}");
        let is_git = match reference {
            Some(reference) => reference.text_at(&["kind"]) == "GitRepository",
            None => !url.starts_with("oci://"),
        };
        if url.is_empty() || self.is_checked_out(url) {
            return obstacle("has a source or path that is not followed", BY_HAND);
        }
        if self.exists(path) {
            let setting = Remedy::setting("repositories", &format!("{{url: \"{shown}\"}}"));
            return obstacle(reason, format!("if that is this repository, {setting}"));
        }
        if !is_git {
            return obstacle(reason, BY_HAND);
        }
        let checkout = format!("pass --repo with a checkout of {shown}");
        if DeployerKind::of(object) != Some(DeployerKind::Application) {
            return obstacle(reason, checkout);
        }
        match self.renderer.fetch_repository(url, source.text_at(&["targetRevision"])) {
            Some(Err(GapKind::Remote { .. })) => obstacle(reason, Remedy::Flag("allow-remote")),
            Some(Err(gap)) => obstacle(format!("is not followed: {}", gap.reason()), gap.remedy()),
            Some(Ok(_)) | None => obstacle(reason, checkout),
        }
    }
}
