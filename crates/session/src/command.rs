//! Commands, and what each does to a session.

use std::sync::Arc;

use framestep_gameboy::SoundSink;
use framestep_monitor::{
    ANALYSIS_VERSION, Evaluator, Monitor, MonitorConfig, PlaytestConfig, WatchSpec,
};
use framestep_types::{Console, Input, Location, Screen, Tilt};

use crate::{
    Action, CommandError, Digests, Entry, Keyframe, Paired, Progress, Receipt, Saved, Session,
    Step, Stepped, StopReason, TaskSpec, TimedEdit, lock_step, step,
};

/// Every way to change a session. Of two linked consoles, it is about the one in front.
pub enum Command {
    Step(Box<Step>),
    Restore {
        saved: Arc<Saved>,
        /// The entry of the running recording after which the state was saved.
        from_entry: Option<u64>,
    },
    Reboot,
    Poke {
        at: Location,
        bytes: Vec<u8>,
    },
    AdvanceClock {
        seconds: u64,
    },
    Tilt(Tilt),
    Edit(Vec<TimedEdit>),
    Watch(Vec<WatchSpec>),
    BeginTask(TaskSpec),
    Forfeit,
    /// Opens or closes a journal, and gathers playtest data meanwhile.
    Playtest {
        config: Option<PlaytestConfig>,
        note: Action,
    },
    /// Changes nothing but the journal.
    Note(Action),
}

impl Command {
    /// What does an action again. A step or a restore needs more, and is only noted.
    pub fn redoing(action: &Action) -> Self {
        match action {
            Action::Reboot => Self::Reboot,
            Action::Poke { at, bytes } => Self::Poke { at: *at, bytes: bytes.clone() },
            &Action::Clock { seconds } => Self::AdvanceClock { seconds },
            &Action::Tilt(tilt) => Self::Tilt(tilt),
            Action::Edit { edits } => Self::Edit(edits.clone()),
            Action::Watch { watches } => Self::Watch(watches.clone()),
            Action::Task { task } => Self::BeginTask(task.clone()),
            Action::Forfeit => Self::Forfeit,
            Action::Start(_)
            | Action::Step { .. }
            | Action::Restore { .. }
            | Action::Mark { .. }
            | Action::Event { .. }
            | Action::Claim(_)
            | Action::Wait
            | Action::Stop { .. } => Self::Note(action.clone()),
        }
    }
}

/// What a command led to. Nothing is committed until the caller keeps `session`.
pub struct Effect {
    pub session: Session,
    pub entry: Entry,
    pub receipt: Receipt,
    /// The pictures of the receipt's samples.
    pub screens: Vec<Arc<Screen>>,
    pub keyframes: Vec<Keyframe>,
    pub sound: Option<SoundSink>,
    /// A step's condition, as its last frame left it.
    pub until: Option<Evaluator>,
    /// What a step yields for the other console. The keyframes above hold both.
    pub partner: Option<Box<Stepped>>,
}

impl Effect {
    pub fn of(session: Session, stepped: Stepped) -> Self {
        let Stepped { entry, receipt, screens, keyframes, sound, until, partner } = stepped;
        Self { session, entry, receipt, screens, keyframes, sound, until, partner }
    }
}

impl Session {
    /// Runs a command on a copy of the session. A step pauses every few frames, and asks
    /// `interrupt` before each whether to stop.
    pub async fn execute(
        &self,
        command: Command,
        mut interrupt: impl FnMut(Progress) -> Option<StopReason>,
    ) -> Result<Effect, CommandError> {
        self.execute_metered(command, move |progress, _| interrupt(progress)).await
    }

    /// As [`Self::execute`], and also tells `interrupt` about how many bytes the step has gathered.
    pub async fn execute_metered(
        &self,
        command: Command,
        interrupt: impl FnMut(Progress, usize) -> Option<StopReason>,
    ) -> Result<Effect, CommandError> {
        let mut next = self.clone();
        let action = match command {
            Command::Step(step) => {
                self.allows(&step.inputs)?;
                let stepped = match (self.partner(), &step.partner) {
                    (None, None) => {
                        step::run(Some(&self.machine), &mut next, *step, interrupt).await
                    }
                    (None, Some(_)) => return Err(CommandError::NotLinked),
                    (Some(partner), its_step) => {
                        partner.allows(its_step.as_ref().map_or(&[], |step| &step.inputs))?;
                        Box::pin(lock_step::run(Some(self), &mut next, *step, interrupt)).await
                    }
                };
                if next.digests.screen == self.digests.screen {
                    // Both share one picture, and the next step draws into memory that is still cached.
                    next.machine.show(self.machine.shared_screen());
                }
                return Ok(Effect::of(next, stepped));
            }
            Command::Restore { saved, from_entry } => {
                if saved.is_linked() && self.link.is_none() {
                    return Err(CommandError::StateIsLinked);
                }
                next.restore(&saved, self.console())?;
                Action::Restore { checkpoint: saved.hash, from_entry }
            }
            Command::Reboot => next.change(Action::Reboot)?,
            Command::Poke { at, bytes } => next.change(Action::Poke { at, bytes })?,
            Command::AdvanceClock { seconds } => next.change(Action::Clock { seconds })?,
            Command::Tilt(tilt) => next.change(Action::Tilt(tilt))?,
            Command::Edit(edits) => next.change(Action::Edit { edits })?,
            Command::Watch(watches) => {
                next.configure(MonitorConfig {
                    watches: watches.clone(),
                    playtest: self.monitor.config().playtest.clone(),
                })?;
                next.set_analysis_version(self.monitor.analysis_version())?;
                Action::Watch { watches }
            }
            Command::BeginTask(task) => {
                next.begin_task(task.clone())?;
                Action::Task { task }
            }
            Command::Forfeit => {
                let task = next.task.as_mut().ok_or(CommandError::TaskDone)?;
                (task.progress.done, task.progress.forfeited) = (true, true);
                Action::Forfeit
            }
            Command::Playtest { config, note } => {
                next.set_playtest(config)?;
                if let Some(link) = &mut next.link {
                    let start =
                        if let Action::Start(start) = &note { &start.partner } else { &None };
                    link.partner
                        .set_playtest(start.as_ref().map(|start| start.playtest.clone()))?;
                }
                note
            }
            Command::Note(note) => note,
        };
        Ok(next.after(action))
    }

