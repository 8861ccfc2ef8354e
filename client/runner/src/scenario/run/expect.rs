//! Checks on variables and events. They run no frame.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    fmt,
};

use framestep_client::{Result, Session, v1, v1::inspect_request};
use framestep_symbols::{Happening, Happenings, Memory, canonical};
use framestep_types::{Location, Registers};
use framestep_web::{ShownEvent, variable_values};
use serde_json::{Map, Value};

use super::player::{Halt, Played, Player};
use crate::scenario::{
    Place, count,
    model::{Condition, ExpectedEvent},
    read::Checked,
};

const PAGE_BYTES: u16 = 32;
const NAMES_AT_ONCE: usize = 256;
const QUOTED_EVENTS: usize = 4;

pub async fn condition(
    player: &Player<'_>,
    place: &Place,
    condition: &Condition,
) -> Result<(), Halt> {
    let expression = &condition.expression;
    if expression.needs_events() {
        check_no_event_lost(&player.played, place)?;
    }
    let said: Vec<_> = player.played.events.iter().map(happening).collect();
    let mut memory = RemoteMemory::default();
    loop {
        let mut history = expression.begin(&memory, None);
        expression.update(
            &mut history,
            &memory,
            &Happenings { said: &said, ..Happenings::default() },
        );
        if memory.fetch_missing(player.session).await? {
            continue;
        }
        if history.value().holds() {
            return Ok(());
        }
        let actual = state_of(player, condition, 0).await?;
        return Err(place
            .problem("the condition does not hold")
            .fact("expected", expression)
            .fact("actual", actual)
            .into());
    }
}

fn happening(event: &v1::Event) -> Happening<'_> {
    match event.kind() {
        v1::EventKind::Mark => Happening::Mark(&event.text),
        v1::EventKind::Log => Happening::Log(&event.text),
        _ => Happening::Event(&event.name),
    }
}

/// The values of what a condition names. Its events count from the one at `first_event`.
pub async fn state_of(
    player: &Player<'_>,
    condition: &Condition,
    first_event: usize,
) -> Result<String> {
    let variables = read(player.session, &condition.variables).await?;
    let variables =
        variables.iter().map(|variable| format!("{} = {}", variable.name, shown(player, variable)));
    let events = condition.events.iter().map(|name| {
        let times =
            player.played.events[first_event..].iter().filter(|event| event.name == *name).count();
        format!("event({name:?}) = {times}")
    });
    Ok(variables.chain(events).collect::<Vec<_>>().join(", "))
}

async fn read(session: &Session, names: &[String]) -> Result<Vec<v1::Variable>> {
    let mut variables = Vec::new();
    for names in names.chunks(NAMES_AT_ONCE) {
        let read = session.variables(names).await?.variables;
        variables.extend(
            names
                .iter()
                .zip(read)
                .map(|(name, variable)| v1::Variable { name: name.clone(), ..variable }),
        );
    }
    Ok(variables)
}

/// What the editor calls the scene that a variable holds.
fn scene_title<'a>(player: &'a Player, variable: &v1::Variable) -> Option<&'a str> {
    player.case.scenario.game.symbols.scene_title(variable.value_json.trim_matches('"'))
}

fn shown(player: &Player, variable: &v1::Variable) -> String {
    match scene_title(player, variable) {
        Some(title) => format!("{} ({title})", variable.value_json),
        None if variable.type_is_default => {
            format!("{} (one byte, as no type was given)", variable.value_json)
        }
        None => variable.value_json.clone(),
    }
}

