//! Pictures and sound files made from Game Boy screens and samples.

mod animation;
mod diff;
mod figure;
mod indexed;
mod picture;
mod pixels;
mod png_file;
mod sheet;
mod sound;
mod terminal;
#[cfg(test)]
mod tests;
mod text;

pub use animation::GifWriter;
pub use diff::{Diff, diff};
pub use figure::{Emphasis, Figure};
pub use picture::{Picture, Rect, Rgb};
pub use pixels::{Channels, DOWNSCALES, Palette, RawFormat, paint_shades, pixels};
pub use png_file::{MAX_PNG_PIXELS, PngError, png};
pub use sheet::{Tile, contact_sheet};
pub use sound::wav;
pub use terminal::terminal;

/// The largest enlargement. Functions that take a scale clamp it to `1..=MAX_SCALE`.
pub const MAX_SCALE: u32 = 4;

fn clamp_scale(scale: u32) -> usize {
    scale.clamp(1, MAX_SCALE) as usize
}

/// Repeats each pixel of rows `width` long, `scale` times in both directions.
fn enlarge<T: Copy>(pixels: Vec<T>, width: usize, scale: usize) -> Vec<T> {
    if scale == 1 {
        return pixels;
    }
    let mut large = Vec::with_capacity(pixels.len() * scale * scale);
    for row in pixels.chunks(width) {
        let start = large.len();
        for &pixel in row {
            large.extend(std::iter::repeat_n(pixel, scale));
        }
        for _ in 1..scale {
            large.extend_from_within(start..start + width * scale);
        }
    }
    large
}
