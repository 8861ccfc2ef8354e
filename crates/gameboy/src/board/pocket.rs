//! The Analogue Pocket's own kind of game, as GBDK and GB Studio build it: LCDC is at FF4E, and
//! its bits and STAT's are in reverse order. Only the CPU sees that, so tools need not know.

/// The Game Boy's register behind one of the Pocket's, and how a value turns into the other's.
#[cold]
pub(super) fn translate(register: u8) -> (u8, fn(u8) -> u8) {
    match register {
        0x4E => (0x40, u8::reverse_bits),
        0x41 => (0x41, u8::reverse_bits),
        0x40 => (0x4E, std::convert::identity),
        _ => (register, std::convert::identity),
    }
}
