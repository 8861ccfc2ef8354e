//! What the play page's buttons and keys do.

use std::sync::Arc;

use framestep_client::{HasCaptured, HasMoment, v1};
use framestep_toolkit::{json, step, text::address};
use framestep_types::{Buttons, Input};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{sync::Mutex, task::spawn_blocking};

use crate::{
    Move, Project, SavedScenario,
    console::{Console, Outcome},
    server::Backend,
    shown::last_picture,
    timeline::Timeline,
};

/// The most frames that one request plays or waits.
const MAX_FRAMES: u32 = 3_600;
const MAX_VARIABLES: usize = 128;
const MAX_LABEL_BYTES: usize = 256;
const WOULD_REPLACE: &str =
    "That would replace what was played after this frame. Discard that first, or go to the end.";

pub struct Player {
    pub console: Console,
    pub timeline: Timeline,
    pub project: Arc<dyn Project>,
    pub variables: Vec<String>,
    /// The frame that the page shows.
    pub frame: u64,
}

#[derive(Clone, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Action {
    Look,
    Play { input: Input },
    Wait { buttons: Buttons, condition: String },
    Back { frames: u64 },
    End,
    Discard,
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
        let mut player = self.lock().await;
        let answer = match player.act_or_recover(action).await {
            Ok(None) => player.act_or_recover(Action::Look).await,
            answer => answer,
        };
        answer.map(Option::unwrap_or_default).map_err(|error| error.to_string())
    }
}

impl Player {
    /// Plays with nothing held, for as long as the game lets it.
    pub async fn idle(&mut self, frames: u32) -> Outcome<()> {
        self.timeline.route.play(Input { buttons: Buttons::NONE, frames });
        self.go_to(self.timeline.last_frame()).await?;
        self.timeline.discard_after(self.frame);
        Ok(())
    }

    async fn act_or_recover(&mut self, action: Action) -> Outcome<Option<Value>> {
        match self.act(action.clone()).await {
            Err(error) => self.console.recover_from(error).await?,
            answer => return answer,
        }
        self.act(action).await
    }

    /// Gives the answer, if it has one at hand. After an error the timeline is as it was.
    async fn act(&mut self, action: Action) -> Outcome<Option<Value>> {
        // What was played can be saved even while the daemon is away.
        if !matches!(action, Action::Save { .. }) {
            self.go_to(self.frame).await?;
        }
        match action {
            Action::Look => {
                let capture = step::final_state(&self.variables);
                let seen = self.console.session.observe_with(capture).await?;
                return Ok(Some(self.view(seen.moment(), seen.captured())));
            }
            Action::Play { input } if self.is_behind() => self.follow(input).await?,
            Action::Play { input } => return self.play(input).await.map(Some),
            Action::Wait { buttons, condition } => self.wait(buttons, condition).await?,
            Action::Back { frames } => self.go_back(frames).await?,
            Action::End => self.go_to(self.timeline.last_frame()).await?,
            Action::Discard => {
                self.timeline.discard_after(self.frame);
                self.console.discard_after(self.frame);
            }
            Action::Show { variable } => self.show(variable).await?,
            Action::Expect { variable } => {
                let read = self.console.session.variable(&variable).await?;
                self.add(Move::Expect { variable, value: serde_json::from_str(&read.value_json)? })?
            }
            Action::Screenshot => {
                let seen = self.console.session.observe().await?;
                let png =
                    step::last_picture(seen.captured()).ok_or("the daemon sent no picture")?;
                let name = format!("frame-{}", self.frame);
                self.add(Move::Screenshot { name, png: png.to_vec() })?
            }
            Action::Mark { label } if (1..=MAX_LABEL_BYTES).contains(&label.len()) => {
                self.add(Move::Mark { label })?
            }
            Action::Mark { .. } => {
                return Err(format!("a mark's label is 1 to {MAX_LABEL_BYTES} bytes long").into());
            }
            Action::Forget { index } => self.timeline.route.forget(index),
            Action::Save { name } => return self.save(name).await.map(Some),
        }
        Ok(None)
    }

