//! Records that cannot be read.

use framestep_store::StoreError;

/// Logs what cannot be read, and leaves it in the store, so that one bad record stops no start.
pub(crate) fn readable<T>(read: Result<T, StoreError>) -> Option<T> {
    read.inspect_err(
        |error| tracing::error!(%error, "a stored record is left out, and its bytes are kept"),
    )
    .ok()
}

/// Names the record in the error of its decoding.
pub(crate) fn in_record(key: &[u8]) -> impl FnOnce(StoreError) -> StoreError {
    move |error| match error {
        StoreError::Damaged(cause) => {
            StoreError::Damaged(format!("{cause}, under \"{}\"", key.escape_ascii()))
        }
        other => other,
    }
}
