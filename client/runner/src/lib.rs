//! Scenario tests and evaluations. Both are clients of a daemon, and are given its endpoint.

pub mod eval;
pub mod scenario;
