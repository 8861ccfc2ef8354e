//! Local files and folders.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use framestep_client::{Error, Result, read_limited};

/// Where runs on a private daemon leave what should outlive it.
pub const STATE_FOLDER: &str = ".framestep";

/// In lower case, and empty when there is none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// In name order, without the entries whose names are `skipped`. Links to folders are not followed.
pub fn files_under(folder: &Path, skipped: fn(&str) -> bool) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    entries.retain(|entry| !skipped(&entry.file_name().to_string_lossy()));
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut files = Vec::new();
    for entry in entries {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => files.extend(files_under(&entry.path(), skipped)),
            _ => files.push(entry.path()),
        }
    }
    files
}

/// A text file of up to `limit` bytes, whatever its BOM and line ends. `what` names its kind.
pub(crate) fn read_text(path: &Path, what: &str, limit: u64) -> Result<String> {
    let file = read_limited(path, what, limit)?;
    let mut decoder = DecodeReaderBytesBuilder::new().strip_bom(true).build(&file[..]);
    let mut bytes = Vec::new();
    decoder.read_to_end(&mut bytes).map_err(|error| Error::file(path, &error))?;
    Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n"))
}
