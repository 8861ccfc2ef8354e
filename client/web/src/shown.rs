//! The API's messages as the pages' scripts take them.

use base64::prelude::{BASE64_STANDARD, Engine};
use framestep_client::v1;
use serde::Serialize;
use serde_json::{Map, Value};

/// A PNG file as the source of an `<img>`.
pub fn data_url(png: &[u8]) -> String {
    format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png))
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ShownEvent {
    pub frame: u64,
    pub name: String,
    /// Its text, or failing that its data as `key=value` words.
    pub detail: String,
}

impl From<&v1::Event> for ShownEvent {
    fn from(event: &v1::Event) -> Self {
        let data = || {
            let data: Map<String, Value> =
                serde_json::from_str(&event.data_json).unwrap_or_default();
            let word = |(key, value): (&String, &Value)| match value {
                Value::String(text) => format!("{key}={text}"),
                other => format!("{key}={other}"),
            };
            data.iter().map(word).collect::<Vec<_>>().join(" ")
        };
        let detail = if event.text.is_empty() { data() } else { event.text.clone() };
        Self { frame: event.frame, name: event.name.clone(), detail }
    }
}

pub(crate) fn last_picture(captured: &v1::Captured) -> Option<String> {
    framestep_toolkit::step::last_picture(captured).map(|png| data_url(png))
}
