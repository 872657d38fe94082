//! How a later patch fills in an earlier one's placeholders.

use crate::text::is_placeholder;
use crate::yaml::Node;

/// `old` with each placeholder replaced by the real value that `new` has in its place; `None` if there is none.
pub fn filled(old: &Node, new: &Node) -> Option<Node> {
    if old.is_scalar() {
        let is_real = || new.is_scalar() && !new.is_null() && !is_placeholder(new.text());
        return (is_placeholder(old.text()) && is_real()).then(|| new.clone());
    }
    let mut result = None;
    for (position, child) in old.children().enumerate() {
        let counterpart = match old.entries().get(position) {
            Some(entry) => new.get(&entry.key),
            None if child.get("name").is_some() => new.items().iter().find(|item| child.is_same_element(item)),
            None => new.items().get(position),
        };
        if let Some(child) = counterpart.and_then(|counterpart| filled(child, counterpart))
            && let Some(slot) = result.get_or_insert_with(|| old.clone()).child_mut(position)
        {
            *slot = child;
        }
    }
    result
}
