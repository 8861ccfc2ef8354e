//! A game's source folder, which gives places their files and lines.

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
};

use framestep_client::{Error, Reason, Result, v1};
use framestep_symbols::LabelLines;
use walkdir::WalkDir;

use crate::files::{self, extension};

const ASSEMBLY: [&str; 7] = ["asm", "s", "inc", "z80", "sm83", "gbz80", "rgbasm"];
const C: [&str; 2] = ["c", "h"];
const MAX_ENTRIES: usize = 200_000;
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_ASSEMBLY_BYTES: usize = 256 << 20;

/// The default has no files, and leaves places as they are.
#[derive(Default)]
pub struct Sources {
    /// What the paths of `by_name` are relative to.
    base: PathBuf,
    /// By [`name_of`].
    by_name: HashMap<String, Vec<String>>,
    labels: LabelLines,
}

impl Sources {
    /// Its files are named by paths that begin with `folder`.
    pub fn read(folder: &Path) -> Result<Self> {
        Self::read_in(Path::new(""), folder)
    }

    /// The same, with the paths shown from `base` on. Links are not followed, and hidden files and
    /// folders are left out.
    pub fn read_in(base: &Path, folder: &Path) -> Result<Self> {
        let too_large = |what: String| {
            let cause = format!("it holds over {what}; name the folder of the game's own source");
            Error::in_file(Reason::LimitExceeded, folder, cause)
        };
        if !folder.metadata().map_err(|error| Error::file(folder, &error))?.is_dir() {
            return Err(Error::file(folder, &io::Error::other("it is not a folder")));
        }
        let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
        let shown =
            walk.filter_entry(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        let mut sources = Self { base: base.into(), ..Self::default() };
        let mut assembly_bytes = 0;
        for (index, entry) in shown.flatten().enumerate() {
            if index == MAX_ENTRIES {
                return Err(too_large(format!("{MAX_ENTRIES} files")));
            }
            let ending = extension(entry.path());
            let is_assembly = ASSEMBLY.contains(&&*ending);
            if !entry.file_type().is_file() || !(is_assembly || C.contains(&&*ending)) {
                continue;
            }
            let path = entry.path().strip_prefix(base).unwrap_or(entry.path());
            let path = path.strip_prefix(".").unwrap_or(path).to_string_lossy().into_owned();
            if is_assembly {
                let text = read_text(entry.path())?;
                assembly_bytes += text.len();
                if assembly_bytes > MAX_ASSEMBLY_BYTES {
                    return Err(too_large(format!("{MAX_ASSEMBLY_BYTES} bytes of assembly")));
                }
                sources.labels.add_file(&path, &text);
            }
            sources.by_name.entry(name_of(&path)).or_default().push(path);
        }
        Ok(sources)
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    /// Gives each place the path of its file, and one that has no line that of its label.
    pub fn locate(&self, found: &mut impl HasPlaces) {
        let mut paths = HashMap::new();
        found.each_place(&mut |place| {
            if !place.file.is_empty() {
                let key = (place.file.clone(), place.function.clone());
                if let Some(path) = *paths.entry(key).or_insert_with(|| self.path_of(place)) {
                    place.file = path.into();
                }
            } else if let Some(label) = self.labels.find(&place.symbol) {
                place.file = label.file.into();
                place.line = label.line;
            }
        });
    }

    /// The file that a place is in. A `.cdb` gives only its name, so of several with that name it
    /// is the one that has the place's function.
    pub fn path_of(&self, place: &v1::Place) -> Option<&str> {
        let named = self.by_name.get(&name_of(&place.file))?;
        if let Some(path) = named.iter().find(|path| named.len() == 1 || **path == place.file) {
            return Some(path);
        }
        let has_function = |path: &&String| {
            let text = read_text(&self.base.join(path)).unwrap_or_default();
            let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
            !place.function.is_empty() && words.any(|word| word == place.function)
        };
        match named.iter().filter(has_function).collect::<Vec<_>>()[..] {
            [path] => Some(path),
            _ => None,
        }
    }

    /// The whole path and the text of a file, by the path that [`Self::locate`] gave it.
    pub fn file(&self, path: &str) -> Option<(PathBuf, String)> {
        self.by_name.get(&name_of(path))?.iter().find(|known| *known == path)?;
        let whole = std::path::absolute(self.base.join(path)).ok()?;
        read_text(&whole).ok().map(|text| (whole, text))
    }

    /// The text of a place's line, without the space around it.
    pub fn line_of(&self, place: &v1::Place) -> Option<String> {
        let text = read_text(&self.base.join(self.path_of(place)?)).ok()?;
        let line = text.lines().nth((place.line as usize).checked_sub(1)?)?;
        Some(line.trim().replace('\t', " ")).filter(|line| !line.is_empty())
    }
}

/// A `.cdb` has `_` for most punctuation: `my-game.c` is `my_game.c`.
fn name_of(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    name.replace(|c: char| !c.is_alphanumeric(), "_")
}

fn read_text(path: &Path) -> Result<String> {
    files::read_text(path, "a source file", MAX_FILE_BYTES)
}

/// A message that names places in the game's code.
pub trait HasPlaces {
    fn each_place(&mut self, visit: &mut dyn FnMut(&mut v1::Place));
}

impl HasPlaces for v1::Place {
    fn each_place(&mut self, visit: &mut dyn FnMut(&mut v1::Place)) {
        visit(self);
    }
}

impl<T: HasPlaces> HasPlaces for Option<T> {
    fn each_place(&mut self, visit: &mut dyn FnMut(&mut v1::Place)) {
        self.iter_mut().for_each(|item| item.each_place(visit));
    }
}

impl<T: HasPlaces> HasPlaces for Vec<T> {
    fn each_place(&mut self, visit: &mut dyn FnMut(&mut v1::Place)) {
        self.iter_mut().for_each(|item| item.each_place(visit));
    }
}

macro_rules! has_places {
    ($($message:ident: $($field:ident),*;)*) => {$(
        impl HasPlaces for v1::$message {
            fn each_place(&mut self, _visit: &mut dyn FnMut(&mut v1::Place)) {
                $(self.$field.each_place(_visit);)*
            }
        }
    )*};
}

has_places! {
    Instruction: at;
    MemoryWrite: at, backtrace;
    Fault: at, backtrace, instructions, cause, cause_backtrace, last_write;
    Hit: at, backtrace, instructions;
    Discovery: fault, cause;
    Discoveries: faults, suspicions, slowdowns;
    ExplainResponse: faults;
    FindWritesResponse: writes;
    ListInstructionsResponse: instructions;
    DisassembleResponse: place, instructions;
    FindHitResponse: hit;
    DrawVideoResponse: ;
    CallRoutineResponse: faults;
    MeasureCoverageResponse: ;
    SearchMemoryResponse: ;
}
