//! What the daemon knows of damage to its store.

use std::{fmt::Display, time::SystemTime};

use framestep_api::Reason;
use framestep_store::{LOSSES, Store, StoreError, Table};

use super::{
    Catalog, Writes,
    format::{keys, readable},
};
use crate::Refusal;

/// Writes that were acknowledged may be gone.
pub(super) struct Loss {
    /// When it was found and what was damaged, in words.
    text: String,
    /// The sessions in the store have not yet been dealt with.
    is_new: bool,
}

impl Loss {
    /// The latest. Blocks.
    pub fn read(store: &Store) -> Option<Self> {
        let text = |key| {
            readable(store.get(Table::Meta, key))?
                .map(|text| String::from_utf8_lossy(&text).into_owned())
        };
        match text(LOSSES.as_bytes()) {
            Some(damage) => {
                let now = humantime::format_rfc3339_seconds(SystemTime::now());
                Some(Self {
                    text: format!("the store was found damaged at {now} ({damage})"),
                    is_new: true,
                })
            }
            None => text(keys::LAST_LOSS).map(|text| Self { text, is_new: false }),
        }
    }
}

impl Catalog {
    /// Why the stored sessions may lack their newest state, until [`Self::settle_loss`].
    pub fn new_loss(&self) -> Option<&str> {
        self.loss.as_ref().filter(|loss| loss.is_new).map(|loss| loss.text.as_str())
    }

    /// For the write that ends the sessions which a loss left in doubt.
    pub fn settle_loss(&self, writes: &mut Writes) {
        if let Some(text) = self.new_loss() {
            writes.0.delete(Table::Meta, LOSSES).put(Table::Meta, keys::LAST_LOSS, text.into());
        }
    }

    /// The refusal for something that is not there, which may be because it was lost.
    pub fn not_found(&self, reason: Reason, message: impl Display) -> Refusal {
        match &self.loss {
            None => Refusal::new(reason, message),
            Some(Loss { text, .. }) => Refusal::new(
                reason,
                format!("{message}. If it was made earlier, it may be lost: {text}"),
            ),
        }
    }

    /// The error for a part of something whose record is there.
    pub(super) fn incomplete(&self, part: impl Display) -> StoreError {
        StoreError::Damaged(match &self.loss {
            None => format!("{part} is missing"),
            Some(Loss { text, .. }) => format!("{part} is missing, since {text}"),
        })
    }
}
