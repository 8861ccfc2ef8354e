//! The API's messages as a model sees them: in camel case, and with nothing that it cannot use.

use framestep_client::v1;
use framestep_toolkit::{
    fields,
    json::{buttons, camel_case, embedded, join, where_set},
    text::{address, hyphenated, level, outcome},
};
use serde_json::{Value, json};

/// More would crowd out the model's own work; a recording keeps them all.
const SHOWN_EVENTS: usize = 100;

pub fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

pub fn moment(moment: &v1::Moment) -> Value {
    let progress = |task: &v1::TaskProgress| {
        let left =
            (task.frame_budget > 0).then(|| task.frame_budget.saturating_sub(task.frames_used));
        json!({"score": task.score, "done": task.done, "framesUsed": task.frames_used, "framesLeft": left})
    };
    let lock = |lock: &v1::CpuLock| {
        let at = lock.location.as_ref().map(address);
        json!({"opcode": format!("{:02X}", lock.opcode), "at": at})
    };
    let crash = |crash: &v1::Crash| json!({"kind": "rst38_loop", "frame": crash.frame, "at": crash.location.as_ref().map(address)});
    where_set(json!({
        "session": moment.session_id,
        "frame": moment.frame,
        "buttons": buttons(&moment.buttons),
        "screenDigest": moment.screen_digest,
        "stateDigest": moment.state_digest,
        "recordingId": moment.recording_id,
        "branchId": (!moment.recording_id.is_empty()).then_some(moment.branch),
        "task": moment.task.as_ref().map(progress),
        "cpuLock": moment.lock.as_ref().map(lock),
        "crash": moment.crash.as_ref().map(crash),
    }))
}

/// What the game said and what it did wrong.
pub fn events(events: &[v1::Event], errors: &[v1::RuntimeError], dropped: u64) -> Value {
    let event = |event: &v1::Event| {
        let data = embedded(&event.data_json);
        let content =
            if data.is_null() { json!({"text": event.text}) } else { json!({"data": data}) };
        join(json!({"frame": event.frame, "name": event.name}), where_set(content))
    };
    let error = |error: &v1::RuntimeError| {
        let at = error.location.as_ref().map(address);
        camel_case(fields!(error; kind, level: level(error), at: at, count, first_frame))
    };
    let omitted = dropped + events.len().saturating_sub(SHOWN_EVENTS) as u64;
    json!({
        "events": events.iter().take(SHOWN_EVENTS).map(event).collect::<Value>(),
        "omittedEvents": (omitted > 0).then_some(omitted),
        "runtimeErrors": (!errors.is_empty()).then(|| errors.iter().take(SHOWN_EVENTS).map(error).collect::<Value>()),
    })
}

/// `id` is the one that the model knows it by.
pub fn recording(id: &str, recording: &v1::Recording) -> Value {
    where_set(camel_case(fields!(
        recording; recording_id: id, name, running, outcome: outcome(recording.outcome()),
        stop_reason: recording.reason, rom_sha256, created_unix_ms, frames, actions: recording.entries,
        branches, bytes: recording.size, dropped_frames, runtime_errors: recording.errors,
        max_frames: recording.running.then_some(recording.max_frames),
        truncated: recording.truncated.then_some(true),
    )))
}

pub fn checkpoint(checkpoint: &v1::Checkpoint) -> Value {
    where_set(camel_case(fields!(
        checkpoint; checkpoint_id, label, frame, buttons: buttons(&checkpoint.buttons), rom_sha256,
        model: hyphenated(checkpoint.model()), created_unix_ms,
    )))
}

pub fn picture_source(source: Option<&v1::PictureSource>) -> Value {
    camel_case(framestep_toolkit::json::picture_source(Some(&source.cloned().unwrap_or_default())))
}
