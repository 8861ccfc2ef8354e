//! Operators, literals and names. Calls are in `functions`.

use std::ops::Range;

use super::{
    error::{ParseError, fail_at},
    lexer::{Token, tokens},
    node::{Node, is_text},
};
use crate::{
    NameError, Symbols, Value, Variable, hardware,
    layout::Layout,
    numbers::{hex, integer},
    value::{Binary, Unary},
};

pub const MAX_EXPRESSION_BYTES: usize = 4096;
/// Brackets, calls and prefix operators within each other.
pub const MAX_NESTING: usize = 32;
const COMPARISON: u8 = 3;

/// Bit operators bind tighter than comparisons, so `flags & 4 == 4` means what it seems to.
fn binary_operator(sign: &str) -> Option<(Binary, u8)> {
    Some(match sign {
        "||" => (Binary::Or, 1),
        "&&" => (Binary::And, 2),
        "==" => (Binary::Equal, COMPARISON),
        "!=" => (Binary::NotEqual, COMPARISON),
        "<" => (Binary::Less, COMPARISON),
        "<=" => (Binary::LessOrEqual, COMPARISON),
        ">" => (Binary::Greater, COMPARISON),
        ">=" => (Binary::GreaterOrEqual, COMPARISON),
        "|" => (Binary::BitOr, 4),
        "^" => (Binary::BitXor, 5),
        "&" => (Binary::BitAnd, 6),
        "<<" => (Binary::ShiftLeft, 7),
        ">>" => (Binary::ShiftRight, 7),
        "+" => (Binary::Add, 8),
        "-" => (Binary::Subtract, 8),
        "*" => (Binary::Multiply, 9),
        "/" => (Binary::Divide, 9),
        "//" => (Binary::FloorDivide, 9),
        "%" => (Binary::Remainder, 9),
        _ => return None,
    })
}

/// `$C0A0` with no type: an address here, though an assembler would read a number.
fn is_bare_address(word: &str) -> bool {
    word.len() == 5 && word.strip_prefix('$').and_then(hex).is_some()
}

/// A parsed part of the expression.
#[derive(Clone)]
pub(super) struct Operand {
    pub node: usize,
    pub span: Range<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Parsed {
    /// The last node is the result.
    pub nodes: Vec<Node>,
    /// As they are written, each once.
    pub variables: Vec<String>,
    /// The name of the first function that needs running frames.
    pub frame_function: Option<Range<usize>>,
    /// It names a constant or an address of the symbol files.
    pub depends_on_build: bool,
}

pub(super) struct Parser<'a> {
    pub symbols: &'a Symbols,
    pub parsed: Parsed,
    pub range_bytes: usize,
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    position: usize,
    depth: usize,
}

pub(super) fn parse(text: &str, symbols: &Symbols) -> Result<Parsed, ParseError> {
    if text.len() > MAX_EXPRESSION_BYTES {
        let limit = MAX_EXPRESSION_BYTES;
        let message = format!("the expression is longer than the limit of {limit} bytes");
        return fail_at(&(limit..limit), message);
    }
    let tokens = tokens(text)?;
    let parsed = Parsed::default();
    let mut parser =
        Parser { symbols, parsed, range_bytes: 0, text, tokens, position: 0, depth: 0 };
    parser.expression()?;
    match parser.next() {
        (Token::End, _) => Ok(parser.parsed),
        (Token::Sign(")"), span) => fail_at(&span, "this bracket closes nothing"),
        (_, span) => fail_at(&span, "expected an operator such as == or && here"),
    }
}

