//! Takes an examiner through a run: its reboots and pokes, the hangs between frames, and its end.

use std::ops::ControlFlow;

use framestep_gameboy::Machine;
use framestep_monitor::{HangWatch, Level, Verdict};
use framestep_session::{Action, pause};

use super::{
    examiner::{Examiner, INTERRUPT_ENABLE},
    finding::{Findings, What},
};
use crate::{
    calls::{Call, CallStack},
    names::Names,
    stretch::{Watcher, stored_by},
};

/// A game that has stopped reading the pad when its run ends is played on for this long: a minute.
const LOOK_AHEAD_FRAMES: u32 = 3_600;
/// One that is not seen to loop must have been silent for this long already: five seconds.
const SILENT_FRAMES: u32 = 300;

pub(super) struct Inquiry<'a> {
    names: Names<'a>,
    /// Up to the end of this frame only calls are followed.
    from_frame: u64,
    /// The replay ends when the game dies in this frame or a later one.
    ends_from: u64,
    frame: u64,
    hang_watch: HangWatch,
    /// These two stand in for the examiner while there is none.
    calls: CallStack,
    findings: Findings,
    examiner: Option<Box<Examiner<'a>>>,
    is_power_on: bool,
}

impl<'a> Inquiry<'a> {
    pub fn new(names: Names<'a>, from_frame: u64) -> Self {
        Self {
            names,
            from_frame,
            ends_from: u64::MAX,
            frame: 0,
            hang_watch: HangWatch::default(),
            calls: CallStack::default(),
            findings: Findings::default(),
            examiner: None,
            is_power_on: false,
        }
    }

    pub fn ending_with_game(self, ends_from: u64) -> Self {
        Self { ends_from, ..self }
    }

    /// For a routine that runs alone on `machine`, up to its return from `call`.
    pub fn of_routine(names: Names<'a>, machine: &Machine, call: Call) -> Self {
        let mut inquiry = Self::new(names, 0).ending_with_game(0);
        inquiry.calls.enter(call);
        inquiry.examiner(machine).end = Some(call.return_address);
        inquiry
    }

    fn examiner(&mut self, machine: &Machine) -> &mut Examiner<'a> {
        self.examiner.get_or_insert_with(|| {
            let is_power_on = self.is_power_on || machine.cycles() == 0;
            let (calls, findings) =
                (std::mem::take(&mut self.calls), std::mem::take(&mut self.findings));
            Box::new(Examiner::new(self.names, machine, calls, is_power_on, findings))
        })
    }

    fn dismiss_examiner(&mut self) {
        if let Some(examiner) = self.examiner.take() {
            self.findings = examiner.finish();
        }
    }

    fn last_pad_read(&self) -> u64 {
        self.frame.saturating_sub(self.hang_watch.unread_frames().into())
    }

    fn is_silent(&self) -> bool {
        let is_alive = self.examiner.as_ref().is_some_and(|examiner| !examiner.is_dead);
        is_alive && self.hang_watch.unread_frames() > 0 && !self.hang_watch.has_reported()
    }

    /// Looks for a hang that the run was too short to bring to trial.
    pub fn examine_end(&mut self, machine: &Machine) {
        let since = self.last_pad_read();
        if self.is_silent()
            && let Some(hang) = self.hang_watch.examine(machine)
        {
            self.examiner(machine).hang(machine, &hang, since);
        }
    }

    /// As [`Self::examine_end`], but first plays on, so that a game that only waits is not doubted.
    pub async fn look_ahead(&mut self, machine: &Machine) {
        if !self.is_silent() {
            return;
        }
        let hang = self.hang_watch.examine(machine);
        let wakes_on_button = machine.halted() || machine.peek_mapped(INTERRUPT_ENABLE) & 0x10 != 0;
        let is_long_silent = self.hang_watch.unread_frames() >= SILENT_FRAMES && !wakes_on_button;
        let is_proved = hang.as_ref().is_some_and(|hang| hang.verdict == Verdict::Stuck);
        if !is_proved
            && (hang.is_none() && !is_long_silent || reads_pad_soon(machine.clone()).await)
        {
            return;
        }
        let since = self.last_pad_read();
        match hang {
            Some(hang) => self.examiner(machine).hang(machine, &hang, since),
            None => self.examiner(machine).deaf(machine, since),
        }
    }

    pub fn finish(mut self) -> Findings {
        self.dismiss_examiner();
        self.findings
    }
}

async fn reads_pad_soon(mut machine: Machine) -> bool {
    let mut calls = CallStack::default();
    for _ in 0..LOOK_AHEAD_FRAMES {
        if calls.follow_frame(&mut machine) {
            return true;
        }
        pause().await;
    }
    false
}

impl Watcher for Inquiry<'_> {
    fn run_frame(&mut self, machine: &mut Machine, frame: u64) -> ControlFlow<()> {
        self.frame = frame;
        if frame <= self.from_frame
            || self.examiner.as_ref().is_some_and(|examiner| examiner.is_dead)
        {
            let pad_read = self.calls.follow_frame(machine);
            self.hang_watch.count_frame(pad_read);
            self.is_power_on = false;
            if pad_read {
                // A poke can end a hang, and a stray CPU can find its way back.
                self.dismiss_examiner();
            }
            return ControlFlow::Continue(());
        }
        let was_doubted = self.hang_watch.has_reported();
        let examiner = self.examiner(machine);
        examiner.run_frame(machine, frame);
        let (pad_read, has_crashed) = (examiner.pad_read, examiner.is_dead);
        if pad_read && was_doubted {
            let is_doubt =
                |level, what| level == Level::Warning && matches!(what, What::Hang { .. });
            examiner.findings.all.retain(|finding| !is_doubt(finding.level, finding.what));
        }
        if !has_crashed
            && let Some(hang) = self.hang_watch.after_frame(pad_read, machine, self.names.symbols)
        {
            let since = self.last_pad_read();
            self.examiner(machine).hang(machine, &hang, since);
        }
        if !self.examiner(machine).is_dead {
            return ControlFlow::Continue(());
        }
        self.calls = self.examiner(machine).tracker.calls.clone();
        if frame >= self.ends_from { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn changed(&mut self, machine: &Machine, frame: u64, action: &Action) {
        match action {
            Action::Reboot => {
                self.dismiss_examiner();
                self.calls = CallStack::default();
                self.is_power_on = true;
                self.hang_watch.rebase();
            }
            Action::Poke { .. } | Action::Edit { .. } => {
                self.hang_watch.rebase();
                let view = &machine.view();
                for (at, length) in stored_by(action, view) {
                    if frame >= self.from_frame {
                        self.examiner(machine).poked(view, at, length, frame);
                    }
                }
            }
            _ => {}
        }
    }
}
