//! Runs a suite's scenarios side by side, each set-up once.

mod budget;
mod call;
mod counts;
mod evidence;
mod expect;
mod explain;
mod golden;
mod owner;
mod player;
mod record;

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    pin::pin,
    sync::Arc,
    time::Instant,
};

use framestep_client::{Boot, Console, Error, Reason, Result, Session, v1};
use framestep_toolkit::{
    coverage::measure_ran,
    debug::{Investigation, Options, Subject},
    game::PowerOn,
};
use framestep_types::Model;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

pub(super) use owner::Origin;
#[allow(deprecated)]
pub use owner::{TemporaryOwner, Visit};

use super::{
    CaseResult, Place, Results, Status, Suite,
    coverage::SuiteCoverage,
    model::{Start, stem},
    slug,
    suite::Case,
};
use crate::task_result;
use player::Player;
use record::CaseRecord;

/// A step spends much of its time on the wire or the disk, so each compute thread gets several.
const SCENARIOS_PER_THREAD: usize = 4;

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
    owner: &'a TemporaryOwner,
    options: &'a RunOptions,
    update: bool,
    coverage: Option<Mutex<SuiteCoverage>>,
    /// Recordings are left on the daemon for the caller.
    keep_recordings: bool,
    folders: HashMap<(PathBuf, Model), PathBuf>,
    /// For each file, what its steps count, and those of the scenarios that start from it.
    filters: HashMap<PathBuf, Vec<v1::EventFilter>>,
    /// The cases that others start from.
    setups: HashMap<(PathBuf, Model), OnceCell<Result<Arc<CaseRecord>>>>,
}

impl Suite {
    /// `progress` hears of each scenario as it ends. When `interrupt` is ready, or the daemon is gone or stays full,
    /// the rest are given up and reported as not run.
    pub async fn run(
        &self,
        owner: &TemporaryOwner,
        options: &RunOptions,
        interrupt: impl Future<Output = ()>,
        mut progress: impl FnMut(&CaseResult),
    ) -> Results {
        let began = Instant::now();
        let runner = &Runner::new(self, owner, options);
        runner.folders.values().for_each(|folder| evidence::clear(folder));
        let jobs = match options.jobs {
            Some(jobs) => jobs,
            None => {
                let nodes = owner.client.nodes().await.map(|nodes| nodes.items).unwrap_or_default();
                nodes.iter().map(|node| node.compute_threads as usize * SCENARIOS_PER_THREAD).sum()
            }
        };
        let mut cases: Vec<_> = self.cases.iter().map(CaseResult::not_run).collect();
        let started = stream::iter(0..self.cases.len())
            .map(|index| async move { (index, runner.result(&self.cases[index]).await) });
        let mut ended = pin!(started.buffer_unordered(jobs.max(1)).take_until(interrupt));
        while let Some((index, (result, is_hopeless))) = ended.next().await {
            progress(&result);
            cases[index] = result;
            if is_hopeless {
                break;
            }
        }
        let is_whole =
            cases.iter().all(|case| matches!(case.status, Status::Passed | Status::Failed));
        let coverage = runner.coverage.as_ref().map(|it| it.lock().reports(&options.out, is_whole));
        Results {
            cases,
            mistakes: Vec::new(),
            coverage: coverage.unwrap_or_default(),
            seconds: began.elapsed().as_secs_f64(),
        }
    }

    /// Plays the first scenario, and gives a checkpoint of its end or says how it failed. The ids
    /// are those of its set-ups' recordings and then its own.
    pub(super) async fn play_to_end(
        &self,
        owner: &TemporaryOwner,
        options: &RunOptions,
    ) -> Result<(String, Vec<String>), super::Error> {
        let mut runner = Runner { keep_recordings: true, ..Runner::new(self, owner, options) };
        let case = &self.cases[0];
        runner.setups.entry(case.key()).or_default();
        let played = runner.play_once(case).await?;
        let mut recordings: Vec<_> =
            played.lineage().map(|played| played.recording_id.clone()).collect();
        recordings.reverse();
        match played.checkpoint.clone() {
            Some(checkpoint) => Ok((checkpoint, recordings)),
            None => Err(super::Error::Input(CaseResult::of(case, &played).explanation())),
        }
    }
}

