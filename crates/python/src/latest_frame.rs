//! The latest frame as PyBoy shows it: in RGBA, and as each line's scroll position.

use framestep_gameboy::{Probe, View, Write};
use framestep_media::paint_shades;
use framestep_session::Handheld;
use framestep_types::Screen;
use pyo3::FromPyObject;

const OPAQUE: u32 = 0xFF << 24;
/// SCX, SCY, WX and WY.
const POSITION_REGISTERS: [u16; 4] = [0xFF43, 0xFF42, 0xFF4B, 0xFF4A];

/// Colours are little-endian RGBA.
#[derive(FromPyObject)]
pub enum Colours {
    /// A DMG's four.
    Shades([u32; 4]),
    /// A CGB's, with these 15-bit colours replaced.
    Shifted(Vec<(u16, u32)>),
}

impl Colours {
    pub fn paint(&self, screen: &Screen, rgba: &mut [u8]) {
        let shifted = |pixel: u32| {
            OPAQUE | (pixel & 0x1F) << 3 | (pixel & 0x3E0) << 6 | (pixel & 0x7C00) << 9
        };
        match self {
            Self::Shades(shades) => paint_shades(screen, shades.map(u32::to_le_bytes), rgba),
            Self::Shifted(replaced) if replaced.is_empty() => fill(screen, rgba, shifted),
            Self::Shifted(replaced) => fill(screen, rgba, |pixel| {
                let found = replaced.iter().find(|&&(colour, _)| u32::from(colour) == pixel);
                found.map_or_else(|| shifted(pixel), |&(_, rgba)| rgba)
            }),
        }
    }
}

fn fill(screen: &Screen, rgba: &mut [u8], colour: impl Fn(u32) -> u32) {
    for (output, &pixel) in rgba.as_chunks_mut().0.iter_mut().zip(screen.pixels.iter()) {
        *output = colour(u16::from_le_bytes(pixel).into()).to_le_bytes();
    }
}

struct Positions(Vec<[u8; 4]>);

impl Probe for Positions {
    fn write(&mut self, view: &View, write: Write) {
        if let Some(index) = POSITION_REGISTERS.iter().position(|&at| at == write.address) {
            // PyBoy draws a line as its HBlank begins.
            let first = usize::from(view.ppu_line()) + usize::from(view.ppu_mode() == 0);
            self.0.iter_mut().skip(first).for_each(|line| line[index] = write.value);
        }
    }
}

/// Found by playing the frame again.
pub fn line_positions(handheld: &Handheld) -> Vec<[u8; 4]> {
    let mut twin = handheld.latest_frame();
    let start = twin.as_ref().unwrap_or(handheld.machine());
    let first = POSITION_REGISTERS.map(|address| start.peek_mapped(address));
    let mut positions = Positions(vec![first; Screen::HEIGHT]);
    twin.iter_mut().for_each(|twin| twin.run_traced_frame(false, &mut positions));
    positions.0
}
