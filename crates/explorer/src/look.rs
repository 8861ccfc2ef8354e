//! Where the player is, as far as the screen tells.

use std::{
    cmp::Reverse,
    hash::{DefaultHasher, Hash, Hasher},
};

use framestep_gameboy::Machine;
use framestep_monitor::{MachineMemory, tile_map};
use framestep_symbols::{Symbols, Variable};
use framestep_types::Region;

pub(crate) const SKETCH_BYTES: usize = 512;
/// Positions this close are one place.
const PLACE_PIXELS: i64 = 16;
/// Two sketches are of one screen if they share this many hundredths of their tiles.
const SAME_SCREEN_PERCENT: u32 = 30;

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// How much of each drawing of a tile is on the screen, wherever it is.
#[derive(Clone, PartialEq)]
pub(crate) struct Sketch(pub [u8; SKETCH_BYTES]);

impl Sketch {
    pub fn resembles(&self, other: &Self) -> bool {
        let pairs = || self.0.iter().zip(&other.0);
        let shared: u32 = pairs().map(|(&a, &b)| u32::from(a.min(b))).sum();
        let either: u32 = pairs().map(|(&a, &b)| u32::from(a.max(b))).sum();
        100 * shared >= SAME_SCREEN_PERCENT * either
    }

    /// Its two commonest drawings, which a small scroll or another score does not change.
    pub fn backdrop(&self) -> [usize; 2] {
        let mut drawings = Vec::from_iter(0..SKETCH_BYTES);
        drawings.sort_by_key(|&drawing| Reverse(self.0[drawing]));
        [drawings[0].min(drawings[1]), drawings[0].max(drawings[1])]
    }
}

pub(crate) struct Look {
    pub sketch: Sketch,
    pub position: (i64, i64),
    /// Two looks with the same key show the same tiles, with the player in the same place.
    pub key: u64,
    /// A hash of how the tiles are drawn.
    drawings: u64,
    /// The tile over which each object on the screen is.
    objects: Vec<(u8, u8)>,
}

impl Look {
    /// A hash of each thing that it shows and the other does not.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u64> + 'a {
        let objects = self.objects.iter().filter(|object| !other.objects.contains(object));
        objects.map(hash).chain((self.drawings != other.drawings).then_some(self.drawings))
    }
}

/// Takes looks at one game.
pub(crate) struct Eye {
    player: Option<[Variable; 2]>,
}

impl Eye {
    pub fn new(symbols: &Symbols) -> Self {
        let [x, y] = ["player.x", "player.y"].map(|name| symbols.variable(name).ok());
        Self { player: x.zip(y).filter(|_| symbols.is_gb_studio()).map(Into::into) }
    }

    pub fn look(&self, machine: &Machine) -> Look {
        let map = tile_map(machine);
        let view = machine.view();
        let [vram, _] = view.memory(Region::Vram);
        let (drawings, _) = vram.as_chunks::<16>();
        let mut counts = [0u16; SKETCH_BYTES];
        let (mut key, mut drawn) = (0u64, 0u64);
        for (row, tiles) in map.tiles.iter().enumerate() {
            for column in 0..tiles.len() {
                let index = map.drawing_index(row, column);
                let drawing = mix(u128::from_le_bytes(drawings[index]));
                counts[drawing % SKETCH_BYTES] += 1;
                drawn = drawn.wrapping_mul(31).wrapping_add(drawing as u64);
                key = key.wrapping_mul(31).wrapping_add(index as u64);
            }
        }
        let objects = view.oam().chunks(4).map(|object| (object[1], object[0]));
        let mut shown = objects.filter(|(x, y)| (1..168).contains(x) && (1..160).contains(y));
        let objects = shown.clone().map(|(x, y)| (x / 8, y / 8)).collect();
        let (x, y) = self.player(machine).unwrap_or_else(|| {
            // Most games give the player their first object.
            let (x, y) = shown.next().unwrap_or_default();
            (x.wrapping_add(map.scroll_x).into(), y.wrapping_add(map.scroll_y).into())
        });
        let position = (x / PLACE_PIXELS, y / PLACE_PIXELS);
        // By its root, an empty sky counts for more than a letter, but not for all.
        let sketch = Sketch(counts.map(|count| f32::from(count).sqrt() as u8));
        Look { sketch, position, key: hash((key, position)), drawings: drawn, objects }
    }

    fn player(&self, machine: &Machine) -> Option<(i64, i64)> {
        let read = |variable: &Variable| variable.value(&MachineMemory::of(machine));
        let [x, y] = self.player.as_ref()?;
        Some((read(x)?.as_i64(), read(y)?.as_i64()))
    }
}

/// A quicker hash, since every tile on the screen takes one.
fn mix(drawing: u128) -> usize {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let low = (drawing as u64).wrapping_mul(ODD).rotate_left(29);
    ((low ^ (drawing >> 64) as u64).wrapping_mul(ODD) >> 48) as usize
}

/// The looks that some play has kept to.
#[derive(Debug, Clone, Default)]
pub(crate) struct Confines(pub Vec<u64>);

impl Confines {
    /// Enough for a pit to jump about in, and a pause menu.
    const MOST: usize = 24;

    /// Those of play that has got away already.
    pub fn unbounded() -> Self {
        Self(vec![0; Self::MOST + 1])
    }

    /// Gives whether the look is new. Once the play is not confined, all are.
    pub fn add(&mut self, look: &Look) -> bool {
        let is_new = !self.holds() || !self.0.contains(&look.key);
        if is_new && self.holds() {
            self.0.push(look.key);
        }
        is_new
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().any(|key| other.0.contains(key))
    }

    /// One more look may be a frame of an animation.
    pub fn is_as_tight_as(&self, earlier: &Self) -> bool {
        self.0.len() <= earlier.0.len() + 1
    }

    pub fn holds(&self) -> bool {
        self.0.len() <= Self::MOST
    }
}
