//! `SessionService`. Each method hands over to the module that does its kind of work.

mod batch;
mod branch;
mod change;
mod inspect;
mod lifecycle;
mod look;
mod step;
mod tally;

use std::sync::Arc;

use framestep_api::v1::{self, session_service_server::SessionService};
use framestep_monitor::WatchSpec;
use framestep_session::{Action, Command, CommandError};
use futures::{StreamExt, stream::BoxStream};
use tokio_util::sync::CancellationToken;
use tonic::{Request, Status, Streaming};
use tracing::Instrument;

use self::change::addressed;
use super::{
    Debuggers, Gate, ReplyMemory, Rpc, from_wire, respond,
    status::name_oversized_request,
    to_wire::{self, or_empty},
};
use crate::{
    Charge, Grant, Limits, Refusal, Right,
    catalog::Catalog,
    sessions::{Change, Need, Sessions},
};

#[derive(Clone)]
pub(crate) struct SessionApi {
    pub gate: Gate,
    pub sessions: Arc<Sessions>,
    pub catalog: Arc<Catalog>,
    pub limits: Arc<Limits>,
    pub reply_memory: ReplyMemory,
    pub debuggers: Debuggers,
    pub stopping: CancellationToken,
}

#[tonic::async_trait]
impl SessionService for SessionApi {
    type StepStreamStream = BoxStream<'static, Result<v1::StepStreamResponse, Status>>;

    async fn create_session(
        &self,
        request: Request<v1::CreateSessionRequest>,
    ) -> Rpc<v1::CreateSessionResponse> {
        let deadline = from_wire::deadline(request.metadata());
        let (caller, request) = self.gate.open(request)?;
        respond(self.boot(&caller, request, deadline).await?)
    }

    async fn fork_checkpoint(
        &self,
        request: Request<v1::ForkCheckpointRequest>,
    ) -> Rpc<v1::ForkCheckpointResponse> {
        let (caller, request) = self.gate.open(request)?;
        respond(self.fork(&caller, request).await?)
    }

    async fn close_session(
        &self,
        request: Request<v1::CloseSessionRequest>,
    ) -> Rpc<v1::CloseSessionResponse> {
        let (caller, request) = self.gate.open(request)?;
        respond(self.close(&caller, &request.session_id).await?)
    }

    async fn get_session(
        &self,
        request: Request<v1::GetSessionRequest>,
    ) -> Rpc<v1::GetSessionResponse> {
        let (caller, request) = self.gate.open(request)?;
        let access =
            self.sessions.access(&caller, &request.session_id, Need::Grant(Right::Watch))?;
        let session = access.session(&self.catalog, &access.handle.summary().await?);
        respond(v1::GetSessionResponse { session: Some(session) })
    }

    async fn list_sessions(
        &self,
        request: Request<v1::ListSessionsRequest>,
    ) -> Rpc<v1::ListSessionsResponse> {
        let (caller, request) = self.gate.open(request)?;
        let owner = caller.owner()?;
        let page = from_wire::page(request.page_size, &request.page_token)?;
        let (handles, end) = self.sessions.registry.list(Some(owner), page);
        respond(v1::ListSessionsResponse {
            sessions: to_wire::sessions(&self.catalog, handles).await,
            next_page_token: or_empty(end),
        })
    }

    async fn renew_sessions(
        &self,
        request: Request<v1::RenewSessionsRequest>,
    ) -> Rpc<v1::RenewSessionsResponse> {
        let (caller, request) = self.gate.open(request)?;
        let handles = if request.session_id.is_empty() && caller.grant().is_none() {
            self.sessions.registry.all(Some(caller.owner()?))
        } else {
            let access =
                self.sessions.access(&caller, &request.session_id, Need::Grant(Right::Play));
            vec![access?.handle]
        };
        for handle in &handles {
            handle.renew();
        }
        let shortest = handles.iter().map(|handle| handle.identity.ttl).min().unwrap_or_default();
        respond(v1::RenewSessionsResponse {
            renewed: handles.len() as u64,
            shortest_ttl_ms: shortest.as_millis() as u64,
        })
    }

