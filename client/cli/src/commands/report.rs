//! `report` and `compare`, on files or on a daemon's recordings.

use std::{
    cmp::Reverse,
    fs,
    path::{Path, PathBuf},
};

use framestep_client::{Client, Error, Evidence, Filter, v1, write_atomically};
use framestep_recording::Archive;
use framestep_types::RecordingId;
use serde_json::{Value, json};

use super::{recording::extension, verify::load_rom};
use crate::{
    context::{Context, WORKSPACE_FOLDER},
    failure::{Exit, Failure, Result},
    output::{Output, note},
    parse, text,
};

#[derive(clap::Args)]
pub struct Report {
    /// A .fsrec archive, or the id of a daemon's recording
    #[arg(
        value_name = "FILE|RECORDING",
        required_unless_present = "latest",
        conflicts_with = "latest"
    )]
    playtest: Option<PathBuf>,
    /// Your newest recording, or with no daemon the newest archive in .framestep/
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
    /// Your two newest recordings, or with no daemon the two newest archives in .framestep/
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

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    #[value(alias = "markdown")]
    Md,
    Json,
    Html,
}

enum Playtest {
    File(PathBuf),
    Stored(RecordingId),
}

/// A report or comparison, ready to be put into any format.
enum Document {
    Remote(Client, v1::ReportRecordingRequest),
    Report(Box<framestep_report::Report>),
    Comparison(Box<framestep_report::Comparison>),
}

impl Report {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let [playtest] = match self.playtest {
            Some(name) => [Playtest::named(name)],
            None => latest(context).await?,
        };
        self.options.run(context, None, playtest).await
    }
}

impl Compare {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let [after, before] = match self.after.zip(self.before) {
            Some((after, before)) => [after, before].map(Playtest::named),
            None => latest(context).await?,
        };
        self.options.run(context, Some(before), after).await
    }
}

impl Options {
    async fn run(
        self,
        context: &Context,
        before: Option<Playtest>,
        after: Playtest,
    ) -> Result<Output> {
        let format = self.format.unwrap_or(match self.out.as_deref().map(extension).as_deref() {
            Some("html" | "htm") => Format::Html,
            Some("json") => Format::Json,
            None if context.json() => Format::Json,
            _ => Format::Md,
        });
        if context.json() && self.out.is_none() && format != Format::Json {
            return Err(Failure::usage(
                "with --json, standard output is JSON; give --out FILE for the other format",
            ));
        }
        let document = self.document(context, before, after).await?;
        let (bytes, regressed) = document.render(format).await?;
        let json = match context.json() {
            true if format == Format::Json => parse_json(&bytes)?,
            true => parse_json(&document.render(Format::Json).await?.0)?,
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
        before: Option<Playtest>,
        after: Playtest,
    ) -> Result<Document> {
        let baseline = match (&before, &after) {
            (None, _) => Some(""),
            (Some(Playtest::Stored(before)), Playtest::Stored(after))
                if before.node() == after.node() =>
            {
                Some(before.as_str())
            }
            _ => None,
        };
        if let (Playtest::Stored(id), Some(baseline), None) = (&after, baseline, &self.rom) {
            let request = v1::ReportRecordingRequest {
                recording_id: id.to_string(),
                baseline_recording_id: baseline.into(),
                branch: self.branch,
                target_fps: self.target_fps,
                ..Default::default()
            };
            return Ok(Document::Remote(context.principal()?, request));
        }
        let options =
            framestep_report::Options { branch: self.branch, target_fps: self.target_fps };
        let rom = self.rom.as_deref().map(load_rom).transpose()?;
        let after = after.open(context).await?;
        let document = match before {
            Some(before) => framestep_report::Comparison::of(
                &before.open(context).await?,
                &after,
                rom,
                &options,
            )
            .map(|made| Document::Comparison(made.into())),
            None => framestep_report::Report::of(&after, rom, &options)
                .map(|made| Document::Report(made.into())),
        };
        document.map_err(Failure::usage)
    }
}

impl Document {
    /// Its bytes, and whether it shows a regression.
    async fn render(&self, format: Format) -> Result<(Vec<u8>, bool)> {
        let text = match (self, format) {
            (Self::Report(report), Format::Md) => report.markdown(),
            (Self::Report(report), Format::Json) => report.json(),
            (Self::Report(report), Format::Html) => report.html(),
            (Self::Comparison(comparison), Format::Md) => comparison.markdown(),
            (Self::Comparison(comparison), Format::Json) => comparison.json(),
            (Self::Comparison(comparison), Format::Html) => comparison.html(),
            (Self::Remote(client, request), _) => {
                let format = match format {
                    Format::Md => v1::ReportFormat::Markdown,
                    Format::Json => v1::ReportFormat::Json,
                    Format::Html => v1::ReportFormat::Html,
                };
                let (bytes, first) = client
                    .download(v1::ReportRecordingRequest {
                        format: format.into(),
                        ..request.clone()
                    })
                    .await?;
                return Ok((bytes, first.regressed));
            }
        };
        Ok((text.into(), matches!(self, Self::Comparison(comparison) if comparison.regressed())))
    }
}

fn parse_json(bytes: &[u8]) -> Result<Value> {
    serde_json::from_slice(bytes)
        .map_err(|error| Failure::unavailable(format!("the report cannot be read: {error}")))
}

impl Playtest {
    /// `run.fsrec` is spelled like an id too, so a file of that name, or that ending, comes first.
    fn named(name: PathBuf) -> Self {
        let is_file = name.exists() || extension(&name) == "fsrec";
        match name.to_str().filter(|_| !is_file).and_then(|text| text.parse().ok()) {
            Some(id) => Self::Stored(id),
            None => Self::File(name),
        }
    }

    fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Stored(id) => id.to_string(),
        }
    }

    async fn open(&self, context: &Context) -> Result<Archive> {
        let folder;
        let path = match self {
            Self::File(path) => path.clone(),
            Self::Stored(id) => {
                folder = tempfile::tempdir()
                    .map_err(|error| Failure::file(&std::env::temp_dir(), &error))?;
                let (client, path) = (context.principal()?, folder.path().join(id.as_str()));
                let request = |with_rom| v1::ExportRecordingRequest {
                    recording_id: id.to_string(),
                    with_rom,
                    ..Default::default()
                };
                match client.download_to(request(true), &path).await {
                    Err(error) if error.reason() == v1::Reason::FileNotFound => {
                        client.download_to(request(false), &path).await?
                    }
                    exported => exported?,
                };
                path
            }
        };
        match Evidence::open(&path)? {
            Evidence::Archive(archive) => archive.map_err(|error| Failure::malformed(&path, error)),
            Evidence::Trace(_) => Err(Failure::malformed(
                &path,
                "this is not a .fsrec archive; `framestep recording export` writes one",
            )),
        }
    }
}

/// The newest playtests, newest first.
async fn latest<const N: usize>(context: &Context) -> Result<[Playtest; N]> {
    let filter = Filter { mine: true, newest: Some(N), session_id: None };
    let (stored, absence) = match context.principal()?.recordings(&filter).await {
        Err(absence @ Error::Unreachable(_)) => (Vec::new(), Some(absence)),
        listing => (listing?.items, None),
    };
    let mut found = stored
        .iter()
        .map(|recording| Ok(Playtest::Stored(recording.recording_id.parse()?)))
        .collect::<Result<Vec<_>>>()?;
    if found.is_empty() {
        let mut files = archives_under(Path::new(WORKSPACE_FOLDER));
        files.sort_by_cached_key(|path| {
            Reverse((path.metadata().and_then(|file| file.modified()).ok(), path.clone()))
        });
        found = files.into_iter().take(N).map(Playtest::File).collect();
    }
    let found: [Playtest; N] = found.try_into().map_err(|found: Vec<_>| {
        match absence.filter(|_| context.named_address().is_some()) {
            Some(absence) => absence.into(),
            None => Failure::usage(format!(
                "--latest needs {} of yours on the daemon or in {WORKSPACE_FOLDER}/, and found {}; \
             `framestep run ROM --record` makes one",
                text::count(N as u64, "recording"),
                found.len()
            )),
        }
    })?;
    note(&format!("using {}", text::joined(found.iter().rev().map(Playtest::name), " and ")));
    Ok(found)
}

fn archives_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let within = |entry: fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => archives_under(&entry.path()),
        _ => Vec::from_iter(Some(entry.path()).filter(|path| extension(path) == "fsrec")),
    };
    entries.flat_map(within).collect()
}
