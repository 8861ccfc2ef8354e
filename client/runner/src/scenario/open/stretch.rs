//! A recorded part of the way to the frame that was opened, and how a scenario would go the same way.

use framestep_recording::{Archive, Part, Position, Replay, ReplayError};
use framestep_session::{Action, Origin, complete};
use framestep_symbols::is_patch;
use framestep_types::Input;
use framestep_web::{History, Move};

use super::home::Home;
use crate::scenario::{
    draft::{self, Attachment, Draft, copies, quoted},
    model::Game,
    read::tidy,
};

/// One branch of an archive.
pub struct Stretch {
    pub archive: Archive,
    /// `None` is the last.
    pub branch: Option<u32>,
}

impl Stretch {
    pub fn first_frame(&self) -> Result<u64, ReplayError> {
        Ok(self.archive.journal().branch(self.branch)?.first_frame())
    }

    /// After any pokes and reboots on that frame, as a scenario's next step saw it.
    fn position(&self, frame: u64) -> Result<Position, ReplayError> {
        let branch = self.archive.journal().branch(self.branch)?;
        let mut position = branch.position(frame)?;
        for line in branch.read(position.entry + 1) {
            let (entry, line) = line?;
            if line.entry.frame > frame {
                break;
            }
            position = Position { entry, offset: 0 };
        }
        Ok(position)
    }

    /// A `.fsstate` file.
    pub fn state_at(&self, game: &Game, frame: u64) -> Result<Vec<u8>, ReplayError> {
        let game =
            framestep_session::Game { rom: game.cartridge.clone(), symbols: game.symbols.clone() };
        let replay = complete(Replay::at(&self.archive, &game, self.position(frame)?))?;
        Ok(replay.session().checkpoint().encode())
    }

    /// Visits each action up to `frame`, with the frame that it ends on. A step may be cut short.
    fn visit(&self, frame: u64, mut visit: impl FnMut(u64, &Action)) -> Result<(), ReplayError> {
        for line in self.archive.journal().branch(self.branch)?.read(0) {
            let (_, line) = line?;
            if line.entry.frame > frame {
                let frames = frame.saturating_sub(line.start_frame());
                let inputs = Input::window(line.entry.action.inputs(), 0, frames);
                visit(frame, &Action::Step { inputs });
                break;
            }
            visit(line.entry.frame, &line.entry.action);
        }
        Ok(())
    }

    pub fn add_to(&self, history: &mut History, until: u64) -> Result<(), ReplayError> {
        self.visit(until, |frame, action| match action {
            Action::Step { inputs } => history.inputs.extend(inputs),
            _ if action.is_change() => history.changes.push(frame),
            _ => {}
        })
    }

    fn steps_until(&self, frame: u64) -> Result<Vec<String>, ReplayError> {
        let mut steps = Vec::new();
        let mut inputs = Vec::new();
        self.visit(frame, |_, action| {
            let other = match action {
                Action::Step { inputs: played } => return inputs.extend(played),
                Action::Poke { at, bytes } => {
                    format!("{{ poke = {{ \"{at}:u8[{}]\" = {bytes:?} }} }}", bytes.len())
                }
                Action::Reboot => "{ reboot = true }".into(),
                Action::Clock { seconds } => format!("{{ advance_clock = {seconds} }}"),
                Action::Tilt(tilt) => format!("{{ tilt = {:?} }}", tilt.gravities()),
                Action::Mark { label } => format!("{{ mark = {} }}", quoted(label)),
                _ => return,
            };
            steps.extend(draft::steps(&Move::Play { inputs: std::mem::take(&mut inputs) }));
            steps.push(other);
        })?;
        steps.extend(draft::steps(&Move::Play { inputs }));
        Ok(steps)
    }

    /// A scenario that ends at `frame`, and what its author should know. Inputs from power-on or
    /// from a set-up serve for later builds too. A state fits this one alone.
    pub fn draft(
        &self,
        game: &Game,
        home: Option<Home>,
        frame: u64,
    ) -> Result<(Draft, Vec<String>), ReplayError> {
        let journal = self.archive.journal();
        let has_start = journal.branch(self.branch)?.ranges(0).any(|entries| entries.start == 0)
            && self.archive.is_plain()?;
        let setup = home.as_ref().and_then(|home| home.setup.clone());
        // The project has the ROM as it was before its patches.
        let home = home.filter(|_| !game.files.iter().any(|file| is_patch(file.bytes())));
        let mut remarks = Vec::new();
        let draft = match (&journal.start().origin, setup) {
            (&Origin::PowerOn { save, clock_seconds }, _) if has_start => {
                let mut draft = name_game(game, home, &mut remarks);
                if let Some(hash) = save {
                    let save = self.archive.read(Part::Save(hash))?;
                    draft.files.push(("save", Attachment::Copy("start.sav".into(), save)));
                }
                let ram_seed = self.archive.ram_seed()?;
                Draft { clock_seconds, ram_seed, steps: self.steps_until(frame)?, ..draft }
            }
            (Origin::State, Some(setup)) if has_start => Draft {
                files: vec![("setup", Attachment::Existing(setup))],
                steps: self.steps_until(frame)?,
                ..Draft::default()
            },
            _ => {
                let mut draft =
                    name_game(game, home.filter(|home| home.is_same_build), &mut remarks);
                let state = self.state_at(game, frame)?;
                draft.files.push(("state", Attachment::Copy("start.fsstate".into(), state)));
                remarks.push("It starts from a saved state, which fits no other build.".into());
                draft
            }
        };
        Ok((draft, remarks))
    }
}

fn name_game(game: &Game, home: Option<Home>, remarks: &mut Vec<String>) -> Draft {
    if let Some(Home { rom, is_guess: true, .. }) = &home {
        let rom = tidy(rom);
        remarks.push(format!("Its `rom` is {}. Change that if you build another.", rom.display()));
    }
    let (rom, symbols) = match home {
        Some(Home { rom, symbols: Some(symbols), .. }) => {
            (Attachment::Existing(rom), symbols.into_iter().map(Attachment::Existing).collect())
        }
        Some(Home { rom, .. }) => (Attachment::Existing(rom), copies(&game.files)),
        None => {
            let remark = "This ROM was not found in the project, so the scenario tests a copy, and \
                          will not notice a rebuild until its `rom` names your own.";
            remarks.push(remark.into());
            (Attachment::Copy("game.gb".into(), game.rom.bytes().to_vec()), copies(&game.files))
        }
    };
    Draft { files: vec![("rom", rom)], symbols, ..Draft::default() }
}
