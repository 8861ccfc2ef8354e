//! Deletes what has outlived the configured age, and files that nothing pins.

use std::{collections::HashSet, sync::Arc, time::Instant};

use framestep_store::{Batch, Pending, Table};

use super::{Catalog, Index, Tag, files::file_key, recordings::kept_key};
use crate::{config::Retention, ids::unix_us};

impl Catalog {
    /// `None` when there was nothing to delete.
    pub fn sweep(&self, retention: &Retention) -> Option<Pending> {
        let (mut index, mut batch) = (self.index.lock(), Batch::new().essential());
        if let Some(max_age) = retention.max_age {
            index.remove_older_than(
                unix_us().saturating_sub(max_age.0.as_micros() as u64),
                &mut batch,
            );
        }
        index.remove_unused_files(retention, &mut batch);
        (!batch.is_empty()).then(|| self.store.write(batch))
    }
}

impl Index {
    fn remove_older_than(&mut self, cutoff_us: u64, batch: &mut Batch) {
        let old = |tag: &Tag| tag.created_us < cutoff_us;
        let checkpoints: Vec<_> =
            self.checkpoints.iter().filter(|record| old(&record.tag)).cloned().collect();
        let recordings =
            self.recordings.iter().filter(|record| old(&record.tag) && !record.running);
        let recordings: Vec<_> = recordings
            .filter(|record| !self.kept.contains(&kept_key(&record.id)))
            .cloned()
            .collect();
        checkpoints.iter().for_each(|record| self.remove_checkpoint(&record.id, batch));
        recordings.iter().for_each(|record| self.remove_recording(&record.id, batch));
        if checkpoints.len() + recordings.len() > 0 {
            tracing::info!(
                checkpoints = checkpoints.len(),
                recordings = recordings.len(),
                "retention deleted"
            );
        }
    }

    fn remove_unused_files(&mut self, retention: &Retention, batch: &mut Batch) {
        let checkpoints =
            self.checkpoints.iter().map(|record| (&record.tag, record.rom, &record.symbols));
        let recordings = self
            .recordings
            .iter()
            .map(|record| (&record.tag, record.start.rom, &record.start.symbols));
        let pinned = checkpoints.chain(recordings).flat_map(|(tag, rom, symbols)| {
            let hashes = symbols.iter().map(|source| source.sha256).chain([rom]);
            hashes.map(|hash| (tag.owner.principal.clone(), hash))
        });
        let pinned: HashSet<_> = pinned.collect();
        let unused = self.files.extract_if(|key, file| {
            if pinned.contains(key) || Arc::strong_count(&file.pin) > 1 {
                file.last_used = Instant::now();
                return false;
            }
            file.last_used.elapsed() >= retention.unused_files.0
        });
        for ((principal, hash), file) in unused.collect::<Vec<_>>() {
            self.account(Some(&file.tag), None, |usage| &mut usage.files);
            let key = file_key(&principal, hash);
            batch.delete(Table::Objects, &key).delete(Table::Blobs, &key);
        }
    }
}
