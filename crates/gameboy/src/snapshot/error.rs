use framestep_types::ContentHash;

/// Why a snapshot cannot be loaded.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SnapshotError {
    #[error("the snapshot was made with ROM {expected}, not {given}")]
    OtherRom { expected: ContentHash, given: ContentHash },
    #[error("the snapshot is damaged: its {0} is not one that this console can have")]
    OutOfRange(&'static str),
}

pub(super) type Checked<T = ()> = Result<T, SnapshotError>;

pub(super) fn require(holds: bool, what: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(SnapshotError::OutOfRange(what)) }
}