impl<'a> Parser<'a> {
    pub fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens.get(self.position + ahead).map_or(Token::End, |(token, _)| *token)
    }

    pub fn next(&mut self) -> (Token<'a>, Range<usize>) {
        let token = self.tokens[self.position].clone();
        self.position += usize::from(token.0 != Token::End);
        token
    }

    pub fn eat(&mut self, sign: &'static str) -> bool {
        let found = self.peek(0) == Token::Sign(sign);
        self.position += usize::from(found);
        found
    }

    /// Takes the closing bracket and gives the offset after it.
    pub fn close(&mut self) -> Result<usize, ParseError> {
        match self.next() {
            (Token::Sign(")"), span) => Ok(span.end),
            (_, span) => fail_at(&span, "expected ) here"),
        }
    }

    pub fn add(&mut self, node: Node) -> usize {
        self.parsed.nodes.push(node);
        self.parsed.nodes.len() - 1
    }

    pub fn is_text(&self, operand: &Operand) -> bool {
        is_text(&self.parsed.nodes, operand.node)
    }

    pub fn number(&self, operand: &Operand) -> Result<usize, ParseError> {
        if self.is_text(operand) {
            fail_at(&operand.span, "this is text, and a number is needed")
        } else {
            Ok(operand.node)
        }
    }

    pub fn variable(&self, name: &str, span: &Range<usize>) -> Result<Variable, ParseError> {
        let variable = self.symbols.variable(name).and_then(Variable::in_memory);
        variable.map_err(|error| ParseError { span: span.clone(), error })
    }

    pub fn note_variable(&mut self, name: &str) {
        if !self.parsed.variables.iter().any(|known| known == name) {
            self.parsed.variables.push(name.into());
        }
    }

    pub fn expression(&mut self) -> Result<Operand, ParseError> {
        self.operators_from(1)
    }

    fn operators_from(&mut self, loosest: u8) -> Result<Operand, ParseError> {
        let mut left = self.operand()?;
        let mut compared = false;
        while let Token::Sign(sign) = self.peek(0)
            && let Some((operator, level)) =
                binary_operator(sign).filter(|&(_, level)| level >= loosest)
        {
            let (_, span) = self.next();
            if level == COMPARISON && std::mem::replace(&mut compared, true) {
                return fail_at(&span, "comparisons do not chain; join them with &&");
            }
            let right = self.operators_from(level + 1)?;
            self.check_operands(operator, level, &left, &right)?;
            let node = self.add(Node::Binary(operator, left.node, right.node));
            left = Operand { node, span: left.span.start..right.span.end };
        }
        Ok(left)
    }

    fn check_operands(
        &mut self,
        operator: Binary,
        level: u8,
        left: &Operand,
        right: &Operand,
    ) -> Result<(), ParseError> {
        let (left_text, right_text) =
            (&self.text[left.span.clone()], &self.text[right.span.clone()]);
        if (COMPARISON..=6).contains(&level)
            && is_bare_address(right_text)
            && !is_bare_address(left_text)
            && !matches!(self.parsed.nodes[left.node], Node::Constant(_))
        {
            return fail_at(&right.span, number_or_address(right_text));
        }
        match operator {
            Binary::And | Binary::Or => Ok(()),
            Binary::Equal | Binary::NotEqual if self.is_text(left) && self.is_text(right) => {
                self.check_scene_name(left, right)?;
                self.check_scene_name(right, left)
            }
            Binary::Equal | Binary::NotEqual if self.is_text(left) != self.is_text(right) => {
                fail_at(&(left.span.start..right.span.end), "this compares text with a number")
            }
            _ => self.number(left).and(self.number(right)).map(drop),
        }
    }

    /// A misspelt scene would make a condition wait for ever, so it is refused now.
    fn check_scene_name(&mut self, scene: &Operand, name: &Operand) -> Result<(), ParseError> {
        let source = if let Node::Temporal(_, inner) = self.parsed.nodes[scene.node] {
            inner
        } else {
            scene.node
        };
        if let (
            Node::Variable(Variable { scenes: Some(scenes), .. }),
            Node::Constant(Value::Text(text)),
        ) = (&self.parsed.nodes[source], &self.parsed.nodes[name.node])
        {
            let symbol = scenes
                .resolve(text)
                .map_err(|error| ParseError { span: name.span.clone(), error })?;
            self.parsed.nodes[name.node] = Node::Constant(Value::Text(symbol));
        }
        Ok(())
    }

    fn operand(&mut self) -> Result<Operand, ParseError> {
        let (token, span) = self.next();
        if self.depth > MAX_NESTING {
            let message = format!("the expression nests deeper than the limit of {MAX_NESTING}");
            return fail_at(&span, message);
        }
        self.depth += 1;
        let operand = match token {
            Token::Sign("(") => {
                let inner = self.expression()?;
                Operand { span: span.start..self.close()?, ..inner }
            }
            Token::Sign("not") => {
                let inner = self.operators_from(COMPARISON)?;
                self.prefixed(Unary::Not, span.start, &inner)?
            }
            Token::Sign(sign @ ("!" | "-" | "~")) => {
                let inner = self.operand()?;
                let operator = match sign {
                    "!" => Unary::Not,
                    "-" => Unary::Negate,
                    _ => Unary::Invert,
                };
                self.prefixed(operator, span.start, &inner)?
            }
            Token::Text(text) => {
                Operand { node: self.add(Node::Constant(Value::Text(text.into()))), span }
            }
            Token::Word(name) if self.eat("(") => self.call(name, span)?,
            Token::Word(word) => {
                let node =
                    self.word(word).map_err(|error| ParseError { span: span.clone(), error })?;
                Operand { node: self.add(node), span }
            }
            Token::End => return fail_at(&span, "the expression ends where a value is expected"),
            Token::Sign(_) => return fail_at(&span, "expected a name, a number or ( here"),
        };
        self.depth -= 1;
        Ok(operand)
    }

    fn prefixed(
        &mut self,
        operator: Unary,
        start: usize,
        inner: &Operand,
    ) -> Result<Operand, ParseError> {
        let node = if operator == Unary::Not { inner.node } else { self.number(inner)? };
        Ok(Operand { node: self.add(Node::Unary(operator, node)), span: start..inner.span.end })
    }

    fn word(&mut self, word: &str) -> Result<Node, NameError> {
        let numeric = word.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit());
        if let Some(read) = hardware::cpu_register(word) {
            return Ok(Node::Register(read));
        }
        let constant = match (word, integer(word)) {
            ("true" | "false", _) => Value::Bool(word == "true"),
            (_, Some(..0x8000)) if is_bare_address(word) => {
                return Err(NameError::new(number_or_address(word)));
            }
            (_, Some(value)) if !is_bare_address(word) => Value::Int(value),
            _ if numeric && !word.contains(':') => Value::float(
                word.parse().map_err(|_| NameError::new(format!("{word} is not a number")))?,
            ),
            _ => match self.symbols.variable(word) {
                Ok(Variable {
                    layout: layout @ (Layout::Array(..) | Layout::Struct(_)), ..
                }) => {
                    return Err(NameError::new(format!(
                        "{word} is a {layout}; name one of its members, or give an array to sum()"
                    )));
                }
                Ok(variable) => {
                    self.note_variable(word);
                    return Ok(Node::Variable(variable));
                }
                Err(error) => {
                    self.parsed.depends_on_build = true;
                    Value::Int(self.symbols.constant(word).ok_or(error)?)
                }
            },
        };
        Ok(Node::Constant(constant))
    }
}

fn number_or_address(word: &str) -> String {
    format!("write 0x{} for the number, or {word}:u8 for the byte at that address", &word[1..])
}
