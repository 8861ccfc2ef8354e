//! Finding a variable in a game that has no symbols.

use framestep_toolkit::search;

use crate::{arguments::Operand, prelude::*, subject::question};

question! {
    /// Find a variable with no symbols. Each call narrows the last search by clues: the number that it
    /// now is, or changed, same, rose or fell. name saves the result in a .json symbol file.
    ///
    /// It tries 8, 16 and 24 bits, BCD and a digit to a byte, in both orders.
    pub struct Search {
        /// Each for now, or as FRAME:CLUE for an earlier frame. any only notes the memory.
        clues: Vec<Operand>,
        /// Begin a new search. Default false.
        restart: Option<bool>,
        /// Save the one place that is left under this name.
        name: Option<String>,
        /// With name: the file to add it to. GAME.data.json is found beside GAME.gb by emulator_run.
        output_path: Option<String>,
        /// With name: the candidate to save, as it is listed.
        pick: Option<String>,
    }
}

impl Search {
    pub async fn run(self, call @ Call { server, .. }: &Call<'_>) -> Result<Output> {
        let file = |_| {
            let path = required(self.output_path.as_ref(), "outputPath", "name")?;
            server.workspace.output(path, &["json"])
        };
        let file = self.name.as_ref().map(file).transpose()?;
        let investigation = self.subject().open(server).await?;
        let so_far = server.search.lock().clone();
        let request = v1::SearchMemoryRequest {
            clues: self.clues.into_iter().map(Into::into).collect(),
            search: if self.restart == Some(true) { Default::default() } else { so_far },
            ..Default::default()
        };
        let found = call.unless_cancelled(investigation.ask(request)).await?;
        let output = Output::new(search::json(&found));
        if found.count == 0 {
            let next = "Nothing fits, so these clues were not kept. Try others, or restart:true.";
            return Ok(output.with(json!({"next": next})));
        }
        *server.search.lock() = found.search.clone();
        let Some((name, (path, _))) = self.name.zip(file) else { return Ok(output) };
        let (variable, warning) = search::save(&found, self.pick.as_deref(), &name, &path)?;
        let saved = json!({
            "saved": variable,
            "outputPath": path.to_string_lossy(),
            "next": "emulator_run with this among its symbols gives the name its meaning.",
        });
        Ok(output.with(saved).warn(warning))
    }
}
