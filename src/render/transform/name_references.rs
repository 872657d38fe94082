//! Makes fields that name another resource follow it when it is renamed or moved.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::overwriting;
use crate::patch::{Hop, Route};
use crate::render::error::{Cause, RenderError, Result};
use crate::render::field_spec::{FieldSpec, Kinds};
use crate::render::field_tables::FieldTables;
use crate::render::log::{Author, Scope};
use crate::render::resource::{KustomizeId, NO_NAMESPACE, Resource};
use crate::render::resources::Resources;
use crate::yaml::{Kind, Node, Origin, Scalar, Text};

/// What a reference needs to know of a resource that has had another identity.
struct Renamed {
    id: KustomizeId,
    former_ids: Vec<KustomizeId>,
    prefixes: Vec<Text>,
    suffixes: Vec<Text>,
    name_origin: Origin,
    namespace_origin: Origin,
}

#[derive(Default)]
struct Directory {
    renamed: Vec<Renamed>,
    /// By former name and present namespace; under the empty namespace, all with that former name.
    by_former_name: FxHashMap<(Text, Text), SmallVec<[u32; 2]>>,
    /// For each original namespace, the present namespaces (effective and stated) of its resources.
    moves: FxHashMap<Text, rustc_hash::FxHashSet<(Text, Text)>>,
}

impl Directory {
    fn new(resources: &Resources) -> Self {
        let mut directory = Self::default();
        if resources.iter().all(|(_, resource)| resource.memory.former_ids.is_empty()) {
            return directory;
        }
        for (_, resource) in resources.iter() {
            let Resource { id, memory, node, .. } = &**resource;
            let now = (id.effective_namespace().into(), id.namespace.clone());
            directory.moves.entry(resource.original_id().effective_namespace().into()).or_default().insert(now);
            let number = directory.renamed.len() as u32;
            for (former, namespace) in
                memory.former_ids.iter().flat_map(|former| [(former, ""), (former, id.effective_namespace())])
            {
                let numbers = directory.by_former_name.entry((former.name.clone(), namespace.into())).or_default();
                if numbers.last() != Some(&number) {
                    numbers.push(number);
                }
            }
            let origin_of = |field: &str| node.at(&["metadata", field]).map_or(node.origin, |value| value.origin);
            if memory.former_ids.is_empty() {
                continue;
            }
            directory.renamed.push(Renamed {
                id: id.clone(),
                former_ids: memory.former_ids.clone(),
                prefixes: memory.prefixes.clone(),
                suffixes: memory.suffixes.clone(),
                name_origin: origin_of("name"),
                namespace_origin: origin_of("namespace"),
            });
        }
        directory
    }

    fn once_named(&self, name: &str, namespace: &str) -> impl Iterator<Item = &Renamed> + use<'_> {
        self.by_former_name
            .get(&(name.into(), namespace.into()))
            .into_iter()
            .flatten()
            .map(|number| &self.renamed[*number as usize])
    }
}

/// One reference field of one resource.
struct Reference<'a> {
    directory: &'a Directory,
    referrer: &'a Resource,
    kinds: &'a Kinds,
    spec: &'a FieldSpec,
    writes: Vec<(Route, Node)>,
}

pub fn follow_renames(resources: &mut Resources, tables: &FieldTables, scope: &Arc<Scope>) -> Result<()> {
    let directory = Directory::new(resources);
    let mut fields_by_type = FxHashMap::default();
    resources.begin(Author::transformer("name reference", scope.origin), scope);
    for slot in resources.slots() {
        let Some(resource) = resources.get(slot) else { continue };
        let id = resource.original_id();
        let fields =
            fields_by_type.entry((id.api_version.clone(), id.kind.clone())).or_insert_with(|| tables.references_of(id));
        if !fields.is_empty() {
            check_subjects(resource)?;
        }
        for (kinds, spec) in fields.iter() {
            let Some(referrer) = resources.get(slot) else { continue };
            let sites = spec.sites(&referrer.node, false, scope.origin)?;
            let mut reference = Reference { directory: &directory, referrer, kinds, spec, writes: sites.litter };
            for site in sites.leaves {
                site.found.map(|found| reference.update(site.route, &found, true)).transpose()?;
            }
            let writes = reference.writes;
            resources.put_all(slot, writes)?;
        }
    }
    Ok(())
}

/// kustomize reads a role binding's subjects to learn which namespaces it reaches into.
fn check_subjects(binding: &Resource) -> Result<()> {
    let subjects = binding.node.get("subjects").filter(|_| binding.id.kind == "RoleBinding");
    let is_string =
        |node: &Node| node.as_scalar().is_some_and(|scalar| scalar.tag.unwrap_or(scalar.kind) == Kind::String);
    let is_unreadable = |subject: &&Node| match subject.get("namespace").zip(subject.get("kind")) {
        Some((namespace, kind)) => !is_string(kind) || kind.text() == "ServiceAccount" && !is_string(namespace),
        None => !subject.is_map(),
    };
    match subjects.and_then(|subjects| subjects.items().iter().find(is_unreadable)) {
        Some(subject) => Err(RenderError::invalid(
            subject.origin,
            "a subject must be a map whose `kind` and `namespace` are strings",
        )),
        None => Ok(()),
    }
}

