//! Something that the whole node has a limited amount of, and who holds how much of it.
//!
//! One owner may hold three quarters and one principal seven eighths, so that some is always left
//! for a neighbour. A further sixteenth is for the principal's owners who want little, since without
//! tokens all neighbours are of one principal. Whoever holds nothing else may pass those shares, and
//! what is alone on the node may pass the limit, so that its size does not keep it out for ever.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::{
    access::{Owner, Principal},
    refusal::{Refusal, Result},
};

pub(crate) struct Budget {
    name: &'static str,
    limit: u64,
    /// Completes the sentence "too many ...".
    what: &'static str,
    held: Mutex<Held>,
    freed: Notify,
}

#[derive(Default)]
struct Held {
    node: u64,
    principals: HashMap<Principal, u64>,
    owners: HashMap<Owner, u64>,
}

/// A part of a budget, given back on drop.
pub(crate) struct Charge {
    budget: Arc<Budget>,
    owner: Owner,
    /// Changes only under the budget's lock.
    amount: AtomicU64,
}

impl Budget {
    pub fn new(name: &'static str, limit: u64, what: &'static str) -> Arc<Self> {
        Arc::new(Self { name, limit, what, held: Mutex::default(), freed: Notify::new() })
    }

    /// A charge of nothing, which can grow.
    pub fn open(self: &Arc<Self>, owner: &Owner) -> Charge {
        Charge { budget: self.clone(), owner: owner.clone(), amount: AtomicU64::new(0) }
    }

    pub fn take(self: &Arc<Self>, owner: &Owner, amount: u64) -> Result<Charge> {
        let charge = self.open(owner);
        charge.grow_to(amount)?;
        Ok(charge)
    }

    /// Waits until there is room.
    pub async fn wait_for(self: &Arc<Self>, owner: &Owner, amount: u64) -> Charge {
        loop {
            let freed = self.freed.notified();
            match self.take(owner, amount) {
                Ok(charge) => return charge,
                Err(_) => freed.await,
            }
        }
    }

    pub fn busy(&self) -> Refusal {
        Refusal::busy(self.what, self.name, self.limit)
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn held(&self) -> u64 {
        self.held.lock().node
    }
}

impl Charge {
    pub fn amount(&self) -> u64 {
        self.amount.load(Relaxed)
    }

    /// Refuses with `BUSY`, and then stays as it was.
    pub fn grow_to(&self, amount: u64) -> Result<()> {
        if self.grow(amount, |held| self.fits(held, amount)) {
            Ok(())
        } else {
            Err(self.budget.busy())
        }
    }

    /// For what exists already, whether or not there is room for it.
    pub fn force_to(&self, amount: u64) {
        self.grow(amount, |_| true);
    }

    fn grow(&self, amount: u64, is_allowed: impl FnOnce(&Held) -> bool) -> bool {
        if amount <= self.amount() {
            return true;
        }
        let mut held = self.budget.held.lock();
        if !is_allowed(&held) {
            return false;
        }
        let more = amount.saturating_sub(self.amount.fetch_max(amount, Relaxed));
        held.node += more;
        *held.principals.entry(self.owner.principal.clone()).or_default() += more;
        *held.owners.entry(self.owner.clone()).or_default() += more;
        true
    }

    fn fits(&self, held: &Held, amount: u64) -> bool {
        let limit = self.budget.limit;
        let besides = |held: Option<&u64>| held.map_or(0, |held| held - self.amount());
        let of_owner = besides(held.owners.get(&self.owner));
        let is_modest = of_owner + amount <= limit / 64;
        let principals_share = if is_modest { limit * 15 / 16 } else { limit * 7 / 8 };
        let shares = [
            (of_owner, limit * 3 / 4),
            (besides(held.principals.get(&self.owner.principal)), principals_share),
            (besides(Some(&held.node)), limit),
        ];
        shares.into_iter().all(|(besides, share)| besides == 0 || besides + amount <= share)
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        let amount = self.amount();
        if amount > 0 {
            let mut held = self.budget.held.lock();
            held.node -= amount;
            give_back(&mut held.principals, &self.owner.principal, amount);
            give_back(&mut held.owners, &self.owner, amount);
            self.budget.freed.notify_waiters();
        }
    }
}

/// Forgets a key that has nothing left.
pub(crate) fn give_back<K: Eq + Hash>(held: &mut HashMap<K, u64>, key: &K, amount: u64) {
    match held.get_mut(key) {
        Some(held) if *held > amount => *held -= amount,
        _ => drop(held.remove(key)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_an_owner_nor_a_principal_takes_it_all() {
        let budget = Budget::new("transfers", 32, "");
        let all_of = |owner: &dyn Fn(usize) -> Owner| -> Vec<_> {
            (0..100).flat_map(|attempt| budget.take(&owner(attempt), 1)).collect()
        };
        let one_owner = all_of(&|_| Owner::for_test("a", 0));
        let many_owners = all_of(&|key| Owner::for_test("a", key));
        let neighbour = all_of(&|_| Owner::for_test("b", 0));
        assert_eq!([one_owner.len(), many_owners.len(), neighbour.len()], [24, 4, 4]);

        drop((one_owner, many_owners, neighbour));
        assert_eq!(budget.held(), 0);
    }

    #[test]
    fn an_owner_who_wants_little_finds_room_when_its_principal_has_its_share() {
        let budget = Budget::new("queued_reply_bytes", 640, "");
        let _greedy = [0, 1].map(|key| budget.take(&Owner::for_test("local", key), 280).unwrap());
        assert!(budget.take(&Owner::for_test("local", 0), 1).is_err());
        assert!(budget.take(&Owner::for_test("local", 2), 11).is_err());
        assert!(budget.take(&Owner::for_test("local", 2), 10).is_ok());
    }

    #[test]
    fn what_is_alone_may_pass_the_limit_and_then_nothing_joins_it() {
        let budget = Budget::new("transfer_bytes", 10, "");
        let large = budget.take(&Owner::for_test("a", 0), 8).unwrap();
        large.grow_to(20).unwrap();
        assert!(budget.take(&Owner::for_test("b", 0), 1).is_err());
        assert_eq!(budget.held(), 20);
    }
}
