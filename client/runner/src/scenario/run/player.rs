//! Plays one scenario's steps on its session, and notes what each did.

use std::sync::Arc;

use framestep_client::{
    Console, Error, HasCaptured, HasMoment, Reason, Result, Session, v1,
    v1::{StopReason, plan_act_request::Act},
};
use framestep_monitor::ErrorKind;
use framestep_symbols::{Expression, Happening};
use framestep_toolkit::{
    json, step,
    text::{address, count, when, word},
};
use framestep_types::Input;
use framestep_web::ShownEvent;

use super::{
    call,
    counts::{add_errors, budgeted_warnings, kind_of},
    expect::Checker,
    explain::Explainer,
    golden,
    record::{CaseRecord, Observation, StepError, StepRecord},
};
use crate::scenario::{
    Place, Problem,
    model::{Action, Step, filter_for},
    suite::Case,
};

pub struct Player<'a> {
    /// On `console`.
    session: Session,
    /// The one that the step is about.
    console: Console,
    case: &'a Case,
    /// What its own steps count, and those of the scenarios that start from it.
    filters: &'a [v1::EventFilter],
    update: bool,
    played: CaseRecord,
    record: StepRecord,

    /// The line of the last step that pressed buttons, if the game never looked at them.
    unread_inputs: Option<usize>,
    /// The game read the pad, or was rebooted, on this frame or later. An earlier hang is over.
    alive_at: u64,
}

impl<'a> Player<'a> {
    pub async fn begin(
        session: &Session,
        case: &'a Case,
        filters: &'a [v1::EventFilter],
        setup: Option<Arc<CaseRecord>>,
        update: bool,
    ) -> Result<Self> {
        let events = setup.as_ref().map(|setup| setup.events.clone()).unwrap_or_default();
        let played = CaseRecord { setup, events, ..CaseRecord::default() };
        let record = StepRecord::default();
        let mut player = Self {
            session: session.clone(),
            console: Console::First,
            case,
            filters,
            update,
            played,
            record,
            unread_inputs: None,
            alive_at: 0,
        };
        player.observe().await?;
        player.played.start = player.played.now.clone();
        player.alive_at = player.played.start.frame;
        Ok(player)
    }

    /// Stops at the first step that fails.
    pub async fn play_all(mut self, with_coverage: bool) -> Result<CaseRecord> {
        for step in &self.case.scenario.steps {
            let ran = self.played.problems.is_empty();
            self.record = StepRecord {
                place: step.place.clone(),
                text: step.text.clone(),
                ran,
                ..StepRecord::default()
            };
            match if ran { self.play_step(step, with_coverage).await } else { Ok(()) } {
                Ok(()) => {}
                Err(StepError::Client(error)) => return Err(error),
                Err(StepError::Failed(problem)) => {
                    let unread = self.unread_inputs.map(|line| {
                        format!("the game never read the pad during the inputs of line {line}")
                    });
                    let problem = *problem
                        .fact(
                            "console",
                            when(self.case.scenario.link.is_some(), self.console.to_string()),
                        )
                        .fact("spelling", self.near_misses(step).join(" "))
                        .fact("pad", unread.unwrap_or_default())
                        .at_frame(self.played.now.frame);
                    self.record.problems.push(problem.clone());
                    self.played.problems.push(problem);
                }
            }
            self.played.steps.push(std::mem::take(&mut self.record));
        }
        if self.case.scenario.link.is_some() {
            self.turn_to(Console::Second);
            self.explain_budget().await;
            self.turn_to(Console::First);
        }
        self.explain_budget().await;
        if self.case.scenario.game.symbols.is_gb_studio() {
            // Only a game that has run can show that its globals file is of another build.
            self.played.warnings = self.session.variables(&["scene"]).await?.warnings;
        }
        // A check that something never came passes for ever on a misspelt name.
        for (step, record) in self.case.scenario.steps.iter().zip(&self.played.steps) {
            if record.ran && record.problems.is_empty() {
                let misses = self.near_misses(step).into_iter();
                self.played.warnings.extend(misses.map(|miss| step.place.warning(miss)));
            }
        }
        Ok(self.played)
    }

    /// The budget is judged when the session is gone, so its questions are asked now.
    async fn explain_budget(&mut self) {
        let budget = &self.case.scenario.budget;
        let first_over = |counted: &v1::ErrorCount, limit: Option<&(Place, u64)>| {
            counted.first.clone().filter(|_| limit.is_some_and(|(_, most)| counted.count > *most))
        };
        if let Some(error) = first_over(&self.played.runtime_errors, Some(&budget.runtime_errors))
            && !self.played.has_only_crashed()
            && self.played.error_explanation.fault.is_none()
        {
            self.played.error_explanation = self.explainer().runtime_error(&error).await;
        }
        if let Some(warning) =
            first_over(&self.played.runtime_warnings, budget.runtime_warnings.as_ref())
            && self.played.warning_explanation.fault.is_none()
        {
            self.played.warning_explanation = self.explainer().runtime_error(&warning).await;
        }
    }

