//! Compares a value with the one that overwrote it, to see what survived.

use crate::yaml::{Node, Step};

pub enum Fate<'a> {
    /// A scalar or an empty collection is there again, as `now`.
    Kept { was: &'a Node, now: &'a Node },
    /// `now` is what stands in its place, if anything does.
    Lost { was: &'a Node, now: Option<&'a Node> },
}

/// The element of `list` that continues `old`: an equal one, else one of its name, else one that holds all of it.
fn counterpart<'a>(old: &Node, index: usize, list: &'a Node) -> Option<&'a Node> {
    let items = list.items();
    let equal = items.get(index).filter(|item| *item == old).or_else(|| items.iter().find(|item| *item == old));
    equal
        .or_else(|| items.iter().find(|item| old.is_same_element(item)))
        .or_else(|| items.iter().find(|item| old.is_map() && restates(item, old)))
}

/// Whether `new` has everything that `old` has.
pub fn restates(new: &Node, old: &Node) -> bool {
    let mut all_kept = true;
    compare(old, Some(new), &mut Vec::new(), &mut |_, fate| all_kept &= matches!(fate, Fate::Kept { .. }));
    all_kept
}

/// Tells `visit` of each leaf of `old` that is kept, and of each largest part that is not, with its path from `old`.
pub fn compare<'a>(
    old: &'a Node,
    new: Option<&'a Node>,
    path: &mut Vec<Step>,
    visit: &mut dyn FnMut(&[Step], Fate<'a>),
) {
    let Some(new) = new.filter(|new| if old.is_scalar() { *new == old } else { new.shape() == old.shape() }) else {
        return visit(path, Fate::Lost { was: old, now: new });
    };
    if old.is_scalar() || old.is_blank() {
        return visit(path, Fate::Kept { was: old, now: new });
    }
    for entry in old.entries() {
        path.push(Step::Key(entry.key.clone()));
        compare(&entry.value, new.get(&entry.key), path, visit);
        path.pop();
    }
    for (index, item) in old.items().iter().enumerate() {
        path.push(Step::item(item, index, &[]));
        compare(item, counterpart(item, index, new), path, visit);
        path.pop();
    }
}
