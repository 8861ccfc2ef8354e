//! An evaluation with its files read and its defaults filled in.

use std::{
    collections::{BTreeMap, HashSet},
    fmt,
    ops::Range,
    path::{Path, PathBuf},
    time::Duration,
};

use framestep_client::{Rom, SymbolFile, env, read_limited, v1};
use framestep_session::{State, TaskSpec};
use framestep_toolkit::{
    game::{PowerOn, patch, read_save, read_state, require_symbols_beside},
    rtc_file,
};
use framestep_types::{Buttons, ContentHash};
use serde_json::json;
use toml::Spanned;

use super::{Error, error::Result, file};
use crate::toml_file;

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_NAME_BYTES: usize = 64;
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(600);
const DEFAULT_INITIAL_FRAMES: u32 = 120;

pub struct Evaluation {
    pub name: String,
    /// How many runs at once, if the file says.
    pub parallel: Option<usize>,
    /// About a file that can be used, but may not rank as its author means.
    pub warnings: Vec<String>,
    /// The file's folder, in which agents run.
    pub(super) home: PathBuf,
    pub(super) idle_limit: Option<Duration>,
    pub(super) archive_rom: bool,
    pub(super) agents: Vec<Agent>,
    pub(super) tasks: Vec<Task>,
}

pub(super) struct Agent {
    pub name: String,
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
}

pub(super) struct Task {
    pub name: String,
    /// `FILE:LINE`, for messages.
    pub place: String,
    pub rules: v1::Task,
    /// A run that is not done ranks below every run that is.
    pub require_done: bool,
    pub buttons: Buttons,
    pub rom: Rom,
    /// With the ROM's patches.
    pub symbols: Vec<SymbolFile>,
    pub freeze: Vec<String>,
    pub time_limit: Duration,
    pub starts: Vec<Start>,
}

pub(super) struct Start {
    pub name: String,
    pub origin: Origin,
}

#[derive(Clone)]
pub(super) enum Origin {
    Boot(PowerOn),
    Checkpoint(Vec<u8>),
}

impl Task {
    /// As a journal holds it.
    pub fn spec(&self) -> TaskSpec {
        let given = |text: &String| Some(text.clone()).filter(|text| !text.trim().is_empty());
        TaskSpec {
            name: self.name.clone(),
            instructions: self.rules.instructions.clone(),
            allowed: self.buttons,
            frame_budget: Some(self.rules.frame_budget),
            score: given(&self.rules.score),
            reward: given(&self.rules.reward),
            done: given(&self.rules.done),
            allow_describe: self.rules.allow_describe,
        }
    }
}

impl Origin {
    /// The idle frames that are recorded before the task begins.
    pub fn initial_frames(&self) -> u64 {
        match self {
            Self::Boot(power_on) => power_on.initial_frames.map_or(0, u64::from),
            Self::Checkpoint(_) => 0,
        }
    }

    /// The frame at which the task begins.
    pub fn task_frame(&self) -> u64 {
        match self {
            Self::Boot(_) => self.initial_frames(),
            Self::Checkpoint(file) => State::decode(file).map_or(0, |state| state.frame),
        }
    }
}

/// One agent on one task from one start.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub(super) agent: &'a Agent,
    pub(super) task: &'a Task,
    pub(super) start: &'a Start,
}

impl fmt::Display for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {} from {}", self.agent.name, self.task.name, self.start.name)
    }
}

