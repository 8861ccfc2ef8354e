//! A line's JSON, read within a bound on memory.

use framestep_monitor::{
    CounterSample, Dropped, Event, EventKind, FrameLoad, Observations, RuntimeError, Source,
};
use framestep_session::{Action, Digests, Entry, TaskProgress};
use framestep_types::{Digest, Input};
use serde::{Deserialize, de::DeserializeOwned};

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

#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline {
    events: Vec<BareEvent>,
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

impl From<Outline> for Observations {
    fn from(Outline { events, errors, load, samples, pad_read, dropped }: Outline) -> Self {
        let event = |BareEvent { frame, source, kind }| Event::of_kind(frame, source, kind, "");
        let events = events.into_iter().map(event).collect();
        Self { events, errors, load, samples, pad_read, dropped }
    }
}

/// A step's line with nothing flattened, since serde would first copy all of it into a tree.
#[derive(Deserialize)]
struct Fields<O> {
    branch: u32,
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
}

impl Line {
    /// Reads a line without checking its place in the chain. The error completes "journal line N ...".
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::parse_as::<Observations>(text)
    }

    pub(crate) fn parse_in(text: &str, detail: Detail) -> Result<Self, String> {
        match detail {
            Detail::Outline => Self::parse_as::<Outline>(text),
            Detail::Full => Self::parse(text),
        }
    }

    fn parse_as<O>(text: &str) -> Result<Self, String>
    where
        O: Default + DeserializeOwned + Into<Observations>,
    {
        let malformed =
            |error: &dyn std::fmt::Display| format!("is malformed: {:.200}", error.to_string());
        check_size(text, TYPED_DEPTH)?;
        let fields: Fields<O> = serde_json::from_str(text).map_err(|error| malformed(&error))?;
        let action = match fields.inputs {
            Some(inputs) if fields.op == "step" => Action::Step { inputs },
            _ => {
                check_size(text, 0)?;
                serde_json::from_str(text).map_err(|error| malformed(&error))?
            }
        };
        let parts = hex::FromHex::from_hex(&fields.parts).map_err(|error| malformed(&error))?;
        let entry = Entry {
            action,
            frame: fields.frame,
            digests: Digests { state: fields.state, screen: fields.screen, parts },
            observed: fields.observed.into(),
            cut: fields.cut,
            progress: fields.progress,
        };
        let Fields { branch, pictures, keyframes, dropped_notes, .. } = fields;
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
    let mut depth = 0usize;
    let mut in_string = false;
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => {
                depth += 1;
                weight += if byte == b'[' && depth <= typed_depth { 64 } else { 400 };
            }
            b'}' | b']' => depth = depth.saturating_sub(1),
            b',' => weight += if depth <= typed_depth { 12 } else { 100 },
            _ => {}
        }
        if weight > MAX_PARSED_BYTES {
            let limit = MAX_PARSED_BYTES >> 20;
            return Err(format!("would take over the limit of {limit} MiB of memory to read"));
        }
    }
    Ok(())
}
