//! Inputs as a person gives them: taps, holds, mashing and waiting.

use fastrand::Rng;
use framestep_types::{Button, Buttons, Input};

/// A move's last input is no longer, so that the game is looked at often.
const LONGEST_MOVE: u32 = 16;
/// Opposite directions are left out, since no real pad gives them.
const STRAIGHT: [u8; 4] = [RIGHT, LEFT, UP, DOWN];
const DIAGONAL: [u8; 4] = [RIGHT | UP, RIGHT | DOWN, LEFT | UP, LEFT | DOWN];
const RIGHT: u8 = Button::Right as u8;
const LEFT: u8 = Button::Left as u8;
const UP: u8 = Button::Up as u8;
const DOWN: u8 = Button::Down as u8;
const A: u8 = Button::A as u8;
const B: u8 = Button::B as u8;
const START: u8 = Button::Start as u8;
const SELECT: u8 = Button::Select as u8;

/// One or two inputs, after which the game is looked at.
pub(crate) type Move = [Input; 2];

#[derive(Clone, Copy)]
pub(crate) enum Style {
    /// Holds a direction for a while, and tries A on what it meets.
    Walk,
    /// Keeps to one direction, and jumps or fires on the way.
    Run,
    /// Taps one button at a time, as in a menu or a puzzle.
    Tap,
    /// Taps A through dialogue.
    Mash,
    Wait,
    /// Presses any buttons together.
    Fumble,
}

const STYLES: [(Style, u32); 6] = [
    (Style::Walk, 10),
    (Style::Run, 8),
    (Style::Tap, 8),
    (Style::Mash, 3),
    (Style::Wait, 1),
    (Style::Fumble, 2),
];

pub(crate) struct Player {
    rng: Rng,
    allowed: Buttons,
    style: Style,
    moves_in_style: u32,
    /// What is held through the moves, and for how many more frames.
    held: u8,
    held_frames: u32,
}

impl Player {
    pub fn new(seed: u64, allowed: Buttons) -> Self {
        let rng = Rng::with_seed(seed);
        Self { rng, allowed, style: Style::Wait, moves_in_style: 0, held: 0, held_frames: 0 }
    }

    pub fn style(&self) -> Style {
        self.style
    }

    /// Plays in `style` for a while.
    pub fn take_up(&mut self, style: Style) {
        (self.style, self.moves_in_style, self.held_frames) = (style, self.rng.u32(4..40), 0);
    }

    /// A tap that a game hears even if it reads the pad on few frames.
    pub fn tap(button: Button) -> Move {
        let buttons = Buttons::NONE.with(button);
        [Input { buttons, frames: 4 }, Input { buttons: Buttons::NONE, frames: 4 }]
    }

    pub fn next_move(&mut self) -> Move {
        if self.moves_in_style == 0 {
            let style = self.pick(&STYLES);
            self.take_up(style);
        }
        self.moves_in_style -= 1;
        if self.held_frames == 0 {
            (self.held, self.held_frames) = self.next_hold();
        }
        let (pressed, press_frames) = self.next_press();
        let rest = match self.style {
            Style::Walk | Style::Run | Style::Wait if pressed == 0 => {
                self.held_frames.min(LONGEST_MOVE)
            }
            _ => self.rng.u32(3..10),
        };
        let press_frames = if pressed == 0 { 0 } else { press_frames };
        self.held_frames = self.held_frames.saturating_sub(press_frames + rest);
        [(self.held | pressed, press_frames), (self.held, rest)].map(|(bits, frames)| Input {
            buttons: Buttons::from_bits(bits & self.allowed.bits()),
            frames,
        })
    }

    fn next_hold(&mut self) -> (u8, u32) {
        match self.style {
            Style::Walk => {
                let longest = self.pick(&[(16, 2), (48, 3), (160, 2)]);
                (self.direction(), self.rng.u32(6..longest))
            }
            Style::Run => {
                let direction = self.pick(&[(RIGHT, 5), (LEFT, 3), (UP, 1), (DOWN, 1)]);
                let hurry = self.pick(&[(0, 3), (B, 1)]);
                (direction | hurry, self.rng.u32(20..240))
            }
            _ => (0, u32::MAX),
        }
    }

    fn next_press(&mut self) -> (u8, u32) {
        let short = self.rng.u32(2..7);
        match self.style {
            Style::Walk => (self.pick(&[(0, 40), (A, 16), (B, 4)]), short),
            Style::Run => (self.pick(&[(0, 5), (A, 5), (B, 1)]), self.rng.u32(2..28)),
            Style::Tap => {
                let direction = self.direction();
                (self.pick(&[(direction, 12), (A, 7), (B, 2), (START, 2), (SELECT, 1)]), short)
            }
            Style::Mash => (self.pick(&[(A, 14), (B, 1), (START, 1)]), short),
            Style::Wait => (0, 0),
            Style::Fumble => {
                let direction = self.direction();
                (self.pick(&[(0, 1), (direction, 2)]) | self.rng.u8(..16), self.rng.u32(1..12))
            }
        }
    }

    fn direction(&mut self) -> u8 {
        self.pick(&[(STRAIGHT, 7), (DIAGONAL, 1)])[usize::from(self.rng.u8(..4))]
    }

    fn pick<T: Copy>(&mut self, weighted: &[(T, u32)]) -> T {
        let mut roll = self.rng.u32(..weighted.iter().map(|(_, weight)| weight).sum::<u32>());
        let is_hit = |&&(_, weight): &&(T, u32)| {
            let is_hit = roll < weight;
            roll = roll.saturating_sub(weight);
            is_hit
        };
        weighted.iter().find(is_hit).expect("the roll is below the total").0
    }
}
