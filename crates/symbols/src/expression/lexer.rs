use std::ops::Range;

use super::error::{ParseError, fail_at};

/// Longer ones first, so that `<=` is not read as `<`.
const SIGNS: [&str; 26] = [
    "..=", "..", "||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "//", "<", ">", "|", "^", "&",
    "+", "-", "*", "/", "%", "!", "~", "(", ")", ",",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    /// A number, a name or an address, with any path and type: `foes[1].x:i8`.
    Word(&'a str),
    Text(&'a str),
    Sign(&'static str),
    End,
}

/// The tokens with their spans; the last is `End`.
pub(super) fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, ParseError> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let here = start..start + first.len_utf8();
        let (token, length) =
            if let Some(sign) = SIGNS.into_iter().find(|sign| rest.starts_with(sign)) {
                (Token::Sign(sign), sign.len())
            } else if first == '"' || first == '\'' {
                let Some((inside, _)) = rest[1..].split_once(first) else {
                    return fail_at(&here, format!("this text has no closing {first}"));
                };
                (Token::Text(inside), inside.len() + 2)
            } else {
                match &rest[..word_length(rest)] {
                    "" if first == '=' => return fail_at(&here, "write == to compare"),
                    "" => return fail_at(&here, format!("unexpected character {first:?}")),
                    "and" => (Token::Sign("&&"), 3),
                    "or" => (Token::Sign("||"), 2),
                    "not" => (Token::Sign("not"), 3),
                    word => (Token::Word(word), word.len()),
                }
            };
        tokens.push((token, start..start + length));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, text.len()..text.len()));
    Ok(tokens)
}

fn word_length(text: &str) -> usize {
    let mut in_brackets = false;
    let ends = |&(at, c): &(usize, char)| {
        let is_exponent = || {
            text[..at].strip_suffix(['e', 'E']).is_some_and(|number| {
                number.starts_with(|c: char| c.is_ascii_digit()) && number.parse::<f64>().is_ok()
            })
        };
        let belongs = match c {
            _ if in_brackets => true,
            '.' => !text[at..].starts_with(".."),
            '[' | ':' => at > 0,
            '+' | '-' => is_exponent(),
            _ => c.is_alphanumeric() || "_$@#".contains(c),
        };
        in_brackets = c == '[' || in_brackets && c != ']';
        !belongs
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}
