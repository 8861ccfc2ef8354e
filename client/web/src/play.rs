//! Playing by keyboard. The page sends steps like any other client, so the game moves only while a
//! tab asks it to, and what was played is known to the frame.

use std::{error::Error, io, path::PathBuf, sync::Arc};

use framestep_client::{HasCaptured, HasMoment, Session, Step, v1};
use framestep_types::{Buttons, Input};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::{
    Move, ShownEvent,
    document::PLAY,
    route::Route,
    server::{Backend, Server},
    shown::{last_picture, variable_values},
};

/// The most frames that one request plays or waits.
const MAX_FRAMES: u32 = 3_600;
const MAX_VARIABLES: usize = 128;
const SHOWN_EVENTS: usize = 60;
const MAX_LABEL_BYTES: usize = 256;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Writes what was played as a scenario of the given name, and gives the file.
pub type Keeper = Box<dyn Fn(&str, &[Move]) -> Result<PathBuf, String> + Send + Sync>;

pub struct PlayOptions {
    pub title: String,
    /// 0 is any free one.
    pub port: u16,
    /// The session's state now. Going back restores it and plays forward.
    pub checkpoint_id: String,
    /// Frames to play with nothing held before the page opens.
    pub idle_frames: u32,
    pub variables: Vec<String>,
    pub keeper: Keeper,
}

/// A page that plays one session, served until it is dropped.
pub struct PlayPage(Server);

impl PlayPage {
    pub async fn start(session: Session, options: PlayOptions) -> io::Result<Self> {
        let PlayOptions { title, port, checkpoint_id, idle_frames, variables, keeper } = options;
        let model = if session.info().model() == v1::Model::Cgb { "cgb" } else { "dmg" };
        let page =
            PLAY.with(&json!({"title": title, "cartridge": session.info().title, "model": model}));
        let mut player = Player {
            session,
            checkpoint_id,
            variables,
            keeper,
            route: Route::default(),
            events: Vec::new(),
        };
        let idle = Input { buttons: Buttons::default(), frames: idle_frames };
        player.play_all(&[idle]).await.map_err(io::Error::other)?;
        player.route.play(idle);
        Server::start(port, page, Arc::new(Mutex::new(player))).await.map(Self)
    }

    /// It holds a secret: whoever has it can play, and save scenarios.
    pub fn url(&self) -> &str {
        self.0.url()
    }
}

struct Player {
    session: Session,
    checkpoint_id: String,
    variables: Vec<String>,
    keeper: Keeper,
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

    async fn answer(&self, action: Action) -> Result<Value, String> {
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
                let png = seen
                    .captured()
                    .samples
                    .last()
                    .ok_or("the daemon sent no picture")?
                    .image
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
                return Ok(
                    json!({"saved": (self.keeper)(&name, &self.route.0)?.to_string_lossy()}),
                );
            }
        }
        let seen = self.session.observe_with(self.capture()).await?;
        Ok(self.view(seen.moment(), seen.captured()))
    }

    fn capture(&self) -> v1::Capture {
        v1::Capture { sample_count: 1, variables: self.variables.clone(), ..Default::default() }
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
            "variables": variable_values(&captured.variables),
            "events": self.events,
            "route": self.route.0,
            "lock": lock,
        })
    }

    async fn step(&mut self, input: Input, until: &str) -> Outcome<v1::StepResponse> {
        let request = v1::StepRequest {
            inputs: vec![input.into()],
            capture: Some(self.capture()),
            until: until.into(),
            ..Default::default()
        };
        let reply = self.session.step(request).await?;
        self.hear(&reply);
        Ok(reply)
    }

    fn hear(&mut self, reply: &v1::StepResponse) {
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
            return Err(format!(
                "it did not hold within {} frames, so they were taken back",
                reply.advanced_frames
            )
            .into());
        }
        self.route.0.push(Move::Wait {
            condition,
            took: Input { buttons, frames: reply.advanced_frames as u32 },
        });
        Ok(())
    }

    async fn show(&mut self, variable: String) -> Outcome<()> {
        self.session.variable(&variable).await?;
        self.variables.retain(|shown| *shown != variable);
        self.variables.insert(0, variable);
        self.variables.truncate(MAX_VARIABLES);
        Ok(())
    }

    async fn go_to(&mut self, route: Route) -> Outcome<()> {
        self.session.restore(&self.checkpoint_id).await?;
        self.events.clear();
        self.route = route;
        self.play_all(&self.route.inputs()).await
    }

    async fn play_all(&mut self, inputs: &[Input]) -> Outcome<()> {
        let limits = *self.session.client().limits().await?;
        let (total, mut played) = (Input::total_frames(inputs), 0);
        while played < total {
            let mut part =
                Input::window(inputs, played, limits.input_frames.min(limits.step_frames));
            part.truncate(limits.step_inputs as usize);
            let reply = self.session.step(Step::new(&part[..])).await?;
            self.hear(&reply);
            if reply.advanced_frames == 0 {
                break;
            }
            played += reply.advanced_frames;
        }
        Ok(())
    }
}
