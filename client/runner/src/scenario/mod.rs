//! `framestep test` and `framestep open`. `docs/scenarios.md` describes the files.
//!
//! [`Suite::plan`] reads scenario files and finds every mistake that can be found without running
//! them. [`Suite::run`] plays them on a daemon and gives [`Results`].

mod coverage;
mod draft;
mod ending;
mod init;
mod model;
mod open;
mod problem;
mod read;
mod results;
mod run;
mod suite;

pub use ending::LoadedBuild;
use framestep_toolkit::draft::{slug, with_slashes};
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
