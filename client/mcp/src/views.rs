//! The API's messages as a model sees them: in camel case, and with nothing that it cannot use.

use framestep_client::v1;
use framestep_toolkit::{
    fields,
    json::{self, buttons, camel_case, embedded, join, where_set},
    sources::Sources,
    text::{self, address, hyphenated, level, outcome},
};
use serde_json::{Value, json};

/// More would crowd out the model's own work; a recording keeps them all.
const SHOWN_EVENTS: usize = 100;
const SHOWN_CALLS: usize = 24;
const SHOWN_INSTRUCTIONS: usize = 8;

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

/// What the other console of a linked session met in a step.
pub fn partner(step: &v1::StepResponse) -> Value {
    let moment = step.moment.as_ref().map(moment).unwrap_or_default();
    without_nulls(join(moment, events(&step.events, &step.errors, step.dropped_events)))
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
        partner_rom_sha256, model: hyphenated(checkpoint.model()), created_unix_ms,
    )))
}

pub fn picture_source(source: Option<&v1::PictureSource>) -> Value {
    camel_case(framestep_toolkit::json::picture_source(Some(&source.cloned().unwrap_or_default())))
}

/// With the text of its line as `code`.
pub fn place(place: Option<&v1::Place>, sources: &Sources) -> Value {
    let quoted = |place| {
        join(json::place(place), where_set(json!({"code": text::source_line(place, sources)})))
    };
    place.map(quoted).into()
}

/// A line of text for each call, with any recursion folded.
pub fn backtrace(places: &[v1::Place]) -> Vec<String> {
    let text = text::backtrace(places, &Sources::default());
    let mut calls: Vec<_> = text.lines().map(|line| line.trim().to_string()).collect();
    if calls.len() > SHOWN_CALLS {
        let hidden = calls.drain(SHOWN_CALLS - 1..).count();
        calls.push(format!("... and {hidden} more"));
    }
    calls
}

pub fn last_instructions(all: &[v1::Instruction]) -> Vec<String> {
    text::instructions(&all[all.len().saturating_sub(SHOWN_INSTRUCTIONS)..])
}

pub fn registers(registers: Option<&v1::Registers>) -> Value {
    registers.map(|registers| camel_case(json::registers(registers))).into()
}

pub fn write(write: &v1::MemoryWrite, sources: &Sources) -> Value {
    without_nulls(fields!(
        write; frame, from: embedded(&write.from_json), to: embedded(&write.to_json), by: hyphenated(write.by()),
        at: place(write.at.as_ref(), sources), backtrace: backtrace(&write.backtrace),
    ))
}

/// What happened, and the place that set it off.
pub fn fault(fault: &v1::Fault, sources: &Sources) -> Value {
    without_nulls(camel_case(fields!(
        fault; kind, level: text::level_word(fault.is_error), frame, sentence, cause: place(fault.cause.as_ref(), sources),
        cause_frame, cause_is_certain,
    )))
}

pub fn fault_in_full(found: &v1::Fault, sources: &Sources) -> Value {
    let last_write = found.last_write.as_ref().map(|last| {
        join(json!({"target": last.target.as_ref().map(text::place)}), write(last, sources))
    });
    let differs = !text::are_same_calls(&found.cause_backtrace, &found.backtrace);
    let more = json!({
        "at": found.at.as_ref().map(json::place),
        "causeBacktrace": differs.then(|| backtrace(&found.cause_backtrace)),
        "backtrace": backtrace(&found.backtrace),
        "lastWrite": last_write,
        "instructions": last_instructions(&found.instructions),
    });
    join(fault(found, sources), without_nulls(more))
}

pub fn searched(searched: Option<&v1::Searched>) -> Value {
    camel_case(json::searched(searched))
}
