//! sled's log: a file of segments, each a header and then messages with a checksum apiece.
//!
//! Segments are numbered as they are begun, and a segment that is no longer needed is used again
//! under a new number. A *position* counts bytes in that order; an *offset* counts them in the file.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fs::File,
    io::{Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
};

use super::{
    bits::{self, Bit},
    fields::Fields,
};
use crate::{Result, StoreError};

pub(super) const SEGMENT_BYTES: u64 = 512 << 10;
const BLOCK_BYTES: u64 = 4096;
const SEGMENT_HEADER_BYTES: usize = 20;
/// No message begins closer than this to its segment's end.
const LONGEST_MESSAGE_HEADER: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Cancelled,
    /// Nothing follows in this segment.
    Padding,
    /// The messages up to the byte at the position in its body stand or fall together.
    Transaction,
    FreedPage,
    WholePage,
    PageChange,
}

pub(super) struct Message<'a> {
    pub kind: Kind,
    pub page: u64,
    pub body: &'a [u8],
    segment: u64,
    header_bytes: usize,
    /// Between the stored checksum and the true one.
    difference: u32,
}

impl<'a> Message<'a> {
    /// The message that `bytes` begin with, whether or not its checksum holds.
    fn parse(bytes: &'a [u8], segment: Option<u64>) -> Option<Self> {
        let mut fields = Fields(bytes);
        let checksum = fields.little_endian(4)? as u32;
        let kind = match fields.byte()? {
            1 => Kind::Cancelled,
            2 => Kind::Padding,
            3 => Kind::Transaction,
            4 => Kind::FreedPage,
            5..=9 => Kind::WholePage,
            10 | 11 => Kind::PageChange,
            _ => return None,
        };
        let length = fields.number()?.try_into().ok()?;
        let segment = fields.number().filter(|&own| segment.is_none_or(|wanted| own == wanted))?;
        let page = fields.number()?;
        let header_bytes = bytes.len() - fields.0.len();
        let body = fields.take(length)?;
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(body);
        hasher.update(&bytes[4..header_bytes]);
        let difference = !hasher.finalize() ^ checksum;
        Some(Self { kind, page, body, segment, header_bytes, difference })
    }

    pub fn length(&self) -> u64 {
        (self.header_bytes + self.body.len()) as u64
    }

    fn whole(bytes: &'a [u8], segment: Option<u64>) -> Option<Self> {
        Self::parse(bytes, segment).filter(|message| message.difference == 0)
    }

    /// The first whole message that begins anywhere in `bytes`, and where.
    fn find(bytes: &'a [u8], segment: Option<u64>) -> Option<(usize, Self)> {
        // What is searched is mostly blank, and no kind is 0.
        let mut kinds = bytes.iter().skip(4).enumerate().filter(|(_, kind)| **kind != 0);
        kinds.find_map(|(at, _)| Some((at, Self::whole(&bytes[at..], segment)?)))
    }

    fn mend(bytes: &mut [u8], segment: u64) -> Option<Bit> {
        let in_body = Message::parse(bytes, Some(segment)).and_then(|message| {
            let checked_bytes = message.body.len() + message.header_bytes - 4;
            let bit = bits::locate(message.difference, checked_bytes)?;
            (bit.byte < message.body.len())
                .then_some(Bit { byte: bit.byte + message.header_bytes, ..bit })
        });
        if let Some(bit) = in_body {
            bytes[bit.byte] ^= bit.mask;
            return in_body;
        }
        let is_whole = |bytes: &[u8]| Message::whole(bytes, Some(segment)).is_some();
        bits::mend(bytes, LONGEST_MESSAGE_HEADER, is_whole)
    }
}

/// Where a message's body is.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place {
    pub position: u64,
    pub offset: u64,
    pub length: usize,
}

pub(super) struct Log {
    file: File,
    path: PathBuf,
    /// The offset of each segment, by number.
    pub segments: BTreeMap<u64, u64>,
    /// The segments whose number is known only from their messages.
    pub headless: Vec<u64>,
    /// All before this position had been flushed when a later segment was begun.
    pub flushed: u64,
    /// The bits found flipped so far, by offset. Every read gives them as they should be.
    pub flips: BTreeMap<u64, u8>,
    /// The first segment whose messages are not mended.
    pub mends_before: u64,
}

