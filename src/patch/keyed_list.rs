//! Merges lists by key. A list whose elements have one distinct key each is simple; the rest of this file
//! gives the results that kustomize gives for repeated, missing and two-part keys.

use rustc_hash::{FxHashMap, FxHashSet};

use super::route::element_step;
use super::strategic::{Directive, Merger, map_directive};
use super::{DIRECTIVE, PatchError, PatchErrorKind, Remark, WriteKind};
use crate::schema::kustomize::Shape;
use crate::yaml::{Node, Text};

/// One value for each merge key; empty where an element does not state it.
type Identity = Vec<Text>;

fn first_key<'a>(element: &'a Node, keys: &[Text]) -> &'a str {
    keys.first().map_or_else(|| element.text(), |key| element.text_at(&[key]))
}

pub(super) fn has_distinct_keys(items: &[Node], keys: &[Text]) -> bool {
    let mut seen = FxHashSet::default();
    items.iter().map(|item| first_key(item, keys)).all(|key| !key.is_empty() && (items.len() == 1 || seen.insert(key)))
}

fn identity(element: &Node, keys: &[Text]) -> Identity {
    if keys.is_empty() {
        vec![element.text().into()]
    } else {
        keys.iter().map(|key| element.text_at(&[key]).into()).collect()
    }
}

/// The identities of both sides, the patch's first. One that omits a part takes it from one that states it,
/// and may then be listed twice.
fn identities<'a>(elements: impl Iterator<Item = &'a Node>, keys: &[Text]) -> Vec<Identity> {
    let distinct = |all: Vec<Identity>| {
        let mut seen = FxHashSet::default();
        all.into_iter().filter(|identity| seen.insert(identity.clone())).collect::<Vec<_>>()
    };
    let mut all = distinct(elements.map(|element| identity(element, keys)).collect());
    if keys.len() > 1 {
        for first in 0..all.len() {
            let original = all[first].clone();
            for second in 0..all.len() {
                let parts = || original.iter().zip(&all[second]);
                if parts().any(|(a, b)| a == b) && parts().all(|(a, b)| a == b || a.is_empty() || b.is_empty()) {
                    all[first] = parts().map(|(a, b)| a.max(b).clone()).collect();
                    all[second] = all[first].clone();
                }
            }
        }
    }
    all
}

/// Whether `element` is the one to merge for an identity: it agrees on every stated part.
fn is_element(element: &Node, keys: &[Text], identity: &[Text]) -> bool {
    if keys.is_empty() {
        return identity.first().is_some_and(|value| element.text() == value);
    }
    let any_stated = identity.iter().any(|value| !value.is_empty());
    let mut parts = keys.iter().zip(identity).filter(|(_, value)| !value.is_empty() || !any_stated);
    parts.all(|(key, value)| element.get(key).is_some_and(|field| field.text() == value))
}

/// Whether `element` gives way to an identity. Here an omitted part matches any value, which is how one
/// element without its key sweeps a whole list away.
fn gives_way(element: &Node, keys: &[Text], identity: &[Text]) -> bool {
    if keys.is_empty() {
        return is_element(element, keys, identity);
    }
    let mut parts = keys.iter().zip(identity);
    parts.all(|(key, value)| element.get(key).is_some_and(|field| value.is_empty() || field.text() == value))
}

/// Puts `new` in the place of every element that gives way, or else at the end.
fn place(list: &mut Vec<Node>, keys: &[Text], identity: &[Text], new: &Node) {
    list.retain(|element| !element.is_blank() || element.is_list());
    let mut placed = false;
    for element in list.iter_mut().filter(|element| gives_way(element, keys, identity)) {
        *element = new.clone();
        placed = true;
    }
    if !placed {
        list.push(new.clone());
    }
}

fn without_keys(patch: &Node, keys: &[Text]) -> Node {
    let others = patch.entries().iter().filter(|entry| !keys.contains(&entry.key));
    Node::map(others.cloned().collect(), patch.origin)
}

fn is_delete(element: &Node) -> bool {
    element.text_at(&[DIRECTIVE]) == "delete"
}

/// Whether `delete` is one that means `element`: by the merge key, or lacking that by all the fields that it states.
fn describes(delete: &Node, element: &Node, keys: &[Text]) -> bool {
    if !is_delete(delete) {
        return false;
    }
    if !first_key(delete, keys).is_empty() {
        return gives_way(element, keys, &identity(delete, keys));
    }
    let mut fields = delete.entries().iter().filter(|entry| entry.key != DIRECTIVE);
    delete.entries().len() > 1 && fields.all(|entry| element.get(&entry.key) == Some(&entry.value))
}

