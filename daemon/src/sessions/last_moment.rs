//! Where a session stood when it ended. Whoever watches it learns its final score from the refusal.

use framestep_types::{Console, ContentHash};

use crate::{Grant, Refusal, catalog::Moment};

/// Kept in memory beside the session's tombstone.
pub(super) struct LastMoment {
    /// Of each console.
    pub moments: Vec<Moment>,
    /// Those that were valid then.
    pub grants: Vec<Grant>,
}

impl LastMoment {
    /// Which console the token showed, if it was one of the grants.
    pub fn console_of(&self, token: &str) -> Option<Console> {
        let hash = ContentHash::of(token.as_bytes());
        let grant = self.grants.iter().find(|grant| grant.token_hash == hash)?;
        Some(grant.console.unwrap_or_default())
    }

    /// Adds only what a watch grant may see.
    pub fn add_to(&self, mut refusal: Refusal, console: Console) -> Refusal {
        let Some(moment) = self.moments.get(console.index()) else { return refusal };
        refusal.facts.push(("frame", moment.frame.to_string()));
        if let Some((progress, budget)) = moment.task {
            refusal.facts.push(("score", progress.score.to_string()));
            refusal.facts.push(("frames_used", progress.frames_used.to_string()));
            refusal.facts.extend(budget.map(|budget| ("frame_budget", budget.to_string())));
        }
        refusal
    }
}
