//! A branch's history from its root, on which frames only go forward.

use std::{
    ops::{Range, RangeInclusive},
    sync::{Arc, OnceLock},
};

use framestep_session::{Action, KEYFRAME_PERIOD};
use framestep_trace::Route;
use framestep_types::{Buttons, Input};

use crate::{
    ArchiveError, Journal, Line, Position, ReplayError, error::UNREADABLE, line_parser::Detail,
};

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
    first_frame: u64,
    /// From the root on. Never empty.
    segments: Vec<Segment>,
    entries: OnceLock<Vec<usize>>,
}

/// Entries that stand together in the journal. The first is the start or a restore.
struct Segment {
    entries: Range<usize>,
    last_frame: u64,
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
        let mut tip = Some(self.end().entry);
        if number < last {
            tip = Some(self.bisect(self.entries(), |place| place.branch > number)? - 1);
        }
        let mut segments = Vec::new();
        let mut first_frame = 0;
        while let Some(last) = tip {
            let first = self.segment_start(last)?;
            segments
                .push(Segment { entries: first..last + 1, last_frame: self.place(last)?.frame });
            let line = self.outline(first)?;
            first_frame = line.entry.frame;
            tip = match line.entry.action {
                Action::Restore { from_entry, .. } => from_entry.map(|from| from as usize),
                _ => None,
            };
        }
        segments.reverse();
        Ok(Branch { journal: self, number, first_frame, segments, entries: OnceLock::new() })
    }

    /// The first entry with the branch number of `entry`. It looks nearby first, since a branch
    /// with many ancestors has short segments.
    fn segment_start(&self, entry: usize) -> Result<usize, ArchiveError> {
        let branch = self.place(entry)?.branch;
        if branch == 0 {
            return Ok(0);
        }
        let mut reach = 1;
        while reach < entry && self.place(entry - reach)?.branch == branch {
            reach *= 2;
        }
        self.bisect(entry.saturating_sub(reach)..entry, |place| place.branch == branch)
    }
}

impl<'a> Branch<'a> {
    pub fn number(&self) -> u32 {
        self.number
    }

    /// Its indexes into the journal from `from` on, as ascending ranges that are not empty.
    pub fn ranges(&self, from: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
        let skipped = self.segments.partition_point(|segment| segment.entries.end <= from);
        let segments = self.segments[skipped..].iter();
        segments.map(move |segment| segment.entries.start.max(from)..segment.entries.end)
    }

    /// Its lines from the journal's index `from` on, with their indexes. Stop at the first error.
    pub fn read(
        &self,
        from: usize,
    ) -> impl Iterator<Item = Result<(usize, Arc<Line>), ArchiveError>> {
        self.read_in(from, Detail::Full)
    }

    /// As [`Self::read`], without the text and data of the game's events.
    pub fn outlines(
        &self,
        from: usize,
    ) -> impl Iterator<Item = Result<(usize, Arc<Line>), ArchiveError>> {
        self.read_in(from, Detail::Outline)
    }

    /// The latest of its entries that keeps a state from before `frame`, or else its root.
    pub fn entry_to_play_from(&self, frame: u64) -> Result<usize, ArchiveError> {
        let mut reach = KEYFRAME_PERIOD;
        while frame.saturating_sub(reach) > self.first_frame {
            let mut found = None;
            for line in self.read_around(&(frame - reach..=frame), Detail::Outline)? {
                let (entry, line) = line?;
                if line.kept_states().any(|(offset, _)| line.start_frame() + offset <= frame) {
                    found = Some(entry);
                }
            }
            match found {
                Some(entry) => return Ok(entry),
                None => reach *= 2,
            }
        }
        Ok(self.segments[0].entries.start)
    }

    pub(crate) fn read_in(
        &self,
        from: usize,
        detail: Detail,
    ) -> impl Iterator<Item = Result<(usize, Arc<Line>), ArchiveError>> {
        self.ranges(from).flat_map(move |entries| self.journal.read_in(entries, detail))
    }

    /// The lines that end on or after the first of `frames`, and begin on or before the last.
    pub(crate) fn read_around(
        &self,
        frames: &RangeInclusive<u64>,
        detail: Detail,
    ) -> Result<impl Iterator<Item = Result<(usize, Arc<Line>), ArchiveError>>, ArchiveError> {
        let last = *frames.end();
        let lines = self.read_in(self.first_to_reach(*frames.start())?, detail);
        Ok(lines
            .take_while(move |read| !matches!(read, Ok((_, line)) if line.start_frame() > last)))
    }

