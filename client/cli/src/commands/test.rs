use std::{
    fs::File,
    io::Write,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::Duration,
};

use framestep_client::{env, write_atomically};
use framestep_runner::scenario::{
    self, Build, Results, RunOptions, Selection, Shard, Status, Suite, TemporaryOwner,
};
use framestep_toolkit::coverage::Files;
use framestep_types::Model;

use super::coverage::{self, MinimumArgs};
use crate::{
    context::{OwnDaemon, PrivateDaemon},
    interrupt::Interrupts,
    output::ci_commands,
    prelude::*,
};

pub const SCENARIO_FOLDER: &str = "scenarios";
pub const RESULTS_FOLDER: &str = ".framestep/results";

#[derive(clap::Args)]
pub struct Test {
    /// Scenario files, or folders to search for *.scenario.toml [default: this folder]
    paths: Vec<PathBuf>,
    /// Write a first scenario for this ROM into the folder given [default: scenarios]
    #[arg(long, value_name = "ROM", conflicts_with_all = ["rom", "filter", "shard", "list", "junit", "source", "coverage", "min_coverage"])]
    init: Option<PathBuf>,
    /// Write the goldens and baselines that are missing or differ
    #[arg(long)]
    update: bool,
    /// Only scenarios whose name or path holds this text; may be repeated
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Only the runs on dmg, or on cgb
    #[arg(long)]
    model: Option<Model>,
    /// Only every Nth scenario, from the Ith
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Test this build, in place of the ROM and symbols that the files name
    #[arg(long, value_name = "FILE")]
    rom: Option<PathBuf>,
    /// With --rom or --init: its symbol files [default: those beside it]
    #[arg(long, value_name = "FILE")]
    symbols: Vec<PathBuf>,
    /// The folder of the game's source, in place of the one that the files name
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// Check the files and list the scenarios; run nothing
    #[arg(long)]
    list: bool,
    /// Print the JSON Schema of scenario files
    #[arg(long)]
    schema: bool,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Show what the scenarios ran and what they never did, and write lcov and a page under --out
    #[arg(long)]
    coverage: bool,
    #[command(flatten)]
    minimums: MinimumArgs,
    /// Where failures leave their evidence
    #[arg(long, value_name = "DIR", default_value = RESULTS_FOLDER)]
    out: PathBuf,
    /// Leave evidence of the scenarios that pass, too
    #[arg(long)]
    trace: bool,
    /// Scenarios at once [default: four for each of the daemon's threads]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    owner: OwnerArgs,
}

/// What `test` and `open` have in common.
#[derive(clap::Args)]
pub struct OwnerArgs {
    /// How long to wait for room on a full daemon
    #[arg(long, value_name = "TIME", value_parser = parse::duration, default_value = "10m")]
    wait: Duration,
    /// How long sessions outlive this process, should it be killed
    #[arg(long, value_name = "TIME", value_parser = parse::positive_millis, default_value = "1m")]
    ttl: u64,
}

/// A fresh owner on a daemon, from its start to its tidying up.
pub struct OwnerScope {
    pub owner: TemporaryOwner,
    pub interrupts: Interrupts,
    private: Option<PrivateDaemon>,
}

impl OwnerArgs {
    pub async fn begin(&self, context: &Context) -> Result<OwnerScope> {
        let mut interrupts = Interrupts::listen()?;
        let OwnDaemon { client, private } = context.own_daemon().await?;
        let ttl = Duration::from_millis(self.ttl);
        let owner = interrupts.unless(TemporaryOwner::begin(client, ttl, self.wait)).await??;
        Ok(OwnerScope { owner, interrupts, private })
    }
}

impl OwnerScope {
    /// One more Ctrl-C leaves the rest to the leases.
    pub async fn end(mut self) -> Option<String> {
        let warning = self.interrupts.unless(self.owner.leave()).await.ok().flatten();
        drop(self.private);
        warning
    }
}

