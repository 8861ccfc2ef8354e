//! Deletes what has outlived the configured age, and files that nothing pins.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use framestep_session::SymbolSource;
use framestep_store::Pending;

use super::{Catalog, Index, Metadata, Writes, format::keys};
use crate::ids::unix_us;

impl Catalog {
    /// `None` when there was nothing to delete.
    pub fn sweep(&self, max_age: Option<Duration>, unused_files: Duration) -> Option<Pending> {
        let mut writes = Writes::default();
        let mut index = self.index.lock();
        if let Some(max_age) = max_age {
            let cutoff_us = unix_us().saturating_sub(max_age.as_micros() as u64);
            remove_older_than(&mut index, cutoff_us, &mut writes);
        }
        remove_unused_files(&mut index, unused_files, &mut writes);
        (!writes.is_empty()).then(|| self.write(writes))
    }
}

fn remove_older_than(index: &mut Index, cutoff_us: u64, writes: &mut Writes) {
    let is_old = |meta: &Metadata| meta.created_us < cutoff_us;
    let checkpoints = index.checkpoints.matching(|record| is_old(&record.meta));
    let recordings = index.recordings.matching(|record| {
        is_old(&record.meta) && !record.running && !index.kept.contains(&keys::kept(&record.id))
    });
    let explorations = index
        .explorations
        .matching(|record| is_old(&record.meta) && !record.status.state.is_running());
    for record in &checkpoints {
        index.remove_checkpoint(&record.id, writes);
    }
    for record in &recordings {
        index.remove_recording(&record.id, writes);
    }
    for record in &explorations {
        index.remove_exploration(&record.id, writes);
    }
    if checkpoints.len() + recordings.len() + explorations.len() > 0 {
        tracing::info!(
            checkpoints = checkpoints.len(),
            recordings = recordings.len(),
            explorations = explorations.len(),
            "retention deleted"
        );
    }
}

fn remove_unused_files(index: &mut Index, unused_for: Duration, writes: &mut Writes) {
    let mut needed = HashSet::new();
    let mut note_needs = |meta: &Metadata, rom, symbols: &[SymbolSource]| {
        for hash in symbols.iter().map(|source| source.sha256).chain([rom]) {
            needed.insert((meta.owner.principal.clone(), hash));
        }
    };
    for record in index.checkpoints.iter() {
        note_needs(&record.meta, record.rom, &record.symbols);
        if let Some(partner) = &record.partner {
            note_needs(&record.meta, partner.rom, &partner.symbols);
        }
    }
    for record in index.recordings.iter() {
        for start in record.start.consoles() {
            note_needs(&record.meta, start.rom, &start.symbols);
        }
    }
    for record in index.explorations.iter() {
        note_needs(&record.meta, record.rom, &record.symbols);
    }
    let mut unused = Vec::new();
    for (key, file) in &mut index.files {
        if needed.contains(key) || Arc::strong_count(&file.pin) > 1 {
            file.last_used = Instant::now();
        } else if file.last_used.elapsed() >= unused_for {
            unused.push(key.clone());
        }
    }
    for key in unused {
        index.remove_file(&key, writes);
    }
}
