//! Plays a game unaided. It keeps the states that reached something new, returns to the promising
//! ones, and plays on. `docs/explorer.md` gives the method.
//!
//! An [`Exploration`] hands out [`Turn`]s, which may be played on any threads, and takes their
//! outcomes back in the same order. So the plan alone decides the result.

mod casebook;
mod examine;
mod exploration;
mod knowledge;
mod legs;
mod log;
mod look;
mod merge;
mod misses;
mod pages;
mod plan;
mod player;
mod records;
mod route;
mod scenes;
mod search;
mod shrink;
mod sighting;
mod slowdown;
mod states;
mod struggle;
#[cfg(test)]
mod tests;
mod trail;
mod trip;
mod turn;
mod variables;
mod walker;

pub use exploration::Exploration;
pub use merge::merge;
pub use plan::{Plan, PlanError};
pub use turn::{Outcome, Turn};

/// What one exploration holds at most.
pub const MAX_MEMORY_BYTES: u64 = 512 << 20;
