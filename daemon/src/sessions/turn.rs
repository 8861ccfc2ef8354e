//! One player's step in a linked session. It runs in parts, each as long as both players have inputs for.

use std::{
    sync::{Arc, OnceLock},
    time::Instant,
};

use framestep_session::{Command, Receipt, Sample, Session, Step, StopReason};
use framestep_types::{Console, Input, Screen};

use super::{
    Change, ChangeRequest, ChangeResponse, Committed, Output, QueuedChange, Receipts, TurnSoFar,
};
use crate::catalog::CommitRecord;

pub(super) struct Turn {
    pub change: QueuedChange,
    pub deadline: Instant,
    stop: Arc<OnceLock<StopReason>>,
    step: Box<Step>,
    /// Of its last part, with the receipt of all its parts.
    commit: Option<Arc<CommitRecord>>,
    samples: Vec<(Sample, Arc<Screen>)>,
}

impl Turn {
    /// `latest` bounds the wait of a call that has no deadline.
    pub fn new(mut change: QueuedChange, latest: Instant) -> Self {
        let Some(ChangeRequest {
            change: Change::Run(Command::Step(step)), deadline, stop, ..
        }) = change.request.take()
        else {
            unreachable!("a turn is a step that has not begun")
        };
        let deadline = deadline.map_or(latest, |deadline| deadline.min(latest));
        Self { change, deadline, stop, step, commit: None, samples: Vec::new() }
    }

    fn console(&self) -> Console {
        self.change.console
    }

    fn receipt(&self) -> Option<&Receipt> {
        self.commit.as_ref().map(|commit| &commit.side(self.console()).receipt)
    }

    pub fn played(&self) -> u64 {
        self.receipt().map_or(0, |receipt| receipt.advanced)
    }

    /// How far it can go before its next sample, or its end.
    pub fn frames_ahead(&self) -> u64 {
        let next_sample = self.step.samples.get(self.samples.len()).copied();
        next_sample.unwrap_or(self.step.frames()) - self.played()
    }

    /// Why it cannot go on, whatever the other player does.
    pub fn reason_to_stop(&self, session: &Session) -> Option<StopReason> {
        let asked = self.stop.get().copied();
        let late = || (Instant::now() >= self.deadline).then_some(StopReason::Deadline);
        asked.or_else(|| session.end_of_play()).or_else(late)
    }

    pub fn next_part(&mut self, frames: u64) -> (Step, TurnSoFar) {
        let part = Step {
            until: self.step.until.clone(),
            until_so_far: self.step.until_so_far.take(),
            stop_at_breakpoint: self.step.stop_at_breakpoint,
            stop_at_crash: self.step.stop_at_crash,
            stop_on_error: self.step.stop_on_error,
            sound: self.step.sound.take(),
            ..Step::of(Input::window(&self.step.inputs, self.played(), frames))
        };
        let receipt = self.receipt().cloned().unwrap_or_default();
        (part, TurnSoFar { key: self.change.key.clone(), receipt, frames: self.step.frames() })
    }

    /// Takes in a part that has been committed, and says why the turn ends with it, if it does.
    pub fn take_in(&mut self, part: &mut ChangeResponse) -> Option<StopReason> {
        let output = std::mem::take(&mut part.outputs[self.console().index()]);
        self.step.until_so_far = output.until.map(|until| *until);
        self.step.sound = output.sound;
        self.commit = Some(part.commit.clone());
        if let Some(session) = &part.session
            && self.step.samples.get(self.samples.len()) == Some(&self.played())
        {
            self.sample(session);
        }
        self.receipt().map(|receipt| receipt.stop).filter(|&stop| stop != StopReason::Shutdown)
    }

    fn sample(&mut self, session: &Session) {
        let session = session.side(self.console());
        self.samples.push((session.sample(), session.machine().shared_screen()));
    }

    /// Responds. A turn of which nothing ran is not remembered, so a resend of it waits again.
    pub fn finish(mut self, stop: StopReason, now: &Committed, receipts: &mut Receipts) {
        let last_sampled = self.samples.last().map(|(sample, _)| sample.frame);
        if !self.step.samples.is_empty() && last_sampled != Some(now.session.frame()) {
            self.sample(&now.session);
        }
        let so_far = self.receipt().cloned().unwrap_or_default();
        let console = self.console();
        let (samples, screens) = self.samples.into_iter().unzip();
        let mut own = Some((self.change.key.clone(), Receipt { stop, samples, ..so_far }));
        let recorded_in = self.commit.as_ref().and_then(|commit| commit.recorded_in.as_ref());
        let commit =
            now.record(recorded_in, |side| own.take_if(|_| side == console).unwrap_or_default());
        if self.commit.is_some() {
            receipts.remember(&commit);
        }
        let mut response = ChangeResponse::bare(commit, Some(now.session.clone()));
        response.outputs[console.index()] =
            Output { screens, sound: self.step.sound, ..Output::default() };
        self.change.respond(Ok(response), now);
    }
}
