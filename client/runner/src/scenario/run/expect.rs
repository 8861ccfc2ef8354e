//! Checks on variables and events. They run no frame.

use std::fmt;

use framestep_client::{Result, Session, v1};
use framestep_monitor::same_value;
use framestep_symbols::{Expression, Happening, Symbols};
use framestep_toolkit::{
    json::embedded,
    text::{count, list},
};
use framestep_web::ShownEvent;

use super::{counts::EventCounts, explain::Explainer, record::StepError};
use crate::scenario::{
    Place, Problem,
    model::{ExpectedEvent, ExpectedValue, filter_for},
};

const NAMES_AT_ONCE: usize = 256;
const QUOTED_NAMES: usize = 20;

/// Checks a session as it stands, and the events that led there.
pub struct Checker<'a> {
    pub session: &'a Session,
    pub symbols: &'a Symbols,
    pub events: &'a EventCounts,
    pub explainer: Explainer<'a>,
}

impl Checker<'_> {
    pub async fn condition(&self, place: &Place, condition: &Expression) -> Result<(), StepError> {
        let mut request = v1::EvaluateRequest {
            session_id: self.session.id().into(),
            expression: condition.text().into(),
            ..Default::default()
        };
        for counted in condition.counted() {
            let (counts, key) = match counted {
                Happening::Event(name) => (&mut request.events, name),
                Happening::Mark(label) => (&mut request.marks, label),
                Happening::Log(text) => (&mut request.logged, text),
                Happening::Said(text) => (&mut request.said, text),
            };
            counts.insert(key.into(), self.events.of(&filter_for(counted)).count);
        }
        if self.session.client().call(request).await?.holds {
            return Ok(());
        }
        let actual = self.state_of(condition, &EventCounts::default()).await?;
        let writes = self.explainer.last_writes(condition.variables()).await;
        let problem = place.problem("the condition does not hold").explained(writes);
        Err(problem.fact("expected", condition).fact("actual", actual).into())
    }

    /// The values of what a condition names. Its events are those that came after `before`.
    pub async fn state_of(&self, condition: &Expression, before: &EventCounts) -> Result<String> {
        let variables = self.read(condition.variables()).await?;
        let events = condition.counted().map(|counted| {
            let filter = filter_for(counted);
            let times = self.events.of(&filter).count - before.of(&filter).count;
            match counted {
                Happening::Event(name) => format!("event({name:?}) = {times}"),
                Happening::Mark(label) => format!("mark({label:?}) = {times}"),
                Happening::Log(text) => format!("logged({text:?}) = {times}"),
                Happening::Said(text) => format!("said({text:?}) = {times}"),
            }
        });
        Ok(list(variables.iter().map(|variable| self.shown(variable)).chain(events)))
    }

    /// Any number of variables, each under the name that it was asked for by.
    async fn read(&self, names: &[String]) -> Result<Vec<v1::Variable>> {
        let mut variables = Vec::new();
        for names in names.chunks(NAMES_AT_ONCE) {
            variables.extend(self.session.variables(names).await?.variables);
        }
        Ok(variables)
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

    pub async fn values(&self, expected: &[ExpectedValue]) -> Result<(), StepError> {
        let names: Vec<_> = expected.iter().map(|(_, name, _)| name.clone()).collect();
        let variables = self.read(&names).await?;
        let Some((problem, wrong)) = self.mismatch(expected, &variables) else { return Ok(()) };
        Err(problem.explained(self.explainer.last_writes(&wrong).await).into())
    }

    /// The problem with these readings, if any, and the names of those that are wrong.
    pub fn mismatch(
        &self,
        expected: &[ExpectedValue],
        variables: &[v1::Variable],
    ) -> Option<(Box<Problem>, Vec<String>)> {
        let mut wrong = Vec::new();
        for ((place, _, value), variable) in expected.iter().zip(variables) {
            let is_title = self.scene_title(variable).is_some_and(|title| value == title);
            if !is_title && !same_value(value, &embedded(&variable.value_json)) {
                wrong.push((place, value, variable));
            }
        }
        let (place, ..) = wrong.first()?;
        let names: Vec<_> = wrong.iter().map(|(.., variable)| variable.name.clone()).collect();
        let verb = if wrong.len() == 1 { "is" } else { "are" };
        let expected =
            list(wrong.iter().map(|(_, value, variable)| format!("{} = {value}", variable.name)));
        let actual = list(wrong.iter().map(|(.., variable)| self.shown(variable)));
        let problem = place.problem(format!("{} {verb} not as expected", list(&names)));
        Some((problem.fact("expected", expected).fact("actual", actual), names))
    }

    pub fn event(&self, place: &Place, expected: &ExpectedEvent) -> Result<(), StepError> {
        let name = &expected.name;
        let v1::EventCount { count: found, unread, .. } = self.events.of(&expected.filter());
        // Unread events could only raise the count.
        let is_settled = unread == 0 || found > expected.count.unwrap_or(0);
        if !is_settled {
            let cause =
                format!("{name} came too fast to compare its data; count it without `data`");
            return Err(StepError::undecided(place, &cause));
        }
        if expected.count.map_or(found > 0, |wanted| found == wanted) {
            return Ok(());
        }
        let quote = |event: &v1::Event| {
            format!("{name} {} at frame {}", ShownEvent::from(event).detail, event.frame)
        };
        let mut seen: Vec<_> = self.events.examples(name).map(quote).collect();
        if seen.is_empty() {
            seen.extend(self.events.names().take(QUOTED_NAMES).cloned());
        }
        let problem = place
            .problem(format!("the event {name} did not come as expected"))
            .fact("expected", expected)
            .fact("actual", count(found, "time"))
            .fact("seen", seen.join("; "));
        Err(problem.into())
    }
}

impl fmt::Display for ExpectedEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.data.iter().try_for_each(|(key, value)| write!(f, " {key}={value}"))?;
        self.count.iter().try_for_each(|&times| write!(f, ", {}", count(times, "time")))
    }
}
