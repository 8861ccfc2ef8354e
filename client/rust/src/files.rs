//! Local files: ROMs, the symbol files beside them, and output that is never left half written.

use std::{
    fmt, fs,
    fs::File,
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use bytes::Bytes;
use framestep_api::{Reason, rom_zip, v1};
use framestep_symbols::{SymbolError, Symbols};
use framestep_types::ContentHash;
use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Symbols written this long before their ROM are probably of another build.
const STALE_AFTER: Duration = Duration::from_secs(3_600);

/// A ROM's bytes and hash. Clones share the bytes.
#[derive(Clone)]
pub struct Rom {
    bytes: Bytes,
    sha256: ContentHash,
}

impl Rom {
    /// The largest cartridge that any mapper addresses.
    pub const MAX_BYTES: u64 = 8 << 20;
    /// A zip may hold a manual and artwork beside its ROM.
    const MAX_ZIP_BYTES: u64 = 64 << 20;

    /// Takes a ROM, or a zip or gzip of one.
    pub fn new(file: impl Into<Vec<u8>>) -> Result<Self> {
        let bytes = rom_zip::unpack(file.into(), Self::MAX_BYTES).map_err(|error| match error {
            rom_zip::ZipError::TooLarge { .. } => Error::invalid(Reason::LimitExceeded, error),
            _ => Error::invalid(Reason::InvalidRom, error),
        })?;
        if bytes.len() as u64 > Self::MAX_BYTES {
            return Err(too_large(&"the file", "a ROM", Self::MAX_BYTES));
        }
        Ok(Self { sha256: ContentHash::of(&bytes), bytes: bytes.into() })
    }

    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut magic = [0; 4];
        // A pipe can be read only once, so only a regular file is looked at first.
        let is_zip = path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
            && rom_zip::is_packed(&magic);
        let file = match is_zip {
            true => read_limited(path, "a zipped ROM", Self::MAX_ZIP_BYTES),
            false => read_limited(path, "a ROM", Self::MAX_BYTES),
        };
        Self::new(file?).map_err(|error| Error::in_file(error.reason(), path, error))
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    pub fn sha256(&self) -> ContentHash {
        self.sha256
    }
}

impl fmt::Debug for Rom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rom({})", self.sha256)
    }
}

/// A linker's or GB Studio's symbols, a character map or a `data.json`. Clones share the bytes.
#[derive(Clone)]
pub struct SymbolFile {
    name: String,
    bytes: Bytes,
    sha256: ContentHash,
}

impl SymbolFile {
    pub const MAX_BYTES: u64 = 64 << 20;

    /// `name` is for messages; formats are told apart by content.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self { name: name.into(), sha256: ContentHash::of(&bytes), bytes: bytes.into() }
    }

    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self::new(name, read_limited(path, "a symbol file", Self::MAX_BYTES)?))
    }

    /// The same, and refuses here a file that the daemon would refuse.
    pub fn read_checked(path: &Path) -> Result<Self> {
        let file = Self::read(path)?;
        match Self::parse_all(std::slice::from_ref(&file)) {
            Ok(_) => Ok(file),
            Err(error) => Err(Error::invalid(Reason::InvalidSymbols, error)),
        }
    }

    /// What the files say, as the daemon will read them.
    pub fn parse_all(files: &[Self]) -> Result<Symbols, SymbolError> {
        let copy = |file: &Self| framestep_symbols::SymbolFile {
            name: file.name.clone(),
            bytes: file.bytes.to_vec(),
        };
        Symbols::parse(&files.iter().map(copy).collect::<Vec<_>>())
    }

    /// The symbol files beside a ROM, in any letter case: the first there is of `STEM.noi`,
    /// `STEM.sym` and `STEM.map`, since one build's three say the same; `STEM.cdb`; the first of
    /// GB Studio's `STEM.globals.i`, `STEM.game_globals.i`, `globals.i` and `game_globals.i`;
    /// `STEM.charmap` or `STEM.tbl`; and `STEM.data.json`.
    pub fn find_beside(rom: impl AsRef<Path>) -> Vec<PathBuf> {
        let rom = rom.as_ref();
        let lower = |name: Option<&std::ffi::OsStr>| {
            name.unwrap_or_default().to_string_lossy().to_lowercase()
        };
        let listing = fs::read_dir(folder_of(rom)).into_iter().flatten().flatten();
        let mut neighbours: Vec<_> =
            listing.map(|entry| rom.with_file_name(entry.file_name())).collect();
        neighbours.sort();
        let name = lower(rom.file_name());
        let stem = lower(Path::new(name.strip_suffix(".gz").unwrap_or(&name)).file_stem());
        let find = |pattern: &&str| {
            let name = pattern.replace('*', &stem);
            neighbours
                .iter()
                .find(|path| lower(path.file_name()) == name && *path != rom && path.is_file())
        };
        let groups: [&[&str]; 5] = [
            &["*.noi", "*.sym", "*.map"],
            &["*.cdb"],
            &["*.globals.i", "*.game_globals.i", "globals.i", "game_globals.i"],
            &["*.charmap", "*.tbl"],
            &["*.data.json"],
        ];
        groups.iter().filter_map(|group| group.iter().find_map(find)).cloned().collect()
    }

    /// Nobody asked for the files beside a ROM, so one that cannot be read is only a warning.
    pub fn read_beside(rom: &Path, warnings: &mut Vec<String>) -> Vec<Self> {
        let mut files = Vec::new();
        for path in Self::find_beside(rom) {
            warnings.extend(Self::warn_if_stale(&path, rom));
            match Self::read_checked(&path) {
                Ok(file) => files.push(file),
                Err(error) => warnings
                    .push(format!("a file beside the ROM was not used for symbols: {error}")),
            }
        }
        files
    }

    /// A warning when a symbol file was written long before its ROM.
    pub fn warn_if_stale(symbols: &Path, rom: &Path) -> Option<String> {
        let written = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
        // People write these, so they are older than any build.
        let ending = symbols.extension()?.to_ascii_lowercase();
        let is_built = !["charmap", "tbl", "json"].iter().any(|by_hand| ending == *by_hand);
        (is_built && written(symbols)? + STALE_AFTER < written(rom)?).then(|| {
            format!("{} is much older than the ROM; it may be of another build", symbols.display())
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    pub fn sha256(&self) -> ContentHash {
        self.sha256
    }
}

impl From<&SymbolFile> for v1::SymbolFile {
    fn from(file: &SymbolFile) -> Self {
        Self { sha256: file.sha256.to_string(), name: file.name.clone() }
    }
}

impl fmt::Debug for SymbolFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SymbolFile({})", self.name)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn too_large(name: &dyn fmt::Display, what: &str, limit: u64) -> Error {
    let message = format!("{name} is over the limit of {limit} bytes for {what}");
    Error::invalid(Reason::LimitExceeded, message)
}

/// Reads a file, refusing one of more than `limit` bytes before it is read whole. `what` names its
/// kind for the refusal, as in "a ROM".
pub fn read_limited(path: &Path, what: &str, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let mut bytes = Vec::new();
        let fits = file.metadata()?.len() <= limit
            && file.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit;
        Ok(fits.then_some(bytes))
    };
    read()
        .map_err(|error| Error::file(path, &error))?
        .ok_or_else(|| too_large(&path.display(), what, limit))
}

