//! Finds the counts that one `replicas` entry gives and a later one overwrites.

use rustc_hash::FxHashMap;

use super::{Clash, Kind, Party, are_siblings};
use crate::patch::Write;
use crate::render::{Act, Layer, Role, Touch};
use crate::rules::Digest;
use crate::yaml::{Node, Origin, Path};

pub fn find(layer: &Layer) -> Vec<Clash<'_>> {
    let mut last_writes: FxHashMap<(usize, &Path), (&Act, &Write)> = FxHashMap::default();
    let mut clashes = Vec::new();
    for act in layer.acts.iter().filter(|act| act.author.role == Role::Replicas) {
        for touch in &act.touches {
            for write in &touch.edit.journal.writes {
                let Some((earlier_act, earlier)) = last_writes.insert((touch.slot, &write.path), (act, write)) else {
                    continue;
                };
                // A patch in between may have written another count.
                let is_lost = earlier.after == write.before && earlier.after != write.after;
                if is_lost && are_siblings(earlier_act, act) && !is_exception(earlier_act, act) {
                    clashes.push(clash(touch, party(earlier_act, earlier), party(act, write)));
                }
            }
        }
    }
    clashes
}

/// An entry for `web` reaches both `a-web` and `b-web`, which once had that name. One for `a-web` may follow it.
fn is_exception(first: &Act, second: &Act) -> bool {
    let is_member = |touch: &Touch| first.touches.iter().any(|member| member.slot == touch.slot);
    second.touches.len() < first.touches.len() && second.touches.iter().all(is_member)
}

fn party<'a>(act: &'a Act, write: &Write) -> Party<'a> {
    Party { act, entry: act.author.entry, origin: write.origin, path: write.path.clone(), value: write.after.clone() }
}

fn clash<'a>(touch: &'a Touch, first: Party<'a>, second: Party<'a>) -> Clash<'a> {
    let mut values = Digest::default();
    values.add([&Node::list(first.value.iter().chain(&second.value).cloned().collect(), Origin::NONE)]);
    Clash { kind: Kind::Conflict, resource: &touch.id, first, second, first_created: false, values }
}
