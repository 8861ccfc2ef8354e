//! The part of a change that runs on the compute pool: the command, its pictures and its journal line.

use std::{
    future::poll_fn,
    ops::ControlFlow,
    pin::pin,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    task::Poll,
    time::{Duration, Instant},
};

use framestep_api::Reason;
use framestep_recording::{Draft, StoredPicture};
use framestep_session::{
    Command, CommandError, Effect, Progress, Receipt, Session, State, StopReason, pause,
};
use framestep_types::{Console, Input};
use futures::{TryFutureExt, future::BoxFuture};

use super::{Allowance, ImageSpec, LOOK_BACK_FRAMES, Output, Played, Resources, StepRoom};
use crate::{Owner, Refusal, catalog::Start, compute::Scheduling};

/// What ends a step from outside the game.
#[derive(Clone)]
pub(super) struct StopRules {
    pub asked: Arc<OnceLock<StopReason>>,
    pub deadline: Option<Instant>,
    pub longest: Duration,
    pub allowance: Option<Allowance>,
}

impl StopRules {
    /// Whether the step would stop at its next frame, however far it has got.
    pub fn is_due(&self) -> bool {
        self.asked.get().is_some() || self.is_late()
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn reason(&self, progress: Progress, execution: Duration) -> Option<StopReason> {
        if let Some(&reason) = self.asked.get() {
            return Some(reason);
        }
        if self.allowance.is_some_and(|allowance| allowance.is_used_up(progress, execution)) {
            return Some(StopReason::Limit);
        }
        (self.is_late() || execution >= self.longest).then_some(StopReason::Deadline)
    }
}

/// What of a command goes into a recording.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Journalling {
    Off,
    WithoutPictures,
    WithPictures,
}

/// What is kept of a command.
#[derive(Clone, Copy)]
pub(super) struct Keeping {
    pub journalling: Journalling,
    /// Whether the history wants the state from before its next move.
    pub start: bool,
}

/// A command's result before it is durable. It changes threads, and so goes in a box.
pub(super) struct Uncommitted {
    pub session: Arc<Session>,
    /// Of each console.
    pub receipts: [Receipt; 2],
    pub outputs: [Output; 2],
    pub execution: Duration,
    pub draft: Option<Draft>,
    pub played: Vec<Played>,
}

/// A command that is under way, and can be set aside until there is memory for it to go on.
pub(super) struct Execution<T = Box<Uncommitted>> {
    work: BoxFuture<'static, Result<T, CommandError>>,
    gathered: Arc<AtomicU64>,
    rules: StopRules,
}

impl Execution {
    pub fn new(
        session: Arc<Session>,
        command: (Console, Command),
        rules: StopRules,
        image: ImageSpec,
        keeping: Keeping,
    ) -> Self {
        let gathered = Arc::<AtomicU64>::default();
        let work =
            Box::pin(execute(session, command, rules.clone(), image, keeping, gathered.clone()));
        Self { work, gathered, rules }
    }

    /// Goes on to `finish` on the same thread, while the result is in its cache.
    pub fn then<T>(self, finish: impl FnOnce(Uncommitted) -> T + Send + 'static) -> Execution<T> {
        let Self { work, gathered, rules } = self;
        Execution { work: Box::pin(work.map_ok(|result| finish(*result))), gathered, rules }
    }
}

impl<T: Send + 'static> Execution<T> {
    /// Runs on the pool, and leaves it to wait whenever the step has outgrown its `room`.
    pub async fn run(
        mut self,
        Resources { pool, step_memory, .. }: &Resources,
        owner: &Owner,
        scheduling: Scheduling,
        room: &mut Option<StepRoom>,
    ) -> Result<T, Refusal> {
        let mut allowed = StepRoom::FREE_BYTES;
        loop {
            let ran = pool.run_as(scheduling, owner, Box::pin(self.within(allowed))).await;
            self = match ran.map_err(|panicked| Refusal::new(Reason::SessionLost, panicked))? {
                ControlFlow::Break(result) => return Ok(result?),
                ControlFlow::Continue(unfinished) => unfinished,
            };
            let (room, rules) = (room.get_or_insert_with(|| step_memory.room(owner)), &self.rules);
            allowed = room.grow(self.gathered(), || rules.is_due()).await;
        }
    }

    /// The memory that it holds.
    fn gathered(&self) -> u64 {
        self.gathered.load(Relaxed)
    }

    /// Runs to its end, or to its first pause with more than `bytes` gathered.
    async fn within(mut self, bytes: u64) -> ControlFlow<Result<T, CommandError>, Self> {
        let ended = poll_fn(|context| match self.work.as_mut().poll(context) {
            Poll::Ready(result) => Poll::Ready(Some(result)),
            Poll::Pending if self.gathered() > bytes => Poll::Ready(None),
            Poll::Pending => Poll::Pending,
        });
        ended.await.map_or(ControlFlow::Continue(self), ControlFlow::Break)
    }
}

