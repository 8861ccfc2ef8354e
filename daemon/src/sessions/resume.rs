//! Sessions across a restart: snapshots on the way down, and on the way up those or a replay.

use std::{sync::Arc, time::Duration};

use framestep_gameboy::EMULATION_REVISION;
use framestep_monitor::ANALYSIS_VERSIONS;
use framestep_recording::{Archive, Draft, Replay};
use framestep_session::{Action, Entry, Session, Start, State};
use framestep_types::RecordingId;
use futures::{StreamExt, stream};

use super::{
    ActiveRecording, Change, ChangeRequest, Committed, Ending, Grants, Handle, KEPT_COMMITS,
    Resources, SessionActor, Sessions, Worker,
};
use crate::{
    Refusal, Result,
    catalog::{
        Catalog, CommitRecord, RecordingRecord, SessionRecord, StoreError, Tombstone, Writes,
    },
    metrics,
};

/// How many snapshots are in memory at once on the way down. They share flushes.
const SUSPENDING_AT_ONCE: usize = 256;

/// Oldest first.
type Commits = Vec<Arc<CommitRecord>>;

impl Sessions {
    /// Waits for the sessions that are being made, and stores all. Returns how many could not be.
    pub async fn suspend_all(&self) -> usize {
        drop(self.creating.write().await);
        let suspend = async |handle: Arc<Handle>| {
            let refusal = handle.suspend().await.err()?;
            tracing::error!(session = handle.id().as_str(), %refusal, "cannot store a session");
            Some(refusal)
        };
        let outcomes =
            stream::iter(self.registry.all(None)).map(suspend).buffer_unordered(SUSPENDING_AT_ONCE);
        let failures = outcomes.filter_map(std::future::ready).count().await;
        let mut writes = Writes::default();
        writes.put_tombstones(self.registry.tombstones());
        if let Err(error) = self.resources.catalog.write(writes).await {
            tracing::warn!(%error, "cannot store why ended sessions ended");
        }
        failures
    }

    /// Brings back every stored session, and returns how many. The snapshots are deleted before any
    /// session is reachable, so that a later crash cannot rewind one.
    pub async fn resume_all(&self) -> Result<usize, StoreError> {
        let Resources { catalog, pool, .. } = &*self.resources;
        for tombstone in catalog.stored_tombstones()? {
            self.registry.bury(tombstone);
        }
        let mut writes = Writes::default();
        let stored = catalog.stored_sessions(&mut writes)?;
        let attempts = stream::iter(stored).map(|(record, grants)| async {
            let identity = record.identity.clone();
            let recording = record.recording.clone();
            let resumed = resume(&self.resources, record, Grants::of(grants)).await;
            resumed.map_err(|cause| {
                tracing::warn!(session = identity.id.as_str(), %cause, "a session could not be resumed");
                Arc::new(Ending::NotResumed(cause.to_string()).tombstone(&identity, recording))
            })
        });
        let mut resumed = Vec::new();
        for attempt in attempts.buffer_unordered(2 * pool.threads).collect::<Vec<_>>().await {
            match attempt {
                Ok((mut worker, commits)) => {
                    writes.append(worker.take_writes());
                    resumed.push((worker, commits));
                }
                Err(tombstone) => {
                    self.registry.bury(tombstone.clone());
                    give_up(catalog, tombstone, &mut writes);
                }
            }
        }
        catalog.write(writes).await?;
        let count = resumed.len();
        for (worker, commits) in resumed {
            let slot = self.admission.readmit(&worker.handle.identity.owner);
            SessionActor::launch(worker, &commits, slot, &self.registry, self.arbiters.next());
        }
        Ok(count)
    }
}

async fn resume(
    resources: &Arc<Resources>,
    record: SessionRecord,
    grants: Grants,
) -> Result<(Worker, Commits)> {
    let owner = record.identity.owner.hash;
    let (mut worker, commits) =
        resources.pool.run(owner, rebuild(resources.clone(), record, grants)).await??;
    let is_outdated = |start: &Start| {
        start.emulation_revision != EMULATION_REVISION
            || !ANALYSIS_VERSIONS.contains(&start.analysis_version)
    };
    if worker.recording.as_ref().is_some_and(|recording| is_outdated(&recording.record.start)) {
        let reason =
            "the daemon was upgraded to another emulation revision or analysis version".into();
        worker.apply(ChangeRequest::new(Change::StopRecording { outcome: None, reason })).await?;
    }
    Ok((worker, commits))
}

