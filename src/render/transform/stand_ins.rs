//! Where a chart or remote base was skipped, patches are applied to empty stand-ins for the resources that
//! they name. That shows the clashes among them which need no base to judge.

use std::sync::Arc;

use crate::render::build::Build;
use crate::render::error::Result;
use crate::render::log::{Role, Selection};
use crate::render::resource::Resource;
use crate::render::selector::Selector;
use crate::yaml::{Entry, Node, Origin};

/// Whether two selectors are sure to mean the same resources.
fn agree(a: &Selector, b: &Selector) -> bool {
    if !(a.name.is_name() && b.name.is_name()) || a.has_label_tests() || b.has_label_tests() {
        return a.to_string() == b.to_string();
    }
    let loosely_equal = |(a, b): (&str, &str)| a == b || a.is_empty() || b.is_empty();
    *a.kind.word == *b.kind.word
        && a.patterns().iter().zip(b.patterns()).map(|((_, a), (_, b))| (&*a.word, &*b.word)).all(loosely_equal)
}

pub fn extend(build: &mut Build<'_>, selection: &mut Selection) -> Result<()> {
    let selector = selection.selector.clone();
    selection.open = !selector.name.is_name();
    if !selection.open {
        selection.slots.retain(|slot| build.stand_ins.iter().all(|(_, other)| other != slot));
        if !selection.slots.is_empty() || !selection.deleted.is_empty() {
            return Ok(());
        }
    }
    let known = build.stand_ins.iter().find(|(other, _)| agree(other, &selector)).map(|(_, slot)| *slot);
    let slot = match known {
        Some(slot) => slot,
        None => {
            let node = stand_in(&selector, selection.values.first());
            let stand_in = Resource { is_stand_in: true, ..Resource::new(node, build.resources.schema()) };
            let slot = build.resources.add_unchecked(Arc::new(stand_in), selector.origin)?;
            build.stand_ins.push((selector, slot));
            slot
        }
    };
    if let Err(position) = selection.slots.binary_search(&slot) {
        selection.slots.insert(position, slot);
    }
    Ok(())
}

/// Adds one for a resource that is known to exist. Any selector may pick it, as if it were real.
pub fn add_named(build: &mut Build<'_>, api_version: &str, kind: &str, name: &str) -> Result<()> {
    let metadata = Entry::new("metadata", Node::map(vec![field("name", name)], Origin::NONE));
    let node = Node::map(vec![field("apiVersion", api_version), field("kind", kind), metadata], Origin::NONE);
    let stand_in = Resource { is_stand_in: true, ..Resource::new(node, build.resources.schema()) };
    build.resources.add_unchecked(Arc::new(stand_in), Origin::NONE).map(drop)
}

/// Runs a transformer without the stand-ins that it could stumble over: those that lack a kind or a name, and those
/// whose shape a JSON patch has only guessed.
pub fn without_sketches(build: &mut Build<'_>, run: impl FnOnce(&mut Build<'_>) -> Result<()>) -> Result<()> {
    let is_sketch = |it: &Arc<Resource>| {
        it.id.kind.is_empty()
            || it.id.name.is_empty()
            || it.history.iter().any(|edit| edit.author.role == Role::JsonPatch)
    };
    let mut aside = Vec::new();
    for (_, slot) in &build.stand_ins {
        if build.resources.get(*slot).is_some_and(is_sketch) {
            aside.extend(build.resources.set_aside(*slot).map(|resource| (*slot, resource)));
        }
    }
    let result = run(build);
    for (slot, resource) in aside {
        build.resources.put_back(slot, resource);
    }
    result
}

fn field(key: &str, text: &str) -> Entry {
    Entry::new(key, Node::string(text, Origin::NONE))
}

fn stand_in(selector: &Selector, patch: Option<&Node>) -> Node {
    let stated = patch
        .filter(|patch| patch.text_at(&["kind"]) == &*selector.kind.word)
        .map(|patch| patch.text_at(&["apiVersion"]));
    let targeted = [&*selector.group.word, &*selector.version.word].join("/");
    let metadata =
        Node::map(vec![field("name", &selector.name.word), field("namespace", &selector.namespace.word)], Origin::NONE);
    let api_version = field("apiVersion", stated.unwrap_or(targeted.trim_start_matches('/')));
    Node::map(vec![api_version, field("kind", &selector.kind.word), Entry::new("metadata", metadata)], Origin::NONE)
}