pub async fn values(player: &Player<'_>, expected: &[(Place, String, Value)]) -> Result<(), Halt> {
    let names: Vec<_> = expected.iter().map(|(_, name, _)| name.clone()).collect();
    let variables = read(player.session, &names).await?;
    let actual = variable_values(&variables);
    let differs = |((_, name, value), variable): &(&(Place, String, Value), &v1::Variable)| {
        !same(value, &actual[name])
            && scene_title(player, variable).is_none_or(|title| value != title)
    };
    let wrong: Vec<_> = expected.iter().zip(&variables).filter(differs).collect();
    let Some(((place, ..), _)) = wrong.first() else { return Ok(()) };
    let list = |words: Vec<String>| words.join(", ");
    let names = list(wrong.iter().map(|((_, name, _), _)| name.clone()).collect());
    let problem = place.problem(format!(
        "{names} {} not as expected",
        if wrong.len() == 1 { "is" } else { "are" }
    ));
    let expected =
        list(wrong.iter().map(|((_, name, value), _)| format!("{name} = {value}")).collect());
    let actual = list(
        wrong
            .iter()
            .map(|(_, variable)| format!("{} = {}", variable.name, shown(player, variable)))
            .collect(),
    );
    Err(problem.fact("expected", expected).fact("actual", actual).into())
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

pub fn event(played: &Played, place: &Place, expected: &ExpectedEvent) -> Checked<()> {
    check_no_event_lost(played, place)?;
    let named: Vec<_> = played.events.iter().filter(|event| event.name == expected.name).collect();
    let has_data = |event: &&&v1::Event| {
        let data: Map<String, Value> = serde_json::from_str(&event.data_json).unwrap_or_default();
        expected
            .data
            .iter()
            .all(|(key, value)| data.get(key).is_some_and(|actual| same(value, actual)))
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
        seen.extend(
            played
                .events
                .iter()
                .map(|event| event.name.clone())
                .filter(|name| names.len() < 20 && names.insert(name.clone())),
        );
    }
    let problem = place.problem(format!("the event {} did not come as expected", expected.name));
    Err(problem
        .fact("expected", expected)
        .fact("actual", count(found, "time"))
        .fact("seen", seen.join("; ")))
}

fn check_no_event_lost(played: &Played, place: &Place) -> Checked<()> {
    match played.lost_events {
        0 => Ok(()),
        lost => Err(place.problem(format!(
            "events cannot be counted: {lost} were past the cap of a step; play in shorter steps"
        ))),
    }
}

impl fmt::Display for ExpectedEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.data.iter().try_for_each(|(key, value)| write!(f, " {key}={value}"))?;
        self.count.iter().try_for_each(|&times| write!(f, ", {}", count(times, "time")))
    }
}

/// A session's memory as far as it has been fetched. The rest reads zero and is noted, so an
/// expression is computed again until it asks for nothing new.
#[derive(Default)]
struct RemoteMemory {
    pages: HashMap<Location, Vec<u8>>,
    registers: Option<Registers>,
    missing: RefCell<(HashSet<Location>, bool)>,
}

impl RemoteMemory {
    /// False when nothing was missing.
    async fn fetch_missing(&mut self, session: &Session) -> Result<bool> {
        let (pages, needs_registers) = self.missing.take();
        let pages = Vec::from_iter(pages);
        let names: Vec<_> = pages
            .iter()
            .map(|page| format!("{:02X}:{:04X}:u8[{PAGE_BYTES}]", page.bank, page.address))
            .collect();
        let mut read = read(session, &names).await?.into_iter();
        for &page in &pages {
            let bytes =
                read.next().and_then(|variable| serde_json::from_str(&variable.value_json).ok());
            self.pages.insert(page, bytes.unwrap_or_default());
        }
        if needs_registers {
            let view =
                session.inspect(inspect_request::View::Registers(Default::default())).await?.view;
            let r = if let Some(v1::inspect_response::View::Registers(r)) = view {
                r
            } else {
                Default::default()
            };
            let [a, f, b, c, d, e, h, l] =
                [r.a, r.f, r.b, r.c, r.d, r.e, r.h, r.l].map(|byte| byte as u8);
            self.registers =
                Some(Registers { a, f, b, c, d, e, h, l, sp: r.sp as u16, pc: r.pc as u16 });
        }
        Ok(needs_registers || !pages.is_empty())
    }
}

impl Memory for RemoteMemory {
    fn peek(&self, location: Location) -> u8 {
        let within = location.address % PAGE_BYTES;
        let page = canonical(Location { address: location.address - within, ..location });
        if !self.pages.contains_key(&page) {
            self.missing.borrow_mut().0.insert(page);
        }
        self.pages.get(&page).and_then(|bytes| bytes.get(usize::from(within)).copied()).unwrap_or(0)
    }

    /// Only `peek()` asks, and that is refused in an `expect`.
    fn peek_mapped(&self, address: u16) -> u8 {
        self.peek(Location { bank: 0, address })
    }

    fn registers(&self) -> Registers {
        self.missing.borrow_mut().1 |= self.registers.is_none();
        self.registers.unwrap_or_default()
    }
}
