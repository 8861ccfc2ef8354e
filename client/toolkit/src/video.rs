//! A clip as MP4 or WebM. A replay streams the pictures and the sound, and `ffmpeg` encodes them.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::Path,
    process::{Child, Command, Stdio},
};

use framestep_client::{Error, Reason, Result, v1};
use framestep_gameboy::{MAX_FRAME_DOTS, Machine, SoundSink};
use framestep_media::Channels;
use framestep_recording::{Archive, ClipPlan};
use framestep_session::complete;
use framestep_types::{DOTS_PER_FRAME, DOTS_PER_SECOND, Screen};

use crate::{
    files::extension,
    game::Cartridge,
    review::{refusal, source, span},
};

/// Video keeps colour at half the resolution, so pixels bleed unless they are enlarged.
pub const DEFAULT_SCALE: u32 = 4;

pub fn is_video(path: &Path) -> bool {
    matches!(&*extension(path), "mp4" | "webm")
}

/// Blocks. Of `request` it reads the branch, the cuts and the scale. `out` is written whole or not at all.
pub fn clip(
    archive: &Archive,
    rom: Option<Cartridge>,
    request: &v1::ClipRecordingRequest,
    out: &Path,
) -> Result<v1::ClipRecordingResponse> {
    let cuts: Vec<_> = request.cuts.iter().map(span).collect();
    let plan = ClipPlan::new(archive, request.branch, &cuts).map_err(refusal)?;
    let game = archive.game(rom).map_err(refusal)?;
    Command::new("ffmpeg").arg("-version").output().map_err(no_ffmpeg)?;
    let failed = |error: io::Error| Error::file(out, &error);
    let beside = std::path::absolute(out).map_err(failed)?.with_file_name("");
    fs::create_dir_all(&beside).map_err(failed)?;
    let work = tempfile::tempdir_in(beside).map_err(failed)?;

    let mut sound = BufWriter::new(File::create(work.path().join("sound")).map_err(failed)?);
    let hear = |samples: &[[i16; 2]]| {
        samples.as_flattened().iter().try_for_each(|sample| sound.write_all(&sample.to_le_bytes()))
    };
    complete(plan.sound(&game, hear)).map_err(refusal)?;
    sound.flush().map_err(failed)?;

    let video = format!("video.{}", extension(out));
    let mut ffmpeg = encoder(work.path(), &video, request.scale).map_err(no_ffmpeg)?;
    let mut pipe = ffmpeg.stdin.take().expect("its input is a pipe");
    let mut pace = Pace::default();
    let show = |machine: &Machine, _| {
        let picture = framestep_media::pixels(machine.screen(), Channels::Rgb, 1);
        (0..pace.pictures_until(machine.cycles())).try_for_each(|_| pipe.write_all(&picture))
    };
    let shown = complete(plan.show(&game, 1, show));
    drop(pipe);
    if !ffmpeg.wait().map_err(failed)?.success() {
        let log = fs::read_to_string(work.path().join("log")).unwrap_or_default();
        return Err(failed(io::Error::other(format!("ffmpeg failed: {}", log.trim()))));
    }
    let source = source(None, shown.map_err(refusal)?);
    fs::rename(work.path().join(video), out).map_err(failed)?;
    let (frames, pictures) = (plan.frames(), pace.pictures);
    Ok(v1::ClipRecordingResponse { source, frames, pictures, ..Default::default() })
}

fn no_ffmpeg(_: io::Error) -> Error {
    let message = "an MP4 or WebM needs ffmpeg, and none on the PATH can be run; install it, or \
                   write a .gif and a .wav";
    Error::invalid(Reason::InvalidArgument, message)
}

/// It runs in `folder`, so that no name of the user's can be taken for an option or a protocol.
fn encoder(folder: &Path, video: &str, scale: u32) -> io::Result<Child> {
    let (width, height, rate) = (Screen::WIDTH, Screen::HEIGHT, SoundSink::RATE);
    let arguments = format!(
        "-v error -f rawvideo -pix_fmt rgb24 -s {width}x{height} \
         -framerate {DOTS_PER_SECOND}/{DOTS_PER_FRAME} -i pipe:0 -f s16le -ar {rate} -ac 2 -i sound \
         -vf scale=iw*{scale}:ih*{scale}:flags=neighbor -pix_fmt yuv420p -crf 20 -b:v 0 \
         -movflags +faststart {video}"
    );
    let log = File::create(folder.join("log"))?;
    let mut command = Command::new("ffmpeg");
    command.args(arguments.split(' ')).current_dir(folder);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log).spawn()
}

/// A frame in which the LCD goes on or off is longer or shorter than the rest. Pictures follow the
/// console's time, as the sound does, or the two would drift apart.
#[derive(Default)]
struct Pace {
    cycles: Option<u64>,
    dots: u64,
    pictures: u64,
}

impl Pace {
    fn pictures_until(&mut self, cycles: u64) -> u64 {
        let passed = self.cycles.replace(cycles).map(|before| cycles.wrapping_sub(before));
        // Any other gap is a cut.
        self.dots += passed.filter(|&dots| dots <= MAX_FRAME_DOTS).unwrap_or(DOTS_PER_FRAME);
        let due = (self.dots + DOTS_PER_FRAME / 2) / DOTS_PER_FRAME;
        due - std::mem::replace(&mut self.pictures, due)
    }
}
