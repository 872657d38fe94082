//! Applies a strategic merge patch as the API server does.

use super::{DELETE_VALUES, ELEMENT_ORDER, PATCH, RETAIN_KEYS, first_positions, key_of, sort_like, without_nulls};
use crate::schema::Schema;
use crate::validate::ApplyProblem;
use crate::validate::tree::set_all;
use crate::yaml::{Entry, Node, Path, Step};

pub(super) fn apply(live: &Node, patch: &Node, schema: &Schema) -> Node {
    let (mut result, mut scalars) = (live.clone(), Vec::new());
    if let (Some(retained), Some(entries)) = (patch.get(RETAIN_KEYS), result.entries_mut()) {
        entries.retain(|entry| retained.items().iter().any(|key| key.text() == entry.key));
    }
    for Entry { key, value, .. } in patch.entries().iter().filter(|entry| entry.key != RETAIN_KEYS) {
        if let Some(name) = key.strip_prefix(DELETE_VALUES) {
            if let Some(items) = result.get_mut(name).and_then(Node::items_mut) {
                items.retain(|item| !value.items().contains(item));
            }
            continue;
        }
        if value.is_scalar() && !key.starts_with(ELEMENT_ORDER) {
            scalars.push((key, if value.is_null() { None } else { Some(value.clone()) }));
            continue;
        }
        let (name, is_order) = key.strip_prefix(ELEMENT_ORDER).map_or((key.as_str(), false), |name| (name, true));
        let field = schema.child(name);
        let merged = match result.get(name) {
            Some(old) if is_order && patch.get(name).is_none() => merge_list(old, &[], value.items(), field),
            _ if is_order => continue,
            Some(old) if old.is_map() && value.is_map() && !field.replaces => apply(old, value, field),
            Some(old) if old.is_list() && value.is_list() && field.merges => {
                let order = patch.get(&format!("{ELEMENT_ORDER}{name}")).unwrap_or(value);
                merge_list(old, value.items(), order.items(), field)
            }
            _ => without_nulls(&without_directives(value)),
        };
        result.set(name, merged);
    }
    set_all(&mut result, scalars);
    result
}

/// Where the live object has nothing to merge with, directives have nothing to act on.
fn without_directives(node: &Node) -> Node {
    let is_directive =
        |key: &str| key == RETAIN_KEYS || key.starts_with(ELEMENT_ORDER) || key.starts_with(DELETE_VALUES);
    let mut copy = node.clone();
    if let Some(entries) = copy.entries_mut() {
        entries.retain(|entry| !is_directive(&entry.key));
        entries.iter_mut().for_each(|entry| entry.value = without_directives(&entry.value));
    }
    if let Some(items) = copy.items_mut() {
        *items = items.iter().filter(|item| item.get(PATCH).is_none()).map(without_directives).collect();
    }
    copy
}

fn merge_list(live: &Node, patch: &[Node], order: &[Node], list: &Schema) -> Node {
    let (deletes, writes): (Vec<&Node>, Vec<&Node>) = patch.iter().partition(|element| element.get(PATCH).is_some());
    let is_kept = |element: &&Node| deletes.iter().all(|delete| key_of(delete, list) != key_of(element, list));
    let mut elements: Vec<Node> = live.items().iter().filter(is_kept).cloned().collect();
    for written in writes {
        match elements.iter_mut().find(|element| key_of(element, list) == key_of(written, list)) {
            Some(element) if element.is_map() => *element = apply(element, written, list.item()),
            Some(_) => {}
            None => elements.push(written.clone()),
        }
    }
    // The server edits its list in place, so new elements count as old as far as they fill freed slots.
    let old_order = elements[..elements.len().min(live.items().len())].to_vec();
    Node::list(interleave(elements, order, &old_order, list), live.origin)
}

/// The ordered elements in their order. Each of the others goes before the first that it preceded.
fn interleave(elements: Vec<Node>, order: &[Node], old_order: &[Node], list: &Schema) -> Vec<Node> {
    let (wanted, old) = (first_positions(order, list), first_positions(old_order, list));
    let (mut ordered, others): (Vec<Node>, Vec<Node>) =
        elements.into_iter().partition(|element| wanted.contains_key(key_of(element, list)));
    sort_like(&mut ordered, order, list);
    let (mut result, mut others) = (Vec::new(), others.into_iter().peekable());
    for element in ordered {
        let place = old.get(key_of(&element, list));
        while let Some(other) =
            others.next_if(|other| old.get(key_of(other, list)).zip(place).is_some_and(|(a, b)| a < b))
        {
            result.push(other);
        }
        result.push(element);
    }
    result.extend(others);
    result
}

/// Finds the lists whose patch contradicts its own `$setElementOrder`, as kubectl's does where a key repeats.
pub fn check_order(patch: &Node, schema: &Schema, path: &Path, problems: &mut Vec<ApplyProblem>) {
    for Entry { key, value, .. } in patch.entries().iter().filter(|entry| !entry.value.is_scalar()) {
        let (field, path) = (schema.child(key), path.join(Step::Key(key.clone())));
        check_order(value, field, &path, problems);
        let Some(order) = patch.get(&format!("{ELEMENT_ORDER}{key}")) else { continue };
        let mut order = order.items().iter().map(|element| key_of(element, field));
        let mut writes = value.items().iter().filter(|element| element.get(PATCH).is_none());
        if !writes.all(|element| order.any(|key| key == key_of(element, field))) {
            let name = field.merge_key.as_deref().unwrap_or("value");
            let message = format!("has two elements with one {name}, for which kubectl makes a broken patch");
            let problem = ApplyProblem::invalid(path.clone(), message);
            problems.push(problem.help("Remove the repeated element, or list the two next to each other."));
        }
        for (index, element) in value.items().iter().enumerate() {
            check_order(element, field.item(), &path.join(field.step_to(element, index)), problems);
        }
    }
}
