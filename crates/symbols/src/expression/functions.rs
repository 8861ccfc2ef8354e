//! The functions that an expression may call.

use std::ops::Range;

use super::{
    error::{ParseError, fail_at},
    lexer::Token,
    node::{MessageKind, Node, Reduction, Temporal},
    parser::{Operand, Parser},
};
use crate::{
    NameError, Value,
    layout::Layout,
    numbers::integer,
    value::{Binary, Unary},
};

/// The bytes that all the ranges of one expression may read.
pub const MAX_RANGE_BYTES: usize = 8192;

/// Each function as it is called, for messages.
const USAGES: [&str; 31] = [
    "abs(x)",
    "address(name)",
    "bits(x or range)",
    "changed(x)",
    "count(range)",
    "delta(x)",
    "distinct(x, ...)",
    "event(\"name\")",
    "ever(condition)",
    "floor(x)",
    "frames()",
    "has_control()",
    "held_for(condition, frames)",
    "highest(x)",
    "if(condition, then, otherwise)",
    "initial(x)",
    "logged(\"text\")",
    "lowest(x)",
    "mark(\"label\")",
    "max(x, y, ...)",
    "min(x, y, ...)",
    "peek(address)",
    "previous(x)",
    "reached(symbol)",
    "said(\"text\")",
    "screen_changed()",
    "screen_stable(frames)",
    "sqrt(x)",
    "stable(x, frames)",
    "sum(range)",
    "total(x)",
];

fn name_of(usage: &str) -> &str {
    usage.split('(').next().unwrap_or(usage)
}

