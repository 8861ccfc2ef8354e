//! What of a game has run, and what never has. `docs/coverage.md` defines each figure.
//!
//! A [`Coverage`] is measured, merged and saved. A [`Report`] puts it in the game's own words, and
//! [`Files`] are what it leaves in a folder.

mod files;
mod lcov;
mod measure;
mod measured;
mod minimum;
mod page;
mod report;
mod saved;
mod summary;

pub use files::Files;
pub use measure::{measure, measure_ran};
pub use measured::Coverage;
pub use minimum::Minimum;
pub use report::Report;
pub use saved::{EXTENSION, read};
