//! `review` and `clip`.

use std::path::PathBuf;

use clap::value_parser;
use framestep_client::{v1::review_recording_request::Interval, write_atomically};
use framestep_recording::Archive;
use framestep_toolkit::{
    archive::Locator,
    files::extension,
    game::{Cartridge, read_cartridge},
    review, video,
};
use framestep_types::game_seconds;

use super::report::open;
use crate::{pictures::PictureArgs, prelude::*};

type Range = (Option<u64>, Option<u64>);

/// The most inputs that a review shows; `--json` has them all.
const SHOWN_INPUTS: usize = 60;
/// A daemon has its own limit.
const MAX_FILE_SAMPLES: u32 = 8;

#[derive(clap::Args)]
struct Source {
    /// A .fsrec archive, or the id of a daemon's recording
    #[arg(value_name = "FILE|RECORDING")]
    recording: PathBuf,
    /// The ROM of an archive that does not hold it
    #[arg(long)]
    rom: Option<PathBuf>,
}

impl Source {
    fn name(&self) -> String {
        Locator::of_argument(self.recording.clone()).to_string()
    }

    /// `None` if the daemon that stores the recording can do the work.
    async fn open(&self, context: &Context) -> Result<Option<(Archive, Option<Cartridge>)>> {
        let locator = Locator::of_argument(self.recording.clone());
        if let (Locator::Stored(_), None) = (&locator, &self.rom) {
            return Ok(None);
        }
        self.open_here(context).await.map(Some)
    }

    async fn open_here(&self, context: &Context) -> Result<(Archive, Option<Cartridge>)> {
        let rom = self.rom.as_deref().map(read_cartridge).transpose()?;
        Ok((open(context, Locator::of_argument(self.recording.clone())).await?, rom))
    }
}

#[derive(clap::Args)]
pub struct Review {
    #[command(flatten)]
    source: Source,
    /// Only these frames, both ends included [default: the whole branch]
    #[arg(long, value_name = "FROM..TO", value_parser = parse::frames, conflicts_with = "entries")]
    frames: Option<v1::FrameRange>,
    /// Only these journal entries
    #[arg(long, value_name = "FROM..TO", value_parser = parse::range)]
    entries: Option<Range>,
    /// [default: the last]
    #[arg(long, value_name = "N")]
    branch: Option<u32>,
    /// How many pictures to draw, up to 8; fewer where the screen stands still
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u32).range(1..))]
    samples: u32,
    #[command(flatten)]
    pictures: PictureArgs,
}

impl Review {
    pub async fn run(self, context: &Context) -> Result<Output> {
        self.pictures.check()?;
        let entries = self.entries.map(|(from_entry, to_entry)| {
            Interval::Entries(v1::EntryRange { from_entry, to_entry })
        });
        let request = v1::ReviewRecordingRequest {
            recording_id: self.source.name(),
            branch: self.branch,
            interval: self.frames.map(Interval::Frames).or(entries),
            max_images: self.samples,
            image: Some(self.pictures.image_options()),
        };
        let review = match self.source.open(context).await? {
            Some(_) if self.samples > MAX_FILE_SAMPLES => {
                return Err(Failure::usage(format!("--samples is at most {MAX_FILE_SAMPLES}")));
            }
            Some((archive, rom)) => review::review(&archive, rom, &request)?,
            None => context.principal()?.call(request).await?,
        };
        let pictures = self.pictures.save(review.captured());

        let edges = |numbers: &[i32]| when(!numbers.is_empty(), buttons(numbers).to_string());
        let row = |held: &v1::ReviewedInput| {
            let input = held.input.as_ref().map(text::input).unwrap_or_default();
            [
                held.entry.to_string(),
                held.start_frame.to_string(),
                input,
                edges(&held.pressed),
                edges(&held.released),
            ]
        };
        let hidden = review.inputs.len().saturating_sub(SHOWN_INPUTS);
        let text = lines([
            format!(
                "branch {}, frames {} to {}",
                review.branch, review.from_frame, review.to_frame
            ),
            text::table(
                &["ENTRY", "AFTER FRAME", "INPUT", "PRESSED", "RELEASED"],
                review.inputs.iter().take(SHOWN_INPUTS).map(row),
            ),
            when(hidden > 0, format!("and {hidden} more; --json shows all")),
            text::events(&review.events),
            match self.pictures.wanted() {
                true => pictures.text,
                false => "for the pictures, add --sheet FILE.png or --out DIR".into(),
            },
        ]);
        let input = |held: &v1::ReviewedInput| {
            let edges = json!({"pressed": json::buttons(&held.pressed), "released": json::buttons(&held.released)});
            let input =
                join(fields!(held; entry, start_frame), held.input.as_ref().map(json::input));
            join(input, edges)
        };
        let json = fields!(
            review; recording: self.source.name(), branch, from_frame, to_frame, largest_gap, truncated,
            inputs: json::each(&review.inputs, input), events: json::each(&review.events, json::event),
        );
        let output = Output::new(json, text).with(json::picture_source(review.source.as_ref()));
        let truncated = review
            .truncated
            .then(|| "some inputs or events are left out; ask for a shorter interval".into());
        let warnings = [pictures.trouble, text::picture_source(review.source.as_ref()), truncated];
        Ok(output.with(pictures.json).warnings(warnings.into_iter().flatten()))
    }
}

