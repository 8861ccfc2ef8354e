//! Looking at a session without changing it.

use framestep_client::v1::{inspect_request, inspect_response};
use framestep_toolkit::{memory, text::address};
use framestep_types::Region;
use serde_json::Map;

use crate::{
    arguments::{ImageLayout, Pictures, description},
    prelude::*,
};

const MAX_VARIABLES: usize = 32;
/// More would not fit in a result, so the rest is left for another call.
const MAX_BYTES: u32 = 8_192;

/// Get the current picture, or with describe the scene in words.
///
/// It runs no frame and records nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Observe {
    /// Give the scene in words: dialogue, menu, actors and a map. Default false.
    describe: Option<bool>,
    /// Describe, with a GB Studio scene's whole map and not only the part on the screen.
    whole_map: Option<bool>,
    /// Default true, or with a description false.
    include_images: Option<bool>,
    /// Default individual.
    image_layout: Option<ImageLayout>,
    /// Enlarges an individual picture. Default 1.
    scale: Option<Within<1, 4>>,
    /// Default: the newest.
    session: Option<String>,
}

impl Observe {
    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        let describe = description(self.describe, self.whole_map);
        let included = self.include_images.or(Some(describe.is_none()));
        let pictures = Pictures::new(included, self.image_layout, self.scale);
        let capture = v1::Capture { describe, ..pictures.capture(1) };
        let seen = call.server.session(&self.session)?.observe_with(capture).await?;
        let output = Output::new(views::moment(seen.moment())).reads(seen.captured());
        Ok(output.pictures(seen.captured(), pictures))
    }
}

/// A session's frame, ROM, recording and task.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {
    /// Default: the newest.
    session: Option<String>,
}

impl Status {
    pub async fn run(self, Call { server, .. }: &Call<'_>) -> Result<Output> {
        let open = server.session_ids();
        if open.is_empty() {
            return Ok(Output::new(
                json!({"running": false, "openSessions": open, "next": "Boot a ROM with emulator_run."}),
            ));
        }
        let session = match server.find(self.session.as_deref()) {
            // Even one whose close has failed.
            Some(open) => open.session,
            None => server.session(&self.session)?,
        };
        let status = session.status().await?;
        let allowed = status.task.as_ref().map(|task| &task.allowed_buttons[..]);
        Ok(Output::new(views::moment(status.moment())).with(json!({
            "running": true,
            "busy": status.busy,
            "title": status.title,
            "romSha256": status.rom_sha256,
            "model": hyphenated(status.model()),
            "gameSeconds": status.game_seconds,
            "executionSeconds": status.execution_seconds,
            "recording": status.recording.as_ref().map(|recording| views::recording(&recording.recording_id, recording)),
            "instructions": status.task.as_ref().map(|task| &task.instructions),
            "allowedButtons": allowed.filter(|buttons| !buttons.is_empty()).map(json::buttons),
            "openSessions": open,
        })))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum View {
    Oam,
    Memory,
    Vram,
    Registers,
    Tilemap,
    Palettes,
}

/// Read sprites (oam), bytes, registers, tile numbers or palettes.
///
/// It has no side effects.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Inspect {
    view: View,
    /// oam: leave out sprites that are off screen.
    visible_only: Option<bool>,
    /// oam. Default 40.
    limit: Option<Within<1, 40>>,
    /// oam: add the most sprites on a line, and the lines over the limit of 10.
    include_scanline_summary: Option<bool>,
    /// memory. sram is cartridge RAM.
    #[schemars(extend("enum" = Region::ALL.map(Region::name)))]
    region: Option<String>,
    /// memory, vram: from the start of the bank or region, or an address, which needs no region. Default 0.
    offset: Option<u32>,
    /// memory, vram. Default 64. After 8192 bytes, nextOffset says where to go on.
    length: Option<Within<1, 32768>>,
    /// memory, vram. A WRAM bank is 4 KiB.
    bank: Option<u32>,
    /// Default: the newest.
    session: Option<String>,
}

impl Inspect {
    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        use inspect_request::{Objects, View as Asked, Whole};
        let offset = self.offset.unwrap_or(0);
        let bank = self.bank;
        let memory = |region| memory::range(region, offset, or(self.length, 64), bank);
        let asked = match self.view {
            View::Oam => Asked::Objects(Objects {
                visible_only: self.visible_only == Some(true),
                limit: or(self.limit, 0),
            }),
            View::Memory if self.region.is_none() && self.offset.is_some() => {
                Asked::Memory(memory(None)?)
            }
            View::Memory => {
                let wanted = "a region, such as wram, or an address as its offset";
                let region = required(self.region, wanted, "the memory view")?.parse()?;
                Asked::Memory(memory(Some(region))?)
            }
            View::Vram => Asked::Memory(memory(Some(Region::Vram))?),
            View::Registers => Asked::Registers(Whole {}),
            View::Tilemap => Asked::TileMap(Whole {}),
            View::Palettes => Asked::Palettes(Whole {}),
        };
        let reply = call.server.session(&self.session)?.inspect(asked).await?;
        let output = Output::new(json!({"frame": reply.moment().frame}));
        Ok(output.with(match reply.view {
            Some(inspect_response::View::Objects(table)) => objects(&table, self.include_scanline_summary == Some(true)),
            Some(inspect_response::View::Memory(bytes)) => {
                let shown = &bytes[..bytes.len().min(MAX_BYTES as usize)];
                let next = (shown.len() < bytes.len()).then_some(offset + MAX_BYTES);
                json!({"offset": offset, "length": shown.len(), "bank": bank, "hex": hex::encode(shown), "nextOffset": next})
            }
            Some(inspect_response::View::Registers(cpu)) => {
                let at = json!({"at": cpu.location.as_ref().map(address)});
                json::join(camel_case(json::registers(&cpu)), at)
            }
            Some(inspect_response::View::TileMap(map)) => {
                json!({"rows": map.tiles.chunks(map.columns.max(1) as usize).collect::<Vec<_>>()})
            }
            Some(inspect_response::View::Palettes(palettes)) => {
                json!({"background": colours(&palettes.background), "objects": colours(&palettes.objects)})
            }
            None => Value::Null,
        }))
    }
}

