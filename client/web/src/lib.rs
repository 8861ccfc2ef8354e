//! Framestep's pages. They are embedded in the program, need no build step and load nothing from
//! elsewhere.
//!
//! [`PlayPage`] and [`WatchPage`] are ordinary clients of a daemon, served on loopback behind a secret
//! address until they are dropped. [`trace_viewer`] makes one file that needs no server.

mod console;
mod document;
mod play;
mod player;
mod project;
mod route;
mod server;
mod shown;
mod timeline;
mod watch;

pub use document::trace_viewer;
pub use framestep_toolkit::json::variables as variable_values;
pub use play::{PlayOptions, PlayPage, PlayStart, SaveScenario};
pub use project::{History, Project, SavedScenario};
pub use route::Move;
pub use shown::{ShownEvent, data_url};
pub use watch::WatchPage;

#[deprecated(note = "renamed to `SaveScenario`")]
pub type Keeper = SaveScenario;
