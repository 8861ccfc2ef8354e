//! What outlives a session: checkpoints and recordings.

use std::cmp::Reverse;

use framestep_api::{Reason, v1};

use crate::{Client, Listing, Result, Rom, Source, Unary, random_key};

/// Which checkpoints or recordings to list. The default is all that the principal may read.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// Only those of this session.
    pub session_id: Option<String>,
    /// Only those of this owner.
    pub mine: bool,
    /// Only the newest so many.
    pub newest: Option<usize>,
}

impl Filter {
    fn most(&self) -> usize {
        self.newest.unwrap_or(usize::MAX)
    }

    fn session(&self) -> String {
        self.session_id.clone().unwrap_or_default()
    }

    fn newest_first<T>(&self, listing: Listing<T>, created: fn(&T) -> u64) -> Listing<T> {
        let mut listing = listing.sorted_by_key(|item| Reverse(created(item)));
        listing.items.truncate(self.most());
        listing
    }
}

impl Client {
    pub async fn checkpoint(&self, id: &str) -> Result<v1::Checkpoint> {
        let reply = self.call(v1::GetCheckpointRequest { checkpoint_id: id.into() }).await?;
        Ok(reply.checkpoint.unwrap_or_default())
    }

    /// From every node, newest first.
    pub async fn checkpoints(&self, filter: &Filter) -> Result<Listing<v1::Checkpoint>> {
        let request = |page_size, page_token| v1::ListCheckpointsRequest {
            page_size,
            page_token,
            session_id: filter.session(),
            mine: filter.mine,
        };
        let listing =
            self.list(filter.most(), request, |page| (page.checkpoints, page.next_page_token));
        Ok(filter.newest_first(listing.await?, |checkpoint| checkpoint.created_unix_ms))
    }

    /// The bytes of a `.fsstate` file. [`Client::download_to`] writes one.
    pub async fn export_checkpoint(&self, id: &str) -> Result<Vec<u8>> {
        Ok(self.download(v1::ExportCheckpointRequest { checkpoint_id: id.into() }).await?.0)
    }

    /// In a fleet, choose the node of the session that will restore it with [`Client::on_node`].
    pub async fn import_checkpoint(&self, file: impl Into<Source>) -> Result<v1::Checkpoint> {
        self.upload_checkpoint(file.into(), String::new()).await
    }

    /// The same with its ROM, which forks need. The file may then be a PyBoy or BESS state too.
    pub async fn import_checkpoint_with(
        &self,
        file: impl Into<Source>,
        rom: &Rom,
    ) -> Result<v1::Checkpoint> {
        let node = self.place().await?;
        node.upload_rom(rom).await?;
        node.upload_checkpoint(file.into(), rom.sha256().to_string()).await
    }

    async fn upload_checkpoint(&self, file: Source, rom_sha256: String) -> Result<v1::Checkpoint> {
        let source = file.checked("a checkpoint", self.limits().await?.archive_bytes)?;
        let request_id = random_key();
        let head = v1::ImportCheckpointRequest { request_id, rom_sha256, ..Default::default() };
        let message = move |chunk| v1::ImportCheckpointRequest { chunk, ..head.clone() };
        Ok(self.place().await?.upload(&source, message).await?.checkpoint.unwrap_or_default())
    }

    /// Makes a scratch checkpoint durable, under the same id.
    pub async fn persist_checkpoint(&self, id: &str, label: &str) -> Result<v1::Checkpoint> {
        let request =
            v1::PersistCheckpointRequest { checkpoint_id: id.into(), label: label.into() };
        Ok(self.call(request).await?.checkpoint.unwrap_or_default())
    }

    /// Plays the route that led to a checkpoint into a finished recording.
    pub async fn record_route(&self, checkpoint_id: &str, name: &str) -> Result<v1::Recording> {
        let (checkpoint_id, name) = (checkpoint_id.into(), name.into());
        let request = v1::RecordRouteRequest { checkpoint_id, name, request_id: random_key() };
        Ok(self.call(request).await?.recording.unwrap_or_default())
    }

    pub async fn delete_checkpoint(&self, id: &str, as_operator: bool) -> Result<()> {
        let request = v1::DeleteCheckpointRequest { checkpoint_id: id.into(), as_operator };
        self.delete(request, Reason::CheckpointNotFound).await
    }

    /// Its status, with live counters while it runs.
    pub async fn recording(&self, id: &str) -> Result<v1::Recording> {
        let reply = self.call(v1::GetRecordingRequest { recording_id: id.into() }).await?;
        Ok(reply.recording.unwrap_or_default())
    }

    /// From every node, newest first.
    pub async fn recordings(&self, filter: &Filter) -> Result<Listing<v1::Recording>> {
        let request = |page_size, page_token| v1::ListRecordingsRequest {
            page_size,
            page_token,
            session_id: filter.session(),
            mine: filter.mine,
        };
        let listing =
            self.list(filter.most(), request, |page| (page.recordings, page.next_page_token));
        Ok(filter.newest_first(listing.await?, |recording| recording.created_unix_ms))
    }

    /// The whole journal, or one branch's history from its root.
    pub async fn entries(&self, id: &str, branch: Option<u32>) -> Result<Vec<v1::Entry>> {
        let request = |page_size, page_token| v1::ListEntriesRequest {
            recording_id: id.into(),
            page_size,
            page_token,
            branch,
        };
        self.pages(usize::MAX, request, |page| (page.entries, page.next_page_token)).await
    }

    /// The bytes of a `.fsrec` archive. [`Client::download`] and [`Client::download_to`] take the
    /// other formats, clips and reports.
    pub async fn export_recording(&self, id: &str, with_rom: bool) -> Result<Vec<u8>> {
        let request =
            v1::ExportRecordingRequest { recording_id: id.into(), with_rom, ..Default::default() };
        Ok(self.download(request).await?.0)
    }

    pub async fn import_recording(&self, file: impl Into<Source>) -> Result<v1::Recording> {
        let source = file.into().checked("an archive", self.limits().await?.archive_bytes)?;
        let id = random_key();
        let message = move |chunk| v1::ImportRecordingRequest { request_id: id.clone(), chunk };
        Ok(self.place().await?.upload(&source, message).await?.recording.unwrap_or_default())
    }

    /// Exempts a recording from retention by age, or lets it go again.
    pub async fn keep_recording(&self, id: &str, keep: bool) -> Result<v1::Recording> {
        let reply = self.call(v1::KeepRecordingRequest { recording_id: id.into(), keep }).await?;
        Ok(reply.recording.unwrap_or_default())
    }

    pub async fn delete_recording(&self, id: &str, as_operator: bool) -> Result<()> {
        let request = v1::DeleteRecordingRequest { recording_id: id.into(), as_operator };
        self.delete(request, Reason::RecordingNotFound).await
    }

    /// After a lost reply, `gone` means that the earlier attempt worked.
    pub(crate) async fn delete(&self, request: impl Unary, gone: Reason) -> Result<()> {
        let mut retry = self.retry(&request);
        match self.resend(&mut retry, || self.call_once(&request)).await {
            Err(error) if error.reason() == gone && retry.in_doubt() => Ok(()),
            reply => reply.map(drop),
        }
    }
}
