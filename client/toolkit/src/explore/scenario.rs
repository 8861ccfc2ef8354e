//! A discovery as a scenario: one that fails until a fault is mended, or passes while a goal can be
//! reached.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use framestep_client::{Error, Reason, Result, v1};
use framestep_recording::{Archive, Part};
use framestep_symbols::{Expression, Symbols};
use framestep_types::{Input, Model};

use super::{start::Beginning, text::title};
use crate::{
    draft::{Attachment, Draft, copies, play, quoted},
    text::inputs as inputs_text,
};

/// A fault's route ends on the frame on which it shows. In the next build that may be a later one.
const SPARE_FRAMES: u32 = 60;
/// The explorer counts dropped frames over a route's last second.
const SLOWDOWN_FRAMES: u64 = 60;
const MAX_WAIT_INPUTS: usize = 1_024;

/// The user's files, for scenarios to name so that they test later builds too. Without a ROM or a
/// set-up, each scenario gets a copy of the game.
#[derive(Debug, Clone, Default)]
pub struct Project {
    pub rom: Option<PathBuf>,
    /// Empty: those beside the ROM.
    pub symbols: Vec<PathBuf>,
    /// The scenario at whose end the exploration started.
    pub setup: Option<PathBuf>,
    /// The folder of the game's source.
    pub source: Option<PathBuf>,
}

/// What all the scenarios of one exploration have in common.
pub(super) struct Scenarios {
    start: Draft,
    model: Model,
    symbols: Arc<Symbols>,
}

fn unreadable(error: impl ToString) -> Error {
    Error::invalid(Reason::InvalidFile, error)
}

impl Scenarios {
    /// `archive` is a recording from the exploration's start.
    pub fn new(archive: &Archive, project: &Project) -> Result<Self> {
        let mut start = Draft::default();
        match &project.setup {
            Some(setup) => start.files.push(("setup", Attachment::Existing(setup.clone()))),
            None => {
                name_game(&mut start, archive, project)?;
                name_beginning(&mut start, Beginning::of(archive)?);
            }
        }
        let source = project.source.clone().map(Attachment::Existing);
        start.files.extend(source.map(|folder| ("source", folder)));
        let symbols = archive.symbols().map_err(unreadable)?;
        Ok(Self { start, model: archive.journal().start().model, symbols })
    }

    /// Writes `stem` with the ending that suits it, and gives that path. `noun` is the discovery's
    /// group.
    pub fn write(&self, noun: &str, found: &v1::Discovery, stem: &Path) -> Result<PathBuf> {
        let route = Input::parse_list(&found.route)?;
        let setup = stem.with_extension("setup.toml");
        let mut path = stem.with_extension("scenario.toml");
        let mut draft = self.start.clone();
        let mut name = format!("No {}", title(found));
        let mut purpose = "It fails until that is mended.";
        match (noun, &*found.kind) {
            ("suspicion", _) => {
                // Only a person can tell whether it is meant, so this is no test.
                path = setup;
                name = format!("Up to the suspected {}", title(found));
                purpose = "To play on from there, give this file to `framestep open`.";
                draft.steps = play(&route);
            }
            ("slowdown", _) => {
                // A budget leaves out a set-up's frames, and so the loading on the way.
                let before = found.frames.saturating_sub(SLOWDOWN_FRAMES);
                if before > 0 {
                    draft.steps = play(&Input::window(&route, 0, before));
                    draft.write(&setup, "Up to the slowdown", self.model)?;
                    let files = vec![("setup", Attachment::Existing(setup))];
                    draft = Draft { files, ..Draft::default() };
                }
                draft.steps = play(&Input::window(&route, before, SLOWDOWN_FRAMES));
                draft.dropped_frames = Some(0);
            }
            ("goal" | "best", kind) => {
                let condition = match kind {
                    "best" => format!("({}) >= {}", found.condition, found.value),
                    _ => found.condition.clone(),
                };
                name = format!("Reaches {condition}");
                purpose = "It passes while this route leads there.";
                draft.steps = match self.needs_play(&condition) && !route.is_empty() {
                    true => wait_along(&route, |_| condition),
                    false => expect_after(&route, &condition),
                };
            }
            (_, "invariant") => {
                name = format!("{} holds", found.condition);
                draft.steps = self.check_invariant(&route, &found.condition);
            }
            _ => {
                let buttons = route.last().map(|last| last.buttons).unwrap_or_default();
                draft.steps = play(&route);
                draft.steps.extend(play(&[Input { buttons, frames: SPARE_FRAMES }]));
            }
        }
        let sentence = found.sentence.replace(char::is_control, " ");
        draft.comment = format!("# Found by `framestep explore`: {sentence}\n# {purpose}\n");
        draft.write(&path, &name, self.model).map(|()| path)
    }

    /// History and counts are kept only during a `wait`.
    fn needs_play(&self, condition: &str) -> bool {
        Expression::parse(condition, &self.symbols)
            .is_ok_and(|parsed| parsed.needs_events() || parsed.frame_function().is_some())
    }

    fn check_invariant(&self, route: &[Input], condition: &str) -> Vec<String> {
        if route.is_empty() {
            // It held on no frame at all.
            return vec![format!("{{ wait = {} }}", quoted(condition))];
        }
        if !self.needs_play(condition) {
            return expect_after(route, condition);
        }
        wait_along(route, |frames| {
            format!("frames() == {frames} && !ever(ever({condition}) && !({condition}))")
        })
    }
}

fn expect_after(route: &[Input], condition: &str) -> Vec<String> {
    let mut steps = play(route);
    steps.push(format!("{{ expect = {} }}", quoted(condition)));
    steps
}

/// Plays as much of the route as it can inside one wait. `condition` is told how many frames that is.
fn wait_along(route: &[Input], condition: impl FnOnce(u64) -> String) -> Vec<String> {
    let (before, during) = route.split_at(route.len().saturating_sub(MAX_WAIT_INPUTS));
    let frames = Input::total_frames(during);
    let mut steps = play(before);
    steps.push(format!(
        "{{ wait = {}, repeat = \"{}\", within = {frames} }}",
        quoted(&condition(frames)),
        inputs_text(during)
    ));
    steps
}

fn name_game(draft: &mut Draft, archive: &Archive, project: &Project) -> Result<()> {
    if let Some(rom) = &project.rom {
        draft.files.push(("rom", Attachment::Existing(rom.clone())));
        draft.symbols = project.symbols.iter().cloned().map(Attachment::Existing).collect();
        return Ok(());
    }
    let start = archive.journal().start();
    let rom = archive.read(Part::Rom(start.rom)).map_err(unreadable)?;
    draft.files.push(("rom", Attachment::Copy("game.gb".into(), rom)));
    draft.symbols = copies(&crate::archive::symbol_files(archive).map_err(unreadable)?);
    Ok(())
}

fn name_beginning(draft: &mut Draft, beginning: Beginning) {
    match beginning {
        Beginning::State(file) => {
            draft.files.push(("state", Attachment::Copy("start.fsstate".into(), file)));
        }
        Beginning::PowerOn(power_on) => {
            let save = power_on.save.map(|save| Attachment::Copy("start.sav".into(), save));
            draft.files.extend(save.map(|save| ("save", save)));
            draft.clock_seconds = power_on.clock_seconds;
            draft.ram_seed = power_on.ram_seed;
        }
    }
}