impl<'a> Runner<'a> {
    fn new(suite: &Suite, owner: &'a TemporaryOwner, options: &'a RunOptions) -> Self {
        let setups = suite.cases.iter().flat_map(|case| case.lineage().skip(1));
        let setups = setups.map(|setup| (setup.key(), OnceCell::new()));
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
        Self {
            owner,
            options,
            update: suite.update,
            coverage: suite.coverage.clone().map(Mutex::new),
            keep_recordings: false,
            folders,
            filters: filters_by_file(suite),
            setups: setups.collect(),
        }
    }

    /// Also says whether the others would fare no better.
    async fn result(&self, case: &Case) -> (CaseResult, bool) {
        let began = Instant::now();
        let (result, is_hopeless) = match self.play_once(case).await {
            Ok(played) => (CaseResult::of(case, &played), false),
            Err(error) => {
                let problems = vec![*Place::whole(&case.scenario.path).problem(&error)];
                let is_gone = matches!(error, Error::Unreachable(_) | Error::OutcomeUnknown(_))
                    && self.owner.client.node().await.is_err();
                (
                    CaseResult { status: Status::Error, problems, ..CaseResult::not_run(case) },
                    is_gone || error.reason() == Reason::NoRoom,
                )
            }
        };
        (CaseResult { seconds: began.elapsed().as_secs_f64(), ..result }, is_hopeless)
    }

    async fn play_once(&self, case: &Case) -> Result<Arc<CaseRecord>> {
        match self.setups.get(&case.key()) {
            Some(cell) => cell.get_or_init(|| Box::pin(self.play(case))).await.clone(),
            None => Box::pin(self.play(case)).await,
        }
    }

    async fn play(&self, case: &Case) -> Result<Arc<CaseRecord>> {
        let scenario = &case.scenario;

        let mut before = None;
        let origin = match &scenario.start {
            Start::PowerOn { save, clock_seconds, ram_seed } => {
                let both =
                    PowerOn { model: Some(case.model), ram_seed: *ram_seed, ..PowerOn::default() };
                let first =
                    PowerOn { save: save.clone(), clock_seconds: *clock_seconds, ..both.clone() };
                match &scenario.link {
                    None => Origin::PowerOn(first),
                    Some(link) => {
                        let second = PowerOn { save: link.save.clone(), ..both };
                        Origin::Linked(
                            first,
                            Box::new(
                                second.apply(
                                    link.game
                                        .files
                                        .iter()
                                        .cloned()
                                        .fold(Boot::new(&link.game.rom), Boot::symbols),
                                ),
                            ),
                        )
                    }
                }
            }
            Start::State(file) => {
                let link = scenario.link.as_ref().map(|link| &*link.game);
                self.owner.import_linked(&scenario.game, link, file).await?
            }
            Start::After(setup) => {
                let played =
                    self.play_once(&Case { scenario: setup.clone(), model: case.model }).await?;
                let Some(checkpoint) = played.checkpoint.clone() else { return Ok(played) };
                before = Some(played);
                Origin::AfterSetup(checkpoint)
            }
        };
        let options = self.session_options(case).await?;
        let session = self.owner.session(&scenario.game, &origin, options).await?;
        let outcome = self.play_in(&session, case, before).await;
        // Closed before anything is forked from it, so that a daemon with room for one session will do.
        let closed = session.close().await;
        let (mut played, recording) = outcome?;
        closed?;
        self.measure_coverage(case, &mut played, &recording).await?;
        self.judge(case, &mut played, &recording).await?;
        if played.checkpoint.is_some() {
            // Kept here, so that a run that is killed leaves no more on the daemon for it.
            let file = self.owner.client.export_recording(&recording.recording_id, false).await;
            played.archive = file.ok().map(Into::into);
        }
        if !self.keep_recordings {
            self.owner.client.delete_recording(&recording.recording_id, false).await?;
        }
        played.recording_id = recording.recording_id;
        Ok(Arc::new(played))
    }

