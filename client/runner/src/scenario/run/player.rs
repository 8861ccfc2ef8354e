//! Plays one scenario's steps on its session, and notes what each did.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use framestep_client::{Error, HasCaptured, HasMoment, Result, Session, v1, v1::StopReason};
use framestep_types::Input;
use framestep_web::{ShownEvent, variable_values};
use serde_json::{Map, Value};

use super::{expect, golden};
use crate::scenario::{
    Place, Problem, count,
    model::{Action, Condition, Step},
    suite::Case,
};

#[derive(Clone, Default)]
pub struct Moment {
    pub frame: u64,
    pub png: Bytes,
    pub variables: Map<String, Value>,
}

/// What one step did.
#[derive(Clone, Default)]
pub struct StepRecord {
    pub place: Place,
    pub text: String,
    pub ran: bool,
    pub inputs: Vec<Input>,
    pub events: Vec<ShownEvent>,

    /// Absent when nothing changed.
    pub after: Option<Moment>,
    pub problems: Vec<Problem>,
}

/// A scenario's run.
#[derive(Clone, Default)]
pub struct Played {
    pub setup: Option<Arc<Played>>,
    pub start: Moment,
    pub now: Moment,
    pub steps: Vec<StepRecord>,
    /// Those of its set-ups too.
    pub events: Vec<v1::Event>,
    pub lost_events: u64,
    pub problems: Vec<Problem>,
    /// The PNG of a screenshot that differed.
    pub actual: Option<Bytes>,
    /// Of its end, when it is a set-up and passed.
    pub checkpoint: Option<String>,
    pub updated: Vec<String>,
    pub warnings: Vec<String>,
    pub files: BTreeMap<&'static str, String>,
    pub open: Option<String>,
}

/// Why a step did not pass.
pub enum Halt {
    Failed(Box<Problem>),
    Trouble(Error),
}

impl From<Box<Problem>> for Halt {
    fn from(problem: Box<Problem>) -> Self {
        Self::Failed(problem)
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Trouble(error)
    }
}

pub struct Player<'a> {
    pub session: &'a Session,
    pub case: &'a Case,
    pub update: bool,
    pub played: Played,
    record: StepRecord,

    /// The line of the last step that pressed buttons, if the game never looked at them.
    unread_inputs: Option<usize>,
}

impl<'a> Player<'a> {
    pub async fn begin(
        session: &'a Session,
        case: &'a Case,
        setup: Option<Arc<Played>>,
        update: bool,
    ) -> Result<Self> {
        let (events, lost_events) = setup
            .as_ref()
            .map(|setup| (setup.events.clone(), setup.lost_events))
            .unwrap_or_default();
        let played = Played { setup, events, lost_events, ..Played::default() };
        let mut player = Self {
            session,
            case,
            update,
            played,
            record: StepRecord::default(),

            unread_inputs: None,
        };
        player.look().await?;
        player.played.start = player.played.now.clone();
        Ok(player)
    }

    /// Stops at the first step that fails.
    pub async fn play_all(mut self) -> Result<Played> {
        for step in &self.case.scenario.steps {
            let ran = self.played.problems.is_empty();
            self.record = StepRecord {
                place: step.place.clone(),
                text: step.text.clone(),
                ran,
                ..StepRecord::default()
            };
            match if ran { self.take(step).await } else { Ok(()) } {
                Ok(()) => {}
                Err(Halt::Trouble(error)) => return Err(error),
                Err(Halt::Failed(problem)) => {
                    let unread = self.unread_inputs.map(|line| {
                        format!("the game never read the pad during the inputs of line {line}")
                    });
                    let problem = *problem
                        .fact("pad", unread.unwrap_or_default())
                        .at_frame(self.played.now.frame);
                    self.record.problems.push(problem.clone());
                    self.played.problems.push(problem);
                }
            }
            self.played.steps.push(std::mem::take(&mut self.record));
        }
        if self.case.scenario.game.symbols.is_gb_studio() {
            // Only a game that has run can show that its globals file is of another build.
            self.played.warnings = self.session.variables(&["scene"]).await?.warnings;
        }
        Ok(self.played)
    }

    async fn take(&mut self, Step { place, action, .. }: &Step) -> Result<(), Halt> {
        match action {
            Action::Play(inputs) => return self.advance(place, inputs, None).await.map(drop),
            Action::Wait { condition, inputs } => return self.wait(place, condition, inputs).await,
            Action::Expect(condition) => return expect::condition(self, place, condition).await,
            Action::ExpectValues(values) => return expect::values(self, values).await,
            Action::ExpectEvent(expected) => {
                return Ok(expect::event(&self.played, place, expected)?);
            }
            Action::Screenshot(shot) => return golden::check(self, place, shot),
            Action::Mark(label) => return Ok(self.session.mark(label).await.map(drop)?),
            Action::Poke(values) => {
                for (name, value) in values {
                    match self.session.poke(name, value).await {
                        Err(error) if error.reason() == v1::Reason::InvalidArgument => {
                            return Err(place.problem(error).into());
                        }
                        poked => drop(poked?),
                    }
                }
            }
            Action::Reboot => drop(self.session.reboot().await?),
            Action::AdvanceClock(seconds) => drop(self.session.advance_clock(*seconds).await?),
        }
        Ok(self.look().await?)
    }

