//! Carries out changes: runs the command, journals it, and flushes. Nothing here is visible to
//! callers until the actor commits it.

use std::sync::Arc;

use framestep_api::Reason;
use framestep_recording::Part;
use framestep_session::{Action, Command, Start, Step};
use framestep_types::{Console, ContentHash};

use super::{
    ActiveRecording, Allowance, Change, ChangeRequest, ChangeResponse, Committed, Handle, History,
    LOOK_BACK_FRAMES, Played, Resources, Sender, StepRoom,
    execute::{Execution, Journalling, Keeping, StopRules},
    reply_room::cut,
};
use crate::{
    Refusal, Result,
    catalog::{GroupCommit, RecordingRecord, SessionRecord, Writes},
    compute::Scheduling,
};

/// A step this short runs inline even when its owner has other work waiting.
const SHORT_STEP_FRAMES: u64 = 2;
/// Of the events and errors beside a journal line, which has them too.
const STORED_RECEIPT_BYTES: u64 = 16 << 10;

pub(super) struct Worker {
    pub resources: Arc<Resources>,
    pub handle: Arc<Handle>,
    pub committed: Committed,
    pub recording: Option<Box<ActiveRecording>>,
    /// Not yet written.
    pub writes: Writes,
    /// Not yet in the history.
    pub played: Vec<Played>,
    /// A recording that `writes` seals.
    pub sealed: Option<RecordingRecord>,
    /// Why the session can take no more changes, if a failed write could not be rolled back.
    pub broken: Option<Refusal>,
    /// Once its step has gathered enough to need any.
    room: Option<StepRoom>,
}

impl Worker {
    pub fn new(
        resources: &Arc<Resources>,
        handle: &Arc<Handle>,
        committed: Committed,
        recording: Option<Box<ActiveRecording>>,
    ) -> Self {
        Self {
            resources: resources.clone(),
            handle: handle.clone(),
            committed,
            recording,
            writes: Writes::default(),
            played: Vec::new(),
            sealed: None,
            broken: None,
            room: None,
        }
    }

    /// Applies and flushes one change.
    pub async fn carry_out(mut self, request: ChangeRequest) -> (Self, Result<ChangeResponse>) {
        let before = self.committed.clone();
        let group = request.group.clone();
        let result = self.apply(request).await;
        // The rest of the batch may be waiting for the lane.
        let group = group.filter(|_| !self.room.as_ref().is_some_and(StepRoom::has_lane));
        if result.is_ok()
            && let Err(refusal) = self.flush(group).await
        {
            self.roll_back(before).await;
            return (self, Err(refusal));
        }
        (self, result)
    }

