use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use framestep_toolkit::{
    coverage::{self, Files, Minimum, Report},
    files::{extension, files_under},
    sources::Sources,
};

use crate::{prelude::*, subject::ReplayArgs};

#[derive(clap::Args)]
#[command(mut_arg("branch", |branch| branch.help("Only this branch of a recording [default: all]")))]
pub struct Coverage {
    /// Runs of one ROM: .fsrec archives, ids of recordings or sessions, .fscov files, or folders of .fscov files
    #[arg(value_name = "SOURCE", required = true)]
    runs: Vec<PathBuf>,
    /// Where the page, lcov.info, the JSON and the merged .fscov go
    #[arg(long, value_name = "DIR", default_value = ".framestep/coverage")]
    out: PathBuf,
    #[command(flatten)]
    minimums: MinimumArgs,
    #[command(flatten)]
    replay: ReplayArgs,
}

#[derive(clap::Args)]
pub struct MinimumArgs {
    /// Exit 1 if less ran, as in lines=80%,scenes=12; also instructions, functions and scripts
    #[arg(long, value_name = "WHAT=AMOUNT", value_delimiter = ',')]
    pub min_coverage: Vec<Minimum>,
}

impl Coverage {
    pub async fn run(self, context: &Context) -> Result<Output> {
        check_writable(&self.out.join("coverage.html"))?;
        let sources = self.replay.folder.read()?;
        let runs =
            self.runs.iter().map(|run| saved_files_or(run)).collect::<Result<Vec<_>>>()?.concat();
        let (mut all, mut warnings) = (Vec::new(), Vec::new());
        let bar = progress("measuring", runs.len() as u64);
        for run in runs {
            let name = run.display().to_string();
            let (measured, notes) = self.measure(context, &run).await.map_err(|mut failure| {
                if !failure.message.contains(&name) {
                    failure.message = format!("{name}: {}", failure.message);
                }
                failure
            })?;
            warnings.extend(notes.iter().map(|note| format!("{name}: {note}")));
            all.push((name, measured));
            bar.inc(1);
        }
        bar.finish_and_clear();
        let mut report = Report::new(coverage::Coverage::merge(all, &mut warnings)?, &sources);
        report.demand(&self.minimums.min_coverage)?;
        let files = Files::new(&report, &self.out)?.write()?;

        let json = join(report.json(), json!({"files": files}));
        let output = Output::new(json, in_words(&report, &files));
        let exit = Exit::check(report.shortfalls.is_empty());
        Ok(output.warnings(warnings).warnings(report.warnings).exit(exit))
    }

    async fn measure(
        &self,
        context: &Context,
        run: &Path,
    ) -> Result<(coverage::Coverage, Vec<String>)> {
        match &*extension(run) {
            coverage::EXTENSION => Ok((coverage::read(run)?, Vec::new())),
            "json" | "info" | "html" => Err(Failure::usage(
                "a report cannot be merged; name the coverage.fscov that was written with it",
            )),
            _ => {
                let run = self.replay.open(context, run, Sources::default()).await?;
                Ok(coverage::measure(&run).await?)
            }
        }
    }
}

/// A folder stands for the saved files under it, as when a CI job has fetched those of its shards.
fn saved_files_or(run: &Path) -> Result<Vec<PathBuf>> {
    if !run.is_dir() {
        return Ok(vec![run.into()]);
    }
    let mut files = files_under(run, |_| false);
    files.retain(|file| extension(file) == coverage::EXTENSION);
    if files.is_empty() {
        let advice = "`framestep test --coverage` writes one";
        return Err(Failure::usage(format!("{} holds no .fscov file; {advice}", run.display())));
    }
    Ok(files)
}

pub fn in_words(report: &Report, files: &BTreeMap<&str, String>) -> String {
    let wrote = ["page", "lcov", "saved"].iter().filter_map(|key| files.get(key));
    lines([
        report.to_string(),
        lines(wrote.map(|path| format!("wrote {path}"))),
        lines(report.shortfalls.iter().map(|shortfall| format!("FAILED {shortfall}"))),
    ])
}
