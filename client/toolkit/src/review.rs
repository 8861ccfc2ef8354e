//! Reviews and clips of an archive, made in this process and given as a daemon would give them.

use framestep_api::buttons_to_wire;
use framestep_client::{Error, Reason, Result, v1};
use framestep_monitor::Event;
use framestep_recording::{Archive, ClipPlan, Interval, ReplayError, Review, Shot, Span};
use framestep_session::{Game, complete};
use framestep_types::Screen;

use crate::game::Cartridge;

/// A WAV is made in memory, and an hour of it is about 700 MB.
const MAX_SOUND_FRAMES: u64 = 216_000;

pub(crate) fn refusal(error: ReplayError) -> Error {
    let reason = match error {
        ReplayError::Archive(_) => Reason::InvalidFile,
        ReplayError::OutOfRange(_) | ReplayError::OtherRom { .. } => Reason::InvalidArgument,
        _ => Reason::CannotReplay,
    };
    Error::invalid(reason, error)
}

/// A wrong ROM is the user's mistake. For any other lack, stored pictures may stand in.
fn game(archive: &Archive, rom: Option<Cartridge>) -> Result<Result<Game, ReplayError>> {
    match archive.game(rom) {
        Err(error @ ReplayError::OtherRom { .. }) => Err(refusal(error)),
        game => Ok(game),
    }
}

pub(crate) fn span(range: &v1::FrameRange) -> Span {
    Span { from: range.from_frame, to: range.to_frame }
}

pub(crate) fn source(
    why_not_replayed: Option<String>,
    may_be_off: Option<String>,
) -> Option<v1::PictureSource> {
    let replayed = why_not_replayed.is_none();
    Some(v1::PictureSource {
        replayed,
        why_not_replayed: why_not_replayed.unwrap_or_default(),
        may_be_off: may_be_off.unwrap_or_default(),
    })
}

fn event(event: Event) -> v1::Event {
    let source = format!("EVENT_SOURCE_{}", event.source).to_uppercase();
    let kind = format!("EVENT_KIND_{}", event.kind).to_uppercase();
    let data = Some(event.data).filter(|data| !data.is_empty());
    v1::Event {
        frame: event.frame,
        name: event.name,
        source: v1::EventSource::from_str_name(&source).unwrap_or_default().into(),
        kind: v1::EventKind::from_str_name(&kind).unwrap_or_default().into(),
        text: event.text,
        data_json: data.map(|data| serde_json::Value::from(data).to_string()).unwrap_or_default(),
    }
}

fn sample(Shot { sample, screen }: &Shot) -> v1::Sample {
    v1::Sample {
        frame: sample.frame,
        buttons: buttons_to_wire(sample.buttons),
        screen_digest: sample.screen.to_string(),
        image: framestep_media::png(screen, 1).into(),
        width: Screen::WIDTH as u32,
        height: Screen::HEIGHT as u32,
    }
}

/// Blocks. `rom` is for an archive that does not hold its own. The pictures are unscaled PNGs, and
/// `max_images` has no default.
pub fn review(
    archive: &Archive,
    rom: Option<Cartridge>,
    request: &v1::ReviewRecordingRequest,
) -> Result<v1::ReviewRecordingResponse> {
    use v1::review_recording_request::Interval::{Entries, Frames};
    let interval = match &request.interval {
        Some(Entries(range)) => {
            Interval::Entries(Span { from: range.from_entry, to: range.to_entry })
        }
        Some(Frames(range)) => Interval::Frames(span(range)),
        None => Interval::Frames(Span::default()),
    };
    let game = game(archive, rom)?;
    let review = Review::of(archive, game, request.branch, interval, request.max_images);
    let review = complete(review).map_err(refusal)?;
    let inputs = review.inputs.iter().map(|held| v1::ReviewedInput {
        input: Some(held.input.into()),
        entry: held.entry as u64,
        start_frame: held.start_frame,
        pressed: buttons_to_wire(held.pressed),
        released: buttons_to_wire(held.released),
    });
    let samples = review.shots.iter().map(sample).collect();
    Ok(v1::ReviewRecordingResponse {
        inputs: inputs.collect(),
        captured: Some(v1::Captured { samples, ..Default::default() }),
        largest_gap: review.largest_gap(),
        branch: review.branch,
        from_frame: *review.frames.start(),
        to_frame: *review.frames.end(),
        truncated: review.truncated,
        events: review.events.into_iter().map(event).collect(),
        source: source(review.why_not_replayed, review.may_be_off),
    })
}

/// Blocks. Gives the file and what is known of it. `max_pictures` and `scale` have no defaults.
pub fn clip(
    archive: &Archive,
    rom: Option<Cartridge>,
    request: &v1::ClipRecordingRequest,
) -> Result<(Vec<u8>, v1::ClipRecordingResponse)> {
    let cuts: Vec<_> = request.cuts.iter().map(span).collect();
    let plan = ClipPlan::new(archive, request.branch, &cuts).map_err(refusal)?;
    let frames = plan.frames();
    let game = game(archive, rom)?;
    let clip = if request.format() != v1::ClipFormat::Wav {
        let every =
            if request.every == 0 { archive.journal().start().clip_every } else { request.every };
        complete(plan.gif(game, every, request.max_pictures, request.scale))
    } else if frames <= MAX_SOUND_FRAMES {
        game.and_then(|game| complete(plan.wav(&game)))
    } else {
        let message = format!("{frames} frames in a WAV is over the limit of {MAX_SOUND_FRAMES}");
        return Err(Error::invalid(Reason::LimitExceeded, message));
    };
    let clip = clip.map_err(refusal)?;
    let source = source(clip.why_not_replayed, clip.may_be_off);
    let about =
        v1::ClipRecordingResponse { source, frames, pictures: clip.pictures, ..Default::default() };
    Ok((clip.file, about))
}
