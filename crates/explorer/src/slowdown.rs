//! Frames that a game drops during play.

use std::ops::RangeInclusive;

use framestep_types::Input;

use crate::{
    plan::Brief,
    route::{Route, each_frame},
    sighting::{Sighting, Sign},
    states::Spot,
    walker::{Symptom, Walker},
};

/// Dropped frames are counted over a second.
pub(crate) const SLOWDOWN_FRAMES: u32 = 60;
pub(crate) const FEWEST_DROPPED_FRAMES: u32 = 6;
/// A game that misses more frames in a row is loading.
const STUTTER: RangeInclusive<u32> = 0..=7;

/// The recent frames on which a game failed to do something.
#[derive(Clone, Default)]
pub(crate) struct Misses {
    bits: u64,
    in_a_row: u32,
    frames_since_load: u32,
}

impl Misses {
    pub fn note(&mut self, is_missed: bool, is_lcd_on: bool) {
        self.bits = self.bits << 1 | u64::from(is_missed);
        self.in_a_row = if is_missed { self.in_a_row.saturating_add(1) } else { 0 };
        let is_in_play = is_lcd_on && STUTTER.contains(&self.in_a_row);
        self.frames_since_load =
            if is_in_play { self.frames_since_load.saturating_add(1) } else { 0 };
    }

    pub fn in_a_row(&self) -> u32 {
        self.in_a_row
    }

    pub fn is_in_play(&self) -> bool {
        self.frames_since_load >= SLOWDOWN_FRAMES
    }

    /// Those of the last second, unless it holds a load or may be the start of one.
    pub fn count(&self) -> u32 {
        let is_counted = self.is_in_play() && self.in_a_row == 0;
        u32::from(is_counted) * (self.bits << (u64::BITS - SLOWDOWN_FRAMES)).count_ones()
    }
}

/// Plays a trip again as a playtest, which costs too much to do every time. Gives what only a
/// playtest can see, and the frames played.
pub(crate) async fn time_frames(
    brief: &Brief,
    from: &Spot,
    to: &Route,
    scene: Option<usize>,
) -> (Vec<Sighting>, u64) {
    let inputs = to.inputs_after(&from.route);
    let mut walker = from.walker.clone().in_playtest();
    let played = |walker: &Walker| walker.frames - from.walker.frames;
    let route_to = |walker: &Walker| from.route.then(&Input::window(&inputs, 0, played(walker)));
    let (mut sightings, mut worst) = (Vec::new(), None);
    for buttons in each_frame(&inputs) {
        let symptoms = walker.play(brief, buttons, false, None).await;
        if symptoms.iter().any(Symptom::is_fatal) {
            break;
        }
        if symptoms.contains(&Symptom::StackOutsideRam) {
            sightings
                .push(Sighting::new(Sign::Symptom(Symptom::StackOutsideRam), route_to(&walker)));
            break;
        }
        let dropped = walker.dropped_frames();
        if dropped > worst.as_ref().map_or(FEWEST_DROPPED_FRAMES - 1, |(most, _)| *most) {
            worst = Some((dropped, route_to(&walker)));
        }
    }
    let witness = scene.map(|scene| scene as u32);
    let slow = |(dropped, route)| Sighting { witness, ..Sighting::new(Sign::Slow(dropped), route) };
    sightings.extend(worst.map(slow));
    (sightings, played(&walker))
}
