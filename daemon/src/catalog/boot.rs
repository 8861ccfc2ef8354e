//! The count of a data directory's starts. Both functions block.

use framestep_store::{Batch, Store, StoreError, Table};

use super::{
    BootRecord,
    format::{BootV1, Stored, keys},
};

pub(crate) fn last_boot(store: &Store) -> Result<Option<BootRecord>, StoreError> {
    store.get(Table::Meta, keys::BOOT)?.as_deref().map(BootV1::decode).transpose()
}

pub(crate) fn record_boot(store: &Store, record: &BootRecord) -> Result<(), StoreError> {
    let mut batch = Batch::new().essential();
    batch.put(Table::Meta, keys::BOOT, BootV1::encode(record));
    store.write(batch).wait()
}
