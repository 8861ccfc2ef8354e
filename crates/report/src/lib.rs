//! What a recording says about a game's speed and health, and how two recordings differ.
//!
//! All time is emulated time, so the same recording gives the same bytes on any machine.
//! `docs/playtest.md` defines every figure and finding.

mod activity;
mod analysis;
mod causes;
mod compare;
mod counters;
mod crashes;
mod findings;
mod frames;
mod output;
mod playtest;
mod profile;
mod render;
mod report;
mod sections;
mod spikes;
#[cfg(test)]
mod tests;

pub use compare::{Comparison, Metric, SectionComparison, Verdict};
pub use playtest::{Playtest, Run};
pub use render::html;
pub use report::{Finding, Options, Report, ReportError, Severity};
