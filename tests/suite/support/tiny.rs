//! Tiny ROMs in machine code. Each runs a set-up once, and then a body at every VBlank, so the
//! first body runs in frame 2.

use framestep_client::{Boot, SymbolFile};

const SETUP: usize = 0x180;
pub const BODY: usize = 0x200;
/// Bank 0 of cartridge RAM, which is all there is.
pub const SAVE_BYTES: usize = 8 << 10;

pub const SYMBOLS: &str = "\
00:0150 main
00:0180 setup
00:0200 body
00:c000 count
00:c001 held
00:c000 clock_seconds
00:c001 clock_minutes
00:c002 clock_hours
00:c003 clock_days
00:a000 boots
";

const RET: u8 = 0xC9;
/// `ld hl,count; inc (hl)`
const COUNT: [u8; 4] = [0x21, 0x00, 0xC0, 0x34];

#[rustfmt::skip]
const MAIN: [u8; 28] = [
    0xF3, 0x31, 0xFE, 0xFF,                   // di; ld sp,$FFFE
    0xAF, 0x21, 0x00, 0xC0, 0x22, 0x22,       // clear count and held
    0xCD, 0x80, 0x01,                         // call setup
    0x3E, 0x01, 0xE0, 0xFF,                   // wake on VBlank
    0xAF, 0xE0, 0x0F, 0x76, 0x00,             // clear IF; halt; nop
    0xCD, 0x00, 0x02,                         // call body
    0xC3, 0x61, 0x01,                         // back to the halt
];

/// A 32 KiB cartridge with no mapper. It has no logo, which earns it a warning.
pub fn rom(setup: &[u8], body: &[u8]) -> Vec<u8> {
    let mut rom = vec![0; 32 << 10];
    let parts: [(usize, &[u8]); 5] = [
        (0x100, &[0x00, 0xC3, 0x50, 0x01]),
        (0x134, b"TINY"),
        (0x150, &MAIN),
        (SETUP, &[setup, &[RET]].concat()),
        (BODY, &[body, &[RET]].concat()),
    ];
    for (address, bytes) in parts {
        rom[address..][..bytes.len()].copy_from_slice(bytes);
    }
    with_header(rom, &[])
}

/// Sets bytes of the header, and makes both checksums right.
pub fn with_header(mut rom: Vec<u8>, bytes: &[(usize, u8)]) -> Vec<u8> {
    for &(address, byte) in bytes {
        rom[address] = byte;
    }
    rom[0x14D] = rom[0x134..0x14D].iter().fold(0, |sum: u8, byte| sum.wrapping_add(!byte));
    rom[0x14E..0x150].fill(0);
    let sum = rom.iter().fold(0, |sum: u16, &byte| sum.wrapping_add(byte.into()));
    rom[0x14E..0x150].copy_from_slice(&sum.to_be_bytes());
    rom
}

/// At frame 0, with [`SYMBOLS`].
pub fn boot(rom: Vec<u8>) -> Boot {
    Boot::new(rom).initial_frames(0).symbols(SymbolFile::new("tiny.sym", SYMBOLS))
}

/// Adds one to `count` each frame and makes it the palette, so the picture changes. It never reads the pad.
pub fn ticker() -> Vec<u8> {
    rom(&[], &[&COUNT[..], &[0x7E, 0xE0, 0x47]].concat())
}

#[rustfmt::skip]
const COUNT_TAPS: &[u8] = &[
    0x3E, 0x10, 0xE0, 0x00, 0xF0, 0x00, 0xF0, 0x00, // read the action buttons
    0x2F, 0xE6, 0x01, 0x47,                         // b = A is down
    0xFA, 0x01, 0xC0, 0x2F, 0xA0,                   // a = b and not held
    0x21, 0x00, 0xC0, 0x86, 0x22, 0x70,             // count += a; held = b
];

/// Counts presses of A in `count`.
pub fn tap_counter() -> Vec<u8> {
    rom(&[], COUNT_TAPS)
}

/// A [`tap_counter`] that locks the CPU when `count` becomes 3.
pub fn dies_on_third_tap() -> Vec<u8> {
    rom(&[], &[COUNT_TAPS, &[0xFE, 3, 0xC0, 0xD3]].concat())
}

/// Where [`on_tenth_count`] puts its code.
pub const TENTH_COUNT_CODE: u32 = BODY as u32 + 10;

/// A [`ticker`] that also runs `code` when `count` becomes 10, which is in frame 11.
pub fn on_tenth_count(code: &[u8]) -> Vec<u8> {
    rom(&[], &[&COUNT[..], &[0x7E, 0xE0, 0x47, 0xFE, 10, 0xC0], code].concat())
}

