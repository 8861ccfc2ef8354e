//! Cartridge images and what their headers say.

use std::fmt;

use framestep_types::{ContentHash, Model};

pub const MAX_ROM_BYTES: usize = 8 << 20;
pub(crate) const BANK: usize = 0x4000;
pub(crate) const LOGO: std::ops::Range<usize> = 0x104..0x134;
const POCKET_LOGO_START: [u8; 4] = [0x01, 0x10, 0xCE, 0xEF];
const CARTRIDGE_TYPE: usize = 0x147;
const HEADER_END: usize = 0x150;
const LOGO_SHA256: &str = "daf4cabdc852baa0291849203f0b41fd0b4ecd58e0d7aff4a509f5de4d7f9a2e";

/// Why a file cannot be run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RomError {
    #[error("the ROM is empty")]
    Empty,
    #[error("the ROM is {size} bytes, too short to hold a cartridge header ({HEADER_END} bytes)")]
    TooShort { size: usize },
    #[error("the ROM is {size} bytes, over the limit of {MAX_ROM_BYTES} (8 MiB)")]
    TooLarge { size: usize },
    #[error("this is not a Game Boy ROM: it looks like {looks_like}")]
    NotARom { looks_like: &'static str },
    #[error(
        "the cartridge's mapper, {mapper} (type {cartridge_type:#04X}), is not supported; \
         the supported ones are none, MBC1, MBC2, MBC3, MBC5, MBC6, MBC7, MMM01, HuC1, HuC3 \
         and the Pocket Camera"
    )]
    UnsupportedMapper { mapper: String, cartridge_type: u8 },
}

/// Which consoles the header says the game is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColourMode {
    DmgOnly,
    Compatible,
    CgbOnly,
}

/// What a ROM's header says, and whether the file agrees.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RomInfo {
    pub size: usize,
    pub sha256: ContentHash,
    /// Printable ASCII only.
    pub title: String,
    pub colour: ColourMode,
    pub cartridge_type: u8,
    pub mapper: String,
    pub supported: bool,
    pub has_battery: bool,
    pub has_clock: bool,
    /// `None` when the header's code is not a known one.
    pub declared_rom_size: Option<usize>,
    pub declared_ram_size: Option<usize>,
    pub logo_valid: bool,
    pub header_checksum_valid: bool,
    pub global_checksum_valid: bool,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum MapperKind {
    None,
    Mbc1 { is_multicart: bool },
    Mbc2,
    Mbc3,
    Mbc5 { has_motor: bool },
    Mbc6,
    Mbc7,
    Mmm01 { menu_is_first: bool },
    Huc1,
    Huc3,
    Camera,
}

/// An MMM01 starts in the last 32 KiB, so the header that counts is there.
fn header_of(bytes: &[u8]) -> &[u8] {
    let menu = &bytes[bytes.len().saturating_sub(2 * BANK)..];
    if matches!(menu.get(CARTRIDGE_TYPE), Some(0x0B..=0x0D)) && has_logo(menu) {
        menu
    } else {
        bytes
    }
}

fn mapper_of(bytes: &[u8]) -> (&'static str, Option<MapperKind>) {
    let header = header_of(bytes);
    let (name, kind) = match header[CARTRIDGE_TYPE] {
        0x00 | 0x08 | 0x09 => ("none", MapperKind::None),
        0x01..=0x03 => {
            // Four games of 256 KiB, each with its own header.
            let is_multicart = bytes.len() == 64 * BANK && has_logo(&bytes[16 * BANK..]);
            ("MBC1", MapperKind::Mbc1 { is_multicart })
        }
        0x05 | 0x06 => ("MBC2", MapperKind::Mbc2),
        0x0B..=0x0D => ("MMM01", MapperKind::Mmm01 { menu_is_first: header.len() > 2 * BANK }),
        0x0F..=0x13 => ("MBC3", MapperKind::Mbc3),
        kind @ 0x19..=0x1E => ("MBC5", MapperKind::Mbc5 { has_motor: kind >= 0x1C }),
        0x20 => ("MBC6", MapperKind::Mbc6),
        0x22 => ("MBC7", MapperKind::Mbc7),
        0xFC => ("Pocket Camera", MapperKind::Camera),
        0xFD => return ("TAMA5", None),
        0xFE => ("HuC3", MapperKind::Huc3),
        0xFF => ("HuC1", MapperKind::Huc1),
        _ => return ("unknown", None),
    };
    (name, Some(kind))
}

fn is_for_pocket(bytes: &[u8]) -> bool {
    bytes.get(LOGO).is_some_and(|logo| logo.starts_with(&POCKET_LOGO_START))
}

