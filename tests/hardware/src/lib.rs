//! What the conformance runner and the benchmarks share.

pub mod conformance;
pub mod picture;
mod pyboy;
mod script;
mod timing;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use framestep_gameboy::{Boot, Machine, Rom};
use framestep_types::Model;
pub use pyboy::PyBoy;
pub use script::{BUTTON_FRAMES, STEP_FRAMES, Script, WARM_UP_STEPS};
pub use timing::{Drawing, Timing, geometric_mean, median, time_core, time_frames};

/// An error to print and exit with.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Adds the path to whatever went wrong with a file.
pub fn about<T, E: std::fmt::Display>(path: &Path, result: Result<T, E>) -> Result<T, Failure> {
    result.map_err(|error| format!("{}: {error}", path.display()).into())
}

/// Reads a text file, dropping a byte order mark.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    Ok(about(path, std::fs::read_to_string(path))?.trim_start_matches('\u{FEFF}').to_owned())
}

/// A machine at the entry point of the ROM at `path`, by default of the model that its header asks for.
pub fn power_on(path: &Path, model: Option<Model>) -> Result<Machine, Failure> {
    let rom = about(path, Rom::new(about(path, std::fs::read(path))?))?;
    let model = model.unwrap_or(rom.info().default_model());
    about(path, Machine::new(Arc::new(rom), Boot::fresh(model)))
}

/// Prints a failure as one line, where `main` would print its debug form.
pub fn exit_with(result: Result<(), Failure>) -> std::process::ExitCode {
    match result {
        Ok(()) => std::process::ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("error: {failure}");
            std::process::ExitCode::FAILURE
        }
    }
}

/// The files among `paths`, and the ROMs in the folders among them, sorted.
pub fn roms_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut roms = Vec::new();
    for path in paths {
        if !path.is_dir() {
            roms.push(path.clone());
            continue;
        }
        for entry in about(path, path.read_dir())? {
            let file = about(path, entry)?.path();
            let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
            roms.extend(
                ["gb", "gbc", "cgb", "pocket"]
                    .iter()
                    .any(|known| extension == *known)
                    .then_some(file),
            );
        }
    }
    roms.sort();
    if roms.is_empty() { Err("there is no .gb or .gbc file there".into()) } else { Ok(roms) }
}
