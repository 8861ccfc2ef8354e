//! Knows the places where games stop themselves: crash handlers and failed asserts.

use framestep_gameboy::View;
use framestep_symbols::Symbols;
use framestep_types::Location;

const DI: u8 = 0xF3;
const JP: u8 = 0xC3;
const JUMP_TO_SELF: [u8; 2] = [0x18, 0xFE];
/// SDCC puts a function's strings right after its code, here after the endless loop.
const ASSERT_TEXT: &[u8] = b"Assert(";
const ASSERT_TEXT_REACH: u16 = 24;
const PANIC_TEXT: &[u8] = b"KERNEL PANIC";
const PANIC_TEXT_REACH: u16 = 512;

/// Where the crash handler of GBDK and GB Studio begins. Their `rst $38` jumps to it, and so does a
/// call through a null pointer.
pub fn crash_handler(rom: &[u8]) -> Option<u16> {
    match (rom.get(..3)?, rom.get(0x38..0x3C)?) {
        ([0x00, 0x00, 0xFF | JP], &[DI, JP, low, high]) => Some(u16::from_le_bytes([low, high])),
        _ => None,
    }
}

/// Whether `rst $38`, which is what empty ROM reads as, leads to a crash handler or to a loop that
/// stands in for one.
pub fn rst38_is_trap(rom: &[u8]) -> bool {
    matches!(rom.get(0x38..), Some([0x18, 0xFE, ..] | [DI, 0x18, 0xFE, ..]))
        || crash_handler(rom).is_some()
}

/// Whether the CPU stands in the endless loop with which GBDK's `assert` ends.
#[inline]
pub(crate) fn is_at_failed_assert(view: View, symbols: &Symbols) -> bool {
    let at = view.location();
    let is_in_assert = || {
        let function = symbols.code_at(at, view.rom_bytes()).map(|place| place.function());
        matches!(function, Some("__assert" | "___assert"))
            || is_followed_by(view, at, ASSERT_TEXT, ASSERT_TEXT_REACH)
    };
    let [jr, back] = JUMP_TO_SELF;
    view.peek_mapped(at.address) == jr
        && view.peek_mapped(at.address.wrapping_add(1)) == back
        && is_in_assert()
}

/// Whether an endless loop at `at` is that of a crash handler.
pub(crate) fn is_crash_screen(view: View, at: Location) -> bool {
    (0x38..0x3B).contains(&at.address) && rst38_is_trap(view.rom_bytes())
        || is_followed_by(view, at, PANIC_TEXT, PANIC_TEXT_REACH)
}

fn is_followed_by(view: View, at: Location, text: &[u8], reach: u16) -> bool {
    let holds_text = |start: u16| {
        (0..).zip(text).all(|(offset, &letter)| {
            view.peek(Location { address: start.wrapping_add(offset), ..at }) == letter
        })
    };
    (at.address..at.address.saturating_add(reach)).any(holds_text)
}
