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

use std::{fmt, ops::Range, sync::Arc};

pub use error::ExpressionError;
pub use evaluate::History;
use framestep_types::{Digest, Location};
pub use functions::MAX_RANGE_BYTES;
pub use node::Happening;
use node::{Node, Temporal};
use parser::Parsed;
pub use parser::{MAX_EXPRESSION_BYTES, MAX_NESTING};

use crate::{
    Symbols, Value,
    value::{Binary, Unary},
};

/// Where each `distinct` stops counting.
pub const MAX_DISTINCT_VALUES: usize = 65_536;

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
    parsed: Arc<Parsed>,
    addresses: Arc<[Location]>,
}

impl Expression {
    pub fn parse(text: &str, symbols: &Symbols) -> Result<Self, ExpressionError> {
        let parsed = parser::parse(text, symbols).map_err(|failure| ExpressionError {
            text: text[..text.floor_char_boundary(MAX_EXPRESSION_BYTES + 1)].into(),
            span: failure.span,
            message: failure.error.message,
            nearest: failure.error.nearest,
        })?;
        let reached = |node: &Node| if let Node::Reached(at) = node { Some(*at) } else { None };
        let addresses = parsed.nodes.iter().filter_map(reached).collect();
        Ok(Self { text: text.into(), parsed: parsed.into(), addresses })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the result is text, which is no use as a score.
    pub fn is_text(&self) -> bool {
        node::is_text(&self.parsed.nodes, self.parsed.nodes.len() - 1)
    }

    /// The code addresses whose execution it counts.
    pub fn addresses(&self) -> &[Location] {
        &self.addresses
    }

    /// Whether every frame must be drawn for it.
    pub fn needs_screen(&self) -> bool {
        self.parsed.nodes.iter().any(|node| matches!(node, Node::Screen))
    }

    /// Whether it counts events, marks or log lines.
    pub fn needs_events(&self) -> bool {
        self.parsed.nodes.iter().any(|node| matches!(node, Node::Message(..)))
    }

    /// Whether it counts what a GB Studio game says.
    pub fn needs_dialogue(&self) -> bool {
        self.counted().any(|counted| matches!(counted, Happening::Said(_)))
    }

    /// The events, marks and texts of log lines that it counts.
    pub fn counted(&self) -> impl Iterator<Item = Happening<'_>> {
        self.parsed.nodes.iter().filter_map(Node::counted)
    }

    /// The variables that it reads, as they are written.
    pub fn variables(&self) -> &[String] {
        &self.parsed.variables
    }

    /// Where its text names a function, such as `changed`, that has a value only while frames run.
    pub fn frame_function(&self) -> Option<Range<usize>> {
        self.parsed.frame_function.clone()
    }

    /// Whether it has one value, whatever the game and its symbols are.
    pub fn is_constant(&self) -> bool {
        let is_arithmetic = |node: &Node| {
            matches!(node, Node::Constant(_) | Node::Unary(..) | Node::Binary(..) | Node::If(..))
        };
        !self.parsed.depends_on_build && self.parsed.nodes.iter().all(is_arithmetic)
    }

    /// Text in quotes that stands where a condition should, and so always holds.
    pub fn quoted_condition(&self) -> Option<&str> {
        let nodes = &self.parsed.nodes;
        let mut conditions = vec![nodes.len() - 1];
        for node in nodes {
            match *node {
                Node::Binary(Binary::And | Binary::Or, left, right) => {
                    conditions.extend([left, right])
                }
                Node::Unary(Unary::Not, inner)
                | Node::If(inner, ..)
                | Node::Temporal(Temporal::Ever | Temporal::Streak, inner) => {
                    conditions.push(inner)
                }
                _ => {}
            }
        }
        conditions.into_iter().find_map(|index| match &nodes[index] {
            Node::Constant(Value::Text(text)) => Some(&**text),
            _ => None,
        })
    }

    /// Whether only a write to memory can change its value: it reads no CPU or I/O register, peeks
    /// at no computed address, and does not depend on frames running.
    pub fn reads_only_ram(&self) -> bool {
        let avoids_io = |first: Location, bytes: usize| {
            let end = usize::from(first.address).saturating_add(bytes);
            end <= 0xFF00 || first.address >= 0xFF80 && end <= 0xFFFF
        };
        self.parsed.nodes.iter().all(|node| match node {
            Node::Constant(_) | Node::Unary(..) | Node::Binary(..) | Node::If(..) => true,
            Node::Variable(variable) => {
                variable.register.is_none() && avoids_io(variable.location, variable.size())
            }
            Node::Range { first, element, stride, count, .. } => {
                let to_last = stride.saturating_mul(count.saturating_sub(1));
                avoids_io(*first, to_last.saturating_add(element.bytes.into()))
            }
            _ => false,
        })
    }

    /// Whether it reveals anything inside the machine: memory, registers, or where the CPU has been.
    pub fn reads_memory(&self) -> bool {
        self.parsed.nodes.iter().any(|node| {
            matches!(
                node,
                Node::Variable(_)
                    | Node::Register(_)
                    | Node::Peek(_)
                    | Node::Range { .. }
                    | Node::Reached(_)
                    | Node::HasControl(_)
            )
        })
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}
