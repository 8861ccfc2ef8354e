use std::{
    io::{BufReader, BufWriter, Seek},
    sync::Arc,
};

use framestep_api::{
    Reason,
    v1::{self, recording_service_server::RecordingService},
};
use framestep_recording::{Archive, ArchiveError, Line};
use framestep_types::{Digest, RecordingId};
use tokio::io::AsyncWriteExt;
use tonic::{Request, Streaming};

use super::{
    Api, Rpc,
    checkpoint::remover,
    from_wire, reply,
    to_wire::{self, or_empty},
    transfer::{Download, Upload, download, spool},
};
use crate::{
    auth::Caller,
    catalog::{Page, RecordingRecord},
    node::Node,
    refusal::{Refusal, Result},
    requests::RequestKey,
};

const PAGE_BYTES: usize = 1 << 20;

impl Api {
    pub(super) fn readable(&self, caller: &Caller, id: &str) -> Result<Arc<RecordingRecord>> {
        self.0.catalog.recording(caller.principal()?, caller.owner().ok(), &self.0.parse_id(id)?)
    }
}

fn entry(index: u64, json: String) -> Result<v1::Entry> {
    let line = Line::parse(&json).map_err(|cause| ArchiveError::Line { line: index + 1, cause })?;
    let (action, digests) = (&line.entry.action, line.entry.digests);
    Ok(v1::Entry {
        index,
        branch: line.branch,
        op: action.name().into(),
        frame: line.entry.frame,
        state_digest: digests.state.to_string(),
        screen_digest: digests.screen.to_string(),
        inputs: action.inputs().iter().map(|&input| input.into()).collect(),
        events: line.events().iter().map(to_wire::event).collect(),
        json,
    })
}

/// The whole journal is read straight from the page's first line. A branch needs all lines, to follow its restores.
fn entries(
    node: &Node,
    record: &RecordingRecord,
    page: Page,
    branch: Option<u32>,
) -> Result<v1::ListEntriesResponse> {
    let from = page.after.map_or(0, |after| after.saturating_add(1));
    let archive = branch.map(|_| node.catalog.archive(record)).transpose()?;
    let lines: Box<dyn Iterator<Item = (u64, Result<String, ArchiveError>)>> = match &archive {
        None => Box::new((from..record.totals.entries).zip(node.catalog.lines(&record.id, from))),
        Some(archive) => {
            let (journal, indexes) =
                (archive.journal(), archive.journal().branch(branch)?.entries().to_vec());
            let later = indexes.into_iter().filter(move |&index| index as u64 >= from);
            Box::new(later.map(|index| (index as u64, Ok(journal.texts()[index].to_string()))))
        }
    };
    let (mut listed, mut bytes) = (v1::ListEntriesResponse::default(), 0);
    for (index, text) in lines {
        if listed.entries.len() == page.size || bytes >= PAGE_BYTES {
            listed.next_page_token = or_empty(listed.entries.last().map(|entry| entry.index));
            break;
        }
        let text = text?;
        bytes += text.len();
        listed.entries.push(entry(index, text)?);
    }
    Ok(listed)
}

fn export(
    node: &Node,
    record: &RecordingRecord,
    request: &v1::ExportRecordingRequest,
) -> Result<std::fs::File> {
    let format = from_wire::choice("format", request.format)?;
    let _rom = request
        .with_rom
        .then(|| node.catalog.rom(&record.tag.owner.principal, record.start.rom))
        .transpose()?;
    let (archive, file) = (node.catalog.archive(record)?, spool(node)?);
    let text = BufWriter::new(&file);
    match format {
        v1::ExportFormat::Unspecified | v1::ExportFormat::Fsrec => {
            archive.write_zip(text, request.with_rom)?
        }
        v1::ExportFormat::Json => framestep_recording::write_json(&archive, text)?,
        v1::ExportFormat::Csv => framestep_recording::write_csv(&archive, text)?,
        v1::ExportFormat::Trace => {
            framestep_trace::export(&archive.journal().branch(request.branch)?.route(), text)?
        }
    }
    Ok(file)
}

#[tonic::async_trait]
impl RecordingService for Api {
    type ExportRecordingStream = Download<v1::ExportRecordingResponse>;
    type ClipRecordingStream = Download<v1::ClipRecordingResponse>;
    type ReportRecordingStream = Download<v1::ReportRecordingResponse>;

    async fn get_recording(
        &self,
        request: Request<v1::GetRecordingRequest>,
    ) -> Rpc<v1::GetRecordingResponse> {
        let (caller, request) = self.open(request)?;
        let record = self.readable(&caller, &request.recording_id)?;
        reply(v1::GetRecordingResponse { recording: Some(to_wire::recording(&self.0, &record)) })
    }

    async fn list_recordings(
        &self,
        request: Request<v1::ListRecordingsRequest>,
    ) -> Rpc<v1::ListRecordingsResponse> {
        let (caller, request) = self.open(request)?;
        let principal = caller.principal()?;
        let filter = from_wire::Filter::new(&caller, request.mine, &request.session_id)?;
        let page = from_wire::page(request.page_size, &request.page_token)?;
        let wanted = |record: &RecordingRecord| filter.passes(&record.tag, &record.session);
        let (records, end) =
            self.0.catalog.recordings(principal, caller.owner().ok(), page, wanted);
        let recordings = records.iter().map(|record| to_wire::recording(&self.0, record)).collect();
        reply(v1::ListRecordingsResponse { recordings, next_page_token: or_empty(end) })
    }

