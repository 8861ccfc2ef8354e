//! About how much memory the things take that a step gathers, so that a daemon can bound them.

use framestep_monitor::{CounterSample, Event, Observations, RuntimeError};
use serde_json::{Map, Value};

/// A machine that shares nothing with its session, less its cartridge RAM.
const KEYFRAME_BYTES: usize = 128 << 10;

pub fn event_memory(event: &Event) -> usize {
    size_of::<Event>() + event.name.len() + event.text.len() + map_memory(&event.data)
}

pub fn error_memory(error: &RuntimeError) -> usize {
    size_of::<RuntimeError>() + error.symbol.as_ref().map_or(0, String::len)
}

/// `events` is the sum of [`event_memory`]. The receipt gets a copy of the events.
pub(crate) fn step_memory(observed: &Observations, events: usize, keyframes: usize) -> usize {
    let values = observed.samples.first().map_or(0, |sample| size_of_val(&sample.values[..]));
    2 * (events + size_of_val(&observed.errors[..]))
        + size_of_val(&observed.load[..])
        + observed.samples.len() * (size_of::<CounterSample>() + values)
        + keyframes * KEYFRAME_BYTES
}

fn map_memory(map: &Map<String, Value>) -> usize {
    map.iter().map(|(key, value)| 2 * size_of::<String>() + key.len() + value_memory(value)).sum()
}

fn value_memory(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(value_memory).sum(),
            Value::Object(map) => map_memory(map),
            _ => 0,
        }
}
