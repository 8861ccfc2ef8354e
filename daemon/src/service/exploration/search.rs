//! The explorer as a job's work. It speaks the API's messages, so this is where they become bytes.

use std::sync::Arc;

use framestep_api::{Reason, v1};
use framestep_explorer::{Exploration, Outcome, Plan, PlanError};
use framestep_gameboy::EMULATION_REVISION;
use framestep_session::{Saved, SymbolSource};
use framestep_types::{Console, Model};
use futures::future::BoxFuture;
use prost::Message;

use crate::{
    Refusal, Result,
    catalog::{Catalog, ExplorationRecord, JobState, LoadedCheckpoint, LoadedGame, WhenFull},
    jobs::Work,
    service::from_wire,
    sessions::Source,
};

pub(super) struct Search {
    exploration: Exploration,
    pub model: Model,
    /// Its symbols count against their limit for as long as it runs.
    _loaded: LoadedGame,
}

/// A plan, with the game and the state that it names.
pub(super) struct Setting {
    pub plan: v1::ExplorationPlan,
    pub loaded: LoadedGame,
    pub source: Source,
}

impl Setting {
    /// `checkpoint` is the one that the plan names, if it names one.
    pub fn new(
        plan: v1::ExplorationPlan,
        loaded: LoadedGame,
        checkpoint: Option<Arc<LoadedCheckpoint>>,
    ) -> Result<Self> {
        let source = match checkpoint {
            Some(checkpoint) => Source::Checkpoint(checkpoint),
            None => {
                let v1::ExplorationPlan { model, clock_seconds, ram_seed, .. } = plan;
                let settings =
                    from_wire::power_on(&loaded, model, &plan.save, clock_seconds, ram_seed)?;
                Source::PowerOn { settings: Arc::new(settings), initial_frames: 0 }
            }
        };
        Ok(Self { plan, loaded, source })
    }

    /// That of a stored exploration. Blocks.
    pub fn read(
        catalog: &Catalog,
        record: &ExplorationRecord,
        symbols: Vec<SymbolSource>,
        when_full: WhenFull,
    ) -> Result<Self> {
        let start = catalog.exploration_start(record)?;
        let loaded = catalog.load(&record.meta.owner, record.rom, symbols, when_full)?;
        let saved = start.state.map(|file| Saved::load(file, &loaded.game.rom)).transpose()?;
        let checkpoint = saved.map(|saved| Arc::new(LoadedCheckpoint::new(saved, None)));
        Self::new(decode_stored(&start.plan)?, loaded, checkpoint)
    }
}

fn decode_stored<M: Message + Default>(bytes: &[u8]) -> Result<M> {
    M::decode(bytes).map_err(Refusal::damaged)
}

impl Search {
    /// Blocks.
    pub fn new(setting: &Setting, earlier: Option<v1::Discoveries>) -> Result<Self> {
        let Setting { plan, loaded, source } = setting;
        if loaded.partner.is_some() {
            return Err(Refusal::invalid(
                "the checkpoint has two linked consoles, and an exploration plays one",
            ));
        }
        let start = source.first_session(&loaded.game, Console::First, Vec::new())?;
        let model = start.machine().model();
        let plan = Plan::new(loaded.game.clone(), start, plan).map_err(refusal)?;
        Ok(Self { exploration: Exploration::new(plan, earlier), model, _loaded: loaded.clone() })
    }

    /// Goes on from what was last stored. Blocks.
    pub fn resume(catalog: &Catalog, record: &ExplorationRecord) -> Result<Self> {
        if record.emulation_revision != EMULATION_REVISION {
            let message = "the daemon was upgraded to another emulation revision, in which its \
                           routes may lead elsewhere; start another from them";
            return Err(Refusal::new(Reason::CannotReplay, message));
        }
        let mut setting =
            Setting::read(catalog, record, record.symbols.clone(), WhenFull::LoadAnyway)?;
        let earlier = catalog.exploration_results(record)?;
        let earlier: Option<v1::Discoveries> = earlier.as_deref().map(decode_stored).transpose()?;
        if record.status.state != JobState::Searching {
            // With its frames spent it plays only its routes, and so finds what there is to shrink.
            let progress = earlier.as_ref().and_then(|earlier| earlier.progress);
            setting.plan.frames = Some(progress.unwrap_or_default().frames);
        }
        Self::new(&setting, earlier)
    }
}

pub(super) fn refusal(error: PlanError) -> Refusal {
    let reason = match error {
        PlanError::Invalid(_) => Reason::InvalidArgument,
        PlanError::Expression(_) => Reason::InvalidExpression,
        PlanError::TooLarge(_) => Reason::LimitExceeded,
    };
    Refusal::new(reason, error)
}

impl Work for Search {
    type Outcome = Outcome;

    fn next_turn(&mut self) -> Option<BoxFuture<'static, Outcome>> {
        Some(Box::pin(self.exploration.next_turn()?.play()))
    }

    fn accept(&mut self, outcome: Outcome) {
        self.exploration.accept(outcome);
    }

    fn stop(&mut self, shrink: bool) {
        self.exploration.stop(shrink);
    }

    fn is_searching(&self) -> bool {
        self.exploration.is_searching()
    }

    fn frames(&self) -> u64 {
        let progress = self.exploration.progress();
        progress.frames + progress.other_frames
    }

    fn progress(&self) -> Vec<u8> {
        self.exploration.progress().encode_to_vec()
    }

    fn results(&self) -> Vec<u8> {
        self.exploration.discoveries().encode_to_vec()
    }
}
