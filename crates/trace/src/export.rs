use std::io::{self, BufWriter, Write};

use framestep_types::{Buttons, Digest, game_seconds};
use serde_json::{Value, json};

use crate::{Route, RouteStep, controls::Controls, profile::GAME_BOY, records::Object};

const CONTROLLER: &str = "player-1";

/// Writes a route as an `events.jsonl` in the `gameboy` profile, which verifies and which
/// [`read_route`](crate::read_route) reads back exactly. Timestamps are game time since frame 0.
pub fn export(route: &Route, output: impl Write) -> io::Result<()> {
    let mut exporter = Exporter::new(route.start_frame, output)?;
    route.steps.iter().try_for_each(|step| exporter.add(step))?;
    exporter.finish()
}

/// [`export`] a step at a time, for a route that is too long to hold.
pub struct Exporter<W: Write> {
    output: BufWriter<W>,
    frame: u64,
    held: Buttons,
}

impl<W: Write> Exporter<W> {
    pub fn new(start_frame: u64, output: W) -> io::Result<Self> {
        let mut log =
            Self { output: BufWriter::new(output), frame: start_frame, held: Buttons::NONE };
        log.write("state", json!({ "controllerId": CONTROLLER, "state": log.state() }))?;
        Ok(log)
    }

    pub fn add(&mut self, step: &RouteStep) -> io::Result<()> {
        let (input, screen_digest) = match *step {
            RouteStep::Mark(ref label) => {
                return self.write("annotation", json!({ "label": label }));
            }
            RouteStep::Input { input, screen_digest } => (input, screen_digest),
        };
        if input.buttons != self.held {
            let changed = Buttons::from_bits(input.buttons.bits() ^ self.held.bits());
            let buttons: Object = GAME_BOY
                .game_boy_buttons()
                .filter(|&(_, button)| changed.contains(button))
                .map(|(name, button)| (name.into(), input.buttons.contains(button).into()))
                .collect();
            let command = json!({ "type": "setState", "state": { "buttons": buttons } });
            self.command(command, input.buttons, None)?;
        }
        let began = self.milliseconds();
        self.frame += u64::from(input.frames);
        let wait = json!({ "type": "wait", "ms": self.milliseconds() - began });
        self.command(wait, input.buttons, screen_digest)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.command(json!({ "type": "neutral" }), Buttons::NONE, None)?;
        self.output.flush()
    }

    fn milliseconds(&self) -> u64 {
        (game_seconds(self.frame) * 1000.0).round() as u64
    }

    fn state(&self) -> Value {
        let mut controls = Controls::initial(&GAME_BOY);
        for (name, button) in GAME_BOY.game_boy_buttons() {
            controls.set(&GAME_BOY, name, self.held.contains(button), None);
        }
        let identity = json!({ "id": CONTROLLER, "profile": GAME_BOY.name, "connected": true });
        joined([identity, controls.to_json(), json!({ "updatedAt": self.milliseconds() })])
    }

    /// Writes a command that leaves `held` down.
    fn command(&mut self, command: Value, held: Buttons, screen: Option<Digest>) -> io::Result<()> {
        let mut record = json!({ "controllerId": CONTROLLER, "profile": GAME_BOY.name });
        record["command"] = command;
        record["stateBefore"] = self.state();
        self.held = held;
        record["stateAfter"] = self.state();
        if let Some(digest) = screen {
            record["screenDigest"] = json!(digest);
        }
        self.write("command", record)
    }

    fn write(&mut self, kind: &str, fields: Value) -> io::Result<()> {
        let head = json!({ "type": kind, "timestamp": self.milliseconds(), "frame": self.frame });
        serde_json::to_writer(&mut self.output, &joined([head, fields]))?;
        self.output.write_all(b"\n")
    }
}

fn joined(objects: impl IntoIterator<Item = Value>) -> Value {
    let members = objects.into_iter().flat_map(|value| match value {
        Value::Object(members) => members,
        _ => Object::new(),
    });
    Value::Object(members.collect())
}
