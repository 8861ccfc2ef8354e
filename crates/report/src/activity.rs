//! What the player and the game did: presses and events.

use std::{cmp::Reverse, collections::BTreeMap};

use framestep_monitor::{Event, EventKind};
use framestep_types::{Button, Buttons, game_seconds};
use serde::Serialize;

use crate::{
    Playtest,
    frames::rounded,
    playtest::{said, takes_effect},
    sections::{Section, index_at},
};

pub(crate) fn per_minute(count: usize, playtest: &Playtest) -> f64 {
    rounded(60.0 * count as f64 / game_seconds(playtest.load.len().max(1) as u64))
}

/// The buttons that went down, with the first frame on which they were held.
pub(crate) fn presses(playtest: &Playtest) -> Vec<(u64, Buttons)> {
    let (mut frame, mut held, mut presses) =
        (playtest.run.first_frame + 1, Buttons::NONE, Vec::new());
    for input in &playtest.inputs {
        presses
            .extend(Some((frame, input.buttons.without(held))).filter(|(_, new)| !new.is_empty()));
        (frame, held) = (frame + u64::from(input.frames), input.buttons);
    }
    presses
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct InputSummary {
    pub presses: usize,
    pub per_minute: f64,
    /// Presses of each button that had any.
    pub buttons: BTreeMap<&'static str, usize>,
}

impl InputSummary {
    pub(crate) fn of(playtest: &Playtest) -> Self {
        let mut buttons = BTreeMap::new();
        for button in presses(playtest).into_iter().flat_map(|(_, new)| new.iter()) {
            *buttons.entry(Button::name(button)).or_default() += 1;
        }
        let presses = buttons.values().sum();
        Self { presses, per_minute: per_minute(presses, playtest), buttons }
    }
}

/// All the events of one name.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct EventSummary {
    pub name: String,
    pub kind: EventKind,
    pub count: usize,
    pub per_minute: f64,
    pub first_frame: u64,
    pub last_frame: u64,
    /// What the last one said.
    pub last_text: String,
    /// The section that has most of them, and how many.
    pub top_section: String,
    pub top_section_count: usize,
    #[serde(skip)]
    pub(crate) top_section_frames: u64,
}

/// The most frequent first. Marks are left to the sections.
pub(crate) fn events(playtest: &Playtest, sections: &[Section]) -> Vec<EventSummary> {
    let mut by_name = BTreeMap::<_, Vec<&Event>>::new();
    for event in playtest.events.iter().filter(|event| event.kind != EventKind::Mark) {
        by_name.entry((&event.name, event.kind)).or_default().push(event);
    }
    let summary = |events: Vec<&Event>| {
        let (first, last) = (events.first()?, events.last()?);
        let places: Vec<_> =
            events.iter().map(|event| index_at(sections, takes_effect(event))).collect();
        let top = places.chunk_by(|a, b| a == b).min_by_key(|run| Reverse(run.len()))?;
        Some(EventSummary {
            name: first.name.clone(),
            kind: first.kind,
            count: events.len(),
            per_minute: per_minute(events.len(), playtest),
            first_frame: first.frame,
            last_frame: last.frame,
            last_text: said(last),
            top_section: sections[top[0]].name(),
            top_section_count: top.len(),
            top_section_frames: sections[top[0]].display_frames,
        })
    };
    let mut summaries: Vec<_> = by_name.into_values().filter_map(summary).collect();
    summaries.sort_by_key(|summary| (Reverse(summary.count), summary.first_frame));
    summaries
}
