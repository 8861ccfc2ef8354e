//! The `.fsrec` file: a zip with a manifest, the journal and its parts.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write},
    path::Path,
    sync::{Mutex, PoisonError},
};

use framestep_types::ContentHash;
use serde::{Deserialize, Serialize};
use zip::{CompressionMethod, ZipArchive, ZipWriter, result::ZipError, write::SimpleFileOptions};

use crate::{Archive, ArchiveError, FORMAT_VERSION, Files, Journal, Label, Part};

/// Unpacked.
pub const MAX_ARCHIVE_BYTES: u64 = 2 << 30;

const FORMAT: &str = "framestep-recording";
const MANIFEST: &str = "manifest.json";
const JOURNAL: &str = "journal.jsonl";
const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const MAX_LINE_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: String,
    version: u64,
    #[serde(flatten)]
    label: Label,
    /// With `head`, shows that no line is missing from the end.
    entries: u64,
    head: ContentHash,
}

impl Manifest {
    pub fn of(archive: &Archive) -> Self {
        let (totals, label) = (archive.journal().totals(), archive.label.clone());
        Self {
            format: FORMAT.into(),
            version: FORMAT_VERSION,
            label,
            entries: totals.entries,
            head: totals.head,
        }
    }

    /// The format and version are judged first, since the rest may differ in another version.
    fn parse(bytes: &[u8]) -> Result<Self, ArchiveError> {
        let json: serde_json::Value = serde_json::from_slice(bytes)
            .map_err(|_| ArchiveError::Foreign("its manifest.json is not JSON"))?;
        match (json["format"].as_str(), json["version"].as_u64()) {
            (Some(FORMAT), Some(1..=FORMAT_VERSION)) => serde_json::from_value(json)
                .map_err(|error| ArchiveError::Damaged(format!("{MANIFEST}: {error}"))),
            (Some(FORMAT), Some(newer @ 1..)) => Err(ArchiveError::Newer(newer)),
            _ => Err(ArchiveError::Foreign("its manifest.json names another format")),
        }
    }
}

fn unreadable(name: &str, cause: impl std::fmt::Display) -> ArchiveError {
    ArchiveError::Damaged(format!("{name} cannot be unpacked ({cause})"))
}

/// A member, never read past the size that it declares.
fn member<'a, R: Read + Seek>(
    zip: &'a mut ZipArchive<R>,
    name: &str,
    limit: u64,
) -> Result<Option<impl Read + use<'a, R>>, ArchiveError> {
    match zip.by_name(name) {
        Ok(file) if file.size() > limit => Err(ArchiveError::TooLarge { what: name.into(), limit }),
        // The byte more lets the reader reach the end, where the checksum is compared.
        Ok(file) => Ok(Some((file.size() + 1, file)).map(|(most, file)| file.take(most))),
        Err(ZipError::FileNotFound) => Ok(None),
        Err(error) => Err(unreadable(name, error)),
    }
}

fn read_member<R: Read + Seek>(
    zip: &mut ZipArchive<R>,
    name: &str,
    limit: u64,
) -> Result<Option<Vec<u8>>, ArchiveError> {
    let Some(mut file) = member(zip, name, limit)? else { return Ok(None) };
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(|error| unreadable(name, error))?;
    Ok(Some(bytes))
}

fn journal_lines(file: impl Read) -> impl Iterator<Item = Result<String, ArchiveError>> {
    let mut file = BufReader::with_capacity(1 << 16, file);
    std::iter::from_fn(move || {
        let mut line = String::new();
        match (&mut file).take(MAX_LINE_BYTES + 1).read_line(&mut line) {
            Ok(0) => None,
            Ok(length) if length as u64 > MAX_LINE_BYTES => Some(Err(ArchiveError::TooLarge {
                what: "a journal line".into(),
                limit: MAX_LINE_BYTES,
            })),
            Ok(_) => Some(Ok(line
                .trim_start_matches('\u{feff}')
                .trim_end_matches(['\r', '\n'])
                .to_owned())),
            Err(error) => Some(Err(unreadable(JOURNAL, error))),
        }
    })
}

struct Zipped<R>(Mutex<ZipArchive<R>>);

impl<R: Read + Seek + Send> Files for Zipped<R> {
    fn get(&self, part: Part) -> Result<Option<Vec<u8>>, ArchiveError> {
        let mut zip = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        read_member(&mut zip, &part.path(), part.max_bytes())
    }
}

impl Archive {
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ArchiveError> {
        Self::from_zip(BufReader::new(File::open(path)?), MAX_ARCHIVE_BYTES)
    }

    /// Reads and checks the journal. Parts are read when they are asked for.
    pub fn from_zip(
        mut file: impl Read + Seek + Send + 'static,
        limit: u64,
    ) -> Result<Self, ArchiveError> {
        let mut magic = Vec::new();
        (&mut file).take(2).read_to_end(&mut magic)?;
        if magic != b"PK" {
            return Err(ArchiveError::Foreign(if magic.is_empty() {
                "the file is empty"
            } else {
                "it is not a zip"
            }));
        }
        let mut zip = ZipArchive::new(file).map_err(|error| unreadable("the zip", error))?;
        if zip.decompressed_size().is_some_and(|size| size > limit.into()) {
            return Err(ArchiveError::TooLarge { what: "the archive".into(), limit });
        }
        let manifest = read_member(&mut zip, MANIFEST, MAX_MANIFEST_BYTES)?;
        let manifest = Manifest::parse(
            &manifest.ok_or(ArchiveError::Foreign("the zip has no manifest.json"))?,
        )?;
        let lines = member(&mut zip, JOURNAL, limit)?
            .ok_or(ArchiveError::Damaged(format!("{JOURNAL} is missing")))?;
        let journal = Journal::parse(journal_lines(lines))?;
        let totals = journal.totals();
        if totals.entries != manifest.entries {
            let cause = format!(
                "the journal has {} lines and the manifest says {}",
                totals.entries, manifest.entries
            );
            return Err(ArchiveError::Damaged(cause));
        }
        if totals.head != manifest.head {
            return Err(ArchiveError::Damaged(
                "the journal does not end in the manifest's hash; it was edited".into(),
            ));
        }
        Ok(Self::new(manifest.label, journal, Zipped(Mutex::new(zip))))
    }

    /// The same recording always gives the same bytes.
    pub fn write_zip(&self, file: impl Write + Seek, with_rom: bool) -> Result<(), ArchiveError> {
        let mut zip = ZipWriter::new(BufWriter::new(file));
        let deflated = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
        zip.start_file(MANIFEST, deflated).map_err(io::Error::from)?;
        serde_json::to_writer_pretty(&mut zip, &Manifest::of(self)).map_err(io::Error::from)?;
        zip.start_file(JOURNAL, deflated).map_err(io::Error::from)?;
        for text in self.journal().texts() {
            writeln!(zip, "{text}")?;
        }
        let rom = with_rom.then_some(Part::Rom(self.journal().start().rom));
        for part in self.parts().into_iter().chain(rom) {
            let options = match part {
                Part::State(_) | Part::Picture(_) => {
                    deflated.compression_method(CompressionMethod::Stored)
                }
                _ => deflated,
            };
            zip.start_file(part.path(), options).map_err(io::Error::from)?;
            zip.write_all(&self.read(part)?)?;
        }
        Ok(zip.finish().map_err(io::Error::from)?.flush()?)
    }
}
