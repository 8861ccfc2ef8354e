//! What a session has played since power-on, kept as the steps of a scenario.

use std::sync::Arc;

use framestep_toolkit::draft::{self, Draft};
use framestep_types::Input;
use parking_lot::Mutex;

/// Clones share it. It is empty for a state whose past this server has not seen.
#[derive(Clone, Default)]
pub struct Script(Arc<Mutex<Option<Draft>>>);

impl Script {
    pub fn get(&self) -> Option<Draft> {
        self.0.lock().clone()
    }

    pub fn set(&self, draft: Option<Draft>) {
        *self.0.lock() = draft;
    }

    /// Adds a step with these keys, such as `reboot = true`.
    pub fn add(&self, keys: &str) {
        self.0.lock().iter_mut().for_each(|draft| draft.steps.push(format!("{{ {keys} }}")));
    }

    /// Adds the first `frames` frames of the inputs.
    pub fn play(&self, inputs: &[Input], frames: u64) {
        let steps = draft::play(&Input::window(inputs, 0, frames));
        self.0.lock().iter_mut().for_each(|draft| draft.steps.extend(steps.clone()));
    }
}
