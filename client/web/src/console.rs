//! The play page's session, which can be put at any frame of a timeline, and made again if it ends.

use std::{collections::BTreeMap, error::Error, sync::Arc};

use framestep_client::{Client, HasMoment, Reason, Session, Setup, v1};
use framestep_toolkit::{archive::node_of, game::fork_one, step, text::address};
use tokio::task::spawn_blocking;

use crate::{Project, ShownEvent, timeline::Timeline};

/// The frames between checkpoints, and so about the most that going back plays again.
const CHECKPOINT_SPACING: u64 = 300;
const SHOWN_EVENTS: usize = 60;

pub type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// What the game has said and done on the way to a frame.
#[derive(Clone, Default)]
pub struct Log {
    pub events: Vec<ShownEvent>,
    pub first_error: Option<String>,
}

struct Checkpoint {
    id: String,
    log: Log,
}

pub struct Console {
    pub session: Session,
    pub log: Log,
    project: Arc<dyn Project>,
    /// `None` while the session may be anywhere.
    frame: Option<u64>,
    /// By frame. Never empty.
    checkpoints: BTreeMap<u64, Checkpoint>,
}

impl Console {
    /// The checkpoint is of the session as it stands, at `frame`.
    pub fn new(
        session: Session,
        frame: u64,
        checkpoint_id: String,
        project: Arc<dyn Project>,
    ) -> Self {
        let first = Checkpoint { id: checkpoint_id, log: Log::default() };
        Self {
            session: session.shared(),
            log: Log::default(),
            project,
            frame: Some(frame),
            checkpoints: [(frame, first)].into(),
        }
    }

    pub async fn step(&mut self, request: v1::StepRequest) -> Outcome<v1::StepResponse> {
        self.frame = None;
        let reply = self.session.step(request).await?;
        self.frame = Some(reply.moment().frame);
        self.log.add(&reply);
        Ok(reply)
    }

    /// Gives the frame that it got to, which is an earlier one if the game stopped on the way.
    pub async fn seek(&mut self, timeline: &Timeline, target: u64) -> Outcome<u64> {
        if self.frame == Some(target) {
            return Ok(target);
        }
        let limits = *self.session.client().limits().await?;
        let mut frame = self.approach(timeline, target).await?;
        while frame < target {
            let inputs = timeline.inputs(frame, target.min(frame + CHECKPOINT_SPACING));
            let part = step::next_part(&inputs, 0, CHECKPOINT_SPACING, &limits);
            let reply = self.step(step::request(&part, v1::Capture::default(), "")).await?;
            if reply.advanced_frames == 0 {
                break;
            }
            frame = reply.moment().frame;
            self.checkpoint_if_due().await;
        }
        Ok(frame)
    }

    /// Goes to the nearest known frame from which `target` can be played.
    async fn approach(&mut self, timeline: &Timeline, target: u64) -> Outcome<u64> {
        let usable = timeline.playable_from(target)..=target;
        let here = self.frame.filter(|frame| usable.contains(frame));
        let kept = self.checkpoints.range(usable.clone()).next_back().map(|(&frame, _)| frame);
        let is_near =
            |frame: &u64| target >= timeline.route_frame() || target - frame <= CHECKPOINT_SPACING;
        let frame = match here.max(kept).filter(is_near) {
            Some(frame) => frame,
            None => {
                let frame = target.saturating_sub(CHECKPOINT_SPACING).max(*usable.start());
                self.import_from_history(frame).await?;
                frame
            }
        };
        if here != Some(frame) {
            let checkpoint = &self.checkpoints[&frame];
            self.frame = None;
            self.session.restore(&checkpoint.id).await?;
            self.frame = Some(frame);
            self.log = checkpoint.log.clone();
        }
        Ok(frame)
    }

    async fn import_from_history(&mut self, frame: u64) -> Outcome<()> {
        let project = self.project.clone();
        let state = spawn_blocking(move || project.state_at(frame)).await??;
        let id = self.node().import_checkpoint(state).await?.checkpoint_id;
        self.checkpoints.insert(frame, Checkpoint { id, log: Log::default() });
        Ok(())
    }

    /// Call only while the session is on the timeline.
    pub async fn checkpoint_if_due(&mut self) {
        let Some(frame) = self.frame else { return };
        let recent = frame.saturating_sub(CHECKPOINT_SPACING - 1)..=frame;
        if self.checkpoints.range(recent).next().is_some() {
            return;
        }
        // A daemon's limits may forbid more. Going back is then only slower.
        if let Ok(saved) = self.session.save_checkpoint("play page").await {
            let checkpoint = Checkpoint { id: saved.checkpoint_id, log: self.log.clone() };
            self.checkpoints.insert(frame, checkpoint);
        }
    }

    pub fn discard_after(&mut self, frame: u64) {
        let later = self.checkpoints.split_off(&(frame + 1));
        let client = self.session.client().clone();
        tokio::spawn(async move {
            for checkpoint in later.into_values() {
                // One that stays goes with the rest of its owner's things.
                let _ = client.delete_checkpoint(&checkpoint.id, false).await;
            }
        });
    }

    /// Makes a new session if the error says that the old one ran out or was lost, as when this
    /// computer has slept for longer than the lease. One that somebody closed stays closed.
    pub async fn recover_from(&mut self, error: Box<dyn Error + Send + Sync>) -> Outcome<()> {
        use Reason::{SessionExpired, SessionLost, SessionNotFound};
        let reason = error.downcast_ref().map(framestep_client::Error::reason);
        let (Some(SessionExpired | SessionLost | SessionNotFound), Some(checkpoint)) =
            (reason, self.checkpoints.values().next())
        else {
            return Err(error);
        };
        let old = self.session.info();
        let options = v1::SessionOptions {
            ttl_ms: old.ttl_ms,
            labels: old.labels.clone(),
            symbol_files: old
                .symbol_files
                .iter()
                .filter_map(|summary| summary.file.clone())
                .collect(),
            watches: old.watches.clone(),
            ..Default::default()
        };
        let setup = Setup { options, ..Setup::default() };
        self.session = fork_one(self.session.client(), &checkpoint.id, &setup).await?.shared();
        self.frame = None;
        Ok(())
    }

    /// A checkpoint can be restored only on the node that holds it.
    fn node(&self) -> Client {
        self.session.client().on_node(node_of(self.session.id()))
    }
}

impl Log {
    fn add(&mut self, reply: &v1::StepResponse) {
        self.events.extend(reply.events.iter().map(ShownEvent::from));
        self.events.drain(..self.events.len().saturating_sub(SHOWN_EVENTS));
        let errors = reply.errors.iter().filter(|error| error.is_error);
        if let Some(error) = errors.min_by_key(|error| error.first_frame) {
            let place = address(&error.location.clone().unwrap_or_default());
            let text = format!("{} at {place}, on frame {}", error.kind, error.first_frame);
            self.first_error.get_or_insert(text);
        }
    }
}
