//! Live screens. The page only observes, which takes no turn among a session's steps, and only while
//! a browser is asking.

use std::{
    collections::{BTreeMap, HashSet},
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use framestep_client::{Client, Console, Error, HasCaptured, HasMoment, Reason, v1};
use framestep_toolkit::text::buttons;
use futures::future::join_all;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    ShownEvent,
    document::WATCH,
    server::{Backend, Server},
    shown::last_picture,
};

/// However many tabs are open, a session on screen is observed at most this often.
const SHOWN_INTERVAL: Duration = Duration::from_millis(80);
/// The same for the others, and for the list of an owner's sessions.
const BACKGROUND_INTERVAL: Duration = Duration::from_secs(1);
const LOOKS_AT_ONCE: usize = 48;
/// A node that is down holds up the other screens no longer than this.
const LOOK_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_TILES: usize = 1_000;

/// A page of live screens, buttons, scores and events, served until it is dropped.
pub struct WatchPage {
    server: Server,
    grid: Arc<Mutex<Grid>>,
}

impl WatchPage {
    /// Port 0 is any free one.
    pub async fn start(title: &str, port: u16) -> io::Result<Self> {
        let grid = Arc::<Mutex<Grid>>::default();
        let server =
            Server::start(port, WATCH.with(&json!({"title": title})), grid.clone()).await?;
        Ok(Self { server, grid })
    }

    /// It holds a secret: whoever has it sees every screen.
    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// Shows a session through its owner's client, or one made by [`Client::with_grant`]. Adding a
    /// session again gives it the new label and client. Each console of a linked session has a
    /// tile of its own, added through [`Client::on_console`].
    pub fn add(&self, label: &str, client: &Client, session_id: &str) {
        self.grid.lock().add(label, client, session_id);
    }

    /// Takes a last look and keeps it under `note`, such as "won". Call it before closing the session.
    pub async fn finish(&self, session_id: &str, note: &str) {
        self.finish_console(session_id, Console::First, note).await;
    }

    pub async fn finish_console(&self, session_id: &str, console: Console, note: &str) {
        let client =
            self.grid.lock().tile(&key(session_id, console)).map(|tile| tile.client.clone());
        if let Some(client) = client {
            observe(&self.grid, client, session_id.into()).await;
        }
        self.grid.lock().change(&key(session_id, console), |view| {
            view.is_final |= view.ended.is_none() && view.trouble.is_none();
            view.ended = Some(note.into());
        });
    }

    pub fn remove(&self, session_id: &str) {
        self.grid.lock().tiles.retain(|tile| tile.session_id != session_id);
    }

    /// As [`Self::add`], under its own labels, and with both consoles if the client sees two.
    pub fn add_whole(&self, client: &Client, session: &v1::Session) {
        self.grid.lock().add_whole(client, session);
    }

    /// Shows every session that this owner has or makes.
    pub fn follow(&self, owner: &Client) {
        self.grid.lock().followed = Some(impatient(owner));
    }

    /// A session's labels, or failing those its cartridge's title.
    pub fn label_of(session: &v1::Session) -> String {
        let mut words: Vec<_> =
            session.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
        words.sort();
        if words.is_empty() { session.title.clone() } else { words.join(" ") }
    }
}

/// What the page knows a tile by.
fn key(session_id: &str, console: Console) -> String {
    match console {
        Console::First => session_id.into(),
        Console::Second => format!("{session_id} console 2"),
    }
}

fn impatient(client: &Client) -> Client {
    client.with_patience(Duration::ZERO).with_timeout(LOOK_TIMEOUT)
}

#[derive(Default)]
struct Grid {
    tiles: Vec<Tile>,
    /// Rises with each change to a tile, so that a tab asks only for what is new to it.
    version: u64,
    followed: Option<Client>,
    listed: Option<Instant>,
    listing_trouble: Option<String>,
    left_out: usize,
}

