//! The part of a controller's state that commands decide.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Difference, profile::Profile, records::Members};

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Controls {
    pub buttons: BTreeMap<String, bool>,
    pub analog_buttons: BTreeMap<String, f64>,
    /// Logs as written today have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triggers: Option<BTreeMap<String, f64>>,
    pub sticks: Sticks,
    pub dpad: Dpad,
    pub touchpad: Touchpad,
    pub motion: Motion,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sticks {
    pub left: Stick,
    pub right: Stick,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stick {
    pub x: f64,
    pub y: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dpad {
    pub up: bool,
    pub down: bool,
    pub left: bool,
    pub right: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Touchpad {
    pub pressed: bool,
    pub contacts: Vec<Contact>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contact {
    pub id: f64,
    pub x: f64,
    pub y: f64,
    pub active: bool,
    pub pressure: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Motion {
    pub acceleration: Vector,
    pub gyroscope: Vector,
    pub orientation: Vector,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vector {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

impl Controls {
    pub fn initial(profile: &Profile) -> Self {
        Self {
            buttons: profile.buttons().map(|name| (name.into(), false)).collect(),
            analog_buttons: profile.triggers.iter().map(|&name| (name.into(), 0.0)).collect(),
            ..Self::default()
        }
    }

    /// Reads a state, which must have every control of its profile.
    pub fn read(state: &Members<'_>, profile: &Profile) -> Result<Self, String> {
        let controls = Self {
            buttons: state.required("buttons")?,
            analog_buttons: state.required("analogButtons")?,
            triggers: state.optional("triggers")?,
            sticks: state.required("sticks")?,
            dpad: state.required("dpad")?,
            touchpad: state.required("touchpad")?,
            motion: state.required("motion")?,
        };
        if let Some(name) = profile.buttons().find(|&name| !controls.buttons.contains_key(name)) {
            return Err(state.missing(&format!("buttons.{name}")));
        }
        match profile.triggers.iter().find(|&&name| !controls.analog_buttons.contains_key(name)) {
            Some(name) => Err(state.missing(&format!("analogButtons.{name}"))),
            None => Ok(controls),
        }
    }

    /// Sets a button, its flag if it is a direction, and its analog value if one is given.
    pub fn set(&mut self, profile: &Profile, name: &str, pressed: bool, analog: Option<f64>) {
        self.buttons.insert(name.into(), pressed);
        match name {
            "DPAD_UP" => self.dpad.up = pressed,
            "DPAD_DOWN" => self.dpad.down = pressed,
            "DPAD_LEFT" => self.dpad.left = pressed,
            "DPAD_RIGHT" => self.dpad.right = pressed,
            _ => {}
        }
        let Some(value) = analog else { return };
        self.analog_buttons.insert(name.into(), value);
        if let Some(triggers) = self.triggers.as_mut().filter(|_| profile.triggers.contains(&name))
        {
            triggers.insert(name.into(), value);
        }
    }

    /// Releases everything. No key is ever removed.
    pub fn neutral(&mut self) {
        self.buttons.values_mut().for_each(|pressed| *pressed = false);
        let triggers = self.triggers.iter_mut().flat_map(BTreeMap::values_mut);
        self.analog_buttons.values_mut().chain(triggers).for_each(|value| *value = 0.0);
        (self.sticks, self.dpad, self.touchpad, self.motion) = Default::default();
    }

    /// Every path at which `recorded` is not as these controls.
    pub fn differences(mut self, recorded: &Self) -> Vec<Difference> {
        self.triggers = recorded.triggers.as_ref().map(|recorded| {
            // With no map of our own, the analog values say what the recorded one should hold.
            let analog = |name: &String| Some((name.clone(), *self.analog_buttons.get(name)?));
            self.triggers.take().unwrap_or_else(|| recorded.keys().filter_map(analog).collect())
        });
        let mut found = Vec::new();
        if self != *recorded {
            compare("", &self.to_json(), &recorded.to_json(), &mut found);
        }
        found
    }

    /// Whole numbers are written without a fraction, as JavaScript does.
    pub fn to_json(&self) -> Value {
        fn tidy(value: &mut Value) {
            match value {
                Value::Object(members) => members.values_mut().for_each(tidy),
                Value::Array(items) => items.iter_mut().for_each(tidy),
                _ => {
                    if let Some(whole) =
                        value.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < 1e15)
                    {
                        *value = json!(whole as i64);
                    }
                }
            }
        }
        let mut value = json!(self);
        tidy(&mut value);
        value
    }
}

/// What one side lacks is `null`.
fn compare(path: &str, expected: &Value, actual: &Value, found: &mut Vec<Difference>) {
    match (expected, actual) {
        (Value::Object(ours), Value::Object(theirs)) => {
            let dot = if path.is_empty() { "" } else { "." };
            let only_theirs = theirs.keys().filter(|k| !ours.contains_key(*k));
            for name in ours.keys().chain(only_theirs) {
                compare(&format!("{path}{dot}{name}"), &expected[name], &actual[name], found);
            }
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            for index in 0..ours.len().max(theirs.len()) {
                compare(&format!("{path}[{index}]"), &expected[index], &actual[index], found);
            }
        }
        _ if expected == actual => {}
        _ => found.push(Difference {
            path: path.into(),
            expected: expected.clone(),
            actual: actual.clone(),
        }),
    }
}
