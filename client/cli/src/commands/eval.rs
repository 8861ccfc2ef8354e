use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use framestep_client::Session;
use framestep_runner::eval::{self, Evaluation, Folder, Observer, Row, Run, Share, Status};
use framestep_toolkit::files::STATE_FOLDER;
use framestep_web::WatchPage;

use super::leaderboard::summary;
use crate::{interrupt::Interrupts, prelude::*};

/// Agents mostly wait for a model, so even a small machine runs several.
const FEWEST_AT_ONCE: usize = 4;

#[derive(clap::Args)]
pub struct Eval {
    /// A TOML file of agents, tasks and starts
    file: PathBuf,
    /// Where the leaderboard and the runs go; an interrupted evaluation resumes from it [default: .framestep/eval/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many runs at once [default: the file's, else one for each core and at least 4]
    #[arg(long, value_name = "N")]
    parallel: Option<NonZeroUsize>,
    /// Play only this agent; repeat it for more
    #[arg(long, value_name = "NAME")]
    agent: Vec<String>,
    /// Play only this task; repeat it for more
    #[arg(long, value_name = "NAME")]
    task: Vec<String>,
    /// Play only these of the file's seeds, both ends included
    #[arg(long, value_name = "FROM..TO", value_parser = parse::range)]
    seeds: Option<(Option<u64>, Option<u64>)>,
}

struct Progress(WatchPage);

impl Observer for Progress {
    fn playing(&self, run: &Run<'_>, session: &Session, resumed: bool) {
        self.0.add(&run.to_string(), session.client(), session.id());
        if resumed {
            note(&format!("{run}: resumed"));
        }
    }

    async fn played(&self, session: &Session, status: Status) {
        let console = session.client().console().unwrap_or_default();
        self.0.finish_console(session.id(), console, status.words()).await;
    }

    fn settled(&self, row: &Row) {
        // In full, since the scores that it must be told apart from are not known yet.
        let score =
            row.score.map(|score| format!("{} in {}, ", score + 0.0, count(row.frames, "frame")));
        let score = score.unwrap_or_default();
        note(&format!("{}: {score}{}", row.name(), row.outcome()));
    }
}

impl Eval {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let seeds = self.seeds.map(|(from, to)| from.unwrap_or(0)..=to.unwrap_or(u64::MAX));
        let share = Share { agents: self.agent, tasks: self.task, seeds };
        let evaluation = Evaluation::read_share(&self.file, &share)?;
        let default_out =
            || Path::new(STATE_FOLDER).join("eval").join(self.file.file_stem().unwrap_or_default());
        let out = self.out.clone().unwrap_or_else(default_out);
        let folder = Folder::open(&out)?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let asked = self.parallel.map(usize::from).or(evaluation.parallel);
        let parallel = asked.unwrap_or(cores.max(FEWEST_AT_ONCE));

        let daemon = context.own_daemon_in(Some(folder.daemon_dir())).await?;
        let unbound = (!daemon.client.node().await?.auth_required).then_some(
            "this daemon has auth off, so grants bind nobody: an agent could list and close other runs, \
             or rehearse in sessions of its own; give the daemon tokens before you trust the scores",
        );
        let mut warnings = evaluation.warnings.clone();
        warnings.extend(unbound.map(String::from));
        warnings.iter().for_each(|warning| note(&format!("warning: {warning}")));
        let page = WatchPage::start(&evaluation.name, 0).await;
        let observer = Progress(page.map_err(|error| {
            Failure::unavailable(format!("cannot serve the watch page: {error}"))
        })?);
        let runs = count(evaluation.runs().len() as u64, "run");
        note(&format!("{runs}, {parallel} at once. Watch at {}", observer.0.url()));

        let mut interrupts = Interrupts::listen()?;

        let stop = async {
            interrupts.next().await;

            note("ending the agents");
        };
        let board =
            eval::evaluate(&evaluation, &folder, &daemon.client, parallel, &observer, stop).await?;
        drop((observer, daemon));
        if board.complete {
            folder.tidy()?;
        }
        let exit = match board.complete {
            true => Exit::check(board.runs.iter().all(|row| row.verified)),
            false if interrupts.received => Exit::INTERRUPTED,
            false => Exit::REFUSED,
        };
        let more = json!({"out": out.to_string_lossy(), "warnings": warnings});
        let text = lines([
            summary(&board, &out),
            when(!board.complete, "Some runs are unfinished; the same command goes on from here."),
        ]);
        Ok(Output::new(board.json(), text).with(more).exit(exit))
    }
}
