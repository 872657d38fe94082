//! Two writes of which the later undoes the earlier, and the ways out of that.

mod generated;
mod images;
mod replicas;
mod search;

use std::borrow::Cow;

pub use images::surviving as surviving_image_parts;

use crate::patch::{DIRECTIVE, Write};
use crate::render::{Act, Edit, KustomizeId, Layer, Role, Scope};
use crate::rules::index_shift::Shift;
use crate::rules::{Applicability, Diagnostic, Digest, Operation, PatchEdit, Proposal, Rule, Severity};
use crate::yaml::{Node, Origin, Path};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Two values for one field, or two atomic lists.
    Conflict,
    /// The second adds an element whose merge key the first's element has, so the list holds both.
    Repeat,
    /// The second deletes what the first wrote.
    EditThenDelete,
    /// The second writes, or tries to, where the first deleted.
    DeleteThenEdit,
    DoubleDelete,
    /// The second replaces a map or list around what the first wrote.
    Replace,
    /// The second is a transformer of the same kustomization.
    Masked,
}

pub struct Party<'a> {
    pub act: &'a Act,
    /// The kustomization's entry. One act stands for several of `images`.
    pub entry: Origin,
    pub origin: Origin,
    /// The place that it wrote to or deleted.
    pub path: Path,
    pub value: Option<Node>,
}

pub struct Clash<'a> {
    pub kind: Kind,
    pub resource: &'a KustomizeId,
    pub first: Party<'a>,
    pub second: Party<'a>,
    /// The first found no value there to overwrite.
    pub first_created: bool,
    /// Every value that is at stake for this cause, though the parties hold only the first pair.
    values: Digest,
}

pub fn find<'a>(layer: &'a Layer, shifts: &[Shift<'a>]) -> Vec<Clash<'a>> {
    let mut clashes = search::find(layer, shifts);
    clashes.extend(images::find(layer));
    clashes.extend(replicas::find(layer));
    clashes
}

/// What an edit writes, as its siblings meet it.
pub fn writes_of(edit: &Edit) -> Cow<'_, [Write]> {
    match edit.author.role {
        Role::Generator { .. } => edit.journal.writes.iter().flat_map(generated::key_writes).collect(),
        _ => Cow::Borrowed(&edit.journal.writes),
    }
}

impl Party<'_> {
    /// The patch, or else the entry.
    pub fn writer(&self) -> Origin {
        if self.act.author.role.is_patch() { self.act.author.body } else { self.entry }
    }
}

impl Clash<'_> {
    pub fn is_between_components(&self) -> bool {
        !std::ptr::eq(&*self.first.act.scope, &*self.second.act.scope)
    }

    /// An edit to one party's patch. A clash within a component is one for all its users.
    pub fn edit_to(&self, party: &Party<'_>, action: &str) -> PatchEdit {
        if self.is_between_components() {
            PatchEdit::new(party.act, action)
        } else {
            PatchEdit::by_author(&party.act.author, action)
        }
    }

    /// A way out that takes one party's write away.
    pub fn without(&self, party: &Party<'_>, title: String) -> Option<Proposal> {
        let author = &party.act.author;
        // A generator's env file is no YAML, and its other files are whole values.
        if !author.role.is_patch() && party.origin.file != party.entry.file {
            return None;
        }
        Some(Proposal::new(Applicability::Manual, title, [Operation::remove_write(author, party.origin, &party.path)]))
    }

    /// A way out that takes away all that one party writes where the other deletes or replaces.
    pub fn without_all(&self, party: &Party<'_>, place: &Path, title: String) -> Option<Proposal> {
        let author = &party.act.author;
        if !author.role.is_patch() {
            return self.without(party, title);
        }
        let touches = party.act.touches.iter().filter(|touch| touch.id == *self.resource);
        let writes = touches.flat_map(|touch| &touch.edit.journal.writes);
        let within = writes.filter(|write| write.path.0.starts_with(&place.0) && write.origin.file == author.body.file);
        let patch = party.act.selection.as_ref().and_then(|selection| selection.values.first());
        let operations = match patch.filter(|_| author.role == Role::MergePatch).and_then(|it| it.follow(&place.0)) {
            _ if place.0.is_empty() => vec![Operation::remove_patch(author)],
            Some(written) => vec![Operation::remove_write(author, written.origin, place)],
            None => within.map(|write| Operation::remove_write(author, write.origin, &write.path)).collect(),
        };
        if operations.is_empty() {
            self.without(party, title)
        } else {
            Some(Proposal::new(Applicability::Manual, title, operations))
        }
    }

    /// Components are often combined by people who wrote neither, and a shared patch is a kind of default.
    pub fn diagnostic(&self, rule: &'static Rule, message: String) -> Diagnostic {
        let (first, second) = (self.first.act, self.second.act);
        let is_arguable = self.is_between_components() || first.author.shared && !second.author.shared;
        let severity = if is_arguable && second.failure.is_none() { Severity::Warning } else { Severity::Error };
        let identity = format!("{} {}", self.first.path, self.second.path);
        let entries = vec![self.first.entry, self.second.entry];
        Diagnostic { values: self.values, entries, ..Diagnostic::new(rule, self.resource.to_string(), message) }
            .severity(severity)
            .identified_by(identity)
    }
}

/// A place for a message.
pub fn place(path: &Path) -> String {
    if path.0.is_empty() { "the resource".to_owned() } else { path.to_string() }
}

/// Patches of one kustomization, or of components of which neither lists the other.
pub fn are_siblings(a: &Act, b: &Act) -> bool {
    !std::ptr::eq(a, b) && are_sibling_scopes(&a.scope, &b.scope)
}

fn are_sibling_scopes(a: &Scope, b: &Scope) -> bool {
    std::ptr::eq(a, b) || !a.encloses(b) && !b.encloses(a)
}

/// Whether it is a clash if `second` undoes what `first` wrote.
fn are_rivals(first: &Act, second: &Act) -> bool {
    match first.author.role {
        // It defines the resource anew, and so is there to be patched like any other.
        Role::Generator { merges: false, .. } => second.author.role == first.author.role && are_siblings(first, second),
        // A kustomization's generators run before its components, so its own key is lost to theirs.
        Role::Generator { .. } => are_siblings(first, second) || first.scope.encloses(&second.scope),
        _ => are_siblings(first, second),
    }
}

/// Whether `first` is for a group of resources and `second` makes an exception for some of them.
fn is_exception(first: &Act, second: &Act) -> bool {
    let Some(group) = &first.selection else { return false };
    let is_member = |slot: &usize| group.slots.binary_search(slot).is_ok();
    match &second.selection {
        Some(some) if group.open => !some.open || some.selector.to_string() != group.selector.to_string(),
        Some(some) => !some.open && some.slots.len() < group.slots.len() && some.slots.iter().all(is_member),
        None => group.open || second.touches.iter().filter(|touch| is_member(&touch.slot)).count() < group.slots.len(),
    }
}

pub fn deletes_resource(act: &Act) -> bool {
    let patch = act.selection.as_ref().and_then(|selection| selection.values.first());
    act.author.role == Role::MergePatch && patch.is_some_and(|patch| patch.text_at(&[DIRECTIVE]) == "delete")
}
