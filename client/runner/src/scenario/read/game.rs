//! ROMs and their symbols, loaded once however many scenarios name them.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use framestep_client::{Rom, SymbolFile, v1};
use framestep_symbols::Symbols;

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
    path.is_dir()
        || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gbsres"))
}

#[derive(Default)]
pub struct Games {
    loaded: HashMap<Build, Arc<Game>>,
    pub warnings: Vec<String>,
}

/// Why a build cannot be loaded, and whether its symbols are to blame.
pub struct Unloadable {
    pub message: String,
    pub in_symbols: bool,
}

impl Games {
    pub fn load(&mut self, build: &Build) -> Result<Arc<Game>, Unloadable> {
        if let Some(game) = self.loaded.get(build) {
            return Ok(game.clone());
        }
        let in_rom = |message| Unloadable { message, in_symbols: false };
        let in_symbols = |message| Unloadable { message, in_symbols: true };
        let rom = Rom::read(&build.rom).map_err(|error| in_rom(error.to_string()))?;
        let cartridge = framestep_gameboy::Rom::new(rom.bytes().to_vec());
        let cartridge =
            cartridge.map_err(|error| in_rom(format!("{}: {error}", build.rom.display())))?;
        let files = symbol_files(build, &mut self.warnings).map_err(in_symbols)?;
        let game = Arc::new(Game::new(rom, Arc::new(cartridge), files).map_err(in_symbols)?);
        for file in game.symbols.files() {
            self.warnings
                .extend(file.warnings.iter().map(|warning| format!("{}: {warning}", file.name)));
        }
        Ok(self.loaded.entry(build.clone()).or_insert(game).clone())
    }
}

fn symbol_files(build: &Build, warnings: &mut Vec<String>) -> Result<Vec<SymbolFile>, String> {
    let mut paths = Vec::new();
    if !build.symbols.iter().any(|path| !names_scenes(path)) {
        paths = SymbolFile::find_beside(&build.rom);
        warnings
            .extend(paths.iter().filter_map(|found| SymbolFile::warn_if_stale(found, &build.rom)));
    }
    for path in &build.symbols {
        let before = paths.len();
        match path.is_dir() {
            true => paths.extend(
                files_under(path).into_iter().filter(|file| file.ends_with("scene.gbsres")),
            ),
            false => paths.push(path.clone()),
        }
        if paths.len() == before {
            return Err(format!(
                "{} holds no scene.gbsres; name symbol files one by one",
                path.display()
            ));
        }
    }
    paths.iter().map(|path| SymbolFile::read(path).map_err(|error| error.to_string())).collect()
}

/// In name order. Hidden folders, those of other tools and links to folders are passed over.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    entries.sort_by_key(fs::DirEntry::file_name);
    let within = |entry: fs::DirEntry| match &*entry.file_name().to_string_lossy() {
        name if name.starts_with('.') || ["node_modules", "target"].contains(&name) => Vec::new(),
        _ if entry.file_type().is_ok_and(|kind| kind.is_dir()) => files_under(&entry.path()),
        _ => vec![entry.path()],
    };
    entries.into_iter().flat_map(within).collect()
}

impl Game {
    pub fn new(
        rom: Rom,
        cartridge: Arc<framestep_gameboy::Rom>,
        files: Vec<SymbolFile>,
    ) -> Result<Self, String> {
        let copy = |file: &SymbolFile| framestep_symbols::SymbolFile {
            name: file.name().into(),
            bytes: file.bytes().to_vec(),
        };
        let symbols = Symbols::parse(&files.iter().map(copy).collect::<Vec<_>>())
            .map_err(|error| error.to_string())?;
        Ok(Self { rom, cartridge, files, symbols: Arc::new(symbols) })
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
        engine
            .chain(own.iter().map(|variable| variable.name()))
            .filter(is_small)
            .map(Into::into)
            .collect()
    }
}
