//! Server-side apply: merges by ownership, and finds conflicts with other managers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ownership::{FieldSet, Part, parts};
use crate::baseline::KUBECTL_ANNOTATION;
use crate::gitops::{ApplyOptions, KUBECTL_MANAGER};
use crate::schema::{Schema, Shape};
use crate::validate::{Action, ApplyProblem};
use crate::yaml::{Entry, Node, Path, Text};

/// A live object and who owns what in it.
pub struct ServerSide<'a> {
    live: &'a Node,
    original: Option<&'a Node>,
    schema: &'a Schema,
    options: &'a ApplyOptions,
    managers: Vec<Manager<'a>>,
    everyones: FieldSet,
}

struct Manager<'a> {
    name: &'a str,
    fields: FieldSet,
    standing: Standing,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Own,
    /// Client-side apply. Once a server-side apply has succeeded, kubectl takes its fields and applies again.
    Predecessor,
    Other,
}

pub fn is_ownership_known(live: &Node) -> bool {
    live.at(&["metadata", "managedFields"]).is_some_and(|managers| !managers.is_blank())
}

impl<'a> ServerSide<'a> {
    /// Without `managed_fields`, the applier is taken to own what `original` holds, and nobody else anything.
    pub fn new(
        live: &'a Node,
        managed_fields: &'a [Node],
        original: Option<&'a Node>,
        schema: &'a Schema,
        options: &'a ApplyOptions,
    ) -> Self {
        let manager = |entry: &'a Node| {
            let (name, fields) = (entry.text_at(&["manager"]), entry.get("fieldsV1")?);
            let is_apply = entry.text_at(&["operation"]) == "Apply";
            let is_client_side =
                fields.at(&["f:metadata", "f:annotations", &format!("f:{KUBECTL_ANNOTATION}")]).is_some();
            let standing = match name {
                _ if !entry.text_at(&["subresource"]).is_empty() => Standing::Other,
                _ if is_apply && name == options.field_manager => Standing::Own,
                _ if options.takes_over(name) => Standing::Own,
                _ if !is_apply && is_client_side => Standing::Predecessor,
                _ => Standing::Other,
            };
            Some(Manager { name, fields: FieldSet::parse(fields), standing })
        };
        let mut managers: Vec<Manager> = managed_fields.iter().filter_map(manager).collect();
        if managers.is_empty()
            && let Some(original) = original
        {
            let fields = FieldSet::of(original, schema, None);
            managers.push(Manager { name: &options.field_manager, fields, standing: Standing::Own });
        }
        let mut everyones = FieldSet::default();
        for manager in &managers {
            everyones.add(&manager.fields);
        }
        Self { live, original, schema, options, managers, everyones }
    }

    fn merged(&self, desired: &Node, releasing: &[Standing]) -> Node {
        let known = Some(&self.everyones);
        let (mut released, mut kept) = (FieldSet::default(), FieldSet::of(desired, self.schema, known));
        for manager in &self.managers {
            if releasing.contains(&manager.standing) { &mut released } else { &mut kept }.add(&manager.fields);
        }
        prune(&merge(self.live, desired, self.schema, known), self.schema, known, &released, Some(&kept))
    }

    /// The object after kubectl's second apply, if it was applied client-side before.
    pub fn apply_again(&self, desired: &Node) -> Option<Node> {
        let has_predecessor = self.managers.iter().any(|manager| manager.standing == Standing::Predecessor);
        if has_predecessor { Some(self.merged(desired, &[Standing::Own, Standing::Predecessor])) } else { None }
    }

    /// The object after the apply, as if it were forced, and the problems that stop it.
    pub fn apply(&self, desired: &Node) -> (Node, Vec<ApplyProblem>) {
        let result = self.merged(desired, &[Standing::Own]);
        let mut problems = Vec::new();
        for manager in
            self.managers.iter().filter(|manager| manager.standing != Standing::Own && !self.options.force_conflicts)
        {
            let mut places = Vec::new();
            overwritten(Some(self.live), &result, self.schema, &manager.fields, &Path::default(), &mut places);
            let message = format!("is owned by the field manager \"{}\"", manager.name);
            let contested = places.into_iter().filter(|path| !self.is_inherited(path));
            problems.extend(contested.map(|path| ApplyProblem::new(Action::Conflict, path, &message)));
        }
        if !self.schema.is_builtin() {
            let mut emptied = Vec::new();
            check_mergeable(&result, self.schema, &mut Path::default(), &mut emptied);
            emptied
                .retain(|problem| desired.follow(&problem.path.0).is_some_and(|own| own.is_blank() && !own.is_null()));
            problems.extend(emptied);
        }
        (result, problems)
    }

    /// kubectl may overwrite what its client-side apply wrote, while that is still the live value.
    fn is_inherited(&self, path: &Path) -> bool {
        let applied = self.original.and_then(|original| original.follow(&path.0));
        self.options.field_manager == KUBECTL_MANAGER && applied.is_some() && applied == self.live.follow(&path.0)
    }
}

