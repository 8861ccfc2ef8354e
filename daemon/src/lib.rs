//! The Framestep daemon. Each layer uses only those after it: `startup`, `service`, `sessions`
//! and `jobs`, `catalog`, `compute`, and then the plain values. `docs/architecture.md` has the map.

mod access;
mod budget;
mod catalog;
mod compute;
mod ids;
mod jobs;
mod limits;
mod metrics;
mod refusal;
mod service;
mod sessions;
mod startup;

pub use limits::Limits;
pub use startup::{
    Address, Config, Daemon, PrivateDaemon, Retention, Span, StartError, StoreConfig, TlsConfig,
    TokenEntry, main,
};

// The plain values, which every layer uses.
use self::{
    access::{
        Bearer, Caller, Grant, InFlight, Owner, OwnersRequest, Principal, RequestKey, Right, Tokens,
    },
    budget::{Budget, Charge},
    ids::{ExplorationId, Ids},
    refusal::{Refusal, Result},
};
