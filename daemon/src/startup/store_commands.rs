//! The commands that work on a stopped daemon's store. Each gives the text to print.

use std::{fs::File, io::BufReader, path::Path};

use atomic_write_file::AtomicWriteFile;
use framestep_store::{Check, Compaction, Harm, Store, StoreError};

use super::{Config, StartError, error::cannot};

pub(super) fn backup(config: &Config, file: &Path) -> Result<String, StartError> {
    let directory = config.data_dir()?;
    // Opening would make a new store, and a backup of that would hide the mistake.
    if !directory.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(StoreError::Missing(directory).into());
    }
    let store = Store::open(&directory, (&config.store).into())?;
    // On Linux it has no name until it is whole, so not even a signal leaves a part of it behind.
    let mut options = AtomicWriteFile::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut output = options.open(file).map_err(cannot("write", file))?;
    let records = store.backup(&mut output)?;
    output.commit().map_err(cannot("write", file))?;
    store.close()?;
    Ok(format!("wrote {records} records to {}", file.display()))
}

pub(super) fn restore(config: &Config, file: &Path) -> Result<String, StartError> {
    let input = File::open(file).map_err(cannot("read", file))?;
    let directory = config.data_dir()?;
    let records = Store::restore(&directory, BufReader::new(input))?;
    Ok(format!("restored {records} records into {}", directory.display()))
}

pub(super) fn compact(config: &Config) -> Result<String, StartError> {
    let Compaction { bytes_before, bytes_after } = Store::compact(config.data_dir()?)?;
    Ok(format!("compacted the store from {bytes_before} to {bytes_after} bytes"))
}

/// Damage is an error, unless it was salvaged.
pub(super) fn check(config: &Config, salvage: Option<&Path>) -> Result<String, StartError> {
    let directory = config.data_dir()?;
    let Check { whole_records, damage, .. } = match salvage {
        Some(into) => Store::salvage(&directory, into)?,
        None => Store::check(&directory)?,
    };
    let summary = match damage.iter().map(|damage| damage.harm).max() {
        None => format!("the store is whole: {whole_records} records"),
        Some(Harm::Loss) => {
            format!(
                "the store is damaged: {whole_records} records are whole, and others may be lost"
            )
        }
        Some(_) => format!("the store is damaged, but all its {whole_records} records are whole"),
    };
    let findings: String = damage.iter().map(|damage| format!("\n  {damage}")).collect();
    match salvage {
        Some(into) => Ok(format!("{summary}{findings}\nsalvaged them into {}", into.display())),
        None if damage.is_empty() => Ok(summary),
        None => Err(StartError::Environment(format!(
            "{summary}{findings}\n`framestepd check --salvage DIR` makes a new store of what is whole"
        ))),
    }
}
