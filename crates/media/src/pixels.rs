use std::{array::from_fn, sync::LazyLock};

use framestep_types::{Pixel, Screen};

use crate::picture::Rgb;

/// The factors that divide both sides of the screen and that [`pixels`] takes.
pub const DOWNSCALES: [u32; 4] = [1, 2, 4, 8];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channels {
    /// Three bytes a pixel.
    Rgb,
    /// One byte a pixel, as [`Screen::to_grey`].
    Grey,
}

/// How the console's pixels become colours.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Palette {
    /// The DMG's, lightest first.
    pub shades: [Rgb; 4],
    /// A CGB's five bits are only shifted, so that its white is F8.
    pub shifts: bool,
}

impl Palette {
    pub const PYBOY: Self =
        Self { shades: [[0xFF; 3], [0x99; 3], [0x55; 3], [0; 3]], shifts: true };

    /// As [`Self::default`] or [`Self::PYBOY`], with any DMG shades given as `0xRRGGBB`.
    pub fn choose(like_pyboy: bool, shades: &[u32]) -> Result<Self, &'static str> {
        let base = if like_pyboy { Self::PYBOY } else { Self::default() };
        match <[u32; 4]>::try_from(shades) {
            _ if shades.is_empty() => Ok(base),
            Ok(shades) if shades.iter().all(|&shade| shade <= 0xFF_FFFF) => {
                let rgb = |shade: u32| [16, 8, 0].map(|shift| (shade >> shift) as u8);
                Ok(Self { shades: shades.map(rgb), ..base })
            }
            _ => Err("a palette is four colours, each 0 to 0xFFFFFF"),
        }
    }
}

impl Default for Palette {
    fn default() -> Self {
        let shades = [0, 1, 2, 3].map(|shade| Screen::pixel_rgb(Screen::shade(shade)));
        Self { shades, shifts: false }
    }
}

const COLOURS: usize = 1 << 15;

/// Red, green, blue and grey in 16-bit lanes, so that one addition sums all four.
fn lanes(rgb @ [r, g, b]: Rgb) -> u64 {
    u64::from_le_bytes([r, 0, g, 0, b, 0, Screen::grey(rgb), 0])
}

/// For every CGB colour. A screen touches only a few lines of it.
fn colour_lanes(mask: u8) -> Box<[u64; COLOURS]> {
    let rgb = |colour| Screen::pixel_rgb(Screen::colour(colour)).map(|channel| channel & mask);
    let all: Vec<_> = (0..COLOURS as u16).map(rgb).map(lanes).collect();
    all.try_into().expect("there is one entry for each colour")
}

static WIDENED: LazyLock<Box<[u64; COLOURS]>> = LazyLock::new(|| colour_lanes(0xFF));
static SHIFTED: LazyLock<Box<[u64; COLOURS]>> = LazyLock::new(|| colour_lanes(0xF8));

/// A way to give the screen as plain bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RawFormat {
    pub channels: Channels,
    /// A factor that is not in [`DOWNSCALES`] counts as the next smaller one that is.
    pub downscale: u32,
    pub palette: Palette,
}

/// [`RawFormat::pixels`] in the usual colours.
pub fn pixels(screen: &Screen, channels: Channels, downscale: u32) -> Vec<u8> {
    RawFormat { channels, downscale, palette: Palette::default() }.pixels(screen)
}

impl RawFormat {
    fn side(&self) -> usize {
        1 << self.downscale.clamp(1, 8).ilog2()
    }

    /// The bytes of one picture.
    pub fn size(&self) -> usize {
        Screen::PIXELS / self.side().pow(2) * if self.channels == Channels::Rgb { 3 } else { 1 }
    }

    /// The screen row by row, each output pixel the rounded mean of a square.
    pub fn pixels(&self, screen: &Screen) -> Vec<u8> {
        let mut output = vec![0; self.size()];
        self.write(screen, &mut output);
        output
    }

