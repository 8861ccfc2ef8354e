//! A scenario file as it is written. The comments on fields are the JSON Schema's descriptions.

use std::collections::BTreeMap;

use framestep_types::Console;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use toml::{Spanned, Value};

type Field<T> = Option<Spanned<T>>;

/// The keys that say what a step does, each with the others that may stand beside it.
pub const ACTIONS: [(&str, &[&str]); 15] = [
    ("play", &["partner"]),
    ("wait", &["hold", "repeat", "within", "partner"]),
    ("walk_to", &["within"]),
    ("talk_to", &["within"]),
    ("read", &["within"]),
    ("choose", &["within"]),
    ("expect", &[]),
    ("expect_event", &["data", "count"]),
    ("screenshot", &["masks", "tolerance"]),
    ("mark", &[]),
    ("poke", &[]),
    ("reboot", &[]),
    ("advance_clock", &[]),
    ("tilt", &[]),
    ("call", &["given", "stack", "returns", "max_cycles", "interrupts", "within"]),
];

/// A test of a Game Boy game, run by `framestep test`. Paths start from the file's folder.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Framestep scenario")]
#[schemars(extend("oneOf" = [{"required": ["rom"]}, {"required": ["setup"]}]))]
pub struct File {
    /// What it shows. Default: the file's name.
    pub name: Option<String>,
    /// The ROM, or a zip or gzip of one.
    #[schemars(with = "Option<String>")]
    pub rom: Field<String>,
    /// The ROM of a second console, on a link cable. With the same file as `rom` it shares the symbols, patches and watches.
    #[schemars(with = "Option<String>")]
    pub link: Field<String>,
    /// With `link`: the second console's battery save.
    #[schemars(with = "Option<String>")]
    pub link_save: Field<String>,
    /// In place of `rom`: another scenario file, played once, from whose end this one starts.
    #[schemars(with = "Option<String>")]
    pub setup: Field<String>,
    /// Symbol files, or a GB Studio project's folder for its scene names. Default: the files beside the ROM.
    #[schemars(with = "Option<Vec<String>>")]
    pub symbols: Field<Vec<Spanned<String>>>,
    /// The folder of the game's source, so that a failure names its file and line. Default: the set-up's.
    #[schemars(with = "Option<String>")]
    pub source: Field<String>,
    /// A battery save to start with. It is never written.
    #[schemars(with = "Option<String>")]
    pub save: Field<String>,
    /// Where the cartridge clock starts: seconds, or a duration such as "3d 4h 5m".
    #[schemars(with = "Option<Json>", extend("type" = ["string", "integer"]))]
    pub clock: Field<Value>,
    /// Fills RAM at power-on with arbitrary bytes from this seed, as hardware does. Default: zeros.
    #[schemars(with = "Option<u64>")]
    pub ram_seed: Field<u64>,
    /// IPS or BPS patches to apply to the ROM, in order.
    #[schemars(with = "Option<Vec<String>>")]
    pub patches: Field<Vec<String>>,
    /// Values to hold for as long as the game runs: "VARIABLE=VALUE", or a GameShark code.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub freeze: Vec<Spanned<String>>,
    /// A state of this very ROM to start from: a .fsstate checkpoint, PyBoy's, or one with a BESS block.
    #[schemars(with = "Option<String>")]
    pub state: Field<String>,
    /// It runs once on each. Default: the set-up's, or what the cartridge asks for.
    #[schemars(with = "Option<Vec<String>>", extend("items" = {"enum": ["dmg", "cgb"]}))]
    pub models: Field<Vec<Spanned<String>>>,
    /// Variables for the trace to show, besides those that the steps name.
    #[serde(default)]
    #[schemars(with = "Option<Vec<String>>")]
    pub show: Vec<Spanned<String>>,
    /// Makes events for a game that sends none.
    #[serde(default)]
    #[schemars(with = "Option<Vec<Watch>>")]
    pub watches: Vec<Spanned<Watch>>,
    /// In a GB Studio game, makes the events `said` and `scene_changed`. Default: the set-up's, or false.
    pub listen: Option<bool>,
    /// What to do and check, in order.
    #[schemars(with = "Vec<Step>", length(min = 1))]
    pub steps: Spanned<Vec<Spanned<Step>>>,
    /// Limits on this file's own steps as a whole.
    #[schemars(with = "Option<Budget>")]
    pub budget: Field<Budget>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a step such as { play = \"start:8 none:60\" }")]
