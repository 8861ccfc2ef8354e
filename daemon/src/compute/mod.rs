//! The threads that run long work, and their fairness. They know nothing of what they run.

mod pool;
mod queue;

pub(crate) use pool::{Pool, Scheduling};
