//! What a suite's scenarios reach together, for each ROM that they test.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use framestep_client::{Result, v1};
use framestep_toolkit::{
    coverage::{Coverage, Minimum, Report},
    sources::Sources,
};

use super::{model::Scenario, slug};

#[derive(Clone)]
pub struct SuiteCoverage {
    /// Within the results.
    folder: String,
    minimums: Vec<Minimum>,
    /// By SHA-256.
    roms: BTreeMap<String, RomCoverage>,
}

#[derive(Clone)]
struct RomCoverage {
    name: String,
    coverage: Coverage,
    sources: Arc<Sources>,
}

impl SuiteCoverage {
    /// Fails if the symbols cannot judge a minimum, so that this is known before anything runs.
    pub fn new<'a>(
        folder: String,
        minimums: Vec<Minimum>,
        scenarios: impl Iterator<Item = &'a Arc<Scenario>>,
    ) -> Result<Self> {
        let mut by_rom = BTreeMap::<_, Vec<&Scenario>>::new();
        for scenario in scenarios {
            by_rom.entry(scenario.game.rom.sha256().to_string()).or_default().push(scenario);
        }
        let mut roms = BTreeMap::new();
        for (sha256, scenarios) in by_rom {
            // Scenarios of one ROM may differ in their symbols, and only some may name the source.
            let games = scenarios.iter().map(|scenario| &scenario.game);
            let game = games.max_by_key(|game| game.files.len()).unwrap_or(&scenarios[0].game);
            let mut sources = scenarios.iter().map(|scenario| scenario.sources.clone());
            let sources = sources.find(|sources| !sources.is_empty()).unwrap_or_default();
            let coverage = Coverage::of_game(&framestep_session::Game {
                rom: game.cartridge.clone(),
                symbols: game.symbols.clone(),
            });
            Report::new(coverage.clone(), &Sources::default()).demand(&minimums)?;
            let stem = game.rom_path.file_stem().unwrap_or_default().to_string_lossy();
            let name = format!("{}-{sha256:.8}", slug(&stem));
            roms.insert(sha256, RomCoverage { name, coverage, sources });
        }
        Ok(Self { folder, minimums, roms })
    }

    pub fn add(&mut self, ran: &v1::Coverage) {
        if let Some(rom) = self.roms.get_mut(&ran.rom_sha256) {
            rom.coverage.add(ran);
        }
    }

    /// Each with its folder. A run that was not whole is held to no minimum.
    pub fn reports(&self, out: &Path, is_whole: bool) -> Vec<(PathBuf, Report)> {
        let report = |rom: &RomCoverage| {
            let mut folder = out.join(&self.folder);
            folder.extend((self.roms.len() > 1).then_some(&rom.name));
            let mut report = Report::new(rom.coverage.clone(), &rom.sources);
            if is_whole {
                report.demand(&self.minimums).expect("the same symbols judged them before the run");
            } else {
                report.warnings.push("the coverage lacks the scenarios that did not run".into());
            }
            (folder, report)
        };
        self.roms.values().map(report).collect()
    }
}
