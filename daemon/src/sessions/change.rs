//! What an actor is asked to do, and what it answers.

use std::{
    pin::Pin,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use framestep_api::Reason;
use framestep_gameboy::SoundSink;
use framestep_monitor::PlaytestConfig;
use framestep_session::{
    Command, Origin, Outcome, Receipt, Saved, Session, StopReason, TaskProgress,
};
use framestep_types::{Buttons, Digest, Location, RecordingId};
use serde::{Deserialize, Serialize};

use super::Seat;
use crate::{
    capture::{Capture, Images},
    catalog::RecordingLimits,
    refusal::{Refusal, Result},
    requests::RequestKey,
};

#[derive(Debug, Clone)]
pub(crate) struct RecordingSetup {
    pub name: String,
    pub limits: RecordingLimits,
    pub keep_pictures: bool,
    pub playtest: PlaytestConfig,
    pub clip_every: u32,
}

pub(crate) enum Change {
    Run(Command),
    Restore {
        saved: Arc<Saved>,
        recorded_at: Option<(RecordingId, u64)>,
    },
    StartRecording {
        setup: Box<RecordingSetup>,
        origin: Origin,
        save: Option<Vec<u8>>,
    },
    StopRecording {
        outcome: Option<Outcome>,
        reason: String,
    },
    /// Refused, unless the request turns out to be a resend of one that ran.
    Refuse(Refusal),
}

/// A change, and how to run it.
pub(crate) struct Order {
    pub change: Change,
    pub request: Option<RequestKey>,
    pub expected_revision: Option<u64>,
    pub capture: Arc<Capture>,
    /// When a step must stop for its reply to arrive in time.
    pub deadline: Option<Instant>,
    /// Set for an item of a batch.
    pub seat: Option<Seat>,
    pub control: Arc<Control>,
    pub span: tracing::Span,
}

impl Order {
    pub fn new(change: Change) -> Self {
        Self {
            change,
            request: None,
            expected_revision: None,
            capture: Arc::default(),
            deadline: None,
            seat: None,
            control: Arc::default(),
            span: tracing::Span::current(),
        }
    }
}

/// What the actor and a running step tell each other.
#[derive(Default)]
pub(crate) struct Control {
    stop: OnceLock<StopReason>,
    executed_ns: AtomicU64,
}

impl Control {
    /// The first reason stands.
    pub fn stop(&self, reason: StopReason) {
        self.stop.get_or_init(|| reason);
    }

    pub fn stopped(&self) -> Option<StopReason> {
        self.stop.get().copied()
    }

    pub fn executed(&self) -> Duration {
        Duration::from_nanos(self.executed_ns.load(Relaxed))
    }

    /// Counts the time for which `work` runs, and not the time for which it waits its turn.
    pub async fn timed<T>(&self, mut work: Pin<&mut impl Future<Output = T>>) -> T {
        std::future::poll_fn(|context| {
            let began = Instant::now();
            let poll = work.as_mut().poll(context);
            self.executed_ns.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
            poll
        })
        .await
    }
}

/// Where a recording stands.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    pub id: RecordingId,
    pub branch: u32,
    pub entries: u64,
}

/// The state that callers see. It changes only once a change is durable.
#[derive(Clone)]
pub(crate) struct Committed {
    pub session: Arc<Session>,
    pub revision: u64,
    pub recording: Option<Bookmark>,
    pub execution: Duration,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Moment {
    pub frame: u64,
    pub revision: u64,
    pub buttons: Buttons,
    pub state: Digest,
    pub screen: Digest,
    pub recording: Option<Bookmark>,
    /// With the task's frame budget.
    pub task: Option<(TaskProgress, Option<u64>)>,
    /// Where the CPU locked, and on which opcode.
    pub lock: Option<(Location, u8)>,
}

impl Committed {
    pub fn new(session: Session) -> Self {
        Self { session: Arc::new(session), revision: 0, recording: None, execution: Duration::ZERO }
    }

    pub fn expect_revision(&self, expected: Option<u64>) -> Result<()> {
        let Some(expected) = expected.filter(|&expected| expected != self.revision) else {
            return Ok(());
        };
        let message = format!(
            "the session is at revision {}, not {expected}, so nothing ran; look at its status before going on",
            self.revision
        );
        Err(Refusal::new(Reason::StaleRevision, message))
    }

    pub fn moment(&self) -> Moment {
        let (session, machine) = (&self.session, self.session.machine());
        Moment {
            frame: session.frame(),
            revision: self.revision,
            buttons: machine.buttons(),
            state: session.digests().state,
            screen: session.digests().screen,
            recording: self.recording.clone(),
            task: session.task().map(|(spec, progress)| (progress, spec.frame_budget)),
            lock: machine.locked().map(|lock| (lock.at, lock.opcode)),
        }
    }
}

/// The part of an answer that is kept, so that a resent request gets it again.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub request: Option<RequestKey>,
    pub moment: Moment,
    pub receipt: Receipt,
    /// The recording that took the change.
    pub recorded_in: Option<RecordingId>,
}

pub(crate) struct Answer {
    pub reply: Arc<Reply>,
    pub duplicate: bool,
    /// The session just after the change, unless it has moved on since.
    pub session: Option<Arc<Session>>,
    pub images: Option<Images>,
    pub sound: Option<SoundSink>,
}
