mod damage;

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use tempfile::{TempDir, tempdir};

use crate::{
    directory::header,
    record::{MAX_INLINE_BYTES, MAX_VALUE_BYTES},
    trees::{CHUNKS, GARBAGE, Trees},
    *,
};

type Key = (Table, Vec<u8>);
type Contents = BTreeMap<Key, Vec<u8>>;

fn options() -> Options {
    Options { cache_bytes: 1 << 20, free_space_floor: 0, ballast_bytes: 1 << 20 }
}

fn open(directory: impl AsRef<Path>) -> Store {
    Store::open(directory, options()).unwrap()
}

fn fresh() -> (TempDir, Store) {
    let directory = tempdir().unwrap();
    let store = open(&directory);
    (directory, store)
}

fn batch(fill: impl FnOnce(&mut Batch) -> &mut Batch) -> Batch {
    let mut batch = Batch::new();
    fill(&mut batch);
    batch
}

fn write(store: &Store, fill: impl FnOnce(&mut Batch) -> &mut Batch) {
    store.write(batch(fill)).wait().unwrap();
}

fn pattern(length: usize) -> Vec<u8> {
    (0..length).map(|i| (i % 251) as u8 ^ length as u8).collect()
}

fn contents(store: &Store) -> Contents {
    let of_table =
        |table| store.scan(table, [], None).map(Result::unwrap).map(move |(k, v)| ((table, k), v));
    Table::ALL.into_iter().flat_map(of_table).collect()
}

/// Waits for the garbage to go, and returns how many chunks remain.
fn chunks_once_swept(store: &Store) -> usize {
    let (trees, deadline) = (store.trees().unwrap(), Instant::now() + Duration::from_secs(60));
    while !trees.tree(GARBAGE).is_empty() {
        assert!(Instant::now() < deadline, "the garbage stays");
        thread::sleep(Duration::from_millis(2));
    }
    trees.tree(CHUNKS).len()
}

fn sample() -> (TempDir, Store) {
    let (directory, store) = fresh();
    for (table, length) in Table::ALL.into_iter().zip([0, 1, 400, 4091, 4092, 70_000]) {
        write(&store, |b| b.put(table, "key", pattern(length)));
    }
    (directory, store)
}

fn backup_of(store: &Store) -> Vec<u8> {
    let mut bytes = Vec::new();
    store.backup(&mut bytes).unwrap();
    bytes
}

#[test]
fn random_batches_match_a_map_across_restarts() {
    let mut seed = 0x9E37_79B9_7F4A_7C15_u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % limit
    };
    let (directory, mut model) = (tempdir().unwrap(), Contents::new());
    let mut generation = 0_u8;
    for _ in 0..3 {
        let store = open(&directory);
        assert_eq!(contents(&store), model);
        for _ in 0..300 {
            let mut batch = Batch::new();
            for _ in 0..below(4) {
                let (table, key) = (Table::ALL[below(6)], vec![generation, below(12) as u8]);
                if below(4) == 0 {
                    batch.delete(table, &key);
                    model.remove(&(table, key));
                } else {
                    let value = pattern([0, 400, 4090, 8191][below(4)] + below(3));
                    batch.put(table, &key, value.clone());
                    model.insert((table, key), value);
                }
            }
            if below(40) == 0 {
                let table = Table::ALL[below(6)];
                batch.delete_prefix(table, [generation]);
                model.retain(|(other, key), _| (*other, key[0]) != (table, generation));
                generation += 1;
            }
            drop(store.write(batch));
        }
        write(&store, |empty| empty);
        assert_eq!(contents(&store), model);
    }
    let large = model.values().map(Vec::len).filter(|&length| length > MAX_INLINE_BYTES);
    let chunks: usize = large.map(|length| length.div_ceil(MAX_VALUE_BYTES)).sum();
    assert_eq!(chunks_once_swept(&open(&directory)), chunks);
}

#[test]
fn unrelated_batches_are_all_written_whether_or_not_they_need_a_transaction() {
    let (_directory, store) = fresh();
    write(&store, |batch| batch.put(Table::Journal, "old", pattern(10_000)));
    let put = |keys: &[&str]| {
        batch(|batch| keys.iter().fold(batch, |batch, key| batch.put(Table::Journal, key, vec![1])))
    };
    let batches = [put(&["a"]), put(&["b", "c"]), put(&["old"]), put(&["d"])];
    store.write(Batch::unrelated(batches)).wait().unwrap();
    for key in ["a", "b", "c", "old", "d"] {
        assert_eq!(store.get(Table::Journal, key).unwrap(), Some(vec![1]), "{key}");
    }
    assert_eq!(chunks_once_swept(&store), 0);
}

