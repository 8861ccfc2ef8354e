use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{builder::NonEmptyStringValueParser, value_parser};
use framestep_client::{Client, Explore as Plan};
use framestep_runner::scenario::{Build, LoadedBuild, Selection, Suite, TemporaryOwner};
use framestep_toolkit::{
    draft::{slug, with_slashes},
    explore::{
        folder::Folder,
        routes::{EXTENSION, Routes, RoutesFile},
        scenario::Project,
        start::Start,
    },
    files::extension,
};
use framestep_types::Buttons;

use super::{
    exploration::{self, EXPLORE_FOLDER},
    run::PowerOnArgs,
    test::RESULTS_FOLDER,
};
use crate::{context::OwnDaemon, interrupt::Interrupts, prelude::*};

/// About nine hours of play, and a minute on a laptop.
const DEFAULT_FRAMES: u64 = 2_000_000;
/// How long the search outlives this process, should it be killed.
const LEASE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Strategy {
    /// Return to the states that reached something new, and play on from there
    Guided,
    /// The same kinds of input with no guidance, for comparison
    Random,
}

#[derive(clap::Args)]
pub struct Explore {
    /// A ROM, or a scenario file to start at its end
    #[arg(value_name = "ROM")]
    game: PathBuf,
    /// Start at a scenario's end or a checkpoint, or first play recordings: a file, an id, or a folder of archives
    #[arg(long, value_name = "SOURCE")]
    from: Vec<PathBuf>,
    /// Search for this many frames [default: 2000000, unless --time is given]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// Search for this long; with --frames, whichever ends first
    #[arg(long, value_name = "TIME", value_parser = parse::positive_millis)]
    time: Option<u64>,
    /// The same seed, --frames and routes give the same result [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The most threads to use on each node [default: all]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    threads: Option<u32>,
    #[arg(long, value_enum, ignore_case = true, default_value = "guided")]
    strategy: Strategy,
    /// Look for a way to this, and end once every goal is reached; may be repeated
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    goal: Vec<String>,
    /// Make this number as high as it can
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    maximize: Option<String>,
    /// A fault if it stops holding, or never holds; may be repeated
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    invariant: Vec<String>,
    /// The only buttons to press, as in left,right,a [default: all]
    #[arg(long, value_name = "BUTTONS", value_parser = parse::buttons)]
    buttons: Option<Buttons>,
    /// Where to leave the findings, the page and the routes [default: .framestep/explore/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Keep the routes in this file, from which the next run starts [default: one in --out]
    #[arg(long, value_name = "FILE.routes")]
    routes: Option<PathBuf>,
    /// Neither start from the kept routes nor replace them
    #[arg(long, conflicts_with = "routes")]
    no_routes: bool,
    /// Leave it running on the daemon and print its id, for `framestep exploration follow`
    #[arg(long)]
    detach: bool,
    #[command(flatten)]
    power_on: PowerOnArgs,
    /// Symbol files, or a GB Studio project's folder [default: those beside the ROM]
    #[arg(long, value_name = "FILE")]
    symbols: Vec<PathBuf>,
    /// Search without symbols
    #[arg(long, conflicts_with = "symbols")]
    no_symbols: bool,
    /// The folder of the game's source code, to quote lines and to find those of assembly labels
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
}

fn is_scenario(path: &Path) -> bool {
    extension(path) == "toml"
}

impl Explore {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let mut interrupts = Interrupts::listen()?;
        let setup = self.setup()?;
        let (build, suite) = self.load(setup)?;
        let folder = self.folder(&build, setup, suite.as_ref())?;
        let symbols = if self.no_symbols { Vec::new() } else { build.symbols };
        let mut start = Start::new(build.rom, symbols, self.power_on.read()?)?;
        start.warnings.extend(build.warnings.into_iter().chain(self.power_on.warning()));

        let daemon = match (self.detach, context.named_address()) {
            (true, _) => OwnDaemon { client: context.owner()?, private: None },
            (false, Some(_)) => OwnDaemon { client: context.principal()?, private: None },
            (false, None) => context.own_daemon().await?,
        };
        if let Some((setup, suite)) = setup.zip(suite) {
            start.set_state(setup, end_of(&suite, &daemon.client, &mut interrupts).await?)?;
        }
        interrupts.unless(self.add_sources(&mut start, context)).await??;
        let kept = self.kept_routes(&mut start, &folder.path)?;
        let lease = interrupts.unless(daemon.client.limits()).await??.max_ttl_seconds;
        let lease = Duration::from_secs(lease).min(if self.detach { Duration::MAX } else { LEASE });
        let starting = start.explore(&daemon.client, |plan| self.plan(plan).ttl(lease));
        let running = interrupts.unless(starting).await??;

