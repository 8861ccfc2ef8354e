//! The stretches between marks.

use std::collections::BTreeMap;

use framestep_monitor::EventKind;
use framestep_types::game_seconds;
use serde::Serialize;

use crate::{
    Playtest,
    frames::{FrameStats, GameFrame, rank, rounded, sorted},
    playtest::takes_effect,
};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Section {
    pub label: String,
    /// From 1.
    pub visit: u32,
    /// Its first display frame, and how many it lasts.
    pub frame: u64,
    pub display_frames: u64,
    pub seconds: f64,
    #[serde(flatten)]
    pub frames: FrameStats,
    /// The p95 of all the game frames outside it.
    pub others_p95_ms: Option<f64>,
}

impl Section {
    /// `boss`, `boss (visit 2)`.
    pub fn name(&self) -> String {
        if self.visit == 1 {
            self.label.clone()
        } else {
            format!("{} (visit {})", self.label, self.visit)
        }
    }
}

/// They cover every frame. A game frame belongs to the section in which it began.
pub(crate) fn sections(playtest: &Playtest, frames: &[GameFrame]) -> Vec<Section> {
    let marks = playtest.events.iter().filter(|event| event.kind == EventKind::Mark);
    let first = playtest.run.first_frame + 1;
    let mut starts: Vec<_> =
        marks.map(|mark| (takes_effect(mark).max(first), mark.text.as_str())).collect();
    if starts.first().is_none_or(|&(frame, _)| frame > first) {
        starts.insert(0, (first, "(start)"));
    }
    let ends = starts.iter().skip(1).map(|&(frame, _)| frame).chain([playtest.last_frame() + 1]);
    let (all_times, mut visits) = (sorted(frames.iter().map(|frame| frame.ms)), BTreeMap::new());
    let section = |(&(frame, label), end): (&(u64, &str), u64)| {
        let [from, to] =
            [frame, end].map(|edge| frames.partition_point(|frame| frame.first < edge));
        let visit = *visits.entry(label.to_owned()).and_modify(|visit| *visit += 1).or_insert(1);
        Section {
            label: label.into(),
            visit,
            frame,
            display_frames: end - frame,
            seconds: rounded(game_seconds(end - frame)),
            frames: FrameStats::of(&frames[from..to]),
            others_p95_ms: p95_without(&all_times, &frames[from..to]).map(rounded),
        }
    };
    starts.iter().zip(ends).map(section).collect()
}

/// Steps over the section's own times, so that a thousand sections need not sort the rest a thousand times.
fn p95_without(all_ascending: &[f64], own: &[GameFrame]) -> Option<f64> {
    let others = Some(all_ascending.len() - own.len()).filter(|&others| others > 0)?;
    let skip = |index: usize, ms: f64| index + usize::from(ms <= all_ascending[index]);
    let own_ascending = sorted(own.iter().map(|frame| frame.ms));
    let index = own_ascending.into_iter().fold(rank(950, others) - 1, skip);
    Some(all_ascending[index])
}

/// The index of the section that holds a frame.
pub(crate) fn index_at(sections: &[Section], frame: u64) -> usize {
    sections.partition_point(|section| section.frame <= frame).saturating_sub(1)
}

pub(crate) fn name_at(sections: &[Section], frame: u64) -> String {
    sections[index_at(sections, frame)].name()
}
