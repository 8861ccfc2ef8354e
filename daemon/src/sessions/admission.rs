//! How many sessions may exist, and the bounded queue of creates that wait for room.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use framestep_api::Reason;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::oneshot;

use crate::{Limits, Owner, Principal, Refusal, Result, budget::give_back};

struct Waiter {
    owner: Owner,
    count: u64,
    admit: oneshot::Sender<Result<Vec<Slot>>>,
}

#[derive(Default)]
struct Counts {
    node: u64,
    principals: HashMap<Principal, u64>,
    owners: HashMap<Owner, u64>,
    /// By order of arrival.
    waiters: BTreeMap<u64, Waiter>,
    arrivals: u64,
    /// The limits that someone waits at.
    queues: HashSet<Scope>,
    /// Why nobody is admitted, while that is so.
    shut: Option<Refusal>,
}

pub(crate) struct Admission {
    limits: Limits,
    counts: Mutex<Counts>,
}

/// One session's room, given back on drop.
pub(crate) struct Slot {
    admission: Arc<Admission>,
    owner: Owner,
}

/// Takes a create out of the queue when its caller gives up.
struct QueuePlace<'a>(&'a Arc<Admission>, u64);

/// Whose sessions a limit counts.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Scope {
    Owner(Owner),
    Principal(Principal),
    Node,
}

/// Narrowest first.
fn scopes(owner: &Owner) -> [Scope; 3] {
    [Scope::Owner(owner.clone()), Scope::Principal(owner.principal.clone()), Scope::Node]
}

impl Admission {
    pub fn new(limits: &Limits) -> Arc<Self> {
        Arc::new(Self { limits: limits.clone(), counts: Mutex::default() })
    }

    /// Room for `count` sessions, all or none.
    pub async fn admit(
        self: &Arc<Self>,
        owner: &Owner,
        count: u64,
        wait: Duration,
    ) -> Result<Vec<Slot>> {
        let (admit, admitted) = oneshot::channel();
        let (no_room, _place) = {
            let mut counts = self.counts.lock();
            if let Some(refusal) = &counts.shut {
                return Err(refusal.clone());
            }
            let lowest =
                scopes(owner).iter().map(|scope| self.limit(scope)).min_by_key(|&(_, value)| value);
            if let Some((name, value)) = lowest {
                crate::limits::check(name, value, count, "sessions at once")?;
            }
            let Some(scope) = self.in_the_way(&counts, owner, count) else {
                return Ok(self.take(&mut counts, owner, count));
            };
            let (name, value) = self.limit(&scope);
            let queue_is_full = counts.waiters.len() as u64 >= self.limits.waiting_creates;
            let advice = match (wait.is_zero(), queue_is_full) {
                (true, _) => "close one, try again later, or ask to wait",
                (false, true) => "the queue of waiting creates is full too, so try again later",
                (false, false) => "none came free during the wait, so close one or wait longer",
            };
            let ahead = if counts.queues.contains(&scope) {
                ", and earlier creates are waiting"
            } else {
                ""
            };
            let message = format!(
                "no room for another session: the limit is {value} ({name}){ahead}; {advice}"
            );
            let no_room = Refusal::new(Reason::NoRoom, message).with_limit(name, value);
            let no_room = no_room.retry_after(Duration::from_secs(1));
            if wait.is_zero() || queue_is_full {
                return Err(no_room);
            }
            self.hold_queue(&mut counts, scope, owner, count);
            counts.arrivals += 1;
            let arrival = counts.arrivals;
            counts.waiters.insert(arrival, Waiter { owner: owner.clone(), count, admit });
            (no_room, QueuePlace(self, arrival))
        };
        let began = std::time::Instant::now();
        let outcome = tokio::time::timeout(wait, admitted).await;
        crate::metrics::waited("admission", began.elapsed());
        match outcome {
            Ok(Ok(slots)) => slots,
            _ => Err(no_room),
        }
    }

    /// Room for a session that existed before a restart, whatever the limits are now.
    pub fn readmit(self: &Arc<Self>, owner: &Owner) -> Slot {
        self.take(&mut self.counts.lock(), owner, 1).remove(0)
    }

