//! Judging recordings: reports, comparisons and proof by replay. Each takes an id or a file.

use std::{io::Cursor, path::PathBuf, sync::Arc};

use framestep_client::{Client, Evidence, Rom, v1, write_atomically};
use framestep_recording::{Archive, MAX_ARCHIVE_BYTES, Verification};
use framestep_types::RecordingId;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Call,
    checkpoint::{node_name, node_of},
};
use crate::{
    answer::Answer,
    host::{Host, archive_of},
    problem::{Problem, Result},
    shelf::Kind,
};

/// `None` for an id. `run.fsrec` is spelled like one too, so these endings mean a file.
pub fn file_named(host: &Host, name: &str) -> Result<Option<PathBuf>> {
    match name.parse::<RecordingId>() {
        Ok(id) if !["fsrec", "jsonl", "json", "zip"].contains(&id.local_part()) => Ok(None),
        _ => host.workspace.input(name).map(Some),
    }
}

pub async fn stored_archive(host: &Host, known: &str) -> Result<Archive> {
    let bytes = archive_of(&host.client, &host.stored_id(Kind::Recording, known).await?).await?;
    Archive::from_zip(Cursor::new(bytes), MAX_ARCHIVE_BYTES)
        .map_err(|error| Problem::new("invalid_file", error))
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Markdown,
    Json,
}

/// Find where a recorded game was slow or broken: dropped frames, the functions that ran long, runtime
/// errors and figures for each section. Findings come first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Report {
    /// An id, or the path of a .fsrec archive. Default: the last.
    recording: Option<String>,
    /// Default: the last.
    branch_id: Option<u32>,
    /// Default: the display's rate.
    target_fps: Option<f64>,
    /// Default markdown.
    format: Option<Format>,
    /// Also write it to a .md, .json or .html file.
    output_path: Option<String>,
}

/// Compare two recordings of the same route, such as before and after a change. `regressed` says
/// whether frame times, dropped frames or errors got worse, and the sections say where.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Compare {
    /// An id, or the path of a .fsrec archive. Default: the last but one.
    before: Option<String>,
    /// The same. Default: the last.
    after: Option<String>,
    /// Default: the display's rate.
    target_fps: Option<f64>,
    /// Default markdown.
    format: Option<Format>,
    /// Also write it to a .md, .json or .html file.
    output_path: Option<String>,
}

impl Compare {
    pub async fn run(self, call: &Call<'_>) -> Result<Answer> {
        let Self { before, after, target_fps, format, output_path } = self;
        let after = call.host.recording_or_last(after, before.as_deref().unwrap_or_default())?;
        let before = call.host.recording_or_last(before, &after)?;
        let report =
            Report { recording: Some(after), branch_id: None, target_fps, format, output_path };
        report.against(Some(before), call).await
    }
}

impl Report {
    pub async fn run(self, call: &Call<'_>) -> Result<Answer> {
        self.against(None, call).await
    }

    async fn against(&self, before: Option<String>, call: &Call<'_>) -> Result<Answer> {
        let mut visit = Visit { host: call.host, node: None, imported: Vec::new() };
        let answer = self.make(before, &mut visit, call).await;
        for id in visit.imported {
            // Retention takes a copy that could not be deleted.
            let _ = call.host.client.delete_recording(&id, false).await;
        }
        answer
    }

