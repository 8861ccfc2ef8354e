//! Reads scenario files, and finds every mistake that can be found without running them.

mod format;
mod game;
mod golden;
mod link;
mod source;
mod steps;

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use framestep_client::v1::{self, recording_options::LagRule};

use framestep_gameboy::{Boot, Machine};
use framestep_monitor::{MonitorConfig, Trigger, WatchSpec};
use framestep_session::{CommandError, Saved, State, freeze};
use framestep_toolkit::{game::read_state, sources::Sources};
use framestep_types::{Console, Model};
use toml::{Spanned, Value};

pub use format::schema;
pub use game::{Build, Games, files_under};
pub use golden::{check_goldens, read_golden};
pub use source::tidy;

use super::{
    Place, Problem,
    model::{Action, Budget, Game, Scenario, Start, Step, goldens_folder, stem},
    problem::Checked,
};
use format::File;
use source::Source;
use steps::StepReader;

/// The longest recording that a daemon makes by default: 100 hours.
const MAX_FRAMES: u64 = 21_600_000;
const MAX_SETUP_DEPTH: usize = 32;
const MAX_SHOWN: usize = 128;

#[derive(Default)]
pub struct Reader {
    /// Replaces the ROM and symbols of every scenario.
    pub build: Option<Build>,
    /// Replaces the source folder of every scenario.
    pub source_folder: Option<PathBuf>,
    pub games: Games,
    pub mistakes: Vec<Problem>,
    /// By identity; `None` for a file with mistakes.
    read: HashMap<PathBuf, Option<Arc<Scenario>>>,
    /// By folder; `None` for one that cannot be read.
    sources: HashMap<PathBuf, Option<Arc<Sources>>>,
    /// The files whose set-ups are being read.
    open: Vec<PathBuf>,
}

impl Reader {
    pub fn new(build: Option<Build>) -> Self {
        Self { build, ..Self::default() }
    }

    /// `None` after noting why not.
    pub fn scenario(&mut self, path: &Path, named_at: &Place) -> Option<Arc<Scenario>> {
        let identity = identity(path);
        if self.open.contains(&identity) {
            return self.note(Err(named_at.problem("these set-ups go round in a circle")));
        }
        if self.open.len() >= MAX_SETUP_DEPTH {
            return self.note(Err(named_at.problem(format!(
                "set-ups may follow each other {MAX_SETUP_DEPTH} deep at most"
            ))));
        }
        if !self.read.contains_key(&identity) {
            self.open.push(identity.clone());
            let known_mistakes = self.mistakes.len();
            let scenario =
                self.read_file(path, named_at).filter(|_| self.mistakes.len() == known_mistakes);
            self.open.pop();
            self.read.insert(identity.clone(), scenario.map(Arc::new));
        }
        self.read[&identity].clone()
    }

    pub fn has_read(&self, path: &Path) -> bool {
        self.read.contains_key(&identity(path))
    }

    fn note<T>(&mut self, checked: Checked<T>) -> Option<T> {
        checked.map_err(|mistake| self.mistakes.push(*mistake)).ok()
    }

    /// Notes each mistake, and gives the rest.
    fn note_all<T>(&mut self, checked: impl IntoIterator<Item = Checked<T>>) -> Vec<T> {
        checked.into_iter().filter_map(|each| self.note(each)).collect()
    }

