//! Numbers as symbol files and users write them.

pub(crate) fn hex(text: &str) -> Option<u32> {
    text.bytes().all(|b| b.is_ascii_hexdigit()).then(|| u32::from_str_radix(text, 16).ok())?
}

/// A whole number in decimal, `0x` or `$` hexadecimal, or `0b` binary.
pub(crate) fn integer(text: &str) -> Option<i64> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'$', ..] => (16, &text[1..]),
        _ => (10, text),
    };
    let unsigned = digits.starts_with(|c: char| c.is_ascii_hexdigit());
    Some(sign * i64::from_str_radix(&digits.replace('_', ""), radix).ok().filter(|_| unsigned)?)
}
