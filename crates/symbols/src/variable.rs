//! A name resolved to a place and a type.

use std::sync::Arc;

use framestep_types::{Location, Registers};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{
    Memory, NameError, Value, hardware,
    layout::{Encoding, Layout, Scalar, read_text, sign_extend},
    memory::offset,
    numbers::integer,
    scenes::Scenes,
};

/// The most numbers that one array or struct may hold and still be read whole.
pub const MAX_VARIABLE_VALUES: usize = 8192;

/// Something that can be read by name. Cheap to clone, and independent of the symbol table.
#[derive(Debug, Clone)]
pub struct Variable {
    name: Arc<str>,
    pub(crate) location: Location,
    pub(crate) layout: Layout,
    pub(crate) default_type: bool,
    pub(crate) scenes: Option<Arc<Scenes>>,
    /// Set for one of the CPU's registers, whose `location` means nothing.
    pub(crate) register: Option<fn(Registers) -> u16>,
    /// See [`Symbols::in_analysis`](crate::Symbols::in_analysis).
    pub(crate) hides_line_breaks: bool,
}

/// A variable's value at one moment, and how it was read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// As it was asked for, less any `:type`.
    pub name: String,
    /// A number, text, array or object; null for `scene` before the first scene.
    pub value: Json,
    #[serde(rename = "type")]
    pub type_name: String,
    /// Neither the symbols nor the user gave a type, so one byte was read.
    pub default_type: bool,
    /// Both readings of a plain integer.
    pub signed: Option<i64>,
    pub unsigned: Option<u64>,
    pub location: Location,
}

impl Reading {
    /// The type of the CPU's registers, which have no location.
    pub const REGISTER: &str = "register";
}

impl Variable {
    pub(crate) fn new(name: &str, location: Location, layout: Option<Layout>) -> Self {
        Self {
            name: name.into(),
            location,
            default_type: layout.is_none(),
            layout: layout.unwrap_or(Layout::Scalar(Scalar::BYTE)),
            scenes: None,
            register: None,
            hides_line_breaks: false,
        }
    }

    pub(crate) fn scalar(name: &str, location: Location, scalar: Scalar) -> Self {
        Self::new(name, location, Some(Layout::Scalar(scalar)))
    }

    pub(crate) fn register(name: &str) -> Option<Self> {
        let read = hardware::cpu_register(name)?;
        // A pair, SP and PC have two letters.
        let scalar = Scalar::new((name.len() - "cpu.".len()) as u8, Encoding::Unsigned);
        let nowhere = Location { bank: 0, address: 0 };
        Some(Self { register: Some(read), ..Self::scalar(name, nowhere, scalar) })
    }

