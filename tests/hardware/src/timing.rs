//! Times the bare core on a script, in this thread's CPU time.

use std::time::Duration;

use cpu_time::ThreadTime;
use framestep_gameboy::Machine;
use framestep_types::Buttons;

use crate::{STEP_FRAMES, Script};

/// Which frames are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Drawing {
    /// Only the last of each step, as an agent asks.
    Agent,
    EveryFrame,
}

#[derive(Debug, Clone, Copy)]
pub struct Timing {
    pub frames: u64,
    pub cpu_time: Duration,
}

impl Timing {
    pub fn frames_per_second(self) -> f64 {
        self.frames as f64 / self.cpu_time.as_secs_f64()
    }
}

/// Plays the script's warm-up, then times the rest. The machine is left on the last picture.
pub fn time_core(machine: &mut Machine, script: &Script, drawing: Drawing) -> Timing {
    time_frames(machine, script.warm_up(), Drawing::Agent, Machine::run_plain_frame);
    time_frames(machine, script.timed(), drawing, Machine::run_plain_frame)
}

/// Times `steps`, calling `run_frame` with whether to draw.
pub fn time_frames(
    machine: &mut Machine,
    steps: &[Buttons],
    drawing: Drawing,
    mut run_frame: impl FnMut(&mut Machine, bool),
) -> Timing {
    let start = ThreadTime::now();
    for &step in steps {
        let mut left = STEP_FRAMES;
        for (held, frames) in Script::inputs(step) {
            machine.set_buttons(held);
            for _ in 0..frames {
                left -= 1;
                run_frame(machine, left == 0 || drawing == Drawing::EveryFrame);
            }
        }
    }
    Timing { frames: steps.len() as u64 * u64::from(STEP_FRAMES), cpu_time: start.elapsed() }
}

/// The upper median. `values` must not be empty.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
