//! The inputs, events and pictures of an interval.

use std::ops::RangeInclusive;

use framestep_monitor::Event;
use framestep_session::{Game, MAX_STEP_EVENT_BYTES, MAX_STEP_EVENTS, event_bytes, pause};
use framestep_types::{Buttons, Input};

use crate::{
    Archive, ArchiveError, Branch, Doubts, Journal, ReplayError, Shot, Span,
    line_parser::Detail,
    shots::{replayed_shots, stored_shots},
};

const MAX_INPUTS: usize = 10_000;

#[derive(Debug, Clone, Copy)]
pub enum Interval {
    Frames(Span),
    /// By journal index.
    Entries(Span),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReviewedInput {
    pub entry: usize,
    /// The frame before its first.
    pub start_frame: u64,
    pub input: Input,
    pub pressed: Buttons,
    pub released: Buttons,
}

pub struct Review {
    pub branch: u32,
    pub frames: RangeInclusive<u64>,
    pub inputs: Vec<ReviewedInput>,
    pub events: Vec<Event>,
    /// Inputs or events were left out.
    pub truncated: bool,
    /// No two show the same picture.
    pub shots: Vec<Shot>,
    /// Set when the stored pictures were used.
    pub why_not_replayed: Option<String>,
    /// See [`Doubts`].
    pub may_be_off: Option<String>,
}

impl Review {
    /// `game` is what [`Archive::game`] gave. An interval of entries with no `branch` means the branch
    /// of its last entry.
    pub async fn of(
        archive: &Archive,
        game: Result<Game, ReplayError>,
        branch: Option<u32>,
        interval: Interval,
        pictures: u32,
    ) -> Result<Self, ReplayError> {
        let journal = archive.journal();
        let named = match interval {
            Interval::Entries(Span { to: Some(entry), .. }) if entry < journal.totals().entries => {
                Some(journal.place(entry as usize)?.branch)
            }
            _ => None,
        };
        let branch = journal.branch(branch.or(named))?;
        let frames = match interval {
            Interval::Frames(span) => branch.frames(span)?,
            Interval::Entries(span) => frames_of_entries(journal, &branch, span)?,
        };
        let doubts = Doubts::about(archive);
        let replayed = replayed_shots(archive, game, &branch, &frames, pictures, &doubts).await;
        let (shots, why_not_replayed) = match replayed {
            Ok(shots) => (shots, None),
            Err(error) => {
                let shots = stored_shots(archive, &branch, &frames, pictures).await?;
                if !error.allows_stored_pictures() {
                    return Err(error);
                }
                (shots, Some(error.to_string()))
            }
        };
        let (inputs, more_inputs) = inputs(&branch, &frames).await?;
        let (events, more_events) = events(&branch, &frames).await?;
        Ok(Self {
            branch: branch.number(),
            may_be_off: doubts
                .describe(std::slice::from_ref(&frames))
                .filter(|_| why_not_replayed.is_none()),
            frames,
            inputs,
            events,
            truncated: more_inputs || more_events,
            shots,
            why_not_replayed,
        })
    }

    /// The most frames in a row that no picture shows.
    pub fn largest_gap(&self) -> u64 {
        let shown = self.shots.iter().map(|shot| shot.sample.frame).chain([self.frames.end() + 1]);
        let gaps = shown.scan(*self.frames.start(), |unseen, frame| {
            Some(frame - std::mem::replace(unseen, frame + 1))
        });
        gaps.max().unwrap_or(0)
    }
}

fn frames_of_entries(
    journal: &Journal,
    branch: &Branch<'_>,
    span: Span,
) -> Result<RangeInclusive<u64>, ReplayError> {
    let end = span.to.map_or(usize::MAX, |to| to.saturating_add(1) as usize);
    let ranges = branch.ranges(span.from.unwrap_or(0) as usize);
    let mut ranges = ranges.filter(|entries| entries.start < end);
    let first = ranges.next().ok_or_else(|| {
        let branch = branch.number();
        ReplayError::OutOfRange(format!("no entry in that range belongs to branch {branch}"))
    })?;
    let last = ranges.next_back().map_or(first.end, |entries| entries.end).min(end) - 1;
    let to = journal.place(last)?.frame;
    Ok((journal.place(first.start)?.start_frame + 1).min(to)..=to)
}

/// Also says whether some were left out.
async fn inputs(
    branch: &Branch<'_>,
    frames: &RangeInclusive<u64>,
) -> Result<(Vec<ReviewedInput>, bool), ArchiveError> {
    let mut start_frame = frames.start().saturating_sub(1);
    let mut held = branch.try_held(start_frame)?.unwrap_or_default();
    let mut reviewed = Vec::new();
    for step in branch.try_steps(frames.clone())? {
        let (at, inputs) = step?;
        for input in inputs {
            if reviewed.len() == MAX_INPUTS {
                return Ok((reviewed, true));
            }
            let pressed = input.buttons.without(held);
            let released = held.without(input.buttons);
            reviewed.push(ReviewedInput { entry: at.entry, start_frame, input, pressed, released });
            start_frame += u64::from(input.frames);
            held = input.buttons;
        }
        pause().await;
    }
    Ok((reviewed, false))
}

/// Also says whether some were left out.
async fn events(
    branch: &Branch<'_>,
    frames: &RangeInclusive<u64>,
) -> Result<(Vec<Event>, bool), ArchiveError> {
    // A caller's mark on the root's own frame belongs to an interval that begins there.
    let from = if *frames.start() <= branch.first_frame() + 1 { 0 } else { *frames.start() };
    let frames = from..=*frames.end();
    let mut events = Vec::new();
    let mut bytes = 0;
    for line in branch.read_around(&frames, Detail::Full)? {
        let (_, line) = line?;
        for event in line.borrow_events().iter().filter(|event| frames.contains(&event.frame)) {
            bytes += event_bytes(event);
            if events.len() == MAX_STEP_EVENTS || bytes > MAX_STEP_EVENT_BYTES {
                return Ok((events, true));
            }
            events.push(event.clone());
        }
        pause().await;
    }
    Ok((events, false))
}
