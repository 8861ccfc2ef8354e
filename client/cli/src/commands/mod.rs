mod act;
mod bench;
mod call;
mod change;
mod checkpoint;
mod code;
mod coverage;
mod demo;
mod describe;
mod draw;
mod eval;
mod exec;
mod explain;
mod exploration;
mod explore;
mod grant;
mod inspect;
mod leaderboard;
mod mcp;
mod node;
mod pages;
mod play;
mod recording;
mod report;
mod review;
mod rom;
mod run;
mod search;
mod sessions;
mod step;
mod stored;
mod test;
mod tour;
mod verify;

use clap::CommandFactory;
use futures::future::LocalBoxFuture;

use crate::{context::Globals, link::LinkFlags, prelude::*};

const ENVIRONMENT_HELP: &str = "\
Environment:
  FRAMESTEP_ADDR, FRAMESTEP_TOKEN    the daemon, and its bearer token
  FRAMESTEP_OWNER                    any secret text; only its holder sees the sessions it makes
  FRAMESTEP_GRANT                    stands in for token and owner on one session
  FRAMESTEP_CA, _CERT, _KEY          PEM files for TLS and mutual TLS

Exit: 0 done, 1 a check failed, 2 bad usage or input, 3 undecided, 4 refused or unreachable.
New here? Try `framestep demo`.";

/// Run, step, record and inspect Game Boy games on a Framestep daemon.
#[derive(clap::Parser)]
#[command(name = "framestep", bin_name = "framestep", version, after_help = ENVIRONMENT_HELP, max_term_width = 100)]
pub struct Cli {
    #[command(flatten, next_help_heading = "Options of every command")]
    pub globals: Globals,
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// With the flags that are added to several commands.
    pub fn whole() -> clap::Command {
        LinkFlags::add_to(Self::command())
    }
}

/// Makes `Command` from a table of help texts and arguments. Each type of arguments has a `run`.
macro_rules! commands {
    ($($(#[$attribute:meta])* $name:ident($arguments:ty),)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($(#[$attribute])* $name($arguments),)*
        }

        impl Command {
            /// Boxed, or all the commands would be compiled into one huge state machine.
            pub fn run(self, context: &Context) -> LocalBoxFuture<'_, Result<Output>> {
                match self {
                    $(Self::$name(arguments) => Box::pin(arguments.run(context)),)*
                }
            }
        }
    };
}

commands! {
    /// Take the tour: parallel owners, a fork, a verified recording, a caught slowdown; needs no daemon
    Demo(demo::Demo),
    /// Run scenario files, or write a first one; needs no daemon
    Test(test::Test),
    /// Show what ran in some runs and what never did, as lcov and a page; files need no daemon
    Coverage(coverage::Coverage),
    /// Play a game unaided, to find its crashes and map its scenes; needs no daemon
    Explore(explore::Explore),
    /// List, follow, stop and delete the explorations on a daemon
    #[command(subcommand)]
    Exploration(exploration::Command),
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
    /// Give the scene in words: dialogue, menu, actors and a map
    Describe(describe::Describe),
    /// In a GB Studio game, walk, talk, read or choose; exit 1 if it cannot be done
    Act(act::Act),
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
    /// Make a GIF, a WAV or a video from a recording
    Clip(review::Clip),
    /// Check an archive by replay, or a controller trace; needs no daemon
    Verify(verify::Verify),
    /// Play the inputs of an archive or a trace on a session
    Play(play::Play),
    /// Find the line that caused a crash or a hang; an error exits 1
    Explain(explain::Explain),
    /// Find who wrote a variable, newest first
    Why(explain::Why),
    /// Show registers, variables and calls at the Nth time that a place was reached or a condition held
    Hit(code::Hit),
    /// List the instructions that ran in some frames, with registers
    Instructions(code::Instructions),
    /// Show the code around a place
    Disassemble(code::Disassemble),
    /// Draw the tiles, the background, the window or the objects
    Draw(draw::Draw),
    /// Run one routine on a copy of the machine, and show its registers, memory and cycles
    Call(call::Call),
    /// Look at objects, registers, tiles, palettes or memory
    Inspect(inspect::Inspect),
    /// Find a variable in a game with no symbols, by what happened to its value
    Search(search::Search),
    /// Read variables by name, and a GB Studio game's scene
    Debug(inspect::Debug),
    #[command(flatten)]
    Change(change::Command),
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
    /// Check or merge the results of evaluations; needs no daemon
    #[command(subcommand)]
    Leaderboard(leaderboard::Command),
    /// Serve the emulator tools to a coding agent, over standard input and output
    Mcp(mcp::Mcp),
    /// Show who answered, its load, limits and versions
    Node(node::Node),
    /// Print a shell's completion script
    Completions(Completions),
}

#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    async fn run(self, _: &Context) -> Result<Output> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::whole(), "framestep", &mut script);
        Ok(Output::new(json!({"script": String::from_utf8_lossy(&script)}), "").verbatim(script))
    }
}
