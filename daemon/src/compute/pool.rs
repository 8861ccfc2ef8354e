//! The compute pool: fixed, lower-priority threads that run long work in slices.
//!
//! Work is a future that only ever waits on `framestep_session::pause`. Polling it again resumes it,
//! so it needs no waker.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
    time::{Duration, Instant},
};

use futures::future::BoxFuture;
use parking_lot::{Condvar, Mutex, MutexGuard};
use tokio::{runtime::Handle, sync::oneshot};

use super::{ByThread, queue::FairQueue};
use crate::{Owner, Refusal, metrics};

const SLICE: Duration = Duration::from_millis(1);
const INLINE: Duration = Duration::from_micros(100);
/// The longest that a batch's result waits for others, so that one wake-up serves many.
const LONGEST_HOLD: Duration = Duration::from_millis(8);

/// Work panicked. Only its own caller hears of it.
#[derive(Debug, thiserror::Error)]
#[error("an internal fault stopped the work: {0}")]
pub(crate) struct Panicked(String);

impl From<Panicked> for Refusal {
    fn from(panicked: Panicked) -> Self {
        Self::unknown_outcome(panicked)
    }
}

/// Runs one slice and says whether the work is over.
type Work = Box<dyn FnMut(&Owner, &mut HeldResults) -> bool + Send>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scheduling {
    /// On the caller's thread for a moment first, so that short work never queues behind long.
    InlineFirst,
    /// Straight to the queue.
    Queued,
    /// Queued, and the result may be held while its owner has more work waiting.
    Batched,
}

/// Results that one thread holds back, all of one owner.
#[derive(Default)]
struct HeldResults {
    since: Option<(Owner, Instant)>,
    deliveries: ByThread<Box<dyn FnOnce() + Send>>,
}

impl HeldResults {
    fn hold(&mut self, owner: &Owner, home: &Handle, delivery: impl FnOnce() + Send + 'static) {
        if self.since.as_ref().is_some_and(|(held_for, _)| held_for != owner) {
            self.deliver();
        }
        self.since.get_or_insert_with(|| (owner.clone(), Instant::now()));
        self.deliveries.push(home, Box::new(delivery));
    }

    fn is_due(&self, queue: &FairQueue<Work>) -> bool {
        self.since
            .as_ref()
            .is_some_and(|(owner, since)| !queue.has(owner) || since.elapsed() >= LONGEST_HOLD)
    }

    fn deliver(&mut self) {
        self.since = None;
        self.deliveries.hand_over(|all| async { all.into_iter().for_each(|delivery| delivery()) });
    }
}

#[derive(Default)]
struct Shared {
    queue: Mutex<FairQueue<Work>>,
    work_arrived: Condvar,
}

pub(crate) struct Pool {
    shared: Arc<Shared>,
    pub threads: usize,
}

impl Pool {
    pub fn start(threads: usize, normal_priority: bool) -> std::io::Result<Self> {
        let pool = Self { shared: Arc::default(), threads };
        for index in 0..threads {
            let shared = pool.shared.clone();
            std::thread::Builder::new().name(format!("compute-{index}")).spawn(move || {
                if !normal_priority {
                    lower_priority();
                }
                serve(&shared);
            })?;
        }
        Ok(pool)
    }

    /// Runs `work` to its end. Dropping the returned future abandons it at its next slice.
    pub async fn run<T: Send + 'static>(
        &self,
        owner: &Owner,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Result<T, Panicked> {
        self.run_as(Scheduling::Queued, owner, Box::pin(work)).await
    }

    pub fn has_work_waiting(&self, owner: &Owner) -> bool {
        self.shared.queue.lock().has(owner)
    }