fn has_logo(bytes: &[u8]) -> bool {
    bytes.get(LOGO).is_some_and(|logo| LOGO_SHA256.parse() == Ok(ContentHash::of(logo)))
}

/// Names the other kind of file that `bytes` clearly is.
fn other_kind(bytes: &[u8]) -> Option<&'static str> {
    const SIGNATURES: [(usize, &[u8], &str); 20] = [
        (0, b"PK\x03\x04", "a zip archive"),
        (0, b"PK\x05\x06", "a zip archive"),
        (0, b"\x1F\x8B\x08", "a gzip archive"),
        (0, b"7z\xBC\xAF", "a 7z archive"),
        (0, b"Rar!", "a RAR archive"),
        (0, b"\xFD7zXZ", "an xz archive"),
        (0, b"\x28\xB5\x2F\xFD", "a zstd archive"),
        (257, b"ustar", "a tar archive"),
        (0, b"\x89PNG", "a PNG picture"),
        (0, b"\xFF\xD8\xFF", "a JPEG picture"),
        (0, b"GIF8", "a GIF picture"),
        (0, b"RIFF", "a sound, picture or video file"),
        (0, b"%PDF", "a PDF document"),
        (0, b"\x7FELF", "an executable"),
        (0, b"MZ", "an executable"),
        (0, b"\xCF\xFA\xED\xFE", "an executable"),
        (0, b"NES\x1A", "an NES ROM"),
        (0, b"GBS\x01", "a GBS music file"),
        (0, b"version https://git-lfs", "a Git LFS pointer (run `git lfs pull`)"),
        (0, b"\xFF\xFE", "UTF-16 text"),
    ];
    let at = |offset: usize, magic: &[u8]| {
        bytes.get(offset..).is_some_and(|rest| rest.starts_with(magic))
    };
    let is_text = || {
        let no_controls = bytes.iter().all(|byte| *byte >= b' ' || byte.is_ascii_whitespace());
        no_controls && bytes.iter().any(u8::is_ascii_alphanumeric)
    };
    match SIGNATURES.iter().find(|(offset, magic, _)| at(*offset, magic)) {
        Some((_, _, kind)) => Some(kind),
        None if at(3, &[0xEA]) && at(0xB2, &[0x96]) => Some("a Game Boy Advance ROM"),
        None => is_text().then_some("text"),
    }
}

impl RomInfo {
    /// Reads the header. An unsupported mapper is reported in `supported`, not refused.
    pub fn inspect(bytes: &[u8]) -> Result<Self, RomError> {
        let size = bytes.len();
        if size == 0 {
            return Err(RomError::Empty);
        }
        if size > MAX_ROM_BYTES {
            return Err(RomError::TooLarge { size });
        }
        let logo_valid = has_logo(header_of(bytes));
        let for_pocket = is_for_pocket(bytes);
        if !logo_valid
            && !for_pocket
            && let Some(looks_like) = other_kind(bytes)
        {
            return Err(RomError::NotARom { looks_like });
        }
        if size < HEADER_END {
            return Err(RomError::TooShort { size });
        }
        let header = header_of(bytes);
        let header_sum =
            header[0x134..0x14D].iter().fold(0u8, |sum, &byte| sum.wrapping_add(!byte));
        let header_checksum_valid = header_sum == header[0x14D];
        let cartridge_type = header[CARTRIDGE_TYPE];
        let (name, mapper) = mapper_of(bytes);
        if !logo_valid && !header_checksum_valid && name == "unknown" {
            let looks_like = "other data, with no logo, header checksum or known cartridge type";
            return Err(RomError::NotARom { looks_like });
        }
        let sum = |bytes: &[u8]| bytes.iter().fold(0u16, |sum, &b| sum.wrapping_add(b.into()));
        let global_sum = sum(&bytes[..0x14E]).wrapping_add(sum(&bytes[HEADER_END..]));
        let colour = match header[0x143] {
            0xC0.. => ColourMode::CgbOnly,
            0x80.. => ColourMode::Compatible,
            _ => ColourMode::DmgOnly,
        };
        let title = header[0x134..0x144].iter().take_while(|byte| (0x20..0x7F).contains(*byte));
        let mut info = Self {
            size,
            sha256: ContentHash::of(bytes),
            title: title.map(|&byte| char::from(byte)).collect::<String>().trim().to_owned(),
            colour,
            cartridge_type,
            mapper: name.to_owned(),
            supported: mapper.is_some(),
            has_battery: matches!(
                cartridge_type,
                0x03 | 0x06 | 0x09 | 0x0D | 0x0F | 0x10 | 0x13 | 0x1B | 0x1E | 0x20 | 0x22 | 0xFC..
            ),
            has_clock: matches!(cartridge_type, 0x0F | 0x10 | 0xFE),
            declared_rom_size: (header[0x148] <= 8).then(|| (2 * BANK) << header[0x148]),
            declared_ram_size: [0, 2, 8, 32, 128, 64]
                .get(usize::from(header[0x149]))
                .map(|kib| kib << 10),
            logo_valid,
            header_checksum_valid,
            global_checksum_valid: global_sum.to_be_bytes() == bytes[0x14E..HEADER_END],
            warnings: Vec::new(),
        };
        info.warnings = info.find_warnings(for_pocket);
        Ok(info)
    }

