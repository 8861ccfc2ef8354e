//! What watching yields. Recordings store these types as JSON, so fields are only ever added.

use std::fmt;

use framestep_types::{DOTS_PER_SECOND, Location, is_default};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

/// All that was seen during some frames.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observations {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Event>,
    /// Merged by kind and location, in order of first sight.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<RuntimeError>,
    /// One for each frame, in a playtest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub load: Vec<FrameLoad>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<CounterSample>,
    /// The game read the joypad register.
    #[serde(skip_serializing_if = "is_default")]
    pub pad_read: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub dropped: Dropped,
}

/// How much was left out by a cap.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dropped {
    pub events: u64,
    pub errors: u64,
    pub samples: u64,
}

impl Dropped {
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

impl Observations {
    /// Errors of further kinds or places are counted in [`Dropped::errors`].
    pub const MAX_ERRORS: usize = 1000;

    pub fn is_empty(&self) -> bool {
        is_default(self)
    }

    /// Adds what was seen in the frames that followed.
    pub fn append(&mut self, later: Self) {
        self.events.extend(later.events);
        self.load.extend(later.load);
        self.samples.extend(later.samples);
        self.pad_read |= later.pad_read;
        for error in later.errors {
            self.count_error((error.kind, error.level, error.location), error.count, || error);
        }
        self.dropped.events = self.dropped.events.saturating_add(later.dropped.events);
        self.dropped.errors = self.dropped.errors.saturating_add(later.dropped.errors);
        self.dropped.samples = self.dropped.samples.saturating_add(later.dropped.samples);
    }

    /// Keeps the first `count` events and counts the rest as dropped.
    pub fn keep_events(&mut self, count: usize) {
        self.dropped.events += self.events.len().saturating_sub(count) as u64;
        self.events.truncate(count);
    }

    /// Keeps the first `count` counter samples and counts the rest as dropped.
    pub fn keep_samples(&mut self, count: usize) {
        self.dropped.samples += self.samples.len().saturating_sub(count) as u64;
        self.samples.truncate(count);
    }

    pub(crate) fn count_error(
        &mut self,
        key: (ErrorKind, Level, Location),
        count: u64,
        first: impl FnOnce() -> RuntimeError,
    ) {
        match self.errors.iter().position(|error| (error.kind, error.level, error.location) == key)
        {
            Some(known) => {
                self.errors[known].count = self.errors[known].count.saturating_add(count)
            }
            None if self.errors.len() < Self::MAX_ERRORS => self.errors.push(first()),
            None => self.dropped.errors = self.dropped.errors.saturating_add(count),
        }
    }
}

macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

named_enum! {
    Source {
        /// A debug message or `EMU_printf`.
        Message = "message",
        Serial = "serial",
        /// `ld b,b`.
        Breakpoint = "breakpoint",
        Watch = "watch",
        /// Its rumble motor.
        Cartridge = "cartridge",
        /// Not the game, but whoever plays it.
        Caller = "caller",
    }
}

named_enum! {
    EventKind {
        Event = "event",
        /// Opens a section; the label is the text.
        Mark = "mark",
        Log = "log",
        Pass = "pass",
        Fail = "fail",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub frame: u64,
    /// The event's or watch's own name; for the other kinds, the kind's.
    pub name: String,
    pub source: Source,
    pub kind: EventKind,
    /// A log line, a mark's label, or what followed the name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub data: Map<String, Json>,
}

impl Event {
    pub fn named(frame: u64, source: Source, name: &str, data: Map<String, Json>) -> Self {
        Self { frame, name: name.into(), source, kind: EventKind::Event, text: String::new(), data }
    }

    /// A mark, log line, pass or fail.
    pub fn of_kind(frame: u64, source: Source, kind: EventKind, text: &str) -> Self {
        Self { frame, name: kind.name().into(), source, kind, text: text.into(), data: Map::new() }
    }
}

named_enum! {
    Level {
        Error = "error",
        Warning = "warning",
    }
}

named_enum! {
    ErrorKind {
        UndefinedOpcode = "undefined_opcode",
        StrayExecution = "stray_execution",
        Rst38Loop = "rst38_loop",
        PushOutsideRam = "push_outside_ram",
        LcdOffOutsideVblank = "lcd_off_outside_vblank",
        VramWriteBlocked = "vram_write_blocked",
        OamWriteBlocked = "oam_write_blocked",
        CartridgeRamDisabled = "cartridge_ram_disabled",
        /// An error when it is proved, and otherwise a warning.
        Hang = "hang",
        Assert = "assert",
        CrashScreen = "crash_screen",
    }
}

impl ErrorKind {
    /// The game plays no more after an error of these kinds.
    pub const FATAL: [Self; 6] = [
        Self::UndefinedOpcode,
        Self::StrayExecution,
        Self::Rst38Loop,
        Self::Hang,
        Self::Assert,
        Self::CrashScreen,
    ];

    pub fn is_fatal(self) -> bool {
        Self::FATAL.contains(&self)
    }

    /// The CPU has left the game's code, so what it ran on the way may be any bytes.
    pub fn is_runaway(self) -> bool {
        use ErrorKind::*;
        matches!(self, UndefinedOpcode | StrayExecution | Rst38Loop | CrashScreen)
    }

    /// The highest that it has. [`RuntimeError::level`] is that of one occurrence.
    pub fn level(self) -> Level {
        match self {
            Self::VramWriteBlocked | Self::OamWriteBlocked | Self::CartridgeRamDisabled => {
                Level::Warning
            }
            _ => Level::Error,
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::UndefinedOpcode => "an undefined opcode locked the CPU",
            Self::StrayExecution => "the CPU ran off into VRAM, OAM or I/O",
            Self::Rst38Loop => "the CPU ran into $FF bytes and loops on rst $38",
            Self::PushOutsideRam => "the stack was pushed outside RAM",
            Self::LcdOffOutsideVblank => {
                "the LCD was turned off outside VBlank, which can harm a DMG"
            }
            Self::VramWriteBlocked => "a write to VRAM was lost while the PPU held it",
            Self::OamWriteBlocked => "a write to OAM was lost while the PPU or DMA held it",
            Self::CartridgeRamDisabled => "cartridge RAM was touched while disabled",
            Self::Hang => "the game no longer responds",
            Self::Assert => "an assert failed",
            Self::CrashScreen => "the game entered its crash handler",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuntimeError {
    pub level: Level,
    pub kind: ErrorKind,
    /// The instruction that did it.
    pub location: Location,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    pub count: u64,
    pub first_frame: u64,
}

impl fmt::Display for RuntimeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.kind.explanation(), self.location)?;
        self.symbol.iter().try_for_each(|symbol| write!(f, " ({symbol})"))
    }
}

/// How a display frame ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FrameEnd {
    /// The game had done its work: this ends a game frame.
    Finished = 0,
    Dropped = 1,
    /// The LCD was off for some or all of it.
    LcdOff = 2,
}

/// One display frame, stored as one number: the CPU's busy time in scanlines of 456 dots, plus
/// 1000 if the frame was dropped or 2000 if the LCD was off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FrameLoad(u16);

impl FrameLoad {
    pub const DOTS_PER_LINE: u64 = 456;

