//! The hardware's and the CPU's registers, whose names need no symbol file.

use framestep_types::Registers;

#[rustfmt::skip]
pub(crate) const REGISTERS: [(&str, u8); 58] = [
    ("P1", 0x00), ("JOYP", 0x00), ("SB", 0x01), ("SC", 0x02), ("DIV", 0x04), ("TIMA", 0x05),
    ("TMA", 0x06), ("TAC", 0x07), ("IF", 0x0F), ("NR10", 0x10), ("NR11", 0x11), ("NR12", 0x12),
    ("NR13", 0x13), ("NR14", 0x14), ("NR21", 0x16), ("NR22", 0x17), ("NR23", 0x18), ("NR24", 0x19),
    ("NR30", 0x1A), ("NR31", 0x1B), ("NR32", 0x1C), ("NR33", 0x1D), ("NR34", 0x1E), ("NR41", 0x20),
    ("NR42", 0x21), ("NR43", 0x22), ("NR44", 0x23), ("NR50", 0x24), ("NR51", 0x25), ("NR52", 0x26),
    ("LCDC", 0x40), ("STAT", 0x41), ("SCY", 0x42), ("SCX", 0x43), ("LY", 0x44), ("LYC", 0x45),
    ("DMA", 0x46), ("BGP", 0x47), ("OBP0", 0x48), ("OBP1", 0x49), ("WY", 0x4A), ("WX", 0x4B),
    ("KEY1", 0x4D), ("VBK", 0x4F), ("HDMA1", 0x51), ("HDMA2", 0x52), ("HDMA3", 0x53),
    ("HDMA4", 0x54), ("HDMA5", 0x55), ("RP", 0x56), ("BCPS", 0x68), ("BCPD", 0x69), ("OCPS", 0x6A),
    ("OCPD", 0x6B), ("SVBK", 0x70), ("PCM12", 0x76), ("PCM34", 0x77), ("IE", 0xFF),
];

/// Takes the spellings of the manuals (`LCDC`), of RGBDS (`rLCDC`) and of GBDK (`LCDC_REG`).
pub(crate) fn register_address(name: &str) -> Option<u16> {
    let name = name.strip_prefix('r').or(name.strip_suffix("_REG")).unwrap_or(name);
    REGISTERS.iter().find(|(known, _)| *known == name).map(|&(_, low)| 0xFF00 | u16::from(low))
}

/// The I/O register at an address, such as `LCDC`.
pub fn register_name(address: u16) -> Option<&'static str> {
    let offset = u8::try_from(address.checked_sub(0xFF00)?).ok()?;
    REGISTERS.iter().find(|&&(_, known)| known == offset).map(|&(name, _)| name)
}

/// `cpu.a`, `cpu.hl` and the like.
pub(crate) fn cpu_register(name: &str) -> Option<fn(Registers) -> u16> {
    Some(match name.strip_prefix("cpu.")?.to_ascii_lowercase().as_str() {
        "a" => |r| r.a.into(),
        "f" => |r| r.f.into(),
        "b" => |r| r.b.into(),
        "c" => |r| r.c.into(),
        "d" => |r| r.d.into(),
        "e" => |r| r.e.into(),
        "h" => |r| r.h.into(),
        "l" => |r| r.l.into(),
        "af" => |r| u16::from_be_bytes([r.a, r.f]),
        "bc" => |r| u16::from_be_bytes([r.b, r.c]),
        "de" => |r| u16::from_be_bytes([r.d, r.e]),
        "hl" => |r| u16::from_be_bytes([r.h, r.l]),
        "sp" => |r| r.sp,
        "pc" => |r| r.pc,
        _ => return None,
    })
}