    /// Indexes into the journal, ascending.
    pub fn entries(&self) -> &[usize] {
        self.entries.get_or_init(|| self.ranges(0).flatten().collect())
    }

    #[deprecated = "loads the whole journal, and panics if it cannot; use `read`"]
    #[expect(deprecated)]
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = (usize, &'a Line)> {
        let lines = self.journal.lines();
        self.ranges(0).flatten().map(move |entry| (entry, &lines[entry]))
    }

    pub fn first_frame(&self) -> u64 {
        self.first_frame
    }

    pub fn last_frame(&self) -> u64 {
        self.segments[self.segments.len() - 1].last_frame
    }

    /// The first entry that ends on or after `frame`, or the journal's length if there is none.
    fn first_to_reach(&self, frame: u64) -> Result<usize, ArchiveError> {
        let index = self.segments.partition_point(|segment| segment.last_frame < frame);
        let Some(segment) = self.segments.get(index) else { return Ok(self.journal.entries().end) };
        self.journal.bisect(segment.entries.clone(), |place| place.frame >= frame)
    }

    /// Where the branch first reaches `frame`.
    pub fn position(&self, frame: u64) -> Result<Position, ReplayError> {
        let entry = self.first_to_reach(self.check(frame)?)?;
        Ok(Position { entry, offset: frame - self.journal.place(entry)?.start_frame })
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
    pub fn try_steps(
        &self,
        frames: RangeInclusive<u64>,
    ) -> Result<impl Iterator<Item = Result<(Position, Vec<Input>), ArchiveError>>, ArchiveError>
    {
        let before = frames.start().saturating_sub(1);
        let last = *frames.end();
        let step = move |(entry, line): (usize, Arc<Line>)| {
            let offset = before.saturating_sub(line.start_frame());
            let frames = (last - line.start_frame()).saturating_sub(offset);
            let inputs = Input::window(line.entry.action.inputs(), offset, frames);
            (!inputs.is_empty()).then_some((Position { entry, offset }, inputs))
        };
        let lines = self.read_in(self.first_to_reach(before + 1)?, Detail::Outline);
        let lines = lines
            .take_while(move |read| !matches!(read, Ok((_, line)) if line.start_frame() >= last));
        Ok(lines.filter_map(move |read| read.map(step).transpose()))
    }

    #[deprecated = "panics if a line cannot be read; use `try_steps`"]
    pub fn steps(
        &self,
        frames: RangeInclusive<u64>,
    ) -> impl Iterator<Item = (Position, Vec<Input>)> {
        self.try_steps(frames).expect(UNREADABLE).map(|step| step.expect(UNREADABLE))
    }

    /// Its inputs and the caller's marks, to play on another session.
    pub fn try_route(&self) -> Result<Route, ArchiveError> {
        let mut route =
            Route { start_frame: self.first_frame, steps: Vec::new(), ignored: Default::default() };
        for line in self.read_in(0, Detail::Outline) {
            let (_, line) = line?;
            route.steps.extend(line.route_steps());
            let unplayable = match line.entry.action {
                Action::Poke { .. } | Action::Edit { .. } => "memory writes",
                Action::Reboot => "reboots",
                Action::Tilt(_) => "tilts",
                Action::Clock { .. } => "clock changes",
                _ if line.entry.partner.is_some() => "the other console",
                _ => continue,
            };
            route.ignored.insert(unplayable.into());
        }
        Ok(route)
    }

    #[deprecated = "panics if a line cannot be read; use `try_route`"]
    pub fn route(&self) -> Route {
        self.try_route().expect(UNREADABLE)
    }

    /// What was held during `frame`, unless that is before the first input.
    pub fn try_held(&self, frame: u64) -> Result<Option<Buttons>, ArchiveError> {
        let step = self.try_steps(frame..=frame)?.next().transpose()?;
        Ok(step.map(|(_, inputs)| inputs[0].buttons))
    }

    #[deprecated = "panics if a line cannot be read; use `try_held`"]
    pub fn held(&self, frame: u64) -> Option<Buttons> {
        self.try_held(frame).expect(UNREADABLE)
    }
}