    async fn step(&self, request: Request<v1::StepRequest>) -> Rpc<v1::StepResponse> {
        let deadline = from_wire::deadline(request.metadata());
        let (caller, request) = self.gate.open(request)?;
        let (access, mut request) = self.step_request(&caller, request)?;
        request.deadline = deadline;
        let room = self.reply_memory.reserve(&caller, request.response_bytes())?;
        let (mut response, deaths) =
            self.submit(access, request, &room, None, step::step_response).await?;
        self.debuggers.explain(step::faults_of(&mut response, deaths), deadline).await;
        respond(response)
    }

    async fn restore_checkpoint(
        &self,
        request: Request<v1::RestoreCheckpointRequest>,
    ) -> Rpc<v1::RestoreCheckpointResponse> {
        let (caller, request) = self.gate.open(request)?;
        let (access, request) = self.restore_request(&caller, request).await?;
        let room = self.reply_memory.reserve(&caller, request.response_bytes())?;
        respond(self.submit(access, request, &room, None, step::restore_response).await?.0)
    }

    async fn batch_step(
        &self,
        request: Request<v1::BatchStepRequest>,
    ) -> Rpc<v1::BatchStepResponse> {
        let deadline = from_wire::deadline(request.metadata());
        let (caller, request) = self.gate.open(request)?;
        respond(v1::BatchStepResponse {
            results: self.batch(&caller, request.items, deadline, 0).await?,
        })
    }

    async fn step_stream(
        &self,
        request: Request<Streaming<v1::StepStreamRequest>>,
    ) -> Rpc<Self::StepStreamStream> {
        let deadline = from_wire::deadline(request.metadata());
        self.sessions.check_player(&self.gate.caller(request.metadata())?)?;
        let (metadata, mut extensions, requests) = request.into_parts();
        let charge: Option<Arc<Charge>> = extensions.remove();
        let span = tracing::Span::current();
        let state = (self.clone(), metadata, requests);
        let replies = futures::stream::try_unfold(state, move |(api, metadata, mut requests)| {
            let held_bytes = charge.as_deref().map_or(0, Charge::amount);
            let next = async move {
                let request = tokio::select! {
                    request = requests.message() => request.map_err(|status| {
                        name_oversized_request(&status).map_or(status, Status::from)
                    })?,
                    () = api.stopping.cancelled() => return Err(Refusal::shutting_down().into()),
                };
                let Some(request) = request else { return Ok(None) };
                // Read again for each batch, so that a token that is withdrawn ends the stream.
                let caller = api.gate.caller(&metadata)?;
                let results = api.batch(&caller, request.items, deadline, held_bytes).await?;
                Ok(Some((v1::StepStreamResponse { results }, (api, metadata, requests))))
            };
            next.instrument(span.clone())
        });
        respond(replies.boxed())
    }

    async fn cancel_step(
        &self,
        request: Request<v1::CancelStepRequest>,
    ) -> Rpc<v1::CancelStepResponse> {
        let (caller, request) = self.gate.open(request)?;
        let access =
            self.sessions.access(&caller, &request.session_id, Need::Grant(Right::Play))?;
        let player = access.is_player.then_some(access.console);
        let cancelled = access.handle.cancel(request.request_id, player).await?;
        respond(v1::CancelStepResponse { cancelled })
    }

    async fn observe(&self, request: Request<v1::ObserveRequest>) -> Rpc<v1::ObserveResponse> {
        let (caller, request) = self.gate.open(request)?;
        respond(self.observation(&caller, request).await?)
    }

    async fn inspect(&self, request: Request<v1::InspectRequest>) -> Rpc<v1::InspectResponse> {
        let (caller, request) = self.gate.open(request)?;
        let (access, status) = self.look(&caller, &request.session_id, Right::Inspect).await?;
        let seen = inspect::view(access.side(&status.committed), request.view)?;
        respond(v1::InspectResponse {
            moment: access.moment_now(&status.committed),
            view: Some(seen),
        })
    }

