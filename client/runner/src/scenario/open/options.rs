//! What `framestep open` is asked to open, and where its results go.

use std::path::PathBuf;

use framestep_types::Model;

#[derive(Debug, Clone, Default)]
pub struct OpenOptions {
    /// A ROM, a `.fsrec` archive or a scenario file.
    pub target: PathBuf,
    /// Default: an archive's last, and 120 for a ROM.
    pub frame: Option<u64>,
    pub branch: Option<u32>,
    /// For an archive that lacks its ROM, or a scenario on another build.
    pub rom: Option<PathBuf>,
    pub symbols: Vec<PathBuf>,
    pub model: Option<Model>,
    pub save: Option<PathBuf>,
    pub clock_seconds: Option<u64>,
    pub ram_seed: Option<u64>,
    /// Where scenarios are saved.
    pub folder: PathBuf,
    /// Where a scenario that fails leaves its evidence.
    pub out: PathBuf,
    pub port: u16,
}
