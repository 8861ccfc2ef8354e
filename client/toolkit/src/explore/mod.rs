//! Explorations: what they found as JSON and as text, the routes that they keep, and their folder.

pub mod json;
pub mod routes;
pub mod text;