async fn execute(
    session: Arc<Session>,
    (console, command): (Console, Command),
    rules: StopRules,
    image: ImageSpec,
    Keeping { journalling, start }: Keeping,
    gathered: Arc<AtomicU64>,
) -> Result<Box<Uncommitted>, CommandError> {
    // Counts the time for which the command runs, and not the time for which it waits its turn.
    let nanoseconds = AtomicU64::new(0);
    let execution = || Duration::from_nanos(nanoseconds.load(Relaxed));
    let mut effect = {
        let mut running = pin!(session.execute_on(console, command, |progress, memory| {
            gathered.store(memory as u64, Relaxed);
            rules.reason(progress, execution())
        }));
        poll_fn(|context| {
            let began = Instant::now();
            let poll = running.as_mut().poll(context);
            nanoseconds.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
            poll
        })
        .await?
    };
    let is_linked = session.partner().is_some();
    let image = if is_linked { ImageSpec::None } else { image };
    if image.is_png() {
        pause().await;
    }
    let screens = effect.screens.iter().map(|screen| &**screen);
    let images = image.render(effect.receipt.samples.iter().zip(screens));
    let played = played(start.then_some(&*session), &effect);
    let mut draft = None;
    if journalling != Journalling::Off {
        let draft = draft.insert(Draft::of(&mut effect).await);
        if journalling == Journalling::WithPictures && image.is_png() {
            // Pictures are stored at scale 1, so only those can be shared with the response.
            let rendered =
                if image == (ImageSpec::Png { scale: 1 }) { &images.each[..] } else { &[] };
            add_pictures(draft, &effect, rendered);
        }
    }
    let Effect { session, receipt, screens, sound, until, partner, .. } = effect;
    let output = |screens, sound, until: Option<_>| Output {
        screens,
        sound,
        until: until.map(Box::new),
        ..Output::default()
    };
    let first = match is_linked {
        true => output(screens, sound, until),
        false => Output { images: Some(images), sound, ..Output::default() },
    };
    let (second_receipt, second) =
        partner.map(|it| (it.receipt, output(it.screens, it.sound, it.until))).unwrap_or_default();
    Ok(Box::new(Uncommitted {
        session: Arc::new(session),
        receipts: [receipt, second_receipt],
        outputs: [first, second],
        execution: execution(),
        draft,
        played,
    }))
}

/// What a command adds to the history, after the state `before` if that is to be kept.
fn played(before: Option<&Session>, effect: &Effect) -> Vec<Played> {
    let actions = || Console::BOTH.into_iter().zip(effect.entry.consoles().map(|it| &it.action));
    let frames = effect.entry.action.frames();
    let change = actions().find(|(_, action)| action.is_change());
    if frames == 0 && change.is_none() {
        return Vec::new();
    }
    let start = |state: &State| Played::Start(Start::State(state.encode().into()));
    let mut played = Vec::from_iter(before.map(|session| start(&session.checkpoint())));
    let inputs = |from: u64, to: u64| {
        actions().map(move |(console, action)| {
            Played::Inputs(console, Input::window(action.inputs(), from, to - from))
        })
    };
    let well_inside = LOOK_BACK_FRAMES..=frames.saturating_sub(LOOK_BACK_FRAMES);
    let keyframe = effect.keyframes.iter().rfind(|keyframe| well_inside.contains(&keyframe.offset));
    if let Some((console, action)) = change {
        played.push(Played::Change(console, Box::new(action.clone())));
    } else if let Some(keyframe) = keyframe {
        played.extend(inputs(0, keyframe.offset));
        played.push(start(&keyframe.state));
        played.extend(inputs(keyframe.offset, frames));
    } else {
        played.extend(inputs(0, frames));
    }
    played
}

fn add_pictures(draft: &mut Draft, effect: &Effect, rendered: &[Vec<u8>]) {
    for (index, (sample, screen)) in effect.receipt.samples.iter().zip(&effect.screens).enumerate()
    {
        let png = rendered.get(index).cloned().unwrap_or_else(|| framestep_media::png(screen, 1));
        draft.add_picture(StoredPicture { frame: sample.frame, screen: sample.screen }, png);
    }
}