/// Writes a file so that it is whole or as it was before, making its folder if need be.
pub fn write_atomically(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    let mut draft = Draft::new(path.as_ref())?;
    draft.append(bytes)?;
    draft.finish()
}

/// A file being written under a temporary name.
pub(crate) struct Draft {
    path: PathBuf,
    file: NamedTempFile,
}

impl Draft {
    pub fn new(path: &Path) -> Result<Self> {
        let create = || {
            if path.is_dir() {
                return Err(io::Error::other("it is a folder; name a file"));
            }
            // Writing through a link replaces the file that it points to, not the link.
            let path = if path.is_file() { path.canonicalize()? } else { path.into() };
            let folder =
                if is_special(&path) { std::env::temp_dir() } else { folder_of(&path).into() };
            fs::create_dir_all(&folder)?;
            let create_new =
                |name: &Path| File::options().read(true).write(true).create_new(true).open(name);
            let file =
                tempfile::Builder::new().prefix(".framestep-").make_in(folder, create_new)?;
            Ok(Self { path, file })
        };
        create().map_err(|error| Error::file(path, &error))
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.as_file().write_all(bytes).map_err(|error| Error::file(&self.path, &error))
    }

    pub fn finish(self) -> Result<()> {
        let Self { path, mut file } = self;
        let finish = || {
            if is_special(&path) {
                file.rewind()?;
                return io::copy(&mut file, &mut File::options().write(true).open(&path)?)
                    .map(drop);
            }
            file.as_file().sync_all()?;
            file.persist(&path).map(drop).map_err(|failure| failure.error)
        };
        finish().map_err(|error| Error::file(&path, &error))
    }
}

/// A pipe or a device, such as `/dev/stdout`, which is written to and never replaced.
fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found_among(names: &[&str]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        names.iter().for_each(|name| fs::write(folder.path().join(name), "").unwrap());
        let found = SymbolFile::find_beside(folder.path().join("game.v2.gb"));
        found.iter().map(|path| path.file_name().unwrap().to_string_lossy().into()).collect()
    }

    #[test]
    fn the_best_symbol_file_of_each_kind_is_found_in_any_letter_case() {
        let names = [
            "game.v2.map",
            "GAME.V2.NOI",
            "game.v2.sym",
            "game.v2.cdb",
            "globals.i",
            "game.v2.sav",
        ];
        assert_eq!(found_among(&names), ["GAME.V2.NOI", "game.v2.cdb", "globals.i"]);
        assert_eq!(found_among(&["game.v2.map", "game.sym", "other.globals.i"]), ["game.v2.map"]);
    }

    #[test]
    fn an_oversized_rom_is_refused_by_its_size_alone() {
        let file = NamedTempFile::new().unwrap();
        file.as_file().set_len(1 << 36).unwrap();
        assert_eq!(Rom::read(file.path()).unwrap_err().reason(), Reason::LimitExceeded);
    }

    #[test]
    fn an_unfinished_draft_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out/run.fsrec");
        write_atomically(&path, b"old").unwrap();

        Draft::new(&path).unwrap().append(b"half").unwrap();

        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 1);
    }
}
