//! Turns what a game says in one frame into events.

use framestep_gameboy::View;
use framestep_symbols::{Happening, Symbols};
use framestep_types::Location;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::{
    Evaluator, Event, EventKind, Source, Tallier,
    analysis::Analysis,
    message::{Message, printable},
    placeholder::Placeholders,
};

/// A serial line also ends at this length, and after this long a silence.
pub(crate) const MAX_SERIAL_BYTES: usize = 120;
const SERIAL_SILENCE_FRAMES: u8 = 30;

/// Each has its own cap a frame, so that a flood of log lines cannot hide a `@fail`.
#[derive(Clone, Copy)]
pub(crate) enum Class {
    Log,
    Tagged,
    Mark,
    Breakpoint,
    Watch,
    Rumble,
}

const CAPS: [u16; 6] = [32, 32, 32, 8, 128, 1];
/// A watch can fire on every instruction, so a frame reads the data of only this many past its cap.
const MAX_READ_PAST_CAP: u32 = 8192;

/// What was sent since the last newline.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SerialLine {
    pub bytes: Vec<u8>,
    silent_frames: u8,
}

/// One frame's events, and how many did not fit. Conditions and the tally count those too.
#[derive(Default)]
pub(crate) struct EventLog<'a> {
    pub frame: u64,
    pub analysis: Analysis,
    pub events: Vec<Event>,
    pub dropped: u64,
    pub serial: SerialLine,
    pub clocks_zeroed: u64,
    pub conditions: &'a mut [Evaluator],
    pub tallier: Option<&'a mut Tallier>,
    /// Set once the motor has been switched: whether it is on, and how often it was started.
    rumble: Option<(bool, u32)>,
    counts: [u16; 6],
    read_past_cap: u32,
    /// Events past the cap that were never built, by name.
    unread: Vec<(&'a str, u64)>,
    /// The last template found to have no `%ZEROCLKS%`, so that a flood is searched once.
    plain_template: Option<(Location, usize)>,
}

impl<'a> EventLog<'a> {
    pub fn new(frame: u64, analysis: Analysis, serial: SerialLine, clocks_zeroed: u64) -> Self {
        Self { frame, analysis, serial, clocks_zeroed, ..Self::default() }
    }

    fn class_of_line(&self, first_byte: u8, line: impl Iterator<Item = u8>) -> Class {
        match first_byte {
            b'@' if self.analysis > Analysis::V1 && line.take(6).eq(*b"@mark ") => Class::Mark,
            b'@' => Class::Tagged,
            _ => Class::Log,
        }
    }

    fn has_room(&self, class: Class) -> bool {
        self.counts[class as usize] < CAPS[class as usize]
    }

    fn conditions_count_dropped(&self) -> bool {
        self.analysis > Analysis::V1
            && self.conditions.iter().any(|condition| condition.expression().needs_events())
    }

    /// Builds the event only if the frame has room for it, or something counts it.
    fn emit(&mut self, class: Class, event: impl FnOnce(u64) -> Event) {
        let is_kept = self.has_room(class);
        self.dropped += u64::from(!is_kept);
        let is_heard = is_kept || self.conditions_count_dropped();
        if !is_heard && self.tallier.is_none() {
            return;
        }
        let event = event(self.frame);
        if is_heard {
            self.tell_conditions(happening(&event), 1);
        }
        if let Some(tallier) = &mut self.tallier {
            tallier.add_event(&event);
        }
        if is_kept {
            self.counts[class as usize] += 1;
            self.events.push(event);
        }
    }

    /// Emits an event whose name is known beforehand, so that counting it need not build it.
    pub fn emit_named(&mut self, class: Class, name: &'a str, event: impl FnOnce(u64) -> Event) {
        if self.has_room(class) {
            return self.emit(class, event);
        }
        let needs_data = self.tallier.as_ref().is_some_and(|tallier| tallier.needs_data(name));
        if needs_data && self.read_past_cap < MAX_READ_PAST_CAP {
            self.read_past_cap += 1;
            return self.emit(class, event);
        }
        self.dropped += 1;
        if self.tallier.is_some() || !self.conditions.is_empty() {
            match self.unread.iter_mut().find(|(known, _)| *known == name) {
                Some((_, times)) => *times += 1,
                None => self.unread.push((name, 1)),
            }
        }
    }

    /// Once the frame's last event has been emitted.
    #[inline]
    pub fn count_unread(&mut self) {
        while let Some((name, times)) = self.unread.pop() {
            if self.conditions_count_dropped() {
                self.tell_conditions(Happening::Event(name), times);
            }
            if let Some(tallier) = &mut self.tallier {
                tallier.add_unread(self.frame, name, times);
            }
        }
    }

    pub fn counts_dialogue(&self) -> bool {
        self.conditions.iter().any(|condition| condition.expression().needs_dialogue())
            || self.tallier.as_ref().is_some_and(|tallier| tallier.needs_dialogue())
    }

    /// Dialogue is counted whether or not a watch makes an event of it.
    pub fn count_dialogue(&mut self, words: &str) {
        self.tell_conditions(Happening::Said(words), 1);
        if let Some(tallier) = &mut self.tallier {
            tallier.add_dialogue(self.frame, words);
        }
    }

    fn tell_conditions(&mut self, said: Happening, times: u64) {
        for condition in self.conditions.iter_mut() {
            condition.hear(said, times);
        }
    }

    #[cold]
    #[inline(never)]
    pub fn debug_message(&mut self, view: View, pc: u16) {
        let Some(message) = Message::at(view, pc) else { return };
        let placeholders =
            Placeholders { view, analysis: self.analysis, clocks_zeroed: self.clocks_zeroed };
        self.emit(self.class_of_line(message.first_byte(), message.template()), |frame| {
            from_line(frame, Source::Message, &message.text(&placeholders))
        });
        // A message that was dropped zeroes the clocks too.
        let template = message.fixed_template();
        let is_plain = template.is_some() && template == self.plain_template;
        if self.analysis > Analysis::V1 && !is_plain {
            if message.zeroes_clocks() {
                self.clocks_zeroed = view.cycles();
            } else {
                self.plain_template = template;
            }
        }
    }

    #[cold]
    #[inline(never)]
    pub fn breakpoint(&mut self, view: View, symbols: &Symbols) {
        let analysis = self.analysis;
        self.emit_named(Class::Breakpoint, "breakpoint", |frame| {
            let at = view.location();
            let data = Map::from_iter([("location".into(), at.to_string().into())]);
            let text = analysis.name(symbols, at, view.rom_bytes()).unwrap_or_default();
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

    /// Games set the strength by switching many times a frame, so one event sums a frame up.
    #[cold]
    pub fn rumble(&mut self, on: bool) {
        let starts = self.rumble.map_or(0, |(_, starts)| starts);
        self.rumble = Some((on, starts + u32::from(on))).filter(|_| self.analysis > Analysis::V1);
    }

    pub fn end_frame(&mut self) {
        if let Some((on, starts)) = self.rumble {
            let data = Map::from_iter([
                ("on".into(), u8::from(on).into()),
                ("starts".into(), starts.into()),
            ]);
            self.emit(Class::Rumble, |frame| {
                Event::named(frame, Source::Cartridge, "rumble", data)
            });
        }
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
            self.emit(self.class_of_line(first, line.iter().copied()), |frame| {
                from_line(frame, Source::Serial, &printable(line))
            });
        }
    }
}

fn happening(event: &Event) -> Happening<'_> {
    match event.kind {
        EventKind::Mark => Happening::Mark(&event.text),
        EventKind::Log => Happening::Log(&event.text),
        _ => Happening::Event(&event.name),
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
