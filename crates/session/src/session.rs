use std::sync::Arc;

use framestep_gameboy::{Boot, Machine, Rom, Startup};
use framestep_monitor::{ANALYSIS_VERSIONS, Crash, Evaluator, Monitor, MonitorConfig, WatchSpec};
use framestep_symbols::Symbols;
use framestep_types::Console;

use crate::{
    Action, CommandError, Digests, Entry, Paired, Sample, Saved, State, StateError, TaskProgress,
    TaskSpec, state::Context, task::Task,
};

/// A ROM and the names for what is in it.
#[derive(Clone)]
pub struct Game {
    pub rom: Arc<Rom>,
    pub symbols: Arc<Symbols>,
}

/// A machine between frames, with its last frame drawn, and what is watching it.
#[derive(Clone)]
pub struct Session {
    pub(crate) machine: Machine,
    pub(crate) frame: u64,
    pub(crate) digests: Digests,
    pub(crate) monitor: Monitor,
    pub(crate) task: Option<Task>,
    /// The task's, and during a step its condition's too.
    pub(crate) evaluators: Vec<Evaluator>,
    pub(crate) link: Option<Box<Link>>,
}

#[derive(Clone)]
pub(crate) struct Link {
    /// It has no link of its own.
    pub partner: Session,
    /// Which console the session that holds this is.
    pub console: Console,
}

impl Session {
    /// At the cartridge's entry point.
    pub fn boot(
        game: &Game,
        boot: Boot<'_>,
        watches: Vec<WatchSpec>,
    ) -> Result<Self, CommandError> {
        Self::boot_with(game, boot, Startup::default(), watches)
    }

    pub fn boot_with(
        game: &Game,
        boot: Boot<'_>,
        startup: Startup,
        watches: Vec<WatchSpec>,
    ) -> Result<Self, CommandError> {
        let machine = Machine::started(game.rom.clone(), boot, startup)?;
        let config = MonitorConfig { watches, playtest: None };
        Self::new(Digests::of(&machine), machine, 0, &game.symbols, config)
    }

    pub fn fork(
        saved: &Saved,
        symbols: &Arc<Symbols>,
        watches: Vec<WatchSpec>,
    ) -> Result<Self, CommandError> {
        if saved.is_linked() {
            return Err(CommandError::StateIsLinked);
        }
        Self::fork_console(saved, Console::First, symbols, watches)
    }

    /// One console of a state, to be [linked](Self::linked) with the other.
    pub fn fork_console(
        saved: &Saved,
        console: Console,
        symbols: &Arc<Symbols>,
        watches: Vec<WatchSpec>,
    ) -> Result<Self, CommandError> {
        let (machine, digests) = saved.console(console)?.clone();
        let config = MonitorConfig { watches, playtest: None };
        Self::new(digests, machine, saved.frame, symbols, config)
    }

    /// Goes on from [`Session::keyframe`] as if never interrupted.
    pub fn resume(game: &Game, state: &State) -> Result<Self, CommandError> {
        Self::resume_with(game, None, state)
    }

    /// A state of two linked consoles needs the second one's game too.
    pub fn resume_with(
        game: &Game,
        second_game: Option<&Game>,
        state: &State,
    ) -> Result<Self, CommandError> {
        let second = state.partner_with(second_game)?;
        let first = Self::resume_console(game, state)?;
        let Some((state, game)) = second else { return Ok(first) };
        first.linked(Self::resume_console(game, state)?)
    }

    fn resume_console(game: &Game, state: &State) -> Result<Self, CommandError> {
        let machine = state.machine(&game.rom)?;
        let config =
            state.context.as_ref().map(|context| context.config.clone()).unwrap_or_default();
        let mut session =
            Self::new(Digests::of(&machine), machine, state.frame, &game.symbols, config)?;
        let Some(context) = &state.context else { return Ok(session) };
        let malformed = |cause: String| CommandError::State(StateError::Malformed(cause));
        let restored = session.monitor.set_state(context.monitor.clone());
        restored.map_err(|error| malformed(error.to_string()))?;
        if let Some((spec, progress)) = &context.task {
            session.begin_task(spec.clone())?.progress = *progress;
        }
        if context.histories.len() != session.evaluators.len() {
            return Err(malformed("its task and histories do not match".into()));
        }
        for (evaluator, history) in session.evaluators.iter_mut().zip(&context.histories) {
            evaluator.set_state(history.clone()).map_err(|error| malformed(error.to_string()))?;
        }
        Ok(session)
    }

