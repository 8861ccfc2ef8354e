//! Wake-ups that are handed to each thread together.
//!
//! Waking a task on another thread often switches to that thread at once. For a batch that would
//! be two switches an item, which cost as much as a light game's step.

use tokio::runtime::Handle;

pub(crate) struct ByThread<T>(Vec<(Handle, Vec<T>)>);

impl<T> Default for ByThread<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ByThread<T> {
    /// `home` runs the task that the item will wake.
    pub fn push(&mut self, home: &Handle, item: T) {
        match self.0.iter_mut().find(|(known, _)| known.id() == home.id()) {
            Some((_, items)) => items.push(item),
            None => self.0.push((home.clone(), vec![item])),
        }
    }

    /// Runs `deliver` on each thread, with that thread's items.
    pub fn hand_over<F>(&mut self, mut deliver: impl FnMut(Vec<T>) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        for (home, items) in self.0.drain(..) {
            home.spawn(deliver(items));
        }
    }
}
