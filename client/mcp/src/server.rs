//! What one server process holds: its sessions and explorations, the recordings it made, and its local store.

use std::{
    collections::{BTreeSet, HashMap},
    convert::Infallible,
    ops::Deref,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use framestep_client::{Client, Console, Exploration, HasMoment, Session, v1};
use framestep_toolkit::{archive::Locator, draft::Draft, error::session_has_ended};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::{
    local_store::{GameFile, Kind, LocalStore},
    problem::{Problem, Result},
    script::Script,
    workspace::Workspace,
};

/// A running recording is copied whole, so the pause between copies grows with their cost.
const PAUSE_PER_COPY_TIME: u32 = 10;
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);

pub struct Server {
    pub client: Client,
    shared: Arc<Shared>,
}

impl Deref for Server {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.shared
    }
}

pub struct Shared {
    pub workspace: Workspace,
    pub local_store: Option<LocalStore>,
    /// Held while sessions are opened or closed.
    pub lifecycle: tokio::sync::Mutex<()>,
    /// The memory search that is being narrowed.
    pub search: Mutex<Bytes>,
    /// What led to each checkpoint that this server saved, by its id.
    pub checkpoint_scripts: Mutex<HashMap<String, Draft>>,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    /// Oldest first.
    sessions: Vec<OpenSession>,
    /// Oldest first.
    explorations: Vec<Arc<OpenExploration>>,
    /// Oldest first.
    recordings: Vec<String>,
    /// Recordings that have changed since they were copied.
    uncopied: BTreeSet<String>,
    copy_trouble: Option<String>,
}

#[derive(Clone)]
pub struct OpenSession {
    pub session: Session,
    /// What it was booted from. Empty for a fork, whose checkpoint has stored them.
    pub files: Arc<[GameFile]>,
    pub script: Script,
    closing: bool,
}

pub struct OpenExploration {
    pub handle: Exploration,
    pub goals: Vec<String>,
    /// As a session's.
    pub files: Vec<GameFile>,
    /// What the model last saw. Findings move as the search goes on, and their names must not.
    pub shown: Mutex<Arc<v1::Discoveries>>,
}

#[derive(Default)]
pub struct Closed {
    pub recording: Option<String>,
    pub archive: Option<PathBuf>,
}

/// One call of a tool.
pub struct Call<'a> {
    pub server: &'a Server,
    pub cancelled: CancellationToken,
}

impl Call<'_> {
    /// For work that changes nothing, and so may simply be dropped.
    pub async fn unless_cancelled<T, E: Into<Problem>>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        let outcome = self.cancelled.run_until_cancelled(work).await;
        outcome
            .ok_or_else(|| Problem::new("cancelled", "the call was cancelled"))?
            .map_err(Into::into)
    }
}

impl Server {
    pub fn new(client: Client, workspace: Workspace, daemon_is_private: bool) -> Self {
        let local_store =
            daemon_is_private.then(|| LocalStore::new(client.clone(), workspace.clone()));
        let (lifecycle, search, checkpoint_scripts, state, changed) = Default::default();
        let shared = Shared {
            workspace,
            local_store,
            lifecycle,
            search,
            checkpoint_scripts,
            state,
            changed,
        };
        Self { client, shared: Arc::new(shared) }
    }

    /// The same server, for a call that is about one console of a linked session.
    pub fn on_console(&self, console: Console) -> Self {
        Self { client: self.client.on_console(console), shared: self.shared.clone() }
    }

    /// The session becomes the default.
    pub fn add(&self, session: Session, files: Vec<GameFile>) -> Script {
        self.saw(session.info().moment());
        // A change of unknown outcome, or a grant's owner, may move the revision unseen.
        let (session, script) = (session.shared(), Script::default());
        let open =
            OpenSession { session, files: files.into(), script: script.clone(), closing: false };
        self.state.lock().sessions.push(open);
        script
    }

    pub fn session_ids(&self) -> Vec<String> {
        self.state.lock().sessions.iter().map(|open| open.session.id().into()).collect()
    }

    /// The named session, or the newest.
    pub fn find(&self, id: Option<&str>) -> Option<OpenSession> {
        let is_it = |open: &&OpenSession| id.is_none_or(|id| id == open.session.id());
        let open = self.state.lock().sessions.iter().rfind(is_it).cloned()?;
        Some(OpenSession { session: open.session.through(&self.client), ..open })
    }

    /// The same, refusing one whose close has failed.
    pub fn usable(&self, id: Option<&str>) -> Result<OpenSession> {
        match (self.find(id), id) {
            (Some(open), _) if open.closing => Err(Problem::new(
                "cleanup_pending",
                "this session's close has not succeeded; call emulator_close again",
            )),
            (Some(open), _) => Ok(open),
            (None, Some(id)) => Err(Problem::new(
                "session_not_found",
                format!("this server has no session {id:?}; emulator_status lists the open ones"),
            )),
            (None, None) => {
                Err(Problem::new("no_session", "no game is running; boot one with emulator_run"))
            }
        }
    }

    pub fn session(&self, id: &Option<String>) -> Result<Session> {
        Ok(self.usable(id.as_deref())?.session)
    }

    /// The exploration becomes the default.
    pub fn add_exploration(&self, open: Arc<OpenExploration>) {
        let handle = open.handle.clone();
        // Waiting renews its lease while the model does other things.
        tokio::spawn(async move { handle.wait().await });
        self.state.lock().explorations.push(open);
    }

