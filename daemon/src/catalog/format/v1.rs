//! The stored records, as CBOR maps. Format 1 is released: no name, type or order here may change.
//! The fields with a default, and the stop reasons from `Error` on, are what format 2 adds.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use framestep_monitor::{CounterSample, Crash, Event, RuntimeError, Tally};
use framestep_recording::Totals;
use framestep_session::{
    Digests, Outcome, Receipt, Sample, Start, StopReason, SymbolSource, TaskProgress,
};
use framestep_types::{
    Buttons, CheckpointId, Console, ContentHash, Digest, Location, Model, NodeName, RecordingId,
    SessionId,
};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::stored::{Stored, stored_as_is, stored_enums, stored_structs};
use crate::{
    Grant, Owner, RequestKey, Right,
    catalog::{
        BootRecord, CheckpointRecord, CommitRecord, Fate, FileRecord, GameFiles, Identity,
        JournalPosition, Metadata, Moment, RecordingLimits, RecordingRecord, SessionRecord,
        Snapshot, Tombstone, session_records::Trailer,
    },
};

stored_as_is!(bool, u32, u64, f64, String, Arc<str>, ByteBuf, Duration, BTreeMap<String, String>);
// These are written as text.
stored_as_is!(NodeName, SessionId, CheckpointId, RecordingId, ContentHash, Digest);
// These are written as in an archive's journal, whose format 1 fixes them.
stored_as_is!(Arc<Start>, SymbolSource, Model, Buttons, Digests, Outcome, TaskProgress);
stored_as_is!(Event, RuntimeError, CounterSample);
stored_as_is!((RecordingId, u64), (TaskProgress, Option<u64>), (Location, u8));
// These came with store format 2. The fields that hold them are left out when they are absent.
stored_as_is!(Crash, Tally, Console);

/// Boxed while it is live too, and not shared.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct PartnerTotalsV1(Box<TotalsV1>);

impl Stored for PartnerTotalsV1 {
    type Live = Box<Totals>;

    fn from_live(live: &Self::Live) -> Self {
        Self(Box::new(TotalsV1::from_live(live)))
    }

    fn into_live(self) -> Self::Live {
        Box::new(TotalsV1::into_live(*self.0))
    }
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

stored_enums! {
    RightV1 for Right { Watch, Play, Inspect }
    FateV1 for Fate { Closed, Expired, Lost }
    StopReasonV1 for StopReason {
        Completed, ConditionMet, Cancelled, Deadline, Limit, Shutdown, CpuLocked, Breakpoint,
        TaskDone, BudgetSpent, Error, Partner,
    }
}

// Stored objects.
stored_structs! {
    BootV1 for BootRecord { node: NodeName, boot: u64 }
    OwnerV1 for Owner { principal: Arc<str>, hash: ContentHash }
    RequestV1 for RequestKey { id: String, fingerprint: Digest }
    TagV1 for Metadata { owner: OwnerV1, created_us: u64, size: u64, request: Option<RequestV1> }
    FileV1 for FileRecord { hash: ContentHash, tag = meta: TagV1 }
    GameFilesV1 for GameFiles { rom: ContentHash, symbols: Vec<SymbolSource> }

    CheckpointV1 for CheckpointRecord {
        id: CheckpointId,
        tag = meta: TagV1,
        label: String,
        session: Option<SessionId>,
        recorded_at: Option<(RecordingId, u64)>,
        symbols: Vec<SymbolSource>,
        rom: ContentHash,
        model: Model,
        emulation_revision: u32,
        frame: u64,
        buttons: Buttons,
        digests: Digests,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        partner: Option<GameFilesV1>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        base: Option<CheckpointId>,
        #[serde(default, skip_serializing_if = "is_zero")]
        extra_bytes: u64,
    }

    RecordingV1 for RecordingRecord {
        id: RecordingId,
        tag = meta: TagV1,
        session: Option<SessionId>,
        running: bool,
        start: Arc<Start>,
        totals: TotalsV1,
        limits: RecordingLimitsV1,
        keep_pictures: bool,
        execution: Duration,
        #[serde(default, skip_serializing_if = "is_zero")]
        receipt_bytes: u64,
        tombstone: Option<Box<TombstoneV1>>,
    }

    RecordingLimitsV1 for RecordingLimits { frames: u64, bytes: u64, execution: Duration }

    TotalsV1 for Totals {
        entries: u64,
        head: ContentHash,
        frames: u64,
        branch: u32,
        events: u64,
        marks: u64,
        samples: u64,
        errors: u64,
        dropped_items: u64,
        dropped_frames: u64,
        latest_sample: Option<CounterSample>,
        progress: Option<TaskProgress>,
        sealed: bool,
        outcome: Option<Outcome>,
        reason: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        partner: Option<PartnerTotalsV1>,
    }
}

// Sessions.
stored_structs! {
    SessionV1 for SessionRecord {
        identity: IdentityV1,
        recording: Option<RecordingId>,
        snapshot: Option<SnapshotV1>,
    }

    IdentityV1 for Identity {
        id: SessionId,
        owner: OwnerV1,
        created_us: u64,
        labels: BTreeMap<String, String>,
        ttl: Duration,
        rom: ContentHash,
        symbols: Vec<SymbolSource>,
        request: Option<RequestV1>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        partner: Option<GameFilesV1>,
    }

    SnapshotV1 for Snapshot {
        state: ByteBuf,
        revision: u64,
        execution: Duration,
        replies = commits: Vec<Box<CommitV1>>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        base: Option<ContentHash>,
    }

    GrantV1 for Grant {
        hash = token_hash: ContentHash,
        right: RightV1,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        console: Option<Console>,
    }

    TombstoneV1 for Tombstone {
        id: SessionId,
        owner: OwnerV1,
        fate: FateV1,
        story = explanation: String,
        recording: Option<RecordingId>,
    }

    TrailerV1 for Trailer {
        reply = commit: Box<CommitV1>,
        size: u64,
        execution: Duration,
        #[serde(default, skip_serializing_if = "is_zero")]
        receipt_bytes: u64,
    }

    CommitV1 for CommitRecord {
        request: Option<RequestV1>,
        moment: MomentV1,
        receipt: ReceiptV1,
        recorded_in: Option<RecordingId>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        partner: Option<Box<CommitV1>>,
    }

    MomentV1 for Moment {
        frame: u64,
        revision: u64,
        buttons: Buttons,
        state: Digest,
        screen: Digest,
        recording: Option<JournalPositionV1>,
        task: Option<(TaskProgress, Option<u64>)>,
        lock: Option<(Location, u8)>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        crash: Option<Crash>,
    }

    JournalPositionV1 for JournalPosition { id: RecordingId, branch: u32, entries: u64 }

    ReceiptV1 for Receipt {
        advanced: u64,
        stop: StopReasonV1,
        samples: Vec<SampleV1>,
        events: Vec<Event>,
        dropped_events: u64,
        errors: Vec<RuntimeError>,
        pad_read: bool,
        reward: f64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tally: Option<Box<Tally>>,
    }

    SampleV1 for Sample { frame: u64, buttons: Buttons, screen: Digest }
}
