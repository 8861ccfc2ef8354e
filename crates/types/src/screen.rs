use std::fmt;

use crate::Digest;

/// One pixel as two little-endian bytes: a CGB colour (red in bits 0-4, green in 5-9, blue in 10-14),
/// or bit 15 and a DMG shade from 0 (white) to 3 (black).
pub type Pixel = [u8; 2];

const DMG_SHADE: u16 = 0x8000;

/// The 160×144 picture, row by row.
#[derive(Clone, PartialEq, Eq)]
pub struct Screen {
    pub pixels: Box<[Pixel; Self::PIXELS]>,
}

impl Screen {
    pub const WIDTH: usize = 160;
    pub const HEIGHT: usize = 144;
    pub const PIXELS: usize = Self::WIDTH * Self::HEIGHT;

    #[inline]
    pub const fn shade(shade: u8) -> Pixel {
        (DMG_SHADE | (shade & 3) as u16).to_le_bytes()
    }

    #[inline]
    pub const fn colour(rgb555: u16) -> Pixel {
        (rgb555 & !DMG_SHADE).to_le_bytes()
    }

    pub fn filled(pixel: Pixel) -> Self {
        Self { pixels: Box::new([pixel; Self::PIXELS]) }
    }

    /// DMG shades become `FF AA 55 00` and CGB channels `(x << 3) | (x >> 2)`.
    #[inline]
    pub const fn pixel_rgb(pixel: Pixel) -> [u8; 3] {
        const fn widen(channel: u16) -> u8 {
            ((channel & 31) << 3 | (channel & 31) >> 2) as u8
        }
        let value = u16::from_le_bytes(pixel);
        if value & DMG_SHADE != 0 {
            [0xFF - 0x55 * (value & 3) as u8; 3]
        } else {
            [widen(value), widen(value >> 5), widen(value >> 10)]
        }
    }

    /// Three bytes a pixel.
    pub fn to_rgb(&self) -> Vec<u8> {
        self.pixels.iter().map(|&pixel| Self::pixel_rgb(pixel)).collect::<Vec<_>>().into_flattened()
    }

    /// `0.299 R + 0.587 G + 0.114 B`, rounded.
    pub fn grey(rgb: [u8; 3]) -> u8 {
        let [r, g, b] = rgb.map(u32::from);
        ((299 * r + 587 * g + 114 * b + 500) / 1000) as u8
    }

    /// One byte a pixel, as [`Self::grey`] gives it.
    pub fn to_grey(&self) -> Vec<u8> {
        self.pixels.iter().map(|&pixel| Self::grey(Self::pixel_rgb(pixel))).collect()
    }

    /// The screen digest: XXH3-128 of the pixels as stored.
    pub fn digest(&self) -> Digest {
        Digest::of(self.pixels.as_flattened())
    }
}

impl fmt::Debug for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Screen({})", self.digest())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pixels_widen_to_the_documented_colours() {
        assert_eq!(
            [0, 1, 2, 3].map(|shade| Screen::pixel_rgb(Screen::shade(shade))[0]),
            [0xFF, 0xAA, 0x55, 0]
        );
        assert_eq!(Screen::pixel_rgb(Screen::colour(15 | 31 << 5 | 6 << 10)), [0x7B, 0xFF, 0x31]);
        assert_eq!(Screen::filled(Screen::colour(31)).to_grey()[0], 76);
    }
}
