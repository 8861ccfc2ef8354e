//! What is kept of two linked consoles is the first one's own record, with the second one's inside.

use framestep_types::Console;

/// Turned around, such a record is the second console's, so whatever reads one console's reads both.
pub trait Paired: Sized {
    fn partner_mut(&mut self) -> &mut Option<Box<Self>>;

    /// Moves what belongs to the pair as a whole from the outer record to the one that replaces it.
    fn hand_over(&mut self, _partner: &mut Self) {}

    /// With no partner, it is unchanged.
    fn turned(mut self) -> Self {
        let Some(mut partner) = self.partner_mut().take() else { return self };
        self.hand_over(&mut partner);
        *partner.partner_mut() = Some(Box::new(self));
        *partner
    }

    /// Of a record that has the first console outside.
    fn of_console(self, console: Console) -> Self {
        if console == Console::First { self } else { self.turned() }
    }
}
