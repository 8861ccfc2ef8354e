//! Sessions across a restart: snapshots on the way down, and on the way up those or a replay.

use std::{collections::HashMap, sync::Arc, time::Duration};

use framestep_gameboy::EMULATION_REVISION;
use framestep_monitor::ANALYSIS_VERSION;
use framestep_recording::{Archive, Draft, Replay};
use framestep_session::{Action, Entry, Session, State};
use framestep_store::{Batch, StoreError, Table};
use framestep_types::{RecordingId, SessionId};
use futures::{StreamExt, stream};
use serde::{Deserialize, Serialize};

use super::{
    Change, Committed, Grant, Handle, Order, Reply, Tombstone,
    actor::{KEPT_REPLIES, SessionActor},
    grants::{self, Grants},
    handle::Identity,
    registry::Fate,
    tape::Tape,
    worker::Worker,
};
use crate::{
    catalog::{RecordingRecord, put_line},
    node::Node,
    records,
    refusal::{Refusal, Result},
};

const KEY_SUFFIX: &[u8] = b"s";
const TOMBSTONES_KEY: &[u8] = b"tombstones";
/// How many snapshots are in memory at once on the way down. They share flushes.
const SUSPENDING_AT_ONCE: usize = 256;

pub(super) fn key(session: &SessionId) -> Vec<u8> {
    records::key(&[], session.as_str(), KEY_SUFFIX)
}

#[derive(Serialize, Deserialize)]
pub(super) struct SessionRecord {
    identity: Identity,
    recording: Option<RecordingId>,
    /// Only between a graceful shutdown and the next start.
    snapshot: Option<Snapshot>,
}

#[derive(Serialize, Deserialize)]
struct Snapshot {
    #[serde(with = "serde_bytes")]
    state: Vec<u8>,
    revision: u64,
    execution: Duration,
    /// Oldest first.
    replies: Vec<Arc<Reply>>,
}

impl SessionRecord {
    pub fn recorded(identity: &Identity, recording: &RecordingId) -> Self {
        Self { identity: identity.clone(), recording: Some(recording.clone()), snapshot: None }
    }

    pub fn put(&self, batch: &mut Batch) {
        batch.put(Table::Sessions, key(&self.identity.id), records::encode(self));
    }
}

impl Worker {
    pub(super) async fn suspend(mut self, replies: Vec<Arc<Reply>>) -> Result<()> {
        let Committed { session, revision, recording, execution } = self.state.clone();
        let identity = self.handle.identity.clone();
        let state = self
            .node
            .pool
            .run(identity.owner.hash, async move { session.keyframe().encode() })
            .await?;
        let snapshot = Some(Snapshot { state, revision, execution, replies });
        SessionRecord { identity, recording: recording.map(|bookmark| bookmark.id), snapshot }
            .put(&mut self.batch);
        self.flush(None).await
    }
}

/// Returns how many sessions could not be stored.
pub(crate) async fn suspend_all(node: &Node) -> usize {
    let suspend = |handle: Arc<Handle>| async move {
        let failed = handle.suspend().await.err();
        failed.inspect(|refusal| tracing::error!(session = handle.id().as_str(), %refusal, "cannot store a session"))
    };
    let outcomes =
        stream::iter(node.sessions.all(None)).map(suspend).buffer_unordered(SUSPENDING_AT_ONCE);
    let failures = outcomes.filter_map(std::future::ready).count().await;
    let mut batch = Batch::new().essential();
    batch.put(Table::Meta, TOMBSTONES_KEY, records::encode(&node.sessions.tombstones()));
    if let Err(error) = node.catalog.store.write(batch).await {
        tracing::warn!(%error, "cannot store why ended sessions ended");
    }
    failures
}

/// Brings back every stored session, and returns how many. The snapshots are deleted before any
/// session is reachable, so that a later crash cannot rewind one.
pub(crate) async fn resume_all(node: &Arc<Node>) -> Result<usize, StoreError> {
    let store = &node.catalog.store;
    let remembered = store
        .get(Table::Meta, TOMBSTONES_KEY)?
        .map(|bytes| records::decode::<Vec<_>>(&bytes))
        .transpose()?;
    let sealed =
        node.catalog.all_recordings().into_iter().filter_map(|record| record.tombstone.clone());
    sealed
        .chain(remembered.unwrap_or_default())
        .for_each(|tombstone| node.sessions.bury(tombstone));

    let (mut stored, mut grants) = (Vec::new(), HashMap::new());
    for item in store.scan(Table::Sessions, [], None) {
        let (key, value) = item?;
        if key.ends_with(grants::KEY_SUFFIX) {
            grants.insert(key, records::decode::<Vec<Grant>>(&value)?);
        } else {
            stored.push(records::decode::<SessionRecord>(&value)?);
        }
    }
    let attempts = stored.into_iter().map(|record| {
        let grants =
            Grants::of(grants.get(&grants::key(&record.identity.id)).cloned().unwrap_or_default());
        let (identity, recording) = (record.identity.clone(), record.recording.clone());
        async move { (identity, recording, resume(node, record, grants).await) }
    });
    let attempts: Vec<_> =
        stream::iter(attempts).buffer_unordered(2 * node.pool.threads).collect().await;

    let (mut batch, mut resumed) = (Batch::new().essential(), Vec::new());
    for (identity, recording, attempt) in attempts {
        match attempt {
            Ok((mut worker, replies)) => {
                batch.append(worker.take_batch());
                grants.remove(&grants::key(&identity.id));
                resumed.push((worker, replies));
            }
            Err(cause) => give_up(node, &identity, recording, &cause, &mut batch),
        }
    }
    for orphan in grants.into_keys() {
        batch.delete(Table::Sessions, orphan);
    }
    store.write(batch).await?;
    let count = resumed.len();
    for (mut worker, replies) in resumed {
        worker.publish();
        let slot = node.admission.readmit(&worker.handle.identity.owner);
        SessionActor::launch(worker, replies, slot);
    }
    Ok(count)
}

