//! JSON 6902 patches in kustomize's dialect, which is laxer than the RFC.

use super::route::element_step;
use super::{Journal, MAX_RESOURCE_MIB, PatchError, PatchErrorKind, Remark, WriteKind, weigh};
use crate::schema::kustomize::Shape;
use crate::yaml::{Kind, MAX_NESTING, Node, Number, Origin, Path, Scalar, Step, Style, Text, with_json_keys};

#[derive(Clone, Debug)]
pub struct JsonPatch(Vec<Node>);

/// The tree as it comes back from JSON: spelt afresh, and with every number a 64-bit float.
pub fn as_after_json(node: &Node) -> Node {
    node.with_scalars(&mut |scalar, origin| {
        let fresh = match (scalar.kind, scalar.number()) {
            (Kind::String, _)
                if scalar.style == Style::Plain
                    && scalar.tag.is_some()
                    && !scalar.in_flow
                    && !Scalar::is_ambiguous(&scalar.text) =>
            {
                return None;
            }
            (Kind::Null, _) => Scalar::plain("null"),
            (Kind::Bool, _) => Scalar::plain(scalar.text.to_lowercase()),
            (_, Some(Number::Int(int))) => Scalar::plain(Number::go_float(int as f64)),
            (_, Some(Number::Float(float))) => Scalar::plain(Number::go_float(float)),
            _ => {
                let text = scalar.printed();
                let style = Style::for_string(&text);
                Scalar::string(text).in_style(style)
            }
        };
        let unchanged = (fresh.style == Style::Plain) == (scalar.style == Style::Plain)
            && scalar.style != Style::Folded
            && (&fresh.text, fresh.tag, fresh.in_flow) == (&scalar.text, scalar.tag, scalar.in_flow);
        (!unchanged).then(|| Node::scalar(fresh, origin))
    })
    .unwrap_or_else(|| node.clone())
}

impl JsonPatch {
    /// `text` is the patch as written, and `document` its first document.
    pub fn new(document: &Node, text: &str) -> Result<Self, PatchError> {
        if text.starts_with('[') && serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
            return Err(PatchErrorKind::NotJson.at(document.origin));
        }
        if let Some(odd) = document.items().iter().find(|operation| !operation.is_map() && !operation.is_null()) {
            return Err(PatchErrorKind::NotOperations.at(odd.origin));
        }
        Ok(Self(as_after_json(&with_json_keys(&document.as_yaml_1_1())).items().to_vec()))
    }

    pub fn operations(&self) -> &[Node] {
        &self.0
    }

    pub fn values(&self) -> impl Iterator<Item = &Node> {
        self.0.iter().filter_map(|operation| operation.get("value"))
    }

    /// The pointers that it copies or moves from.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|operation| Some(operation.get("from")?.text()))
    }

    pub fn apply(&self, resource: &mut Node, shape: Shape<'_>, journal: &mut Journal) -> Result<(), PatchError> {
        let mut run = Run { resource, shape, journal, own_shifts: Vec::new(), copied: 0, current: None };
        self.0.iter().try_for_each(|operation| run.operation(operation))
    }

    /// Applies what can be judged of a resource whose content is unknown, making up the way to each place.
    pub fn sketch(&self, resource: &mut Node, shape: Shape<'_>, journal: &mut Journal) {
        let mut run = Run { resource, shape, journal, own_shifts: Vec::new(), copied: 0, current: None };
        for operation in &self.0 {
            let (op, tokens) = (operation.text_at(&["op"]), crate::yaml::parse_pointer(operation.text_at(&["path"])));
            let Some((last, way)) = tokens.split_last() else { continue };
            let shifts_a_list = op != "replace" && (last == "-" || last.parse::<i64>().is_ok());
            if shifts_a_list {
                // From here on, no index can be trusted.
                return;
            }
            let made = way.iter().try_fold(&mut *run.resource, |node, key| {
                if node.get(key).is_none() {
                    node.set(key, Node::map(Vec::new(), Origin::NONE));
                }
                node.get_mut(key)
            });
            if made.is_some_and(|parent| parent.is_map()) && matches!(op, "add" | "replace" | "remove") {
                // A failed `remove` is in the log as a delete that found nothing, which is all that is known.
                let _ = run.operation(operation);
            }
        }
    }
}

/// Negative indices count from the end.
fn index(token: &str, length: usize) -> Option<usize> {
    let index: i64 = token.parse().ok()?;
    usize::try_from(if index < 0 { index + length as i64 } else { index }).ok().filter(|index| *index < length)
}

