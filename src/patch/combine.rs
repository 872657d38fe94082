//! Combines two merge patches into one that does the same as both in turn.

use super::strategic::{Directive, list_directive, map_directive};
use super::{DIRECTIVE, PatchError, PatchErrorKind};
use crate::schema::kustomize::Shape;
use crate::yaml::{Item, Node, Origin, Path, Step, Text};

/// The patches must not clash: where they do, the second wins.
pub fn combine(first: &Node, second: &Node, shape: Shape<'_>) -> Result<Node, PatchError> {
    Combiner { path: Path::default() }
        .values(first, second, shape, false)
        .map(|combined| combined.unwrap_or(second.clone()))
}

struct Combiner {
    path: Path,
}

fn marker(directive: &str, origin: Origin) -> Node {
    let mut marker = Node::map(Vec::new(), origin);
    marker.set(DIRECTIVE, Node::string(directive, origin));
    marker
}

impl Combiner {
    /// `in_replacement` says that `first` is a value to be written, not merged. Deleting from such a value
    /// leaves nothing to say, which is `None`.
    fn values(
        &mut self,
        first: &Node,
        second: &Node,
        shape: Shape<'_>,
        in_replacement: bool,
    ) -> Result<Option<Node>, PatchError> {
        let is_keyed = second.is_list() && shape.merge_keys().is_some();
        let directive_of = |patch: &Node| match patch.is_list() {
            true if is_keyed => list_directive(patch).map(|(directive, ..)| directive),
            _ if patch.is_null() => Ok(Directive::Delete),
            _ => map_directive(patch).map(|(directive, _)| directive),
        };
        let (earlier, later) = (directive_of(first)?, directive_of(second)?);
        if later == Directive::Delete {
            return Ok((!in_replacement).then(|| second.clone()));
        }
        if later == Directive::Replace || earlier == Directive::Delete || !(second.is_map() || is_keyed) {
            return Ok(Some(second.clone()));
        }
        if first.shape() != second.shape() {
            let (path, found, given) = (self.path.clone(), first.shape(), second.shape());
            return Err(PatchErrorKind::WrongShape { path, found, given }.at(second.origin));
        }
        let in_replacement = in_replacement || earlier == Directive::Replace;
        if is_keyed {
            let mut items =
                self.elements(list_directive(first)?.2, list_directive(second)?.2, shape, in_replacement)?;
            items.extend((earlier == Directive::Replace).then(|| marker("replace", first.origin)));
            return Ok(Some(Node::list(items, first.origin)));
        }
        let shape = shape.or_kind_of(Some(first));
        let mut combined = first.clone();
        for entry in second.entries().iter().filter(|entry| entry.key != DIRECTIVE) {
            self.path.0.push(Step::Key(entry.key.clone()));
            let value = match first.get(&entry.key) {
                Some(earlier) => self.values(earlier, &entry.value, shape.field(&entry.key), in_replacement)?,
                None => Some(entry.value.clone()),
            };
            self.path.0.pop();
            match value {
                Some(value) => combined.set(&entry.key, value),
                None => combined.remove(&entry.key),
            };
        }
        Ok(Some(combined))
    }

    /// The second patch's elements go first, which is where merging it last would have put them.
    fn elements(
        &mut self,
        mut first: Vec<Node>,
        second: Vec<Node>,
        shape: Shape<'_>,
        in_replacement: bool,
    ) -> Result<Vec<Node>, PatchError> {
        let keys: Vec<&str> = shape.merge_keys().unwrap_or_default().iter().map(Text::as_str).collect();
        let mut combined = Vec::new();
        for element in second {
            let identity = Item::of(&element, combined.len(), &keys);
            match first.iter().position(|earlier| Item::of(earlier, 0, &keys) == identity) {
                Some(position) => {
                    self.path.0.push(Step::Item(identity.into()));
                    combined.extend(self.values(&first.remove(position), &element, shape.items(), in_replacement)?);
                    self.path.0.pop();
                }
                None => combined.push(element),
            }
        }
        combined.append(&mut first);
        Ok(combined)
    }
}
