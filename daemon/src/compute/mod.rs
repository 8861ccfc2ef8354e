//! The threads that run actors and long work, and their fairness. They know nothing of what they run.

mod arbiters;
mod by_thread;
mod pool;
mod queue;

pub(crate) use self::{
    arbiters::Arbiters,
    by_thread::ByThread,
    pool::{Pool, Scheduling, catch_panic},
};
