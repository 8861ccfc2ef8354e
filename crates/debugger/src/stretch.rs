//! A kept state and what was done from there: the unit in which the past is played again.

use std::{ops::ControlFlow, sync::Arc};

use framestep_gameboy::{Machine, View, play_partner};
use framestep_recording::ReplayError;
use framestep_session::{Action, pause};
use framestep_types::{Buttons, Console, Digest, Input, Location};

use crate::{DebugError, Result};

/// Makes the machine with which a stretch begins. It is called only when the stretch is played.
pub type Load = Arc<dyn Fn() -> Result<Machine> + Send + Sync>;

#[derive(Clone)]
pub struct Stretch {
    load: Load,
    first_frame: u64,
    last_frame: u64,
    moves: Vec<Move>,
    /// The same frames as a linked console met them, and which console that is.
    partner: Option<(Arc<Stretch>, Console)>,
}

/// The other end of the cable, which plays along unwatched.
struct Partner<'a> {
    machine: Machine,
    console: Console,
    moves: std::slice::Iter<'a, Move>,
    holding: Input,
}

impl Partner<'_> {
    /// Plays its own part of the next frame, and gives how many frames `own` must play for that.
    fn frame(&mut self, own: &mut Machine, buttons: Buttons) -> Result<u32> {
        while self.holding.frames == 0 {
            match self.moves.next().expect("linked consoles play as many frames") {
                Move::Play(input) => self.holding = *input,
                Move::Change(action) => {
                    action.apply(&mut self.machine).map_err(DebugError::invalid)?
                }
                Move::Check(_) => {}
            }
        }
        self.holding.frames -= 1;
        let held = [buttons, self.holding.buttons];
        play_partner(self.console.other(), [own, &mut self.machine], held)
            .map_err(DebugError::invalid)
    }
}

#[derive(Clone)]
enum Move {
    Play(Input),
    Change(Box<Action>),
    Check(Box<Check>),
}

/// The state that a journal line claims.
#[derive(Clone)]
struct Check {
    entry: usize,
    state: Digest,
}

/// Runs the frames of a replay, and hears of what was done between them.
pub(crate) trait Watcher {
    /// Runs one frame, after which the session's count is `frame`.
    fn run_frame(&mut self, machine: &mut Machine, frame: u64) -> ControlFlow<()>;

    /// A poke, an edit, a reboot or a change of the clock has just been made.
    fn changed(&mut self, _machine: &Machine, _frame: u64, _action: &Action) {}
}

impl Stretch {
    pub fn new(frame: u64, load: Load) -> Self {
        Self { load, first_frame: frame, last_frame: frame, moves: Vec::new(), partner: None }
    }

    /// `partner` has the same frames, as `console` played them.
    pub fn linked(self, partner: Self, console: Console) -> Self {
        Self { partner: Some((Arc::new(partner), console)), ..self }
    }

    pub fn first_frame(&self) -> u64 {
        self.first_frame
    }

    pub fn last_frame(&self) -> u64 {
        self.last_frame
    }

    /// Adds what an action did to the machine. A restore is no such action: it begins a stretch.
    pub fn push(&mut self, action: &Action) {
        match action {
            Action::Step { inputs } => inputs.iter().for_each(|&input| self.push_input(input)),
            _ if action.is_change() => self.moves.push(Move::Change(Box::new(action.clone()))),
            _ => {}
        }
    }

    pub(crate) fn push_input(&mut self, input: Input) {
        self.last_frame += u64::from(input.frames);
        if let Some(Move::Play(last)) = self.moves.last_mut()
            && last.buttons == input.buttons
            && let Some(frames) = last.frames.checked_add(input.frames)
        {
            last.frames = frames;
        } else {
            self.moves.push(Move::Play(input));
        }
    }

    /// A replay that does not have this state here is refused.
    pub(crate) fn push_check(&mut self, entry: usize, state: Digest) {
        self.moves.push(Move::Check(Box::new(Check { entry, state })));
    }

    pub(crate) fn machine(&self) -> Result<Machine> {
        (self.load)()
    }

    /// Plays `machine`, which stands at the stretch's start, to the end of frame `to` and through
    /// the changes that followed it.
    pub(crate) async fn play(
        &self,
        machine: &mut Machine,
        to: u64,
        watcher: &mut impl Watcher,
    ) -> Result<ControlFlow<()>> {
        let mut frame = self.first_frame;
        let mut partner = match &self.partner {
            None => None,
            Some((stretch, console)) => Some(Box::new(Partner {
                machine: stretch.machine()?,
                console: *console,
                moves: stretch.moves.iter(),
                holding: Input { buttons: Buttons::NONE, frames: 0 },
            })),
        };
        for next in &self.moves {
            match next {
                Move::Play(input) => {
                    for _ in 0..input.frames {
                        if frame == to {
                            return Ok(ControlFlow::Break(()));
                        }
                        frame += 1;
                        let frames = match &mut partner {
                            Some(partner) => partner.frame(machine, input.buttons)?,
                            None => {
                                machine.set_buttons(input.buttons);
                                1
                            }
                        };
                        if (0..frames).any(|_| watcher.run_frame(machine, frame).is_break()) {
                            return Ok(ControlFlow::Break(()));
                        }
                        pause().await;
                    }
                }
                Move::Change(action) => {
                    action.apply(machine).map_err(DebugError::invalid)?;
                    watcher.changed(machine, frame, action);
                }
                Move::Check(check) if check.state != machine.state_digests().whole => {
                    let fields = vec!["state"];
                    return Err(ReplayError::Differs { entry: check.entry, frame, fields }.into());
                }
                Move::Check(_) => {}
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// Where a change has just stored bytes, and how many. Probes hear of a hook's when it is made.
pub(crate) fn stored_by(action: &Action, view: &View) -> Vec<(Location, usize)> {
    match action {
        Action::Poke { at, bytes } => vec![(*at, bytes.len())],
        Action::Edit { edits } => {
            let made = edits.iter().filter(|timed| timed.dot.is_none());
            let stores = made.flat_map(|timed| timed.edit.stores());
            stores.map(|store| (store.target(view), store.bytes.len())).collect()
        }
        _ => Vec::new(),
    }
}

/// Watches nothing.
pub(crate) struct Unwatched;

impl Watcher for Unwatched {
    fn run_frame(&mut self, machine: &mut Machine, _: u64) -> ControlFlow<()> {
        machine.run_plain_frame(false);
        ControlFlow::Continue(())
    }
}
