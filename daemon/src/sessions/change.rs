//! A request to change a session, and its response.

use std::{
    sync::{Arc, OnceLock},
    time::Instant,
};

use framestep_gameboy::SoundSink;
use framestep_monitor::PlaytestConfig;
use framestep_session::{Command, Origin, Outcome, Session, Step, StopReason};
use framestep_symbols::Assignment;
use framestep_types::{Input, RecordingId};

use super::{Capture, Death, Images, ReplyRoom, sound_bytes};
use crate::{
    Refusal, RequestKey,
    catalog::{CommitRecord, GroupCommit, LoadedCheckpoint, RecordingLimits},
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

pub(crate) struct ChangeRequest {
    pub change: Change,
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

    /// About how much of pictures, reads and sound its response will hold.
    pub fn response_bytes(&self) -> u64 {
        let heard = self.step().filter(|step| step.sound.is_some());
        self.capture.bytes()
            + heard.map_or(0, |step| sound_bytes(Input::total_frames(&step.inputs)))
    }
}

pub(crate) struct ChangeResponse {
    pub commit: Arc<CommitRecord>,
    pub duplicate: bool,
    /// The session just after the change, unless it has moved on since.
    pub session: Option<Arc<Session>>,
    pub images: Option<Images>,
    pub sound: Option<SoundSink>,
    pub death: Option<Box<Death>>,
}
