//! Framestep's pages. They are embedded in the program, need no build step and load nothing from
//! elsewhere.
//!
//! [`PlayPage`] and [`WatchPage`] are ordinary clients of a daemon, served on loopback behind a secret
//! address until they are dropped. [`trace_viewer`] makes one file that needs no server.

mod document;
mod play;
mod route;
mod server;
mod shown;
mod watch;

pub use document::trace_viewer;
pub use play::{Keeper, PlayOptions, PlayPage};
pub use route::Move;
pub use shown::{ShownEvent, data_url, variable_values};
pub use watch::WatchPage;
