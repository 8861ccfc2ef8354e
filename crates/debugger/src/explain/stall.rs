//! Finds what keeps a game that has hung from going on.

use framestep_gameboy::Machine;
use framestep_monitor::{ErrorKind, Hang, Level, Verdict};
use framestep_types::Location;

use super::{
    examiner::Examiner,
    finding::{Finding, Obstacle, Wait, What},
    suspects::Evidence,
};
use crate::{calls::Site, tracker::Scene};

/// The longest round of a loop that a trial finds.
const LONGEST_ROUND_FRAMES: u64 = 64;
const VIDEO_INTERRUPTS: u8 = 0x03;

impl Examiner<'_> {
    /// `since` is the last frame in which the game read the pad.
    pub fn hang(&mut self, machine: &Machine, hang: &Hang, since: u64) {
        let frame = self.tracker.frame;
        let scene = self.scene_of(machine, hang);
        let blamed = self.leaps.suspects.blame(Evidence::Odd, since + 1);
        let finding = if let Some(blamed) = blamed.filter(|blamed| blamed.frame + 1 >= since) {
            Finding { ending: Some((hang.kind, scene.instructions.last().copied())), ..blamed }
        } else {
            let finding = match hang.kind {
                ErrorKind::Hang => self.stall(machine, hang, scene, since),
                kind => {
                    let cause = scene.site.caller().unwrap_or_else(|| scene.site.clone());
                    Finding::new(What::Runtime(kind), scene, cause)
                }
            };
            Finding { level: hang.level(), ending: Some((hang.kind, None)), ..finding }
        };
        self.is_dead = finding.level == Level::Error;
        self.findings.add(Finding { frame, at: hang.at, ..finding });
    }

    /// The game does not read the pad, and no loop was found.
    pub fn deaf(&mut self, since: u64) {
        let scene = self.tracker.scene();
        let cause = scene.site.clone();
        let what = What::Hang { wait: Wait::Busy, verdict: Verdict::Waiting, since };
        let finding = Finding::new(what, scene, cause);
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
            tracker.trace_frame(&mut machine, self.tracker.frame, &mut |_, tracker, _| {
                if scene.is_none() && tracker.last().at == hang.at {
                    scene = Some(tracker.scene());
                }
            });
        }
        scene.unwrap_or_else(|| self.tracker.scene())
    }

    fn stall(&self, machine: &Machine, hang: &Hang, scene: Scene, since: u64) -> Finding {
        let is_from_handler =
            |at: &Location| self.shadow.cell(*at).is_some_and(|cell| cell.written_by_handler);
        let awaited = hang
            .reads
            .iter()
            .copied()
            .find(|at| matches!(at.address, 0xFF41 | 0xFF44) || is_from_handler(at));
        let on = hang.reads.first().copied();
        let obstacle = match hang.verdict {
            Verdict::Idle => None,
            _ if hang.asleep => self.obstacle_to_waking(machine),
            // A loop that only keeps time by an interrupt is not waiting for it.
            _ => awaited
                .filter(|_| !hang.is_interrupted || awaited == on)
                .and_then(|awaited| self.obstacle_to(awaited, machine, hang, &scene.site)),
        };
        let (obstacle, cause) = obstacle.unzip();
        let wait = match hang.asleep {
            true => Wait::Sleep(obstacle),
            false => Wait::Loop { on: awaited.filter(|_| obstacle.is_some()).or(on), obstacle },
        };
        let last_write = match wait {
            Wait::Loop { on: Some(on), obstacle: None } if hang.verdict != Verdict::Idle => self.shadow.last_write(on),
            _ => None,
        };
        let cause = cause.unwrap_or_else(|| scene.site.clone());
        Finding {
            last_write,
            ..Finding::new(What::Hang { wait, verdict: hang.verdict, since }, scene, cause)
        }
    }

    fn obstacle_to_waking(&self, machine: &Machine) -> Option<(Obstacle, Site)> {
        if machine.peek_mapped(0xFFFF) & VIDEO_INTERRUPTS != 0 && !machine.view().lcd_on() {
            return Some((Obstacle::LcdOff, self.switches.lcd_off.clone()?));
        }
        Some((Obstacle::InterruptMasked, self.switches.masked.clone()?))
    }

    fn obstacle_to(
        &self,
        awaited: Location,
        machine: &Machine,
        hang: &Hang,
        site: &Site,
    ) -> Option<(Obstacle, Site)> {
        let is_line = awaited.address >> 7 == 0xFF00 >> 7;
        if is_line {
            return self
                .switches
                .lcd_off
                .clone()
                .filter(|_| !machine.view().lcd_on())
                .map(|by| (Obstacle::LcdOff, by));
        }
        if hang.is_interruptible {
            return self.obstacle_to_waking(machine);
        }
        if site.calls().any(|call| call.is_interrupt) {
            return Some((Obstacle::InsideHandler, site.caller().unwrap_or_else(|| site.clone())));
        }
        Some((Obstacle::InterruptsDisabled, self.switches.di.clone()?))
    }
}
