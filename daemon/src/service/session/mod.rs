//! `SessionService`. Each method hands over to the module that does its kind of work.

mod change;
mod lifecycle;
mod look;
mod step;

use std::time::Duration;

use framestep_api::v1::{self, session_service_server::SessionService};
use framestep_session::{Action, Command, Origin};
use futures::{StreamExt, stream::BoxStream};
use tonic::{Request, Status, Streaming};

use self::change::addressed;
use super::{
    Api, Rpc, from_wire, reply,
    to_wire::{self, or_empty},
};
use crate::{
    refusal::Refusal,
    sessions::{Change, Need, Right},
};

#[tonic::async_trait]
impl SessionService for Api {
    type StepStreamStream = BoxStream<'static, Result<v1::StepStreamResponse, Status>>;

    async fn create_session(
        &self,
        request: Request<v1::CreateSessionRequest>,
    ) -> Rpc<v1::CreateSessionResponse> {
        let (caller, request) = self.open(request)?;
        reply(self.boot(&caller, request).await?)
    }

    async fn fork_checkpoint(
        &self,
        request: Request<v1::ForkCheckpointRequest>,
    ) -> Rpc<v1::ForkCheckpointResponse> {
        let (caller, request) = self.open(request)?;
        reply(self.fork(&caller, request).await?)
    }

    async fn close_session(
        &self,
        request: Request<v1::CloseSessionRequest>,
    ) -> Rpc<v1::CloseSessionResponse> {
        let (caller, request) = self.open(request)?;
        reply(self.close(&caller, &request.session_id).await?)
    }

    async fn get_session(
        &self,
        request: Request<v1::GetSessionRequest>,
    ) -> Rpc<v1::GetSessionResponse> {
        let (caller, request) = self.open(request)?;
        let (access, view) = self.look(&caller, &request.session_id, Right::Watch).await?;
        reply(v1::GetSessionResponse { session: Some(access.session(&self.0, &view)) })
    }

    async fn list_sessions(
        &self,
        request: Request<v1::ListSessionsRequest>,
    ) -> Rpc<v1::ListSessionsResponse> {
        let (caller, request) = self.open(request)?;
        let owner = caller.owner()?;
        let (handles, end) = self
            .0
            .sessions
            .list(Some(owner), from_wire::page(request.page_size, &request.page_token)?);
        reply(v1::ListSessionsResponse {
            sessions: self.statuses(handles).await,
            next_page_token: or_empty(end),
        })
    }

    async fn renew_sessions(
        &self,
        request: Request<v1::RenewSessionsRequest>,
    ) -> Rpc<v1::RenewSessionsResponse> {
        let (caller, request) = self.open(request)?;
        let handles = if request.session_id.is_empty() && caller.grant().is_none() {
            self.0.sessions.all(Some(caller.owner()?))
        } else {
            vec![self.0.access(&caller, &request.session_id, Need::Grant(Right::Play))?.handle]
        };
        handles.iter().for_each(|handle| handle.renew());
        let shortest =
            handles.iter().map(|handle| handle.identity.ttl).min().unwrap_or(Duration::ZERO);
        reply(v1::RenewSessionsResponse {
            renewed: handles.len() as u64,
            shortest_ttl_ms: shortest.as_millis() as u64,
        })
    }

    async fn step(&self, request: Request<v1::StepRequest>) -> Rpc<v1::StepResponse> {
        let deadline = from_wire::deadline(request.metadata());
        let (caller, request) = self.open(request)?;
        let (access, answer, capture) =
            self.run_alone(self.plan_step(&caller, request)?, deadline).await?;
        reply(access.step_response(answer, &capture)?)
    }

    async fn restore_checkpoint(
        &self,
        request: Request<v1::RestoreCheckpointRequest>,
    ) -> Rpc<v1::RestoreCheckpointResponse> {
        let (caller, request) = self.open(request)?;
        let (access, answer, capture) =
            self.run_alone(self.plan_restore(&caller, request).await?, None).await?;
        reply(access.restore_response(answer, &capture)?)
    }

    async fn batch_step(
        &self,
        request: Request<v1::BatchStepRequest>,
    ) -> Rpc<v1::BatchStepResponse> {
        let deadline = from_wire::deadline(request.metadata());
        let (caller, request) = self.open(request)?;
        reply(v1::BatchStepResponse {
            results: self.batch(&caller, request.items, deadline).await?,
        })
    }