    async fn read_variables(
        &self,
        request: Request<v1::ReadVariablesRequest>,
    ) -> Rpc<v1::ReadVariablesResponse> {
        let (caller, request) = self.gate.open(request)?;
        respond(self.variables(&caller, request).await?)
    }

    async fn evaluate(&self, request: Request<v1::EvaluateRequest>) -> Rpc<v1::EvaluateResponse> {
        let (caller, request) = self.gate.open(request)?;
        respond(self.evaluation(&caller, request).await?)
    }

    async fn plan_act(&self, request: Request<v1::PlanActRequest>) -> Rpc<v1::PlanActResponse> {
        let (caller, request) = self.gate.open(request)?;
        let (access, status) = self.look(&caller, &request.session_id, Right::Inspect).await?;
        let moment = access.moment_now(&status.committed);
        let owner = &access.handle.identity.owner;
        let plan = self.debuggers.plan_act(owner, status.committed.session, request).await?;
        respond(v1::PlanActResponse { moment, ..plan })
    }

    async fn export_save(
        &self,
        request: Request<v1::ExportSaveRequest>,
    ) -> Rpc<v1::ExportSaveResponse> {
        let (caller, request) = self.gate.open(request)?;
        let (access, status) = self.look(&caller, &request.session_id, Right::Inspect).await?;
        let now = crate::ids::unix_us() / 1_000_000;
        let Some(save) = access.side(&status.committed).machine().battery_save_at(now) else {
            let message = "this cartridge has no battery, so it has no save";
            return Err(Refusal::new(v1::Reason::NotOnCartridge, message).into());
        };
        respond(v1::ExportSaveResponse {
            moment: access.moment_now(&status.committed),
            save: save.into(),
        })
    }

    async fn poke(&self, request: Request<v1::PokeRequest>) -> Rpc<v1::PokeResponse> {
        let (caller, request) = self.gate.open(request)?;
        let (access, request) = self.poke_request(&caller, request)?;
        let response = self.sessions.submit(&access.handle, request).await?;
        respond(change::poke_response(&access, &response))
    }

    async fn set_watches(
        &self,
        request: Request<v1::SetWatchesRequest>,
    ) -> Rpc<v1::SetWatchesResponse> {
        let (caller, mut request) = self.gate.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let mut watches = from_wire::watches(request.watches)?;
        if request.listen {
            WatchSpec::listen(&mut watches, target.access.symbols());
        }
        let (moment, response) = self.change(target, Change::Run(Command::Watch(watches))).await?;
        respond(v1::SetWatchesResponse { moment, duplicate: response.duplicate })
    }

    async fn reboot(&self, request: Request<v1::RebootRequest>) -> Rpc<v1::RebootResponse> {
        let (caller, mut request) = self.gate.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let (moment, response) = self.change(target, Change::Run(Command::Reboot)).await?;
        respond(v1::RebootResponse { moment, duplicate: response.duplicate })
    }

    async fn advance_clock(
        &self,
        request: Request<v1::AdvanceClockRequest>,
    ) -> Rpc<v1::AdvanceClockResponse> {
        let (caller, mut request) = self.gate.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let advance = Command::AdvanceClock { seconds: request.seconds };
        let (moment, response) = self.change(target, Change::Run(advance)).await?;
        respond(v1::AdvanceClockResponse { moment, duplicate: response.duplicate })
    }

    async fn tilt(&self, request: Request<v1::TiltRequest>) -> Rpc<v1::TiltResponse> {
        let (caller, mut request) = self.gate.open(request)?;
        let target = addressed!(self, caller, request, Need::Grant(Right::Play))?;
        let tilt = Command::Tilt(from_wire::tilt(request.x, request.y)?);
        let (moment, response) = self.change(target, Change::Run(tilt)).await?;
        respond(v1::TiltResponse { moment, duplicate: response.duplicate })
    }

