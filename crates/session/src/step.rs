//! The frame loop.

use std::sync::Arc;

use framestep_gameboy::{Machine, SoundSink};
use framestep_monitor::{
    ErrorKind, Evaluator, FrameEnd, FrameLoad, Level, Observations, RuntimeError, Source, Tallier,
};
use framestep_symbols::Expression;
use framestep_types::{Buttons, Input, Screen, sample_offsets};

use crate::{
    Action, Digests, Entry, EventCap, Receipt, Sample, Session, State, StopReason, event_memory,
    memory::step_memory, pause,
};

/// A recording holds a whole state after every this many frames played.
pub const KEYFRAME_PERIOD: u64 = 3_600;

/// A step that stops on an undrawn frame plays at most this many again to draw it.
const ANCHOR_PERIOD: u64 = 64;
/// Shorter where an early stop is what the caller hopes for.
const WAITING_ANCHOR_PERIOD: u64 = 16;

/// A pause costs the driver a look at the clock, which is much beside a light game's frame.
const FRAMES_PER_PAUSE: u64 = 4;

#[derive(Default)]
pub struct Step {
    pub inputs: Vec<Input>,
    /// Frames into the step at which to keep a picture, ascending. If there is any, the last frame
    /// that runs is kept too. If they are spread evenly and the game ends the step early, they are
    /// spread over what ran.
    pub samples: Vec<u64>,
    pub until: Option<Expression>,
    /// `until` as an earlier part of the same step left it.
    pub until_so_far: Option<Evaluator>,
    pub stop_at_breakpoint: bool,
    /// Stop, as on a locked CPU, on the frame on which the game begins to loop on `rst $38`.
    pub stop_at_crash: bool,
    /// Stop, as on a condition that is met, on the frame on which the tally gets a `@fail`. Also
    /// stop, as on an error, at a proved hang, a failed assert or a crash screen.
    pub stop_at_fail: bool,
    /// Stop on the first frame with a runtime error that is no mere warning. A locked CPU and a
    /// condition that is met on that frame keep their own reasons.
    pub stop_on_error: bool,
    pub tallier: Option<Box<Tallier>>,
    /// Frames into the step at which the next keyframe is due.
    pub keyframe_at: Option<u64>,
    pub sound: Option<SoundSink>,
    /// The other console's. Whichever has fewer frames holds nothing for the rest.
    pub partner: Option<Box<Step>>,
}

impl Step {
    pub fn of(inputs: Vec<Input>) -> Self {
        Self { inputs, ..Self::default() }
    }

    /// Plays again the frames of an entry that follow its first `skip`, up to `take` of them.
    pub fn replaying(entry: &Entry, skip: u64, take: u64) -> Self {
        let partner = entry.partner.as_ref().map(|it| Box::new(Self::replaying(it, skip, take)));
        Self { partner, ..Self::of(Input::window(entry.action.inputs(), skip, take)) }
    }

    /// The same step as the other console takes it.
    pub fn turned(mut self) -> Self {
        let other = self.partner.take().map_or_else(Self::default, |step| *step);
        Self { keyframe_at: self.keyframe_at, partner: Some(Box::new(self)), ..other }
    }

    pub fn frames(&self) -> u64 {
        Input::total_frames(&self.inputs).max(self.partner.as_ref().map_or(0, |it| it.frames()))
    }
}

/// What a step yields beside the session's new state. The fields are those of [`Effect`](crate::Effect).
pub struct Stepped {
    pub entry: Entry,
    pub receipt: Receipt,
    pub screens: Vec<Arc<Screen>>,
    pub keyframes: Vec<Keyframe>,
    pub sound: Option<SoundSink>,
    pub until: Option<Evaluator>,
    pub partner: Option<Box<Stepped>>,
}

impl Stepped {
    /// Of a command that runs no frame.
    pub(crate) fn idle(entry: Entry) -> Self {
        let (receipt, screens, keyframes, sound, until, partner) = Default::default();
        Self { entry, receipt, screens, keyframes, sound, until, partner }
    }
}

/// The whole session part of the way through a step.
pub struct Keyframe {
    /// Frames into the step.
    pub offset: u64,
    pub state: State,
}

/// How far a step has got.
#[derive(Debug, Clone, Copy)]
pub struct Progress {
    pub frames: u64,
    pub keyframes: usize,
}

