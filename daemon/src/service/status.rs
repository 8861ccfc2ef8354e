//! The one place where a refusal becomes a gRPC status, or the failure of a batch's item.

use std::collections::HashMap;

use framestep_api::{Reason, metadata, v1};
use tonic::{
    Code, Response, Status,
    metadata::{MetadataMap, MetadataValue},
};
use tonic_types::{ErrorDetails, StatusExt};

use crate::{Refusal, metrics};

pub(super) type Rpc<T> = Result<Response<T>, Status>;

pub(super) fn respond<T>(message: T) -> Rpc<T> {
    Ok(Response::new(message))
}

fn code(reason: Reason) -> Code {
    use Reason::*;
    match reason {
        Unspecified => Code::Internal,
        InvalidArgument | LimitExceeded | InvalidRom | UnsupportedMapper | InvalidSave
        | InvalidSymbols | InvalidExpression | InvalidFile | NewerFormat | RequestIdReused => {
            Code::InvalidArgument
        }
        Unauthenticated | OwnerKeyMissing | InvalidGrant => Code::Unauthenticated,
        PermissionDenied => Code::PermissionDenied,
        SessionNotFound | SessionClosed | SessionExpired | SessionLost | FileNotFound
        | CheckpointNotFound | RecordingNotFound | ExplorationNotFound => Code::NotFound,
        StaleRevision => Code::Aborted,
        WrongNode | CheckpointMismatch | AlreadyRecording | NotRecording | RecordingFull
        | NotOnCartridge | TaskOver | CannotReplay => Code::FailedPrecondition,
        NoRoom | Busy | QuotaExceeded | DiskFull => Code::ResourceExhausted,
        Draining | ShuttingDown => Code::Unavailable,
        DataDamaged => Code::DataLoss,
    }
}

/// gRPC's usual limit on a message, which tonic holds requests to.
pub(super) const MESSAGE_BYTES: usize = 4 << 20;

/// tonic refuses a larger request before any handler sees it, with a code that no refusal has.
pub(super) fn name_oversized_request(status: &Status) -> Option<Refusal> {
    (status.code() == Code::OutOfRange).then(|| {
        let message = format!(
            "the request is over the limit of {MESSAGE_BYTES} bytes (request_bytes); split a batch, and send a \
             file in smaller chunks"
        );
        Refusal::new(Reason::LimitExceeded, message).with_limit("request_bytes", MESSAGE_BYTES as u64)
    })
}

fn log(reason: Reason) {
    tracing::debug!(reason = reason.name(), "refused");
    metrics::refused(reason);
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        let reason = refusal.reason();
        log(reason);
        if reason == Reason::Unspecified {
            return Self::new(code(reason), refusal.to_string());
        }
        let mut facts: HashMap<_, _> =
            refusal.facts.iter().map(|(name, value)| (name.to_string(), value.clone())).collect();
        if let Some((name, value)) = refusal.limit {
            facts.insert("limit".to_owned(), name.to_owned());
            facts.insert("value".to_owned(), value.to_string());
        }
        let mut details =
            ErrorDetails::with_error_info(reason.name(), metadata::ERROR_DOMAIN, facts);
        let mut trailers = MetadataMap::new();
        trailers.insert(metadata::REASON, MetadataValue::from_static(reason.name()));
        if let Some(delay) = refusal.retry_after {
            details.set_retry_info(Some(delay));
            trailers.insert(metadata::RETRY_AFTER_MS, (delay.as_millis() as u64).into());
        }
        Self::with_error_details_and_metadata(code(reason), refusal.to_string(), details, trailers)
    }
}

impl From<Refusal> for v1::Failure {
    fn from(refusal: Refusal) -> Self {
        log(refusal.reason());
        let retry_after_ms = refusal.retry_after.unwrap_or_default().as_millis() as u64;
        Self { reason: refusal.reason().into(), message: refusal.to_string(), retry_after_ms }
    }
}
