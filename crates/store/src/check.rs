//! What is done about damage: at every start, and when an operator asks.

use std::{path::Path, sync::Arc};

use crate::{
    Batch, Damage, FORMAT_VERSION, Harm, Result, StoreError, Table,
    copy::{fill, make_store},
    directory::{Directory, database_bytes, sync_database},
    mark,
    recovery::{Inspection, Salvage},
    trees::Trees,
    writer::{LAST_RESERVE, fits},
};

/// A key in [`Table::Meta`], set by a salvage that may have lost writes. Its value says in words what
/// was damaged. While it is there, any value may be older than the last that was written to its key.
pub const LOSSES: &str = "losses";

/// The first format with a high-water mark.
const MARKED_VERSION: u32 = 2;

/// What was found in a store.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    pub whole_records: u64,
    pub damage: Vec<Damage>,
}

impl Check {
    fn of(salvage: Salvage) -> Self {
        Self { whole_records: salvage.records, damage: salvage.inspection.damage }
    }
}

pub(crate) fn check(directory: &Path) -> Result<Check> {
    let (_locked, mut salvage) = begin_salvage(directory)?;
    while salvage.read_into(&mut Batch::new())? {}
    Ok(Check::of(salvage))
}

pub(crate) fn salvage(directory: &Path, into: &Path) -> Result<Check> {
    Directory::expect_nothing(into)?;
    let (_locked, mut salvage) = begin_salvage(directory)?;
    make_store(into, |batch| read_and_note_losses(&mut salvage, batch))?;
    Ok(Check::of(salvage))
}

fn begin_salvage(path: &Path) -> Result<(Directory, Salvage)> {
    let (version, bad_header) = match Directory::version(path) {
        Ok(version) => (Some(version), None),
        Err(StoreError::Damaged(cause)) => (None, Some(cause)),
        Err(error) => return Err(error),
    };
    let directory = Directory::lock(path)?;
    let database = directory.database();
    let has_mark =
        version.map_or(database.join(mark::NAME).exists(), |version| version >= MARKED_VERSION);
    let mut inspection = Inspection::of(&database, has_mark)?;
    if let Some(cause) = bad_header {
        inspection.note(Harm::NeedsRebuild, cause);
    }
    Ok((directory, Salvage::new(inspection)?))
}

fn read_and_note_losses(salvage: &mut Salvage, batch: &mut Batch) -> Result<bool> {
    let more = salvage.read_into(batch)?;
    if !more
        && let Some(loss) =
            salvage.inspection.damage.iter().find(|damage| damage.harm == Harm::Loss)
    {
        batch.put(Table::Meta, LOSSES, loss.description.clone().into_bytes());
    }
    Ok(more)
}

/// Lets sled open the database only once it is whole. Also says how much of sled's file is unused.
pub(crate) fn open_checked(
    directory: &Directory,
    version: u32,
    cache_bytes: u64,
) -> Result<(Arc<Trees>, u64)> {
    let database = directory.database();
    // sled writes as it opens: its page table, which is well under a hundredth of the data.
    let free = directory.make_room(2 * LAST_RESERVE + database_bytes(&database) / 100)?;
    fits(free, LAST_RESERVE / 2)?;

    let mut inspection = Inspection::of(&database, version >= MARKED_VERSION)?;
    if inspection.harm() > Some(Harm::FlippedBit) {
        rebuild(directory, inspection)?;
        inspection = Inspection::of(&database, true)?;
    }
    inspection.mend()?;
    for damage in &inspection.damage {
        tracing::error!(%damage, "the store was damaged, and is mended with nothing lost; check the disk");
    }
    let (mark, bytes_in_use) = (inspection.mark, inspection.bytes_in_use());
    drop(inspection);

    let trees = Trees::open(&database, cache_bytes, mark)?;
    sync_database(&database)?;
    if version < FORMAT_VERSION {
        // Only now that there is a mark. Older records stay as they are.
        directory.write_header()?;
    }
    Ok((Arc::new(trees), database_bytes(&database).saturating_sub(bytes_in_use)))
}

/// Swaps a damaged database for a new one of its whole records.
fn rebuild(directory: &Directory, inspection: Inspection) -> Result<()> {
    let first = inspection.damage[0].clone();
    tracing::error!(damage = %first, "the store is damaged; copying all that is whole");
    let mut salvage = Salvage::new(inspection)?;
    let copy = |new: &Path| fill(directory, new, |batch| read_and_note_losses(&mut salvage, batch));
    let kept = directory.replace_damaged_database(copy).map_err(|error| match error {
        StoreError::DiskFull { .. } => StoreError::Damaged(format!(
            "{first}, and its disk has no room for a copy of what is whole"
        )),
        other => other,
    })?;
    for damage in &salvage.inspection.damage[1..] {
        tracing::error!(%damage, "the store is damaged");
    }
    let outcome = match salvage.inspection.harm() {
        Some(Harm::Loss) => "some that were acknowledged may be lost",
        _ => "none was lost",
    };
    let (records, kept) = (salvage.records, kept.display());
    tracing::error!(
        "salvaged {records} records, and {outcome}; the damaged files are kept in {kept}"
    );
    Ok(())
}
