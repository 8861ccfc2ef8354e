//! A request to change a session, and its response.

use std::{
    sync::{Arc, OnceLock},
    time::Instant,
};

use framestep_gameboy::SoundSink;
use framestep_monitor::{Evaluator, PlaytestConfig};
use framestep_session::{Command, Outcome, Receipt, Session, Step, StopReason};
use framestep_symbols::Assignment;
use framestep_types::{Console, RecordingId, Screen};

use super::{Capture, Death, Images, ReplyRoom, sound_bytes};
use crate::{
    Refusal, RequestKey,
    catalog::{CommitRecord, GroupCommit, LoadedCheckpoint, PowerOn, RecordingLimits},
};

#[derive(Debug, Clone)]
pub(crate) struct RecordingSetup {
    pub name: String,
    pub limits: RecordingLimits,
    pub keep_pictures: bool,
    pub playtest: PlaytestConfig,
    pub clip_every: u32,
}

/// A command, or something that becomes one once the session's state is known.
pub(crate) enum Change {
    Run(Command),
    /// The bits around a bit field are read when its turn comes.
    Poke(Assignment),
    Restore {
        checkpoint: Arc<LoadedCheckpoint>,
        recorded_at: Option<(RecordingId, u64)>,
    },
    StartRecording {
        setup: Box<RecordingSetup>,
        /// Set if the session has only just been switched on.
        power_on: Option<Arc<PowerOn>>,
    },
    StopRecording {
        outcome: Option<Outcome>,
        reason: String,
    },
    /// Refused, unless the request turns out to be a resend of one that ran.
    Refuse(Refusal),
}

pub(crate) enum Sender {
    /// The owner, or a grant for the whole session.
    Whole,
    /// A grant for one console. Its step is a turn, which waits for the other player's.
    Player,
    /// The actor, for frames that the players have agreed on. Each console has its turn so far.
    Turns(Box<[Option<TurnSoFar>; 2]>),
}

pub(crate) struct TurnSoFar {
    pub key: Option<RequestKey>,
    pub receipt: Receipt,
    pub frames: u64,
}

impl TurnSoFar {
    /// A turn with frames left is kept as stopped by a shutdown, which a resend after one is told.
    pub fn with(self, part: Receipt) -> (Option<RequestKey>, Receipt) {
        let mut receipt = self.receipt.then(part);
        if matches!(receipt.stop, StopReason::Completed | StopReason::Partner) {
            let is_whole = receipt.advanced == self.frames;
            receipt.stop = if is_whole { StopReason::Completed } else { StopReason::Shutdown };
        }
        (self.key, receipt)
    }
}

pub(crate) struct ChangeRequest {
    pub change: Change,
    /// The one that it is about.
    pub console: Console,
    pub sender: Sender,
    pub key: Option<RequestKey>,
    pub expected_revision: Option<u64>,
    pub capture: Arc<Capture>,
    /// When a step must stop for its response to arrive in time.
    pub deadline: Option<Instant>,
    /// Set for an item of a batch.
    pub group: Option<GroupCommit>,
    /// Set where the response has events.
    pub room: Option<Arc<ReplyRoom>>,
    /// Set by the actor to stop a step. The first reason stands.
    pub stop: Arc<OnceLock<StopReason>>,
    pub span: tracing::Span,
}

impl ChangeRequest {
    pub fn new(change: Change) -> Self {
        Self {
            change,
            console: Console::First,
            sender: Sender::Whole,
            key: None,
            expected_revision: None,
            capture: Arc::default(),
            deadline: None,
            group: None,
            room: None,
            stop: Arc::default(),
            span: tracing::Span::current(),
        }
    }

    pub fn step(&self) -> Option<&Step> {
        match &self.change {
            Change::Run(Command::Step(step)) => Some(step),
            _ => None,
        }
    }

    pub fn is_turn(&self) -> bool {
        matches!(self.sender, Sender::Player) && self.step().is_some()
    }

    /// About how much of pictures, reads and sound its response will hold.
    pub fn response_bytes(&self) -> u64 {
        let heard = self.step().filter(|step| step.sound.is_some());
        self.capture.bytes() + heard.map_or(0, |step| sound_bytes(step.frames()))
    }
}

pub(crate) struct ChangeResponse {
    pub commit: Arc<CommitRecord>,
    pub duplicate: bool,
    /// The session just after the change, unless it has moved on since.
    pub session: Option<Arc<Session>>,
    /// Of each console.
    pub outputs: [Output; 2],
}

impl ChangeResponse {
    /// With nothing but what is kept of the change.
    pub fn bare(commit: Arc<CommitRecord>, session: Option<Arc<Session>>) -> Self {
        Self { commit, duplicate: false, session, outputs: Default::default() }
    }
}

/// What a change yields for one console beside its receipt.
#[derive(Default)]
pub(crate) struct Output {
    pub images: Option<Images>,
    /// A linked step gives its samples' screens, since its images may have to wait for a later part.
    pub screens: Vec<Arc<Screen>>,
    pub sound: Option<SoundSink>,
    pub until: Option<Box<Evaluator>>,
    pub death: Option<Box<Death>>,
}