impl Run<'_> {
    /// Its folder within the output folder, which is also safe in a URL.
    pub(super) fn folder(&self) -> String {
        let Self { agent, task, start, .. } = self;
        format!("runs/{}/{}/{}", slug(&agent.name), slug(&task.name), slug(&start.name))
    }

    /// Changes when a result would no longer stand. Time limits, `require_done` and an agent's
    /// environment, which may hold a key that rotates, are left out.
    pub(super) fn fingerprint(&self) -> ContentHash {
        self.fingerprint_with(None)
    }

    /// Release 0.1.0 took an empty file for no save. Its runs stand once that file is left out.
    pub(super) fn has_fingerprint(&self, noted: ContentHash) -> bool {
        noted == self.fingerprint() || noted == self.fingerprint_with(Some(&[]))
    }

    fn fingerprint_with(&self, default_save: Option<&[u8]>) -> ContentHash {
        let Task { rules, buttons, rom, symbols, freeze, .. } = self.task;
        let origin = match &self.start.origin {
            Origin::Boot(PowerOn { model, initial_frames, save, clock_seconds, ram_seed }) => {
                let save = save.as_deref().or(default_save).map(ContentHash::of);
                // Runs with no seed keep the fingerprint that release 0.1.0 gave them.
                match ram_seed {
                    None => json!([model, initial_frames, save, clock_seconds]),
                    Some(seed) => json!([model, initial_frames, save, clock_seconds, seed]),
                }
            }
            Origin::Checkpoint(file) => json!(ContentHash::of(file)),
        };
        let symbols: Vec<_> = symbols.iter().map(SymbolFile::sha256).collect();
        let rules = json!([
            rules.instructions,
            buttons,
            rules.frame_budget,
            rules.score,
            rules.reward,
            rules.done
        ]);
        let settings = json!([self.agent.command, rules, rom.sha256(), symbols, origin]);
        let settings = if freeze.is_empty() { settings } else { json!([settings, freeze]) };
        ContentHash::of(settings.to_string().as_bytes())
    }
}

/// Names that differ only in case or punctuation still get folders of their own.
fn slug(name: &str) -> String {
    let plain = |letter: char| {
        if letter.is_ascii_alphanumeric() || letter == '_' {
            letter.to_ascii_lowercase()
        } else {
            '-'
        }
    };
    let slug: String = name.chars().map(plain).collect();
    if slug == name { slug } else { format!("{slug}.{:.8}", ContentHash::of(name.as_bytes())) }
}

/// The file being read, for paths and messages.
struct Source<'a> {
    path: &'a Path,
    home: PathBuf,
    text: &'a str,
}