    /// The named exploration, or the newest.
    pub fn exploration(&self, id: Option<&str>) -> Result<Arc<OpenExploration>> {
        let all = &self.state.lock().explorations;
        let found = all.iter().rfind(|open| id.is_none_or(|id| id == open.handle.id()));
        found.cloned().ok_or_else(|| {
            let ids: Vec<_> = all.iter().map(|open| open.handle.id()).collect();
            let message = match id {
                Some(id) => format!("this server has no exploration {id:?}; it has {ids:?}"),
                None => "this server has started no exploration".into(),
            };
            Problem::new("exploration_not_found", message).next("emulator_explore starts one.")
        })
    }

    /// Call after every change to a session, so that its recording is copied.
    pub fn saw(&self, moment: &v1::Moment) {
        if !moment.recording_id.is_empty() {
            self.remember(&moment.recording_id);
            self.state.lock().uncopied.insert(moment.recording_id.clone());
            self.changed.notify_one();
        }
    }

    pub fn remember(&self, recording: &str) {
        let recordings = &mut self.state.lock().recordings;
        if !recordings.iter().any(|known| known == recording) {
            recordings.push(recording.into());
        }
    }

    /// The named recording, or the last that this server made other than `except`.
    pub fn recording_or_last(&self, id: Option<String>, except: &str) -> Result<String> {
        let last = || self.state.lock().recordings.iter().rfind(|id| *id != except).cloned();
        let advice = r#"emulator_recording {"action":"list"} names earlier ones, and {"action":"start"} begins one."#;
        let none = || Problem::new("no_recording", "this server has made no recording to use here");
        id.or_else(last).ok_or_else(|| none().next(advice))
    }

    /// The id that the model knows the named or last recording by, and the daemon's.
    pub async fn recording(&self, id: Option<String>) -> Result<(String, String)> {
        let known = self.recording_or_last(id, "")?;
        let stored = self.stored_id(Kind::Recording, &known).await?;
        Ok((known, stored))
    }

    /// A file in the workspace, or a recording by the daemon's id.
    pub async fn locate(&self, word: &str) -> Result<Locator> {
        Ok(match Locator::parse(word.as_ref(), &["fsrec", "jsonl", "json", "zip"]) {
            Locator::File(path) => Locator::File(self.workspace.input(path)?),
            Locator::Stored(id) => Locator::Stored(self.stored_id(Kind::Recording, &id).await?),
        })
    }

    pub async fn stored_id(&self, kind: Kind, id: &str) -> Result<String> {
        match &self.local_store {
            Some(store) => store.load(kind, id).await,
            None => Ok(id.into()),
        }
    }

    /// Copies a recording now, if the daemon will not keep it.
    pub async fn copy_recording(&self, id: &str) -> Result<Option<PathBuf>> {
        let Some(store) = &self.local_store else { return Ok(None) };
        Ok(Some(store.put_recording(id).await?))
    }

    /// So that a killed server loses at most the last moments of a running recording.
    pub async fn copy_running_recordings(&self) -> Infallible {
        loop {
            self.changed.notified().await;
            let began = Instant::now();
            let ids = std::mem::take(&mut self.state.lock().uncopied);
            for id in ids {
                if let Err(problem) = self.copy_recording(&id).await {
                    self.state.lock().copy_trouble =
                        Some(format!("recording {id} will not outlive this server: {problem}"));
                }
            }
            tokio::time::sleep(SHORTEST_PAUSE.max(began.elapsed() * PAUSE_PER_COPY_TIME)).await;
        }
    }

    pub fn take_copy_trouble(&self) -> Option<String> {
        self.state.lock().copy_trouble.take()
    }

    /// After a failure the session is still held, and refuses work until this succeeds.
    pub async fn close(&self, session: &Session) -> Result<Closed> {
        let is_it = |open: &OpenSession| open.session.id() == session.id();
        let closed = async {
            let recording = match session.close().await {
                Ok(reply) => Some(reply.recording_id).filter(|id| !id.is_empty()),
                Err(error) if session_has_ended(&error) => None,
                Err(error) => return Err(error.into()),
            };
            let Some(id) = &recording else { return Ok(Closed::default()) };
            Ok(Closed { archive: self.copy_recording(id).await?, recording })
        };
        let closed: Result<Closed> = closed.await;
        let sessions = &mut self.state.lock().sessions;
        match &closed {
            Ok(_) => sessions.retain(|open| !is_it(open)),
            // A grant's holder is refused outright, and plays on.
            Err(_) if self.client.granted_session_id().is_some() => {}
            Err(_) => {
                sessions.iter_mut().filter(|open| is_it(open)).for_each(|open| open.closing = true)
            }
        }
        closed
    }

    /// A grant's session is its owner's to close. One failure does not keep the others open.
    pub async fn close_all(&self) -> Result<()> {
        if self.client.granted_session_id().is_some() {
            return Ok(());
        }
        let _no_more_boots = self.lifecycle.lock().await;
        let sessions = self.state.lock().sessions.clone();
        let mut outcome = Ok(());
        for open in sessions {
            outcome = outcome.and(self.close(&open.session).await.map(drop));
        }
        // Nobody else has this owner's key. One that cannot be deleted ends with its lease.
        let explorations = std::mem::take(&mut self.state.lock().explorations);
        for open in explorations {
            let _ = open.handle.delete().await;
        }
        outcome
    }
}
