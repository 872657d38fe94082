//! Recognises a renamed folder by the objects in it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::baseline::ObjectId;
use crate::plan::stem;
use crate::source::paths;
use crate::yaml::Node;

/// An id that more folders than this hold tells none of them apart, and counting it would take quadratic time.
const MAX_HOLDERS: usize = 100;

pub struct Holder<'a> {
    pub path: &'a str,
    pub ids: FxHashSet<ObjectId>,
}

impl<'a> Holder<'a> {
    pub fn new(path: &'a str) -> Self {
        Self { path, ids: FxHashSet::default() }
    }

    pub fn add<'n>(&mut self, objects: impl Iterator<Item = &'n Node>) {
        self.ids.extend(objects.map(ObjectId::of).map(|id| stem(&id).unwrap_or(id)));
    }
}

/// The positions of the pairs in which each is the other's only match for most of its ids. Folders of one name are
/// tried among themselves first, since the overlays of one base often have all their ids in common.
pub fn pairs(old: &[Holder<'_>], new: &[Holder<'_>]) -> Vec<(usize, usize)> {
    let mut namesakes: FxHashMap<&str, [Vec<usize>; 2]> = FxHashMap::default();
    for (side, holders) in [old, new].into_iter().enumerate() {
        for (position, holder) in holders.iter().enumerate() {
            namesakes.entry(paths::file_name(holder.path)).or_default()[side].push(position);
        }
    }
    let mut found: Vec<(usize, usize)> =
        namesakes.values().flat_map(|[olds, news]| mutual_matches(old, olds, new, news)).collect();
    let (paired_old, paired_new): (FxHashSet<usize>, FxHashSet<usize>) = found.iter().copied().unzip();
    let olds: Vec<usize> = (0..old.len()).filter(|position| !paired_old.contains(position)).collect();
    let news: Vec<usize> = (0..new.len()).filter(|position| !paired_new.contains(position)).collect();
    found.extend(mutual_matches(old, &olds, new, &news));
    found.sort_unstable();
    found
}

fn mutual_matches(old: &[Holder<'_>], olds: &[usize], new: &[Holder<'_>], news: &[usize]) -> Vec<(usize, usize)> {
    let (forward, back) = (only_matches(old, olds, new, news), only_matches(new, news, old, olds));
    forward.into_iter().filter(|(from, to)| back.get(to) == Some(from)).collect()
}

/// For each of `froms`, the one of `tos` that has most of its ids, if there is exactly one.
fn only_matches(from: &[Holder<'_>], froms: &[usize], to: &[Holder<'_>], tos: &[usize]) -> FxHashMap<usize, usize> {
    let mut holders: FxHashMap<&ObjectId, Vec<usize>> = FxHashMap::default();
    for position in tos.iter().filter(|_| !froms.is_empty()) {
        for id in &to[*position].ids {
            holders.entry(id).or_default().push(*position);
        }
    }
    let mut matches = FxHashMap::default();
    for position in froms {
        let ids = &from[*position].ids;
        let mut shared: FxHashMap<usize, usize> = FxHashMap::default();
        for others in ids.iter().filter_map(|id| holders.get(id)).filter(|others| others.len() <= MAX_HOLDERS) {
            for other in others {
                *shared.entry(*other).or_default() += 1;
            }
        }
        shared.retain(|_, count| *count * 2 > ids.len());
        if let [only] = Vec::from_iter(shared.into_keys())[..] {
            matches.insert(*position, only);
        }
    }
    matches
}
