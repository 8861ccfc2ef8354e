//! A benchmark's input: the buttons of one step on each line.

use std::{path::Path, str::FromStr};

use framestep_types::{Button, Buttons, ParseError};

use crate::{Failure, about, read_text};

pub const STEP_FRAMES: u32 = 24;
/// Buttons other than the d-pad are let go after this many frames of a step.
pub const BUTTON_FRAMES: u32 = 8;
/// Steps that are played before the timing starts.
pub const WARM_UP_STEPS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Script {
    steps: Vec<Buttons>,
}

impl Script {
    /// 400 steps: a wait, Start and A to pass the menus, then a seeded walk with A and B.
    pub fn built_in() -> Self {
        use Button::*;
        let mut state = 0x2545_F491_u32;
        let step = |index: usize| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let direction =
                [Right, Right, Right, Left, Left, Up, Down, Down][(state >> 29) as usize];
            match (index, state >> 26 & 7) {
                (..10, _) => Buttons::NONE,
                (..40, _) if index.is_multiple_of(4) => Buttons::from_iter([Start]),
                (..WARM_UP_STEPS, _) => Buttons::from_iter([A]),
                (_, ..3) => Buttons::from_iter([direction, A]),
                (_, 3) => Buttons::from_iter([direction, B]),
                _ => Buttons::from_iter([direction]),
            }
        };
        Self { steps: (0..400).map(step).collect() }
    }

    pub fn read(path: &Path) -> Result<Self, Failure> {
        about(path, read_text(path)?.parse())
    }

    pub fn steps(&self) -> &[Buttons] {
        &self.steps
    }

    pub fn warm_up(&self) -> &[Buttons] {
        &self.steps[..WARM_UP_STEPS]
    }

    pub fn timed(&self) -> &[Buttons] {
        &self.steps[WARM_UP_STEPS..]
    }

    /// A step as its two inputs: what is held, and for how many frames.
    pub fn inputs(step: Buttons) -> [(Buttons, u32); 2] {
        let pad = Buttons::from_bits(step.bits() & 0xF0);
        [(step, BUTTON_FRAMES), (pad, STEP_FRAMES - BUTTON_FRAMES)]
    }
}

impl FromStr for Script {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let parse = |(number, line): (u32, &str)| {
            line.parse().map_err(|error| ParseError(format!("line {number}: {error}")))
        };
        let steps: Vec<Buttons> = lines.map(parse).collect::<Result<_, _>>()?;
        if steps.len() <= WARM_UP_STEPS {
            let count = steps.len();
            return Err(ParseError(format!(
                "the script has {count} steps, and the first {WARM_UP_STEPS} are not timed"
            )));
        }
        Ok(Self { steps })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_reads_the_same_with_crlf_and_capitals() {
        let script = Script::built_in();
        let text: String = script.steps().iter().map(|step| format!("{step}\r\n")).collect();
        assert_eq!(text.to_uppercase().parse(), Ok(script));
    }

    #[test]
    fn a_bad_line_and_a_short_script_are_explained() {
        assert!("a\njump\n".parse::<Script>().unwrap_err().0.starts_with("line 2: unknown button"));
        assert!("a\n".parse::<Script>().unwrap_err().0.contains("1 steps"));
    }

    #[test]
    fn only_the_pad_is_held_for_a_whole_step() {
        let inputs = Script::inputs("a+right".parse().unwrap());
        assert_eq!(
            inputs.map(|(held, frames)| format!("{held}:{frames}")),
            ["a+right:8", "right:16"]
        );
    }
}
