use crate::Rgb;

const SLOT_BITS: u32 = 10;

/// A picture as a palette, in order of first use, and one index a pixel.
pub(crate) struct Indexed {
    pub palette: Vec<Rgb>,
    pub indices: Vec<u8>,
}

impl Indexed {
    /// `None` if there are more than 256 different pixels.
    pub fn new<const N: usize>(pixels: &[[u8; N]], rgb: impl Fn([u8; N]) -> Rgb) -> Option<Self> {
        // No pixel is four bytes long, so none has this key.
        const FREE: u32 = u32::MAX;
        let mut slots = [(FREE, 0); 1 << SLOT_BITS];
        let (mut palette, mut indices) = (Vec::new(), vec![0; pixels.len()]);
        for (&pixel, index) in pixels.iter().zip(&mut indices) {
            let key = pixel.iter().rev().fold(0, |key, &byte| key << 8 | u32::from(byte));
            let mut slot = (key.wrapping_mul(0x9E37_79B1) >> (32 - SLOT_BITS)) as usize;
            while slots[slot].0 != key {
                if slots[slot].0 == FREE {
                    slots[slot] = (key, u8::try_from(palette.len()).ok()?);
                    palette.push(rgb(pixel));
                } else {
                    slot = (slot + 1) % slots.len();
                }
            }
            *index = slots[slot].1;
        }
        Some(Self { palette, indices })
    }
}
