//! Starting, stopping, annotating and moving recordings.

use std::path::Path;

use framestep_client::{Filter, HasMoment, v1};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Call, checkpoint::LISTED};
use crate::{
    answer::Answer,
    arguments::{RecordingOptions, Within, or, required},
    host::Host,
    problem::{Problem, Result},
    shelf::{self, Kind},
    views,
};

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

/// Manage recordings, which outlive this server. start and stop act on the session; status describes
/// one; export pages its inputs; archive writes a .fsrec file; restore imports one; list names them.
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
    pub async fn run(mut self, call @ Call { host, .. }: &Call<'_>) -> Result<Answer> {
        if self.recording.is_none() && self.session.is_some() {
            let running =
                host.session(&self.session)?.status().await?.moment().recording_id.clone();
            self.recording = Some(running).filter(|id| !id.is_empty());
        }
        match self.action {
            Action::Status => {
                let (known, id) = host.recording(self.recording).await?;
                Ok(Answer::new(views::recording(&known, &host.client.recording(&id).await?)))
            }
            Action::Start => {
                let options = Some(self.options.unwrap_or_default().into());
                let request = v1::StartRecordingRequest { options, ..Default::default() };
                let started = host.session(&self.session)?.change(request).await?;
                host.saw(started.moment());
                Ok(Answer::new(views::moment(started.moment())))
            }
            Action::Stop => self.stop(host).await,
            Action::Export => call.unless_cancelled(self.export(host)).await,
            Action::Archive => self.archive(host).await,
            Action::Restore => {
                let path =
                    host.workspace.input(required(self.archive_path, "archivePath", "restore")?)?;
                let imported = host.client.import_recording(&*path).await?;
                host.remember(&imported.recording_id);
                Ok(shelved(host, &imported).await)
            }
            Action::List => {
                let most = or(self.limit, LISTED) as usize;
                let filter =
                    Filter { newest: Some(most), mine: host.shelf.is_some(), session_id: None };
                let stored = host.client.recordings(&filter).await?.items;
                let view = |recording: &v1::Recording| {
                    views::recording(&recording.recording_id, recording)
                };
                let Some(shelf) = &host.shelf else {
                    return Ok(Answer::new(
                        json!({"recordings": stored.iter().map(view).collect::<Value>()}),
                    ));
                };
                // The copy of a running recording may be a moment behind, or not yet there.
                let mut listed: Vec<_> =
                    stored.iter().filter(|recording| recording.running).map(view).collect();
                let mut notes = shelf.list(Kind::Recording)?;
                notes.retain(|note| {
                    listed.iter().all(|live| live["recordingId"] != note["recordingId"])
                });
                listed.append(&mut notes);
                listed.truncate(most);
                Ok(Answer::new(json!({"recordings": listed})))
            }
        }
    }

    async fn stop(self, host: &Host) -> Result<Answer> {
        let outcome = self.outcome.map_or(v1::Outcome::Unspecified, |outcome| match outcome {
            Outcome::Passed => v1::Outcome::Passed,
            Outcome::Failed => v1::Outcome::Failed,
            Outcome::NeedsReview => v1::Outcome::NeedsReview,
            Outcome::Cancelled => v1::Outcome::Cancelled,
        });
        let session = match self.recording {
            Some(known) => {
                match host.client.recording(&host.stored_id(Kind::Recording, &known).await?).await?
                {
                    recording if recording.running => Some(recording.session_id),
                    _ => {
                        return Err(Problem::new(
                            "not_recording",
                            format!("recording {known} is not running here"),
                        ));
                    }
                }
            }
            None => self.session,
        };
        let stopped = host
            .session(&session)?
            .stop_recording(outcome, &self.reason.unwrap_or_default())
            .await?;
        Ok(shelved(host, &stopped).await)
    }

    async fn export(self, host: &Host) -> Result<Answer> {
        let (known, id) = host.recording(self.recording).await?;
        let branch = match self.branch_id {
            Some(branch) => branch,
            None => host.client.recording(&id).await?.branches.saturating_sub(1),
        };
        let (mut actions, mut held) = (Vec::new(), None);
        for entry in host.client.entries(&id, Some(branch)).await? {
            for input in &entry.inputs {
                let buttons = views::buttons(&input.buttons);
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
        let page: Vec<_> =
            actions.into_iter().skip(offset).take(or(self.limit, 200) as usize).collect();
        let next = Some(offset + page.len()).filter(|&next| next < total);
        Ok(Answer::new(json!({
            "recordingId": known,
            "branchId": branch,
            "actions": page,
            "totalActions": total,
            "nextActionOffset": next,
        })))
    }

    async fn archive(self, host: &Host) -> Result<Answer> {
        let (known, id) = host.recording(self.recording).await?;
        let default = || format!("{}/archives/{known}.fsrec", shelf::FOLDER);
        let (path, _) =
            host.workspace.output(self.output_path.unwrap_or_else(default), &["fsrec"])?;
        let with_rom = self.include_rom == Some(true);
        let request =
            v1::ExportRecordingRequest { recording_id: id, with_rom, ..Default::default() };
        host.client.download_to(request, &path).await?;
        Ok(Answer::new(
            json!({"recordingId": known, "archivePath": path.to_string_lossy(), "includesRom": with_rom}),
        ))
    }
}

async fn shelved(host: &Host, recording: &v1::Recording) -> Answer {
    let answer = Answer::new(views::recording(&recording.recording_id, recording));
    match host.shelve(&recording.recording_id).await {
        Ok(path) => answer.with(json!({"archivePath": path.as_deref().map(Path::to_string_lossy)})),
        Err(problem) => {
            answer.warn([format!("the recording will not outlive this server: {problem}")])
        }
    }
}

fn noted(host: &Host, moment: &v1::Moment, recorded: bool) -> Answer {
    host.saw(moment);
    let next = match moment.recording_id.is_empty() {
        true => {
            r#"Nothing is recording. emulator_recording {"action":"start"} begins a recording."#
        }
        false => "The recording holds all of these that it may. Stop it and start another.",
    };
    Answer::new(
        json!({"recorded": recorded, "frame": moment.frame, "next": (!recorded).then_some(next)}),
    )
}

/// Open a named section in the recording. Reports and comparisons give figures for each section.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mark {
    label: String,
    /// Default: the newest.
    session: Option<String>,
}

impl Mark {
    pub async fn run(self, Call { host, .. }: &Call<'_>) -> Result<Answer> {
        let reply = host.session(&self.session)?.mark(&self.label).await?;
        Ok(noted(host, reply.moment(), reply.recorded))
    }
}

/// Note in the recording something that you saw at this frame.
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
    pub async fn run(self, Call { host, .. }: &Call<'_>) -> Result<Answer> {
        let data = self.data.map(|data| Value::Object(data).to_string()).unwrap_or_default();
        let reply = host.session(&self.session)?.event(&self.name, &data).await?;
        Ok(noted(host, reply.moment(), reply.recorded))
    }
}
