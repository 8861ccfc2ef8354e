//! Computing an expression, and what it remembers between frames.

use std::{collections::BTreeSet, sync::Arc};

use framestep_types::Digest;
use serde::{Deserialize, Serialize};

use super::{
    Expression, Happening, Happenings, MAX_DISTINCT_VALUES,
    node::{Node, Reduction, Temporal},
};
use crate::{Memory, Value, memory::offset, value::Binary};

/// All that an expression remembers, and its latest value. Any history is safe with any
/// expression; [`Expression::accepts`] says whether it is that expression's own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// Names the expression's text.
    expression: Digest,
    frames: u64,
    value: Exact,
    /// One for each node that remembers, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    slots: Vec<Slot>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Slot {
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Exact>,
    count: i64,
    /// Shared, so that cloning a history does not copy it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    seen: Arc<BTreeSet<u64>>,
}

/// A value that survives any text format bit for bit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Exact {
    Bool(bool),
    Int(i64),
    Text(Arc<str>),
    Float { float_bits: u64 },
}

impl From<&Value> for Exact {
    fn from(value: &Value) -> Self {
        match value {
            Value::Bool(value) => Self::Bool(*value),
            Value::Int(value) => Self::Int(*value),
            Value::Text(text) => Self::Text(text.clone()),
            Value::Float(value) => Self::Float { float_bits: value.to_bits() },
        }
    }
}

impl From<&Exact> for Value {
    fn from(value: &Exact) -> Self {
        match value {
            Exact::Bool(value) => Self::Bool(*value),
            Exact::Int(value) => Self::Int(*value),
            Exact::Text(text) => Self::Text(text.clone()),
            Exact::Float { float_bits } => Self::float(f64::from_bits(*float_bits)),
        }
    }
}

impl History {
    /// The value at the end of the latest frame, or at the beginning if none has run.
    pub fn value(&self) -> Value {
        (&self.value).into()
    }
}

impl Node {
    fn remembers(&self) -> bool {
        matches!(
            self,
            Self::Temporal(..) | Self::Distinct(_) | Self::Reached(_) | Self::Message(..)
        )
    }
}

impl Expression {
    /// Evaluates it for the first time. `screen` is needed when [`Self::needs_screen`].
    pub fn begin(&self, memory: &impl Memory, screen: Option<Digest>) -> History {
        let expression = Digest::of(self.text.as_bytes());
        let mut history =
            History { expression, frames: 0, value: Exact::Int(0), slots: Vec::new() };
        self.evaluate(&mut history, memory, &Happenings { screen, ..Happenings::default() });
        history
    }

    /// Evaluates it at the end of one more frame.
    pub fn update(&self, history: &mut History, memory: &impl Memory, happenings: &Happenings) {
        history.frames = history.frames.saturating_add(1);
        self.evaluate(history, memory, happenings);
    }

    /// Counts what the game said ahead of the next [`Self::update`], so that no list of it is needed.
    pub fn hear(&self, history: &mut History, said: Happening, times: u64) {
        self.add_to_counts(history, |wanted| if is_wanted(said, wanted) { times } else { 0 });
    }

    /// Its value between frames. `count` gives the count of each of [`Self::counted`].
    pub fn value_now(&self, memory: &impl Memory, count: impl Fn(Happening) -> u64) -> Value {
        let mut history = self.begin(memory, None);
        self.add_to_counts(&mut history, count);
        self.evaluate(&mut history, memory, &Happenings::default());
        history.value()
    }

    fn add_to_counts(&self, history: &mut History, more: impl Fn(Happening) -> u64) {
        let remembering = self.parsed.nodes.iter().filter(|node| node.remembers());
        for (node, slot) in remembering.zip(&mut history.slots) {
            if let Some(wanted) = node.counted() {
                slot.count = slot.count.saturating_add_unsigned(more(wanted));
            }
        }
    }

    /// Whether a stored history could have come from this expression.
    pub fn accepts(&self, history: &History) -> bool {
        history.expression == Digest::of(self.text.as_bytes())
            && history.slots.len()
                == self.parsed.nodes.iter().filter(|node| node.remembers()).count()
            && history.slots.iter().all(|slot| slot.seen.len() <= MAX_DISTINCT_VALUES)
    }

    fn evaluate(&self, history: &mut History, memory: &dyn Memory, happenings: &Happenings) {
        let mut values: Vec<Value> = Vec::with_capacity(self.parsed.nodes.len());
        let mut used_slots = 0;
        for node in self.parsed.nodes.iter() {
            let value = if node.remembers() {
                if history.slots.len() == used_slots {
                    history.slots.push(Slot::default());
                }
                used_slots += 1;
                history.slots[used_slots - 1].update(node, &values, happenings)
            } else {
                compute(node, &values, memory, happenings, history.frames)
            };
            values.push(value);
        }
        history.value = values.last().map_or(Exact::Int(0), Exact::from);
    }
}

