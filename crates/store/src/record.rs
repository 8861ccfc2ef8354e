//! What a table holds under a key: a small value, or the way to a large one, with its checksum.

use sled::IVec;

use crate::Table;

/// A leaf of larger values would go to sled's `blobs/`, which it never syncs.
pub(crate) const MAX_VALUE_BYTES: usize = 4096;
/// Leaves room for the tag and the checksum.
pub(crate) const MAX_INLINE_BYTES: usize = MAX_VALUE_BYTES - 5;

const INLINE_V1: u8 = 0;
const CHUNKED_V1: u8 = 1;
const INLINE: u8 = 2;
const CHUNKED: u8 = 3;

pub(crate) type ChunksId = [u8; 8];

pub(crate) fn inline(table: Table, key: &[u8], value: &[u8]) -> IVec {
    [&[INLINE][..], &checksum(table, key, value), value].concat().into()
}

pub(crate) fn chunked(table: Table, key: &[u8], value: &[u8], id: ChunksId) -> IVec {
    let length = (value.len() as u64).to_be_bytes();
    [&[CHUNKED][..], &id, &length, &checksum(table, key, value)].concat().into()
}

pub(crate) fn chunks_id(record: &[u8]) -> Option<ChunksId> {
    match record {
        [CHUNKED_V1 | CHUNKED, rest @ ..] => rest.first_chunk().copied(),
        _ => None,
    }
}

/// The record's value, unless it fails its check. `chunks` are those of [`chunks_id`], joined.
pub(crate) fn value(table: Table, key: &[u8], record: &[u8], chunks: Vec<u8>) -> Option<Vec<u8>> {
    let (&tag, rest) = record.split_first()?;
    let describes_chunks = |checksum: [u8; 4]| {
        let length = (chunks.len() as u64).to_be_bytes();
        rest.get(size_of::<ChunksId>()..) == Some(&[&length[..], &checksum].concat())
    };
    match tag {
        INLINE_V1 => Some(rest.to_vec()),
        INLINE => {
            let (stored, value) = rest.split_first_chunk()?;
            (*stored == checksum(table, key, value)).then(|| value.to_vec())
        }
        CHUNKED_V1 => describes_chunks(crc32fast::hash(&chunks).to_be_bytes()).then_some(chunks),
        CHUNKED => describes_chunks(checksum(table, key, &chunks)).then_some(chunks),
        _ => None,
    }
}

/// Whether the record's checksum shows that it was written to this table.
pub(crate) fn is_of_table(table: Table, key: &[u8], record: &[u8]) -> bool {
    record.first() == Some(&INLINE) && value(table, key, record, Vec::new()).is_some()
}

pub(crate) fn fails_checksum(table: Table, key: &[u8]) -> String {
    format!("the value of \"{}\" in {table:?} fails its checksum", key.escape_ascii())
}

/// It covers the table and the key too, so a value that turns up in another's place fails.
fn checksum(table: Table, key: &[u8], value: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    for part in [&[table as u8], key, value] {
        hasher.update(part);
    }
    hasher.finalize().to_be_bytes()
}
