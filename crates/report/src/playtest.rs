//! The plain facts that a report is computed from.

use framestep_monitor::{
    CounterSample, Event, FrameLoad, Observations, PlaytestConfig, RuntimeError, Source,
};
use framestep_recording::{ArchiveError, Branch, Journal, ReplayError};
use framestep_session::Action;
use framestep_types::{ContentHash, Input, Model};
use serde::Serialize;

use crate::crashes::CrashFilter;

/// How a playtest ran.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Run {
    pub name: String,
    /// The cartridge's.
    pub title: String,
    pub rom: ContentHash,
    pub model: Model,
    pub emulation_revision: u32,
    pub analysis_version: u32,
    pub lag_rule: String,
    pub sample_every: u32,
    pub branch: u32,
    /// The frame that had ended when it began.
    pub first_frame: u64,
    /// Memory writes, reboots and clock changes made by the caller.
    pub interventions: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Playtest {
    pub run: Run,
    /// One for each frame after `run.first_frame`.
    pub load: Vec<FrameLoad>,
    pub samples: Vec<CounterSample>,
    /// The variables sampled after the built-in counters.
    pub own_counters: Vec<String>,
    /// Marks and log lines too, in order.
    pub events: Vec<Event>,
    pub inputs: Vec<Input>,
    pub errors: Vec<RuntimeError>,
    /// Events, samples and errors that a cap turned away.
    pub dropped_items: u64,
}

impl Playtest {
    /// Of a branch from its root; `None` is the last. An event's data is kept only as text, and only
    /// if it has no other, since parsed data can take a hundred times the memory.
    pub fn read(journal: &Journal, branch: Option<u32>) -> Result<Self, ReplayError> {
        Ok(Self::gather(journal, &journal.branch(branch)?, without_data)?)
    }

    #[deprecated = "panics if a line cannot be read; use `read`"]
    pub fn of(journal: &Journal, branch: &Branch) -> Self {
        Self::gather(journal, branch, Event::clone).expect("the journal's lines can be read")
    }

    fn gather(
        journal: &Journal,
        branch: &Branch,
        keep: fn(&Event) -> Event,
    ) -> Result<Self, ArchiveError> {
        let (mut seen, mut inputs) = (Observations::default(), Vec::new());
        let (mut dropped_notes, mut interventions) = (0u64, 0);
        let mut crashes = CrashFilter::default();
        for line in branch.read(0) {
            let (_, line) = line?;
            let entry = &line.entry;
            let mut observed = Observations {
                events: line.borrow_events().iter().map(keep).collect(),
                errors: entry.observed.errors.clone(),
                load: entry.observed.load.clone(),
                samples: entry.observed.samples.clone(),
                ..entry.observed
            };
            observed.append(Observations { dropped: entry.cut, ..Observations::default() });
            if journal.start().analysis_version == 1 {
                crashes.apply(&entry.action, &mut observed);
            }
            seen.append(observed);
            inputs.extend(entry.action.inputs());
            dropped_notes = dropped_notes.saturating_add(line.dropped_notes);
            let is_input = matches!(entry.action, Action::Tilt(_));
            interventions += u64::from(entry.action.is_change() && !is_input);
        }
        let start = journal.start();
        let run = Run {
            name: start.name.clone(),
            title: start.title.clone(),
            rom: start.rom,
            model: start.model,
            emulation_revision: start.emulation_revision,
            analysis_version: start.analysis_version,
            lag_rule: start.playtest.lag_rule.to_string(),
            sample_every: start.playtest.sample_every,
            branch: branch.number(),
            first_frame: branch.first_frame(),
            interventions,
        };
        let Observations { mut events, errors, load, mut samples, dropped, .. } = seen;
        // A journal is a user's file: whatever it claims, nothing may lie outside the branch or out of order.
        let frames = run.first_frame..=run.first_frame + load.len() as u64;
        events.retain(|event| frames.contains(&event.frame));
        events.sort_by_key(takes_effect);
        samples.retain(|sample| frames.contains(&sample.frame));
        samples.sort_by_key(|sample| sample.frame);
        let dropped_items = [dropped.events, dropped.errors, dropped.samples]
            .into_iter()
            .fold(dropped_notes, u64::saturating_add);
        Ok(Self {
            run,
            load,
            samples,
            own_counters: start
                .playtest
                .counters
                .iter()
                .take(PlaytestConfig::MAX_COUNTERS)
                .cloned()
                .collect(),
            events,
            inputs,
            errors,
            dropped_items,
        })
    }

    pub(crate) fn last_frame(&self) -> u64 {
        self.run.first_frame + self.load.len() as u64
    }
}

/// Its text, or else its data as `key=value` pairs.
pub(crate) fn said(event: &Event) -> String {
    if !event.text.is_empty() {
        return event.text.clone();
    }
    let pairs: Vec<_> = event.data.iter().map(|(key, value)| format!("{key}={value}")).collect();
    pairs.join(" ")
}

fn without_data(event: &Event) -> Event {
    Event { name: event.name.clone(), text: said(event), data: Default::default(), ..*event }
}

/// The first frame that an event can bear on. The game speaks during a frame, and a caller after one.
pub(crate) fn takes_effect(event: &Event) -> u64 {
    event.frame + u64::from(event.source == Source::Caller)
}
