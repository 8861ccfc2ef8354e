//! A game, or the end of a scenario, for another command to start from.

use std::path::{Path, PathBuf};

use framestep_client::{Rom, SymbolFile};

use super::{Build, Error, RunOptions, Selection, Suite, TemporaryOwner, model::Game, read::Games};

/// A ROM and its symbols, loaded as for a scenario that names them.
pub struct LoadedBuild {
    pub path: PathBuf,
    pub rom: Rom,
    pub symbols: Vec<SymbolFile>,
    pub warnings: Vec<String>,
}

impl LoadedBuild {
    fn new(game: &Game, warnings: Vec<String>) -> Self {
        let path = game.rom_path.clone();
        Self { path, rom: game.rom.clone(), symbols: game.files.clone(), warnings }
    }
}

impl Build {
    pub fn load(&self) -> Result<LoadedBuild, Error> {
        let mut games = Games::default();
        let game = games.load(self).map_err(|error| Error::Input(error.message))?;
        Ok(LoadedBuild::new(&game, games.warnings))
    }
}

/// These are of a suite's first scenario.
impl Suite {
    /// As [`Suite::plan`], with the mistakes as one error.
    pub fn plan_one(selection: &Selection) -> Result<Self, Error> {
        Self::plan(selection).map_err(|mistakes| {
            let mistakes: String = mistakes.iter().map(ToString::to_string).collect();
            Error::Input(mistakes.trim_end().into())
        })
    }

    pub fn build(&self) -> LoadedBuild {
        LoadedBuild::new(&self.cases[0].scenario.game, self.warnings.clone())
    }

    /// Its own, and then those of its set-ups.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.cases[0].scenario.lineage().map(|scenario| scenario.path.as_path())
    }

    /// Plays it, and gives its end as a `.fsstate` file. If it fails, its evidence is left in `out`.
    pub async fn end_state(&self, owner: &TemporaryOwner, out: &Path) -> Result<Vec<u8>, Error> {
        let options = RunOptions { out: out.into(), jobs: None, keep_traces: false };
        let (checkpoint, _) = self.play_to_end(owner, &options).await?;
        Ok(owner.client.export_checkpoint(&checkpoint).await?)
    }
}