impl Test {
    pub async fn run(self, context: &Context) -> Result<Output> {
        if self.schema {
            let schema = scenario::schema();
            return Ok(Output::new(json::embedded(&schema), "").verbatim(schema));
        }
        let rom = self.init.clone().or(self.rom.clone());
        let build = rom.map(|rom| Build { rom, symbols: self.symbols.clone() });
        match &build {
            None if !self.symbols.is_empty() => {
                return Err(Failure::usage("--symbols goes with --rom or --init"));
            }
            Some(build) if self.init.is_some() => return self.init(context, build).await,
            _ => {}
        }
        let Self { model, shard, update, .. } = self;
        let minimums = self.minimums.min_coverage.clone();
        if shard.is_some() && !minimums.is_empty() {
            return Err(Failure::usage(
                "a shard runs only part of the suite; give it --coverage, and give --min-coverage to `framestep coverage` with the files of all shards",
            ));
        }
        let selection = Selection {
            paths: self.paths.clone(),
            filters: self.filter.clone(),
            model,
            shard,
            build,
            source: self.source.clone(),
            update,
            coverage: (self.coverage || !minimums.is_empty()).then_some(minimums),
        };
        let suite = match Suite::plan(&selection) {
            Ok(suite) if self.list => return Ok(list(&suite)),
            Ok(suite) => suite,
            Err(mistakes) => {
                return Ok(self.publish(&Results::of_mistakes(mistakes))?.exit(Exit::BAD_INPUT));
            }
        };

        if selection.coverage.is_some() {
            check_writable(&self.out.join("coverage.html"))?;
        }
        let mut scope = self.owner.begin(context).await?;
        let options = RunOptions {
            out: self.out.clone(),
            jobs: self.jobs.map(Into::into),
            keep_traces: self.trace,
        };
        let bar = progress("testing", suite.cases().len() as u64);
        let show = |case: &scenario::CaseResult| {
            bar.suspend(|| note(&case.to_string()));
            bar.inc(1);
        };
        let results = suite.run(&scope.owner, &options, scope.interrupts.next(), show).await;
        let interrupted = scope.interrupts.received;
        bar.finish_and_clear();
        let leftovers = scope.end().await;

        let exit = match (interrupted, results.count(Status::Error)) {
            (true, _) => Exit::INTERRUPTED,
            (false, 0) => Exit::check(results.has_passed()),
            (false, _) => Exit::REFUSED,
        };
        let warnings = suite.warnings.into_iter().chain(results.warnings()).chain(leftovers);
        Ok(self.publish(&results)?.warnings(warnings).exit(exit))
    }

    /// Tells whichever CI service is listening, and gives what is printed.
    fn publish(&self, results: &Results) -> Result<Output> {
        let mut output = with_coverage(results).inspect_err(|_| note(&results.to_string()))?;
        if env::get("GITHUB_ACTIONS").as_deref() == Some("true") {
            let workspace = env::get("GITHUB_WORKSPACE").unwrap_or_else(|| ".".into());
            // The runner reads both streams, and standard output may have to be JSON.
            ci_commands(&results.github_annotations(Path::new(&workspace)));
        }
        if let Some(path) = env::get("GITHUB_STEP_SUMMARY") {
            let file = File::options().create(true).append(true).open(&path);
            let written =
                file.and_then(|mut file| file.write_all(results.github_summary().as_bytes()));
            output = output.warnings(
                written.err().map(|error| Failure::file(Path::new(&path), &error).message),
            );
        }
        if let Some(Err(error)) =
            self.junit.as_ref().map(|path| write_atomically(path, results.junit().as_bytes()))
        {
            note(&results.to_string());
            return Err(error.into());
        }
        Ok(output)
    }

    async fn init(&self, context: &Context, build: &Build) -> Result<Output> {
        let folder = match &self.paths[..] {
            [] => Path::new(SCENARIO_FOLDER),
            [folder] => folder,
            _ => return Err(Failure::usage("--init writes into one folder")),
        };
        let mut scope = self.owner.begin(context).await?;
        let made =
            scope.interrupts.unless(scenario::init(&scope.owner, build, self.model, folder)).await;
        let leftovers = scope.end().await;
        let made = made??;

        let (scenario, golden) = (made.scenario.to_string_lossy(), made.golden.to_string_lossy());
        let symbols = match made.symbols.len() {
            0 => "none beside the ROM, so variables can be named by address only".into(),
            1..=4 => made.symbols.join(", "),
            many => format!("{} and {} more", made.symbols[..3].join(", "), many - 3),
        };
        let facts = text::facts([
            ("scenario", scenario.to_string()),
            ("golden", format!("{golden} (look at it)")),
            ("symbols", symbols),
            ("run it", "framestep test".into()),
            (
                "play on",
                format!("framestep open {}", shlex::try_quote(&scenario).unwrap_or_default()),
            ),
        ]);
        let json = json!({"scenario": scenario, "golden": golden, "symbols": made.symbols});
        Ok(Output::new(json, facts).warnings(made.warnings).warnings(leftovers))
    }
}

/// Writes each ROM's coverage, and gives the results with it.
fn with_coverage(results: &Results) -> Result<Output> {
    let mut json = results.json();
    let mut paragraphs = vec![results.to_string()];
    let mut all = Vec::new();
    for (folder, report) in &results.coverage {
        let files = Files::new(report, folder)?.write()?;
        paragraphs.push(coverage::in_words(report, &files));
        all.push(join(report.summary_json(usize::MAX), json!({"files": files})));
    }
    json["coverage"] = all.into();
    Ok(Output::new(json, joined(paragraphs, "\n\n")))
}

fn list(suite: &Suite) -> Output {
    let rows = || {
        suite
            .cases()
            .map(|(name, model, path)| [name.into(), model.to_string(), path.display().to_string()])
    };
    let scenarios: Vec<_> = rows()
        .map(|[name, model, file]| json!({"name": name, "model": model, "file": file}))
        .collect();
    Output::new(json!({"scenarios": scenarios}), text::table(&["NAME", "MODEL", "FILE"], rows()))
        .warnings(suite.warnings.clone())
}
