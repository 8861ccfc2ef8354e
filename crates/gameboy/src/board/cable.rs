//! One end of a link cable: what is due to come down it, and what the console has sent.

use std::collections::VecDeque;

use framestep_types::{Buttons, DOTS_PER_FRAME};
use serde::{Deserialize, Serialize};

use super::{Board, NEVER, irq};
use crate::joypad::Joypad;

/// The furthest that one console of a pair is ever ahead of the other.
pub(crate) const MAX_LEAD_DOTS: u64 = 2 * DOTS_PER_FRAME;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Signal {
    /// A console's own clock has shifted this bit out.
    Pulse(bool),
    /// The bit that goes the other way in the same instant.
    Answer(bool),
    /// Both players act at one moment, which may be inside this console's frame.
    Buttons(Buttons),
}

/// With its dot.
pub(crate) type Timed = (u64, Signal);

#[derive(Clone, Default)]
pub(crate) struct Cable {
    /// In order, and all still to come.
    pub due: VecDeque<Timed>,
    /// Kept only while a pair's exchange is being worked out.
    pub sent: Option<Vec<Timed>>,
    answer: Option<(u64, bool)>,
}

impl Cable {
    fn send(&mut self, now: u64, signal: Signal) {
        self.sent.iter_mut().for_each(|sent| sent.push((now, signal)));
    }
}

impl Board {
    /// They must be in order, and none before those that are due already.
    pub fn expect(&mut self, signals: impl IntoIterator<Item = Timed>) {
        self.cable.get_or_insert_default().due.extend(signals);
        self.schedule_cable();
    }

    pub fn schedule_cable(&mut self) {
        let next = self.cable.as_ref().and_then(|cable| cable.due.front());
        self.schedule.cable = next.map_or(NEVER, |&(dot, _)| dot);
        self.find_next_deadline();
    }

    #[cold]
    pub(super) fn run_cable_event(&mut self) {
        let Some(cable) = &mut self.cable else { return };
        match cable.due.pop_front() {
            Some((dot, Signal::Pulse(bit))) => {
                let (answer, ended) = self.serial.take_pulse(bit);
                cable.send(dot, Signal::Answer(answer));
                self.request_if(ended, irq::SERIAL);
            }
            Some((dot, Signal::Answer(bit))) => cable.answer = Some((dot, bit)),
            Some((_, Signal::Buttons(held))) => self.change_joypad(Joypad { held, ..self.joypad }),
            None => {}
        }
        self.schedule_cable();
    }

    /// With nobody to answer, the bit that comes in is a one.
    pub(super) fn toggle_serial_clock(&mut self) {
        let incoming =
            self.cable.as_ref().is_none_or(|cable| cable.answer != Some((self.now, false)));
        if let (Some(bit), Some(cable)) = (self.serial.toggle_clock(incoming), &mut self.cable) {
            cable.send(self.now, Signal::Pulse(bit));
        }
        self.request_if(self.serial.edges_left == 0, irq::SERIAL);
    }
}
