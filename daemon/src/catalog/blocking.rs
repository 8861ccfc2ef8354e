//! Work that blocks, kept off the threads that answer calls.

use tokio::{sync::oneshot, task::JoinError};

/// Runs `work` to its end even if the caller goes.
pub(crate) async fn run<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, JoinError> {
    let (sender, mut receiver) = oneshot::channel();
    // Boxed, so that tokio's task machinery is compiled once and not for every closure.
    spawn(Box::new(move || drop(sender.send(work())))).await?;
    Ok(receiver.try_recv().expect("work that did not panic has sent its result"))
}

async fn spawn(work: Box<dyn FnOnce() + Send>) -> Result<(), JoinError> {
    let span = tracing::Span::current();
    tokio::task::spawn_blocking(move || span.in_scope(work)).await
}
