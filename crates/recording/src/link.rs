//! A recording of two linked consoles, seen from either.

use std::sync::Arc;

use framestep_gameboy::Rom;
use framestep_session::{Game, Saved, Session};
use framestep_types::{Console, ContentHash};

use crate::{Archive, ArchiveError, Files, Part, ReplayError, replay::refused};

/// A recording's files, and a ROM from elsewhere.
struct WithRom(Arc<dyn Files>, Arc<Rom>);

impl Files for WithRom {
    fn get(&self, part: Part) -> Result<Option<Vec<u8>>, ArchiveError> {
        let Self(files, rom) = self;
        if part == Part::Rom(rom.info().sha256) {
            Ok(Some(rom.bytes().into()))
        } else {
            files.get(part)
        }
    }
}

impl Archive {
    pub fn is_linked(&self) -> bool {
        self.journal.start().partner.is_some()
    }

    /// The same recording with that console's inputs, events and game. It shares the files.
    pub fn of_console(&self, console: Console) -> Result<Self, ReplayError> {
        match console {
            _ if console == self.journal.console() => Ok(self.clone()),
            _ if self.is_linked() => Ok(self.turned()),
            _ => Err(ReplayError::OutOfRange("the recording has only one console".into())),
        }
    }

    pub(crate) fn turned(&self) -> Self {
        let journal = Arc::new(self.journal.turned());
        Self { journal, partner_game: Arc::default(), ..self.clone() }
    }

    /// Supplies the ROM of either console, for an archive that does not hold it.
    pub fn with_rom(self, rom: Arc<Rom>) -> Self {
        Self { files: Arc::new(WithRom(self.files, rom)), ..self }
    }

    /// The other console's game. `game` is this one's, whose ROM often serves for both.
    pub fn partner_game(&self, game: &Game) -> Result<Option<&Game>, ReplayError> {
        let Some(start) = &self.journal.start().partner else { return Ok(None) };
        if let Some(known) = self.partner_game.get() {
            return Ok(Some(known));
        }
        let rom = Some(game.rom.clone()).filter(|rom| rom.info().sha256 == start.rom);
        let loaded = self.turned().own_game(rom)?;
        Ok(Some(self.partner_game.get_or_init(|| loaded)))
    }

    /// The first console's, and any second's.
    pub(crate) fn games<'a>(
        &'a self,
        game: &'a Game,
    ) -> Result<(&'a Game, Option<&'a Game>), ReplayError> {
        Ok(match (self.partner_game(game)?, self.journal.console()) {
            (Some(first), Console::Second) => (first, Some(game)),
            (second, _) => (game, second),
        })
    }

    /// The session of a state that `entry` names, with this console in front.
    pub fn session_at(
        &self,
        game: &Game,
        file: ContentHash,
        entry: usize,
    ) -> Result<Session, ReplayError> {
        let (first, second) = self.games(game)?;
        let session = Session::resume_with(first, second, &self.state(file)?);
        Ok(session.map_err(|error| refused(entry, error))?.of_console(self.journal.console()))
    }

    pub(crate) fn saved_at(
        &self,
        game: &Game,
        file: ContentHash,
        entry: usize,
    ) -> Result<Saved, ReplayError> {
        let (first, second) = self.games(game)?;
        Saved::load_with(self.read(Part::State(file))?, &first.rom, second.map(|game| &game.rom))
            .map_err(|error| refused(entry, error))
    }
}
