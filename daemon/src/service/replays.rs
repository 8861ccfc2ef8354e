//! What every call that plays the past again needs: the recording, and bounded turns on the pool.

use std::{sync::Arc, time::Duration};

use framestep_api::Reason;
use framestep_recording::{Archive, ReplayError};
use framestep_session::Game;
use futures::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use super::{Transfers, transfer::Place};
use crate::{
    Caller, Ids, Limits, Owner, Refusal, Result,
    catalog::{Catalog, RecordingRecord},
    compute::Pool,
};

#[derive(Clone)]
pub(crate) struct Replays {
    pub ids: Ids,
    pub catalog: Arc<Catalog>,
    pub pool: Arc<Pool>,
    pub limits: Arc<Limits>,
    pub transfers: Transfers,
    pub stopping: CancellationToken,
}

/// A recording read from the store.
pub(super) struct OpenRecording {
    pub archive: Archive,
    pub game: Result<Game, ReplayError>,
    /// Whose turn on the pool the work takes.
    pub owner: Owner,
}

impl Replays {
    pub(super) fn readable(&self, caller: &Caller, id: &str) -> Result<Arc<RecordingRecord>> {
        self.catalog.recording(caller.principal()?, caller.owner().ok(), &self.ids.parse(id)?)
    }

    pub(super) async fn open(&self, caller: &Caller, id: &str) -> Result<(OpenRecording, Place)> {
        let record = self.readable(caller, id)?;
        let owner = caller.owner().unwrap_or(&record.meta.owner).clone();
        let place = self.transfers.place(caller).await?;
        let console = caller.console.unwrap_or_default();
        let read = self.catalog.blocking(move |catalog| {
            place.memory.grow_to(catalog.game_memory(&record))?;
            let archive = catalog.archive(&record)?.of_console(console)?;
            Ok((OpenRecording { game: catalog.game(&record, &archive), archive, owner }, place))
        });
        read.await
    }

    /// Runs `work` in slices, for no longer than a step may. Dropping the call stops it.
    pub(super) async fn bounded<T: Send + 'static>(
        &self,
        owner: Owner,
        work: BoxFuture<'static, Result<T>>,
    ) -> Result<T> {
        let limit = self.limits.step_seconds;
        let too_long = |_| {
            let message = format!(
                "the replay took over the limit of {limit} s (step_seconds); ask for a shorter interval"
            );
            Refusal::new(Reason::LimitExceeded, message).with_limit("step_seconds", limit)
        };
        let running = tokio::time::timeout(Duration::from_secs(limit), self.pool.run(&owner, work));
        tokio::select! {
            done = running => done.map_err(too_long)??,
            () = self.stopping.cancelled() => Err(Refusal::shutting_down()),
        }
    }
}
