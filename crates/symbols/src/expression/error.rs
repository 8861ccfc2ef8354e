use std::{fmt, ops::Range};

use crate::{NameError, names::did_you_mean};

pub(super) struct ParseError {
    pub span: Range<usize>,
    pub error: NameError,
}

pub(super) fn fail_at<T>(span: &Range<usize>, message: impl Into<String>) -> Result<T, ParseError> {
    Err(ParseError { span: span.clone(), error: NameError::new(message) })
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
        let start = column(self.span.start);
        let end = column(self.span.end);
        let first = start.saturating_sub(CONTEXT);
        let shown = self.text.chars().skip(first).take(2 * CONTEXT);
        let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let carets = "^".repeat(end.saturating_sub(start).clamp(1, CONTEXT));
        writeln!(f, "at column {}: {}{}", start + 1, self.message, did_you_mean(&self.nearest))?;
        write!(f, "  {shown}\n  {:1$}{carets}", "", start - first)
    }
}
