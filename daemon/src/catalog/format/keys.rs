use framestep_recording::Part;
use framestep_types::{CheckpointId, ContentHash, RecordingId, SessionId};

use crate::ExplorationId;

// In `Table::Meta`.
pub const BOOT: &[u8] = b"boot";
pub const TOMBSTONES: &[u8] = b"tombstones";
pub const LAST_LOSS: &[u8] = b"last loss";

// The first byte of a key in `Table::Objects`. Files and checkpoints have the same key in `Table::Blobs`.
pub const FILE: &[u8] = b"f";
pub const CHECKPOINT: &[u8] = b"c";
pub const RECORDING: &[u8] = b"r";
pub const KEPT: &[u8] = b"k";
pub const IMPORTING: &[u8] = b"i";
pub const EXPLORATION: &[u8] = b"x";

// The last byte of an exploration's keys in `Table::Blobs`.
pub const PLAN: &[u8] = b"p";
pub const STATE: &[u8] = b"s";
pub const RESULTS: &[u8] = b"d";

// The last byte of a key in `Table::Sessions`.
pub const SESSION: &[u8] = b"s";
pub const GRANTS: &[u8] = b"g";
pub const LOST: &[u8] = b"l";
pub const LOST_BASE: &[u8] = b"m";
pub const SPILLED: &[u8] = b"z";
pub const BASE: &[u8] = b"b";

/// `before`, the part of `id` after its dot padded with zeros to a fixed width, then `after`.
fn around(before: &[u8], id: &str, after: &[u8]) -> Vec<u8> {
    let local = id.split_once('.').map_or(id, |(_, local)| local).as_bytes();
    let padding = &[0; SessionId::MAX_LOCAL_PART][local.len()..];
    [before, local, padding, after].concat()
}

pub fn file(principal: &str, hash: ContentHash) -> Vec<u8> {
    [FILE, &ContentHash::of(principal.as_bytes()).0, &hash.0].concat()
}

pub fn checkpoint(id: &CheckpointId) -> Vec<u8> {
    around(CHECKPOINT, id.as_str(), &[])
}

pub fn route(id: &CheckpointId) -> Vec<u8> {
    around(CHECKPOINT, id.as_str(), b"r")
}

pub fn recording(id: &RecordingId) -> Vec<u8> {
    around(RECORDING, id.as_str(), &[])
}

/// While this key exists, retention leaves the recording alone.
pub fn kept(id: &RecordingId) -> Vec<u8> {
    around(KEPT, id.as_str(), &[])
}

/// While this key exists, what is stored under the id is incomplete.
pub fn importing(id: &RecordingId) -> Vec<u8> {
    around(IMPORTING, id.as_str(), &[])
}

pub fn exploration(id: &ExplorationId) -> Vec<u8> {
    exploration_part(id, &[])
}

pub fn exploration_part(id: &ExplorationId, part: &[u8]) -> Vec<u8> {
    around(EXPLORATION, id.as_str(), part)
}

/// How the keys of all a recording's lines and parts begin.
pub fn journal(id: &RecordingId) -> Vec<u8> {
    around(&[], id.as_str(), &[])
}

pub fn line(id: &RecordingId, index: u64) -> Vec<u8> {
    around(&[], id.as_str(), &index.to_be_bytes())
}

pub fn part(id: &RecordingId, part: Part) -> Vec<u8> {
    around(&[], id.as_str(), part.path().as_bytes())
}

pub fn session(id: &SessionId) -> Vec<u8> {
    around(&[], id.as_str(), SESSION)
}

/// The record of a session that could not be resumed.
pub fn lost_session(id: &SessionId) -> Vec<u8> {
    around(&[], id.as_str(), LOST)
}

/// The state file that its snapshot is packed against.
pub fn lost_base(id: &SessionId) -> Vec<u8> {
    around(&[], id.as_str(), LOST_BASE)
}

/// A sleeping session for which there was no room in memory.
pub fn spilled(id: &SessionId) -> Vec<u8> {
    around(&[], id.as_str(), SPILLED)
}

/// A state file that snapshots are packed against.
pub fn base(hash: ContentHash) -> Vec<u8> {
    [&hash.0, BASE].concat()
}

pub fn grants(id: &SessionId) -> Vec<u8> {
    around(&[], id.as_str(), GRANTS)
}
