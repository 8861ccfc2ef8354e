//! A session's running recording.

use std::{sync::Arc, time::Duration};

use framestep_api::Reason;
use framestep_gameboy::EMULATION_REVISION;
use framestep_monitor::ANALYSIS_VERSION;
use framestep_recording::{Appended, Draft, Journal, Recorder};
use framestep_session::{Origin, Session, Start};
use framestep_types::RecordingId;

use super::{Handle, RecordingSetup, change::Bookmark};
use crate::{
    catalog::{RecordingRecord, Tag},
    refusal::{Refusal, Result},
};

/// A generous guess, for stopping a long step near the limit on bytes before its size is known.
const KEYFRAME_BYTES: u64 = 32 << 10;

pub(super) struct Tape {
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

impl Tape {
    pub fn new(
        id: RecordingId,
        handle: &Handle,
        session: &Session,
        setup: RecordingSetup,
        origin: Origin,
    ) -> Self {
        let info = session.machine().rom().info();
        let start = Start {
            name: setup.name,
            rom: info.sha256,
            title: info.title.clone(),
            model: session.machine().model(),
            symbols: handle.identity.symbols.clone(),
            emulation_revision: EMULATION_REVISION,
            analysis_version: ANALYSIS_VERSION,
            origin,
            playtest: setup.playtest,
            clip_every: setup.clip_every,
        };
        let record = RecordingRecord {
            id,
            tag: Tag::new(&handle.identity.owner, 0, None),
            session: Some(handle.id().clone()),
            running: true,
            start: Arc::new(start),
            totals: Default::default(),
            limits: setup.limits,
            keep_pictures: setup.keep_pictures,
            execution: Duration::ZERO,
            tombstone: None,
        };
        Self { recorder: Recorder::default(), record }
    }

    pub fn resume(record: &RecordingRecord, journal: &Journal) -> Self {
        let record = RecordingRecord { totals: journal.totals().clone(), ..record.clone() };
        Self { recorder: Recorder::resume(journal), record }
    }

    pub fn bookmark(&self) -> Bookmark {
        let RecordingRecord { id, totals, .. } = &self.record;
        Bookmark { id: id.clone(), branch: totals.branch, entries: totals.entries }
    }

    /// Refuses when a limit has been reached. Only the one on bytes holds up a change that runs no frames.
    pub fn allowance(&self, runs_frames: bool) -> Result<Allowance> {
        let RecordingRecord { id, limits, totals, tag, execution, .. } = &self.record;
        let uses = [
            ("max_bytes", tag.size, limits.bytes, true),
            ("max_frames", totals.frames, limits.frames, runs_frames),
            (
                "max_execution_ms",
                execution.as_millis() as u64,
                limits.execution.as_millis() as u64,
                runs_frames,
            ),
        ];
        if let Some((name, _, limit, _)) =
            uses.into_iter().find(|&(_, used, limit, applies)| applies && used >= limit)
        {
            let message = format!(
                "recording {id} has reached its limit of {limit} ({name}) and is intact; stop it with \
                 `framestep recording stop` to play on"
            );
            return Err(Refusal::new(Reason::RecordingFull, message).with_limit(name, limit));
        }
        Ok(Allowance {
            frames: limits.frames.saturating_sub(totals.frames),
            keyframes: (limits.bytes - tag.size).div_ceil(KEYFRAME_BYTES) as usize,
            execution: limits.execution.saturating_sub(*execution),
        })
    }

    pub fn append(&mut self, draft: Draft, execution: Duration) -> Appended {
        let appended = self.recorder.append(draft);
        let files: usize = appended.files.iter().map(|(_, bytes)| bytes.len()).sum();
        self.record.tag.size += (appended.text.len() + 1 + files) as u64;
        self.record.execution += execution;
        self.record.totals = self.recorder.totals();
        self.record.running = !self.record.totals.sealed;
        appended
    }
}
