//! What every tool uses: the call, its two kinds of result, and the ways to read and show values.

pub use framestep_client::{HasCaptured, HasMoment, v1};
pub use framestep_toolkit::{
    fields,
    json::{self, camel_case},
    text::hyphenated,
};
pub use schemars::JsonSchema;
pub use serde::Deserialize;
pub use serde_json::{Value, json};

pub(crate) use crate::{
    arguments::{Within, or, required},
    output::Output,
    problem::{Problem, Result},
    server::{Call, Server},
    views,
};
