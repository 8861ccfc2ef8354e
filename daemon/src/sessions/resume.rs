//! Sessions across a restart: snapshots on the way down, and on the way up those or a replay.

use std::{collections::HashSet, sync::Arc, time::Duration};

use framestep_api::Reason;
use framestep_gameboy::EMULATION_REVISION;
use framestep_monitor::ANALYSIS_VERSIONS;
use framestep_recording::{Archive, Draft, Replay};
use framestep_session::{Action, Entry, Session, Start, State};
use framestep_types::RecordingId;
use futures::{StreamExt, future::OptionFuture, stream};
use tokio::sync::Semaphore;

use super::{
    ActiveRecording, Change, ChangeRequest, Committed, Ending, Grants, Handle, Held, History,
    KEPT_COMMITS, Opening, Packed, Resources, Sessions, Sleeping, Worker,
};
use crate::{
    Refusal, Result,
    catalog::{
        Catalog, CheckpointRecord, CommitRecord, GameFiles, RecordingRecord, SessionRecord,
        StoreError, StoredSessions, Tombstone, WhenFull, Writes,
    },
    metrics,
};

/// How many sessions are on their way down, or up, at once. They share flushes.
const AT_ONCE: usize = 256;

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
        let outcomes = stream::iter(self.registry.all(None)).map(suspend).buffer_unordered(AT_ONCE);
        let failures = outcomes.filter_map(std::future::ready).count().await;
        let mut writes = Writes::default();
        writes.put_tombstones(self.registry.tombstones());
        if let Err(error) = self.resources.catalog.write(writes).await {
            tracing::warn!(%error, "cannot store why ended sessions ended");
        }
        failures
    }

    /// Brings back every stored session, asleep, and returns how many. The snapshots are deleted before
    /// any session is reachable, so that a later crash cannot rewind one.
    pub async fn resume_all(&self) -> Result<usize, StoreError> {
        let catalog = &self.resources.catalog;
        for tombstone in catalog.stored_tombstones() {
            self.registry.bury(tombstone);
        }
        let mut writes = Writes::default();
        let StoredSessions { sessions, bases } = catalog.stored_sessions(&mut writes);
        let replaying = Semaphore::new(2 * self.resources.pool.threads);
        let attempts = stream::iter(sessions).map(|(record, grants)| async {
            let base = record.snapshot.as_ref().and_then(|it| bases.get(&it.base?)).cloned();
            let record = Arc::new(record);
            let resumed =
                resume(&self.resources, &record, base.clone(), Grants::of(grants), &replaying);
            resumed.await.map_err(|cause| (record.clone(), base, cause))
        });
        let mut attempts = attempts.buffer_unordered(AT_ONCE);
        let (mut resumed, mut recordings) = (Vec::new(), Vec::new());
        // In groups, since one transaction for all would take far more memory than the sessions do.
        let mut deletions = Vec::<Writes>::new();
        while let Some(attempt) = attempts.next().await {
            match attempt {
                Ok((opening, its_writes, its_recordings)) => {
                    match deletions.last_mut().filter(|_| resumed.len() % AT_ONCE > 0) {
                        Some(group) => group.append(its_writes),
                        None => deletions.push(its_writes),
                    }
                    recordings.extend(its_recordings);
                    resumed.push(opening);
                }
                Err((record, base, cause)) => {
                    let SessionRecord { identity, recording, snapshot } = &*record;
                    if snapshot.is_some() {
                        writes.put_lost_session(&record, base.as_deref());
                    }
                    writes.delete_session(&identity.id);
                    writes.put_grants(&identity.id, Vec::new());
                    let ending = Ending::NotResumed(cause.to_string());
                    self.give_up(ending.tombstone(identity, recording.clone()), &mut writes);
                }
            }
        }
        let alive: HashSet<_> = resumed.iter().map(|opening| opening.handle.id()).collect();
        for recording in catalog.running_recordings() {
            if let Some(id) = recording.session.as_ref().filter(|id| !alive.contains(id)) {
                let cause = catalog.new_loss().unwrap_or("its stored record cannot be read");
                let ending = Ending::NotResumed(cause.into());
                self.give_up(
                    ending.tombstone_of(id, &recording.meta.owner, Some(recording.id.clone())),
                    &mut writes,
                );
            }
        }
        catalog.settle_loss(&mut writes);
        for group in deletions.into_iter().chain([writes]) {
            catalog.write(group).await?;
        }
        let count = resumed.len();
        recordings.into_iter().for_each(|record| catalog.publish(record));
        for opening in resumed {
            let slot = self.admission.readmit(&opening.handle.identity.owner);
            self.start_actor(opening, slot);
        }
        Ok(count)
    }

    /// Reports a session as lost, and seals its recording.
    fn give_up(&self, tombstone: Tombstone, writes: &mut Writes) {
        tracing::error!("session {} {}", tombstone.id, tombstone.explanation);
        metrics::session_ended(tombstone.fate.name());
        let tombstone = Arc::new(tombstone);
        self.registry.bury(tombstone.clone());
        seal_recording(&self.resources.catalog, tombstone, writes);
    }
}

