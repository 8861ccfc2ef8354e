//! Running scenario files, and saving what was played as one.

use std::{path::PathBuf, time::Duration};

use framestep_runner::scenario::{Results, RunOptions, Selection, Status, Suite, TemporaryOwner};
use framestep_toolkit::{draft::quoted, files::STATE_FOLDER};
use framestep_types::Model;

use crate::prelude::*;

const SUFFIX: &str = ".scenario.toml";
const LEASE: Duration = Duration::from_secs(60);
const PATIENCE_FOR_ROOM: Duration = Duration::from_secs(20);
const SHOWN_FAILURES: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Run,
    Save,
}

/// Run the .scenario.toml tests at a path, or save what was played since power-on as one, which
/// ends by checking the conditions of expect.
///
/// A save runs the new file once, and says whether it passes. Acts are saved as acts.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Scenario {
    action: Action,
    /// run: a file or a folder; default the workspace. save: a new file that ends in .scenario.toml.
    path: Option<String>,
    /// save: as in score >= 300, scene == "scene_cave" or said("Thank you").
    expect: Option<Vec<String>>,
    /// save. Default: the newest.
    session: Option<String>,
}

impl Scenario {
    pub async fn run(self, call @ Call { server, .. }: &Call<'_>) -> Result<Output> {
        match self.action {
            Action::Run => {
                let path = server.workspace.locate(self.path.as_deref().unwrap_or("."))?;
                Ok(report(&play(call, path).await?))
            }
            Action::Save => {
                let path = self.write(server)?;
                let results = play(call, path.clone()).await?;
                // One that cannot be read is of no use, and would stop the whole suite.
                let is_kept = results.mistakes.is_empty() || std::fs::remove_file(&path).is_err();
                Ok(report(&results).with(json!({"path": is_kept.then(|| path.to_string_lossy())})))
            }
        }
    }

    fn write(self, server: &Server) -> Result<PathBuf> {
        let open = server.usable(self.session.as_deref())?;
        let (path, _) = server.workspace.output(required(self.path, "path", "save")?, &["toml"])?;
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(name) = file_name.strip_suffix(SUFFIX).filter(|_| !path.exists()) else {
            return Err(Problem::invalid(format!("path must be a new file that ends in {SUFFIX}")));
        };
        let mut draft = open.script.get().ok_or_else(|| {
            Problem::new("no_script", "this server did not see how the session got here")
                .next("Play from emulator_run, or from a checkpoint that this server saved.")
        })?;
        let conditions = self.expect.into_iter().flatten();
        draft.steps.extend(conditions.map(|it| format!("{{ expect = {} }}", quoted(&it))));
        let model =
            if open.session.info().model() == v1::Model::Cgb { Model::Cgb } else { Model::Dmg };
        draft.write(&path, name, model)?;
        Ok(path)
    }
}

async fn play(Call { server, cancelled }: &Call<'_>, path: PathBuf) -> Result<Results> {
    let suite = match Suite::plan(&Selection { paths: vec![path], ..Selection::default() }) {
        Ok(suite) => suite,
        Err(mistakes) => return Ok(Results::of_mistakes(mistakes)),
    };
    let out = server.workspace.locate(format!("{STATE_FOLDER}/results"))?;
    let owner = TemporaryOwner::begin(server.client.new_owner(), LEASE, PATIENCE_FOR_ROOM).await?;
    let options = RunOptions { out, jobs: None, keep_traces: false };
    let results = suite.run(&owner, &options, cancelled.cancelled(), |_| ()).await;
    // Whatever could not be removed ends with its lease.
    owner.leave().await;
    Ok(results)
}

fn report(results: &Results) -> Output {
    let failed = results.cases.iter().filter(|case| case.status != Status::Passed);
    let failures = failed.take(SHOWN_FAILURES).map(|case| {
        json!({"name": case.title(), "explanation": case.explanation(), "archive": case.files.get("archive")})
    });
    let unless_empty = |items: Vec<Value>| (!items.is_empty()).then_some(items);
    let mistakes = results.mistakes.iter().map(|mistake| mistake.to_string().into());
    Output::new(json!({
        "passed": results.has_passed(),
        "summary": results.summary(),
        "failures": unless_empty(failures.collect()),
        "mistakes": unless_empty(mistakes.collect()),
    }))
    .warn(results.warnings())
}