    /// As [`Self::execute_metered`], for a command that is about `console`. The effect has the same
    /// console in front as this session, so a step's own part may be its `partner`.
    pub async fn execute_on(
        &self,
        console: Console,
        mut command: Command,
        interrupt: impl FnMut(Progress, usize) -> Option<StopReason>,
    ) -> Result<Effect, CommandError> {
        if console == self.console() {
            return self.execute_metered(command, interrupt).await;
        }
        self.partner().ok_or(CommandError::NotLinked)?;
        if let Command::Step(step) = &mut command {
            **step = std::mem::take(&mut **step).turned();
        }
        let is_shared = match &command {
            Command::Step(_) | Command::Restore { .. } | Command::Playtest { .. } => true,
            Command::Note(note) => note.is_shared(),
            _ => false,
        };
        let front = if is_shared { self.console() } else { console };
        let session = Box::new(self.clone().of_console(front));
        let mut effect = Box::pin(session.execute_metered(command, interrupt)).await?;
        if !is_shared {
            effect.session = effect.session.of_console(self.console());
            effect.entry = effect.entry.turned();
        }
        Ok(effect)
    }

    /// Whether its task lets this console play these inputs.
    pub fn allows(&self, inputs: &[Input]) -> Result<(), CommandError> {
        self.task.as_ref().map_or(Ok(()), |task| task.allows(inputs))
    }

    /// Why a step would run no frame, on this console or on its partner.
    pub fn end_of_play(&self) -> Option<StopReason> {
        self.consoles().find_map(|console| match console.allows(&[]) {
            Err(CommandError::BudgetSpent(_)) => Some(StopReason::BudgetSpent),
            Err(_) => Some(StopReason::TaskDone),
            Ok(()) => console.machine.locked().map(|_| StopReason::CpuLocked),
        })
    }

    /// Runs every frame of a step that has run before, whatever the game does, and with no copy.
    pub async fn replay(&mut self, step: Step) -> Stepped {
        match self.link {
            None => step::run(None, self, step, |_, _| None).await,
            Some(_) => Box::pin(lock_step::run(None, self, step, |_, _| None)).await,
        }
    }

    fn after(self, action: Action) -> Effect {
        let entry = self.entry(action);
        Effect::of(self, Stepped::idle(entry))
    }

    fn restore(&mut self, saved: &Saved, console: Console) -> Result<(), CommandError> {
        saved.check_fit_of(console, &self.machine)?;
        (self.machine, self.digests) = saved.console(console)?.clone();
        self.frame = saved.frame;
        self.monitor.rebase(&self.machine);
        if let Some(task) = &mut self.task {
            self.evaluators = task.begin(&self.machine);
        }
        self.link.as_mut().map_or(Ok(()), |link| link.partner.restore(saved, console.other()))
    }

    fn set_playtest(&mut self, playtest: Option<PlaytestConfig>) -> Result<(), CommandError> {
        self.configure(MonitorConfig { watches: self.monitor.config().watches.clone(), playtest })?;
        self.set_analysis_version(ANALYSIS_VERSION)
    }

    fn change(&mut self, action: Action) -> Result<Action, CommandError> {
        action.apply(&mut self.machine)?;
        // The clock and the tilt reach the game only when it reads them.
        if !matches!(action, Action::Clock { .. } | Action::Tilt(_)) {
            self.monitor.rebase(&self.machine);
        }
        self.digests = Digests::of(&self.machine);
        Ok(action)
    }

    fn configure(&mut self, config: MonitorConfig) -> Result<(), CommandError> {
        self.monitor =
            Monitor::new(self.symbols().clone(), &config).map_err(CommandError::expression)?;
        Ok(())
    }
}
