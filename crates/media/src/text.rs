//! The lettering and colours that sheets, diffs and figures share.

use std::convert::Infallible;

use embedded_graphics::{
    mono_font::{MonoFont, MonoTextStyle, iso_8859_1},
    pixelcolor::Rgb888,
    prelude::*,
    text::{Baseline, Text},
};

use crate::{Picture, Rgb};

pub(crate) const BACKGROUND: Rgb = [0x1B, 0x1E, 0x27];
pub(crate) const BRIGHT: Rgb = [0xF2, 0xF4, 0xF8];
pub(crate) const DIM: Rgb = [0xA4, 0xAC, 0xBE];
pub(crate) const ACCENT: Rgb = [0xFF, 0xD1, 0x66];
pub(crate) const GAP: u32 = 8;
pub(crate) const LINE_HEIGHT: u32 = 18;

struct Canvas<'a>(&'a mut Picture);

impl OriginDimensions for Canvas<'_> {
    fn size(&self) -> Size {
        Size::new(self.0.width(), self.0.height())
    }
}

impl DrawTarget for Canvas<'_> {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        for Pixel(at, colour) in pixels {
            self.0.set(at.x as u32, at.y as u32, [colour.r(), colour.g(), colour.b()]);
        }
        Ok(())
    }
}

/// Draws one line made of coloured parts within `width`: in a narrower font if need be, then cut
/// with dots. Characters outside Latin-1 show as `?`.
pub(crate) fn draw_line(picture: &mut Picture, x: u32, y: u32, width: u32, parts: &[(&str, Rgb)]) {
    let letters =
        || parts.iter().flat_map(|&(text, colour)| text.chars().map(move |c| (c, colour)));
    let length = letters().count();
    let font = if length <= width as usize / 8 {
        iso_8859_1::FONT_8X13_BOLD
    } else {
        iso_8859_1::FONT_6X13
    };
    let advance = font.character_size.width;
    let room = (width / advance) as usize;
    for (column, (letter, colour)) in letters().take(room).enumerate() {
        let letter = match letter {
            _ if length > room && column + 3 >= room => '.',
            _ if letter.is_control() => ' ',
            _ => letter,
        };
        let left = x + column as u32 * advance;
        draw_text(picture, left, y + 2, letter.encode_utf8(&mut [0; 4]), &font, colour);
    }
}

pub(crate) fn draw_text(
    picture: &mut Picture,
    x: u32,
    y: u32,
    text: &str,
    font: &MonoFont,
    [r, g, b]: Rgb,
) {
    let style = MonoTextStyle::new(font, Rgb888::new(r, g, b));
    let at = Point::new(x as i32, y as i32);
    let Ok(_) = Text::with_baseline(text, at, style, Baseline::Top).draw(&mut Canvas(picture));
}
