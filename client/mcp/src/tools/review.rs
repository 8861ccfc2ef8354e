//! Seeing recorded play again.

use framestep_client::v1::review_recording_request::Interval;

use crate::{
    arguments::{ImageLayout, Pictures},
    prelude::*,
};

const SHOWN_INPUTS: usize = 200;

/// See part of a recording again: its inputs, events and pictures.
///
/// Give frames, or a step's span, or neither for all of it. Use this instead of repeating a step.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Review {
    /// Default: the last.
    branch_id: Option<u32>,
    from_action_index: Option<u64>,
    to_action_index: Option<u64>,
    from_frame: Option<u64>,
    to_frame: Option<u64>,
    /// Default 4.
    max_images: Option<Within<1, 8>>,
    /// Default true.
    include_images: Option<bool>,
    /// Default individual.
    image_layout: Option<ImageLayout>,
    /// Enlarges individual pictures. Default 1.
    scale: Option<Within<1, 4>>,
    /// Its id. Default: the last.
    recording: Option<String>,
}

impl Review {
    fn interval(&self) -> Result<Option<Interval>> {
        let frames = v1::FrameRange { from_frame: self.from_frame, to_frame: self.to_frame };
        let entries =
            v1::EntryRange { from_entry: self.from_action_index, to_entry: self.to_action_index };
        match (frames != Default::default(), entries != Default::default()) {
            (true, true) => Err(Problem::invalid("give frames or action indexes, not both")),
            (true, false) => Ok(Some(Interval::Frames(frames))),
            (false, by_entry) => Ok(by_entry.then_some(Interval::Entries(entries))),
        }
    }

    pub async fn run(self, call @ Call { server, .. }: &Call<'_>) -> Result<Output> {
        let interval = self.interval()?;
        let (known, recording_id) = server.recording(self.recording).await?;
        let pictures = Pictures::new(self.include_images, self.image_layout, self.scale);
        let request = v1::ReviewRecordingRequest {
            recording_id,
            branch: self.branch_id,
            interval,
            max_images: or(self.max_images, 4),
            image: Some(pictures.options),
        };
        let review = call.unless_cancelled(server.client.call(request)).await?;
        let input = |reviewed: &v1::ReviewedInput| {
            let input = reviewed.input.clone().unwrap_or_default();
            json!({
                "actionIndex": reviewed.entry,
                "startFrame": reviewed.start_frame,
                "frames": input.frames,
                "buttons": json::buttons(&input.buttons),
                "pressed": json::buttons(&reviewed.pressed),
                "released": json::buttons(&reviewed.released),
            })
        };
        let cut = review.truncated || review.inputs.len() > SHOWN_INPUTS;
        let output = Output::new(json!({
            "recordingId": known,
            "branchId": review.branch,
            "fromFrame": review.from_frame,
            "toFrame": review.to_frame,
            "inputs": review.inputs.iter().take(SHOWN_INPUTS).map(input).collect::<Value>(),
            "largestGapFrames": review.largest_gap,
        }));
        Ok(output
            .with(views::events(&review.events, &[], 0))
            .with(views::picture_source(review.source.as_ref()))
            .pictures(review.captured(), pictures)
            .warn(cut.then(|| "not everything is listed; review a shorter interval".into())))
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Cut {
    start_frame: Option<u64>,
    end_frame: Option<u64>,
}

/// Write a .gif or .wav of a recording, for the user.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Clip {
    /// A .gif or .wav file in the workspace.
    output_path: String,
    /// Default: the last.
    branch_id: Option<u32>,
    /// The most pictures; they are spread wider to fit. Default 600.
    max_frames: Option<Within<1, 600>>,
    start_frame: Option<u64>,
    end_frame: Option<u64>,
    /// Several ranges in turn, in place of startFrame and endFrame.
    #[schemars(length(min = 1, max = 16))]
    cuts: Option<Vec<Cut>>,
    /// Default 1.
    scale: Option<Within<1, 4>>,
    /// Its id. Default: the last.
    recording: Option<String>,
}

impl Clip {
    pub async fn run(self, call @ Call { server, .. }: &Call<'_>) -> Result<Output> {
        let (path, ending) = server.workspace.output(&self.output_path, &["gif", "wav"])?;
        let cuts = match (self.cuts, self.start_frame, self.end_frame) {
            (None, start_frame, end_frame) => vec![Cut { start_frame, end_frame }],
            (Some(cuts), None, None) if !cuts.is_empty() => cuts,
            _ => {
                return Err(Problem::invalid(
                    "give 1 to 16 cuts, or startFrame and endFrame, not both",
                ));
            }
        };
        let (known, recording_id) = server.recording(self.recording).await?;
        let request = v1::ClipRecordingRequest {
            recording_id,
            format: if ending == "wav" { v1::ClipFormat::Wav } else { v1::ClipFormat::Gif }.into(),
            branch: self.branch_id,
            cuts: cuts
                .iter()
                .map(|cut| v1::FrameRange { from_frame: cut.start_frame, to_frame: cut.end_frame })
                .collect(),
            every: 0,
            max_pictures: or(self.max_frames, 0),
            scale: or(self.scale, 0),
        };
        let clip = call.unless_cancelled(server.client.download_to(request, &path)).await?;
        let output = Output::new(json!({
            "recordingId": known,
            "outputPath": path.to_string_lossy(),
            "gameFrames": clip.frames,
            "seconds": framestep_types::game_seconds(clip.frames),
            "pictures": clip.pictures,
        }));
        Ok(output.with(views::picture_source(clip.source.as_ref())))
    }
}
