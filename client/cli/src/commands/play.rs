use std::path::PathBuf;

use framestep_client::{Played, Route};
use framestep_toolkit::{sources::Sources, step::has_crashed, text::list};
use framestep_types::SessionId;

use crate::prelude::*;

const NAMED_OMISSIONS: usize = 8;

#[derive(clap::Args)]
pub struct Play {
    session: SessionId,
    /// A .fsrec archive or a controller trace
    file: PathBuf,
    /// The archive's branch to play, from its root [default: the last]
    #[arg(long, value_name = "N")]
    branch: Option<u32>,
}

impl Play {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let route = Route::read(&self.file, self.branch)?;
        let session = context.session(&self.session).await?;
        let bar = progress("playing", route.frames());
        let played =
            session.play_with_progress(&route, |so_far| bar.set_position(so_far.frames)).await?;

        let stop_reason = word(played.stopped.unwrap_or(v1::StopReason::Completed));
        let marks = when(played.marks > 0, format!(" and {}", count(played.marks as u64, "mark")));
        let text = lines([
            format!(
                "played {} in {}{marks}; {}",
                count(played.frames, "frame"),
                count(played.steps as u64, "step"),
                text::moment(&played.moment)
            ),
            when(
                played.stopped.is_some(),
                format!("stopped before the end: {}", stop_reason.replace('_', " ")),
            ),
            pictures(&played),
            text::faults(&played.faults, &Sources::default(), session.id()),
        ]);
        let first_difference = played
            .first_difference
            .as_ref()
            .map(|first| fields!(first; step, frame, expected, actual));
        let counts = fields!(
            played; steps, marks, skipped_frames, compared, differing, advanced_frames: played.frames,
            stop_reason: stop_reason, first_difference: first_difference, faults: json::each(&played.faults, json::fault),
        );
        let json = join(json::moment(&played.moment), counts);
        let whole = played.stopped.is_none() && !has_crashed(&played.moment);
        Ok(Output::new(json, text).warnings(warnings(&route, &played)).exit(Exit::check(whole)))
    }
}

fn pictures(played: &Played) -> String {
    match &played.first_difference {
        Some(first) => format!(
            "the picture first differs after step {}, at frame {}; {} of {} differ",
            first.step, first.frame, played.differing, played.compared
        ),
        None => {
            when(played.compared > 0, format!("no picture differs ({} compared)", played.compared))
        }
    }
}

fn warnings(route: &Route, played: &Played) -> Vec<String> {
    let mut warnings = Vec::new();
    let began = played.start_frame - played.skipped_frames;
    if let Some(start) = route.start_frame.filter(|&start| start != began) {
        warnings.push(format!("the route began at frame {start} and this session stood at frame {began}, so it may go another way"));
    }
    if !route.left_out.is_empty() {
        let named = list(route.left_out.iter().take(NAMED_OMISSIONS));
        let unnamed = route.left_out.len().saturating_sub(NAMED_OMISSIONS);
        let more = when(unnamed > 0, format!(", {unnamed} more"));
        warnings.push(format!("not played: {named}{more}"));
    }
    warnings
}
