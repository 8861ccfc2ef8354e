//! `RecordingService`.

mod entries;
mod replay;

use std::{
    io::{self, BufWriter, PipeWriter},
    sync::Arc,
};

use framestep_api::v1::{self, recording_service_server::RecordingService};
use framestep_recording::{ArchiveError, write_csv, write_json, write_trace};
use framestep_types::{Console, Digest};
use tokio::io::AsyncWriteExt;
use tonic::{Request, Streaming};

use super::{
    Download, Gate, Replays, ReplyMemory, Rpc, Transfers, from_wire, respond,
    to_wire::{self, or_empty},
};
use crate::{
    Limits, Refusal, RequestKey, Result,
    catalog::{Catalog, RecordingRecord},
};

pub(crate) struct RecordingApi {
    pub gate: Gate,
    pub catalog: Arc<Catalog>,
    pub replays: Replays,
    pub limits: Arc<Limits>,
    pub transfers: Transfers,
    pub reply_memory: ReplyMemory,
}

/// Pins what the file needs, and gives the work that writes the file.
fn export(
    catalog: &Arc<Catalog>,
    record: &RecordingRecord,
    console: Console,
    request: v1::ExportRecordingRequest,
) -> Result<impl FnOnce(PipeWriter) -> Result<()> + use<>> {
    let format = from_wire::choice("format", request.format)?;
    let wanted = record.start.consoles().filter(|_| request.with_rom);
    let pinned_roms = wanted.map(|start| catalog.rom(&record.meta.owner.principal, start.rom));
    let pinned_roms = pinned_roms.collect::<Result<Vec<_>>>()?;
    let whole = catalog.archive(record)?;
    let archive = whole.of_console(console)?;
    Ok(move |pipe| {
        let _pinned_roms = pinned_roms;
        let text = BufWriter::new(pipe);
        let written = match format {
            v1::ExportFormat::Unspecified | v1::ExportFormat::Fsrec => {
                whole.stream_zip(text, request.with_rom).map_err(io::Error::from)
            }
            v1::ExportFormat::Json => write_json(&whole, text),
            v1::ExportFormat::Csv => write_csv(&archive, text),
            v1::ExportFormat::Trace => {
                write_trace(&archive.journal().branch(request.branch)?, text)
            }
        };
        Ok(written.map_err(|error| error.downcast().unwrap_or_else(ArchiveError::Io))?)
    })
}

#[tonic::async_trait]
impl RecordingService for RecordingApi {
    type ExportRecordingStream = Download<v1::ExportRecordingResponse>;
    type ClipRecordingStream = Download<v1::ClipRecordingResponse>;
    type ReportRecordingStream = Download<v1::ReportRecordingResponse>;

    async fn get_recording(
        &self,
        request: Request<v1::GetRecordingRequest>,
    ) -> Rpc<v1::GetRecordingResponse> {
        let (caller, request) = self.gate.open(request)?;
        let record = self.replays.readable(&caller, &request.recording_id)?;
        respond(v1::GetRecordingResponse {
            recording: Some(to_wire::recording(&self.catalog, &record)),
        })
    }

    async fn list_recordings(
        &self,
        request: Request<v1::ListRecordingsRequest>,
    ) -> Rpc<v1::ListRecordingsResponse> {
        let (caller, request) = self.gate.open(request)?;
        let principal = caller.principal()?;
        let filter = from_wire::Filter::new(&caller, request.mine, &request.session_id)?;
        let page = from_wire::page(request.page_size, &request.page_token)?;
        let wanted = |record: &RecordingRecord| filter.passes(&record.meta, &record.session);
        let (records, end) = self.catalog.recordings(principal, caller.owner().ok(), page, wanted);
        let recordings =
            records.iter().map(|record| to_wire::recording(&self.catalog, record)).collect();
        respond(v1::ListRecordingsResponse { recordings, next_page_token: or_empty(end) })
    }

    async fn list_entries(
        &self,
        request: Request<v1::ListEntriesRequest>,
    ) -> Rpc<v1::ListEntriesResponse> {
        let (caller, request) = self.gate.open(request)?;
        let record = self.replays.readable(&caller, &request.recording_id)?;
        let page = from_wire::page(request.page_size, &request.page_token)?;
        let _place = self.transfers.place(&caller).await?;
        let console = caller.console.unwrap_or_default();
        let listed = self.catalog.blocking(move |catalog| {
            entries::list(&catalog.archive(&record)?.of_console(console)?, page, request.branch)
        });
        respond(listed.await?)
    }