    fn near_misses(&self, step: &Step) -> Vec<String> {
        let filters = step.action.filters();
        filters
            .iter()
            .filter_map(|filter| self.played.events[step.console.index()].near_miss(filter))
            .collect()
    }

    async fn play_step(
        &mut self,
        Step { place, action, console, partner, .. }: &Step,
        with_coverage: bool,
    ) -> Result<(), StepError> {
        if *console != self.console {
            self.turn_to(*console);
            self.observe().await?;
        }
        match action {
            Action::Play(inputs) => {
                return self.advance(place, [inputs, partner], None).await.map(drop);
            }
            Action::Wait { condition, inputs } => {
                return self.wait(place, condition, [inputs, partner]).await;
            }
            Action::Act { act, within } => return self.act(place, act, *within).await,
            Action::Expect(condition) => return self.checker().condition(place, condition).await,
            Action::ExpectValues(values) => return self.checker().values(values).await,
            Action::ExpectEvent(expected) => return self.checker().event(place, expected),
            Action::Call(routine) => {
                let is_measured = with_coverage
                    && (*console == Console::First || self.case.scenario.is_mirrored());
                let ran = call::check(&self.checker(), place, routine, is_measured).await?;
                self.played.routine_coverage.extend(ran);
                return Ok(());
            }
            Action::Screenshot(shot) => {
                return Ok(golden::check(self.case, &mut self.played, place, shot, self.update)?);
            }
            Action::Mark(label) => {
                self.played.marks += 1;
                return Ok(self.session.mark(label).await.map(drop)?);
            }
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
            Action::Reboot => self.alive_at = self.session.reboot().await?.moment().frame,
            Action::Tilt(tilt) => drop(self.session.tilt(*tilt).await?),
            Action::AdvanceClock(seconds) => drop(self.session.advance_clock(*seconds).await?),
        }
        Ok(self.observe().await?)
    }

    fn turn_to(&mut self, console: Console) {
        (self.console, self.session) = (console, self.session.console(console));
    }

    fn final_state(&self, console: Console) -> v1::Capture {
        step::final_state(self.case.scenario.side(console).1)
    }

