//! The three patch fields: loads each patch, finds its resources, and logs the attempt.

use std::sync::Arc;

use super::patch_body::Body;
use super::stand_ins;
use crate::patch::{self, Hop, JsonPatch, Merged, WriteKind};
use crate::render::build::{Build, Site};
use crate::render::documents::manifests_in_file;
use crate::render::error::{Cause, RenderError, Result};
use crate::render::fields::{Fields, Word};
use crate::render::finish::{as_strings, is_bookkeeping, rewrite_annotations, set_or_drop};
use crate::render::log::{Author, Role, Selection};
use crate::render::manifests::{reprinted, resources_in};
use crate::render::recovery::ends_the_build;
use crate::render::resource::{Form, KustomizeId, Memory};
use crate::render::resources::Editor;
use crate::render::selector::Selector;
use crate::source::File;
use crate::yaml::{Document, Node, Origin, Scalar, Step};

#[derive(Clone, Default)]
pub struct Entry {
    pub origin: Origin,
    pub path: Word,
    pub inline: Word,
    pub target: Option<Arc<Selector>>,
    pub allow_name_change: bool,
    pub allow_kind_change: bool,
}

impl Entry {
    /// The entries of a kustomization's `patches`.
    pub fn read_all(kustomization: Fields<'_>) -> Result<Vec<Self>> {
        if let Some(path) = kustomization.items("patches")?.iter().find(|item| item.as_str().is_some()) {
            return Err(Cause::PatchAsPath.at(path.origin));
        }
        kustomization.each("patches", Self::read)
    }

    pub fn read(fields: Fields<'_>) -> Result<Self> {
        let fields = fields.only("path patch target options")?;
        let options = fields.section_or_empty("options")?.only("allowNameChange allowKindChange")?;
        Ok(Self {
            origin: fields.origin,
            path: fields.word("path")?,
            inline: fields.word("patch")?,
            target: fields.section("target")?.map(Selector::read).transpose()?.map(Arc::new),
            allow_name_change: options.flag("allowNameChange")?,
            allow_kind_change: options.flag("allowKindChange")?,
        })
    }
}

