//! The settings that decide a session's first state.

use framestep_gameboy::{Boot, Startup};
use framestep_monitor::WatchSpec;
use framestep_session::{CommandError, Game, Origin, Session};
use framestep_types::{Console, ContentHash, Model};

pub(crate) struct PowerOn {
    pub model: Model,
    pub save: Option<Vec<u8>>,
    pub clock_seconds: Option<u64>,
    pub ram_seed: Option<u64>,
    /// Of the second of two linked consoles.
    pub partner: Option<Box<PowerOn>>,
}

impl PowerOn {
    pub fn side(&self, console: Console) -> &Self {
        console.pick(self, self.partner.as_deref())
    }

    /// Its own console alone.
    pub fn boot(&self, game: &Game, watches: Vec<WatchSpec>) -> Result<Session, CommandError> {
        let Self { model, clock_seconds, .. } = *self;
        let boot = Boot { model, save: self.save.as_deref(), clock_seconds };
        Session::boot_with(game, boot, Startup::seeded(self.ram_seed), watches)
    }

    pub fn origin(&self) -> Origin {
        let save = self.save.as_deref().map(ContentHash::of);
        Origin::PowerOn { save, clock_seconds: self.clock_seconds }
    }

    /// The battery saves of both consoles.
    pub fn saves(&self) -> impl Iterator<Item = &Vec<u8>> {
        self.save.iter().chain(self.partner.iter().flat_map(|partner| &partner.save))
    }
}