    async fn session_options(&self, case: &Case) -> Result<v1::SessionOptions> {
        let scenario = &case.scenario;
        let limits = self.owner.client.limits().await?;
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
        let partner = scenario.link.as_ref().map(|link| v1::PartnerOptions {
            symbol_files: link.game.files.iter().map(Into::into).collect(),
            watches: if scenario.is_mirrored() {
                scenario.watches.clone()
            } else {
                link.game.default_watches()
            },
            listen: scenario.listen,
            ..Default::default()
        });
        Ok(v1::SessionOptions {
            partner,
            labels,
            watches: scenario.watches.clone(),
            listen: scenario.listen,
            freeze: scenario.freeze.clone(),
            recording: Some(recording),
            ..Default::default()
        })
    }

    async fn play_in(
        &self,
        session: &Session,
        case: &Case,
        before: Option<Arc<CaseRecord>>,
    ) -> Result<(CaseRecord, v1::Recording)> {
        let filters = &self.filters[&case.scenario.identity];
        let player = Player::begin(session, case, filters, before, self.update).await?;
        let mut played = player.play_all(self.coverage.is_some()).await?;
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

    async fn measure_coverage(
        &self,
        case: &Case,
        played: &mut CaseRecord,
        recording: &v1::Recording,
    ) -> Result<()> {
        let Some(coverage) = &self.coverage else { return Ok(()) };
        let mut all = std::mem::take(&mut played.routine_coverage);
        let second =
            case.scenario.is_mirrored().then(|| self.owner.client.on_console(Console::Second));
        for client in [self.owner.client.clone()].into_iter().chain(second) {
            let recorded = Subject::Recording(client, recording.recording_id.clone());
            all.push(measure_ran(&Investigation::open(recorded, Options::default()).await?).await?);
        }
        for ran in all {
            coverage.lock().add(&ran);
        }
        Ok(())
    }

    /// Holds the recording to the budget, and leaves the evidence of a failure.
    async fn judge(
        &self,
        case: &Case,
        played: &mut CaseRecord,
        recording: &v1::Recording,
    ) -> Result<()> {
        let keep_traces = self.options.keep_traces;
        let budget = &case.scenario.budget;
        let needs_sections = !budget.sections.is_empty() || budget.baseline.is_some();
        if needs_sections && played.problems.is_empty() && played.marks > recording.marks {
            let message = format!(
                "the budget cannot be judged by section: the recording holds {} of {} marks",
                recording.marks, played.marks
            );
            return Err(Error::invalid(Reason::LimitExceeded, message));
        }
        if played.problems.is_empty()
            && played.runtime_errors.count == 0
            && !budget.is_stated()
            && !keep_traces
        {
            return Ok(());
        }
        let file = self.owner.client.export_recording(&recording.recording_id, true).await?;
        let case = case.clone();
        let folder = self.folders[&case.key()].clone();
        let update = self.update;
        let mut own = played.clone();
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
        *played = task_result(tokio::task::spawn_blocking(judge)).await?;
        Ok(())
    }
}

fn filters_by_file(suite: &Suite) -> HashMap<PathBuf, Vec<v1::EventFilter>> {
    let mut filters = HashMap::<PathBuf, HashSet<_>>::new();
    for case in &suite.cases {
        let mut needed = HashSet::new();
        for scenario in case.scenario.lineage() {
            needed.extend(scenario.steps.iter().flat_map(|step| step.action.filters()));
            filters.entry(scenario.identity.clone()).or_default().extend(needed.iter().cloned());
        }
    }
    filters.into_iter().map(|(file, filters)| (file, Vec::from_iter(filters))).collect()
}

impl CaseResult {
    fn of(case: &Case, played: &CaseRecord) -> Self {
        Self {
            status: if played.problems.is_empty() { Status::Passed } else { Status::Failed },
            frames: played.now.frame - played.start.frame,
            problems: played.problems.clone(),
            files: played.files.clone(),
            open: played.open.clone(),
            warnings: played.lineage().flat_map(|played| played.warnings.clone()).collect(),
            updated: played.lineage().flat_map(|played| played.updated.clone()).collect(),
            ..Self::not_run(case)
        }
    }
}
