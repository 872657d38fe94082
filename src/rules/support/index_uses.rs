//! Which element each JSON index names, kept so that the two sides of a pull request can be compared.

use std::sync::Arc;

use crate::patch::{Remark, has_pointer};
use crate::render::{Author, KustomizeId, Touch};
use crate::rules::linter::LayerView;
use crate::yaml::{Node, Origin, Path, Step, Text};

pub struct IndexUse {
    pub author: Arc<Author>,
    pub resource: KustomizeId,
    pub operation: Node,
    pub origin: Origin,
    pub list: Path,
    pub index: usize,
    pub hit: Node,
    elements: Node,
    /// The path below `hit` that the operation needs, if no other element has it.
    only_here: Option<Box<[Text]>>,
    /// A `test` or a `move` says which element is meant, or a finding on this side speaks of the index.
    pub is_accounted_for: bool,
}

/// Whether the patch has a `test` in this element of the list.
pub fn is_tested(touch: &Touch, list: &Path, element: &Node) -> bool {
    touch.edit.journal.remarks.iter().any(|remark| {
        let Remark::Guarded { path } = remark else { return false };
        matches!(path.0.strip_prefix(&list.0[..]), Some([Step::Item(item), ..]) if item.names(element))
    })
}

pub fn of(view: &LayerView<'_>) -> Vec<IndexUse> {
    let (mut uses, mut moved) = (Vec::new(), Vec::new());
    for (act, touch) in view.touches().filter(|(act, _)| act.failure.is_none()) {
        let remarks = &touch.edit.journal.remarks;
        for remark in remarks {
            let Remark::Indexed { list, index, hit: Some(hit), origin, only_here, elements, operation } = remark else {
                continue;
            };
            uses.push(IndexUse {
                author: act.author.clone(),
                resource: touch.id.clone(),
                operation: operation.clone(),
                origin: *origin,
                list: list.clone(),
                index: *index,
                hit: hit.clone(),
                elements: elements.clone(),
                only_here: only_here.clone(),
                is_accounted_for: is_tested(touch, list, hit)
                    || moved.contains(&(touch.slot, list))
                    || view
                        .shifts
                        .iter()
                        .any(|shift| std::ptr::eq(shift.touch, touch) && list.0.starts_with(&shift.list.0)),
            });
        }
        for remark in remarks {
            if let Remark::Moved { list, .. } = remark {
                moved.push((touch.slot, list));
            }
        }
    }
    uses
}

/// Whether one may be the other after an edit: it has the same name, or sets the same flag.
fn is_alike(one: &Node, other: &Node) -> bool {
    fn key(element: &Node) -> &str {
        let flag = element.text().split('=').next().unwrap_or_default();
        let mut keys = ["name", "host", "key", "containerPort", "port", "path"].into_iter();
        keys.find_map(|key| element.get(key)).map_or(flag, Node::text)
    }
    one == other || !key(one).is_empty() && key(one) == key(other)
}

impl IndexUse {
    /// Whether both are the same index of the same operation.
    pub fn is_written_like(&self, other: &Self) -> bool {
        self.list.0.len() == other.list.0.len() && self.operation == other.operation
    }

    /// Whether both index one list, though an element above it may be another.
    pub fn shares_list_with(&self, other: &Self) -> bool {
        self.list.0.iter().map(Step::as_key).eq(other.list.0.iter().map(Step::as_key))
    }

    /// Where the list now has an element that it had before.
    pub fn position_of(&self, element: &Node) -> Option<usize> {
        let elements = self.elements.items();
        elements.iter().position(|it| it == element).or_else(|| elements.iter().position(|it| is_alike(it, element)))
    }

    pub fn hits_like(&self, other: &Self) -> bool {
        is_alike(&self.hit, &other.hit)
    }

    /// Whether elements have changed places under it. One that is edited or renamed where it stands has not.
    pub fn has_shifted_since(&self, old: &Self) -> bool {
        let (before, after) = (old.elements.items(), self.elements.items());
        let meant = after.iter().find(|element| is_alike(element, &old.hit));
        let has_moved = if self.hits_like(old) {
            // Several elements may have one name, as the mounts of one volume do.
            self.hit != old.hit && after.contains(&old.hit)
        } else {
            meant.is_some() || before.iter().any(|element| is_alike(element, &self.hit))
        };
        let is_vouched_for =
            self.only_here.as_ref().is_some_and(|needed| !has_pointer(meant.unwrap_or(&old.hit), needed));
        has_moved && !is_vouched_for
    }
}