    /// The same, into [`Self::size`] bytes.
    pub fn write(&self, screen: &Screen, output: &mut [u8]) {
        if self.channels == Channels::Rgb && self.side() == 1 {
            // Only a shade has its top bit set.
            let shades: u16 = screen.pixels.iter().map(|&it| u16::from_le_bytes(it) >> 15).sum();
            let mask = if self.palette.shifts { 0xF8 } else { 0xFF };
            match shades.into() {
                0 => return paint_colours(screen, mask, output),
                Screen::PIXELS => return paint_shades(screen, self.palette.shades, output),
                _ => {}
            }
        }
        let shades = self.palette.shades.map(lanes);
        let colours = if self.palette.shifts { &**SHIFTED } else { &**WIDENED };
        let lookup = |pixel: Pixel| {
            let value = usize::from(u16::from_le_bytes(pixel));
            *colours.get(value).unwrap_or_else(|| &shades[value & 3])
        };
        match self.channels {
            Channels::Rgb => self.shrink(screen, lookup, output, |[r, _, g, _, b, ..]| [r, g, b]),
            Channels::Grey => self.shrink(screen, lookup, output, |[.., grey, _]| [grey]),
        }
    }

    fn shrink<const N: usize>(
        &self,
        screen: &Screen,
        lookup: impl Fn(Pixel) -> u64,
        output: &mut [u8],
        pick: impl Fn([u8; 8]) -> [u8; N],
    ) {
        let output = output.as_chunks_mut().0;
        match self.side() {
            1 => box_filter::<1, N>(screen, lookup, output, pick),
            2 => box_filter::<2, N>(screen, lookup, output, pick),
            4 => box_filter::<4, N>(screen, lookup, output, pick),
            _ => box_filter::<8, N>(screen, lookup, output, pick),
        }
    }
}

/// A DMG's screen, with `N` bytes to a pixel, up to four. Each lookup gives four pixels.
pub fn paint_shades<const N: usize>(screen: &Screen, shades: [[u8; N]; 4], output: &mut [u8]) {
    let table: [[[u8; N]; 4]; 256] = from_fn(|index| from_fn(|at| shades[index >> (2 * at) & 3]));
    let quads = screen.pixels.as_flattened().as_chunks().0;
    for (output, &quad) in output.as_chunks_mut().0.as_chunks_mut().0.iter_mut().zip(quads) {
        // The product gathers the low two bits of each pixel in its top byte.
        let shades = u64::from_le_bytes(quad) & 0x0003_0003_0003_0003;
        *output = table[(shades.wrapping_mul(0x0100_0400_1000_4000) >> 56) as usize];
    }
}

/// A CGB's screen in RGB, four pixels at a time, so that no store is of single bytes.
fn paint_colours(screen: &Screen, mask: u8, output: &mut [u8]) {
    static WORDS: LazyLock<Box<[u32; COLOURS]>> = LazyLock::new(|| {
        let word = |[r, _, g, _, b, ..]: [u8; 8]| u32::from_le_bytes([r, g, b, 0]);
        Box::new(from_fn(|colour| word(WIDENED[colour].to_le_bytes())))
    });
    let (words, mask) = (&**WORDS, u64::from_le_bytes([mask; 8]));
    let quads = screen.pixels.as_chunks::<4>().0;
    for (output, quad) in output.as_chunks_mut::<12>().0.iter_mut().zip(quads) {
        let [a, b, c, d] =
            quad.map(|pixel| u64::from(words[usize::from(u16::from_le_bytes(pixel)) % COLOURS]));
        output[..8].copy_from_slice(&((a | b << 24 | c << 48) & mask).to_le_bytes());
        output[8..].copy_from_slice(&((c >> 16 | d << 8) & mask).to_le_bytes()[..4]);
    }
}

fn box_filter<const SIDE: usize, const N: usize>(
    screen: &Screen,
    lookup: impl Fn(Pixel) -> u64,
    output: &mut [[u8; N]],
    pick: impl Fn([u8; 8]) -> [u8; N],
) {
    let area = SIDE * SIDE;
    let half = area as u64 / 2 * 0x0001_0001_0001_0001;
    let rows: &[[Pixel; Screen::WIDTH]] = screen.pixels.as_chunks().0;
    let bands: &[[_; SIDE]] = rows.as_chunks().0;
    for (band, output) in bands.iter().zip(output.chunks_exact_mut(Screen::WIDTH / SIDE)) {
        for (x, output) in (0..Screen::WIDTH / SIDE).zip(output) {
            let mut sum = half;
            for row in band {
                for &pixel in &row[x * SIDE..][..SIDE] {
                    sum += lookup(pixel);
                }
            }
            // What one lane shifts into the next lands in that lane's unused high byte.
            *output = pick((sum >> area.ilog2()).to_le_bytes());
        }
    }
}
