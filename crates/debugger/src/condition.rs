//! A condition that is judged inside a frame.

use framestep_symbols::{Expression, Memory, Symbols};

use crate::{DebugError, Result};

#[derive(Clone)]
pub(crate) struct Condition(Expression);

impl Condition {
    /// `None` for empty text.
    pub fn parse(text: &str, symbols: &Symbols) -> Result<Option<Self>> {
        if text.trim().is_empty() {
            return Ok(None);
        }
        let expression = Expression::parse(text, symbols).map_err(DebugError::expression)?;
        let needs_frames = expression.frame_function().is_some()
            || expression.needs_screen()
            || expression.needs_events()
            || !expression.addresses().is_empty();
        if needs_frames {
            return Err(DebugError::expression(format!(
                "{text:?} is judged at one instruction, so it can read only memory and registers, \
                 and not what frames bring"
            )));
        }
        Ok(Some(Self(expression)))
    }

    pub fn holds(&self, memory: &impl Memory) -> bool {
        self.0.begin(memory, None).value().holds()
    }

    pub fn changes_only_by_writes(&self) -> bool {
        self.0.reads_only_ram()
    }
}
