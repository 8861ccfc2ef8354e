//! Loading a game with its symbols and its save, and starting it.

use std::{path::Path, sync::Arc};

use framestep_client::{
    Boot, Client, Error, Reason, Result, Rom, Session, Setup, SymbolFile, read_limited,
};
use framestep_foreign::{MAX_PATCH_BYTES, apply_patch};
use framestep_gameboy::RomError;
use framestep_session::{MAX_STATE_BYTES, State};
use framestep_types::Model;

/// Well over the largest save, which is an MBC6's RAM and flash.
const MAX_SAVE_BYTES: u64 = 2 << 20;

/// A ROM as the emulator takes it, for a replay or a check in this process.
pub type Cartridge = Arc<framestep_gameboy::Rom>;

/// How a console is switched on. What is left unset has the daemon's default.
#[derive(Debug, Clone, Default)]
pub struct PowerOn {
    pub model: Option<Model>,
    pub initial_frames: Option<u32>,
    pub save: Option<Vec<u8>>,
    pub clock_seconds: Option<u64>,
    pub ram_seed: Option<u64>,
}

impl PowerOn {
    pub fn apply(self, mut boot: Boot) -> Boot {
        if let Some(model) = self.model {
            boot = boot.model(model);
        }
        if let Some(frames) = self.initial_frames {
            boot = boot.initial_frames(frames);
        }
        if let Some(seconds) = self.clock_seconds {
            boot = boot.clock_seconds(seconds);
        }
        if let Some(seed) = self.ram_seed {
            boot = boot.ram_seed(seed);
        }
        boot.save(self.save.unwrap_or_default())
    }
}

pub fn cartridge(rom: &Rom) -> Result<Cartridge, RomError> {
    framestep_gameboy::Rom::new(rom.bytes().to_vec()).map(Arc::new)
}

pub fn read_cartridge(path: &Path) -> Result<Cartridge> {
    cartridge(&Rom::read(path)?).map_err(|error| Error::in_file(Reason::InvalidRom, path, error))
}

/// Applies IPS or BPS patches in order. Give the files that it returns as symbols, so that
/// recordings keep them.
pub fn patch(mut rom: Rom, paths: &[impl AsRef<Path>]) -> Result<(Rom, Vec<SymbolFile>)> {
    let mut files = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let patch = read_limited(path, "a patch", MAX_PATCH_BYTES as u64)?;
        let patched = apply_patch(rom.bytes(), &patch);
        rom = Rom::new(patched.map_err(|error| Error::in_file(Reason::InvalidFile, path, error))?)?;
        files.push(SymbolFile::new(path.file_name().unwrap_or_default().to_string_lossy(), patch));
    }
    Ok((rom, files))
}

/// A `.fsstate` file, or one made from another emulator's state of `rom`.
pub fn read_state(path: &Path, rom: &Rom) -> Result<Vec<u8>> {
    let file = read_limited(path, "a checkpoint", MAX_STATE_BYTES as u64)?;
    let cartridge = cartridge(rom).map_err(|error| Error::invalid(Reason::InvalidRom, error))?;
    State::convert(file, &cartridge)
        .map_err(|error| Error::in_file(Reason::InvalidFile, path, error))
}

/// Fails on a file that cannot be read, where [`Boot::from_path`] only warns.
pub fn require_symbols_beside(rom: &Path, warnings: &mut Vec<String>) -> Result<Vec<SymbolFile>> {
    let paths = SymbolFile::find_beside(rom);
    warnings.extend(paths.iter().filter_map(|path| SymbolFile::warn_if_stale(path, rom)));
    paths.iter().map(SymbolFile::read).collect()
}

/// Refuses an empty file with the message `if_empty`, since it would start a new game without a word.
pub fn read_save(path: &Path, if_empty: &str) -> Result<Vec<u8>> {
    let save = read_limited(path, "a battery save", MAX_SAVE_BYTES)?;
    if save.is_empty() { Err(Error::invalid(Reason::InvalidSave, if_empty)) } else { Ok(save) }
}

pub async fn fork_one(client: &Client, checkpoint_id: &str, setup: &Setup) -> Result<Session> {
    let mut forks = client.fork_with(checkpoint_id, 1, setup).await?;
    forks.pop().ok_or_else(|| Error::invalid(Reason::Unspecified, "the daemon made no session"))
}
