//! Finds the one flipped bit that makes a checksum fail.

#[derive(Debug, Clone, Copy)]
pub(super) struct Bit {
    pub byte: usize,
    pub mask: u8,
}

impl Bit {
    fn at(index: usize) -> Self {
        Self { byte: index / 8, mask: 1 << (index % 8) }
    }
}

/// Tries each bit of the first `reach` bytes, and leaves the one flipped that makes them valid.
pub(super) fn mend(
    bytes: &mut [u8],
    reach: usize,
    is_valid: impl Fn(&[u8]) -> bool,
) -> Option<Bit> {
    (0..8 * reach.min(bytes.len())).map(Bit::at).find(|bit| {
        bytes[bit.byte] ^= bit.mask;
        let is_mended = is_valid(bytes);
        if !is_mended {
            bytes[bit.byte] ^= bit.mask;
        }
        is_mended
    })
}

/// The bit among `length` bytes that changes their CRC-32 by `difference`. A CRC is linear, so the
/// difference depends only on how far the bit is from the end, and no two bits give the same.
pub(super) fn locate(difference: u32, length: usize) -> Option<Bit> {
    const POLYNOMIAL: u32 = 0xEDB8_8320;
    let mut register = 1_u32;
    let index = (0..8 * length).rev().find(|_| {
        register = (register >> 1) ^ if register & 1 == 1 { POLYNOMIAL } else { 0 };
        register == difference
    });
    index.map(Bit::at)
}
