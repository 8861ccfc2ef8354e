//! Crashes and hangs. One crash is one error, in recordings of analysis version 1 too.

use framestep_monitor::{ErrorKind, Level, Observations, RuntimeError};
use framestep_session::Action;

/// A CPU that runs off makes errors of several kinds. Those within a second are one crash.
const CRASH_FRAMES: u64 = 60;

/// Proved or not: its level says which.
pub(crate) fn is_hang(error: &RuntimeError) -> bool {
    error.kind == ErrorKind::Hang
}

/// How often the game hung, with that much certainty.
pub(crate) fn hangs(errors: &[RuntimeError], level: Level) -> u64 {
    occurrences(errors.iter().filter(|error| is_hang(error) && error.level == level))
}

/// Failed asserts and crash screens count too. `errors` are in order of their first frames.
pub(crate) fn crashes(errors: &[RuntimeError]) -> u64 {
    let mut crashes: Vec<_> =
        errors.iter().filter(|error| error.kind.is_fatal() && !is_hang(error)).collect();
    crashes.dedup_by(|next, first| {
        next.kind != first.kind && next.first_frame.abs_diff(first.first_frame) < CRASH_FRAMES
    });
    occurrences(crashes.into_iter())
}

fn occurrences<'a>(errors: impl Iterator<Item = &'a RuntimeError>) -> u64 {
    errors.map(|error| error.count).fold(0, u64::saturating_add)
}

/// Version 1 counted a crash on every frame, and with it every stray push of its loop.
#[derive(Default)]
pub(crate) struct CrashFilter {
    has_crashed: bool,
}

impl CrashFilter {
    /// Takes out of a line's observations what merely follows from a crash. Give it every line in order.
    pub fn apply(&mut self, action: &Action, observed: &mut Observations) {
        if matches!(
            action,
            Action::Reboot | Action::Restore { .. } | Action::Poke { .. } | Action::Edit { .. }
        ) {
            self.has_crashed = false;
        }
        observed.errors.retain_mut(|error| {
            let is_new = !self.has_crashed;
            if matches!(error.kind, ErrorKind::Rst38Loop | ErrorKind::UndefinedOpcode) {
                self.has_crashed = true;
                error.count = 1;
            }
            is_new
        });
        if self.has_crashed {
            observed.dropped.errors = 0;
        }
    }
}
