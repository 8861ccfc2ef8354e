//! Where a session stood when it ended. Whoever watches it learns its final score from the refusal.

use framestep_types::ContentHash;

use crate::{Refusal, catalog::Moment};

/// Kept in memory beside the session's tombstone.
pub(super) struct LastMoment {
    pub moment: Moment,
    /// The hashes of the grants that were valid then.
    pub grants: Vec<ContentHash>,
}

impl LastMoment {
    pub fn was_granted_to(&self, token: &str) -> bool {
        self.grants.contains(&ContentHash::of(token.as_bytes()))
    }

    /// Adds only what a watch grant may see.
    pub fn add_to(&self, mut refusal: Refusal) -> Refusal {
        refusal.facts.push(("frame", self.moment.frame.to_string()));
        if let Some((progress, budget)) = self.moment.task {
            refusal.facts.push(("score", progress.score.to_string()));
            refusal.facts.push(("frames_used", progress.frames_used.to_string()));
            refusal.facts.extend(budget.map(|budget| ("frame_budget", budget.to_string())));
        }
        refusal
    }
}
