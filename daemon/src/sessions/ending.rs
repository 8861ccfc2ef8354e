//! The ways in which a session ends.

use framestep_types::{RecordingId, SessionId};

use crate::{
    Owner, Principal,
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
        let mut tombstone = self.tombstone_of(&identity.id, &identity.owner, recording);
        if let Self::Expired = self {
            let ttl = humantime::format_duration(identity.ttl);
            tombstone.explanation +=
                &format!(" after {ttl} without a call (--ttl sets how long it may idle)");
        }
        tombstone
    }

    /// For a session of which no more is known.
    pub(super) fn tombstone_of(
        &self,
        id: &SessionId,
        owner: &Owner,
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
            Self::Expired => "expired".into(),
            Self::Fault(cause) => format!("was lost: {cause}"),
            Self::NotResumed(cause) => format!("could not be resumed after a restart: {cause}"),
        };
        Tombstone { id: id.clone(), owner: owner.clone(), fate, explanation, recording }
    }
}
