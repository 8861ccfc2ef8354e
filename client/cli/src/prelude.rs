//! What every command uses: its context, its two kinds of result, and the ways to show a reply.

pub use framestep_client::{HasCaptured, HasMoment, v1};
pub use framestep_toolkit::{
    fields,
    json::{self, join},
    text::{buttons, count, joined, lines, when, word},
};
pub use serde_json::json;

pub(crate) use crate::{
    context::Context,
    failure::{Exit, Failure, Result},
    output::{Output, check_writable, note, progress},
    parse, text,
};
