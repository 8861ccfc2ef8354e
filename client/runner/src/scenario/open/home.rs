//! Finds an archive's game in the user's project. A scenario that named a copy of the ROM would pass
//! for ever, whatever became of the game.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use framestep_client::{Rom, SymbolFile};
use framestep_toolkit::files::{STATE_FOLDER, extension};

use crate::scenario::{
    Place,
    draft::COPIES_EXTENSION,
    model::{Game, SCENARIO_SUFFIX, Scenario},
    read::{Reader, files_under},
};

/// The project's own files for a game.
pub struct Home {
    pub rom: PathBuf,
    /// As a scenario would list them. `None` when the ROM has none.
    pub symbols: Option<Vec<PathBuf>>,
    /// That of the scenario which was recorded.
    pub setup: Option<PathBuf>,
    /// The ROM is still the one that was played.
    pub is_same_build: bool,
    /// Nothing says that this is the file which a build replaces.
    pub is_guess: bool,
}

impl Home {
    /// `rom` is the file that was played.
    pub fn of_rom(rom: &Path) -> Self {
        let has_symbols = !SymbolFile::find_beside(rom).is_empty();
        Self {
            rom: rom.into(),
            symbols: has_symbols.then(Vec::new),
            setup: None,
            is_same_build: true,
            is_guess: false,
        }
    }

    pub fn of_scenario(scenario: &Scenario, played: &Game) -> Self {
        Self {
            rom: scenario.game.rom_path.clone(),
            symbols: Some(scenario.game.symbol_paths.clone()),
            setup: scenario.setup().map(|setup| setup.path.clone()),
            is_same_build: scenario.game.rom.sha256() == played.rom.sha256(),
            is_guess: false,
        }
    }

    /// The best clue is the scenario that the recording is named after, even if its ROM has been
    /// rebuilt since. Then come the same bytes, and last the same title.
    pub fn find(archive: &Path, name: &str, played: &Game, scenarios: &Path) -> Option<Self> {
        let mut files = files_under(scenarios);
        files.extend(files_under(project_of(archive)));
        let mut scenarios = read_scenarios(&files);
        let title = &played.cartridge.info().title;
        scenarios.retain(|scenario| scenario.game.cartridge.info().title == *title);
        let is_same_build = |scenario: &Scenario| scenario.game.rom.sha256() == played.rom.sha256();
        scenarios.sort_by_key(|scenario| !is_same_build(scenario));

        if let Some(recorded) = scenarios.iter().find(|scenario| scenario.name == name) {
            return Some(Self::of_scenario(recorded, played));
        }
        let other = scenarios.first().map(|scenario| Self {
            setup: None,
            is_guess: true,
            ..Self::of_scenario(scenario, played)
        });
        if other.as_ref().is_some_and(|home| home.is_same_build) {
            return other;
        }
        match files.iter().find(|file| holds(file, &played.rom)) {
            Some(rom) => Some(Self { is_guess: true, ..Self::of_rom(rom) }),
            None => other.filter(|_| !title.is_empty()),
        }
    }
}

/// The folder in which the tests that left an archive ran, or else the current one.
fn project_of(archive: &Path) -> &Path {
    let state_folder = archive.ancestors().find(|folder| folder.ends_with(STATE_FOLDER));
    let project = state_folder.and_then(Path::parent);
    project.filter(|project| *project != Path::new("")).unwrap_or(Path::new("."))
}

/// Those that have no mistakes and test no copy, with their set-ups.
fn read_scenarios(files: &[PathBuf]) -> Vec<Arc<Scenario>> {
    let mut reader = Reader::new(None);
    let mut scenarios = Vec::new();
    for file in files {
        if file.to_string_lossy().to_lowercase().ends_with(SCENARIO_SUFFIX)
            && let Some(scenario) = reader.scenario(file, &Place::default())
            && !is_copy(&scenario.game.rom_path)
        {
            scenarios.extend(scenario.lineage().cloned());
        }
    }
    scenarios
}

fn is_copy(rom: &Path) -> bool {
    rom.parent().is_some_and(|folder| extension(folder) == COPIES_EXTENSION)
}

fn holds(file: &Path, rom: &Rom) -> bool {
    ["gb", "gbc"].contains(&&*extension(file))
        && !is_copy(file)
        && file.metadata().is_ok_and(|found| found.len() == rom.bytes().len() as u64)
        && Rom::read(file).is_ok_and(|found| found.sha256() == rom.sha256())
}
