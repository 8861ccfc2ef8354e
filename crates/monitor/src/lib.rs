//! Watches a running machine without changing it.
//!
//! The emulator is generic over its probe, and this crate's API is not: its probes are
//! compiled here, once, and optimised in every profile.

mod analysis;
mod call_tree;
mod config;
mod evaluator;
mod event_log;
mod faults;
mod frame;
mod hang;
mod inspect;
mod message;
mod monitor;
mod observations;
mod pace;
mod placeholder;
mod probe;
mod profiler;
mod sampler;
mod stack;
mod state;
mod state_error;
mod tally;
#[cfg(test)]
mod tests;
pub mod traps;
mod video;
mod watch;

pub use analysis::{ANALYSIS_VERSION, ANALYSIS_VERSIONS};
pub use config::{ConfigError, LagRule, MonitorConfig, PlaytestConfig, Trigger, WatchSpec};
pub use evaluator::Evaluator;
pub use faults::Crash;
pub use framestep_symbols::History as EvaluatorState;
pub use hang::{Hang, HangWatch, Verdict};
pub use inspect::{MachineMemory, RangeError, read_memory, read_range};
pub use monitor::Monitor;
pub use observations::{
    CounterSample, Dropped, ErrorKind, Event, EventKind, FrameEnd, FrameLoad, Level, Observations,
    RuntimeError, Source,
};
pub use profiler::{FunctionTime, Profiler};
pub use state::MonitorState;
pub use state_error::StateError;
pub use tally::{ErrorCount, EventCount, EventFilter, Tallier, Tally, same_value};
pub use video::{Object, Objects, Palettes, ScanlineSummary, TileMap, objects, palettes, tile_map};