impl Source<'_> {
    fn place(&self, span: Range<usize>) -> String {
        let line = self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
        format!("{}:{line}", self.path.display())
    }

    fn fault(&self, span: Range<usize>, cause: impl fmt::Display) -> Error {
        Error::Invalid(format!("{}: {cause}", self.place(span)))
    }

    fn read<T>(
        &self,
        path: &Spanned<PathBuf>,
        read: impl FnOnce(&Path) -> framestep_client::Result<T>,
    ) -> Result<T> {
        read(&self.home.join(path.get_ref())).map_err(|error| self.fault(path.span(), error))
    }

    fn check_names<'n>(
        &self,
        what: &str,
        names: impl Iterator<Item = &'n Spanned<String>>,
    ) -> Result<()> {
        let mut seen = HashSet::new();
        for spanned in names {
            let name = spanned.get_ref();
            if name.trim().is_empty()
                || name.len() > MAX_NAME_BYTES
                || name.contains(char::is_control)
            {
                let message = format!("a name is one line of 1 to {MAX_NAME_BYTES} bytes");
                return Err(self.fault(spanned.span(), message));
            }
            if !seen.insert(name) {
                return Err(
                    self.fault(spanned.span(), format!("there is another {what} named {name:?}"))
                );
            }
        }
        Ok(())
    }

    fn agent(&self, agent: &file::Agent) -> Result<Agent> {
        let is_ours = |key: &&String| {
            [env::TOKEN, env::OWNER, env::GRANT, env::ADDR]
                .iter()
                .any(|ours| key.eq_ignore_ascii_case(ours))
        };
        if let Some(key) = agent.env.keys().find(is_ours) {
            let message = format!("env may not set {key}: an agent gets a grant and nothing more");
            return Err(self.fault(agent.name.span(), message));
        }
        Ok(Agent {
            name: agent.name.get_ref().clone(),
            command: agent.command.0.clone(),
            env: agent.env.clone(),
        })
    }

    fn task(&self, task: &file::Task, file: &file::File) -> Result<Task> {
        let at = || task.name.span();
        let rom = task.rom.as_ref().or(file.rom.as_ref());
        let rom = rom.ok_or_else(|| {
            self.fault(at(), "this task has no rom; name one here or at the top of the file")
        })?;
        // The file's symbols belong to the file's ROM.
        let inherited = file.symbols.as_ref().filter(|_| task.rom.is_none());
        let read_named = |path| self.read(path, |path| SymbolFile::read(path));
        let mut symbols: Vec<_> = match task.symbols.as_ref().or(inherited) {
            Some(paths) => paths.iter().map(read_named).collect::<Result<_>>()?,
            None => self.read(rom, |rom| require_symbols_beside(rom, &mut Vec::new()))?,
        };
        let patches: Vec<_> = task.patches.iter().map(|path| self.home.join(path)).collect();
        let (rom, patches) = self.read(rom, |path| patch(Rom::read(path)?, &patches))?;
        symbols.extend(patches);
        if task.score.trim().is_empty() {
            let message =
                "this task's score is empty; write an expression, such as a variable's name";
            return Err(self.fault(at(), message));
        }
        let require_done = task.require_done.as_ref().filter(|required| *required.get_ref());
        if let Some(required) = require_done
            && task.done.as_ref().is_none_or(|done| done.trim().is_empty())
        {
            let message = r#"require_done needs a `done`, such as done = 'event("goal")'"#;
            return Err(self.fault(required.span(), message));
        }
        let written = if task.starts.is_empty() { &file.starts } else { &task.starts };
        self.check_names("start", written.iter().map(|start| &start.name))?;
        let mut starts =
            written.iter().map(|start| self.start(start, &rom)).collect::<Result<Vec<_>>>()?;
        if starts.is_empty() {
            let power_on =
                PowerOn { initial_frames: Some(DEFAULT_INITIAL_FRAMES), ..PowerOn::default() };
            starts.push(Start { name: "boot".into(), origin: Origin::Boot(power_on) });
        }
        let buttons = task.buttons.as_ref().map_or(Buttons::ALL, |list| list.0);
        let rules = v1::Task {
            name: task.name.get_ref().clone(),
            instructions: task.instructions.replace("\r\n", "\n").trim().into(),
            allowed_buttons: framestep_api::buttons_to_wire(buttons),
            frame_budget: task.budget.0,
            score: task.score.clone(),
            reward: task.reward.clone().unwrap_or_default(),
            done: task.done.clone().unwrap_or_default(),
            allow_describe: task.describe,
        };
        Ok(Task {
            name: rules.name.clone(),
            place: self.place(at()),
            rules,
            require_done: require_done.is_some(),
            buttons,
            rom,
            symbols,
            freeze: task.freeze.clone(),
            time_limit: task
                .time_limit
                .or(file.time_limit)
                .map_or(DEFAULT_TIME_LIMIT, |time| time.0),
            starts,
        })
    }

    fn warn_of_open_race(&self, task: &file::Task) -> Option<String> {
        let score: String = task.score.split_whitespace().collect();
        (score.contains("-frames()") && task.require_done.is_none()).then(|| {
            format!(
                "{}: this score falls with every frame, so an agent that leaves at once may win; \
                 set require_done = true, or false if that is meant",
                self.place(task.name.span())
            )
        })
    }

    fn warn_of_unused_clock(&self, start: &file::Start) -> Option<String> {
        let save = start.save.as_ref().filter(|_| start.rtc.is_none())?;
        rtc_file::warn_if_beside(&self.home.join(save.get_ref()), "rtc")
    }

    fn start(&self, start: &file::Start, rom: &Rom) -> Result<Start> {
        let file::Start { name, model, initial_frames, save, rtc, ram_seed, checkpoint } = start;
        let sets_power_on = model.is_some()
            || initial_frames.is_some()
            || save.is_some()
            || rtc.is_some()
            || ram_seed.is_some();
        let read_checkpoint = |path: &Path| read_state(path, rom);
        let read_save = |path: &Path| {
            read_save(path, "the save is empty; leave it out to start with blank RAM")
        };
        let origin = match checkpoint {
            Some(_) if sets_power_on => {
                let message = "a checkpoint is a whole start; leave out model, initial_frames, save, rtc and ram_seed";
                return Err(self.fault(name.span(), message));
            }
            Some(path) => Origin::Checkpoint(self.read(path, read_checkpoint)?),
            None => Origin::Boot(PowerOn {
                model: *model,
                initial_frames: Some(initial_frames.unwrap_or(DEFAULT_INITIAL_FRAMES)),
                save: save.as_ref().map(|path| self.read(path, read_save)).transpose()?,
                clock_seconds: rtc.map(|time| time.0.as_secs()),
                ram_seed: *ram_seed,
            }),
        };
        Ok(Start { name: name.get_ref().clone(), origin })
    }
}

