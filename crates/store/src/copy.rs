//! Makes a database of records from elsewhere: a backup, or another database.

use std::path::Path;

use crate::{
    Batch, Result, StoreError,
    directory::Directory,
    trees::Trees,
    writer::{LAST_RESERVE, disk_cost, fits},
};

/// A copy touches each page once.
pub(crate) const COPY_CACHE_BYTES: u64 = 16 << 20;
const BATCH_BYTES: u64 = 1 << 20;

/// Makes a store in a directory that has none. On any error it still has none.
pub(crate) fn make_store(
    path: &Path,
    read_into: impl FnMut(&mut Batch) -> Result<bool>,
) -> Result<()> {
    let directory = Directory::lock(path)?;
    if directory.has_store() {
        return Err(StoreError::NotEmpty(path.into()));
    }
    directory.replace_database(|new| fill(&directory, new, read_into))
}

/// `read_into` adds some records to a batch, and says whether more may follow.
pub(crate) fn fill(
    directory: &Directory,
    database: &Path,
    mut read_into: impl FnMut(&mut Batch) -> Result<bool>,
) -> Result<()> {
    fits(directory.free_bytes()?, LAST_RESERVE)?;
    let trees = Trees::open(database, COPY_CACHE_BYTES, 0)?;
    let mut more = true;
    while more {
        let mut batch = Batch::new();
        while more && batch.bytes() < BATCH_BYTES {
            more = read_into(&mut batch)?;
        }
        fits(directory.free_bytes()?, LAST_RESERVE + disk_cost(batch.bytes()))?;
        if let Err(error) = trees.apply(batch.changes).and_then(|()| trees.flush()) {
            // Dropping a failed database flushes it, which can hang.
            std::mem::forget(trees);
            return Err(error);
        }
    }
    Ok(())
}
