//! The API's messages as JSON. Scripts depend on these keys, which `--json` shows as they are.

use framestep_client::{HasMoment, v1};
use serde_json::{Map, Value, json};

use crate::text::{self, outcome, word};

/// An object of a message's fields under their own names, and of any `key: value` among them.
#[macro_export]
macro_rules! fields {
    (@value $message:expr, $key:ident) => { serde_json::json!($message.$key) };
    (@value $message:expr, $key:ident, $value:expr) => { serde_json::json!($value) };
    ($message:expr; $($key:ident $(: $value:expr)?),+ $(,)?) => {
        serde_json::Value::Object(serde_json::Map::from_iter([
            $((stringify!($key).to_string(), $crate::fields!(@value $message, $key $(, $value)?))),+
        ]))
    };
}

/// The keys of both objects.
pub fn join(mut object: Value, more: impl Into<Value>) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more.into()) {
        object.extend(more);
    }
    object
}

/// Leaves out the keys whose value is null or empty text.
pub fn where_set(mut object: Value) -> Value {
    if let Some(object) = object.as_object_mut() {
        object.retain(|_, value| !value.is_null() && *value != "");
    }
    object
}

pub fn each<T>(items: &[T], convert: impl Fn(&T) -> Value) -> Value {
    items.iter().map(convert).collect()
}

