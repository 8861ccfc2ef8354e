//! The memory of one reply, and cutting a receipt down to the memory that there is for it.

use std::sync::Arc;

use framestep_session::{Receipt, error_memory, event_memory};
use parking_lot::Mutex;

use crate::{Charge, catalog::CommitRecord};

/// So much of events and errors needs no room, and is never cut.
pub(super) const FREE_BYTES: u64 = 4 << 10;

/// What is set aside for a reply. It begins with the pictures, reads and sound that were asked for,
/// and grows with the events of each step. The changes of a batch share one.
pub(crate) struct ReplyRoom {
    charge: Mutex<Charge>,
    limit: u64,
}

impl ReplyRoom {
    pub fn new(charge: Charge, limit: u64) -> Arc<Self> {
        Arc::new(Self { charge: Mutex::new(charge), limit })
    }

    /// As much of the commit's events and errors as the reply and the node have room for.
    pub fn fit(&self, commit: &Arc<CommitRecord>) -> Arc<CommitRecord> {
        let take = |bytes| {
            let charge = self.charge.lock();
            let total = charge.amount() + bytes;
            total <= self.limit && charge.grow_to(total).is_ok()
        };
        let mut bytes = memory(commit);
        while bytes > FREE_BYTES && !take(bytes) {
            bytes /= 2;
        }
        cut(commit, bytes.max(FREE_BYTES))
    }
}

/// Of its events and errors, which are all that a game can make many of.
pub(super) fn memory(commit: &CommitRecord) -> u64 {
    let events = commit.receipt.events.iter().map(event_memory);
    let own = events.chain(commit.receipt.errors.iter().map(error_memory)).sum::<usize>() as u64;
    own + commit.partner.as_deref().map_or(0, memory)
}

/// With the first errors and then the first events that fit in `bytes`. The other events count as dropped.
/// Two consoles get half each.
pub(super) fn cut(commit: &Arc<CommitRecord>, bytes: u64) -> Arc<CommitRecord> {
    fn first_that_fit<T: Clone>(items: &[T], memory: fn(&T) -> usize, room: &mut u64) -> Vec<T> {
        let fits =
            |item: &&T| room.checked_sub(memory(item) as u64).map(|left| *room = left).is_some();
        items.iter().take_while(fits).cloned().collect()
    }
    let whole = &commit.receipt;
    if memory(commit) <= bytes {
        return commit.clone();
    }
    let mut room = if commit.partner.is_some() { bytes / 2 } else { bytes };
    let partner = commit.partner.as_ref().map(|partner| cut(partner, room));
    let mut errors = first_that_fit(&whole.errors, error_memory, &mut room);
    if errors.is_empty() {
        // A step that had errors must never look as if it had none.
        errors.extend(whole.errors.first().cloned());
    }
    let events = first_that_fit(&whole.events, event_memory, &mut room);
    let receipt = Receipt {
        dropped_events: whole.dropped_events + (whole.events.len() - events.len()) as u64,
        events,
        errors,
        samples: whole.samples.clone(),
        tally: whole.tally.clone(),
        ..*whole
    };
    Arc::new(CommitRecord {
        request: commit.request.clone(),
        moment: commit.moment.clone(),
        receipt,
        recorded_in: commit.recorded_in.clone(),
        partner,
    })
}