    async fn step_stream(
        &self,
        request: Request<Streaming<v1::StepStreamRequest>>,
    ) -> Rpc<Self::StepStreamStream> {
        let deadline = from_wire::deadline(request.metadata());
        self.0.check_player(&self.0.caller(&request)?)?;
        let (metadata, _, requests) = request.into_parts();
        let (api, span) = (self.clone(), tracing::Span::current());
        let replies = futures::stream::try_unfold(
            (api, metadata, requests),
            move |(api, metadata, mut requests)| {
                let next = async move {
                    let request = tokio::select! {
                        request = requests.message() => request?,
                        () = api.0.stopping() => return Err(Refusal::shutting_down().into()),
                    };
                    let Some(request) = request else { return Ok(None) };
                    // Read again for each batch, so that a token that is withdrawn ends the stream.
                    let results =
                        api.batch(&api.0.tokens.caller(&metadata), request.items, deadline).await?;
                    Ok(Some((v1::StepStreamResponse { results }, (api, metadata, requests))))
                };
                tracing::Instrument::instrument(next, span.clone())
            },
        );
        reply(replies.boxed())
    }

    async fn cancel_step(
        &self,
        request: Request<v1::CancelStepRequest>,
    ) -> Rpc<v1::CancelStepResponse> {
        let (caller, request) = self.open(request)?;
        let handle = self.0.access(&caller, &request.session_id, Need::Grant(Right::Play))?.handle;
        reply(v1::CancelStepResponse {
            cancelled: handle.cancel(&self.0, request.request_id).await?,
        })
    }

    async fn observe(&self, request: Request<v1::ObserveRequest>) -> Rpc<v1::ObserveResponse> {
        let (caller, request) = self.open(request)?;
        reply(self.observation(&caller, request).await?)
    }

    async fn inspect(&self, request: Request<v1::InspectRequest>) -> Rpc<v1::InspectResponse> {
        let (caller, request) = self.open(request)?;
        let (access, view) = self.look(&caller, &request.session_id, Right::Inspect).await?;
        let seen = look::inspection(&view.state.session, request.view)?;
        reply(v1::InspectResponse { moment: access.moment(&view.state.moment()), view: Some(seen) })
    }

    async fn read_variables(
        &self,
        request: Request<v1::ReadVariablesRequest>,
    ) -> Rpc<v1::ReadVariablesResponse> {
        let (caller, request) = self.open(request)?;
        reply(self.variables(&caller, request).await?)
    }

    async fn export_save(
        &self,
        request: Request<v1::ExportSaveRequest>,
    ) -> Rpc<v1::ExportSaveResponse> {
        let (caller, request) = self.open(request)?;
        let (access, view) = self.look(&caller, &request.session_id, Right::Inspect).await?;
        let none = || {
            Refusal::new(
                v1::Reason::NotOnCartridge,
                "this cartridge has no battery, so it has no save",
            )
        };
        let save = view.state.session.machine().battery_save().ok_or_else(none)?;
        reply(v1::ExportSaveResponse {
            moment: access.moment(&view.state.moment()),
            save: save.into(),
        })
    }

    async fn poke(&self, request: Request<v1::PokeRequest>) -> Rpc<v1::PokeResponse> {
        let (caller, mut request) = self.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let poke = change::poke(target.access.symbols(), request)?;
        let changed = self.change(target, Change::Run(poke)).await?;
        reply(v1::PokeResponse { moment: changed.moment, duplicate: changed.duplicate })
    }

    async fn set_watches(
        &self,
        request: Request<v1::SetWatchesRequest>,
    ) -> Rpc<v1::SetWatchesResponse> {
        let (caller, mut request) = self.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let changed = self
            .change(target, Change::Run(Command::Watch(from_wire::watches(request.watches)?)))
            .await?;
        reply(v1::SetWatchesResponse { moment: changed.moment, duplicate: changed.duplicate })
    }

    async fn reboot(&self, request: Request<v1::RebootRequest>) -> Rpc<v1::RebootResponse> {
        let (caller, mut request) = self.open(request)?;
        let changed = self
            .change(addressed!(self, caller, request, Need::Owner)?, Change::Run(Command::Reboot))
            .await?;
        reply(v1::RebootResponse { moment: changed.moment, duplicate: changed.duplicate })
    }

