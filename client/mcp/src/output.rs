//! A tool's result: one JSON object, given as structured content and as text, then its pictures.

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use framestep_client::v1;
use framestep_toolkit::json;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Map, Value, json};

use crate::{arguments::Pictures, problem::Problem, views};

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

    pub fn into_result(mut self) -> CallToolResult {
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

impl From<Problem> for Output {
    fn from(Problem { reason, message, next }: Problem) -> Self {
        Self {
            is_error: true,
            ..Self::new(json!({"error": message, "reason": reason, "next": next}))
        }
    }
}
