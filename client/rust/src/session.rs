use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use framestep_api::{Reason, v1, v1::inspect_request::View};
use framestep_types::{Console, Region};
use tokio::sync::Mutex;

use crate::{Change, Client, HasMoment, Result, Step, Unary, random_key};

/// How often a [`Session::shared`] handle tries again when others keep getting in first.
const SHARED_ATTEMPTS: u32 = 64;

/// A handle on one session. It remembers the revision it last saw and sends it with each change,
/// so a change made by anyone else is refused as stale until [`Session::status`] has seen it.
/// Clones share that revision and take turns. Dropping a handle closes nothing.
#[derive(Clone)]
pub struct Session {
    client: Client,
    state: Arc<State>,
    shared: bool,
}

struct State {
    info: v1::Session,
    created: v1::CreateSessionResponse,
    revision: AtomicU64,
    turn: Mutex<()>,
}

impl Session {
    pub(crate) fn new(client: Client, created: v1::CreateSessionResponse) -> Self {
        let info = created.session.clone().unwrap_or_default();
        let ttl = Duration::from_millis(info.ttl_ms);
        client.connection.shortest_ttl.send_if_modified(|shortest| {
            let shorter = !ttl.is_zero() && ttl < *shortest;
            if shorter {
                *shortest = ttl;
            }
            shorter
        });
        let revision = AtomicU64::new(info.moment().revision);
        let state = State { info, created, revision, turn: Mutex::new(()) };
        Self { client, state: Arc::new(state), shared: false }
    }

    /// A handle for a session that others change too. When a change is refused as stale, and so
    /// surely did not run, it is sent again at the new revision.
    pub fn shared(self) -> Self {
        Self { shared: true, ..self }
    }

    /// The same handle calling through another client, such as one with a timeout or a traceparent.
    pub fn through(&self, client: &Client) -> Self {
        Self { client: client.clone(), ..self.clone() }
    }

    /// The same handle on one console of a linked session. A grant made through it is for that one only.
    pub fn console(&self, console: Console) -> Self {
        self.through(&self.client.on_console(console))
    }