/// How a console plays one of the session's frames.
#[derive(Clone, Copy)]
pub(crate) enum Pace {
    Alone(Buttons),
    /// So many frames of its own, with the buttons that the cable has given it.
    Linked(u32),
}

pub(crate) struct Run<'a> {
    step: Step,
    session: &'a mut Session,
    played: u64,
    drawn: bool,
    /// A machine from a little earlier, and how many frames into the step it was.
    anchor: (Option<Machine>, u64),
    /// The machine as the step found it. A replay has none, since it never judges a stop again.
    before: Option<&'a Machine>,
    /// Plays along to be heard, which spares every probe a second compilation with sound.
    sound_twin: Option<Machine>,
    observed: Observations,
    event_cap: EventCap,
    cut_events: u64,
    hit_breakpoint: bool,
    hit_error: bool,
    event_memory: usize,
    receipt: Receipt,
    screens: Vec<Arc<Screen>>,
    keyframes: Vec<Keyframe>,
}

pub(crate) async fn run(
    before: Option<&Machine>,
    session: &mut Session,
    step: Step,
    mut interrupt: impl FnMut(Progress, usize) -> Option<StopReason>,
) -> Stepped {
    let (inputs, total) = (step.inputs.clone(), Input::total_frames(&step.inputs));
    let mut stop =
        (before.is_some() && session.machine.locked().is_some()).then_some(StopReason::CpuLocked);
    let mut run = Run::new(before, session, step, false);
    for buttons in Input::each_frame(&inputs) {
        stop = stop.or_else(|| interrupt(run.progress(), run.memory()));
        if stop.is_some() {
            break;
        }
        run.frame(Pace::Alone(buttons), run.played + 1 == total);
        stop = run.reason_to_stop();
        if run.played < total
            && (run.played.is_multiple_of(FRAMES_PER_PAUSE) || run.sound_twin.is_some())
        {
            pause().await;
        }
    }
    if let (false, Some(before)) = (run.drawn, before) {
        run.draw_last_frame(before).await;
    }
    if let Some(before) = before.filter(|_| run.played < total && stop.is_some_and(is_by_game)) {
        // The frames count against no limit a second time, but a caller can still lose patience.
        let is_interrupted = || interrupt(Progress { frames: 0, keyframes: 0 }, 0).is_some();
        run.spread_samples(before, is_interrupted).await;
    }
    run.finish(stop.unwrap_or_default())
}

/// The other reasons ask for an answer at once.
fn is_by_game(stop: StopReason) -> bool {
    use StopReason::*;
    matches!(stop, ConditionMet | CpuLocked | Breakpoint | TaskDone | BudgetSpent | Error)
}

impl<'a> Run<'a> {
    pub fn new(
        before: Option<&'a Machine>,
        session: &'a mut Session,
        mut step: Step,
        is_linked: bool,
    ) -> Self {
        if let Some(until) = &step.until {
            let begin = || Evaluator::begin(until.clone(), &session.machine);
            session.evaluators.push(step.until_so_far.take().unwrap_or_else(begin));
        }
        Self {
            sound_twin: step.sound.is_some().then(|| session.machine.clone()),
            event_cap: EventCap::new(session.monitor.analysis_version()).halved_if(is_linked),
            step,
            session,
            played: 0,
            drawn: true,
            anchor: (None, 0),
            before,
            observed: Observations::default(),
            cut_events: 0,
            hit_breakpoint: false,
            hit_error: false,
            event_memory: 0,
            receipt: Receipt::default(),
            screens: Vec::new(),
            keyframes: Vec::new(),
        }
    }

    pub fn progress(&self) -> Progress {
        Progress { frames: self.played, keyframes: self.keyframes.len() }
    }

    pub fn memory(&self) -> usize {
        step_memory(&self.observed, self.event_memory, self.keyframes.len())
    }

    pub fn machine_mut(&mut self) -> &mut Machine {
        &mut self.session.machine
    }

