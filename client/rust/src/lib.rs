//! The Rust client of Framestep.
//!
//! A [`Client`] is one owner on one connection, and a [`Session`] is a handle on one console. Every
//! change carries a request id and the revision last seen, so the client can resend it after a cut
//! connection and it still runs once. Replies are the messages of [`v1`]. An RPC or a field that has
//! no method of its own is reached through [`Client::call`] and [`Session::change`].

mod act;
mod batch;
mod boot;
mod client;
mod config;
mod debug;
mod error;
mod exploration;
mod explore;
mod files;
mod fleet;
mod lease;
mod play;
mod retry;
mod route;
#[cfg(feature = "route-files")]
mod route_file;
mod rpc;
mod session;
mod sessions;
mod step;
mod stored;
mod transfer;
mod transport;

pub use act::Acted;
pub use batch::{Batch, BatchReply, StepStream};
pub use boot::{Boot, Setup};
pub use client::Client;
pub use config::{Config, env, random_key};
pub use error::{Error, Refusal, Result, Unsettled};
pub use exploration::Exploration;
pub use explore::Explore;
pub use files::{Rom, SymbolFile, read_limited, write_atomically};
pub use fleet::{Listing, Unreached};
pub use framestep_api::{DEFAULT_ADDRESS, Reason, v1};
pub use framestep_types::Console;
pub use lease::LeaseGuard;
pub use play::{Difference, Played, next_step};
pub use route::{Route, RouteItem};
#[cfg(feature = "route-files")]
pub use route_file::Evidence;
pub use rpc::{Change, Download, HasCaptured, HasMoment, Rpc, Unary};
pub use session::Session;
pub use step::Step;
pub use stored::Filter;
pub use transfer::Source;
