//! What a caller wants back beside the result: pictures, reads and sound.

use framestep_gameboy::{Machine, SoundSink};
use framestep_media::{RawFormat, Tile};
use framestep_monitor::MachineMemory;
use framestep_session::{Sample, Session};
use framestep_symbols::{Reading, Variable};
use framestep_types::{Console, Region, Screen, game_seconds};

use crate::{Refusal, Result};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ImageSpec {
    #[default]
    None,
    Png {
        scale: u32,
    },
    Raw(RawFormat),
    ContactSheet,
}

#[derive(Default)]
pub(crate) struct Images {
    /// One for each sample, or none.
    pub each: Vec<Vec<u8>>,
    pub sheet: Vec<u8>,
}

impl ImageSpec {
    /// Of one sample's image.
    pub fn size(self) -> (u32, u32) {
        let (width, height) = (Screen::WIDTH as u32, Screen::HEIGHT as u32);
        match self {
            Self::Png { scale } => (width * scale, height * scale),
            Self::Raw(RawFormat { downscale, .. }) => (width / downscale, height / downscale),
            Self::None | Self::ContactSheet => (0, 0),
        }
    }

    /// About what one sample adds to a reply.
    pub fn bytes(self) -> u64 {
        const BUSY_PNG: u64 = 16 << 10;
        match self {
            Self::None => 0,
            Self::Png { scale } => BUSY_PNG * u64::from(scale),
            Self::Raw(format) => format.size() as u64,
            Self::ContactSheet => 2 * BUSY_PNG,
        }
    }

    pub fn is_png(self) -> bool {
        matches!(self, Self::Png { .. } | Self::ContactSheet)
    }

    pub fn render<'a>(self, shots: impl Iterator<Item = (&'a Sample, &'a Screen)>) -> Images {
        let mut images = Images::default();
        match self {
            Self::None => {}
            Self::Png { scale } => {
                images.each = shots.map(|(_, screen)| framestep_media::png(screen, scale)).collect()
            }
            Self::Raw(format) => {
                images.each = shots.map(|(_, screen)| format.pixels(screen)).collect()
            }
            Self::ContactSheet => {
                let tile = |(&Sample { frame, buttons, .. }, screen)| Tile {
                    screen,
                    frame,
                    buttons,
                    caption: None,
                };
                let tiles: Vec<_> = shots.map(tile).collect();
                if !tiles.is_empty() {
                    images.sheet = framestep_media::contact_sheet(&tiles).to_png();
                }
            }
        }
        images
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct MemoryRange {
    pub region: Region,
    pub bank: Option<u16>,
    pub offset: usize,
    pub length: usize,
}

impl MemoryRange {
    pub fn read(&self, machine: &Machine) -> Result<Vec<u8>> {
        framestep_monitor::read_memory(machine, self.region, self.bank, self.offset, self.length)
            .map_err(Refusal::invalid)
    }
}

#[derive(Default)]
pub(crate) struct Capture {
    pub samples: u32,
    pub image: ImageSpec,
    /// Each with the name by which it was asked for.
    pub variables: Vec<(String, Variable)>,
    pub memory: Vec<MemoryRange>,
    pub describe: Option<Describe>,
    /// Of the other console.
    pub partner: Option<Box<Capture>>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Describe {
    pub whole_map: bool,
    pub sees_memory: bool,
}

impl Capture {
    /// About what it adds to a reply.
    pub fn bytes(&self) -> u64 {
        let variables = self.variables.iter().map(|(_, variable)| 64 + 8 * variable.size());
        let reads: usize = variables.chain(self.memory.iter().map(|range| range.length)).sum();
        let description =
            self.describe.map_or(0, |it| if it.whole_map { 24 << 10 } else { 4 << 10 });
        let partner = self.partner.as_ref().map_or(0, |partner| partner.bytes());
        u64::from(self.samples) * self.image.bytes() + reads as u64 + description + partner
    }

    /// Refuses a read that cannot be made of that console, or of its partner.
    pub fn check(&self, session: &Session, console: Console) -> Result<()> {
        self.read_memory(session.side(console).machine())?;
        self.partner.as_ref().map_or(Ok(()), |partner| partner.check(session, console.other()))
    }

    pub fn read_variables(&self, machine: &Machine) -> Vec<Reading> {
        let memory = MachineMemory::of(machine);
        self.variables
            .iter()
            .map(|(name, variable)| Reading { name: name.clone(), ..variable.read(&memory) })
            .collect()
    }

    pub fn read_memory(&self, machine: &Machine) -> Result<Vec<Vec<u8>>> {
        self.memory.iter().map(|range| range.read(machine)).collect()
    }
}

/// In stereo, at 16 bits.
pub(crate) fn sound_bytes(frames: u64) -> u64 {
    (game_seconds(frames) * f64::from(SoundSink::RATE)) as u64 * 4
}
