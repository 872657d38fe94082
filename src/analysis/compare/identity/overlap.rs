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
    ids: FxHashMap<ObjectId, &'a Node>,
}

impl<'a> Holder<'a> {
    pub fn new(path: &'a str) -> Self {
        Self { path, ids: FxHashMap::default() }
    }

    pub fn add(&mut self, objects: impl Iterator<Item = &'a Node>) {
        for object in objects {
            let id = ObjectId::of(object);
            self.ids.insert(stem(&id).unwrap_or(id), object);
        }
    }
}

/// The positions of the pairs in which each is the other's best match, and has most of its ids. Folders of one name are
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
    let (forward, back) = (best_matches(old, olds, new, news), best_matches(new, news, old, olds));
    forward.into_iter().filter(|(from, to)| back.get(to) == Some(from)).collect()
}

/// For each of `froms`, the one of `tos` that has most of its ids. Of several, it is the one with the most equal
/// objects, and then with the nearest name, if one stands out.
fn best_matches(from: &[Holder<'_>], froms: &[usize], to: &[Holder<'_>], tos: &[usize]) -> FxHashMap<usize, usize> {
    let mut holders: FxHashMap<&ObjectId, Vec<usize>> = FxHashMap::default();
    for position in tos.iter().filter(|_| !froms.is_empty()) {
        for id in to[*position].ids.keys() {
            holders.entry(id).or_default().push(*position);
        }
    }
    let mut matches = FxHashMap::default();
    for position in froms {
        let ids = &from[*position].ids;
        let mut shared: FxHashMap<usize, usize> = FxHashMap::default();
        for others in ids.keys().filter_map(|id| holders.get(id)).filter(|others| others.len() <= MAX_HOLDERS) {
            for other in others {
                *shared.entry(*other).or_default() += 1;
            }
        }
        shared.retain(|_, count| *count * 2 > ids.len());
        let own = &from[*position];
        let score = |other: &Holder<'_>| {
            let equal = ids.iter().filter(|(id, object)| other.ids.get(id) == Some(object)).count();
            (equal, (strsim::jaro_winkler(paths::file_name(own.path), paths::file_name(other.path)) * 100.0) as usize)
        };
        let mut ranked: Vec<_> = shared.into_keys().map(|other| (score(&to[other]), other)).collect();
        ranked.sort_unstable();
        match ranked[..] {
            [.., (second, _), (best, _)] if second == best => {}
            [.., (_, best)] => drop(matches.insert(*position, best)),
            [] => {}
        }
    }
    matches
}
