//! Scenario tests and evaluations. Both are clients of a daemon, and are given its endpoint.

pub mod eval;
pub mod scenario;
mod toml_file;

/// The result of a task, whose panic goes on in the caller.
async fn task_result<T>(task: tokio::task::JoinHandle<T>) -> T {
    task.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
