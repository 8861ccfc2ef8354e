//! The small language of conditions, scores and rewards.
//!
//! An expression is a flat list of nodes, each computed from earlier ones. Every node is computed
//! on every frame, so what `previous` or `highest` remembers never depends on `&&` or `if`.

mod error;
mod evaluate;
mod functions;
mod lexer;
mod node;
mod parser;

use std::{fmt, sync::Arc};

pub use error::ExpressionError;
pub use evaluate::History;
use framestep_types::{Digest, Location};
pub use functions::MAX_RANGE_BYTES;
use node::Node;
pub use parser::{MAX_EXPRESSION_BYTES, MAX_NESTING};

use crate::Symbols;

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

/// A parsed expression with its names resolved. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Expression {
    text: Arc<str>,
    /// The last node is the result.
    nodes: Arc<[Node]>,
    addresses: Arc<[Location]>,
}

impl Expression {
    pub fn parse(text: &str, symbols: &Symbols) -> Result<Self, ExpressionError> {
        let nodes = parser::parse(text, symbols).map_err(|failure| ExpressionError {
            text: text[..text.floor_char_boundary(MAX_EXPRESSION_BYTES + 1)].into(),
            span: failure.span,
            message: failure.error.message,
            nearest: failure.error.nearest,
        })?;
        let reached = |node: &Node| if let Node::Reached(at) = node { Some(*at) } else { None };
        let addresses = nodes.iter().filter_map(reached).collect();
        Ok(Self { text: text.into(), nodes: nodes.into(), addresses })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the result is text, which is no use as a score.
    pub fn is_text(&self) -> bool {
        node::is_text(&self.nodes, self.nodes.len() - 1)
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
        self.nodes.iter().any(|node| matches!(node, Node::Message(..)))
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
