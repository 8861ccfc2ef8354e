//! What a console remembers of its last changes, so that a resent request is told the same.

use std::{collections::VecDeque, sync::Arc};

use framestep_monitor::Event;
use framestep_session::event_memory;
use framestep_types::{Console, Digest};

use super::reply_room::{FREE_BYTES, cut, memory};
use crate::{Budget, Charge, Owner, RequestKey, catalog::CommitRecord};

pub(super) const KEPT_COMMITS: usize = 16;
/// Of the events and errors of all but the newest.
const OLDER_BYTES: u64 = 1 << 20;
const RECENT_EVENTS: usize = 16;
const RECENT_EVENT_BYTES: usize = 64 << 10;

/// Every step looks through these, so it finds here what spares it reading the commits.
struct Kept {
    commit: Arc<CommitRecord>,
    /// Of the request id.
    id: Digest,
    /// Of its events and errors.
    bytes: u64,
    /// For those. The newest one's are free while they are few.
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

    /// The place of the commit that has this request's id.
    fn place_of(&self, request: &RequestKey) -> Option<usize> {
        let id = Digest::of(request.id.as_bytes());
        self.kept.iter().position(|kept| kept.id == id)
    }

    pub fn with_id_of(&self, request: &RequestKey) -> Option<&Arc<CommitRecord>> {
        self.place_of(request).map(|at| &self.kept[at].commit)
    }

    pub fn remember(&mut self, commit: &Arc<CommitRecord>) {
        let own = commit.side(self.console);
        let mut events = &own.receipt.events[..];
        if let Some(request) = &own.request {
            // Each part of a turn repeats those before it.
            if let Some(earlier) = self.place_of(request).and_then(|at| self.kept.remove(at)) {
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
            let id = Digest::of(request.id.as_bytes());
            self.kept.push_front(Kept { bytes: memory(&commit), commit, id, charge });
        }
        self.note_events(events);
    }

    /// All that are kept are about to be older ones, so each needs room or loses its events.
    fn make_way(&mut self) {
        let mut older_bytes = 0;
        for kept in self.kept.iter_mut().filter(|kept| kept.bytes > 0) {
            let bytes = kept.bytes;
            older_bytes += bytes;
            let charge = kept.charge.take().or_else(|| self.budget.take(&self.owner, bytes).ok());
            kept.charge = charge.filter(|_| older_bytes <= OLDER_BYTES);
            if kept.charge.is_none() {
                kept.commit = cut(&kept.commit, 0);
                kept.bytes = memory(&kept.commit);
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
