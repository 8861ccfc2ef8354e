//! The explorations on a daemon, and how one is followed to its end.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use framestep_client::{Exploration, Rom, v1::ExplorationState};
use framestep_toolkit::{
    draft::slug,
    explore::{self, folder::Folder, routes::RoutesFile, scenario::Project},
};

use super::stored::deleted;
use crate::{
    interrupt::{Interrupt, Interrupts, unless_ctrl_c},
    prelude::*,
};

pub const EXPLORE_FOLDER: &str = ".framestep/explore";
const BAR_STEPS: u64 = 1_000;
const BAR_PERIOD: Duration = Duration::from_millis(250);
/// Where no bar is drawn, as in CI, a line shows that the search is alive.
const LINE_PERIOD: Duration = Duration::from_secs(60);

#[derive(clap::Subcommand)]
pub enum Command {
    /// List your explorations, newest first
    Ls {
        /// Every owner's; needs an operator token when the daemon has tokens
        #[arg(long)]
        all: bool,
    },
    /// Show how far one is
    Status { exploration: String },
    /// Wait for one to end, and write its folder; Ctrl-C leaves it running
    Follow(Follow),
    /// End the search, and keep what was found
    Stop {
        exploration: String,
        /// Do not shrink the findings
        #[arg(long)]
        now: bool,
        /// Whoever owns it; needs an operator token when the daemon has tokens
        #[arg(long)]
        force: bool,
    },
    /// End one at once, and delete what it found
    Rm {
        exploration: String,
        /// Whoever owns it; needs an operator token when the daemon has tokens
        #[arg(long)]
        force: bool,
    },
}

#[derive(clap::Args)]
pub struct Follow {
    exploration: String,
    /// Where to leave the findings, the page and the routes [default: .framestep/explore/ID]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The ROM for the scenarios to name [default: a copy beside each]
    #[arg(long, value_name = "FILE")]
    rom: Option<PathBuf>,
    /// Its symbol files [default: those beside it]
    #[arg(long, value_name = "FILE", requires = "rom")]
    symbols: Vec<PathBuf>,
    /// The folder of the game's source code, to quote lines and to find those of assembly labels
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// Write the routes to this file [default: followed.routes in --out]
    #[arg(long, value_name = "FILE.routes")]
    routes: Option<PathBuf>,
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let find = async |id: &str, force: bool| -> Result<Exploration> {
            let client = context.owner_unless(force)?;
            Ok(if force { client.anyones_exploration(id) } else { client.exploration(id).await? })
        };
        let shown = |status: v1::Exploration| {
            Output::new(explore::json::exploration(&status), explore::text::exploration(&status))
        };
        Ok(match self {
            Self::Ls { all } => list(context, all).await?,
            Self::Status { exploration } => shown(find(&exploration, false).await?.info()),
            Self::Follow(follow) => unless_ctrl_c(follow.run(context)).await?,
            Self::Stop { exploration, now, force } => {
                let running = find(&exploration, force).await?;
                shown(if now { running.stop_now().await? } else { running.stop().await? })
            }
            Self::Rm { exploration, force } => {
                let running = find(&exploration, force).await?;
                running.delete().await?;
                deleted("exploration", &exploration).unreached(&running.lost())
            }
        })
    }
}

async fn list(context: &Context, all: bool) -> Result<Output> {
    let client = context.owner_unless(all)?;
    let listing =
        if all { client.all_explorations().await? } else { client.explorations().await? };
    let row = |status: &v1::Exploration| {
        let so_far = status.progress.unwrap_or_default();
        let cells = [
            status.exploration_id.clone(),
            word(status.state()),
            text::ago(status.created_unix_ms),
            so_far.frames.to_string(),
            explore::text::progress(&so_far),
        ];
        cells.into_iter().chain(all.then(|| status.principal.clone()))
    };
    let header = ["EXPLORATION", "STATE", "STARTED", "FRAMES", "FOUND", "PRINCIPAL"];
    let text = match listing.items.is_empty() {
        true => "no explorations; `framestep explore ROM --detach` starts one".into(),
        false => {
            text::table(&header[..header.len() - usize::from(!all)], listing.items.iter().map(row))
        }
    };
    let json = json!({"explorations": json::each(&listing.items, explore::json::exploration)});
    Ok(Output::new(json, text).unreached(&listing.unreached))
}

