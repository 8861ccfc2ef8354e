//! What all requests that change a session have in common.

use framestep_api::v1;
use framestep_session::{Action, Command};
use framestep_symbols::Symbols;
use framestep_types::RecordingId;

use crate::{
    limits::check,
    refusal::{Refusal, Result},
    requests::RequestKey,
    service::{Api, from_wire},
    sessions::{Access, Change, Order},
};

const MAX_POKE_BYTES: u64 = 4 << 10;
/// Well within what the journal's reader takes, with the line's own levels around it.
const MAX_DATA_DEPTH: u64 = 32;

/// The session that a request names, and what makes the request safe to resend.
pub(super) struct Target {
    pub access: Access,
    pub request: Option<RequestKey>,
    pub expected_revision: Option<u64>,
}

/// Takes the three common fields out of a request, checks access, and fingerprints what is left.
macro_rules! addressed {
    ($api:expr, $caller:expr, $request:ident, $need:expr) => {
        $api.0.access(&$caller, &std::mem::take(&mut $request.session_id), $need).and_then(
            |access| {
                let (id, expected_revision) =
                    (std::mem::take(&mut $request.request_id), $request.expected_revision.take());
                let request = $crate::service::from_wire::request_key(id, &$request)?;
                Ok($crate::service::session::change::Target { access, request, expected_revision })
            },
        )
    };
}
pub(super) use addressed;

impl Target {
    pub fn order(self, change: Change) -> (Access, Order) {
        (
            self.access,
            Order {
                request: self.request,
                expected_revision: self.expected_revision,
                ..Order::new(change)
            },
        )
    }
}

pub(super) struct Changed {
    pub moment: Option<v1::Moment>,
    pub duplicate: bool,
    pub recorded_in: Option<RecordingId>,
}

impl Api {
    pub(super) async fn change(&self, target: Target, change: Change) -> Result<Changed> {
        let (access, order) = target.order(change);
        let answer = access.handle.submit(&self.0, order).await?;
        let (moment, recorded_in) =
            (access.moment(&answer.reply.moment), answer.reply.recorded_in.clone());
        Ok(Changed { moment, duplicate: answer.duplicate, recorded_in })
    }
}

pub(super) fn poke(symbols: &Symbols, request: v1::PokeRequest) -> Result<Command> {
    let variable = symbols.variable(&request.target).map_err(Refusal::expression)?;
    let (at, bytes) = match request.content {
        Some(v1::poke_request::Content::Value(value)) => {
            variable.encode(&value).map_err(Refusal::invalid)?
        }
        Some(v1::poke_request::Content::Data(data)) if !data.is_empty() => {
            (variable.location(), data.into())
        }
        _ => return Err(Refusal::invalid("a poke needs a value or at least one byte of data")),
    };
    check("poke_bytes", MAX_POKE_BYTES, bytes.len() as u64, "bytes in one poke")?;
    Ok(Command::Poke { at, bytes })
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
    check(
        "event_depth",
        MAX_DATA_DEPTH,
        data.values().map(depth).max().unwrap_or(0),
        "levels of event data",
    )?;
    Ok(Action::Event { name: from_wire::name("event's name", request.name)?, data })
}

fn depth(value: &serde_json::Value) -> u64 {
    let inner = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|map| map.values()));
    1 + inner.map(depth).max().unwrap_or(0)
}
