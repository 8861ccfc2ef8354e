//! Which letter each tile or byte of a game stands for.

use std::collections::BTreeMap;

/// A tile may hold a few letters, but not a sentence.
const MAX_LETTERS: usize = 4;

#[derive(Debug, Clone, Default)]
pub struct CharMap(BTreeMap<u8, String>);

impl CharMap {
    pub fn get(&self, code: u8) -> Option<&str> {
        self.0.get(&code).map(String::as_str)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first meaning of a code stands. A control code, such as `<END>`, draws no letter.
    pub(crate) fn add(&mut self, code: u8, text: &str) {
        let letters = text.chars().count();
        let is_tag = letters > 2 && text.starts_with(['<', '[', '{']);
        if (1..=MAX_LETTERS).contains(&letters) && !is_tag && !text.contains(char::is_control) {
            self.0.entry(code).or_insert_with(|| text.into());
        }
    }
}
