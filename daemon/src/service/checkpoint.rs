use std::sync::Arc;

use framestep_api::{
    Reason,
    v1::{self, checkpoint_service_server::CheckpointService},
};
use framestep_session::{MAX_STATE_BYTES, Saved, State};
use framestep_types::Digest;
use tonic::{Request, Streaming};

use super::{
    Download, Gate, Rpc, Transfers, from_wire, respond,
    to_wire::{self, or_empty},
};
use crate::{
    Caller, Limits, Refusal, RequestKey, Result,
    catalog::{Catalog, Found, NewCheckpoint},
    sessions::{Need, Sessions},
};

pub(crate) struct CheckpointApi {
    pub gate: Gate,
    pub sessions: Arc<Sessions>,
    pub catalog: Arc<Catalog>,
    pub limits: Arc<Limits>,
    pub transfers: Transfers,
}

impl CheckpointApi {
    fn readable(&self, caller: &Caller, id: &str) -> Result<Found> {
        self.catalog.checkpoint(caller.principal()?, caller.owner().ok(), &self.gate.ids.parse(id)?)
    }
}

#[tonic::async_trait]
impl CheckpointService for CheckpointApi {
    type ExportCheckpointStream = Download<v1::ExportCheckpointResponse>;

    async fn save_checkpoint(
        &self,
        request: Request<v1::SaveCheckpointRequest>,
    ) -> Rpc<v1::SaveCheckpointResponse> {
        let (caller, mut request) = self.gate.open(request)?;
        let expected = request.expected_revision.take();
        let key = from_wire::request_key(std::mem::take(&mut request.request_id), &request)?;
        let make = async {
            let handle = self.sessions.access(&caller, &request.session_id, Need::Owner)?.handle;
            let label = from_wire::text("the label", request.label, from_wire::MAX_NAME_BYTES)?;
            let committed = handle.status().await?.committed;
            committed.expect_revision(expected)?;
            self.sessions.resources.checkpoint(&handle.identity, &committed, label).await
        };
        let (record, duplicate) =
            self.catalog.add_checkpoint_once(caller.owner()?, key, Box::pin(make)).await?;
        respond(v1::SaveCheckpointResponse {
            checkpoint: Some(to_wire::checkpoint(&record)),
            duplicate,
        })
    }

    async fn persist_checkpoint(
        &self,
        request: Request<v1::PersistCheckpointRequest>,
    ) -> Rpc<v1::PersistCheckpointResponse> {
        let (caller, request) = self.gate.open(request)?;
        caller.owner()?;
        let found = self.readable(&caller, &request.checkpoint_id)?;
        let label = from_wire::text("the label", request.label, from_wire::MAX_NAME_BYTES)?;
        let record = self.catalog.persist(found, label).await?;
        respond(v1::PersistCheckpointResponse { checkpoint: Some(to_wire::checkpoint(&record)) })
    }

    async fn record_route(
        &self,
        request: Request<v1::RecordRouteRequest>,
    ) -> Rpc<v1::RecordRouteResponse> {
        let (caller, mut request) = self.gate.open(request)?;
        let owner = caller.owner()?;
        let key = from_wire::request_key(std::mem::take(&mut request.request_id), &request)?;
        let id = self.gate.ids.parse(&request.checkpoint_id)?;
        let options = v1::RecordingOptions {
            name: request.name,
            max_frames: self.limits.max_recording_frames,
            ..Default::default()
        };
        let setup = from_wire::recording_setup(&self.limits, options)?;
        let place = self.transfers.place(&caller).await?;
        let (record, duplicate) =
            Box::pin(self.sessions.record_route(owner, key, &id, setup, &place.memory)).await?;
        let recording = Some(to_wire::recording(&self.catalog, &record));
        respond(v1::RecordRouteResponse { recording, duplicate })
    }

    async fn get_checkpoint(
        &self,
        request: Request<v1::GetCheckpointRequest>,
    ) -> Rpc<v1::GetCheckpointResponse> {
        let (caller, request) = self.gate.open(request)?;
        let Found { record, scratch } = self.readable(&caller, &request.checkpoint_id)?;
        let checkpoint =
            v1::Checkpoint { scratch: scratch.is_some(), ..to_wire::checkpoint(&record) };
        respond(v1::GetCheckpointResponse { checkpoint: Some(checkpoint) })
    }

