//! A line's JSON, read within a bound on memory.

use std::mem::take;

use framestep_monitor::{
    CounterSample, Dropped, Event, EventKind, FrameLoad, Observations, RuntimeError, Source,
};
use framestep_session::{Action, Digests, Entry, TaskProgress};
use framestep_types::{Digest, Input};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Line, StoredKeyframe, StoredPicture};

/// The most memory that reading one line may take. A step that fills its cap on events with
/// captured arrays needs about 100 MiB.
const MAX_PARSED_BYTES: usize = 128 << 20;
/// No shorter line can reach that.
const SHORT_LINE_BYTES: usize = 64 << 10;
/// A step's numbers go straight into vectors down to this depth. Below it is events' data.
const TYPED_DEPTH: usize = 4;

/// How much of a line to read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    /// All but the text and data of the game's events, which can take far more than the rest.
    #[default]
    Outline,
    Full,
}

/// [`Observations`], with each event read as an `E`.
#[derive(Deserialize)]
#[serde(default, bound = "E: DeserializeOwned")]
struct Observed<E> {
    events: Vec<E>,
    errors: Vec<RuntimeError>,
    load: Vec<FrameLoad>,
    samples: Vec<CounterSample>,
    pad_read: bool,
    dropped: Dropped,
}

#[derive(Deserialize)]
struct BareEvent {
    frame: u64,
    source: Source,
    kind: EventKind,
}

impl From<BareEvent> for Event {
    fn from(BareEvent { frame, source, kind }: BareEvent) -> Self {
        Self::of_kind(frame, source, kind, "")
    }
}

/// The parser leaves room for four values in every array, and this leaves none. A watch of a
/// two-dimensional array makes very many short ones.
#[derive(Deserialize)]
#[serde(from = "Event")]
struct CompactEvent(Event);

impl From<Event> for CompactEvent {
    fn from(mut event: Event) -> Self {
        event.data.values_mut().for_each(compact);
        Self(event)
    }
}

fn compact(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(compact),
        Value::Array(items) => {
            items.iter_mut().for_each(compact);
            // Moved, since an allocator may leave a block that shrinks by half where it is.
            if items.len() < 4 {
                let mut exact = Vec::with_capacity(items.len());
                exact.append(items);
                *items = exact;
            }
        }
        _ => {}
    }
}

impl From<CompactEvent> for Event {
    fn from(CompactEvent(event): CompactEvent) -> Self {
        event
    }
}

impl<E> Default for Observed<E> {
    fn default() -> Self {
        let Observations { errors, load, samples, pad_read, dropped, .. } = Observations::default();
        Self { events: Vec::new(), errors, load, samples, pad_read, dropped }
    }
}

impl<E: Into<Event>> From<Observed<E>> for Observations {
    fn from(Observed { events, errors, load, samples, pad_read, dropped }: Observed<E>) -> Self {
        let events = events.into_iter().map(Into::into).collect();
        Self { events, errors, load, samples, pad_read, dropped }
    }
}

/// A step's line with nothing flattened, since serde would first copy all of it into a tree.
#[derive(Deserialize)]
#[serde(bound = "O: DeserializeOwned + Default")]
struct Fields<O> {
    /// Absent in a partner's.
    branch: Option<u32>,
    op: String,
    inputs: Option<Vec<Input>>,
    frame: u64,
    state: Digest,
    screen: Digest,
    parts: String,
    #[serde(default)]
    observed: O,
    #[serde(default)]
    cut: Dropped,
    progress: Option<TaskProgress>,
    #[serde(default)]
    pictures: Vec<StoredPicture>,
    #[serde(default)]
    keyframes: Vec<StoredKeyframe>,
    #[serde(default)]
    dropped_notes: u64,
    partner: Option<Box<Fields<O>>>,
}

#[derive(Deserialize)]
struct PartnersAction {
    partner: Action,
}

impl<O: Into<Observations>> Fields<O> {
    /// `other_action` reads one that is no step.
    fn into_entry(
        self,
        other_action: impl FnOnce() -> Result<Action, String>,
    ) -> Result<Entry, String> {
        let action = match self.inputs {
            Some(inputs) if self.op == "step" => Action::Step { inputs },
            _ => other_action()?,
        };
        let parts = hex::FromHex::from_hex(&self.parts).map_err(malformed)?;
        Ok(Entry {
            action,
            frame: self.frame,
            digests: Digests { state: self.state, screen: self.screen, parts },
            observed: self.observed.into(),
            cut: self.cut,
            progress: self.progress,
            partner: None,
        })
    }
}

fn malformed(cause: impl ToString) -> String {
    format!("is malformed: {:.200}", cause.to_string())
}

/// For JSON that serde first copies into a tree.
fn parse_whole<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    check_size(text, 0)?;
    serde_json::from_str(text).map_err(malformed)
}

impl Line {
    /// Reads a line without checking its place in the chain. The error completes "journal line N ...".
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::parse_as::<CompactEvent>(text)
    }

    pub(crate) fn parse_in(text: &str, detail: Detail) -> Result<Self, String> {
        match detail {
            Detail::Outline => Self::parse_as::<BareEvent>(text),
            Detail::Full => Self::parse(text),
        }
    }

    fn parse_as<E: DeserializeOwned + Into<Event>>(text: &str) -> Result<Self, String> {
        check_size(text, TYPED_DEPTH)?;
        let mut fields: Fields<Observed<E>> = serde_json::from_str(text).map_err(malformed)?;
        let branch = fields.branch.ok_or_else(|| malformed("missing field `branch`"))?;
        let (partner, dropped_notes) = (fields.partner.take(), fields.dropped_notes);
        let (pictures, keyframes) = (take(&mut fields.pictures), take(&mut fields.keyframes));
        let mut entry = fields.into_entry(|| parse_whole(text))?;
        if let Some(fields) = partner {
            let action = || parse_whole(text).map(|it: PartnersAction| it.partner);
            entry.partner = Some(Box::new(fields.into_entry(action)?));
        }
        Ok(Self { branch, entry, pictures, keyframes, dropped_notes })
    }
}

/// Two bytes of JSON can become hundreds in memory, so a long line is weighed before it is parsed.
fn check_size(text: &str, typed_depth: usize) -> Result<(), String> {
    if text.len() < SHORT_LINE_BYTES {
        return Ok(());
    }
    let mut bytes = text.bytes();
    let mut weight = 2 * text.len();
    // What the arrays of the event at hand have to spare, until it is made compact.
    let mut spare = 0;
    let mut depth = 0usize;
    let mut in_string = false;
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' => {
                depth += 1;
                weight += 400;
            }
            b'[' => {
                depth += 1;
                weight += if depth <= typed_depth { 64 } else { 100 };
                spare += 300;
            }
            b'}' | b']' => {
                depth = depth.saturating_sub(1);
                if depth < typed_depth {
                    spare = 0;
                }
            }
            b',' => weight += if depth <= typed_depth { 12 } else { 100 },
            _ => {}
        }
        if weight + spare > MAX_PARSED_BYTES {
            let limit = MAX_PARSED_BYTES >> 20;
            return Err(format!("would take over the limit of {limit} MiB of memory to read"));
        }
    }
    Ok(())
}