    fn capture(&self) -> v1::Capture {
        v1::Capture {
            sample_count: 1,
            variables: self.case.scenario.shown.clone(),
            ..Default::default()
        }
    }

    async fn look(&mut self) -> Result<()> {
        let seen = self.session.observe_with(self.capture()).await?;
        self.arrive(seen.moment(), seen.captured());
        Ok(())
    }

    fn arrive(&mut self, moment: &v1::Moment, captured: &v1::Captured) {
        let png = captured.samples.last().map(|sample| sample.image.clone()).unwrap_or_default();
        self.played.now =
            Moment { frame: moment.frame, png, variables: variable_values(&captured.variables) };
        self.record.after = Some(self.played.now.clone());
    }

    async fn wait(
        &mut self,
        place: &Place,
        condition: &Condition,
        inputs: &[Input],
    ) -> Result<(), Halt> {
        let (began, known_events) = (self.played.now.frame, self.played.events.len());
        if self.advance(place, inputs, Some(condition)).await? {
            return Ok(());
        }
        let too_early = self.played.events[..known_events]
            .iter()
            .rfind(|event| condition.events.contains(&event.name));
        let note = too_early.map(|event| {
            format!(
                "{} came at frame {}, before this wait began; `expect_event` looks back",
                event.name, event.frame
            )
        });
        let note = note.or(condition
            .expression
            .needs_screen()
            .then(|| "any animated sprite or tile counts as a change of the screen".into()));
        let problem = place.problem(format!(
            "the wait did not end within {}",
            count(self.played.now.frame - began, "frame")
        ));
        let actual = expect::state_of(self, condition, known_events).await?;
        Err(problem
            .fact("expected", &condition.expression)
            .fact("actual", actual)
            .fact("note", note.unwrap_or_default())
            .into())
    }

    /// Plays inputs of any length, and says whether `until` came to hold.
    async fn advance(
        &mut self,
        place: &Place,
        inputs: &[Input],
        until: Option<&Condition>,
    ) -> Result<bool, Halt> {
        let limits = *self.session.client().limits().await?;
        let longest = limits.step_frames.min(if until.is_some() { u64::MAX } else { PLAY_SLICE });
        let (total, mut done) = (Input::total_frames(inputs), 0);
        while done < total {
            if done > 0 && until.is_some_and(|condition| condition.remembers) {
                let message = "the daemon cut this wait short, and its condition cannot be taken up halfway; shorten `within`";
                return Err(place.problem(message).into());
            }
            let part = within_limits(Input::window(inputs, done, longest), &limits);
            let request = v1::StepRequest {
                inputs: part.iter().map(|&input| input.into()).collect(),
                capture: Some(self.capture()),
                until: until.map_or(GAME_FAILED.into(), |condition| {
                    format!("({}) || {GAME_FAILED}", condition.expression)
                }),
                ..Default::default()
            };
            let reply = self.session.step(request).await?;
            self.take_in(place, &part, &reply);
            done += reply.advanced_frames;
            if let Some(failure) = failure_in(place, &reply) {
                return Err(failure.into());
            }
            match reply.stop_reason() {
                StopReason::ConditionMet if until.is_some() => return Ok(true),
                StopReason::Completed | StopReason::Deadline | StopReason::Shutdown => {}
                other => {
                    return Err(place
                        .problem(format!("the step stopped early: {}", other.as_str_name()))
                        .into());
                }
            }
        }
        Ok(false)
    }

    fn take_in(&mut self, place: &Place, inputs: &[Input], reply: &v1::StepResponse) {
        let inputs = Input::window(inputs, 0, reply.advanced_frames);
        if inputs.iter().any(|input| !input.buttons.is_empty()) {
            self.unread_inputs = (!reply.pad_read).then_some(place.line);
        }
        self.record.inputs.extend(inputs);
        self.record.events.extend(reply.events.iter().map(ShownEvent::from));
        self.played.events.extend_from_slice(&reply.events);
        self.played.lost_events += reply.dropped_events;
        self.arrive(reply.moment(), reply.captured());
    }
}

/// A lease never ends during a step, so short steps let a killed run's sessions expire soon.
const PLAY_SLICE: u64 = 3_600;
/// The game's own `@fail` ends any step on its frame.
const GAME_FAILED: &str = "event(\"fail\")";

/// The start of `inputs`, cut up so that one step may hold it.
fn within_limits(inputs: Vec<Input>, limits: &v1::Limits) -> Vec<Input> {
    let longest = limits.input_frames.clamp(1, u32::MAX.into()) as u32;
    let pieces = |input: Input| {
        (0..input.frames)
            .step_by(longest as usize)
            .map(move |done| Input { frames: (input.frames - done).min(longest), ..input })
    };
    inputs.into_iter().flat_map(pieces).take(limits.step_inputs as usize).collect()
}

fn failure_in(place: &Place, reply: &v1::StepResponse) -> Option<Box<Problem>> {
    if let Some(lock) = &reply.moment().lock {
        let v1::Location { bank, address, symbol } = lock.location.clone().unwrap_or_default();
        let problem =
            place.problem(format!("the CPU locked on undefined opcode {:02X}", lock.opcode));
        return Some(
            problem.fact("where", format!("{bank:02X}:{address:04X} {symbol}").trim_end()),
        );
    }
    let failed = reply.events.iter().find(|event| event.kind() == v1::EventKind::Fail)?;
    Some(place.problem("the game said @fail").fact("because", &failed.text))
}