    /// Refuses new and waiting creates with `refusal`, or with `None` takes them again.
    pub fn shut(&self, refusal: Option<Refusal>) {
        let mut counts = self.counts.lock();
        if let Some(refusal) = &refusal {
            counts.queues.clear();
            for waiter in std::mem::take(&mut counts.waiters).into_values() {
                let _ = waiter.admit.send(Err(refusal.clone()));
            }
        }
        counts.shut = refusal;
    }

    /// For other new work, which a node takes only while it takes sessions.
    pub fn check_open(&self) -> Result<()> {
        self.counts.lock().shut.clone().map_or(Ok(()), Err)
    }

    pub fn is_shut(&self) -> bool {
        self.counts.lock().shut.is_some()
    }

    pub fn node_limit(&self) -> u64 {
        self.limits.node_sessions
    }

    pub fn sessions(&self) -> u64 {
        self.counts.lock().node
    }

    pub fn waiting(&self) -> u64 {
        self.counts.lock().waiters.len() as u64
    }

    pub fn by_principal(&self) -> HashMap<Principal, u64> {
        self.counts.lock().principals.clone()
    }

    fn limit(&self, scope: &Scope) -> (&'static str, u64) {
        match scope {
            Scope::Owner(_) => ("owner_sessions", self.limits.owner_sessions),
            Scope::Principal(_) => ("principal_sessions", self.limits.principal_sessions),
            Scope::Node => ("node_sessions", self.limits.node_sessions),
        }
    }

    /// The narrowest limit that has no room, or at which someone is already waiting. So it is first
    /// come, first served, and a waiter at its own limit holds up nobody else.
    fn in_the_way(&self, counts: &Counts, owner: &Owner, count: u64) -> Option<Scope> {
        let node_limit = self.limits.node_sessions;
        scopes(owner).into_iter().find(|scope| {
            let used = match scope {
                Scope::Owner(owner) => counts.owners.get(owner),
                Scope::Principal(principal) => counts.principals.get(principal),
                Scope::Node => Some(&counts.node),
            };
            let (_, limit) = self.limit(scope);
            // A limit that is no lower than the node's is only the node's over again.
            let has_effect = *scope == Scope::Node || limit < node_limit;
            counts.queues.contains(scope) || has_effect && used.unwrap_or(&0) + count > limit
        })
    }

    /// Makes later arrivals wait behind this one. If it cannot fit until its owner closes sessions,
    /// only that owner's do, since keeping others out would not make room.
    fn hold_queue(&self, counts: &mut Counts, scope: Scope, owner: &Owner, count: u64) {
        let own = counts.owners.get(owner).unwrap_or(&0);
        let is_in_its_own_way = own + count > self.limit(&scope).1;
        counts.queues.insert(if is_in_its_own_way { Scope::Owner(owner.clone()) } else { scope });
    }

    fn take(self: &Arc<Self>, counts: &mut Counts, owner: &Owner, count: u64) -> Vec<Slot> {
        counts.node += count;
        *counts.principals.entry(owner.principal.clone()).or_default() += count;
        *counts.owners.entry(owner.clone()).or_default() += count;
        (0..count).map(|_| Slot { admission: self.clone(), owner: owner.clone() }).collect()
    }

    fn release(self: &Arc<Self>, owner: &Owner) {
        let mut counts = self.counts.lock();
        counts.node -= 1;
        give_back(&mut counts.principals, &owner.principal, 1);
        give_back(&mut counts.owners, owner, 1);
        self.let_in(counts);
    }