    pub async fn run_as<T: Send + 'static>(
        &self,
        scheduling: Scheduling,
        owner: &Owner,
        mut work: BoxFuture<'static, T>,
    ) -> Result<T, Panicked> {
        if scheduling == Scheduling::InlineFirst
            && let Some(result) = run_for(INLINE, work.as_mut())
        {
            return result;
        }
        let (sender, receiver) = oneshot::channel();
        let mut sender = Some(sender);
        let span = tracing::debug_span!("pool.run");
        let held_for = (scheduling == Scheduling::Batched).then(Handle::current);
        let mut queued = Some(Instant::now());
        let run_slice = move |owner: &Owner, held: &mut HeldResults| {
            if let Some(queued) = queued.take() {
                metrics::waited("pool", queued.elapsed());
            }
            if sender.as_ref().is_none_or(oneshot::Sender::is_closed) {
                return true;
            }
            let Some(result) = span.in_scope(|| run_for(SLICE, work.as_mut())) else {
                return false;
            };
            if let Some(sender) = sender.take() {
                let deliver = || drop(sender.send(result));
                match &held_for {
                    Some(home) => held.hold(owner, home, deliver),
                    None => deliver(),
                }
            }
            true
        };
        self.shared.queue.lock().push(owner.clone(), Box::new(run_slice));
        self.shared.work_arrived.notify_one();
        receiver.await.unwrap_or_else(|_| Err(Panicked("the compute pool has stopped".into())))
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.queue.lock().stopped = true;
        self.shared.work_arrived.notify_all();
    }
}

fn run_for<T>(
    budget: Duration,
    mut work: Pin<&mut (dyn Future<Output = T> + Send)>,
) -> Option<Result<T, Panicked>> {
    let end = Instant::now() + budget;
    let slice = catch_panic(|| {
        loop {
            match work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(output) => return Some(output),
                Poll::Pending if Instant::now() >= end => return None,
                Poll::Pending => {}
            }
        }
    });
    slice.transpose()
}

pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Panicked> {
    let describe = |panic: Box<dyn std::any::Any + Send>| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let text = formatted.or(panic.downcast_ref::<&str>().copied());
        Panicked(text.unwrap_or("no message").into())
    };
    catch_unwind(AssertUnwindSafe(work)).map_err(describe)
}

fn serve(shared: &Shared) {
    let mut held = HeldResults::default();
    let mut queue = shared.queue.lock();
    while !queue.stopped {
        if held.is_due(&queue) {
            MutexGuard::unlocked(&mut queue, || held.deliver());
            continue;
        }
        let Some((owner, mut work)) = queue.pop() else {
            shared.work_arrived.wait(&mut queue);
            continue;
        };
        // Finished work is dropped outside the lock, since it may own a whole session.
        let unfinished =
            MutexGuard::unlocked(&mut queue, || (!work(&owner, &mut held)).then_some(work));
        if let Some(work) = unfinished {
            queue.push(owner, work);
        }
    }
}

/// Lets the threads that answer calls pre-empt this one. Only Linux has a priority for each thread.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    if let Err(error) = rustix::process::nice(10) {
        tracing::warn!(%error, "cannot lower the compute pool's priority; short calls may wait behind long steps");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn anyone() -> Owner {
        Owner { principal: "local".into(), hash: Default::default() }
    }

    #[tokio::test]
    async fn a_panic_fails_only_its_own_work() {
        let (pool, owner) = (Pool::start(1, false).unwrap(), &anyone());
        let fault = pool.run::<()>(owner, async { panic!("broken") }).await.unwrap_err();
        assert!(fault.to_string().contains("broken"));
        assert_eq!(pool.run(owner, async { 7 }).await.unwrap(), 7);
    }

    #[tokio::test]
    async fn a_batchs_result_is_not_held_for_as_long_as_its_owner_has_work() {
        let (pool, owner) = (Pool::start(1, false).unwrap(), &anyone());
        let endless = pool.run(owner, async {
            loop {
                framestep_session::pause().await;
            }
        });
        tokio::select! {
            biased;
            _ = endless => panic!("endless work ended"),
            item = pool.run_as(Scheduling::Batched, owner, Box::pin(async { 7 })) => assert_eq!(item.unwrap(), 7),
        }
    }

    #[tokio::test]
    async fn endless_work_neither_blocks_others_nor_outlives_its_caller() {
        let (pool, owner) = (Pool::start(1, false).unwrap(), &anyone());
        let (alive, dropped) = oneshot::channel::<()>();
        let endless = pool.run(owner, async move {
            let _alive = alive;
            loop {
                framestep_session::pause().await;
            }
        });
        tokio::select! {
            biased;
            _ = endless => panic!("endless work ended"),
            other = pool.run(owner, async { 7 }) => assert_eq!(other.unwrap(), 7),
        }
        assert!(dropped.await.is_err());
    }
}
