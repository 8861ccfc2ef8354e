use std::{
    collections::{HashMap, VecDeque},
    hash::Hash,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;

/// Shares a value for as long as anyone holds it, and holds on to the last `RECENT` that were made.
pub(super) struct Cache<K, V, const RECENT: usize>(Mutex<Entries<K, V>>);

struct Entries<K, V> {
    shared: HashMap<K, Weak<V>>,
    recent: VecDeque<Arc<V>>,
}

impl<K, V, const RECENT: usize> Default for Cache<K, V, RECENT> {
    fn default() -> Self {
        Self(Mutex::new(Entries { shared: HashMap::new(), recent: VecDeque::new() }))
    }
}

impl<K: Eq + Hash, V, const RECENT: usize> Cache<K, V, RECENT> {
    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        self.0.lock().shared.get(key)?.upgrade()
    }

    /// Lets go of the values that nobody else holds.
    pub fn forget_unused(&self) {
        self.0.lock().recent.clear();
    }

    /// When two callers make a value at once, both get the first.
    pub fn get_or_make<E>(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<Arc<V>, E> {
        if let Some(value) = self.get(&key) {
            return Ok(value);
        }
        let value = Arc::new(make()?);
        let mut entries = self.0.lock();
        if let Some(earlier) = entries.shared.get(&key).and_then(Weak::upgrade) {
            return Ok(earlier);
        }
        if entries.recent.len() == RECENT {
            entries.recent.pop_front();
        }
        entries.recent.push_back(value.clone());
        entries.shared.retain(|_, value| value.strong_count() > 0);
        entries.shared.insert(key, Arc::downgrade(&value));
        Ok(value)
    }
}