    pub fn new(end: FrameEnd, busy_dots: u64) -> Self {
        let lines = busy_dots.saturating_add(Self::DOTS_PER_LINE / 2) / Self::DOTS_PER_LINE;
        Self(end as u16 * 1000 + lines.min(999) as u16)
    }

    pub fn end(self) -> FrameEnd {
        match self.0 / 1000 {
            0 => FrameEnd::Finished,
            1 => FrameEnd::Dropped,
            _ => FrameEnd::LcdOff,
        }
    }

    pub fn busy_lines(self) -> u32 {
        (self.0 % 1000).into()
    }

    pub fn busy_ms(self) -> f64 {
        (u64::from(self.busy_lines()) * Self::DOTS_PER_LINE * 1000) as f64 / DOTS_PER_SECOND as f64
    }
}

/// The counters at the end of one frame, stored as one flat array that starts with the frame.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<i64>", into = "Vec<i64>")]
pub struct CounterSample {
    pub frame: u64,
    /// Those of [`Self::BUILT_IN`], then the playtest's own counters.
    pub values: Vec<i64>,
}

impl CounterSample {
    /// Stack depth is the deepest since the last regular sample. VRAM bytes, bank switches and
    /// interrupts are those of the latest game frame. Scripts and actors are -1 but in GB Studio.
    pub const BUILT_IN: [&str; 8] = [
        "stack_bytes",
        "visible_objects",
        "objects_on_a_line",
        "vram_bytes",
        "bank_switches",
        "interrupts",
        "scripts",
        "actors",
    ];

    /// The values that apply to this game, by name. `own` is the playtest's list of counters.
    pub fn named<'a>(&self, own: &'a [String]) -> impl Iterator<Item = (&'a str, i64)> {
        let built_in = Self::BUILT_IN.into_iter().zip(self.values.iter().copied());
        let own_values = self.values.iter().copied().skip(Self::BUILT_IN.len());
        let own = own.iter().map(String::as_str).zip(own_values);
        built_in.filter(|&(_, value)| value >= 0).chain(own)
    }
}

impl From<Vec<i64>> for CounterSample {
    fn from(row: Vec<i64>) -> Self {
        row.split_first().map_or_else(Self::default, |(&frame, values)| Self {
            frame: frame as u64,
            values: values.into(),
        })
    }
}

impl From<CounterSample> for Vec<i64> {
    fn from(sample: CounterSample) -> Self {
        std::iter::once(sample.frame as i64).chain(sample.values).collect()
    }
}
