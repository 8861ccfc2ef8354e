//! The fields that sled's messages are made of. Each read gives `None` past the end.

pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn little_endian(&mut self, length: usize) -> Option<u64> {
        Some(self.take(length)?.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    /// A number of one to nine bytes, of which the first tells how many.
    pub fn number(&mut self) -> Option<u64> {
        Some(match u64::from(self.byte()?) {
            first @ ..=240 => first,
            first @ ..=248 => 240 + 256 * (first - 241) + u64::from(self.byte()?),
            249 => 2288 + 256 * u64::from(self.byte()?) + u64::from(self.byte()?),
            first => self.little_endian(first as usize - 247)?,
        })
    }

    /// Bytes that follow their length.
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?.try_into().ok()?;
        self.take(length)
    }
}