    /// Admits the waiters whose turn it is.
    fn let_in(self: &Arc<Self>, mut counts: MutexGuard<'_, Counts>) {
        let mut admitted = Vec::new();
        counts.queues.clear();
        for (arrival, waiter) in std::mem::take(&mut counts.waiters) {
            match self.in_the_way(&counts, &waiter.owner, waiter.count) {
                None => admitted
                    .push((waiter.admit, self.take(&mut counts, &waiter.owner, waiter.count))),
                Some(scope) => {
                    self.hold_queue(&mut counts, scope, &waiter.owner, waiter.count);
                    counts.waiters.insert(arrival, waiter);
                }
            }
        }
        // Slots that nobody receives are dropped, which takes the lock again.
        drop(counts);
        for (admit, slots) in admitted {
            let _ = admit.send(Ok(slots));
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.admission.release(&self.owner);
    }
}

impl Drop for QueuePlace<'_> {
    fn drop(&mut self) {
        let mut counts = self.0.counts.lock();
        if counts.waiters.remove(&self.1).is_some() {
            self.0.let_in(counts);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::poll;

    use super::*;

    const LONG: Duration = Duration::from_secs(600);

    fn owner(key: &str) -> Owner {
        Owner::for_test("ci", key)
    }

    #[tokio::test]
    async fn a_waiter_at_its_own_limit_holds_up_nobody() {
        let admission =
            Admission::new(&Limits { node_sessions: 2, owner_sessions: 1, ..Limits::default() });
        let (a, b, c) = (owner("a"), owner("b"), owner("c"));
        let _held = admission.admit(&a, 1, LONG).await.unwrap();
        let leaving = admission.admit(&b, 1, LONG).await.unwrap();
        let mut first = Box::pin(admission.admit(&a, 1, LONG));
        let mut second = Box::pin(admission.admit(&c, 1, LONG));
        assert!(poll!(&mut first).is_pending() && poll!(&mut second).is_pending());

        drop(leaving);

        assert!(poll!(&mut first).is_pending());
        assert_eq!(second.await.unwrap().len(), 1);
    }

    #[tokio::test]
    async fn a_fork_that_waits_is_not_overtaken_by_single_creates() {
        let admission = Admission::new(&Limits { node_sessions: 3, ..Limits::default() });
        let (farm, forker) = (owner("farm"), owner("forker"));
        let mut held = admission.admit(&farm, 3, LONG).await.unwrap();
        let mut fork = Box::pin(admission.admit(&forker, 2, LONG));
        let mut later = Box::pin(admission.admit(&farm, 1, LONG));
        assert!(poll!(&mut fork).is_pending() && poll!(&mut later).is_pending());

        held.pop();
        assert!(poll!(&mut later).is_pending());
        assert!(admission.admit(&farm, 1, Duration::ZERO).await.is_err());
        held.pop();

        let forked = fork.await.unwrap();
        assert!(poll!(&mut later).is_pending());
        drop(forked);
        assert_eq!(later.await.unwrap().len(), 1);
    }

    #[tokio::test]
    async fn a_fork_that_its_owners_sessions_keep_out_holds_up_only_that_owner() {
        let admission = Admission::new(&Limits { node_sessions: 10, ..Limits::default() });
        let (forker, neighbour) = (owner("forker"), owner("neighbour"));
        let _held = admission.admit(&forker, 1, LONG).await.unwrap();
        let mut fork = Box::pin(admission.admit(&forker, 10, LONG));
        assert!(poll!(&mut fork).is_pending());

        assert!(admission.admit(&neighbour, 1, Duration::ZERO).await.is_ok());
        assert!(admission.admit(&forker, 1, Duration::ZERO).await.is_err());
    }

    #[tokio::test]
    async fn those_behind_a_waiter_that_gives_up_get_the_room_that_it_held() {
        let admission = Admission::new(&Limits { node_sessions: 2, ..Limits::default() });
        let a = owner("a");
        let _held = admission.admit(&a, 1, LONG).await.unwrap();
        let forker = owner("forker");
        let mut fork = Box::pin(admission.admit(&forker, 2, LONG));
        let mut later = Box::pin(admission.admit(&a, 1, LONG));
        assert!(poll!(&mut fork).is_pending() && poll!(&mut later).is_pending());

        drop(fork);

        assert!(poll!(&mut later).is_ready());
    }

    #[tokio::test]
    async fn a_caller_that_gives_up_leaves_the_queue_and_keeps_no_room() {
        let admission = Admission::new(&Limits { node_sessions: 1, ..Limits::default() });
        let a = owner("a");
        let held = admission.admit(&a, 1, LONG).await.unwrap();
        let mut waiting = Box::pin(admission.admit(&a, 1, LONG));
        assert!(poll!(&mut waiting).is_pending());

        drop(held);
        drop(waiting);

        assert_eq!((admission.sessions(), admission.waiting()), (0, 0));
    }
}
