//! Finds the writes that a later write undid, in one pass over a layer's log.
//!
//! Each value that a patch wrote is known by its origin, so an overwritten value names its own author,
//! wherever indices and renames have moved it. Deletes leave no value, and are known by their paths.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::generated::is_kept_when_decoded;
use super::{Clash, Kind, Party, are_rivals, are_siblings, deletes_resource, is_exception, writes_of};
use crate::patch::{DIRECTIVE, Remark, Write, WriteKind};
use crate::render::{Act, Layer, Role, Touch};
use crate::rules::Digest;
use crate::rules::index_shift::Shift;
use crate::rules::linter::explained_paths;
use crate::rules::support::losses::{Fate, compare, restates};
use crate::rules::support::placeholder::filled;
use crate::schema::kustomize::{PatchSchema, Shape};
use crate::yaml::{Node, Origin, Path, Step, Text};

/// One write of a patch or generator, as the later ones meet it.
#[derive(Clone)]
struct Claim<'a> {
    act: &'a Act,
    touch: &'a Touch,
    write: Cow<'a, Write>,
}

/// The claims on one value: who wrote it last, and who had written the same before.
struct Link {
    claim: usize,
    earlier: Option<usize>,
}

/// The deletes at a place, and those below it.
type Deletes = (Vec<usize>, Vec<usize>);

#[derive(Default)]
struct Analysis<'a> {
    claims: Vec<Claim<'a>>,
    links: Vec<Link>,
    owners: FxHashMap<(usize, Origin), usize>,
    /// The last write of a whole list to each place.
    lists: FxHashMap<(usize, Path), usize>,
    deletes: FxHashMap<usize, FxHashMap<Vec<Step>, Deletes>>,
    partial: bool,
    /// The position in `clashes` of each cause.
    reported: FxHashMap<(Kind, usize, Origin, Origin), usize>,
    clashes: Vec<Clash<'a>>,
}

pub fn find<'a>(layer: &'a Layer, shifts: &[Shift<'a>]) -> Vec<Clash<'a>> {
    if layer.acts.len() < 2 {
        return Vec::new();
    }
    let mut shifted: FxHashMap<*const Touch, Vec<Path>> = FxHashMap::default();
    shifts.iter().for_each(|shift| shifted.entry(shift.touch).or_default().push(shift.list.clone()));
    let mut analysis = Analysis { partial: layer.partial, ..Analysis::default() };
    for act in &layer.acts {
        for touch in &act.touches {
            let mut explained = if act.author.role.is_patch() { explained_paths(act, touch) } else { Vec::new() };
            explained.extend(shifted.remove(&std::ptr::from_ref(touch)).into_iter().flatten());
            let writes = match writes_of(&touch.edit) {
                Cow::Borrowed(logged) => net_writes(logged),
                Cow::Owned(by_key) => by_key.into_iter().map(Cow::Owned).collect(),
            };
            for write in writes {
                if write.origin.is_known() && !explained.iter().any(|place| write.path.0.starts_with(&place.0)) {
                    analysis.meet(touch.slot, Claim { act, touch, write });
                }
            }
        }
        act.selection.iter().flat_map(|selection| &selection.deleted).for_each(|slot| analysis.miss(*slot, act));
    }
    analysis.clashes
}

/// Whether its writes are claims. A transformer only overwrites them. `images` and `replicas` have their own searches.
fn makes_claims(act: &Act) -> bool {
    act.author.role.is_patch() || matches!(act.author.role, Role::Generator { .. })
}

/// A patch's writes, with a `remove` and a later `add` of the same place as the one replacement that they are.
fn net_writes(writes: &[Write]) -> Vec<Cow<'_, Write>> {
    let mut net: Vec<Option<Cow<'_, Write>>> = Vec::with_capacity(writes.len());
    let mut removed: FxHashMap<&Path, usize> = FxHashMap::default();
    for write in writes {
        let earlier =
            write.after.as_ref().and_then(|_| removed.remove(&write.path)).and_then(|position| net[position].take());
        if write.kind == WriteKind::Delete && write.before.is_some() {
            removed.insert(&write.path, net.len());
        }
        net.push(Some(earlier.map_or(Cow::Borrowed(write), |earlier| {
            let kind =
                if write.after.as_ref().is_some_and(Node::is_scalar) { WriteKind::Set } else { WriteKind::Replace };
            Cow::Owned(Write { kind, before: earlier.before.clone(), ..write.clone() })
        })));
    }
    net.into_iter().flatten().collect()
}