    fn read_file(&mut self, path: &Path, named_at: &Place) -> Option<Scenario> {
        let source = self.note(Source::read(path, named_at))?;
        let file = self.note(source.parse())?;
        let setup = match &file.setup {
            Some(setup) => {
                self.note(check_nothing_beside_setup(&source, &file))?;
                Some(self.scenario(&source.resolve(setup.get_ref()), &source.place(setup))?)
            }
            None => None,
        };
        let game = match &setup {
            Some(setup) => Ok(setup.game.clone()),
            None => self.game(&source, &file),
        };
        let game = self.note(game)?;
        let sources = match (self.source_folder.clone(), &file.source) {
            (Some(folder), _) => self.sources(folder, &Place::default())?,
            (None, Some(folder)) => {
                self.sources(source.resolve(folder.get_ref()), &source.place(folder))?
            }
            (None, None) => setup.as_ref().map(|setup| setup.sources.clone()).unwrap_or_default(),
        };
        let link = match &setup {
            Some(setup) => Ok(setup.link.clone()),
            None => link::read(&mut self.games, &source, &file, &game),
        };
        let mut link = self.note(link)?;
        let second = link.as_ref().map(|link| &*link.game);
        let reader = StepReader { source: &source, game: &game };
        let start = match &setup {
            Some(setup) => Start::After(setup.clone()),
            None => self.note(start(&reader, &file, second))?,
        };
        if let (Some(save), None) = (&file.save, &file.clock) {
            let save = source.resolve(save.get_ref());
            self.games.warnings.extend(framestep_toolkit::rtc_file::warn_if_beside(&save, "clock"));
        }
        let models = self.note(models(&reader, &file, &start))?;
        let steps =
            self.note_all(file.steps.get_ref().iter().map(|step| reader.step(step, second)));
        self.note(check_steps(&source, &file, &steps));
        let budget = self.note(budget(&reader, &file, &models))?;

        let own = self.note_all(file.watches.iter().map(|written| watch(&reader, written)));
        let mut watches =
            setup.as_ref().map_or_else(|| game.default_watches(), |setup| setup.watches.clone());
        watches.retain(|inherited| own.iter().all(|watch| watch.name != inherited.name));
        watches.extend(own);
        if let Some(last) =
            file.watches.last().filter(|_| watches.len() > MonitorConfig::MAX_WATCHES)
        {
            let message = format!("there may be {} watches at most", MonitorConfig::MAX_WATCHES);
            self.mistakes.push(*source.problem(last, message));
        }
        let freeze = self.note_all(file.freeze.iter().map(|value| frozen(&reader, value)));
        let listen = file.listen.unwrap_or(setup.as_ref().is_some_and(|setup| setup.listen));
        let mut shown = self.note_all(file.show.iter().map(|name| known_name(&reader, name)));
        let named_on = |console| {
            steps.iter().filter(move |it| it.console == console).flat_map(named_variables)
        };
        shown.extend(named_on(Console::First));
        shown.extend(setup.map_or_else(|| game.default_variables(), |setup| setup.shown.clone()));
        if let Some(link) = &mut link {
            link.shown = first_few(named_on(Console::Second).chain(link.shown.drain(..)));
        }
        let shown = first_few(shown);

        let name = file.name.filter(|name| !name.trim().is_empty()).unwrap_or_else(|| stem(path));
        Some(Scenario {
            name,
            path: path.into(),
            identity: identity(path),
            models,
            game: game.clone(),
            link,
            sources,
            start,
            watches,
            listen,
            freeze,
            shown,
            steps,
            budget,
        })
    }

    fn sources(&mut self, folder: PathBuf, named_at: &Place) -> Option<Arc<Sources>> {
        // Tidying a path that names this folder leaves nothing of it.
        let folder = if folder.as_os_str().is_empty() { ".".into() } else { folder };
        if !self.sources.contains_key(&folder) {
            let read = self.note(Sources::read(&folder).map_err(|error| named_at.problem(error)));
            if read.as_ref().is_some_and(Sources::is_empty) {
                self.games
                    .warnings
                    .push(format!("{} holds no C or assembly source", folder.display()));
            }
            self.sources.insert(folder.clone(), read.map(Arc::new));
        }
        self.sources[&folder].clone()
    }

    fn game(&mut self, source: &Source, file: &File) -> Checked<Arc<Game>> {
        let rom = file.rom.as_ref().ok_or_else(|| {
            source.place_at(0).problem("a scenario needs `rom`, or a `setup` to start from")
        })?;
        let written = file.symbols.iter().flat_map(Spanned::get_ref);
        let named = written.map(|path| source.resolve(path.get_ref()));
        let patches = file.patches.iter().flat_map(Spanned::get_ref);
        let patches = patches.map(|path| source.resolve(path)).collect();
        let Some(other) = &self.build else {
            let build = Build { rom: source.resolve(rom.get_ref()), symbols: named.collect() };
            return self.games.load_patched(&build, patches).map_err(|error| match &file.symbols {
                Some(symbols) if error.in_symbols => source.problem(symbols, error.message),
                _ => source.problem(rom, error.message),
            });
        };
        let mut symbols = other.symbols.clone();
        symbols.extend(named.filter(|path| game::names_scenes(path)));
        self.games
            .load_patched(&Build { rom: other.rom.clone(), symbols }, patches)
            .map_err(|error| Place::default().problem(error.message))
    }
}

