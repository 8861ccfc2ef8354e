//! What all requests that change a session have in common.

use framestep_api::v1;
use framestep_session::{Action, Claim};
use framestep_symbols::{Assignment, Symbols, Variable};
use serde_json::Value;

use super::SessionApi;
use crate::{
    Caller, Refusal, RequestKey, Result,
    limits::check,
    service::from_wire,
    sessions::{Access, Change, ChangeRequest, ChangeResponse, Need, Sender},
};

/// Small enough that no recording's sum of them overflows a float.
const MAX_CLAIMED: f64 = 1e12;
const MAX_POKE_BYTES: u64 = 4 << 10;
/// Well within what the journal's reader takes, with the line's own levels around it.
const MAX_DATA_DEPTH: u64 = 32;

/// The session that a request names, and what makes the request safe to resend.
pub(super) struct Target {
    pub access: Access,
    pub key: Option<RequestKey>,
    pub expected_revision: Option<u64>,
}

/// Takes the three common fields out of a request, checks access, and fingerprints what is left.
macro_rules! addressed {
    ($api:expr, $caller:expr, $request:ident, $need:expr) => {{
        let session_id = std::mem::take(&mut $request.session_id);
        let request_id = std::mem::take(&mut $request.request_id);
        let expected_revision = $request.expected_revision.take();
        $api.sessions.access(&$caller, &session_id, $need).and_then(|access| {
            let key = $crate::service::from_wire::request_key(request_id, &$request)?;
            Ok($crate::service::session::change::Target { access, key, expected_revision })
        })
    }};
}
pub(super) use addressed;

impl Target {
    pub fn request(self, change: Change) -> (Access, ChangeRequest) {
        let Self { access, key, expected_revision } = self;
        let sender = if access.is_player { Sender::Player } else { Sender::Whole };
        let console = access.console;
        (
            access,
            ChangeRequest { console, sender, key, expected_revision, ..ChangeRequest::new(change) },
        )
    }
}

impl SessionApi {
    /// Runs a change that captures nothing.
    pub(super) async fn change(
        &self,
        target: Target,
        change: Change,
    ) -> Result<(Option<v1::Moment>, ChangeResponse)> {
        let (access, request) = target.request(change);
        let response = self.sessions.submit(&access.handle, request).await?;
        Ok((access.moment_after(&response.commit), response))
    }

    pub(super) fn poke_request(
        &self,
        caller: &Caller,
        mut request: v1::PokeRequest,
    ) -> Result<(Access, ChangeRequest)> {
        let target = addressed!(self, caller, request, Need::Owner)?;
        let poke = assignment(target.access.symbols(), request)?;
        Ok(target.request(Change::Poke(poke)))
    }
}

pub(super) fn poke_response(access: &Access, response: &ChangeResponse) -> v1::PokeResponse {
    v1::PokeResponse {
        moment: access.moment_after(&response.commit),
        duplicate: response.duplicate,
    }
}

fn assignment(symbols: &Symbols, request: v1::PokeRequest) -> Result<Assignment> {
    let variable = symbols.variable(&request.target).and_then(Variable::in_memory);
    let variable = variable.map_err(Refusal::expression)?;
    let assignment = match request.content {
        Some(v1::poke_request::Content::Value(value)) => {
            symbols.assign(&variable, &value).map_err(Refusal::invalid)?
        }
        Some(v1::poke_request::Content::Data(data)) if !data.is_empty() => {
            Assignment::of_bytes(variable.location(), data.into())
        }
        _ => return Err(Refusal::invalid("a poke needs a value or at least one byte of data")),
    };
    check("poke_bytes", MAX_POKE_BYTES, assignment.size() as u64, "bytes in one poke")?;
    Ok(assignment)
}

pub(super) fn event(request: v1::AddEventRequest) -> Result<Action> {
    let json = from_wire::text("event data", request.data_json, from_wire::MAX_TEXT_BYTES)?;
    let not_an_object = |error| {
        Refusal::invalid(format!(
            "event data must be a JSON object, such as {{\"hp\": 3}}: {error}"
        ))
    };
    let data: serde_json::Map<_, _> = match json.trim() {
        "" => Default::default(),
        json => serde_json::from_str(json).map_err(not_an_object)?,
    };
    let levels = data.values().map(depth).max().unwrap_or(0);
    check("event_depth", MAX_DATA_DEPTH, levels, "levels of event data")?;
    Ok(Action::Event { name: from_wire::name("event's name", request.name)?, data })
}

pub(super) fn claim(
    v1::ClaimRequest { tokens, cost, note, .. }: v1::ClaimRequest,
) -> Result<Action> {
    for (what, amount) in [("tokens", tokens as f64), ("cost", cost)] {
        if !(0.0..=MAX_CLAIMED).contains(&amount) {
            let message =
                format!("a claim's {what} must be from 0 to {MAX_CLAIMED:e}, not {amount}");
            return Err(Refusal::invalid(message));
        }
    }
    let note = from_wire::text("the note", note, from_wire::MAX_TEXT_BYTES)?;
    Ok(Action::Claim(Claim { tokens, cost, note }))
}

fn depth(value: &Value) -> u64 {
    let inner = match value {
        Value::Array(items) => items.iter().map(depth).max(),
        Value::Object(fields) => fields.values().map(depth).max(),
        _ => None,
    };
    1 + inner.unwrap_or(0)
}
