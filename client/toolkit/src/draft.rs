//! Writing scenario files, which `docs/scenarios.md` describes.

use std::{
    collections::HashSet,
    ffi::OsStr,
    fs,
    path::{MAIN_SEPARATOR, Path, PathBuf},
};

use framestep_client::{Error, Result, SymbolFile, write_atomically};
use framestep_types::{Input, Model};

/// Of the folder beside a scenario that holds its copies.
pub const COPIES_EXTENSION: &str = "files";
const INPUTS_A_LINE: usize = 8;
const MAX_SLUG_CHARS: usize = 56;

/// A file that a scenario names.
#[derive(Clone)]
pub enum Attachment {
    Existing(PathBuf),
    /// One that is written into a folder beside the scenario, under this name.
    Copy(String, Vec<u8>),
}

/// A scenario that is yet to be written.
#[derive(Clone, Default)]
pub struct Draft {
    /// The file's first lines, each beginning with `#`.
    pub comment: String,
    /// By key: `rom`, `setup`, `save`, `state` or `source`.
    pub files: Vec<(&'static str, Attachment)>,
    pub symbols: Vec<Attachment>,
    pub clock_seconds: Option<u64>,
    pub ram_seed: Option<u64>,
    /// Inline tables, as [`play`] makes them.
    pub steps: Vec<String>,
    /// The budget for dropped frames.
    pub dropped_frames: Option<u64>,
}

impl Draft {
    /// Writes it at `path`, with its copies beside it.
    pub fn write(&self, path: &Path, name: &str, model: Model) -> Result<()> {
        let folder = path.with_file_name("");
        fs::create_dir_all(&folder).map_err(|error| Error::file(&folder, &error))?;
        let stem = path.file_prefix().unwrap_or_default().to_string_lossy();
        let named = |attachment: &Attachment| match attachment {
            Attachment::Existing(file) => Ok(quoted(&relative(file, &folder))),
            Attachment::Copy(name, bytes) => {
                let copy = format!("{stem}.{COPIES_EXTENSION}/{name}");
                write_atomically(folder.join(&copy), bytes).map(|()| quoted(&copy))
            }
        };

        let mut text = format!("{}name = {}\n", self.comment, quoted(name));
        for (key, file) in &self.files {
            text += &format!("{key} = {}\n", named(file)?);
        }
        if !self.symbols.is_empty() {
            let names: Vec<_> = self.symbols.iter().map(named).collect::<Result<_>>()?;
            text += &format!("symbols = [{}]\n", names.join(", "));
        }
        text.extend(self.clock_seconds.map(|seconds| format!("clock = {seconds}\n")));
        text.extend(self.ram_seed.map(|seed| format!("ram_seed = {seed}\n")));
        let steps: String = self.steps.iter().map(|step| format!("  {step},\n")).collect();
        text += &format!("models = [\"{model}\"]\n\nsteps = [\n{steps}]\n");
        text.extend(
            self.dropped_frames.map(|most| format!("\n[budget]\ndropped_frames = {most}\n")),
        );
        write_atomically(path, text.as_bytes())
    }
}

/// Inputs as the `play` steps of a scenario.
pub fn play(inputs: &[Input]) -> Vec<String> {
    let step = |inputs| format!("{{ play = \"{}\" }}", crate::text::inputs(inputs));
    inputs.chunks(INPUTS_A_LINE).map(step).collect()
}

/// An archive says what its files were called, so those names are made harmless and distinct.
pub fn copies(files: &[SymbolFile]) -> Vec<Attachment> {
    let mut taken = HashSet::new();
    let copy = |(index, file): (usize, &SymbolFile)| {
        let part = |part: Option<&OsStr>| slug(&part.unwrap_or_default().to_string_lossy());
        let path = Path::new(file.name());
        let name = format!("{}.{}", part(path.file_stem()), part(path.extension()));
        let is_usable = !name.starts_with('.')
            && !name.ends_with(".gb")
            && !name.starts_with("start.")
            && taken.insert(name.clone());
        let name = if is_usable { name } else { format!("{index}_{name}") };
        Attachment::Copy(name, file.bytes().to_vec())
    };
    files.iter().enumerate().map(copy).collect()
}

pub fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// Text as part of a file name that every system takes.
pub fn slug(text: &str) -> String {
    let words =
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(MAX_SLUG_CHARS).collect()
}

/// A path as scenario files and CI services want it, on every system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// A link's own name is kept, since a build may point it elsewhere.
fn relative(file: &Path, folder: &Path) -> String {
    let real = |path: &Path| Path::new(".").join(path).canonicalize().unwrap_or(path.into());
    let file = match file.parent().zip(file.file_name()) {
        Some((parent, name)) => real(parent).join(name),
        None => real(file),
    };
    with_slashes(&pathdiff::diff_paths(&file, real(folder)).unwrap_or(file))
}