    /// Refuses one of the CPU's registers, for a use that needs an address.
    pub fn in_memory(self) -> Result<Self, NameError> {
        match self.register {
            Some(_) => Err(NameError::new(format!(
                "{} is a register of the CPU: it can be read, but it has no address and cannot be written",
                self.name
            ))),
            None => Ok(self),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn location(&self) -> Location {
        self.location
    }

    /// How many bytes it covers.
    pub fn size(&self) -> usize {
        self.layout.bytes()
    }

    /// Whether it is one number, not a text, array or struct.
    pub fn is_number(&self) -> bool {
        matches!(self.layout, Layout::Scalar(_))
    }

    /// The value alone, as in [`Reading::value`].
    pub fn json(&self, memory: &impl Memory) -> Json {
        match (&self.scenes, &self.layout) {
            (Some(scenes), _) => scenes.current(memory).map_or(Json::Null, |name| (**name).into()),
            (_, &Layout::Text(length)) => self.text(memory, length).into(),
            (_, &Layout::Scalar(scalar)) => scalar.decode(self.raw(scalar, memory)).to_json(),
            (_, layout) => layout.json(memory, self.location),
        }
    }

    /// The value as an expression sees it; arrays and structs have none.
    pub fn value(&self, memory: &impl Memory) -> Option<Value> {
        self.single(memory)
    }

    pub(crate) fn single(&self, memory: &dyn Memory) -> Option<Value> {
        match (&self.scenes, &self.layout) {
            (Some(scenes), _) => {
                Some(Value::Text(scenes.current(memory).cloned().unwrap_or_default()))
            }
            (_, &Layout::Scalar(scalar)) => Some(scalar.decode(self.raw(scalar, memory))),
            (_, &Layout::Text(length)) => Some(Value::Text(self.text(memory, length).into())),
            _ => None,
        }
    }

    fn raw(&self, scalar: Scalar, memory: &dyn Memory) -> u64 {
        match self.register {
            Some(read) => read(memory.registers()).into(),
            None => scalar.raw(memory, self.location),
        }
    }

    fn text(&self, memory: &dyn Memory, length: usize) -> String {
        let text = read_text(memory, self.location, length);
        if self.hides_line_breaks { text.replace(char::is_control, "\u{FFFD}") } else { text }
    }

    fn type_name(&self) -> String {
        match (&self.scenes, self.register) {
            (Some(_), _) => "scene".into(),
            (_, Some(_)) => Reading::REGISTER.into(),
            _ => self.layout.to_string(),
        }
    }

    pub fn read(&self, memory: &impl Memory) -> Reading {
        let both = match self.layout {
            Layout::Scalar(
                scalar @ Scalar { encoding: Encoding::Signed | Encoding::Unsigned, .. },
            ) => {
                let raw = self.raw(scalar, memory);
                Some((sign_extend(raw, scalar.bytes * 8), raw))
            }
            Layout::Scalar(scalar) => match scalar.read(memory, self.location) {
                Value::Int(value @ 0..) => Some((value, value as u64)),
                _ => None,
            },
            _ => None,
        };
        Reading {
            name: self.name.to_string(),
            value: self.json(memory),
            type_name: self.type_name(),
            default_type: self.default_type,
            signed: both.map(|(signed, _)| signed),
            unsigned: both.map(|(_, unsigned)| unsigned),
            location: self.location,
        }
    }

    /// Follows `.member` and `[index]` steps.
    pub(crate) fn descend(mut self, mut path: &str) -> Result<Self, NameError> {
        while !path.is_empty() {
            let end = path.bytes().skip(1).position(|b| b == b'.' || b == b'[');
            let (step, rest) = path.split_at(end.map_or(path.len(), |end| end + 1));
            let (skip, layout) = self.step(step)?;
            if usize::from(self.location.address).saturating_add(skip) > 0xFFFF {
                let message = format!("{}{step} lies past the end of memory", self.name);
                return Err(NameError::new(message));
            }
            self = Self::new(&format!("{}{step}", self.name), offset(self.location, skip), layout);
            path = rest;
        }
        Ok(self)
    }

    fn step(&self, step: &str) -> Result<(usize, Option<Layout>), NameError> {
        let name = &self.name;
        if let Some(member) = step.strip_prefix('.') {
            let Layout::Struct(members) = &self.layout else {
                return Err(NameError::new(format!(
                    "{name} has no member {member:?}: it is not known to be a struct, and only a .cdb file has types"
                )));
            };
            let names = members.fields.iter().map(|field| field.name.as_str());
            let field =
                members.fields.iter().find(|field| field.name == member).ok_or_else(|| {
                    NameError::near(format!("{name} has no member {member:?}"), member, names)
                })?;
            return Ok((field.offset, Some(field.layout.clone())));
        }
        let index = step.strip_prefix('[').and_then(|step| step.strip_suffix(']'));
        let index = index.and_then(|index| u16::try_from(integer(index.trim())?).ok());
        match (index.map(usize::from), &self.layout) {
            (None, _) => {
                Err(NameError::new(format!("{name}{step} needs a plain number as its index")))
            }
            (Some(index), _) if self.default_type => Ok((index, None)),
            (Some(index), Layout::Array(element, length)) if index < *length => {
                Ok((index.saturating_mul(element.bytes()), Some(Layout::clone(element))))
            }
            (_, layout) => {
                Err(NameError::new(format!("{name} has no element {step}: it is a {layout}")))
            }
        }
    }
}
