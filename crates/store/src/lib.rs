//! Durable tables of bytes on sled. `docs/format-store.md` describes what is on disk.
//!
//! Writes go through one thread, which applies whatever has queued and flushes once for all of it.
//! Reads are direct and blocking. They see a batch once it is applied, which can be just before its
//! flush ends.

mod backup;
mod batch;
mod directory;
mod durability;
mod error;
mod pending;
mod scan;
mod store;
#[cfg(test)]
mod tests;
mod trees;
mod writer;

pub use batch::{Batch, MAX_KEY_BYTES, Table};
pub use error::StoreError;
pub use pending::Pending;
pub use scan::Scan;
pub use store::{Compaction, Options, Stats, Store};

/// The version of the directory and of the backup stream that this release writes.
pub const FORMAT_VERSION: u32 = 1;

type Result<T, E = StoreError> = std::result::Result<T, E>;
