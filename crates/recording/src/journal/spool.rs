//! Lines that arrived as a stream, kept in compressed blocks so that any can be read again.

use std::{
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use parking_lot::Mutex;
use tempfile::SpooledTempFile;
use zstd::bulk::{Compressor, Decompressor};

use super::source::LineSource;
use crate::ArchiveError;

const BLOCK_BYTES: usize = 32 << 10;
/// A spool moves from memory to a temporary file when it passes this size.
const IN_MEMORY_BYTES: usize = 256 << 10;
const ZSTD_LEVEL: i32 = 1;

/// Unpacked, a block is each line's length in 8 bytes, then its text.
struct Block {
    first_entry: usize,
    offset: u64,
    packed_bytes: usize,
    bytes: usize,
}

pub(super) struct SpoolWriter {
    file: SpooledTempFile,
    compressor: Compressor<'static>,
    blocks: Vec<Block>,
    open_block: Vec<u8>,
    open_entries: Range<usize>,
}

impl SpoolWriter {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            file: SpooledTempFile::new(IN_MEMORY_BYTES),
            compressor: Compressor::new(ZSTD_LEVEL)?,
            blocks: Vec::new(),
            open_block: Vec::new(),
            open_entries: 0..0,
        })
    }

    pub fn add(&mut self, text: &str) -> io::Result<()> {
        // A long line gets a block to itself, so that its neighbours stay cheap to read.
        if self.open_block.len() + text.len() > BLOCK_BYTES {
            self.close_block()?;
        }
        self.open_block.extend((text.len() as u64).to_le_bytes());
        self.open_block.extend(text.as_bytes());
        self.open_entries.end += 1;
        if self.open_block.len() > BLOCK_BYTES { self.close_block() } else { Ok(()) }
    }

    fn close_block(&mut self) -> io::Result<()> {
        if self.open_entries.is_empty() {
            return Ok(());
        }
        let block = std::mem::take(&mut self.open_block);
        let packed = self.compressor.compress(&block)?;
        self.blocks.push(Block {
            first_entry: self.open_entries.start,
            offset: self.file.stream_position()?,
            packed_bytes: packed.len(),
            bytes: block.len(),
        });
        self.open_entries.start = self.open_entries.end;
        self.file.write_all(&packed)
    }

    pub fn finish(mut self) -> io::Result<Spool> {
        self.close_block()?;
        let unpacker =
            Unpacker { file: self.file, decompressor: Decompressor::new()?, latest: None };
        Ok(Spool { blocks: self.blocks, unpacker: Mutex::new(unpacker) })
    }
}

pub(super) struct Spool {
    blocks: Vec<Block>,
    unpacker: Mutex<Unpacker>,
}

struct Unpacker {
    file: SpooledTempFile,
    decompressor: Decompressor<'static>,
    /// A block's number and bytes. A search ends with several reads in one block.
    latest: Option<(usize, Vec<u8>)>,
}

impl Unpacker {
    fn unpack(&mut self, block: &Block) -> io::Result<Vec<u8>> {
        let mut packed = vec![0; block.packed_bytes];
        self.file.seek(SeekFrom::Start(block.offset))?;
        self.file.read_exact(&mut packed)?;
        self.decompressor.decompress(&packed, block.bytes)
    }
}

impl LineSource for Spool {
    fn texts(&self, entries: Range<usize>) -> Result<Vec<String>, ArchiveError> {
        let number = self.blocks.partition_point(|block| block.first_entry <= entries.start) - 1;
        let block = &self.blocks[number];
        let mut unpacker = self.unpacker.lock();
        let bytes = match unpacker.latest.take() {
            Some((latest, bytes)) if latest == number => bytes,
            _ => unpacker.unpack(block)?,
        };
        let wanted = split(&bytes).skip(entries.start - block.first_entry).take(entries.len());
        let texts: Result<_, _> = wanted.map(|text| String::from_utf8(text.into())).collect();
        if bytes.len() <= 2 * BLOCK_BYTES {
            unpacker.latest = Some((number, bytes));
        }
        Ok(texts.map_err(io::Error::other)?)
    }
}

fn split(mut block: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = block.split_first_chunk()?;
        let (text, rest) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        block = rest;
        Some(text)
    })
}