    fn find_warnings(&self, for_pocket: bool) -> Vec<String> {
        let size = self.size;
        let mut warnings: Vec<String> = [
            (
                !for_pocket,
                "this is an Analogue Pocket build: it runs with that console's LCD registers",
            ),
            (
                self.logo_valid || for_pocket,
                "the header's logo is wrong: a real console would not start it",
            ),
            (
                self.header_checksum_valid,
                "the header checksum is wrong: a real console would not start it",
            ),
            (self.global_checksum_valid, "the global checksum is wrong (consoles ignore it)"),
            (self.declared_rom_size.is_some(), "the header's ROM size code is unknown"),
            (self.declared_ram_size.is_some(), "the header's RAM size code is unknown"),
        ]
        .into_iter()
        .filter(|(fine, _)| !fine)
        .map(|(_, warning)| warning.to_owned())
        .collect();
        if let Some(declared) = self.declared_rom_size.filter(|&declared| declared != size) {
            warnings.push(format!("the file is {size} bytes but its header declares {declared}"));
        }
        warnings
    }

    /// CGB for a game that knows of it, else DMG.
    pub fn default_model(&self) -> Model {
        if self.colour == ColourMode::DmgOnly { Model::Dmg } else { Model::Cgb }
    }
}

/// A cartridge that the machine can run.
#[derive(Clone)]
pub struct Rom {
    info: RomInfo,
    /// One spare bank, then the file padded with `FF` to a power of two. The spare bank lets any
    /// bank be sliced so that CPU addresses from 4000 index it directly.
    image: Vec<u8>,
    header_offset: usize,
    pub(crate) mapper: MapperKind,
}

impl Rom {
    pub fn new(bytes: Vec<u8>) -> Result<Self, RomError> {
        let info = RomInfo::inspect(&bytes)?;
        let Some(mapper) = mapper_of(&bytes).1 else {
            let RomInfo { mapper, cartridge_type, .. } = info;
            return Err(RomError::UnsupportedMapper { mapper, cartridge_type });
        };
        let mut image = vec![0xFF; BANK + bytes.len().next_power_of_two().max(2 * BANK)];
        image[BANK..][..bytes.len()].copy_from_slice(&bytes);
        let header_offset = bytes.len() - header_of(&bytes).len();
        Ok(Self { info, image, header_offset, mapper })
    }

    pub fn info(&self) -> &RomInfo {
        &self.info
    }

    /// The file as it was given.
    pub fn bytes(&self) -> &[u8] {
        &self.image[BANK..][..self.info.size]
    }

    /// `offset` lies in one of its banks. The ROM keeps its name and hash.
    pub(crate) fn overwrite(&mut self, offset: usize, value: u8) {
        self.image[BANK + offset] = value;
    }

    pub(crate) fn banks(&self) -> usize {
        self.image.len() / BANK - 1
    }

    /// Bank numbers wrap, as the unconnected address lines make them.
    #[inline]
    pub(crate) fn byte(&self, bank: u16, address: u16) -> u8 {
        let offset = usize::from(bank) * BANK + usize::from(address) % BANK;
        self.image[BANK + (offset & (self.image.len() - BANK - 1))]
    }

    /// The two mapped banks, each as a slice that its CPU addresses index.
    #[inline]
    pub(crate) fn windows(&self, [low, high]: [u16; 2]) -> [&[u8]; 2] {
        [
            &self.image[(usize::from(low) + 1) * BANK..][..BANK],
            &self.image[usize::from(high) * BANK..][..2 * BANK],
        ]
    }

    pub(crate) fn is_for_pocket(&self) -> bool {
        is_for_pocket(self.bytes())
    }

    /// The file from the start of the bank that has its header.
    pub(crate) fn header(&self) -> &[u8] {
        &self.bytes()[self.header_offset..]
    }
}

impl fmt::Debug for Rom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rom({:?}, {})", self.info.title, self.info.sha256)
    }
}
