//! Watches with their names resolved.

use framestep_symbols::{Expression, Symbols, Variable};
use framestep_types::Location;
use serde_json::{Map, Value as Json};

use crate::{ConfigError, Event, MachineMemory, Source, Trigger, WatchSpec};

const MAX_NAME_BYTES: usize = 64;
const MAX_CAPTURES: usize = 16;
/// A whole tile map of 32 by 32.
const MAX_WATCHED_BYTES: usize = 1024;

#[derive(Debug)]
enum Capture {
    Variable(Variable),
    /// Registers, and whatever else is computed.
    Expression(Expression),
}

#[derive(Debug)]
pub(crate) enum Target {
    Variable(Variable),
    Code(Location),
    Dialogue,
}

#[derive(Debug)]
pub(crate) struct Watch {
    pub name: String,
    pub target: Target,
    captures: Vec<Capture>,
}

impl Watch {
    pub fn resolve(spec: &WatchSpec, symbols: &Symbols) -> Result<Self, ConfigError> {
        let refuse =
            |cause: String| ConfigError::new(format_args!("watch {:.64}", spec.name), cause);
        if !(1..=MAX_NAME_BYTES).contains(&spec.name.len()) || spec.name.contains(char::is_control)
        {
            return Err(refuse(format!(
                "its name must be 1 to {MAX_NAME_BYTES} bytes of plain text"
            )));
        }
        if spec.capture.len() > MAX_CAPTURES {
            return Err(refuse(format!("it may capture {MAX_CAPTURES} values at most")));
        }
        let target = match &spec.trigger {
            Trigger::Changes(name) if name == WatchSpec::DIALOGUE => {
                let needs = || refuse("dialogue needs the .noi file of a GB Studio build".into());
                Ok(symbols.overlay().map(|_| Target::Dialogue).ok_or_else(needs)?)
            }
            Trigger::Changes(name) => symbols.variable(name).map(Target::Variable),
            Trigger::Reaches(name) => symbols.location(name).map(Target::Code),
        };
        let target = target.map_err(|error| refuse(error.to_string()))?;
        let capture = |text: &String| match symbols.variable(text) {
            Ok(variable) => Ok(Capture::Variable(variable)),
            Err(error) => match Expression::parse(text, symbols) {
                Ok(expression) if text.len() <= MAX_NAME_BYTES => {
                    Ok(Capture::Expression(expression))
                }
                _ => Err(refuse(error.to_string())),
            },
        };
        let captures: Vec<_> = spec.capture.iter().map(capture).collect::<Result<_, _>>()?;
        let captured =
            captures.iter().map(|it| if let Capture::Variable(it) = it { it.size() } else { 0 });
        let watched = if let Target::Variable(variable) = &target { variable.size() } else { 0 };
        if watched + captured.sum::<usize>() > MAX_WATCHED_BYTES {
            return Err(refuse(format!(
                "it may watch and capture {MAX_WATCHED_BYTES} bytes at most"
            )));
        }
        Ok(Self { name: spec.name.clone(), target, captures })
    }

    /// Its event, with the captured values after those of `data`.
    pub fn event(&self, frame: u64, memory: &MachineMemory, mut data: Map<String, Json>) -> Event {
        data.extend(self.captures.iter().map(|capture| match capture {
            Capture::Variable(variable) => (variable.name().into(), variable.json(memory)),
            Capture::Expression(it) => (it.text().into(), it.begin(memory, None).value().to_json()),
        }));
        Event::named(frame, Source::Watch, &self.name, data)
    }
}
