//! Finds damage in a closed database, and reads what is whole in it.
//!
//! sled cannot be asked. As it opens, it skips or erases what follows a bad checksum without a
//! word, and panics on the pages that are then missing. So this module reads the files of sled
//! 0.34.7 itself, before sled does, and changes nothing in them.

mod bits;
mod fields;
mod inspection;
mod log;
mod pages;
mod salvage;
mod snapshot;

pub use self::inspection::{Damage, Harm};
pub(crate) use self::{inspection::Inspection, salvage::Salvage};