async fn resume(
    node: &Arc<Node>,
    record: SessionRecord,
    grants: Grants,
) -> Result<(Worker, Vec<Arc<Reply>>)> {
    let owner = record.identity.owner.hash;
    let (mut worker, replies) =
        node.pool.run(owner, rebuild(node.clone(), record, grants)).await??;
    let same_rules = |tape: &Tape| {
        (tape.record.start.emulation_revision, tape.record.start.analysis_version)
            == (EMULATION_REVISION, ANALYSIS_VERSION)
    };
    if worker.tape.as_deref().is_some_and(|tape| !same_rules(tape)) {
        let reason =
            "the daemon was upgraded to another emulation revision or analysis version".into();
        worker.apply(Order::new(Change::StopRecording { outcome: None, reason })).await?;
    }
    Ok((worker, replies))
}

/// The recording with every line that reached the store, and the replies kept with the last of them.
fn read_tape(node: &Node, id: &RecordingId) -> Result<(Archive, Tape, Vec<Arc<Reply>>)> {
    let mut record = RecordingRecord::clone(&*node.catalog.any_recording(id)?);
    let archive = node.catalog.archive_of_first(&record, usize::MAX)?;
    let trailers = node.catalog.trailers(id, KEPT_REPLIES)?;
    if let Some(last) = trailers.last() {
        (record.tag.size, record.execution) = (last.size, last.execution);
    }
    let tape = Tape::resume(&record, archive.journal());
    Ok((archive, tape, trailers.into_iter().map(|trailer| trailer.reply).collect()))
}

async fn rebuild(
    node: Arc<Node>,
    record: SessionRecord,
    grants: Grants,
) -> Result<(Worker, Vec<Arc<Reply>>)> {
    let SessionRecord { identity, recording, snapshot } = record;
    let loaded =
        node.catalog.load(&identity.owner.principal, identity.rom, identity.symbols.clone())?;
    let recorded = recording.as_ref().map(|id| read_tape(&node, id)).transpose()?;
    let (session, revision, execution, replies) = match (snapshot, &recorded) {
        (Some(Snapshot { state, revision, execution, replies }), _) => {
            (Session::resume(&loaded.game, &State::decode(&state)?)?, revision, execution, replies)
        }
        (None, Some((archive, tape, replies))) => {
            let session =
                Replay::at(archive, &loaded.game, archive.journal().end()).await?.into_session();
            let revision = replies.last().map_or(0, |reply| reply.moment.revision);
            (session, revision, tape.record.execution, replies.clone())
        }
        (None, None) => {
            return Err(Refusal::unknown_outcome("it has neither a snapshot nor a recording"));
        }
    };
    let tape = recorded.map(|(_, tape, _)| Box::new(tape));
    let bookmark = tape.as_ref().map(|tape| tape.bookmark());
    let state = Committed { session: Arc::new(session), revision, recording: bookmark, execution };
    let mut worker = Worker::new(&node, &Handle::new(identity, loaded, grants), state, tape);
    match &recording {
        Some(id) => SessionRecord::recorded(&worker.handle.identity, id).put(&mut worker.batch),
        None => drop(worker.batch.delete(Table::Sessions, key(worker.handle.id()))),
    }
    Ok((worker, replies))
}

/// Reports the session lost and seals its recording whole.
fn give_up(
    node: &Node,
    identity: &Identity,
    recording: Option<RecordingId>,
    cause: &Refusal,
    batch: &mut Batch,
) {
    tracing::warn!(session = identity.id.as_str(), %cause, "a session could not be resumed");
    crate::telemetry::metrics::session_ended(Fate::Lost);
    let story = format!("could not be resumed after a restart: {cause}");
    let (id, owner) = (identity.id.clone(), identity.owner.clone());
    let tombstone =
        Arc::new(Tombstone { id, owner, fate: Fate::Lost, story, recording: recording.clone() });
    batch.delete(Table::Sessions, key(&identity.id));
    node.sessions.bury(tombstone.clone());

    let Some(id) = recording else { return };
    let record = match read_tape(node, &id) {
        Ok((archive, mut tape, _)) => {
            let last = &archive.journal().lines()[archive.journal().end().entry].entry;
            let action =
                Action::Stop { outcome: None, reason: format!("the session {}", tombstone.story) };
            let stop = Entry {
                action,
                observed: Default::default(),
                cut: Default::default(),
                ..last.clone()
            };
            put_line(batch, &id, tape.append(Draft::new(stop), Duration::ZERO), None);
            Some(tape.record)
        }
        Err(_) => node.catalog.any_recording(&id).ok().map(Arc::unwrap_or_clone),
    };
    if let Some(record) = record {
        let record = RecordingRecord { running: false, tombstone: Some(tombstone), ..record };
        record.put(batch);
        node.catalog.publish(record);
    }
}
