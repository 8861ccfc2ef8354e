//! IPS and BPS patches.

use framestep_gameboy::MAX_ROM_BYTES;

use crate::reader::Reader;

/// Room to replace every byte of the largest ROM.
pub const MAX_PATCH_BYTES: usize = 2 * MAX_ROM_BYTES;

const IPS: &[u8] = b"PATCH";
const BPS: &[u8] = b"BPS1";

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum PatchError {
    #[error("this is not an IPS or BPS patch; if it is zipped, unpack it")]
    Foreign,
    #[error("the patch is cut short")]
    Cut,
    #[error("the patch is damaged: {0}")]
    Damaged(&'static str),
    #[error("the patch is for a ROM with CRC-32 {wanted:08X}, and this one has {given:08X}")]
    OtherRom { wanted: u32, given: u32 },
    #[error("the ROM has this patch already")]
    AlreadyApplied,
    #[error("the patch makes a ROM over the limit of {MAX_ROM_BYTES} bytes")]
    TooLarge,
}

type Result<T> = std::result::Result<T, PatchError>;

/// An IPS patch does not say which ROM it is for, so it applies to any.
pub fn apply_patch(rom: &[u8], patch: &[u8]) -> Result<Vec<u8>> {
    if let Some(rest) = patch.strip_prefix(IPS) {
        apply_ips(rom.into(), Reader { rest, cut: PatchError::Cut })
    } else if patch.starts_with(BPS) {
        apply_bps(rom, patch)
    } else {
        Err(PatchError::Foreign)
    }
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn apply_ips(mut rom: Vec<u8>, mut patch: Reader<PatchError>) -> Result<Vec<u8>> {
    let mut written = 0;
    loop {
        let offset = patch.bytes(3)?;
        // The same three bytes are also the offset 454F46, but a record cannot be this short.
        if offset == b"EOF" && patch.rest.len() <= 3 {
            if patch.rest.len() == 3 {
                rom.truncate(big_endian(patch.rest));
            }
            return Ok(rom);
        }
        let bytes = match big_endian(patch.bytes(2)?) {
            0 => {
                let count = big_endian(patch.bytes(2)?);
                vec![patch.byte()?; count]
            }
            count => patch.bytes(count)?.into(),
        };
        let (start, end) = (big_endian(offset), big_endian(offset) + bytes.len());
        // Eight bytes can ask for 64 KiB, so the total is bounded too.
        written += bytes.len();
        if end > MAX_ROM_BYTES || written > 2 * MAX_PATCH_BYTES {
            return Err(PatchError::TooLarge);
        }
        rom.resize(rom.len().max(end), 0);
        rom[start..end].copy_from_slice(&bytes);
    }
}

/// Seven bits to a byte, the last byte marked, and one added at each carry.
fn number(patch: &mut Reader<PatchError>) -> Result<usize> {
    let mut number = 0;
    for shift in [0, 7, 14, 21] {
        let byte = patch.byte()?;
        number += usize::from(byte & 0x7F) << shift;
        if byte & 0x80 != 0 {
            return Ok(number);
        }
        number += 0x80 << shift;
    }
    Err(PatchError::TooLarge)
}

fn apply_bps(source: &[u8], file: &[u8]) -> Result<Vec<u8>> {
    let stray = PatchError::Damaged("it copies from outside the ROM");
    let (body, sums) = file.split_last_chunk::<12>().ok_or(PatchError::Cut)?;
    let mut sums = Reader { rest: sums, cut: PatchError::Cut };
    let (wanted, result, own) = (sums.u32()?, sums.u32()?, sums.u32()?);
    if crc32fast::hash(&file[..file.len() - 4]) != own {
        return Err(PatchError::Damaged("its checksum does not match, so it was cut or changed"));
    }
    match crc32fast::hash(source) {
        given if given == wanted => {}
        given if given == result => return Err(PatchError::AlreadyApplied),
        given => return Err(PatchError::OtherRom { wanted, given }),
    }
    let patch = &mut Reader { rest: body, cut: PatchError::Cut };
    patch.bytes(BPS.len())?;
    let (_source_size, size, notes) = (number(patch)?, number(patch)?, number(patch)?);
    if size > MAX_ROM_BYTES {
        return Err(PatchError::TooLarge);
    }
    patch.bytes(notes)?;

    let mut target = Vec::with_capacity(size);
    // Where the last copy from the source ended, and the last from the target.
    let mut cursors = [0usize; 2];
    while !patch.rest.is_empty() {
        let command = number(patch)?;
        let (kind, length) = (command & 3, (command >> 2) + 1);
        if target.len() + length > size {
            return Err(PatchError::Damaged("it writes past the size that it states"));
        }
        match kind {
            0 => target.extend(source.get(target.len()..target.len() + length).ok_or(stray)?),
            1 => target.extend(patch.bytes(length)?),
            _ => {
                let leap = number(patch)?;
                let leap = (leap >> 1) as isize * if leap & 1 == 0 { 1 } else { -1 };
                let start = cursors[kind - 2].checked_add_signed(leap).ok_or(stray)?;
                cursors[kind - 2] = start + length;
                // Byte by byte, since a copy from the target may overlap what it writes.
                for at in start..start + length {
                    let byte = *if kind == 2 { source } else { &target }.get(at).ok_or(stray)?;
                    target.push(byte);
                }
            }
        }
    }
    if crc32fast::hash(&target) != result {
        return Err(PatchError::Damaged("what it makes has another checksum than it states"));
    }
    Ok(target)
}
