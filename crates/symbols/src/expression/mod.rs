//! The small language of conditions, scores and rewards.
//!
//! An expression is a flat list of nodes, each computed from earlier ones. Every node is computed
//! on every frame, so what `previous` or `highest` remembers never depends on `&&` or `if`.

mod evaluate;
mod functions;
mod lexer;
mod parser;
mod value;

use std::{fmt, ops::Range, sync::Arc};

use framestep_types::{Digest, Location, Registers};

pub use evaluate::History;
pub use value::Value;

use crate::{NameError, Symbols, Variable, layout::Scalar, names::did_you_mean};
use value::{Binary, Unary};

pub const MAX_EXPRESSION_BYTES: usize = 4096;
/// Brackets, calls and prefix operators within each other.
pub const MAX_NESTING: usize = 32;
/// The bytes that all the ranges of one expression may read.
pub const MAX_RANGE_BYTES: usize = 8192;
/// Where each `distinct` stops counting.
pub const MAX_DISTINCT_VALUES: usize = 65_536;

/// Something the game said.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Happening<'a> {
    /// By name; `pass` and `fail` are events too.
    Event(&'a str),
    /// By label.
    Mark(&'a str),
    /// A log line's text.
    Log(&'a str),
}

/// What a frame brought besides the memory at its end.
#[derive(Debug, Clone, Copy, Default)]
pub struct Happenings<'a> {
    /// How often each address was executed; at least those of [`Expression::addresses`] that were.
    pub executed: &'a [(Location, u32)],
    pub said: &'a [Happening<'a>],
    /// Needed when [`Expression::needs_screen`].
    pub screen: Option<Digest>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Reduction {
    Sum,
    Bits,
    NonZero,
}

/// What a node keeps from frame to frame.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Recall {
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
enum Said {
    Event,
    Mark,
    Log,
}

/// Operands are indexes of earlier nodes.
#[derive(Debug, Clone)]
enum Node {
    Constant(Value),
    Variable(Variable),
    Register(fn(Registers) -> u16),
    Peek(usize),
    Range { reduction: Reduction, first: Location, element: Scalar, stride: usize, count: usize },
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    If(usize, usize, usize),
    Recall(Recall, usize),
    Distinct(Vec<usize>),
    Reached(Location),
    Said(Said, Box<str>),
    Screen,
    Frames,
}

/// A parsed expression with its names resolved. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Expression {
    text: Arc<str>,
    /// The last node is the result.
    nodes: Arc<[Node]>,
    addresses: Arc<[Location]>,
    is_text: bool,
}

impl Expression {
    pub fn parse(text: &str, symbols: &Symbols) -> Result<Self, ExpressionError> {
        let (nodes, is_text) = parser::parse(text, symbols).map_err(|mistake| ExpressionError {
            text: text[..text.floor_char_boundary(MAX_EXPRESSION_BYTES + 1)].into(),
            span: mistake.span,
            message: mistake.error.message,
            nearest: mistake.error.nearest,
        })?;
        let reached = |node: &Node| if let Node::Reached(at) = node { Some(*at) } else { None };
        let addresses = nodes.iter().filter_map(reached).collect();
        Ok(Self { text: text.into(), nodes: nodes.into(), addresses, is_text })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the result is text, which is no use as a score.
    pub fn is_text(&self) -> bool {
        self.is_text
    }

    /// The code addresses whose execution it counts.
    pub fn addresses(&self) -> &[Location] {
        &self.addresses
    }

    /// Whether every frame must be drawn for it.
    pub fn needs_screen(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node, Node::Screen))
    }

    /// Whether it counts events, marks or log lines.
    pub fn needs_events(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node, Node::Said(..)))
    }

    /// Whether it reveals anything inside the machine: memory, registers, or where the CPU has been.
    pub fn reads_memory(&self) -> bool {
        self.nodes.iter().any(|node| {
            matches!(
                node,
                Node::Variable(_)
                    | Node::Register(_)
                    | Node::Peek(_)
                    | Node::Range { .. }
                    | Node::Reached(_)
            )
        })
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

struct Mistake {
    span: Range<usize>,
    error: NameError,
}

fn mistake<T>(span: &Range<usize>, message: impl Into<String>) -> Result<T, Mistake> {
    Err(Mistake { span: span.clone(), error: NameError::new(message) })
}

/// A mistake in an expression. It prints as the message, then the text with a caret under the place.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ExpressionError {
    pub text: String,
    /// Byte offsets into `text`.
    pub span: Range<usize>,
    pub message: String,
    pub nearest: Vec<String>,
}

impl fmt::Display for ExpressionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CONTEXT: usize = 50;
        let column = |offset| self.text.char_indices().take_while(|&(at, _)| at < offset).count();
        let (start, end) = (column(self.span.start), column(self.span.end));
        let first = start.saturating_sub(CONTEXT);
        let shown = self.text.chars().skip(first).take(2 * CONTEXT);
        let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let carets = "^".repeat(end.saturating_sub(start).clamp(1, CONTEXT));
        writeln!(f, "at column {}: {}{}", start + 1, self.message, did_you_mean(&self.nearest))?;
        write!(f, "  {shown}\n  {:1$}{carets}", "", start - first)
    }
}
