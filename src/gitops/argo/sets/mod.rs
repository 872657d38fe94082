//! Expands an `ApplicationSet` into its Applications, as Argo CD 3.4 does.

mod application;
mod cluster;
mod expander;
mod fill;
mod generators;
mod template_patch;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::render::{Gap, MissingPath, RenderError};
use crate::source::Source;
use crate::yaml::Node;

pub use cluster::Cluster;
use expander::Expander;

pub struct Surroundings<'a> {
    /// `None` if the clusters are registered outside the repository.
    pub clusters: Option<&'a [Cluster]>,
    /// The files behind a git generator's `repoURL` and `revision`; `None` for another repository or revision.
    pub repository: &'a dyn Fn(&str, &str) -> Option<Arc<Source>>,
}

#[derive(Default)]
pub struct Expansion {
    /// Those that are sure to be generated.
    pub applications: Vec<Node>,
    /// Those that may be generated. A parameter that is not known is left as `{{name}}`.
    pub guesses: Vec<Node>,
    /// What could not be worked out: place, reason and remedy.
    pub gaps: Vec<Gap>,
    /// Why the controller would refuse the set or a part of it. What it then holds back is among the guesses.
    pub failure: Option<RenderError>,
    pub missing_paths: Vec<MissingPath>,
    /// The files that were read.
    pub files: Vec<String>,
}

/// Whether it has a `clusters` generator, at any depth.
pub fn needs_clusters(set: &Node) -> bool {
    fn among_children(parent: &Node) -> bool {
        parent.items_at(&["generators"]).iter().any(|generator| {
            generator.get("clusters").is_some_and(Node::is_map)
                || ["matrix", "merge"].iter().filter_map(|kind| generator.get(kind)).any(among_children)
        })
    }
    set.get("spec").is_some_and(among_children)
}

pub fn expand(set: &Node, surroundings: &Surroundings<'_>) -> Expansion {
    match Expander::new(set, surroundings) {
        Ok(expander) => expander.finish(),
        Err(error) => Expansion { failure: Some(error.or_at(set.origin)), ..Expansion::default() },
    }
}
