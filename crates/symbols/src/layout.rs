//! How a value lies in memory.

use std::{fmt, sync::Arc};

use framestep_types::Location;
use serde_json::Value as Json;

use crate::{Memory, NameError, Value, memory::offset};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Unsigned,
    Signed,
    /// Two decimal digits a byte.
    Bcd,
    /// One in the low half of each byte.
    Digits,
    Float,
    /// The whole part of an unsigned fixed-point number.
    Fixed {
        fraction_bits: u8,
    },
    BitField {
        first: u8,
        width: u8,
        signed: bool,
    },
}

/// A number of one to eight bytes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Scalar {
    pub bytes: u8,
    pub encoding: Encoding,
    pub big_endian: bool,
}

impl Scalar {
    pub const BYTE: Self = Self::new(1, Encoding::Unsigned);

    pub const fn new(bytes: u8, encoding: Encoding) -> Self {
        Self { bytes, encoding, big_endian: false }
    }

    fn parse(text: &str) -> Option<Self> {
        let (text, big_endian) = match (text.strip_suffix("be"), text.strip_suffix("le")) {
            (Some(text), _) => (text, Some(true)),
            (_, Some(text)) => (text, Some(false)),
            _ => (text, None),
        };
        let (kind, size) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
        let (bytes, encoding) = match (kind, size.parse().ok()?) {
            ("u", bits @ (8 | 16 | 24 | 32)) => (bits / 8, Encoding::Unsigned),
            ("i" | "s", bits @ (8 | 16 | 24 | 32 | 64)) => (bits / 8, Encoding::Signed),
            ("f", 32) => (4, Encoding::Float),
            ("bcd", bytes @ 1..=8) => (bytes, Encoding::Bcd),
            ("digits", bytes @ 1..=8) => (bytes, Encoding::Digits),
            ("bit", first @ 0..8) => (1, Encoding::BitField { first, width: 1, signed: false }),
            _ => return None,
        };
        let is_decimal = matches!(encoding, Encoding::Bcd | Encoding::Digits);
        Some(Self { bytes, encoding, big_endian: big_endian.unwrap_or(is_decimal) })
    }

    /// The bytes as one unsigned number.
    pub fn raw(self, memory: &dyn Memory, at: Location) -> u64 {
        let bytes = (0..self.bytes.into()).map(|i| memory.peek(offset(at, i)));
        let push = |raw: u64, byte: u8| raw << 8 | u64::from(byte);
        if self.big_endian { bytes.fold(0, push) } else { bytes.rev().fold(0, push) }
    }

    pub fn decode(self, raw: u64) -> Value {
        Value::Int(match self.encoding {
            Encoding::Unsigned => raw as i64,
            Encoding::Signed => sign_extend(raw, self.bytes * 8),
            Encoding::Bcd => {
                (0..16).rev().fold(0, |sum, i| sum * 10 + (raw >> (4 * i) & 15) as i64)
            }
            Encoding::Digits => {
                raw.to_be_bytes().iter().fold(0, |sum, byte| sum * 10 + i64::from(byte & 15))
            }
            Encoding::Float => return Value::float(f32::from_bits(raw as u32).into()),
            Encoding::Fixed { fraction_bits } => (raw >> fraction_bits) as i64,
            Encoding::BitField { first, width, signed: true } => sign_extend(raw >> first, width),
            Encoding::BitField { first, width, .. } => (raw >> first & ((1 << width) - 1)) as i64,
        })
    }

    pub fn read(self, memory: &dyn Memory, at: Location) -> Value {
        self.decode(self.raw(memory, at))
    }
}