    pub fn id(&self) -> &str {
        &self.state.info.moment().session_id
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The highest revision seen in any reply.
    pub fn revision(&self) -> u64 {
        self.state.revision.load(Ordering::Relaxed)
    }

    /// The status when this handle was made.
    pub fn info(&self) -> &v1::Session {
        &self.state.info
    }

    /// After [`Client::run`]: the warnings, and the events and errors of the initial frames.
    pub fn created(&self) -> &v1::CreateSessionResponse {
        &self.state.created
    }

    pub(crate) fn saw<M: HasMoment>(&self, reply: M) -> M {
        self.state.revision.fetch_max(reply.moment().revision, Ordering::Relaxed);
        reply
    }

    /// Fills in the session, and the request id and revision unless they are set.
    pub(crate) fn stamp<R: Change>(&self, request: R) -> R {
        self.stamp_with(request, random_key)
    }

    pub(crate) fn stamp_with<R: Change>(
        &self,
        mut request: R,
        new_id: impl FnOnce() -> String,
    ) -> R {
        let (session_id, request_id, revision) = request.header();
        *session_id = self.id().into();
        if request_id.is_empty() {
            *request_id = new_id();
        }
        revision.get_or_insert(self.revision());
        request
    }

    /// Sends any change exactly once, filling in its session, request id and expected revision.
    pub async fn change<R: Change<Reply: HasMoment>>(&self, request: R) -> Result<R::Reply> {
        let _turn = self.state.turn.lock().await;
        self.send_stamped(request).await.map(|reply| self.saw(reply))
    }

    async fn send_stamped<R: Change>(&self, request: R) -> Result<R::Reply> {
        if self.shared && request.identity().1.is_none() {
            for _ in 1..SHARED_ATTEMPTS {
                match self.client.call(self.stamp(request.clone())).await {
                    Err(error) if error.reason() == Reason::StaleRevision => self.status().await?,
                    reply => return reply,
                };
            }
        }
        self.client.call(self.stamp(request)).await
    }

    pub(crate) async fn look<R: Unary<Reply: HasMoment>>(&self, request: R) -> Result<R::Reply> {
        self.client.call(request).await.map(|reply| self.saw(reply))
    }

    /// Plays `"right+a:12 none:4"`, a slice of inputs or a [`Step`].
    pub async fn step(&self, step: impl Into<Step>) -> Result<v1::StepResponse> {
        self.change(step.into().into_request()?).await
    }

    /// Ends the running step, not the session. False when none was running.
    pub async fn cancel(&self) -> Result<bool> {
        let request = v1::CancelStepRequest { session_id: self.id().into(), ..Default::default() };
        Ok(self.client.call(request).await?.cancelled)
    }

    /// The committed status; it answers during a step.
    pub async fn status(&self) -> Result<v1::Session> {
        self.client.status(self.id()).await.map(|status| self.saw(status))
    }

    /// The current picture as a PNG, and the latest events.
    pub async fn observe(&self) -> Result<v1::ObserveResponse> {
        self.look(v1::ObserveRequest { session_id: self.id().into(), capture: None }).await
    }

    pub async fn observe_with(&self, capture: v1::Capture) -> Result<v1::ObserveResponse> {
        self.look(v1::ObserveRequest { session_id: self.id().into(), capture: Some(capture) }).await
    }

    /// The scene in words.
    pub async fn describe(&self, options: v1::DescribeOptions) -> Result<v1::Description> {
        let capture = v1::Capture { describe: Some(options), ..Default::default() };
        Ok(self
            .observe_with(capture)
            .await?
            .captured
            .and_then(|it| it.description)
            .unwrap_or_default())
    }

    pub async fn renew(&self) -> Result<()> {
        self.client.call(v1::RenewSessionsRequest { session_id: self.id().into() }).await.map(drop)
    }

    pub async fn close(&self) -> Result<v1::CloseSessionResponse> {
        self.client.close(self.id()).await
    }

    pub async fn inspect(&self, view: View) -> Result<v1::InspectResponse> {
        self.look(v1::InspectRequest { session_id: self.id().into(), view: Some(view) }).await
    }

    /// `offset` counts from the start of `bank`, or of the region when there is none.
    pub async fn memory(
        &self,
        region: Region,
        bank: Option<u32>,
        offset: u32,
        length: u32,
    ) -> Result<Bytes> {
        let range =
            v1::MemoryRange { region: v1::Region::from(region).into(), offset, length, bank };
        Ok(match self.inspect(View::Memory(range)).await?.view {
            Some(v1::inspect_response::View::Memory(bytes)) => bytes,
            _ => Bytes::new(),
        })
    }

    /// Reads variables by name, as in `score` or `$C0A0:u16`; with no names, the game's first 32.
    pub async fn variables(&self, names: &[impl AsRef<str>]) -> Result<v1::ReadVariablesResponse> {
        let names = names.iter().map(|name| name.as_ref().into()).collect();
        self.look(v1::ReadVariablesRequest { session_id: self.id().into(), names }).await
    }

    pub async fn variable(&self, name: &str) -> Result<v1::Variable> {
        Ok(self.variables(&[name]).await?.variables.pop().unwrap_or_default())
    }

    /// Computes an expression now, with no frame run. Its counts of events are 0.
    pub async fn evaluate(&self, expression: &str) -> Result<v1::EvaluateResponse> {
        let (session_id, expression) = (self.id().into(), expression.into());
        self.look(v1::EvaluateRequest { session_id, expression, ..Default::default() }).await
    }

    /// Writes a number, in the target's type.
    pub async fn poke(&self, target: &str, value: impl ToString) -> Result<v1::PokeResponse> {
        let content = Some(v1::poke_request::Content::Value(value.to_string()));
        self.change(v1::PokeRequest { target: target.into(), content, ..Default::default() }).await
    }

    pub async fn poke_bytes(
        &self,
        target: &str,
        data: impl Into<Bytes>,
    ) -> Result<v1::PokeResponse> {
        let content = Some(v1::poke_request::Content::Data(data.into()));
        self.change(v1::PokeRequest { target: target.into(), content, ..Default::default() }).await
    }

    pub async fn set_watches(&self, watches: Vec<v1::Watch>) -> Result<v1::SetWatchesResponse> {
        self.change(v1::SetWatchesRequest { watches, ..Default::default() }).await
    }

    /// Switches off and on, keeping battery RAM and the clock.
    pub async fn reboot(&self) -> Result<v1::RebootResponse> {
        self.change(v1::RebootRequest::default()).await
    }

    pub async fn advance_clock(&self, seconds: u64) -> Result<v1::AdvanceClockResponse> {
        self.change(v1::AdvanceClockRequest { seconds, ..Default::default() }).await
    }

    /// Tilts an MBC7 cartridge until the next tilt: at `x` = 1 its right edge points straight
    /// down, and at `y` = 1 its bottom edge does.
    pub async fn tilt(&self, [x, y]: [f64; 2]) -> Result<v1::TiltResponse> {
        self.change(v1::TiltRequest { x, y, ..Default::default() }).await
    }

    /// The battery save, as the bytes of a `.sav` file.
    pub async fn export_save(&self) -> Result<Bytes> {
        Ok(self.look(v1::ExportSaveRequest { session_id: self.id().into() }).await?.save)
    }

    pub async fn start_recording(&self, options: v1::RecordingOptions) -> Result<v1::Recording> {
        let request = v1::StartRecordingRequest { options: Some(options), ..Default::default() };
        Ok(self.change(request).await?.recording.unwrap_or_default())
    }

    pub async fn stop_recording(
        &self,
        outcome: v1::Outcome,
        reason: &str,
    ) -> Result<v1::Recording> {
        let request = v1::StopRecordingRequest {
            outcome: outcome.into(),
            reason: reason.into(),
            ..Default::default()
        };
        Ok(self.change(request).await?.recording.unwrap_or_default())
    }

    /// Opens a section of the playtest report.
    pub async fn mark(&self, label: &str) -> Result<v1::MarkResponse> {
        self.change(v1::MarkRequest { label: label.into(), ..Default::default() }).await
    }

    /// `data_json` is empty or a JSON object.
    pub async fn event(&self, name: &str, data_json: &str) -> Result<v1::AddEventResponse> {
        self.change(v1::AddEventRequest {
            name: name.into(),
            data_json: data_json.into(),
            ..Default::default()
        })
        .await
    }

    /// Records the tokens and US dollars spent since the last claim, and any note. A grant to play may.
    pub async fn claim(&self, tokens: u64, cost: f64, note: &str) -> Result<v1::ClaimResponse> {
        self.change(v1::ClaimRequest { tokens, cost, note: note.into(), ..Default::default() })
            .await
    }

    pub async fn save_checkpoint(&self, label: &str) -> Result<v1::Checkpoint> {
        let _turn = self.state.turn.lock().await;
        let request = v1::SaveCheckpointRequest { label: label.into(), ..Default::default() };
        Ok(self.send_stamped(request).await?.checkpoint.unwrap_or_default())
    }

    pub async fn restore(&self, checkpoint_id: &str) -> Result<v1::RestoreCheckpointResponse> {
        self.change(v1::RestoreCheckpointRequest {
            checkpoint_id: checkpoint_id.into(),
            ..Default::default()
        })
        .await
    }

    /// Mints a token for [`Client::with_grant`].
    pub async fn grant(&self, right: v1::Right) -> Result<v1::CreateGrantResponse> {
        self.client
            .call(v1::CreateGrantRequest { session_id: self.id().into(), right: right.into() })
            .await
    }

    /// False when the session had no such grant.
    pub async fn revoke(&self, grant_id: &str) -> Result<bool> {
        let request =
            v1::RevokeGrantRequest { session_id: self.id().into(), grant_id: grant_id.into() };
        Ok(self.client.call(request).await?.revoked)
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Session({} at revision {})", self.id(), self.revision())
    }
}