    async fn make(
        &self,
        before: Option<String>,
        visit: &mut Visit<'_>,
        call: &Call<'_>,
    ) -> Result<Answer> {
        let host = call.host;
        let output = self
            .output_path
            .as_ref()
            .map(|path| host.workspace.output(path, &["md", "json", "html"]))
            .transpose()?;
        let after = host.recording_or_last(self.recording.clone(), "")?;
        let mut request = v1::ReportRecordingRequest {
            recording_id: visit.bring(&after).await?,
            branch: self.branch_id,
            target_fps: self.target_fps,
            ..Default::default()
        };
        if let Some(before) = &before {
            request.baseline_recording_id = visit.bring(before).await?;
        }
        let render = |format: v1::ReportFormat| {
            let request = v1::ReportRecordingRequest { format: format.into(), ..request.clone() };
            call.unless_cancelled(host.client.download(request))
        };
        let (report, first) = match self.format {
            Some(Format::Json) => {
                let (bytes, first) = render(v1::ReportFormat::Json).await?;
                (serde_json::from_slice(&bytes).unwrap_or_default(), first)
            }
            _ => {
                let (bytes, first) = render(v1::ReportFormat::Markdown).await?;
                (Value::from(String::from_utf8_lossy(&bytes)), first)
            }
        };
        if let Some((path, ending)) = &output {
            let format = match *ending {
                "md" => v1::ReportFormat::Markdown,
                "json" => v1::ReportFormat::Json,
                _ => v1::ReportFormat::Html,
            };
            write_atomically(path, &render(format).await?.0)?;
        }
        let subject = match before {
            Some(before) => json!({"before": before, "after": after, "regressed": first.regressed}),
            None => json!({"recording": after}),
        };
        let path = output.as_ref().map(|(path, _)| path.to_string_lossy());
        Ok(Answer::new(subject).with(json!({"outputPath": path, "report": report})))
    }
}

/// Brings recordings together on one node, where a report can read them.
struct Visit<'a> {
    host: &'a Host,
    /// The id of the first that was brought.
    node: Option<String>,
    /// The copies made for this call.
    imported: Vec<String>,
}

impl Visit<'_> {
    async fn bring(&mut self, name: &str) -> Result<String> {
        let client: &Client = &self.host.client;
        let target =
            self.node.as_ref().map_or_else(|| client.clone(), |first| node_of(client, first));
        let copy = match file_named(self.host, name)? {
            Some(path) => target.import_recording(&*path).await?,
            None => {
                let id = self.host.stored_id(Kind::Recording, name).await?;
                if node_name(self.node.get_or_insert_with(|| id.clone())) == node_name(&id) {
                    return Ok(id);
                }
                target.import_recording(archive_of(client, &id).await?).await?
            }
        };
        self.node.get_or_insert_with(|| copy.recording_id.clone());
        self.imported.push(copy.recording_id.clone());
        Ok(copy.recording_id)
    }
}

/// Prove a recording by replaying it. The result is verified, mismatch, unverifiable or malformed,
/// with every restore and memory write in it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Verify {
    /// An id, or the path of a .fsrec archive or controller trace. Default: the last.
    recording: Option<String>,
    /// The ROM, for an archive that does not hold it.
    rom_path: Option<String>,
}

impl Verify {
    pub async fn run(self, call @ Call { host, .. }: &Call<'_>) -> Result<Answer> {
        let name = host.recording_or_last(self.recording, "")?;
        let evidence = match file_named(host, &name)? {
            Some(path) => Evidence::open(&path)?,
            None => Evidence::Archive(Ok(stored_archive(host, &name).await?)),
        };
        let load = |path| -> Result<_> {
            let bytes = Rom::read(host.workspace.input(path)?)?.bytes().to_vec();
            framestep_gameboy::Rom::new(bytes)
                .map(Arc::new)
                .map_err(|error| Problem::new("invalid_rom", error))
        };
        let rom = self.rom_path.map(load).transpose()?;
        let replay = tokio::task::spawn_blocking(move || match evidence {
            Evidence::Trace(file) => json!(framestep_trace::verify(file)),
            Evidence::Archive(Ok(archive)) => {
                json!(framestep_recording::verify(&archive, rom, &|_| ()))
            }
            Evidence::Archive(Err(error)) => json!(Verification::from(error)),
        });
        let verdict = call
            .unless_cancelled(async {
                replay.await.map_err(|error| Problem::new("internal", error))
            })
            .await?;
        let next = (verdict["result"] == "unverifiable").then_some(
            "If the reason is a missing or other ROM, pass the recorded one as romPath.",
        );
        Ok(Answer::new(json!({"recording": name})).with(verdict).with(json!({"next": next})))
    }
}
