//! `ExplorationService`.

mod merge;
mod search;
mod start;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use framestep_api::v1::{self, exploration_service_server::ExplorationService};
use prost::Message;
use tonic::{Request, Streaming};

use self::search::{Search, Setting};
use super::{Download, Gate, Rpc, Transfers, from_wire, respond, to_wire::or_empty};
use crate::{
    Limits, Result,
    catalog::{Asker, Catalog, ExplorationRecord, JobState, StoreError},
    jobs::Jobs,
    limits::check,
    sessions::Sessions,
};

const LONGEST_WAIT_MS: u64 = 60_000;

pub(crate) struct ExplorationApi {
    pub gate: Gate,
    pub jobs: Arc<Jobs>,
    pub sessions: Arc<Sessions>,
    pub catalog: Arc<Catalog>,
    pub limits: Arc<Limits>,
    pub transfers: Transfers,
}

/// Goes on with those that were running when the daemon last stopped, and returns how many.
pub(crate) async fn resume_explorations(
    jobs: &Jobs,
    catalog: &Arc<Catalog>,
) -> Result<usize, StoreError> {
    let records = catalog.running_explorations();
    for record in &records {
        let stored = record.clone();
        let search = catalog.blocking(move |catalog| Search::resume(catalog, &stored)).await;
        jobs.resume(ExplorationRecord::clone(record), search).await?;
    }
    Ok(records.len())
}

impl ExplorationApi {
    /// The only way from a caller to an exploration.
    fn find(&self, asker: Asker<'_>, id: &str) -> Result<Arc<ExplorationRecord>> {
        self.catalog.exploration(asker, &self.gate.ids.parse(id)?)
    }

    fn describe(&self, record: &ExplorationRecord) -> v1::Exploration {
        let status = self.jobs.status(record);
        let state = match status.state {
            JobState::Searching => v1::ExplorationState::Searching,
            JobState::Shrinking | JobState::Stopping => v1::ExplorationState::Shrinking,
            JobState::Done => v1::ExplorationState::Done,
            JobState::Failed => v1::ExplorationState::Failed,
        };
        v1::Exploration {
            exploration_id: record.id.to_string(),
            state: state.into(),
            progress: Message::decode(&status.progress[..]).ok(),
            elapsed_ms: status.elapsed.as_millis() as u64,
            frames: record.frames,
            time_ms: record.time.map(|time| time.as_millis() as u64),
            rom_sha256: record.rom.to_string(),
            model: v1::Model::from(record.model).into(),
            ttl_ms: record.ttl.as_millis() as u64,
            created_unix_ms: record.meta.created_us / 1000,
            message: status.message,
            principal: record.meta.owner.principal.to_string(),
        }
    }
}

#[tonic::async_trait]
impl ExplorationService for ExplorationApi {
    type GetDiscoveriesStream = Download<v1::GetDiscoveriesResponse>;
    type MergeDiscoveriesStream = Download<v1::MergeDiscoveriesResponse>;

    async fn start_exploration(
        &self,
        request: Request<v1::StartExplorationRequest>,
    ) -> Rpc<v1::StartExplorationResponse> {
        let (caller, request) = self.gate.open(request)?;
        respond(self.start(&caller, request).await?)
    }

    async fn get_exploration(
        &self,
        request: Request<v1::GetExplorationRequest>,
    ) -> Rpc<v1::GetExplorationResponse> {
        let deadline = from_wire::deadline(request.metadata());
        let (caller, request) = self.gate.open(request)?;
        let asker = Asker::Owner(caller.owner()?);
        let record = self.find(asker, &request.exploration_id)?;
        check("wait_ms", LONGEST_WAIT_MS, request.wait_ms, "ms of waiting")?;
        let mut wait = Duration::from_millis(request.wait_ms);
        if let Some(deadline) = deadline {
            wait = wait.min(deadline - Instant::now());
        }
        self.jobs.wait(&record.id, wait).await;
        // It may have been deleted meanwhile.
        let record = self.catalog.exploration(asker, &record.id)?;
        respond(v1::GetExplorationResponse { exploration: Some(self.describe(&record)) })
    }

    async fn list_explorations(
        &self,
        request: Request<v1::ListExplorationsRequest>,
    ) -> Rpc<v1::ListExplorationsResponse> {
        let (caller, request) = self.gate.open(request)?;
        let asker = from_wire::asker(&caller, request.as_operator, "list_explorations", "")?;
        let page = from_wire::page(request.page_size, &request.page_token)?;
        let (records, end) = self.catalog.explorations(asker, page);
        let explorations = records.iter().map(|record| self.describe(record)).collect();
        respond(v1::ListExplorationsResponse { explorations, next_page_token: or_empty(end) })
    }

    async fn stop_exploration(
        &self,
        request: Request<v1::StopExplorationRequest>,
    ) -> Rpc<v1::StopExplorationResponse> {
        let (caller, request) = self.gate.open(request)?;
        let id = &request.exploration_id;
        let asker = from_wire::asker(&caller, request.as_operator, "stop_exploration", id)?;
        let record = self.find(asker, id)?;
        self.jobs.stop(&record.id, !request.skip_shrinking).await?;
        respond(v1::StopExplorationResponse { exploration: Some(self.describe(&record)) })
    }

    async fn delete_exploration(
        &self,
        request: Request<v1::DeleteExplorationRequest>,
    ) -> Rpc<v1::DeleteExplorationResponse> {
        let (caller, request) = self.gate.open(request)?;
        let id = &request.exploration_id;
        let asker = from_wire::asker(&caller, request.as_operator, "delete_exploration", id)?;
        self.jobs.delete(&self.find(asker, id)?.id).await?;
        respond(v1::DeleteExplorationResponse {})
    }

    async fn get_discoveries(
        &self,
        request: Request<v1::GetDiscoveriesRequest>,
    ) -> Rpc<Self::GetDiscoveriesStream> {
        let (caller, request) = self.gate.open(request)?;
        let record = self.find(Asker::Owner(caller.owner()?), &request.exploration_id)?;
        self.jobs.renew(&record.id);
        let place = self.transfers.place(&caller).await?;
        let results = self.jobs.results(&record.id).await?;
        let head = v1::GetDiscoveriesResponse::default();
        respond(place.download_bytes(results, head, |message| &mut message.chunk)?)
    }

    async fn fork_exploration(
        &self,
        request: Request<v1::ForkExplorationRequest>,
    ) -> Rpc<v1::ForkExplorationResponse> {
        let (caller, request) = self.gate.open(request)?;
        respond(self.fork(&caller, request).await?)
    }

    async fn merge_discoveries(
        &self,
        request: Request<Streaming<v1::MergeDiscoveriesRequest>>,
    ) -> Rpc<Self::MergeDiscoveriesStream> {
        let (caller, stream) = self.gate.open(request)?;
        caller.owner()?;
        let (_, mut upload) =
            self.transfers.receive(&caller, stream, |message| &mut message.chunk).await?;
        let list = upload.bytes("merge_bytes", merge::MAX_ENCODED_BYTES).await?;
        let place = upload.place;
        let merging =
            self.catalog.blocking(move |_| Ok((merge::merge(list, &place.memory)?, place)));
        let (merged, place) = merging.await?;
        let head = v1::MergeDiscoveriesResponse::default();
        respond(place.download_bytes(merged, head, |message| &mut message.chunk)?)
    }
}
