//! The `.fsrec` file: a zip with a manifest, the journal and its parts.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write},
    path::Path,
};

use framestep_types::ContentHash;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use zip::{CompressionMethod, ZipArchive, ZipWriter, result::ZipError, write::SimpleFileOptions};

use crate::{Archive, ArchiveError, FORMAT_VERSION, Files, Journal, Label, Line, Part};

/// Unpacked.
pub const MAX_ARCHIVE_BYTES: u64 = 2 << 30;

const FORMAT: &str = "framestep-recording";
const MANIFEST: &str = "manifest.json";
const JOURNAL: &str = "journal.jsonl";
const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const MAX_LINE_BYTES: u64 = 64 << 20;

const BK2_MOVIE: &str =
    "it is a BizHawk movie (.bk2), and other emulators' movies cannot be played or imported";
const VBM_MOVIE: &str = "it is a VisualBoyAdvance movie (.vbm), and other emulators' movies cannot be played or imported";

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
            Ok(_) => {
                line.truncate(line.trim_end_matches(['\r', '\n']).len());
                line.drain(..line.len() - line.trim_start_matches('\u{feff}').len());
                Some(Ok(line))
            }
            Err(error) => Some(Err(unreadable(JOURNAL, error))),
        }
    })
}

/// Ties the length of a branch to the size of the file: each minute of it needs a state of its own.
struct Keyframes {
    in_zip: HashSet<String>,
    frames: HashMap<ContentHash, u64>,
}

impl Keyframes {
    fn of<R: Read + Seek>(zip: &ZipArchive<R>) -> Self {
        let states = zip.file_names().filter(|name| name.starts_with("states/"));
        Self { in_zip: states.map(String::from).collect(), frames: HashMap::new() }
    }

    fn check(&mut self, line: &Line) -> Result<(), ArchiveError> {
        for keyframe in &line.keyframes {
            let path = Part::State(keyframe.file).path();
            let frame = line.start_frame() + keyframe.offset;
            if !self.in_zip.contains(&path) {
                return Err(ArchiveError::Damaged(format!("{path} is missing")));
            }
            if *self.frames.entry(keyframe.file).or_insert(frame) != frame {
                return Err(ArchiveError::Damaged(format!("{path} is named for two frames")));
            }
        }
        Ok(())
    }
}

struct Zipped<R>(Mutex<ZipArchive<R>>);

impl<R: Read + Seek + Send> Files for Zipped<R> {
    fn get(&self, part: Part) -> Result<Option<Vec<u8>>, ArchiveError> {
        read_member(&mut self.0.lock(), &part.path(), part.max_bytes())
    }
}

impl Archive {
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ArchiveError> {
        Self::from_zip(BufReader::new(File::open(path)?), MAX_ARCHIVE_BYTES)
    }

    /// Checks the journal in one pass, and holds little of it. Parts are read when they are asked for.
    pub fn from_zip(
        mut file: impl Read + Seek + Send + 'static,
        limit: u64,
    ) -> Result<Self, ArchiveError> {
        let mut magic = Vec::new();
        (&mut file).take(4).read_to_end(&mut magic)?;
        if magic == b"VBM\x1A" {
            return Err(ArchiveError::Foreign(VBM_MOVIE));
        }
        if !magic.starts_with(b"PK") {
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
        if zip.index_for_name("Input Log.txt").is_some() && zip.index_for_name(MANIFEST).is_none() {
            return Err(ArchiveError::Foreign(BK2_MOVIE));
        }
        let manifest = read_member(&mut zip, MANIFEST, MAX_MANIFEST_BYTES)?;
        let manifest = Manifest::parse(
            &manifest.ok_or(ArchiveError::Foreign("the zip has no manifest.json"))?,
        )?;
        let mut keyframes = Keyframes::of(&zip);
        let lines = member(&mut zip, JOURNAL, limit)?
            .ok_or(ArchiveError::Damaged(format!("{JOURNAL} is missing")))?;
        let journal = Journal::parse_with(journal_lines(lines), |line| keyframes.check(line))?;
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
        self.write_members(ZipWriter::new(BufWriter::new(file)), with_rom)
    }

    /// The same members, for a pipe. Each one's size follows it, so the bytes differ a little.
    pub fn stream_zip(&self, pipe: impl Write, with_rom: bool) -> Result<(), ArchiveError> {
        self.write_members(ZipWriter::new_stream(BufWriter::new(pipe)), with_rom)
    }

    fn write_members(
        &self,
        mut zip: ZipWriter<impl Write + Seek>,
        with_rom: bool,
    ) -> Result<(), ArchiveError> {
        let deflated = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
        zip.start_file(MANIFEST, deflated).map_err(io::Error::from)?;
        serde_json::to_writer_pretty(&mut zip, &Manifest::of(self)).map_err(io::Error::from)?;
        zip.start_file(JOURNAL, deflated).map_err(io::Error::from)?;
        for text in self.journal().read_texts(self.journal().entries()) {
            writeln!(zip, "{}", text?.1)?;
        }
        let rom = with_rom.then_some(Part::Rom(self.journal().start().rom));
        for part in self.try_parts()?.into_iter().chain(rom) {
            // Even what is packed already, since a reader of streams cannot find a stored member's end.
            zip.start_file(part.path(), deflated).map_err(io::Error::from)?;
            zip.write_all(&self.read(part)?)?;
        }
        Ok(zip.finish().map_err(io::Error::from)?.flush()?)
    }
}
