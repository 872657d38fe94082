//! What has been compiled, by its source. Many CRDs, and many places in one, have the same rules and patterns.

use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

/// Past this, it starts afresh.
const MAX_ENTRIES: usize = 1_000;

type Slot<T> = Arc<OnceLock<Option<Arc<T>>>>;

pub struct Cache<T>(LazyLock<Mutex<FxHashMap<String, Slot<T>>>>);

impl<T> Cache<T> {
    pub const fn new() -> Self {
        Self(LazyLock::new(Mutex::default))
    }

    pub fn get(&self, source: &str, compile: fn(&str) -> Option<T>) -> Option<Arc<T>> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = slots.get(source).cloned().unwrap_or_else(|| {
            if slots.len() == MAX_ENTRIES {
                slots.clear();
            }
            slots.entry(source.to_owned()).or_default().clone()
        });
        drop(slots);
        slot.get_or_init(|| compile(source).map(Arc::new)).clone()
    }
}