impl Evaluation {
    /// Reads the file and every file that it names.
    pub fn read(path: &Path) -> Result<Self> {
        let whole = |cause: &str| Error::Invalid(format!("{}: {cause}", path.display()));
        let bytes = read_limited(path, "an evaluation file", MAX_FILE_BYTES)?;
        let text = std::str::from_utf8(&bytes)
            .map_err(|_| whole("this is not UTF-8 text; save it as UTF-8"))?;
        let home = std::path::absolute(path)
            .map_err(|error| whole(&error.to_string()))?
            .with_file_name("");
        let source = Source { path, home, text: text.trim_start_matches('\u{feff}') };
        let file: file::File = toml_file::parse(source.text)
            .map_err(|(offset, cause)| source.fault(offset..offset, cause))?;
        if file.agents.is_empty() || file.tasks.is_empty() {
            return Err(whole("an evaluation needs at least one [[agent]] and one [[task]]"));
        }
        let of_tasks = file.tasks.iter().map(|task| task.time_limit);
        let mut limits = of_tasks.chain([file.time_limit, file.idle_limit]).flatten();
        if limits.any(|time| time.0.is_zero()) {
            return Err(whole("time_limit and idle_limit must be longer than 0"));
        }
        source.check_names("agent", file.agents.iter().map(|agent| &agent.name))?;
        source.check_names("task", file.tasks.iter().map(|task| &task.name))?;
        let starts = file.starts.iter().chain(file.tasks.iter().flat_map(|task| &task.starts));
        let unused_clocks = starts.filter_map(|start| source.warn_of_unused_clock(start));
        let open_races = file.tasks.iter().filter_map(|task| source.warn_of_open_race(task));
        Ok(Self {
            name: file
                .name
                .clone()
                .unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into()),
            parallel: file.parallel.map(Into::into),
            warnings: open_races.chain(unused_clocks).collect(),
            idle_limit: file.idle_limit.map(|time| time.0),
            archive_rom: file.archive_rom.unwrap_or(true),
            agents: file.agents.iter().map(|agent| source.agent(agent)).collect::<Result<_>>()?,
            tasks: file.tasks.iter().map(|task| source.task(task, &file)).collect::<Result<_>>()?,
            home: source.home,
        })
    }

    /// By task, then start, then agent.
    pub fn runs(&self) -> Vec<Run<'_>> {
        let mut runs = Vec::new();
        for task in &self.tasks {
            for start in &task.starts {
                runs.extend(self.agents.iter().map(|agent| Run { agent, task, start }));
            }
        }
        runs
    }
}
