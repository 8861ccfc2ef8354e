//! Stored explorations. The plan and the results are bytes that only the explorer reads.

use std::sync::Arc;

use framestep_api::Reason;
use framestep_store::{Pending, StoreError, Table};

use super::{
    Asker, Catalog, ExplorationRecord, JobStatus, Page, Writes,
    format::{ExplorationV2, Stored, keys},
};
use crate::{ExplorationId, Owner, Refusal, RequestKey, Result};

/// What an exploration starts from. It has its own copy, so that its checkpoint may be deleted.
pub(crate) struct ExplorationStart {
    pub plan: Vec<u8>,
    /// A state file, unless it starts at power-on.
    pub state: Option<Vec<u8>>,
}

impl Catalog {
    fn unknown_exploration(&self, id: &ExplorationId) -> Refusal {
        let message = format!(
            "you have no exploration {id}; an owner key reaches only those that it started"
        );
        self.not_found(Reason::ExplorationNotFound, message)
    }

    pub fn exploration(
        &self,
        asker: Asker<'_>,
        id: &ExplorationId,
    ) -> Result<Arc<ExplorationRecord>> {
        let record = self.index.lock().explorations.get(id.as_str()).cloned();
        record.filter(|record| record.is_for(asker)).ok_or_else(|| self.unknown_exploration(id))
    }

    /// Newest first.
    pub fn explorations(
        &self,
        asker: Asker<'_>,
        page: Page,
    ) -> (Vec<Arc<ExplorationRecord>>, Option<u64>) {
        let before = page.after.unwrap_or(u64::MAX);
        let listed =
            |record: &ExplorationRecord| record.is_for(asker) && record.meta.created_us < before;
        let mut records = self.index.lock().explorations.matching(listed);
        records.sort_by_key(|record| record.meta.created_us);
        page.take(records.into_iter().rev(), |record| record.meta.created_us)
    }

    pub fn running_explorations(&self) -> Vec<Arc<ExplorationRecord>> {
        self.index.lock().explorations.matching(|record| record.status.state.is_running())
    }

    pub fn exploration_made_by(
        &self,
        owner: &Owner,
        request: Option<&RequestKey>,
    ) -> Result<Option<Arc<ExplorationRecord>>> {
        self.index.lock().explorations.made_by(owner, request)
    }

    /// Must be run to its end, or the store and the index disagree until the next start.
    pub async fn add_exploration(
        &self,
        record: ExplorationRecord,
        start: ExplorationStart,
    ) -> Result<()> {
        self.room(&record.meta.owner.principal, record.meta.size)?;
        let id = &record.id;
        let mut writes = Writes::default();
        writes.0.put(Table::Blobs, keys::exploration_part(id, keys::PLAN), start.plan);
        if let Some(state) = start.state {
            writes.0.put(Table::Blobs, keys::exploration_part(id, keys::STATE), state);
        }
        writes.0.put(Table::Objects, keys::exploration(id), ExplorationV2::encode(&record));
        self.write(writes).await?;
        self.index.lock().put_exploration(record);
        Ok(())
    }

    /// Stores how far it has got, unless it has been deleted. With no `results` the last ones stay.
    pub async fn update_exploration(
        &self,
        id: &ExplorationId,
        status: JobStatus,
        results: Option<Vec<u8>>,
    ) -> Result<(), StoreError> {
        let (record, written) = {
            // Held until the write is queued, so that it cannot follow a deletion.
            let index = self.index.lock();
            let Some(record) = index.explorations.get(id.as_str()) else { return Ok(()) };
            let mut record = ExplorationRecord { status, ..ExplorationRecord::clone(record) };
            let mut writes = Writes::default();
            if let Some(results) = results {
                record.result_bytes = results.len() as u64;
                writes.0.put(Table::Blobs, keys::exploration_part(id, keys::RESULTS), results);
            }
            writes.0.put(Table::Objects, keys::exploration(id), ExplorationV2::encode(&record));
            (record, self.write(writes))
        };
        written.await?;
        let mut index = self.index.lock();
        if index.explorations.get(id.as_str()).is_some() {
            index.put_exploration(record);
        }
        Ok(())
    }

    pub fn delete_exploration(&self, id: &ExplorationId) -> Pending {
        let mut writes = Writes::default();
        let mut index = self.index.lock();
        index.remove_exploration(id, &mut writes);
        self.write(writes)
    }

    /// Blocks.
    pub fn exploration_start(&self, record: &ExplorationRecord) -> Result<ExplorationStart> {
        let state = || self.exploration_part(&record.id, keys::STATE, "the starting state");
        Ok(ExplorationStart {
            plan: self.exploration_part(&record.id, keys::PLAN, "the plan")?,
            state: record.from_checkpoint.then(state).transpose()?,
        })
    }

    /// Those that were last stored, if any have been. Blocks.
    pub fn exploration_results(&self, record: &ExplorationRecord) -> Result<Option<Vec<u8>>> {
        let read = || self.exploration_part(&record.id, keys::RESULTS, "the list of discoveries");
        (record.result_bytes > 0).then(read).transpose()
    }

    fn exploration_part(&self, id: &ExplorationId, part: &[u8], name: &str) -> Result<Vec<u8>> {
        match self.store.get(Table::Blobs, keys::exploration_part(id, part))? {
            Some(bytes) => Ok(bytes),
            None => {
                self.exploration(Asker::Operator, id)?;
                Err(self.incomplete(format_args!("{name} of exploration {id}")).into())
            }
        }
    }
}