#[test]
fn the_largest_keys_and_values_leave_sleds_blob_folder_empty() {
    let (directory, store) = fresh();
    let mut batch = Batch::new();
    for index in 0..300_u32 {
        let key = [&index.to_be_bytes()[..], &[7; MAX_KEY_BYTES - 4]].concat();
        batch.put(Table::Journal, key, pattern(MAX_INLINE_BYTES));
    }
    batch.put(Table::Blobs, "rom", pattern(2 << 20));
    store.write(batch).wait().unwrap();

    assert_eq!(store.get(Table::Blobs, "rom").unwrap(), Some(pattern(2 << 20)));
    assert_eq!(fs::read_dir(directory.path().join("sled/blobs")).unwrap().count(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_flush_goes_through_our_sync_file_range() {
    let (_directory, store) = fresh();
    let before = store.stats();
    write(&store, |b| b.put(Table::Meta, "key", vec![1]));
    let after = store.stats();
    assert!(after.durable_syncs > before.durable_syncs);
    assert_eq!((after.flushes, after.batches, after.written_bytes), (1, 1, 4));
    assert!(after.disk_bytes > 0 && after.free_bytes > 0 && after.flush_seconds > 0.0);
}

#[test]
fn batches_queued_during_a_backup_share_a_flush_and_stay_out_of_it() {
    struct WritesMeanwhile<'a>(&'a Store, Vec<Pending>);
    impl std::io::Write for WritesMeanwhile<'_> {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            let put = |n| self.0.write(batch(|b| b.put(Table::Attachments, "last", vec![n])));
            self.1.extend((0..100).map(put));
            assert_eq!(self.0.get(Table::Attachments, "last"), Ok(None));
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let (_directory, store) = fresh();
    let mut output = WritesMeanwhile(&store, Vec::new());
    assert_eq!(store.backup(&mut output), Ok(0));
    output.1.into_iter().try_for_each(Pending::wait).unwrap();

    assert_eq!(store.get(Table::Attachments, "last"), Ok(Some(vec![99])));
    assert!(store.stats().flushes <= 2);
}

#[test]
fn scans_keep_to_their_prefix_from_either_end() {
    let (_directory, store) = fresh();
    let keys: [&[u8]; 6] = [b"a", b"b", b"b\x01", b"b\xFF", b"b\xFF\xFF", b"c"];
    write(&store, |b| keys.iter().fold(b, |b, key| b.put(Table::Objects, key, vec![])));
    let check = |prefix: &[u8], from: Option<&[u8]>, expected: &[&[u8]]| {
        let scan = || store.scan_keys(Table::Objects, prefix, from).map(Result::unwrap);
        assert_eq!(scan().collect::<Vec<_>>(), expected);
        assert!(scan().rev().eq(expected.iter().rev().copied()));
    };
    check(b"", None, &keys);
    check(b"b", Some(b"a"), &keys[1..5]);
    check(b"b", Some(b"b\x01"), &keys[2..5]);
    check(b"b\xFF", None, &keys[3..5]);
    check(b"b", Some(b"c"), &[]);
    check(b"\xFF", None, &[]);
}

#[test]
fn a_backward_scan_crosses_pages_and_the_gaps_that_deletes_leave() {
    let (_directory, store) = fresh();
    let key = |group: u8, n: u32| [&[group][..], &n.to_be_bytes()].concat();
    for group in 0..4 {
        write(&store, |b| (0..300).fold(b, |b, n| b.put(Table::Journal, key(group, n), vec![])));
    }
    write(&store, |b| b.delete_prefix(Table::Journal, [1]).delete_prefix(Table::Journal, [3]));
    chunks_once_swept(&store);
    let backwards = |prefix: &[u8]| -> Vec<_> {
        store.scan_keys(Table::Journal, prefix, None).rev().map(Result::unwrap).collect()
    };
    let group = |group| (0..300).rev().map(move |n| key(group, n));
    assert_eq!(backwards(&[]), group(2).chain(group(0)).collect::<Vec<_>>());
    assert_eq!(backwards(&[0]), group(0).collect::<Vec<_>>());
    assert!(backwards(&[1]).is_empty());
}

#[test]
fn what_a_crash_left_half_done_stays_hidden_and_is_collected() {
    let (directory, store) = fresh();
    write(&store, |b| (0..200).fold(b, |b, n| b.put(Table::Journal, [1, n], pattern(5000))));
    write(&store, |b| b.put(Table::Journal, [2], pattern(5000)));
    store.close().unwrap();

    let trees = Trees::open(&directory.path().join("sled"), 1 << 20, 0).unwrap();
    let nested =
        batch(|b| b.delete_prefix(Table::Journal, [1]).delete_prefix(Table::Journal, [1, 5]));
    trees.apply(nested.changes).unwrap();
    assert_eq!(trees.record(Table::Journal, &[1, 9]), Ok(None));
    trees.sweep().unwrap();
    trees.stage_value(Table::Blobs, b"cut short", &pattern(50_000)).unwrap();
    trees.flush().unwrap();
    drop(trees);

    let store = open(&directory);
    assert_eq!(contents(&store), Contents::from([((Table::Journal, vec![2]), pattern(5000))]));
    assert_eq!(chunks_once_swept(&store), 2);
    assert_eq!(store.trees().unwrap().tree(Table::Journal as u8).len(), 1);
}

#[test]
fn a_reader_whose_chunks_were_replaced_gets_the_new_value() {
    let (_directory, store) = sample();
    let trees = store.trees().unwrap();
    let stale = trees.record(Table::Attachments, b"key").unwrap().unwrap();
    write(&store, |b| b.put(Table::Attachments, "key", pattern(9000)));
    chunks_once_swept(&store);
    assert_eq!(trees.value(Table::Attachments, b"key", stale), Ok(Some(pattern(9000))));
}

#[test]
fn a_damaged_chunk_is_reported() {
    let (_directory, store) = sample();
    store.trees().unwrap().tree(CHUNKS).pop_max().unwrap();
    let error = store.get(Table::Attachments, "key").unwrap_err();
    assert!(error.to_string().contains("\"key\" in Attachments fails its checksum"), "{error}");
}

#[test]
fn a_failed_write_is_the_stores_end() {
    let (_directory, store) = fresh();
    store.trees().unwrap().tree(GARBAGE).insert([200], &[]).unwrap();
    // The sweep that follows a group trips on that entry.
    let _ = store.write(Batch::new()).wait();

    let refusal = store.write(batch(|b| b.put(Table::Meta, "key", vec![]))).wait();
    assert!(matches!(refusal, Err(StoreError::Failed(_))), "{refusal:?}");
    assert_eq!((store.room(), store.close()), (refusal.clone(), refusal));
}

#[test]
fn an_error_that_sled_has_copied_reads_as_words() {
    let cause = std::io::Error::from_raw_os_error(2);
    let text = StoreError::from(sled::Error::Io(cause).clone()).to_string();
    assert!(text.contains("file") && !text.contains('{'), "{text}");
}

#[test]
fn below_the_floor_only_essential_batches_are_written() {
    let directory = tempdir().unwrap();
    let store =
        Store::open(&directory, Options { free_space_floor: u64::MAX, ..options() }).unwrap();
    let put = |key| batch(|b| b.put(Table::Meta, key, vec![1]));

    assert!(matches!(store.room(), Err(StoreError::DiskFull { .. })));
    assert!(matches!(store.write(put("plain")).wait(), Err(StoreError::DiskFull { .. })));
    assert_eq!(store.write(put("needed").essential()).wait(), Ok(()));
    assert_eq!(contents(&store), Contents::from([((Table::Meta, b"needed".to_vec()), vec![1])]));
}

#[test]
fn what_is_deleted_counts_toward_the_floor() {
    let directory = tempdir().unwrap();
    let store =
        Store::open(&directory, Options { free_space_floor: 1 << 50, ..options() }).unwrap();
    let needed = || match store.room() {
        Err(StoreError::DiskFull { floor, .. }) => floor,
        other => panic!("{other:?}"),
    };
    let write = |batch: Batch| store.write(batch.essential()).wait().unwrap();
    write(batch(|b| b.put(Table::Blobs, "large", pattern(2 << 20))));
    assert_eq!(needed(), 1 << 50);

    write(batch(|b| b.delete(Table::Blobs, "large")));
    chunks_once_swept(&store);

    assert!((1 << 20..3 << 20).contains(&((1 << 50) - needed())));
}

#[test]
fn a_bad_key_refuses_its_whole_batch() {
    let (_directory, store) = fresh();
    for length in [0, MAX_KEY_BYTES + 1] {
        let mixed = batch(|b| {
            b.put(Table::Meta, "good", vec![]).delete_prefix(Table::Meta, pattern(length))
        });
        assert_eq!(store.write(mixed).wait(), Err(StoreError::BadKey(length)));
    }
    assert_eq!(store.contains(Table::Meta, "good"), Ok(false));
}

#[test]
fn closing_writes_the_queue_and_frees_the_directory() {
    let (directory, store) = fresh();
    assert!(matches!(Store::open(&directory, options()), Err(StoreError::InUse(_))));
    assert!(matches!(Store::compact(&directory), Err(StoreError::InUse(_))));
    drop(store.write(batch(|b| b.put(Table::Meta, "key", vec![1]))));
    store.clone().close().unwrap();

    assert_eq!(store.write(Batch::new()).wait(), Err(StoreError::Closed));
    assert_eq!(store.scan(Table::Meta, [], None).collect::<Vec<_>>(), [Err(StoreError::Closed)]);
    assert_eq!(open(&directory).get(Table::Meta, "key"), Ok(Some(vec![1])));
    assert_eq!(fs::metadata(directory.path().join("ballast")).unwrap().len(), 1 << 20);
}

#[test]
fn a_directory_that_is_not_ours_is_named_and_left_alone() {
    let check = |name: &str, bytes: &[u8], words: &str| {
        let directory = tempdir().unwrap();
        fs::write(directory.path().join(name), bytes).unwrap();
        let error = Store::open(&directory, options()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    };
    check("notes.txt", b"", "not a Framestep store");
    check("header", b"From: someone", "not a Framestep store");
    check("header", &header(b"FSTPSTOR", 3), "format version 3");
    check("header", &header(b"FSTPSTOR", 1)[..14], "fails its checksum");
}

#[test]
fn a_restored_backup_holds_the_same_and_backs_up_the_same() {
    let (directory, store) = sample();
    let (bytes, target) = (backup_of(&store), tempdir().unwrap());
    assert_eq!(Store::restore(&target, &bytes[..]), Ok(6));
    let restored = open(&target);
    assert_eq!((contents(&restored), backup_of(&restored)), (contents(&store), bytes.clone()));
    assert!(matches!(Store::restore(&directory, &bytes[..]), Err(StoreError::NotEmpty(_))));
}

#[test]
fn the_backup_stream_is_as_documented() {
    let (_directory, store) = fresh();
    write(&store, |b| b.put(Table::Journal, "k", b"value".to_vec()));
    let hex: String = backup_of(&store).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(
        hex,
        [
            "46535450424b5550000000022090dbae",
            "05000100000000000000057dc1fd62",
            "6b76616c75656fe4b9ce",
            "0000000000000000000001f3ad440f"
        ]
        .concat()
    );
}

#[test]
fn a_bad_backup_is_named_and_restores_nothing() {
    let (good, target) = (backup_of(&sample().1), tempdir().unwrap());
    let check = |bytes: &[u8], words: &str| {
        let error = Store::restore(&target, bytes).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    };
    check(b"", "empty");
    check(b"PK\x03\x04", "not a Framestep backup");
    check(&header(backup::MAGIC, 3), "format version 3");
    check(&[&good[..], b"\n"].concat(), "follows its end");
    check(&[&good[..16], &good[38..]].concat(), "changed or damaged");
    for at in [9, 17, 25, 5000, good.len() - 15, good.len() - 1] {
        check(&good[..at], "cut short");
        let mut edited = good.clone();
        edited[at] ^= 0x40;
        check(&edited, "changed or damaged");
    }
    assert_eq!(Store::restore(&target, &good[..]), Ok(6));
}

#[test]
fn compacting_gives_space_back_and_keeps_the_rest() {
    let (directory, store) = sample();
    let kept = contents(&store);
    write(&store, |b| b.put(Table::Blobs, "old", pattern(4 << 20)));
    write(&store, |b| b.delete_prefix(Table::Blobs, "old"));
    drop(store);

    let sizes = Store::compact(&directory).unwrap();
    assert!(sizes.bytes_after < sizes.bytes_before / 2, "{sizes:?}");
    assert_eq!(contents(&open(&directory)), kept);
    assert!(matches!(Store::compact(tempdir().unwrap()), Err(StoreError::Missing(_))));
}

#[test]
fn a_swap_cut_at_any_point_leaves_a_whole_store() {
    let (directory, store) = sample();
    let kept = contents(&store);
    drop(store);
    let path = |name| directory.path().join(name);
    for (whole, partial) in [("sled", "sled.new"), ("sled.new", "sled.old"), ("sled", "sled.old")] {
        fs::rename(path("sled"), path(whole)).unwrap();
        fs::create_dir(path(partial)).unwrap();
        assert_eq!(contents(&open(&directory)), kept);
        assert!(!path(partial).exists());
    }
    fs::remove_dir_all(path("sled")).unwrap();
    assert!(matches!(Store::open(&directory, options()), Err(StoreError::Damaged(_))));
}
