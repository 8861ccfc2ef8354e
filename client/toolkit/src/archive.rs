//! Recordings that a user names: whether a word is a file or an id, and the archive behind it.

use std::{
    env, fmt,
    path::{Path, PathBuf},
};

use framestep_client::{Client, Console, Error, Evidence, Reason, Result, SymbolFile, v1};
use framestep_recording::{Archive, ArchiveError, Part};
use framestep_types::RecordingId;
use tempfile::{NamedTempFile, TempPath};

/// Where a recording is.
#[derive(Debug, Clone)]
pub enum Locator {
    File(PathBuf),
    /// On a daemon, by its id.
    Stored(String),
}

impl Locator {
    /// An archive or a recording, as named on a command line. A file that exists comes before an id
    /// of the same spelling.
    pub fn of_argument(word: PathBuf) -> Self {
        if word.exists() { Self::File(word) } else { Self::parse(&word, &["fsrec"]) }
    }

    /// `run.fsrec` is spelled like an id too, so a word that has one of `file_endings` is a file.
    pub fn parse(word: &Path, file_endings: &[&str]) -> Self {
        match word.to_str().unwrap_or_default().parse::<RecordingId>() {
            Ok(id) if !file_endings.contains(&id.local_part()) => Self::Stored(id.to_string()),
            _ => Self::File(word.into()),
        }
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Stored(id) => id.fmt(f),
        }
    }
}

/// The name of the node that holds the session, recording or checkpoint with this id.
pub fn node_of(id: &str) -> &str {
    id.split('.').next().unwrap_or_default()
}

pub fn read(path: &Path) -> Result<Archive> {
    let cause = match Evidence::open(path)? {
        Evidence::Archive(Ok(archive)) => return Ok(archive),
        Evidence::Archive(Err(error)) => error.to_string(),
        Evidence::Trace(_) => {
            "this is not a .fsrec archive; `framestep recording export` writes one".into()
        }
    };
    Err(Error::in_file(Reason::InvalidFile, path, cause))
}

pub fn symbol_files(archive: &Archive) -> Result<Vec<SymbolFile>, ArchiveError> {
    let mut files = Vec::new();
    for source in &archive.journal().start().symbols {
        files.push(SymbolFile::new(&source.name, archive.read(Part::Symbols(source.sha256))?));
    }
    Ok(files)
}

/// Writes a stored recording's archive, with the ROM if the daemon has it.
pub async fn download(client: &Client, id: &str, path: &Path) -> Result<()> {
    let request = v1::ExportRecordingRequest { recording_id: id.into(), ..Default::default() };
    let with_rom = v1::ExportRecordingRequest { with_rom: true, ..request.clone() };
    match client.download_to(with_rom, path).await {
        Err(error) if error.reason() == Reason::FileNotFound => {
            client.download_to(request, path).await
        }
        exported => exported,
    }?;
    Ok(())
}

/// The same as a temporary file, since an archive may be too large for memory.
pub async fn download_temporary(client: &Client, id: &str) -> Result<TempPath> {
    let file = NamedTempFile::new().map_err(|error| Error::file(&env::temp_dir(), &error))?;
    let path = file.into_temp_path();
    download(client, id, &path).await?;
    Ok(path)
}

/// As the client's console met it.
pub async fn fetch(client: &Client, id: &str) -> Result<Archive> {
    of_console(read(&download_temporary(client, id).await?)?, client.console())
}

/// A linked recording as that console met it.
pub fn of_console(archive: Archive, console: Option<Console>) -> Result<Archive> {
    let turned = archive.of_console(console.unwrap_or_default());
    turned.map_err(|error| Error::invalid(Reason::InvalidArgument, error))
}