    pub fn frame(&mut self, pace: Pace, last: bool) {
        let judges_errors = self.step.stop_on_error || self.step.stop_at_fail;
        let earlier_errors = judges_errors.then(|| std::mem::take(&mut self.observed.errors));
        let sampled = self.step.samples.get(self.screens.len()) == Some(&(self.played + 1));
        let keyframe = self.step.keyframe_at == Some(self.played + 1);
        let known_events = self.observed.events.len();
        self.session.frame += 1;
        match pace {
            Pace::Alone(buttons) => {
                self.refresh_anchor();
                self.session.machine.set_buttons(buttons);
                self.sound_twin.iter_mut().for_each(|twin| twin.set_buttons(buttons));
                self.run_machine(last || sampled || keyframe);
            }
            Pace::Linked(frames) => self.run_linked(frames),
        }
        self.played += 1;
        if let Some(earlier) = earlier_errors {
            self.take_in_errors(earlier);
        }
        if self.observed.events.len() > known_events {
            self.take_in_events(known_events);
            self.event_memory +=
                self.observed.events[known_events..].iter().map(event_memory).sum::<usize>();
        }

        if last || keyframe {
            self.session.digests = Digests::of(&self.session.machine);
        }
        if sampled {
            self.sample(last || keyframe);
        }
        if keyframe {
            self.keyframes.push(Keyframe { offset: self.played, state: self.session.keyframe() });
            self.step.keyframe_at = Some(self.played + KEYFRAME_PERIOD);
        }
    }

    fn run_machine(&mut self, draw: bool) {
        let Session { machine, monitor, evaluators, frame, task, .. } = &mut *self.session;
        let (seen, tallier) = (&mut self.observed, self.step.tallier.as_deref_mut());
        self.drawn = monitor.run_tallied_frame(machine, *frame, draw, evaluators, seen, tallier);
        if let Some((twin, sink)) = self.sound_twin.as_mut().zip(self.step.sound.as_mut()) {
            twin.run_frame_with_sound(false, sink);
        }
        if let Some(task) = task {
            self.receipt.reward += task.after_frame(evaluators);
        }
    }

    /// Every frame is drawn, which costs little beside the cable and spares playing a pair again.
    fn run_linked(&mut self, frames: u32) {
        let frames_used = self.session.task.as_ref().map(|task| task.progress.frames_used);
        if let Some(twin) = &mut self.sound_twin {
            twin.clone_from(&self.session.machine);
        }
        (0..frames).for_each(|_| self.run_machine(true));
        // Budgets, loads and counters go by the session's frames.
        if let Some((task, used)) = self.session.task.as_mut().zip(frames_used) {
            task.progress.frames_used = used.saturating_add(1);
        }
        if frames != 1 && self.session.monitor.config().playtest.is_some() {
            let idle = FrameLoad::new(FrameEnd::LcdOff, 0);
            self.observed.load.resize(self.played as usize + 1, idle);
            self.observed.samples.dedup_by_key(|sample| sample.frame);
        }
    }

    fn refresh_anchor(&mut self) {
        let period = if self.step.until.is_some() { WAITING_ANCHOR_PERIOD } else { ANCHOR_PERIOD };
        if self.before.is_some() && self.played - self.anchor.1 >= period {
            self.anchor = (Some(self.session.machine.clone()), self.played);
        }
    }

    /// Notes a breakpoint among the frame's events, and cuts those past the step's cap.
    fn take_in_events(&mut self, known: usize) {
        for event in self.observed.events.split_off(known) {
            self.hit_breakpoint |= event.source == Source::Breakpoint;
            if self.event_cap.admits(&event) {
                self.observed.events.push(event);
            } else {
                self.cut_events += 1;
            }
        }
    }

    /// Judges the frame's errors before they are merged, so that no cap on the list can hide one.
    fn take_in_errors(&mut self, earlier: Vec<RuntimeError>) {
        let errors = std::mem::replace(&mut self.observed.errors, earlier);
        let is_failure =
            |kind| matches!(kind, ErrorKind::Hang | ErrorKind::Assert | ErrorKind::CrashScreen);
        self.hit_error = errors.iter().any(|error| {
            error.level == Level::Error && (self.step.stop_on_error || is_failure(error.kind))
        });
        self.observed.append(Observations { errors, ..Observations::default() });
    }

    fn sample(&mut self, digests_are_current: bool) {
        let Session { machine, frame, digests, .. } = &*self.session;
        let screen = if digests_are_current { digests.screen } else { machine.screen().digest() };
        self.receipt.samples.push(Sample { frame: *frame, buttons: machine.buttons(), screen });
        self.screens.push(machine.shared_screen());
    }

