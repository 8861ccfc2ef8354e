use framestep_gameboy::Machine;
use framestep_symbols::{Expression, Happening, Happenings, History, Value};

use crate::{MachineMemory, StateError};

/// An expression with its history. [`Monitor::run_frame`](crate::Monitor::run_frame) updates it at
/// the end of each frame; symbols reached and events count from when it began.
#[derive(Debug, Clone)]
pub struct Evaluator {
    expression: Expression,
    history: History,
}

impl Evaluator {
    /// The machine's screen must be current if the expression needs it.
    pub fn begin(expression: Expression, machine: &Machine) -> Self {
        let screen = expression.needs_screen().then(|| machine.screen().digest());
        Self { history: expression.begin(&MachineMemory::of(machine), screen), expression }
    }

    pub fn expression(&self) -> &Expression {
        &self.expression
    }

    /// At the end of the latest frame, or at the beginning if none has run.
    pub fn value(&self) -> Value {
        self.history.value()
    }

    pub fn holds(&self) -> bool {
        self.value().holds()
    }

    pub fn state(&self) -> History {
        self.history.clone()
    }

    /// Refuses, changing nothing, the state of another expression.
    pub fn set_state(&mut self, state: History) -> Result<(), StateError> {
        if !self.expression.accepts(&state) {
            return Err(StateError("it is the history of another expression"));
        }
        self.history = state;
        Ok(())
    }

    pub(crate) fn hear(&mut self, said: Happening, times: u64) {
        self.expression.hear(&mut self.history, said, times);
    }

    pub(crate) fn update(&mut self, memory: &MachineMemory, happenings: &Happenings) {
        self.expression.update(&mut self.history, memory, happenings);
    }
}
