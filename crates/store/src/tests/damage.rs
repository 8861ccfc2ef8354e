use std::path::PathBuf;

use super::*;

/// A closed store of several segments, with keys replaced and deleted on both sides of a restart.
struct Worn {
    directory: TempDir,
    contents: Contents,
    /// Every value that a key ever had.
    history: Vec<(Key, Vec<u8>)>,
}

fn worn(random: &mut fastrand::Rng) -> Worn {
    let (directory, mut history) = (tempdir().unwrap(), Vec::new());
    for round in 0..2_u8 {
        let store = open(&directory);
        for _ in 0..60 {
            let mut batch = Batch::new();
            for _ in 0..random.usize(1..8) {
                let table = Table::ALL[random.usize(1..6)];
                let key = format!("a long shared prefix {}", random.u8(..60)).into_bytes();
                if random.u8(..5) == 0 {
                    batch.delete(table, key);
                } else {
                    let value = pattern(random.usize(..9_000));
                    batch.put(table, &key, value.clone());
                    history.push(((table, key), value));
                }
            }
            store.write(batch).wait().unwrap();
        }
        let value = pattern(20_000);
        history.push(((Table::Journal, vec![round, 1]), value.clone()));
        write(&store, |b| {
            b.put(Table::Journal, [round, 1], value).delete_prefix(Table::Journal, [round])
        });
    }
    let contents = contents(&open(&directory));
    Worn { directory, contents, history }
}

impl Worn {
    fn copy_with(&self, file: &str, damage: impl FnOnce(&mut Vec<u8>)) -> TempDir {
        let copy = tempdir().unwrap();
        fs::create_dir_all(copy.path().join("sled/blobs")).unwrap();
        fs::copy(self.directory.path().join("header"), copy.path().join("header")).unwrap();
        let mut damage = Some(damage);
        for entry in fs::read_dir(self.directory.path().join("sled")).unwrap().flatten() {
            let Ok(mut bytes) = fs::read(entry.path()) else { continue };
            if entry.file_name().to_string_lossy().starts_with(file) {
                damage.take().unwrap()(&mut bytes);
            }
            fs::write(copy.path().join("sled").join(entry.file_name()), bytes).unwrap();
        }
        copy
    }

    /// What opens is all that was stored, or says that it may not be. Returns how many records are
    /// as they were.
    fn assert_whole_or_says_so(&self, copy: &TempDir) -> usize {
        let harm = Store::check(copy).unwrap().damage.iter().map(|damage| damage.harm).max();
        let mut found = contents(&open(copy));
        let says_so = found.remove(&(Table::Meta, LOSSES.into())).is_some();
        assert_eq!(says_so, harm == Some(Harm::Loss));
        assert!(says_so || found == self.contents);
        assert!(
            found
                .iter()
                .all(|(key, value)| self.history.iter().any(|(k, v)| (k, v) == (key, value)))
        );
        assert_eq!(Store::check(copy).unwrap().damage, []);
        found.iter().filter(|(key, value)| self.contents.get(key) == Some(value)).count()
    }
}

#[test]
fn our_reading_of_sleds_files_is_sleds_own() {
    let worn = worn(&mut fastrand::Rng::with_seed(1));
    let target = tempdir().unwrap();
    let check = Store::salvage(&worn.directory, &target).unwrap();
    assert_eq!((check.damage, check.whole_records), (vec![], worn.contents.len() as u64));
    assert!(contents(&open(&target)) == worn.contents);
    assert!(matches!(Store::salvage(&worn.directory, &target), Err(StoreError::NotEmpty(_))));
}

#[test]
fn a_page_that_one_tree_freed_and_another_took_is_salvaged_with_the_second() {
    let (directory, store) = fresh();
    for round in 0..6_u8 {
        write(&store, |b| b.put(Table::Blobs, "large", pattern(100_000 + usize::from(round))));
        chunks_once_swept(&store);
        write(&store, |b| (0..40).fold(b, |b, n| b.put(Table::Journal, [round, n], vec![n])));
    }
    let (kept, target) = (contents(&store), tempdir().unwrap());
    drop(store);
    Store::salvage(&directory, &target).unwrap();
    assert!(contents(&open(&target)) == kept);

    fs::write(directory.path().join("sled/flushes"), "").unwrap();
    let mut found = contents(&open(&directory));
    found.remove(&(Table::Meta, LOSSES.into())).unwrap();
    assert!(found == kept);
}

#[test]
fn a_flipped_bit_in_any_file_loses_nothing() {
    let mut random = fastrand::Rng::with_seed(2);
    let worn = worn(&mut random);
    let mut flip = |file, within: usize| {
        let copy = worn.copy_with(file, |bytes| {
            let at = random.usize(..within.min(bytes.len()));
            bytes[at] ^= 1 << random.u8(..8);
        });
        assert!(contents(&open(&copy)) == worn.contents, "{file}");
        assert_eq!(Store::check(&copy).unwrap().damage, [], "{file}");
    };
    for file in ["conf", "snap", "flushes"].into_iter().chain(["db"; 12]) {
        flip(file, usize::MAX);
    }
    // The first segment's header, and its first messages' headers.
    (0..8).for_each(|_| flip("db", 48));
}

