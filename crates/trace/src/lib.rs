//! Controller traces: OpenController's `events.jsonl`, one record per command with the controller's
//! state before and after. `docs/controller-traces.md` has the rules.

mod command;
mod controls;
mod export;
mod profile;
mod records;
mod route;
#[cfg(test)]
mod tests;
mod verdict;
mod verify;

pub use export::{Exporter, export};
pub use records::{MAX_LINE_BYTES, TraceError};
pub use route::{MAX_ROUTE_FRAMES, Route, RouteStep, read_route};
pub use verdict::{Difference, Outcome, Unverified, Verdict};
pub use verify::{MAX_CONTROLLERS, verify};
