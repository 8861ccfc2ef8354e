mod boot;
mod checkpoint;
mod code;
mod coverage;
mod draw;
mod evidence;
mod explain;
mod explore;
mod look;
mod play;
mod recording;
mod review;

use rmcp::model::{Tool, ToolAnnotations};

use crate::{arguments, prelude::*};

/// Each includes those before it. It decides only what is listed: the daemon does the refusing.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Access {
    Play,
    Inspect,
    Owner,
}

#[derive(Clone, Copy, PartialEq)]
enum ToolKind {
    Reads,
    Changes,
    /// It runs frames, so even its errors say whether any ran.
    Steps,
}

macro_rules! tools {
    ($($name:literal: $arguments:ty, $access:ident, $kind:ident;)*) => {
        pub fn list(access: Access) -> Vec<Tool> {
            let all = [$((Access::$access, describe::<$arguments>($name, ToolKind::$kind))),*];
            all.into_iter().filter(|(needs, _)| *needs <= access).map(|(_, tool)| tool).collect()
        }

        /// `None` for an unknown name.
        pub async fn call(name: &str, given: Value, call: &Call<'_>) -> Option<Result<Output>> {
            match name {
                $($name => {
                    let run = Box::pin(async { arguments::parse::<$arguments>(given)?.run(call).await });
                    Some(ToolKind::$kind.explain(run.await))
                })*
                _ => None,
            }
        }
    };
}

tools! {
    "rom_inspect": boot::InspectRom, Owner, Reads;
    "emulator_run": boot::Run, Owner, Changes;
    "emulator_step": play::Step, Play, Steps;
    "emulator_observe": look::Observe, Play, Reads;
    "emulator_status": look::Status, Play, Reads;
    "emulator_close": boot::Close, Owner, Changes;
    "emulator_inspect": look::Inspect, Inspect, Reads;
    "emulator_debug": look::Debug, Inspect, Reads;
    "emulator_explain": explain::Explain, Inspect, Reads;
    "emulator_why": explain::Why, Inspect, Reads;
    "emulator_code": code::Code, Inspect, Reads;
    "emulator_draw": draw::Draw, Inspect, Reads;
    "emulator_call": code::CallRoutine, Inspect, Reads;
    "emulator_checkpoint": checkpoint::Checkpoint, Owner, Changes;
    "emulator_recording": recording::Recording, Owner, Changes;
    "emulator_review": review::Review, Owner, Reads;
    "emulator_clip": review::Clip, Owner, Changes;
    "emulator_fork": checkpoint::Fork, Owner, Changes;
    "emulator_explore": explore::Explore, Owner, Changes;
    "emulator_exploration": explore::Exploration, Owner, Changes;
    "emulator_mark": recording::Mark, Owner, Changes;
    "emulator_event": recording::Event, Owner, Changes;
    "emulator_play": play::Play, Owner, Steps;
    "emulator_report": evidence::Report, Owner, Changes;
    "emulator_compare": evidence::Compare, Owner, Changes;
    "emulator_coverage": coverage::Coverage, Owner, Changes;
    "emulator_verify": evidence::Verify, Owner, Reads;
}

impl ToolKind {
    fn explain(self, outcome: Result<Output>) -> Result<Output> {
        match outcome {
            Err(problem) if self == Self::Steps => {
                let unknown = problem.is_outcome_unknown();
                let execution = if unknown { "unknown" } else { "pre-execution-rejected" };
                Ok(Output::from(problem).with(json!({"execution": execution})))
            }
            outcome => outcome,
        }
    }
}

fn describe<T: JsonSchema>(name: &'static str, kind: ToolKind) -> Tool {
    let mut schema = std::mem::take(arguments::schema::<T>().ensure_object());
    let description = schema.shift_remove("description").unwrap_or_default();
    let hints = ToolAnnotations::new().read_only(kind == ToolKind::Reads).open_world(false);
    Tool::new(name, description.as_str().unwrap_or_default().to_string(), schema).annotate(hints)
}
