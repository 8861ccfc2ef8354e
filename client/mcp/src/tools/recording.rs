//! Starting, stopping, annotating and moving recordings.

use std::path::Path;

use framestep_client::Filter;
use framestep_toolkit::{draft::quoted, files::STATE_FOLDER};
use serde_json::Map;

use super::checkpoint::LISTED;
use crate::{arguments::RecordingOptions, local_store::Kind, prelude::*};

/// More actions would not fit in a result.
const MAX_PAGE: u32 = 400;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Status,
    Start,
    Stop,
    Export,
    Archive,
    Restore,
    List,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Outcome {
    Passed,
    Failed,
    NeedsReview,
    Cancelled,
}

/// Manage recordings. export pages the inputs; archive writes a .fsrec, and restore imports one.
///
/// start and stop act on the session. Recordings outlive this server.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Recording {
    action: Action,
    /// start.
    options: Option<RecordingOptions>,
    /// stop: your own judgement; nothing checks it.
    outcome: Option<Outcome>,
    /// stop.
    reason: Option<String>,
    /// export. Default: the last.
    branch_id: Option<u32>,
    /// export: actions to skip. Default 0.
    action_offset: Option<usize>,
    /// export: default 200. list: default 20.
    limit: Option<Within<1, 1000>>,
    /// archive: a .fsrec file. Default: in .framestep/archives.
    output_path: Option<String>,
    /// archive: put the ROM in it. Default false.
    include_rom: Option<bool>,
    /// restore: a .fsrec file.
    archive_path: Option<String>,
    /// Its id. Default: the last.
    recording: Option<String>,
    /// Default: the newest.
    session: Option<String>,
}

impl Recording {
    pub async fn run(mut self, call @ Call { server, .. }: &Call<'_>) -> Result<Output> {
        if self.recording.is_none() && self.session.is_some() {
            let running =
                server.session(&self.session)?.status().await?.moment().recording_id.clone();
            self.recording = Some(running).filter(|id| !id.is_empty());
        }
        match self.action {
            Action::Status => {
                let (known, id) = server.recording(self.recording).await?;
                Ok(Output::new(views::recording(&known, &server.client.recording(&id).await?)))
            }
            Action::Start => {
                let options = Some(self.options.unwrap_or_default().into());
                let request = v1::StartRecordingRequest { options, ..Default::default() };
                let started = server.session(&self.session)?.change(request).await?;
                server.saw(started.moment());
                Ok(Output::new(views::moment(started.moment())))
            }
            Action::Stop => self.stop(server).await,
            Action::Export => call.unless_cancelled(self.export(server)).await,
            Action::Archive => self.archive(server).await,
            Action::Restore => {
                let path = required(self.archive_path, "archivePath", "restore")?;
                let path = server.workspace.input(path)?;
                let imported = server.client.import_recording(&*path).await?;
                server.remember(&imported.recording_id);
                Ok(copied(server, &imported).await)
            }
            Action::List => {
                let most = or(self.limit, LISTED) as usize;
                let filter = Filter {
                    newest: Some(most),
                    mine: server.local_store.is_some(),
                    session_id: None,
                };
                let stored = server.client.recordings(&filter).await?.items;
                let view = |recording: &v1::Recording| {
                    views::recording(&recording.recording_id, recording)
                };
                let Some(store) = &server.local_store else {
                    return Ok(Output::new(json!({"recordings": json::each(&stored, view)})));
                };
                // The copy of a running recording may be a moment behind, or not yet there.
                let mut listed: Vec<_> =
                    stored.iter().filter(|recording| recording.running).map(view).collect();
                let mut notes = store.list(Kind::Recording)?;
                notes.retain(|note| {
                    listed.iter().all(|live| live["recordingId"] != note["recordingId"])
                });
                listed.append(&mut notes);
                listed.truncate(most);
                Ok(Output::new(json!({"recordings": listed})))
            }
        }
    }

    async fn stop(self, server: &Server) -> Result<Output> {
        let outcome = self.outcome.map_or(v1::Outcome::Unspecified, |outcome| match outcome {
            Outcome::Passed => v1::Outcome::Passed,
            Outcome::Failed => v1::Outcome::Failed,
            Outcome::NeedsReview => v1::Outcome::NeedsReview,
            Outcome::Cancelled => v1::Outcome::Cancelled,
        });
        let session = match self.recording {
            Some(known) => {
                let id = server.stored_id(Kind::Recording, &known).await?;
                let recording = server.client.recording(&id).await?;
                if !recording.running {
                    let message = format!("recording {known} is not running here");
                    return Err(Problem::new("not_recording", message));
                }
                Some(recording.session_id)
            }
            None => self.session,
        };
        let reason = self.reason.unwrap_or_default();
        let stopped = server.session(&session)?.stop_recording(outcome, &reason).await?;
        Ok(copied(server, &stopped).await)
    }

