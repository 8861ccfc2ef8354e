//! Decides whom to blame when the CPU runs what is not code, and when it dies.

use framestep_gameboy::View;
use framestep_monitor::{ErrorKind, Level};
use framestep_types::Location;

use super::{
    examiner::Examiner,
    finding::{Finding, What},
    suspects::Evidence,
    wreck::{self, Approach},
};

impl Examiner<'_> {
    /// The instruction that has begun is not like code. If the CPU ran into it from a function,
    /// `evidence` is how much that says.
    #[cold]
    pub fn odd_instruction(&mut self, view: &View, evidence: Evidence) {
        let approach = wreck::approach(&self.tracker, view, self.names);
        let leaves_function = matches!(approach, Approach::RanOff { is_clear: true, .. });
        let suspects = &mut self.leaps.suspects;
        // A routine that the symbols know, and that then runs off its end, was rightly called.
        let is_cleared = |target| leaves_function && self.names.symbols.label_at(target).is_some();
        if let Some(suspect) = suspects.on_probation().filter(|suspect| !is_cleared(suspect.leap.1))
        {
            if suspect.evidence == Evidence::New {
                suspect.finding.cause_is_certain &=
                    suspect.instructions <= 2 || suspect.leap.1.address >= 0x8000;
            }
            suspect.turn_odd();
        } else if !suspects.any_is(Evidence::Odd)
            && let Some(finding) = wreck::finding(&approach, &mut self.tracker, view)
        {
            let leap = (finding.at, self.tracker.last().at);
            if suspects.is_new(leap) {
                let evidence = if leaves_function { evidence } else { Evidence::Odd };
                suspects.add(finding, evidence, leap, self.tracker.calls.calls().len());
            }
        }
    }

    /// The game has a routine at 0038, so this `rst $38` may be meant. It is also a common byte of data.
    pub fn restart_or_data(&mut self, view: &View) {
        let leap = (view.location(), Location { bank: 0, address: 0x38 });
        if !self.leaps.suspects.is_new(leap) {
            return;
        }
        let has_run_off =
            matches!(wreck::approach(&self.tracker, view, self.names), Approach::RanOff { .. });
        if has_run_off || view.peek_mapped(view.registers().pc) == 0xFF {
            self.odd_instruction(view, Evidence::Odd);
        }
        self.leaps.suspects.clear(leap);
    }

    /// The instruction that has begun is the end of the game.
    #[cold]
    pub fn crash(&mut self, view: &View, kind: ErrorKind) {
        if std::mem::replace(&mut self.is_dead, true) {
            return;
        }
        let last = *self.tracker.last();
        let approach = wreck::approach(&self.tracker, view, self.names);
        if !self.is_in_routine_jumped_to(&approach) {
            self.odd_instruction(view, Evidence::Odd);
        }
        let finding = match self.blame(Evidence::Unlabelled, last.frame) {
            Some(blamed) => blamed,
            None => wreck::finding(&approach, &mut self.tracker, view)
                .unwrap_or_else(|| self.deliberate_crash(&approach, kind)),
        };
        let later = (finding.scene.site.at != last.at).then_some(last);
        self.findings.add(Finding {
            frame: last.frame,
            at: last.at,
            ending: Some((kind, later)),
            ..finding
        });
    }

    /// Whether the CPU has gone through a pointer to a label, and run what looked like code there.
    fn is_in_routine_jumped_to(&mut self, approach: &Approach) -> bool {
        let symbols = self.names.symbols;
        matches!(approach, Approach::Plainly)
            && self.leaps.suspects.on_probation().is_some_and(|suspect| {
                matches!(suspect.finding.what, What::BadJump { to, .. } if symbols.label_at(to).is_some())
                    && suspect.evidence == Evidence::New
                    && suspect.instructions > 1
            })
    }

    /// The first suspect with at least this evidence. The warnings since were its doing.
    pub fn blame(&mut self, least: Evidence, frame: u64) -> Option<Finding> {
        let blamed = self.leaps.suspects.blame(least, frame)?;
        let came_later = |other: &Finding| other.scene.time() > blamed.scene.time();
        self.findings.all.retain(|other| other.level == Level::Error || !came_later(other));
        Some(blamed)
    }

    /// Games crash on purpose by a jump to a handler, or by one instruction in their own code.
    fn deliberate_crash(&mut self, approach: &Approach, kind: ErrorKind) -> Finding {
        let age = match *approach {
            Approach::Jumped { age, .. } => age,
            _ => 0,
        };
        let scene = self.tracker.earlier_scene(age);
        let cause_is_certain = self.names.function(scene.site.at).is_some();
        Finding { cause_is_certain, ..Finding::at_scene(What::Runtime(kind), scene) }
    }
}
