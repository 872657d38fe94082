//! A resource under construction, with what kustomize remembers of its past.

use std::fmt;
use std::sync::Arc;

use super::log::Edit;
use super::provenance::{ORIGIN, Provenance, TRANSFORMATIONS};
use crate::patch::Route;
use crate::schema::kustomize::PatchSchema;
use crate::yaml::{Node, Origin, Text};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KustomizeId {
    pub api_version: Text,
    pub kind: Text,
    pub name: Text,
    pub namespace: Text,
    pub cluster_scoped: bool,
}

/// The namespace that kustomize counts cluster-scoped resources in. Target patterns are matched against it.
pub(super) const NO_NAMESPACE: &str = "_non_namespaceable_";

impl KustomizeId {
    pub fn of(node: &Node, schema: &PatchSchema) -> Self {
        let mut id = Self::unscoped(node);
        id.cluster_scoped = schema.is_cluster_scoped(&id.api_version, &id.kind) == Some(true);
        id
    }

    fn unscoped(node: &Node) -> Self {
        let text = |keys: &[&str]| {
            node.at(keys).and_then(Node::as_scalar).filter(|_| !node.text_at(keys).is_empty()).map(|s| s.text.clone())
        };
        Self {
            api_version: text(&["apiVersion"]).unwrap_or_default(),
            kind: text(&["kind"]).unwrap_or_default(),
            name: text(&["metadata", "name"]).unwrap_or_default(),
            namespace: text(&["metadata", "namespace"]).unwrap_or_default(),
            cluster_scoped: false,
        }
    }

    pub(super) fn describes(&self, node: &Node) -> bool {
        self.name == node.text_at(&["metadata", "name"])
            && self.namespace == node.text_at(&["metadata", "namespace"])
            && self.kind == node.text_at(&["kind"])
            && self.api_version == node.text_at(&["apiVersion"])
    }

    pub fn group(&self) -> &str {
        self.api_version.split_once(['/']).map_or("", |(group, _)| group)
    }

    pub fn version(&self) -> &str {
        self.api_version.split_once(['/']).map_or(&self.api_version, |(_, version)| version)
    }

    pub fn effective_namespace(&self) -> &str {
        match self.namespace.as_str() {
            _ if self.cluster_scoped => NO_NAMESPACE,
            "" => "default",
            namespace => namespace,
        }
    }

    /// Whether kustomize takes both for one resource.
    pub fn is_same(&self, other: &Self) -> bool {
        self.name == other.name
            && self.kind == other.kind
            && self.api_version == other.api_version
            && self.effective_namespace() == other.effective_namespace()
    }
}

impl fmt::Display for KustomizeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}/{}",
            if self.kind.is_empty() { "*" } else { &self.kind },
            if self.name.is_empty() { "*" } else { &self.name }
        )
    }
}

/// Which whole-tree rewrite would be a no-op, because it was the last thing to happen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Form {
    #[default]
    AsWritten,
    Merged,
    Json,
}

/// What kustomize keeps in hidden annotations, and so loses when a patch replaces the annotations.
#[derive(Clone, Debug, Default)]
pub(super) struct Memory {
    /// Oldest first.
    pub former_ids: Vec<KustomizeId>,
    pub prefixes: Vec<Text>,
    pub suffixes: Vec<Text>,
    /// That of the generator that made it.
    pub behavior: Option<&'static str>,
    pub needs_hash: bool,
    pub from_helm: bool,
    /// A patch had `allowNameChange`.
    pub may_rename: bool,
    /// A patch had `allowKindChange`.
    pub may_change_kind: bool,
    pub provenance: Option<Arc<Provenance>>,
    pub transformations: Vec<Arc<Provenance>>,
}