    /// On an error the worker is as it was. After a panic the error is `SESSION_LOST`.
    pub async fn apply(&mut self, request: ChangeRequest) -> Result<ChangeResponse> {
        let scheduling = self.scheduling(&request);
        let ChangeRequest { change, console, sender, mut key, capture, deadline, stop, .. } =
            request;
        // A read that cannot be made is refused before anything runs.
        capture.check(&self.committed.session, console)?;
        let attachments = self.attachments(&change);
        let restored = match &change {
            Change::Restore { checkpoint, .. } => Some(checkpoint.clone()),
            _ => None,
        };
        let (mut command, started) = self.command(change, console)?;
        let allowance = self.admit(&command, started.as_deref())?;
        if let Command::Note(note) = &command
            && !self.recording.as_mut().is_some_and(|recording| recording.recorder.admits(note))
        {
            return Ok(self.unchanged());
        }
        let record =
            started.as_ref().or(self.recording.as_ref()).map(|recording| &recording.record);
        if let Command::Step(step) = &mut command {
            step.keyframe_at = match record {
                Some(record) => Some(record.totals.frames_to_keyframe()),
                // The history wants a start near the end of a long step.
                None => step
                    .frames()
                    .checked_sub(LOOK_BACK_FRAMES)
                    .filter(|&offset| offset >= LOOK_BACK_FRAMES),
            };
        }
        let journalling = match record {
            None => Journalling::Off,
            Some(record) if record.keep_pictures => Journalling::WithPictures,
            Some(_) => Journalling::WithoutPictures,
        };
        let rules =
            StopRules { asked: stop, deadline, longest: self.resources.longest_step, allowance };
        let is_reboot = matches!(command, Command::Reboot);
        let session = self.committed.session.clone();
        let keeping = Keeping { journalling, start: self.committed.history.needs_start() };
        let execution = Execution::new(session, (console, command), rules, capture.image, keeping);
        let owner = &self.handle.identity.owner;
        let mut result = *execution.run(&self.resources, owner, scheduling, &mut self.room).await?;

        let is_start = started.is_some();
        self.recording = started.or(self.recording.take());
        let mut line = None;
        if let (Some(recording), Some(mut draft)) = (&mut self.recording, result.draft) {
            for (part, bytes) in attachments {
                draft.attach(part, bytes);
            }
            line = Some(recording.append(draft, result.execution));
        }
        let running = self.recording.as_ref().filter(|recording| recording.record.running);
        let revision = self.committed.revision + 1;
        let dead_since = Console::BOTH.map(|side| {
            let starts_afresh = restored.is_some() || (is_reboot && side == console);
            self.committed.dead_after(side, &result.receipts[side.index()], starts_afresh)
        });
        let history = match restored {
            None => self.committed.history.clone(),
            Some(checkpoint) => Arc::new(History::after(revision, &result.session, &checkpoint)),
        };
        self.played.extend(result.played);
        self.committed = Committed {
            session: result.session,
            revision,
            history,
            dead_since,
            recording: running.map(|recording| recording.position()),
            execution: self.committed.execution + result.execution,
        };
        let mut turns = if let Sender::Turns(turns) = sender { *turns } else { [None, None] };
        let recorded_in = self.recording.as_ref().map(|recording| &recording.record.id);
        let commit = self.committed.record(recorded_in, |side| {
            let receipt = std::mem::take(&mut result.receipts[side.index()]);
            match turns[side.index()].take() {
                Some(turn) => turn.with(receipt),
                None => (key.take_if(|_| side == console), receipt),
            }
        });
        if let (Some(recording), Some(line)) = (&mut self.recording, line) {
            self.writes.put_change(&mut recording.record, line, cut(&commit, STORED_RECEIPT_BYTES));
            if is_start {
                self.writes.put_recording(&recording.record);
                self.store_session();
            } else if !recording.record.running {
                self.sealed = self.recording.take().map(|recording| recording.record);
                self.store_session();
            }
        }
        let session = Some(self.committed.session.clone());
        Ok(ChangeResponse { commit, duplicate: false, session, outputs: result.outputs })
    }

    /// Inline time is shared by every actor on this thread, so bulk work goes straight to the pool.
    fn scheduling(&self, request: &ChangeRequest) -> Scheduling {
        let frames = request.step().map_or(0, Step::frames);
        let owner = &self.handle.identity.owner;
        if request.group.is_some() {
            Scheduling::Batched
        } else if frames > SHORT_STEP_FRAMES && self.resources.pool.has_work_waiting(owner) {
            Scheduling::Queued
        } else {
            Scheduling::InlineFirst
        }
    }

