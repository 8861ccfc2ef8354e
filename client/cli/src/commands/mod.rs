mod bench;
mod change;
mod checkpoint;
mod demo;
mod eval;
mod exec;
mod grant;
mod inspect;
mod mcp;
mod node;
mod pages;
mod play;
mod recording;
mod report;
mod review;
mod rom;
mod run;
mod sessions;
mod step;
mod test;
mod tour;
mod verify;

use clap::CommandFactory;
use serde_json::json;

use crate::{context::Context, failure::Result, output::Output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Take the tour: parallel owners, a fork, a verified recording, a caught slowdown; needs no daemon
    Demo(demo::Demo),
    /// Run scenario files, or write a first one; needs no daemon
    Test(test::Test),
    /// Play a ROM or an archive by keyboard, and save that as a scenario; needs no daemon
    Open(pages::Open),
    /// Show live screens in a local page
    Watch(pages::Watch),
    /// Describe a ROM's header; needs no daemon
    Rom(rom::Describe),
    /// Boot a ROM in a new session and print its id
    Run(run::Run),
    /// Hold buttons for some frames
    Step(step::Step),
    /// End a session's running step
    Cancel(step::Cancel),
    /// Show or save the current picture
    Observe(sessions::Observe),
    /// Show where a session stands
    Status(sessions::Status),
    /// List your sessions
    Ls(sessions::List),
    /// Close sessions, sealing their recordings
    Close(sessions::Close),
    /// Run a command as a fresh owner, whose sessions last as long as it does
    Exec(exec::Exec),
    /// Save, restore, fork and move states
    #[command(subcommand)]
    Checkpoint(checkpoint::Command),
    /// Start, stop, list and move recordings
    #[command(subcommand)]
    Recording(recording::Command),
    /// Show the inputs, events and pictures of part of a recording
    Review(review::Review),
    /// Make a GIF or a WAV from a recording
    Clip(review::Clip),
    /// Check an archive by replay, or a controller trace; needs no daemon
    Verify(verify::Verify),
    /// Play the inputs of an archive or a trace on a session
    Play(play::Play),
    /// Look at objects, registers, tiles, palettes or memory
    Inspect(inspect::Inspect),
    /// Read variables by name, and a GB Studio game's scene
    Debug(inspect::Debug),
    /// Write to a variable or an address
    Poke(change::Poke),
    /// Switch off and on, keeping battery RAM and the clock
    Reboot(change::Reboot),
    /// Move the cartridge clock forward
    Clock(change::Clock),
    /// Write the battery RAM to a .sav file
    Save(change::Save),
    /// Show or replace a session's watches
    Watches(change::Watches),
    /// Open a section in the recording
    Mark(change::Mark),
    /// Add an event of your own to the recording
    Event(change::Event),
    /// Let someone else watch, play or inspect one session
    #[command(subcommand)]
    Grant(grant::Command),
    /// Find where a recorded game was slow or broken
    Report(report::Report),
    /// Compare two playtests; a regression exits 1
    Compare(report::Compare),
    /// Put bounded load on a daemon, and report throughput and latency
    Bench(bench::Bench),
    /// Run agents on tasks, and write a leaderboard that replays prove
    Eval(eval::Eval),
    /// Serve the emulator tools to a coding agent, over standard input and output
    Mcp(mcp::Mcp),
    /// Show who answered, its load, limits and versions
    Node(node::Node),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Output> {
        match self {
            Self::Demo(command) => command.run(context).await,
            Self::Test(command) => command.run(context).await,
            Self::Open(command) => command.run(context).await,
            Self::Watch(command) => command.run(context).await,
            Self::Rom(command) => command.run(),
            Self::Run(command) => command.run(context).await,
            Self::Step(command) => command.run(context).await,
            Self::Cancel(command) => command.run(context).await,
            Self::Observe(command) => command.run(context).await,
            Self::Status(command) => command.run(context).await,
            Self::Ls(command) => command.run(context).await,
            Self::Close(command) => command.run(context).await,
            Self::Exec(command) => command.run(context).await,
            Self::Checkpoint(command) => command.run(context).await,
            Self::Recording(command) => command.run(context).await,
            Self::Review(command) => command.run(context).await,
            Self::Clip(command) => command.run(context).await,
            Self::Verify(command) => command.run(),
            Self::Play(command) => command.run(context).await,
            Self::Inspect(command) => command.run(context).await,
            Self::Debug(command) => command.run(context).await,
            Self::Poke(command) => command.run(context).await,
            Self::Reboot(command) => command.run(context).await,
            Self::Clock(command) => command.run(context).await,
            Self::Save(command) => command.run(context).await,
            Self::Watches(command) => command.run(context).await,
            Self::Mark(command) => command.run(context).await,
            Self::Event(command) => command.run(context).await,
            Self::Grant(command) => command.run(context).await,
            Self::Report(command) => command.run(context).await,
            Self::Compare(command) => command.run(context).await,
            Self::Bench(command) => command.run(context).await,
            Self::Eval(command) => command.run(context).await,
            Self::Mcp(command) => command.run(context).await,
            Self::Node(command) => command.run(context).await,
            Self::Completions { shell } => Ok(completions(shell)),
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Output {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::Cli::command(), "framestep", &mut script);
    Output::new(json!({"script": String::from_utf8_lossy(&script)}), "").verbatim(script)
}