    pub fn reason_to_stop(&self) -> Option<StopReason> {
        let Session { machine, monitor, evaluators, task, frame, .. } = &*self.session;
        let crashed = || monitor.crash().is_some_and(|crash| crash.frame == *frame);
        let failed = || self.step.tallier.as_deref().is_some_and(Tallier::has_failed);
        let holds = || evaluators.last().is_some_and(Evaluator::holds);
        if self.before.is_none() {
            None
        } else if machine.locked().is_some() || self.step.stop_at_crash && crashed() {
            Some(StopReason::CpuLocked)
        } else if self.step.until.is_some() && holds() || self.step.stop_at_fail && failed() {
            Some(StopReason::ConditionMet)
        } else if self.hit_error {
            Some(StopReason::Error)
        } else if self.step.stop_at_breakpoint && self.hit_breakpoint {
            Some(StopReason::Breakpoint)
        } else if task.as_ref()?.progress.done {
            Some(StopReason::TaskDone)
        } else {
            task.as_ref()?.budget_is_spent().then_some(StopReason::BudgetSpent)
        }
    }

    /// Plays from the anchor again, unwatched, and draws the frame on which the step stopped.
    async fn draw_last_frame(&mut self, before: &Machine) {
        let (anchor, from) = std::mem::take(&mut self.anchor);
        let mut machine = anchor.unwrap_or_else(|| before.clone());
        let inputs = Input::window(&self.step.inputs, from, self.played - from);
        for (buttons, offset) in Input::each_frame(&inputs).zip(from + 1..) {
            machine.set_buttons(buttons);
            machine.run_plain_frame(offset == self.played);
            pause().await;
        }
        self.session.machine = machine;
    }

    /// Nobody knew where the step would end, so this plays it again, unwatched, to draw all of its
    /// samples but the last. If it is interrupted, those that were taken on the way stand.
    async fn spread_samples(&mut self, before: &Machine, mut is_interrupted: impl FnMut() -> bool) {
        let count = self.step.samples.len() as u32;
        if self.step.samples != sample_offsets(Input::total_frames(&self.step.inputs), count) {
            return;
        }
        let offsets = sample_offsets(self.played, count);
        let [.., last_but_one, _] = offsets[..] else { return };
        let first_frame = self.session.frame - self.played;
        let mut machine = before.clone();
        let (mut samples, mut screens) = (Vec::new(), Vec::new());
        for (buttons, offset) in Input::each_frame(&self.step.inputs).zip(1..=last_but_one) {
            if is_interrupted() {
                return;
            }
            let is_sampled = offsets.contains(&offset);
            machine.set_buttons(buttons);
            machine.run_plain_frame(is_sampled);
            if is_sampled {
                let screen = machine.screen().digest();
                samples.push(Sample { frame: first_frame + offset, buttons, screen });
                screens.push(machine.shared_screen());
            }
            if offset.is_multiple_of(FRAMES_PER_PAUSE) {
                pause().await;
            }
        }
        self.receipt.samples = samples;
        self.screens = screens;
    }

    pub fn finish(mut self, stop: StopReason) -> Stepped {
        if self.played < Input::total_frames(&self.step.inputs) {
            self.session.digests = Digests::of(&self.session.machine);
        }
        let last_sampled = self.receipt.samples.last().map(|sample| sample.frame);
        if !self.step.samples.is_empty() && last_sampled != Some(self.session.frame) {
            self.sample(true);
        }
        let until = self.step.until.and_then(|_| self.session.evaluators.pop());
        let receipt = Receipt {
            advanced: self.played,
            stop,
            events: self.observed.events.clone(),
            dropped_events: self.cut_events + self.observed.dropped.events,
            errors: self.observed.errors.clone(),
            pad_read: self.observed.pad_read,
            tally: self.step.tallier.map(|tallier| Arc::new(tallier.finish())),
            ..self.receipt
        };
        let mut entry = self
            .session
            .entry(Action::Step { inputs: Input::window(&self.step.inputs, 0, self.played) });
        (entry.observed, entry.cut.events) = (self.observed, self.cut_events);
        let (screens, keyframes, sound) = (self.screens, self.keyframes, self.step.sound);
        Stepped { entry, receipt, screens, keyframes, sound, until, partner: None }
    }
}
