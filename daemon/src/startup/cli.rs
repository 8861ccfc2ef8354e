//! The `framestepd` command line.

use std::{
    fs::OpenOptions,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use clap::{Parser, Subcommand};
use framestep_types::NodeName;

use super::{
    Address, Config, Daemon, StartError, TokenEntry,
    config::Span,
    error::cannot,
    store_commands,
    telemetry::{LogFormat, Telemetry},
};

/// The Framestep daemon: runs Game Boy sessions for many owners over gRPC.
#[derive(Parser)]
#[command(name = "framestepd", version)]
struct Arguments {
    /// HOST:PORT or unix:PATH; may be repeated [default: 127.0.0.1:7224]
    #[arg(long, value_name = "ADDR")]
    listen: Vec<Address>,
    /// Where ROMs, checkpoints and recordings are kept [default: framestep/data in the user's data folder]
    #[arg(long, value_name = "DIR", global = true)]
    data_dir: Option<PathBuf>,
    /// A TOML config file; flags override it
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
    /// This node's name, with which its ids begin [default: local]
    #[arg(long, value_name = "NAME")]
    node: Option<NodeName>,
    /// Every node of the fleet, this one included, so that clients can list across them
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',')]
    fleet: Vec<NodeName>,
    /// Serve Prometheus metrics at http://ADDR/metrics
    #[arg(long, value_name = "ADDR")]
    metrics_listen: Option<String>,
    /// Send traces and metrics to this OTLP collector, over gRPC [default: OTEL_EXPORTER_OTLP_ENDPOINT]
    #[arg(long, value_name = "URL")]
    otlp_endpoint: Option<String>,
    /// Compute threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Pack a session that has been idle for this long, until its next call [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    sleep_after: Option<Span>,
    /// A file of [[tokens]], read again whenever it changes
    #[arg(long, value_name = "FILE", global = true)]
    tokens_file: Option<PathBuf>,
    /// Listen beyond loopback although no token is configured
    #[arg(long)]
    allow_unauthenticated: bool,
    /// How to write the log on standard error; RUST_LOG sets its level
    #[arg(long, value_enum, default_value_t)]
    log_format: LogFormat,
    /// Also stop when standard input closes, for a daemon that belongs to another process
    #[arg(long)]
    stop_with_stdin: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Write a stopped daemon's whole store to a file that does not depend on sled
    Backup { file: PathBuf },
    /// Make a store in an empty data directory from a backup
    Restore { file: PathBuf },
    /// Give back the disk space of deleted data; the daemon must be stopped
    Compact,
    /// Read and check a stopped daemon's whole store, changing nothing; exits with 1 if it is damaged
    Check {
        /// Also make a new store of all that is whole, in this empty directory
        #[arg(long, value_name = "DIR")]
        salvage: Option<PathBuf>,
    },
    /// Manage bearer tokens
    #[command(subcommand)]
    Token(TokenCommand),
}

#[derive(Subcommand)]
enum TokenCommand {
    /// Print a new token, and add its hash to the tokens file if there is one
    New {
        /// The name to which the token's quotas and stored data belong
        principal: String,
        /// Allow listing all sessions, force-closing, draining and usage
        #[arg(long)]
        operator: bool,
    },
}

fn seconds(text: &str) -> Result<Span, &'static str> {
    let span = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    span.map(Span).ok_or("give a number of seconds, such as 30 or 0.5")
}

/// Exits with 2 for wrong flags or config, and 1 for any other failure.
pub fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::from(if matches!(error, StartError::Config(_)) { 2 } else { 1 })
}

