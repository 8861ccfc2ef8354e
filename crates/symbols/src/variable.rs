//! A name resolved to a place and a type.

use std::sync::Arc;

use framestep_types::Location;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{
    Memory, NameError, Value,
    layout::{Encoding, Layout, Scalar, read_text, sign_extend},
    memory::{integer, offset},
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

/// A value that a variable cannot hold.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot write {value:.40?} to {name}: {cause}")]
pub struct ValueError {
    pub name: String,
    pub value: String,
    pub cause: String,
}

impl Variable {
    pub(crate) fn new(name: &str, location: Location, layout: Option<Layout>) -> Self {
        Self {
            name: name.into(),
            location,
            default_type: layout.is_none(),
            layout: layout.unwrap_or(Layout::Scalar(Scalar::BYTE)),
            scenes: None,
        }
    }

    pub(crate) fn scalar(name: &str, location: Location, scalar: Scalar) -> Self {
        Self::new(name, location, Some(Layout::Scalar(scalar)))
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
        match &self.scenes {
            Some(scenes) => scenes.current(memory).map_or(Json::Null, |name| (**name).into()),
            None => self.layout.json(memory, self.location),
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
            (_, Layout::Scalar(scalar)) => Some(scalar.read(memory, self.location)),
            (_, Layout::Text(length)) => {
                Some(Value::Text(read_text(memory, self.location, *length).into()))
            }
            _ => None,
        }
    }

    pub fn read(&self, memory: &impl Memory) -> Reading {
        let both = match self.layout {
            Layout::Scalar(
                scalar @ Scalar { encoding: Encoding::Signed | Encoding::Unsigned, .. },
            ) => {
                let raw = scalar.raw(memory, self.location);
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
            type_name: if self.scenes.is_some() { "scene".into() } else { self.layout.to_string() },
            default_type: self.default_type,
            signed: both.map(|(signed, _)| signed),
            unsigned: both.map(|(_, unsigned)| unsigned),
            location: self.location,
        }
    }

    /// The bytes that would give the variable this value, and where they go. An array takes one
    /// number for each element, separated by commas.
    pub fn encode(&self, value: &str) -> Result<(Location, Vec<u8>), ValueError> {
        let bytes = match &self.layout {
            _ if self.scenes.is_some() => Err("only the game can load a scene".into()),
            Layout::Scalar(scalar) => encode_number(*scalar, value).map_err(|cause| {
                let hint =
                    format!("; with no type known it is one byte, so name one: {}:u16", self.name);
                if self.default_type && integer(value.trim()).is_some() {
                    cause + &hint
                } else {
                    cause
                }
            }),
            Layout::Text(length) if value.is_ascii() && value.len() <= *length => {
                Ok(value.bytes().chain(std::iter::repeat(0)).take(*length).collect())
            }
            Layout::Text(length) => Err(format!("it holds {length} ASCII characters at most")),
            Layout::Array(element, length) if let Layout::Scalar(scalar) = **element => {
                let items = value.trim().trim_start_matches('[').trim_end_matches(']').split(',');
                if items.clone().count() == *length {
                    let bytes: Result<Vec<_>, _> =
                        items.map(|item| encode_number(scalar, item)).collect();
                    bytes.map(|bytes| bytes.concat())
                } else {
                    Err(format!("it takes {length} numbers separated by commas"))
                }
            }
            layout => Err(format!("it is a {layout}; write its members one at a time")),
        };
        let refusal =
            |cause| ValueError { name: self.name.to_string(), value: value.into(), cause };
        Ok((self.location, bytes.map_err(refusal)?))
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

fn encode_number(scalar: Scalar, text: &str) -> Result<Vec<u8>, String> {
    let (text, bits) = (text.trim(), u32::from(scalar.bytes) * 8);
    let within = |low: i128, high: i128| {
        let value = integer(text).ok_or("write a whole number, such as 300, -2 or $1F")?;
        if (low..=high).contains(&value.into()) {
            Ok(value as u64)
        } else {
            Err(format!("a {scalar} holds {low} to {high}"))
        }
    };
    let raw = match scalar.encoding {
        Encoding::Unsigned => within(0, (1 << bits) - 1)?,
        // Hexadecimal spells the bits, whatever their sign.
        Encoding::Signed if text.starts_with('$') || text.starts_with("0x") => {
            within(0, (1 << bits) - 1)?
        }
        Encoding::Signed => within(-1 << (bits - 1), (1 << (bits - 1)) - 1)?,
        Encoding::Fixed { fraction_bits } => {
            within(0, ((1 << bits) - 1) >> fraction_bits)? << fraction_bits
        }
        Encoding::Bcd => {
            let value = within(0, 100i128.pow(scalar.bytes.into()) - 1)?;
            (0..16).map(|digit| (value / 10u64.pow(digit) % 10) << (4 * digit)).sum()
        }
        Encoding::Float => text.parse::<f32>().map_err(|_| "write a number")?.to_bits().into(),
        Encoding::BitField { .. } => {
            return Err("it is part of a byte; write the whole byte as :u8".into());
        }
    };
    let mut bytes = raw.to_le_bytes()[..scalar.bytes.into()].to_vec();
    if scalar.big_endian {
        bytes.reverse();
    }
    Ok(bytes)
}
