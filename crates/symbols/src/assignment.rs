//! From a value as users write it to the bytes that a variable takes.

use framestep_types::Location;

use crate::{
    Memory, Symbols, Variable,
    layout::{Encoding, Layout, Scalar},
    memory::offset,
    numbers::integer,
};

/// A value that a variable cannot hold.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot write {value:.40?} to {name}: {cause}")]
pub struct ValueError {
    pub name: String,
    pub value: String,
    pub cause: String,
}

/// A write that is checked and ready. It may cover only some bits of its bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assignment {
    at: Location,
    bytes: Vec<u8>,
    /// For a bit field, the bits of `bytes` that belong to it, the first byte's lowest.
    mask: Option<u64>,
}

impl Assignment {
    pub fn of_bytes(at: Location, bytes: Vec<u8>) -> Self {
        Self { at, bytes, mask: None }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Whole bytes and where they go. The bits around a bit field keep what `memory` has now.
    pub fn over(mut self, memory: &impl Memory) -> (Location, Vec<u8>) {
        if let Some(mask) = self.mask {
            for (index, (byte, mask)) in self.bytes.iter_mut().zip(mask.to_le_bytes()).enumerate() {
                *byte |= memory.peek(offset(self.at, index)) & !mask;
            }
        }
        (self.at, self.bytes)
    }
}

impl Symbols {
    /// What gives a variable this value. A number may also be `true`, `false` or the name of a
    /// constant. An array takes one for each element, separated by commas.
    pub fn assign(&self, variable: &Variable, value: &str) -> Result<Assignment, ValueError> {
        let bytes =
            self.bytes_for(variable, value).map_err(|cause| variable.refusal(value, cause))?;
        let mask = match variable.layout {
            Layout::Scalar(Scalar {
                encoding: Encoding::BitField { first, width, .. },
                bytes: size,
                big_endian,
            }) => {
                let mask: u64 = ((1 << width) - 1) << first;
                Some(if big_endian { mask.swap_bytes() >> (64 - 8 * size) } else { mask })
            }
            // The high halves often make the digits into tiles.
            Layout::Scalar(Scalar { encoding: Encoding::Digits, .. }) => Some(u64::MAX / 0x11),
            _ => None,
        };
        Ok(Assignment { at: variable.location, bytes, mask })
    }

    fn bytes_for(&self, variable: &Variable, value: &str) -> Result<Vec<u8>, String> {
        variable.clone().in_memory().map_err(|error| error.to_string())?;
        match &variable.layout {
            _ if variable.scenes.is_some() => Err("only the game can load a scene".into()),
            Layout::Scalar(scalar) => self.encode_number(*scalar, value).map_err(|cause| {
                if variable.default_type && self.whole_number(value.trim()).is_some() {
                    let name = variable.name();
                    format!("{cause}; with no type known it is one byte, so name one: {name}:u16")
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
                if items.clone().count() != *length {
                    return Err(format!("it takes {length} numbers separated by commas"));
                }
                let bytes: Result<Vec<_>, _> =
                    items.map(|item| self.encode_number(scalar, item)).collect();
                Ok(bytes?.concat())
            }
            layout => Err(format!("it is a {layout}; write its members one at a time")),
        }
    }

    /// A number as users write one, `true`, `false`, or the name of a constant.
    pub fn whole_number(&self, text: &str) -> Option<i64> {
        let truth = || text.parse::<bool>().ok().map(i64::from);
        integer(text).or_else(truth).or_else(|| self.constant(text))
    }

    fn encode_number(&self, scalar: Scalar, text: &str) -> Result<Vec<u8>, String> {
        let text = text.trim();
        let bits = u32::from(scalar.bytes) * 8;
        let within = |low: i128, high: i128| {
            let value = self.whole_number(text).ok_or(
                "write a whole number, such as 300, -2 or $1F, or a constant that the symbol files \
                 give; SDCC leaves a C enum's names out of them",
            )?;
            if (low..=high).contains(&value.into()) {
                Ok(value as u64)
            } else {
                Err(format!("a {scalar} holds {low} to {high}"))
            }
        };
        // Hexadecimal spells the bits, whatever their sign.
        let is_hex = text.starts_with('$') || text.starts_with("0x");
        let of_width = |bits: u32, signed: bool| match signed && !is_hex {
            true => within(-1 << (bits - 1), (1 << (bits - 1)) - 1),
            false => within(0, (1 << bits) - 1),
        };
        let raw = match scalar.encoding {
            Encoding::Unsigned => of_width(bits, false)?,
            Encoding::Signed => of_width(bits, true)?,
            Encoding::Fixed { fraction_bits } => {
                within(0, ((1 << bits) - 1) >> fraction_bits)? << fraction_bits
            }
            Encoding::Bcd => {
                let value = within(0, 100i128.pow(scalar.bytes.into()) - 1)?;
                (0..16).map(|digit| (value / 10u64.pow(digit) % 10) << (4 * digit)).sum()
            }
            Encoding::Digits => {
                let value = within(0, 10i128.pow(scalar.bytes.into()) - 1)?;
                (0..8).map(|digit| (value / 10u64.pow(digit) % 10) << (8 * digit)).sum()
            }
            Encoding::Float => text.parse::<f32>().map_err(|_| "write a number")?.to_bits().into(),
            Encoding::BitField { first, width, signed } => {
                (of_width(width.into(), signed)? & ((1 << width) - 1)) << first
            }
        };
        let mut bytes = raw.to_le_bytes()[..scalar.bytes.into()].to_vec();
        if scalar.big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }
}

impl Variable {
    /// The bytes that would give the variable this value, and where they go. [`Symbols::assign`]
    /// also takes constants and bit fields.
    pub fn encode(&self, value: &str) -> Result<(Location, Vec<u8>), ValueError> {
        match Symbols::default().assign(self, value)? {
            Assignment { at, bytes, mask: None } => Ok((at, bytes)),
            _ => {
                Err(self.refusal(value, "it is part of a byte; write the whole byte as :u8".into()))
            }
        }
    }

    fn refusal(&self, value: &str, cause: String) -> ValueError {
        ValueError { name: self.name().into(), value: value.into(), cause }
    }
}
