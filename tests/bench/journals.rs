//! Whether the cost of reading a recording follows the part asked for, and not its length.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{Cursor, Write},
    path::{Path, PathBuf},
    time::Instant,
};

use framestep_client::{Client, v1};
use framestep_hardware::{Failure, STEP_FRAMES, Script, median};
use framestep_recording::{
    Archive, Draft, Journal, MAX_ARCHIVE_BYTES, Part, Recorder, Replay, StoredPicture,
};
use framestep_session::{Action, Command, KEYFRAME_PERIOD, Step, complete};
use framestep_types::{ContentHash, Input};
use serde_json::json;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{
    Game,
    daemon::Daemon,
    inputs,
    storage::{Cost, framestep},
};

const SHORT_STEPS: u64 = 1_000;
const REVIEW_ROUNDS: usize = 9;
/// Unpacked. Deflate makes about 41 KiB of it.
const REPETITIVE_BYTES: usize = 36 << 20;

#[derive(clap::Args)]
pub struct Lengths {
    /// For `journals`: the shorter recording's length. The longer has ten times that
    #[arg(long, default_value_t = 60)]
    minutes: u64,
    /// For `journals`: each step of those two keeps a picture
    #[arg(long)]
    pictures: bool,
    /// For `journals`: the one-frame steps of the recording that ten frames are reviewed from
    #[arg(long, default_value_t = 1_000_000)]
    steps: u64,
}

/// Makes archives in this process, since a daemon flushes every step to disk.
struct Studio {
    /// A recording that has just started, with its ROM.
    begun: Archive,
    folder: PathBuf,
}

impl Studio {
    fn record(
        &self,
        name: &str,
        steps: impl Iterator<Item = Vec<Input>>,
        pictures: bool,
    ) -> Result<PathBuf, Failure> {
        let game = self.begun.game(None)?;
        let journal = self.begun.journal();
        let mut session = Replay::before(&self.begun, &game, journal.end())?.into_session();
        let mut files =
            HashMap::from([(Part::Rom(journal.start().rom), game.rom.bytes().to_vec())]);
        let mut recorder = Recorder::default();
        let mut append = |inputs: Option<Vec<Input>>| {
            let command = match inputs {
                None => Command::Note(Action::Start(Box::new(journal.start().clone()))),
                Some(inputs) => Command::Step(Box::new(Step {
                    keyframe_at: Some(recorder.totals().frames_to_keyframe()),
                    samples: Vec::from_iter(pictures.then(|| Input::total_frames(&inputs))),
                    ..Step::of(inputs)
                })),
            };
            let mut effect =
                complete(session.execute(command, |_| None)).expect("no task forbids it");
            let mut draft = complete(Draft::of(&mut effect));
            for (sample, screen) in effect.receipt.samples.iter().zip(&effect.screens) {
                let picture = StoredPicture { frame: sample.frame, screen: sample.screen };
                draft.add_picture(picture, framestep_media::png(screen, 1));
            }
            session = effect.session;
            let appended = recorder.append(draft);
            files.extend(appended.files);
            Ok(appended.text)
        };
        let journal = Journal::parse([None].into_iter().chain(steps.map(Some)).map(&mut append))?;
        let path = self.folder.join(name);
        Archive::new(Default::default(), journal, files).write_zip(File::create(&path)?, true)?;
        Ok(path)
    }

