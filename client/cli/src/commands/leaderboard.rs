//! `leaderboard check` and `leaderboard merge`.

use std::path::{Path, PathBuf};

use framestep_runner::eval::{self, Check, Leaderboard, Standing, Status};
use framestep_toolkit::{
    files::files_under,
    game::{Cartridge, read_cartridge},
};

use crate::prelude::*;

/// The most runs that are named; `--json` has them all.
const SHOWN_RUNS: usize = 10;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Replay a results folder; exit 1 if its leaderboard does not follow from its archives
    Check {
        folder: PathBuf,
        #[command(flatten)]
        roms: Roms,
    },
    /// Make one leaderboard of several machines' results
    Merge {
        #[arg(required = true, value_name = "FOLDER")]
        folders: Vec<PathBuf>,
        /// A new folder
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        #[command(flatten)]
        roms: Roms,
    },
}

#[derive(clap::Args)]
pub struct Roms {
    /// A ROM, or a folder of them, for archives that lack theirs; repeat it for more
    #[arg(long, value_name = "ROM|DIR")]
    rom: Vec<PathBuf>,
}

impl Roms {
    fn read(&self) -> Result<Vec<Cartridge>> {
        let mut roms = Vec::new();
        for path in &self.rom {
            if path.is_dir() {
                let files = files_under(path, |name| name.starts_with('.'));
                roms.extend(files.iter().filter_map(|file| read_cartridge(file).ok()));
            } else {
                roms.push(read_cartridge(path)?);
            }
        }
        Ok(roms)
    }
}

impl Command {
    pub async fn run(self, _: &Context) -> Result<Output> {
        match self {
            Self::Check { folder, roms } => Ok(verdict(eval::check(&folder, &roms.read()?).await?)),
            Self::Merge { folders, out, roms } => {
                let board = eval::merge(&folders, &out, &roms.read()?).await?;
                let unscored =
                    board.runs.iter().filter(|row| !row.verified).map(|row| match row.status {
                        Status::Unfinished => format!("{}: no folder has it", row.name()),
                        _ => format!("{}: {}", row.name(), row.outcome()),
                    });
                let unscored: Vec<_> = unscored.collect();
                let text = lines([summary(&board, &out), some_of(&unscored)]);
                let output =
                    Output::new(board.json(), text).with(json!({"out": out.to_string_lossy()}));
                Ok(output.exit(Exit::check(unscored.is_empty())))
            }
        }
    }
}

fn verdict(Check { board, differences, undecided }: Check) -> Output {
    let (result, exit, sentence) = match (&differences[..], &undecided[..]) {
        ([], []) => {
            ("verified", Exit::DONE, "Verified: leaderboard.json follows from the archives.")
        }
        ([], _) => {
            ("unverifiable", Exit::UNDECIDED, "Unverifiable: some runs cannot be replayed here.")
        }
        _ => (
            "mismatch",
            Exit::CHECK_FAILED,
            "Mismatch: leaderboard.json does not follow from the archives.",
        ),
    };
    let text =
        lines([standings(&board), sentence.into(), some_of(&differences), some_of(&undecided)]);
    let found = json!({"result": result, "differences": differences, "undecided": undecided});
    Output::new(board.json(), text).with(found).exit(exit)
}

fn some_of(findings: &[String]) -> String {
    let hidden = findings.len().saturating_sub(SHOWN_RUNS);
    // They quote names from someone else's file.
    let shown = findings.iter().take(SHOWN_RUNS).map(|it| it.replace(char::is_control, " "));
    lines(shown.chain([when(hidden > 0, format!("and {hidden} more; --json shows all"))]))
}

fn standings(board: &Leaderboard) -> String {
    let is_seeded = !board.protocol.seeds.is_empty();
    let headings = ["PLACE", "AGENT"].into_iter().chain(is_seeded.then_some("IQM"));
    let headings: Vec<_> = headings.chain(board.tasks.iter().map(|task| &*task.name)).collect();
    let row = |standing: &Standing| {
        let place = standing.place.map_or("-".into(), |place| place.to_string());
        let mut cells =
            vec![place + &when(!standing.tied_with.is_empty(), "="), standing.agent.clone()];
        let iqm =
            [Leaderboard::figure(standing.iqm), Leaderboard::interval_figure(standing.interval)];
        cells.extend(is_seeded.then(|| joined(iqm, " ")));
        for task in &standing.tasks {
            let rating = task.rating.map(|rating| format!("rated {rating}")).unwrap_or_default();
            let rated = [rating, Leaderboard::interval_figure(task.rating_interval)];
            let score = joined([task.figure.clone(), task.interval_figure.clone()], " ");
            cells.push(joined([score, joined(rated, " ")], ", "));
        }
        cells
    };
    let verified = board.runs.iter().filter(|row| row.verified).count();
    lines([
        text::table(&headings, board.standings.iter().map(row)),
        board.caveat.clone().unwrap_or_default(),
        format!(
            "\n{verified} of {} verified by replay under emulation revision {}.",
            count(board.runs.len() as u64, "run"),
            Leaderboard::EMULATION_REVISION,
        ),
    ])
}

pub fn summary(board: &Leaderboard, out: &Path) -> String {
    format!("{} Open {}", standings(board), out.join("leaderboard.html").display())
}
