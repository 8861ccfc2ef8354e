use crate::{MAX_KEY_BYTES, Result, StoreError};

/// The fixed tables. The numbers are part of the stored formats.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Table {
    Meta = 1,
    Blobs = 2,
    Objects = 3,
    Sessions = 4,
    Journal = 5,
    Attachments = 6,
}

impl Table {
    pub const ALL: [Self; 6] =
        [Self::Meta, Self::Blobs, Self::Objects, Self::Sessions, Self::Journal, Self::Attachments];
}

#[derive(Debug, Clone)]
pub(crate) enum Action {
    Put(Vec<u8>),
    Delete,
    DeletePrefix,
}

#[derive(Debug, Clone)]
pub(crate) struct Change {
    pub table: Table,
    pub key: Vec<u8>,
    pub action: Action,
}

/// Changes that take effect in order, and all together or not at all, across tables and power cuts.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    pub(crate) changes: Vec<Change>,
    /// Changes that came alone, and stand or fall alone.
    pub(crate) lone: Vec<Change>,
    pub(crate) essential: bool,
    bytes: u64,
}

impl Batch {
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a key to a value of any size.
    pub fn put(&mut self, table: Table, key: impl AsRef<[u8]>, value: Vec<u8>) -> &mut Self {
        self.bytes += value.len() as u64;
        self.push(table, key.as_ref(), Action::Put(value))
    }

    pub fn delete(&mut self, table: Table, key: impl AsRef<[u8]>) -> &mut Self {
        self.push(table, key.as_ref(), Action::Delete)
    }

    /// Hides every key that starts with `prefix` at once, and removes them in the background.
    /// The prefix must never be used again: a later key under it may be removed too.
    pub fn delete_prefix(&mut self, table: Table, prefix: impl AsRef<[u8]>) -> &mut Self {
        self.push(table, prefix.as_ref(), Action::DeletePrefix)
    }

    /// Lets the batch use the space below the free-space floor.
    #[must_use]
    pub fn essential(mut self) -> Self {
        self.essential = true;
        self
    }

    /// Adds the changes of `other` after these. The whole is essential if either was.
    pub fn append(&mut self, other: Self) -> &mut Self {
        self.changes.extend(other.lone.into_iter().chain(other.changes));
        self.essential |= other.essential;
        self.bytes += other.bytes;
        self
    }

    /// Joins batches that have no key in common, for one write. Each is still all or nothing, but
    /// after a crash some may be there without the others.
    pub fn unrelated(batches: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::new();
        for Self { changes, lone, essential, bytes } in batches {
            all.lone.extend(lone);
            if changes.len() == 1 { &mut all.lone } else { &mut all.changes }.extend(changes);
            (all.essential, all.bytes) = (all.essential | essential, all.bytes + bytes);
        }
        all
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.lone.is_empty()
    }

    /// The size of the keys and values.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    fn push(&mut self, table: Table, key: &[u8], action: Action) -> &mut Self {
        self.bytes += key.len() as u64;
        self.changes.push(Change { table, key: key.to_vec(), action });
        self
    }

    pub(crate) fn check_keys(&self) -> Result<()> {
        let mut lengths = self.lone.iter().chain(&self.changes).map(|change| change.key.len());
        match lengths.find(|length| !(1..=MAX_KEY_BYTES).contains(length)) {
            Some(length) => Err(StoreError::BadKey(length)),
            None => Ok(()),
        }
    }
}