impl Merger<'_> {
    pub(super) fn keyed_list(&mut self, list: &mut Node, patch: &[Node], shape: Shape<'_>) -> Result<(), PatchError> {
        let keys = shape.merge_keys().unwrap_or_default();
        if let Some(first) = patch.first() {
            self.journal.remarks.push(Remark::Reordered { list: self.path.clone(), origin: first.origin });
        }
        let is_simple = keys.len() < 2
            && has_distinct_keys(patch, keys)
            && (self.was_settled || has_distinct_keys(list.items(), keys));
        if !is_simple {
            return self.irregular_list(list, Some(patch), shape);
        }
        let Some(items) = list.items_mut() else { return Ok(()) };
        let mut front = Vec::with_capacity(patch.len());
        for element in patch {
            let key = first_key(element, keys);
            let mut old = items.iter().position(|item| first_key(item, keys) == key).map(|at| items.remove(at));
            front.extend(self.element(old.as_mut(), element, front.len(), shape)?);
        }
        if !self.was_settled && !keys.is_empty() {
            for item in items.iter_mut().filter(|item| !super::strategic::is_settled(item, shape.items())) {
                self.settle(item, shape.items())?;
            }
        }
        items.splice(0..0, front);
        Ok(())
    }

    /// Tidies a list that the patch brings along.
    pub(super) fn adopted_list(&mut self, list: &mut Node, shape: Shape<'_>) -> Result<(), PatchError> {
        let keys = shape.merge_keys().unwrap_or_default();
        if !has_distinct_keys(list.items(), keys) {
            return self.irregular_list(list, None, shape);
        }
        let mut items = Vec::with_capacity(list.items().len());
        for element in list.items() {
            items.extend(self.element(None, element, items.len(), shape)?);
        }
        *list = Node::list(items, list.origin);
        Ok(())
    }

    /// Merges one element of the patch into `old`, and returns what the list holds afterwards.
    fn element(
        &mut self,
        old: Option<&mut Node>,
        patch: &Node,
        index: usize,
        list: Shape<'_>,
    ) -> Result<Option<Node>, PatchError> {
        self.within(element_step(patch, index, list), |merger| {
            let Some(old) = old else {
                let new = merger.adopt(patch, list.items(), false)?;
                new.iter().for_each(|new| merger.log(WriteKind::Insert, patch.origin, None, new));
                return Ok(new);
            };
            match map_directive(patch)? {
                (Directive::Delete, origin) => {
                    merger.delete(origin, Some(old.clone()));
                    return Ok(None);
                }
                (Directive::Replace, origin) => {
                    merger.is_settled = false;
                    merger.journal.remarks.push(Remark::IgnoredReplace { path: merger.path.clone(), origin });
                }
                (Directive::Merge, _) if old.is_map() => {
                    // The keys only say which element is meant, so they are no writes.
                    let fields = without_keys(patch, list.merge_keys().unwrap_or_default());
                    merger.fields(old, Some(&fields), list.items())?;
                    for key in list.merge_keys().unwrap_or_default() {
                        retype_key(old, key, patch);
                    }
                }
                (Directive::Merge, _) => {}
            }
            Ok(Some(old.clone()))
        })
    }

    /// `patch` is `None` where the list is the patch's own, and so is merged with itself.
    pub(super) fn irregular_list(
        &mut self,
        list: &mut Node,
        patch: Option<&[Node]>,
        shape: Shape<'_>,
    ) -> Result<(), PatchError> {
        let keys = shape.merge_keys().unwrap_or_default();
        let before = list.clone();
        if let Some(odd) = before.items().iter().find(|item| !keys.is_empty() && !item.is_map() && !item.is_null()) {
            let (path, found) = (self.path.clone(), odd.shape());
            return Err(PatchErrorKind::NoElement { path, found }.at(odd.origin));
        }
        let all = identities(patch.unwrap_or_default().iter().chain(before.items()), keys);
        let mut stated: Vec<usize> =
            (0..keys.len()).filter(|part| all.iter().any(|id| !id[*part].is_empty())).collect();
        if stated.is_empty() {
            stated = (0..keys.len().max(1)).collect();
        }
        let live_keys: Vec<Text> = stated.iter().filter_map(|part| keys.get(*part).cloned()).collect();

        let mut rest = before.items().to_vec();
        let mut front: Vec<Node> = Vec::new();
        let mut attempts = Vec::new();
        let mut outcomes: FxHashMap<Identity, Option<Node>> = FxHashMap::default();
        for identity in &all {
            let identity: Identity = stated.iter().map(|part| identity[*part].clone()).collect();
            let is_it = |element: &Node| is_element(element, &live_keys, &identity);
            if let Some(earlier) = outcomes.get(&identity) {
                // The first visit used up any `$patch: delete`, so the second brings the element back.
                let deleter =
                    patch.unwrap_or_default().iter().find(|element| is_it(element)).filter(|_| earlier.is_none());
                let revived = deleter.map(|element| without_keys(element, &[DIRECTIVE.into()]));
                let revived = revived.map(|element| self.element(None, &element, front.len(), shape)).transpose()?;
                earlier
                    .iter()
                    .chain(&revived.flatten())
                    .for_each(|again| place(&mut front, &live_keys, &identity, again));
                continue;
            }
            let old = rest.iter_mut().find(|element| is_it(element));
            let first_write = self.journal.writes.len();
            let merged = match (old, patch.map(|patch| patch.iter().find(|element| is_it(element)))) {
                (Some(own), None) => self.element(None, own, front.len(), shape)?.inspect(|new| *own = new.clone()),
                (old, Some(Some(element))) => {
                    let merged = self.element(old, element, front.len(), shape)?;
                    attempts.push((first_write..self.journal.writes.len(), element, merged.clone()));
                    merged
                }
                (Some(old), Some(None)) => self.settle(old, shape.items())?.then(|| old.clone()),
                (None, _) => None,
            };
            let merged = merged.filter(|merged| !merged.is_blank());
            outcomes.insert(identity.clone(), merged.clone());
            match merged {
                Some(merged) => place(&mut front, &live_keys, &identity, &merged),
                None => rest.retain(|element| !element.is_blank() && !gives_way(element, &live_keys, &identity)),
            }
        }
        for element in &rest {
            let values: Identity = match live_keys.as_slice() {
                [] => identity(element, keys),
                _ => live_keys.iter().filter_map(|key| Some(element.get(key)?.text().into())).collect(),
            };
            if values.is_empty() || live_keys.len() > 1 {
                // It is added once for each key that it lacks, and those copies go again only if the first key is stated.
                front.extend(std::iter::repeat_n(element.clone(), live_keys.len().saturating_sub(values.len())));
                front.retain(|other| !gives_way(other, &live_keys, &values));
                front.push(element.clone());
            } else {
                place(&mut front, &live_keys, &values, element);
            }
        }

        self.is_settled &= (keys.len() > 1 || has_distinct_keys(&front, keys))
            && front
                .iter()
                .all(|item| !first_key(item, keys).is_empty() && super::strategic::is_settled(item, shape.items()));
        *list = Node::list(front, list.origin);
        self.remark_on_losses(&before, list, patch, attempts, shape);
        Ok(())
    }

    /// Takes back the writes whose element did not survive, and says what went missing.
    fn remark_on_losses(
        &mut self,
        before: &Node,
        after: &Node,
        patch: Option<&[Node]>,
        attempts: Vec<(std::ops::Range<usize>, &Node, Option<Node>)>,
        shape: Shape<'_>,
    ) {
        let keys = shape.merge_keys().unwrap_or_default();
        let survives = |element: &Node| after.items().iter().any(|kept| kept.origin == element.origin);
        let mut applied = Vec::new();
        for (writes, element, merged) in attempts.into_iter().rev() {
            let missed_delete = merged.is_none()
                && self.journal.writes[writes.clone()].iter().all(|write| write.before.is_none())
                && after.items().iter().any(|kept| identity(kept, keys)[0] == identity(element, keys)[0]);
            if merged.as_ref().is_some_and(|merged| !survives(merged)) || missed_delete {
                self.journal.writes.drain(writes);
            } else {
                applied.push(element.origin);
            }
        }
        let written = patch.unwrap_or(before.items());
        let is_deleted = |element: &Node| written.iter().any(|delete| describes(delete, element, keys));
        let is_carried_out = |element: &Node| is_delete(element) || applied.contains(&element.origin);
        for (index, element) in written.iter().enumerate() {
            let is_marker = element.get(DIRECTIVE).is_some() && element.entries().len() == 1;
            match keys.first() {
                Some(key) if first_key(element, keys).is_empty() && !is_marker => {
                    let lost: Vec<Node> = before.items().iter().filter(|old| !survives(old)).cloned().collect();
                    let is_as_meant = is_delete(element)
                        && lost.iter().all(is_deleted)
                        && !after.items().iter().any(is_deleted)
                        && patch.unwrap_or_default().iter().all(is_carried_out);
                    let (list, key, origin) = (self.path.clone(), key.clone(), element.origin);
                    self.journal.remarks.push(Remark::MissingKey { list, key, origin, lost, is_as_meant });
                }
                Some(_) if patch.is_some() && keys.len() > 1 && !applied.contains(&element.origin) => {
                    let path = self.path.join(element_step(element, index, shape));
                    self.journal.remarks.push(Remark::IgnoredElement { path, origin: element.origin });
                }
                _ => {}
            }
        }
    }
}

/// `port: "80"` in a patch finds `port: 80`, and then overwrites it like any other field.
fn retype_key(element: &mut Node, key: &str, patch: &Node) {
    let Some((old, new)) = element.get(key).and_then(Node::as_scalar).zip(patch.get(key)) else { return };
    if let Some(new) = new.as_scalar().map(|new| new.clone().in_style(old.style)).filter(|new| new.kind != old.kind)
        && let Some(slot) = element.get_mut(key)
    {
        *slot = Node::scalar(new, slot.origin);
    }
}
