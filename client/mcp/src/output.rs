//! A tool's result: one JSON object, given as structured content and as text, then its pictures.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use framestep_client::v1;
use framestep_toolkit::{description, json};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Map, Value, json};

use crate::{arguments::Pictures, problem::Problem, views};

/// Clients cut or refuse a result of more than some 25,000 tokens, and it is sent twice.
const MAX_RESULT_BYTES: usize = 36_000;

#[derive(Default)]
pub struct Output {
    fields: Map<String, Value>,
    warnings: Vec<String>,
    images: Vec<Bytes>,
    is_error: bool,
}

impl Output {
    pub fn new(fields: Value) -> Self {
        Self::default().with(fields)
    }

    /// Adds the keys of an object, other than those that are null.
    pub fn with(mut self, fields: Value) -> Self {
        if let Value::Object(fields) = views::without_nulls(fields) {
            self.fields.extend(fields);
        }
        self
    }

    pub fn warn(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.warnings.extend(warnings);
        self
    }

    /// Adds PNG files, other than those that are empty.
    pub fn images(mut self, images: impl IntoIterator<Item = Bytes>) -> Self {
        self.images.extend(images.into_iter().filter(|image| !image.is_empty()));
        self
    }

    /// Trouble with pictures is a field of its own, so that it never hides what ran.
    pub fn pictures(self, captured: &v1::Captured, asked: Pictures) -> Self {
        let images = captured.samples.iter().map(|sample| &sample.image);
        let output = self.images(images.chain([&captured.contact_sheet]).cloned());
        let failed = !captured.image_error.is_empty();
        let delivery = match (asked.included, failed) {
            (false, _) => "omitted",
            (true, true) => "failed",
            (true, false) => "delivered",
        };
        let sample = |sample: &v1::Sample| json::camel_case(json::sample(sample));
        output.with(json!({
            "samples": json::each(&captured.samples, sample),
            "imageDelivery": delivery,
            "imageError": failed.then(|| format!("{}; look with emulator_observe, and do not step again for it", captured.image_error)),
        }))
    }

    /// Adds the description and the variables that were asked for.
    pub fn reads(self, captured: &v1::Captured) -> Self {
        let description = |it| description::json(it, json::camel_case);
        self.with(json!({
            "variables": (!captured.variables.is_empty()).then(|| json::variables(&captured.variables)),
            "description": captured.description.as_ref().map(description),
        }))
    }

    pub fn has_images(&self) -> bool {
        !self.images.is_empty()
    }

    /// Halves the longest field until the result fits. Gives the names of those that it cut.
    fn shorten(&mut self) -> BTreeSet<String> {
        let mut cut = BTreeSet::new();
        while self.fields.values().map(length).sum::<usize>() > MAX_RESULT_BYTES {
            let Some((name, longest)) = self.fields.iter_mut().max_by_key(|(_, it)| length(it))
            else {
                break;
            };
            cut.insert(name.clone());
            halve(longest);
        }
        cut
    }

    pub fn into_result(mut self) -> CallToolResult {
        for name in self.shorten() {
            self.warnings.push(format!("{name} is cut short; ask for less, or for a file"));
        }
        if !self.warnings.is_empty() {
            self.fields.insert("warnings".into(), self.warnings.into());
        }
        let fields = Value::Object(self.fields);
        let image = |png| ContentBlock::image(BASE64_STANDARD.encode(png), "image/png");
        let mut content = vec![ContentBlock::text(fields.to_string())];
        content.extend(self.images.iter().map(image));
        let mut result = CallToolResult::success(content);
        result.structured_content = Some(fields);
        result.is_error = Some(self.is_error);
        result
    }
}

fn length(value: &Value) -> usize {
    value.to_string().len()
}

fn halve(value: &mut Value) {
    let whole = length(value);
    match value {
        Value::String(text) => text.truncate(text.floor_char_boundary(text.len() / 2)),
        Value::Array(items) => items.truncate(items.len() / 2),
        Value::Object(fields) => match fields.values_mut().find(|it| 2 * length(it) > whole) {
            Some(most_of_it) => halve(most_of_it),
            None => {
                let kept = fields.len() / 2;
                *fields = std::mem::take(fields).into_iter().take(kept).collect();
            }
        },
        _ => {}
    }
}

impl From<Problem> for Output {
    fn from(Problem { reason, message, next }: Problem) -> Self {
        Self {
            is_error: true,
            ..Self::new(json!({"error": message, "reason": reason, "next": next}))
        }
    }
}
