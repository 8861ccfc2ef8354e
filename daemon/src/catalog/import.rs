//! Stores an archive as a finished recording.

use std::sync::Arc;

use framestep_recording::{Appended, Archive, Part};
use framestep_store::{Batch, Table};
use framestep_types::RecordingId;

use super::{Catalog, RecordingRecord, Tag, journal, kind};
use crate::{auth::Owner, records, refusal::Result, requests::RequestKey};

const BATCH_BYTES: u64 = 4 << 20;

/// While this key exists, what is stored under the id is incomplete.
fn marker(id: &RecordingId) -> Vec<u8> {
    records::key(kind::IMPORTING, id.as_str(), &[])
}

/// Removes what an unfinished import wrote.
pub(super) fn abandon(id: &RecordingId) -> Batch {
    let mut batch = Batch::new().essential();
    journal::delete(batch.delete(Table::Objects, marker(id)), id);
    batch
}

impl Catalog {
    /// Checks every part before it writes any. Blocks.
    pub fn import(
        &self,
        id: RecordingId,
        owner: &Owner,
        request: Option<RequestKey>,
        archive: &Archive,
    ) -> Result<RecordingRecord> {
        let journal = archive.journal();
        let rom = archive.rom()?;
        let mut size: u64 = journal.texts().iter().map(|text| text.len() as u64 + 1).sum();
        for part in archive.parts() {
            let bytes = archive.read_checked(part)?.len() as u64;
            size += if matches!(part, Part::Symbols(_)) { 0 } else { bytes };
        }
        self.room(&owner.principal, size)?;

        let mut pins = Vec::new();
        for source in &journal.start().symbols {
            pins.push(self.add_file(
                owner,
                source.sha256,
                archive.read(Part::Symbols(source.sha256))?,
            )?);
        }
        if let Some(rom) = rom {
            pins.push(self.add_file(owner, rom.info().sha256, rom.bytes().into())?);
        }
        let record = RecordingRecord {
            id,
            tag: Tag::new(owner, size, request),
            session: None,
            running: false,
            start: Arc::new(journal.start().clone()),
            totals: journal.totals().clone(),
            limits: Default::default(),
            keep_pictures: true,
            execution: Default::default(),
            tombstone: None,
        };
        self.copy(archive, &record).inspect_err(|_| drop(self.store.write(abandon(&record.id))))?;
        self.publish(record.clone());
        Ok(record)
    }

    fn copy(&self, archive: &Archive, record: &RecordingRecord) -> Result<()> {
        let (id, mut batch) = (&record.id, Batch::new());
        let write_if_large = |batch: &mut Batch| match batch.bytes() {
            BATCH_BYTES.. => self.store.write(std::mem::take(batch)).wait(),
            _ => Ok(()),
        };
        batch.put(Table::Objects, marker(id), records::encode(id));
        for part in archive.parts().into_iter().filter(|part| !matches!(part, Part::Symbols(_))) {
            write_if_large(batch.put(
                Table::Attachments,
                journal::part_key(id, part),
                archive.read(part)?,
            ))?;
        }
        for (text, index) in archive.journal().texts().iter().zip(0..) {
            journal::put_line(
                &mut batch,
                id,
                Appended { index, text: text.to_string(), files: Vec::new() },
                None,
            );
            write_if_large(&mut batch)?;
        }
        record.put(batch.delete(Table::Objects, marker(id)));
        Ok(self.store.write(batch).wait()?)
    }
}
