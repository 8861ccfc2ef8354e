//! A game as its player knows it: the scene in words, and the presses that walk, read and choose.
//!
//! Both read a copy and change nothing. They take and give the API's own messages.

mod act;
mod describe;
#[cfg(test)]
mod tests;

pub use act::{ActError, plan_act};
pub use describe::{Sight, describe};
