//! Calls that play a recording again: reviews, clips and reports.

use framestep_api::{buttons_to_wire, v1};
use framestep_media::MAX_SCALE;
use framestep_recording::{ClipPlan, Interval, Review, Span};
use framestep_report::{Comparison, Options, Report};

use super::RecordingApi;
use crate::{
    Caller, Result,
    limits::within,
    service::{from_wire, replays::OpenRecording, to_wire, transfer::Download},
    sessions::sound_bytes,
};

const MAX_CLIP_PICTURES: u32 = 3_600;

fn source(
    why_not_replayed: Option<String>,
    may_be_off: Option<String>,
) -> Option<v1::PictureSource> {
    Some(v1::PictureSource {
        replayed: why_not_replayed.is_none(),
        why_not_replayed: why_not_replayed.unwrap_or_default(),
        may_be_off: may_be_off.unwrap_or_default(),
    })
}

impl RecordingApi {
    pub(super) async fn review(
        &self,
        caller: &Caller,
        request: v1::ReviewRecordingRequest,
    ) -> Result<v1::ReviewRecordingResponse> {
        use v1::review_recording_request::Interval as Wire;
        let (OpenRecording { archive, game, owner }, _place) =
            self.replays.open(caller, &request.recording_id).await?;
        let limits = &self.limits;
        let image = from_wire::image(request.image)?;
        within!(limits.samples, request.max_images, "pictures in a review")?;
        let count =
            if request.max_images == 0 { limits.samples.min(4) as u32 } else { request.max_images };
        let _memory = self.reply_memory.reserve(caller, u64::from(count) * image.bytes())?;
        let interval = match request.interval {
            None => Interval::Frames(Span::default()),
            Some(Wire::Frames(range)) => Interval::Frames(from_wire::span(&range)),
            Some(Wire::Entries(range)) => {
                Interval::Entries(Span { from: range.from_entry, to: range.to_entry })
            }
        };
        let work = async move {
            let review = Review::of(&archive, game, request.branch, interval, count).await?;
            let images = image.render(review.shots.iter().map(|shot| (&shot.sample, &shot.screen)));
            let samples: Vec<_> = review.shots.iter().map(|shot| shot.sample).collect();
            let inputs = review.inputs.iter().map(|input| v1::ReviewedInput {
                entry: input.entry as u64,
                start_frame: input.start_frame,
                input: Some(input.input.into()),
                pressed: buttons_to_wire(input.pressed),
                released: buttons_to_wire(input.released),
            });
            Ok(v1::ReviewRecordingResponse {
                branch: review.branch,
                from_frame: *review.frames.start(),
                to_frame: *review.frames.end(),
                inputs: inputs.collect(),
                events: review.events.iter().map(to_wire::event).collect(),
                truncated: review.truncated,
                captured: Some(to_wire::pictures(&samples, image, images)),
                largest_gap: review.largest_gap(),
                source: source(review.why_not_replayed, review.may_be_off),
            })
        };
        self.replays.bounded(owner, Box::pin(work)).await
    }

    pub(super) async fn clip(
        &self,
        caller: &Caller,
        request: v1::ClipRecordingRequest,
    ) -> Result<Download<v1::ClipRecordingResponse>> {
        let (OpenRecording { archive, game, owner }, place) =
            self.replays.open(caller, &request.recording_id).await?;
        let is_wav =
            from_wire::choice::<v1::ClipFormat>("format", request.format)? == v1::ClipFormat::Wav;
        let every =
            from_wire::count("every", request.every, archive.journal().start().clip_every, 3_600)?;
        let most = from_wire::count("max_pictures", request.max_pictures, 600, MAX_CLIP_PICTURES)?;
        let scale = from_wire::count("scale", request.scale, 1, MAX_SCALE)?;
        let cuts: Vec<_> = request.cuts.iter().map(from_wire::span).collect();
        let limits = &self.limits;
        let frames = self.catalog.blocking({
            let archive = archive.clone();
            let cuts = cuts.clone();
            move |_| Ok(ClipPlan::new(&archive, request.branch, &cuts)?.frames())
        });
        let frames = frames.await?;
        within!(limits.clip_frames, frames, "frames in a clip")?;
        let _memory =
            self.reply_memory.reserve(caller, if is_wav { sound_bytes(frames) } else { 0 })?;
        let work = async move {
            let plan = ClipPlan::new(&archive, request.branch, &cuts)?;
            Ok(if is_wav {
                plan.wav(&game?).await?
            } else {
                plan.gif(game, every, most, scale).await?
            })
        };
        let clip = self.replays.bounded(owner, Box::pin(work)).await?;
        let head = v1::ClipRecordingResponse {
            source: source(clip.why_not_replayed, clip.may_be_off),
            frames,
            pictures: clip.pictures,
            ..Default::default()
        };
        place.download_bytes(clip.file, head, |message| &mut message.chunk)
    }

    pub(super) async fn report(
        &self,
        caller: &Caller,
        request: v1::ReportRecordingRequest,
    ) -> Result<Download<v1::ReportRecordingResponse>> {
        let (opened, place) = self.replays.open(caller, &request.recording_id).await?;
        let format: v1::ReportFormat = from_wire::choice("format", request.format)?;
        let baseline = match request.baseline_recording_id.as_str() {
            "" => None,
            id => Some(self.replays.readable(caller, id)?),
        };
        let written = self.catalog.blocking(move |catalog| {
            let baseline = baseline.map(|record| catalog.archive(&record)).transpose()?;
            let archive = &opened.archive;
            let baseline =
                baseline.map(|it| it.of_console(archive.journal().console())).transpose()?;
            let rom = opened.game.ok().map(|game| game.rom);
            let options = Options { branch: request.branch, target_fps: request.target_fps };
            macro_rules! rendered {
                ($document:expr) => {
                    match format {
                        v1::ReportFormat::Unspecified | v1::ReportFormat::Markdown => {
                            $document.markdown()
                        }
                        v1::ReportFormat::Json => $document.json(),
                        v1::ReportFormat::Html => $document.html(),
                    }
                };
            }
            let Some(baseline) = baseline else {
                return Ok((rendered!(Report::of(archive, rom, &options)?), false, place));
            };
            let comparison = Comparison::of(&baseline, archive, rom, &options)?;
            Ok((rendered!(comparison), comparison.regressed(), place))
        });
        let (text, regressed, place) = written.await?;
        let head = v1::ReportRecordingResponse { regressed, ..Default::default() };
        place.download_bytes(text.into_bytes(), head, |message| &mut message.chunk)
    }
}