/// Whether a later list keeps all that an earlier write of the whole list meant: its elements in their
/// order, and the absence of those that it took out.
fn honours(later: &Node, earlier: &Write) -> bool {
    let Some(list) = &earlier.after else { return true };
    let list = filled(list, later).unwrap_or_else(|| list.clone());
    let (old, wanted) = (earlier.before.as_ref().map_or(&[][..], Node::items), list.items());
    let mut rest = later.items().iter();
    wanted.iter().all(|element| rest.any(|item| restates(item, element)))
        && !old.iter().any(|element| !wanted.contains(element) && later.items().contains(element))
}

/// The element that an insert repeats the merge key of, unless the same patch deletes one of the two.
fn repeated_element<'a>(touch: &'a Touch, write: &Write) -> Option<&'a Node> {
    let journal = &touch.edit.journal;
    let earlier = journal.remarks.iter().find_map(|remark| match remark {
        Remark::Repeat { origin, earlier, .. } if *origin == write.origin => Some(earlier),
        _ => None,
    })?;
    let is_undone = journal.writes.iter().any(|other| other.kind == WriteKind::Delete && other.path == write.path);
    (!is_undone).then_some(earlier)
}

/// What a patch brings into a stand-in only to reach something else: the keys of elements, and maps that held
/// nothing but deletes. The real resource may well have had them.
fn scaffolding(resource: &Node, write: &Write) -> FxHashSet<Origin> {
    fn collect(node: &Node, shape: Shape<'_>, keys: &[Text], origins: &mut FxHashSet<Origin>) {
        origins.extend(keys.iter().filter_map(|key| node.get(key)).map(|key| key.origin));
        origins.extend((node.is_blank() && (node.is_map() || shape.merge_keys().is_some())).then_some(node.origin));
        node.entries().iter().for_each(|entry| collect(&entry.value, shape.field(&entry.key), &[], origins));
        if let Some(keys) = shape.merge_keys() {
            node.items().iter().for_each(|element| collect(element, shape.items(), keys, origins));
        }
    }
    let start = (PatchSchema::builtin().shape_of(resource), &[][..]);
    let (shape, keys) = write.path.0.iter().fold(start, |(shape, _), step| match step {
        Step::Key(key) => (shape.field(key), &[][..]),
        Step::Item(_) => (shape.items(), shape.merge_keys().unwrap_or_default()),
    });
    let mut origins = FxHashSet::default();
    write.after.iter().filter(|_| write.before.is_none()).for_each(|after| collect(after, shape, keys, &mut origins));
    origins
}

impl<'a> Analysis<'a> {
    fn meet(&mut self, slot: usize, claim: Claim<'a>) {
        let number = self.claims.len();
        self.claims.push(claim.clone());
        let (write, is_claim) = (&*claim.write, makes_claims(claim.act));
        if is_claim {
            self.meet_deletes(slot, number);
        }
        let mut kept = FxHashMap::default();
        let before = match write.kind {
            WriteKind::Move => None,
            WriteKind::Insert => repeated_element(claim.touch, write),
            _ => write.before.as_ref(),
        };
        if let Some(before) = before {
            let rival_list = self.lists.get(&(slot, write.path.clone())).copied().filter(|_| before.is_list());
            if let Some((first, list)) =
                rival_list.zip(write.after.as_ref().filter(|after| after.is_list() && is_claim))
                && !honours(list, &self.claims[first].write)
            {
                let kind = if write.kind == WriteKind::Set { Kind::Conflict } else { Kind::Replace };
                self.report(kind, slot, self.party(first), self.party(number), number, false);
            }
            // A placeholder that gets its value is not lost. In a repeated element it would stay.
            let may_fill = is_claim && write.kind != WriteKind::Insert && !self.owners.is_empty();
            let filled = write.after.as_ref().filter(|_| may_fill).and_then(|after| filled(before, after));
            let before = filled.as_ref().unwrap_or(before);
            let is_encoded = write.path.starts_with_keys(&["binaryData"])
                || claim.touch.id.kind == "Secret" && write.path.starts_with_keys(&["data"]);
            compare(before, write.after.as_ref(), &mut Vec::new(), &mut |below, fate| match fate {
                Fate::Kept { was, now } if filled.is_some() && was.origin == now.origin => {}
                Fate::Kept { was, now } => drop(kept.insert(now.origin, self.owners.get(&(slot, was.origin)).copied())),
                Fate::Lost { was, now: Some(now) }
                    if is_encoded && was.is_scalar() && is_kept_when_decoded(was, now) => {}
                Fate::Lost { was, now } => self.meet_loss(slot, number, below, was, now),
            });
        }
        if is_claim {
            self.register(slot, number, &kept);
        }
    }