#[derive(clap::Args)]
pub struct Clip {
    #[command(flatten)]
    source: Source,
    /// A .gif or .wav; or an .mp4 or .webm with sound, which needs ffmpeg
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The frames to include; repeat it for cuts, up to 16 [default: the whole branch]
    #[arg(long, visible_alias = "cut", value_name = "FROM..TO", value_parser = parse::frames)]
    frames: Vec<v1::FrameRange>,
    /// [default: the last]
    #[arg(long, value_name = "N")]
    branch: Option<u32>,
    /// Frames between a GIF's pictures [default: the recording's, 4]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    every: Option<u32>,
    /// The most pictures in a GIF; they are spread wider to fit
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = value_parser!(u32).range(1..))]
    max_pictures: u32,
    /// Enlarge the pictures [default: 1 for a GIF, 4 for a video]
    #[arg(long, value_parser = value_parser!(u32).range(1..=4))]
    scale: Option<u32>,
}

impl Clip {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let is_video = video::is_video(&self.out);
        let format = match &*extension(&self.out) {
            "gif" => v1::ClipFormat::Gif,
            "wav" => v1::ClipFormat::Wav,
            _ if is_video => v1::ClipFormat::Unspecified,
            _ => {
                return Err(Failure::usage(format!(
                    "a clip is a .gif, .wav, .mp4 or .webm file, and {} is none of those",
                    self.out.display()
                )));
            }
        };
        let request = v1::ClipRecordingRequest {
            recording_id: self.source.name(),
            format: format.into(),
            branch: self.branch,
            cuts: self.frames,
            every: self.every.unwrap_or(0),
            max_pictures: self.max_pictures,
            scale: self.scale.unwrap_or(if is_video { video::DEFAULT_SCALE } else { 1 }),
        };
        let clip = if is_video {
            let (archive, rom) = self.source.open_here(context).await?;
            video::clip(&archive, rom, &request, &self.out)?
        } else if let Some((archive, rom)) = self.source.open(context).await? {
            let (file, about) = review::clip(&archive, rom, &request)?;
            write_atomically(&self.out, &file)?;
            about
        } else {
            context.principal()?.download_to(request, &self.out).await?
        };
        let seconds = game_seconds(clip.frames);
        let file = self.out.to_string_lossy();
        let json = fields!(clip; recording: self.source.name(), file: file, seconds: seconds, frames, pictures);
        let json = join(json, json::picture_source(clip.source.as_ref()));
        let pictures = when(clip.pictures > 0, format!(" in {}", count(clip.pictures, "picture")));
        let text = format!("wrote {}: {seconds:.1} s{pictures}", self.out.display());
        Ok(Output::new(json, text).warnings(text::picture_source(clip.source.as_ref())))
    }
}
