use std::{fmt, str::FromStr};

use crate::{ParseError, serde_as_text};

/// One of the eight buttons. The value is its bit in [`Buttons::bits`]: the joypad register's
/// action lines in the low nibble and its direction lines in the high one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Button {
    A = 0x01,
    B = 0x02,
    Select = 0x04,
    Start = 0x08,
    Right = 0x10,
    Left = 0x20,
    Up = 0x40,
    Down = 0x80,
}

impl Button {
    /// In alphabetical order, the order in which results list buttons.
    pub const ALL: [Self; 8] = [
        Self::A,
        Self::B,
        Self::Down,
        Self::Left,
        Self::Right,
        Self::Select,
        Self::Start,
        Self::Up,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::A => "a",
            Self::B => "b",
            Self::Select => "select",
            Self::Start => "start",
            Self::Right => "right",
            Self::Left => "left",
            Self::Up => "up",
            Self::Down => "down",
        }
    }
}

impl FromStr for Button {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::ALL.into_iter().find(|button| button.name().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
            ParseError(format!("unknown button {text:?}; the buttons are a, b, up, down, left, right, start and select"))
        })
    }
}

/// A complete held set, written `a+right` or `none`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Buttons(u8);

impl Buttons {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(0xFF);

    #[inline]
    pub const fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    #[inline]
    pub const fn bits(self) -> u8 {
        self.0
    }

    pub const fn contains(self, button: Button) -> bool {
        self.0 & button as u8 != 0
    }

    pub const fn with(self, button: Button) -> Self {
        Self(self.0 | button as u8)
    }

    pub const fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The held buttons in alphabetical order.
    pub fn iter(self) -> impl Iterator<Item = Button> {
        Button::ALL.into_iter().filter(move |&button| self.contains(button))
    }

    pub fn names(self) -> Vec<&'static str> {
        self.iter().map(Button::name).collect()
    }

    /// Refuses a button named twice, which is more likely a typo than a wish.
    pub fn from_names<S: AsRef<str>>(
        names: impl IntoIterator<Item = S>,
    ) -> Result<Self, ParseError> {
        names.into_iter().try_fold(Self::NONE, |held, name| {
            let button: Button = name.as_ref().parse()?;
            if held.contains(button) {
                return Err(ParseError(format!("button {:?} is named twice", button.name())));
            }
            Ok(held.with(button))
        })
    }
}

impl FromIterator<Button> for Buttons {
    fn from_iter<I: IntoIterator<Item = Button>>(buttons: I) -> Self {
        buttons.into_iter().fold(Self::NONE, Self::with)
    }
}

impl FromStr for Buttons {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        if text.trim().eq_ignore_ascii_case("none") {
            Ok(Self::NONE)
        } else {
            Self::from_names(text.split('+'))
        }
    }
}

impl fmt::Display for Buttons {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() { f.pad("none") } else { f.pad(&self.names().join("+")) }
    }
}

serde_as_text!(Buttons);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_set_survives_its_text() {
        for bits in 0..=255 {
            let held = Buttons::from_bits(bits);
            assert_eq!(held.to_string().to_uppercase().parse(), Ok(held));
        }
    }

    #[test]
    fn sets_print_alphabetically() {
        assert_eq!("Up+right+A".parse::<Buttons>().unwrap().to_string(), "a+right+up");
    }

    #[test]
    fn unknown_and_repeated_buttons_are_named() {
        assert!("a+jump".parse::<Buttons>().unwrap_err().0.contains("\"jump\""));
        assert!("a+A".parse::<Buttons>().unwrap_err().0.contains("twice"));
    }
}
