//! What all requests that change a session have in common.

use framestep_api::v1;

use super::SessionApi;
use crate::{
    Caller, RequestKey, Result,
    service::from_wire,
    sessions::{Access, Change, ChangeRequest, ChangeResponse, Need, Sender},
};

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
        let poke = from_wire::assignment(target.access.symbols(), request)?;
        Ok(target.request(Change::Poke(poke)))
    }
}

pub(super) fn poke_response(access: &Access, response: &ChangeResponse) -> v1::PokeResponse {
    v1::PokeResponse {
        moment: access.moment_after(&response.commit),
        duplicate: response.duplicate,
    }
}
