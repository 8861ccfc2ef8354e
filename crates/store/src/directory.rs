//! The data directory: its header, lock and ballast, and the swap that installs a new database.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use crate::{FORMAT_VERSION, Result, StoreError};

const MAGIC: &[u8; 8] = b"FSTPSTOR";
const HEADER: &str = "header";
const NEW_HEADER: &str = "header.new";
const LOCK: &str = "lock";
const BALLAST: &str = "ballast";
const DATABASE: &str = "sled";
const NEW_DATABASE: &str = "sled.new";
const OLD_DATABASE: &str = "sled.old";
/// What a volume, a file manager or an interrupted first start leaves in an empty directory.
const LEFTOVERS: [&str; 5] = ["lost+found", ".DS_Store", LOCK, NEW_HEADER, NEW_DATABASE];

pub(crate) const HEADER_BYTES: usize = 16;

/// Magic, version and the CRC-32 of both.
pub(crate) fn header(magic: &[u8; 8], version: u32) -> Vec<u8> {
    let mut bytes = [magic, &version.to_be_bytes()[..]].concat();
    bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
    bytes
}

/// The version in a whole and undamaged header.
pub(crate) fn header_version(magic: &[u8; 8], bytes: &[u8]) -> Option<u32> {
    let version = u32::from_be_bytes(*bytes.get(magic.len()..)?.first_chunk()?);
    (version > 0 && bytes == header(magic, version)).then_some(version)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Contents {
    Nothing,
    /// Of this format version.
    Store(u32),
    Other,
}

/// A data directory that this process has locked.
#[derive(Debug)]
pub(crate) struct Directory {
    path: PathBuf,
    lock: File,
}

impl Directory {
    /// Looks without changing anything. A newer or damaged header is an error.
    pub fn contents(path: &Path) -> Result<Contents> {
        let entries = match fs::read_dir(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Contents::Nothing),
            entries => entries.map_err(StoreError::at("read the directory", path))?,
        };
        let header_path = path.join(HEADER);
        if !header_path.is_file() {
            let mut names = entries.flatten().map(|entry| entry.file_name());
            let empty = names.all(|name| LEFTOVERS.iter().any(|&leftover| name == leftover));
            return Ok(if empty { Contents::Nothing } else { Contents::Other });
        }
        let mut bytes = Vec::new();
        File::open(&header_path)
            .and_then(|file| file.take(HEADER_BYTES as u64).read_to_end(&mut bytes))
            .map_err(StoreError::at("read", &header_path))?;
        match header_version(MAGIC, &bytes) {
            Some(version @ ..=FORMAT_VERSION) => Ok(Contents::Store(version)),
            Some(found) => Err(StoreError::Newer { what: path.display().to_string(), found }),
            None if bytes.starts_with(MAGIC) || path.join(DATABASE).is_dir() => {
                Err(StoreError::Damaged(format!("{} fails its checksum", header_path.display())))
            }
            None => Ok(Contents::Other),
        }
    }

    /// The format version of the store that must be there.
    pub fn version(path: &Path) -> Result<u32> {
        match Self::contents(path)? {
            Contents::Store(version) => Ok(version),
            _ => Err(StoreError::Missing(path.into())),
        }
    }

    pub fn expect_nothing(path: &Path) -> Result<()> {
        match Self::contents(path)? {
            Contents::Nothing => Ok(()),
            _ => Err(StoreError::NotEmpty(path.into())),
        }
    }

    /// Creates the directory if need be, locks it, and settles an interrupted swap.
    pub fn lock(path: &Path) -> Result<Self> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(path).map_err(StoreError::at("create", path))?;
        let path = std::path::absolute(path).map_err(StoreError::at("find", path))?;

        let lock = File::options().create(true).append(true).read(true).open(path.join(LOCK));
        let lock = lock.map_err(StoreError::at("write in", &path))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(StoreError::InUse(path)),
            Err(TryLockError::Error(error)) => return Err(StoreError::at("lock", &path)(error)),
        }
        let directory = Self { path, lock };
        directory.settle()?;
        Ok(directory)
    }

    pub fn has_store(&self) -> bool {
        self.path.join(HEADER).exists()
    }

    pub fn database(&self) -> PathBuf {
        self.path.join(DATABASE)
    }

    /// Has `build` make a database beside the current one, then swaps it in. Until the swap starts a
    /// crash leaves the old contents; after that, [`Self::settle`] finishes it.
    pub fn replace_database(&self, build: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        self.swap_database(OLD_DATABASE, build)
    }

    /// As [`Self::replace_database`], but keeps the old one, and says where.
    pub fn replace_damaged_database(
        &self,
        build: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let mut names = (1..).map(|count| format!("{DATABASE}.damaged.{count}"));
        let kept = names.find(|name| !self.path.join(name).exists()).unwrap_or_default();
        self.swap_database(&kept, build)?;
        Ok(self.path.join(kept))
    }

    fn swap_database(&self, old_name: &str, build: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let new = self.path.join(NEW_DATABASE);
        if let Err(error) = build(&new) {
            // The first error is the one to report, and the next start removes what this cannot.
            let _ = fs::remove_dir_all(&new);
            return Err(error);
        }
        sync_database(&new)?;
        sync_directory(&self.path)?;
        if self.has_store() {
            self.rename(DATABASE, old_name)?;
        } else {
            self.write_header()?;
            // The directory itself may be new. Its parent need not be readable.
            let _ = self.path.parent().map(sync_directory);
        }
        self.settle()
    }

    pub fn write_header(&self) -> Result<()> {
        let path = self.path.join(NEW_HEADER);
        let write = |mut file: File| {
            file.write_all(&header(MAGIC, FORMAT_VERSION))?;
            file.sync_all()
        };
        File::create(&path).and_then(write).map_err(StoreError::at("write", &path))?;
        self.rename(NEW_HEADER, HEADER)
    }

    fn settle(&self) -> Result<()> {
        if self.has_store() && !self.database().exists() {
            if !self.path.join(NEW_DATABASE).exists() {
                let database = self.database();
                return Err(StoreError::Damaged(format!("{} is missing", database.display())));
            }
            self.rename(NEW_DATABASE, DATABASE)?;
        }
        for path in [NEW_DATABASE, OLD_DATABASE].map(|name| self.path.join(name)) {
            if path.exists() {
                fs::remove_dir_all(&path).map_err(StoreError::at("remove", &path))?;
            }
        }
        Ok(())
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        let from = self.path.join(from);
        fs::rename(&from, self.path.join(to)).map_err(StoreError::at("rename", &from))?;
        sync_directory(&self.path)
    }

    pub fn free_bytes(&self) -> Result<u64> {
        fs2::available_space(&self.path).map_err(StoreError::at("measure the disk of", &self.path))
    }

    pub fn ballast_bytes(&self) -> u64 {
        fs::metadata(self.path.join(BALLAST)).map_or(0, |metadata| metadata.len())
    }

    /// Gives up as much of the ballast as it takes to have `needed` bytes free, and says how many are.
    pub fn make_room(&self, needed: u64) -> Result<u64> {
        let missing = needed.saturating_sub(self.free_bytes()?);
        let ballast = self.ballast_bytes();
        if missing > 0 && ballast > 0 {
            self.set_ballast(ballast.saturating_sub(missing.next_multiple_of(1 << 20)));
        }
        self.free_bytes()
    }

    /// Best effort: a file system that cannot reserve space still holds a working store.
    pub fn set_ballast(&self, bytes: u64) {
        let resize = |file: File| {
            if bytes <= file.metadata()?.len() {
                file.set_len(bytes)?;
            } else {
                fs2::FileExt::allocate(&file, bytes)?;
            }
            // Freed blocks can be used again only once the change is committed.
            file.sync_all()
        };
        let path = self.path.join(BALLAST);
        let file = File::options().create(true).write(true).truncate(false).open(&path);
        if let Err(error) = file.and_then(resize) {
            tracing::debug!(%error, path = %path.display(), "cannot resize the ballast");
        }
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        // Closing alone would leave the lock with a child process that has not yet called exec.
        let _ = self.lock.unlock();
    }
}

/// The size of a database's files.
pub(crate) fn database_bytes(database: &Path) -> u64 {
    let entries = fs::read_dir(database).into_iter().flatten().flatten();
    entries.flat_map(|entry| entry.metadata()).filter(|file| file.is_file()).map(|f| f.len()).sum()
}

/// sled syncs neither its settings file nor its directory.
pub(crate) fn sync_database(database: &Path) -> Result<()> {
    for entry in fs::read_dir(database).map_err(StoreError::at("read", database))?.flatten() {
        let path = entry.path();
        if path.is_file() {
            let file = File::options().write(true).open(&path);
            file.and_then(|file| file.sync_all()).map_err(StoreError::at("flush", &path))?;
        }
    }
    sync_directory(database)
}

fn sync_directory(path: &Path) -> Result<()> {
    if cfg!(unix) {
        File::open(path).and_then(|file| file.sync_all()).map_err(StoreError::at("flush", path))?;
    }
    Ok(())
}