/// Each once, and as many as a trace shows.
fn first_few(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.into_iter().filter(|name| seen.insert(name.clone())).take(MAX_SHOWN).collect()
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn check_nothing_beside_setup(source: &Source, file: &File) -> Checked<()> {
    let texts = [&file.rom, &file.link, &file.save, &file.link_save, &file.state]
        .into_iter()
        .flatten()
        .map(Spanned::span);
    match texts
        .chain(file.symbols.iter().map(Spanned::span))
        .chain(file.clock.iter().map(Spanned::span))
        .chain(file.ram_seed.iter().map(Spanned::span))
        .chain(file.patches.iter().map(Spanned::span))
        .next()
    {
        Some(span) => Err(source
            .place_at(span.start)
            .problem("the set-up decides this; give it there, or leave `setup` out")),
        None => Ok(()),
    }
}

fn start(reader: &StepReader, file: &File, link: Option<&Game>) -> Checked<Start> {
    let StepReader { source, game } = reader;
    if let Some(path) = &file.state {
        if file.save.is_some() || file.link_save.is_some() || file.clock.is_some() {
            return Err(
                source.problem(path, "a state holds its own save and clock; leave those out")
            );
        }
        if let Some(seed) = &file.ram_seed {
            return Err(source.problem(seed, "a state holds its own RAM; leave `ram_seed` out"));
        }
        let bytes = read_state(&source.resolve(path.get_ref()), &game.rom);
        let saved = Saved::load_with(
            bytes.map_err(|error| source.problem(path, error))?,
            &game.cartridge,
            link.map(|it| &it.cartridge),
        );
        return Ok(Start::State(saved.map_err(|error| source.problem(path, error))?.file));
    }
    let clock_seconds = file.clock.as_ref().map(|clock| reader.seconds(clock)).transpose()?;
    let read_save = |path: &Spanned<String>| {
        game.read_save(&source.resolve(path.get_ref())).map_err(|error| source.problem(path, error))
    };
    let save = file.save.as_ref().map(read_save).transpose()?;
    let ram_seed = file.ram_seed.as_ref().map(|seed| *seed.get_ref());
    Ok(Start::PowerOn { save, clock_seconds, ram_seed })
}

fn frozen(StepReader { source, game }: &StepReader, value: &Spanned<String>) -> Checked<String> {
    let check = || -> Result<(), CommandError> {
        let boot = Boot::fresh(game.cartridge.info().default_model());
        let mut machine = Machine::new(game.cartridge.clone(), boot)?;
        Ok(machine.edit(&freeze(
            std::slice::from_ref(value.get_ref()),
            &game.symbols,
            &machine,
        )?)?)
    };
    check().map(|()| value.get_ref().clone()).map_err(|error| source.problem(value, error))
}

/// The model of the state, if that is where it all starts.
fn only_model(start: &Start) -> Option<Model> {
    match start {
        Start::PowerOn { .. } => None,
        Start::State(file) => Some(State::decode(file).ok()?.machine.model()),
        Start::After(setup) => only_model(&setup.start),
    }
}

fn models(
    StepReader { source, game }: &StepReader,
    file: &File,
    start: &Start,
) -> Checked<Vec<Model>> {
    let only = only_model(start);
    let Some(written) = &file.models else {
        return Ok(match start {
            Start::After(setup) => setup.models.clone(),
            _ => vec![only.unwrap_or(game.cartridge.info().default_model())],
        });
    };
    let mut models = Vec::new();
    for name in written.get_ref() {
        let model: Model = name.get_ref().parse().map_err(|error| source.problem(name, error))?;
        if let Some(only) = only.filter(|&only| only != model) {
            return Err(
                source.problem(name, format!("the state that this starts from is of a {only}"))
            );
        }
        models.extend((!models.contains(&model)).then_some(model));
    }
    if models.is_empty() {
        Err(source.problem(written, "name dmg, cgb or both"))
    } else {
        Ok(models)
    }
}

fn check_steps(source: &Source, file: &File, steps: &[Step]) -> Checked<()> {
    if file.steps.get_ref().is_empty() {
        return Err(source.problem(&file.steps, "a scenario needs at least one step"));
    }
    let (mut frames, mut screenshots) = (0, HashSet::new());
    for step in steps {
        frames += step.frames();
        if frames > MAX_FRAMES {
            return Err(step
                .place
                .problem(format!("a scenario may play {MAX_FRAMES} frames at most")));
        }
        if let Action::Screenshot(shot) = &step.action
            && !screenshots.insert(shot.name.to_lowercase())
        {
            return Err(step.place.problem("an earlier screenshot has this name"));
        }
    }
    Ok(())
}

fn known_name(reader: &StepReader, name: &Spanned<String>) -> Checked<String> {
    let StepReader { source, game } = reader;
    game.symbols.variable(name.get_ref()).map_err(|error| source.problem(name, error))?;
    Ok(name.get_ref().clone())
}

fn named_variables(step: &Step) -> Vec<String> {
    match &step.action {
        Action::Wait { condition, .. } | Action::Expect(condition) => {
            condition.variables().to_vec()
        }
        Action::ExpectValues(values) => values.iter().map(|(_, name, _)| name.clone()).collect(),
        Action::Poke(values) => values.iter().map(|(name, _)| name.clone()).collect(),
        _ => Vec::new(),
    }
}

fn watch(
    StepReader { source, game }: &StepReader,
    written: &Spanned<format::Watch>,
) -> Checked<v1::Watch> {
    let format::Watch { name, changes, reaches, capture } = written.get_ref();
    let (subject, trigger, wire) = match (changes, reaches) {
        (Some(it), None) => {
            (it, Trigger::Changes(it.clone()), v1::watch::Trigger::Changes(it.clone()))
        }
        (None, Some(it)) => {
            (it, Trigger::Reaches(it.clone()), v1::watch::Trigger::Reaches(it.clone()))
        }
        _ => return Err(source.problem(written, "a watch needs either `changes` or `reaches`")),
    };
    let name = name.as_ref().unwrap_or(subject);
    let spec = WatchSpec { name: name.clone(), trigger, capture: capture.clone() };
    let config = MonitorConfig { watches: vec![spec], playtest: None };
    framestep_monitor::Monitor::new(game.symbols.clone(), &config)
        .map_err(|error| source.problem(written, error))?;
    Ok(v1::Watch { name: name.clone(), trigger: Some(wire), capture: capture.clone() })
}

fn budget(reader: &StepReader, file: &File, models: &[Model]) -> Checked<Budget> {
    let source = reader.source;
    let place = file.budget.as_ref().map(|budget| source.place(budget));
    let place = place.unwrap_or_else(|| Place::whole(&source.path));
    let unstated = format::Budget::default();
    let written = file.budget.as_ref().map_or(&unstated, Spanned::get_ref);
    let limit = |most: &Option<Spanned<u32>>| {
        most.as_ref().map(|most| (source.place(most), u64::from(*most.get_ref())))
    };
    if let Some(section) = written.sections.first().filter(|_| written.dropped_frames.is_none()) {
        return Err(
            source.problem(section, "`sections` says where `dropped_frames` counts; give that too")
        );
    }
    let lag_rule = match (&written.frame_counter, &written.main_loop) {
        (Some(_), Some(second)) => {
            return Err(source.problem(second, "give `frame_counter` or `main_loop`, not both"));
        }
        (Some(name), None) => Some(LagRule::FrameCounter(known_name(reader, name)?)),
        (None, Some(name)) => Some(LagRule::MainLoop(known_name(reader, name)?)),
        (None, None) => None,
    };
    let baseline = match written
        .baseline
        .as_ref()
        .map(|baseline| (source.place(baseline), baseline.get_ref()))
    {
        None | Some((_, Value::Boolean(false))) => None,
        Some((place, Value::Boolean(true))) => {
            Some((place, goldens_folder(&source.path).join("baseline.{model}.fsrec")))
        }
        Some((place, Value::String(path))) if models.len() == 1 || path.contains("{model}") => {
            Some((place, source.resolve(path)))
        }
        Some((place, Value::String(_))) => {
            return Err(place.problem("each model needs its own baseline; put {model} in the path"));
        }
        Some((place, _)) => {
            return Err(place.problem("write true, or the path of a .fsrec archive"));
        }
    };
    Ok(Budget {
        runtime_errors: limit(&written.runtime_errors).unwrap_or_default(),
        runtime_warnings: limit(&written.runtime_warnings),
        dropped_frames: limit(&written.dropped_frames),
        sections: written
            .sections
            .iter()
            .map(|name| (source.place(name), name.get_ref().clone()))
            .collect(),
        place,
        baseline,
        lag_rule,
    })
}
