//! What is kept of a session, so that it survives a restart or can say why it ended.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use framestep_api::Reason;
use framestep_monitor::Crash;
use framestep_session::{Receipt, SymbolSource, TaskProgress};
use framestep_types::{Buttons, Console, ContentHash, Digest, Location, RecordingId, SessionId};

use crate::{Owner, Refusal, RequestKey};

/// The stored files that make a game.
#[derive(Debug, Clone)]
pub(crate) struct GameFiles {
    pub rom: ContentHash,
    pub symbols: Vec<SymbolSource>,
}

impl GameFiles {
    /// With these symbols, if it has none.
    pub fn or_symbols(self, symbols: &[SymbolSource]) -> Self {
        if self.symbols.is_empty() { Self { symbols: symbols.into(), ..self } } else { self }
    }

    /// For a second console, which takes the first one's symbols when it runs the same ROM.
    pub fn beside(self, first: &Self) -> Self {
        if self.rom == first.rom { self.or_symbols(&first.symbols) } else { self }
    }
}

/// What never changes about a session.
#[derive(Debug, Clone)]
pub(crate) struct Identity {
    pub id: SessionId,
    pub owner: Owner,
    pub created_us: u64,
    pub labels: BTreeMap<String, String>,
    pub ttl: Duration,
    pub rom: ContentHash,
    pub symbols: Vec<SymbolSource>,
    /// The create or fork that made it.
    pub request: Option<RequestKey>,
    /// Of the second of two linked consoles.
    pub partner: Option<GameFiles>,
}

pub(crate) struct SessionRecord {
    pub identity: Identity,
    pub recording: Option<RecordingId>,
    /// Only between a graceful shutdown and the next start.
    pub snapshot: Option<Snapshot>,
}

pub(crate) struct Snapshot {
    /// A state file, or with `base` a state that is packed against the file of that hash.
    pub state: serde_bytes::ByteBuf,
    pub base: Option<ContentHash>,
    pub revision: u64,
    pub execution: Duration,
    /// Oldest first.
    pub commits: Vec<Arc<CommitRecord>>,
}

/// Where a recording stands.
#[derive(Debug, Clone)]
pub(crate) struct JournalPosition {
    pub id: RecordingId,
    pub branch: u32,
    pub entries: u64,
}

/// Where a session stands.
#[derive(Debug, Clone)]
pub(crate) struct Moment {
    pub frame: u64,
    pub revision: u64,
    pub buttons: Buttons,
    pub state: Digest,
    pub screen: Digest,
    pub recording: Option<JournalPosition>,
    /// With the task's frame budget.
    pub task: Option<(TaskProgress, Option<u64>)>,
    /// Where the CPU locked, and on which opcode.
    pub lock: Option<(Location, u8)>,
    pub crash: Option<Crash>,
}

/// What is kept of a change that was committed, so that a resent request is told the same.
#[derive(Debug, Clone)]
pub(crate) struct CommitRecord {
    pub request: Option<RequestKey>,
    pub moment: Moment,
    pub receipt: Receipt,
    /// The recording that took the change.
    pub recorded_in: Option<RecordingId>,
    /// The second console's. A request is kept with the console that it was about.
    pub partner: Option<Arc<CommitRecord>>,
}

impl CommitRecord {
    pub fn side(&self, console: Console) -> &Self {
        console.pick(self, self.partner.as_deref())
    }
}

/// What is kept with a journal line, in the same value so that a step costs one key. It is not exported.
pub(crate) struct Trailer {
    pub commit: Arc<CommitRecord>,
    /// The recording's size and execution time after this line.
    pub size: u64,
    pub execution: Duration,
    /// Of the trailers before this one. Once it has been read, of this one too.
    pub receipt_bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Closed,
    Expired,
    Lost,
}

impl Fate {
    pub fn name(self) -> &'static str {
        match self {
            Self::Closed => "closed",
            Self::Expired => "expired",
            Self::Lost => "lost",
        }
    }
}

/// Why a session ended.
#[derive(Debug)]
pub(crate) struct Tombstone {
    pub id: SessionId,
    pub owner: Owner,
    pub fate: Fate,
    /// Completes the sentence "session X ...".
    pub explanation: String,
    pub recording: Option<RecordingId>,
}

impl Tombstone {
    pub fn refusal(&self) -> Refusal {
        let reason = match self.fate {
            Fate::Closed => Reason::SessionClosed,
            Fate::Expired => Reason::SessionExpired,
            Fate::Lost => Reason::SessionLost,
        };
        let mut message = format!("session {} {}", self.id, self.explanation);
        if let Some(id) = &self.recording {
            message += &format!("; its recording is {id}");
        }
        Refusal::new(reason, message + "; start another with `framestep run`")
    }
}
