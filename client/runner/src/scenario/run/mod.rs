//! Runs a suite's scenarios side by side, each set-up once.

mod budget;
mod evidence;
mod expect;
mod golden;
mod player;
mod visit;

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    pin::pin,
    sync::Arc,
    time::Instant,
};

use framestep_client::{Error, Reason, Result, Session, v1};
use framestep_types::Model;
use futures::{StreamExt, stream};
use tokio::sync::OnceCell;

pub(super) use golden::read_golden;
pub(super) use visit::Origin;
pub use visit::Visit;

use super::{
    CaseResult, Place, Results, Status, Suite,
    model::{Start, stem},
    slug,
    suite::Case,
};
use player::{Played, Player};

/// A step spends much of its time on the wire or the disk, so each compute thread gets several.
const JOBS_PER_THREAD: usize = 4;

#[derive(Debug, Clone)]
pub struct RunOptions {
    /// Each scenario that leaves evidence gets a folder in this one.
    pub out: PathBuf,
    /// Scenarios at once. Default: enough to keep every node busy.
    pub jobs: Option<usize>,
    /// Scenarios that pass leave their evidence too.
    pub keep_traces: bool,
}

struct Runner<'a> {
    visit: &'a Visit,
    options: &'a RunOptions,
    update: bool,
    folders: HashMap<(PathBuf, Model), PathBuf>,
    /// The cases that others start from.
    setups: HashMap<(PathBuf, Model), OnceCell<Result<Arc<Played>>>>,
}

impl Suite {
    /// `progress` hears of each scenario as it ends. When `interrupt` is ready, or the daemon is gone or stays full,
    /// the rest are given up and reported as not run.
    pub async fn run(
        &self,
        visit: &Visit,
        options: &RunOptions,
        interrupt: impl Future<Output = ()>,
        mut progress: impl FnMut(&CaseResult),
    ) -> Results {
        let began = Instant::now();
        let runner = &Runner::new(self, visit, options);
        runner.folders.values().for_each(|folder| evidence::clear(folder));
        let jobs = match options.jobs {
            Some(jobs) => jobs,
            None => {
                let nodes = visit.client.nodes().await.map(|nodes| nodes.items).unwrap_or_default();
                nodes.iter().map(|node| node.compute_threads as usize * JOBS_PER_THREAD).sum()
            }
        };
        let mut cases: Vec<_> = self.cases.iter().map(CaseResult::not_run).collect();
        let started = stream::iter(self.cases.iter().enumerate())
            .map(|(index, case)| async move { (index, runner.result(case).await) });
        let mut ended = pin!(started.buffer_unordered(jobs.max(1)).take_until(interrupt));
        while let Some((index, (result, is_hopeless))) = ended.next().await {
            progress(&result);
            cases[index] = result;
            if is_hopeless {
                break;
            }
        }
        Results { cases, mistakes: Vec::new(), seconds: began.elapsed().as_secs_f64() }
    }

    /// Plays the first scenario, and gives a checkpoint of its end or says how it failed.
    pub(super) async fn play_to_end(
        &self,
        visit: &Visit,
        options: &RunOptions,
    ) -> Result<Origin, super::Error> {
        let (mut runner, case) = (Runner::new(self, visit, options), &self.cases[0]);
        runner.setups.entry(case.key()).or_default();
        let played = runner.play_once(case).await?;
        let failure = || CaseResult::of(case, &played).explanation();
        played
            .checkpoint
            .clone()
            .map(Origin::Checkpoint)
            .ok_or_else(|| super::Error::Input(failure()))
    }
}

impl<'a> Runner<'a> {
    fn new(suite: &Suite, visit: &'a Visit, options: &'a RunOptions) -> Self {
        let setups = suite
            .cases
            .iter()
            .flat_map(|case| case.lineage().skip(1))
            .map(|setup| (setup.key(), OnceCell::new()));
        let (mut folders, mut taken) = (HashMap::new(), HashSet::new());
        for case in suite.cases.iter().flat_map(Case::lineage) {
            folders.entry(case.key()).or_insert_with(|| {
                let stem = slug(&stem(&case.scenario.path));
                let suffixes =
                    std::iter::once(String::new()).chain((2..).map(|number| format!("-{number}")));
                let mut names = suffixes.map(|suffix| format!("{stem}{suffix}.{}", case.model));
                options.out.join(names.find(|name| taken.insert(name.clone())).unwrap_or_default())
            });
        }
        Self { visit, options, update: suite.update, folders, setups: setups.collect() }
    }

    /// Also says whether the others would fare no better.
    async fn result(&self, case: &Case) -> (CaseResult, bool) {
        let began = Instant::now();
        let (result, is_hopeless) = match self.play_once(case).await {
            Ok(played) => (CaseResult::of(case, &played), false),
            Err(error) => {
                let problems = vec![*Place::whole(&case.scenario.path).problem(&error)];
                let is_gone = matches!(error, Error::Unreachable(_) | Error::OutcomeUnknown(_))
                    && self.visit.client.node().await.is_err();
                (
                    CaseResult { status: Status::Error, problems, ..CaseResult::not_run(case) },
                    is_gone || error.reason() == Reason::NoRoom,
                )
            }
        };
        (CaseResult { seconds: began.elapsed().as_secs_f64(), ..result }, is_hopeless)
    }

