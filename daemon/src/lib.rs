//! The Framestep daemon. A request flows one way: service, access check, session actor, `session`,
//! store, reply. `docs/architecture.md` has the map.

mod arbiters;
mod auth;
mod capture;
mod catalog;
mod cli;
mod config;
mod ids;
mod limits;
mod listen;

mod node;
mod pool;
mod private;
mod records;
mod refusal;
mod requests;
mod server;
mod service;
mod sessions;
mod telemetry;
mod tls;

pub use auth::TokenEntry;
pub use cli::main;
pub use config::{Address, Config, Retention, Span, StartError, StoreConfig};
pub use limits::Limits;
pub use private::PrivateDaemon;
pub use server::Daemon;
pub use tls::TlsConfig;
