//! The moments at which the CPU may have left the game's code, until it is known whether it did.
//!
//! Healthy games jump through pointers, change banks and return to addresses that they pushed. So
//! each such leap is only a suspect. It is cleared when the code that it reached behaves like code,
//! and blamed when the CPU dies first.

use std::collections::{BTreeMap, BTreeSet};

use framestep_monitor::Level;
use framestep_types::Location;

use super::finding::{Finding, Findings, What};
use crate::calls::{Call, CallStack};

const MAX_SUSPECTS: usize = 16;
/// Data that is run as code shows it within this many instructions, as a rule.
const PROBATION_INSTRUCTIONS: u32 = 256;
/// A suspect is let go when the game has read the pad in this many frames since, or after
/// `LONGEST_SUSPICION` frames in any case.
const HEALTHY_FRAMES: u32 = 3;
const LONGEST_SUSPICION: u64 = 600;
const TRUSTED_SURVIVALS: u32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// Only that the game has not made this leap before.
    New,
    /// It lands where no symbol says that it should.
    Unlabelled,
    /// What followed was not like code.
    Odd,
    /// Games seldom mean it. Without a crash it is a warning.
    Strong,
    /// No game means it.
    Conclusive,
}

pub(super) const NOT_YET_RETURNED: What = What::ReturnAddressOverwritten { to: None };

/// From an instruction to the next that ran.
pub(super) type Leap = (Location, Location);

pub(super) struct Suspect {
    pub finding: Finding,
    pub evidence: Evidence,
    pub leap: Leap,
    /// How many calls were open once it had leapt.
    depth: usize,
    /// Those that have run since, outside interrupts.
    pub instructions: u32,
    healthy_frames: u32,
    /// The CPU was off its course already.
    is_aftermath: bool,
}

#[derive(Default)]
pub(super) struct Suspects {
    /// Oldest first.
    open: Vec<Suspect>,
    seen: BTreeSet<Leap>,
    survivals: BTreeMap<Leap, u32>,
    /// The stack overwrote a variable, which the game has not read since.
    unproved_overflow: Option<Finding>,
}

impl Suspect {
    fn is_interrupted(&self, calls: &CallStack) -> bool {
        calls.calls().iter().skip(self.depth).any(|call| call.is_interrupt)
    }

    fn is_of_stack(&self) -> bool {
        matches!(self.finding.what, What::StackOverflow { .. } | What::StackUnderflow { .. })
    }

    /// What followed it was not like code.
    pub fn turn_odd(&mut self) {
        self.evidence = match self.evidence {
            Evidence::New | Evidence::Unlabelled | Evidence::Odd => Evidence::Odd,
            Evidence::Strong | Evidence::Conclusive => Evidence::Conclusive,
        };
    }
}

impl Suspects {
    #[inline]
    pub fn is_new(&self, leap: Leap) -> bool {
        !self.seen.contains(&leap)
    }

    pub fn add(&mut self, finding: Finding, evidence: Evidence, leap: Leap, depth: usize) {
        self.seen.insert(leap);
        if self.open.len() == MAX_SUSPECTS {
            let Some(weakest) = self.open.iter().position(|open| open.evidence < Evidence::Odd)
            else {
                return;
            };
            self.open.remove(weakest);
        }
        self.open.push(Suspect {
            finding,
            evidence,
            leap,
            depth,
            instructions: 0,
            healthy_frames: 0,
            is_aftermath: self.any_is(Evidence::Conclusive),
        });
    }

    /// A routine has now returned through the address that was overwritten.
    pub fn withdraw_overwrite(&mut self) {
        self.open.retain(|open| open.finding.what != NOT_YET_RETURNED);
    }

    /// No longer looks at this leap.
    pub fn clear(&mut self, leap: Leap) {
        self.seen.insert(leap);
    }

    #[inline]
    pub fn count_instruction(&mut self, calls: &CallStack) {
        for suspect in &mut self.open {
            if suspect.instructions <= PROBATION_INSTRUCTIONS && !suspect.is_interrupted(calls) {
                suspect.instructions += 1;
            }
        }
    }

    /// Data does not make calls that return to where they should.
    #[inline]
    pub fn returned(&mut self, call: Call, calls: &CallStack) {
        if !call.is_interrupt {
            self.open.retain(|open| open.evidence >= Evidence::Odd || open.is_interrupted(calls));
        }
    }

    /// The leap that the CPU has just made.
    pub fn on_probation(&mut self) -> Option<&mut Suspect> {
        let latest = self
            .open
            .iter_mut()
            .rfind(|open| !open.is_of_stack() && open.finding.what != NOT_YET_RETURNED);
        latest.filter(|latest| {
            latest.instructions <= PROBATION_INSTRUCTIONS || latest.evidence > Evidence::New
        })
    }

    pub fn stack_overflow(&mut self) -> Option<&mut Suspect> {
        self.open.iter_mut().find(|open| open.is_of_stack())
    }

    /// The game has read a variable that the stack overwrote.
    pub fn confirm_stack_overflow(&mut self, findings: &mut Findings) {
        if let Some(suspect) = self.stack_overflow() {
            suspect.evidence = Evidence::Conclusive;
        } else if let Some(finding) = self.unproved_overflow.take() {
            findings.add(finding);
        } else {
            let is_overflow =
                |known: &&mut Finding| matches!(known.what, What::StackOverflow { .. });
            findings
                .all
                .iter_mut()
                .filter(is_overflow)
                .for_each(|known| known.level = Level::Error);
        }
    }

    pub fn any_is(&self, evidence: Evidence) -> bool {
        self.open.iter().any(|open| open.evidence >= evidence)
    }

    /// The first with at least this evidence. All that came after is its doing.
    pub fn blame(&mut self, least: Evidence, frame: u64) -> Option<Finding> {
        let index = self.open.iter().position(|open| open.evidence >= least)?;
        let Suspect { mut finding, evidence, leap, .. } = self.open.drain(..).nth(index)?;
        self.seen.remove(&leap);
        let is_recent = frame <= finding.frame + 1;
        finding.cause_is_certain &=
            evidence == Evidence::Conclusive || evidence >= Evidence::Odd && is_recent;
        Some(finding)
    }

    pub fn end_frame(&mut self, frame: u64, pad_read: bool, findings: &mut Findings) {
        for suspect in &mut self.open {
            suspect.healthy_frames += u32::from(pad_read && frame > suspect.finding.frame);
        }
        self.let_go(findings, |suspect| {
            suspect.healthy_frames >= HEALTHY_FRAMES
                || frame > suspect.finding.frame + LONGEST_SUSPICION
        });
    }

    /// The game has survived these, but some are faults by themselves.
    pub fn let_go(
        &mut self,
        findings: &mut Findings,
        mut is_over: impl FnMut(&mut Suspect) -> bool,
    ) {
        for Suspect { mut finding, evidence, leap, is_aftermath, .. } in
            self.open.extract_if(.., &mut is_over)
        {
            if evidence == Evidence::Odd {
                // What harmed nothing this time may crash the next, but not if it keeps doing no harm.
                let survivals = self.survivals.entry(leap).or_default();
                *survivals += 1;
                if *survivals < TRUSTED_SURVIVALS {
                    self.seen.remove(&leap);
                }
                if let What::StackOverflow { .. } = finding.what {
                    self.unproved_overflow = Some(finding);
                }
            } else if evidence > Evidence::Odd && !is_aftermath {
                if evidence == Evidence::Strong {
                    finding.level = Level::Warning;
                } else {
                    self.seen.remove(&leap);
                }
                findings.add(finding);
            }
        }
    }
}
