//! Strategic merge as kustomize does it, quirks included. For a kind without a schema this is a JSON merge.

use super::{Journal, PatchError, PatchErrorKind, Remark, WriteKind};
use crate::schema::kustomize::Shape;
use crate::yaml::{Entry, Kind, Node, Origin, Path, Scalar, Step, Style, Value};

pub const DIRECTIVE: &str = "$patch";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Directive {
    Merge,
    Replace,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merged {
    Deleted,
    /// `settled` says that a further merge would change nothing beyond what its patch names.
    Kept {
        settled: bool,
    },
}

/// What is known of the resource that is merged into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    AsWritten,
    /// The last merge left it settled, and nothing has touched it since.
    Settled,
    /// It is a stand-in, so a list that it lacks is taken to be there.
    Unknown,
}

pub(super) struct Merger<'a> {
    pub journal: &'a mut Journal,
    pub path: Path,
    /// What the patch does not name needs no visit.
    pub was_settled: bool,
    pub is_settled: bool,
    base: Base,
    /// Inside a value that the patch brings along, which is logged as a whole.
    pub adopting: bool,
}

/// Merges `patch` into `resource`.
pub fn merge(
    resource: &mut Node,
    patch: &Node,
    shape: Shape<'_>,
    base: Base,
    journal: &mut Journal,
) -> Result<Merged, PatchError> {
    let settled = base == Base::Settled;
    let mut merger =
        Merger { journal, base, path: Path::default(), was_settled: settled, is_settled: true, adopting: false };
    match map_directive(patch)? {
        (Directive::Delete, origin) => {
            merger.delete(origin, Some(resource.clone()));
            Ok(Merged::Deleted)
        }
        (Directive::Replace, origin) => {
            merger.journal.remarks.push(Remark::IgnoredReplace { path: Path::default(), origin });
            Ok(Merged::Kept { settled })
        }
        (Directive::Merge, _) => {
            merger.fields(resource, Some(patch), shape)?;
            Ok(Merged::Kept { settled: merger.is_settled })
        }
    }
}

pub(super) fn map_directive(patch: &Node) -> Result<(Directive, Origin), PatchError> {
    let Some(stated) = patch.get(DIRECTIVE) else { return Ok((Directive::Merge, patch.origin)) };
    match stated.text() {
        "merge" => Ok((Directive::Merge, stated.origin)),
        "replace" => Ok((Directive::Replace, stated.origin)),
        "delete" => Ok((Directive::Delete, stated.origin)),
        _ => Err(PatchErrorKind::UnknownDirective.at(stated.origin)),
    }
}

/// A list's directive is the first element that has one, if it has nothing else. Also gives the other elements.
pub(super) fn list_directive(patch: &Node) -> Result<(Directive, Origin, Vec<Node>), PatchError> {
    let Some(marker) =
        patch.items().iter().find(|item| item.get(DIRECTIVE).is_some()).filter(|m| m.entries().len() == 1)
    else {
        return Ok((Directive::Merge, patch.origin, patch.items().to_vec()));
    };
    let (directive, origin) = map_directive(marker)?;
    let others = patch.items().iter().filter(|item| item.get(DIRECTIVE) != marker.get(DIRECTIVE));
    Ok((directive, origin, others.cloned().collect()))
}

fn is_omitted(node: &Node) -> bool {
    node.as_scalar().is_some_and(|scalar| scalar.kind == Kind::Null && scalar.text.is_empty())
}

/// A merge quotes such a string as it passes, and whatever overwrites it later inherits the quotes.
fn wants_quotes(scalar: &Scalar) -> bool {
    matches!(scalar.tag, None | Some(Kind::String))
        && scalar.style == Style::Plain
        && Scalar::reads_as_typed(&scalar.text)
}

/// Whether a merge that does not name `node` leaves it as it is.
pub(super) fn is_settled(node: &Node, shape: Shape<'_>) -> bool {
    match &node.value {
        Value::Scalar(scalar) => !is_omitted(node) && !wants_quotes(scalar),
        Value::Map(entries) => {
            let shape = shape.or_kind_of(Some(node));
            entries.iter().all(|entry| is_settled(&entry.value, shape.field(&entry.key)))
        }
        Value::List(items) => shape.merge_keys().is_none_or(|keys| {
            super::keyed_list::has_distinct_keys(items, keys)
                && (keys.is_empty() || items.iter().all(|item| is_settled(item, shape.items())))
        }),
    }
}