struct Tile {
    client: Client,
    session_id: String,
    looked: Option<Instant>,
    version: u64,
    view: View,
}

#[derive(Clone, Default, PartialEq, Serialize)]
struct View {
    session: String,
    label: String,
    frame: u64,
    #[serde(skip)]
    revision: u64,
    buttons: Vec<&'static str>,
    picture: Option<String>,
    /// The frame that the picture and the events are of. It lags once the session has ended.
    seen_frame: Option<u64>,
    score: Option<f64>,
    /// Frames used and allowed.
    budget: Option<[u64; 2]>,
    done: bool,
    locked: bool,
    events: Vec<ShownEvent>,
    ended: Option<String>,
    /// The frame, score and budget are those that the session ended with.
    is_final: bool,
    trouble: Option<String>,
}

#[derive(Deserialize)]
struct Poll {
    since: u64,
    /// The sessions whose tiles are in the window.
    shown: HashSet<String>,
}

impl Grid {
    fn tile(&mut self, session: &str) -> Option<&mut Tile> {
        self.tiles.iter_mut().find(|tile| tile.view.session == session)
    }

    fn add_whole(&mut self, client: &Client, session: &v1::Session) {
        for shown in [session].into_iter().chain(session.partner.as_deref()) {
            let (label, id) = (WatchPage::label_of(shown), &shown.moment().session_id);
            match Console::try_from(shown.console) {
                Ok(console) => self.add(
                    &format!("console {console}: {label}"),
                    &client.on_console(console),
                    id,
                ),
                Err(_) => self.add(&label, client, id),
            }
        }
    }

    fn add(&mut self, label: &str, client: &Client, session_id: &str) {
        let session = &key(session_id, client.console().unwrap_or_default());
        let client = impatient(client);
        if let Some(tile) = self.tile(session) {
            tile.client = client;
            return self.change(session, |view| {
                view.label = label.into();
                view.ended = None;
                view.is_final = false;
                view.revision = 0;
            });
        }
        if self.tiles.len() >= MAX_TILES {
            let Some(oldest) = self.tiles.iter().position(|tile| tile.view.ended.is_some()) else {
                return self.left_out += 1;
            };
            self.tiles.remove(oldest);
        }
        self.version += 1;
        let view = View { session: session.into(), label: label.into(), ..View::default() };
        self.tiles.push(Tile {
            client,
            session_id: session_id.into(),
            looked: None,
            version: self.version,
            view,
        });
    }

    fn change(&mut self, session: &str, change: impl FnOnce(&mut View)) {
        self.version += 1;
        let version = self.version;
        let Some(tile) = self.tile(session) else { return };
        let before = tile.view.clone();
        change(&mut tile.view);
        if tile.view != before {
            tile.version = version;
        }
    }

    /// Claims the tiles that are longest overdue.
    fn take_due(&mut self, shown: &HashSet<String>) -> Vec<(Client, String)> {
        let now = Instant::now();
        let due_at = |tile: &Tile| {
            let is_shown = shown.contains(&tile.view.session) && tile.view.trouble.is_none();
            tile.looked
                .map(|looked| looked + if is_shown { SHOWN_INTERVAL } else { BACKGROUND_INTERVAL })
        };
        let is_due = |tile: &&mut Tile| {
            tile.view.ended.is_none() && due_at(tile).is_none_or(|due| due <= now)
        };
        let mut due: Vec<_> = self.tiles.iter_mut().filter(is_due).collect();
        due.sort_by_key(|tile| (!shown.contains(&tile.view.session), due_at(tile)));
        let claim = |tile: &mut Tile| {
            tile.looked = Some(now);
            (tile.client.clone(), tile.session_id.clone())
        };
        due.into_iter().take(LOOKS_AT_ONCE).map(claim).collect()
    }

