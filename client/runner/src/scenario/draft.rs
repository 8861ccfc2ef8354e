//! Writes scenario files, for `--init` and for what a person played.

use std::{
    fs,
    path::{Path, PathBuf},
};

use framestep_client::write_atomically;
use framestep_types::{Input, Model};
use framestep_web::Move;
use serde_json::Value as Json;

use super::{
    model::{SCENARIO_SUFFIX, golden_path},
    read::tidy,
    schema, slug, with_slashes,
};

const SCHEMA_FILE: &str = "scenario.schema.json";
/// Of the folder beside a scenario that holds its copies.
pub const COPIES_EXTENSION: &str = "files";
const INPUTS_A_LINE: usize = 8;

/// A file that a scenario names.
#[derive(Clone)]
pub enum Attachment {
    Existing(PathBuf),
    /// One that is written into a folder beside the scenario, under this name.
    Copy(String, Vec<u8>),
}

/// How a scenario begins.
#[derive(Clone, Default)]
pub struct Draft {
    /// By key: `rom`, `setup`, `save` or `state`.
    pub files: Vec<(&'static str, Attachment)>,
    pub symbols: Vec<Attachment>,
    pub clock_seconds: Option<u64>,
    pub ram_seed: Option<u64>,
    /// Inline tables, as [`steps`] makes them.
    pub steps: Vec<String>,
}

pub fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

impl Draft {
    /// Writes the scenario, its goldens and the schema for editors. It replaces no scenario.
    pub fn save(
        &self,
        folder: &Path,
        name: &str,
        model: Model,
        moves: &[Move],
    ) -> Result<PathBuf, String> {
        let stem = slug(name);
        let path = tidy(&folder.join(format!("{stem}{SCENARIO_SUFFIX}")));
        let steps = self.steps.iter().cloned().chain(moves.iter().flat_map(steps));
        let steps: String = steps.map(|step| format!("  {step},\n")).collect();
        if stem.is_empty() {
            return Err("the name needs a letter or a digit".into());
        } else if steps.is_empty() {
            return Err("nothing has been played yet".into());
        } else if path.exists() {
            let path = path.display();
            return Err(format!("{path} exists already; choose another name, or delete it"));
        }
        fs::create_dir_all(folder)
            .map_err(|error| framestep_client::Error::file(folder, &error).to_string())?;
        let write = |path: &Path, bytes: &[u8]| {
            write_atomically(path, bytes).map_err(|error| error.to_string())
        };
        let named = |attachment: &Attachment| match attachment {
            Attachment::Existing(file) => Ok(quoted(&relative(file, folder))),
            Attachment::Copy(name, bytes) => {
                let copy = format!("{stem}.{COPIES_EXTENSION}/{name}");
                write(&folder.join(&copy), bytes).map(|()| quoted(&copy))
            }
        };

        let mut text = format!("#:schema ./{SCHEMA_FILE}\nname = {}\n", quoted(name));
        for (key, file) in &self.files {
            text += &format!("{key} = {}\n", named(file)?);
        }
        if !self.symbols.is_empty() {
            let names: Vec<_> = self.symbols.iter().map(named).collect::<Result<_, _>>()?;
            text += &format!("symbols = [{}]\n", names.join(", "));
        }
        text.extend(self.clock_seconds.map(|seconds| format!("clock = {seconds}\n")));
        text.extend(self.ram_seed.map(|seed| format!("ram_seed = {seed}\n")));
        text += &format!("models = [\"{model}\"]\n\nsteps = [\n{steps}]\n");

        for done in moves {
            if let Move::Screenshot { name, png } = done {
                write(&golden_path(&path, name, model), png)?;
            }
        }
        write(&folder.join(SCHEMA_FILE), schema().as_bytes())?;
        write(&path, text.as_bytes()).map(|()| path)
    }
}

/// A link's own name is kept, since a build may point it elsewhere.
fn relative(file: &Path, folder: &Path) -> String {
    let real = |folder: &Path| {
        Path::new(".").join(folder).canonicalize().unwrap_or_else(|_| folder.into())
    };
    let file = real(file.parent().unwrap_or(file)).join(file.file_name().unwrap_or_default());
    with_slashes(&pathdiff::diff_paths(&file, real(folder)).unwrap_or(file))
}

/// A move as the inline tables of `steps`.
pub fn steps(done: &Move) -> Vec<String> {
    let one = |keys: String| vec![format!("{{ {keys} }}")];
    match done {
        Move::Play { inputs } => {
            let line = |inputs: &[Input]| {
                inputs.iter().map(Input::to_string).collect::<Vec<_>>().join(" ")
            };
            let play = |inputs| one(format!("play = \"{}\"", line(inputs)));
            inputs.chunks(INPUTS_A_LINE).flat_map(play).collect()
        }
        Move::Wait { condition, took } => {
            let hold = if took.buttons.is_empty() {
                String::new()
            } else {
                format!(", hold = \"{}\"", took.buttons)
            };
            // Twice what it took, in whole seconds, leaves room for a later build.
            let within = (2 * took.frames + 60).next_multiple_of(60);
            one(format!("wait = {}{hold}, within = {within}", quoted(condition)))
        }
        Move::Expect { variable, value } => {
            let is_bare = variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let key = if is_bare { variable.clone() } else { quoted(variable) };
            one(format!("expect = {{ {key} = {} }}", literal(value)))
        }
        Move::Screenshot { name, .. } => one(format!("screenshot = {}", quoted(name))),
        Move::Mark { label } => one(format!("mark = {}", quoted(label))),
    }
}

/// Before its first scene, a game's `scene` is null here and empty text in a scenario.
fn literal(value: &Json) -> String {
    toml::Value::try_from(value).map_or_else(|_| quoted(""), |value| value.to_string())
}
