use std::sync::LazyLock;

use framestep_types::{Pixel, Screen};

/// The factors that divide both sides of the screen and that [`pixels`] takes.
pub const DOWNSCALES: [u32; 4] = [1, 2, 4, 8];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channels {
    /// Three bytes a pixel.
    Rgb,
    /// One byte a pixel, as [`Screen::to_grey`].
    Grey,
}

const VALUES: usize = 1 << 16;

/// For every pixel value: red, green, blue and grey in 16-bit lanes, so that one addition sums all
/// four. A screen touches only a few lines of it.
static LANES: LazyLock<Box<[u64; VALUES]>> = LazyLock::new(|| {
    let mut lanes = Vec::with_capacity(VALUES);
    let mut screen = Screen::filled([0; 2]);
    for first in (0..VALUES).step_by(Screen::PIXELS) {
        for (value, pixel) in (first..).zip(screen.pixels.iter_mut()) {
            *pixel = (value as u16).to_le_bytes();
        }
        lanes.extend(screen.pixels.iter().zip(screen.to_grey()).map(|(&pixel, grey)| {
            let [r, g, b] = Screen::pixel_rgb(pixel);
            u64::from_le_bytes([r, 0, g, 0, b, 0, grey, 0])
        }));
    }
    lanes.truncate(VALUES);
    lanes.try_into().expect("there is one entry for each value")
});

/// The screen row by row, each output pixel the rounded mean of a `downscale` square. A factor that is
/// not in [`DOWNSCALES`] counts as the next smaller one that is.
pub fn pixels(screen: &Screen, channels: Channels, downscale: u32) -> Vec<u8> {
    match channels {
        Channels::Rgb => by_factor(screen, downscale, |[r, _, g, _, b, ..]| [r, g, b]),
        Channels::Grey => by_factor(screen, downscale, |[.., grey, _]| [grey]),
    }
}

fn by_factor<const N: usize>(
    screen: &Screen,
    downscale: u32,
    pick: impl Fn([u8; 8]) -> [u8; N],
) -> Vec<u8> {
    match downscale {
        ..2 => box_filter::<1, N>(screen, pick),
        2..4 => box_filter::<2, N>(screen, pick),
        4..8 => box_filter::<4, N>(screen, pick),
        _ => box_filter::<8, N>(screen, pick),
    }
}

fn box_filter<const SIDE: usize, const N: usize>(
    screen: &Screen,
    pick: impl Fn([u8; 8]) -> [u8; N],
) -> Vec<u8> {
    let lanes = &**LANES;
    let area = SIDE * SIDE;
    let half = area as u64 / 2 * 0x0001_0001_0001_0001;
    let mut output = vec![[0; N]; Screen::PIXELS / area];
    let rows: &[[Pixel; Screen::WIDTH]] = screen.pixels.as_chunks().0;
    let bands: &[[_; SIDE]] = rows.as_chunks().0;
    for (band, output) in bands.iter().zip(output.chunks_exact_mut(Screen::WIDTH / SIDE)) {
        for (x, output) in (0..Screen::WIDTH / SIDE).zip(output) {
            let mut sum = half;
            for row in band {
                for &pixel in &row[x * SIDE..][..SIDE] {
                    sum += lanes[usize::from(u16::from_le_bytes(pixel))];
                }
            }
            // What one lane shifts into the next lands in that lane's unused high byte.
            *output = pick((sum >> area.ilog2()).to_le_bytes());
        }
    }
    output.into_flattened()
}