/// A value that was put together from others, of which its origin can tell only one.
#[derive(Clone, Debug)]
pub struct Composition {
    pub result: Node,
    pub parts: Vec<Node>,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub node: Node,
    pub id: KustomizeId,
    /// Every change since it was read, oldest first.
    pub history: Vec<Arc<Edit>>,
    /// Something that was not read, or that failed, may have changed it.
    pub is_unsure: bool,
    pub compositions: Vec<Composition>,
    pub(super) is_stand_in: bool,
    /// kustomize has the plain text of its values, where this tree has their ciphertext.
    pub(super) is_decrypted: bool,
    pub(super) memory: Memory,
    pub(super) form: Form,
    /// The `vars` that read from it.
    pub(super) vars: Vec<Text>,
    /// Places that kustomize filled with one shared value, so that overwriting one overwrites them all.
    pub(super) twins: Vec<Arc<[Route]>>,
    /// [`crate::patch::Journal::texts`], between its edits.
    pub(super) texts: Option<Box<rustc_hash::FxHashSet<Text>>>,
    /// It may hold something that kustomize cannot print.
    pub(super) irregular: bool,
    /// About how many bytes it has gained since it was read.
    pub(super) growth: usize,
    /// About how many bytes it had when it was read.
    pub(super) size: usize,
}

impl Resource {
    pub(super) fn new(node: Node, schema: &PatchSchema) -> Self {
        Self {
            id: KustomizeId::of(&node, schema),
            node,
            history: Vec::new(),
            is_unsure: false,
            compositions: Vec::new(),
            is_stand_in: false,
            is_decrypted: false,
            memory: Memory::default(),
            form: Form::default(),
            vars: Vec::new(),
            twins: Vec::new(),
            texts: None,
            irregular: false,
            growth: 0,
            size: 0,
        }
    }

    /// The line that names it.
    pub fn declared_at(&self) -> Origin {
        self.node.get("kind").map_or(self.node.origin, |kind| kind.origin)
    }

    pub(super) fn remember_id(&mut self) {
        let namespace = self.id.effective_namespace().into();
        self.memory.former_ids.push(KustomizeId { namespace, cluster_scoped: false, ..self.id.clone() });
    }

    pub fn original_id(&self) -> &KustomizeId {
        self.memory.former_ids.first().unwrap_or(&self.id)
    }

    pub fn ids(&self) -> impl Iterator<Item = &KustomizeId> + Clone {
        self.memory.former_ids.iter().chain([&self.id])
    }

    /// Where kustomize's copy has annotations of its own, there is a map to add to.
    pub(super) fn open_annotations(&mut self) {
        let memory = &self.memory;
        let has_hidden = !memory.former_ids.is_empty()
            || memory.behavior.is_some()
            || memory.from_helm
            || memory.provenance.is_some();
        if has_hidden && self.node.at(&["metadata", "annotations"]).is_none_or(Node::is_scalar) {
            self.node
                .get_mut("metadata")
                .map(|metadata| metadata.set("annotations", Node::map(Vec::new(), Origin::NONE)));
        }
    }

    /// The tree with kustomize's hidden annotations, which come along when the annotations are copied whole.
    pub(super) fn with_bookkeeping(&self, target: &str, at: Origin) -> Node {
        let memory = &self.memory;
        let former = |part: fn(&KustomizeId) -> &str| memory.former_ids.iter().map(part).collect::<Vec<_>>().join(",");
        let internal = [
            ("previousNames", former(|id| &id.name)),
            ("previousKinds", former(|id| &id.kind)),
            ("previousNamespaces", former(|id| &id.namespace)),
            ("prefixes", memory.prefixes.join(",")),
            ("suffixes", memory.suffixes.join(",")),
            ("generatorBehavior", memory.behavior.unwrap_or_default().to_owned()),
            ("needsHashSuffix", if memory.needs_hash { "enabled" } else { "" }.to_owned()),
            ("allowNameChange", if memory.may_rename { "enabled" } else { "" }.to_owned()),
            ("allowKindChange", if memory.may_change_kind { "enabled" } else { "" }.to_owned()),
            ("helm-generated", if memory.from_helm { "true" } else { "" }.to_owned()),
        ];
        let internal = internal.map(|(name, value)| (format!("internal.config.kubernetes.io/{name}"), value));
        let described = [
            (ORIGIN.to_owned(), memory.provenance.as_ref().map(|file| file.describe(target)).unwrap_or_default()),
            (TRANSFORMATIONS.to_owned(), Provenance::describe_all(&memory.transformations, target)),
        ];
        let mut copy = self.clone();
        copy.open_annotations();
        if let Some(annotations) = copy.node.at_mut(&["metadata", "annotations"]) {
            for (key, value) in internal.into_iter().chain(described).filter(|(_, value)| !value.is_empty()) {
                annotations.set(&key, Node::string(value, at));
            }
        }
        copy.node
    }
}
