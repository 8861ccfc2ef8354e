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
mod matches;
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

use framestep_client::{Client, Console};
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
        let hosts = evaluation.runs().into_iter().filter(|run| run.console() == Console::First);
        let with_state = |run| Ok((run, folder.state(evaluation, &run)?));
        let sessions = hosts.map(|host| host.sides().into_iter().map(with_state).collect());
        let sessions: Vec<Vec<_>> = sessions.collect::<Result<_>>()?;
        folder.keep_checkpoints(evaluation)?;
        let mut pending: Vec<_> = sessions.into_iter().enumerate().collect();
        // Sessions that are open already hold places which the others may be waiting for.
        pending.sort_by_key(|(_, sides)| sides[0].1.session.is_none());

        let _leases = client.keep_alive();
        let unsettled =
            pending.iter().map(|(_, sides)| &sides[0]).filter(|(_, state)| state.row.is_none());
        let mut untried: Vec<_> = unsettled.map(|(run, _)| *run).collect();
        untried.sort_by_key(|run| (run.rules.name(), &run.start.name));
        untried.dedup_by_key(|run| (run.rules.name(), &run.start.name));
        let trials =
            stream::iter(&untried).map(|run| sessions::try_out(client, run, evaluation.game(run)));
        let trials = trials.buffered(TRIALS_AT_ONCE).try_collect::<()>();
        stopping.run_until_cancelled(trials).await.transpose()?;

        let context = &run::Context { evaluation, folder, client, observer, stopping };
        let play = async |(index, sides)| (index, context.settle(sides).await);
        let mut rows: Vec<_> =
            stream::iter(pending).map(play).buffer_unordered(parallel.max(1)).collect().await;
        rows.sort_by_key(|(index, _)| *index);

        let (name, protocol) = (evaluation.name.clone(), evaluation.protocol.clone());
        let rows = rows.into_iter().flat_map(|(_, rows)| rows).collect();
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
