//! Stores an archive as a finished recording.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{BufReader, Seek},
    sync::Arc,
};

use framestep_recording::{Appended, Archive, ArchiveError, Line, Part};
use framestep_store::Table;
use framestep_types::{Console, RecordingId};

use super::{
    Catalog, Metadata, RecordingRecord, Writes,
    format::{Stored, keys},
};
use crate::{Owner, RequestKey, Result};

const BATCH_BYTES: u64 = 4 << 20;

impl Catalog {
    /// Imports a zip file, unless this request has done so already. Says which. The work goes on if
    /// the caller goes, and holds `permit` until it ends.
    pub async fn import_once(
        self: &Arc<Self>,
        id: RecordingId,
        owner: Owner,
        request: Option<RequestKey>,
        mut zip: File,
        permit: impl Send + 'static,
    ) -> Result<(RecordingRecord, bool)> {
        let in_flight = self.in_flight.lock(&owner, request.as_ref()).await;
        self.blocking(move |catalog| {
            let _held = (in_flight, permit);
            if let Some(earlier) = catalog.recording_made_by(&owner, request.as_ref())? {
                return Ok((Arc::unwrap_or_clone(earlier), true));
            }
            zip.rewind()?;
            let archive = Archive::from_zip(BufReader::new(zip), catalog.limits.archive_bytes)?;
            Ok((catalog.import(id, &owner, request, &archive)?, false))
        })
        .await
    }

    /// Checks every part before it writes any. Blocks.
    fn import(
        &self,
        id: RecordingId,
        owner: &Owner,
        request: Option<RequestKey>,
        archive: &Archive,
    ) -> Result<RecordingRecord> {
        let journal = archive.journal();
        let consoles = Console::BOTH.into_iter().flat_map(|console| archive.of_console(console));
        let roms = consoles.map(|archive| archive.rom()).collect::<Result<Vec<_>, _>>()?;
        let parts = archive.try_parts()?;
        let mut size = 0;
        for text in journal.read_texts(journal.entries()) {
            let (index, text) = text?;
            // Opening the archive skipped what its events say.
            Line::parse(&text)
                .map_err(|cause| ArchiveError::Line { line: index as u64 + 1, cause })?;
            size += text.len() as u64 + 1;
        }
        for &part in &parts {
            let bytes = archive.read_checked(part)?.len() as u64;
            size += if matches!(part, Part::Symbols(_)) { 0 } else { bytes };
        }
        self.room(&owner.principal, size)?;

        let mut pins = Vec::new();
        for source in journal.start().consoles().flat_map(|start| &start.symbols) {
            let bytes = archive.read(Part::Symbols(source.sha256))?;
            pins.push(self.add_file(owner, source.sha256, bytes)?);
        }
        for rom in roms.into_iter().flatten() {
            pins.push(self.add_file(owner, rom.info().sha256, rom.bytes().into())?);
        }
        let record = RecordingRecord {
            id,
            meta: Metadata::new(owner, size, request),
            session: None,
            running: false,
            start: Arc::new(journal.start().clone()),
            totals: journal.totals().clone(),
            limits: Default::default(),
            keep_pictures: true,
            execution: Default::default(),
            receipt_bytes: 0,
            tombstone: None,
        };
        if let Err(refusal) = self.copy(archive, parts, &record) {
            let mut undo = Writes::default();
            undo.delete_recording(&record.id);
            drop(self.write(undo));
            return Err(refusal);
        }
        self.publish(record.clone());
        Ok(record)
    }

    fn copy(
        &self,
        archive: &Archive,
        parts: BTreeSet<Part>,
        record: &RecordingRecord,
    ) -> Result<()> {
        let id = &record.id;
        let write_if_large = |writes: &mut Writes| match writes.0.bytes() {
            BATCH_BYTES.. => self.store.write(std::mem::take(&mut writes.0)).wait(),
            _ => Ok(()),
        };
        let mut writes = Writes::default();
        writes.0.put(Table::Objects, keys::importing(id), RecordingId::encode(id));
        for part in parts.into_iter().filter(|part| !matches!(part, Part::Symbols(_))) {
            writes.0.put(Table::Attachments, keys::part(id, part), archive.read(part)?);
            write_if_large(&mut writes)?;
        }
        for text in archive.journal().read_texts(archive.journal().entries()) {
            let (index, text) = text?;
            let line = Appended { index: index as u64, text, files: Vec::new() };
            writes.put_line(id, line);
            write_if_large(&mut writes)?;
        }
        writes.0.delete(Table::Objects, keys::importing(id));
        writes.put_recording(record);
        Ok(self.store.write(writes.0).wait()?)
    }
}
