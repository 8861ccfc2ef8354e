//! What GB Studio's engine has loaded and is showing, read from its memory.

mod overlay;
mod stage;
mod text;
mod vm;

pub use overlay::{Dialogue, Menu, MenuItem, Overlay};
pub(crate) use stage::ActorTable;
pub use stage::{Actor, Area, Collisions, Stage, Trigger};
