//! What a person did in the play page.

use framestep_types::Input;
use serde::Serialize;
use serde_json::Value;

/// One step of the scenario that is being written by playing.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Move {
    Play {
        inputs: Vec<Input>,
    },
    /// `took` is what was held, and how long it was until the condition held.
    Wait {
        condition: String,
        took: Input,
    },
    Expect {
        variable: String,
        value: Value,
    },
    Screenshot {
        name: String,
        #[serde(skip)]
        png: Vec<u8>,
    },
    Mark {
        label: String,
    },
}

impl Move {
    fn inputs(&self) -> &[Input] {
        match self {
            Self::Play { inputs } => inputs,
            Self::Wait { took, .. } => std::slice::from_ref(took),
            _ => &[],
        }
    }
}

#[derive(Debug, Default, Clone, PartialEq)]
pub(crate) struct Route(pub Vec<Move>);

impl Route {
    pub fn inputs(&self) -> Vec<Input> {
        self.0.iter().flat_map(Move::inputs).copied().collect()
    }

    pub fn play(&mut self, input: Input) {
        match self.0.last_mut() {
            _ if input.frames == 0 => {}
            Some(Move::Play { inputs }) => Input::push(inputs, input, u32::MAX),
            _ => self.0.push(Move::Play { inputs: vec![input] }),
        }
    }

    /// How many frames have been played at the end of each move.
    pub fn ends(&self) -> impl Iterator<Item = u64> {
        self.0.iter().scan(0, |played, done| {
            *played += Input::total_frames(done.inputs());
            Some(*played)
        })
    }

    /// Puts a check or a mark after `offset` frames, unless the same one is there already.
    pub fn insert(&mut self, offset: u64, check: Move) -> Result<(), &'static str> {
        let ends: Vec<_> = self.ends().collect();
        if self.0.iter().zip(&ends).any(|(done, &end)| end == offset && *done == check) {
            return Ok(());
        }
        let index = ends.partition_point(|&end| end <= offset);
        let into_move = offset - ends[..index].last().unwrap_or(&0);
        match self.0.get(index).filter(|_| into_move > 0) {
            None => self.0.insert(index, check),
            Some(Move::Play { inputs }) => {
                let before = Move::Play { inputs: Input::window(inputs, 0, into_move) };
                let after = Move::Play { inputs: Input::window(inputs, into_move, u64::MAX) };
                self.0.splice(index..=index, [before, check, after]);
            }
            Some(_) => return Err("This frame is inside a wait. Remove the wait first."),
        }
        Ok(())
    }

    /// As it was `frames` earlier. Checks made since then go, and a wait that is cut is plain play.
    pub fn rewound(&self, frames: u64) -> Self {
        let mut left = Input::total_frames(&self.inputs()).saturating_sub(frames);
        let mut earlier = Self::default();
        for done in &self.0 {
            let Some(rest) = left.checked_sub(Input::total_frames(done.inputs())) else {
                Input::window(done.inputs(), 0, left)
                    .into_iter()
                    .for_each(|input| earlier.play(input));
                break;
            };
            earlier.0.push(done.clone());
            left = rest;
        }
        earlier
    }

    /// Takes back a check or a mark. Frames stay played, so a wait becomes plain play.
    pub fn forget(&mut self, index: usize) {
        for (at, done) in std::mem::take(&mut self.0).into_iter().enumerate() {
            if at == index || matches!(done, Move::Play { .. }) {
                done.inputs().iter().for_each(|&input| self.play(input));
            } else {
                self.0.push(done);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn play(inputs: &str) -> Move {
        Move::Play { inputs: Input::parse_list(inputs).unwrap() }
    }

    fn route() -> Route {
        let wait = Move::Wait { condition: "score".into(), took: "right:10".parse().unwrap() };
        Route(vec![play("none:5 right:5"), Move::Mark { label: "here".into() }, wait, play("a:2")])
    }

    #[test]
    fn going_back_keeps_only_what_had_happened_by_then() {
        let mark = route().0[1].clone();
        assert_eq!(route().rewound(2).0, route().0[..3]);
        assert_eq!(route().rewound(3).0, [play("none:5 right:5"), mark, play("right:9")]);
        assert_eq!(route().rewound(13).0, [play("none:5 right:4")]);
        assert_eq!(route().rewound(u64::MAX).0, []);
    }

    #[test]
    fn a_check_goes_in_at_its_frame_once_and_never_inside_a_wait() {
        let check = Move::Mark { label: "new".into() };
        let mut route = route();
        for offset in [7, 7, 22] {
            route.insert(offset, check.clone()).unwrap();
        }
        assert!(route.insert(15, check.clone()).is_err());
        assert_eq!(route.0[..3], [play("none:5 right:2"), check, play("right:3")]);
        assert_eq!(route.ends().collect::<Vec<_>>(), [7, 7, 10, 10, 20, 22, 22]);
    }

    #[test]
    fn forgetting_a_step_loses_no_frame() {
        let mut route = route();
        route.forget(2);
        route.forget(1);
        assert_eq!(route.0, [play("none:5 right:15 a:2")]);
    }
}
