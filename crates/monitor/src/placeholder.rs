//! Fills in what stands between two `%` in a debug message, as BGB and Emulicious do.

use framestep_gameboy::View;
use framestep_symbols::{Expression, Symbols, Value};

use crate::{MachineMemory, analysis::Analysis};

/// A clock is one `nop` at double speed.
const DOTS_PER_CLOCK: u64 = 2;
const LINE_DOTS: u64 = 456;
const FRAME_DOTS: u64 = 154 * LINE_DOTS;
const VBLANK_DOT: u64 = 144 * LINE_DOTS;

pub(crate) struct Placeholders<'a> {
    pub view: View<'a>,
    pub analysis: Analysis,
    /// The dot of the last `%ZEROCLKS%`.
    pub clocks_zeroed: u64,
}

enum Filling {
    Text(String),
    /// It can choose between two texts that follow it.
    Truth(bool),
}

fn byte(value: impl Into<u16>) -> String {
    format!("${:02X}", value.into())
}

impl Placeholders<'_> {
    /// What is no placeholder passes through.
    pub fn fill_in(&self, template: &str) -> String {
        let (mut text, mut rest) = (String::new(), template);
        while let Some((before, after)) = rest.split_once('%') {
            text += before;
            let known =
                after.split_once('%').and_then(|(name, rest)| Some((self.filling(name)?, rest)));
            let (filling, remainder) = known.unwrap_or((Filling::Text("%".into()), after));
            rest = remainder;
            match filling {
                Filling::Text(value) => text += &value,
                Filling::Truth(holds) => match rest.splitn(3, ';').collect::<Vec<_>>()[..] {
                    [yes, no, remainder] => {
                        text += &self.fill_in(if holds { yes } else { no });
                        rest = remainder;
                    }
                    _ => text.push(if holds { '1' } else { '0' }),
                },
            }
        }
        text + rest
    }

    fn filling(&self, written: &str) -> Option<Filling> {
        let name = written.to_ascii_uppercase();
        if let Some(text) = self.plain(&name) {
            return Some(Filling::Text(text));
        }
        match name.as_str() {
            _ if self.analysis == Analysis::V1 => None,
            "ZEROCLKS" => Some(Filling::Text(String::new())),
            "ALLREGS" => {
                let show = |pair| format!("{pair}=${:04X}", self.pair(pair).unwrap_or(0));
                Some(Filling::Text(["AF", "BC", "DE", "HL", "SP", "PC"].map(show).join(" ")))
            }
            _ => self.compute(&name),
        }
    }

    /// A register, or the byte at a register pair or an address.
    fn plain(&self, name: &str) -> Option<String> {
        if let Some(value) = self.register(name) {
            return Some(byte(value));
        }
        if let Some(value) = self.pair(name) {
            return Some(format!("${value:04X}"));
        }
        let inside = name.strip_prefix(['(', '['])?.strip_suffix([')', ']'])?;
        let written = || u16::from_str_radix(inside.trim_start_matches('$'), 16).ok();
        Some(byte(self.view.peek_mapped(self.pair(inside).or_else(written)?)))
    }

    fn register(&self, name: &str) -> Option<u16> {
        let r = self.view.registers();
        let value = match name {
            "A" => r.a,
            "F" => r.f,
            "B" => r.b,
            "C" => r.c,
            "D" => r.d,
            "E" => r.e,
            "H" => r.h,
            "L" => r.l,
            "LY" | "SCANLINE" => self.view.peek_mapped(0xFF44),
            "ROMBANK" => return Some(self.view.bank_at(0x4000)),
            _ => return None,
        };
        Some(value.into())
    }

    fn pair(&self, name: &str) -> Option<u16> {
        let r = self.view.registers();
        match name {
            "AF" => Some(u16::from_be_bytes([r.a, r.f])),
            "BC" => Some(u16::from_be_bytes([r.b, r.c])),
            "DE" => Some(u16::from_be_bytes([r.d, r.e])),
            "HL" => Some(u16::from_be_bytes([r.h, r.l])),
            "SP" => Some(r.sp),
            "PC" => Some(self.view.location().address),
            _ => None,
        }
    }

    /// Its value, spelt as a condition spells it.
    fn operand(&self, name: &str) -> Option<String> {
        let view = self.view;
        let flag = |bit: u8| Some((view.registers().f & bit != 0).to_string());
        let number = match name {
            "Z" | "ZF" | "ZERO" => return flag(0x80),
            "CY" | "CF" | "CARRY" => return flag(0x10),
            "IME" => return Some(view.interrupts_enabled().to_string()),
            "SRAMBANK" | "XRAMBANK" => view.bank_at(0xA000).into(),
            "VRAMBANK" => view.bank_at(0x8000).into(),
            "WRAMBANK" => view.bank_at(0xD000).into(),
            "TOTALCLKS" => view.cycles() / DOTS_PER_CLOCK,
            "LASTCLKS" => view.cycles().saturating_sub(self.clocks_zeroed) / DOTS_PER_CLOCK,
            "CLKS2VBLANK" => {
                let dot = u64::from(view.ppu_line()) * LINE_DOTS + u64::from(view.ppu_dot());
                (FRAME_DOTS + VBLANK_DOT - dot) % FRAME_DOTS / DOTS_PER_CLOCK
            }
            _ => self.register(name).or(self.pair(name))?.into(),
        };
        Some(u64::to_string(&number))
    }

    /// Rewrites an expression such as `-8+LASTCLKS` or `($FF44)>67` as a condition, and computes that.
    fn compute(&self, written: &str) -> Option<Filling> {
        let is_word = |&c: &u8| c.is_ascii_alphanumeric() || c == b'$';
        let is_sign = |c: &u8| b"<>=!&|".contains(c);
        let belong = |a: &u8, b: &u8| is_word(a) && is_word(b) || is_sign(a) && is_sign(b);
        let mut condition = String::new();
        // Arithmetic alone is left as it is, or `5%-10%` would lose its signs.
        let mut reads_machine = false;
        for token in written.as_bytes().chunk_by(belong) {
            let token = std::str::from_utf8(token).ok()?;
            let operand = self.operand(token);
            reads_machine |= operand.is_some() || matches!(token, "(" | "[");
            match token {
                _ if let Some(value) = operand => condition += &value,
                _ if let Some(digits) = token.strip_prefix('$') => {
                    condition += &u32::from_str_radix(digits, 16).ok()?.to_string()
                }
                _ if token.bytes().all(|c| c.is_ascii_digit()) => condition += token,
                "(" | "[" => condition += "peek(",
                ")" | "]" => condition += ")",
                "=" => condition += "==",
                "<>" => condition += "!=",
                "/" => condition += "//",
                "+" | "-" | "*" | "^" | "~" => condition += token,
                _ if token.as_bytes().iter().all(is_sign) => condition += token,
                _ => return None,
            }
        }
        let expression = Expression::parse(&condition, &Symbols::default()).ok();
        let history = expression.filter(|_| reads_machine)?.begin(&MachineMemory(self.view), None);
        Some(match history.value() {
            Value::Bool(holds) => Filling::Truth(holds),
            number => {
                let sign = if number.as_i64() < 0 { "-" } else { "" };
                Filling::Text(format!("{sign}${:02X}", number.as_i64().unsigned_abs()))
            }
        })
    }
}
