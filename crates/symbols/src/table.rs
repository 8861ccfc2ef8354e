//! Every name that a game's files give, merged.

use std::sync::Arc;

use framestep_types::Location;

use crate::{
    CharMap, FileSummary, Format, Memory, NameError, SourceLine, SymbolError, SymbolFile, Variable,
    formats::{self, Contents, Label, constant, labels_named},
    gb_studio::GbStudio,
    lines::Lines,
    memory::{area_start, offset},
    numbers::integer,
    studio::{Overlay, Stage},
};

/// Larger arrays and structs would drown a listing; they can still be asked for by name.
const MAX_LISTED_VALUES: usize = 64;

/// The names of one build of a game. The default knows the hardware registers only. Clones
/// share the tables.
#[derive(Debug, Clone, Default)]
pub struct Symbols {
    files: Vec<FileSummary>,
    /// Sorted by name, then location.
    pub(crate) labels: Arc<Vec<Label>>,
    /// The best label of each place, as indexes into `labels`, sorted by location.
    pub(crate) places: Arc<Vec<usize>>,
    /// The same as analysis version 1 had them, with the labels that name nothing.
    places_in_analysis_1: Arc<Vec<usize>>,
    pub(crate) lines: Arc<Lines>,
    /// Sorted.
    pub(crate) constants: Arc<Vec<(String, i64)>>,
    /// GB Studio's variable names with their indexes, sorted by index.
    pub(crate) globals: Arc<Vec<(String, u16)>>,
    pub(crate) gb_studio: Option<GbStudio>,
    charmap: Arc<CharMap>,
    pub(crate) follows_analysis_1: bool,
}

impl Symbols {
    /// Reads the files, telling their formats by content. What they say is the same in any order.
    pub fn parse(files: &[SymbolFile]) -> Result<Self, SymbolError> {
        let mut all = Contents::default();
        let mut summaries: Vec<_> =
            files.iter().map(|file| formats::read(file, &mut all)).collect::<Result<_, _>>()?;
        if summaries.iter().any(|file| file.format == Format::Noi) {
            for file in &mut summaries {
                file.warnings.retain(|warning| warning != formats::CUT_NAMES_WARNING);
            }
        }
        all.constants.sort();
        all.constants.dedup();
        all.globals.sort_by(|a, b| (a.1, &a.0).cmp(&(b.1, &b.0)));
        all.globals.dedup();
        all.scene_titles.sort();
        all.labels = merge(all.labels);
        let in_code = all.labels.iter().filter(|label| !label.is_mapper_port());
        Ok(Self {
            files: summaries,
            places: best_of_each_place(&all.labels, |label| !label.names_nothing()).into(),
            places_in_analysis_1: best_of_each_place(&all.labels, |_| true).into(),
            gb_studio: GbStudio::recognise(&all),
            lines: Lines::new(all.lines, in_code.map(|label| label.location)).into(),
            labels: all.labels.into(),
            constants: all.constants.into(),
            globals: all.globals.into(),
            charmap: all.charmap.into(),
            follows_analysis_1: false,
        })
    }

    /// The same names, read as that analysis version did, so that its recordings replay to the same
    /// events. `None` if they are read so already. In version 1 a text's line breaks and tabs are
    /// U+FFFD, and GB Studio 4.2.0-beta1's positions are doubled.
    pub fn in_analysis(&self, version: u32) -> Option<Self> {
        let follows_analysis_1 = version == 1;
        (follows_analysis_1 != self.follows_analysis_1)
            .then(|| Self { follows_analysis_1, ..self.clone() })
    }

    pub fn files(&self) -> &[FileSummary] {
        &self.files
    }

    /// Whether no file gave any address.
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    /// The nearest name at or before a location: `Player.update`, `main+$1F`.
    pub fn describe(&self, location: Location) -> Option<String> {
        self.nearest_label(location).map(|place| place.to_string())
    }

    /// The function that holds a location: its nearest label, less any `.local` part.
    pub fn function_at(&self, location: Location) -> Option<&str> {
        self.nearest_label(location).map(|place| place.function())
    }