impl Follow {
    async fn run(self, context: &Context) -> Result<Output> {
        let running = context.owner()?.exploration(&self.exploration).await?;
        if let Some(path) = &self.rom
            && Rom::read(path)?.sha256().to_string() != running.info().rom_sha256
        {
            note(&format!("warning: {} is not the build that was explored", path.display()));
        }
        let out = self.out.unwrap_or_else(|| Path::new(EXPLORE_FOLDER).join(slug(running.id())));
        let routes = self.routes.unwrap_or_else(|| out.join("followed.routes"));
        let project =
            Project { rom: self.rom, symbols: self.symbols, source: self.source, setup: None };
        let folder = Folder::new(out, project)?;
        let routes = RoutesFile::open(routes, None)?;
        wait(&running).await?;
        Ok(write(&running, &folder, Some(&routes)).await?.0)
    }
}

/// Shows its progress until it has ended.
async fn wait(running: &Exploration) -> Result<()> {
    let bar = progress("exploring", BAR_STEPS);
    let mut last_line = Instant::now();
    while !running.has_ended() {
        let status = running.wait_for(BAR_PERIOD).await?;
        let so_far = status.progress.unwrap_or_default();
        let spent = |used: u64, budget: Option<u64>| {
            budget.map_or(0, |budget| used.saturating_mul(BAR_STEPS) / budget.max(1))
        };
        bar.set_position(
            spent(so_far.frames, status.frames).max(spent(status.elapsed_ms, status.time_ms)),
        );
        bar.set_prefix(match status.state() {
            ExplorationState::Searching if so_far.frames == 0 && so_far.other_frames > 0 => {
                "replaying"
            }
            ExplorationState::Searching => "exploring",
            _ => "shrinking",
        });
        bar.set_message(explore::text::progress(&so_far));
        if bar.is_hidden() && last_line.elapsed() >= LINE_PERIOD {
            last_line = Instant::now();
            note(&explore::text::exploration(&status));
        }
    }
    Ok(())
}

/// The first Ctrl-C ends the search, and the second the shrinking. Other signals end both, since
/// whoever sends them will not wait for long.
pub async fn wait_or_stop(running: &Exploration, interrupts: &mut Interrupts) -> Result<()> {
    let signal = tokio::select! {
        ended = wait(running) => return ended,
        signal = interrupts.next_kind() => signal,
    };
    if let Interrupt::CtrlC = signal {
        note("the search ends here; press Ctrl-C again to leave the findings unshrunk");
        let shrunk = async {
            running.stop().await?;
            wait(running).await
        };
        if let Ok(ended) = interrupts.unless(shrunk).await {
            return ended;
        }
    }
    interrupts.unless(running.stop_now()).await??;
    interrupts.unless(wait(running)).await?
}

/// Writes the routes and the folder of one that has ended. Also says whether nothing is lacking.
pub async fn write(
    ended: &Exploration,
    folder: &Folder,
    routes: Option<&RoutesFile>,
) -> Result<(Output, bool)> {
    let found = ended.discoveries().await?;
    let has_faults = !found.faults.is_empty();
    // The routes go first: with them, the next run finds all the rest again.
    let unkept = routes.and_then(|file| file.keep(&found).err());
    let written = folder.write(ended, found).await?;

    let status = ended.info();
    let has_failed = status.state() == ExplorationState::Failed;
    let exit = if has_failed && !has_faults { Exit::REFUSED } else { Exit::check(!has_faults) };
    let mut warnings = written.warnings;
    warnings.extend(unkept.map(|error| format!("the routes were not kept: {error}")));
    let is_whole = warnings.is_empty();
    warnings.extend(Some(status.message).filter(|message| !message.is_empty()));
    Ok((Output::new(written.json, written.text).warnings(warnings).exit(exit), is_whole))
}
