//! What one server process holds: its sessions, the recordings it made, and its shelf.

use std::{
    collections::BTreeSet,
    convert::Infallible,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use framestep_client::{Client, Error, HasMoment, Reason, Session, v1};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::{
    problem::{Problem, Result},
    shelf::{GameFile, Kind, Shelf},
    workspace::Workspace,
};

/// A running recording is copied whole, so the pause between copies grows with their cost.
const PAUSE_PER_COPY_TIME: u32 = 10;
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);

pub struct Host {
    pub client: Client,
    pub workspace: Workspace,
    pub shelf: Option<Shelf>,
    /// Held while sessions are opened or closed.
    pub lifecycle: tokio::sync::Mutex<()>,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    /// Oldest first.
    sessions: Vec<Held>,
    /// Oldest first.
    recordings: Vec<String>,
    /// Recordings that have changed since they were copied.
    uncopied: BTreeSet<String>,
    copy_trouble: Option<String>,
}

#[derive(Clone)]
pub struct Held {
    pub session: Session,
    /// What it was booted from. Empty for a fork, whose checkpoint has shelved them.
    pub files: Arc<[GameFile]>,
    closing: bool,
}

#[derive(Default)]
pub struct Closed {
    pub recording: Option<String>,
    pub archive: Option<PathBuf>,
}

/// The bytes of an archive, with the ROM if the daemon has it.
pub async fn archive_of(client: &Client, id: &str) -> Result<Vec<u8>> {
    Ok(match client.export_recording(id, true).await {
        Err(error) if error.reason() == Reason::FileNotFound => {
            client.export_recording(id, false).await?
        }
        exported => exported?,
    })
}

pub fn has_ended(error: &Error) -> bool {
    use Reason::*;
    matches!(error.reason(), SessionNotFound | SessionClosed | SessionExpired | SessionLost)
}

impl Host {
    pub fn new(client: Client, workspace: Workspace, daemon_is_private: bool) -> Self {
        let shelf = daemon_is_private.then(|| Shelf::new(client.clone(), workspace.clone()));
        let (lifecycle, state, changed) = Default::default();
        Self { client, workspace, shelf, lifecycle, state, changed }
    }

    /// The session becomes the default.
    pub fn hold(&self, session: Session, files: Vec<GameFile>) {
        self.saw(session.info().moment());
        // A change of unknown outcome, or a grant's owner, may move the revision unseen.
        let held = Held { session: session.shared(), files: files.into(), closing: false };
        self.state.lock().sessions.push(held);
    }

    pub fn session_ids(&self) -> Vec<String> {
        self.state.lock().sessions.iter().map(|held| held.session.id().into()).collect()
    }

    /// The named session, or the newest.
    pub fn find(&self, id: Option<&str>) -> Option<Held> {
        let is_it = |held: &&Held| id.is_none_or(|id| id == held.session.id());
        self.state.lock().sessions.iter().rfind(is_it).cloned()
    }

    /// The same, for work.
    pub fn held(&self, id: Option<&str>) -> Result<Held> {
        match (self.find(id), id) {
            (Some(held), _) if held.closing => Err(Problem::new(
                "cleanup_pending",
                "this session's close has not succeeded; call emulator_close again",
            )),
            (Some(held), _) => Ok(held),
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
        Ok(self.held(id.as_deref())?.session)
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
        id.or_else(last).ok_or_else(|| Problem {
            next: Some(r#"emulator_recording {"action":"list"} names earlier ones, and {"action":"start"} begins one."#),
            ..Problem::new("no_recording", "this server has made no recording to use here")
        })
    }

    /// The id that the model knows the named or last recording by, and the daemon's.
    pub async fn recording(&self, id: Option<String>) -> Result<(String, String)> {
        let known = self.recording_or_last(id, "")?;
        let stored = self.stored_id(Kind::Recording, &known).await?;
        Ok((known, stored))
    }

    pub async fn stored_id(&self, kind: Kind, id: &str) -> Result<String> {
        match &self.shelf {
            Some(shelf) => shelf.load(kind, id).await,
            None => Ok(id.into()),
        }
    }

    /// Copies a recording now, if the daemon will not keep it.
    pub async fn shelve(&self, id: &str) -> Result<Option<PathBuf>> {
        let Some(shelf) = &self.shelf else { return Ok(None) };
        Ok(Some(shelf.put_recording(id).await?))
    }

    /// So that a killed server loses at most the last moments of a running recording.
    pub async fn copy_running_recordings(&self) -> Infallible {
        loop {
            self.changed.notified().await;
            let (began, ids) = (Instant::now(), std::mem::take(&mut self.state.lock().uncopied));
            for id in ids {
                if let Err(problem) = self.shelve(&id).await {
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
        let is_it = |held: &Held| held.session.id() == session.id();
        let closed = async {
            let recording = match session.close().await {
                Ok(reply) => Some(reply.recording_id).filter(|id| !id.is_empty()),
                Err(error) if has_ended(&error) => None,
                Err(error) => return Err(error.into()),
            };
            let Some(id) = &recording else { return Ok(Closed::default()) };
            Ok(Closed { archive: self.shelve(id).await?, recording })
        };
        let closed: Result<Closed> = closed.await;
        let sessions = &mut self.state.lock().sessions;
        match &closed {
            Ok(_) => sessions.retain(|held| !is_it(held)),
            // A grant's holder is refused outright, and plays on.
            Err(_) if self.client.granted_session_id().is_some() => {}
            Err(_) => {
                sessions.iter_mut().filter(|held| is_it(held)).for_each(|held| held.closing = true)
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
        let (sessions, mut outcome) = (self.state.lock().sessions.clone(), Ok(()));
        for held in sessions {
            outcome = outcome.and(self.close(&held.session).await.map(drop));
        }
        outcome
    }
}
