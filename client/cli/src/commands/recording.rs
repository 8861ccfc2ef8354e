use std::path::PathBuf;

use clap::value_parser;
use framestep_client::{Filter, Reason, v1::recording_options::LagRule};
use framestep_toolkit::{files::extension, text::outcome};
use framestep_types::{RecordingId, SessionId};

use super::stored::{ImportArgs, ListArgs, deleted};
use crate::prelude::*;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start recording at the current frame and print the recording's id
    Start {
        session: SessionId,
        #[command(flatten)]
        options: RecordingArgs,
    },
    /// Seal the recording; the session goes on
    Stop {
        session: SessionId,
        /// Your claim about the run; nothing checks it
        #[arg(long, ignore_case = true)]
        outcome: Option<Outcome>,
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Show a recording, with live counters while it runs
    Status {
        /// A recording, or a session for its latest [default: your newest]
        id: Option<RecordingId>,
    },
    /// List recordings, newest first
    Ls(ListArgs),
    /// List a recording's journal
    Entries {
        recording: RecordingId,
        /// Only this branch's history, from its root
        #[arg(long, value_name = "N")]
        branch: Option<u32>,
    },
    /// Write a recording as a file
    Export(Export),
    /// Store a .fsrec archive and print its new id
    Import(ImportArgs),
    /// Exempt a recording from the daemon's retention
    Keep {
        recording: RecordingId,
        /// Let it go again
        #[arg(long)]
        undo: bool,
    },
    /// Delete a recording
    Rm {
        recording: RecordingId,
        /// Whoever owns it; needs an operator token when the daemon has tokens
        #[arg(long)]
        force: bool,
    },
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Recording options")]
pub struct RecordingArgs {
    /// The recording's name
    #[arg(long, value_name = "TEXT")]
    name: Option<String>,
    /// Frames between counter samples [default: 30]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    sample_every: Option<u32>,
    /// A variable to sample beside the built-in counters
    #[arg(long, value_name = "VARIABLE")]
    counter: Vec<String>,
    /// The game has finished a frame when this variable changes [default: when it waits at VBlank]
    #[arg(long, value_name = "VARIABLE", conflicts_with = "main_loop")]
    frame_counter: Option<String>,
    /// The game has finished a frame when this symbol runs
    #[arg(long, value_name = "SYMBOL")]
    main_loop: Option<String>,
    /// The most frames to record [default: the daemon's, 216000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_frames: Option<u64>,
    /// The most bytes to store [default: the daemon's, 64 MiB]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_bytes: Option<u64>,
    /// The most time to spend emulating [default: the daemon's, 15m]
    #[arg(long, value_name = "TIME", value_parser = parse::positive_millis)]
    max_time: Option<u64>,
    /// Do not keep the pictures that steps return; replay can still draw them
    #[arg(long)]
    no_pictures: bool,
    /// The default frames between a clip's pictures [default: 4]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    clip_every: Option<u32>,
}

impl RecordingArgs {
    pub fn options(self) -> v1::RecordingOptions {
        v1::RecordingOptions {
            name: self.name.unwrap_or_default(),
            max_frames: self.max_frames.unwrap_or(0),
            max_bytes: self.max_bytes.unwrap_or(0),
            max_execution_ms: self.max_time.unwrap_or(0),
            omit_pictures: self.no_pictures,
            sample_every: self.sample_every.unwrap_or(0),
            counters: self.counter,
            lag_rule: self
                .frame_counter
                .map(LagRule::FrameCounter)
                .or(self.main_loop.map(LagRule::MainLoop)),
            clip_every: self.clip_every.unwrap_or(0),
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Outcome {
    Passed,
    Failed,
    NeedsReview,
    Cancelled,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Fsrec,
    Json,
    Csv,
    Trace,
}

#[derive(clap::Args)]
pub struct Export {
    recording: RecordingId,
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// [default: json, csv or trace for a .json, .csv or .jsonl file, else fsrec]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Put the ROM into the archive, so that it verifies by itself
    #[arg(long)]
    with_rom: bool,
    /// The branch that a trace follows [default: the last]
    #[arg(long, value_name = "N")]
    branch: Option<u32>,
}

impl Export {
    async fn run(self, context: &Context) -> Result<Output> {
        let format = match (self.format, &*extension(&self.out)) {
            (Some(Format::Json), _) | (None, "json") => v1::ExportFormat::Json,
            (Some(Format::Csv), _) | (None, "csv") => v1::ExportFormat::Csv,
            (Some(Format::Trace), _) | (None, "jsonl") => v1::ExportFormat::Trace,
            _ => v1::ExportFormat::Fsrec,
        };
        if self.with_rom && format != v1::ExportFormat::Fsrec {
            return Err(Failure::usage(
                "only an archive can hold the ROM; leave --with-rom out, or use --format fsrec",
            ));
        }
        if self.branch.is_some() && format != v1::ExportFormat::Trace {
            return Err(Failure::usage(
                "only a trace follows one branch; leave --branch out, or use --format trace",
            ));
        }
        let request = v1::ExportRecordingRequest {
            recording_id: self.recording.to_string(),
            format: format.into(),
            with_rom: self.with_rom,
            branch: self.branch,
        };
        context.principal()?.download_to(request, &self.out).await?;
        let format = word(format);
        Ok(Output::wrote(&self.out, json!({"recording": self.recording, "format": format})))
    }
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let made = |recording: v1::Recording| {
            Output::new(json::recording(&recording), recording.recording_id)
        };
        Ok(match self {
            Self::Start { session, options } => {
                made(context.session(&session).await?.start_recording(options.options()).await?)
            }
            Self::Stop { session, outcome, reason } => {
                let outcome = outcome.map_or(v1::Outcome::Unspecified, |outcome| match outcome {
                    Outcome::Passed => v1::Outcome::Passed,
                    Outcome::Failed => v1::Outcome::Failed,
                    Outcome::NeedsReview => v1::Outcome::NeedsReview,
                    Outcome::Cancelled => v1::Outcome::Cancelled,
                });
                let session = context.session(&session).await?;
                let sealed = session.stop_recording(outcome, &reason.unwrap_or_default()).await?;
                let text = format!("sealed {}: {}", sealed.recording_id, text::extent(&sealed));
                Output::new(json::recording(&sealed), text)
            }
            Self::Status { id } => {
                status(&find(context, id.as_ref().map(RecordingId::as_str)).await?)
            }
            Self::Ls(list) => {
                let (client, filter) = list.read(context)?;
                let listing = client.recordings(&filter).await?;
                let json = json!({"recordings": json::each(&listing.items, json::recording)});
                Output::new(json, table(&listing.items)).unreached(&listing.unreached)
            }
            Self::Entries { recording, branch } => {
                let entries = context.principal()?.entries(recording.as_str(), branch).await?;
                let header = ["ENTRY", "BRANCH", "FRAME", "OP", "WHAT"];
                let json =
                    json!({"recording": recording, "entries": json::each(&entries, json::entry)});
                Output::new(json, text::table(&header, entries.iter().map(entry_row)))
            }
            Self::Export(export) => export.run(context).await?,
            Self::Import(import) => {
                let rom = import.rom()?;
                let node = import.destination(context).await?;
                if let Some(rom) = rom {
                    node.upload_rom(&rom).await?;
                }
                made(node.import_recording(&*import.file).await?)
            }
            Self::Keep { recording, undo } => {
                let kept = context.principal()?.keep_recording(recording.as_str(), !undo).await?;
                let text =
                    if kept.kept { "is exempt from retention" } else { "is subject to retention" };
                Output::new(json::recording(&kept), format!("{recording} {text}"))
            }
            Self::Rm { recording, force } => {
                context.owner_unless(force)?.delete_recording(recording.as_str(), force).await?;
                deleted("recording", recording.as_str())
            }
        })
    }
}

/// The recording with this id, the latest of the session with this id, or this owner's newest.
async fn find(context: &Context, id: Option<&str>) -> Result<v1::Recording> {
    let none = |message| Failure::new(Exit::REFUSED, "recording_not_found", message);
    let Some(id) = id else {
        let filter = Filter { mine: true, newest: Some(1), session_id: None };
        let newest = context.owner()?.recordings(&filter).await?.items.pop();
        return newest.ok_or_else(|| {
            none("you have no recordings; `framestep recording start SESSION` starts one".into())
        });
    };
    let client = context.principal()?;
    let not_found = match client.recording(id).await {
        Err(error) if error.reason() == Reason::RecordingNotFound => error,
        found => return Ok(found?),
    };
    let of_session = Filter { session_id: Some(id.into()), newest: Some(1), mine: false };
    if let Some(recording) = client.recordings(&of_session).await?.items.pop() {
        return Ok(client.recording(&recording.recording_id).await?);
    }
    let session = client.status(id).await.map_err(|_| not_found)?;
    let session = &session.moment().session_id;
    Err(none(format!("{session} has no recording; `framestep recording start {id}` starts one")))
}

fn state(recording: &v1::Recording) -> String {
    let state = if recording.running {
        "running".into()
    } else {
        outcome(recording.outcome()).unwrap_or("stopped".into())
    };
    state + &when(recording.kept, ", kept")
}

fn status(recording: &v1::Recording) -> Output {
    let seen = [
        count(recording.events, "event"),
        count(recording.marks, "mark"),
        count(recording.errors, "error"),
        count(recording.dropped_frames, "dropped frame"),
    ];
    let counters = recording.counters.iter().map(|(name, value)| format!("{name} {value}"));
    let bytes = text::bytes(recording.max_bytes);
    let time = text::span(recording.max_execution_ms);
    let limits = format!("{} frames, {bytes}, {time} of emulation", recording.max_frames);
    let dropped = count(recording.dropped_items, "item");
    let text = text::facts([
        ("recording", recording.recording_id.clone()),
        ("name", recording.name.clone()),
        ("session", recording.session_id.clone()),
        ("state", joined([state(recording), recording.reason.clone()], ": ")),
        ("started", text::ago(recording.created_unix_ms)),
        ("holds", text::extent(recording)),
        ("limits", when(recording.running, limits)),
        ("seen", seen.join(", ")),
        (
            "truncated",
            when(recording.truncated, format!("{dropped} past a cap; no input was dropped")),
        ),
        ("counters", joined(counters, ", ")),
        ("task", text::task(recording.task.as_ref())),
    ]);
    Output::new(json::recording(recording), text)
}

fn table(recordings: &[v1::Recording]) -> String {
    if recordings.is_empty() {
        return "no recordings; `framestep run ROM --record` makes one".into();
    }
    let row = |recording: &v1::Recording| {
        [
            recording.recording_id.clone(),
            state(recording),
            recording.frames.to_string(),
            text::bytes(recording.size),
            text::ago(recording.created_unix_ms),
            recording.name.clone(),
        ]
    };
    let header = ["RECORDING", "STATE", "FRAMES", "SIZE", "STARTED", "NAME"];
    text::table(&header, recordings.iter().map(row))
}

fn entry_row(entry: &v1::Entry) -> [String; 5] {
    const SHOWN_INPUTS: usize = 8;
    let hidden = entry.inputs.len().saturating_sub(SHOWN_INPUTS);
    let what = match entry.inputs.is_empty() {
        true => joined(entry.events.iter().map(text::event), ", "),
        false => {
            joined(entry.inputs.iter().take(SHOWN_INPUTS).map(text::input), " ")
                + &when(hidden > 0, format!(" and {hidden} more"))
        }
    };
    [
        entry.index.to_string(),
        entry.branch.to_string(),
        entry.frame.to_string(),
        entry.op.clone(),
        what,
    ]
}