    /// An archive of one step, repeated `count` times, whose `observed` is replaced.
    fn repetitive(&self, observed: &str, count: usize) -> Result<PathBuf, Failure> {
        let steps = std::iter::repeat_n(Input::parse_list("none:1")?, count);
        let honest = Archive::open(self.record("honest.fsrec", steps, false)?)?;
        let path = self.folder.join("repetitive.fsrec");
        let mut zip = ZipWriter::new(File::create(&path)?);
        let options = SimpleFileOptions::default().compression_level(Some(9));
        zip.start_file("journal.jsonl", options)?;
        let mut head = ContentHash::default();
        for line in honest.journal().read(honest.journal().entries()) {
            let (index, line) = line?;
            let mut line = json!(*line);
            if index > 0 {
                line["observed"] = json!("OBSERVED");
            }
            let text = line.to_string().replace("\"OBSERVED\"", observed);
            let body = &text[..text.len() - 1];
            head = ContentHash::of_parts(&[&head.0, body.as_bytes()]);
            writeln!(zip, r#"{body},"chain":"{head}"}}"#)?;
        }
        zip.start_file("manifest.json", options)?;
        let manifest = json!({"format": "framestep-recording", "version": 1, "entries": count + 1, "head": head});
        write!(zip, "{manifest}")?;
        for part in honest.try_parts()? {
            zip.start_file(part.path(), options)?;
            zip.write_all(&honest.read(part)?)?;
        }
        zip.finish()?;
        Ok(path)
    }
}

pub async fn run(game: &Game, script: &Script, lengths: &Lengths) -> Result<(), Failure> {
    let daemon = Daemon::start()?;
    let client = daemon.new_owner()?;
    let session = client.run(game.boot()?.record()).await?;
    let id = session.close().await?.recording_id;
    let begun = Cursor::new(client.export_recording(&id, true).await?);
    let studio = Studio {
        begun: Archive::from_zip(begun, MAX_ARCHIVE_BYTES)?,
        folder: daemon.folder.path().into(),
    };
    memory(&studio, game, script, lengths)?;
    ten_frames(&studio, &daemon, script, lengths.steps).await?;
    repetitive(&studio, game)
}

fn memory(studio: &Studio, game: &Game, script: &Script, lengths: &Lengths) -> Result<(), Failure> {
    let record = |name, minutes: u64| {
        let played = script.warm_up().iter().chain(script.timed().iter().cycle());
        let count = minutes * KEYFRAME_PERIOD / u64::from(STEP_FRAMES);
        let steps = played.take(count as usize).map(|&buttons| inputs(buttons).to_vec());
        studio.record(name, steps, lengths.pictures)
    };
    let short = record("short.fsrec", lengths.minutes)?;
    let long = record("long.fsrec", 10 * lengths.minutes)?;
    println!("peak MiB for {} minutes, and for ten times that", lengths.minutes);
    for command in ["verify", "review", "report"] {
        let peak = |archive| framestep(command, archive, &game.path)?.success().map(Cost::peak_mib);
        let (short, long) = (peak(&short)?, peak(&long)?);
        println!("{command:8} {short:7.1} {long:7.1} {:6.2}×", long / short);
    }
    Ok(())
}

async fn ten_frames(
    studio: &Studio,
    daemon: &Daemon,
    script: &Script,
    steps: u64,
) -> Result<(), Failure> {
    let client = daemon.new_owner()?;
    let import = async |name, count: u64| {
        let frames = script.timed().iter().cycle().flat_map(|&buttons| [buttons; 24]);
        let steps = frames.map(|buttons| vec![Input { buttons, frames: 1 }]);
        let path = studio.record(name, steps.take(count as usize), false)?;
        let began = Instant::now();
        Archive::open(&path)?;
        println!("{count} steps: the file is opened in {:.2} s", began.elapsed().as_secs_f64());
        Ok::<_, Failure>(client.import_recording(&*path).await?.recording_id)
    };
    let short = import("few.fsrec", SHORT_STEPS).await?;
    let long = import("many.fsrec", steps.max(SHORT_STEPS)).await?;
    // Both intervals lie as far from their keyframes, since that is what a replay costs.
    let last_keyframe = steps.saturating_sub(SHORT_STEPS) / KEYFRAME_PERIOD * KEYFRAME_PERIOD;
    let before_kib = daemon.resident_kib()?;
    let (mut shorts, mut longs) = (Vec::new(), Vec::new());
    for _ in 0..REVIEW_ROUNDS {
        shorts.push(review_seconds(&client, &short, SHORT_STEPS).await?);
        longs.push(review_seconds(&client, &long, last_keyframe + SHORT_STEPS).await?);
    }
    let (short, long) = (median(shorts), median(longs));
    println!(
        "ten frames on a daemon: {:.0} ms and {:.0} ms, {:.2}×; it grew by {:.0} MiB",
        short * 1e3,
        long * 1e3,
        long / short,
        (daemon.resident_kib()? - before_kib) / 1024.0
    );
    Ok(())
}

async fn review_seconds(client: &Client, id: &str, last: u64) -> Result<f64, Failure> {
    let frames = v1::FrameRange { from_frame: Some(last - 9), to_frame: Some(last) };
    let request = v1::ReviewRecordingRequest {
        recording_id: id.into(),
        interval: Some(v1::review_recording_request::Interval::Frames(frames)),
        ..Default::default()
    };
    let began = Instant::now();
    let review = client.call(request).await?;
    let seconds = began.elapsed().as_secs_f64();
    if review.source.is_some_and(|source| source.replayed) {
        Ok(seconds)
    } else {
        Err("the review was not replayed".into())
    }
}

fn repetitive(studio: &Studio, game: &Game) -> Result<(), Failure> {
    let event = r#"{"events":[{"frame":1,"name":"a","source":"watch","kind":"event","data":{"a":[ITEMS0]}}]}"#;
    let text =
        r#"{"events":[{"frame":1,"name":"a","source":"watch","kind":"event","text":"ITEMS"}]}"#;
    println!("{:22} {:>5} {:>24}", "repetitive journal", "KiB", "verify, review, report");
    for (name, observed, item, lines) in [
        ("load", r#"{"load":[ITEMS0]}"#, "0,", 1),
        ("samples", r#"{"samples":[ITEMS[]]}"#, "[],", 1),
        ("one event's text", text, "a", 1),
        ("one event's data", event, "0,", 1),
        // Each of these lines is just within the limit.
        ("many events' numbers", event, "0,", 15),
        ("many events' objects", event, r#"{"":0},"#, 21),
    ] {
        let items = item.repeat(REPETITIVE_BYTES / lines / item.len());
        let path = studio.repetitive(&observed.replace("ITEMS", &items), lines)?;
        print!("{name:22} {:5}", fs::metadata(&path)?.len() >> 10);
        for command in ["verify", "review", "report"] {
            print_cost(command, &path, &game.path)?;
        }
        println!();
    }
    Ok(())
}

fn print_cost(command: &str, archive: &Path, rom: &Path) -> Result<(), Failure> {
    let cost = framestep(command, archive, rom)?;
    let exit = cost.status.code().ok_or("it was killed")?;
    print!("   {:3.0} MiB {:4.1} s exit {exit}", cost.peak_mib(), cost.cpu_time.as_secs_f64());
    Ok(())
}
