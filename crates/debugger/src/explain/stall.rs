//! Finds what keeps a game that has hung from going on.

use framestep_gameboy::{Flow, Machine};
use framestep_monitor::{ErrorKind, Hang, Level, Verdict};
use framestep_types::Location;

use super::{
    examiner::{Examiner, INTERRUPT_ENABLE},
    finding::{Finding, Obstacle, Wait, What},
    suspects::Evidence,
};
use crate::{calls::Site, tracker::Scene};

/// The longest round of a loop that a trial finds.
const LONGEST_ROUND_FRAMES: u64 = 64;
/// After this many, the last instructions are the loop's own and not a handler's.
const SHOWN_ROUNDS: u32 = 16;
const VIDEO_INTERRUPTS: u8 = 0x03;

impl Examiner<'_> {
    /// `since` is the last frame in which the game read the pad.
    pub fn hang(&mut self, machine: &Machine, hang: &Hang, since: u64) {
        let frame = self.tracker.frame;
        let scene = self.scene_of(machine, hang);
        // What the game outlived is no cause, and a loop that may be meant needs a sure one.
        self.leaps.suspects.let_go(&mut self.findings, |suspect| suspect.finding.frame + 1 < since);
        let least = match (hang.kind, hang.verdict) {
            (ErrorKind::Hang | ErrorKind::CrashScreen, Verdict::Stuck) => Evidence::Strong,
            _ => Evidence::Conclusive,
        };
        let finding = if let Some(blamed) = self.blame(least, since + 1) {
            Finding { ending: Some((hang.kind, scene.instructions.last().copied())), ..blamed }
        } else {
            let finding = match hang.kind {
                ErrorKind::Hang => self.stall(machine, hang, scene, since),
                kind => {
                    let mut cause = scene.site.caller().unwrap_or_else(|| scene.site.clone());
                    cause.frame =
                        self.call_frames.get(cause.calls().count()).copied().unwrap_or(since);
                    Finding::new(What::Runtime(kind), scene, cause)
                }
            };
            Finding { level: hang.level(), ending: Some((hang.kind, None)), ..finding }
        };
        self.is_dead = finding.level == Level::Error;
        self.findings.add(Finding { frame, at: hang.at, ..finding });
    }

    /// The game does not read the pad, and its state does not recur. The outermost jump that it
    /// makes in the next frames stands for its loop.
    pub fn deaf(&mut self, machine: &Machine, since: u64) {
        let (mut machine, mut tracker) = (machine.clone(), self.tracker.clone());
        let (mut scene, mut least_depth) = (self.tracker.scene(), usize::MAX);
        for _ in 0..SHOWN_ROUNDS {
            tracker.trace_frame(&mut machine, self.tracker.frame, &mut |_, tracker, _| {
                let depth = tracker.calls.calls().len();
                if depth < least_depth && matches!(tracker.last().instruction.flow(), Flow::Jump(_))
                {
                    (scene, least_depth) = (tracker.scene(), depth);
                }
            });
        }
        let what = What::Hang { wait: Wait::Busy, verdict: Verdict::Waiting, since };
        let finding = Finding::at_scene(what, scene);
        let frame = self.tracker.frame;
        self.findings.add(Finding {
            level: Level::Warning,
            frame,
            cause_is_certain: false,
            ..finding
        });
    }

    /// A frame ends anywhere in a loop, so a copy plays on to the instruction that stands for it.
    fn scene_of(&mut self, machine: &Machine, hang: &Hang) -> Scene {
        let (mut machine, mut tracker) = (machine.clone(), self.tracker.clone());
        let mut scene = None;
        for _ in 0..LONGEST_ROUND_FRAMES {
            if hang.asleep || scene.is_some() {
                break;
            }
            let mut rounds = 0;
            tracker.trace_frame(&mut machine, self.tracker.frame, &mut |_, tracker, _| {
                if rounds < SHOWN_ROUNDS && tracker.last().at == hang.at {
                    rounds += 1;
                    scene = Some(tracker.scene());
                }
            });
        }
        scene.unwrap_or_else(|| self.tracker.scene())
    }

    fn stall(&self, machine: &Machine, hang: &Hang, scene: Scene, since: u64) -> Finding {
        let first_read = hang.reads.first().copied();
        let blocked = hang.reads.iter().find_map(|&at| {
            let (obstacle, by) = self.obstacle_to_change(at, machine, hang, &scene.site)?;
            Some((at, obstacle, by))
        });
        let (wait, cause) = match blocked {
            _ if hang.asleep => {
                let (obstacle, by) = self
                    .obstacle_to_waking(machine)
                    .filter(|_| hang.verdict == Verdict::Stuck)
                    .unzip();
                (Wait::Sleep(obstacle), by)
            }
            Some((on, obstacle, by)) if hang.verdict != Verdict::Idle => {
                (Wait::Loop { on: Some(on), obstacle: Some(obstacle) }, Some(by))
            }
            _ => (Wait::Loop { on: first_read, obstacle: None }, None),
        };
        let awaited = first_read.filter(|_| cause.is_none() && hang.verdict != Verdict::Idle);
        let cause = self.in_own_code(cause.unwrap_or_else(|| scene.site.clone()));
        let finding = Finding::new(What::Hang { wait, verdict: hang.verdict, since }, scene, cause);
        Finding { last_write: awaited.and_then(|at| self.shadow.last_write(at)), ..finding }
    }

    fn has_line(&self, site: &Site) -> bool {
        self.names.symbols.line_at(site.at).is_some()
    }

    /// A library routine with no lines, such as `set_interrupts`, did as it was told.
    fn in_own_code(&self, site: Site) -> Site {
        site.outwards().find(|outer| self.has_line(outer)).unwrap_or(site)
    }

    fn lcd_off(&self, machine: &Machine) -> Option<(Obstacle, Site)> {
        Some((
            Obstacle::LcdOff,
            self.switches.lcd_off.clone().filter(|_| !machine.view().lcd_on())?,
        ))
    }

    fn obstacle_to_waking(&self, machine: &Machine) -> Option<(Obstacle, Site)> {
        let enabled = machine.peek_mapped(INTERRUPT_ENABLE);
        let lcd_off = self.lcd_off(machine).filter(|_| enabled & VIDEO_INTERRUPTS != 0);
        lcd_off
            .or_else(|| Some((Obstacle::WrongInterrupts(enabled), self.switches.enabled.clone()?)))
    }

    /// What keeps the PPU, or the handlers that used to write `at`, from changing it.
    fn obstacle_to_change(
        &self,
        at: Location,
        machine: &Machine,
        hang: &Hang,
        site: &Site,
    ) -> Option<(Obstacle, Site)> {
        if let 0xFF41 | 0xFF44 = at.address {
            return self.lcd_off(machine);
        }
        let handlers =
            self.shadow.cell(at).map(|cell| cell.handlers).filter(|&handlers| handlers != 0)?;
        let enabled = handlers & machine.peek_mapped(INTERRUPT_ENABLE);
        if !hang.is_interruptible && site.calls().any(|call| call.is_interrupt) {
            Some((
                Obstacle::InsideHandler,
                site.caller().filter(|_| !self.has_line(site)).unwrap_or_else(|| site.clone()),
            ))
        } else if !hang.is_interruptible {
            Some((Obstacle::InterruptsDisabled, self.switches.di.clone()?))
        } else if enabled == 0 {
            Some((Obstacle::InterruptMasked, self.switches.masked.clone()?))
        } else {
            self.lcd_off(machine).filter(|_| enabled & !VIDEO_INTERRUPTS == 0)
        }
    }
}
