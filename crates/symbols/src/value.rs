//! Values and the operators on them. Nothing here can fail: integers saturate, and dividing by
//! zero gives zero.

use std::{cmp::Ordering, fmt, sync::Arc};

use serde::{Deserialize, Serialize};

/// What an expression gives. In JSON it is the plain boolean, number or string.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Bool(bool),
    Int(i64),
    /// Always finite.
    Float(f64),
    Text(Arc<str>),
}

impl Value {
    pub(crate) fn float(value: f64) -> Self {
        // Adding zero turns -0 into 0, so that equal numbers have equal bits.
        Self::Float(if value.is_nan() { 0.0 } else { value.clamp(f64::MIN, f64::MAX) + 0.0 })
    }

    /// True, a number other than zero, or text that is not empty.
    pub fn holds(&self) -> bool {
        match self {
            Self::Text(text) => !text.is_empty(),
            number => number.as_f64() != 0.0,
        }
    }

    /// True is 1; false and text are 0.
    pub fn as_f64(&self) -> f64 {
        if let Self::Float(value) = self { *value } else { self.as_i64() as f64 }
    }

    /// A fraction is cut off.
    pub fn as_i64(&self) -> i64 {
        match *self {
            Self::Bool(value) => value.into(),
            Self::Int(value) => value,
            Self::Float(value) => value as i64,
            Self::Text(_) => 0,
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!(self)
    }

    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Float(_), _) | (_, Self::Float(_)) => self.as_f64().total_cmp(&other.as_f64()),
            _ => self.as_i64().cmp(&other.as_i64()),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Unary {
    Not,
    Negate,
    Invert,
    Abs,
    Floor,
    Sqrt,
    Bits,
}

impl Unary {
    pub fn apply(self, value: &Value) -> Value {
        match (self, value) {
            (Self::Not, _) => Value::Bool(!value.holds()),
            (Self::Negate, Value::Float(value)) => Value::float(-value),
            (Self::Negate, _) => Value::Int(value.as_i64().saturating_neg()),
            (Self::Abs, Value::Float(value)) => Value::float(value.abs()),
            (Self::Abs, _) => Value::Int(value.as_i64().saturating_abs()),
            (Self::Floor, Value::Float(value)) => Value::Int(value.floor() as i64),
            (Self::Floor, _) => Value::Int(value.as_i64()),
            (Self::Invert, _) => Value::Int(!value.as_i64()),
            (Self::Sqrt, _) => Value::float(value.as_f64().sqrt()),
            (Self::Bits, _) => Value::Int(value.as_i64().count_ones().into()),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Binary {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Min,
    Max,
}

impl Binary {
    pub fn apply(self, left: &Value, right: &Value) -> Value {
        let (a, b) = (left.as_i64(), right.as_i64());
        let order = || left.compare(right);
        let arithmetic = |whole: fn(i64, i64) -> i64, fractional: fn(f64, f64) -> f64| {
            if matches!(left, Value::Float(_)) || matches!(right, Value::Float(_)) {
                Value::float(fractional(left.as_f64(), right.as_f64()))
            } else {
                Value::Int(whole(a, b))
            }
        };
        match self {
            Self::Or => Value::Bool(left.holds() || right.holds()),
            Self::And => Value::Bool(left.holds() && right.holds()),
            Self::Equal => Value::Bool(order().is_eq()),
            Self::NotEqual => Value::Bool(order().is_ne()),
            Self::Less => Value::Bool(order().is_lt()),
            Self::LessOrEqual => Value::Bool(order().is_le()),
            Self::Greater => Value::Bool(order().is_gt()),
            Self::GreaterOrEqual => Value::Bool(order().is_ge()),
            Self::BitOr => Value::Int(a | b),
            Self::BitXor => Value::Int(a ^ b),
            Self::BitAnd => Value::Int(a & b),
            Self::ShiftLeft => Value::Int(a.unbounded_shl(b.clamp(0, 64) as u32)),
            Self::ShiftRight => Value::Int(a.unbounded_shr(b.clamp(0, 64) as u32)),
            Self::Add => arithmetic(i64::saturating_add, |a, b| a + b),
            Self::Subtract => arithmetic(i64::saturating_sub, |a, b| a - b),
            Self::Multiply => arithmetic(i64::saturating_mul, |a, b| a * b),
            Self::Divide | Self::FloorDivide | Self::Remainder if !right.holds() => Value::Int(0),
            Self::Divide => Value::float(left.as_f64() / right.as_f64()),
            Self::FloorDivide => {
                arithmetic(|a, b| a.checked_div_euclid(b).unwrap_or(i64::MAX), f64::div_euclid)
            }
            Self::Remainder => arithmetic(i64::wrapping_rem_euclid, f64::rem_euclid),
            Self::Min => arithmetic(i64::min, f64::min),
            Self::Max => arithmetic(i64::max, f64::max),
        }
    }
}
