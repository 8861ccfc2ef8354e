//! What the play page asks of the file that was opened: earlier frames, and saving a scenario.

use std::{error::Error, future::pending, path::Path, sync::Arc};

use framestep_recording::ReplayError;
use framestep_types::Model;
use framestep_web::{History, Move, Project, SavedScenario};
use tokio::runtime::Handle;

use super::{home::Home, options::OpenOptions, stretch::Stretch};
use crate::scenario::{
    RunOptions, Selection, Status, Suite, TemporaryOwner,
    draft::{self, Attachment, Draft},
    model::{Game, Scenario},
};

/// Within the results. The evidence that was opened may lie beside it, and must not be replaced.
const EVIDENCE_FOLDER: &str = "saved";

pub enum Source {
    Rom(Draft),
    Scenario(Arc<Scenario>),
    Archive,
}

pub struct Opened {
    pub options: OpenOptions,
    pub owner: TemporaryOwner,
    pub game: Arc<Game>,
    pub model: Model,
    pub frame: u64,
    pub source: Source,
    /// The way to `frame`, earliest first. A scenario has one for each set-up and one of its own.
    pub stretches: Vec<Stretch>,
}

impl Opened {
    pub fn history(&self) -> Result<History, ReplayError> {
        let mut history = History::default();
        for stretch in &self.stretches {
            stretch.add_to(&mut history, self.frame)?;
        }
        Ok(history)
    }

    /// The stretch that holds a frame, and how many follow it.
    fn stretch_at(&self, frame: u64) -> Result<(&Stretch, usize), ReplayError> {
        for (later, stretch) in self.stretches.iter().rev().enumerate() {
            if stretch.first_frame()? <= frame {
                return Ok((stretch, later));
            }
        }
        Err(ReplayError::OutOfRange(format!("nothing is known of frame {frame}")))
    }

    /// A scenario that ends at `frame`, and what its author should know.
    fn draft(&self, frame: u64) -> Result<(Draft, Vec<String>), ReplayError> {
        let OpenOptions { target, rom, folder, .. } = &self.options;
        match &self.source {
            Source::Rom(draft) => Ok((draft.clone(), Vec::new())),
            Source::Scenario(_) if frame == self.frame => {
                let files = vec![("setup", Attachment::Existing(target.clone()))];
                Ok((Draft { files, ..Draft::default() }, Vec::new()))
            }
            Source::Scenario(opened) => {
                let (stretch, later) = self.stretch_at(frame)?;
                let recorded = opened.lineage().nth(later);
                let home = recorded.map(|scenario| Home::of_scenario(scenario, &self.game));
                stretch.draft(&self.game, home, frame)
            }
            Source::Archive => {
                let (stretch, _) = self.stretch_at(frame)?;
                let home = match rom {
                    Some(rom) => Some(Home::of_rom(rom)),
                    None => {
                        let name = &stretch.archive.journal().start().name;
                        Home::find(target, name, &self.game, folder)
                    }
                };
                stretch.draft(&self.game, home, frame)
            }
        }
    }

    /// Runs a saved scenario as `framestep test` will.
    fn try_out(&self, saved: &mut SavedScenario) {
        let selection = Selection { paths: vec![saved.path.clone()], ..Selection::default() };
        let suite = match Suite::plan_one(&selection) {
            Ok(suite) => suite,
            Err(mistakes) => return saved.remarks.push(format!("It cannot run:\n{mistakes}")),
        };
        let tested = &suite.cases[0].scenario.game;
        if tested.rom.sha256() != self.game.rom.sha256() {
            saved.remarks.push(self.other_build_remark(&tested.rom_path));
        }
        let out = self.options.out.join(EVIDENCE_FOLDER);
        let options = RunOptions { out, jobs: Some(1), keep_traces: false };
        let results =
            Handle::current().block_on(suite.run(&self.owner, &options, pending(), |_| ()));
        let result = &results.cases[0];
        match result.status {
            Status::Passed => saved.passed = true,
            Status::Failed => saved.remarks.push(format!("It fails:\n{}", result.explanation())),
            _ => saved.remarks.push(format!("It could not be run:\n{}", result.explanation())),
        }
    }

    fn other_build_remark(&self, tested: &Path) -> String {
        let remark =
            format!("It tests {}, which is not the build that you played.", tested.display());
        match &self.options.rom {
            Some(played) => format!("{remark} For that, run it with --rom {}", played.display()),
            None => remark,
        }
    }
}

fn text(error: impl Error) -> String {
    error.to_string()
}

impl Project for Opened {
    fn state_at(&self, frame: u64) -> Result<Vec<u8>, String> {
        let (stretch, _) = self.stretch_at(frame).map_err(text)?;
        stretch.state_at(&self.game, frame).map_err(text)
    }

    fn save(&self, name: &str, frame: u64, moves: &[Move]) -> Result<SavedScenario, String> {
        let (draft, remarks) = self.draft(frame).map_err(text)?;
        let path = draft::save(draft, &self.options.folder, name, self.model, moves)?;
        let mut saved = SavedScenario { path, passed: false, remarks };
        self.try_out(&mut saved);
        Ok(saved)
    }
}
