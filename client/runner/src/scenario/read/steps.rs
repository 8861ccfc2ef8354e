//! Checks each step of a file against its game.

use std::ops::Range;

use framestep_client::v1::{self, plan_act_request::Act};
use framestep_gameboy::NoTiltSensor;
use framestep_media::{Picture, Rect, diff};
use framestep_symbols::{Expression, ExpressionError, NameError, Variable};
use framestep_toolkit::text::{self, list};
use framestep_types::{Buttons, Console, Input, Screen, Tilt};
use serde_json::Value as Json;
use toml::{Spanned, Value};

use super::{
    format::{self, ACTIONS},
    source::Source,
};
use crate::scenario::{
    Place,
    model::{Action, Call, ExpectedEvent, ExpectedValue, Game, Screenshot, Step},
    problem::Checked,
};

const DEFAULT_WAIT_FRAMES: u32 = 1_800;
/// A wait is one step of the daemon's, so these are that step's default limits.
const MAX_WAIT_FRAMES: u32 = 216_000;
const MAX_WAIT_INPUTS: usize = 1_024;
const DEFAULT_ACT_FRAMES: u32 = 3_600;
const MAX_ACT_FRAMES: u32 = 36_000;
const DEFAULT_CALL_FRAMES: u32 = 60;
/// These two are the daemon's limits on a call.
const MAX_CALL_FRAMES: u32 = 3_600;
const MAX_CALL_ITEMS: usize = 256;
const MAX_NAME_BYTES: usize = 100;

pub struct StepReader<'a> {
    pub source: &'a Source,
    pub game: &'a Game,
}