    async fn play_once(&self, case: &Case) -> Result<Arc<Played>> {
        match self.setups.get(&case.key()) {
            Some(cell) => cell.get_or_init(|| Box::pin(self.play(case))).await.clone(),
            None => Box::pin(self.play(case)).await,
        }
    }

    async fn play(&self, case: &Case) -> Result<Arc<Played>> {
        let (scenario, folder) = (&case.scenario, &self.folders[&case.key()]);

        let mut before = None;
        let origin = match &scenario.start {
            Start::PowerOn { save, clock_seconds } => Origin::PowerOn {
                model: case.model,
                save: save.clone(),
                clock_seconds: *clock_seconds,
            },
            Start::State(file) => self.visit.import(&scenario.game, file).await?,
            Start::After(setup) => {
                let played =
                    self.play_once(&Case { scenario: setup.clone(), model: case.model }).await?;
                let Some(checkpoint) = played.checkpoint.clone() else { return Ok(played) };
                before = Some(played);
                Origin::Checkpoint(checkpoint)
            }
        };
        let session = self
            .visit
            .session(&scenario.game, &origin, self.session_options(case).await?, before.is_none())
            .await?;
        let outcome = self.play_in(&session, case, before).await;
        // Closed before anything is forked from it, so that a daemon with room for one session will do.
        let closed = session.close().await;
        let (mut played, recording) = outcome?;
        closed?;
        self.judge(case, &mut played, &recording, folder).await?;
        self.visit.client.delete_recording(&recording.recording_id, false).await?;
        Ok(Arc::new(played))
    }

    async fn session_options(&self, case: &Case) -> Result<v1::SessionOptions> {
        let (scenario, limits) = (&case.scenario, self.visit.client.limits().await?);
        let name = &scenario.name[..scenario.name.floor_char_boundary(256)];
        // A frame to spare, or the recording would be full just before its last mark.
        let times = (scenario.frames() + 1).div_ceil(limits.recording_frames.max(1));
        let recording = v1::RecordingOptions {
            name: name.into(),
            max_frames: (times * limits.recording_frames).min(limits.max_recording_frames),
            max_bytes: (times * limits.recording_bytes).min(limits.max_recording_bytes),
            max_execution_ms: 1_000
                * (times * limits.recording_seconds).min(limits.max_recording_seconds),
            omit_pictures: true,
            lag_rule: scenario.budget.lag_rule.clone(),
            ..Default::default()
        };
        let labels = [("scenario".into(), name.into())].into();
        Ok(v1::SessionOptions {
            labels,
            watches: scenario.watches.clone(),
            recording: Some(recording),
            ..Default::default()
        })
    }

    async fn play_in(
        &self,
        session: &Session,
        case: &Case,
        before: Option<Arc<Played>>,
    ) -> Result<(Played, v1::Recording)> {
        let mut played =
            Player::begin(session, case, before, self.update).await?.play_all().await?;
        let (outcome, reason) = match played.problems.first() {
            Some(problem) => {
                (v1::Outcome::Failed, &problem.message[..problem.message.floor_char_boundary(256)])
            }
            None => (v1::Outcome::Passed, ""),
        };
        let recording = session.stop_recording(outcome, reason).await?;
        if played.problems.is_empty() && self.setups.contains_key(&case.key()) {
            played.checkpoint = Some(session.save_checkpoint("set-up").await?.checkpoint_id);
        }
        Ok((played, recording))
    }

    /// Holds the recording to the budget, and leaves the evidence of a failure.
    async fn judge(
        &self,
        case: &Case,
        played: &mut Played,
        recording: &v1::Recording,
        folder: &std::path::Path,
    ) -> Result<()> {
        let keep_traces = self.options.keep_traces;
        if played.problems.is_empty()
            && recording.errors == 0
            && !case.scenario.budget.is_stated()
            && !keep_traces
        {
            return Ok(());
        }
        let file = self.visit.client.export_recording(&recording.recording_id, true).await?;
        let (case, folder, update, mut own) =
            (case.clone(), folder.to_owned(), self.update, played.clone());
        let judge = move || {
            let measured = budget::judge(&case, &file, &mut own, update)?;
            if !own.problems.is_empty() {
                own.checkpoint = None;
            }
            if keep_traces || !own.problems.is_empty() {
                evidence::write(&case, &folder, &file, &measured, &mut own)?;
            }
            Ok::<_, Error>(own)
        };
        *played = tokio::task::spawn_blocking(judge)
            .await
            .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?;
        Ok(())
    }
}

impl CaseResult {
    fn of(case: &Case, played: &Played) -> Self {
        let setups = std::iter::successors(Some(played), |played| played.setup.as_deref());
        Self {
            status: if played.problems.is_empty() { Status::Passed } else { Status::Failed },
            frames: played.now.frame - played.start.frame,
            problems: played.problems.clone(),
            files: played.files.clone(),
            open: played.open.clone(),
            warnings: played.warnings.clone(),
            updated: setups.flat_map(|played| played.updated.clone()).collect(),
            ..Self::not_run(case)
        }
    }
}
