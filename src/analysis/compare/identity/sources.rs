//! Where several sources of one deployer have an object, the last one's is applied.

use rustc_hash::FxHashMap;

use super::slot::Slot;
use crate::baseline::{ObjectId, Stored};
use crate::gitops::DeployerId;

/// `slots` are those of one cluster.
pub(super) fn let_last_source_win(slots: &mut [&mut Slot<'_>]) {
    let mut by_deployer: FxHashMap<DeployerId, Vec<&mut Slot<'_>>> = FxHashMap::default();
    for slot in slots.iter_mut().filter(|slot| slot.is_compared) {
        if let Some(deployer) = slot.deployer() {
            by_deployer.entry(deployer.clone()).or_default().push(slot);
        }
    }
    for mut sources in by_deployer.into_values().filter(|sources| sources.len() > 1) {
        sources.sort_by_key(|slot| slot.placement().and_then(|at| Some(at.deployed_by.as_ref()?.ordinal)));
        let mut applied: FxHashMap<ObjectId, (usize, Stored)> = FxHashMap::default();
        let mut winners: FxHashMap<ObjectId, usize> = FxHashMap::default();
        for (position, slot) in sources.iter().enumerate() {
            let had = slot.kept.iter().chain(&slot.left);
            applied.extend(had.map(|(id, stored)| (id.clone(), (position, stored.clone()))));
            winners.extend(slot.has.iter().map(|id| (id.clone(), position)));
        }
        for (position, slot) in sources.into_iter().enumerate() {
            slot.left.retain(|(id, _)| !winners.contains_key(id) && applied[id].0 == position);
            for id in slot.has.clone() {
                match applied.get(&id) {
                    _ if winners[&id] != position => drop(slot.overridden.insert(id)),
                    Some((owner, stored)) if *owner != position => {
                        slot.kept.retain(|(own, _)| *own != id);
                        slot.joined.retain(|own| *own != id);
                        slot.receive(&id, stored);
                    }
                    _ => {}
                }
            }
            slot.joined.retain(|id| !slot.overridden.contains(id));
        }
    }
}