impl StepReader<'_> {
    /// `link` is the second console's game.
    pub fn step(&self, written: &Spanned<format::Step>, link: Option<&Game>) -> Checked<Step> {
        let format::Step { console, partner, .. } = written.get_ref();
        let mut of_a_link =
            console.iter().map(Spanned::span).chain(partner.iter().map(Spanned::span));
        if let Some(span) = of_a_link.next().filter(|_| link.is_none()) {
            return Err(self
                .source
                .place_at(span.start)
                .problem("this needs a second console; add `link`"));
        }
        let console = console.as_ref().map_or(Console::First, |console| *console.get_ref());
        let mut step =
            StepReader { game: console.pick(self.game, link), ..*self }.own_step(written)?;
        if link.is_some() && matches!(step.action, Action::Act { .. }) {
            return Err(step.place.problem(
                "an act is tried on a copy of one console, so a linked scenario has none",
            ));
        }
        if let Some(partner) = partner {
            step.partner = self.inputs(partner)?;
            if let Action::Wait { inputs, .. } = &step.action {
                step.partner = Input::window(&step.partner, 0, Input::total_frames(inputs));
            }
            step.text += &format!(", partner {}", text::inputs(&step.partner));
        }
        step.text += &text::when(console == Console::Second, ", on console 2");
        Ok(Step { console, ..step })
    }

    fn own_step(&self, written: &Spanned<format::Step>) -> Checked<Step> {
        let step = written.get_ref();
        let (key, place) = self.action_key(written)?;
        let (action, subject) = if let Some(inputs) = &step.play {
            (Action::Play(self.inputs(inputs)?), inputs.get_ref().clone())
        } else if let Some(condition) = &step.wait {
            let beside = |word, text: &Option<Spanned<String>>| {
                text.as_ref().map(|text| format!(", {word} {text}"))
            };
            let held = beside("holding", &step.hold).or(beside("repeating", &step.repeat));
            (self.wait(condition, step)?, format!("{condition}{}", held.unwrap_or_default()))
        } else if let Some(target) = &step.walk_to {
            (self.act(Act::WalkTo(self.label(target)?), step, &place)?, target.to_string())
        } else if let Some(actor) = &step.talk_to {
            (self.act(Act::TalkTo(self.label(actor)?), step, &place)?, actor.to_string())
        } else if let Some(item) = &step.choose {
            (self.act(Act::Choose(self.label(item)?), step, &place)?, item.to_string())
        } else if is_on(&step.read) {
            (self.act(Act::Read(true), step, &place)?, String::new())
        } else if let Some(expected) = &step.expect {
            (self.expect(expected)?, summary(expected.get_ref()))
        } else if let Some(name) = &step.expect_event {
            let event = self.expected_event(name, step)?;
            let text = event.to_string();
            (Action::ExpectEvent(event), text)
        } else if let Some(name) = &step.screenshot {
            (Action::Screenshot(self.screenshot(name, step)?), name.get_ref().clone())
        } else if let Some(label) = &step.mark {
            (Action::Mark(self.label(label)?), label.get_ref().clone())
        } else if let Some(values) = &step.poke {
            (self.poke(values)?, summary(values.get_ref()))
        } else if let Some(time) = &step.advance_clock {
            (Action::AdvanceClock(self.seconds(time)?), summary(time.get_ref()))
        } else if let Some(tilt) = &step.tilt {
            (self.tilt(tilt)?, format!("{:?}", tilt.get_ref()))
        } else if let Some(routine) = &step.call {
            let given =
                step.given.as_ref().map(|given| format!(" with {}", summary(given.get_ref())));
            (self.call(routine, step)?, format!("{routine}{}", given.unwrap_or_default()))
        } else if is_on(&step.reboot) {
            (Action::Reboot, String::new())
        } else {
            return Err(place.problem(format!("write {key} = true, or leave the step out")));
        };
        let text =
            std::iter::once(key).chain(subject.split_whitespace()).collect::<Vec<_>>().join(" ");
        Ok(Step { place, text, action, console: Console::First, partner: Vec::new() })
    }

    /// The one key that says what the step does.
    fn action_key(&self, written: &Spanned<format::Step>) -> Checked<(&'static str, Place)> {
        macro_rules! given {
            ($($key:ident)+) => { [$(written.get_ref().$key.as_ref().map(|value| (value.span().start, stringify!($key)))),+] };
        }
        let given = given!(play partner walk_to talk_to read choose wait hold repeat within expect expect_event data count screenshot masks tolerance mark poke reboot advance_clock tilt call given stack returns max_cycles interrupts);
        let mut given: Vec<_> = given.into_iter().flatten().collect();
        given.sort_unstable();
        let action = |&(at, key): &(usize, &str)| {
            Some((at, ACTIONS.into_iter().find(|(action, _)| *action == key)?))
        };
        let Some((at, (action, options))) = given.iter().find_map(action) else {
            let actions = ACTIONS.map(|(action, _)| action).join(", ");
            return Err(self.source.problem(written, format!("a step needs one of {actions}")));
        };
        let Some(&(stray_at, stray)) =
            given.iter().find(|(_, key)| *key != action && !options.contains(key))
        else {
            return Ok((action, self.source.place_at(at)));
        };
        Err(self.source.place_at(stray_at).problem(
            match ACTIONS.iter().find(|(_, options)| options.contains(&stray)) {
                Some((owner, _)) => format!("`{stray}` goes with `{owner}`, not with `{action}`"),
                None => format!(
                    "a step does one thing; give `{stray}` a step of its own after `{action}`"
                ),
            },
        ))
    }

    fn inputs(&self, written: &Spanned<String>) -> Checked<Vec<Input>> {
        let parse = |word: &str| {
            word.parse().map_err(|error| self.source.place_of(written.span(), word).problem(error))
        };
        match written.get_ref().split_whitespace().map(parse).collect::<Checked<Vec<Input>>>()? {
            inputs if inputs.is_empty() => Err(self
                .source
                .problem(written, "write inputs as BUTTONS:FRAMES, such as start:8 none:60")),
            inputs => Ok(inputs),
        }
    }

    fn within(&self, step: &format::Step, action: &str, default: u32, most: u32) -> Checked<u32> {
        match &step.within {
            Some(within) if !(1..=most).contains(within.get_ref()) => {
                Err(self.source.problem(within, format!("a {action} may last 1 to {most} frames")))
            }
            within => Ok(within.as_ref().map_or(default, |within| *within.get_ref())),
        }
    }

    fn act(&self, act: Act, step: &format::Step, place: &Place) -> Checked<Action> {
        let symbols = &self.game.symbols;
        if symbols.overlay().is_none() || symbols.stage().is_none() {
            return Err(place.problem("this step needs the .noi file of a GB Studio 3 or 4 build"));
        }
        let within = self.within(step, "step", DEFAULT_ACT_FRAMES, MAX_ACT_FRAMES)?;
        Ok(Action::Act { act, within })
    }

    fn wait(&self, condition: &Spanned<String>, step: &format::Step) -> Checked<Action> {
        let frames = self.within(step, "wait", DEFAULT_WAIT_FRAMES, MAX_WAIT_FRAMES)?;
        let inputs = match (&step.hold, &step.repeat) {
            (Some(_), Some(repeat)) => {
                return Err(self.source.problem(repeat, "give `hold` or `repeat`, not both"));
            }
            (None, Some(repeat)) => {
                let round = self.inputs(repeat)?;
                let most: Vec<_> = round.into_iter().cycle().take(MAX_WAIT_INPUTS).collect();
                let lasts = Input::total_frames(&most);
                if lasts < frames.into() {
                    let message = format!(
                        "a wait may play {MAX_WAIT_INPUTS} inputs; set within = {lasts} or less, or lengthen them"
                    );
                    return Err(self.source.problem(repeat, message));
                }
                Input::window(&most, 0, frames.into())
            }
            (Some(hold), None) => {
                let buttons =
                    hold.get_ref().parse().map_err(|error| self.source.problem(hold, error))?;
                vec![Input { buttons, frames }]
            }
            (None, None) => vec![Input { buttons: Buttons::default(), frames }],
        };
        Ok(Action::Wait {
            condition: self.condition(condition.get_ref(), condition.span())?,
            inputs,
        })
    }

    fn condition(&self, text: &str, span: Range<usize>) -> Checked<Expression> {
        let expression = Expression::parse(text, &self.game.symbols).map_err(|error| {
            self.source
                .place_in(span.clone(), text, error.span.start)
                .problem(without_excerpt(error))
        })?;
        if let Some(quoted) = expression.quoted_condition() {
            let message =
                format!("{quoted:?} is text, so it checks nothing; leave out the inner quotes");
            return Err(self.source.place_of(span, quoted).problem(message));
        }
        Ok(expression)
    }

    fn expect(&self, written: &Spanned<Value>) -> Checked<Action> {
        let Value::String(text) = written.get_ref() else {
            let advice =
                "write a condition such as \"lives > 0\", or a table such as { lives = 3 }";
            return self.expected_values(written, advice).map(Action::ExpectValues);
        };
        let condition = self.condition(text, written.span())?;
        if let Some(span) = condition.frame_function() {
            let place = self.source.place_in(written.span(), text, span.start);
            let name = &text[span];
            let message = format!(
                "{name}() needs running frames, and `expect` runs none; use it in a `wait`"
            );
            return Err(place.problem(message));
        }
        Ok(Action::Expect(condition))
    }

    fn expected_values(
        &self,
        written: &Spanned<Value>,
        advice: &str,
    ) -> Checked<Vec<ExpectedValue>> {
        let check = |(place, name, variable, value): (Place, String, Variable, &Value)| {
            self.check_comparable(&place, &name, &variable, value)?;
            Ok((place, name, to_json(value)))
        };
        self.assignments(written, advice)?.into_iter().map(check).collect()
    }

    fn check_comparable(
        &self,
        place: &Place,
        name: &str,
        variable: &Variable,
        value: &Value,
    ) -> Checked<()> {
        match value {
            Value::String(scene) if name == "scene" && self.game.symbols.is_gb_studio() => {
                let quote = if scene.contains('"') { '\'' } else { '"' };
                let text = format!("scene == {quote}{scene}{quote}");
                let parsed = Expression::parse(&text, &self.game.symbols);
                parsed.map(drop).map_err(|error| place.problem(without_excerpt(error)))
            }
            Value::Integer(_) | Value::Float(_) | Value::Boolean(_) if variable.is_number() => {
                Ok(())
            }
            Value::String(_) | Value::Array(_) if !variable.is_number() => Ok(()),
            _ if variable.is_number() => Err(place.problem(format!(
                "{name} is a number; write one without quotes, such as 31 or 0x1F"
            ))),
            _ => Err(place.problem(format!(
                "{name} is not a number; give it text, a list, or a table of its members"
            ))),
        }
    }

    fn poke(&self, written: &Spanned<Value>) -> Checked<Action> {
        let check = |(place, name, variable, value): (Place, String, Variable, &Value)| {
            Ok((name, self.assignable(&place, &variable, value)?))
        };
        let values = self.assignments(written, "write a table such as { lives = 9 }")?;
        values.into_iter().map(check).collect::<Checked<_>>().map(Action::Poke)
    }

    /// A value that fits its variable, as the daemon takes it.
    fn assignable(&self, place: &Place, variable: &Variable, value: &Value) -> Checked<String> {
        let text = match value {
            Value::String(text) => text.clone(),
            Value::Boolean(on) => u8::from(*on).to_string(),
            other => other.to_string(),
        };
        self.game.symbols.assign(variable, &text).map_err(|error| place.problem(error))?;
        Ok(text)
    }

    fn call(&self, routine: &Spanned<String>, step: &format::Step) -> Checked<Action> {
        let name = routine.get_ref();
        self.game.symbols.location(name).map_err(|error| self.source.problem(routine, error))?;
        let mut request = v1::CallRoutineRequest {
            routine: name.clone(),
            interrupts: is_on(&step.interrupts),
            max_frames: self.within(step, "call", DEFAULT_CALL_FRAMES, MAX_CALL_FRAMES)?,
            ..Default::default()
        };
        if let Some(stack) = &step.stack {
            self.check_call_items(stack, stack.get_ref().len(), "bytes on the stack")?;
            request.stack = stack.get_ref().clone().into();
        }
        let advice = "write a table such as { cpu.a = 5, score = 10 }";
        if let Some(given) = &step.given {
            for (place, target, variable, value) in self.assignments(given, advice)? {
                if let Some(register) = target.strip_prefix("cpu.") {
                    let register = register.to_ascii_lowercase();
                    let value = self.register_value(&place, &register, value)?;
                    request.registers.insert(register, value.to_string());
                } else {
                    let value = self.assignable(&place, &variable, value)?;
                    let content = Some(v1::assignment::Content::Value(value));
                    request.assignments.push(v1::Assignment { target, content });
                }
            }
            self.check_call_items(given, request.assignments.len(), "variables")?;
        }
        let mut returns = Vec::new();
        if let Some(written) = &step.returns {
            returns = self.expected_values(written, advice)?;
            self.check_call_items(written, returns.len(), "variables")?;
        }
        request.variables = returns.iter().map(|(_, name, _)| name.clone()).collect();
        let limit = |most: &Spanned<u32>| (self.source.place(most), u64::from(*most.get_ref()));
        let max_cycles = step.max_cycles.as_ref().map(limit);
        Ok(Action::Call(Box::new(Call { request, returns, max_cycles })))
    }

    fn check_call_items<T>(&self, written: &Spanned<T>, count: usize, what: &str) -> Checked<()> {
        let message = format!("a call may have {MAX_CALL_ITEMS} {what} at most");
        if count > MAX_CALL_ITEMS { Err(self.source.problem(written, message)) } else { Ok(()) }
    }

    /// A number, signed or not, or a symbol whose address is meant.
    fn register_value(&self, place: &Place, register: &str, value: &Value) -> Checked<i64> {
        if register == "pc" {
            return Err(place.problem("`call` says where the CPU starts; leave cpu.pc out"));
        }
        let number = match value {
            Value::Integer(number) => *number,
            Value::Boolean(on) => i64::from(*on),
            Value::String(symbol) => self
                .game
                .symbols
                .location(symbol)
                .map_err(|error| place.problem(error))?
                .address
                .into(),
            _ => return Err(place.problem("give a register a number, or a symbol for its address")),
        };
        // A pair's name has two letters.
        let values = 1 << (8 * register.len());
        if !(-values / 2..values).contains(&number) {
            return Err(place.problem(format!("{number} does not fit in cpu.{register}")));
        }
        Ok(number.rem_euclid(values))
    }

    fn assignments<'v>(
        &self,
        written: &'v Spanned<Value>,
        advice: &str,
    ) -> Checked<Vec<(Place, String, Variable, &'v Value)>> {
        if written.get_ref().as_table().is_none_or(|table| table.is_empty()) {
            return Err(self.source.problem(written, advice));
        }
        let resolve = |(name, value): (String, &'v Value)| {
            let place = self.source.place_of(written.span(), &name);
            let variable =
                self.game.symbols.variable(&name).map_err(|error| place.problem(error))?;
            Ok((place, name, variable, value))
        };
        leaves("", written.get_ref()).into_iter().map(resolve).collect()
    }

    fn expected_event(
        &self,
        name: &Spanned<String>,
        step: &format::Step,
    ) -> Checked<ExpectedEvent> {
        let data = step.data.iter().flat_map(Spanned::get_ref);
        let data = data.map(|(key, value)| (key.clone(), to_json(value)));
        let count = step.count.as_ref().map(|count| (*count.get_ref()).into());
        Ok(ExpectedEvent {
            name: self.label(name)?.trim_start_matches('@').into(),
            data: data.collect(),
            count,
        })
    }

    fn label(&self, written: &Spanned<String>) -> Checked<String> {
        match written.get_ref().len() {
            1..=256 => Ok(written.get_ref().clone()),
            _ => Err(self.source.problem(written, "a name is 1 to 256 bytes long")),
        }
    }

    fn screenshot(&self, written: &Spanned<String>, step: &format::Step) -> Checked<Screenshot> {
        let name = written.get_ref();
        if !(1..=MAX_NAME_BYTES).contains(&name.len())
            || !name.chars().all(|c| c.is_alphanumeric() || " _-".contains(c))
        {
            let message = format!(
                "give a name of up to {MAX_NAME_BYTES} letters, digits, spaces, - and _, with no folder or .png"
            );
            return Err(self.source.problem(written, message));
        }
        let (width, height) = (Screen::WIDTH as u32, Screen::HEIGHT as u32);
        let rectangle = |mask: &Spanned<Vec<u32>>| match mask.get_ref()[..] {
            [x, y, w @ (1..), h @ (1..)]
                if x.saturating_add(w) <= width && y.saturating_add(h) <= height =>
            {
                Ok(Rect { x, y, width: w, height: h })
            }
            _ => Err(self.source.problem(
                mask,
                format!("a mask is [x, y, width, height], within the {width}x{height} screen"),
            )),
        };
        let masks: Vec<_> =
            step.masks.iter().flat_map(Spanned::get_ref).map(rectangle).collect::<Checked<_>>()?;
        let tolerance = step.tolerance.as_ref().map_or(0, |pixels| (*pixels.get_ref()).into());
        let opposites = || [[0; 3], [0xFF; 3]].map(|colour| Picture::filled(width, height, colour));
        if (tolerance > 0 || !masks.is_empty()) && {
            let [black, white] = opposites();
            diff(&black, &white, &masks).pixels <= tolerance
        } {
            return Err(self
                .source
                .problem(written, "with these masks and this tolerance, any picture would pass"));
        }
        Ok(Screenshot { name: name.clone(), masks, tolerance })
    }

    fn tilt(&self, written: &Spanned<[f64; 2]>) -> Checked<Action> {
        if !self.game.cartridge.has_tilt_sensor() {
            return Err(self.source.problem(written, NoTiltSensor.to_string()));
        }
        let tilt = Tilt::from_gravities(*written.get_ref());
        let tilt = tilt.map_err(|error| self.source.problem(written, error.to_string()))?;
        Ok(Action::Tilt(tilt.gravities()))
    }

    /// A reading of the cartridge's clock.
    pub fn seconds(&self, written: &Spanned<Value>) -> Checked<u64> {
        if !self.game.cartridge.info().has_clock {
            return Err(self.source.problem(written, "this cartridge has no clock"));
        }
        let seconds = match written.get_ref() {
            &Value::Integer(seconds) => seconds.try_into().ok(),
            Value::String(text) => humantime::parse_duration(text)
                .ok()
                .filter(|time| time.subsec_nanos() == 0)
                .map(|time| time.as_secs()),
            _ => None,
        };
        seconds.ok_or_else(|| {
            self.source.problem(written, "write whole seconds, or a duration such as \"3d 4h 5m\"")
        })
    }
}

fn is_on(flag: &Option<Spanned<bool>>) -> bool {
    flag.as_ref().is_some_and(|on| *on.get_ref())
}

/// A problem quotes its own line, so the error need not quote the expression.
fn without_excerpt(error: ExpressionError) -> NameError {
    NameError { message: error.message, nearest: error.nearest }
}

/// TOML reads `player.x = 1` as a table in a table; a variable's name has the dots.
fn leaves<'v>(name: &str, value: &'v Value) -> Vec<(String, &'v Value)> {
    let dot = if name.is_empty() { "" } else { "." };
    match value.as_table().filter(|table| !table.is_empty()) {
        Some(table) => table
            .iter()
            .flat_map(|(key, value)| leaves(&format!("{name}{dot}{key}"), value))
            .collect(),
        None => vec![(name.into(), value)],
    }
}

fn to_json(value: &Value) -> Json {
    serde_json::to_value(value).unwrap_or_default()
}

fn summary(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Table(_) => {
            list(leaves("", value).iter().map(|(name, value)| format!("{name} = {value}")))
        }
        other => other.to_string(),
    }
}
