use std::{collections::BTreeSet, fs::File};

use framestep_store::{Options, Store, Table};

use super::*;

/// Reads a value into its live type and writes it again, which must give the same bytes.
fn rewrite<S: Stored>(bytes: &[u8]) -> (S::Live, &'static str) {
    let live = S::decode(bytes).unwrap();
    assert_eq!(S::encode(&live), bytes, "{}", std::any::type_name::<S>());
    (live, std::any::type_name::<S>())
}

#[test]
fn every_record_of_the_released_store_is_written_back_byte_for_byte() {
    let folder = tempfile::tempdir().unwrap();
    let backup = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/samples/v1/store.backup");
    Store::restore(folder.path(), File::open(backup).unwrap()).unwrap();
    let store =
        Store::open(folder.path(), Options { ballast_bytes: 0, ..Options::default() }).unwrap();

    let mut kinds = BTreeSet::new();
    for table in [Table::Meta, Table::Objects, Table::Sessions, Table::Journal] {
        for item in store.scan(table, [], None) {
            let (key, value) = item.unwrap();
            kinds.insert(match table {
                Table::Meta if key == keys::BOOT => rewrite::<BootV1>(&value).1,
                Table::Meta => rewrite::<Vec<Box<TombstoneV1>>>(&value).1,
                Table::Objects if key.starts_with(keys::KEPT) => continue,
                Table::Objects if key.starts_with(keys::FILE) => {
                    let (file, kind) = rewrite::<FileV1>(&value);
                    assert_eq!(keys::file(&file.meta.owner.principal, file.hash), key);
                    kind
                }
                Table::Objects if key.starts_with(keys::CHECKPOINT) => {
                    let (checkpoint, kind) = rewrite::<CheckpointV1>(&value);
                    assert_eq!(keys::checkpoint(&checkpoint.id), key);
                    kind
                }
                Table::Objects => {
                    let (recording, kind) = rewrite::<RecordingV1>(&value);
                    assert_eq!(keys::recording(&recording.id), key);
                    kind
                }
                Table::Sessions if key.ends_with(keys::GRANTS) => rewrite::<Vec<GrantV1>>(&value).1,
                Table::Sessions => {
                    let (session, kind) = rewrite::<SessionV1>(&value);
                    assert_eq!(keys::session(&session.identity.id), key);
                    kind
                }
                _ => rewrite::<TrailerV1>(value.splitn(2, |&byte| byte == b'\n').nth(1).unwrap()).1,
            });
        }
    }
    assert_eq!(kinds.len(), 8, "{kinds:?}");
}