/// The code that sends a debug message.
pub fn message(text: &str) -> Vec<u8> {
    [&[0x52, 0x18, text.len() as u8 + 4, 0x64, 0x64, 0x00, 0x00], text.as_bytes()].concat()
}

/// Runs `code` that many times, counting down in B.
pub fn repeated(times: u8, code: &[u8]) -> Vec<u8> {
    [&[0x06, times], code, &[0x05, 0x20, (-3 - code.len() as i8) as u8]].concat()
}

/// A [`ticker`] that jumps to empty ROM at 3F00 in frame 11, and so into a loop on `rst $38`.
pub fn crashing() -> Vec<u8> {
    let mut rom = on_tenth_count(&[0xC3, 0x00, 0x3F]);
    rom[..0x100].fill(0xFF);
    rom[0x300..].fill(0xFF);
    with_header(rom, &[])
}

/// Runs `code` again and again, and never halts.
pub fn for_ever(code: &[u8]) -> Vec<u8> {
    rom(&[code, &[0xC3, SETUP as u8, (SETUP >> 8) as u8]].concat(), &[])
}

/// Keeps the CPU busy, so that a long step takes many seconds.
pub fn busy() -> Vec<u8> {
    for_ever(&COUNT)
}

/// Always in the middle of an OAM DMA and of a note, with the LCD off every few frames.
#[rustfmt::skip]
pub fn restless() -> Vec<u8> {
    for_ever(&[
        0x3E, 0x80, 0xE0, 0x46,                         // DMA from VRAM
        0x03, 0x78, 0xE6, 0x10, 0xCB, 0x37, 0x0F,       // inc bc; a = bit 12 of it, as bit 7
        0xF6, 0x11, 0xE0, 0x40,                         // which switches the LCD
        0x78, 0xE0, 0x47, 0xE0, 0x13,                   // b is the palette and the pitch
        0x79, 0xB7, 0x20, 0x08,                         // each time c wraps,
        0x3E, 0xF1, 0xE0, 0x12, 0x3E, 0x86, 0xE0, 0x14, // begin a fading note
    ])
}

/// Shows the window layer, with a dark line in its first tile.
#[rustfmt::skip]
pub fn window() -> Vec<u8> {
    rom(
        &[0x3E, 40, 0xE0, 0x4A, 0xE0, 0x4B, 0x3E, 0xF1, 0xE0, 0x40], // WY, WX, LCDC
        &[0x3E, 0xFF, 0xEA, 0xF0, 0x8F, 0xEA, 0x00, 0x9C],           // fill a row of tile FF, and show it
    )
}

/// MBC3 with a battery and a clock. It adds one to `boots` at power-on, and copies the clock to the
/// `clock_` variables each frame.
pub fn clock() -> Vec<u8> {
    let count_boot = [0x3E, 0x0A, 0xEA, 0x00, 0x00, 0x21, 0x00, 0xA0, 0x34];
    let latch = [0xAF, 0xEA, 0x00, 0x60, 0x3C, 0xEA, 0x00, 0x60];
    let copy =
        |register| [0x3E, 8 + register, 0xEA, 0x00, 0x40, 0xFA, 0x00, 0xA0, 0xEA, register, 0xC0];
    let body: Vec<u8> = latch.into_iter().chain((0..4).flat_map(copy)).collect();
    with_header(rom(&count_boot, &body), &[(0x147, 0x10), (0x149, 2)])
}

/// MBC5 with 8 MiB of bytes that do not compress.
pub fn largest() -> Vec<u8> {
    let mut rom = ticker();
    let noise = std::iter::successors(Some(1u32), |x| {
        Some(x.wrapping_mul(1_664_525).wrapping_add(1_013_904_223))
    });
    rom.extend(noise.map(|x| (x >> 24) as u8).take((8 << 20) - rom.len()));
    with_header(rom, &[(0x147, 0x19), (0x148, 8)])
}

/// The code that writes `value` to `address`.
pub fn store(address: u16, value: u8) -> Vec<u8> {
    [&[0x3E, value, 0xEA][..], &address.to_le_bytes()].concat()
}

/// An MBC7 that keeps the low byte of the accelerometer's X in `count`. That is D0 while level.
pub fn spirit_level() -> Vec<u8> {
    let setup = [store(0x0000, 0x0A), store(0x4000, 0x40)].concat();
    let copy = vec![0xFA, 0x20, 0xA0, 0xEA, 0x00, 0xC0];
    let body = [store(0xA000, 0x55), store(0xA010, 0xAA), copy].concat();
    with_header(rom(&setup, &body), &[(0x147, 0x22)])
}
