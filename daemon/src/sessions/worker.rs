//! Carries out changes: runs the command, journals it, and flushes. Nothing here is visible to
//! callers until the actor commits it.

use std::{
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use framestep_api::Reason;
use framestep_gameboy::SoundSink;
use framestep_recording::{Draft, Part, StoredPicture};
use framestep_session::{
    Action, Command, CommandError, Effect, Origin, Progress, Receipt, Session, Start, StopReason,
    pause,
};
use framestep_store::{Batch, Table};
use framestep_types::Input;

use super::{
    Answer, Change, Committed, Handle, Order, Reply, Seat,
    change::Control,
    resume::{self, SessionRecord},
    tape::{Allowance, Tape},
};
use crate::{
    capture::{ImageSpec, Images},
    catalog::{RecordingRecord, Trailer, put_line},
    node::Node,
    pool::Manner,
    refusal::{Refusal, Result},
};

/// A step this short runs inline even when its owner has other work waiting.
const SHORT_STEP_FRAMES: u64 = 2;

pub(super) struct Worker {
    pub node: Arc<Node>,
    pub handle: Arc<Handle>,
    pub state: Committed,
    pub tape: Option<Box<Tape>>,
    /// Not yet written.
    pub batch: Batch,
    /// A recording that `batch` seals.
    pub sealed: Option<RecordingRecord>,
}

/// Everything that the compute pool needs for one command.
struct Job {
    session: Arc<Session>,
    command: Command,
    image: ImageSpec,
    control: Arc<Control>,
    deadline: Option<Instant>,
    longest: Duration,
    allowance: Option<Allowance>,
    /// Set when the command is to be journalled: whether pictures are kept.
    keep_pictures: Option<bool>,
}

/// What comes back from the pool. It changes hands often, so what is large is boxed.
struct Done {
    session: Arc<Session>,
    receipt: Receipt,
    sound: Option<SoundSink>,
    images: Images,
    draft: Option<Box<Draft>>,
}

impl Done {
    fn of(effect: Effect, images: Images, draft: Option<Box<Draft>>) -> Self {
        let Effect { session, receipt, sound, .. } = effect;
        Self { session: Arc::new(session), receipt, sound, images, draft }
    }
}

impl Job {
    async fn run(self) -> Result<Done, CommandError> {
        let Self { session, command, image, control, deadline, longest, allowance, keep_pictures } =
            self;
        let interrupt = |progress: Progress| {
            let executed = control.executed();
            let full = |room: Allowance| {
                progress.frames >= room.frames
                    || progress.keyframes >= room.keyframes
                    || executed >= room.execution
            };
            let late = || {
                executed >= longest || deadline.is_some_and(|deadline| Instant::now() >= deadline)
            };
            let limit = || allowance.is_some_and(full).then_some(StopReason::Limit);
            control.stopped().or_else(limit).or_else(|| late().then_some(StopReason::Deadline))
        };
        let mut effect = control.timed(pin!(session.execute(command, interrupt))).await?;
        if image.is_png() {
            pause().await;
        }
        let screens = std::mem::take(&mut effect.screens);
        let images =
            image.render(effect.receipt.samples.iter().zip(screens.iter().map(|screen| &**screen)));
        let Some(keep_pictures) = keep_pictures else { return Ok(Done::of(effect, images, None)) };
        let mut draft = Draft::of(&mut effect).await;
        if keep_pictures && image.is_png() {
            for (index, (sample, screen)) in effect.receipt.samples.iter().zip(&screens).enumerate()
            {
                let returned =
                    images.each.get(index).filter(|_| image == ImageSpec::Png { scale: 1 });
                let png = returned.cloned().unwrap_or_else(|| framestep_media::png(screen, 1));
                draft
                    .add_picture(StoredPicture { frame: sample.frame, screen: sample.screen }, png);
            }
        }
        Ok(Done::of(effect, images, Some(Box::new(draft))))
    }
}

/// A change as the session sees it.
struct Prepared {
    command: Command,
    /// The recording that it starts.
    new_tape: Option<Box<Tape>>,
    /// A file that its entry names.
    file: Option<(Part, Vec<u8>)>,
}

impl Worker {
    pub fn new(
        node: &Arc<Node>,
        handle: &Arc<Handle>,
        state: Committed,
        tape: Option<Box<Tape>>,
    ) -> Self {
        Self {
            node: node.clone(),
            handle: handle.clone(),
            state,
            tape,
            batch: Batch::new(),
            sealed: None,
        }
    }

    /// Applies and flushes one change. The last result says why the session can take no more, if so.
    pub async fn carry_out(mut self, order: Order) -> (Self, Result<Answer>, Option<Refusal>) {
        let (before, seat) = (self.state.clone(), order.seat.clone());
        let result = self.apply(order).await;
        if result.is_ok()
            && let Err(refusal) = self.flush(seat).await
        {
            let broken = self.roll_back(before).await.err().map(Refusal::unknown_outcome);
            return (self, Err(refusal), broken);
        }
        (self, result, None)
    }

    /// On an error the worker is as it was. After a panic the error is `SESSION_LOST`.
    pub async fn apply(&mut self, order: Order) -> Result<Answer> {
        let Order { change, request, capture, deadline, control, seat, .. } = order;
        capture.read_memory(self.state.session.machine())?;
        let Prepared { mut command, new_tape, file } = self.prepare(change)?;
        let allowance = self.admit(&command, new_tape.as_deref())?;
        if let Command::Note(note) = &command
            && !self.tape.as_mut().is_some_and(|tape| tape.recorder.admits(note))
        {
            return Ok(self.unchanged());
        }
        let tape = new_tape.as_ref().or(self.tape.as_ref());
        let mut frames = 0;
        if let Command::Step(step) = &mut command {
            step.keyframe_at = tape.map(|tape| tape.record.totals.frames_to_keyframe());
            frames = Input::total_frames(&step.inputs);
        }
        let job = Job {
            session: self.state.session.clone(),
            command,
            image: capture.image,
            control: control.clone(),
            deadline,
            longest: Duration::from_secs(self.node.limits.step_seconds),
            allowance,
            keep_pictures: tape.map(|tape| tape.record.keep_pictures),
        };
        let (pool, owner) = (&self.node.pool, self.handle.identity.owner.hash);
        // Inline time is shared by everyone on this thread, so bulk work goes straight to the pool.
        let manner = match seat {
            Some(_) => Manner::InBatch,
            None if frames > SHORT_STEP_FRAMES && pool.has_work_waiting(owner) => Manner::Queued,
            None => Manner::InlineFirst,
        };
        let ran = pool.run_as(manner, owner, Box::pin(job.run())).await;
        let Done { session, receipt, sound, images, draft } =
            ran.map_err(|panicked| Refusal::new(Reason::SessionLost, panicked))??;

        let started = new_tape.is_some();
        self.tape = new_tape.or(self.tape.take());
        let appended = self.tape.as_mut().zip(draft).map(|(tape, mut draft)| {
            file.into_iter().for_each(|(part, bytes)| draft.attach(part, bytes));
            tape.append(*draft, control.executed())
        });
        self.state = Committed {
            session,
            revision: self.state.revision + 1,
            recording: self
                .tape
                .as_ref()
                .filter(|tape| tape.record.running)
                .map(|tape| tape.bookmark()),
            execution: self.state.execution + control.executed(),
        };
        let recorded_in = self.tape.as_ref().map(|tape| tape.record.id.clone());
        let reply = Arc::new(Reply { request, moment: self.state.moment(), receipt, recorded_in });
        if let Some((tape, appended)) = self.tape.as_ref().zip(appended) {
            let trailer = Trailer {
                reply: reply.clone(),
                size: tape.record.tag.size,
                execution: tape.record.execution,
            };
            put_line(&mut self.batch, &tape.record.id, appended, Some(&trailer));
            self.note_start_or_stop(started);
        }
        let session = Some(self.state.session.clone());
        Ok(Answer { reply, duplicate: false, session, images: Some(images), sound })
    }

    fn prepare(&self, change: Change) -> Result<Prepared> {
        let (mut new_tape, mut file) = (None, None);
        let command = match (change, &self.tape) {
            (Change::Run(command), _) => command,
            (Change::Refuse(refusal), _) => return Err(refusal),
            (Change::Restore { saved, recorded_at }, tape) => {
                let part = Part::State(saved.hash);
                file = tape
                    .as_ref()
                    .filter(|tape| !tape.recorder.holds(part))
                    .map(|_| (part, saved.file.clone()));
                let here = recorded_at
                    .filter(|(id, _)| tape.as_ref().is_some_and(|tape| tape.record.id == *id));
                Command::Restore { saved, from_entry: here.map(|(_, entry)| entry) }
            }
            (Change::StartRecording { .. }, Some(tape)) => {
                let message = format!(
                    "the session is already recording to {}; stop that first",
                    tape.record.id
                );
                return Err(Refusal::new(Reason::AlreadyRecording, message));
            }
            (Change::StartRecording { setup, origin, save }, None) => {
                if let (Origin::PowerOn { save: Some(hash), .. }, Some(bytes)) = (&origin, save) {
                    file = Some((Part::Save(*hash), bytes));
                }
                let tape = Tape::new(
                    self.node.ids.fresh(),
                    &self.handle,
                    &self.state.session,
                    *setup,
                    origin,
                );
                let start = Start::clone(&new_tape.insert(Box::new(tape)).record.start);
                Command::Playtest {
                    config: Some(start.playtest.clone()),
                    note: Action::Start(Box::new(start)),
                }
            }
            (Change::StopRecording { .. }, None) => {
                let message =
                    "the session is not recording; start with `framestep recording start`";
                return Err(Refusal::new(Reason::NotRecording, message));
            }
            (Change::StopRecording { outcome, reason }, Some(_)) => {
                Command::Playtest { config: None, note: Action::Stop { outcome, reason } }
            }
        };
        Ok(Prepared { command, new_tape, file })
    }

    /// Checks that the recording, the quota and the disk take the command. They always take a stop.
    fn admit(&self, command: &Command, new_tape: Option<&Tape>) -> Result<Option<Allowance>> {
        let Some(tape) = new_tape.or(self.tape.as_deref()) else { return Ok(None) };
        if matches!(command, Command::Playtest { config: None, .. }) {
            return Ok(None);
        }
        self.node.catalog.room(&self.handle.identity.owner.principal, 1)?;
        tape.allowance(matches!(command, Command::Step(_))).map(Some)
    }

    /// The answer to a mark or event that no recording takes.
    fn unchanged(&mut self) -> Answer {
        if let Some(tape) = &mut self.tape {
            tape.record.totals = tape.recorder.totals();
        }
        let reply = Reply {
            request: None,
            moment: self.state.moment(),
            receipt: Default::default(),
            recorded_in: None,
        };
        Answer {
            reply: Arc::new(reply),
            duplicate: false,
            session: None,
            images: None,
            sound: None,
        }
    }

    /// A session is in the store for exactly as long as it is recording.
    fn note_start_or_stop(&mut self, started: bool) {
        if let Some(stopped) = self.tape.take_if(|tape| !tape.record.running) {
            self.batch.delete(Table::Sessions, resume::key(self.handle.id()));
            self.sealed = Some(stopped.record);
        } else if let Some(tape) = self.tape.as_ref().filter(|_| started) {
            tape.record.put(&mut self.batch);
            SessionRecord::recorded(&self.handle.identity, &tape.record.id).put(&mut self.batch);
        }
    }

    /// What has to be written for the changes so far. Once it is, call [`Worker::publish`].
    pub fn take_batch(&mut self) -> Batch {
        self.sealed.iter().for_each(|record| record.put(&mut self.batch));
        // Room was checked before the work ran.
        std::mem::take(&mut self.batch).essential()
    }

    pub fn publish(&mut self) {
        let running = self.tape.as_ref().map(|tape| tape.record.clone());
        running
            .into_iter()
            .chain(self.sealed.take())
            .for_each(|record| self.node.catalog.publish(record));
    }

    pub async fn flush(&mut self, seat: Option<Seat>) -> Result<()> {
        let batch = self.take_batch();
        match seat {
            _ if batch.is_empty() => {}
            Some(seat) => seat.write(batch).await?,
            None => self.node.catalog.store.write(batch).await?,
        }
        self.publish();
        Ok(())
    }

    /// Goes back to `state` after a write that did not happen, reading the recording again.
    pub async fn roll_back(&mut self, state: Committed) -> Result<()> {
        (self.state, self.tape, self.sealed) = (state, None, None);
        if let Some(bookmark) = &self.state.recording {
            let catalog = self.node.catalog.clone();
            let record = catalog.any_recording(&bookmark.id)?;
            let read = move || {
                catalog.archive(&record).map(|archive| Tape::resume(&record, archive.journal()))
            };
            self.tape = Some(Box::new(tokio::task::spawn_blocking(read).await??));
        }
        Ok(())
    }
}
