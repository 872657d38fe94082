//! The write log of a kustomization: who did what to which resource. Rules and `blame` read only this.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::gap::Gap;
use super::{Inflation, KustomizeId, RenderError, Resource, Selector, Word};
use crate::patch::Journal;
use crate::yaml::{Node, Origin, Text};

/// One kustomization with its components. A base is a layer of its own, shared by all that include it.
#[derive(Debug, Default)]
pub struct Layer {
    pub bases: Vec<Arc<Layer>>,
    /// Every patch, the `images`, `replicas` and generators that changed a resource, and each other transformer that
    /// touched a patched one, in the order they ran.
    pub acts: Vec<Act>,
    /// Each `images` entry, and each target of a replacement.
    pub searches: Vec<Search>,
    pub missing_paths: Vec<MissingPath>,
    /// What stopped the build in this layer, if that was no patch.
    pub failure: Option<RenderError>,
    /// What stops the deployer, though the build went on without it.
    pub obstacle: Option<RenderError>,
    pub skips: Vec<Gap>,
    pub left_out: Vec<LeftOut>,
    pub charts: Vec<Arc<Inflation>>,
    pub revisions: Vec<super::Revision>,
    pub undefined_variables: Vec<UndefinedVariable>,
    /// Some resources are unknown, because this layer or a base has a skip.
    pub partial: bool,
    /// A kind of which even a partial layer has every resource, if only by name.
    pub(super) whole_kind: Option<&'static str>,
    /// Entries that name a file outside their kustomization's folder.
    pub foreign_reads: Vec<Origin>,
    pub dropped_documents: Vec<super::documents::DroppedDocument>,
    /// Resources that were deleted, or left out as local configuration.
    pub retired: Vec<Arc<Resource>>,
    /// The folders of this layer and its components.
    pub(super) folders: Vec<String>,
}

/// The kustomization, component or deploying object that lists a patch.
#[derive(Debug)]
pub struct Scope {
    pub origin: Origin,
    /// Who lists this one, and so may override it.
    pub lister: Option<Arc<Scope>>,
    /// The folder of a component.
    pub component: Option<String>,
    /// A Flux or Argo CD object, whose patches are often stamped on many of them.
    pub is_deployer: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    MergePatch,
    JsonPatch,
    Images,
    Replicas,
    /// One with `behavior: merge`, or else `replace`, by the name of its kustomization field.
    Generator {
        field: &'static str,
        merges: bool,
    },
    /// Any other, by the name of its kustomization field.
    Transformer(&'static str),
}

#[derive(Debug)]
pub struct Author {
    pub role: Role,
    /// The kustomization's entry.
    pub entry: Origin,
    /// The patch itself; for a transformer, the entry again.
    pub body: Origin,
    /// The patch, or a file of the generator, is from outside the kustomization's folder.
    pub shared: bool,
}

#[derive(Debug)]
pub struct Edit {
    pub author: Arc<Author>,
    pub journal: Journal,
}

#[derive(Debug)]
pub struct Act {
    pub author: Arc<Author>,
    pub scope: Arc<Scope>,
    /// Present for a patch.
    pub selection: Option<Selection>,
    pub touches: Vec<Touch>,
    pub failure: Option<RenderError>,
}

#[derive(Debug)]
pub struct Selection {
    /// The entry's `target`, or else the identity that the patch states.
    pub selector: Arc<Selector>,
    /// Ascending.
    pub slots: Vec<usize>,
    /// It may also select resources that a skip left unknown.
    pub open: bool,
    /// If it selects nothing: the deleted resources that it would have selected.
    pub deleted: Vec<usize>,
    /// If it selects nothing: the resources there were.
    pub candidates: Arc<[KustomizeId]>,
    /// The values in the patch.
    pub values: Vec<Node>,
}

#[derive(Debug)]
pub struct Touch {
    /// The resource's number in this layer, which no rename changes.
    pub slot: usize,
    pub id: KustomizeId,
    /// The resource before the first patch of this act's scope. If no patch has touched it, as this act leaves it.
    pub start: Node,
    pub edit: Arc<Edit>,
}

/// A transformer's entry looked for what it is to change.
#[derive(Debug)]
pub struct Search {
    pub origin: Origin,
    pub scope: Arc<Scope>,
    /// `None` if it found something, or might have in what was not read.
    pub miss: Option<SearchMiss>,
}

#[derive(Debug)]
pub enum SearchMiss {
    /// `present` are the images there were.
    Image {
        name: Text,
        present: Arc<[Node]>,
    },
    Replacement {
        selector: Box<Selector>,
        candidates: Vec<KustomizeId>,
    },
}

/// A folder or file that an ApplicationSet's generator names without a wildcard, and that is not there.
#[derive(Clone, Debug)]
pub struct MissingPath {
    pub path: Word,
    pub is_folder: bool,
    pub nearest: Option<String>,
}

/// A document that is applied, and that no comparison can follow.
#[derive(Clone, Debug)]
pub struct LeftOut {
    pub gap: Gap,
    pub document: Node,
}

/// One for which a deployer has put an empty string.
#[derive(Debug)]
pub struct UndefinedVariable {
    pub name: Text,
    pub at: Origin,
    /// A defined one that it may be a slip for.
    pub nearest: Option<Text>,
}

impl Role {
    pub fn is_patch(self) -> bool {
        matches!(self, Self::MergePatch | Self::JsonPatch)
    }

