//! The `.fscov` file, through which runs and shards merge. It needs neither the ROM nor symbols.
//!
//! It is gzip, for the checksum, of a line that names the format and then a
//! `MeasureCoverageResponse` with `coverage` and `outline`.

use std::{
    io::{Read, Write},
    path::Path,
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use framestep_client::{Error, Reason, Result, read_limited, v1};
use prost::Message;

use super::measured::{Coverage, count_bits};

pub const EXTENSION: &str = "fscov";
const NAME: &[u8] = b"framestep coverage ";
const VERSION: &[u8] = b"1\n";
/// Packed or not. The outline of 8 MiB of nothing but code is about half of this.
const MAX_BYTES: u64 = 64 << 20;
/// A bit for each byte of the largest ROM.
const MAX_BITMAP_BYTES: usize = 1 << 20;

pub(super) fn encode(Coverage { ran, outline }: &Coverage) -> Vec<u8> {
    let (coverage, outline) = (Some(ran.clone()), Some(outline.clone()));
    let message = v1::MeasureCoverageResponse { coverage, outline, ..Default::default() };
    let mut file = GzEncoder::new(Vec::new(), Compression::default());
    let written = file.write_all(&[NAME, VERSION, &message.encode_to_vec()].concat());
    written.and_then(|()| file.finish()).expect("it is written to memory")
}

pub fn read(path: &Path) -> Result<Coverage> {
    let invalid = |cause: &str| Error::in_file(Reason::InvalidFile, path, cause);
    let file = read_limited(path, "a coverage file", MAX_BYTES)?;
    let mut bytes = Vec::new();
    let unpacked = GzDecoder::new(&file[..]).take(MAX_BYTES + 1).read_to_end(&mut bytes);
    if bytes.len() as u64 > MAX_BYTES {
        let cause =
            format!("it unpacks to over {} MiB, which no coverage file does", MAX_BYTES >> 20);
        return Err(Error::in_file(Reason::LimitExceeded, path, cause));
    }
    let damaged = || invalid("this coverage file is damaged or cut short; measure the run again");
    let Some(rest) = bytes.strip_prefix(NAME) else {
        let is_broken = unpacked.is_err() && file.starts_with(&[0x1F, 0x8B]);
        let other = "this is not a coverage file; `framestep test --coverage` writes one";
        return Err(if is_broken { damaged() } else { invalid(other) });
    };
    unpacked.map_err(|_| damaged())?;
    let Some(message) = rest.strip_prefix(VERSION) else {
        let cause = "a later release wrote this coverage file; upgrade to read it";
        return Err(Error::in_file(Reason::NewerFormat, path, cause));
    };
    let message = v1::MeasureCoverageResponse::decode(message).map_err(|_| damaged())?;
    let (ran, outline) = message.coverage.zip(message.outline).ok_or_else(damaged)?;
    if ran.executed.len() > MAX_BITMAP_BYTES || ran.instructions != count_bits(&ran.executed) {
        return Err(damaged());
    }
    Ok(Coverage { ran, outline })
}
