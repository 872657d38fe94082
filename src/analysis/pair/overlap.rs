//! Recognises a renamed folder by the objects in it.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::baseline::ObjectId;
use crate::plan::stem;
use crate::source::paths;
use crate::yaml::Node;

/// An id or a value that more folders than this hold tells none of them apart, and counting it would take quadratic time.
const MAX_HOLDERS: usize = 100;

pub struct Holder<'a> {
    pub path: &'a str,
    ids: FxHashMap<ObjectId, &'a Node>,
    /// A hash of each scalar with its object's id. The overlays of one base have the same ids, and differ in these.
    values: FxHashSet<u64>,
}

impl<'a> Holder<'a> {
    pub fn new(path: &'a str) -> Self {
        Self { path, ids: FxHashMap::default(), values: FxHashSet::default() }
    }

    pub fn add(&mut self, objects: impl Iterator<Item = &'a Node>) {
        for object in objects {
            let id = ObjectId::of(object);
            let id = stem(&id).unwrap_or(id);
            let seed = FxBuildHasher.hash_one(&id);
            object.walk(&mut |node| {
                self.values.insert(FxBuildHasher.hash_one((seed, node.text())));
            });
            self.ids.insert(id, object);
        }
    }

    fn is_mostly_in(&self, has: impl Fn(&ObjectId) -> bool) -> bool {
        self.ids.keys().filter(|id| has(id)).count() * 2 > self.ids.len()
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

/// The paths of the folders that have no pair, though the other side's unpaired ones have most of their ids.
pub fn unclear<'a>(old: &[Holder<'a>], new: &[Holder<'a>], pairs: &[(usize, usize)]) -> Vec<&'a str> {
    let (paired_old, paired_new): (FxHashSet<usize>, FxHashSet<usize>) = pairs.iter().copied().unzip();
    let [old, new] = [(old, paired_old), (new, paired_new)].map(|(holders, paired)| {
        Vec::from_iter(holders.iter().enumerate().filter(|(at, _)| !paired.contains(at)).map(|(_, holder)| holder))
    });
    let alike = |side: &[&Holder<'a>], other: &[&Holder<'a>]| {
        let ids: FxHashSet<&ObjectId> = other.iter().flat_map(|holder| holder.ids.keys()).collect();
        Vec::from_iter(side.iter().filter(|it| it.is_mostly_in(|id| ids.contains(id))).map(|holder| holder.path))
    };
    let (gone, added) = (alike(&old, &new), alike(&new, &old));
    if gone.is_empty() || added.is_empty() { Vec::new() } else { [gone, added].concat() }
}

/// Who holds each of some things, if few do.
struct Index<K>(FxHashMap<K, Vec<usize>>);

impl<K: Hash + Eq> Index<K> {
    fn new(held: impl Iterator<Item = (K, usize)>) -> Self {
        let mut holders: FxHashMap<K, Vec<usize>> = FxHashMap::default();
        for (key, holder) in held {
            holders.entry(key).or_default().push(holder);
        }
        holders.retain(|_, all| all.len() <= MAX_HOLDERS);
        Self(holders)
    }

    /// How many of `keys` each holder has.
    fn counts(&self, keys: impl Iterator<Item = K>) -> FxHashMap<usize, usize> {
        let mut counts = FxHashMap::default();
        for holder in keys.filter_map(|key| self.0.get(&key)).flatten() {
            *counts.entry(*holder).or_default() += 1;
        }
        counts
    }
}

/// For each of `froms`, the one of `tos` that has most of its ids. Of several, it is the one with the most equal
/// objects, then with the most equal values, and then with the nearest name, if one stands out.
fn best_matches(from: &[Holder<'_>], froms: &[usize], to: &[Holder<'_>], tos: &[usize]) -> FxHashMap<usize, usize> {
    let mut matches = FxHashMap::default();
    if froms.is_empty() {
        return matches;
    }
    let by_id = Index::new(tos.iter().flat_map(|at| to[*at].ids.keys().map(|id| (id, *at))));
    let by_value = Index::new(tos.iter().flat_map(|at| to[*at].values.iter().map(|value| (*value, *at))));
    for position in froms {
        let own = &from[*position];
        let values = by_value.counts(own.values.iter().copied());
        let mut candidates: FxHashSet<usize> = by_id.counts(own.ids.keys()).into_keys().collect();
        let most = values.values().max();
        candidates.extend(values.iter().filter(|(_, count)| Some(*count) == most).map(|(other, _)| *other));
        candidates.retain(|other| own.is_mostly_in(|id| to[*other].ids.contains_key(id)));
        let score = |other: usize| {
            let equal = own.ids.iter().filter(|(id, object)| to[other].ids.get(id) == Some(object)).count();
            let nearness = strsim::jaro_winkler(paths::file_name(own.path), paths::file_name(to[other].path));
            (equal, values.get(&other).copied(), (nearness * 100.0) as usize)
        };
        let mut ranked: Vec<_> = candidates.into_iter().map(|other| (score(other), other)).collect();
        ranked.sort_unstable();
        match ranked[..] {
            [.., (second, _), (best, _)] if second == best => {}
            [.., (_, best)] => drop(matches.insert(*position, best)),
            [] => {}
        }
    }
    matches
}
