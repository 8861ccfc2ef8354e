//! Flags, config, listeners and exporters. This layer builds the other parts and joins them.

mod cli;
mod config;
mod daemon;
mod error;
mod gauges;
mod listen;
mod otel;
mod private;
mod prometheus_endpoint;
mod store_commands;
mod telemetry;
mod tls;
mod tokens;
mod wiring;

pub use self::{
    cli::main,
    config::{Address, Config, Retention, Span, StoreConfig, TokenEntry},
    daemon::Daemon,
    error::StartError,
    private::PrivateDaemon,
    tls::TlsConfig,
};
