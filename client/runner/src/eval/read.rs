//! From the evaluation file to an [`Evaluation`], with each mistake reported at its line.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    ops::{Range, RangeInclusive},
    path::{Path, PathBuf},
    time::Duration,
};

use framestep_client::{Rom, SymbolFile, env, read_limited};
use framestep_demo::Build;
use framestep_session::TaskSpec;
use framestep_toolkit::{
    game::{patch, read_save, read_state, require_symbols_beside},
    rtc_file,
};
use framestep_types::{Buttons, ContentHash};
use toml::Spanned;

use super::{
    Error, Evaluation,
    error::Result,
    file, matches,
    plan::{Agent, Game},
    protocol::{MAX_SEEDS, Milestone, Origin, Protocol, Rules, Sees, Start},
    timeline::parse_milestone,
};
use crate::toml_file;

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_NAME_BYTES: usize = 64;
const MAX_MILESTONES: usize = 64;
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(600);
const DEFAULT_INITIAL_FRAMES: u32 = 120;

/// The part of an evaluation that one machine plays. What is left empty is played whole.
#[derive(Debug, Clone, Default)]
pub struct Share {
    pub agents: Vec<String>,
    pub tasks: Vec<String>,
    pub seeds: Option<RangeInclusive<u64>>,
}

/// The user's file, or a ready suite.
struct Source<'a> {
    name: String,
    /// Its paths start from here.
    home: PathBuf,
    text: &'a str,
    file: file::File,
    /// The game of a suite that needs no file.
    build: Option<Build>,
}

impl<'a> Source<'a> {
    fn parse(name: String, home: PathBuf, text: &'a str, build: Option<Build>) -> Result<Self> {
        let source = Self { name, home, text, file: file::File::default(), build };
        let file = toml_file::parse(text).map_err(|(at, cause)| source.fault(at..at, cause))?;
        Ok(Self { file, ..source })
    }

    fn place(&self, span: Range<usize>) -> String {
        let line = self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
        format!("{}:{line}", self.name)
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
        match (&agent.command, agent.baseline) {
            (Some(words), None) => {
                Ok(Agent::Program { command: words.0.clone(), env: agent.env.clone() })
            }
            (None, Some(baseline)) => Ok(Agent::Baseline(baseline)),
            _ => Err(self.fault(agent.name.span(), "an agent has either a command or a baseline")),
        }
    }

    fn rom_and_symbols(&self, task: &file::Task) -> Result<(Rom, Vec<SymbolFile>)> {
        if let Some(Build { name, rom, noi, cdb }) = self.build {
            let file = |(ending, bytes)| SymbolFile::new(format!("{name}.{ending}"), bytes);
            return Ok((Rom::new(rom.to_vec())?, [("noi", noi), ("cdb", cdb)].map(file).into()));
        }
        let path = task.rom.as_ref().or(self.file.rom.as_ref()).ok_or_else(|| {
            self.fault(
                task.name.span(),
                "this task has no rom; name one here or at the top of the file",
            )
        })?;
        // The file's symbols belong to the file's ROM.
        let inherited = self.file.symbols.as_ref().filter(|_| task.rom.is_none());
        let read_named = |path| self.read(path, |path| SymbolFile::read(path));
        let mut symbols: Vec<_> = match task.symbols.as_ref().or(inherited) {
            Some(paths) => paths.iter().map(read_named).collect::<Result<_>>()?,
            None => self.read(path, |rom| require_symbols_beside(rom, &mut Vec::new()))?,
        };
        let rom = self.read(path, |path| Rom::read(path))?;
        if let Some(wanted) = task.sha256.filter(|&wanted| wanted != rom.sha256()) {
            let (file, found) = (self.home.join(path.get_ref()), rom.sha256());
            let message = format!(
                "{} has the SHA-256 {found:.12}, and the task is for {wanted:.12}; is it another version?",
                file.display()
            );
            return Err(self.fault(path.span(), message));
        }
        let patches: Vec<_> = task.patches.iter().map(|path| self.home.join(path)).collect();
        let (rom, patches) = self.read(path, |_| patch(rom, &patches))?;
        symbols.extend(patches);
        Ok((rom, symbols))
    }