    async fn list_entries(
        &self,
        request: Request<v1::ListEntriesRequest>,
    ) -> Rpc<v1::ListEntriesResponse> {
        let (caller, request) = self.open(request)?;
        let record = self.readable(&caller, &request.recording_id)?;
        let page = from_wire::page(request.page_size, &request.page_token)?;
        let _room = self.0.transfer_room().await?;
        reply(self.0.blocking(move |node| entries(node, &record, page, request.branch)).await?)
    }

    async fn export_recording(
        &self,
        request: Request<v1::ExportRecordingRequest>,
    ) -> Rpc<Self::ExportRecordingStream> {
        let (caller, request) = self.open(request)?;
        let record = self.readable(&caller, &request.recording_id)?;
        let room = self.0.transfer_room().await?;
        let (file, room) =
            self.0.blocking(move |node| Ok((export(node, &record, &request)?, room))).await?;
        reply(download(file, room, v1::ExportRecordingResponse::default(), |message| {
            &mut message.chunk
        })?)
    }

    async fn import_recording(
        &self,
        request: Request<Streaming<v1::ImportRecordingRequest>>,
    ) -> Rpc<v1::ImportRecordingResponse> {
        let (caller, stream) = self.open(request)?;
        let (owner, limit) = (caller.owner()?.clone(), self.0.limits.archive_bytes);
        let mut upload = Upload::begin(&self.0, stream, |message| &mut message.chunk).await?;
        let (mut file, mut fingerprint) =
            (tokio::fs::File::from_std(spool(&self.0)?), twox_hash::XxHash3_128::new());
        while let Some(chunk) = upload.chunk(("archive_bytes", limit)).await? {
            self.0.catalog.store.room().map_err(Refusal::from)?;
            fingerprint.write(&chunk);
            file.write_all(&chunk).await.map_err(Refusal::from)?;
        }
        file.flush().await.map_err(Refusal::from)?;
        let mut file = file.into_std().await;
        let id = std::mem::take(&mut upload.first.request_id);
        let key = RequestKey::new(id, || Digest(fingerprint.finish_128().to_be_bytes()))?;

        let turn = self.0.in_flight.turn(&owner, key.as_ref()).await;
        let imported = self.0.blocking(move |node| {
            let _held_to_the_end = (turn, upload);
            if let Some(earlier) = node.catalog.recording_made_by(&owner, key.as_ref())? {
                return Ok((to_wire::recording(node, &earlier), true));
            }
            file.rewind()?;
            let archive = Archive::from_zip(BufReader::new(file), limit)?;
            Ok((
                to_wire::recording(
                    node,
                    &node.catalog.import(node.ids.fresh(), &owner, key, &archive)?,
                ),
                false,
            ))
        });
        let (recording, duplicate) = imported.await?;
        reply(v1::ImportRecordingResponse { recording: Some(recording), duplicate })
    }

    async fn delete_recording(
        &self,
        request: Request<v1::DeleteRecordingRequest>,
    ) -> Rpc<v1::DeleteRecordingResponse> {
        let (caller, request) = self.open(request)?;
        let remover =
            remover(&caller, request.as_operator, "delete_recording", &request.recording_id)?;
        let id: RecordingId = self.0.parse_id(&request.recording_id)?;
        self.0.catalog.delete_recording(remover, &id)?.await.map_err(Refusal::unknown_outcome)?;
        reply(v1::DeleteRecordingResponse {})
    }

    async fn keep_recording(
        &self,
        request: Request<v1::KeepRecordingRequest>,
    ) -> Rpc<v1::KeepRecordingResponse> {
        let (caller, request) = self.open(request)?;
        let record = self.readable(&caller, &request.recording_id)?;
        if !request.keep && *caller.owner()? != record.tag.owner {
            let message = "only the recording's owner can let retention take it again";
            return Err(Refusal::new(Reason::PermissionDenied, message).into());
        }
        self.0.catalog.keep(&record.id, request.keep)?.await.map_err(Refusal::unknown_outcome)?;
        reply(v1::KeepRecordingResponse { recording: Some(to_wire::recording(&self.0, &record)) })
    }

    async fn review_recording(
        &self,
        request: Request<v1::ReviewRecordingRequest>,
    ) -> Rpc<v1::ReviewRecordingResponse> {
        let (caller, request) = self.open(request)?;
        reply(self.review(&caller, request).await?)
    }

    async fn clip_recording(
        &self,
        request: Request<v1::ClipRecordingRequest>,
    ) -> Rpc<Self::ClipRecordingStream> {
        let (caller, request) = self.open(request)?;
        reply(self.clip(&caller, request).await?)
    }

    async fn report_recording(
        &self,
        request: Request<v1::ReportRecordingRequest>,
    ) -> Rpc<Self::ReportRecordingStream> {
        let (caller, request) = self.open(request)?;
        reply(self.report(&caller, request).await?)
    }
}
