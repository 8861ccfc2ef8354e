//! Playing by keyboard. The page sends steps like any other client, so the game moves only while a
//! tab asks it to, and what was played is known to the frame.

use std::{io, path::PathBuf, sync::Arc};

use framestep_client::{HasMoment, Session};
use framestep_toolkit::text::word;
use serde_json::json;
use tokio::sync::Mutex;

use crate::{
    History, Move, Project, SavedScenario, console::Console, document::PLAY, player::Player,
    server::Server, timeline::Timeline,
};

/// Writes what was played as a scenario of the given name, and gives the file.
pub type SaveScenario = Box<dyn Fn(&str, &[Move]) -> Result<PathBuf, String> + Send + Sync>;

/// For a game with no history. [`PlayStart`] describes the fields.
pub struct PlayOptions {
    pub title: String,
    pub port: u16,
    pub checkpoint_id: String,
    pub idle_frames: u32,
    pub variables: Vec<String>,
    pub keeper: SaveScenario,
}

pub struct PlayStart {
    pub title: String,
    /// 0 is any free one.
    pub port: u16,
    /// The session's state now.
    pub checkpoint_id: String,
    /// Frames to play with nothing held before the page opens.
    pub idle_frames: u32,
    pub variables: Vec<String>,
    pub history: History,
    pub project: Arc<dyn Project>,
}

impl Project for SaveScenario {
    fn state_at(&self, frame: u64) -> Result<Vec<u8>, String> {
        Err(format!("nothing is known of frame {frame}"))
    }

    fn save(&self, name: &str, _: u64, moves: &[Move]) -> Result<SavedScenario, String> {
        Ok(SavedScenario { path: self(name, moves)?, ..SavedScenario::default() })
    }
}

/// A page that plays one session, served until it is dropped. It saves checkpoints as it goes, which
/// the session's owner deletes afterwards.
pub struct PlayPage(Server);

impl PlayPage {
    pub async fn start(session: Session, options: PlayOptions) -> io::Result<Self> {
        let PlayOptions { title, port, checkpoint_id, idle_frames, variables, keeper } = options;
        let start = PlayStart {
            title,
            port,
            checkpoint_id,
            idle_frames,
            variables,
            history: History::default(),
            project: Arc::new(keeper),
        };
        Self::start_from(session, start).await
    }

    pub async fn start_from(session: Session, start: PlayStart) -> io::Result<Self> {
        let status = session.status().await.map_err(io::Error::other)?;
        let about =
            json!({"title": start.title, "cartridge": status.title, "model": word(status.model())});
        let frame = status.moment().frame;
        let mut player = Player {
            console: Console::new(session, frame, start.checkpoint_id, start.project.clone()),
            timeline: Timeline::new(start.history, frame),
            project: start.project,
            variables: start.variables,
            frame,
        };
        player.idle(start.idle_frames).await.map_err(io::Error::other)?;
        Server::start(start.port, PLAY.with(&about), Arc::new(Mutex::new(player))).await.map(Self)
    }

    /// It holds a secret: whoever has it can play, and save scenarios.
    pub fn url(&self) -> &str {
        self.0.url()
    }
}
