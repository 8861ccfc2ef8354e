//! What a run reached, and what it never did.

use framestep_toolkit::coverage::{self, Files, Report};

use crate::{prelude::*, subject::question};

question! {
    /// List the functions, lines and scenes that never ran.
    ///
    /// It covers a session or a recording, on any branch. Use it to choose what to play or test
    /// next. What the symbols cannot tell is left out.
    pub struct Coverage {
        /// .fscov files of the same ROM to add, as written by this tool or by `framestep test --coverage`.
        merge_paths: Option<Vec<String>>,
        /// Also write a page, lcov, the whole JSON and a .fscov file into this folder.
        output_folder: Option<String>,
        /// The most names in each list of what never ran. Default 30.
        limit: Option<Within<1, 1000>>,
    }
}

impl Coverage {
    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        let workspace = &call.server.workspace;
        let folder = self.output_folder.as_ref().map(|it| workspace.locate(it)).transpose()?;
        let run = self.subject().open(call.server).await?;
        let (measured, mut warnings) = call.unless_cancelled(coverage::measure(&run)).await?;
        let mut all = vec![("this run".into(), measured)];
        for path in self.merge_paths.iter().flatten() {
            all.push((path.clone(), coverage::read(&workspace.input(path)?)?));
        }
        let report = Report::new(coverage::Coverage::merge(all, &mut warnings)?, &run.sources);

        let mut summary = camel_case(report.summary_json(or(self.limit, 30) as usize));
        if let Some(folder) = folder {
            let files = Files::new(&report, &folder)?;
            for path in files.paths() {
                workspace.output(path, &[coverage::EXTENSION, "json", "html", "info", "txt"])?;
            }
            summary["files"] = json!(files.write()?);
            warnings.extend(report.warnings);
        }
        Ok(Output::new(summary).warn(warnings))
    }
}