/// Gives the session, what is to be written for it, and the recordings to publish after that.
async fn resume(
    resources: &Arc<Resources>,
    record: &Arc<SessionRecord>,
    base: Option<Arc<[u8]>>,
    grants: Grants,
    replaying: &Semaphore,
) -> Result<(Opening, Writes, Vec<RecordingRecord>)> {
    // Reading a journal takes far more memory than a snapshot does.
    let _turn = OptionFuture::from(record.recording.as_ref().map(|_| replaying.acquire())).await;
    let rebuilt = rebuild(resources.clone(), record.clone(), base.clone(), grants);
    let (mut worker, commits) = go_on(resources, record, rebuilt).await?;
    let (writes, recordings) = (worker.take_writes(), worker.unpublished().collect());
    let mut opening = Opening::of(worker, &commits);
    let (handle, now) = (&opening.handle, opening.held.awake().clone());
    let packed = match record.snapshot.as_ref().filter(|it| it.revision == now.revision).zip(base) {
        Some((snapshot, base)) => Packed { state: snapshot.state.to_vec(), base },
        None => Packed::of(resources, handle, &now).await?,
    };
    opening.held = Held::Asleep(Sleeping::new(resources, handle, now, packed, commits).await);
    opening.queue.forget();
    Ok((opening, writes, recordings))
}