    fn new(
        digests: Digests,
        machine: Machine,
        frame: u64,
        symbols: &Arc<Symbols>,
        config: MonitorConfig,
    ) -> Result<Self, CommandError> {
        let monitor = Monitor::new(symbols.clone(), &config).map_err(CommandError::expression)?;
        Ok(Self {
            machine,
            frame,
            digests,
            monitor,
            task: None,
            evaluators: Vec::new(),
            link: None,
        })
    }

    /// Of the frame that it stands at.
    pub fn sample(&self) -> Sample {
        Sample { frame: self.frame, buttons: self.machine.buttons(), screen: self.digests.screen }
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    pub fn frame(&self) -> u64 {
        self.frame
    }

    pub fn digests(&self) -> &Digests {
        &self.digests
    }

    pub fn symbols(&self) -> &Arc<Symbols> {
        self.monitor.symbols()
    }

    pub fn watches(&self) -> &[WatchSpec] {
        &self.monitor.config().watches
    }

    pub fn task(&self) -> Option<(&TaskSpec, TaskProgress)> {
        self.task.as_ref().map(|task| (&*task.spec, task.progress))
    }

    /// The `rst $38` loop that the game has run into since it was last rebooted, restored or poked.
    pub fn crash(&self) -> Option<Crash> {
        self.monitor.crash()
    }

    pub fn analysis_version(&self) -> u32 {
        self.monitor.analysis_version()
    }

    /// As a fork of its checkpoint would be: the game, and nothing of who was watching it.
    pub fn forked(self) -> Result<Self, CommandError> {
        let Self { machine, frame, digests, monitor, link, .. } = self;
        let own = Self::new(digests, machine, frame, monitor.symbols(), MonitorConfig::default())?;
        let Some(mut link) = link else { return Ok(own) };
        link.partner = link.partner.forked()?;
        Ok(Self { link: Some(link), ..own })
    }

    /// Derives events, errors and scores as that version did, until a playtest begins or ends.
    pub fn set_analysis_version(&mut self, version: u32) -> Result<(), CommandError> {
        if let Some(link) = &mut self.link {
            link.partner.set_analysis_version(version)?;
        }
        if ANALYSIS_VERSIONS.contains(&version)
            && let Some(symbols) = self.symbols().in_analysis(version)
        {
            // Resuming looks up the names in the watches and the task again.
            let game = Game { rom: self.machine.rom().clone(), symbols: Arc::new(symbols) };
            let resumed = Self::resume(&game, &self.own_keyframe())?;
            *self = Self { link: self.link.take(), ..resumed };
        }
        self.monitor.set_analysis_version(version).map_err(CommandError::expression)
    }

    /// The game alone.
    pub fn checkpoint(&self) -> State {
        self.state_by(Self::own_checkpoint)
    }

    /// The game, and the watches, measurements and task that run with it.
    pub fn keyframe(&self) -> State {
        self.state_by(Self::own_keyframe)
    }

    /// A state has the first console outside, whichever is in front here.
    fn state_by(&self, own: fn(&Self) -> State) -> State {
        let partner = self.partner().map(|partner| Box::new(own(partner)));
        State { partner, ..own(self) }.of_console(self.console())
    }

    fn own_checkpoint(&self) -> State {
        State::of(&self.machine, self.frame, self.digests)
    }

    fn own_keyframe(&self) -> State {
        let of_task = &self.evaluators[..self.task.as_ref().map_or(0, Task::evaluators)];
        let context = Context {
            config: self.monitor.config().clone(),
            monitor: self.monitor.state(),
            task: self.task().map(|(spec, progress)| (spec.clone(), progress)),
            histories: of_task.iter().map(Evaluator::state).collect(),
        };
        State { context: Some(context), ..self.own_checkpoint() }
    }

    /// The entry for an action that led to this state and observed nothing.
    pub fn entry(&self, action: Action) -> Entry {
        Entry {
            action,
            frame: self.frame,
            digests: self.digests,
            observed: Default::default(),
            cut: Default::default(),
            progress: self.task.as_ref().map(|task| task.progress),
            partner: self.partner().map(|partner| Box::new(partner.entry(Action::Wait))),
        }
    }

    pub(crate) fn begin_task(&mut self, spec: TaskSpec) -> Result<&mut Task, CommandError> {
        let task = self.task.insert(Task::parse(spec, self.monitor.symbols())?);
        self.evaluators = task.begin(&self.machine);
        Ok(task)
    }
}
