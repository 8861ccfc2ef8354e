//! When a failed attempt is sent again, and what to tell the caller when it no longer is.

use std::time::Duration;

use framestep_api::Reason;
use tokio::time::Instant;

use crate::{Error, Rpc, Unsettled, transport::Fault};

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// Long enough for a daemon or a proxy that is starting, and short since the address may be wrong.
const FIRST_CONTACT_PATIENCE: Duration = Duration::from_secs(2);

/// The history of one call.
pub(crate) struct Retry<'a> {
    address: &'a str,
    patience: Duration,
    changes: bool,
    identity: Unsettled,
    first_failure: Option<Instant>,
    first_unrouted: Option<Instant>,
    pause: Duration,
    /// Why an earlier attempt may have run.
    doubt: Option<String>,
}

impl<'a> Retry<'a> {
    pub fn new<R: Rpc>(
        request: &R,
        address: &'a str,
        node: Option<&str>,
        patience: Duration,
    ) -> Self {
        let (request_id, expected_revision) = request.identity();
        let identity = Unsettled {
            rpc: R::PATH.rsplit('/').next().unwrap_or_default(),
            node: node.map(Into::into),
            request_id: request_id.into(),
            expected_revision,
            cause: String::new(),
        };
        let changes = R::CHANGES;
        Self {
            address,
            patience,
            changes,
            identity,
            first_failure: None,
            first_unrouted: None,
            pause: FIRST_PAUSE,
            doubt: None,
        }
    }

    pub fn in_doubt(&self) -> bool {
        self.changes && self.doubt.is_some()
    }

    /// How long to wait before the next attempt, or the call's error. `has_answered` says whether
    /// a daemon has ever answered on this connection.
    pub fn after(&mut self, fault: Fault, has_answered: bool) -> Result<Duration, Error> {
        if let Fault::Unknown(cause) | Fault::Proxy(cause) = &fault {
            self.doubt.get_or_insert_with(|| cause.clone());
        }
        let first_failure = *self.first_failure.get_or_insert_with(Instant::now);
        let patience = match &fault {
            Fault::Local(error) => return Err(error.clone()),
            Fault::Refused(refusal) => match refusal.reason {
                Reason::Busy | Reason::ShuttingDown => self.patience,
                // The revision may have moved through our own attempt, since forgotten.
                Reason::StaleRevision => Duration::ZERO,
                _ => return Err(Error::Refused(Box::new(refusal.clone()))),
            },
            _ if self.in_doubt() => self.patience,
            // A proxy listens before it has its routes, also when it comes back after a while.
            Fault::Unrouted => {
                let began = *self.first_unrouted.get_or_insert_with(Instant::now);
                self.patience.min(began - first_failure + FIRST_CONTACT_PATIENCE)
            }
            _ if has_answered => self.patience,
            _ => self.patience.min(FIRST_CONTACT_PATIENCE),
        };
        let left = patience.saturating_sub(first_failure.elapsed());
        if left.is_zero() {
            return Err(self.give_up(fault));
        }
        let asked = if let Fault::Refused(refusal) = fault { refusal.retry_after } else { None };
        let pause = jitter(self.pause).max(asked.unwrap_or_default());
        self.pause = (2 * self.pause).min(LONGEST_PAUSE);
        Ok(pause.min(left))
    }

    fn give_up(&self, fault: Fault) -> Error {
        let address = self.address;
        if let (true, Some(cause)) = (self.changes, self.doubt.clone()) {
            return Error::OutcomeUnknown(Box::new(Unsettled { cause, ..self.identity.clone() }));
        }
        Error::Unreachable(match (fault, &self.identity.node) {
            (Fault::Refused(refusal), _) => return Error::Refused(Box::new(refusal)),
            (Fault::Local(error), _) => return error,
            (Fault::NotSent(cause) | Fault::Unknown(cause), _) if is_about_tls(&cause) => format!(
                "no TLS connection to {address} ({cause}); check the address's scheme, FRAMESTEP_CA, \
                 and for mutual TLS FRAMESTEP_CERT and FRAMESTEP_KEY"
            ),
            (Fault::NotSent(cause), _) => format!(
                "no daemon at {address} ({cause}); start one with `framestepd`, or name another \
                 with --addr or FRAMESTEP_ADDR"
            ),
            (Fault::Unknown(cause) | Fault::Proxy(cause), Some(node)) => format!(
                "no answer from node {node:?} at {address} ({cause}); `framestep node ls` shows \
                 which nodes are up"
            ),
            (Fault::Unknown(cause) | Fault::Proxy(cause), None) => format!(
                "no answer from {address} ({cause}); check that a Framestep daemon runs there, and \
                 whether it expects https:// or a client certificate"
            ),
            (Fault::Unrouted, Some(node)) => format!(
                "{address} has no route to node {node:?} for {}; check the id, and that the node is \
                 still in the fleet and no older than this client",
                self.identity.rpc
            ),
            (Fault::Unrouted, None) => format!(
                "{address} does not serve {}: it is no Framestep daemon, one older than this client, \
                 or a proxy with no node to route to",
                self.identity.rpc
            ),
        })
    }
}

