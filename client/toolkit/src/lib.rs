//! The jobs that the front ends have in common, one in each module. A front end parses, calls this
//! library and prints. Every failure is a [`framestep_client::Error`], whose reason says what kind it is.

pub mod archive;
pub mod coverage;
pub mod debug;
pub mod description;
pub mod draft;
pub mod error;
pub mod explore;
pub mod files;
pub mod game;
pub mod json;
pub mod memory;
pub mod owner;
pub mod report;
pub mod review;
pub mod rtc_file;
pub mod search;
pub mod sources;
pub mod step;
#[cfg(test)]
mod tests;
pub mod text;
pub mod verify;
pub mod video;
pub mod watch;
