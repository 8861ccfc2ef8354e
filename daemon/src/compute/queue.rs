//! Waiting work, given out to each principal in turn, and within a principal to each owner in turn.

use std::{
    collections::{HashMap, VecDeque},
    hash::Hash,
};

use framestep_types::ContentHash;

use crate::{Owner, Principal};

/// A queue for each key that has anything waiting.
struct Turns<K, Q> {
    order: VecDeque<K>,
    queues: HashMap<K, Q>,
}

impl<K, Q> Default for Turns<K, Q> {
    fn default() -> Self {
        Self { order: VecDeque::new(), queues: HashMap::new() }
    }
}

impl<K: Clone + Eq + Hash, Q: Default> Turns<K, Q> {
    /// The caller must add to it.
    fn queue_of(&mut self, key: &K) -> &mut Q {
        self.queues.entry(key.clone()).or_insert_with(|| {
            self.order.push_back(key.clone());
            Q::default()
        })
    }

    /// `take` gives an item of the queue whose turn it is, and whether that leaves the queue empty.
    /// So does this.
    fn take_turn<T>(
        &mut self,
        take: impl FnOnce(&mut Q) -> Option<(T, bool)>,
    ) -> Option<(T, bool)> {
        let key = self.order.pop_front()?;
        let (item, is_empty) = take(self.queues.get_mut(&key)?)?;
        if is_empty {
            self.queues.remove(&key);
        } else {
            self.order.push_back(key);
        }
        Some((item, self.order.is_empty()))
    }
}

pub(super) struct FairQueue<T> {
    principals: Turns<Principal, Turns<ContentHash, VecDeque<(Owner, T)>>>,
    pub stopped: bool,
}

impl<T> Default for FairQueue<T> {
    fn default() -> Self {
        Self { principals: Turns::default(), stopped: false }
    }
}

impl<T> FairQueue<T> {
    pub fn has(&self, owner: &Owner) -> bool {
        let owners = self.principals.queues.get(&owner.principal);
        owners.is_some_and(|owners| owners.queues.contains_key(&owner.hash))
    }

    pub fn push(&mut self, owner: Owner, work: T) {
        self.principals.queue_of(&owner.principal).queue_of(&owner.hash).push_back((owner, work));
    }

    pub fn pop(&mut self) -> Option<(Owner, T)> {
        let oldest = |work: &mut VecDeque<_>| Some((work.pop_front()?, work.is_empty()));
        Some(self.principals.take_turn(|owners| owners.take_turn(oldest))?.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owner(principal: &str, key: usize) -> Owner {
        Owner { principal: principal.into(), hash: ContentHash::of(&key.to_be_bytes()) }
    }

    /// How many turns go by before that of work which is queued behind all the crowd's.
    fn turns_waited(crowd: impl Iterator<Item = Owner>, modest: Owner) -> usize {
        let mut queue = FairQueue::default();
        for owner in crowd {
            queue.push(owner, false);
        }
        queue.push(modest, true);
        let order: Vec<_> = std::iter::from_fn(|| queue.pop()).collect();
        assert_eq!(order.len(), 1001);
        order.iter().position(|(_, is_modest)| *is_modest).unwrap()
    }

    #[test]
    fn an_owner_with_little_work_waits_one_turn_behind_an_owner_with_much() {
        assert_eq!(turns_waited((0..1000).map(|_| owner("lab", 0)), owner("lab", 1)), 1);
    }

    #[test]
    fn a_principal_gets_no_more_turns_for_having_more_owners() {
        assert_eq!(turns_waited((0..1000).map(|key| owner("farm", key % 200)), owner("lab", 0)), 1);
    }
}
