use framestep_api::{
    Reason,
    v1::{self, checkpoint_service_server::CheckpointService},
};
use framestep_session::{MAX_STATE_BYTES, Saved, State};
use framestep_types::{CheckpointId, Digest};
use tonic::{Request, Streaming};

use super::{
    Api, Rpc, from_wire, reply,
    to_wire::{self, or_empty},
    transfer::{Download, Upload, download_bytes},
};
use crate::{
    auth::{Caller, Owner},
    catalog::{NewCheckpoint, Remover},
    refusal::{Refusal, Result},
    requests::RequestKey,
    sessions::{Need, checkpoint_of},
};

impl Api {
    /// Stores what `make` gives, unless this request has stored a checkpoint already.
    async fn store_checkpoint_once(
        &self,
        owner: &Owner,
        request: Option<RequestKey>,
        make: impl Future<Output = Result<NewCheckpoint>>,
    ) -> Result<(Option<v1::Checkpoint>, bool)> {
        let turn = self.0.in_flight.turn(owner, request.as_ref()).await;
        if let Some(earlier) = self.0.catalog.checkpoint_made_by(owner, request.as_ref())? {
            return Ok((Some(to_wire::checkpoint(&earlier)), true));
        }
        let mut checkpoint = make.await?;
        checkpoint.record.tag.request = request;
        self.0.catalog.room_for_checkpoint(&checkpoint.record)?;
        let catalog = self.0.catalog.clone();
        // Apart from the call, so that the store, the index and a resent request agree if it is cut.
        let stored = tokio::spawn(async move {
            let _turn = turn;
            catalog.add_checkpoint(checkpoint).await
        });
        Ok((Some(to_wire::checkpoint(&stored.await??)), false))
    }
}

pub(super) fn remover<'a>(
    caller: &'a Caller,
    as_operator: bool,
    action: &str,
    id: &str,
) -> Result<Remover<'a>> {
    if as_operator {
        caller.operator(action, id).map(|_| Remover::Operator)
    } else {
        caller.owner().map(Remover::Owner)
    }
}

#[tonic::async_trait]
impl CheckpointService for Api {
    type ExportCheckpointStream = Download<v1::ExportCheckpointResponse>;

    async fn save_checkpoint(
        &self,
        request: Request<v1::SaveCheckpointRequest>,
    ) -> Rpc<v1::SaveCheckpointResponse> {
        let (caller, mut request) = self.open(request)?;
        let (id, expected) =
            (std::mem::take(&mut request.request_id), request.expected_revision.take());
        let key = from_wire::request_key(id, &request)?;
        let make = async {
            let handle = self.0.access(&caller, &request.session_id, Need::Owner)?.handle;
            let label = from_wire::text("the label", request.label, from_wire::MAX_NAME_BYTES)?;
            let state = handle.look(&self.0).await?.state;
            state.expect_revision(expected)?;
            checkpoint_of(&self.0, &handle, &state, label).await
        };
        let (checkpoint, duplicate) =
            self.store_checkpoint_once(caller.owner()?, key, make).await?;
        reply(v1::SaveCheckpointResponse { checkpoint, duplicate })
    }

    async fn get_checkpoint(
        &self,
        request: Request<v1::GetCheckpointRequest>,
    ) -> Rpc<v1::GetCheckpointResponse> {
        let (caller, request) = self.open(request)?;
        let record = self
            .0
            .catalog
            .checkpoint(caller.principal()?, &self.0.parse_id(&request.checkpoint_id)?)?;
        reply(v1::GetCheckpointResponse { checkpoint: Some(to_wire::checkpoint(&record)) })
    }

    async fn list_checkpoints(
        &self,
        request: Request<v1::ListCheckpointsRequest>,
    ) -> Rpc<v1::ListCheckpointsResponse> {
        let (caller, request) = self.open(request)?;
        let principal = caller.principal()?;
        let wanted = from_wire::Filter::new(&caller, request.mine, &request.session_id)?;
        let page = from_wire::page(request.page_size, &request.page_token)?;
        let (records, end) = self
            .0
            .catalog
            .checkpoints(principal, page, |record| wanted.passes(&record.tag, &record.session));
        let checkpoints = records.iter().map(|record| to_wire::checkpoint(record)).collect();
        reply(v1::ListCheckpointsResponse { checkpoints, next_page_token: or_empty(end) })
    }

    async fn export_checkpoint(
        &self,
        request: Request<v1::ExportCheckpointRequest>,
    ) -> Rpc<Self::ExportCheckpointStream> {
        let (caller, request) = self.open(request)?;
        let record = self
            .0
            .catalog
            .checkpoint(caller.principal()?, &self.0.parse_id(&request.checkpoint_id)?)?;
        let room = self.0.transfer_room().await?;
        let file = self.0.blocking(move |node| node.catalog.checkpoint_file(&record.id)).await?;
        reply(download_bytes(file, room, v1::ExportCheckpointResponse::default(), |message| {
            &mut message.chunk
        })?)
    }

    async fn import_checkpoint(
        &self,
        request: Request<Streaming<v1::ImportCheckpointRequest>>,
    ) -> Rpc<v1::ImportCheckpointResponse> {
        let (caller, stream) = self.open(request)?;
        let owner = caller.owner()?;
        let mut upload = Upload::begin(&self.0, stream, |message| &mut message.chunk).await?;
        let file = upload.bytes(("checkpoint_bytes", MAX_STATE_BYTES as u64)).await?;
        let key =
            RequestKey::new(std::mem::take(&mut upload.first.request_id), || Digest::of(&file))?;
        let importer = owner.clone();
        let make = self.0.blocking(move |node| {
            let state = State::decode(&file)?;
            // Without its ROM, a state is range-checked when it is first restored.
            match node.catalog.rom(&importer.principal, state.rom) {
                Ok((rom, _)) => drop(Saved::load(file.clone(), &rom)?),
                Err(refusal) if refusal.reason() == Reason::FileNotFound => {}
                Err(refusal) => return Err(refusal),
            }
            Ok(NewCheckpoint::new(node.ids.fresh(), &importer, &state, file))
        });
        let (checkpoint, duplicate) = self.store_checkpoint_once(owner, key, make).await?;
        reply(v1::ImportCheckpointResponse { checkpoint, duplicate })
    }

    async fn delete_checkpoint(
        &self,
        request: Request<v1::DeleteCheckpointRequest>,
    ) -> Rpc<v1::DeleteCheckpointResponse> {
        let (caller, request) = self.open(request)?;
        let remover =
            remover(&caller, request.as_operator, "delete_checkpoint", &request.checkpoint_id)?;
        let id: CheckpointId = self.0.parse_id(&request.checkpoint_id)?;
        self.0.catalog.delete_checkpoint(remover, &id)?.await.map_err(Refusal::unknown_outcome)?;
        reply(v1::DeleteCheckpointResponse {})
    }
}