fn compute(
    node: &Node,
    values: &[Value],
    memory: &dyn Memory,
    happenings: &Happenings,
    frames: u64,
) -> Value {
    match *node {
        Node::Constant(ref value) => value.clone(),
        Node::Variable(ref variable) => variable.single(memory).unwrap_or(Value::Int(0)),
        Node::Register(read) => Value::Int(read(memory.registers()).into()),
        Node::Peek(address) => {
            Value::Int(memory.peek_mapped(values[address].as_i64() as u16).into())
        }
        Node::Unary(operator, x) => operator.apply(&values[x]),
        Node::Binary(operator, left, right) => operator.apply(&values[left], &values[right]),
        Node::If(condition, then, otherwise) => {
            values[if values[condition].holds() { then } else { otherwise }].clone()
        }
        Node::Range { reduction, first, element, stride, count } => {
            let raws = (0..count).map(|i| element.raw(memory, offset(first, i * stride)));
            match reduction {
                Reduction::Sum => raws
                    .fold(Value::Int(0), |sum, raw| Binary::Add.apply(&sum, &element.decode(raw))),
                Reduction::Bits => Value::Int(raws.map(|raw| i64::from(raw.count_ones())).sum()),
                Reduction::NonZero => {
                    Value::Int(raws.filter(|&raw| element.decode(raw).holds()).count() as i64)
                }
            }
        }
        Node::HasControl(ref overlay) => Value::Bool(overlay.has_control(memory)),
        Node::Screen => Value::Int(happenings.screen.map_or(0, shorten) as i64),
        _ => Value::Int(frames.try_into().unwrap_or(i64::MAX)),
    }
}

fn is_wanted(said: Happening, wanted: Happening) -> bool {
    match (said, wanted) {
        (Happening::Log(line), Happening::Log(text))
        | (Happening::Said(line), Happening::Said(text)) => line.contains(text),
        _ => said == wanted,
    }
}

fn shorten(digest: Digest) -> u64 {
    u128::from_be_bytes(digest.0) as u64
}

impl Slot {
    fn update(&mut self, node: &Node, values: &[Value], happenings: &Happenings) -> Value {
        let more = match node {
            Node::Temporal(temporal, x) => return self.remember(*temporal, &values[*x]),
            Node::Distinct(parts) => return self.distinct(parts.iter().map(|&part| &values[part])),
            Node::Reached(wanted) => happenings
                .executed
                .iter()
                .find(|(at, _)| at == wanted)
                .map_or(0, |&(_, hits)| hits as usize),
            _ if let Some(wanted) = node.counted() => {
                happenings.said.iter().filter(|&&said| is_wanted(said, wanted)).count()
            }
            _ => 0,
        };
        self.count = self.count.saturating_add(more as i64);
        Value::Int(self.count)
    }

    fn remember(&mut self, temporal: Temporal, now: &Value) -> Value {
        let before = self.value.as_ref().map(Value::from);
        let is_first = before.is_none();
        let before = before.unwrap_or_else(|| now.clone());
        let mut run = |goes_on: bool| {
            self.count = if goes_on && !is_first { self.count.saturating_add(1) } else { 0 };
            Value::Int(self.count)
        };
        let result = match temporal {
            Temporal::Previous | Temporal::Initial => before,
            Temporal::Highest => Binary::Max.apply(&before, now),
            Temporal::Lowest => Binary::Min.apply(&before, now),
            Temporal::Ever => Binary::Or.apply(&before, now),
            // The beginning is not a frame, so it adds nothing.
            Temporal::Total if is_first => Value::Int(0),
            Temporal::Total => Binary::Add.apply(&before, now),
            Temporal::Streak => run(now.holds()),
            Temporal::Unchanged => run(before.compare(now).is_eq()),
        };
        let keeps_input =
            matches!(temporal, Temporal::Previous | Temporal::Streak | Temporal::Unchanged);
        self.value = Some(if keeps_input { now } else { &result }.into());
        result
    }

    fn distinct<'a>(&mut self, parts: impl Iterator<Item = &'a Value>) -> Value {
        let mut bytes = Vec::with_capacity(32);
        for part in parts {
            match part {
                Value::Text(text) => bytes.extend(text.bytes().chain([0xFF])),
                Value::Float(value) if value.fract() != 0.0 => bytes.extend(value.to_le_bytes()),
                whole => bytes.extend(whole.as_i64().to_le_bytes()),
            }
        }
        let key = shorten(Digest::of(&bytes));
        if self.seen.len() < MAX_DISTINCT_VALUES && !self.seen.contains(&key) {
            Arc::make_mut(&mut self.seen).insert(key);
        }
        Value::Int(self.seen.len() as i64)
    }
}
