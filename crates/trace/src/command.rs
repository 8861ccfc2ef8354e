//! Each command's immediate transition. Durations are never waited for: a release is its own event.

use serde::Deserialize;

use crate::{
    controls::{Contact, Controls, Stick, Touchpad},
    profile::{DPAD, Profile},
    records::Members,
};

type Result<T = ()> = std::result::Result<T, String>;

#[derive(Deserialize)]
#[serde(expecting = "a contact")]
struct GivenContact {
    id: Option<f64>,
    x: f64,
    y: f64,
    active: Option<bool>,
    pressure: Option<f64>,
}

/// Applies a command, or says why its effect is not known. After an error `controls` means nothing.
pub(crate) fn apply(command: &Members<'_>, profile: &Profile, controls: &mut Controls) -> Result {
    let mut controller = Controller { profile, controls };
    let kind: &str = command.required("type")?;
    command.optional::<f64>("durationMs")?;
    match kind {
        "press" => {
            controller.button(command.required("button")?, true, command.optional("pressure")?)
        }
        "release" => controller.button(command.required("button")?, false, None),
        "setButton" => controller.button_from(command.required("button")?, command),
        "stick" | "setStick" => controller.stick(command.required("stick")?, command),
        "trigger" | "setTrigger" => {
            controller.trigger(command.required("trigger")?, command.required("value")?)
        }
        "dpad" => controller.dpad(command.required("direction")?, false),
        "setDpad" => controller.dpad(command.required("direction")?, true),
        "touchpad" => {
            controller.controls.touchpad = Touchpad::default();
            controller.touchpad(command)
        }
        "motion" => controller.motion(command),
        "setState" => controller.patch(&command.object("state")?),
        "setStatus" => command.object("status").map(drop),
        "wait" => command.required::<f64>("ms").map(drop),
        "neutral" => {
            controller.controls.neutral();
            Ok(())
        }
        "combo" | "sequence" => {
            Err(format!("unsupported command \"{kind}\": a log holds its parts, never the whole"))
        }
        _ => Err(format!("unsupported command \"{kind:.60}\"")),
    }
}

fn unit(value: f64) -> f64 {
    value.clamp(0.0, 1.0)
}

struct Controller<'a> {
    profile: &'a Profile,
    controls: &'a mut Controls,
}

impl Controller<'_> {
    fn button(&mut self, name: &str, pressed: bool, pressure: Option<f64>) -> Result {
        let name = self.profile.button(name)?;
        let analog = if pressed {
            pressure.map(unit).or(self.profile.triggers.contains(&name).then_some(1.0))
        } else {
            self.controls.analog_buttons.contains_key(name).then_some(0.0)
        };
        self.controls.set(self.profile, name, pressed, analog);
        Ok(())
    }

    fn button_from(&mut self, name: &str, given: &Members<'_>) -> Result {
        self.button(name, given.required("pressed")?, given.optional("pressure")?)
    }

    fn trigger(&mut self, name: &str, value: f64) -> Result {
        let name = self.profile.trigger(name)?;
        self.controls.set(self.profile, name, value > 0.0, Some(unit(value)));
        Ok(())
    }

    fn stick(&mut self, name: &str, axes: &Members<'_>) -> Result {
        let axis = |name| axes.required(name).map(|value: f64| value.clamp(-1.0, 1.0));
        let stick = match name {
            "LEFT" => &mut self.controls.sticks.left,
            "RIGHT" => &mut self.controls.sticks.right,
            _ => {
                return Err(format!("unknown stick \"{name:.60}\"; the sticks are LEFT and RIGHT"));
            }
        };
        *stick = Stick { x: axis("x")?, y: axis("y")? };
        Ok(())
    }

    /// Adds a direction to those held, or replaces them.
    fn dpad(&mut self, direction: &str, replace: bool) -> Result {
        let parts: &[&str] = match direction.split_once('_') {
            Some((vertical @ ("UP" | "DOWN"), horizontal @ ("LEFT" | "RIGHT"))) => {
                &[vertical, horizontal]
            }
            None if matches!(direction, "UP" | "DOWN" | "LEFT" | "RIGHT") => &[direction],
            None if replace && direction == "NEUTRAL" => &[],
            _ => return Err(format!("\"{direction:.60}\" is not a direction for this command")),
        };
        for name in DPAD {
            let pressed = parts.contains(&&name["DPAD_".len()..]);
            if pressed || replace {
                self.controls.set(self.profile, name, pressed, None);
            }
        }
        Ok(())
    }

    /// Replaces the members given.
    fn touchpad(&mut self, given: &Members<'_>) -> Result {
        if !self.profile.touchpad {
            return Err(format!("the {} profile has no touchpad", self.profile.name));
        }
        let touchpad = &mut self.controls.touchpad;
        touchpad.pressed = given.optional("pressed")?.unwrap_or(touchpad.pressed);
        if let Some(contacts) = given.optional::<Vec<GivenContact>>("contacts")? {
            let complete = |(position, contact): (u32, GivenContact)| Contact {
                id: contact.id.unwrap_or(position.into()),
                x: unit(contact.x),
                y: unit(contact.y),
                active: contact.active.unwrap_or(true),
                pressure: contact.pressure.map_or(1.0, unit),
            };
            touchpad.contacts = (0..).zip(contacts).map(complete).collect();
        }
        Ok(())
    }

    fn motion(&mut self, given: &Members<'_>) -> Result {
        if !self.profile.motion {
            return Err(format!("the {} profile has no motion sensors", self.profile.name));
        }
        let motion = &mut self.controls.motion;
        for (name, vector) in [
            ("acceleration", &mut motion.acceleration),
            ("gyroscope", &mut motion.gyroscope),
            ("orientation", &mut motion.orientation),
        ] {
            *vector = given.optional(name)?.unwrap_or(*vector);
        }
        Ok(())
    }

    /// The order matters: later parts override earlier ones.
    fn patch(&mut self, patch: &Members<'_>) -> Result {
        if let Some(buttons) = patch.optional_object("buttons")? {
            buttons.names().try_for_each(|name| match buttons.object(name) {
                Ok(given) => self.button_from(name, &given),
                Err(_) => self.button(name, buttons.required(name)?, None),
            })?;
        }
        if let Some(triggers) = patch.optional_object("triggers")? {
            triggers.names().try_for_each(|name| self.trigger(name, triggers.required(name)?))?;
        }
        if let Some(sticks) = patch.optional_object("sticks")? {
            sticks.names().try_for_each(|name| self.stick(name, &sticks.object(name)?))?;
        }
        patch.optional("dpad")?.map_or(Ok(()), |direction| self.dpad(direction, true))?;
        patch.optional_object("touchpad")?.map_or(Ok(()), |given| self.touchpad(&given))?;
        patch.optional_object("motion")?.map_or(Ok(()), |given| self.motion(&given))?;
        patch.optional_object("status").map(drop)
    }
}
