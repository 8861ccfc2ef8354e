//! A session's machine in the caller's hands.

use std::sync::Arc;

use framestep_gameboy::{Edit, EditError, Hooks, Machine};
use framestep_types::{ContentHash, Input};

use crate::{Action, CommandError, Digests, Saved, Session, State, TimedEdit};

/// Plays in place, down to the instruction, with no copy, digests or monitor. It can note its
/// moves, and a session that is given them ends in the same state: that is how it is recorded.
pub struct Handheld {
    machine: Machine,
    frame: u64,
    /// The machine as the latest frame found it, with the edits that hooks have made in that frame.
    frame_start: Option<Machine>,
    is_drawn: bool,
    moves: Option<Vec<Move>>,
}

/// Something that was done, as a recording needs to know it.
#[derive(Clone)]
pub enum Move {
    Play(Vec<Input>),
    Edit(Vec<TimedEdit>),
    /// The state was saved as this file, so a restore of that can be proved.
    Save(ContentHash),
    Restore(Arc<Saved>),
    Note(Action),
}

impl Handheld {
    pub fn new(session: &Session) -> Self {
        let (machine, frame) = (session.machine.clone(), session.frame);
        Self { machine, frame, frame_start: None, is_drawn: true, moves: None }
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Frames that have ended.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// A machine that plays the latest frame again, to draw, hear or watch it.
    pub fn latest_frame(&self) -> Option<Machine> {
        self.frame_start.clone()
    }

    /// Plays until the input ends or a hooked instruction is next, and gives the frames that ended.
    /// After a hook, the frame goes on with the buttons that it had.
    pub fn play(&mut self, input: Input, draw_last: bool, hooks: &Hooks) -> u32 {
        for played in 0..input.frames {
            let is_last = played + 1 == input.frames;
            if !self.machine.is_in_frame() {
                self.machine.set_buttons(input.buttons);
                self.is_drawn = is_last && draw_last;
                if is_last || !hooks.is_empty() {
                    self.frame_start = Some(self.machine.clone());
                }
            }
            if hooks.is_empty() {
                self.machine.run_plain_frame(self.is_drawn);
            } else if self.machine.run_to_hook(self.is_drawn, hooks) {
                return played;
            }
            self.frame += 1;
            self.note_frame();
        }
        input.frames
    }

    fn note_frame(&mut self) {
        let Some(moves) = &mut self.moves else { return };
        let frame = Input { buttons: self.machine.buttons(), frames: 1 };
        let Some(Move::Play(inputs)) = moves.last_mut() else {
            return moves.push(Move::Play(vec![frame]));
        };
        Input::push(inputs, frame, u32::MAX);
    }

    pub fn edit(&mut self, edit: Edit) -> Result<(), EditError> {
        self.machine.edit(&edit)?;
        let dot = self.machine.is_in_frame().then(|| self.machine.cycles());
        let edit = TimedEdit { dot, edit };
        if let Some(start) = self.frame_start.as_mut().filter(|_| dot.is_some()) {
            edit.apply(start)?;
        }
        match self.moves.as_mut().and_then(|moves| moves.last_mut()) {
            Some(Move::Edit(edits)) => edits.push(edit),
            _ => self.note(Move::Edit(vec![edit])),
        }
        Ok(())
    }

    pub fn note(&mut self, done: Move) {
        self.moves.iter_mut().for_each(|moves| moves.push(done.clone()));
    }

    /// Inside a frame, it is the state in which that frame would end if no more hooks ran.
    pub fn checkpoint(&self) -> State {
        let mut machine = self.machine.clone();
        let is_in_frame = machine.is_in_frame();
        if let Some(mut twin) = self.latest_frame().filter(|_| is_in_frame || !self.is_drawn) {
            twin.run_plain_frame(true);
            if is_in_frame { machine = twin } else { machine.show(twin.shared_screen()) }
        }
        State::of(&machine, self.frame + u64::from(is_in_frame), Digests::of(&machine))
    }

    /// Only between frames.
    pub fn restore(&mut self, saved: Arc<Saved>) -> Result<(), CommandError> {
        saved.check_fit(&self.machine)?;
        (self.machine, self.frame) = (saved.machine().clone(), saved.frame);
        (self.frame_start, self.is_drawn) = (None, true);
        self.note(Move::Restore(saved));
        Ok(())
    }

    /// Notes its moves from here on, which must be between frames.
    pub fn begin_noting(&mut self) {
        self.moves = Some(Vec::new());
    }

    pub fn moves(&self) -> &[Move] {
        self.moves.as_deref().unwrap_or_default()
    }

    pub fn end_noting(&mut self) {
        self.moves = None;
    }
}
