//! ROMs and their symbols, loaded once however many scenarios name them.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use framestep_client::{Error, Reason, Rom, SymbolFile, v1};
use framestep_gameboy::{Boot, Machine};
use framestep_toolkit::{
    files::{self, extension},
    game::{cartridge, patch, read_save, require_symbols_beside},
};

use crate::scenario::model::Game;

const DEFAULT_VARIABLES: usize = 24;
const MAX_DEFAULT_VARIABLE_BYTES: usize = 16;

/// A ROM and the symbol files that were named for it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Build {
    pub rom: PathBuf,
    /// Files, or folders of a GB Studio project. With no file among them, those beside the ROM are used.
    pub symbols: Vec<PathBuf>,
}

/// Scene names are the project's, and hold for every build of it.
pub fn names_scenes(path: &Path) -> bool {
    path.is_dir() || extension(path) == "gbsres"
}

#[derive(Default)]
pub struct Games {
    loaded: HashMap<(Build, Vec<PathBuf>), Arc<Game>>,
    pub warnings: Vec<String>,
}

/// Why a build cannot be loaded, and whether its symbols are to blame.
pub struct LoadError {
    pub message: String,
    pub in_symbols: bool,
}

impl Games {
    pub fn load(&mut self, build: &Build) -> Result<Arc<Game>, LoadError> {
        self.load_patched(build, Vec::new())
    }

    pub(super) fn load_patched(
        &mut self,
        build: &Build,
        patches: Vec<PathBuf>,
    ) -> Result<Arc<Game>, LoadError> {
        let key = (build.clone(), patches);
        if let Some(game) = self.loaded.get(&key) {
            return Ok(game.clone());
        }
        let in_rom = |message| LoadError { message, in_symbols: false };
        let in_symbols = |message| LoadError { message, in_symbols: true };
        let patched = Rom::read(&build.rom).and_then(|rom| patch(rom, &key.1));
        let (rom, patches) = patched.map_err(|error| in_rom(error.to_string()))?;
        let cartridge =
            cartridge(&rom).map_err(|error| in_rom(format!("{}: {error}", build.rom.display())))?;
        let mut files = symbol_files(build, &mut self.warnings).map_err(in_symbols)?;
        files.extend(patches);
        let symbols =
            SymbolFile::parse_all(&files).map_err(|error| in_symbols(error.to_string()))?;
        let game = Arc::new(Game {
            rom,
            cartridge,
            files,
            symbols: Arc::new(symbols),
            rom_path: build.rom.clone(),
            symbol_paths: build.symbols.clone(),
        });
        for file in game.symbols.files() {
            self.warnings
                .extend(file.warnings.iter().map(|warning| format!("{}: {warning}", file.name)));
        }
        Ok(self.loaded.entry(key).or_insert(game).clone())
    }
}

fn symbol_files(build: &Build, warnings: &mut Vec<String>) -> Result<Vec<SymbolFile>, String> {
    let mut files = Vec::new();
    if build.symbols.iter().all(|path| names_scenes(path)) {
        files = require_symbols_beside(&build.rom, warnings).map_err(|error| error.to_string())?;
    }
    for named in &build.symbols {
        let mut paths = vec![named.clone()];
        if named.is_dir() {
            paths = files_under(named);
            paths.retain(|file| file.ends_with("scene.gbsres"));
        }
        if paths.is_empty() {
            let folder = named.display();
            return Err(format!("{folder} holds no scene.gbsres; name symbol files one by one"));
        }
        for path in paths {
            files.push(SymbolFile::read(path).map_err(|error| error.to_string())?);
        }
    }
    Ok(files)
}

/// In name order. Hidden folders, those of other tools and links to folders are passed over.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    files::files_under(folder, |name| {
        name.starts_with('.') || ["node_modules", "target"].contains(&name)
    })
}

impl Game {
    /// A save that this cartridge takes.
    pub fn read_save(&self, path: &Path) -> framestep_client::Result<Vec<u8>> {
        let save = read_save(path, "the save is empty; leave it out to start with blank RAM")?;
        let boot = Boot { save: Some(&save), ..Boot::fresh(self.cartridge.info().default_model()) };
        Machine::new(self.cartridge.clone(), boot)
            .map_err(|error| Error::invalid(Reason::InvalidSave, error))?;
        Ok(save)
    }

    /// A GB Studio game sends no events, so its changes of scene are watched unasked.
    pub fn default_watches(&self) -> Vec<v1::Watch> {
        let trigger = Some(v1::watch::Trigger::Changes("scene".into()));
        Vec::from_iter(self.symbols.is_gb_studio().then(|| v1::Watch {
            name: "scene".into(),
            trigger,
            capture: Vec::new(),
        }))
    }

    /// What to show when nobody has asked for anything.
    pub fn default_variables(&self) -> Vec<String> {
        let engine =
            ["scene", "player.x", "player.y"].into_iter().filter(|_| self.symbols.is_gb_studio());
        let own = self.symbols.default_variables(DEFAULT_VARIABLES);
        let is_small = |name: &&str| {
            self.symbols
                .variable(name)
                .is_ok_and(|found| found.size() <= MAX_DEFAULT_VARIABLE_BYTES)
        };
        let names = engine.chain(own.iter().map(|variable| variable.name()));
        names.filter(is_small).map(Into::into).collect()
    }
}
