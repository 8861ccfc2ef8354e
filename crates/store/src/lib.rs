//! Durable tables of bytes on sled. `docs/format-store.md` describes what is on disk.
//!
//! Writes go through one thread, which applies whatever has queued and flushes once for all of it.
//! Reads are direct and blocking. They see a batch once it is applied, which can be just before its
//! flush ends.

mod backup;
mod batch;
mod check;
mod copy;
mod directory;
mod durability;
mod error;
mod mark;
mod options;
mod pending;
mod record;
mod recovery;
mod scan;
mod store;
#[cfg(test)]
mod tests;
mod trees;
mod writer;

pub use batch::{Batch, Table};
pub use check::{Check, LOSSES};
pub(crate) use error::Result;
pub use error::StoreError;
pub use options::Options;
pub use pending::Pending;
pub use recovery::{Damage, Harm};
pub use scan::Scan;
pub use store::{Compaction, Stats, Store};

/// The version of the directory and of the backup stream that this release writes.
pub const FORMAT_VERSION: u32 = 2;

/// The longest key. An index page of 257 such keys stays below the size that sled moves to `blobs/`.
pub const MAX_KEY_BYTES: usize = 384;