enum Patch<'a> {
    /// With `as_strings`, its labels and annotations are turned into strings first.
    Merge { document: &'a Document, as_strings: bool },
    /// Under `patches`, kustomize notes the resource's identity before it applies one.
    Json { patch: &'a JsonPatch, origin: Origin, remembers_id: bool },
}

/// The merge patches in a file.
pub fn load_merge_patches(file: &File) -> Result<Vec<Node>> {
    Ok(resources_in(&manifests_in_file(file)?.documents)?.into_iter().map(|document| document.root).collect())
}

pub fn apply(build: &mut Build<'_>, site: &Site, entry: &Entry) -> Result<()> {
    // Trimming costs a block scalar at the end of an inline patch its last line break.
    let entry = &Entry { inline: Word::new(entry.inline.trim(), entry.inline.origin), ..entry.clone() };
    Body::load(build, site, entry)?.map_or(Ok(()), |body| apply_body(build, site, entry, &body))
}

fn apply_body(build: &mut Build<'_>, site: &Site, entry: &Entry, body: &Body) -> Result<()> {
    if let Some((patch, origin)) = body.json_patch(build)? {
        if entry.target.is_none() {
            return Err(RenderError::invalid(entry.origin, "a JSON patch needs a `target`"));
        }
        return run(build, site, entry, body.shared, &Patch::Json { patch: &patch, origin, remembers_id: true });
    }
    let documents = body.merge_patches_or_nothing(build, entry)?;
    if documents.len() > 1 && entry.target.is_some() {
        return Err(RenderError::invalid(entry.origin, "an entry with a `target` may hold only one merge patch"));
    }
    let as_strings = entry.target.is_some();
    documents
        .iter()
        .try_for_each(|document| run(build, site, entry, body.shared, &Patch::Merge { document, as_strings }))
}

/// The files of a patch set that has no kustomization. A JSON patch names no resource, so it is taken only
/// where there is just one.
pub fn apply_loose(build: &mut Build<'_>, site: &Site, files: &[Arc<File>]) -> Result<()> {
    for file in files {
        let mut entry = Entry { origin: file.origin(), ..Entry::default() };
        let body = Body::of_file(file, false);
        if body.is_list() && build.resources.iter().count() == 1 {
            entry.target = Some(Arc::new(Selector { is_target: true, ..Selector::default() }));
        }
        apply_body(build, site, &entry, &body)?;
    }
    Ok(())
}

pub fn apply_legacy_json(build: &mut Build<'_>, site: &Site, entry: &Entry) -> Result<()> {
    if entry.target.as_ref().is_none_or(|target| target.name.word.is_empty()) {
        return Err(RenderError::invalid(
            entry.origin,
            "under `patchesJson6902`, a patch needs a `target` with a `name`",
        ));
    }
    let Some(body) = Body::load(build, site, entry)? else { return Ok(()) };
    let (patch, origin) = body.json_patch(build)?.ok_or(patch::PatchErrorKind::NotOperations.at(entry.origin))?;
    run(build, site, entry, body.shared, &Patch::Json { patch: &patch, origin, remembers_id: false })
}

/// Each entry is a patch, or else the path of one.
pub fn apply_legacy_merges(build: &mut Build<'_>, site: &Site, entries: &[Word]) -> Result<()> {
    let mut any = false;
    for word in entries {
        let mut entry = Entry { origin: word.origin, ..Entry::default() };
        let is_inline = word.contains('\n') || word.starts_with('{') || word.trim().is_empty();
        *(if is_inline { &mut entry.inline } else { &mut entry.path }) = word.clone();
        let body = if word.trim().is_empty() { None } else { Body::load(build, site, &entry)? };
        let Some(body) = body else { continue };
        for document in &body.merge_patches(build)? {
            any = true;
            run(build, site, &entry, body.shared, &Patch::Merge { document, as_strings: true })?;
        }
    }
    let at = entries.first().map_or(Origin::NONE, |first| first.origin);
    if any || build.layer.partial { Ok(()) } else { Err(RenderError::invalid(at, "these entries hold no patch")) }
}

fn run(build: &mut Build<'_>, site: &Site, entry: &Entry, shared: bool, patch: &Patch<'_>) -> Result<()> {
    let (role, body, values) = match patch {
        Patch::Merge { document, .. } => (Role::MergePatch, document.root.origin, vec![document.root.clone()]),
        Patch::Json { patch, origin, .. } => (Role::JsonPatch, *origin, patch.values().cloned().collect()),
    };
    let (mut selection, mut outcome) = select(build, entry, values)?;
    if build.layer.may_lack(&selection.selector) {
        stand_ins::extend(build, &mut selection)?;
        outcome = Ok(());
    }
    follow_in_fragments(build, entry, &selection, patch);
    let (slots, root) = (selection.slots.clone(), build.inherited.provenance_root.clone().unwrap_or_default());
    build.resources.begin(Arc::new(Author { role, entry: entry.origin, body, shared }), &site.scope);
    build
        .resources
        .acts
        .last_mut()
        .into_iter()
        .zip([selection])
        .for_each(|(act, selection)| act.selection = Some(selection));
    for slot in slots {
        if outcome.is_err() {
            break;
        }
        let (is_stand_in, is_unsure) =
            build.resources.get(slot).map_or((false, false), |it| (it.is_stand_in, it.is_unsure));
        let kept = build.resources.edit(slot, |editor| match patch {
            Patch::Merge { document, as_strings } => merge(editor, document, *as_strings, entry, is_stand_in),
            Patch::Json { patch, .. } if is_stand_in => {
                let shape = editor.shape();
                patch.sketch(&mut editor.resource.node, shape, &mut editor.journal);
                Ok(true)
            }
            Patch::Json { patch, remembers_id, .. } => json(editor, patch, *remembers_id, &root).map(|()| true),
        });
        match kept {
            Ok(false) if !is_stand_in => build.resources.remove(slot),
            // The field that it misses may be one that an unread step adds.
            Err(error) if (is_stand_in || is_unsure) && !ends_the_build(&error) => {}
            Err(error) => outcome = Err(error),
            _ => {}
        }
    }
    if outcome.is_ok() && entry.target.is_some() && (entry.allow_name_change || entry.allow_kind_change) {
        outcome = build.resources.ensure_distinct(entry.origin);
    }
    let Err(error) = outcome else { return Ok(()) };
    build.resources.acts.last_mut().into_iter().for_each(|act| act.failure = Some(error.clone()));
    build.failed_with(&error);
    // It has spoilt at most the resource that it stopped at, so the patches of others can still be judged.
    let spoilt = build.resources.acts.last().and_then(|act| Some(act.touches.last()?.slot));
    if let Some(resource) = spoilt.and_then(|slot| build.resources.memory_of(slot)) {
        resource.is_unsure = true;
    }
    if ends_the_build(&error) { Err(error) } else { Ok(()) }
}

fn follow_in_fragments(build: &mut Build<'_>, entry: &Entry, selection: &Selection, patch: &Patch<'_>) {
    if !build.layer.partial {
        return;
    }
    let is_stand_in = |slot: &usize| build.resources.get(*slot).is_some_and(|resource| resource.is_stand_in);
    let is_for_unread = !selection.slots.is_empty() && selection.slots.iter().all(is_stand_in);
    let (fragments, selector) = (&mut build.fragments, &selection.selector);
    match patch {
        Patch::Merge { document, .. } => {
            fragments.merge(selector, &document.root, is_for_unread, build.resources.schema());
        }
        Patch::Json { patch, .. } => fragments.apply_json(selector, patch, is_for_unread),
    }
    if entry.allow_name_change || entry.allow_kind_change {
        fragments.forget_identities(selector, entry.allow_kind_change);
    }
}

/// Also says whether kustomize accepts the result: a patch without a target must find exactly one resource.
fn select(build: &mut Build<'_>, entry: &Entry, values: Vec<Node>) -> Result<(Selection, Result<()>)> {
    let resources = &mut build.resources;
    let (selector, slots, stated) = match (&entry.target, values.first()) {
        (None, Some(patch)) => {
            let id = KustomizeId::of(patch, resources.schema());
            (Arc::new(Selector::stated_by(patch, &id)), resources.known_as(&id), Some(id))
        }
        (target, _) => {
            let selector = target.clone().unwrap_or_default();
            let slots = selector.select(resources)?;
            (selector, slots, None)
        }
    };
    let outcome = match (&stated, slots.len()) {
        (Some(id), 0) => Err(Cause::NoMatch(format!("the patch for {id}")).at(selector.origin)),
        (Some(id), 2..) => Err(Cause::SeveralMatches(format!("the patch for {id}")).at(selector.origin)),
        _ => Ok(()),
    };
    let (mut deleted, mut candidates) = (Vec::new(), Arc::default());
    if slots.is_empty() {
        let labels = selector.label_test();
        let missed = resources.deleted.iter().filter(|(_, resource)| match &stated {
            Some(stated) => resource.ids().any(|id| id.is_same(stated)),
            None => selector.matches_identity(resource) && labels(resource).unwrap_or(false),
        });
        deleted = missed.map(|(slot, _)| *slot).collect();
        if build.candidates.0 != resources.revision {
            build.candidates =
                (resources.revision, resources.iter().map(|(_, resource)| resource.id.clone()).collect());
        }
        candidates = build.candidates.1.clone();
    }
    Ok((Selection { selector, slots, open: false, deleted, candidates, values }, outcome))
}

/// Returns whether the resource is still there.
fn merge(
    editor: &mut Editor<'_>,
    document: &Document,
    stringify: bool,
    entry: &Entry,
    is_stand_in: bool,
) -> Result<bool> {
    let mut shape = editor.shape();
    let resource = &mut *editor.resource;
    let renames = entry.allow_name_change || entry.allow_kind_change;
    if resource.irregular {
        refuse_omitted_key(&resource.node)?;
    }
    if document.irregular {
        refuse_omitted_key(&document.root)?;
    }
    let mut patch = document.root.clone();
    if !shape.is_known() && patch.text_at(&["kind"]) != resource.id.kind {
        // A kind without a schema borrows that of the patch's kind, in its own API version.
        patch.set("apiVersion", Node::string(resource.id.api_version.clone(), Origin::NONE));
        shape = shape.or_kind_of(Some(&patch));
        resource.form = Form::AsWritten;
    }
    for field in ["labels", "annotations"].into_iter().filter(|field| stringify || renames && *field == "annotations") {
        if let Some(strings) = patch.at(&["metadata", field]).map(as_strings) {
            resource.irregular |= strings.entries().iter().any(|entry| entry.typed_key);
            set_or_drop(&mut patch, field, strings);
        }
    }
    // The patch's own identity only served to find the resource.
    patch.remove("apiVersion");
    if !entry.allow_kind_change {
        patch.remove("kind");
    }
    let kept = [("namespace", true), ("name", !entry.allow_name_change)].into_iter().filter(|(_, kept)| *kept);
    for (field, _) in kept {
        let own = resource.node.at(&["metadata", field]).cloned();
        if let Some(metadata) = patch.get_mut("metadata") {
            match own {
                Some(own) if field == "namespace" && own.text().is_empty() => {
                    metadata.set(field, Node::null(Origin::NONE))
                }
                Some(own) => metadata.set(field, own),
                None => metadata.remove(field),
            };
        }
    }
    if renames {
        resource.memory.may_rename |= entry.allow_name_change;
        resource.memory.may_change_kind |= entry.allow_kind_change;
        resource.remember_id();
    }
    resource.irregular |= document.irregular;
    let base = match resource.form {
        _ if is_stand_in => patch::Base::Unknown,
        Form::Merged => patch::Base::Settled,
        _ => patch::Base::AsWritten,
    };
    let merged = patch::merge(&mut resource.node, &patch, shape, base, &mut editor.journal)?;
    let Merged::Kept { settled } = merged else { return Ok(false) };
    resource.form = if settled { Form::Merged } else { Form::AsWritten };

    // A value takes the style of the one that it overwrites.
    let mut written = editor.journal.writes.iter().filter_map(|write| write.after.as_ref()?.as_scalar());
    let is_flow = resource.node.get("kind").and_then(Node::as_scalar).is_some_and(|kind| kind.in_flow);
    resource.irregular |= is_flow || written.any(Scalar::is_fragile);

    let wipes = |write: &patch::Write| {
        matches!(write.kind, WriteKind::Replace | WriteKind::Delete)
            && write.path.starts_with_keys(&["metadata", "annotations"][..write.path.0.len().clamp(1, 2)])
            && write.path.0.len() <= 2
    };
    if editor.journal.writes.iter().any(wipes) {
        resource.memory = Memory::default();
    }
    if !resource.twins.is_empty() {
        update_twins(editor);
    }
    Ok(true)
}

/// A lone `?` is an entry with no key, on which kustomize's merge fails.
fn refuse_omitted_key(node: &Node) -> Result<()> {
    if let Some(entry) = node.entries().iter().find(|entry| entry.typed_key && entry.key.is_empty()) {
        return Err(RenderError::invalid(entry.value.origin, "this entry has no key, so kustomize cannot merge it"));
    }
    node.children().try_for_each(refuse_omitted_key)
}

/// kustomize merges keys in alphabetical order, so of two writes to twins the later one there sets them all.
fn update_twins(editor: &mut Editor<'_>) {
    let to_hop = |step: &Step| match step {
        Step::Key(key) => Hop::Key(key.clone()),
        Step::Item(item) => Hop::Index(item.index),
    };
    let mut writes: Vec<_> = editor
        .journal
        .writes
        .iter()
        .filter(|write| write.kind == WriteKind::Set && write.before.is_some())
        .cloned()
        .collect();
    writes.sort_by_cached_key(|write| write.path.to_string());
    for (position, write) in writes.iter().enumerate() {
        let route: Vec<Hop> = write.path.0.iter().map(to_hop).collect();
        let old = write.before.as_ref().map(|before| before.origin);
        let earlier_twins =
            writes[..position].iter().filter(|other| other.before.as_ref().map(|before| before.origin) == old);
        let origins: Vec<_> = earlier_twins.map(|other| Some(other.origin)).chain([old]).collect();
        if let Some((slot, value)) =
            write.after.as_ref().filter(|_| origins.len() > 1).map(|value| (route.clone(), value.clone()))
        {
            let shape = editor.shape();
            patch::put(&mut editor.resource.node, &slot, value, shape, &mut patch::Journal::default());
        }
        origins.into_iter().for_each(|origin| editor.update_twins(&route, origin));
    }
}

fn json(editor: &mut Editor<'_>, patch: &JsonPatch, remembers_id: bool, root: &str) -> Result<()> {
    let shape = editor.shape();
    let resource = &mut *editor.resource;
    if remembers_id {
        resource.remember_id();
    }
    if std::mem::take(&mut resource.irregular) {
        resource.node = reprinted(&resource.node)?;
    }
    resource.open_annotations();
    let shows_bookkeeping = patch.sources().any(|from| matches!(from, "/metadata" | "/metadata/annotations"));
    if shows_bookkeeping {
        resource.node = resource.with_bookkeeping(root, resource.declared_at());
        resource.form = Form::AsWritten;
    }
    if resource.form != Form::Json {
        resource.node = patch::as_after_json(&resource.node);
    }
    resource.twins.clear();
    resource.form = Form::Json;
    patch.apply(&mut resource.node, shape, &mut editor.journal)?;
    // kustomize restores its internal annotations afterwards, but not those of `buildMetadata`.
    let covers_annotations = |write: &patch::Write| {
        ["metadata", "annotations"].get(..write.path.0.len()).is_some_and(|keys| write.path.starts_with_keys(keys))
    };
    if editor.journal.writes.iter().any(covers_annotations) {
        (resource.memory.provenance, resource.memory.transformations) = (None, Vec::new());
    }
    if shows_bookkeeping
        && let Some(entries) = resource.node.at_mut(&["metadata", "annotations"]).and_then(Node::entries_mut)
    {
        entries.retain(|entry| !is_bookkeeping(&entry.key));
    }
    rewrite_annotations(resource);
    Ok(())
}