    async fn advance_clock(
        &self,
        request: Request<v1::AdvanceClockRequest>,
    ) -> Rpc<v1::AdvanceClockResponse> {
        let (caller, mut request) = self.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let changed = self
            .change(target, Change::Run(Command::AdvanceClock { seconds: request.seconds }))
            .await?;
        reply(v1::AdvanceClockResponse { moment: changed.moment, duplicate: changed.duplicate })
    }

    async fn start_recording(
        &self,
        request: Request<v1::StartRecordingRequest>,
    ) -> Rpc<v1::StartRecordingResponse> {
        let (caller, mut request) = self.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let setup = Box::new(from_wire::recording_setup(
            &self.0.limits,
            request.options.unwrap_or_default(),
        )?);
        let changed = self
            .change(target, Change::StartRecording { setup, origin: Origin::State, save: None })
            .await?;
        let recording = to_wire::recording_by_id(&self.0, changed.recorded_in.as_ref());
        reply(v1::StartRecordingResponse {
            moment: changed.moment,
            duplicate: changed.duplicate,
            recording,
        })
    }

    async fn stop_recording(
        &self,
        request: Request<v1::StopRecordingRequest>,
    ) -> Rpc<v1::StopRecordingResponse> {
        let (caller, mut request) = self.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let reason = from_wire::text("the reason", request.reason, from_wire::MAX_TEXT_BYTES)?;
        let changed = self
            .change(
                target,
                Change::StopRecording { outcome: from_wire::outcome(request.outcome)?, reason },
            )
            .await?;
        let recording = to_wire::recording_by_id(&self.0, changed.recorded_in.as_ref());
        reply(v1::StopRecordingResponse {
            moment: changed.moment,
            duplicate: changed.duplicate,
            recording,
        })
    }

    async fn mark(&self, request: Request<v1::MarkRequest>) -> Rpc<v1::MarkResponse> {
        let (caller, mut request) = self.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let mark = Action::Mark { label: from_wire::name("label", request.label)? };
        let changed = self.change(target, Change::Run(Command::Note(mark))).await?;
        reply(v1::MarkResponse {
            moment: changed.moment,
            duplicate: changed.duplicate,
            recorded: changed.recorded_in.is_some(),
        })
    }

    async fn add_event(&self, request: Request<v1::AddEventRequest>) -> Rpc<v1::AddEventResponse> {
        let (caller, mut request) = self.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let changed =
            self.change(target, Change::Run(Command::Note(change::event(request)?))).await?;
        reply(v1::AddEventResponse {
            moment: changed.moment,
            duplicate: changed.duplicate,
            recorded: changed.recorded_in.is_some(),
        })
    }

    async fn create_grant(
        &self,
        request: Request<v1::CreateGrantRequest>,
    ) -> Rpc<v1::CreateGrantResponse> {
        let (caller, request) = self.open(request)?;
        let handle = self.0.access(&caller, &request.session_id, Need::Owner)?.handle;
        let right = match from_wire::choice("right", request.right)? {
            v1::Right::Watch => Right::Watch,
            v1::Right::Play => Right::Play,
            v1::Right::Inspect => Right::Inspect,
            v1::Right::Unspecified => {
                return Err(
                    Refusal::invalid("a grant needs a right: watch, play or inspect").into()
                );
            }
        };
        let (grant, token, written) =
            handle.grants.mint(&self.0.catalog.store, handle.id(), right)?;
        written.await.map_err(Refusal::unknown_outcome)?;
        reply(v1::CreateGrantResponse { grant: Some(to_wire::grant(&grant)), token })
    }

    async fn revoke_grant(
        &self,
        request: Request<v1::RevokeGrantRequest>,
    ) -> Rpc<v1::RevokeGrantResponse> {
        let (caller, request) = self.open(request)?;
        let handle = self.0.access(&caller, &request.session_id, Need::Owner)?.handle;
        let (revoked, written) =
            handle.grants.revoke(&self.0.catalog.store, handle.id(), &request.grant_id);
        written.await.map_err(Refusal::unknown_outcome)?;
        reply(v1::RevokeGrantResponse { revoked })
    }
}
