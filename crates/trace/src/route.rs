//! A trace as Game Boy inputs.

use std::{collections::BTreeSet, io::BufRead};

use framestep_types::{Buttons, Digest, Input, game_seconds};

use crate::{
    TraceError, command,
    controls::Controls,
    profile::Profile,
    records::{Kind, Members, Record, records},
};

/// The longest route: as long as the longest recording, a hundred hours.
pub const MAX_ROUTE_FRAMES: u64 = 21_600_000;
/// A stretch that the file does not itself end with a `wait` is cut into inputs that a step takes.
const MAX_INPUT_FRAMES: u64 = Input::MAX_FRAMES as u64;
const MAX_IGNORED: usize = 32;
/// The years 2001 to 2096 in seconds. Read as milliseconds, a route would play a thousand times too fast.
const UNIX_SECONDS: std::ops::Range<f64> = 1e9..4e9;

/// Inputs and marks in the order in which they happen.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Route {
    /// The frame at which the first step starts; 0 for a trace without frames.
    pub start_frame: u64,
    pub steps: Vec<RouteStep>,
    /// What the trace used that cannot be played, for people: `button X`, `sticks`. Not exported.
    pub ignored: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RouteStep {
    /// `screen_digest` is that of the picture at the input's end.
    Input {
        input: Input,
        screen_digest: Option<Digest>,
    },
    Mark(String),
}

impl Route {
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.steps.iter().filter_map(|step| match step {
            RouteStep::Input { input, .. } => Some(*input),
            RouteStep::Mark(_) => None,
        })
    }
}

/// Reads the first controller's buttons and the annotations. It does not verify: a command's effect is
/// its `stateAfter`, and is worked out only where that is missing or incomplete.
pub fn read_route(input: impl BufRead) -> Result<Route, TraceError> {
    let mut builder = Builder::default();
    let mut end =
        TraceError { line: 1, event: 1, reason: "the file ends with no command to play".into() };
    for record in records(input) {
        let record = record?;
        builder.add(&record).map_err(|reason| record.error(reason))?;
        (end.line, end.event) = (record.line, record.event);
    }
    builder.finish().ok_or(end)
}

/// Turns `frame` and `timestamp` into frames since the route's start.
#[derive(Default)]
struct Clock {
    now: u64,
    /// A timestamp and the time that it stands for.
    anchor: Option<(f64, u64)>,
    start_frame: Option<u64>,
}

impl Clock {
    fn advance(&mut self, frame: Option<u64>, timestamp: Option<f64>) -> Result<(), String> {
        if let Some(frame) = frame {
            let start = *self.start_frame.get_or_insert(frame.saturating_sub(self.now));
            if frame < start + self.now {
                return Err(format!("frame {frame} comes after frame {}", start + self.now));
            }
            self.now = frame - start;
            self.anchor = timestamp.map(|timestamp| (timestamp, self.now));
        } else if let Some(timestamp) = timestamp {
            if self.anchor.is_none() && UNIX_SECONDS.contains(&timestamp) {
                return Err(format!(
                    "timestamp {timestamp} looks like seconds; a trace has Unix milliseconds"
                ));
            }
            let (then, frames) = *self.anchor.get_or_insert((timestamp, self.now));
            let since = ((timestamp - then) / 1000.0 / game_seconds(1)).round() as u64;
            // A host's clock can be set back, and the order of the lines still holds.
            self.now = self.now.max(frames.saturating_add(since));
        }
        if self.now > MAX_ROUTE_FRAMES {
            return Err(format!("the trace is over the limit of {MAX_ROUTE_FRAMES} frames"));
        }
        Ok(())
    }
}

#[derive(Default)]
struct Builder {
    route: Route,
    clock: Clock,
    controller: Option<(String, Controls)>,
    held: Buttons,
    /// The bits of `held` that no input has shown yet.
    unseen: u8,
    /// The frames that the route's inputs cover. A very short tap can take this past the clock.
    played: u64,
}

