//! The turns that a job has handed out, from waiting for a thread to being accepted in order.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use framestep_session::pause;
use futures::future::BoxFuture;
use parking_lot::Mutex;

use super::Work;

/// Each with its number.
type Waiting<O> = Arc<Mutex<VecDeque<(u64, BoxFuture<'static, O>)>>>;

pub(super) struct Turns<O> {
    waiting: Waiting<O>,
    /// Those that an older turn holds up.
    played: HashMap<u64, O>,
    handed_out: u64,
    accepted: u64,
}

impl<O: Send + 'static> Turns<O> {
    pub fn new() -> Self {
        Self { waiting: Arc::default(), played: HashMap::new(), handed_out: 0, accepted: 0 }
    }

    pub fn finish(&mut self, number: u64, outcome: O) {
        self.played.insert(number, outcome);
    }

    /// Takes all turns before each outcome is accepted, or the result would depend on timing.
    pub fn exchange(&mut self, work: &mut impl Work<Outcome = O>) {
        loop {
            while let Some(turn) = work.next_turn() {
                self.waiting.lock().push_back((self.handed_out, turn));
                self.handed_out += 1;
            }
            let Some(outcome) = self.played.remove(&self.accepted) else { return };
            self.accepted += 1;
            work.accept(outcome);
        }
    }

    pub fn waiting(&self) -> usize {
        self.waiting.lock().len()
    }

    pub fn are_all_accepted(&self) -> bool {
        self.accepted == self.handed_out
    }

    /// Work for the pool that plays turn after turn until none waits. A thread thus goes on
    /// without waiting for the actor, and the pool's queue holds one item and not every turn.
    pub fn player<F: Fn(u64, O)>(&self, deliver: F) -> impl Future<Output = ()> + use<O, F> {
        let waiting = self.waiting.clone();
        let oldest = move || waiting.lock().pop_front();
        async move {
            while let Some((number, turn)) = oldest() {
                let outcome = turn.await;
                deliver(number, outcome);
                pause().await;
            }
        }
    }
}