        let mut warnings = start.warnings.clone();
        // The daemon reads the symbol files too, and says the same of them.
        let is_new = |warning: &&String| !start.warnings.contains(warning);
        warnings.extend(running.warnings().iter().filter(is_new).cloned());
        if self.detach {
            let json = json!({"exploration": running.id()});
            return Ok(Output::new(json, running.id()).warnings(warnings));
        }
        if !context.json() {
            warnings.drain(..).for_each(|warning| note(&format!("warning: {warning}")));
        }
        if daemon.private.is_none() {
            note(&format!("exploration {}", running.id()));
        }
        let left_behind = |mut failure: Failure| {
            if daemon.private.is_some() {
                return failure;
            }
            let id = running.id();
            failure.message +=
                &format!("; `framestep exploration follow {id}` fetches what was found");
            failure.with("exploration", id)
        };
        exploration::wait_or_stop(&running, &mut interrupts).await.map_err(left_behind)?;
        let was_interrupted = interrupts.received;
        let writing = exploration::write(&running, &folder, kept.as_ref());
        let (output, is_whole) = interrupts.unless(writing).await.flatten().map_err(left_behind)?;
        if is_whole {
            let deleted = interrupts.unless(running.delete()).await?;
            warnings.extend(deleted.err().map(|error| format!("it stays on the daemon: {error}")));
        }
        let more = json!({
            "seed": self.seed.unwrap_or(0),
            "interrupted": was_interrupted,
            "routes_played": start.routes.legs().len(),
            "routes": kept.map(|kept| with_slashes(&kept.path)),
        });
        let output = output.with(more).warnings(warnings);
        Ok(if was_interrupted { output.exit(Exit::INTERRUPTED) } else { output })
    }

    /// The scenario at whose end it starts.
    fn setup(&self) -> Result<Option<&Path>> {
        let named = std::iter::once(&self.game).chain(&self.from);
        match named.filter(|path| is_scenario(path)).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [setup] => Ok(Some(setup)),
            _ => Err(Failure::usage("it can start at the end of one scenario only")),
        }
    }

    fn load(&self, setup: Option<&Path>) -> Result<(LoadedBuild, Option<Suite>)> {
        let build = Build { rom: self.game.clone(), symbols: self.symbols.clone() };
        let Some(setup) = setup else {
            if !self.no_symbols {
                return Ok((build.load()?, None));
            }
            let rom = framestep_client::Rom::read(&build.rom)?;
            let (symbols, warnings) = Default::default();
            return Ok((LoadedBuild { path: build.rom, rom, symbols, warnings }, None));
        };
        if is_scenario(&self.game) && !self.symbols.is_empty() {
            return Err(Failure::usage("--symbols goes with a ROM; a scenario names its own"));
        }
        let suite = Suite::plan_one(&Selection {
            paths: vec![setup.into()],
            model: self.power_on.model,
            build: (!is_scenario(&self.game)).then_some(build),
            ..Selection::default()
        })?;
        Ok((suite.build(), Some(suite)))
    }

    fn folder(
        &self,
        build: &LoadedBuild,
        setup: Option<&Path>,
        suite: Option<&Suite>,
    ) -> Result<Folder> {
        let project = Project {
            rom: Some(build.path.clone()),
            symbols: self.symbols.clone(),
            setup: setup.map(Into::into),
            source: self.source.clone(),
        };
        let name = slug(&self.game.file_stem().unwrap_or_default().to_string_lossy());
        let path = self.out.clone().unwrap_or_else(|| Path::new(EXPLORE_FOLDER).join(name));
        let mut folder = Folder::new(path, project)?;
        folder.goals = self.goal.clone();
        for file in suite.iter().flat_map(|suite| suite.files()) {
            folder.check_it_keeps(file)?;
        }
        Ok(folder)
    }

    async fn add_sources(&self, start: &mut Start, context: &Context) -> Result<()> {
        for source in self.from.iter().filter(|source| !is_scenario(source)) {
            match Start::id_in(source) {
                Some(id) => start.add_stored(&context.principal()?, &id).await?,
                None => start.add_file(source)?,
            }
        }
        Ok(())
    }

    /// Adds the last run's routes to the start, and says where this run's go.
    fn kept_routes(&self, start: &mut Start, out: &Path) -> Result<Option<RoutesFile>> {
        // A baseline learns nothing, and a bare `--seed` asks for a run that can be repeated.
        let stands_alone =
            self.strategy == Strategy::Random || (self.seed.is_some() && self.out.is_none());
        if self.no_routes || (stands_alone && self.routes.is_none()) {
            return Ok(None);
        }
        let name =
            joined([start.name()].into_iter().chain(self.buttons.map(|it| it.to_string())), ".");
        let path = self.routes.clone().unwrap_or_else(|| out.join(format!("{name}.{EXTENSION}")));
        check_writable(&path)?;
        let kept = RoutesFile::open(path, Some(name))?;
        if let Err(error) = start.routes.add_legs(kept.earlier.legs()) {
            start.warnings.push(format!("some of {} is left out: {error}", kept.path.display()));
        }
        note_routes(&kept.earlier, &kept.path);
        Ok(Some(kept))
    }

    fn plan(&self, plan: Plan) -> Plan {
        let strategy = match self.strategy {
            Strategy::Guided => v1::Strategy::Guided,
            Strategy::Random => v1::Strategy::Random,
        };
        let wanted = v1::ExplorationPlan {
            frames: self.frames.or(self.time.is_none().then_some(DEFAULT_FRAMES)),
            time_ms: self.time,
            seed: self.seed.unwrap_or(0),
            strategy: strategy.into(),
            goals: self.goal.clone(),
            invariants: self.invariant.clone(),
            maximize: self.maximize.clone().unwrap_or_default(),
            ..Default::default()
        };
        plan.plan(wanted)
            .buttons(self.buttons.unwrap_or_default())
            .threads(self.threads.unwrap_or(0))
    }
}

fn note_routes(routes: &Routes, path: &Path) {
    if routes.frames() > 0 {
        let frames = count(routes.frames(), "frame");
        note(&format!("starting from the routes in {} ({frames})", path.display()));
    }
}

/// The state at the end of a scenario, which is played by an owner of its own.
async fn end_of(suite: &Suite, client: &Client, interrupts: &mut Interrupts) -> Result<Vec<u8>> {
    let owner =
        interrupts.unless(TemporaryOwner::begin(client.new_owner(), LEASE, LEASE)).await??;
    let state = interrupts.unless(suite.end_state(&owner, Path::new(RESULTS_FOLDER))).await;
    if let Ok(Some(leftovers)) = interrupts.unless(owner.leave()).await {
        note(&format!("warning: {leftovers}"));
    }
    Ok(state??)
}
