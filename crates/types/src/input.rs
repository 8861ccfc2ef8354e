use std::{fmt, str::FromStr};

use crate::{Buttons, ParseError, serde_as_text};

/// A complete held set and how many frames to hold it, written `a+right:12`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Input {
    pub buttons: Buttons,
    pub frames: u32,
}

impl Input {
    /// The longest input that a step takes by default.
    pub const MAX_FRAMES: u32 = 3_600;

    /// Parses inputs separated by white space: `start:8 none:150`.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, ParseError> {
        text.split_whitespace().map(str::parse).collect()
    }

    pub fn total_frames(inputs: &[Self]) -> u64 {
        inputs.iter().map(|input| u64::from(input.frames)).sum()
    }

    /// What is held in each frame.
    pub fn each_frame(inputs: &[Self]) -> impl Iterator<Item = Buttons> {
        inputs.iter().flat_map(|input| std::iter::repeat_n(input.buttons, input.frames as usize))
    }

    /// Adds `input`, joined to the last if that holds the same, in pieces of at most `longest` frames.
    pub fn push(inputs: &mut Vec<Self>, input: Self, longest: u32) {
        let joined = inputs.pop_if(|last| last.buttons == input.buttons);
        let mut left = u64::from(input.frames) + joined.map_or(0, |last| u64::from(last.frames));
        while left > 0 {
            let frames = left.min(u64::from(longest));
            inputs.push(Self { frames: frames as u32, ..input });
            left -= frames;
        }
    }

    /// `inputs`, and then nothing held until `frames` have passed.
    pub fn padded(inputs: &[Self], frames: u64) -> Vec<Self> {
        let idle = frames.saturating_sub(Self::total_frames(inputs)) as u32;
        let idle = (idle > 0).then_some(Self { buttons: Buttons::NONE, frames: idle });
        inputs.iter().copied().chain(idle).collect()
    }

    /// The part of `inputs` that follows the first `skip` frames and lasts at most `take`.
    pub fn window(inputs: &[Self], mut skip: u64, mut take: u64) -> Vec<Self> {
        let clip = |input: &Self| {
            let skipped = skip.min(input.frames.into());
            let frames = take.min(u64::from(input.frames) - skipped);
            skip -= skipped;
            take -= frames;
            (frames > 0).then_some(Self { buttons: input.buttons, frames: frames as u32 })
        };
        inputs.iter().filter_map(clip).collect()
    }
}

impl FromStr for Input {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (buttons, frames) = text.rsplit_once(':').ok_or_else(|| {
            ParseError(format!("input {text:?} has no frame count; write BUTTONS:FRAMES, as in right+a:12 or none:1"))
        })?;
        let buttons = buttons.parse()?;
        match frames.trim().parse() {
            Ok(frames @ 1..) => Ok(Self { buttons, frames }),
            _ => {
                Err(ParseError(format!("input {text:?} needs a whole number of frames, 1 or more")))
            }
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.buttons, self.frames)
    }
}

serde_as_text!(Input);

/// Where up to `count` samples fall in `frames` frames: evenly spread, the last at the end.
pub fn sample_offsets(frames: u64, count: u32) -> Vec<u64> {
    let count = frames.min(count.into());
    (1..=count).map(|i| i * frames / count).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_spread_evenly_and_end_on_the_last_frame() {
        assert_eq!(sample_offsets(12, 4), [3, 6, 9, 12]);
        assert_eq!(sample_offsets(10, 4), [2, 5, 7, 10]);
        assert_eq!(sample_offsets(3, 8), [1, 2, 3]);
        assert_eq!(sample_offsets(3600, 7), [514, 1028, 1542, 2057, 2571, 3085, 3600]);
        assert!(sample_offsets(5, 0).is_empty());
    }

    #[test]
    fn a_window_cuts_inputs_at_both_ends() {
        let inputs = Input::parse_list("a:5 none:5 b:5").unwrap();
        assert_eq!(Input::window(&inputs, 3, 9), Input::parse_list("a:2 none:5 b:2").unwrap());
        assert_eq!(Input::window(&inputs, 15, 9), []);
    }

    #[test]
    fn a_pushed_input_joins_the_last_up_to_the_longest() {
        let pushed = |text: &str, longest: u32| {
            let mut inputs = Vec::new();
            for input in Input::parse_list(text).unwrap() {
                Input::push(&mut inputs, input, longest);
            }
            inputs
        };
        assert_eq!(pushed("a:2 a:9 b:1", 5), Input::parse_list("a:5 a:5 a:1 b:1").unwrap());
        let too_long = "a:4294967295 a:2";
        assert_eq!(pushed(too_long, u32::MAX), Input::parse_list(too_long).unwrap());
    }

    #[test]
    fn an_input_needs_a_positive_frame_count() {
        for text in ["a", "a:", "a:0", "a:-1", "a:1.5"] {
            assert!(text.parse::<Input>().unwrap_err().0.contains("frame"), "{text}");
        }
    }
}
