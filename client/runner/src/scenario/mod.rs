//! `framestep test` and `framestep open`. `docs/scenarios.md` describes the files.
//!
//! [`Suite::plan`] reads scenario files and finds every mistake that can be found without running
//! them. [`Suite::run`] plays them on a daemon and gives [`Results`].

mod coverage;
mod draft;
mod init;
mod model;
mod open;
mod problem;
mod read;
mod results;
mod run;
mod suite;

pub use init::{Initialised, init};
pub use open::{OpenOptions, open};
pub use problem::{Explanation, Place, Problem};
pub use read::{Build, schema};
pub use results::{CaseResult, Results, Status};
#[allow(deprecated)]
pub use run::{RunOptions, TemporaryOwner, Visit};
pub use suite::{Selection, Shard, Suite};

/// Why `open` or `init` could not do its work.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Input(String),
    #[error(transparent)]
    Client(#[from] framestep_client::Error),
}

/// Text as part of a file name that every system takes.
fn slug(text: &str) -> String {
    const MAX_CHARS: usize = 56;
    let words =
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(MAX_CHARS).collect()
}

/// A path as scenario files and CI services want it, on every system.
fn with_slashes(path: &std::path::Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
