//! The members of a zip. A long recording has one for each picture, so each costs only 48 bytes here,
//! where the `zip` crate would keep several hundred.

use std::io::{self, Read, Seek, SeekFrom};

use flate2::read::DeflateDecoder;
use framestep_types::Digest;
use parking_lot::Mutex;
use rawzip::{
    CompressionMethod, RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder,
    ZipLocator,
};

use crate::ArchiveError;

pub(crate) fn unreadable(name: &str, cause: impl std::fmt::Display) -> ArchiveError {
    ArchiveError::Damaged(format!("{name} cannot be unpacked ({cause})"))
}

struct SharedFile<R>(Mutex<R>);

impl<R: Read + Seek> ReaderAt for SharedFile<R> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut file = self.0.lock();
        file.seek(SeekFrom::Start(offset))?;
        file.read(buffer)
    }
}

/// Stands for a member's name.
type Key = [u8; 12];

fn key(name: &[u8]) -> Key {
    let digest = Digest::of(name);
    std::array::from_fn(|index| digest.0[index])
}

struct Member {
    key: Key,
    method: CompressionMethod,
    place: ZipArchiveEntryWayfinder,
}

pub(crate) struct ZipReader<R> {
    zip: ZipArchive<SharedFile<R>>,
    /// In order of key.
    members: Vec<Member>,
}

impl<R: Read + Seek> ZipReader<R> {
    /// `limit` is on the bytes of all members, unpacked.
    pub fn new(mut file: R, limit: u64) -> Result<Self, ArchiveError> {
        let damaged = |error| unreadable("the zip", error);
        let length = file.seek(SeekFrom::End(0))?;
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let zip =
            ZipLocator::new().locate_in_reader(SharedFile(Mutex::new(file)), &mut buffer, length);
        let zip = zip.map_err(|(_, error)| damaged(error))?;

        // The count is the file's own claim, and no member takes less than 64 bytes of it.
        let mut members = Vec::with_capacity(zip.entries_hint().min(length / 64) as usize);
        let mut room = limit;
        let mut entries = zip.entries(&mut buffer);
        while let Some(entry) = entries.next_entry().map_err(damaged)? {
            room = room
                .checked_sub(entry.uncompressed_size_hint())
                .ok_or_else(|| ArchiveError::TooLarge { what: "the archive".into(), limit })?;
            let key = key(entry.file_path().as_bytes());
            members.push(Member {
                key,
                method: entry.compression_method(),
                place: entry.wayfinder(),
            });
        }
        members.sort_unstable_by_key(|member| member.key);
        // Another tool might show the one that was not verified.
        if members.array_windows().any(|[a, b]| a.key == b.key) {
            return Err(ArchiveError::Damaged(
                "two of the zip's members have the same name".into(),
            ));
        }
        Ok(Self { zip, members })
    }

    fn find(&self, name: &str) -> Option<&Member> {
        let index = self.members.binary_search_by_key(&key(name.as_bytes()), |member| member.key);
        Some(&self.members[index.ok()?])
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// Reading fails past the size that the member declares, and at its end if its checksum is wrong.
    pub fn open(&self, name: &str, limit: u64) -> Result<Option<impl Read>, ArchiveError> {
        let Some(member) = self.find(name) else { return Ok(None) };
        if member.place.uncompressed_size_hint() > limit {
            return Err(ArchiveError::TooLarge { what: name.into(), limit });
        }
        let entry = self.zip.get_entry(member.place).map_err(|error| unreadable(name, error))?;
        let unpacked: Box<dyn Read> = match member.method {
            CompressionMethod::STORE => Box::new(entry.reader()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.reader())),
            other => return Err(unreadable(name, format!("its compression method is {other}"))),
        };
        Ok(Some(entry.verifying_reader(unpacked)))
    }

    pub fn read(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>, ArchiveError> {
        let Some(mut member) = self.open(name, limit)? else { return Ok(None) };
        let mut bytes = Vec::new();
        member.read_to_end(&mut bytes).map_err(|error| unreadable(name, error))?;
        Ok(Some(bytes))
    }
}
