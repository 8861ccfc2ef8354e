//! What the tests share. `use crate::support::*` brings in all of it.

mod archive;
mod cli;
mod daemon;
mod mcp;
mod proxy;
mod router;
mod stock;
pub mod tiny;

use std::{fmt::Debug, time::Duration};

pub use archive::{edit_journal, edit_zip, lines_of, open_archive, verify_archive, zip_of};
pub use cli::{Cli, Ran};
#[cfg(unix)]
pub use cli::{signal, terminate};
pub use daemon::TestDaemon;
pub use framestep_client::{
    Batch, Boot, Client, Console, Error, Filter, HasCaptured, HasMoment, Reason, Session, Step,
    SymbolFile,
    v1::{self, StopReason},
};
pub use framestep_demo as demo;
pub use framestep_types::{Input, Model, Region};
pub use mcp::Mcp;
pub use proxy::Proxy;
pub use router::Router;
pub use serde_json::{Value, json};
pub use stock::{StockClient, reason_in};

/// The config of a daemon with auth on.
pub const ONE_TOKEN: &str = "tokens = [{ principal = 'lab', token = 'the-labs-token' }]";

/// Far longer than anything takes on a loaded machine; only a failing test waits it out.
const LONG_ENOUGH: Duration = Duration::from_secs(120);

/// A build of the demo game with its symbols, at the title screen.
pub fn demo_build(build: demo::Build) -> Boot {
    Boot::new(build.rom)
        .symbols(SymbolFile::new("game.noi", build.noi))
        .symbols(SymbolFile::new("game.cdb", build.cdb))
}

pub fn demo_game() -> Boot {
    demo_build(demo::HEALTHY)
}

/// Two consoles at the title screen of the race.
pub fn duel() -> Boot {
    demo_build(demo::DUEL).link(demo::DUEL.rom)
}

/// It stands in for a GB Studio game.
pub fn errand() -> Boot {
    let [build, _] = demo::ERRANDS;
    Boot::new(build.rom.to_vec()).symbols(SymbolFile::new("errand.noi", build.noi))
}

/// Asserts a refusal with this reason, and gives its message.
#[track_caller]
pub fn refused<T: Debug>(result: Result<T, Error>, reason: Reason) -> String {
    let error = result.expect_err(reason.name());
    assert_eq!(error.reason(), reason, "{error}");
    error.to_string()
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}

/// What two sessions that played alike have in common.
pub fn place(reply: &impl HasMoment) -> (u64, Vec<i32>, String, String) {
    let moment = reply.moment().clone();
    (moment.frame, moment.buttons, moment.state_digest, moment.screen_digest)
}

pub async fn number(session: &Session, variable: &str) -> i64 {
    session.variable(variable).await.unwrap().value_json.parse().unwrap()
}

pub fn data_of(event: &v1::Event) -> Value {
    serde_json::from_str(&event.data_json).unwrap()
}

/// A number from the environment, by which a test can be made longer or different.
pub fn setting(name: &str, default: u64) -> u64 {
    framestep_client::env::get(name).map_or(default, |value| value.parse().expect(name))
}

/// Polls until `holds` does.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let began = std::time::Instant::now();
    while !holds().await {
        assert!(began.elapsed() < LONG_ENOUGH, "it never came true that {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// The longest step there is: 216,000 frames.
pub fn longest_step() -> Step {
    Step::new(&*"none:3600 ".repeat(60))
}

/// Begins a step in the background, and returns once the daemon runs it.
pub async fn begin(
    session: &Session,
    step: Step,
) -> tokio::task::JoinHandle<Result<v1::StepResponse, Error>> {
    let player = session.clone();
    let running = tokio::spawn(async move { player.step(step).await });
    eventually("the step runs", async || session.status().await.unwrap().busy).await;
    running
}
