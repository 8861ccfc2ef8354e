//! Waiting work, given out to each owner in turn.

use std::collections::{HashMap, VecDeque, hash_map::Entry};

use framestep_types::ContentHash;

pub(super) struct FairQueue<T> {
    /// The owners that have work waiting, each once.
    turns: VecDeque<ContentHash>,
    waiting: HashMap<ContentHash, VecDeque<T>>,
    pub stopped: bool,
}

impl<T> Default for FairQueue<T> {
    fn default() -> Self {
        Self { turns: VecDeque::new(), waiting: HashMap::new(), stopped: false }
    }
}

impl<T> FairQueue<T> {
    pub fn has(&self, owner: ContentHash) -> bool {
        self.waiting.contains_key(&owner)
    }

    pub fn push(&mut self, owner: ContentHash, work: T) {
        let owners_work = self.waiting.entry(owner).or_default();
        if owners_work.is_empty() {
            self.turns.push_back(owner);
        }
        owners_work.push_back(work);
    }

    pub fn pop(&mut self) -> Option<(ContentHash, T)> {
        let owner = self.turns.pop_front()?;
        let Entry::Occupied(mut owners_work) = self.waiting.entry(owner) else { return None };
        let work = owners_work.get_mut().pop_front()?;
        if owners_work.get().is_empty() {
            owners_work.remove();
        } else {
            self.turns.push_back(owner);
        }
        Some((owner, work))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_owner_with_little_work_waits_one_turn_behind_an_owner_with_much() {
        let (greedy, modest) = (ContentHash::of(b"greedy"), ContentHash::of(b"modest"));
        let mut queue = FairQueue::default();
        for owner in [greedy; 1000].into_iter().chain([modest]) {
            queue.push(owner, ());
        }
        let order: Vec<_> = std::iter::from_fn(|| queue.pop()).map(|(owner, _)| owner).collect();
        assert_eq!((order.len(), &order[..3]), (1001, &[greedy, modest, greedy][..]));
    }
}
