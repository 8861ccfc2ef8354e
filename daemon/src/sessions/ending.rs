//! The ways in which a session ends.

use framestep_types::RecordingId;

use crate::{
    Principal,
    catalog::{Fate, Identity, Tombstone},
};

#[derive(Debug, Clone)]
pub(crate) enum Ending {
    Closed,
    ForceClosed {
        operator: Principal,
        reason: String,
    },
    Expired,
    /// A panic, with its message.
    Fault(String),
    /// Why it could not be brought back after a restart.
    NotResumed(String),
}

impl Ending {
    pub(super) fn tombstone(
        &self,
        identity: &Identity,
        recording: Option<RecordingId>,
    ) -> Tombstone {
        let fate = match self {
            Self::Closed | Self::ForceClosed { .. } => Fate::Closed,
            Self::Expired => Fate::Expired,
            Self::Fault(_) | Self::NotResumed(_) => Fate::Lost,
        };
        let explanation = match self {
            Self::Closed => "was closed by its owner".into(),
            Self::ForceClosed { operator, reason } if reason.is_empty() => {
                format!("was closed by the operator {operator:?}")
            }
            Self::ForceClosed { operator, reason } => {
                format!("was closed by the operator {operator:?} ({reason})")
            }
            Self::Expired => {
                let ttl = humantime::format_duration(identity.ttl);
                format!("expired after {ttl} without a call (--ttl sets how long it may idle)")
            }
            Self::Fault(cause) => format!("was lost: {cause}"),
            Self::NotResumed(cause) => format!("could not be resumed after a restart: {cause}"),
        };
        let owner = identity.owner.clone();
        Tombstone { id: identity.id.clone(), owner, fate, explanation, recording }
    }
}