    async fn export(self, server: &Server) -> Result<Output> {
        let (known, id) = server.recording(self.recording).await?;
        let branch = match self.branch_id {
            Some(branch) => branch,
            None => server.client.recording(&id).await?.branches.saturating_sub(1),
        };
        let (mut actions, mut held) = (Vec::new(), None);
        for entry in server.client.entries(&id, Some(branch)).await? {
            for input in &entry.inputs {
                let buttons = json::buttons(&input.buttons);
                if held.as_ref() != Some(&buttons) {
                    actions.push(json!({"type": "set_buttons", "buttons": buttons, "actionIndex": entry.index}));
                }
                actions.push(
                    json!({"type": "step", "frames": input.frames, "actionIndex": entry.index}),
                );
                held = Some(buttons);
            }
        }
        let (total, offset) = (actions.len(), self.action_offset.unwrap_or(0));
        let page: Vec<_> = actions
            .into_iter()
            .skip(offset)
            .take(or(self.limit, 200).min(MAX_PAGE) as usize)
            .collect();
        let next = Some(offset + page.len()).filter(|&next| next < total);
        Ok(Output::new(json!({
            "recordingId": known,
            "branchId": branch,
            "actions": page,
            "totalActions": total,
            "nextActionOffset": next,
        })))
    }

    async fn archive(self, server: &Server) -> Result<Output> {
        let (known, id) = server.recording(self.recording).await?;
        let default = || format!("{STATE_FOLDER}/archives/{known}.fsrec");
        let (path, _) =
            server.workspace.output(self.output_path.unwrap_or_else(default), &["fsrec"])?;
        let with_rom = self.include_rom == Some(true);
        let request =
            v1::ExportRecordingRequest { recording_id: id, with_rom, ..Default::default() };
        server.client.download_to(request, &path).await?;
        Ok(Output::new(
            json!({"recordingId": known, "archivePath": path.to_string_lossy(), "includesRom": with_rom}),
        ))
    }
}

async fn copied(server: &Server, recording: &v1::Recording) -> Output {
    let output = Output::new(views::recording(&recording.recording_id, recording));
    match server.copy_recording(&recording.recording_id).await {
        Ok(path) => output.with(json!({"archivePath": path.as_deref().map(Path::to_string_lossy)})),
        Err(problem) => {
            output.warn([format!("the recording will not outlive this server: {problem}")])
        }
    }
}

fn noted(server: &Server, moment: &v1::Moment, recorded: bool) -> Output {
    server.saw(moment);
    let next = match moment.recording_id.is_empty() {
        true => {
            r#"Nothing is recording. emulator_recording {"action":"start"} begins a recording."#
        }
        false => "The recording holds all of these that it may. Stop it and start another.",
    };
    Output::new(
        json!({"recorded": recorded, "frame": moment.frame, "next": (!recorded).then_some(next)}),
    )
}

/// Open a named section of the recording.
///
/// Reports and comparisons give figures for each section.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mark {
    label: String,
    /// Default: the newest.
    session: Option<String>,
}

impl Mark {
    pub async fn run(self, Call { server, .. }: &Call<'_>) -> Result<Output> {
        let open = server.usable(self.session.as_deref())?;
        let reply = open.session.mark(&self.label).await?;
        open.script.add(&format!("mark = {}", quoted(&self.label)));
        Ok(noted(server, reply.moment(), reply.recorded))
    }
}

/// Note in the recording what you saw.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Event {
    name: String,
    /// Up to 4 KiB.
    data: Option<Map<String, Value>>,
    /// Default: the newest.
    session: Option<String>,
}

impl Event {
    pub async fn run(self, Call { server, .. }: &Call<'_>) -> Result<Output> {
        let data = self.data.map(|data| Value::Object(data).to_string()).unwrap_or_default();
        let reply = server.session(&self.session)?.event(&self.name, &data).await?;
        Ok(noted(server, reply.moment(), reply.recorded))
    }
}

/// Record a note for the leaderboard.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    note: Option<String>,
    /// Used since the last claim.
    tokens: Option<u64>,
    /// US dollars, since the last claim.
    cost: Option<f64>,
    /// Default: the newest.
    session: Option<String>,
}

impl Claim {
    pub async fn run(self, Call { server, .. }: &Call<'_>) -> Result<Output> {
        let (session, note) = (server.session(&self.session)?, self.note.unwrap_or_default());
        let reply =
            session.claim(self.tokens.unwrap_or(0), self.cost.unwrap_or(0.0), &note).await?;
        Ok(noted(server, reply.moment(), reply.recorded))
    }
}