    /// The files that the change's journal line will name, and that the recording does not hold yet.
    fn attachments(&self, change: &Change) -> Vec<(Part, Vec<u8>)> {
        match (change, &self.recording) {
            (Change::Restore { checkpoint, .. }, Some(recording)) => {
                let saved = &checkpoint.saved;
                let part = Part::State(saved.hash);
                Vec::from_iter(
                    (!recording.recorder.holds(part)).then(|| (part, saved.file.clone())),
                )
            }
            (Change::StartRecording { power_on: Some(power_on), .. }, _) => power_on
                .saves()
                .map(|save| (Part::Save(ContentHash::of(save)), save.clone()))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The change as the session sees it, and the recording that it starts.
    fn command(
        &self,
        change: Change,
        console: Console,
    ) -> Result<(Command, Option<Box<ActiveRecording>>)> {
        let running = self.recording.as_ref().map(|recording| &recording.record.id);
        match (change, running) {
            (Change::Run(command), _) => Ok((command, None)),
            (Change::Poke(assignment), _) => {
                let machine = self.committed.session.side(console).machine();
                let memory = framestep_monitor::MachineMemory::of(machine);
                let (at, bytes) = assignment.over(&memory);
                Ok((Command::Poke { at, bytes }, None))
            }
            (Change::Refuse(refusal), _) => Err(refusal),
            (Change::Restore { checkpoint, recorded_at }, _) => {
                let in_this_recording = recorded_at.filter(|(id, _)| running == Some(id));
                let from_entry = in_this_recording.map(|(_, entry)| entry);
                Ok((Command::Restore { saved: checkpoint.saved.clone(), from_entry }, None))
            }
            (Change::StartRecording { .. }, Some(id)) => {
                let message = format!("the session is already recording to {id}; stop that first");
                Err(Refusal::new(Reason::AlreadyRecording, message))
            }
            (Change::StartRecording { setup, power_on }, None) => {
                let id = self.resources.ids.fresh();
                let session = &self.committed.session;
                let recording =
                    ActiveRecording::new(id, &self.handle, session, *setup, power_on.as_deref());
                let start = Start::clone(&recording.record.start);
                let config = Some(start.playtest.clone());
                let command = Command::Playtest { config, note: Action::Start(Box::new(start)) };
                Ok((command, Some(Box::new(recording))))
            }
            (Change::StopRecording { .. }, None) => {
                let message =
                    "the session is not recording; start with `framestep recording start`";
                Err(Refusal::new(Reason::NotRecording, message))
            }
            (Change::StopRecording { outcome, reason }, Some(_)) => {
                let note = Action::Stop { outcome, reason };
                Ok((Command::Playtest { config: None, note }, None))
            }
        }
    }

    /// Checks that the recording, the quota and the disk take the command. They always take a stop.
    fn admit(
        &self,
        command: &Command,
        started: Option<&ActiveRecording>,
    ) -> Result<Option<Allowance>> {
        let Some(recording) = started.or(self.recording.as_deref()) else { return Ok(None) };
        if matches!(command, Command::Playtest { config: None, .. }) {
            return Ok(None);
        }
        self.resources.catalog.room(&self.handle.identity.owner.principal, 1)?;
        recording.allowance(command).map(Some)
    }

    /// The response to a mark or event that no recording takes.
    fn unchanged(&mut self) -> ChangeResponse {
        if let Some(recording) = &mut self.recording {
            recording.record.totals = recording.recorder.totals();
        }
        ChangeResponse::bare(self.committed.record(None, |_| Default::default()), None)
    }

    /// While the daemon runs, a session is in the store for exactly as long as it is recording.
    pub fn store_session(&mut self) {
        match self.committed.recording_id() {
            None => self.writes.delete_session(self.handle.id()),
            Some(id) => self.writes.put_session(&SessionRecord {
                identity: self.handle.identity.clone(),
                recording: Some(id.clone()),
                snapshot: None,
            }),
        }
    }

    /// What has to be written for the changes so far. Once it is, call [`Worker::publish`].
    pub fn take_writes(&mut self) -> Writes {
        if let Some(record) = &self.sealed {
            self.writes.put_recording(record);
        }
        std::mem::take(&mut self.writes)
    }

    pub fn publish(&mut self) {
        for record in self.unpublished() {
            self.resources.catalog.publish(record);
        }
    }

    pub fn unpublished(&mut self) -> impl Iterator<Item = RecordingRecord> + use<> {
        let running = self.recording.as_ref().map(|recording| recording.record.clone());
        running.into_iter().chain(self.sealed.take())
    }

    pub async fn flush(&mut self, group: Option<GroupCommit>) -> Result<()> {
        let writes = self.take_writes();
        match group {
            _ if writes.is_empty() => {}
            Some(group) => group.write(writes).await?,
            None => self.resources.catalog.write(writes).await?,
        }
        self.publish();
        Ok(())
    }

    /// Goes back to `committed` after a write that did not happen, reading the recording again.
    pub async fn roll_back(&mut self, committed: Committed) {
        self.committed = committed;
        self.recording = None;
        self.played.clear();
        self.sealed = None;
        let Some(id) = self.committed.recording_id().cloned() else { return };
        let read = self.resources.catalog.blocking(move |catalog| {
            let record = catalog.any_recording(&id)?;
            Ok(Box::new(ActiveRecording::resume(&record, catalog.archive(&record)?.journal())?))
        });
        match read.await {
            Ok(recording) => self.recording = Some(recording),
            Err(cause) => self.broken = Some(Refusal::unknown_outcome(cause)),
        }
    }
}