    /// The command that fetches the task's ROM, if that is missing and has an address.
    fn fetch_command(&self, task: &file::Task) -> Option<String> {
        let path = self.home.join(task.rom.as_ref()?.get_ref());
        let url = task.url.as_ref().filter(|_| !path.exists())?;
        shlex::try_join(["curl", "-fL", "--create-dirs", "-o", path.to_str()?, "--url", url]).ok()
    }

    fn task(&self, task: &file::Task, top: &file::File) -> Result<(Rules, Game)> {
        let at = || task.name.span();
        let (rom, symbols) = self.rom_and_symbols(task)?;
        let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        if task.score.trim().is_empty() {
            let message =
                "this task's score is empty; write an expression, such as a variable's name";
            return Err(self.fault(at(), message));
        }
        let require_done = task.require_done.as_ref().filter(|required| *required.get_ref());
        if let Some(required) = require_done.filter(|_| given(&task.done).is_none()) {
            let message = r#"require_done needs a `done`, such as done = 'event("goal")'"#;
            return Err(self.fault(required.span(), message));
        }
        if task.range.is_some_and(|[low, high]| !(low < high && (high - low).is_finite())) {
            return Err(
                self.fault(at(), "a range is a low score and a higher one, such as [0, 500]")
            );
        }
        let sees = match (task.sees, task.describe) {
            (Some(sees), None) => sees,
            (None, Some(true)) => Sees::Description,
            (None, _) => Sees::Pixels,
            _ => return Err(self.fault(at(), "`sees` says what `describe` does; leave that out")),
        };

        let mut game = Game { place: self.place(at()), rom, symbols, files: HashMap::new() };
        let written = if task.starts.is_empty() { &self.file.starts } else { &task.starts };
        self.check_names("start", written.iter().map(|start| &start.name))?;
        let boot = [file::Start::named("boot")];
        let written = if written.is_empty() { &boot[..] } else { written };
        let starts = written.iter().map(|start| self.start(start, top, &mut game));
        let starts = starts.collect::<Result<_>>()?;
        let time_limit = task.time_limit.or(top.time_limit);
        let mut rules = Rules {
            partner: None,
            task: TaskSpec {
                silence: None,
                name: task.name.get_ref().clone(),
                instructions: task.instructions.replace("\r\n", "\n").trim().into(),
                allowed: task.buttons.as_ref().map_or(Buttons::ALL, |list| list.0),
                frame_budget: Some(task.budget.0),
                score: Some(task.score.clone()),
                reward: given(&task.reward),
                done: given(&task.done),
                allow_describe: sees != Sees::Pixels,
            },
            rom: game.rom.sha256(),
            symbols: game.symbols.iter().map(SymbolFile::sha256).collect(),
            freeze: task.freeze.clone(),
            sees,
            time_limit_seconds: time_limit.map_or(DEFAULT_TIME_LIMIT, |time| time.0).as_secs_f64(),
            require_done: require_done.is_some(),
            range: task.range,
            milestones: self.milestones(task, &game)?,
            starts,
        };
        matches::read(task, top, &mut rules).map_err(|cause| self.fault(at(), cause))?;
        Ok((rules, game))
    }

