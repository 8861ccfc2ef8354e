//! GB Studio's scenes, and which of them is loaded.

use std::{collections::BTreeMap, sync::Arc};

use framestep_types::Location;

use crate::{
    Memory, NameError,
    memory::{offset, peek_word},
};

#[derive(Debug)]
pub(crate) struct Scenes {
    pub pointer: Location,
    pub names: BTreeMap<Location, Arc<str>>,
    /// Each scene's symbol with its name in the editor.
    pub titles: Vec<(String, String)>,
}

impl Scenes {
    pub fn current(&self, memory: &dyn Memory) -> Option<&Arc<str>> {
        let bank = memory.peek(self.pointer).into();
        self.names.get(&Location { bank, address: peek_word(memory, offset(self.pointer, 1)) })
    }

    pub fn title(&self, scene: &str) -> Option<&str> {
        self.titles.iter().find(|(symbol, _)| symbol == scene).map(|(_, title)| title.as_str())
    }

    /// The symbol of the scene that `text` names, by symbol or by title. Empty text is no scene.
    pub fn resolve(&self, text: &str) -> Result<Arc<str>, NameError> {
        let names = || self.names.values();
        let by_symbol = names().find(|name| ***name == *text.strip_prefix('_').unwrap_or(text));
        match by_symbol.or_else(|| names().find(|name| self.title(name) == Some(text))) {
            Some(name) => Ok(name.clone()),
            None if text.is_empty() => Ok(text.into()),
            None => Err(NameError::near(
                format!("the game has no scene {text:?}"),
                text,
                names().map(|name| &**name),
            )),
        }
    }
}