/// This only chooses the advice. HTTP/2 passes a TLS error on as text, so there is no type to ask.
fn is_about_tls(cause: &str) -> bool {
    ["certificate", "fatal alert", "corrupt message"].iter().any(|words| cause.contains(words))
}

/// Between half of `pause` and all of it, so that clients cut off together do not return together.
fn jitter(pause: Duration) -> Duration {
    pause.mul_f64(0.5 + f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX) / 2.0)
}

#[cfg(test)]
mod tests {
    use framestep_api::v1::{GetSessionRequest, StepRequest};

    use super::*;
    use crate::Refusal;

    fn step(patience_seconds: u64) -> Retry<'static> {
        let request = StepRequest {
            request_id: "r1".into(),
            expected_revision: Some(7),
            ..Default::default()
        };
        Retry::new(&request, "farm:1", Some("n2"), Duration::from_secs(patience_seconds))
    }

    fn refused(reason: Reason) -> Fault {
        Fault::Refused(Refusal { reason, ..Default::default() })
    }

    /// Makes its history three seconds older.
    fn age(retry: &mut Retry) {
        for began in [&mut retry.first_failure, &mut retry.first_unrouted].into_iter().flatten() {
            *began -= Duration::from_secs(3);
        }
    }

    #[test]
    fn an_address_that_never_answered_is_tried_briefly() {
        let mut retry = step(60);
        retry.after(Fault::NotSent("refused".into()), false).unwrap();
        age(&mut retry);
        let error = retry.after(Fault::NotSent("refused".into()), false).unwrap_err();
        assert!(error.to_string().starts_with("no daemon at farm:1"), "{error}");
    }

    #[test]
    fn a_daemon_that_answered_before_is_waited_for() {
        assert!(step(60).after(Fault::NotSent("refused".into()), true).is_ok());
    }

    #[test]
    fn only_busy_and_shutting_down_are_refusals_worth_resending() {
        for (reason, resent) in [
            (Reason::Busy, true),
            (Reason::ShuttingDown, true),
            (Reason::NoRoom, false),
            (Reason::StaleRevision, false),
        ] {
            assert_eq!(step(60).after(refused(reason), true).is_ok(), resent, "{reason:?}");
        }
    }

    #[test]
    fn a_change_that_may_have_run_ends_with_what_settles_it() {
        let error = step(0).after(Fault::Unknown("cut".into()), true).unwrap_err();
        let Error::OutcomeUnknown(unsettled) = error else { panic!("{error}") };
        assert_eq!((&*unsettled.request_id, unsettled.expected_revision), ("r1", Some(7)));
    }

    #[test]
    fn a_stale_revision_after_a_lost_reply_does_not_claim_that_nothing_ran() {
        let mut retry = step(60);
        retry.after(Fault::Unknown("cut".into()), true).unwrap();
        let error = retry.after(refused(Reason::StaleRevision), true).unwrap_err();
        assert!(matches!(error, Error::OutcomeUnknown(_)), "{error}");
    }

    #[test]
    fn a_lost_read_has_no_outcome_to_settle() {
        let mut retry = Retry::new(&GetSessionRequest::default(), "farm:1", None, Duration::ZERO);
        assert!(matches!(
            retry.after(Fault::Unknown("cut".into()), true),
            Err(Error::Unreachable(_))
        ));
    }

    #[test]
    fn a_proxy_that_is_back_has_a_moment_to_find_its_routes() {
        let mut retry = step(60);
        retry.after(Fault::NotSent("refused".into()), true).unwrap();
        age(&mut retry);
        retry.after(Fault::Unrouted, true).unwrap();
        age(&mut retry);
        let error = retry.after(Fault::Unrouted, true).unwrap_err();
        assert!(error.to_string().contains("no route to node \"n2\""), "{error}");
    }
}
