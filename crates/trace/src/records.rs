//! Lines in, records out, one at a time.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde_json::{Map, Value};

/// The longest line. A command's record takes about 2 KiB.
pub const MAX_LINE_BYTES: usize = 1 << 20;

const SHAPE: &str = "a trace has one JSON object on each line";

pub(crate) type Object = Map<String, Value>;

/// What is wrong with a trace, and where. Lines count from 1 with blank ones, events from 1 without.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line} (event {event}): {reason}")]
pub struct TraceError {
    pub line: u64,
    pub event: u64,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Command,
    State,
    Annotation,
    /// Feedback and errors, which move no control.
    Other,
}

pub(crate) struct Record {
    pub line: u64,
    pub event: u64,
    pub kind: Kind,
    pub fields: Object,
}

impl Record {
    pub fn controller(&self) -> &str {
        let in_state = |name| self.fields.get(name)?.get("id")?.as_str();
        let named = self.fields.get("controllerId").and_then(Value::as_str);
        named
            .or_else(|| ["stateBefore", "state"].into_iter().find_map(in_state))
            .unwrap_or("player-1")
    }

    pub fn error(&self, reason: String) -> TraceError {
        TraceError { line: self.line, event: self.event, reason }
    }
}

/// An object and the path by which errors name its members. `null` counts as absent.
pub(crate) struct Members<'a> {
    object: &'a Object,
    prefix: String,
}

impl<'a> Members<'a> {
    pub fn of(record: &'a Record) -> Self {
        Self { object: &record.fields, prefix: String::new() }
    }

    pub fn optional<T: Deserialize<'a>>(&self, name: &str) -> Result<Option<T>, String> {
        let value = self.object.get(name).unwrap_or(&Value::Null);
        Option::deserialize(value).map_err(|error| {
            let error =
                error.to_string().replace("f64", "a number").replace("u64", "a whole number");
            format!("{}: {error:.200}", self.path(name))
        })
    }

    pub fn required<T: Deserialize<'a>>(&self, name: &str) -> Result<T, String> {
        self.optional(name)?.ok_or_else(|| self.missing(name))
    }

    pub fn optional_object(&self, name: &str) -> Result<Option<Self>, String> {
        match self.object.get(name) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::Object(object)) => Ok(Some(Self { object, prefix: self.path(name) + "." })),
            Some(_) => Err(format!("{} is not an object", self.path(name))),
        }
    }

    pub fn object(&self, name: &str) -> Result<Self, String> {
        self.optional_object(name)?.ok_or_else(|| self.missing(name))
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.object.keys().map(String::as_str)
    }

    pub fn missing(&self, name: &str) -> String {
        format!("{} is missing", self.path(name))
    }

    fn path(&self, name: &str) -> String {
        format!("{}{name:.60}", self.prefix)
    }
}

/// The records of a file in UTF-8, or in UTF-16 with a byte order mark. Stop at the first error.
pub(crate) fn records(input: impl BufRead) -> impl Iterator<Item = Result<Record, TraceError>> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut input = BufReader::with_capacity(64 << 10, text);
    let (mut line, mut event, mut bytes) = (0, 0, Vec::new());
    std::iter::from_fn(move || {
        let parsed = loop {
            line += 1;
            bytes.clear();
            // Room for the longest line and its CR LF.
            match input.by_ref().take(MAX_LINE_BYTES as u64 + 2).read_until(b'\n', &mut bytes) {
                Ok(0) => return None,
                Ok(_) => {}
                Err(error) => break Err(format!("the file cannot be read: {error}")),
            }
            let content = bytes.strip_suffix(b"\n").unwrap_or(&bytes);
            let content = content.strip_suffix(b"\r").unwrap_or(content);
            // Before the limit, since such a file is often one long line.
            if event == 0 && content.trim_ascii_start().starts_with(b"[") {
                break Err(format!(
                    "the file is a JSON array; {SHAPE}, which `jq -c '.[]' FILE` writes"
                ));
            }
            if content.len() > MAX_LINE_BYTES {
                break Err(format!("the line is over the limit of {MAX_LINE_BYTES} bytes"));
            }
            // Only free text can hold a byte that is not ASCII, and that decides nothing.
            let text = String::from_utf8_lossy(content);
            // Files that were joined have byte order marks inside.
            let text = text.trim_start_matches('\u{FEFF}');
            if !text.trim().is_empty() {
                break parse(text);
            }
        };
        event += 1;
        Some(match parsed {
            Ok((kind, fields)) => Ok(Record { line, event, kind, fields }),
            Err(reason) => Err(TraceError { line, event, reason }),
        })
    })
}

fn parse(text: &str) -> Result<(Kind, Object), String> {
    let value = serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        format!("bad JSON at column {} ({cause}); {SHAPE}", error.column())
    })?;
    let Value::Object(fields) = value else {
        return Err(format!("the line is not a JSON object; {SHAPE}"));
    };
    let name = fields.get("type").ok_or("the record has no \"type\"")?;
    let kind = match name.as_str() {
        Some("command") => Kind::Command,
        Some("state") => Kind::State,
        Some("annotation") => Kind::Annotation,
        Some("feedback" | "error") => Kind::Other,
        _ => {
            return Err(format!(
                "unknown record type {:.60}; the types are command, state, feedback, error and annotation",
                name.to_string()
            ));
        }
    };
    Ok((kind, fields))
}
