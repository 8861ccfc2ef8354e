//! The API's messages as a model sees them: in camel case, and with nothing that it cannot use.

use framestep_client::v1;
use serde_json::{Value, json};

/// More would crowd out the model's own work; a recording keeps them all.
const SHOWN_EVENTS: usize = 100;

pub fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

/// Null for empty text.
pub fn text(text: &str) -> Value {
    if text.is_empty() { Value::Null } else { text.into() }
}

/// An enum's value as a word: `CpuLocked` is `cpu-locked`.
pub fn word(value: impl std::fmt::Debug) -> String {
    let name = format!("{value:?}");
    let hyphenate = |(at, letter): (usize, char)| {
        (at > 0 && letter.is_uppercase()).then_some('-').into_iter().chain(letter.to_lowercase())
    };
    name.char_indices().flat_map(hyphenate).collect()
}

pub fn buttons(numbers: &[i32]) -> Vec<&'static str> {
    framestep_api::buttons_from_wire(numbers).unwrap_or_default().names()
}

pub fn place(location: &v1::Location) -> String {
    let v1::Location { bank, address, symbol } = location;
    format!("{bank:02X}:{address:04X} {symbol}").trim_end().into()
}

pub fn moment(moment: &v1::Moment) -> Value {
    let progress = |task: &v1::TaskProgress| {
        let left =
            (task.frame_budget > 0).then(|| task.frame_budget.saturating_sub(task.frames_used));
        json!({"score": task.score, "done": task.done, "framesUsed": task.frames_used, "framesLeft": left})
    };
    let lock = |lock: &v1::CpuLock| {
        let at = lock.location.as_ref().map(place);
        json!({"opcode": format!("{:02X}", lock.opcode), "at": at})
    };
    without_nulls(json!({
        "session": moment.session_id,
        "frame": moment.frame,
        "buttons": buttons(&moment.buttons),
        "screenDigest": moment.screen_digest,
        "stateDigest": text(&moment.state_digest),
        "recordingId": text(&moment.recording_id),
        "branchId": (!moment.recording_id.is_empty()).then_some(moment.branch),
        "task": moment.task.as_ref().map(progress),
        "cpuLock": moment.lock.as_ref().map(lock),
    }))
}

/// What the game said and what it did wrong.
pub fn happenings(events: &[v1::Event], errors: &[v1::RuntimeError], dropped: u64) -> Value {
    let event = |event: &v1::Event| {
        let data = serde_json::from_str::<Value>(&event.data_json).ok();
        let words = data.is_none().then(|| text(&event.text));
        without_nulls(
            json!({"frame": event.frame, "name": event.name, "text": words, "data": data}),
        )
    };
    let error = |error: &v1::RuntimeError| {
        json!({
            "kind": error.kind,
            "level": if error.is_error { "error" } else { "warning" },
            "at": error.location.as_ref().map(place),
            "count": error.count,
            "firstFrame": error.first_frame,
        })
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
    let outcome = Some(recording.outcome()).filter(|&outcome| outcome != v1::Outcome::Unspecified);
    without_nulls(json!({
        "recordingId": id,
        "name": text(&recording.name),
        "running": recording.running,
        "outcome": outcome.map(word),
        "stopReason": text(&recording.reason),
        "romSha256": recording.rom_sha256,
        "createdUnixMs": recording.created_unix_ms,
        "frames": recording.frames,
        "actions": recording.entries,
        "branches": recording.branches,
        "bytes": recording.size,
        "droppedFrames": recording.dropped_frames,
        "runtimeErrors": recording.errors,
        "maxFrames": recording.running.then_some(recording.max_frames),
        "truncated": recording.truncated.then_some(true),
    }))
}

pub fn checkpoint(checkpoint: &v1::Checkpoint) -> Value {
    without_nulls(json!({
        "checkpointId": checkpoint.checkpoint_id,
        "label": text(&checkpoint.label),
        "frame": checkpoint.frame,
        "buttons": buttons(&checkpoint.buttons),
        "romSha256": checkpoint.rom_sha256,
        "model": word(checkpoint.model()),
        "createdUnixMs": checkpoint.created_unix_ms,
    }))
}

pub fn picture_source(source: Option<&v1::PictureSource>) -> Value {
    let v1::PictureSource { replayed, why_not_replayed } = source.cloned().unwrap_or_default();
    json!({"replayed": replayed, "whyNotReplayed": text(&why_not_replayed)})
}