impl Merger<'_> {
    pub fn delete(&mut self, origin: Origin, before: Option<Node>) {
        self.journal.record(&self.path, WriteKind::Delete, origin, before, None);
    }

    pub fn log(&mut self, kind: WriteKind, origin: Origin, before: Option<Node>, after: &Node) {
        if !self.adopting {
            self.journal.record(&self.path, kind, origin, before, Some(after));
        }
    }

    pub fn within<T>(&mut self, step: Step, work: impl FnOnce(&mut Self) -> T) -> T {
        self.path.0.push(step);
        let result = work(self);
        self.path.0.pop();
        result
    }

    /// Merges the fields of two maps.
    pub fn fields(&mut self, map: &mut Node, patch: Option<&Node>, shape: Shape<'_>) -> Result<(), PatchError> {
        let shape = shape.or_kind_of(Some(map)).or_kind_of(patch);
        let patches = patch.map_or(&[][..], Node::entries);
        if !self.was_settled || patch.is_none() {
            let unsettled = |entry: &&Entry| {
                !is_settled(&entry.value, shape.field(&entry.key)) && patch.is_none_or(|p| p.get(&entry.key).is_none())
            };
            let keys: Vec<_> = map.entries().iter().filter(unsettled).map(|entry| entry.key.clone()).collect();
            for key in keys {
                self.field(map, &Entry::new(key, Node::null(Origin::NONE)), false, shape)?;
            }
        }
        for (position, entry) in patches.iter().enumerate() {
            // Of a repeated key, the first counts.
            if entry.key != DIRECTIVE && patch.and_then(|patch| patch.position(&entry.key)) == Some(position) {
                self.field(map, entry, true, shape)?;
            }
        }
        Ok(())
    }

    fn field(&mut self, map: &mut Node, entry: &Entry, named: bool, shape: Shape<'_>) -> Result<(), PatchError> {
        let position = map.position(&entry.key);
        let Some(entries) = map.entries_mut() else { return Ok(()) };
        let shape = shape.field(&entry.key);
        self.within(Step::Key(entry.key.clone()), |merger| {
            match position {
                Some(position) => {
                    if !merger.existing(&mut entries[position].value, named.then_some(&entry.value), shape)? {
                        entries.remove(position);
                    }
                }
                None => {
                    let adopted = merger.adopt(&entry.value, shape, merger.base == Base::Unknown)?;
                    if let Some(value) = adopted {
                        merger.log(WriteKind::Set, value.origin, None, &value);
                        entries.push(Entry { value, ..entry.clone() });
                    }
                }
            }
            Ok(())
        })
    }

    /// Merges into a value that the resource has. Returns whether it stays.
    fn existing(&mut self, node: &mut Node, patch: Option<&Node>, shape: Shape<'_>) -> Result<bool, PatchError> {
        let Some(patch) = patch else { return self.settle(node, shape) };
        if patch.is_null() {
            self.delete(patch.origin, Some(node.clone()));
            return Ok(false);
        }
        if node.is_null() {
            return self.overwrite(node, patch, WriteKind::Set, patch.origin, shape, false);
        }
        let (directive, origin, items) = match (&node.value, &patch.value) {
            (Value::Scalar(old), Value::Scalar(new)) => {
                let new = new.clone().replacing(old);
                self.is_settled &= !wants_quotes(&new);
                // A resource's own name and kind come back in a patch as the very same nodes.
                if node.origin != patch.origin || !new.same_value(old) {
                    let before = std::mem::replace(node, Node::scalar(new, patch.origin));
                    self.log(WriteKind::Set, patch.origin, Some(before), node);
                }
                return Ok(true);
            }
            (Value::Map(_), Value::Map(_)) => {
                map_directive(patch).map(|(directive, at)| (directive, at, Vec::new()))?
            }
            (Value::List(_), Value::List(_)) if shape.merge_keys().is_some() => list_directive(patch)?,
            (Value::List(_), Value::List(_)) => {
                return self.overwrite(node, patch, WriteKind::Set, patch.origin, shape, true);
            }
            _ => {
                let (path, found, given) = (self.path.clone(), node.shape(), patch.shape());
                return Err(PatchErrorKind::WrongShape { path, found, given }.at(patch.origin));
            }
        };
        match directive {
            Directive::Delete => {
                self.delete(origin, Some(node.clone()));
                Ok(false)
            }
            Directive::Replace => self.overwrite(node, patch, WriteKind::Replace, origin, shape, true),
            Directive::Merge if node.is_map() => self.fields(node, Some(patch), shape).map(|()| true),
            Directive::Merge => self.keyed_list(node, &items, shape).map(|()| true),
        }
    }

    fn overwrite(
        &mut self,
        node: &mut Node,
        patch: &Node,
        kind: WriteKind,
        origin: Origin,
        shape: Shape<'_>,
        obeyed: bool,
    ) -> Result<bool, PatchError> {
        let Some(value) = self.adopt(patch, shape, obeyed)? else { return Ok(false) };
        let before = std::mem::replace(node, value);
        self.log(kind, origin, Some(before), node);
        Ok(true)
    }

    /// What a merge does to a value that its patch does not name. Returns whether it stays.
    pub fn settle(&mut self, node: &mut Node, shape: Shape<'_>) -> Result<bool, PatchError> {
        match &mut node.value {
            Value::Scalar(scalar) if wants_quotes(scalar) => *scalar = scalar.clone().in_style(Style::DoubleQuoted),
            Value::Scalar(_) => return Ok(!is_omitted(node)),
            Value::Map(_) => self.fields(node, None, shape)?,
            Value::List(_) if shape.merge_keys().is_some() => self.irregular_list(node, Some(&[]), shape)?,
            Value::List(_) => {}
        }
        Ok(true)
    }

    /// The value that `patch` becomes where nothing is merged with it: without its nulls and directives.
    /// A list's directive counts only if `obeyed`, which is not so for a list that the resource lacks.
    pub fn adopt(&mut self, patch: &Node, shape: Shape<'_>, obeyed: bool) -> Result<Option<Node>, PatchError> {
        let was_adopting = std::mem::replace(&mut self.adopting, true);
        let adopted = self.adopted(patch, shape, obeyed);
        self.adopting = was_adopting;
        adopted
    }

    fn adopted(&mut self, patch: &Node, shape: Shape<'_>, obeyed: bool) -> Result<Option<Node>, PatchError> {
        let (directive, origin, items) = match &patch.value {
            Value::Scalar(_) if patch.is_null() => (Directive::Delete, patch.origin, Vec::new()),
            Value::Scalar(scalar) if wants_quotes(scalar) => {
                return Ok(Some(Node::scalar(scalar.clone().in_style(Style::DoubleQuoted), patch.origin)));
            }
            Value::Map(_) => match map_directive(patch) {
                Ok((directive, origin)) => (directive, origin, Vec::new()),
                Err(_) if !obeyed => return self.adopted_fields(patch, shape, true).map(Some),
                Err(unknown) => return Err(unknown),
            },
            Value::List(_) if shape.merge_keys().is_some() && obeyed => list_directive(patch)?,
            Value::List(items) if shape.merge_keys().is_some() => (Directive::Merge, patch.origin, items.to_vec()),
            _ => return Ok(Some(patch.clone())),
        };
        if directive == Directive::Delete {
            self.delete(origin, None);
            return Ok(None);
        }
        if patch.is_map() {
            return self.adopted_fields(patch, shape, false).map(Some);
        }
        let mut list = Node::list(items, patch.origin);
        self.adopted_list(&mut list, shape)?;
        Ok(Some(list))
    }

    fn adopted_fields(&mut self, patch: &Node, shape: Shape<'_>, keep_directive: bool) -> Result<Node, PatchError> {
        let shape = shape.or_kind_of(Some(patch));
        let mut entries = Vec::with_capacity(patch.entries().len());
        for entry in patch.entries().iter().filter(|entry| keep_directive || entry.key != DIRECTIVE) {
            let step = Step::Key(entry.key.clone());
            let value = self.within(step, |merger| merger.adopted(&entry.value, shape.field(&entry.key), true))?;
            entries.extend(value.map(|value| Entry { value, ..entry.clone() }));
        }
        Ok(Node::map(entries, patch.origin))
    }
}
