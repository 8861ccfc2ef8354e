//! What a job needs of the work that it drives.

use futures::future::BoxFuture;

/// A search that is played in turns. Its progress and results are bytes to all but the service.
pub(crate) trait Work: Send + Unpin + 'static {
    type Outcome: Send + Unpin + 'static;

    /// Work for the compute pool. `None` until the oldest turn is accepted, or for good if none is out.
    fn next_turn(&mut self) -> Option<BoxFuture<'static, Self::Outcome>>;
    /// Takes the outcomes in the order of their turns.
    fn accept(&mut self, outcome: Self::Outcome);
    /// Ends the search, and without `shrink` also what follows it.
    fn stop(&mut self, shrink: bool);
    fn is_searching(&self) -> bool;
    /// All that it has played, before a restart too.
    fn frames(&self) -> u64;
    fn progress(&self) -> Vec<u8>;
    /// Blocks.
    fn results(&self) -> Vec<u8>;
}
