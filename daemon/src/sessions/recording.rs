//! A session's running recording.

use std::{sync::Arc, time::Duration};

use framestep_api::Reason;
use framestep_gameboy::EMULATION_REVISION;
use framestep_monitor::{ANALYSIS_VERSION, PlaytestConfig};
use framestep_recording::{Appended, Draft, Journal, Recorder};
use framestep_session::{Command, Origin, Progress, Session, Start};
use framestep_types::{Console, RecordingId};

use super::{Handle, RecordingSetup};
use crate::{
    Refusal, Result,
    catalog::{JournalPosition, Metadata, PowerOn, RecordingRecord},
};

/// A generous guess, for stopping a long step near the limit on bytes before its size is known.
const KEYFRAME_BYTES: u64 = 32 << 10;

pub(super) struct ActiveRecording {
    pub recorder: Recorder,
    pub record: RecordingRecord,
}

/// How much more a recording takes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Allowance {
    pub frames: u64,
    pub keyframes: usize,
    pub execution: Duration,
}

impl Allowance {
    pub fn is_used_up(&self, progress: Progress, execution: Duration) -> bool {
        progress.frames >= self.frames
            || progress.keyframes >= self.keyframes
            || execution >= self.execution
    }
}

impl ActiveRecording {
    pub fn new(
        id: RecordingId,
        handle: &Handle,
        session: &Session,
        setup: RecordingSetup,
        power_on: Option<&PowerOn>,
    ) -> Self {
        let identity = &handle.identity;
        let start_of = |console: Console, partner| {
            let machine = session.side(console).machine();
            let info = machine.rom().info();
            // Counters and the lag rule name symbols of the first console's game.
            let usual =
                PlaytestConfig { sample_every: setup.playtest.sample_every, ..Default::default() };
            let symbols = handle.loaded.side(console).sources.clone();
            Start {
                name: setup.name.clone(),
                rom: info.sha256,
                title: info.title.clone(),
                model: machine.model(),
                playtest: if symbols == identity.symbols { setup.playtest.clone() } else { usual },
                symbols,
                emulation_revision: EMULATION_REVISION,
                analysis_version: ANALYSIS_VERSION,
                origin: power_on.map_or(Origin::State, |settings| settings.side(console).origin()),
                clip_every: setup.clip_every,
                partner,
            }
        };
        let second = handle.is_linked().then(|| Box::new(start_of(Console::Second, None)));
        let start = start_of(Console::First, second);
        let record = RecordingRecord {
            id,
            meta: Metadata::new(&identity.owner, 0, None),
            session: Some(identity.id.clone()),
            running: true,
            start: Arc::new(start),
            totals: Default::default(),
            limits: setup.limits,
            keep_pictures: setup.keep_pictures && !handle.is_linked(),
            execution: Duration::ZERO,
            receipt_bytes: 0,
            tombstone: None,
        };
        Self { recorder: Recorder::default(), record }
    }

    pub fn resume(record: &RecordingRecord, journal: &Journal) -> Result<Self> {
        let record = RecordingRecord { totals: journal.totals().clone(), ..record.clone() };
        Ok(Self { recorder: Recorder::try_resume(journal)?, record })
    }

    pub fn position(&self) -> JournalPosition {
        let RecordingRecord { id, totals, .. } = &self.record;
        JournalPosition { id: id.clone(), branch: totals.branch, entries: totals.entries }
    }

    /// Refuses when a limit has been reached. Only the one on bytes holds up a change that runs no frames.
    pub fn allowance(&self, command: &Command) -> Result<Allowance> {
        let RecordingRecord { id, limits, totals, meta, execution, .. } = &self.record;
        let check = |name, used: u64, limit: u64| {
            if used < limit {
                return Ok(());
            }
            let message = format!(
                "recording {id} has reached its limit of {limit} ({name}) and is intact; stop it with \
                 `framestep recording stop` to play on"
            );
            Err(Refusal::new(Reason::RecordingFull, message).with_limit(name, limit))
        };
        check("max_bytes", meta.size, limits.bytes)?;
        if let Command::Step(_) = command {
            check("max_frames", totals.frames, limits.frames)?;
            let used_ms = execution.as_millis() as u64;
            check("max_execution_ms", used_ms, limits.execution.as_millis() as u64)?;
        }
        Ok(Allowance {
            frames: limits.frames.saturating_sub(totals.frames),
            keyframes: (limits.bytes - meta.size).div_ceil(KEYFRAME_BYTES) as usize,
            execution: limits.execution.saturating_sub(*execution),
        })
    }

    pub fn append(&mut self, draft: Draft, execution: Duration) -> Appended {
        let appended = self.recorder.append(draft);
        let files: usize = appended.files.iter().map(|(_, bytes)| bytes.len()).sum();
        self.record.meta.size += (appended.text.len() + 1 + files) as u64;
        self.record.execution += execution;
        self.record.totals = self.recorder.totals();
        self.record.running = !self.record.totals.sealed;
        appended
    }
}
