use embedded_graphics::mono_font::ascii::FONT_5X7;

use crate::{
    Picture, Rgb,
    text::{ACCENT, BACKGROUND, BRIGHT, DIM, draw_text},
};

/// What a label is for, which decides its colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Emphasis {
    Title,
    Plain,
    Faint,
}

/// Pictures and labels on a dark ground. The letters are small, to fit beside 8×8 tiles.
#[derive(Debug, Clone)]
pub struct Figure(Picture);

impl Figure {
    pub const LETTER_WIDTH: u32 = 5;
    pub const LINE_HEIGHT: u32 = 8;

    pub fn new(width: u32, height: u32) -> Self {
        Self(Picture::filled(width, height, BACKGROUND))
    }

    /// `x` and `y` are the first letter's top left corner.
    pub fn label(&mut self, x: u32, y: u32, text: &str, emphasis: Emphasis) {
        let colour = match emphasis {
            Emphasis::Title => ACCENT,
            Emphasis::Plain => BRIGHT,
            Emphasis::Faint => DIM,
        };
        draw_text(&mut self.0, x, y, text, &FONT_5X7, colour);
    }

    /// Does nothing outside the figure.
    pub fn set(&mut self, x: u32, y: u32, colour: Rgb) {
        self.0.set(x, y, colour);
    }

    pub fn into_picture(self) -> Picture {
        self.0
    }
}