    fn checker(&self) -> Checker<'_> {
        Checker {
            session: &self.session,
            symbols: &self.case.scenario.side(self.console).0.symbols,
            events: &self.played.events[self.console.index()],
            explainer: self.explainer(),
        }
    }

    fn explainer(&self) -> Explainer<'_> {
        Explainer { session: &self.session, scenario: &self.case.scenario, played: &self.played }
    }

    async fn observe(&mut self) -> Result<()> {
        let seen = self.session.observe_with(self.final_state(self.console)).await?;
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
        condition: &Expression,
        inputs: [&[Input]; 2],
    ) -> Result<(), StepError> {
        let (began, before) =
            (self.played.now.frame, self.played.events[self.console.index()].clone());
        if self.advance(place, inputs, Some(condition)).await? {
            return Ok(());
        }
        let too_early = condition.counted().find_map(|counted| {
            let Happening::Event(name) = counted else { return None };
            let v1::EventCount { count, last_frame, .. } = before.of(&filter_for(counted));
            (count > 0).then(|| {
                format!("{name} came at frame {last_frame}, before this wait began; `expect_event` looks back")
            })
        });
        let note = too_early.or(condition
            .needs_screen()
            .then(|| "any animated sprite or tile counts as a change of the screen".into()));
        let frames = count(self.played.now.frame - began, "frame");
        let problem = place.problem(format!("the wait did not end within {frames}"));
        let actual = self.checker().state_of(condition, &before).await?;
        let problem = problem.fact("expected", condition).fact("actual", actual);
        let problem = problem.explained(self.explainer().stuck(self.alive_at).await);
        Err(problem.fact("note", note.unwrap_or_default()).into())
    }

    /// Whatever the act can do is played, so that the trace shows where it stopped.
    async fn act(&mut self, place: &Place, act: &Act, within: u32) -> Result<(), StepError> {
        let plan = self.session.plan_act(act.clone(), within).await?;
        let inputs = plan.inputs.iter().map(Input::try_from).collect::<Result<Vec<_>, _>>();
        self.advance(place, [&inputs.map_err(Error::from)?, &[]], None).await?;
        if plan.succeeded {
            return Ok(());
        }
        let problem = place.problem("it could not be done").fact("because", &plan.sentence);
        Err(problem.fact("said", plan.said.last().cloned().unwrap_or_default()).into())
    }

    /// Plays its own and its partner's inputs, of any length, and says whether `until` came to hold.
    async fn advance(
        &mut self,
        place: &Place,
        inputs: [&[Input]; 2],
        until: Option<&Expression>,
    ) -> Result<bool, StepError> {
        let limits = *self.session.client().limits().await?;
        let longest = if until.is_some() { u64::MAX } else { PLAY_SLICE };
        let remembers =
            until.is_some_and(|until| until.needs_events() || until.frame_function().is_some());
        let total = Input::total_frames(inputs[0]).max(Input::total_frames(inputs[1]));
        let mut done = 0;
        while done < total {
            if done > 0 && remembers {
                let cause = "the daemon cut this wait short, and its condition cannot be taken up halfway; shorten `within`";
                return Err(StepError::undecided(place, cause));
            }
            let parts = step::next_parts(inputs, done, longest, &limits);
            let reply = self.session.step(self.request(&parts, until)).await?;
            self.record_reply(place, &parts[0], &reply)?;
            done += reply.advanced_frames;
            self.check_alive(place, self.console, &reply).await?;
            if let Some(partner) = &reply.partner {
                self.check_alive(place, self.console.other(), partner).await?;
            }
            match reply.stop_reason() {
                StopReason::ConditionMet if until.is_some() => return Ok(true),
                StopReason::Completed | StopReason::Deadline | StopReason::Shutdown => {}
                other => {
                    let cause = format!("the daemon ended it early ({})", word(other));
                    return Err(StepError::undecided(place, &cause));
                }
            }
        }
        Ok(false)
    }

    async fn check_alive(
        &mut self,
        place: &Place,
        console: Console,
        reply: &v1::StepResponse,
    ) -> Result<(), StepError> {
        let crash = crash_at(place, reply);
        let fail = reply.tally.as_ref().and_then(|tally| tally.fail.as_ref());
        if console != self.console && (crash.is_some() || fail.is_some()) {
            self.turn_to(console);
            self.observe().await?;
        }
        if let Some(crash) = crash {
            self.played.crashed = true;
            return Err(crash.explained(self.explainer().ending(&reply.faults).await).into());
        }
        let Some(fail) = fail else { return Ok(()) };
        Err(place.problem("the game said @fail").fact("because", &fail.text).into())
    }

    /// A crash, a proved hang or the game's own `@fail` ends any step on its frame.
    fn request(
        &self,
        [inputs, partner]: &[Vec<Input>; 2],
        until: Option<&Expression>,
    ) -> v1::StepRequest {
        v1::StepRequest {
            stop_at_crash: true,
            tally: Some(v1::TallyOptions { filters: self.filters.into(), stop_at_fail: true }),
            partner_inputs: partner.iter().map(|&input| input.into()).collect(),
            ..step::request(
                inputs,
                self.final_state(self.console),
                until.map_or("", Expression::text),
            )
        }
    }

    fn count(&mut self, console: Console, reply: &v1::StepResponse) -> Result<()> {
        let tally = reply.tally.as_ref().ok_or_else(|| {
            let message =
                "the daemon is of an older release, which cannot count events; upgrade it";
            Error::invalid(Reason::NewerFormat, message)
        })?;
        self.played.events[console.index()].add(self.filters, tally, &reply.events);
        // Sections are those of the first console.
        self.played.marks += if console == Console::First { tally.marks } else { 0 };
        add_errors(&mut self.played.runtime_errors, tally.errors.as_ref());
        add_errors(
            &mut self.played.runtime_warnings,
            Some(&budgeted_warnings(tally, &reply.errors)),
        );
        Ok(())
    }

    fn record_reply(
        &mut self,
        place: &Place,
        inputs: &[Input],
        reply: &v1::StepResponse,
    ) -> Result<()> {
        self.count(self.console, reply)?;
        if let Some(partner) = &reply.partner {
            self.count(self.console.other(), partner)?;
        }
        let inputs = Input::window(inputs, 0, reply.advanced_frames);
        if inputs.iter().any(|input| !input.buttons.is_empty()) {
            self.unread_inputs = (!reply.pad_read).then_some(place.line);
        }
        if reply.pad_read {
            self.alive_at = self.played.now.frame;
        }
        self.record.inputs.extend(inputs);
        let shown = reply.events.len().min(MAX_SHOWN_EVENTS - self.record.events.len());
        self.record.events.extend(reply.events[..shown].iter().map(ShownEvent::from));
        self.record.more_events += (reply.events.len() - shown) as u64 + reply.dropped_events;
        self.record_state(reply.moment(), reply.captured());
        Ok(())
    }
}

/// A lease never ends during a step, so short steps let a killed run's sessions expire soon.
const PLAY_SLICE: u64 = 3_600;
/// More of a chatty game's step would make the trace too long to draw.
const MAX_SHOWN_EVENTS: usize = 500;

fn crash_at(place: &Place, reply: &v1::StepResponse) -> Option<Box<Problem>> {
    let moment = reply.moment();
    let (message, location) = match (&moment.crash, &moment.lock) {
        (Some(crash), _) => {
            (format!("the game crashed: {}", ErrorKind::Rst38Loop.explanation()), &crash.location)
        }
        (None, Some(lock)) => {
            (format!("the CPU locked on undefined opcode {:02X}", lock.opcode), &lock.location)
        }
        (None, None) => reply.errors.iter().filter(|error| error.is_error).find_map(|error| {
            let message = match kind_of(&error.kind)? {
                ErrorKind::Hang => "the game hung",
                ErrorKind::Assert => "an assert failed",
                ErrorKind::CrashScreen => "the game showed its crash screen",
                _ => return None,
            };
            Some((message.into(), &error.location))
        })?,
    };
    Some(place.problem(message).fact("where", location.as_ref().map(address).unwrap_or_default()))
}
