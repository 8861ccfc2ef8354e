//! What the daemon counts for a caller, so that no caller judges from a capped list.

use framestep_api::v1::{self, event_filter::Subject};
use framestep_monitor::{ErrorCount, EventCount, EventFilter, Tally};

use crate::{
    Refusal, Result,
    limits::check,
    service::{
        from_wire::{MAX_TEXT_BYTES, text},
        to_wire,
    },
    sessions::Access,
};

const MAX_FILTER_BYTES: u64 = 256 << 10;

/// Counts would give away the events of watches, which only the inspect right may see.
pub(super) fn filters(access: &Access, options: &v1::TallyOptions) -> Result<Vec<EventFilter>> {
    if !access.sees_memory() {
        return Err(Refusal::denied(
            "this grant cannot count events; that needs the inspect right",
        ));
    }
    let most = EventFilter::MAX_COUNT as u64;
    check("event_filters", most, options.filters.len() as u64, "event filters")?;
    let bytes = prost::Message::encoded_len(options) as u64;
    check("event_filter_bytes", MAX_FILTER_BYTES, bytes, "bytes of event filters")?;
    options.filters.iter().cloned().map(filter).collect()
}

fn filter(v1::EventFilter { subject, data_json }: v1::EventFilter) -> Result<EventFilter> {
    let data_json = text("a filter's data_json", data_json, MAX_TEXT_BYTES)?;
    match subject {
        Some(Subject::Name(name)) => {
            let data = serde_json::from_str(if data_json.is_empty() { "{}" } else { &data_json });
            let data = data.map_err(|error| {
                Refusal::invalid(format!("a filter's data_json is not a JSON object: {error}"))
            })?;
            Ok(EventFilter::Named { name, data })
        }
        Some(_) if !data_json.is_empty() => {
            Err(Refusal::invalid("a filter's data_json goes with `name` only"))
        }
        Some(Subject::Event(name)) => Ok(EventFilter::Event(name)),
        Some(Subject::Mark(label)) => Ok(EventFilter::Mark(label)),
        Some(Subject::Logged(text)) => Ok(EventFilter::Logged(text)),
        Some(Subject::Said(text)) => Ok(EventFilter::Said(text)),
        None => Err(Refusal::invalid(
            "a filter needs one of `name`, `event`, `mark`, `logged` and `said`",
        )),
    }
}

pub(super) fn to_wire(tally: &Tally) -> v1::Tally {
    let events =
        |&EventCount { count, last_frame, unread }| v1::EventCount { count, last_frame, unread };
    let errors = |ErrorCount { count, first }: &ErrorCount| v1::ErrorCount {
        count: *count,
        first: first.as_ref().map(to_wire::runtime_error),
    };
    v1::Tally {
        counts: tally.counts.iter().map(events).collect(),
        fail: tally.fail.as_ref().map(to_wire::event),
        marks: tally.marks,
        errors: Some(errors(&tally.errors)),
        warnings: Some(errors(&tally.warnings)),
        names: tally.names.clone(),
        labels: tally.labels.clone(),
    }
}