    async fn export_recording(
        &self,
        request: Request<v1::ExportRecordingRequest>,
    ) -> Rpc<Self::ExportRecordingStream> {
        let (caller, request) = self.gate.open(request)?;
        let record = self.replays.readable(&caller, &request.recording_id)?;
        let place = self.transfers.place(&caller).await?;
        let console = caller.console.unwrap_or_default();
        let write = self
            .catalog
            .blocking(move |catalog| export(catalog, &record, console, request))
            .await?;
        let head = v1::ExportRecordingResponse::default();
        respond(place.download_written(write, head, |message| &mut message.chunk)?)
    }

    async fn import_recording(
        &self,
        request: Request<Streaming<v1::ImportRecordingRequest>>,
    ) -> Rpc<v1::ImportRecordingResponse> {
        let (caller, stream) = self.gate.open(request)?;
        let owner = caller.owner()?.clone();
        let (first, mut upload) =
            self.transfers.receive(&caller, stream, |message| &mut message.chunk).await?;
        let mut file = tokio::fs::File::from_std(self.transfers.spool()?);
        let mut fingerprint = twox_hash::XxHash3_128::new();
        while let Some(chunk) = upload.chunk("archive_bytes", self.limits.archive_bytes).await? {
            self.catalog.disk_room().map_err(Refusal::from)?;
            fingerprint.write(&chunk);
            file.write_all(&chunk).await.map_err(Refusal::from)?;
        }
        file.flush().await.map_err(Refusal::from)?;
        let key =
            RequestKey::new(first.request_id, || Digest(fingerprint.finish_128().to_be_bytes()))?;

        let id = self.gate.ids.fresh();
        let zip = file.into_std().await;
        let (record, duplicate) =
            self.catalog.import_once(id, owner, key, zip, upload.place).await?;
        let recording = Some(to_wire::recording(&self.catalog, &record));
        respond(v1::ImportRecordingResponse { recording, duplicate })
    }

    async fn delete_recording(
        &self,
        request: Request<v1::DeleteRecordingRequest>,
    ) -> Rpc<v1::DeleteRecordingResponse> {
        let (caller, request) = self.gate.open(request)?;
        let id = &request.recording_id;
        let asker = from_wire::asker(&caller, request.as_operator, "delete_recording", id)?;
        let id = self.gate.ids.parse(id)?;
        self.catalog.delete_recording(asker, &id)?.await.map_err(Refusal::unknown_outcome)?;
        respond(v1::DeleteRecordingResponse {})
    }

    async fn keep_recording(
        &self,
        request: Request<v1::KeepRecordingRequest>,
    ) -> Rpc<v1::KeepRecordingResponse> {
        let (caller, request) = self.gate.open(request)?;
        let record = self.replays.readable(&caller, &request.recording_id)?;
        if !request.keep && *caller.owner()? != record.meta.owner {
            let message = "only the recording's owner can let retention take it again";
            return Err(Refusal::denied(message).into());
        }
        self.catalog.keep(&record.id, request.keep)?.await.map_err(Refusal::unknown_outcome)?;
        respond(v1::KeepRecordingResponse {
            recording: Some(to_wire::recording(&self.catalog, &record)),
        })
    }

    async fn review_recording(
        &self,
        request: Request<v1::ReviewRecordingRequest>,
    ) -> Rpc<v1::ReviewRecordingResponse> {
        let (caller, request) = self.gate.open(request)?;
        respond(self.review(&caller, request).await?)
    }

    async fn clip_recording(
        &self,
        request: Request<v1::ClipRecordingRequest>,
    ) -> Rpc<Self::ClipRecordingStream> {
        let (caller, request) = self.gate.open(request)?;
        respond(self.clip(&caller, request).await?)
    }

    async fn report_recording(
        &self,
        request: Request<v1::ReportRecordingRequest>,
    ) -> Rpc<Self::ReportRecordingStream> {
        let (caller, request) = self.gate.open(request)?;
        respond(self.report(&caller, request).await?)
    }
}
