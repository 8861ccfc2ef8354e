//! A branch's history from its root, on which frames only go forward.

use std::ops::RangeInclusive;

use framestep_monitor::{Event, EventKind, Source};
use framestep_session::Action;
use framestep_trace::{Route, RouteStep};
use framestep_types::{Buttons, Input};

use crate::{Journal, Line, Position, ReplayError};

/// Both ends included; an absent end is the branch's own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Span {
    pub from: Option<u64>,
    pub to: Option<u64>,
}

/// The entries that led to the end of a branch: those of its ancestors up to each checkpoint, then
/// its own. The root is the start, or a restore of a state from outside the recording.
pub struct Branch<'a> {
    journal: &'a Journal,
    number: u32,
    entries: Vec<usize>,
}

impl Journal {
    /// `None` is the last.
    pub fn branch(&self, number: Option<u32>) -> Result<Branch<'_>, ReplayError> {
        let last = self.totals().branch;
        let number = number.unwrap_or(last);
        if number > last {
            return Err(ReplayError::OutOfRange(format!(
                "there is no branch {number}; the branches are 0 to {last}"
            )));
        }
        let tip = self.lines().partition_point(|line| line.branch <= number) - 1;
        let parent = |&entry: &usize| match self.lines()[entry].entry.action {
            Action::Restore { from_entry, .. } => from_entry.map(|from| from as usize),
            _ => entry.checked_sub(1),
        };
        let mut entries: Vec<_> = std::iter::successors(Some(tip), parent).collect();
        entries.reverse();
        Ok(Branch { journal: self, number, entries })
    }
}

impl<'a> Branch<'a> {
    pub fn number(&self) -> u32 {
        self.number
    }

    /// Indexes into the journal, ascending.
    pub fn entries(&self) -> &[usize] {
        &self.entries
    }

    pub fn lines(&self) -> impl DoubleEndedIterator<Item = (usize, &'a Line)> {
        let lines = self.journal.lines();
        self.entries.iter().map(move |&entry| (entry, &lines[entry]))
    }

    pub fn first_frame(&self) -> u64 {
        self.frame_after(self.entries[0])
    }

    pub fn last_frame(&self) -> u64 {
        self.frame_after(self.entries[self.entries.len() - 1])
    }

    fn frame_after(&self, entry: usize) -> u64 {
        self.journal.lines()[entry].entry.frame
    }

    /// Where the branch first reaches `frame`.
    pub fn position(&self, frame: u64) -> Result<Position, ReplayError> {
        self.check(frame)?;
        let entry =
            self.entries[self.entries.partition_point(|&entry| self.frame_after(entry) < frame)];
        Ok(Position { entry, offset: frame - self.journal.lines()[entry].start_frame() })
    }

    fn check(&self, frame: u64) -> Result<u64, ReplayError> {
        let (first, last) = (self.first_frame(), self.last_frame());
        if (first..=last).contains(&frame) {
            return Ok(frame);
        }
        let message = format!(
            "frame {frame} is outside branch {}, which runs from {first} to {last}",
            self.number
        );
        Err(ReplayError::OutOfRange(message))
    }

    /// The root's own frame took no time, so it counts only when it is all that was asked for.
    pub fn frames(&self, span: Span) -> Result<RangeInclusive<u64>, ReplayError> {
        let to = self.check(span.to.unwrap_or(self.last_frame()))?;
        let from = self.check(span.from.unwrap_or(self.first_frame()))?;
        if from > to {
            return Err(ReplayError::OutOfRange(format!(
                "the interval from frame {from} to {to} runs backwards"
            )));
        }
        Ok(from.max(self.first_frame() + 1).min(to)..=to)
    }

    /// The steps that ran `frames`: where each begins within them, and its inputs from there.
    pub fn steps(
        &self,
        frames: RangeInclusive<u64>,
    ) -> impl Iterator<Item = (Position, Vec<Input>)> {
        let (before, last) = (frames.start().saturating_sub(1), *frames.end());
        let skipped = self.entries.partition_point(|&entry| self.frame_after(entry) <= before);
        let lines =
            self.entries[skipped..].iter().map(|&entry| (entry, &self.journal.lines()[entry]));
        lines.take_while(move |(_, line)| line.start_frame() < last).filter_map(
            move |(entry, line)| {
                let offset = before.saturating_sub(line.start_frame());
                let frames = last - line.start_frame() - offset;
                let inputs = Input::window(line.entry.action.inputs(), offset, frames);
                (!inputs.is_empty()).then_some((Position { entry, offset }, inputs))
            },
        )
    }

    /// Its inputs and the caller's marks, to play on another session. A step's last input carries the
    /// step's screen digest.
    pub fn route(&self) -> Route {
        let mut steps = Vec::new();
        for (_, Line { entry, .. }) in self.lines() {
            let inputs = entry.action.inputs();
            steps.extend(inputs.iter().zip(1..).map(|(&input, number)| RouteStep::Input {
                input,
                screen_digest: (number == inputs.len()).then_some(entry.digests.screen),
            }));
            if let Action::Mark { label } = &entry.action {
                steps.push(RouteStep::Mark(label.clone()));
            }
        }
        let unplayable = self.lines().filter_map(|(_, line)| match line.entry.action {
            Action::Poke { .. } => Some("memory writes"),
            Action::Reboot => Some("reboots"),
            Action::Clock { .. } => Some("clock changes"),
            _ => None,
        });
        Route {
            start_frame: self.first_frame(),
            steps,
            ignored: unplayable.map(Into::into).collect(),
        }
    }

    /// What was held during `frame`, unless that is before the first input.
    pub fn held(&self, frame: u64) -> Option<Buttons> {
        self.steps(frame..=frame).next().map(|(_, inputs)| inputs[0].buttons)
    }
}

impl Line {
    /// The game's events, or the caller's mark or event in the same form.
    pub fn events(&self) -> Vec<Event> {
        let frame = self.entry.frame;
        match &self.entry.action {
            Action::Mark { label } => {
                vec![Event::of_kind(frame, Source::Caller, EventKind::Mark, label)]
            }
            Action::Event { name, data } => {
                vec![Event::named(frame, Source::Caller, name, data.clone())]
            }
            _ => self.entry.observed.events.clone(),
        }
    }
}