impl Parser<'_> {
    /// Parses a call from after its opening bracket.
    pub fn call(&mut self, name: &str, span: Range<usize>) -> Result<Operand, ParseError> {
        let Some(usage) = USAGES.into_iter().find(|usage| name_of(usage) == name) else {
            let known = USAGES.into_iter().map(name_of);
            let error = NameError::near(format!("unknown function {name:?}"), name, known);
            return Err(ParseError { span, error });
        };
        let first_node = self.parsed.nodes.len();
        if matches!(name, "said" | "has_control") && self.symbols.overlay().is_none() {
            return fail_at(&span, format!("{name}() needs the .noi file of a GB Studio build"));
        }
        let node = match name {
            "reached" | "address" | "event" | "mark" | "logged" | "said" => {
                self.named(name, usage)?
            }
            "sum" => self.range(Reduction::Sum)?,
            "count" => self.range(Reduction::NonZero)?,
            "bits" if self.range_follows() => self.range(Reduction::Bits)?,
            _ => {
                let mut arguments = Vec::new();
                while self.peek(0) != Token::Sign(")") && (arguments.is_empty() || self.eat(",")) {
                    arguments.push(self.expression()?);
                }
                match self.of_values(name, &arguments)? {
                    Some(call) => call,
                    None => return fail_at(&span, format!("wrong arguments; write {usage}")),
                }
            }
        };
        let node = self.add(node);
        if self.parsed.frame_function.is_none()
            && self.parsed.nodes[first_node..].iter().any(Node::needs_frames)
        {
            self.parsed.frame_function = Some(span.clone());
        }
        Ok(Operand { node, span: span.start..self.close()? })
    }

    /// A function of one name, quoted or not.
    fn named(&mut self, function: &str, usage: &str) -> Result<Node, ParseError> {
        let (token, span) = self.next();
        let (Token::Word(name) | Token::Text(name)) = token else {
            return fail_at(&span, format!("expected a name; write {usage}"));
        };
        Ok(match function {
            "reached" => Node::Reached(self.variable(name, &span)?.location),
            "address" => {
                self.parsed.depends_on_build = true;
                Node::Constant(Value::Int(self.variable(name, &span)?.location.address.into()))
            }
            "event" => {
                Node::Message(MessageKind::Event, name.strip_prefix('@').unwrap_or(name).into())
            }
            "mark" => Node::Message(MessageKind::Mark, name.into()),
            "said" => Node::Message(MessageKind::Said, name.into()),
            _ => Node::Message(MessageKind::Log, name.into()),
        })
    }

    /// `None` when the arguments are too many or too few.
    fn of_values(&mut self, name: &str, arguments: &[Operand]) -> Result<Option<Node>, ParseError> {
        let node = match (name, arguments) {
            ("previous", [x]) => Node::Temporal(Temporal::Previous, x.node),
            ("initial", [x]) => Node::Temporal(Temporal::Initial, x.node),
            ("if", [condition, then, otherwise]) => {
                if self.is_text(then) != self.is_text(otherwise) {
                    let message = "the two results must both be numbers or both be text";
                    return fail_at(&otherwise.span, message);
                }
                Node::If(condition.node, then.node, otherwise.node)
            }
            ("abs", [x]) => Node::Unary(Unary::Abs, self.number(x)?),
            ("floor", [x]) => Node::Unary(Unary::Floor, self.number(x)?),
            ("sqrt", [x]) => Node::Unary(Unary::Sqrt, self.number(x)?),
            ("bits", [x]) => Node::Unary(Unary::Bits, self.number(x)?),
            ("peek", [address]) => Node::Peek(self.number(address)?),
            ("highest", [x]) => Node::Temporal(Temporal::Highest, self.number(x)?),
            ("lowest", [x]) => Node::Temporal(Temporal::Lowest, self.number(x)?),
            ("total", [x]) => Node::Temporal(Temporal::Total, self.number(x)?),
            ("ever", [x]) => Node::Temporal(Temporal::Ever, x.node),
            ("distinct", [_, ..]) => Node::Distinct(arguments.iter().map(|x| x.node).collect()),
            ("frames", []) => Node::Frames,
            ("has_control", []) if let Some(overlay) = self.symbols.overlay() => {
                Node::HasControl(overlay.clone())
            }
            ("changed", [x]) => self.against_previous(Binary::NotEqual, x.node),
            ("delta", [x]) => self.against_previous(Binary::Subtract, self.number(x)?),
            ("stable", [x, frames]) => self.lasted(Temporal::Unchanged, x.node, frames)?,
            ("held_for", [x, frames]) => self.lasted(Temporal::Streak, x.node, frames)?,
            ("screen_changed", []) => {
                let screen = self.add(Node::Screen);
                self.against_previous(Binary::NotEqual, screen)
            }
            ("screen_stable", [frames]) => {
                let screen = self.add(Node::Screen);
                self.lasted(Temporal::Unchanged, screen, frames)?
            }
            ("min" | "max", [first, middle @ .., last]) => {
                let operator = if name == "min" { Binary::Min } else { Binary::Max };
                let mut best = self.number(first)?;
                for x in middle {
                    best = self.add(Node::Binary(operator, best, self.number(x)?));
                }
                Node::Binary(operator, best, self.number(last)?)
            }
            _ => return Ok(None),
        };
        Ok(Some(node))
    }

    fn against_previous(&mut self, operator: Binary, node: usize) -> Node {
        Node::Binary(operator, node, self.add(Node::Temporal(Temporal::Previous, node)))
    }

    fn lasted(
        &mut self,
        temporal: Temporal,
        node: usize,
        frames: &Operand,
    ) -> Result<Node, ParseError> {
        let frames_held = self.add(Node::Temporal(temporal, node));
        Ok(Node::Binary(Binary::GreaterOrEqual, frames_held, self.number(frames)?))
    }

    fn range_follows(&self) -> bool {
        let Token::Word(name) = self.peek(0) else { return false };
        matches!(self.peek(1), Token::Sign(".." | "..="))
            || self.symbols.variable(name).is_ok_and(|it| matches!(it.layout, Layout::Array(..)))
    }

    /// An array, or `first..end` or `first..=last` with an optional stride in bytes.
    fn range(&mut self, reduction: Reduction) -> Result<Node, ParseError> {
        const FORMS: &str = "expected an array of numbers, such as wLevels:u8[6], or a range, such as wFlags..wFlagsEnd";
        let (Token::Word(name), span) = self.next() else { return fail_at(&self.next().1, FORMS) };
        let variable = self.variable(name, &span)?;
        self.note_variable(name);
        let first = variable.location;
        let (element, stride, count) = match (&variable.layout, self.peek(0)) {
            (&Layout::Scalar(element), Token::Sign(sign @ (".." | "..="))) => {
                self.next();
                let (token, end_span) = self.next();
                let Token::Word(end) = token else {
                    return fail_at(&end_span, "expected the end of the range");
                };
                let end = usize::from(self.variable(end, &end_span)?.location.address)
                    + usize::from(sign == "..=");
                let Some(bytes @ 1..) = end.checked_sub(first.address.into()) else {
                    let whole = span.start..end_span.end;
                    return fail_at(&whole, "this range is empty or runs backwards");
                };
                let stride = if self.eat(",") { self.stride()? } else { element.bytes.into() };
                (element, stride, bytes.div_ceil(stride))
            }
            (Layout::Array(element, count), _) if let Layout::Scalar(element) = **element => {
                (element, element.bytes.into(), *count)
            }
            _ => return fail_at(&span, FORMS),
        };
        self.range_bytes += count * usize::from(element.bytes);
        if self.range_bytes > MAX_RANGE_BYTES {
            let message = format!("the ranges read more than the limit of {MAX_RANGE_BYTES} bytes");
            return fail_at(&span, message);
        }
        Ok(Node::Range { reduction, first, element, stride, count })
    }

    fn stride(&mut self) -> Result<usize, ParseError> {
        match self.next() {
            (Token::Word(word), _) if let Some(stride @ 1..=0xFFFF) = integer(word) => {
                Ok(stride as usize)
            }
            (_, span) => fail_at(&span, "expected the distance between elements, in bytes"),
        }
    }
}