/// The recording with every line that reached the store, and the commits kept with the last of them.
fn read_recording(
    catalog: &Arc<Catalog>,
    id: &RecordingId,
) -> Result<(Archive, ActiveRecording, Commits)> {
    let mut record = Arc::unwrap_or_clone(catalog.any_recording(id)?);
    let archive = catalog.archive_of_first(&record, usize::MAX)?;
    let trailers = catalog.trailers(id, KEPT_COMMITS)?;
    if let Some(last) = trailers.last() {
        record.meta.size = last.size;
        record.execution = last.execution;
    }
    let recording = ActiveRecording::resume(&record, archive.journal())?;
    Ok((archive, recording, trailers.into_iter().map(|trailer| trailer.commit).collect()))
}

async fn rebuild(
    resources: Arc<Resources>,
    record: SessionRecord,
    grants: Grants,
) -> Result<(Worker, Commits)> {
    let SessionRecord { identity, recording, snapshot } = record;
    let catalog = &resources.catalog;
    let loaded = catalog.load(&identity.owner.principal, identity.rom, identity.symbols.clone())?;
    let recorded = recording.map(|id| read_recording(catalog, &id)).transpose()?;
    let mut committed;
    let commits = match (snapshot, &recorded) {
        (Some(snapshot), _) => {
            let mut session = Session::resume(&loaded.game, &State::decode(&snapshot.state)?)?;
            if let Some((_, recording, _)) = &recorded {
                // A recording goes on under its own rules. One whose rules are unknown is sealed.
                let _ = session.set_analysis_version(recording.record.start.analysis_version);
            }
            committed = Committed::new(session);
            committed.revision = snapshot.revision;
            committed.execution = snapshot.execution;
            snapshot.commits
        }
        (None, Some((archive, recording, commits))) => {
            let replay = Replay::at(archive, &loaded.game, archive.journal().end()).await?;
            committed = Committed::new(replay.into_session());
            committed.revision = commits.last().map_or(0, |commit| commit.moment.revision);
            committed.execution = recording.record.execution;
            commits.clone()
        }
        (None, None) => {
            return Err(Refusal::unknown_outcome("it has neither a snapshot nor a recording"));
        }
    };
    let recording = recorded.map(|(_, recording, _)| Box::new(recording));
    committed.recording = recording.as_ref().map(|recording| recording.position());
    let mut worker =
        Worker::new(&resources, &Handle::new(identity, loaded, grants), committed, recording);
    worker.store_session();
    Ok((worker, commits))
}

/// Removes a lost session from the store, and seals its recording whole.
fn give_up(catalog: &Arc<Catalog>, tombstone: Arc<Tombstone>, writes: &mut Writes) {
    metrics::session_ended(tombstone.fate.name());
    writes.delete_session(&tombstone.id);
    writes.put_grants(&tombstone.id, Vec::new());

    let Some(id) = &tombstone.recording else { return };
    let read = read_recording(catalog, id).and_then(|(archive, recording, _)| {
        Ok((archive.journal().line(archive.journal().end().entry)?, recording))
    });
    let record = match read {
        Ok((last, mut recording)) => {
            let reason = format!("the session {}", tombstone.explanation);
            let action = Action::Stop { outcome: None, reason };
            let stop = Entry {
                action,
                observed: Default::default(),
                cut: Default::default(),
                ..last.entry
            };
            writes.put_line(id, recording.append(Draft::new(stop), Duration::ZERO), None);
            Some(recording.record)
        }
        Err(_) => catalog.any_recording(id).ok().map(Arc::unwrap_or_clone),
    };
    if let Some(record) = record {
        let record = RecordingRecord { running: false, tombstone: Some(tombstone), ..record };
        writes.put_recording(&record);
        catalog.publish(record);
    }
}