    fn milestones(&self, task: &file::Task, game: &Game) -> Result<Vec<Milestone>> {
        let Some(first) = task.milestones.first() else { return Ok(Vec::new()) };
        if task.milestones.len() > MAX_MILESTONES {
            let message = format!("a task has at most {MAX_MILESTONES} milestones");
            return Err(self.fault(first.name.span(), message));
        }
        self.check_names("milestone", task.milestones.iter().map(|it| &it.name))?;
        let symbols = SymbolFile::parse_all(&game.symbols);
        let symbols = symbols.map_err(|error| self.fault(task.name.span(), error))?;
        let read = |file::Milestone { name, when }: &file::Milestone| {
            let milestone = Milestone { name: name.get_ref().clone(), when: when.clone() };
            parse_milestone(&milestone, &symbols)
                .map_err(|cause| self.fault(name.span(), cause))?;
            Ok(milestone)
        };
        task.milestones.iter().map(read).collect()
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

    fn start(&self, start: &file::Start, top: &file::File, game: &mut Game) -> Result<Start> {
        let &file::Start { model, initial_frames, rtc, ram_seed, random_ram, .. } = start;
        let fault = |message| Err(self.fault(start.name.span(), message));
        let sets_power_on = model.is_some()
            || initial_frames.is_some()
            || start.save.is_some()
            || rtc.is_some()
            || ram_seed.is_some()
            || random_ram;
        let mut keep = |file: Vec<u8>| {
            let hash = ContentHash::of(&file);
            game.files.insert(hash, file);
            hash
        };
        let read_save = |path: &Path| {
            read_save(path, "the save is empty; leave it out to start with blank RAM")
        };
        let origin = match &start.checkpoint {
            Some(_) if sets_power_on => {
                return fault(
                    "a checkpoint is a whole start; leave out model, initial_frames, save, rtc, ram_seed and random_ram",
                );
            }
            Some(path) => {
                Origin::Checkpoint(keep(self.read(path, |it| read_state(it, &game.rom))?))
            }
            None if random_ram && (ram_seed.is_some() || top.seeds.is_none()) => {
                return fault(
                    "random_ram fills RAM from each run's seed; set `seeds`, and no ram_seed",
                );
            }
            None => Origin::PowerOn {
                model,
                initial_frames: initial_frames.unwrap_or(DEFAULT_INITIAL_FRAMES),
                save: start.save.as_ref().map(|it| self.read(it, read_save)).transpose()?.map(keep),
                clock_seconds: rtc.map(|time| time.0.as_secs()),
                ram_seed,
                random_ram,
            },
        };
        Ok(Start {
            name: start.name.get_ref().clone(),
            origin,
            inputs: start.inputs.0.clone(),
            partner_inputs: start.partner_inputs.0.clone(),
        })
    }

    fn whole(&self, cause: impl fmt::Display) -> Error {
        Error::Invalid(format!("{}: {cause}", self.name))
    }

    fn suite(&self) -> Result<Option<Source<'static>>> {
        let Some(suite) = self.file.suite else {
            let stray =
                self.file.games.as_ref().map(|_| self.whole("`games` is the folder of a `suite`"));
            return stray.map_or(Ok(None), Err);
        };
        let (name, text, build) = match suite {
            file::Suite::Demo => {
                ("demo", include_str!("../../suites/demo.toml"), Some(framestep_demo::HEALTHY))
            }
            file::Suite::Duel => {
                ("duel", include_str!("../../suites/duel.toml"), Some(framestep_demo::DUEL))
            }
            file::Suite::Homebrew => ("homebrew", include_str!("../../suites/homebrew.toml"), None),
        };
        let home = self.home.join(self.file.games.as_deref().unwrap_or("games".as_ref()));
        Source::parse(format!("the suite {name}"), home, text, build).map(Some)
    }

    fn seeds(&self, share: &Share) -> Result<Vec<u32>> {
        let count = self.file.seeds.as_ref().map_or(0, |seeds| *seeds.get_ref());
        if let Some(seeds) = self.file.seeds.as_ref().filter(|_| !(1..=MAX_SEEDS).contains(&count))
        {
            return Err(
                self.fault(seeds.span(), format!("seeds is a count, from 1 to {MAX_SEEDS}"))
            );
        }
        let Some(wanted) = &share.seeds else { return Ok((1..=count).collect()) };
        let seeds: Vec<_> = (1..=count).filter(|&seed| wanted.contains(&seed.into())).collect();
        if seeds.is_empty() {
            return Err(self.whole(format!("none of those seeds is among the {count} that it has")));
        }
        Ok(seeds)
    }

