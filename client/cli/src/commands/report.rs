//! `report` and `compare`, on files or on a daemon's recordings.

use std::{
    cmp::Reverse,
    path::{Path, PathBuf},
};

use framestep_client::{Error, Filter, write_atomically};
use framestep_recording::Archive;
use framestep_toolkit::{
    archive::{self, Locator, node_of},
    files::{STATE_FOLDER, extension, files_under},
    game::read_cartridge,
    report::{self, Document, Rendered},
};
use serde_json::Value;

use crate::prelude::*;

#[derive(clap::Args)]
pub struct Report {
    /// A .fsrec archive, or the id of a daemon's recording
    #[arg(
        value_name = "FILE|RECORDING",
        required_unless_present = "latest",
        conflicts_with = "latest"
    )]
    playtest: Option<PathBuf>,
    /// Your newest finished recording, or with no daemon the newest archive in .framestep/
    #[arg(long)]
    latest: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Compare {
    /// A .fsrec archive, or the id of a daemon's recording
    #[arg(required_unless_present = "latest", conflicts_with = "latest")]
    before: Option<PathBuf>,
    #[arg(required_unless_present = "latest")]
    after: Option<PathBuf>,
    /// Your two newest finished recordings, or with no daemon the two newest archives in .framestep/
    #[arg(long)]
    latest: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    /// [default: what --out ends in, else md]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Write it here instead of printing it
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The rate that the game aims for [default: the display's]
    #[arg(long, value_name = "FPS", value_parser = parse::frame_rate)]
    target_fps: Option<f64>,
    /// [default: the last]
    #[arg(long, value_name = "N")]
    branch: Option<u32>,
    /// The ROM of an archive that does not hold it, to name the functions that ran long
    #[arg(long)]
    rom: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "markdown")]
    Md,
    Json,
    Html,
}

impl Report {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let [playtest] = match self.playtest {
            Some(name) => [Locator::of_argument(name)],
            None => latest(context).await?,
        };
        self.options.run(context, None, playtest).await
    }
}

impl Compare {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let [after, before] = match self.after.zip(self.before) {
            Some((after, before)) => [after, before].map(Locator::of_argument),
            None => latest(context).await?,
        };
        self.options.run(context, Some(before), after).await
    }
}

impl Options {
    fn format(&self, context: &Context) -> v1::ReportFormat {
        match (self.format, &self.out) {
            (Some(Format::Md), _) => v1::ReportFormat::Markdown,
            (Some(Format::Json), _) => v1::ReportFormat::Json,
            (Some(Format::Html), _) => v1::ReportFormat::Html,
            (None, Some(path)) => report::format_of(&extension(path)),
            (None, None) if context.json() => v1::ReportFormat::Json,
            (None, None) => v1::ReportFormat::Markdown,
        }
    }

    async fn run(
        self,
        context: &Context,
        before: Option<Locator>,
        after: Locator,
    ) -> Result<Output> {
        let format = self.format(context);
        let is_json = format == v1::ReportFormat::Json;
        if context.json() && self.out.is_none() && !is_json {
            return Err(Failure::usage(
                "with --json, standard output is JSON; give --out FILE for the other format",
            ));
        }
        let document = self.document(context, before, after).await?;
        let Rendered { bytes, regressed } = document.render(format).await?;
        let json = match context.json() {
            true if is_json => parse_json(&bytes)?,
            true => parse_json(&document.render(v1::ReportFormat::Json).await?.bytes)?,
            false => json!({}),
        };
        let output = match &self.out {
            Some(path) => write_atomically(path, &bytes).map(|()| Output::wrote(path, json))?,
            None => Output::new(json, "").verbatim(bytes),
        };
        let unseen = (regressed && self.out.is_some() && !context.json())
            .then(|| "the comparison shows a regression".into());
        Ok(output.warnings(unseen).exit(Exit::check(!regressed)))
    }

    /// A daemon reports on its own recordings; anything else is brought here.
    async fn document(
        &self,
        context: &Context,
        before: Option<Locator>,
        after: Locator,
    ) -> Result<Document> {
        let options = report::Options { branch: self.branch, target_fps: self.target_fps };
        if let (Locator::Stored(id), None) = (&after, &self.rom) {
            match &before {
                None => return Ok(Document::on_daemon(context.principal()?, id, None, options)),
                Some(Locator::Stored(before)) if node_of(before) == node_of(id) => {
                    let client = context.principal()?;
                    return Ok(Document::on_daemon(client, id, Some(before), options));
                }
                Some(_) => {}
            }
        }
        let rom = self.rom.as_deref().map(read_cartridge).transpose()?;
        let after = open(context, after).await?;
        let before = match before {
            Some(before) => Some(open(context, before).await?),
            None => None,
        };
        Ok(Document::of_archives(&after, before.as_ref(), rom, options)?)
    }
}

fn parse_json(bytes: &[u8]) -> Result<Value> {
    serde_json::from_slice(bytes)
        .map_err(|error| Failure::unavailable(format!("the report cannot be read: {error}")))
}

pub(super) async fn open(context: &Context, playtest: Locator) -> Result<Archive> {
    Ok(match playtest {
        Locator::File(path) => context.archive(&path)?,
        Locator::Stored(id) => {
            context.link.apply(archive::fetch(&context.principal()?, &id).await?)?
        }
    })
}

/// The newest playtests that have ended, newest first.
async fn latest<const N: usize>(context: &Context) -> Result<[Locator; N]> {
    let filter = Filter { mine: true, newest: None, session_id: None };
    let mut client = context.principal()?;
    if Path::new(STATE_FOLDER).exists() {
        // Tests have run here on a private daemon, so there may well be no other to wait for.
        client = client.with_patience(std::time::Duration::ZERO);
    }
    let (stored, absence) = match client.recordings(&filter).await {
        Err(absence @ Error::Unreachable(_)) => (Vec::new(), Some(absence)),
        listing => (listing?.items, None),
    };
    let mut found = Vec::new();
    let mut running = None;
    for recording in stored {
        if found.len() == N {
            break;
        } else if recording.running {
            running.get_or_insert(recording.recording_id);
        } else {
            found.push(Locator::Stored(recording.recording_id));
        }
    }
    let passed_over = running.map(|id| format!("{id} is still running; stop it, or give its id"));
    if found.is_empty() {
        let mut files = files_under(Path::new(STATE_FOLDER), |_| false);
        files.retain(|path| extension(path) == "fsrec");
        files.sort_by_cached_key(|path| {
            Reverse((path.metadata().and_then(|file| file.modified()).ok(), path.clone()))
        });
        found = files.into_iter().take(N).map(Locator::File).collect();
    }
    match (<[Locator; N]>::try_from(found), absence) {
        (Ok(found), _) => {
            let names = found.iter().rev().map(Locator::to_string);
            let passed_over = passed_over.map(|why| format!(" ({why})")).unwrap_or_default();
            note(&format!("using {}{passed_over}", joined(names, " and ")));
            Ok(found)
        }
        (Err(_), Some(absence)) if context.named_address().is_some() => Err(absence.into()),
        (Err(found), _) => Err(Failure::usage(format!(
            "--latest needs {} of yours on the daemon or in {STATE_FOLDER}/, and found {}; {}",
            count(N as u64, "finished recording"),
            found.len(),
            passed_over.as_deref().unwrap_or("`framestep run ROM --record` makes one")
        ))),
    }
}
