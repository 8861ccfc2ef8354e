//! The count of a data directory's starts. Both functions block.

use framestep_store::{Batch, Store, StoreError, Table};

use super::{
    BootRecord,
    format::{BootV1, Stored, in_record, keys, readable},
};

pub(crate) fn last_boot(store: &Store) -> Option<BootRecord> {
    let bytes = readable(store.get(Table::Meta, keys::BOOT))??;
    readable(BootV1::decode(&bytes).map_err(in_record(keys::BOOT)))
}

pub(crate) fn record_boot(store: &Store, record: &BootRecord) -> Result<(), StoreError> {
    let mut batch = Batch::new().essential();
    batch.put(Table::Meta, keys::BOOT, BootV1::encode(record));
    store.write(batch).wait()
}
