//! Live sessions: one actor each, found through the registry.

mod actor;
mod admission;
mod change;
mod checkpoint;
mod create;
mod ending;
mod flush_group;
mod grants;
mod handle;
mod registry;
mod resume;
mod tape;
mod worker;

pub(crate) use self::{
    actor::View,
    admission::Admission,
    change::{Answer, Change, Committed, Moment, Order, RecordingSetup, Reply},
    checkpoint::checkpoint_of,
    create::{Plan, Source, create},
    ending::Ending,
    flush_group::{FlushGroup, Seat},
    grants::{Grant, Right},
    handle::Handle,
    registry::{Access, Fate, Need, Registry, Tombstone, not_found},
    resume::{resume_all, suspend_all},
};
