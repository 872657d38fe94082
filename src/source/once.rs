//! A cache that threads share.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;

/// Computes each key's value once. A thread that asks for a value under way waits for it.
pub struct OnceMap<K, V>(RwLock<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for OnceMap<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Hash + Eq, V: Clone> OnceMap<K, V> {
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(key)?.get().cloned()
    }

    pub fn keys_where(&self, test: impl Fn(&V) -> bool) -> Vec<K>
    where
        K: Clone,
    {
        let map = self.0.read().unwrap_or_else(PoisonError::into_inner);
        map.iter().filter(|(_, cell)| cell.get().is_some_and(&test)).map(|(key, _)| key.clone()).collect()
    }

    pub fn get_or_init<Q>(&self, key: &Q, compute: impl FnOnce() -> V) -> V
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
    {
        self.get(key).unwrap_or_else(|| {
            let cell =
                self.0.write().unwrap_or_else(PoisonError::into_inner).entry(key.to_owned()).or_default().clone();
            cell.get_or_init(compute).clone()
        })
    }
}
