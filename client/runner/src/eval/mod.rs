//! Evaluations: every agent on every task and start, each run through a play grant and proved by replay.
//!
//! The daemon computes and enforces the rules. This module starts agents, keeps time, and keeps in
//! the output folder what an interrupted evaluation needs to go on.

mod agent;
mod baseline;
mod error;
mod evidence;
mod figures;
mod file;
mod folder;
mod leaderboard;
mod plan;
mod plot;
mod protocol;
mod published;
mod read;
mod render;
mod replay;
mod row;
mod run;
mod sessions;
mod standings;
#[cfg(test)]
mod tests;
mod timeline;

use std::pin::pin;

use framestep_client::Client;
use futures::{StreamExt, TryStreamExt, stream};
use tokio_util::sync::CancellationToken;

pub use error::Error;
pub use folder::Folder;
pub use leaderboard::Leaderboard;
pub use plan::Evaluation;
pub use protocol::Run;
pub use published::{Check, check, merge};
pub use read::Share;
pub use row::{Row, Status};
pub use run::Observer;
pub use standings::Standing;

use error::Result;

/// How many tasks and starts are tried at once before any agent runs.
const TRIALS_AT_ONCE: usize = 8;

/// Plays the runs that `folder` does not hold yet, `parallel` at a time, and writes the leaderboard.
/// Every archive is replayed, those of earlier calls too.
/// Once `stop` is ready, agents are ended and their sessions kept for the next call.
pub async fn evaluate(
    evaluation: &Evaluation,
    folder: &Folder,
    client: &Client,
    parallel: usize,
    observer: &impl Observer,
    stop: impl Future<Output = ()>,
) -> Result<Leaderboard> {
    let client = &client.with_owner(folder.owner_key()?);
    let stopping = &CancellationToken::new();
    let mut work = pin!(async {
        let runs = evaluation.runs();
        let states =
            runs.iter().map(|run| folder.state(evaluation, run)).collect::<Result<Vec<_>>>()?;
        folder.keep_checkpoints(evaluation)?;
        let mut pending: Vec<_> = runs.iter().zip(states).enumerate().collect();
        // Sessions that are open already hold places which the others may be waiting for.
        pending.sort_by_key(|(_, (_, state))| state.session.is_none());

        let _leases = client.keep_alive();
        let unsettled = pending.iter().filter(|(_, (_, state))| state.row.is_none());
        let mut untried: Vec<_> = unsettled.map(|(_, (run, _))| *run).collect();
        untried.sort_by_key(|run| (run.rules.name(), &run.start.name));
        untried.dedup_by_key(|run| (run.rules.name(), &run.start.name));
        let trials =
            stream::iter(untried).map(|run| sessions::try_out(client, run, evaluation.game(run)));
        let trials = trials.buffered(TRIALS_AT_ONCE).try_collect::<()>();
        stopping.run_until_cancelled(trials).await.transpose()?;

        let context = &run::Context { evaluation, folder, client, observer, stopping };
        let play = async |(index, (run, state))| (index, context.settle(run, state).await);
        let mut rows: Vec<_> =
            stream::iter(pending).map(play).buffer_unordered(parallel.max(1)).collect().await;
        rows.sort_by_key(|(index, _)| *index);

        let (name, protocol) = (evaluation.name.clone(), evaluation.protocol.clone());
        let rows = rows.into_iter().map(|(_, row)| row).collect();
        let board = Leaderboard::new(name, evaluation.archive_rom, protocol, rows);
        render::write(&board, folder.path())?;
        if board.complete {
            // A kill between making a session and noting it leaves one behind. Its lease ends it anyway.
            let _ = client.close_all().await;
        }
        Ok(board)
    });
    tokio::select! {
        board = &mut work => board,
        () = stop => {
            stopping.cancel();
            work.await
        }
    }
}
