use std::sync::Arc;

use framestep_types::{Location, Registers};

use crate::{
    Value, Variable,
    layout::Scalar,
    studio::Overlay,
    value::{Binary, Unary},
};

/// Something the game said.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Happening<'a> {
    /// By name; `pass` and `fail` are events too.
    Event(&'a str),
    /// By label.
    Mark(&'a str),
    /// A log line's text.
    Log(&'a str),
    /// The words of a GB Studio dialogue.
    Said(&'a str),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Reduction {
    Sum,
    Bits,
    NonZero,
}

/// What a node keeps from frame to frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Temporal {
    Previous,
    Initial,
    Highest,
    Lowest,
    Total,
    Ever,
    /// Frames in a row on which it has held.
    Streak,
    /// Frames since it last changed.
    Unchanged,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum MessageKind {
    Event,
    Mark,
    Log,
    Said,
}

/// Operands are indexes of earlier nodes.
#[derive(Debug, Clone)]
pub(super) enum Node {
    Constant(Value),
    Variable(Variable),
    Register(fn(Registers) -> u16),
    Peek(usize),
    Range { reduction: Reduction, first: Location, element: Scalar, stride: usize, count: usize },
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    If(usize, usize, usize),
    Temporal(Temporal, usize),
    Distinct(Vec<usize>),
    Reached(Location),
    Message(MessageKind, Box<str>),
    HasControl(Arc<Overlay>),
    Screen,
    Frames,
}

impl Node {
    /// Whether it has a value only while frames run.
    pub fn needs_frames(&self) -> bool {
        matches!(
            self,
            Self::Temporal(..) | Self::Distinct(_) | Self::Reached(_) | Self::Screen | Self::Frames
        )
    }

    /// What it counts of the things that the game says.
    pub fn counted(&self) -> Option<Happening<'_>> {
        match self {
            Self::Message(MessageKind::Event, name) => Some(Happening::Event(name)),
            Self::Message(MessageKind::Mark, label) => Some(Happening::Mark(label)),
            Self::Message(MessageKind::Log, text) => Some(Happening::Log(text)),
            Self::Message(MessageKind::Said, text) => Some(Happening::Said(text)),
            _ => None,
        }
    }
}

/// Whether the node at `index` gives text.
pub(super) fn is_text(nodes: &[Node], index: usize) -> bool {
    match &nodes[index] {
        Node::Constant(value) => matches!(value, Value::Text(_)),
        Node::Variable(variable) => !variable.is_number(),
        Node::Temporal(Temporal::Previous | Temporal::Initial, source) | Node::If(_, source, _) => {
            is_text(nodes, *source)
        }
        _ => false,
    }
}