    async fn list_checkpoints(
        &self,
        request: Request<v1::ListCheckpointsRequest>,
    ) -> Rpc<v1::ListCheckpointsResponse> {
        let (caller, request) = self.gate.open(request)?;
        let principal = caller.principal()?;
        let wanted = from_wire::Filter::new(&caller, request.mine, &request.session_id)?;
        let page = from_wire::page(request.page_size, &request.page_token)?;
        let (records, end) = self
            .catalog
            .checkpoints(principal, page, |record| wanted.passes(&record.meta, &record.session));
        let checkpoints = records.iter().map(|record| to_wire::checkpoint(record)).collect();
        respond(v1::ListCheckpointsResponse { checkpoints, next_page_token: or_empty(end) })
    }

    async fn export_checkpoint(
        &self,
        request: Request<v1::ExportCheckpointRequest>,
    ) -> Rpc<Self::ExportCheckpointStream> {
        let (caller, request) = self.gate.open(request)?;
        let found = self.readable(&caller, &request.checkpoint_id)?;
        let place = self.transfers.place(&caller).await?;
        let file = self.catalog.blocking(move |catalog| catalog.checkpoint_file(&found)).await?;
        let head = v1::ExportCheckpointResponse::default();
        respond(place.download_bytes(file, head, |message| &mut message.chunk)?)
    }

    async fn import_checkpoint(
        &self,
        request: Request<Streaming<v1::ImportCheckpointRequest>>,
    ) -> Rpc<v1::ImportCheckpointResponse> {
        let (caller, stream) = self.gate.open(request)?;
        let owner = caller.owner()?;
        let (first, mut upload) =
            self.transfers.receive(&caller, stream, |message| &mut message.chunk).await?;
        let file = upload.bytes("checkpoint_bytes", MAX_STATE_BYTES as u64).await?;
        let key = RequestKey::new(first.request_id, || Digest::of(&file))?;
        let rom = (!first.rom_sha256.is_empty()).then(|| from_wire::hash(&first.rom_sha256));
        let rom = rom.transpose()?;
        let id = self.gate.ids.fresh();
        let importer = owner.clone();
        let make = self.catalog.blocking(move |catalog| {
            let file = match rom {
                Some(rom) => State::convert(file, &catalog.rom(&importer.principal, rom)?.0)?,
                None => file,
            };
            let state = State::decode(&file)?;
            // Without its ROM, a state is range-checked when it is first restored.
            let rom_of =
                |state: &State| catalog.rom(&importer.principal, state.rom).map(|(rom, _)| rom);
            match (rom_of(&state), state.partner.as_deref().map(rom_of).transpose()) {
                (Ok(rom), Ok(second)) => {
                    drop(Saved::load_with(file.clone(), &rom, second.as_ref())?)
                }
                (Err(refusal), _) | (_, Err(refusal))
                    if refusal.reason() == Reason::FileNotFound => {}
                (Err(refusal), _) | (_, Err(refusal)) => return Err(refusal),
            }
            Ok(NewCheckpoint::imported(id, &importer, &state, file))
        });
        let (record, duplicate) =
            self.catalog.add_checkpoint_once(owner, key, Box::pin(make)).await?;
        respond(v1::ImportCheckpointResponse {
            checkpoint: Some(to_wire::checkpoint(&record)),
            duplicate,
        })
    }

    async fn delete_checkpoint(
        &self,
        request: Request<v1::DeleteCheckpointRequest>,
    ) -> Rpc<v1::DeleteCheckpointResponse> {
        let (caller, request) = self.gate.open(request)?;
        let id = &request.checkpoint_id;
        let asker = from_wire::asker(&caller, request.as_operator, "delete_checkpoint", id)?;
        let id = self.gate.ids.parse(id)?;
        if !caller.owner().is_ok_and(|owner| self.catalog.discard(owner, &id)) {
            self.catalog.delete_checkpoint(asker, &id)?.await.map_err(Refusal::unknown_outcome)?;
        }
        respond(v1::DeleteCheckpointResponse {})
    }
}
