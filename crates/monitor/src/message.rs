//! Decodes the debug message that follows an `ld d,d`.

use std::fmt::Write;

use framestep_gameboy::View;
use framestep_types::{Location, Registers};

use crate::placeholder::Placeholders;

/// Longer text is cut.
pub(crate) const MAX_TEXT_BYTES: usize = 512;

pub(crate) struct Message<'a> {
    view: View<'a>,
    text: Location,
    length: usize,
    is_printf: bool,
}

impl<'a> Message<'a> {
    /// The message of the `ld d,d` at `pc`, if the signature follows it.
    pub fn at(view: View<'a>, pc: u16) -> Option<Self> {
        let byte = |offset: u16| view.peek_mapped(pc.wrapping_add(offset));
        let word = |offset| u16::from_le_bytes([byte(offset), byte(offset + 1)]);
        if byte(1) != 0x18 || word(3) != 0x6464 {
            return None;
        }
        let Registers { h, l, .. } = view.registers();
        let (text, length) = match (word(5), byte(2)) {
            (0x0000, skipped @ 4..0x80) => {
                (view.mapped(pc.wrapping_add(7)), usize::from(skipped - 4))
            }
            // Bank 0 is what an assembler writes when it does not know.
            (0x0001, _) if word(9) == 0 => (view.mapped(word(7)), MAX_TEXT_BYTES),
            (0x0001, _) => (
                framestep_symbols::canonical(Location { bank: word(9), address: word(7) }),
                MAX_TEXT_BYTES,
            ),
            (0x0200, _) => (view.mapped(u16::from_be_bytes([h, l])), MAX_TEXT_BYTES),
            _ => return None,
        };
        Some(Self { view, text, length, is_printf: word(5) == 0x0200 })
    }

    /// The text as it is in memory. Looking at it costs less than building it.
    pub fn template(&self) -> impl Iterator<Item = u8> + Clone {
        let addresses = (self.text.address..=u16::MAX).take(self.length);
        let bytes = addresses.map(|address| self.view.peek(Location { address, ..self.text }));
        bytes.take_while(|&byte| byte != 0)
    }

    pub fn first_byte(&self) -> u8 {
        self.view.peek(self.text)
    }

    /// Names a template in ROM, which is the same each time.
    pub fn fixed_template(&self) -> Option<(Location, usize)> {
        let is_fixed = usize::from(self.text.address) + self.length <= 0x8000;
        is_fixed.then_some((self.text, self.length))
    }

    pub fn zeroes_clocks(&self) -> bool {
        let mut rest = self.template();
        while !self.is_printf && rest.any(|byte| byte == b'%') {
            if rest.clone().take(9).map(|byte| byte.to_ascii_uppercase()).eq(*b"ZEROCLKS%") {
                return true;
            }
        }
        false
    }

    pub fn text(&self, placeholders: &Placeholders) -> String {
        let template = until_zero(self.template());
        let mut text =
            if self.is_printf { self.printf(&template) } else { placeholders.fill_in(&template) };
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        text
    }

    /// GBDK's `EMU_printf`, whose arguments lie packed at DE.
    fn printf(&self, template: &str) -> String {
        let Registers { d, e, .. } = self.view.registers();
        let mut next_byte = u16::from_be_bytes([d, e]);
        let mut take = |bytes: u16| {
            let first = next_byte;
            next_byte = first.wrapping_add(bytes);
            (0..bytes).rev().fold(0u32, |value, i| {
                value << 8 | u32::from(self.view.peek_mapped(first.wrapping_add(i)))
            })
        };
        let (mut text, mut rest) = (String::new(), template);
        while let Some((before, after)) =
            rest.split_once('%').filter(|_| text.len() < MAX_TEXT_BYTES)
        {
            text += before;
            let unpadded = after.trim_start_matches(|c: char| c.is_ascii_digit());
            let digits = &after[..after.len() - unpadded.len()];
            let (bytes, conversion) = match unpadded.as_bytes() {
                [b'h', ..] => (1, unpadded.trim_start_matches('h')),
                [b'l', ..] => (4, &unpadded[1..]),
                _ => (2, unpadded),
            };
            let unused_bits = 32 - 8 * bytes;
            let value = match conversion.bytes().next() {
                Some(b'd' | b'i') => {
                    ((take(bytes) << unused_bits) as i32 >> unused_bits).to_string()
                }
                Some(b'u') => take(bytes).to_string(),
                Some(b'x') => format!("{:x}", take(bytes)),
                Some(b'X') => format!("{:X}", take(bytes)),
                Some(b'c') => printable(&[take(bytes) as u8]),
                Some(b's') => {
                    let addresses = (take(2) as u16..=u16::MAX).take(MAX_TEXT_BYTES);
                    until_zero(addresses.map(|address| self.view.peek_mapped(address)))
                }
                Some(b'%') => "%".into(),
                _ => {
                    text.push('%');
                    rest = after;
                    continue;
                }
            };
            let width = digits.parse().unwrap_or(0).min(32);
            let _ = match (digits.starts_with('0'), value.parse::<i64>()) {
                (true, Ok(negative @ ..0)) => write!(text, "{negative:0width$}"),
                (true, _) => write!(text, "{value:0>width$}"),
                (false, _) => write!(text, "{value:>width$}"),
            };
            rest = &conversion[1..];
        }
        text + rest
    }
}

fn until_zero(bytes: impl Iterator<Item = u8>) -> String {
    printable(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>())
}

/// UTF-8 stays, white space becomes spaces, and other bytes are spelt `\x1B`: a game's text never
/// steers a terminal.
pub(crate) fn printable(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '\n' | '\r' | '\t' => text.push(' '),
                _ if c.is_control() => text += &format!("\\x{:02X}", u32::from(c)),
                _ => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
    }
    text
}
