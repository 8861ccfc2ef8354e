/// Takes little-endian fields off the front of a file. `cut` is the error for one that ends early.
pub(crate) struct Reader<'a, E> {
    pub rest: &'a [u8],
    pub cut: E,
}

impl<'a, E: Clone> Reader<'a, E> {
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8], E> {
        self.rest.split_off(..count).ok_or_else(|| self.cut.clone())
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], E> {
        self.bytes(N).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    pub fn byte(&mut self) -> Result<u8, E> {
        Ok(self.bytes(1)?[0])
    }

    pub fn u16(&mut self) -> Result<u16, E> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, E> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64, E> {
        self.array().map(u64::from_le_bytes)
    }
}
