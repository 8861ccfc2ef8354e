//! The words that every layer of Framestep shares.

mod buttons;
mod console;
mod digest;
mod hardware;
mod id;
mod input;
mod screen;
mod tilt;

pub use buttons::{Button, Buttons};
pub use console::Console;
pub use digest::{ContentHash, Digest};
pub use hardware::{
    DOTS_PER_FRAME, DOTS_PER_SECOND, Location, Model, Region, Registers, game_seconds,
};
pub use id::{CheckpointId, NodeName, RecordingId, SessionId};
pub use input::{Input, sample_offsets};
pub use screen::{Pixel, Screen};
pub use tilt::Tilt;

/// Text that does not spell the value it should. The message names the cause and the right form.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub String);

/// For `skip_serializing_if`: a stored field that was added later is left out while it has its default.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Implements `Serialize` and `Deserialize` through `Display` and `FromStr`.
#[macro_export]
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(deserializer)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