/// JSON that the daemon sent as text; null when it sent none.
pub fn embedded(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

/// The same object with `screenDigest` for `screen_digest`, as the MCP server's keys are spelled.
pub fn camel_case(object: Value) -> Value {
    let Value::Object(object) = object else { return object };
    let respell = |(mut key, value): (String, Value)| {
        while let Some(at) = key.find('_') {
            key.remove(at);
            key[at..=at].make_ascii_uppercase();
        }
        (key, value)
    };
    object.into_iter().map(respell).collect()
}

pub fn buttons(numbers: &[i32]) -> Value {
    json!(text::buttons(numbers).names())
}

pub fn input(input: &v1::Input) -> Value {
    json!({"buttons": buttons(&input.buttons), "frames": input.frames})
}

pub fn location(location: &v1::Location) -> Value {
    where_set(fields!(location; bank, address, symbol))
}

fn task(task: &v1::TaskProgress) -> Value {
    let forfeited = task.forfeited.then_some(true);
    where_set(
        fields!(task; score, total_reward, done, frames_used, frame_budget, forfeited: forfeited),
    )
}

pub fn moment(moment: &v1::Moment) -> Value {
    let recording = !moment.recording_id.is_empty();
    let lock = |lock: &v1::CpuLock| {
        join(json!({"opcode": lock.opcode}), lock.location.as_ref().map(location))
    };
    let crash = |crash: &v1::Crash| {
        join(json!({"frame": crash.frame}), crash.location.as_ref().map(location))
    };
    where_set(json!({
        "session": moment.session_id,
        "frame": moment.frame,
        "revision": moment.revision,
        "buttons": buttons(&moment.buttons),
        "state_digest": moment.state_digest,
        "screen_digest": moment.screen_digest,
        "recording": moment.recording_id,
        "branch": recording.then_some(moment.branch),
        "recorded_entries": recording.then_some(moment.recorded_entries),
        "task": moment.task.as_ref().map(task),
        "lock": moment.lock.as_ref().map(lock),
        "crash": moment.crash.as_ref().map(crash),
    }))
}

/// Unset where there is only one.
pub fn console(number: u32) -> Option<u32> {
    (number > 0).then_some(number)
}

pub fn session(session: &v1::Session) -> Value {
    let symbol_file = |summary: &v1::SymbolFileSummary| {
        let file = summary.file.clone().unwrap_or_default();
        fields!(summary; name: file.name, sha256: file.sha256, format, symbols, skipped_lines, warnings)
    };
    let grant = |grant: &v1::Grant| {
        where_set(
            fields!(grant; id: grant.grant_id, right: word(grant.right()), console: console(grant.console)),
        )
    };
    let plain = fields!(session; rom_sha256, title, labels, principal, created_unix_ms, ttl_ms, expires_in_ms, busy, game_seconds, execution_seconds);
    let nested = json!({
        "model": word(session.model()),
        "symbol_files": each(&session.symbol_files, symbol_file),
        "watches": each(&session.watches, watch),
        "grants": each(&session.grants, grant),
        "instructions": session.task.as_ref().map(|task| &task.instructions),
        "console": console(session.console),
        "partner": session.partner.as_deref().map(self::session),
    });
    join(join(moment(session.moment()), plain), where_set(nested))
}

pub fn watch(watch: &v1::Watch) -> Value {
    let trigger = watch.trigger.as_ref().map(|trigger| match trigger {
        v1::watch::Trigger::Changes(variable) => json!({"changes": variable}),
        v1::watch::Trigger::Reaches(symbol) => json!({"reaches": symbol}),
    });
    join(where_set(fields!(watch; name, capture)), trigger)
}

pub fn event(event: &v1::Event) -> Value {
    let more = json!({
        "source": word(event.source()),
        "kind": word(event.kind()),
        "text": event.text,
        "data": embedded(&event.data_json),
    });
    join(fields!(event; frame, name), where_set(more))
}

pub fn runtime_error(error: &v1::RuntimeError) -> Value {
    let counted = fields!(error; level: text::level(error), kind, count, first_frame);
    join(counted, error.location.as_ref().map(location))
}

pub fn place(place: &v1::Place) -> Value {
    where_set(
        fields!(place; bank, address, symbol, function, file, line: (place.line > 0).then_some(place.line)),
    )
}

pub fn instruction(instruction: &v1::Instruction) -> Value {
    let has_run = instruction.registers.is_some();
    where_set(fields!(
        instruction; at: instruction.at.as_ref().map(place), code: hex::encode(&instruction.code), text,
        frame: has_run.then_some(instruction.frame), registers: instruction.registers.as_ref().map(registers),
    ))
}

/// `at` is null for a poke or a reboot.
pub fn write(write: &v1::MemoryWrite) -> Value {
    fields!(
        write; frame, from: embedded(&write.from_json), to: embedded(&write.to_json), by: word(write.by()),
        at: write.at.as_ref().map(place), backtrace: each(&write.backtrace, place), target: write.target.as_ref().map(place),
    )
}

/// `picture` is null, until a front end that has written it puts the file's path there.
pub fn fault(fault: &v1::Fault) -> Value {
    fields!(
        fault; kind, level: text::level_word(fault.is_error), frame, sentence, at: fault.at.as_ref().map(place),
        cause: fault.cause.as_ref().map(place), cause_frame, cause_is_certain,
        cause_backtrace: each(&fault.cause_backtrace, place), backtrace: each(&fault.backtrace, place),
        last_write: fault.last_write.as_ref().map(write),
        runtime_error: Some(&fault.runtime_error).filter(|kind| !kind.is_empty()),
        instructions: each(&fault.instructions, instruction), picture: Value::Null,
    )
}

pub fn searched(searched: Option<&v1::Searched>) -> Value {
    fields!(searched.copied().unwrap_or_default(); from_frame, to_frame, from_power_on, has_earlier_frames)
}

/// Name to value.
pub fn variables(variables: &[v1::Variable]) -> Map<String, Value> {
    let pair = |variable: &v1::Variable| (variable.name.clone(), embedded(&variable.value_json));
    variables.iter().map(pair).collect()
}

pub fn object(object: &v1::Object) -> Value {
    fields!(object; index, x, y, tile, attributes, width, height, visible)
}

pub fn registers(cpu: &v1::Registers) -> Value {
    fields!(cpu; a, f, b, c, d, e, h, l, sp, pc, interrupts_enabled, halted, double_speed)
}

pub fn sample(sample: &v1::Sample) -> Value {
    fields!(sample; frame, buttons: buttons(&sample.buttons), screen_digest)
}

pub fn picture_source(source: Option<&v1::PictureSource>) -> Value {
    source.map(|source| where_set(fields!(source; replayed, why_not_replayed, may_be_off))).into()
}

pub fn checkpoint(checkpoint: &v1::Checkpoint) -> Value {
    let named = where_set(json!({
        "checkpoint": checkpoint.checkpoint_id,
        "session": checkpoint.session_id,
        "recording": checkpoint.recording_id,
        "model": word(checkpoint.model()),
        "buttons": buttons(&checkpoint.buttons),
        "partner_rom_sha256": checkpoint.partner_rom_sha256,
    }));
    join(
        named,
        fields!(checkpoint; label, frame, state_digest, screen_digest, rom_sha256, emulation_revision, created_unix_ms, size),
    )
}

pub fn recording(recording: &v1::Recording) -> Value {
    let named = where_set(json!({
        "recording": recording.recording_id,
        "session": recording.session_id,
        "model": word(recording.model()),
        "outcome": outcome(recording.outcome()),
        "reason": recording.reason,
        "task": recording.task.as_ref().map(task),
        "partner_rom_sha256": recording.partner_rom_sha256,
        "partner_task": recording.partner_task.as_ref().map(task),
    }));
    let plain = fields!(
        recording; name, running, rom_sha256, emulation_revision, created_unix_ms, entries, frames, branches, size,
        execution_ms, max_frames, max_bytes, max_execution_ms, chain_head, truncated, dropped_items, events, marks,
        errors, dropped_frames, counters, kept,
    );
    join(named, plain)
}

pub fn entry(entry: &v1::Entry) -> Value {
    fields!(
        entry; index, branch, op, frame, state_digest, screen_digest, inputs: each(&entry.inputs, input),
        events: each(&entry.events, event), journal: embedded(&entry.json),
    )
}

pub fn node(node: &v1::GetNodeResponse) -> Value {
    let limits = fields!(
        node.limits.unwrap_or_default(); input_frames, step_inputs, step_frames, step_seconds, samples, initial_frames,
        rom_bytes, symbol_file_bytes, archive_bytes, recording_frames, recording_bytes, recording_seconds,
        max_recording_frames, max_recording_bytes, max_recording_seconds, node_sessions, principal_sessions,
        owner_sessions, session_checkpoints, waiting_creates, wait_seconds, ttl_seconds, max_ttl_seconds,
        queued_commands, batch_items, reply_bytes, clip_frames, principal_bytes, connections, connection_streams,
        transfers, queued_reply_bytes,
    );
    fields!(node; name, version, emulation_revision, analysis_version, sessions, sleeping_sessions, waiting, compute_threads, draining, auth_required, uptime_ms, fleet, limits: limits)
}
