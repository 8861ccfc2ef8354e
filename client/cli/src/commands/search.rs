use std::path::PathBuf;

use framestep_client::{read_limited, write_atomically};
use framestep_toolkit::{search, text::list};

use crate::{prelude::*, subject::SubjectArgs};

const MAX_SEARCH_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct Search {
    #[command(flatten)]
    subject: SubjectArgs,
    /// A number that it equals; changed, same, rose or fell since the clue before; or any. Write FRAME:CLUE for an earlier frame
    #[arg(required = true, value_name = "CLUE", allow_negative_numbers = true)]
    clues: Vec<String>,
    /// Go on from the search in this file if there is one, and leave the result there
    #[arg(long, value_name = "FILE")]
    keep: Option<PathBuf>,
    /// Save the one place that is left under this name
    #[arg(long, requires = "out")]
    name: Option<String>,
    /// With --name: the symbol file to add it to. GAME.data.json is found beside GAME.gb
    #[arg(long, value_name = "FILE.json", requires = "name")]
    out: Option<PathBuf>,
    /// With --name: the candidate to save, as it is listed
    #[arg(long, value_name = "VARIABLE", requires = "name")]
    pick: Option<String>,
}

impl Search {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let kept = self.keep.as_deref().filter(|path| path.exists());
        let kept = kept.map(|path| read_limited(path, "a search", MAX_SEARCH_BYTES)).transpose()?;
        let request = v1::SearchMemoryRequest {
            clues: self.clues,
            search: kept.unwrap_or_default().into(),
            ..Default::default()
        };
        let found = self.subject.open(context).await?.ask(request).await?;
        // A clue that rules out everything is most often a slip, which must not lose the search.
        if let Some(path) = self.keep.as_deref().filter(|_| found.count > 0) {
            write_atomically(path, &found.search)?;
        }
        let mut text = vec![format!("{} left", count(found.count, "place"))];
        for candidate in &found.candidates {
            let Some(first) = candidate.readings.first() else { continue };
            let others = search::alternatives(&found, candidate);
            let others = when(!others.is_empty(), format!("  (or {})", list(&others)));
            text.push(format!("  {} = {}{others}", first.variable, first.value));
        }
        let (mut json, mut warning) = (search::json(&found), None);
        if let Some((name, path)) = self.name.zip(self.out) {
            let variable;
            (variable, warning) = search::save(&found, self.pick.as_deref(), &name, &path)?;
            text.push(format!("wrote {variable} as {name} to {}", path.display()));
            json = join(json, json!({"saved": variable, "path": path}));
        }
        Ok(Output::new(json, lines(text)).warnings(warning).exit(Exit::check(found.count > 0)))
    }
}
