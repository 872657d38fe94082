//! Expands an `ApplicationSet` into its Applications, as Argo CD 3.4 does.

mod cluster;

use std::sync::Arc;

use crate::render::RenderError;
use crate::source::Source;
use crate::yaml::{Entry, Node, Origin};

pub use cluster::Cluster;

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
    pub gaps: Vec<(Origin, String, &'static str)>,
    /// Why the controller would refuse the set or a part of it.
    pub failure: Option<RenderError>,
    /// The files that were read.
    pub files: Vec<String>,
    /// Where an added or removed file may change the result.
    pub folders: Vec<String>,
}

/// Whether it has a `clusters` generator, at any depth.
pub fn needs_clusters(set: &Node) -> bool {
    fn among_children(parent: &Node) -> bool {
        parent.get("generators").map_or(&[][..], Node::items).iter().any(|generator| {
            generator.get("clusters").is_some_and(Node::is_map)
                || ["matrix", "merge"].iter().filter_map(|kind| generator.get(kind)).any(among_children)
        })
    }
    set.get("spec").is_some_and(among_children)
}

pub fn expand(set: &Node, _surroundings: &Surroundings<'_>) -> Expansion {
    let mut expansion = Expansion::default();
    let Some(template) = set.at(&["spec", "template"]) else { return expansion };
    for generator in set.at(&["spec", "generators"]).map_or(&[][..], Node::items) {
        let Some(elements) = generator.at(&["list", "elements"]) else {
            expansion.gaps.push((generator.origin, "only list generators are expanded".to_owned(), "name its folders"));
            continue;
        };
        for element in elements.items() {
            let filled = template.with_scalars(&mut |scalar, _| {
                let mut filled = None::<Node>;
                for Entry { key, value, .. } in element.entries() {
                    let (text, tag) = (filled.as_ref().map_or(&*scalar.text, Node::text), format!("{{{{{key}}}}}"));
                    if text.contains(&tag) {
                        filled = Some(Node::string(text.replace(&tag, value.text()), value.origin));
                    }
                }
                filled
            });
            let (mut application, at) = (filled.unwrap_or_else(|| template.clone()), template.origin);
            application.set("apiVersion", Node::string("argoproj.io/v1alpha1", at));
            application.set("kind", Node::string("Application", at));
            if let Some(metadata) = application.get_mut("metadata") {
                set.at(&["metadata", "namespace"]).map(|namespace| metadata.set("namespace", namespace.clone()));
                let preserves = set.at(&["spec", "syncPolicy", "preserveResourcesOnDeletion"]).and_then(Node::as_bool);
                if preserves != Some(true) && metadata.get("finalizers").is_none_or(Node::is_blank) {
                    let finalizer = Node::string("resources-finalizer.argocd.argoproj.io", at);
                    metadata.set("finalizers", Node::list(vec![finalizer], at));
                }
            }
            expansion.applications.push(application);
        }
    }
    expansion
}