impl Builder {
    fn add(&mut self, record: &Record) -> Result<(), String> {
        let (fields, id) = (Members::of(record), record.controller());
        let foreign = self.controller.as_ref().is_some_and(|(first, _)| first != id);
        match record.kind {
            Kind::Other => return Ok(()),
            Kind::State if foreign => return Ok(()),
            Kind::Command if foreign => {
                self.ignore(format!("controller {:?}", format!("{id:.60}")));
                return Ok(());
            }
            _ => {}
        }
        let (frame, timestamp) = (fields.optional("frame")?, fields.optional("timestamp")?);
        if frame.is_some_and(|frame| frame > u64::MAX / 2) {
            return Err("frame is too large".into());
        }
        self.clock.advance(frame, timestamp)?;
        match record.kind {
            Kind::Annotation => {
                self.catch_up(MAX_INPUT_FRAMES);
                self.route.steps.push(RouteStep::Mark(fields.required("label")?));
                Ok(())
            }
            Kind::Command if frame.is_none() && timestamp.is_none() => {
                Err("the command has neither frame nor timestamp".into())
            }
            Kind::Command => self.add_command(id, &fields, frame.is_some()),
            _ => Ok(()),
        }
    }

    fn add_command(
        &mut self,
        id: &str,
        fields: &Members<'_>,
        has_frame: bool,
    ) -> Result<(), String> {
        let profile = Profile::named(fields.required("profile")?)?;
        let command = fields.object("command")?;
        let (_, controls) =
            self.controller.get_or_insert_with(|| (id.into(), Controls::initial(profile)));
        match fields.object("stateAfter").and_then(|state| Controls::read(&state, profile)) {
            Ok(after) => *controls = after,
            Err(_) => command::apply(&command, profile, controls)?,
        }
        let (held, unplayable) = on_game_boy(controls, profile);
        unplayable.into_iter().for_each(|control| self.ignore(control));

        if has_frame && command.required("type") == Ok("wait") {
            self.catch_up(MAX_ROUTE_FRAMES);
        }
        if let Some(digest) = fields.optional("screenDigest")? {
            self.catch_up(MAX_INPUT_FRAMES);
            if let Some(RouteStep::Input { screen_digest, .. }) = self.route.steps.last_mut() {
                *screen_digest = Some(digest);
            }
        }
        if let changed @ 1.. = held.bits() ^ self.held.bits() {
            self.catch_up(MAX_INPUT_FRAMES);
            // A press or release that is undone within its frame still gets one.
            if changed & self.unseen != 0 {
                self.play(1);
            }
            self.unseen |= changed;
            self.held = held;
        }
        Ok(())
    }

    fn catch_up(&mut self, longest_input: u64) {
        while self.played < self.clock.now {
            self.play(longest_input.min(self.clock.now - self.played));
        }
    }

    fn play(&mut self, frames: u64) {
        let input = Input { buttons: self.held, frames: frames as u32 };
        self.route.steps.push(RouteStep::Input { input, screen_digest: None });
        self.played += frames;
        self.unseen = 0;
    }

    fn ignore(&mut self, what: String) {
        if self.route.ignored.len() < MAX_IGNORED {
            self.route.ignored.insert(what);
        }
    }

    fn finish(mut self) -> Option<Route> {
        self.controller.as_ref()?;
        self.catch_up(MAX_INPUT_FRAMES);
        // The last change gets a frame too, unless it is the `neutral` that closes a trace with frames.
        if self.unseen != 0 && !(self.held.is_empty() && self.clock.start_frame.is_some()) {
            self.play(1);
        }
        Some(Route { start_frame: self.clock.start_frame.unwrap_or(0), ..self.route })
    }
}

/// The held buttons, and the controls in use that a Game Boy lacks.
fn on_game_boy(controls: &Controls, profile: &Profile) -> (Buttons, Vec<String>) {
    let (mut held, mut unplayable) = (Buttons::NONE, Vec::new());
    for name in profile.buttons().filter(|&name| controls.buttons.get(name) == Some(&true)) {
        match profile.game_boy_buttons().find(|&(playable, _)| playable == name) {
            Some((_, button)) => held = held.with(button),
            None => unplayable.push(format!("button {name}")),
        }
    }
    let rest = Controls::default();
    let others = [
        ("sticks", controls.sticks != rest.sticks),
        ("touchpad", controls.touchpad != rest.touchpad),
        ("motion", controls.motion != rest.motion),
    ];
    unplayable.extend(others.into_iter().filter(|(_, used)| *used).map(|(name, _)| name.into()));
    (held, unplayable)
}