    /// Those of `all` that are `wanted`, or all if none is.
    fn pick<T>(
        &self,
        what: &str,
        mut all: Vec<T>,
        wanted: &[String],
        name: impl Fn(&T) -> &String,
    ) -> Result<Vec<T>> {
        if let Some(unknown) = wanted.iter().find(|&it| !all.iter().any(|known| name(known) == it))
        {
            let known: Vec<_> = all.iter().map(name).collect();
            return Err(self.whole(format!("there is no {what} {unknown:?}; it has {known:?}")));
        }
        all.retain(|it| wanted.is_empty() || wanted.contains(name(it)));
        Ok(all)
    }
}

impl Evaluation {
    /// Reads the file and every file that it names.
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_share(path, &Share::default())
    }

    pub fn read_share(path: &Path, share: &Share) -> Result<Self> {
        let whole = |cause: &str| Error::Invalid(format!("{}: {cause}", path.display()));
        let bytes = read_limited(path, "an evaluation file", MAX_FILE_BYTES)?;
        let text = std::str::from_utf8(&bytes)
            .map_err(|_| whole("this is not UTF-8 text; save it as UTF-8"))?;
        let home = std::path::absolute(path)
            .map_err(|error| whole(&error.to_string()))?
            .with_file_name("");
        let text = text.trim_start_matches('\u{feff}');
        let source = &Source::parse(path.display().to_string(), home, text, None)?;
        let (file, suite) = (&source.file, source.suite()?);
        let sources = suite.iter().chain([source]);
        let tasks: Vec<_> =
            sources.flat_map(|from| from.file.tasks.iter().map(move |task| (from, task))).collect();
        if file.agents.is_empty() || tasks.is_empty() {
            return Err(whole(
                "an evaluation needs at least one [[agent]] and one [[task]], or a `suite` of tasks",
            ));
        }
        let of_tasks = file.tasks.iter().map(|task| task.time_limit);
        let mut limits = of_tasks.chain([file.time_limit, file.idle_limit]).flatten();
        if limits.any(|time| time.0.is_zero()) {
            return Err(whole("time_limit and idle_limit must be longer than 0"));
        }
        source.check_names("agent", file.agents.iter().map(|agent| &agent.name))?;
        source.check_names("task", tasks.iter().map(|(_, task)| &task.name))?;
        let starts = file.starts.iter().chain(file.tasks.iter().flat_map(|task| &task.starts));
        let unused_clocks = starts.filter_map(|start| source.warn_of_unused_clock(start));
        let open_races = file.tasks.iter().filter_map(|task| source.warn_of_open_race(task));

        let agents = file.agents.iter().collect();
        let agents = source.pick("agent", agents, &share.agents, |it| it.name.get_ref())?;
        let tasks = source.pick("task", tasks, &share.tasks, |(_, it)| it.name.get_ref())?;
        let fetches: Vec<_> =
            tasks.iter().filter_map(|(from, it)| from.fetch_command(it)).collect();
        if !fetches.is_empty() {
            let commands = fetches.join("\n");
            return Err(whole(&format!("some games are missing; fetch them with\n{commands}")));
        }
        let mut evaluation = Self {
            name: file
                .name
                .clone()
                .unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into()),
            parallel: file.parallel.map(Into::into),
            warnings: open_races.chain(unused_clocks).collect(),
            idle_limit: file.idle_limit.map(|time| time.0),
            archive_rom: file.archive_rom.unwrap_or(true),
            protocol: Protocol {
                agents: Vec::new(),
                seeds: source.seeds(share)?,
                tasks: Vec::new(),
            },
            agents: HashMap::new(),
            games: HashMap::new(),
            home: source.home.clone(),
        };
        for agent in agents {
            evaluation.protocol.agents.push(agent.name.get_ref().clone());
            evaluation.agents.insert(agent.name.get_ref().clone(), source.agent(agent)?);
        }
        for (from, task) in tasks {
            let (rules, game) = from.task(task, file)?;
            if rules.partner.is_some() && evaluation.agents.len() < 2 {
                return Err(from.fault(task.name.span(), "a linked task needs two agents or more"));
            }
            evaluation.games.insert(rules.name().into(), game);
            evaluation.protocol.tasks.push(rules);
        }
        Ok(evaluation)
    }
}
