//! The output folder, which is all that an interrupted evaluation needs to go on.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use framestep_client::write_atomically;
use framestep_toolkit::owner::read_or_make_key;
use framestep_types::ContentHash;
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;

use super::{
    Error, Evaluation, Row, Run,
    error::Result,
    protocol::{Origin, checkpoint_file},
    row::Ending,
};
use crate::task_result;

pub const ARCHIVE: &str = "run.fsrec";
pub const CLIP: &str = "clip.gif";
pub const PICTURE: &str = "last.png";
pub const LOG: &str = "agent.log";

/// What is needed only until the evaluation is complete, and is not for publishing.
const UNFINISHED: &str = "unfinished";

/// Locked for as long as it is open.
pub struct Folder {
    path: PathBuf,
    _lock: File,
}

/// `run.json`. Each field is written before the step that depends on it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct RunState {
    pub fingerprint: ContentHash,
    pub session: Option<String>,
    pub recording: String,
    /// The agent's time, over all its attempts.
    pub seconds: f64,
    /// How often the agent has been started.
    pub attempts: u32,
    pub ending: Option<Ending>,
    pub row: Option<Row>,
}

impl RunState {
    pub fn to_row(&self, run: &Run<'_>, ending: Ending) -> Row {
        Row {
            status: ending.status,
            detail: ending.detail,
            seconds: (self.seconds * 100.0).round() / 100.0,
            attempts: self.attempts,
            session: self.session.clone(),
            ..Row::of(run)
        }
    }
}

pub(super) fn failed(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| framestep_client::Error::file(path, &error).into()
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            fs::create_dir_all(path)?;
            Ok((std::path::absolute(path)?, File::create(path.join(".lock"))?))
        };
        let (absolute, lock) = open().map_err(failed(path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: absolute, _lock: lock }),
            Err(TryLockError::Error(error)) => Err(failed(path)(error)),
            Err(TryLockError::WouldBlock) => Err(Error::Invalid(format!(
                "another evaluation is writing to {}; wait for it, or choose another --out",
                path.display()
            ))),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where a private daemon keeps the sessions, so that they are there after an interruption.
    pub fn daemon_dir(&self) -> PathBuf {
        self.path.join(UNFINISHED).join("daemon")
    }

    /// Call once the evaluation is complete and a private daemon has stopped.
    pub fn tidy(&self) -> Result<()> {
        let unfinished = self.path.join(UNFINISHED);
        fs::remove_dir_all(&unfinished).map_err(failed(&unfinished))
    }

    /// The same from one attempt to the next, since only it reaches the sessions.
    pub(super) fn owner_key(&self) -> Result<String> {
        let folder = self.path.join(UNFINISHED);
        read_or_make_key(&folder).map_err(failed(&folder.join("owner-key")))
    }

    pub(super) fn file(&self, run: &Run<'_>, name: &str) -> PathBuf {
        run.file(&self.path, name)
    }

    /// Runs are held to these, and so is anyone's check of the results.
    pub(super) fn keep_checkpoints(&self, evaluation: &Evaluation) -> Result<()> {
        for rules in &evaluation.protocol.tasks {
            for start in &rules.starts {
                if let Origin::Checkpoint(hash) = start.origin {
                    let file = &evaluation.games[rules.name()].files[&hash];
                    write_atomically(checkpoint_file(&self.path, hash), file)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn state(&self, evaluation: &Evaluation, run: &Run<'_>) -> Result<RunState> {
        let path = self.file(run, "run.json");
        let unusable = |cause: &str| {
            let folder = self.path.join(run.folder());
            let advice =
                format!("delete {} to play it again, or choose another --out", folder.display());
            Error::Invalid(format!("the run of {run} {cause}; {advice}"))
        };
        let state: RunState = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                RunState { fingerprint: evaluation.fingerprint(run), ..RunState::default() }
            }
            bytes => serde_json::from_slice(&bytes.map_err(failed(&path))?)
                .map_err(|error| unusable(&format!("has a damaged run.json ({error})")))?,
        };
        if !evaluation.has_fingerprint(run, state.fingerprint) {
            return Err(unusable("was begun with another command, task, game or start"));
        }
        if state.row.is_some() && !self.file(&run.host(), ARCHIVE).is_file() {
            return Err(unusable("has lost its archive"));
        }
        Ok(state)
    }

    pub(super) async fn save(&self, run: &Run<'_>, state: &RunState) -> Result<()> {
        let path = self.file(run, "run.json");
        let text = format!("{:#}\n", serde_json::json!(state));
        // Waiting for the disk must not hold up the other runs' clocks.
        Ok(task_result(spawn_blocking(move || write_atomically(path, text.as_bytes()))).await?)
    }
}
