//! The state that callers see. It changes only once a change is durable.

use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use framestep_api::Reason;
use framestep_monitor::{Level, RuntimeError};
use framestep_session::{Receipt, Session, TaskProgress};
use framestep_types::{Console, RecordingId};

use super::{History, LOOK_BACK_FRAMES, Played};
use crate::{
    Charge, Refusal, RequestKey, Result,
    catalog::{CommitRecord, JournalPosition, Moment},
};

#[derive(Clone)]
pub(crate) struct Committed<S = Arc<Session>> {
    /// `()` while it sleeps.
    pub session: S,
    pub revision: u64,
    pub recording: Option<JournalPosition>,
    /// The time that its commands have spent running.
    pub execution: Duration,
    pub history: Arc<History>,
    /// The revision at which each game crashed or hung, until it shows life again. A poke or a
    /// change of watches makes a dead game report its error anew.
    pub dead_since: [Option<u64>; 2],
}

/// A crash or a hang that is still to be explained.
pub(crate) struct Death {
    /// Those in which to look for faults.
    pub frames: RangeInclusive<u64>,
    pub now: Committed,
    pub console: Console,
}

impl<S> Committed<S> {
    pub(super) fn with<T>(self, session: T) -> Committed<T> {
        let Self { revision, recording, execution, history, dead_since, .. } = self;
        Committed { session, revision, recording, execution, history, dead_since }
    }

    pub fn recording_id(&self) -> Option<&RecordingId> {
        self.recording.as_ref().map(|position| &position.id)
    }
}

impl Committed {
    pub(super) fn new(session: Session, revision: u64, history: History) -> Self {
        Self {
            history: Arc::new(history),
            session: Arc::new(session),
            revision,
            recording: None,
            execution: Duration::ZERO,
            dead_since: [None; 2],
        }
    }

    /// Call this once the earlier state has been dropped, or the history is copied.
    pub(super) fn keep(&mut self, played: Vec<Played>, charge: &Charge) {
        if !played.is_empty() {
            let history = Arc::make_mut(&mut self.history);
            played.into_iter().for_each(|played| history.push(played));
            history.fit(charge);
        }
    }

    /// What `dead_since` becomes with the next change.
    pub(super) fn dead_after(
        &self,
        console: Console,
        receipt: &Receipt,
        starts_afresh: bool,
    ) -> Option<u64> {
        let still_dead =
            self.dead_since[console.index()].filter(|_| !starts_afresh && !receipt.pad_read);
        still_dead.or(frame_of_death(receipt).map(|_| self.revision + 1))
    }

    /// Set if the game died in this step, and the history still holds it.
    pub fn death_in(&self, step: &CommitRecord, console: Console) -> Option<Box<Death>> {
        let CommitRecord { moment, receipt, .. } = step.side(console);
        // A restore in the middle of a turn may have taken the frame back.
        let began = moment.frame.checked_sub(receipt.advanced)?;
        let died = frame_of_death(receipt)?;
        if self.dead_since[console.index()].is_some_and(|revision| revision < moment.revision) {
            return None;
        }
        // The rest of a long step is not worth tracing.
        let first = died.saturating_sub(LOOK_BACK_FRAMES).max(began + 1);
        let death = || Box::new(Death { frames: first..=moment.frame, now: self.clone(), console });
        self.history.holds_step(moment.revision, began).then(death)
    }

    pub fn expect_revision(&self, expected: Option<u64>) -> Result<()> {
        self.expect_revision_since(self.revision, expected)
    }

    /// Takes any revision from `oldest` on.
    pub fn expect_revision_since(&self, oldest: u64, expected: Option<u64>) -> Result<()> {
        let is_stale = |expected: &u64| !(oldest..=self.revision).contains(expected);
        let Some(expected) = expected.filter(is_stale) else { return Ok(()) };
        let message = format!(
            "the session is at revision {}, not {expected}, so nothing ran; look at its status before going on",
            self.revision
        );
        Err(Refusal::new(Reason::StaleRevision, message))
    }

    pub fn consoles(&self) -> &'static [Console] {
        &Console::BOTH[..self.session.consoles().count()]
    }

    /// The record of a change that led here. `outcome` gives each console's request and receipt.
    pub(super) fn record(
        &self,
        recorded_in: Option<&RecordingId>,
        outcome: impl FnMut(Console) -> (Option<RequestKey>, Receipt),
    ) -> Arc<CommitRecord> {
        commit_record(&self.session, |console| self.moment(console), recorded_in, outcome)
    }

    pub fn moment(&self, console: Console) -> Moment {
        let recording = self.recording.clone();
        Moment { revision: self.revision, recording, ..moment(&self.session, console) }
    }
}

pub(super) fn commit_record(
    session: &Session,
    moment: impl Fn(Console) -> Moment,
    recorded_in: Option<&RecordingId>,
    mut outcome: impl FnMut(Console) -> (Option<RequestKey>, Receipt),
) -> Arc<CommitRecord> {
    let mut side = |console, partner| {
        let (request, receipt) = outcome(console);
        let (moment, recorded_in) = (moment(console), recorded_in.cloned());
        Arc::new(CommitRecord { request, moment, receipt, recorded_in, partner })
    };
    let partner = session.partner().map(|_| side(Console::Second, None));
    side(Console::First, partner)
}

/// At revision 0, and in no recording.
pub(super) fn moment(whole: &Session, console: Console) -> Moment {
    let session = whole.side(console);
    let done = whole.consoles().flat_map(Session::task).any(|(_, progress)| progress.done);
    Moment {
        frame: session.frame(),
        revision: 0,
        buttons: session.machine().buttons(),
        state: session.digests().state,
        screen: session.digests().screen,
        recording: None,
        task: session
            .task()
            .map(|(spec, progress)| (TaskProgress { done, ..progress }, spec.frame_budget)),
        lock: session.machine().locked().map(|lock| (lock.at, lock.opcode)),
        crash: session.crash(),
    }
}

fn frame_of_death(receipt: &Receipt) -> Option<u64> {
    let is_fatal = |error: &&RuntimeError| error.level == Level::Error && error.kind.is_fatal();
    receipt.errors.iter().filter(is_fatal).map(|error| error.first_frame).min()
}
