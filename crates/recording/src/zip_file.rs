//! The `.fsrec` file: a zip with a manifest, the journal and its parts.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write},
    path::Path,
};

use framestep_types::ContentHash;
use serde::{Deserialize, Serialize};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::{
    Archive, ArchiveError, FORMAT_VERSION, Files, Journal, Label, Line, Part,
    archive::Contents,
    zip_reader::{ZipReader, unreadable},
};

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
    pub fn of(archive: &Archive, contents: &Contents) -> Result<Self, ArchiveError> {
        let journal = archive.journal();
        let is_plain = !contents.has_edits
            && !contents.has_tilts_or_claims
            && archive.patches()?.is_empty()
            && !archive.is_linked();
        Ok(Self {
            format: FORMAT.into(),
            version: if is_plain { 1 } else { 2 },
            label: archive.label.clone(),
            entries: journal.totals().entries,
            head: journal.totals().head,
        })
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
fn check_keyframes(
    line: &Line,
    zip: &ZipReader<impl Read + Seek>,
    frames: &mut HashMap<ContentHash, u64>,
) -> Result<(), ArchiveError> {
    for keyframe in &line.keyframes {
        let path = Part::State(keyframe.file).path();
        let frame = line.start_frame() + keyframe.offset;
        if !zip.has(&path) {
            return Err(ArchiveError::Damaged(format!("{path} is missing")));
        }
        if *frames.entry(keyframe.file).or_insert(frame) != frame {
            return Err(ArchiveError::Damaged(format!("{path} is named for two frames")));
        }
    }
    Ok(())
}

impl<R: Read + Seek + Send> Files for ZipReader<R> {
    fn get(&self, part: Part) -> Result<Option<Vec<u8>>, ArchiveError> {
        self.read(&part.path(), part.max_bytes())
    }
}

impl Archive {
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ArchiveError> {
        Self::from_zip(File::open(path)?, MAX_ARCHIVE_BYTES)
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
        let zip = ZipReader::new(file, limit)?;
        if zip.has("Input Log.txt") && !zip.has(MANIFEST) {
            return Err(ArchiveError::Foreign(BK2_MOVIE));
        }
        let manifest = zip.read(MANIFEST, MAX_MANIFEST_BYTES)?;
        let manifest = Manifest::parse(
            &manifest.ok_or(ArchiveError::Foreign("the zip has no manifest.json"))?,
        )?;
        let mut frames = HashMap::new();
        let lines = zip
            .open(JOURNAL, limit)?
            .ok_or(ArchiveError::Damaged(format!("{JOURNAL} is missing")))?;
        let journal = Journal::parse_with(journal_lines(lines), |line| {
            check_keyframes(line, &zip, &mut frames)
        })?;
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
        Ok(Self::new(manifest.label, journal, zip))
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
        let contents = self.contents()?;
        let manifest = Manifest::of(self, &contents)?;
        zip.start_file(MANIFEST, deflated).map_err(io::Error::from)?;
        serde_json::to_writer_pretty(&mut zip, &manifest).map_err(io::Error::from)?;
        zip.start_file(JOURNAL, deflated).map_err(io::Error::from)?;
        for text in self.journal().read_texts(self.journal().entries()) {
            writeln!(zip, "{}", text?.1)?;
        }
        let mut parts = contents.parts;
        parts.extend(
            self.journal().start().consoles().filter(|_| with_rom).map(|it| Part::Rom(it.rom)),
        );
        for part in parts {
            // Even what is packed already, since a reader of streams cannot find a stored member's end.
            zip.start_file(part.path(), deflated).map_err(io::Error::from)?;
            zip.write_all(&self.read(part)?)?;
        }
        Ok(zip.finish().map_err(io::Error::from)?.flush()?)
    }
}