    fn party(&self, claim: usize) -> Party<'a> {
        let Claim { act, write, .. } = &self.claims[claim];
        Party {
            act,
            entry: act.author.entry,
            origin: write.origin,
            path: write.path.clone(),
            value: write.after.clone(),
        }
    }

    fn report(
        &mut self,
        kind: Kind,
        slot: usize,
        first: Party<'a>,
        second: Party<'a>,
        claim: usize,
        first_created: bool,
    ) {
        let is_clash = match kind {
            Kind::Masked => first.act.author.role.is_patch() && std::ptr::eq(&*first.act.scope, &*second.act.scope),
            _ => are_rivals(first.act, second.act),
        };
        // One delete or replacement is one cause, however much of the other patch it meets.
        let cause = match kind {
            Kind::DeleteThenEdit => (first.origin, second.act.author.body),
            _ => (first.act.author.body, second.origin),
        };
        if !is_clash || is_exception(first.act, second.act) {
            return;
        }
        let position = *self.reported.entry((kind, slot, cause.0, cause.1)).or_insert(self.clashes.len());
        let mut values = self.clashes.get(position).map(|clash| clash.values).unwrap_or_default();
        // The two together, so that swapping them is a change. What else a replacement holds is not at stake.
        let pair = first.value.iter().chain(second.value.iter().filter(|_| kind != Kind::Replace));
        values.add([&Node::list(pair.cloned().collect(), Origin::NONE)]);
        match self.clashes.get_mut(position) {
            Some(clash) => clash.values = values,
            None => {
                let resource = &self.claims[claim].touch.id;
                self.clashes.push(Clash { kind, resource, first, second, first_created, values });
            }
        }
    }

    fn meet_loss(&mut self, slot: usize, number: usize, below: &[Step], lost: &Node, now: Option<&Node>) {
        let mut owned = Vec::new();
        lost.walk(&mut |node| {
            owned.extend(
                self.owners
                    .get(&(slot, node.origin))
                    .filter(|_| node.is_scalar() || node.is_blank())
                    .map(|link| (node, *link)),
            )
        });
        for (value, link) in owned {
            let claims: Vec<usize> = std::iter::successors(Some(link), |link| self.links[*link].earlier)
                .map(|link| self.links[link].claim)
                .collect();
            let second = &self.claims[number];
            let kind = match second.write.kind {
                _ if !makes_claims(second.act) => Kind::Masked,
                WriteKind::Delete => Kind::EditThenDelete,
                WriteKind::Replace => Kind::Replace,
                WriteKind::Insert => Kind::Repeat,
                _ => Kind::Conflict,
            };
            // Of those who wrote the same value, the last one with a grievance speaks for all.
            for first in claims {
                let reported = self.clashes.len();
                let (mut earlier, mut later) = (self.party(first), self.party(number));
                let first_created = self.claims[first].write.before.is_none();
                if later.path.0.len() + below.len() > earlier.path.0.len()
                    || earlier.value.as_ref().is_some_and(Node::is_scalar)
                {
                    let is_whole = std::ptr::eq(value, lost);
                    earlier.origin = value.origin;
                    if later.path.0.len() + below.len() > earlier.path.0.len() {
                        earlier.path = Path([&later.path.0, below].concat());
                    }
                    earlier.value = Some(
                        if is_whole || earlier.value.as_ref().is_some_and(Node::is_scalar) { value } else { lost }
                            .clone(),
                    );
                    if matches!(kind, Kind::Conflict | Kind::Repeat) && is_whole && now.is_some() {
                        (later.path, later.value) = (earlier.path.clone(), now.cloned());
                    }
                }
                self.report(kind, slot, earlier, later, number, first_created);
                if self.clashes.len() > reported {
                    break;
                }
            }
        }
    }

    fn meet_deletes(&mut self, slot: usize, number: usize) {
        let (Some(deletes), write) = (self.deletes.get(&slot), &self.claims[number].write) else { return };
        let steps = &write.path.0;
        let above = (0..=steps.len()).filter_map(|length| deletes.get(&steps[..length])).flat_map(|(at, _)| at);
        let brought_back = |first: &&usize| {
            let rest = &self.claims[**first].write.path.0[steps.len()..];
            write.after.as_ref().and_then(|after| after.follow(rest)).is_some_and(|value| !value.is_null())
        };
        let below = deletes.get(steps).into_iter().flat_map(|(_, below)| below).filter(brought_back);
        let met: Vec<usize> = above.chain(below).copied().collect();
        let (kind, found_nothing) = (write.kind, write.before.is_none());
        for first in met {
            let was_there = self.claims[first].write.before.is_some() || self.partial;
            match kind {
                WriteKind::Delete if was_there && (found_nothing || self.partial) => {
                    self.report(Kind::DoubleDelete, slot, self.party(first), self.party(number), number, false);
                }
                WriteKind::Delete => {}
                // A generator that drops keys brings none back.
                WriteKind::Replace if self.claims[number].write.after.is_none() => {}
                // What is written next to a null, into a map that the same patch makes, is not brought back.
                _ if self.claims[number].write.after.as_ref().is_some_and(Node::is_null) => {}
                _ => self.report(Kind::DeleteThenEdit, slot, self.party(first), self.party(number), number, false),
            }
        }
    }

    /// `act` selects nothing, but would have selected the resource that was in `slot`.
    fn miss(&mut self, slot: usize, act: &'a Act) {
        let deleter = self.deletes.get(&slot).and_then(|deletes| deletes.get(&[][..])?.0.first().copied());
        let Some(first) = deleter.filter(|first| are_siblings(self.claims[*first].act, act)) else { return };
        let selection = act.selection.as_ref();
        let directive =
            selection.and_then(|selection| selection.values.first()?.get(DIRECTIVE)).filter(|_| deletes_resource(act));
        let (kind, origin) = directive
            .map_or((Kind::DeleteThenEdit, act.author.body), |directive| (Kind::DoubleDelete, directive.origin));
        let second = Party { act, entry: act.author.entry, origin, path: Path::default(), value: None };
        let mut values = Digest::default();
        values.add(selection.into_iter().flat_map(|selection| &selection.values));
        self.clashes.push(Clash {
            kind,
            resource: &self.claims[first].touch.id,
            first: self.party(first),
            second,
            first_created: false,
            values,
        });
    }

    fn register(&mut self, slot: usize, number: usize, kept: &FxHashMap<Origin, Option<usize>>) {
        let write = self.claims[number].write.clone();
        if write.kind == WriteKind::Delete {
            let deletes = self.deletes.entry(slot).or_default();
            deletes.entry(write.path.0.clone()).or_default().0.push(number);
            (0..write.path.0.len())
                .for_each(|length| deletes.entry(write.path.0[..length].to_vec()).or_default().1.push(number));
        }
        let Some(after) = &write.after else { return };
        if after.is_list() && write.before.is_some() {
            self.lists.insert((slot, write.path.clone()), number);
        }
        let scaffolding =
            if self.partial { scaffolding(&self.claims[number].touch.start, &write) } else { FxHashSet::default() };
        after.walk(&mut |node| match kept.get(&node.origin) {
            _ if !node.is_scalar() && !node.is_blank() || scaffolding.contains(&node.origin) => {}
            // A value that only comes along with the rest of a list or map is nobody's wish but its first author's.
            Some(earlier) if !after.is_scalar() => self.owners.extend(earlier.map(|link| ((slot, node.origin), link))),
            earlier => {
                self.links.push(Link { claim: number, earlier: earlier.copied().flatten() });
                self.owners.insert((slot, node.origin), self.links.len() - 1);
            }
        });
    }
}