/// Decides whether and how a session goes on from what was rebuilt.
async fn go_on(
    resources: &Arc<Resources>,
    record: &SessionRecord,
    rebuilt: impl Future<Output = Result<(Worker, Commits)>> + Send + 'static,
) -> Result<(Worker, Commits)> {
    let rebuilt = resources.pool.run(&record.identity.owner, rebuilt).await?;
    // No session goes on from a state that may not be its newest.
    if let Some(loss) = resources.catalog.new_loss() {
        let left = match rebuilt {
            Ok((Worker { committed, .. }, _)) => {
                let label = "last state found in the damaged store".into();
                let found = resources.checkpoint(&record.identity, &committed, label).await?;
                let CheckpointRecord { id, frame, .. } =
                    resources.catalog.add_checkpoint(found).await?;
                format!("the last state found, of frame {frame}, is checkpoint {id}")
            }
            Err(cause) => format!("what is left cannot be loaded ({cause})"),
        };
        return Err(Refusal::new(
            Reason::SessionLost,
            format!("{loss}, so its newest state may be missing; {left}"),
        ));
    }
    let (mut worker, commits) = rebuilt?;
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

/// The recording with up to so many of the lines that reached the store, and the last commits.
fn read_recording(
    catalog: &Arc<Catalog>,
    id: &RecordingId,
    lines: usize,
) -> Result<(Archive, ActiveRecording, Commits)> {
    let mut record = Arc::unwrap_or_clone(catalog.any_recording(id)?);
    let archive = catalog.archive_of_first(&record, lines)?;
    let trailers = catalog.trailers(id, KEPT_COMMITS)?;
    if let Some(last) = trailers.last() {
        record.meta.size = last.size;
        record.execution = last.execution;
        record.receipt_bytes = last.receipt_bytes;
    }
    let recording = ActiveRecording::resume(&record, archive.journal())?;
    Ok((archive, recording, trailers.into_iter().map(|trailer| trailer.commit).collect()))
}

async fn rebuild(
    resources: Arc<Resources>,
    record: Arc<SessionRecord>,
    base: Option<Arc<[u8]>>,
    grants: Grants,
) -> Result<(Worker, Commits)> {
    let SessionRecord { identity, recording, snapshot } = &*record;
    let catalog = &resources.catalog;
    let files = GameFiles { rom: identity.rom, symbols: identity.symbols.clone() };
    let partner = identity.partner.clone();
    let loaded = catalog.load_consoles(&identity.owner, files, partner, WhenFull::LoadAnyway)?;
    // Stopping at a missing line would rewind a session, unless it is not going to resume anyway.
    let lines = |id| catalog.new_loss().map_or(usize::MAX, |_| catalog.unbroken_lines(id));
    let recorded =
        recording.as_ref().map(|id| read_recording(catalog, id, lines(id))).transpose()?;
    let at = |session: Session, revision| {
        let history = History::new(revision, &session, None);
        Committed::new(session, revision, history)
    };
    let mut committed;
    let commits = match (snapshot, &recorded) {
        (Some(snapshot), _) => {
            let state = match (snapshot.base, base) {
                (None, _) => State::decode(&snapshot.state)?,
                (_, Some(base)) => State::unpack(&snapshot.state, &base)?,
                (_, None) => {
                    return Err(Refusal::unknown_outcome("a part of its state is missing"));
                }
            };
            let mut session = loaded.resume(&state)?;
            if let Some((_, recording, _)) = &recorded {
                // A recording goes on under its own rules. One whose rules are unknown is sealed.
                let _ = session.set_analysis_version(recording.record.start.analysis_version);
            }
            committed = at(session, snapshot.revision);
            committed.execution = snapshot.execution;
            snapshot.commits.clone()
        }
        (None, Some((archive, recording, commits))) => {
            let replay = Replay::at(archive, &loaded.game, archive.journal().end()).await?;
            let revision = commits.last().map_or(0, |commit| commit.moment.revision);
            committed = at(replay.into_session(), revision);
            committed.execution = recording.record.execution;
            commits.clone()
        }
        (None, None) => {
            return Err(Refusal::unknown_outcome("it has neither a snapshot nor a recording"));
        }
    };
    let recording = recorded.map(|(_, recording, _)| Box::new(recording));
    committed.recording = recording.as_ref().map(|recording| recording.position());
    let mut worker = Worker::new(
        &resources,
        &Handle::new(identity.clone(), loaded, grants, catalog),
        committed,
        recording,
    );
    worker.store_session();
    Ok((worker, commits))
}

/// Ends a lost session's recording with the reason, at its last line or its first missing one.
fn seal_recording(catalog: &Arc<Catalog>, tombstone: Arc<Tombstone>, writes: &mut Writes) {
    let Some(id) = &tombstone.recording else { return };
    let reason = format!("the session {}", tombstone.explanation);
    let read = read_recording(catalog, id, catalog.unbroken_lines(id)).and_then(
        |(archive, recording, _)| {
            Ok((archive.journal().line(archive.journal().end().entry)?, recording))
        },
    );
    let record = match read {
        Ok((_, recording)) if recording.record.totals.sealed => Some(recording.record),
        Ok((last, mut recording)) => {
            let stop = idle(last.entry.clone(), Action::Stop { outcome: None, reason });
            writes.put_line(id, recording.append(Draft::new(stop), Duration::ZERO));
            Some(recording.record)
        }
        Err(cause) => catalog.any_recording(id).ok().map(|record| {
            let mut record = Arc::unwrap_or_clone(record);
            record.totals.reason = format!("{reason}; its journal cannot be read ({cause})");
            record
        }),
    };
    if let Some(record) = record {
        let record = RecordingRecord { running: false, tombstone: Some(tombstone), ..record };
        writes.put_recording(&record);
        catalog.publish(record);
    }
}

/// An entry that leaves each console where `last` did.
fn idle(last: Entry, action: Action) -> Entry {
    let partner = last.partner.map(|partner| Box::new(idle(*partner, Action::Wait)));
    Entry { action, observed: Default::default(), cut: Default::default(), partner, ..last }
}
