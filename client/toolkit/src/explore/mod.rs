//! Explorations: where one starts, what it found as JSON and as text, the routes that it keeps, and
//! its folder.

mod evidence;
pub mod folder;
pub mod json;
mod map;
mod page;
pub mod routes;
pub mod scenario;
pub mod start;
pub mod text;
