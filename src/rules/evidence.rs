//! What several targets say together about the diagnostics that one cannot settle alone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Condition;
use super::{LintResult, Usage};
use crate::yaml::Origin;

/// It covers only the places that it was asked about, so a run without findings pays next to nothing.
#[derive(Default)]
pub struct Evidence {
    surviving: FxHashSet<Origin>,
    /// By value, then by layer.
    pins: FxHashMap<Origin, FxHashMap<u64, Pinners>>,
    /// How many targets hold each layer.
    layer_users: FxHashMap<u64, usize>,
    patches: FxHashMap<Origin, PatchUse>,
}

/// The targets that hold one layer and pin one value.
#[derive(Default)]
struct Pinners {
    targets: usize,
    overlays: FxHashSet<Origin>,
}

#[derive(Default)]
struct PatchUse {
    entries: FxHashSet<Origin>,
    targets: usize,
}

impl Evidence {
    /// `asked` are the values and patches that will be asked about.
    pub fn new<'a>(results: impl Iterator<Item = &'a LintResult>, asked: &FxHashSet<Origin>) -> Self {
        let mut evidence = Self::default();
        if !asked.is_empty() {
            results.for_each(|result| evidence.add(&result.usage, asked));
        }
        evidence
    }

    /// The places that the diagnostics of these targets depend on.
    pub fn questions<'a>(results: impl Iterator<Item = &'a LintResult>) -> FxHashSet<Origin> {
        let mut asked = FxHashSet::default();
        for diagnostic in results.flat_map(|result| &result.diagnostics) {
            for condition in &diagnostic.conditions {
                match condition {
                    Condition::LostEverywhere(value) => asked.extend([value]),
                    Condition::Constant(values) => asked.extend(values),
                    Condition::Unexplained(_) | Condition::UselessEverywhere(_) => {}
                }
            }
            asked.extend(diagnostic.patch_edits.iter().map(|edit| edit.patch));
        }
        asked
    }

    fn add(&mut self, usage: &Usage, asked: &FxHashSet<Origin>) {
        self.surviving.extend(usage.surviving.iter().filter(|value| asked.contains(value)));
        let layers: FxHashSet<u64> = usage.layers.iter().map(|layer| layer.id).collect();
        for layer in &layers {
            *self.layer_users.entry(*layer).or_default() += 1;
        }
        let mut counted = FxHashSet::default();
        for pin in usage.pins().filter(|pin| asked.contains(&pin.value)) {
            // Two patches of one target are one overlay.
            if !counted.insert(pin.value) {
                continue;
            }
            for layer in &layers {
                let pinners = self.pins.entry(pin.value).or_default().entry(*layer).or_default();
                pinners.targets += 1;
                pinners.overlays.insert(pin.overlay);
            }
        }
        counted.clear();
        for listing in usage.listings().filter(|listing| asked.contains(&listing.patch)) {
            let known = self.patches.entry(listing.patch).or_default();
            known.entries.insert(listing.entry);
            known.targets += usize::from(counted.insert(listing.patch));
        }
    }

    /// Whether a value that a component writes reaches the output of some target.
    pub fn survives(&self, value: Origin) -> bool {
        self.surviving.contains(&value)
    }

    /// Whether two or more overlays restate `value`, and no target on their base goes without.
    pub fn is_pinned_by_all(&self, others: &Self, value: Origin) -> bool {
        let both = [self, others];
        let pins = || both.iter().filter_map(|evidence| evidence.pins.get(&value));
        let is_unanimous = |layer: &u64| {
            let pinners = || pins().filter_map(|by_layer| by_layer.get(layer));
            let users: usize = both.iter().filter_map(|evidence| evidence.layer_users.get(layer)).sum();
            let mut overlays = pinners().flat_map(|pinners| &pinners.overlays);
            let first = overlays.next();
            overlays.any(|other| Some(other) != first) && pinners().map(|it| it.targets).sum::<usize>() == users
        };
        pins().flat_map(|by_layer| by_layer.keys()).any(is_unanimous)
    }

    /// Whether any entry but this one lists a patch.
    pub fn has_other_entry(&self, patch: Origin, entry: Origin) -> bool {
        self.patches.get(&patch).is_some_and(|known| known.entries.iter().any(|other| *other != entry))
    }

    /// How many targets apply a patch.
    pub fn targets_of(&self, patch: Origin) -> usize {
        self.patches.get(&patch).map_or(0, |known| known.targets)
    }
}