fn pointed_at<'a>(node: &'a Node, tokens: &[Text]) -> Option<&'a Node> {
    let Some((token, rest)) = tokens.split_first() else { return Some(node) };
    pointed_at(node.get(token).or_else(|| node.items().get(index(token, node.items().len())?))?, rest)
}

/// Whether the tokens of a pointer lead to a value in `node`.
pub fn has_pointer(node: &Node, tokens: &[Text]) -> bool {
    pointed_at(node, tokens).is_some()
}

/// The log would otherwise keep a copy of a growing list for each append to it. The list is cut short in every
/// element, so that one that has moved still equals itself.
fn shorten_long_lists(elements: &mut Node, tokens: &[Text]) {
    const LONG: usize = 64;
    const KEPT: usize = 8;
    let position = |node: &Node, token: &Text| node.position(token).or_else(|| index(token, node.items().len()));
    for at in 0..elements.items().len() {
        let Some(list) = pointed_at(&elements.items()[at], tokens).filter(|it| it.items().len() > LONG) else {
            continue;
        };
        let start = Node::list(list.items()[..KEPT].to_vec(), list.origin);
        let Some(element) = elements.child_mut(at) else { continue };
        if let Some(list) = tokens.iter().try_fold(element, |node, token| node.child_mut(position(node, token)?)) {
            *list = start;
        }
    }
}

/// Up to this length, it costs less to look at each element than to keep [`Journal::texts`].
const LONG_LIST: usize = 64;

enum Slot {
    Key(Text),
    Index(usize),
}

/// Where a pointer leads: the child positions down to its parent, and the place in that.
struct ResolvedPointer<'a> {
    way: Vec<usize>,
    parent: Path,
    parent_shape: Shape<'a>,
    slot: Slot,
    found: Option<Node>,
}

impl ResolvedPointer<'_> {
    fn path(&self, element: &Node) -> Path {
        self.parent.join(match &self.slot {
            Slot::Key(key) => Step::Key(key.clone()),
            Slot::Index(index) => element_step(element, *index, self.parent_shape),
        })
    }
}

struct Run<'a, 's> {
    resource: &'a mut Node,
    shape: Shape<'s>,
    journal: &'a mut Journal,
    /// This patch's own inserts (true) and removals, by list and index.
    own_shifts: Vec<(Path, usize, bool)>,
    copied: usize,
    /// The operation that is running.
    current: Option<Node>,
}