fn objects(table: &v1::ObjectTable, with_summary: bool) -> Value {
    let summary = json!({"peakObjectsPerLine": table.peak_per_line, "linesOverLimit": table.lines_over_limit});
    json!({"objects": json::each(&table.objects, json::object), "scanlineSummary": with_summary.then_some(summary)})
}

fn colours(palettes: &[v1::Palette]) -> Value {
    let named = |palette: &v1::Palette| {
        palette.colours.iter().map(|rgb| format!("#{rgb:06x}")).collect::<Value>()
    };
    palettes.iter().map(named).collect()
}

/// Read variables, as in score, wScore:u16 or $C0A0, and a GB Studio scene.
///
/// Names come from the symbol files that emulator_run loaded; addresses are never guessed.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Debug {
    /// As in score, wScore:u16 or $C0A0:i8. Default: the game's first 32.
    #[schemars(length(max = MAX_VARIABLES))]
    variable_names: Option<Vec<String>>,
    /// Default true.
    include_scene: Option<bool>,
    /// Default: the newest.
    session: Option<String>,
}

impl Debug {
    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        let names = self.variable_names.unwrap_or_default();
        if names.len() > MAX_VARIABLES {
            return Err(Problem::invalid(format!(
                "variableNames takes {MAX_VARIABLES} at most; ask in several calls"
            )));
        }
        let read = call.server.session(&self.session)?.variables(&names).await?;
        let variable = |variable: &v1::Variable| {
            let view = json!({
                "value": json::embedded(&variable.value_json),
                "type": variable.r#type,
                "signed": variable.signed_value,
                "unsigned": variable.unsigned_value,
                "typeIsGuessed": variable.type_is_default.then_some(true),
            });
            (variable.name.clone(), views::without_nulls(view))
        };
        let output = Output::new(json!({
            "frame": read.moment().frame,
            "variables": read.variables.iter().map(variable).collect::<Map<_, _>>(),
            "next": read.variables.is_empty().then_some("No variables are known. Pass symbolPaths to emulator_run."),
        }));
        let scene = json::where_set(json!({"scene": read.scene, "sceneName": read.scene_name}));
        Ok(output
            .with(self.include_scene.unwrap_or(true).then_some(scene).into())
            .warn(read.warnings))
    }
}