fn by_label<'p, 'n>(parts: &'p [Part<'n>]) -> FxHashMap<&'p str, &'p Part<'n>> {
    parts.iter().rev().map(|part| (part.label.as_str(), part)).collect()
}

/// A collection of the shape of `like`.
fn assemble(like: &Node, parts: impl Iterator<Item = (Option<Text>, Node)>) -> Node {
    if like.is_list() {
        Node::list(parts.map(|(_, node)| node).collect(), like.origin)
    } else {
        Node::map(parts.map(|(key, node)| Entry::new(key.unwrap_or_default(), node)).collect(), like.origin)
    }
}

fn merge(live: &Node, desired: &Node, schema: &Schema, known: Option<&FieldSet>) -> Node {
    let (old, new) = match (parts(live, schema, known), parts(desired, schema, known)) {
        (Some(old), Some(new)) if live.is_list() == desired.is_list() => (old, new),
        (Some(old), None) if desired.is_null() && !old.is_empty() => return live.clone(),
        _ => return desired.clone(),
    };
    let (in_old, in_new) = (by_label(&old), by_label(&new));
    // The manifest sets the order of its own parts. Others' parts stay ahead of the shared part that they preceded.
    let mut order: Vec<&Part> = Vec::new();
    let mut unvisited = old.iter().peekable();
    let mut shared = new.iter().filter(|part| in_old.contains_key(&*part.label)).peekable();
    for part in &new {
        let next_shared = shared.peek().map(|part| &part.label);
        while let Some(passed) = unvisited.next_if(|old| Some(&old.label) != next_shared) {
            if !in_new.contains_key(&*passed.label) {
                order.push(passed);
            }
        }
        if shared.next_if(|next| next.label == part.label).is_some() {
            unvisited.next();
        }
        order.push(part);
    }
    order.extend(unvisited.filter(|old| !in_new.contains_key(&*old.label)));
    let merged = |part: &Part| {
        let node = match (in_old.get(&*part.label), in_new.get(&*part.label)) {
            (Some(old), Some(_)) => {
                merge(old.node, part.node, part.schema, known.and_then(|known| known.child(&part.label)))
            }
            _ => part.node.clone(),
        };
        (part.step.as_key().map(Into::into), node)
    };
    assemble(desired, order.into_iter().map(merged))
}

/// Removes what the applier has `released` and nobody has `kept`.
fn prune(node: &Node, schema: &Schema, known: Option<&FieldSet>, released: &FieldSet, kept: Option<&FieldSet>) -> Node {
    let Some(all) = parts(node, schema, known) else { return node.clone() };
    // Whoever owns something inside a struct's field has a share in the field. Not so for an element.
    let holds = |set: &FieldSet| set.member || (node.is_map() && !matches!(schema.shape, Shape::Map(_)));
    let pruned = |part: &Part| {
        let kept = kept.and_then(|kept| kept.child(&part.label));
        let node = match released.child(&part.label) {
            None => part.node.clone(),
            Some(released) if holds(released) && !kept.is_some_and(holds) => return None,
            Some(released) => {
                prune(part.node, part.schema, known.and_then(|known| known.child(&part.label)), released, kept)
            }
        };
        Some((part.step.as_key().map(Into::into), node))
    };
    let rest = assemble(node, all.iter().filter_map(pruned));
    // The server leaves null where it has removed the last part.
    if rest.is_blank() && !all.is_empty() { Node::null(node.origin) } else { rest }
}

/// Collects the places in `owned` to which `after` gives a new value.
fn overwritten(
    before: Option<&Node>,
    after: &Node,
    schema: &Schema,
    owned: &FieldSet,
    path: &Path,
    places: &mut Vec<Path>,
) {
    let Some(new) = parts(after, schema, Some(owned)) else {
        if before != Some(after) {
            places.push(path.clone());
        }
        return;
    };
    let old = before.and_then(|before| parts(before, schema, Some(owned))).unwrap_or_default();
    let in_old = by_label(&old);
    for part in &new {
        if let Some(owned) = owned.child(&part.label) {
            let before = in_old.get(&*part.label).map(|old| old.node);
            overwritten(before, part.node, part.schema, owned, &path.join(part.step.clone()), places);
        }
    }
}

/// What only server-side apply refuses: elements that repeat a key, and null for a custom resource's field.
pub fn check_mergeable(node: &Node, schema: &Schema, path: &mut Path, problems: &mut Vec<ApplyProblem>) {
    let is_typed = schema.constraints.as_ref().is_some_and(|it| !it.is_set("nullable") && it.get("type").is_some());
    if node.is_null() && is_typed && schema.default.is_none() {
        let problem = ApplyProblem::invalid(path.clone(), "would be null, which server-side apply refuses");
        problems.push(problem.help("Leave the field out of the manifest."));
    }
    let mut seen = FxHashSet::default();
    for part in parts(node, schema, None).unwrap_or_default() {
        path.0.push(part.step);
        if node.is_list() && !seen.insert(part.label) {
            problems.push(ApplyProblem::invalid(path.clone(), "is listed twice, which server-side apply refuses"));
        }
        check_mergeable(part.node, part.schema, path, problems);
        path.0.pop();
    }
}