/// Whether the shorter list of prefixes or suffixes is how the longer ends.
fn end_alike(a: &[Text], b: &[Text], empty_fits: bool) -> bool {
    if a.is_empty() || b.is_empty() { empty_fits || a == b } else { a.ends_with(b) || b.ends_with(a) }
}

impl<'a> Reference<'a> {
    fn update(&mut self, route: Route, node: &Node, may_be_list: bool) -> Result<()> {
        let below = |hop: Hop| [route.as_slice(), &[hop]].concat();
        if node.is_list() && may_be_list {
            return node
                .items()
                .iter()
                .enumerate()
                .try_for_each(|(index, item)| self.update(below(Hop::Index(index)), item, false));
        }
        if node.is_null() {
            return Ok(());
        }
        let name = if node.is_scalar() { Some(node) } else { node.get("name") };
        let name = name.ok_or_else(|| {
            RenderError::invalid(node.origin, format!("this reference in {} has no `name`", self.spec.path))
        })?;
        let Some(referent) = self.referent(name, node)? else { return Ok(()) };
        let mut set = |route: Route, old: Option<&Node>, new: &Text, origin| -> Result<()> {
            if old.is_none_or(|old| old.text() != new) {
                self.writes.push((route, overwriting(old, Scalar::untagged(new.clone()), origin, "a name")?));
            }
            Ok(())
        };
        if node.is_scalar() {
            return set(route.clone(), Some(name), &referent.id.name, referent.name_origin);
        }
        set(below(Hop::Key("name".into())), Some(name), &referent.id.name, referent.name_origin)?;
        if referent.id.namespace.is_empty() {
            return Ok(());
        }
        set(
            below(Hop::Key("namespace".into())),
            node.get("namespace"),
            &referent.id.namespace,
            referent.namespace_origin,
        )
    }

    /// The namespaces that a role binding reaches into through its service accounts.
    fn subject_namespaces(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let subjects = self
            .referrer
            .node
            .get("subjects")
            .filter(|_| self.referrer.id.kind == "RoleBinding")
            .map_or(&[][..], Node::items);
        subjects
            .iter()
            .filter(|subject| subject.text_at(&["kind"]) == "ServiceAccount")
            .filter_map(|subject| Some(subject.get("namespace")?.text()))
    }

    fn can_see(&self, effective: &str, stated: &str) -> bool {
        let own = &self.referrer.id;
        own.cluster_scoped
            || effective == NO_NAMESPACE
            || effective == own.effective_namespace()
            || self.subject_namespaces().any(|other| other == stated)
    }

    fn referent(&self, name: &Node, holder: &Node) -> Result<Option<&'a Renamed>> {
        let (own, directory) = (&self.referrer.id, self.directory);
        let mut candidates: SmallVec<[&Renamed; 4]> = if own.cluster_scoped || own.kind == "RoleBinding" {
            directory.once_named(name.text(), "").collect()
        } else {
            directory
                .once_named(name.text(), own.effective_namespace())
                .chain(directory.once_named(name.text(), NO_NAMESPACE))
                .collect()
        };
        let was = |candidate: &Renamed, kinds: &Kinds| candidate.former_ids.iter().any(|id| kinds.include(id));
        candidates.retain(|candidate| {
            let id = &candidate.id;
            let in_reach = own.cluster_scoped
                || id.cluster_scoped
                || id.kind == "ServiceAccount"
                || id.effective_namespace() == own.effective_namespace();
            was(candidate, self.kinds) && in_reach && self.can_see(id.effective_namespace(), &id.namespace)
        });
        if candidates.is_empty() {
            return Ok(None);
        }
        if let Some(namespace) =
            holder.get("namespace").map(|namespace| namespace.as_scalar().map_or("", |scalar| &scalar.text))
        {
            // The namespace is taken for an original one if any resource in sight started there.
            let is_original = directory
                .moves
                .get(namespace)
                .is_some_and(|now| now.iter().any(|(effective, stated)| self.can_see(effective, stated)));
            candidates.retain(|other| {
                other.former_ids.first().filter(|_| is_original).unwrap_or(&other.id).effective_namespace() == namespace
            });
        }
        let role = self.referrer.node.get("roleRef").filter(|_| self.spec.path.ends_with("roleRef/name"));
        if let Some((group, kind)) = role.and_then(|role| role.get("apiGroup").zip(role.get("kind"))) {
            let kinds = Kinds { group: group.text().into(), kind: kind.text().into(), ..Kinds::default() };
            candidates.retain(|candidate| was(candidate, &kinds));
        }
        let memory = &self.referrer.memory;
        for empty_fits in [true, false] {
            if candidates.len() > 1 {
                candidates.retain(|other| {
                    end_alike(&other.prefixes, &memory.prefixes, empty_fits)
                        && end_alike(&other.suffixes, &memory.suffixes, empty_fits)
                });
            }
        }
        let differ =
            |a: &KustomizeId, b: &KustomizeId| a.name != b.name || holder.is_map() && a.namespace != b.namespace;
        match candidates.windows(2).find(|pair| differ(&pair[0].id, &pair[1].id)) {
            Some(pair) => {
                let what =
                    format!("the reference in {} of {own} (to {} or {})", self.spec.path, pair[0].id, pair[1].id);
                Err(Cause::SeveralMatches(what).at(name.origin))
            }
            None => Ok(candidates.first().copied()),
        }
    }
}
