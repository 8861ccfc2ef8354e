//! Checks on variables and events. They run no frame.

use std::{collections::HashSet, fmt};

use framestep_client::{Result, Session, v1};
use framestep_symbols::{Happening, Happenings, Symbols};
use framestep_toolkit::{
    json::embedded,
    text::{count, list},
};
use framestep_web::ShownEvent;
use serde_json::Value;

use super::{
    memory::{RemoteMemory, read_variables},
    record::{CaseRecord, StepError},
};
use crate::scenario::{
    Place,
    model::{Condition, ExpectedEvent},
    problem::Checked,
};

const QUOTED_EVENTS: usize = 4;

/// Checks a session as it stands, and the events that led there.
pub struct Checker<'a> {
    pub session: &'a Session,
    pub symbols: &'a Symbols,
    pub played: &'a CaseRecord,
}

impl Checker<'_> {
    /// The daemon computes a condition only while frames run, so it is computed here.
    pub async fn condition(&self, place: &Place, condition: &Condition) -> Result<(), StepError> {
        let expression = &condition.expression;
        if expression.needs_events() {
            self.check_no_event_lost(place)?;
        }
        let said: Vec<_> = self.played.events.iter().map(happening).collect();
        let happenings = Happenings { said: &said, ..Happenings::default() };
        let mut memory = RemoteMemory::default();
        loop {
            let mut history = expression.begin(&memory, None);
            expression.update(&mut history, &memory, &happenings);
            if memory.fetch_missing(self.session).await? {
                continue;
            }
            if history.value().holds() {
                return Ok(());
            }
            let actual = self.state_of(condition, 0).await?;
            let problem = place.problem("the condition does not hold");
            return Err(problem.fact("expected", expression).fact("actual", actual).into());
        }
    }

    /// The values of what a condition names. Its events count from the one at `first_event`.
    pub async fn state_of(&self, condition: &Condition, first_event: usize) -> Result<String> {
        let variables = read_variables(self.session, &condition.variables).await?;
        let events = condition.events.iter().map(|name| {
            let since = &self.played.events[first_event..];
            let times = since.iter().filter(|event| event.name == *name).count();
            format!("event({name:?}) = {times}")
        });
        Ok(list(variables.iter().map(|variable| self.shown(variable)).chain(events)))
    }

    /// What the editor calls the scene that a variable holds.
    fn scene_title(&self, variable: &v1::Variable) -> Option<&str> {
        self.symbols.scene_title(variable.value_json.trim_matches('"'))
    }

    fn shown(&self, variable: &v1::Variable) -> String {
        let plain = format!("{} = {}", variable.name, variable.value_json);
        match self.scene_title(variable) {
            Some(title) => format!("{plain} ({title})"),
            None if variable.type_is_default => format!("{plain} (one byte, as no type was given)"),
            None => plain,
        }
    }

    pub async fn values(&self, expected: &[(Place, String, Value)]) -> Result<(), StepError> {
        let names: Vec<_> = expected.iter().map(|(_, name, _)| name.clone()).collect();
        let variables = read_variables(self.session, &names).await?;
        let mut wrong = Vec::new();
        for ((place, _, value), variable) in expected.iter().zip(&variables) {
            let is_title = self.scene_title(variable).is_some_and(|title| value == title);
            if !is_title && !same(value, &embedded(&variable.value_json)) {
                wrong.push((place, value, variable));
            }
        }
        let Some((place, ..)) = wrong.first() else { return Ok(()) };
        let names = list(wrong.iter().map(|(.., variable)| &variable.name));
        let verb = if wrong.len() == 1 { "is" } else { "are" };
        let expected =
            list(wrong.iter().map(|(_, value, variable)| format!("{} = {value}", variable.name)));
        let actual = list(wrong.iter().map(|(.., variable)| self.shown(variable)));
        let problem = place.problem(format!("{names} {verb} not as expected"));
        Err(problem.fact("expected", expected).fact("actual", actual).into())
    }

    pub fn event(&self, place: &Place, expected: &ExpectedEvent) -> Checked<()> {
        self.check_no_event_lost(place)?;
        let events = &self.played.events;
        let named: Vec<_> = events.iter().filter(|event| event.name == expected.name).collect();
        let has_data = |event: &&&v1::Event| {
            let data = embedded(&event.data_json);
            let has = |(key, value): (&String, _)| {
                data.get(key).is_some_and(|actual| same(value, actual))
            };
            expected.data.iter().all(has)
        };
        let found = named.iter().filter(has_data).count() as u64;
        if expected.count.map_or(found > 0, |wanted| found == wanted) {
            return Ok(());
        }
        let quote = |event: &&v1::Event| {
            format!("{} {} at frame {}", event.name, ShownEvent::from(*event).detail, event.frame)
        };
        let mut seen: Vec<_> =
            named[named.len().saturating_sub(QUOTED_EVENTS)..].iter().map(quote).collect();
        if seen.is_empty() {
            let mut names = HashSet::new();
            let others = events.iter().map(|event| event.name.clone());
            seen.extend(others.filter(|name| names.len() < 20 && names.insert(name.clone())));
        }
        let problem =
            place.problem(format!("the event {} did not come as expected", expected.name));
        Err(problem
            .fact("expected", expected)
            .fact("actual", count(found, "time"))
            .fact("seen", seen.join("; ")))
    }

    fn check_no_event_lost(&self, place: &Place) -> Checked<()> {
        let lost = self.played.lost_events;
        if lost == 0 {
            return Ok(());
        }
        let cause = format!("{lost} were past the cap of a step; play in shorter steps");
        Err(place.problem(format!("events cannot be counted: {cause}")))
    }
}

fn happening(event: &v1::Event) -> Happening<'_> {
    match event.kind() {
        v1::EventKind::Mark => Happening::Mark(&event.text),
        v1::EventKind::Log => Happening::Log(&event.text),
        _ => Happening::Event(&event.name),
    }
}

/// As a game sees it: true is 1, 2.0 is 2, and there is no scene before the first.
fn same(expected: &Value, actual: &Value) -> bool {
    let number = |value: &Value| value.as_f64().or(value.as_bool().map(f64::from));
    match (expected, actual) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::String(text), Value::Null) => text.is_empty(),
        _ if expected.is_i64() && actual.is_i64() => expected == actual,
        _ => number(expected).zip(number(actual)).map_or(expected == actual, |(a, b)| a == b),
    }
}

impl fmt::Display for ExpectedEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.data.iter().try_for_each(|(key, value)| write!(f, " {key}={value}"))?;
        self.count.iter().try_for_each(|&times| write!(f, ", {}", count(times, "time")))
    }
}
