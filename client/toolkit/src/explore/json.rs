//! An exploration and its discoveries as JSON. Pictures are left out.

use framestep_client::v1;
use serde_json::{Value, json};

use crate::{
    fields,
    json::{each, fault, join, place, where_set},
    text::word,
};

fn progress(progress: &v1::ExplorationProgress) -> Value {
    fields!(progress; frames, other_frames, instructions, scenes, states, faults, suspicions, goals_reached, best)
}

pub fn exploration(status: &v1::Exploration) -> Value {
    where_set(fields!(
        status; exploration: status.exploration_id, state: word(status.state()),
        progress: progress(&status.progress.unwrap_or_default()), elapsed_ms, max_frames: status.frames,
        max_time_ms: status.time_ms, rom_sha256, model: word(status.model()), ttl_ms, created_unix_ms, message,
        principal,
    ))
}

pub(super) fn discovery(found: &v1::Discovery) -> Value {
    let has_value = ["best", "dropped_frames"].contains(&&*found.kind);
    let known = where_set(fields!(
        found; scene, condition, value: has_value.then_some(found.value),
        cause: found.cause.as_ref().map(place), fault: found.fault.as_ref().map(fault),
    ));
    join(fields!(found; kind, sentence, frames, unshrunk_frames, found_after_frames, route), known)
}

/// `leads_to` has the names of scenes among `all`.
fn scene(scene: &v1::Scene, all: &[v1::Scene]) -> Value {
    let next = scene.leads_to.iter().filter_map(|&index| Some(&all.get(index as usize)?.name));
    let plain =
        fields!(scene; name, frames, found_after_frames, route, leads_to: next.collect::<Vec<_>>());
    join(plain, where_set(fields!(scene; title)))
}

/// `goals` are the plan's, so that those which were not reached are listed too.
pub(super) fn discoveries(
    found: &v1::Discoveries,
    goals: &[String],
    discovery: impl Fn(&v1::Discovery) -> Value,
) -> Value {
    let progress = found.progress.unwrap_or_default();
    let coverage = found.coverage.clone().unwrap_or_default();
    let reached = found.goals.iter().map(|goal| join(discovery(goal), json!({"reached": true})));
    let missed = super::text::missed_goals(found, goals)
        .map(|goal| json!({"kind": "goal", "condition": goal, "reached": false}));
    let point =
        |point: &v1::ExplorationProgress| fields!(point; frames, instructions, scenes, faults);
    json!({
        "frames": progress.frames,
        "other_frames": progress.other_frames,
        "coverage": fields!(coverage; instructions, scenes, scripts),
        "faults": each(&found.faults, &discovery),
        "suspicions": each(&found.suspicions, &discovery),
        "slowdowns": each(&found.slowdowns, &discovery),
        "goals": reached.chain(missed).collect::<Value>(),
        "best": found.best.as_ref().map(&discovery),
        "scenes": each(&found.scenes, |one| scene(one, &found.scenes)),
        "timeline": each(&found.timeline, point),
    })
}
