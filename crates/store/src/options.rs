#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Options {
    /// sled's page cache. It does not bound the process's memory.
    pub cache_bytes: u64,
    /// With less free space than this, only essential batches are written.
    pub free_space_floor: u64,
    /// Space set aside so that the store can open, and take essential batches, on a full disk.
    pub ballast_bytes: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { cache_bytes: 64 << 20, free_space_floor: 256 << 20, ballast_bytes: 64 << 20 }
    }
}
