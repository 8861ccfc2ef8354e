//! How an act ended, in words.

use framestep_api::v1::ActStop;
use framestep_types::Input;

use super::fork::Fork;

pub(super) struct Outcome {
    pub inputs: Vec<Input>,
    pub succeeded: bool,
    pub stop: ActStop,
    pub sentence: String,
}

impl Outcome {
    /// `what` is a sentence on what was done. Another follows, on how the game stands.
    pub fn of(fork: Fork, succeeded: bool, stop: ActStop, what: &str) -> Self {
        let (x, y) = fork.player().position;
        let standing = match stop {
            ActStop::Control => {
                let scene = fork.scene().unwrap_or_default();
                format!("The player has control, at {},{} in {scene}.", x / 8, y / 8)
            }
            ActStop::Dialogue => "A dialogue waits to be read.".into(),
            ActStop::Menu => "A menu is open.".into(),
            ActStop::Button => {
                format!("A script waits for {}.", fork.waits_for().names().join(" or "))
            }
            ActStop::Crashed => "The game has crashed.".into(),
            _ => format!("After {} frames a script still holds the controls.", fork.frames),
        };
        Self { inputs: fork.inputs, succeeded, stop, sentence: format!("{what} {standing}") }
    }

    /// It plays nothing.
    pub fn impossible(stop: ActStop, sentence: String) -> Self {
        Self { inputs: Vec::new(), succeeded: false, stop, sentence }
    }
}
