//! One journal line, and the chain that links it to all before it.

use std::borrow::Cow;

use framestep_monitor::{Event, EventKind, Source};
use framestep_session::{Action, Entry, Origin, Paired};
use framestep_trace::RouteStep;
use framestep_types::{ContentHash, Digest, is_default};
use serde::{Deserialize, Serialize};

use crate::Part;

const CHAIN_OPENING: &str = r#","chain":""#;
const CHAIN_CLOSING: &str = r#""}"#;
const CHAIN_BYTES: usize = CHAIN_OPENING.len() + 64 + CHAIN_CLOSING.len();

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub branch: u32,
    #[serde(flatten)]
    pub entry: Entry,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<StoredPicture>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keyframes: Vec<StoredKeyframe>,
    /// The caller's marks and events that a cap turned away since the line before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dropped_notes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredPicture {
    pub frame: u64,
    pub screen: Digest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredKeyframe {
    /// Frames into the entry.
    pub offset: u64,
    pub file: ContentHash,
}

impl Line {
    /// As the other console met it.
    pub(crate) fn turned(self) -> Self {
        Self { entry: self.entry.turned(), ..self }
    }

    /// The frame before the entry's first.
    pub fn start_frame(&self) -> u64 {
        self.entry.frame.saturating_sub(self.entry.action.frames())
    }

    /// Its inputs or its mark. A step's last input carries the step's screen digest.
    pub(crate) fn route_steps(&self) -> Vec<RouteStep> {
        if let Action::Mark { label } = &self.entry.action {
            return vec![RouteStep::Mark(label.clone())];
        }
        let inputs = self.entry.action.inputs();
        let step = |(&input, number)| RouteStep::Input {
            input,
            screen_digest: (number == inputs.len()).then_some(self.entry.digests.screen),
        };
        inputs.iter().zip(1..).map(step).collect()
    }

    /// The game's events, or the caller's mark, event or claim in the same form.
    pub fn events(&self) -> Vec<Event> {
        self.borrow_events().into_owned()
    }

    /// The same, with no copy of the game's.
    pub fn borrow_events(&self) -> Cow<'_, [Event]> {
        let frame = self.entry.frame;
        let note = match &self.entry.action {
            Action::Mark { label } => Event::of_kind(frame, Source::Caller, EventKind::Mark, label),
            Action::Event { name, data } => Event::named(frame, Source::Caller, name, data.clone()),
            Action::Claim(claim) => Event::named(frame, Source::Caller, "claim", claim.data()),
            _ => return Cow::Borrowed(&self.entry.observed.events),
        };
        Cow::Owned(vec![note])
    }

    /// The whole states that a replay can start from, each with how many frames into the entry it is.
    pub fn kept_states(&self) -> impl Iterator<Item = (u64, ContentHash)> {
        let restored = match self.entry.action {
            Action::Restore { checkpoint, .. } => Some((0, checkpoint)),
            _ => None,
        };
        restored.into_iter().chain(self.keyframes.iter().map(|kept| (kept.offset, kept.file)))
    }

    /// The files that the line names, other than the ROM.
    pub fn parts(&self) -> Vec<Part> {
        let mut parts = Vec::new();
        match &self.entry.action {
            Action::Restore { checkpoint, .. } => parts.push(Part::State(*checkpoint)),
            Action::Start(start) => {
                for start in start.consoles() {
                    parts.extend(start.symbols.iter().map(|source| Part::Symbols(source.sha256)));
                    if let Origin::PowerOn { save: Some(save), .. } = start.origin {
                        parts.push(Part::Save(save));
                    }
                }
            }
            _ => {}
        }
        parts.extend(self.keyframes.iter().map(|keyframe| Part::State(keyframe.file)));
        parts.extend(self.pictures.iter().map(|picture| Part::Picture(picture.screen)));
        parts
    }

    /// The line's text after a line with the hash `previous`, and its own hash.
    pub(crate) fn encode(&self, previous: ContentHash) -> (String, ContentHash) {
        let mut text = serde_json::to_string(self).expect("a line is plain data with text keys");
        text.pop();
        let hash = ContentHash::of_parts(&[&previous.0, text.as_bytes()]);
        text.extend([CHAIN_OPENING, &hash.to_string(), CHAIN_CLOSING]);
        (text, hash)
    }

    /// The hash of a line that follows one with the hash `previous`. The error completes
    /// "journal line N ...".
    pub(crate) fn check_chain(text: &str, previous: ContentHash) -> Result<ContentHash, String> {
        let stated = Self::stated_hash(text)?;
        let body = &text.as_bytes()[..text.len() - CHAIN_BYTES];
        if stated != ContentHash::of_parts(&[&previous.0, body]) {
            return Err(
                "breaks the hash chain: it was edited, or a line before it was removed or moved"
                    .into(),
            );
        }
        Ok(stated)
    }

    pub(crate) fn stated_hash(text: &str) -> Result<ContentHash, String> {
        let ending = text.len().checked_sub(CHAIN_BYTES).and_then(|start| text.get(start..));
        let hash =
            ending.and_then(|end| end.strip_prefix(CHAIN_OPENING)?.strip_suffix(CHAIN_CLOSING));
        hash.and_then(|hash| hash.parse().ok())
            .ok_or_else(|| "does not end in a chain hash: it was cut or edited".into())
    }
}