#[schemars(extend("oneOf" = ACTIONS.map(|(key, _)| json!({"required": [key]}))))]
pub struct Step {
    /// Inputs as BUTTONS:FRAMES, such as "start:8 none:60 right+a:12".
    #[schemars(with = "Option<String>")]
    pub play: Field<String>,
    /// With `link`: which console the step is about. Default: 1.
    #[schemars(with = "Option<u32>", range(min = 1, max = 2))]
    pub console: Field<Console>,
    /// With `link`, and `play` or `wait`: the other console's inputs meanwhile. After them it holds nothing.
    #[schemars(with = "Option<String>")]
    pub partner: Field<String>,
    /// Plays until the end of the first frame on which this condition holds.
    #[schemars(with = "Option<String>")]
    pub wait: Field<String>,
    /// With `wait`: the buttons to hold, such as "right+b". Default: none.
    #[schemars(with = "Option<String>")]
    pub hold: Field<String>,
    /// With `wait`: inputs to play over and over, such as "a:4 none:12".
    #[schemars(with = "Option<String>")]
    pub repeat: Field<String>,
    /// In a GB Studio game: a tile such as "12,7", an actor, a trigger, or a scene that a trigger leads to.
    #[schemars(with = "Option<String>")]
    pub walk_to: Field<String>,
    /// In a GB Studio game: an actor to walk to, face and press A at.
    #[schemars(with = "Option<String>")]
    pub talk_to: Field<String>,
    /// In a GB Studio game: presses through dialogue until the player has control or a menu opens.
    #[schemars(with = "Option<bool>", extend("const" = true))]
    pub read: Field<bool>,
    /// In a GB Studio game: the text of a menu's item, a part of that, or its number as "#2".
    #[schemars(with = "Option<String>")]
    pub choose: Field<String>,
    /// The frames after which it fails. Default: 1800 for `wait`, 60 for `call`, and 3600 for the acts of a GB Studio game.
    #[schemars(with = "Option<u32>", range(min = 1, max = 216_000))]
    pub within: Field<u32>,
    /// A condition that holds now, or a table of variables and their values. No frame runs.
    #[schemars(with = "Option<Json>", extend("type" = ["string", "object"]))]
    pub expect: Field<Value>,
    /// The name of an event that has happened by now, in this file or its set-up.
    #[schemars(with = "Option<String>")]
    pub expect_event: Field<String>,
    /// With `expect_event`: only events with these values count.
    #[schemars(with = "Option<BTreeMap<String, Json>>")]
    pub data: Field<BTreeMap<String, Value>>,
    /// With `expect_event`: exactly how many. Default: one or more.
    #[schemars(with = "Option<u32>")]
    pub count: Field<u32>,
    /// The name of a golden picture that the screen equals. `framestep test --update` writes it.
    #[schemars(with = "Option<String>")]
    pub screenshot: Field<String>,
    /// With `screenshot`: rectangles to ignore, each [x, y, width, height].
    #[schemars(with = "Option<Vec<[u32; 4]>>")]
    pub masks: Field<Vec<Spanned<Vec<u32>>>>,
    /// With `screenshot`: how many pixels may differ. Default: 0.
    #[schemars(with = "Option<u32>")]
    pub tolerance: Field<u32>,
    /// Opens a section of this name, for budgets and reports.
    #[schemars(with = "Option<String>")]
    pub mark: Field<String>,
    /// Variables and the values to write to them.
    #[schemars(with = "Option<Json>", extend("type" = "object"))]
    pub poke: Field<Value>,
    /// Switches off and on, keeping battery RAM and the clock.
    #[schemars(with = "Option<bool>", extend("const" = true))]
    pub reboot: Field<bool>,
    /// Moves the cartridge clock forward: seconds, or a duration such as "1d 2h".
    #[schemars(with = "Option<Json>", extend("type" = ["string", "integer"]))]
    pub advance_clock: Field<Value>,
    /// Tilts an MBC7 cartridge until the next tilt: [x, y] from -2 to 2. [1, 0] is right edge down, and [0, 1] bottom edge down.
    #[schemars(with = "Option<[f64; 2]>")]
    pub tilt: Field<[f64; 2]>,
    /// A routine to run on a copy of the machine. The game itself does not change.
    #[schemars(with = "Option<String>")]
    pub call: Field<String>,
    /// With `call`: registers and variables to set first, such as { cpu.a = 5, cpu.hl = "buffer", score = 10 }.
    #[schemars(with = "Option<Json>", extend("type" = "object"))]
    pub given: Field<Value>,
    /// With `call`: the bytes of its arguments on the stack, from the lowest address.
    #[schemars(with = "Option<Vec<u8>>", length(max = 256))]
    pub stack: Field<Vec<u8>>,
    /// With `call`: registers and variables as it returns, such as { cpu.a = 15, score = 15 }.
    #[schemars(with = "Option<Json>", extend("type" = "object"))]
    pub returns: Field<Value>,
    /// With `call`: the most machine cycles that it may take. A `nop` takes 1.
    #[schemars(with = "Option<u32>")]
    pub max_cycles: Field<u32>,
    /// With `call`: enable interrupts, for a routine that waits for one. Default: false.
    #[schemars(with = "Option<bool>")]
    pub interrupts: Field<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a watch such as { changes = \"scene\" }")]