    /// Whether a sibling can overwrite what it writes, so that the two clash.
    pub fn may_clash(self) -> bool {
        !matches!(self, Self::Transformer(_))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::MergePatch => "merge patch",
            Self::JsonPatch => "JSON patch",
            Self::Images => "images",
            Self::Replicas => "replicas",
            Self::Generator { field, .. } | Self::Transformer(field) => field,
        }
    }
}

impl Author {
    pub fn transformer(field: &'static str, entry: Origin) -> Arc<Self> {
        Arc::new(Self { role: Role::Transformer(field), entry, body: entry, shared: false })
    }
}

impl Act {
    /// The document of a merge patch, or the first value of a JSON patch.
    pub fn patch(&self) -> Option<&Node> {
        self.selection.as_ref()?.values.first()
    }

    /// Whether a plugin's configuration holds it, which several kustomizations may share.
    pub fn is_from_plugin(&self) -> bool {
        self.scope.origin.is_known() && self.author.entry.file != self.scope.origin.file
    }
}

impl Scope {
    /// Whether this is `other`, or lists it through any number of components.
    pub fn encloses(&self, other: &Scope) -> bool {
        std::iter::successors(Some(other), |scope| scope.lister.as_deref()).any(|scope| std::ptr::eq(scope, self))
    }
}

impl Layer {
    /// Empty if it is no kustomization of this repository.
    pub fn folder(&self) -> &str {
        self.folders.first().map_or("", String::as_str)
    }

    /// Whether a selector may be meant for a resource that is unknown.
    pub fn may_lack(&self, selector: &Selector) -> bool {
        let asks_only_for_names = selector.namespace.word.is_empty()
            && !selector.has_label_tests()
            && selector.patterns().iter().all(|(_, pattern)| !pattern.word.contains("${"));
        self.partial && !(self.whole_kind == Some(&*selector.kind.word) && asks_only_for_names)
    }

    /// This layer and all below it, each once, bases first.
    pub fn all(self: &Arc<Self>) -> Vec<&Arc<Self>> {
        fn visit<'a>(layer: &'a Arc<Layer>, seen: &mut FxHashSet<*const Layer>, all: &mut Vec<&'a Arc<Layer>>) {
            if seen.insert(Arc::as_ptr(layer)) {
                layer.bases.iter().for_each(|base| visit(base, seen, all));
                all.push(layer);
            }
        }
        let mut all = Vec::new();
        visit(self, &mut FxHashSet::default(), &mut all);
        all
    }
}
