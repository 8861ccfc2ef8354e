mod act;
mod boot;
mod change;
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
mod scenario;
mod search;

use framestep_client::Console;
use rmcp::model::{Tool, ToolAnnotations};
use schemars::{
    Schema,
    transform::{RecursiveTransform, Transform},
};

use crate::{
    arguments::{self, schema},
    prelude::*,
};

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

/// A row may end with the only arguments that the list shows. `emulator_help` has them all.
macro_rules! tools {
    ($($name:literal: $arguments:ty, $access:ident, $kind:ident $(, $listed:literal)?;)*) => {
        pub fn list(access: Access) -> Vec<Tool> {
            let all = [$((Access::$access, listing(access, schema::<$arguments>(), $name, ToolKind::$kind, &[$($listed)?]))),*];
            all.into_iter().filter(|(needs, _)| *needs <= access).map(|(_, tool)| tool).collect()
        }

        fn schema_of(name: &str) -> Option<Schema> {
            match name {
                $($name => Some(with_console(name, schema::<$arguments>())),)*
                _ => None,
            }
        }

        /// `None` for an unknown name.
        pub async fn call(name: &str, mut given: Value, call: &Call<'_>) -> Option<Result<Output>> {
            match name {
                $($name => {
                    let run = Box::pin(async {
                        let on_console = take_console(name, &mut given)?.map(|it| call.server.on_console(it));
                        let call = Call { server: on_console.as_ref().unwrap_or(call.server), cancelled: call.cancelled.clone() };
                        arguments::parse::<$arguments>(given)?.run(&call).await
                    });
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
    "emulator_act": act::Act, Inspect, Steps;
    "emulator_observe": look::Observe, Play, Reads;
    "emulator_status": look::Status, Play, Reads;
    "emulator_close": boot::Close, Owner, Changes;
    "emulator_inspect": look::Inspect, Inspect, Reads;
    "emulator_debug": look::Debug, Inspect, Reads;
    "emulator_search": search::Search, Inspect, Changes, "clues restart name outputPath";
    "emulator_change": change::Change, Owner, Changes;
    "emulator_explain": explain::Explain, Inspect, Reads, "session recording";
    "emulator_why": explain::Why, Inspect, Reads, "variable frame changed session";
    "emulator_code": code::Code, Inspect, Reads, "view place condition nth";
    "emulator_draw": draw::Draw, Inspect, Reads, "view frame";
    "emulator_call": code::CallRoutine, Inspect, Reads, "routine registers set variableNames";
    "emulator_checkpoint": checkpoint::Checkpoint, Owner, Changes;
    "emulator_recording": recording::Recording, Owner, Changes;
    "emulator_review": review::Review, Owner, Reads;
    "emulator_clip": review::Clip, Owner, Changes;
    "emulator_fork": checkpoint::Fork, Owner, Changes;
    "emulator_explore": explore::Explore, Owner, Changes, "romPath seconds goals invariants";
    "emulator_exploration": explore::Exploration, Owner, Changes, "action waitSeconds";
    "emulator_mark": recording::Mark, Owner, Changes;
    "emulator_event": recording::Event, Owner, Changes;
    "emulator_claim": recording::Claim, Play, Changes, "note";
    "emulator_play": play::Play, Owner, Steps;
    "emulator_report": evidence::Report, Owner, Changes;
    "emulator_compare": evidence::Compare, Owner, Changes;
    "emulator_coverage": coverage::Coverage, Owner, Changes, "session recording";
    "emulator_verify": evidence::Verify, Owner, Reads;
    "emulator_scenario": scenario::Scenario, Owner, Changes;
    "emulator_help": Help, Inspect, Reads;
}

/// These tools are about one console, and take `console` to name it.
const ON_A_CONSOLE: &str = "step observe status inspect debug search change explain why code draw \
                            call review clip report coverage";

fn takes_console(tool: &str) -> bool {
    ON_A_CONSOLE.split(' ').any(|name| tool.strip_prefix("emulator_") == Some(name))
}

fn with_console(tool: &str, mut schema: Schema) -> Schema {
    if let Some(arguments) = schema.get_mut("properties").filter(|_| takes_console(tool)) {
        let description = "Which console of a linked session. Default: your grant's, or 1.";
        arguments["console"] =
            json!({"type": "integer", "minimum": 1, "maximum": 2, "description": description});
    }
    schema
}

fn take_console(tool: &str, given: &mut Value) -> Result<Option<Console>> {
    let given = given.as_object_mut().filter(|_| takes_console(tool));
    given.and_then(|given| given.remove("console")).map_or(Ok(None), arguments::parse)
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

/// A model reads the list on every turn, so it is shortened. A player's few tools are listed whole.
fn listing(
    access: Access,
    mut schema: Schema,
    name: &'static str,
    kind: ToolKind,
    listed: &[&str],
) -> Tool {
    let description = schema.remove("description").unwrap_or_default();
    let mut description = description.as_str().unwrap_or_default();
    if access > Access::Play {
        description = description.lines().next().unwrap_or_default();
        shorten(&mut schema, listed);
    }
    let hints = ToolAnnotations::new().open_world(false);
    let hints = if kind == ToolKind::Reads { hints.read_only(true) } else { hints };
    Tool::new(name, description.to_string(), std::mem::take(schema.ensure_object())).annotate(hints)
}

/// Leaves only the names and types of the arguments.
fn shorten(schema: &mut Schema, listed: &[&str]) {
    let mut strip = RecursiveTransform(|schema: &mut Schema| {
        for key in ["description", "default", "minimum", "maximum", "minItems", "maxItems"] {
            schema.remove(key);
        }
        if schema.get("additionalProperties") == Some(&Value::Bool(false)) {
            schema.remove("additionalProperties");
        }
    });
    strip.transform(schema);
    if let (Some(Value::Object(arguments)), [listed]) = (schema.get_mut("properties"), listed) {
        arguments.retain(|argument, _| listed.split(' ').any(|name| name == argument));
    }
}

/// All of a tool's arguments, with their meanings, defaults and limits.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Help {
    /// Its name.
    tool: String,
}

impl Help {
    async fn run(self, _: &Call<'_>) -> Result<Output> {
        let schema =
            schema_of(&self.tool).or_else(|| schema_of(&format!("emulator_{}", self.tool)));
        let unknown = || Problem::invalid(format!("there is no tool {:.64?}", self.tool));
        Ok(Output::new(schema.ok_or_else(unknown)?.to_value()))
    }
}