    fn take_listing_turn(&mut self) -> Option<Client> {
        let owner = self
            .followed
            .clone()
            .filter(|_| self.listed.is_none_or(|at| at.elapsed() >= BACKGROUND_INTERVAL))?;
        self.listed = Some(Instant::now());
        Some(owner)
    }
}

impl View {
    fn update(&mut self, reply: &v1::ObserveResponse) {
        let moment = reply.moment();
        // Two tabs' looks can be answered out of order.
        if moment.revision < self.revision {
            return;
        }
        (self.frame, self.revision) = (moment.frame, moment.revision);
        self.seen_frame = Some(moment.frame);
        self.buttons = buttons(&moment.buttons).names();
        self.picture = last_picture(reply.captured()).or(self.picture.take());
        self.score = moment.task.map(|task| task.score);
        self.budget = moment
            .task
            .filter(|task| task.frame_budget > 0)
            .map(|task| [task.frames_used, task.frame_budget]);
        self.done = moment.task.is_some_and(|task| task.done);
        self.locked = moment.lock.is_some();
        self.events = reply.recent_events.iter().map(Into::into).collect();
        self.trouble = None;
    }

    fn update_from_error(&mut self, error: &Error) {
        let ending = match error.reason() {
            Reason::SessionClosed | Reason::SessionNotFound => "closed",
            Reason::SessionExpired => "expired",
            Reason::SessionLost => "lost",
            Reason::InvalidGrant => "ended",
            _ => return self.trouble = Some(error.to_string()),
        };
        self.trouble = None;
        self.ended.get_or_insert_with(|| ending.into());
        if let Error::Refused(refusal) = error {
            self.take_last_moment(&refusal.details);
        }
    }

    /// The refusal for an ended session says where it stood, which no look may have seen.
    fn take_last_moment(&mut self, details: &BTreeMap<String, String>) {
        let number = |key| details.get(key)?.parse::<u64>().ok();
        let Some(frame) = number("frame") else { return };
        self.frame = frame;
        // No look that is still on its way may undo this.
        self.revision = u64::MAX;
        self.score = details.get("score").and_then(|score| score.parse().ok());
        self.budget = number("frames_used").zip(number("frame_budget")).map(Into::into);
        self.is_final = true;
    }
}

async fn observe(grid: &Mutex<Grid>, client: Client, session: String) {
    let reply =
        client.call(v1::ObserveRequest { session_id: session.clone(), capture: None }).await;
    grid.lock().change(&key(&session, client.console().unwrap_or_default()), |view| match &reply {
        Ok(reply) => view.update(reply),
        Err(error) => view.update_from_error(error),
    });
}

async fn find_new_sessions(shared: &Mutex<Grid>) {
    let Some(owner) = shared.lock().take_listing_turn() else { return };
    let listing = owner.sessions().await;
    let mut grid = shared.lock();
    grid.listing_trouble = listing.as_ref().err().map(ToString::to_string);
    grid.left_out = 0;
    let known: HashSet<_> = grid.tiles.iter().map(|tile| tile.view.session.clone()).collect();
    for session in listing.iter().flat_map(|listing| &listing.items) {
        if !known.contains(&session.moment().session_id) {
            grid.add_whole(&owner, session);
        }
    }
}

impl Backend for Mutex<Grid> {
    type Request = Poll;

    async fn handle(&self, poll: Poll) -> Result<Value, String> {
        find_new_sessions(self).await;
        let due = self.lock().take_due(&poll.shown);
        join_all(due.into_iter().map(|(client, session)| observe(self, client, session))).await;
        let grid = self.lock();
        let views = || grid.tiles.iter();
        Ok(json!({
            "version": grid.version,
            "sessions": views().map(|tile| &tile.view.session).collect::<Vec<_>>(),
            "changed": views().filter(|tile| tile.version > poll.since).map(|tile| &tile.view).collect::<Vec<_>>(),
            "left_out": grid.left_out,
            "trouble": grid.listing_trouble,
        }))
    }
}