    async fn start_recording(
        &self,
        request: Request<v1::StartRecordingRequest>,
    ) -> Rpc<v1::StartRecordingResponse> {
        let (caller, mut request) = self.gate.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let options = request.options.unwrap_or_default();
        let setup = Box::new(from_wire::recording_setup(&self.limits, options)?);
        let start = Change::StartRecording { setup, power_on: None };
        let (moment, response) = self.change(target, start).await?;
        let recording =
            to_wire::recording_by_id(&self.catalog, response.commit.recorded_in.as_ref());
        respond(v1::StartRecordingResponse { moment, duplicate: response.duplicate, recording })
    }

    async fn stop_recording(
        &self,
        request: Request<v1::StopRecordingRequest>,
    ) -> Rpc<v1::StopRecordingResponse> {
        let (caller, mut request) = self.gate.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let reason = from_wire::text("the reason", request.reason, from_wire::MAX_TEXT_BYTES)?;
        let stop = Change::StopRecording { outcome: from_wire::outcome(request.outcome)?, reason };
        let (moment, response) = self.change(target, stop).await?;
        let recording =
            to_wire::recording_by_id(&self.catalog, response.commit.recorded_in.as_ref());
        respond(v1::StopRecordingResponse { moment, duplicate: response.duplicate, recording })
    }

    async fn mark(&self, request: Request<v1::MarkRequest>) -> Rpc<v1::MarkResponse> {
        let (caller, mut request) = self.gate.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let mark = Action::Mark { label: from_wire::name("label", request.label)? };
        let (moment, response) = self.change(target, Change::Run(Command::Note(mark))).await?;
        let recorded = response.commit.recorded_in.is_some();
        respond(v1::MarkResponse { moment, duplicate: response.duplicate, recorded })
    }

    async fn add_event(&self, request: Request<v1::AddEventRequest>) -> Rpc<v1::AddEventResponse> {
        let (caller, mut request) = self.gate.open(request)?;
        let target = addressed!(self, caller, request, Need::Owner)?;
        let event = Command::Note(from_wire::event(request)?);
        let (moment, response) = self.change(target, Change::Run(event)).await?;
        let recorded = response.commit.recorded_in.is_some();
        respond(v1::AddEventResponse { moment, duplicate: response.duplicate, recorded })
    }

    async fn claim(&self, request: Request<v1::ClaimRequest>) -> Rpc<v1::ClaimResponse> {
        let (caller, mut request) = self.gate.open(request)?;
        let target = addressed!(self, caller, request, Need::Grant(Right::Play))?;
        let claim = Command::Note(from_wire::claim(request)?);
        let (moment, response) = self.change(target, Change::Run(claim)).await?;
        let recorded = response.commit.recorded_in.is_some();
        respond(v1::ClaimResponse { moment, duplicate: response.duplicate, recorded })
    }

    async fn create_grant(
        &self,
        request: Request<v1::CreateGrantRequest>,
    ) -> Rpc<v1::CreateGrantResponse> {
        let (caller, request) = self.gate.open(request)?;
        let handle = self.sessions.access(&caller, &request.session_id, Need::Owner)?.handle;
        if caller.console.is_some() && !handle.is_linked() {
            return Err(Refusal::from(CommandError::NotLinked).into());
        }
        let right = from_wire::right(request.right)?;
        let (grant, token) = Grant::mint(handle.id(), right, caller.console);
        let written = handle.grants.add(&self.catalog, handle.id(), grant.clone())?;
        written.await.map_err(Refusal::unknown_outcome)?;
        respond(v1::CreateGrantResponse { grant: Some(to_wire::grant(&grant)), token })
    }

    async fn revoke_grant(
        &self,
        request: Request<v1::RevokeGrantRequest>,
    ) -> Rpc<v1::RevokeGrantResponse> {
        let (caller, request) = self.gate.open(request)?;
        let handle = self.sessions.access(&caller, &request.session_id, Need::Owner)?.handle;
        let (revoked, written) =
            handle.grants.revoke(&self.catalog, handle.id(), &request.grant_id);
        written.await.map_err(Refusal::unknown_outcome)?;
        respond(v1::RevokeGrantResponse { revoked })
    }
}
