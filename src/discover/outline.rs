//! What discovery needs to know of a render. Whoever renders may do more with it, and keeps the results.

use std::sync::Arc;

use super::Target;
use crate::gitops::{self, Delivery, Existing, RELEASE_GROUPS, is_deployer, synced_path};
use crate::render::{Rendered, Resource};
use crate::source::Source;
use crate::yaml::Node;

const KINDS_WITH_VALUES: [&str; 4] = ["ConfigMap", "Secret", "SealedSecret", "ExternalSecret"];

/// A deployed target has not yet got its final name when it is asked for.
pub trait Outlines: Sync {
    fn outline(&self, target: &Target) -> Outline;
    fn supplies(&self, target: &Target) -> Arc<[Supply]>;
}

/// Where a target's output leads.
#[derive(Clone, Default)]
pub struct Outline {
    pub fails: bool,
    pub is_whole: bool,
    /// Its Flux and Argo CD objects.
    pub deployers: Box<[Node]>,
    /// The folders that its FluxInstances sync.
    pub synced: Box<[String]>,
}

/// An object that a deployer or a release may read from its cluster, or a HelmRelease itself.
#[derive(Clone)]
pub struct Supply {
    pub node: Node,
    /// Something that was not read may change it further.
    pub is_unsure: bool,
}

impl Outline {
    pub fn of(rendered: &Rendered, source: &Source) -> Self {
        if rendered.failure.is_some() {
            return Self { fails: true, ..Self::default() };
        }
        let (mut deployers, mut synced) = (Vec::new(), Vec::new());
        for resource in &rendered.resources {
            if is_deployer(&resource.node) {
                deployers.push(resource.node.clone());
            } else if let Some(path) = synced_path(&resource.node)
                && source.is_folder(&path)
            {
                synced.push(path);
            }
        }
        Self { fails: false, is_whole: rendered.is_complete(), deployers: deployers.into(), synced: synced.into() }
    }
}

impl Supply {
    pub fn all_of(rendered: &Rendered) -> Arc<[Self]> {
        let mut supplies = Vec::new();
        for resource in &rendered.resources {
            if rendered.is_finished && (is_about_releases(resource) || has_known_values(resource)) {
                supplies.push(Self { node: resource.node.clone(), is_unsure: resource.is_unsure });
            }
        }
        supplies.into()
    }

    /// Whether the search for HelmReleases is sure to ask for this render's supplies.
    pub fn will_be_asked_for(rendered: &Rendered) -> bool {
        rendered.resources.iter().any(|resource| is_about_releases(resource))
    }

    pub(super) fn has_values(&self) -> bool {
        KINDS_WITH_VALUES.contains(&self.node.text_at(&["kind"]))
    }

    pub(super) fn is_release(&self) -> bool {
        gitops::is_release(&self.node)
    }
}

fn is_about_releases(resource: &Resource) -> bool {
    RELEASE_GROUPS.iter().any(|group| resource.id.api_version.starts_with(group))
}

/// One that Flux creates only once may since have been filled in.
fn has_known_values(resource: &Resource) -> bool {
    KINDS_WITH_VALUES.contains(&&*resource.id.kind)
        && !resource.is_unsure
        && !gitops::is_filled_by_operator(&resource.node)
        && Delivery::Flux(Arc::default()).controller().skips(&resource.node, Existing::Something).is_none()
}
