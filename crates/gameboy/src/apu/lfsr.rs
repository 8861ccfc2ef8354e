//! The cycles of the noise channel's shift register, as tables, so that many shifts cost one lookup.

use std::sync::LazyLock;

/// Every state of a register but all ones, which never changes.
pub(super) struct Cycle {
    states: Vec<u16>,
    /// The place of each state among those.
    places: Vec<u16>,
    /// How many of the states before each place have a high output, and then how many of all.
    pub highs: Vec<u16>,
}

pub(super) static LONG: LazyLock<Cycle> = LazyLock::new(|| Cycle::of(15));
/// The low seven bits are all that matter to the short register's output.
pub(super) static SHORT: LazyLock<Cycle> = LazyLock::new(|| Cycle::of(7));

/// One shift of a register of `bits` bits.
pub(super) fn shift(state: u16, bits: u32) -> u16 {
    state >> 1 | (!(state ^ state >> 1) & 1) << (bits - 1)
}

impl Cycle {
    fn of(bits: u32) -> Self {
        let all = std::iter::successors(Some(0), |&state| Some(shift(state, bits)));
        let states: Vec<u16> = all.take((1 << bits) - 1).collect();
        let (mut places, mut highs) = (vec![0; states.len()], vec![0]);
        for (place, &state) in states.iter().enumerate() {
            places[usize::from(state)] = place as u16;
            highs.push(highs[place] + (state & 1));
        }
        Self { states, places, highs }
    }

    /// Where the register's own bits of `state` are in the cycle.
    pub fn place(&self, state: u16) -> Option<usize> {
        self.places.get(usize::from(state) & self.states.len()).map(|&place| place.into())
    }

    /// The register's own bits after so many shifts.
    pub fn after(&self, state: u16, shifts: u32) -> u16 {
        let moved = |place| self.states[(place + shifts as usize) % self.states.len()];
        self.place(state).map_or(self.states.len() as u16, moved)
    }
}
