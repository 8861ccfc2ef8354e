//! The keys and values in the store. `docs/format-store.md` lists them.

pub(super) mod keys;
mod route;
mod stored;
#[cfg(test)]
mod tests;
mod unreadable;
mod v1;
mod v2;

pub(super) use self::{
    route::RouteV2,
    stored::Stored,
    unreadable::{in_record, readable},
    v1::{
        BootV1, CheckpointV1, FileV1, GrantV1, RecordingV1, SessionV1, SnapshotV1, TombstoneV1,
        TrailerV1,
    },
    v2::ExplorationV2,
};
