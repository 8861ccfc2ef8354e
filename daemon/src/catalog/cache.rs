use std::{
    collections::{HashMap, VecDeque},
    hash::Hash,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;

/// Shares a value for as long as anyone holds it, and holds on to the last `RECENT` that were made.
pub(crate) struct Cache<K, V: ?Sized, const RECENT: usize>(Mutex<Entries<K, V>>);

struct Entries<K, V: ?Sized> {
    shared: HashMap<K, Weak<V>>,
    recent: VecDeque<Arc<V>>,
}

impl<K, V: ?Sized, const RECENT: usize> Default for Cache<K, V, RECENT> {
    fn default() -> Self {
        Self(Mutex::new(Entries { shared: HashMap::new(), recent: VecDeque::new() }))
    }
}

impl<K: Eq + Hash, V: ?Sized, const RECENT: usize> Cache<K, V, RECENT> {
    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        self.0.lock().shared.get(key)?.upgrade()
    }

    /// Lets go of the values that nobody else holds.
    pub fn forget_unused(&self) {
        self.0.lock().recent.clear();
    }

    /// When two callers make a value at once, both get the first.
    pub fn get_or_make<E>(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<Arc<V>, E>
    where
        V: Sized,
    {
        match self.get(&key) {
            Some(value) => Ok(value),
            None => Ok(self.share(key, Arc::new(make()?))),
        }
    }

    /// Gives the value that is shared under this key, which is `value` if there was none.
    pub fn share(&self, key: K, value: Arc<V>) -> Arc<V> {
        let mut entries = self.0.lock();
        if let Some(earlier) = entries.shared.get(&key).and_then(Weak::upgrade) {
            return earlier;
        }
        entries.recent.push_front(value.clone());
        entries.recent.truncate(RECENT);
        // Forgetting only when the map would grow keeps the cost constant.
        if entries.shared.len() == entries.shared.capacity() {
            entries.shared.retain(|_, value| value.strong_count() > 0);
        }
        entries.shared.insert(key, Arc::downgrade(&value));
        value
    }
}
