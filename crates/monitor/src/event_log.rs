//! Turns what a game says in one frame into events.

use framestep_gameboy::View;
use framestep_symbols::Symbols;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::{
    Event, EventKind, Source,
    message::{Message, printable},
};

/// A serial line also ends at this length, and after this long a silence.
pub(crate) const MAX_SERIAL_BYTES: usize = 120;
const SERIAL_SILENCE_FRAMES: u8 = 30;

/// Each has its own cap a frame, so that a flood of log lines cannot hide a `@fail`.
#[derive(Clone, Copy)]
pub(crate) enum Class {
    Log,
    Tagged,
    Breakpoint,
    Watch,
}

const CAPS: [u16; 4] = [32, 32, 8, 128];

impl Class {
    fn of_line(first_byte: u8) -> Self {
        if first_byte == b'@' { Self::Tagged } else { Self::Log }
    }
}

/// What was sent since the last newline.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SerialLine {
    pub bytes: Vec<u8>,
    silent_frames: u8,
}

/// One frame's events, and how many did not fit.
#[derive(Default)]
pub(crate) struct EventLog {
    pub frame: u64,
    pub events: Vec<Event>,
    pub dropped: u64,
    pub serial: SerialLine,
    counts: [u16; 4],
}

impl EventLog {
    pub fn new(frame: u64, serial: SerialLine) -> Self {
        Self { frame, serial, ..Self::default() }
    }

    /// Builds the event only if the frame has room for it.
    pub fn emit(&mut self, class: Class, event: impl FnOnce(u64) -> Event) {
        if self.counts[class as usize] < CAPS[class as usize] {
            self.counts[class as usize] += 1;
            self.events.push(event(self.frame));
        } else {
            self.dropped += 1;
        }
    }

    #[cold]
    #[inline(never)]
    pub fn debug_message(&mut self, view: View, pc: u16) {
        if let Some(message) = Message::at(view, pc) {
            self.emit(Class::of_line(message.first_byte()), |frame| {
                from_line(frame, Source::Message, &message.text())
            });
        }
    }

    #[cold]
    #[inline(never)]
    pub fn breakpoint(&mut self, view: View, symbols: &Symbols) {
        self.emit(Class::Breakpoint, |frame| {
            let at = view.location();
            let data = Map::from_iter([("location".into(), at.to_string().into())]);
            let text = symbols.describe(at).unwrap_or_default();
            Event { text, ..Event::named(frame, Source::Breakpoint, "breakpoint", data) }
        });
    }

    #[cold]
    #[inline(never)]
    pub fn serial_byte(&mut self, byte: u8) {
        self.serial.silent_frames = 0;
        if byte != b'\n' {
            self.serial.bytes.push(byte);
        }
        if byte == b'\n' || self.serial.bytes.len() >= MAX_SERIAL_BYTES {
            self.end_serial_line();
        }
    }

    pub fn end_frame(&mut self) {
        if !self.serial.bytes.is_empty() {
            self.serial.silent_frames = self.serial.silent_frames.saturating_add(1);
            if self.serial.silent_frames > SERIAL_SILENCE_FRAMES {
                self.end_serial_line();
            }
        }
    }

    fn end_serial_line(&mut self) {
        let SerialLine { bytes, .. } = std::mem::take(&mut self.serial);
        if let line @ &[first, ..] = bytes.trim_ascii_end() {
            self.emit(Class::of_line(first), |frame| {
                from_line(frame, Source::Serial, &printable(line))
            });
        }
    }
}

/// `@death wave=3` is an event, `@mark boss` a mark, `@pass` and `@fail why` end a test, and
/// anything else is a log line.
fn from_line(frame: u64, source: Source, line: &str) -> Event {
    let line = line.trim_end();
    let tagged =
        line.strip_prefix('@').map(|tagged| tagged.split_once(' ').unwrap_or((tagged, "")));
    match tagged.map(|(name, rest)| (name, rest.trim_start())) {
        None | Some(("", _) | ("mark", "")) => Event::of_kind(frame, source, EventKind::Log, line),
        Some(("mark", label)) => Event::of_kind(frame, source, EventKind::Mark, label),
        Some(("pass", note)) => Event::of_kind(frame, source, EventKind::Pass, note),
        Some(("fail", why)) => Event::of_kind(frame, source, EventKind::Fail, why),
        Some((name, rest)) => {
            Event { text: rest.into(), ..Event::named(frame, source, name, pairs(rest)) }
        }
    }
}

/// The `key=value` and `key="two words"` among other words.
fn pairs(mut text: &str) -> Map<String, Json> {
    let mut data = Map::new();
    while let Some((before, after)) = text.split_once('=') {
        let quoted = after.strip_prefix('"').and_then(|quoted| quoted.split_once('"'));
        let (value, rest) = quoted.or(after.split_once(' ')).unwrap_or((after, ""));
        let hex =
            || i64::from_str_radix(value.strip_prefix('$').or(value.strip_prefix("0x"))?, 16).ok();
        let number = value.parse().ok().or_else(hex).filter(|_| quoted.is_none());
        if let Some(key) = before.rsplit(' ').next().filter(|key| !key.is_empty()) {
            data.insert(key.into(), number.map_or_else(|| value.into(), Json::from));
        }
        text = rest;
    }
    data
}
