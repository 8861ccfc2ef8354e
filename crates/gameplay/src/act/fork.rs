//! A copy of the game, and the presses that have brought it where it is.

use framestep_api::v1::ActStop;
use framestep_gameboy::Machine;
use framestep_monitor::MachineMemory;
use framestep_session::pause;
use framestep_symbols::{
    Symbols,
    studio::{Actor, Dialogue, Overlay, Stage},
};
use framestep_types::{Buttons, Input};

/// The presses are played as one step, so this is a step's default limit.
const MAX_INPUTS: usize = 1_024;
/// One script may hand over to the next within a frame or two.
const CALM_FRAMES: u32 = 4;
/// A game that is busy may skip a read of the pad.
const LONGEST_TAP_FRAMES: u32 = 8;
const FRAMES_PER_PAUSE: u64 = 4;

pub(super) struct Engine<'a> {
    pub symbols: &'a Symbols,
    pub overlay: &'a Overlay,
    pub stage: &'a Stage,
    pub max_frames: u64,
}

#[derive(Clone)]
pub(super) struct Fork<'a> {
    pub engine: &'a Engine<'a>,
    machine: Machine,
    pub inputs: Vec<Input>,
    pub frames: u64,
}

impl<'a> Fork<'a> {
    pub fn new(engine: &'a Engine<'a>, machine: Machine) -> Self {
        Self { engine, machine, inputs: Vec::new(), frames: 0 }
    }

    pub fn memory(&self) -> MachineMemory<'_> {
        MachineMemory::of(&self.machine)
    }

    pub fn player(&self) -> Actor<'a> {
        self.engine.stage.player(&self.memory())
    }

    pub fn scene(&self) -> Option<&'a str> {
        self.engine.symbols.scene(&self.memory())
    }

    pub fn dialogue(&self) -> Option<Dialogue> {
        self.engine.overlay.dialogue(&self.memory())
    }

    pub fn has_control(&self) -> bool {
        self.engine.overlay.has_control(&self.memory())
    }

    pub fn waits_for(&self) -> Buttons {
        self.engine.overlay.waits_for(&self.memory())
    }

    pub fn can_go_on(&self) -> bool {
        let has_room = self.frames < self.engine.max_frames && self.inputs.len() < MAX_INPUTS;
        has_room && self.machine.locked().is_none()
    }

    /// Plays one frame if it may, and gives whether it did. The last that fits holds nothing.
    pub async fn play(&mut self, buttons: Buttons) -> bool {
        if !self.can_go_on() {
            return false;
        }
        self.frames += 1;
        let is_last = self.frames == self.engine.max_frames || self.inputs.len() + 1 == MAX_INPUTS;
        let buttons = if is_last { Buttons::NONE } else { buttons };
        Input::push(&mut self.inputs, Input { buttons, frames: 1 }, Input::MAX_FRAMES);
        self.machine.set_buttons(buttons);
        self.machine.run_plain_frame(false);
        if self.frames.is_multiple_of(FRAMES_PER_PAUSE) {
            pause().await;
        }
        true
    }

    /// Holds the buttons until they have had their effect, which it gives, and lets go.
    pub async fn tap(&mut self, buttons: Buttons, has_worked: impl Fn(&Self) -> bool) -> bool {
        let mut worked = false;
        for _ in 0..LONGEST_TAP_FRAMES {
            if !worked && self.play(buttons).await {
                worked = has_worked(self);
            }
        }
        self.play(Buttons::NONE).await;
        worked
    }

    /// Holds nothing for at most `frames`, until the game wants something of the player.
    pub async fn settle(&mut self, frames: u64) -> ActStop {
        let (mut standing, mut calm) = (None, 0);
        for _ in 0..frames {
            if !self.play(Buttons::NONE).await {
                break;
            }
            let before = std::mem::replace(&mut standing, self.standing());
            calm = if standing == before { calm + 1 } else { 1 };
            if let Some(stop) = standing.filter(|_| calm >= CALM_FRAMES) {
                return stop;
            }
        }
        if self.machine.locked().is_some() { ActStop::Crashed } else { ActStop::FrameLimit }
    }

    fn standing(&self) -> Option<ActStop> {
        if self.engine.overlay.dialogue_waits(&self.memory()) {
            Some(ActStop::Dialogue)
        } else if self.has_control() {
            Some(ActStop::Control)
        } else if self.dialogue().is_some_and(|dialogue| dialogue.menu.is_some()) {
            Some(ActStop::Menu)
        } else {
            (!self.waits_for().is_empty()).then_some(ActStop::Button)
        }
    }
}