    /// The line of C that holds a location, or of assembly built with `sdasgb -y`. Code that the
    /// compiler inlined has no records, and counts as part of the line before it.
    pub fn line_at(&self, at: Location) -> Option<SourceLine<'_>> {
        self.lines.line_at(at)
    }

    /// Each place where the code of a line starts. Several lines may share one.
    pub fn line_starts(&self) -> impl Iterator<Item = (Location, SourceLine<'_>)> {
        self.lines.starts()
    }

    pub(crate) fn label_before(&self, location: Location) -> Option<&Label> {
        let location = crate::canonical(location);
        let places =
            if self.follows_analysis_1 { &self.places_in_analysis_1 } else { &self.places };
        let after = places.partition_point(|&i| self.labels[i].location <= location);
        let label = &self.labels[places[after.checked_sub(1)?]];
        let area = |at: Location| (at.bank, area_start(at.address));
        (area(label.location) == area(location)).then_some(label)
    }

    /// Where a label or a written address is, for watching code. It may have a distance, as
    /// [`describe`](Self::describe) writes one: `main+$1F`, `Label-3`. It may also be a source
    /// line: `player.c:42`.
    pub fn location(&self, name: &str) -> Result<Location, NameError> {
        if let Some((file, line)) = name.trim().rsplit_once(':')
            && file.contains('.')
            && let Ok(line) = line.parse()
        {
            return self.lines.location(file, line);
        }
        let place = |name| Ok(self.variable(name)?.in_memory()?.location);
        let whole = place(name);
        let (Err(_), Some(sign)) = (&whole, name.rfind(['+', '-'])) else { return whole };
        let (label, distance) = name.split_at(sign);
        let Some(bytes) = integer(distance[1..].trim()) else { return whole };
        let bytes = if distance.starts_with('-') { -bytes } else { bytes };
        let start = place(label)?;
        if !(0..=0xFFFF).contains(&bytes.saturating_add(start.address.into())) {
            return Err(NameError::new(format!("{name} lies outside memory")));
        }
        Ok(offset(start, usize::from(bytes as u16)))
    }

    /// What to show when no names were asked for: GB Studio's variables in order, or else what
    /// the symbols place in RAM, those with a known type first.
    pub fn default_variables(&self, count: usize) -> Vec<Variable> {
        if let Some(engine) = &self.gb_studio {
            return engine.first_variables(&self.globals, count);
        }
        let in_ram = |label: &&Label| {
            matches!(label.location.address, 0xC000..0xE000 | 0xFF80..=0xFFFE)
                && !label.name.contains('.')
                && !label.name.starts_with("__")
                && label.layout.as_ref().is_none_or(|layout| layout.values() <= MAX_LISTED_VALUES)
        };
        let mut labels: Vec<_> =
            self.places.iter().map(|&i| &self.labels[i]).filter(in_ram).collect();
        labels.sort_by_key(|label| (label.layout.is_none(), label.location.address >= 0xFF80));
        let variable = |label: &Label| {
            Variable::new(self.spelling(label), label.location, label.layout.clone())
        };
        labels.into_iter().take(count).map(variable).collect()
    }

    pub fn is_gb_studio(&self) -> bool {
        self.gb_studio.is_some()
    }

    /// GB Studio's dialogue and menus.
    pub fn overlay(&self) -> Option<&Arc<Overlay>> {
        self.gb_studio.as_ref()?.overlay.as_ref()
    }

    /// GB Studio's actors, triggers and collisions.
    pub fn stage(&self) -> Option<&Stage> {
        self.gb_studio.as_ref()?.stage.as_deref()
    }

    pub fn charmap(&self) -> &CharMap {
        &self.charmap
    }

    /// GB Studio's current scene, by its symbol without the leading `_`.
    pub fn scene(&self, memory: &impl Memory) -> Option<&str> {
        self.gb_studio.as_ref()?.scenes.current(memory).map(|name| &**name)
    }

    /// The name that a scene has in the editor, when its `.gbsres` file was given.
    pub fn scene_title(&self, scene: &str) -> Option<&str> {
        self.gb_studio.as_ref()?.scenes.title(scene)
    }

    /// The symbols of all of GB Studio's scenes.
    pub fn scenes(&self) -> impl Iterator<Item = &str> {
        self.gb_studio.iter().flat_map(|engine| engine.scenes.names.values()).map(|name| &**name)
    }

    /// The symbols of all of GB Studio's scripts, in order, each with where it starts.
    pub fn scripts(&self) -> impl Iterator<Item = (&str, Location)> {
        let scripts = self.gb_studio.iter().flat_map(|engine| engine.scripts.starts.iter());
        scripts.map(|(name, at)| (name.as_str(), *at))
    }

    /// The addresses of the routine that reads GB Studio's scripts. Empty in any other game.
    pub fn script_engine(&self) -> std::ops::Range<u16> {
        self.gb_studio.as_ref().map_or(0..0, |engine| engine.scripts.engine.clone())
    }

    /// How many of GB Studio's scripts are running.
    pub fn running_scripts(&self, memory: &impl Memory) -> Option<u32> {
        self.gb_studio.as_ref()?.running_scripts(memory)
    }

    /// How many of GB Studio's actors are active, the player included.
    pub fn active_actors(&self, memory: &impl Memory) -> Option<u32> {
        self.gb_studio.as_ref()?.active_actors(memory)
    }

    /// A warning when the game uses a variable beyond those that its globals file lists.
    pub fn stale_globals_warning(&self, memory: &impl Memory) -> Option<String> {
        self.gb_studio.as_ref()?.stale_globals_warning(memory)
    }

    pub(crate) fn labels_named(&self, name: &str) -> &[Label] {
        labels_named(&self.labels, name)
    }

    pub(crate) fn constant(&self, name: &str) -> Option<i64> {
        constant(&self.constants, name)
    }

    /// A C name loses the compiler's underscore, unless that would make it another symbol.
    pub(crate) fn spelling<'a>(&self, label: &'a Label) -> &'a str {
        let bare = label.name.strip_prefix('_').filter(|_| label.from_c);
        bare.filter(|bare| self.labels_named(bare).is_empty()).unwrap_or(&label.name)
    }
}

/// One label for each name and place, with its type if any file had one. A name that a tool may
/// have cut gives way to the whole one.
fn merge(mut labels: Vec<Label>) -> Vec<Label> {
    let key = |label: &Label| (label.layout.is_some(), !label.maybe_cut, label.from_c);
    // Descending, so that the whole and typed label comes first and is the one kept.
    labels.sort_by(|a, b| (b.location, &b.name, key(b)).cmp(&(a.location, &a.name, key(a))));
    labels.dedup_by(|label, kept| {
        label.location == kept.location
            && (label.name == kept.name || label.maybe_cut && kept.name.starts_with(&label.name))
    });
    labels.sort_by(|a, b| (&a.name, a.location).cmp(&(&b.name, b.location)));
    labels
}

fn best_of_each_place(labels: &[Label], counts: fn(&Label) -> bool) -> Vec<usize> {
    let mut places: Vec<_> =
        (0..labels.len()).filter(|&i| !labels[i].is_mapper_port() && counts(&labels[i])).collect();
    places.sort_by_key(|&i| {
        let Label { location, name, .. } = &labels[i];
        (*location, name.contains('.'), name.starts_with("__"), name.ends_with("End"))
    });
    places.dedup_by_key(|i| labels[*i].location);
    places
}