#[schemars(extend("oneOf" = [{"required": ["changes"]}, {"required": ["reaches"]}]))]
pub struct Watch {
    /// The name of its events. Default: the variable or symbol.
    pub name: Option<String>,
    /// A variable; an event is made at the end of each frame in which it changed.
    pub changes: Option<String>,
    /// A symbol; an event is made each time it is executed.
    pub reaches: Option<String>,
    /// Variables whose values at that instant become the event's data.
    #[serde(default)]
    pub capture: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table such as { dropped_frames = 0 }")]
pub struct Budget {
    /// The most runtime errors, such as running off into VRAM. Default: 0.
    #[schemars(with = "Option<u32>")]
    pub runtime_errors: Field<u32>,
    /// The most runtime warnings, such as writes to locked VRAM. Default: any number.
    #[schemars(with = "Option<u32>")]
    pub runtime_warnings: Field<u32>,
    /// The most frames for which the game was not ready. Default: any number.
    #[schemars(with = "Option<u32>")]
    pub dropped_frames: Field<u32>,
    /// With `dropped_frames`: count only in the sections of these names.
    #[serde(default)]
    #[schemars(with = "Option<Vec<String>>")]
    pub sections: Vec<Spanned<String>>,
    /// No regression against a recording: true for one kept with the goldens, or a path, in which {model} is filled in.
    #[schemars(with = "Option<Json>", extend("type" = ["boolean", "string"]))]
    pub baseline: Field<Value>,
    /// For a game whose logic is in an interrupt handler: a variable that changes with each game frame.
    #[schemars(with = "Option<String>")]
    pub frame_counter: Field<String>,
    /// The same, by a symbol that is executed once in each game frame.
    #[schemars(with = "Option<String>")]
    pub main_loop: Field<String>,
}

/// The JSON Schema of a scenario file, in the draft that TOML editors read.
pub fn schema() -> String {
    let mut schema =
        SchemaSettings::draft07().into_generator().into_root_schema_for::<File>().to_value();
    forget_null(&mut schema);
    format!("{schema:#}\n")
}

/// TOML has no null.
fn forget_null(schema: &mut Json) {
    let Json::Object(object) = schema else { return };
    if let Some(Json::Array(types)) = object.get_mut("type") {
        types.retain(|name| name != "null");
    }
    if let Some(Json::Array(choices)) = object.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
    object.retain(|key, value| key != "default" || !value.is_null());
    object.values_mut().for_each(forget_null);
}
