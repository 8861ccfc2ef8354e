//! Crashes and hangs. One crash is one error, in recordings of analysis version 1 too.

use framestep_monitor::{ErrorKind, Observations, RuntimeError};
use framestep_session::Action;

/// Proved or not: its level says which.
pub(crate) fn is_hang(error: &RuntimeError) -> bool {
    error.kind == ErrorKind::Hang
}

/// The game plays no more after one of these. A failed assert and a crash screen are among them.
pub(crate) fn is_crash(error: &RuntimeError) -> bool {
    error.kind.is_fatal() && !is_hang(error)
}

/// Version 1 counted a crash on every frame, and with it every stray push of its loop.
#[derive(Default)]
pub(crate) struct CrashFilter {
    has_crashed: bool,
}

impl CrashFilter {
    /// Takes out of a line's observations what merely follows from a crash. Give it every line in order.
    pub fn apply(&mut self, action: &Action, observed: &mut Observations) {
        if matches!(action, Action::Reboot | Action::Restore { .. } | Action::Poke { .. }) {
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
