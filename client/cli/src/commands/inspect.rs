//! `inspect` and `debug`.

use framestep_client::v1::{inspect_request, inspect_response};
use framestep_toolkit::text::location;
use framestep_types::{Region, SessionId};
use serde_json::Value;

use crate::prelude::*;

#[derive(clap::Args)]
pub struct Inspect {
    session: SessionId,
    #[command(subcommand)]
    view: View,
}

#[derive(clap::Subcommand)]
enum View {
    /// The 40 objects, and how many share a line
    Oam {
        /// Only those on screen
        #[arg(long)]
        visible: bool,
        #[arg(long, value_name = "N", default_value_t = 40, value_parser = clap::value_parser!(u32).range(1..=40))]
        limit: u32,
    },
    /// The CPU's registers
    Registers,
    /// The tile numbers on screen
    Tilemap,
    /// The background and object colours
    Palettes,
    /// Bytes of one memory
    #[command(
        override_usage = "framestep inspect <SESSION> memory [OPTIONS] [REGION] <PLACE> <LENGTH>"
    )]
    Memory {
        /// REGION is rom, vram, sram, wram, oam, io, hram, bg-palettes or obj-palettes. PLACE is an address, or an offset from the start of REGION or of --bank. Numbers are decimal, or hex after 0x or $
        #[arg(value_name = "WORD", num_args = 2..=3, required = true)]
        words: Vec<String>,
        #[arg(long, value_name = "N", value_parser = parse::number)]
        bank: Option<u32>,
    },
}

impl Inspect {
    pub async fn run(self, context: &Context) -> Result<Output> {
        use inspect_request::{Objects, View as Ask, Whole};
        let view = match self.view {
            View::Oam { visible, limit } => Ask::Objects(Objects { visible_only: visible, limit }),
            View::Registers => Ask::Registers(Whole {}),
            View::Tilemap => Ask::TileMap(Whole {}),
            View::Palettes => Ask::Palettes(Whole {}),
            View::Memory { words, bank } => Ask::Memory(memory_range(&words, bank)?),
        };
        let offset = if let Ask::Memory(range) = &view { range.offset } else { 0 };
        let request = v1::InspectRequest { session_id: self.session.to_string(), view: Some(view) };
        let reply = context.owner()?.call(request).await?;
        let (json, text) = match &reply.view {
            Some(inspect_response::View::Objects(table)) => objects(table),
            Some(inspect_response::View::Registers(cpu)) => registers(cpu),
            Some(inspect_response::View::TileMap(map)) => tile_map(map),
            Some(inspect_response::View::Palettes(all)) => palettes(all),
            Some(inspect_response::View::Memory(bytes)) => memory(offset as usize, bytes),
            None => {
                return Err(Failure::unavailable(
                    "the daemon's answer is empty; it may be older than this client",
                ));
            }
        };
        Ok(Output::new(join(json::moment(reply.moment()), json), text))
    }
}

/// `[REGION] PLACE LENGTH`
fn memory_range(words: &[String], bank: Option<u32>) -> Result<v1::MemoryRange> {
    let (region, place, length) = match words {
        [region, place, length] => (Some(region), place, length),
        [place, length] if place.parse::<Region>().is_err() => (None, place, length),
        _ => return Err(Failure::usage("write REGION OFFSET LENGTH, or ADDRESS LENGTH")),
    };
    let region = region.map(|name| name.parse::<Region>()).transpose();
    let region = region.map_err(|error| Failure::usage(error.to_string()))?;
    let number = |word: &str| {
        parse::number(word)
            .map_err(|advice| Failure::usage(format!("{word:?} is no number; {advice}")))
    };
    Ok(framestep_toolkit::memory::range(region, number(place)?, number(length)?, bank)?)
}

fn objects(table: &v1::ObjectTable) -> (Value, String) {
    let row = |object: &v1::Object| {
        [
            object.index.to_string(),
            object.x.to_string(),
            object.y.to_string(),
            format!("{:02X}", object.tile),
            format!("{:02X}", object.attributes),
            format!("{}x{}", object.width, object.height),
            if object.visible { "yes" } else { "no" }.into(),
        ]
    };
    let crowded = joined(table.lines_over_limit.iter().map(u32::to_string), " ");
    let text = lines([
        text::table(
            &["INDEX", "X", "Y", "TILE", "ATTRIBUTES", "SIZE", "VISIBLE"],
            table.objects.iter().map(row),
        ),
        format!("at most {} on a line", table.peak_per_line),
        when(!crowded.is_empty(), format!("lines over the limit of 10: {crowded}")),
    ]);
    let objects = json::each(&table.objects, json::object);
    (fields!(table; objects: objects, peak_per_line, lines_over_limit), text)
}