pub(crate) fn sign_extend(raw: u64, bits: u8) -> i64 {
    (raw << (64 - bits)) as i64 >> (64 - bits)
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bits, order) = (self.bytes * 8, if self.big_endian { "be" } else { "" });
        let decimal_order = if self.big_endian { "" } else { "le" };
        match self.encoding {
            Encoding::Unsigned => write!(f, "u{bits}{order}"),
            Encoding::Signed => write!(f, "i{bits}{order}"),
            Encoding::Float => write!(f, "f{bits}{order}"),
            Encoding::Bcd => write!(f, "bcd{}{decimal_order}", self.bytes),
            Encoding::Digits => write!(f, "digits{}{decimal_order}", self.bytes),
            Encoding::Fixed { fraction_bits } => write!(f, "u{bits}>>{fraction_bits}"),
            Encoding::BitField { first, width: 1, .. } => write!(f, "bit{first}"),
            Encoding::BitField { first, width, .. } => {
                write!(f, "bits{first}-{}", first + width - 1)
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Field {
    pub name: String,
    pub offset: usize,
    pub layout: Layout,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Struct {
    pub name: String,
    pub fields: Vec<Field>,
    pub bytes: usize,
    /// Counted once, since structs may share members many times over.
    pub values: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Layout {
    Scalar(Scalar),
    /// ASCII of at most this many bytes, ended early by a zero.
    Text(usize),
    Array(Arc<Layout>, usize),
    Struct(Arc<Struct>),
}

impl Layout {
    /// A type as users write it: `u16`, `bcd3`, `i8[4]`, `text12`.
    pub fn parse(text: &str) -> Result<Self, NameError> {
        let count = |digits: &str| digits.parse::<u16>().ok().filter(|&n| n > 0).map(usize::from);
        let lower = text.to_ascii_lowercase();
        let layout = if let Some((element, length)) = lower.split_once('[') {
            let length = length.strip_suffix(']').and_then(count);
            let element = Scalar::parse(element).map(|scalar| Arc::new(Self::Scalar(scalar)));
            element.zip(length).map(|(element, length)| Self::Array(element, length))
        } else if let Some(length) = lower.strip_prefix("text") {
            count(length).map(Self::Text)
        } else {
            Scalar::parse(&lower).map(Self::Scalar)
        };
        layout.ok_or_else(|| {
            NameError::new(format!(
                "unknown type {text:?}; the types are u8, u16, u24, u32, i8 to i32, big-endian ones \
                 such as u16be, bcd1 to bcd8, digits1 to digits8, bit0 to bit7, f32, text12, and arrays such as u8[6]"
            ))
        })
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.bytes.into(),
            Self::Text(length) => *length,
            Self::Array(element, length) => element.bytes().saturating_mul(*length),
            Self::Struct(members) => members.bytes,
        }
    }

    /// How many numbers or characters a reading holds; never less than one.
    pub fn values(&self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Text(length) => *length,
            Self::Array(element, length) => element.values().saturating_mul(*length).max(1),
            Self::Struct(members) => members.values.max(1),
        }
    }

    pub fn json(&self, memory: &dyn Memory, at: Location) -> Json {
        match self {
            Self::Scalar(scalar) => scalar.read(memory, at).to_json(),
            Self::Text(length) => read_text(memory, at, *length).into(),
            Self::Array(element, length) => (0..*length)
                .map(|i| element.json(memory, offset(at, i * element.bytes())))
                .collect(),
            Self::Struct(members) => members
                .fields
                .iter()
                .map(|field| {
                    (field.name.clone(), field.layout.json(memory, offset(at, field.offset)))
                })
                .collect(),
        }
    }
}

pub(crate) fn read_text(memory: &dyn Memory, at: Location, length: usize) -> String {
    let bytes = (0..length).map(|i| memory.peek(offset(at, i))).take_while(|&byte| byte != 0);
    bytes
        .map(|byte| match byte {
            b' '..=b'~' | b'\n' | b'\r' | b'\t' => byte.into(),
            _ => '\u{FFFD}',
        })
        .collect()
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut element, mut lengths) = (self, String::new());
        loop {
            match element {
                Self::Array(inner, length) => {
                    lengths += &format!("[{length}]");
                    element = inner;
                }
                Self::Scalar(scalar) => return write!(f, "{scalar}{lengths}"),
                Self::Text(length) => return write!(f, "text{length}{lengths}"),
                Self::Struct(members) => return write!(f, "struct {}{lengths}", members.name),
            }
        }
    }
}
