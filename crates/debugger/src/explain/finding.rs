//! A fault as it was seen, before it is put into words.

use framestep_monitor::{ErrorKind, Level, Verdict};
use framestep_types::Location;

use super::shadow::ByteWrite;
use crate::{
    calls::Site,
    tracker::{Executed, Scene},
};

const MAX_PLACES_OF_A_KIND: usize = 8;
const MAX_OMITTED: usize = 4_096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum What {
    /// With where the routine then returned to, if it got so far.
    ReturnAddressOverwritten {
        to: Option<Location>,
    },
    /// A `ret` took what a `push` left behind.
    PushNotPopped {
        to: Location,
    },
    ReturnAddressPopped {
        to: Location,
    },
    NothingToReturnTo {
        to: Location,
    },
    CallIntoWrongBank {
        to: Location,
    },
    /// The code that ran in `bank` went on at `to`, in another.
    BankSwitchedAway {
        bank: u16,
        to: Location,
    },
    BadJump {
        to: Location,
        through: Through,
    },
    RanOff,
    HaltBug,
    FetchDuringDma,
    /// `into` is a variable, or with `out_of_ram` the first address that is not RAM.
    StackOverflow {
        into: Location,
        out_of_ram: bool,
        bytes: u16,
        calls: usize,
    },
    /// SP has climbed above where the game set it.
    StackUnderflow {
        top: u16,
    },
    ReadBeforeWrite {
        byte: Location,
    },
    Hang {
        wait: Wait,
        verdict: Verdict,
        since: u64,
    },
    /// No more is known than that it happened.
    Runtime(ErrorKind),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Through {
    Address,
    Pointer(Option<Location>),
    /// With the variable that its index came from.
    Table(Option<Location>),
    PastTable {
        table: Location,
        index: Option<Location>,
    },
}

/// Why a game stands still.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    Sleep(Option<Obstacle>),
    Loop {
        on: Option<Location>,
        obstacle: Option<Obstacle>,
    },
    /// Its state does not recur, but it does not read the pad.
    Busy,
}

/// What keeps away the interrupt or the line that a game waits for. The cause put it there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Obstacle {
    LcdOff,
    InterruptsDisabled,
    InterruptMasked,
    /// IE holds this, and none of its interrupts comes.
    WrongInterrupts(u8),
    InsideHandler,
}

#[derive(Clone)]
pub(super) struct Finding {
    pub what: What,
    pub level: Level,
    pub frame: u64,
    pub at: Location,
    pub scene: Scene,
    pub cause: Site,
    pub cause_is_certain: bool,
    /// The runtime error that it came to, and the instruction at which it did if that was later.
    pub ending: Option<(ErrorKind, Option<Executed>)>,
    pub last_write: Option<ByteWrite>,
}

impl What {
    pub fn kind(self) -> &'static str {
        match self {
            Self::ReturnAddressOverwritten { .. } => "return_address_overwritten",
            Self::PushNotPopped { .. }
            | Self::ReturnAddressPopped { .. }
            | Self::NothingToReturnTo { .. } => "unbalanced_stack",
            Self::CallIntoWrongBank { .. } | Self::BankSwitchedAway { .. } => "wrong_bank",
            Self::BadJump { .. } => "bad_jump",
            Self::RanOff => "ran_off",
            Self::HaltBug => "halt_bug",
            Self::FetchDuringDma => "fetch_during_dma",
            Self::StackOverflow { .. } | Self::StackUnderflow { .. } => "stack_overflow",
            Self::ReadBeforeWrite { .. } => "read_before_write",
            Self::Hang { .. } => ErrorKind::Hang.name(),
            Self::Runtime(kind) => kind.name(),
        }
    }
}

impl Finding {
    /// An error that shows at the scene.
    pub fn new(what: What, scene: Scene, cause: Site) -> Self {
        Self {
            what,
            level: Level::Error,
            frame: scene.site.frame,
            at: scene.site.at,
            scene,
            cause,
            cause_is_certain: true,
            ending: None,
            last_write: None,
        }
    }

    /// One whose cause is the instruction at which it shows.
    pub fn at_scene(what: What, scene: Scene) -> Self {
        let cause = scene.site.clone();
        Self::new(what, scene, cause)
    }

    pub fn is_fatal(&self) -> bool {
        self.level == Level::Error && self.ending.is_some_and(|(kind, _)| kind.is_fatal())
    }
}

/// The faults of a run. One that the game survives is told once for each place.
#[derive(Default)]
pub(super) struct Findings {
    pub all: Vec<Finding>,
    omitted: Vec<(&'static str, Location)>,
    omitted_crashes: u64,
}

impl Findings {
    /// Whether a fault of this kind that shows at `at` would be kept.
    pub fn has_room(&mut self, kind: &'static str, at: Location) -> bool {
        let places = || self.all.iter().filter(|known| known.what.kind() == kind);
        if places().any(|known| known.at == at) {
            return false;
        }
        let has_room = places().count() < MAX_PLACES_OF_A_KIND;
        if !has_room
            && self.omitted.len() < MAX_OMITTED
            && let Err(index) = self.omitted.binary_search(&(kind, at))
        {
            self.omitted.insert(index, (kind, at));
        }
        has_room
    }

    pub fn add(&mut self, finding: Finding) {
        if finding.is_fatal() {
            // Each crash is told, since the game was started again between them. The latest always is.
            let crashes: Vec<_> =
                (0..self.all.len()).filter(|&index| self.all[index].is_fatal()).collect();
            if let Some(&last) = crashes.get(MAX_PLACES_OF_A_KIND - 1) {
                self.all.remove(last);
                self.omitted_crashes += 1;
            }
        } else if !self.has_room(finding.what.kind(), finding.at) {
            return;
        }
        self.all.push(finding);
    }

    pub fn omitted(&self) -> u64 {
        self.omitted.len() as u64 + self.omitted_crashes
    }
}