fn registers(cpu: &v1::Registers) -> (Value, String) {
    let state = [
        format!("at {}", location(cpu.location.as_ref())),
        format!("interrupts {}", if cpu.interrupts_enabled { "on" } else { "off" }),
        when(cpu.halted, "halted"),
        when(cpu.double_speed, "double speed"),
    ];
    let text = lines([text::registers(cpu), joined(state, ", ")]);
    let location = json!({"location": cpu.location.as_ref().map(json::location)});
    (join(json::registers(cpu), location), text)
}

fn tile_map(map: &v1::TileMap) -> (Value, String) {
    let rows: Vec<_> = map.tiles.chunks(map.columns.max(1) as usize).collect();
    let text =
        lines(rows.iter().map(|row| joined(row.iter().map(|tile| format!("{tile:3}")), " ")));
    (fields!(map; columns, rows, tiles: rows), text)
}

fn palettes(all: &v1::Palettes) -> (Value, String) {
    let colours = |palettes: &[v1::Palette]| -> Vec<Vec<String>> {
        let hex = |rgb: &u32| format!("#{rgb:06X}");
        palettes.iter().map(|palette| palette.colours.iter().map(hex).collect()).collect()
    };
    let background = colours(&all.background);
    let objects = colours(&all.objects);
    let mut rows = Vec::new();
    for (kind, palettes) in [("background", &background), ("objects", &objects)] {
        for (index, colours) in palettes.iter().enumerate() {
            rows.push([format!("{kind} {index}"), colours.join(" ")]);
        }
    }
    (json!({"background": background, "objects": objects}), text::table(&[], rows))
}

fn memory(offset: usize, bytes: &[u8]) -> (Value, String) {
    let json = json!({"offset": offset, "length": bytes.len(), "hex": hex::encode(bytes)});
    (json, text::hex_dump(offset, bytes))
}

#[derive(clap::Args)]
pub struct Debug {
    session: SessionId,
    /// A name or an address, with an optional type: score, wScore:u16, '$C0A0:i8' [default: the game's first 32]
    #[arg(value_name = "VARIABLE")]
    variables: Vec<String>,
}

impl Debug {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let request = v1::ReadVariablesRequest {
            session_id: self.session.to_string(),
            names: self.variables,
        };
        let reply = context.owner()?.call(request).await?;
        let row = |variable: &v1::Variable| {
            let kind =
                format!("{}{}", variable.r#type, when(variable.type_is_default, " (assumed)"));
            [
                variable.name.clone(),
                location(variable.location.as_ref()),
                kind,
                variable.value_json.clone(),
            ]
        };
        let scene_name = when(!reply.scene_name.is_empty(), format!(" ({})", reply.scene_name));
        let text = lines([
            when(!reply.scene.is_empty(), format!("scene {}{scene_name}", reply.scene)),
            match reply.variables.is_empty() {
                true => "no variables are known; give `run` a symbol file, or name an address such as '$C000:u16'".into(),
                false => text::table(&["VARIABLE", "AT", "TYPE", "VALUE"], reply.variables.iter().map(row)),
            },
        ]);
        let detail = |variable: &v1::Variable| {
            let read = json!({"type": variable.r#type, "signed": variable.signed_value, "unsigned": variable.unsigned_value});
            let typed = join(fields!(variable; name, type_is_default), json::where_set(read));
            join(typed, variable.location.as_ref().map(json::location))
        };
        let json = json!({
            "variables": json::variables(&reply.variables),
            "scene": Some(&reply.scene).filter(|scene| !scene.is_empty()),
            "scene_name": Some(&reply.scene_name).filter(|name| !name.is_empty()),
            "details": json::each(&reply.variables, detail),
        });
        Ok(Output::new(join(json::moment(reply.moment()), json), text).warnings(reply.warnings))
    }
}
