//! Argument types that several tools share, and how arguments are read and described.

use std::borrow::Cow;

use framestep_client::v1;
use framestep_types::Button;
use schemars::{
    JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, json_schema,
    transform::RecursiveTransform,
};
use serde::{Deserialize, Deserializer, de::DeserializeOwned, de::Error};
use serde_json::Value;

use crate::problem::{Problem, Result};

pub fn parse<T: DeserializeOwned>(mut arguments: Value) -> Result<T> {
    make_whole(&mut arguments);
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        Problem::invalid(error).next("Nothing ran. Correct the argument and call again.")
    })
}

/// JSON Schema counts 12.0 as an integer, and some clients send it so.
fn make_whole(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(fields) => fields.values_mut().for_each(make_whole),
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < 2f64.powi(63));
            whole.into_iter().for_each(|whole| *value = (whole as i64).into());
        }
        _ => {}
    }
}

/// With no references, unions or number formats, which some models' APIs refuse.
pub fn schema<T: JsonSchema>() -> Schema {
    let plain = |schema: &mut Schema| {
        let Some(keys) = schema.as_object_mut() else { return };
        keys.retain(|key, value| !value.is_null() && key != "format" && key != "title");
        if let Some(Value::Array(values)) = keys.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
        if let Some(kind) = keys.get_mut("type").filter(|kind| kind.is_array()) {
            *kind = kind[0].take();
        }
        if let Some(Value::String(text)) = keys.get_mut("description") {
            *text = Vec::from_iter(text.split("\n\n").map(|it| it.replace('\n', " "))).join("\n");
        }
    };
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        (settings.inline_subschemas, settings.meta_schema) = (true, None);
    });
    settings.with_transform(RecursiveTransform(plain)).into_generator().into_root_schema_for::<T>()
}

/// A whole number from `MIN` to `MAX`.
#[derive(Debug, Clone, Copy)]
pub struct Within<const MIN: u32, const MAX: u32>(pub u32);

impl<'de, const MIN: u32, const MAX: u32> Deserialize<'de> for Within<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = Value::deserialize(deserializer)?;
        let fits = |number: &u64| (MIN.into()..=MAX.into()).contains(number);
        let number = given.as_u64().filter(fits).map(|number| Self(number as u32));
        number.ok_or_else(|| {
            Error::custom(format!("{given} is not a whole number from {MIN} to {MAX}"))
        })
    }
}

impl<const MIN: u32, const MAX: u32> JsonSchema for Within<MIN, MAX> {
    fn schema_name() -> Cow<'static, str> {
        format!("Within{MIN}And{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "integer", "minimum": MIN, "maximum": MAX})
    }
}

pub fn or<const MIN: u32, const MAX: u32>(number: Option<Within<MIN, MAX>>, default: u32) -> u32 {
    number.map_or(default, |number| number.0)
}

pub fn button_list(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "items": {"type": "string", "enum": Button::ALL.map(Button::name)}})
}

/// For an argument that only some actions or views need.
pub fn required<T>(argument: Option<T>, name: &str, by: &str) -> Result<T> {
    argument.ok_or_else(|| Problem::invalid(format!("{by} needs {name}")))
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ImageLayout {
    Individual,
    ContactSheet,
}

/// What `includeImages`, `imageLayout` and `scale` ask for.
#[derive(Debug, Clone, Copy)]
pub struct Pictures {
    pub included: bool,
    pub options: v1::ImageOptions,
}

impl Pictures {
    pub fn new(
        include: Option<bool>,
        layout: Option<ImageLayout>,
        scale: Option<Within<1, 4>>,
    ) -> Self {
        let included = include.unwrap_or(true);
        let (format, scale) = match layout {
            _ if !included => (v1::ImageFormat::None, 0),
            Some(ImageLayout::ContactSheet) => (v1::ImageFormat::ContactSheet, 0),
            _ => (v1::ImageFormat::Png, or(scale, 1)),
        };
        Self { included, options: v1::ImageOptions { format: format.into(), scale, downscale: 0 } }
    }

    pub fn capture(self, sample_count: u32) -> v1::Capture {
        v1::Capture { sample_count, image: Some(self.options), ..Default::default() }
    }
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RecordingOptions {
    name: Option<String>,
    /// Default 216000, an hour of play.
    max_frames: Option<u64>,
    max_bytes: Option<u64>,
    /// Time spent emulating; thinking is free.
    max_wall_time_ms: Option<u64>,
    /// Frames between a clip's pictures. Default 4.
    sample_every_frames: Option<Within<1, 3600>>,
}

impl From<RecordingOptions> for v1::RecordingOptions {
    fn from(options: RecordingOptions) -> Self {
        Self {
            name: options.name.unwrap_or_default(),
            max_frames: options.max_frames.unwrap_or(0),
            max_bytes: options.max_bytes.unwrap_or(0),
            max_execution_ms: options.max_wall_time_ms.unwrap_or(0),
            clip_every: or(options.sample_every_frames, 0),
            ..Self::default()
        }
    }
}

/// `false`, or the options of a recording.
#[derive(Debug, Clone)]
pub struct Record(pub Option<RecordingOptions>);

impl Record {
    pub fn into_options(self) -> Option<v1::RecordingOptions> {
        self.0.map(Into::into)
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Bool(wanted) => Ok(Self(wanted.then(Default::default))),
            options @ Value::Object(_) => parse(options).map(Self).map_err(Error::custom),
            other => {
                Err(Error::custom(format!("{other} is neither false nor options such as {{}}")))
            }
        }
    }
}

impl JsonSchema for Record {
    fn schema_name() -> Cow<'static, str> {
        "Record".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        // Strict clients refuse a union, so `false` is taken without being offered.
        generator.subschema_for::<RecordingOptions>()
    }
}

/// A number, or text such as "$FF" or a symbol.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "give a whole number, or text such as \"$FF\"")]
#[schemars(with = "String")]
pub enum Operand {
    Number(i64),
    Text(String),
}

impl From<Operand> for String {
    fn from(operand: Operand) -> Self {
        match operand {
            Operand::Number(number) => number.to_string(),
            Operand::Text(text) => text,
        }
    }
}

/// What `describe` and `wholeMap` ask for.
pub fn description(describe: Option<bool>, whole_map: Option<bool>) -> Option<v1::DescribeOptions> {
    let whole_map = whole_map == Some(true);
    (whole_map || describe == Some(true)).then_some(v1::DescribeOptions { whole_map })
}