#[test]
fn a_blank_sector_is_named_and_costs_only_what_was_near_it() {
    let mut random = fastrand::Rng::with_seed(3);
    let worn = worn(&mut random);
    for at_a_segments_start in [true, false].repeat(5) {
        let copy = worn.copy_with("db", |bytes| {
            let at = random.usize(..bytes.len() - 4096)
                & if at_a_segments_start { !0x7_FFFF } else { !0xFFF };
            bytes[at..at + 4096].fill(0);
        });
        assert!(worn.assert_whole_or_says_so(&copy) > worn.contents.len() * 3 / 4);
    }
}

#[test]
fn a_file_that_is_cut_short_is_named() {
    let mut random = fastrand::Rng::with_seed(4);
    let worn = worn(&mut random);
    for file in ["conf", "snap", "flushes", "db", "db", "db"] {
        let copy = worn.copy_with(file, |bytes| bytes.truncate(random.usize(..bytes.len())));
        let whole = worn.assert_whole_or_says_so(&copy);
        assert!(file == "db" || whole == worn.contents.len());
    }
    for segments in 0..3 {
        worn.assert_whole_or_says_so(&worn.copy_with("db", |bytes| bytes.truncate(segments << 19)));
    }
}

#[test]
fn the_damaged_files_are_kept_beside_what_was_salvaged() {
    let worn = worn(&mut fastrand::Rng::with_seed(5));
    let copy = worn.copy_with("db", |bytes| bytes.truncate(600_000));
    let path = |folder| PathBuf::from_iter([copy.path(), Path::new(folder), Path::new("db")]);
    let damaged = fs::read(path("sled")).unwrap();
    assert!(open(&copy).contains(Table::Meta, LOSSES).unwrap());
    assert!(fs::read(path("sled.damaged.1")).unwrap() == damaged);
}

#[test]
fn a_write_that_a_crash_cut_short_is_no_damage() {
    let (directory, store) = sample();
    let (kept, file) = (contents(&store), |name| directory.path().join("sled").join(name));
    let mark = fs::read(file("flushes")).unwrap();
    write(&store, |b| {
        b.put(Table::Blobs, "a", pattern(3_000)).put(Table::Objects, "a", vec![0xAA; 3_000])
    });
    drop(store);
    let mut log = fs::read(file("db")).unwrap();
    // Only a later sector of the write reached the disk.
    let torn = log.windows(3_000).position(|bytes| bytes == [0xAA; 3_000]).unwrap();
    log[torn..torn + 512].fill(0);
    fs::write(file("db"), log).unwrap();
    fs::write(file("flushes"), mark).unwrap();

    assert_eq!(Store::check(&directory).unwrap().damage, []);
    assert_eq!(contents(&open(&directory)), kept);
}

#[test]
fn a_log_that_ends_on_a_transaction_is_salvaged_with_it() {
    let (directory, target) = (tempdir().unwrap(), tempdir().unwrap());
    drop(open(&directory));
    // As format 1 wrote it, with no number after it.
    let trees = Trees::open(&directory.path().join("sled"), 1 << 20, 0).unwrap();
    let last = batch(|b| b.put(Table::Blobs, "a", vec![1]).put(Table::Objects, "a", vec![2]));
    trees.apply(last.changes).unwrap();
    drop(trees);

    assert_eq!(Store::salvage(&directory, &target).unwrap().whole_records, 2);
}

#[test]
fn a_snapshot_that_a_crash_cut_short_is_no_damage() {
    let worn = worn(&mut fastrand::Rng::with_seed(6));
    let copy = worn.copy_with("snap", |_| ());
    fs::write(copy.path().join("sled/snap.7000000000000000.generating"), [1; 40]).unwrap();
    assert_eq!(Store::check(&copy).unwrap().damage, []);
    assert!(contents(&open(&copy)) == worn.contents);
}

#[test]
fn a_whole_segment_that_is_gone_is_noticed_at_the_start() {
    let (directory, store) = fresh();
    write(&store, |b| b.put(Table::Blobs, "old", pattern(1 << 20)));
    write(&store, |b| b.put(Table::Blobs, "new", pattern(1 << 20)));
    write(&store, |b| b.delete(Table::Blobs, "old"));
    chunks_once_swept(&store);
    drop(store);
    let contents = contents(&open(&directory));
    let worn = Worn { directory, history: contents.clone().into_iter().collect(), contents };
    let length = fs::metadata(worn.directory.path().join("sled/db")).unwrap().len() as usize;
    for start in (0..length).step_by(512 << 10) {
        let copy =
            worn.copy_with("db", |bytes| bytes[start..length.min(start + (512 << 10))].fill(0));
        let store = open(&copy);
        assert!(
            store.contains(Table::Meta, LOSSES).unwrap()
                || super::contents(&store) == worn.contents
        );
    }
}

#[test]
fn a_value_under_another_key_fails_its_checksum_and_a_scan_goes_on() {
    let (directory, store) = fresh();
    write(&store, |b| b.put(Table::Objects, "a", vec![1]).put(Table::Objects, "c", vec![3]));
    let trees = store.trees().unwrap();
    trees
        .tree(Table::Objects as u8)
        .insert("b", trees.record(Table::Objects, b"a").unwrap().unwrap())
        .unwrap();

    let read: Vec<_> = store.scan(Table::Objects, [], None).map(|item| item.is_ok()).collect();
    assert_eq!(read, [true, false, true]);
    drop((trees, store));
    let check = Store::check(&directory).unwrap();
    assert_eq!(
        (check.whole_records, &*check.damage[0].description),
        (2, "the value of \"b\" in Objects fails its checksum")
    );
}
