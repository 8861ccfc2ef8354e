//! What a trip brings back.

use framestep_gameboy::Footprint;

use crate::{
    route::Route,
    scenes::{Identity, Portrait},
    sighting::Sighting,
    states::Spot,
    trail::Mark,
    variables::Reading,
};

/// A look at the game between two moves.
#[derive(Default)]
pub(crate) struct Stop {
    /// Absent when there is nothing to return for.
    pub spot: Option<Spot>,
    /// Absent until a screen has settled.
    pub scene: Option<Identity>,
    pub portrait: Option<Portrait>,
    pub position: Option<(i64, i64)>,
    pub trail_length: u32,
    /// These three hold only what the trip took to be new.
    pub footprints: Vec<Footprint>,
    pub readings: Vec<Reading>,
    pub wanted: Vec<u64>,
    pub score: Option<f64>,
}

#[derive(Default)]
pub(crate) struct Log {
    pub first_scene: Option<usize>,
    /// A fan has a branch for each button, and any other trip has one.
    pub branches: Vec<Vec<Stop>>,
    pub frames: u64,
    /// Played on copies, to time them or to see whether a crash is under way.
    pub other_frames: u64,
    pub lingered_frames: u64,
    /// Each byte of RAM, once for each time that it differed from the stop before.
    pub changed: Vec<Reading>,
    /// Each mark that the trip left, once.
    pub marks: Vec<Mark>,
    pub sightings: Vec<Sighting>,
    /// The looks from which it has sought a way out, and the kinds of stutter that it has timed.
    pub tried: Vec<u64>,
    /// The conditions that held at some time.
    pub held: u32,
    pub best: Option<(f64, Route)>,
    /// Absent if the game is over there.
    pub end: Option<Spot>,
}
