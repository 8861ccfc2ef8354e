//! Writes scenario files, for `--init` and for what a person played.

use std::path::{Path, PathBuf};

use framestep_client::write_atomically;
use framestep_toolkit::draft::play;
pub use framestep_toolkit::draft::{Attachment, COPIES_EXTENSION, Draft, copies, quoted};
use framestep_types::Model;
use framestep_web::Move;
use serde_json::Value as Json;

use super::{
    model::{SCENARIO_SUFFIX, golden_path},
    read::tidy,
    schema, slug,
};

const SCHEMA_FILE: &str = "scenario.schema.json";

/// Writes a draft and then the moves, their goldens, and the schema for editors. It replaces no
/// scenario.
pub fn save(
    mut draft: Draft,
    folder: &Path,
    name: &str,
    model: Model,
    moves: &[Move],
) -> Result<PathBuf, String> {
    let stem = slug(name);
    let path = tidy(&folder.join(format!("{stem}{SCENARIO_SUFFIX}")));
    draft.steps.extend(moves.iter().flat_map(steps));
    draft.comment = format!("#:schema ./{SCHEMA_FILE}\n");
    if stem.is_empty() {
        return Err("the name needs a letter or a digit".into());
    } else if draft.steps.is_empty() {
        return Err("nothing has been played yet".into());
    } else if path.exists() {
        let path = path.display();
        return Err(format!("{path} exists already; choose another name, or delete it"));
    }
    let write = || {
        write_atomically(folder.join(SCHEMA_FILE), schema().as_bytes())?;
        for done in moves {
            if let Move::Screenshot { name, png } = done {
                write_atomically(golden_path(&path, name, model), png)?;
            }
        }
        draft.write(&path, name, model)
    };
    write().map_err(|error| error.to_string())?;
    Ok(path)
}

/// A move as the inline tables of `steps`.
pub fn steps(done: &Move) -> Vec<String> {
    let one = |keys: String| vec![format!("{{ {keys} }}")];
    match done {
        Move::Play { inputs } => play(inputs),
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
