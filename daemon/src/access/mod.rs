//! What a call says of itself: who sends it, with what rights, and whether it was sent before.

mod caller;
mod grant;
mod requests;

pub(crate) use self::{
    caller::{Bearer, Caller, Owner, Principal, Tokens},
    grant::{Grant, Right},
    requests::{InFlight, OwnersRequest, RequestKey},
};
