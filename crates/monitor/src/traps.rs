//! Knows the places where games stop themselves: crash handlers and failed asserts.

use framestep_gameboy::View;
use framestep_symbols::Symbols;
use framestep_types::Location;

use crate::ErrorKind;

const DI: u8 = 0xF3;
const JP: u8 = 0xC3;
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

/// What it means that the game loops for ever at `at`, if more than a hang.
pub(crate) fn kind_of_loop(view: View, at: Location, symbols: &Symbols) -> Option<ErrorKind> {
    let is_followed_by = |text: &[u8], reach: u16| {
        let addresses = at.address..at.address.saturating_add(reach);
        let bytes: Vec<_> =
            addresses.map(|address| view.peek(Location { address, ..at })).collect();
        bytes.windows(text.len()).any(|window| window == text)
    };
    let function = symbols.code_at(at, view.rom_bytes()).map(|place| place.function());
    if matches!(function, Some("__assert" | "___assert"))
        || is_followed_by(ASSERT_TEXT, ASSERT_TEXT_REACH)
    {
        Some(ErrorKind::Assert)
    } else {
        let is_in_trap = (0x38..0x3B).contains(&at.address) && rst38_is_trap(view.rom_bytes());
        (is_in_trap || is_followed_by(PANIC_TEXT, PANIC_TEXT_REACH))
            .then_some(ErrorKind::CrashScreen)
    }
}