/// The segment's position, and how much of the log had been flushed when it was begun.
fn segment_header(bytes: &[u8]) -> Option<(u64, u64)> {
    let mut fields = Fields(bytes);
    let checksum = fields.little_endian(4)? as u32;
    let is_whole = checksum == !crc32fast::hash(fields.0);
    let mut position = || Some(fields.little_endian(8)? ^ i64::MAX as u64);
    let (start, flushed) = (position()?, position()?);
    // The first segments say -1.
    is_whole.then_some((start, (flushed as i64).max(0) as u64))
}

impl Log {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(StoreError::at("read", path))?;
        let length = file.metadata().map_err(StoreError::at("read", path))?.len();
        let mut log = Self {
            file,
            path: path.into(),
            segments: BTreeMap::new(),
            headless: Vec::new(),
            flushed: 0,
            flips: BTreeMap::new(),
            mends_before: u64::MAX,
        };
        let mut unnumbered = Vec::new();
        for offset in (0..length).step_by(SEGMENT_BYTES as usize) {
            let mut header = log.read(offset, SEGMENT_HEADER_BYTES)?;
            let is_valid = |bytes: &[u8]| segment_header(bytes).is_some();
            if let Some(bit) = bits::mend(&mut header, SEGMENT_HEADER_BYTES, is_valid) {
                log.flips.insert(offset + bit.byte as u64, bit.mask);
            }
            match segment_header(&header) {
                Some((start, flushed)) => {
                    log.segments.insert(start / SEGMENT_BYTES, offset);
                    log.flushed = log.flushed.max(flushed);
                }
                None => unnumbered.push(offset),
            }
        }
        // Most of these were blanked by sled, which had no more need of them.
        for offset in unnumbered {
            let bytes = log.read(offset, SEGMENT_BYTES as usize)?;
            if let Some((_, first)) = Message::find(&bytes, None)
                && let Entry::Vacant(segment) = log.segments.entry(first.segment)
            {
                segment.insert(offset);
                log.headless.push(first.segment);
            }
        }
        Ok(log)
    }

    /// Gives fewer bytes where the file ends, and zeros for blocks that the disk cannot read.
    pub fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length);
        let mut file = &self.file;
        loop {
            let left = (length - bytes.len()) as u64;
            file.seek(SeekFrom::Start(offset + bytes.len() as u64))
                .map_err(StoreError::at("read", &self.path))?;
            // A read that fails has kept all that came before the bad block.
            let Err(error) = file.take(left).read_to_end(&mut bytes) else { break };
            let bad = offset + bytes.len() as u64;
            tracing::error!(%error, "cannot read byte {bad} of {}", self.path.display());
            let next_block = (bad + 1).next_multiple_of(BLOCK_BYTES);
            bytes.resize(length.min((next_block - offset) as usize), 0);
        }
        for (flipped, mask) in self.flips.range(offset..offset + bytes.len() as u64) {
            bytes[(flipped - offset) as usize] ^= mask;
        }
        Ok(bytes)
    }

    /// Visits a segment's messages from the position `from`, for as long as they are whole or can be
    /// mended. If that is not to its end, returns the positions up to the next whole message.
    pub fn visit(
        &mut self,
        from: u64,
        mut visit: impl FnMut(&Message<'_>, Place),
    ) -> Result<Option<Range<u64>>> {
        let number = from / SEGMENT_BYTES;
        let (start, offset) = (number * SEGMENT_BYTES, self.segments[&number]);
        let mut bytes = self.read(offset, SEGMENT_BYTES as usize)?;
        let mut at = ((from - start) as usize).max(SEGMENT_HEADER_BYTES);
        loop {
            let rest = bytes.get_mut(at..).unwrap_or_default();
            if let Some(message) = Message::whole(rest, Some(number)) {
                if message.kind == Kind::Padding {
                    return Ok(None);
                }
                let (body, length) = (at + message.header_bytes, message.body.len());
                let place =
                    Place { position: start + at as u64, offset: offset + body as u64, length };
                visit(&message, place);
                at = body + length;
            } else if number < self.mends_before
                && let Some(bit) = Message::mend(rest, number)
            {
                self.flips.insert(offset + (at + bit.byte) as u64, bit.mask);
            } else if at + LONGEST_MESSAGE_HEADER >= SEGMENT_BYTES as usize {
                return Ok(None);
            } else {
                let next = Message::find(rest, Some(number));
                let end = next.map_or(SEGMENT_BYTES, |(skipped, _)| (at + skipped) as u64);
                return Ok(Some(start + at as u64..start + end));
            }
        }
    }

    pub fn offset_of(&self, position: u64) -> u64 {
        self.segments[&(position / SEGMENT_BYTES)] + position % SEGMENT_BYTES
    }
}