    fn view(&self, moment: &v1::Moment, captured: &v1::Captured) -> Value {
        let lock = moment.lock.as_ref().map(|lock| {
            let at = address(&lock.location.clone().unwrap_or_default());
            format!("The CPU locked on opcode {:02X} at {at}", lock.opcode)
        });
        let route = &self.timeline.route;
        let ends = route.ends().map(|end| self.timeline.route_frame() + end);
        json!({
            "frame": moment.frame,
            "last_frame": self.timeline.last_frame(),
            "picture": last_picture(captured),
            "variables": json::variables(&captured.variables),
            "events": self.console.log.events,
            "route": route.0,
            "ends": ends.collect::<Vec<_>>(),
            "lock": lock,
            "runtime_error": self.console.log.first_error,
        })
    }

    fn is_behind(&self) -> bool {
        self.frame < self.timeline.last_frame()
    }

    async fn go_to(&mut self, frame: u64) -> Outcome<()> {
        self.frame = self.console.seek(&self.timeline, frame).await?;
        Ok(())
    }

    async fn go_back(&mut self, frames: u64) -> Outcome<()> {
        let first = self.timeline.first_frame();
        if self.frame == first {
            return Err(format!("Nothing is known of this run before frame {first}.").into());
        }
        self.go_to(self.frame.saturating_sub(frames).max(first)).await
    }

    /// Goes forward through what has been played, unless other buttons are held.
    async fn follow(&mut self, held: Input) -> Outcome<()> {
        let target = self.timeline.last_frame().min(self.frame + u64::from(held.frames));
        let played = self.timeline.inputs(self.frame, target);
        if !held.buttons.is_empty() && played.iter().any(|input| input.buttons != held.buttons) {
            return Err(WOULD_REPLACE.into());
        }
        self.go_to(target).await
    }

    async fn step(&mut self, input: Input, until: &str) -> Outcome<v1::StepResponse> {
        self.console.step(step::request(&[input], step::final_state(&self.variables), until)).await
    }

    async fn play(&mut self, input: Input) -> Outcome<Value> {
        let reply = self.step(Input { frames: input.frames.min(MAX_FRAMES), ..input }, "").await?;
        self.timeline.route.play(Input { frames: reply.advanced_frames as u32, ..input });
        self.frame += reply.advanced_frames;
        self.console.checkpoint_if_due().await;
        Ok(self.view(reply.moment(), reply.captured()))
    }

    /// A wait that comes to nothing is taken back.
    async fn wait(&mut self, buttons: Buttons, condition: String) -> Outcome<()> {
        if condition.trim().is_empty() {
            return Err("write a condition, such as score > 0".into());
        } else if self.is_behind() {
            return Err(WOULD_REPLACE.into());
        }
        let reply = self.step(Input { buttons, frames: MAX_FRAMES }, &condition).await?;
        let frames = reply.advanced_frames;
        if reply.stop_reason() != v1::StopReason::ConditionMet {
            self.go_to(self.frame).await?;
            return Err(
                format!("it did not hold within {frames} frames, so they were taken back").into()
            );
        }
        let took = Input { buttons, frames: frames as u32 };
        self.timeline.route.0.push(Move::Wait { condition, took });
        self.frame += frames;
        self.console.checkpoint_if_due().await;
        Ok(())
    }

    /// Puts a check or a mark at this frame.
    fn add(&mut self, check: Move) -> Outcome<()> {
        let offset = self.frame.checked_sub(self.timeline.route_frame()).ok_or(
            "This frame belongs to the file that was opened. To go on from here, discard what follows.",
        )?;
        Ok(self.timeline.route.insert(offset, check)?)
    }

    async fn show(&mut self, variable: String) -> Outcome<()> {
        self.console.session.variable(&variable).await?;
        self.variables.retain(|shown| *shown != variable);
        self.variables.insert(0, variable);
        self.variables.truncate(MAX_VARIABLES);
        Ok(())
    }

    async fn save(&self, name: String) -> Outcome<Value> {
        let project = self.project.clone();
        let frame = self.timeline.route_frame();
        let moves = self.timeline.route.0.clone();
        let SavedScenario { path, passed, remarks } =
            spawn_blocking(move || project.save(&name, frame, &moves)).await??;
        Ok(json!({"saved": path.to_string_lossy(), "passed": passed, "remarks": remarks}))
    }
}
