//! How many events one step keeps.

use framestep_monitor::{Event, EventKind};

pub const MAX_STEP_EVENTS: usize = 10_000;
pub const MAX_STEP_EVENT_BYTES: usize = 2 << 20;
const MAX_STEP_MARKS: usize = 1_000;

/// About what an event adds to a reply.
pub fn event_bytes(event: &Event) -> usize {
    let data = if event.data.is_empty() {
        0
    } else {
        serde_json::to_vec(&event.data).map_or(0, |json| json.len())
    };
    32 + event.name.len() + event.text.len() + data
}

/// Is shown a step's events in order, and says which of them the step keeps.
#[derive(Debug, Clone)]
pub struct EventCap {
    /// Marks bound the sections of a report, so other events must not crowd them out.
    counts_marks_apart: bool,
    marks: usize,
    events: usize,
    bytes: usize,
}

impl EventCap {
    pub fn new(analysis_version: u32) -> Self {
        Self { counts_marks_apart: analysis_version > 1, marks: 0, events: 0, bytes: 0 }
    }

    /// Two linked consoles share a journal line, and so the cap.
    pub fn halved_if(self, is_linked: bool) -> Self {
        let [events, bytes] = [MAX_STEP_EVENTS, MAX_STEP_EVENT_BYTES].map(|most| most / 2);
        if is_linked { Self { events, bytes, ..self } } else { self }
    }

    pub fn admits(&mut self, event: &Event) -> bool {
        if self.counts_marks_apart && event.kind == EventKind::Mark {
            self.marks += 1;
            return self.marks <= MAX_STEP_MARKS;
        }
        if self.events == MAX_STEP_EVENTS || self.bytes > MAX_STEP_EVENT_BYTES {
            return false;
        }
        self.events += 1;
        self.bytes += event_bytes(event);
        self.bytes <= MAX_STEP_EVENT_BYTES
    }
}
