//! The inputs, events and pictures of an interval.

use std::ops::RangeInclusive;

use framestep_monitor::Event;
use framestep_session::{Game, MAX_STEP_EVENT_BYTES, MAX_STEP_EVENTS, Sample, event_bytes, pause};
use framestep_types::{Buttons, Input, Screen, sample_offsets};

use crate::{Archive, Branch, Replay, ReplayError, Span, StoredPicture};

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

pub struct Shot {
    pub sample: Sample,
    pub screen: Screen,
}

pub struct Review {
    pub branch: u32,
    pub frames: RangeInclusive<u64>,
    pub inputs: Vec<ReviewedInput>,
    pub events: Vec<Event>,
    /// Inputs or events were left out.
    pub truncated: bool,
    pub shots: Vec<Shot>,
    /// Set when the stored pictures were used.
    pub why_not_replayed: Option<String>,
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
        let named = match interval {
            Interval::Entries(Span { to: Some(entry), .. }) => {
                archive.journal().lines().get(entry as usize)
            }
            _ => None,
        };
        let branch = archive.journal().branch(branch.or(named.map(|line| line.branch)))?;
        let frames = match interval {
            Interval::Frames(span) => branch.frames(span)?,
            Interval::Entries(span) => frames_of_entries(&branch, span)?,
        };
        let replayed = replayed_shots(archive, game, &branch, &frames, pictures).await;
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
        let mut inputs = inputs(&branch, &frames);
        let mut events = events(&branch, &frames);
        let mut bytes = 0;
        let fitting = events.iter().take(MAX_STEP_EVENTS).take_while(|event| {
            bytes += event_bytes(event);
            bytes <= MAX_STEP_EVENT_BYTES
        });
        let fitting = fitting.count();
        let truncated = inputs.len() > MAX_INPUTS || events.len() > fitting;
        inputs.truncate(MAX_INPUTS);
        events.truncate(fitting);
        Ok(Self {
            branch: branch.number(),
            frames,
            inputs,
            events,
            truncated,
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

fn frames_of_entries(branch: &Branch<'_>, span: Span) -> Result<RangeInclusive<u64>, ReplayError> {
    let range = span.from.unwrap_or(0)..=span.to.unwrap_or(u64::MAX);
    let mut within =
        branch.lines().filter(|(entry, _)| range.contains(&(*entry as u64))).map(|(_, line)| line);
    let first = within.next().ok_or_else(|| {
        let branch = branch.number();
        ReplayError::OutOfRange(format!("no entry in that range belongs to branch {branch}"))
    })?;
    let to = within.next_back().unwrap_or(first).entry.frame;
    Ok((first.start_frame() + 1).min(to)..=to)
}

fn inputs(branch: &Branch<'_>, frames: &RangeInclusive<u64>) -> Vec<ReviewedInput> {
    let mut frame = frames.start().saturating_sub(1);
    let mut held = branch.held(frame).unwrap_or_default();
    let all = branch
        .steps(frames.clone())
        .flat_map(|(at, inputs)| inputs.into_iter().map(move |input| (at, input)));
    let reviewed = all.map(|(at, input)| {
        let (pressed, released) = (input.buttons.without(held), held.without(input.buttons));
        let start_frame = frame;
        (frame, held) = (frame + u64::from(input.frames), input.buttons);
        ReviewedInput { entry: at.entry, start_frame, input, pressed, released }
    });
    reviewed.take(MAX_INPUTS + 1).collect()
}

fn events(branch: &Branch<'_>, frames: &RangeInclusive<u64>) -> Vec<Event> {
    // A caller's mark on the root's own frame belongs to an interval that begins there.
    let from = if *frames.start() <= branch.first_frame() + 1 { 0 } else { *frames.start() };
    let lines = branch
        .lines()
        .filter(|(_, line)| line.entry.frame >= from && line.start_frame() <= *frames.end());
    let events = lines.flat_map(|(_, line)| line.events());
    let in_range = events.filter(|event| (from..=*frames.end()).contains(&event.frame));
    in_range.take(MAX_STEP_EVENTS + 1).collect()
}

async fn replayed_shots(
    archive: &Archive,
    game: Result<Game, ReplayError>,
    branch: &Branch<'_>,
    frames: &RangeInclusive<u64>,
    count: u32,
) -> Result<Vec<Shot>, ReplayError> {
    let mut replay = Replay::before(archive, &game?, branch.position(*frames.start())?)?;
    let mut shots = Vec::new();
    for offset in sample_offsets(frames.end() - frames.start() + 1, count) {
        let frame = frames.start() + offset - 1;
        replay.seek(branch.position(frame)?).await?;
        let (machine, digests) = (replay.session().machine(), replay.session().digests());
        let sample = Sample { frame, buttons: machine.buttons(), screen: digests.screen };
        shots.push(Shot { sample, screen: machine.screen().clone() });
    }
    Ok(shots)
}

/// Up to `count` of the pictures stored for `frames`, evenly spread.
pub(crate) fn stored_pictures(
    branch: &Branch<'_>,
    frames: &RangeInclusive<u64>,
    count: u32,
) -> Vec<StoredPicture> {
    let stored = branch.lines().flat_map(|(_, line)| &line.pictures);
    let stored: Vec<_> = stored.filter(|picture| frames.contains(&picture.frame)).collect();
    let numbers = sample_offsets(stored.len() as u64, count);
    numbers.into_iter().map(|number| *stored[number as usize - 1]).collect()
}

async fn stored_shots(
    archive: &Archive,
    branch: &Branch<'_>,
    frames: &RangeInclusive<u64>,
    count: u32,
) -> Result<Vec<Shot>, ReplayError> {
    let mut shots = Vec::new();
    for StoredPicture { frame, screen } in stored_pictures(branch, frames, count) {
        let sample = Sample { frame, buttons: branch.held(frame).unwrap_or_default(), screen };
        shots.push(Shot { sample, screen: archive.picture(screen)? });
        pause().await;
    }
    Ok(shots)
}
