//! Character maps: RGBDS source with `charmap` lines, and `.tbl` files.

use super::{Contents, uncommented};
use crate::numbers::{hex, integer};

/// What follows the word in `charmap "A", $80`.
pub(super) fn definition(line: &str) -> Option<&str> {
    let (word, rest) = line.split_at_checked("charmap".len())?;
    let rest = rest.trim_start();
    (word.eq_ignore_ascii_case("charmap") && rest.starts_with('"')).then_some(rest)
}

/// The rest of the file is assembly, which is passed over.
pub(super) fn read_source(text: &str, all: &mut Contents) -> Result<(), String> {
    all.each_line(text, |all, line| {
        let Some(rest) = definition(line) else { return Some(()) };
        let (letters, rest) = string(rest)?;
        let codes = uncommented(rest).strip_prefix(',')?.trim();
        // Several bytes for one letter are no tile.
        if !codes.contains(',') {
            let binary = || i64::from_str_radix(codes.strip_prefix('%')?, 2).ok();
            all.charmap.add(integer(codes).or_else(binary)?.try_into().ok()?, &letters);
        }
        Some(())
    })
}

/// The string with which the text begins, and what follows it.
fn string(text: &str) -> Option<(String, &str)> {
    let (mut letters, mut rest) = (String::new(), text[1..].chars());
    loop {
        letters.push(match rest.next()? {
            '"' => return Some((letters, rest.as_str())),
            '\\' => match rest.next()? {
                'n' | 'r' | 't' | '0' => '\n',
                escaped => escaped,
            },
            letter => letter,
        });
    }
}

/// `80=A`. A longer code is for a pair of bytes.
pub(super) fn entry(line: &str) -> Option<(u32, &str)> {
    let (code, letters) = line.split_once('=')?;
    Some((hex(code).filter(|_| code.len() % 2 == 0)?, letters))
}

pub(super) fn read_table(text: &str, all: &mut Contents) -> Result<(), String> {
    all.each_line(text, |all, line| {
        // These begin the codes for the end of a text or a line, other commands and comments.
        if line.starts_with(['/', '*', '$', '@', '!', '#', ';']) {
            return Some(());
        }
        let (code, letters) = entry(line)?;
        if let Ok(code) = code.try_into() {
            // The space that was the letter has been trimmed away.
            all.charmap.add(code, if letters.is_empty() { " " } else { letters });
        }
        Some(())
    })
}
