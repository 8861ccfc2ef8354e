//! The states of a session's actor, and every transition between them.

use super::Ending;
use crate::Refusal;

#[derive(Debug, Clone)]
pub(super) enum State {
    Idle,
    /// The first change in the queue runs.
    Running,
    /// A write failed and the recording could not be read back, so every change is refused.
    Broken(Refusal),
    /// No change is taken. Those in the queue finish, and then the session ends.
    Draining(Ending),
    /// The recording is being sealed.
    Closing(Ending),
    /// Sealing failed. Another close, or the end of the lease, tries again.
    CloseFailed(Ending),
    Closed,
    /// The daemon is stopping, and the change that runs is the last.
    Suspending,
    /// The snapshot is stored, or being stored.
    Suspended,
}

#[derive(Debug, Clone)]
pub(super) enum Trigger {
    ChangeQueued,
    QueueEmptied,
    /// The queue has been refused, and so is empty too.
    Broke(Refusal),
    End(Ending),
    CloseSucceeded,
    CloseFailed,
    /// Its packed state is unusable, so nothing is left to close.
    WakeFailed,
    Suspend,
}

impl State {
    /// `None` if the trigger changes nothing.
    pub fn after(&self, trigger: Trigger) -> Option<Self> {
        use State::*;
        Some(match (self, trigger) {
            (Idle, Trigger::ChangeQueued) => Running,
            (Running, Trigger::QueueEmptied) => Idle,
            (Running, Trigger::Broke(refusal)) => Broken(refusal),

            // The first ending stands.
            (Running, Trigger::End(ending)) => Draining(ending),
            (Idle | Broken(_), Trigger::End(ending)) => Closing(ending),
            (Draining(ending), Trigger::QueueEmptied | Trigger::Broke(_)) => {
                Closing(ending.clone())
            }
            (CloseFailed(ending), Trigger::End(_)) => Closing(ending.clone()),
            (Closing(_), Trigger::CloseSucceeded) => Closed,
            (Closing(ending), Trigger::CloseFailed) => CloseFailed(ending.clone()),

            (_, Trigger::WakeFailed) => Closed,

            (Running, Trigger::Suspend) => Suspending,
            (Idle | Broken(_) | CloseFailed(_), Trigger::Suspend) => Suspended,
            (Suspending, Trigger::QueueEmptied | Trigger::Broke(_)) => Suspended,
            _ => return None,
        })
    }

    /// Whether nothing runs, so that the lease can run out.
    pub fn is_at_rest(&self) -> bool {
        matches!(self, Self::Idle | Self::Broken(_) | Self::CloseFailed(_))
    }

    pub fn is_shutting_down(&self) -> bool {
        matches!(self, Self::Suspending | Self::Suspended)
    }
}

#[cfg(test)]
mod tests {
    use super::{Trigger::*, *};

    #[track_caller]
    fn check(triggers: &[Trigger], expected: &str) {
        let follow =
            |state: State, trigger: &Trigger| state.after(trigger.clone()).unwrap_or(state);
        assert_eq!(format!("{:?}", triggers.iter().fold(State::Idle, follow)), expected);
    }

    #[test]
    fn a_session_closes_only_once_its_queue_is_empty() {
        check(&[ChangeQueued, End(Ending::Closed)], "Draining(Closed)");
        check(&[ChangeQueued, End(Ending::Closed), QueueEmptied], "Closing(Closed)");
        check(&[ChangeQueued, End(Ending::Closed), Broke(Refusal::invalid(""))], "Closing(Closed)");
    }

    #[test]
    fn a_failed_close_is_tried_again_with_its_first_ending() {
        check(&[End(Ending::Closed), CloseFailed, ChangeQueued], "CloseFailed(Closed)");
        check(&[End(Ending::Closed), CloseFailed, End(Ending::Expired)], "Closing(Closed)");
    }

    #[test]
    fn a_session_that_cannot_be_woken_is_closed_at_once_and_never_suspended() {
        check(&[WakeFailed], "Closed");
        check(&[WakeFailed, Suspend], "Closed");
    }

    #[test]
    fn whichever_of_a_close_and_a_shutdown_comes_first_stands() {
        check(&[ChangeQueued, Suspend, End(Ending::Closed), QueueEmptied], "Suspended");
        check(
            &[ChangeQueued, End(Ending::Closed), Suspend, QueueEmptied, CloseSucceeded],
            "Closed",
        );
    }
}
