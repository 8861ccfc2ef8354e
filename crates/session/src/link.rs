//! A session with two consoles.

use framestep_types::Console;

use crate::{CommandError, Session, StateError, session::Link, state::check_pair};

impl Session {
    /// Plugs in a second console, which was switched on or saved together with this one.
    pub fn linked(mut self, partner: Self) -> Result<Self, CommandError> {
        if self.link.is_some() || partner.link.is_some() || self.frame != partner.frame {
            let cause = "a cable joins two consoles that stand at the same frame";
            return Err(StateError::Malformed(cause.into()).into());
        }
        check_pair([&self.machine, &partner.machine])?;
        self.link = Some(Box::new(Link { partner, console: Console::First }));
        Ok(self)
    }

    /// The other console, to look at.
    pub fn partner(&self) -> Option<&Self> {
        self.link.as_ref().map(|link| &link.partner)
    }

    /// The one that its methods and commands are about.
    pub fn console(&self) -> Console {
        self.link.as_ref().map_or(Console::First, |link| link.console)
    }

    /// The same pair, with that console in front. One with no partner is unchanged.
    pub fn of_console(mut self, console: Console) -> Self {
        if let Some(mut link) = self.link.take_if(|link| link.console != console) {
            std::mem::swap(&mut self, &mut link.partner);
            link.console = console;
            self.link = Some(link);
        }
        self
    }

    /// That console alone, to look at. Panics if it has no such console.
    pub fn side(&self, console: Console) -> &Self {
        let place = Console::BOTH[usize::from(console != self.console())];
        place.pick(self, self.partner())
    }

    /// Its own console, and then any partner.
    pub fn consoles(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.partner())
    }
}
