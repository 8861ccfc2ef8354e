//! What a console remembers of its last changes, so that a resent request is told the same.

use std::{collections::VecDeque, sync::Arc};

use framestep_monitor::Event;
use framestep_session::event_memory;
use framestep_types::Console;

use super::reply_room::{FREE_BYTES, cut, memory};
use crate::{Budget, Charge, Owner, catalog::CommitRecord};

pub(super) const KEPT_COMMITS: usize = 16;
/// Of the events and errors of all but the newest.
const OLDER_BYTES: u64 = 1 << 20;
const RECENT_EVENTS: usize = 16;
const RECENT_EVENT_BYTES: usize = 64 << 10;

struct Kept {
    commit: Arc<CommitRecord>,
    /// For its events and errors. Those of the newest are free while they are few.
    charge: Option<Charge>,
}

pub(super) struct Receipts {
    console: Console,
    /// Of changes that had a request id and were about this console, newest first.
    kept: VecDeque<Kept>,
    /// No such change is newer than this revision.
    pub changed_at: u64,
    pub recent_events: Option<Arc<VecDeque<Event>>>,
    budget: Arc<Budget>,
    owner: Owner,
}

impl Receipts {
    /// `commits` are oldest first.
    pub fn after(
        commits: &[Arc<CommitRecord>],
        console: Console,
        budget: &Arc<Budget>,
        owner: &Owner,
    ) -> Self {
        let mut receipts = Self {
            console,
            kept: VecDeque::new(),
            changed_at: commits.first().map_or(0, |first| first.moment.revision.saturating_sub(1)),
            recent_events: None,
            budget: budget.clone(),
            owner: owner.clone(),
        };
        for commit in commits {
            receipts.remember(commit);
        }
        receipts
    }

    /// While the session sleeps, its commits are packed with it.
    pub fn forget(&mut self) {
        self.kept = VecDeque::new();
    }

    /// Takes back what [`Self::forget`] gave up.
    pub fn recall(&mut self, commits: &[Arc<CommitRecord>]) {
        self.kept = Self::after(commits, self.console, &self.budget, &self.owner).kept;
    }

    pub fn oldest_first(&self) -> impl Iterator<Item = &Arc<CommitRecord>> {
        self.kept.iter().rev().map(|kept| &kept.commit)
    }

    pub fn remember(&mut self, commit: &Arc<CommitRecord>) {
        let own = commit.side(self.console);
        let mut events = &own.receipt.events[..];
        if own.request.is_some() {
            // Each part of a turn repeats those before it.
            let is_earlier_part =
                |kept: &Kept| kept.commit.side(self.console).request == own.request;
            if let Some(earlier) =
                self.kept.iter().position(is_earlier_part).and_then(|at| self.kept.remove(at))
            {
                events = &events
                    [events.partition_point(|event| event.frame <= earlier.commit.moment.frame)..];
            }
            self.changed_at = own.moment.revision;
            self.kept.truncate(KEPT_COMMITS - 1);
            self.make_way();
            let bytes = memory(commit);
            let charge =
                (bytes > FREE_BYTES).then(|| self.budget.take(&self.owner, bytes).ok()).flatten();
            let commit = if charge.is_some() { commit.clone() } else { cut(commit, FREE_BYTES) };
            self.kept.push_front(Kept { commit, charge });
        }
        self.note_events(events);
    }

    /// All that are kept are about to be older ones, so each needs room or loses its events.
    fn make_way(&mut self) {
        let mut older_bytes = 0;
        for kept in &mut self.kept {
            let bytes = kept.charge.as_ref().map_or_else(|| memory(&kept.commit), Charge::amount);
            if bytes == 0 {
                continue;
            }
            older_bytes += bytes;
            let charge = kept.charge.take().or_else(|| self.budget.take(&self.owner, bytes).ok());
            kept.charge = charge.filter(|_| older_bytes <= OLDER_BYTES);
            if kept.charge.is_none() {
                kept.commit = cut(&kept.commit, 0);
            }
        }
    }

    fn note_events(&mut self, events: &[Event]) {
        if events.is_empty() {
            return;
        }
        let recent = Arc::make_mut(self.recent_events.get_or_insert_default());
        recent.extend(events[events.len().saturating_sub(RECENT_EVENTS)..].iter().cloned());
        recent.drain(..recent.len().saturating_sub(RECENT_EVENTS));
        while recent.len() > 1
            && recent.iter().map(event_memory).sum::<usize>() > RECENT_EVENT_BYTES
        {
            recent.pop_front();
        }
    }
}
