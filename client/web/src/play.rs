//! Playing by keyboard. The page sends steps like any other client, so the game moves only while a
//! tab asks it to, and what was played is known to the frame.

use std::{error::Error, io, path::PathBuf, sync::Arc};

use framestep_client::{HasCaptured, HasMoment, Session, Step, v1};
use framestep_toolkit::{json, step, text::word};
use framestep_types::{Buttons, Input};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::{
    Move, ShownEvent,
    document::PLAY,
    route::Route,
    server::{Backend, Server},
    shown::last_picture,
};

/// The most frames that one request plays or waits.
const MAX_FRAMES: u32 = 3_600;
const MAX_VARIABLES: usize = 128;
const SHOWN_EVENTS: usize = 60;
const MAX_LABEL_BYTES: usize = 256;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Writes what was played as a scenario of the given name, and gives the file.
pub type SaveScenario = Box<dyn Fn(&str, &[Move]) -> Result<PathBuf, String> + Send + Sync>;

pub struct PlayOptions {
    pub title: String,
    /// 0 is any free one.
    pub port: u16,
    /// The session's state now. Going back restores it and plays forward.
    pub checkpoint_id: String,
    /// Frames to play with nothing held before the page opens.
    pub idle_frames: u32,
    pub variables: Vec<String>,
    pub keeper: SaveScenario,
}

/// A page that plays one session, served until it is dropped.
pub struct PlayPage(Server);

impl PlayPage {
    pub async fn start(session: Session, options: PlayOptions) -> io::Result<Self> {
        let model = word(session.info().model());
        let about =
            json!({"title": options.title, "cartridge": session.info().title, "model": model});
        let mut player = Player { session, options, route: Route::default(), events: Vec::new() };
        let idle = Input { buttons: Buttons::default(), frames: player.options.idle_frames };
        player.play_all(&[idle]).await.map_err(io::Error::other)?;
        player.route.play(idle);
        Server::start(player.options.port, PLAY.with(&about), Arc::new(Mutex::new(player)))
            .await
            .map(Self)
    }

    /// It holds a secret: whoever has it can play, and save scenarios.
    pub fn url(&self) -> &str {
        self.0.url()
    }
}

struct Player {
    session: Session,
    options: PlayOptions,
    route: Route,
    events: Vec<ShownEvent>,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
enum Action {
    Look,
    Play { input: Input },
    Wait { buttons: Buttons, condition: String },
    Back { frames: u64 },
    Show { variable: String },
    Expect { variable: String },
    Screenshot,
    Mark { label: String },
    Forget { index: usize },
    Save { name: String },
}

impl Backend for Mutex<Player> {
    type Request = Action;

    async fn handle(&self, action: Action) -> Result<Value, String> {
        self.lock().await.act(action).await.map_err(|error| error.to_string())
    }
}

impl Player {
    async fn act(&mut self, action: Action) -> Outcome<Value> {
        match action {
            Action::Look => {}
            Action::Play { input } => {
                let reply =
                    self.step(Input { frames: input.frames.min(MAX_FRAMES), ..input }, "").await?;
                self.route.play(Input { frames: reply.advanced_frames as u32, ..input });
                return Ok(self.view(reply.moment(), reply.captured()));
            }
            Action::Wait { buttons, condition } => self.wait(buttons, condition).await?,
            Action::Back { frames } => self.go_to(self.route.rewound(frames)).await?,
            Action::Show { variable } => self.show(variable).await?,
            Action::Expect { variable } => {
                let value =
                    serde_json::from_str(&self.session.variable(&variable).await?.value_json)?;
                self.route.0.push(Move::Expect { variable, value });
            }
            Action::Screenshot => {
                let seen = self.session.observe().await?;
                let png = step::last_picture(seen.captured())
                    .ok_or("the daemon sent no picture")?
                    .to_vec();
                let name = format!("frame-{}", seen.moment().frame);
                let screenshot = Move::Screenshot { name, png };
                if !self.route.0.contains(&screenshot) {
                    self.route.0.push(screenshot);
                }
            }
            Action::Mark { label } if (1..=MAX_LABEL_BYTES).contains(&label.len()) => {
                self.route.0.push(Move::Mark { label })
            }
            Action::Mark { .. } => {
                return Err(format!("a mark's label is 1 to {MAX_LABEL_BYTES} bytes long").into());
            }
            Action::Forget { index } => self.route.forget(index),
            Action::Save { name } => {
                let path = (self.options.keeper)(&name, &self.route.0)?;
                return Ok(json!({"saved": path.to_string_lossy()}));
            }
        }
        let seen = self.session.observe_with(step::final_state(&self.options.variables)).await?;
        Ok(self.view(seen.moment(), seen.captured()))
    }

    fn view(&self, moment: &v1::Moment, captured: &v1::Captured) -> Value {
        let lock = moment.lock.as_ref().map(|lock| {
            let at = lock.location.clone().unwrap_or_default();
            format!(
                "The CPU locked on opcode {:02X} at {:02X}:{:04X} {}",
                lock.opcode, at.bank, at.address, at.symbol
            )
        });
        json!({
            "frame": moment.frame,
            "picture": last_picture(captured),
            "variables": json::variables(&captured.variables),
            "events": self.events,
            "route": self.route.0,
            "lock": lock,
        })
    }

    async fn step(&mut self, input: Input, until: &str) -> Outcome<v1::StepResponse> {
        let request = step::request(&[input], step::final_state(&self.options.variables), until);
        let reply = self.session.step(request).await?;
        self.keep_events(&reply);
        Ok(reply)
    }

    fn keep_events(&mut self, reply: &v1::StepResponse) {
        self.events.extend(reply.events.iter().map(ShownEvent::from));
        self.events.drain(..self.events.len().saturating_sub(SHOWN_EVENTS));
    }

    /// A wait that comes to nothing is taken back.
    async fn wait(&mut self, buttons: Buttons, condition: String) -> Outcome<()> {
        if condition.trim().is_empty() {
            return Err("write a condition, such as score > 0".into());
        }
        let reply = self.step(Input { buttons, frames: MAX_FRAMES }, &condition).await?;
        if reply.stop_reason() != v1::StopReason::ConditionMet {
            self.go_to(self.route.clone()).await?;
            let frames = reply.advanced_frames;
            return Err(
                format!("it did not hold within {frames} frames, so they were taken back").into()
            );
        }
        self.route.0.push(Move::Wait {
            condition,
            took: Input { buttons, frames: reply.advanced_frames as u32 },
        });
        Ok(())
    }

    async fn show(&mut self, variable: String) -> Outcome<()> {
        self.session.variable(&variable).await?;
        self.options.variables.retain(|shown| *shown != variable);
        self.options.variables.insert(0, variable);
        self.options.variables.truncate(MAX_VARIABLES);
        Ok(())
    }

    async fn go_to(&mut self, route: Route) -> Outcome<()> {
        self.session.restore(&self.options.checkpoint_id).await?;
        self.events.clear();
        self.route = route;
        self.play_all(&self.route.inputs()).await
    }

    async fn play_all(&mut self, inputs: &[Input]) -> Outcome<()> {
        let limits = *self.session.client().limits().await?;
        let (total, mut played) = (Input::total_frames(inputs), 0);
        while played < total {
            let part = step::next_part(inputs, played, limits.input_frames, &limits);
            let reply = self.session.step(Step::new(&part[..])).await?;
            self.keep_events(&reply);
            if reply.advanced_frames == 0 {
                break;
            }
            played += reply.advanced_frames;
        }
        Ok(())
    }
}