fn run(arguments: Arguments) -> Result<(), StartError> {
    let mut config = arguments.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
    if !arguments.listen.is_empty() {
        config.listen = arguments.listen;
    }
    if !arguments.fleet.is_empty() {
        config.fleet = arguments.fleet;
    }
    config.metrics_listen = arguments.metrics_listen.or(config.metrics_listen);
    let in_file = config.otlp_endpoint.filter(|_| !super::otel::endpoint_is_set());
    config.otlp_endpoint = arguments.otlp_endpoint.or(in_file);
    config.data_dir = arguments.data_dir.or(config.data_dir);
    config.tokens_file = arguments.tokens_file.or(config.tokens_file);
    config.node = arguments.node.unwrap_or(config.node);
    config.threads = arguments.threads.map_or(config.threads, usize::from);
    config.sleep_after = arguments.sleep_after.or(config.sleep_after);
    config.allow_unauthenticated |= arguments.allow_unauthenticated;
    if arguments.command.is_some() {
        // Opening a store logs its damage.
        tracing_subscriber::fmt()
            .with_writer(io::stderr)
            .with_max_level(tracing::Level::ERROR)
            .init();
    }
    match arguments.command {
        None => {
            let runtime =
                tokio::runtime::Runtime::new().map_err(cannot("start", Path::new("threads")))?;
            let served =
                runtime.block_on(serve(config, arguments.log_format, arguments.stop_with_stdin));
            runtime.shutdown_background();
            served
        }
        Some(Command::Backup { file }) => store_commands::backup(&config, &file).map(say),
        Some(Command::Restore { file }) => store_commands::restore(&config, &file).map(say),
        Some(Command::Compact) => store_commands::compact(&config).map(say),
        Some(Command::Check { salvage }) => {
            store_commands::check(&config, salvage.as_deref()).map(say)
        }
        Some(Command::Token(TokenCommand::New { principal, operator })) => {
            new_token(&config, principal, operator)
        }
    }
}

/// Nobody may be reading, and that is no reason to stop.
fn say(line: impl std::fmt::Display) {
    let _ = writeln!(io::stdout(), "{line}");
}

async fn serve(
    config: Config,
    log_format: LogFormat,
    stop_with_stdin: bool,
) -> Result<(), StartError> {
    let signalled = stop_signal().map_err(cannot("listen for", Path::new("signals")))?;
    let telemetry = Telemetry::start(&config, log_format).await?;
    let daemon = Daemon::start(config).await?;
    if let Some(address) = telemetry.metrics_address {
        tracing::info!("metrics are at http://{address}/metrics");
    }
    for address in daemon.addresses() {
        say(format_args!("framestepd listening on {address}"));
    }
    let stdin_closed =
        async { tokio::io::copy(&mut tokio::io::stdin(), &mut tokio::io::sink()).await };
    tokio::select! {
        () = signalled => {}
        _ = stdin_closed, if stop_with_stdin => {}
    }
    let stopped = daemon.stop().await;
    telemetry.stop().await;
    stopped
}

/// Listens from the call on, so that a signal during start-up is not lost.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

/// Standard output is the token alone, so that a script can capture it.
fn new_token(config: &Config, principal: String, operator: bool) -> Result<(), StartError> {
    let token = format!("fst_{}{}", crate::ids::secret(), crate::ids::secret());
    let hash = TokenEntry {
        principal: principal.clone(),
        token: Some(token.clone()),
        operator,
        sha256: None,
    }
    .hash()?;
    let entry = format!(
        "\n[[tokens]]\nprincipal = {}\nsha256 = \"{hash}\"\noperator = {operator}\n",
        toml::Value::from(principal)
    );
    let advice = match &config.tokens_file {
        Some(file) => {
            let opened = OpenOptions::new().create(true).append(true).open(file);
            opened
                .and_then(|mut file| file.write_all(entry.as_bytes()))
                .map_err(cannot("write", file))?;
            format!("Added its hash to {}. The token itself is not kept.", file.display())
        }
        None => format!(
            "Add this to the config or the tokens file. The token itself is not kept.\n{entry}"
        ),
    };
    say(format_args!("{token}"));
    let _ = writeln!(io::stderr(), "{advice}");
    Ok(())
}
