//! Commands, and what each does to a session.

use std::sync::Arc;

use framestep_gameboy::{PokeError, SoundSink};
use framestep_monitor::{ANALYSIS_VERSION, Monitor, MonitorConfig, PlaytestConfig, WatchSpec};
use framestep_types::{Location, Screen, Tilt};

use crate::{
    Action, CommandError, Digests, Entry, Keyframe, Progress, Receipt, Saved, Session, Step,
    Stepped, StopReason, TaskSpec, TimedEdit, step,
};

/// Every way to change a session.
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
    /// Opens or closes a journal, and gathers playtest data meanwhile.
    Playtest {
        config: Option<PlaytestConfig>,
        note: Action,
    },
    /// Changes nothing but the journal.
    Note(Action),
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
                if let Some(task) = &self.task {
                    task.allows(&step.inputs)?;
                }
                let Stepped { entry, receipt, screens, keyframes, sound } =
                    step::run(Some(&self.machine), &mut next, *step, interrupt).await;
                return Ok(Effect { session: next, entry, receipt, screens, keyframes, sound });
            }
            Command::Restore { saved, from_entry } => {
                next.restore(&saved)?;
                Action::Restore { checkpoint: saved.hash, from_entry }
            }
            Command::Reboot => {
                next.machine.reboot();
                next.changed_from_outside();
                Action::Reboot
            }
            Command::Poke { at, bytes } => {
                next.poke(at, &bytes)?;
                Action::Poke { at, bytes }
            }
            Command::AdvanceClock { seconds } => {
                next.machine.advance_clock(seconds).map_err(|_| CommandError::NoClock)?;
                next.digests = Digests::of(&next.machine);
                Action::Clock { seconds }
            }
            Command::Tilt(tilt) => {
                next.machine.set_tilt(tilt)?;
                next.digests = Digests::of(&next.machine);
                Action::Tilt(tilt)
            }
            Command::Edit(edits) => {
                edits.iter().try_for_each(|edit| edit.apply(&mut next.machine))?;
                next.changed_from_outside();
                Action::Edit { edits }
            }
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
            Command::Playtest { config, note } => {
                next.configure(MonitorConfig {
                    watches: self.monitor.config().watches.clone(),
                    playtest: config,
                })?;
                next.set_analysis_version(ANALYSIS_VERSION)?;
                note
            }
            Command::Note(note) => note,
        };
        Ok(Effect {
            entry: next.entry(action),
            session: next,
            receipt: Receipt::default(),
            screens: Vec::new(),
            keyframes: Vec::new(),
            sound: None,
        })
    }

    /// Runs every frame of a step that has run before, whatever the game does, and with no copy.
    pub async fn replay(&mut self, step: Step) -> Stepped {
        step::run(None, self, step, |_, _| None).await
    }

    fn restore(&mut self, saved: &Saved) -> Result<(), CommandError> {
        saved.check_fit(&self.machine)?;
        self.machine = saved.machine.clone();
        self.frame = saved.frame;
        self.digests = saved.digests;
        self.monitor.rebase(&self.machine);
        if let Some(task) = &mut self.task {
            self.evaluators = task.begin(&self.machine);
        }
        Ok(())
    }

    fn poke(&mut self, at: Location, bytes: &[u8]) -> Result<(), PokeError> {
        for (offset, &byte) in bytes.iter().enumerate() {
            let address = u16::try_from(usize::from(at.address) + offset)
                .map_err(|_| PokeError::NoMemory(at))?;
            self.machine.poke(Location { address, ..at }, byte)?;
        }
        self.changed_from_outside();
        Ok(())
    }

    fn changed_from_outside(&mut self) {
        self.monitor.rebase(&self.machine);
        self.digests = Digests::of(&self.machine);
    }

    fn configure(&mut self, config: MonitorConfig) -> Result<(), CommandError> {
        self.monitor =
            Monitor::new(self.symbols().clone(), &config).map_err(CommandError::expression)?;
        Ok(())
    }
}
