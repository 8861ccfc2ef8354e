//! How deep the stack goes, with no symbol to say where it starts.

use serde::{Deserialize, Serialize};

/// A push this far from all earlier ones means that the game has moved its stack.
const MOVE_BYTES: u16 = 1024;

/// The values that pushes have left in SP. All zero before the first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Stack {
    /// The lowest since the last regular sample.
    low: u16,
    /// How many addresses lie from `low` to the highest ever.
    span: u16,
    lowest_ever: u16,
}

impl Stack {
    /// Most pushes land where others have, and need no further look.
    #[inline(always)]
    pub fn covers(&self, sp: u16) -> bool {
        sp.wrapping_sub(self.low) < self.span
    }

    #[inline(always)]
    pub fn extend(&mut self, sp: u16) {
        let high = self.high();
        let near = self.lowest_ever.saturating_sub(MOVE_BYTES)..=high.saturating_add(MOVE_BYTES);
        *self = if self.span > 0 && near.contains(&sp) {
            let low = self.low.min(sp);
            Self {
                low,
                span: (high.max(sp) - low).saturating_add(1),
                lowest_ever: self.lowest_ever.min(sp),
            }
        } else {
            Self { low: sp, span: 1, lowest_ever: sp }
        };
    }

    pub fn depth(&self) -> u32 {
        if self.span == 0 { 0 } else { u32::from(self.span) + 1 }
    }

    pub fn forget_depth(&mut self) {
        (self.low, self.span) = (self.high(), self.span.min(1));
    }

    #[inline(always)]
    fn high(&self) -> u16 {
        self.low.saturating_add(self.span.saturating_sub(1))
    }
}
