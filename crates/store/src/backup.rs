//! The backup stream, which depends on nothing of sled's. `docs/format-store.md` has its layout.

use std::{
    io::{self, BufReader, BufWriter, Read, Write},
    sync::Arc,
};

use crc32fast::Hasher;

use crate::{
    Batch, FORMAT_VERSION, MAX_KEY_BYTES, Result, Scan, StoreError, Table,
    directory::{HEADER_BYTES, header, header_version},
    trees::Trees,
};

pub(crate) const MAGIC: &[u8; 8] = b"FSTPBKUP";
/// In place of a table's number: the last head, whose length field counts the records.
const END: u8 = 0;
const HEAD_BYTES: u64 = 11;

fn head(table: u8, key_length: usize, value_length: u64) -> Vec<u8> {
    [&[table][..], &(key_length as u16).to_be_bytes(), &value_length.to_be_bytes()].concat()
}

pub(crate) fn write(trees: &Arc<Trees>, output: impl Write) -> Result<u64> {
    let failed = |error| StoreError::io("write the backup", &error);
    let mut output = BufWriter::with_capacity(64 << 10, output);
    output.write_all(&header(MAGIC, FORMAT_VERSION)).map_err(failed)?;

    // The checksum runs through all blocks, so that a lost or moved record shows too.
    let mut checksum = Hasher::new();
    let mut write_block = |parts: &[&[u8]]| -> io::Result<()> {
        for part in parts {
            checksum.update(part);
            output.write_all(part)?;
        }
        output.write_all(&checksum.clone().finalize().to_be_bytes())
    };
    let mut records = 0;
    for table in Table::ALL {
        for record in Scan::of_values(Ok(trees.clone()), table, &[], None) {
            let (key, value) = record?;
            write_block(&[&head(table as u8, key.len(), value.len() as u64)]).map_err(failed)?;
            write_block(&[&key, &value]).map_err(failed)?;
            records += 1;
        }
    }
    write_block(&[&head(END, 0, records)]).map_err(failed)?;
    output.flush().map_err(failed)?;
    Ok(records)
}

pub(crate) struct Reader<R> {
    input: BufReader<R>,
    checksum: Hasher,
    offset: u64,
    records: u64,
}

fn bad<T>(cause: impl Into<String>) -> Result<T> {
    Err(StoreError::BadBackup(cause.into()))
}

impl<R: Read> Reader<R> {
    /// Checks the header.
    pub fn new(input: R) -> Result<Self> {
        let input = BufReader::with_capacity(64 << 10, input);
        let mut reader = Self { input, checksum: Hasher::new(), offset: 0, records: 0 };
        let bytes = reader.read_up_to(HEADER_BYTES as u64)?;
        match header_version(MAGIC, &bytes) {
            Some(..=FORMAT_VERSION) => Ok(reader),
            Some(found) => Err(StoreError::Newer { what: "the backup".into(), found }),
            None if bytes.is_empty() => bad("the file is empty"),
            None if bytes.iter().zip(MAGIC).any(|(a, b)| a != b) => {
                bad("the file is not a Framestep backup")
            }
            None if bytes.len() < HEADER_BYTES => reader.cut(),
            None => bad("its header was changed or damaged"),
        }
    }

    pub fn records(&self) -> u64 {
        self.records
    }

    /// Adds the next record to `batch`, or returns false at a proper end.
    pub fn read_into(&mut self, batch: &mut Batch) -> Result<bool> {
        let head = self.read_block(HEAD_BYTES)?;
        let number = |bytes: &[u8]| bytes.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        let (key_length, value_length) = (number(&head[1..3]), number(&head[3..]));
        if head[0] == END {
            return match (value_length == self.records, self.read_up_to(1)?.is_empty()) {
                (false, _) => bad(format!("it has {} of its {value_length} records", self.records)),
                (true, false) => bad("other data follows its end"),
                (true, true) => Ok(false),
            };
        }
        let table = Table::ALL.into_iter().find(|&table| table as u8 == head[0]);
        let Some(table) = table.filter(|_| (1..=MAX_KEY_BYTES as u64).contains(&key_length)) else {
            return bad(format!("record {} has an unknown table or a bad key", self.records + 1));
        };
        let mut value = self.read_block(value_length.saturating_add(key_length))?;
        let key: Vec<u8> = value.drain(..key_length as usize).collect();
        batch.put(table, key, value);
        self.records += 1;
        Ok(true)
    }

    fn read_block(&mut self, length: u64) -> Result<Vec<u8>> {
        let start = self.offset;
        let (block, stored) = (self.read_up_to(length)?, self.read_up_to(4)?);
        if stored.len() < 4 {
            return self.cut();
        }
        self.checksum.update(&block);
        if stored != self.checksum.clone().finalize().to_be_bytes() {
            return bad(format!("it was changed or damaged in bytes {start} to {}", self.offset));
        }
        Ok(block)
    }

    /// Memory grows with what arrives, never with what a length field claims.
    fn read_up_to(&mut self, length: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(64 << 10) as usize);
        let read = self.input.by_ref().take(length).read_to_end(&mut bytes);
        self.offset += read.map_err(|error| StoreError::io("read the backup", &error))? as u64;
        Ok(bytes)
    }

    fn cut<T>(&self) -> Result<T> {
        bad(format!("it is cut short after {} bytes; copy it again", self.offset))
    }
}
