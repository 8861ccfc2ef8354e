//! Plays one scenario's steps on its session, and notes what each did.

use std::sync::Arc;

use framestep_client::{HasCaptured, HasMoment, Result, Session, v1, v1::StopReason};
use framestep_toolkit::{
    json, step,
    text::{address, count},
};
use framestep_types::Input;
use framestep_web::ShownEvent;

use super::{
    expect::Checker,
    golden,
    record::{CaseRecord, Observation, StepError, StepRecord},
};
use crate::scenario::{
    Place, Problem,
    model::{Action, Condition, Step},
    suite::Case,
};

pub struct Player<'a> {
    session: &'a Session,
    case: &'a Case,
    update: bool,
    played: CaseRecord,
    record: StepRecord,

    /// The line of the last step that pressed buttons, if the game never looked at them.
    unread_inputs: Option<usize>,
}

impl<'a> Player<'a> {
    pub async fn begin(
        session: &'a Session,
        case: &'a Case,
        setup: Option<Arc<CaseRecord>>,
        update: bool,
    ) -> Result<Self> {
        let (events, lost_events) = setup
            .as_ref()
            .map(|setup| (setup.events.clone(), setup.lost_events))
            .unwrap_or_default();
        let played = CaseRecord { setup, events, lost_events, ..CaseRecord::default() };
        let record = StepRecord::default();
        let mut player = Self { session, case, update, played, record, unread_inputs: None };
        player.observe().await?;
        player.played.start = player.played.now.clone();
        Ok(player)
    }

    /// Stops at the first step that fails.
    pub async fn play_all(mut self) -> Result<CaseRecord> {
        for step in &self.case.scenario.steps {
            let ran = self.played.problems.is_empty();
            self.record = StepRecord {
                place: step.place.clone(),
                text: step.text.clone(),
                ran,
                ..StepRecord::default()
            };
            match if ran { self.play_step(step).await } else { Ok(()) } {
                Ok(()) => {}
                Err(StepError::Client(error)) => return Err(error),
                Err(StepError::Failed(problem)) => {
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

    async fn play_step(&mut self, Step { place, action, .. }: &Step) -> Result<(), StepError> {
        match action {
            Action::Play(inputs) => return self.advance(place, inputs, None).await.map(drop),
            Action::Wait { condition, inputs } => return self.wait(place, condition, inputs).await,
            Action::Expect(condition) => return self.checker().condition(place, condition).await,
            Action::ExpectValues(values) => return self.checker().values(values).await,
            Action::ExpectEvent(expected) => {
                return Ok(self.checker().event(place, expected)?);
            }
            Action::Screenshot(shot) => {
                return Ok(golden::check(self.case, &mut self.played, place, shot, self.update)?);
            }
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
        Ok(self.observe().await?)
    }

    fn checker(&self) -> Checker<'_> {
        let symbols = &self.case.scenario.game.symbols;
        Checker { session: self.session, symbols, played: &self.played }
    }

    async fn observe(&mut self) -> Result<()> {
        let seen = self.session.observe_with(step::final_state(&self.case.scenario.shown)).await?;
        self.record_state(seen.moment(), seen.captured());
        Ok(())
    }

    fn record_state(&mut self, moment: &v1::Moment, captured: &v1::Captured) {
        let png = step::last_picture(captured).cloned().unwrap_or_default();
        self.played.now = Observation {
            frame: moment.frame,
            png,
            variables: json::variables(&captured.variables),
        };
        self.record.after = Some(self.played.now.clone());
    }

    async fn wait(
        &mut self,
        place: &Place,
        condition: &Condition,
        inputs: &[Input],
    ) -> Result<(), StepError> {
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
        let frames = count(self.played.now.frame - began, "frame");
        let problem = place.problem(format!("the wait did not end within {frames}"));
        let actual = self.checker().state_of(condition, known_events).await?;
        let problem = problem.fact("expected", &condition.expression).fact("actual", actual);
        Err(problem.fact("note", note.unwrap_or_default()).into())
    }

    /// Plays inputs of any length, and says whether `until` came to hold.
    async fn advance(
        &mut self,
        place: &Place,
        inputs: &[Input],
        until: Option<&Condition>,
    ) -> Result<bool, StepError> {
        let limits = self.session.client().limits().await?;
        let longest = if until.is_some() { u64::MAX } else { PLAY_SLICE };
        let stop_when = match until {
            Some(condition) => format!("({}) || {GAME_FAILED}", condition.expression),
            None => GAME_FAILED.into(),
        };
        let (total, mut done) = (Input::total_frames(inputs), 0);
        while done < total {
            if done > 0 && until.is_some_and(|condition| condition.remembers) {
                let message = "the daemon cut this wait short, and its condition cannot be taken up halfway; shorten `within`";
                return Err(place.problem(message).into());
            }
            let part = step::next_part(inputs, done, longest, limits);
            let capture = step::final_state(&self.case.scenario.shown);
            let reply = self.session.step(step::request(&part, capture, &stop_when)).await?;
            self.record_reply(place, &part, &reply);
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

    fn record_reply(&mut self, place: &Place, inputs: &[Input], reply: &v1::StepResponse) {
        let inputs = Input::window(inputs, 0, reply.advanced_frames);
        if inputs.iter().any(|input| !input.buttons.is_empty()) {
            self.unread_inputs = (!reply.pad_read).then_some(place.line);
        }
        self.record.inputs.extend(inputs);
        self.record.events.extend(reply.events.iter().map(ShownEvent::from));
        self.played.events.extend_from_slice(&reply.events);
        self.played.lost_events += reply.dropped_events;
        self.record_state(reply.moment(), reply.captured());
    }
}

/// A lease never ends during a step, so short steps let a killed run's sessions expire soon.
const PLAY_SLICE: u64 = 3_600;
/// The game's own `@fail` ends any step on its frame.
const GAME_FAILED: &str = "event(\"fail\")";

fn failure_in(place: &Place, reply: &v1::StepResponse) -> Option<Box<Problem>> {
    if let Some(lock) = &reply.moment().lock {
        let at = address(&lock.location.clone().unwrap_or_default());
        let message = format!("the CPU locked on undefined opcode {:02X}", lock.opcode);
        return Some(place.problem(message).fact("where", at));
    }
    let failed = reply.events.iter().find(|event| event.kind() == v1::EventKind::Fail)?;
    Some(place.problem("the game said @fail").fact("because", &failed.text))
}