impl<'s> Run<'_, 's> {
    fn operation(&mut self, operation: &Node) -> Result<(), PatchError> {
        self.current = Some(operation.clone());
        let op = operation.text_at(&["op"]);
        let field = |name: &'static str| {
            operation
                .get(name)
                .filter(|value| value.as_str().is_some())
                .ok_or(PatchErrorKind::MissingField(name).at(operation.origin))
        };
        if !matches!(op, "add" | "remove" | "replace" | "move" | "copy" | "test") {
            return Err(PatchErrorKind::UnknownOperation.at(operation.get("op").unwrap_or(operation).origin));
        }
        let pointer = field("path")?;
        let value = operation.get("value").cloned().unwrap_or_else(|| Node::null(pointer.origin));
        let test = |holds: bool| {
            holds.then_some(()).ok_or_else(|| PatchErrorKind::TestFailed(pointer.text().into()).at(pointer.origin))
        };
        match op {
            "test" if pointer.text().is_empty() => test(*self.resource == value),
            "replace" if pointer.text().is_empty() && value.is_map() => {
                let before = std::mem::replace(self.resource, value);
                self.journal.record(
                    &Path::default(),
                    WriteKind::Replace,
                    pointer.origin,
                    Some(before),
                    Some(self.resource),
                );
                Ok(())
            }
            "test" => {
                let place = self.find(op, pointer, false)?;
                test(place.found.as_ref().map_or(value.is_null(), |found| *found == value))?;
                self.journal.remarks.push(Remark::Guarded { path: place.path(&value) });
                Ok(())
            }
            "remove" => self.remove(op, pointer, WriteKind::Delete).map(drop),
            "move" => {
                let moved = self.remove(op, field("from")?, WriteKind::Move)?;
                self.write(op, pointer, moved)?;
                self.note_move();
                Ok(())
            }
            "copy" => {
                let source = self.find(op, field("from")?, false)?.found.unwrap_or(Node::null(pointer.origin));
                self.copied += weigh(&source).0;
                if self.copied > MAX_RESOURCE_MIB << 20 {
                    return Err(PatchErrorKind::TooLarge.at(pointer.origin));
                }
                self.write(op, pointer, source.attributed_to(pointer.origin))
            }
            _ => self.write(op, pointer, value),
        }
    }

    /// Remarks on the `move` that just ran, if it stayed within one list.
    fn note_move(&mut self) {
        if let [.., from, to] = &self.journal.writes[..]
            && let [source @ .., Step::Item(_)] = &from.path.0[..]
            && let [list @ .., Step::Item(item)] = &to.path.0[..]
            && source == list
            && let Some(order) = self.resource.follow(list)
        {
            let remark = Remark::Moved { list: Path(list.to_vec()), index: item.index, order: order.clone() };
            self.journal.remarks.push(remark);
        }
    }

    /// The element that has the merge key of one about to be inserted.
    fn element_with_same_key(&mut self, place: &ResolvedPointer<'_>, element: &Node) -> Option<Node> {
        let shape = place.parent_shape;
        shape.merge_keys()?;
        let step = element_step(element, 0, shape);
        let Step::Item(item) = &step else { return None };
        if self.journal.texts.is_none() && self.parent_mut(place)?.items().len() > LONG_LIST {
            super::log::add_texts(self.resource, self.journal.texts.insert(Box::default()));
        }
        if self.journal.texts.as_ref().is_some_and(|texts| item.keys.iter().any(|(_, key)| !texts.contains(key))) {
            return None;
        }
        let has_same_key = |other: &&Node| item.names(other) && element_step(other, 0, shape) == step;
        self.parent_mut(place)?.items().iter().rfind(has_same_key).cloned()
    }

    fn parent_mut(&mut self, place: &ResolvedPointer<'_>) -> Option<&mut Node> {
        place.way.iter().try_fold(&mut *self.resource, |node, position| node.child_mut(*position))
    }

    fn write(&mut self, op: &str, pointer: &Node, value: Node) -> Result<(), PatchError> {
        let mut place = self.find(op, pointer, op != "replace")?;
        if place.way.len() + weigh(&value).1 >= MAX_NESTING {
            return Err(PatchErrorKind::TooLarge.at(pointer.origin));
        }
        let path = place.path(place.found.as_ref().unwrap_or(&value));
        let before = place.found.take();
        let kind = match (&before, &place.slot) {
            (None, Slot::Index(_)) => WriteKind::Insert,
            (Some(old), _) if !old.is_scalar() || !value.is_scalar() => WriteKind::Replace,
            _ => WriteKind::Set,
        };
        let origin = if value.is_scalar() && op != "move" { value.origin } else { pointer.origin };
        if op == "add" && before.as_ref().is_some_and(|old| !old.is_scalar()) {
            self.journal.remarks.push(Remark::AddedOver { write: self.journal.writes.len() });
        }
        if kind == WriteKind::Insert
            && op != "move"
            && let Some(earlier) = self.element_with_same_key(&place, &value)
        {
            self.journal.remarks.push(Remark::Repeat { origin, earlier, added: value.clone() });
        }
        self.journal.record(&path, kind, origin, before, Some(&value));
        match (self.parent_mut(&place), &place.slot) {
            (Some(parent), Slot::Key(key)) => drop(parent.set(key, value)),
            (Some(parent), Slot::Index(index)) if kind == WriteKind::Insert => {
                let appends = *index == parent.items().len();
                parent.items_mut().into_iter().for_each(|items| items.insert(*index, value.clone()));
                self.shifted(place.parent, *index, true, (!appends).then_some(pointer.origin));
            }
            (Some(parent), Slot::Index(index)) => {
                parent.child_mut(*index).into_iter().for_each(|slot| *slot = value.clone())
            }
            (None, _) => {}
        }
        Ok(())
    }

    fn remove(&mut self, op: &str, pointer: &Node, kind: WriteKind) -> Result<Node, PatchError> {
        let place = self.find(op, pointer, false)?;
        let path = place.path(place.found.as_ref().unwrap_or(pointer));
        self.journal.record(&path, kind, pointer.origin, place.found.clone(), None);
        let Some(removed) = place.found.clone() else { return Err(missing(op, pointer, place.way.len())) };
        match (self.parent_mut(&place), &place.slot) {
            (Some(parent), Slot::Key(key)) => drop(parent.remove(key)),
            (Some(parent), Slot::Index(index)) => {
                parent.items_mut().into_iter().for_each(|items| drop(items.remove(*index)));
                self.shifted(place.parent, *index, false, Some(pointer.origin));
            }
            (None, _) => {}
        }
        Ok(removed)
    }

    fn shifted(&mut self, list: Path, index: usize, inserted: bool, reordered_by: Option<Origin>) {
        self.journal.remarks.extend(reordered_by.map(|origin| Remark::Reordered { list: list.clone(), origin }));
        self.own_shifts.push((list, index, inserted));
    }

    /// With `inserting`, a last index names a gap between elements.
    fn find(&mut self, op: &str, pointer: &Node, inserting: bool) -> Result<ResolvedPointer<'s>, PatchError> {
        let tokens = crate::yaml::parse_pointer(pointer.text());
        let (mut node, mut shape) = (&*self.resource, self.shape);
        let (mut way, mut path) = (Vec::new(), Path::default());
        for (depth, token) in tokens.iter().enumerate() {
            let is_last = depth + 1 == tokens.len();
            let (position, slot) = if node.is_map() {
                (node.position(token), Slot::Key(token.clone()))
            } else if node.is_list() && is_last && inserting {
                let length = node.items().len();
                let Some(gap) = (if token == "-" { Some(length) } else { index(token, length + 1) }) else { break };
                (None, Slot::Index(gap))
            } else if node.is_list() {
                let position = index(token, node.items().len());
                if let Some(index) = token.parse().ok().and_then(|index| index_at_start(&self.own_shifts, &path, index))
                {
                    // What an operation adds need not be there yet.
                    let needed = &tokens[depth + 1..tokens.len() - usize::from(inserting)];
                    let mut elements = node.clone();
                    if inserting && tokens.last().is_some_and(|last| last == "-") {
                        shorten_long_lists(&mut elements, needed);
                    }
                    let hit = position.map(|position| elements.items()[position].clone());
                    let has_needed = |element: &&Node| has_pointer(element, needed);
                    let is_only = hit.iter().any(|hit| has_needed(&hit))
                        && node.items().iter().filter(has_needed).nth(1).is_none();
                    self.journal.remarks.push(Remark::Indexed {
                        list: path.clone(),
                        index,
                        hit,
                        origin: pointer.origin,
                        only_here: is_only.then(|| needed.into()),
                        elements,
                        operation: self.current.clone().unwrap_or_else(|| pointer.clone()),
                    });
                }
                let Some(index) = position else { break };
                (position, Slot::Index(index))
            } else {
                break;
            };
            let child =
                position.and_then(|at| node.entries().get(at).map(|entry| &entry.value).or(node.items().get(at)));
            if is_last {
                return Ok(ResolvedPointer { way, parent: path, parent_shape: shape, slot, found: child.cloned() });
            }
            let (step, child_shape) = match (slot, child) {
                (Slot::Index(index), Some(child)) => (element_step(child, index, shape), shape.items()),
                _ => (Step::Key(token.clone()), shape.field(token)),
            };
            path.0.push(step);
            let Some((position, child)) = position.zip(child) else { break };
            way.push(position);
            (node, shape) = (child, child_shape);
        }
        let kind = if op == "remove" { WriteKind::Delete } else { WriteKind::Blocked };
        path.0.extend(tokens.iter().skip(path.0.len()).cloned().map(Step::Key));
        self.journal.record(&path, kind, pointer.origin, None, None);
        Err(missing(op, pointer, way.len()))
    }
}

/// The index that an element had before this patch's own inserts and removals; `None` if it inserted it.
fn index_at_start(own_shifts: &[(Path, usize, bool)], list: &Path, index: usize) -> Option<usize> {
    own_shifts.iter().rev().filter(|(path, ..)| path == list).try_fold(index, |index, (_, at, inserted)| match inserted
    {
        true if index == *at => None,
        true => Some(index - usize::from(index > *at)),
        false => Some(index.saturating_add(usize::from(index >= *at))),
    })
}

fn missing(op: &str, pointer: &Node, found: usize) -> PatchError {
    let reached: Vec<&str> = pointer.text().split('/').take(found + 2).collect();
    PatchErrorKind::NoSuchPlace { op: op.into(), pointer: pointer.text().into(), missing: reached.join("/").into() }
        .at(pointer.origin)
}
