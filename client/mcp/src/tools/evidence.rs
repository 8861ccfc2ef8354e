//! Judging recordings: reports, comparisons and proof by replay. Each takes an id or a file.

use framestep_client::{Client, Evidence, write_atomically};
use framestep_toolkit::{
    archive::{self, Locator, node_of},
    game::read_cartridge,
    report::{self, Document},
    verify,
};

use crate::prelude::*;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Markdown,
    Json,
}

/// Find where a recorded game was slow or broken.
///
/// It gives dropped frames, the functions that ran long, runtime errors and figures for each
/// section. Findings come first.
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

/// Compare two recordings of one route, such as before and after a change.
///
/// `regressed` says whether frame times, dropped frames or errors got worse, and the sections say
/// where.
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
    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        let Self { before, after, target_fps, format, output_path } = self;
        let after = call.server.recording_or_last(after, before.as_deref().unwrap_or_default())?;
        let before = call.server.recording_or_last(before, &after)?;
        let report =
            Report { recording: Some(after), branch_id: None, target_fps, format, output_path };
        report.against(Some(before), call).await
    }
}

impl Report {
    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        self.against(None, call).await
    }

    async fn against(&self, before: Option<String>, call: &Call<'_>) -> Result<Output> {
        let mut node = ReportNode::default();
        let output = self.make(before, &mut node, call).await;
        for id in node.imported {
            // Retention takes a copy that could not be deleted.
            let _ = call.server.client.delete_recording(&id, false).await;
        }
        output
    }

    async fn make(
        &self,
        before: Option<String>,
        node: &mut ReportNode,
        call: &Call<'_>,
    ) -> Result<Output> {
        let server = call.server;
        let writable = |path| server.workspace.output(path, &["md", "json", "html"]);
        let file = self.output_path.as_ref().map(writable).transpose()?;
        let after = server.recording_or_last(self.recording.clone(), "")?;
        let id = node.bring(&server.client, server.locate(&after).await?).await?;
        let baseline = match &before {
            Some(before) => Some(node.bring(&server.client, server.locate(before).await?).await?),
            None => None,
        };
        let options = report::Options { branch: self.branch_id, target_fps: self.target_fps };
        let document =
            Document::on_daemon(server.client.clone(), &id, baseline.as_deref(), options);
        let render = |format| call.unless_cancelled(document.render(format));

        let is_json = matches!(self.format, Some(Format::Json));
        let shown =
            render(if is_json { v1::ReportFormat::Json } else { v1::ReportFormat::Markdown })
                .await?;
        let text = String::from_utf8_lossy(&shown.bytes);
        let report = if is_json { json::embedded(&text) } else { text.into() };
        if let Some((path, ending)) = &file {
            write_atomically(path, &render(report::format_of(ending)).await?.bytes)?;
        }
        let subject = match before {
            Some(before) => json!({"before": before, "after": after, "regressed": shown.regressed}),
            None => json!({"recording": after}),
        };
        let path = file.as_ref().map(|(path, _)| path.to_string_lossy());
        Ok(Output::new(subject).with(json!({"outputPath": path, "report": report})))
    }
}

/// The node that makes a report: that of the first recording which is brought.
#[derive(Default)]
struct ReportNode {
    name: Option<String>,
    /// The copies made on it for this call.
    imported: Vec<String>,
}

impl ReportNode {
    /// Gives the recording's id on this node, importing it if it is elsewhere.
    async fn bring(&mut self, client: &Client, recording: Locator) -> Result<String> {
        if let Locator::Stored(id) = &recording
            && self.name.get_or_insert_with(|| node_of(id).into()) == node_of(id)
        {
            return Ok(id.clone());
        }
        let target = self.name.as_ref().map_or_else(|| client.clone(), |name| client.on_node(name));
        let copy = match recording {
            Locator::File(path) => target.import_recording(&*path).await?,
            Locator::Stored(id) => {
                target.import_recording(&*archive::download_temporary(client, &id).await?).await?
            }
        };
        self.name.get_or_insert_with(|| node_of(&copy.recording_id).into());
        self.imported.push(copy.recording_id.clone());
        Ok(copy.recording_id)
    }
}

/// Prove a recording by replaying it.
///
/// The result is verified, mismatch, unverifiable or malformed, with every restore and memory write
/// in it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Verify {
    /// An id, or the path of a .fsrec archive or controller trace. Default: the last.
    recording: Option<String>,
    /// The ROM, for an archive that does not hold it.
    rom_path: Option<String>,
}

impl Verify {
    pub async fn run(self, call @ Call { server, .. }: &Call<'_>) -> Result<Output> {
        let name = server.recording_or_last(self.recording, "")?;
        let evidence = match server.locate(&name).await? {
            Locator::File(path) => Evidence::open(&path)?,
            Locator::Stored(id) => {
                Evidence::Archive(Ok(archive::fetch(&server.client, &id).await?))
            }
        };
        let load = |path| -> Result<_> { Ok(read_cartridge(&server.workspace.input(path)?)?) };
        let rom = self.rom_path.map(load).transpose()?;
        let replay = tokio::task::spawn_blocking(move || verify::check(evidence, rom, &|_| ()));
        let replay = async { replay.await.map_err(|error| Problem::new("internal", error)) };
        let checked = call.unless_cancelled(replay).await?;
        let next = (checked.outcome == verify::Outcome::Unverifiable).then_some(
            "If the reason is a missing or other ROM, pass the recorded one as romPath.",
        );
        Ok(Output::new(json!({"recording": name})).with(checked.json).with(json!({"next": next})))
    }
}
