//! Running frames.

use framestep_client::{Played, Route, RouteItem};
use framestep_toolkit::{
    archive::{self, Locator},
    draft::quoted,
    step,
};
use framestep_types::{Buttons, Input};

use crate::{
    arguments::{ImageLayout, Pictures, button_list, description},
    prelude::*,
    script::Script,
    server::OpenSession,
    subject::causes,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct HeldInput {
    #[schemars(schema_with = "button_list")]
    buttons: Vec<String>,
    frames: Within<1, 3600>,
}

/// Hold buttons for frames (60 a second), as in play:"right+a:8 none:30", and get pictures, or
/// words with describe. A set stays held until the next. until stops early, as in score >= 300,
/// said("Hi") or has_control().
///
/// Give play, or buttons and frames, or inputs. The same set again is no new press; none or []
/// releases all.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Step {
    /// BUTTONS:FRAMES, in turn, as in: start:2 none:60 right+a:12.
    play: Option<String>,
    #[serde(default)]
    #[schemars(schema_with = "button_list")]
    buttons: Option<Vec<String>>,
    frames: Option<Within<1, 3600>>,
    /// Several holds in turn. A tap: [{"buttons":["a"],"frames":2},{"buttons":[],"frames":1}].
    inputs: Option<Vec<HeldInput>>,
    /// What the other console of a linked session holds meanwhile, as in play. Not with a grant for one.
    partner: Option<String>,
    /// Play it all this many times. Default 1.
    repeat: Option<Within<1, 1024>>,
    /// Stop on the first frame on which this holds, as in: score >= 300, event("goal"), screen_stable(30).
    until: Option<String>,
    /// Stop on the first frame with a runtime error, such as a hang. A crash always stops it.
    stop_on_error: Option<bool>,
    /// Give the scene in words at the end: dialogue, menu, actors and a map. Default false.
    describe: Option<bool>,
    /// Variables to read at the end.
    variable_names: Option<Vec<String>>,
    /// Pictures, evenly spread, the last at the end. Default: 4, less those that repeat the one before.
    sample_count: Option<Within<1, 8>>,
    /// Default true, or with describe false.
    include_images: Option<bool>,
    /// Default individual.
    image_layout: Option<ImageLayout>,
    /// Enlarges individual pictures. Default 1.
    scale: Option<Within<1, 4>>,
    /// Default: the newest.
    session: Option<String>,
}

impl Step {
    fn inputs(&mut self) -> Result<Vec<Input>> {
        let holds = match (&self.play, self.buttons.take(), self.frames, self.inputs.take()) {
            (Some(text), None, None, None) if !text.trim().is_empty() => {
                return Ok(Input::parse_list(text)?);
            }
            (None, Some(buttons), Some(frames), None) => vec![HeldInput { buttons, frames }],
            (None, None, None, Some(holds)) if !holds.is_empty() => holds,
            _ => {
                return Err(Problem::invalid(
                    "give play, or both buttons ([] for none) and frames, or else a list of inputs",
                ));
            }
        };
        let input = |hold: HeldInput| {
            Ok(Input { buttons: Buttons::from_names(hold.buttons)?, frames: hold.frames.0 })
        };
        holds.into_iter().map(input).collect()
    }

    pub async fn run(mut self, call: &Call<'_>) -> Result<Output> {
        let inputs = self.inputs()?.repeat(or(self.repeat, 1) as usize);
        let partner = self.partner.as_deref().map(Input::parse_list).transpose()?;
        let partner = partner.unwrap_or_default().repeat(or(self.repeat, 1) as usize);
        let OpenSession { session, script, .. } = call.server.usable(self.session.as_deref())?;
        let describe = description(self.describe, None);
        let included = self.include_images.or(Some(describe.is_none()));
        let pictures = Pictures::new(included, self.image_layout, self.scale);
        let samples =
            or(self.sample_count, if describe.is_some() && !pictures.included { 1 } else { 4 });
        let variables = self.variable_names.take().unwrap_or_default();
        let capture = v1::Capture { describe, variables, ..pictures.capture(samples) };
        let request = step::request(&inputs, capture, self.until.as_deref().unwrap_or_default());
        let stop_on_error = self.stop_on_error == Some(true);
        let partner_inputs = partner.iter().map(|&input| input.into()).collect();
        let request =
            v1::StepRequest { stop_at_crash: true, stop_on_error, partner_inputs, ..request };
        let reply = step::run_until(&session, request, call.cancelled.cancelled()).await?;
        let moment = reply.moment();
        let advanced = reply.advanced_frames;
        call.server.saw(moment);
        script.play(&inputs, advanced);

        let met = self.until.map(|_| reply.stop_reason() == v1::StopReason::ConditionMet);
        let did_all = advanced == Input::total_frames(&inputs).max(Input::total_frames(&partner))
            || met == Some(true);
        let output = Output::new(execution(did_all, advanced, reply.stop_reason()))
            .with(views::moment(moment))
            .with(json!({"conditionMet": met, "reward": moment.task.map(|_| reply.reward), "span": span(moment, advanced)}))
            .with(views::events(&reply.events, &reply.errors, reply.dropped_events))
            .with(causes(call.server, &reply.faults).await)
            .with(json!({"partner": reply.partner.as_deref().map(views::partner)}));
        let warning = step::went_unread(&inputs, &reply).then(|| {
            "the game never read the pad in this step; hold longer, or wait until it is ready"
                .into()
        });
        let mut captured = reply.captured().clone();
        let repeated = self.sample_count.is_none().then(|| leave_out_repeats(&mut captured));
        let output =
            output.with(json!({"repeatedFrames": repeated.filter(|frames| !frames.is_empty())}));
        Ok(output.reads(&captured).pictures(&captured, pictures).warn(warning))
    }
}

/// A picture that equals the one before it tells a model nothing. Gives the frames of those.
fn leave_out_repeats(captured: &mut v1::Captured) -> Vec<u64> {
    let mut frames = Vec::new();
    let mut previous = None;
    for v1::Sample { frame, screen_digest, image, .. } in &mut captured.samples {
        if previous == Some(&*screen_digest) && !image.is_empty() {
            image.clear();
            frames.push(*frame);
        }
        previous = Some(&*screen_digest);
    }
    frames
}

pub(super) fn execution(whole: bool, advanced: u64, reason: v1::StopReason) -> Value {
    let next = match reason {
        v1::StopReason::Limit => {
            Some(r#"The recording is full. emulator_recording {"action":"stop"} lets play go on."#)
        }
        v1::StopReason::CpuLocked => Some(
            "The game crashed: see cpuLock or crash, and any faults for the cause. Fix it, restart, or restore a checkpoint.",
        ),
        v1::StopReason::Error => Some("See runtimeErrors, and any faults for the cause."),
        v1::StopReason::Partner => Some("The other console stopped the step: see partner."),
        v1::StopReason::TaskDone | v1::StopReason::BudgetSpent => {
            Some("The task is over: stop playing.")
        }
        _ => None,
    };
    json!({
        "execution": if whole { "completed" } else { "known-partial" },
        "advancedFrames": advanced,
        "stopReason": hyphenated(reason),
        "next": next,
    })
}

/// The arguments with which emulator_review shows this step again.
fn span(moment: &v1::Moment, advanced: u64) -> Option<Value> {
    (!moment.recording_id.is_empty() && advanced > 0).then(|| {
        let action = moment.recorded_entries.saturating_sub(1);
        json!({"recording": moment.recording_id, "branchId": moment.branch, "fromActionIndex": action, "toActionIndex": action})
    })
}

/// Play a recording's inputs on the running session, to retest a route on a new build.
///
/// Boot the build first. It says where the picture first differs, which need not be a fault.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Play {
    /// A recording's id, or the path of a .fsrec archive or controller trace. Default: the last
    /// recording other than the session's own.
    recording: Option<String>,
    /// Default: the last.
    branch_id: Option<u32>,
    /// Return the last picture. Default true.
    include_images: Option<bool>,
    /// Default: the newest.
    session: Option<String>,
}

impl Play {
    pub async fn run(self, call @ Call { server, .. }: &Call<'_>) -> Result<Output> {
        let OpenSession { session, script, .. } = server.usable(self.session.as_deref())?;
        let start = session.status().await?.moment().clone();
        let source = server.recording_or_last(self.recording, &start.recording_id)?;
        let route = match server.locate(&source).await? {
            Locator::File(path) => Route::read(&path, self.branch_id)?,
            Locator::Stored(id) => {
                Route::of_archive(&archive::fetch(&server.client, &id).await?, self.branch_id)?
            }
        };
        let mut so_far = Played { moment: start.clone(), ..Played::default() };
        let playing = session.play_with_progress(&route, |played| so_far = played.clone());
        let outcome = call.unless_cancelled(playing).await;
        server.saw(&start);
        note_route(&script, &route, outcome.as_ref().unwrap_or(&so_far));
        let played = match outcome {
            Ok(played) => played,
            Err(problem) => {
                let _ended_or_idle = session.cancel().await;
                let now = session.status().await.map(|status| status.moment().clone());
                return Ok(match now {
                    Ok(now) if now.revision == start.revision => return Err(problem),
                    Ok(now) => Output::from(problem).with(views::moment(&now)).with(json!({
                        "execution": "known-partial",
                        "advancedFrames": now.frame.saturating_sub(start.frame),
                        "steps": so_far.steps,
                    })),
                    Err(_) => Output::from(problem).with(json!({"execution": "unknown"})),
                });
            }
        };

        let difference = played
            .first_difference
            .as_ref()
            .map(|first| json!({"step": first.step, "frame": first.frame}));
        let reason = played.stopped.unwrap_or(v1::StopReason::Completed);
        let output = Output::new(execution(played.stopped.is_none(), played.frames, reason))
            .with(views::moment(&played.moment))
            .with(json!({
                "played": source,
                "steps": played.steps,
                "comparedPictures": played.compared,
                "differingPictures": played.differing,
                "firstDifference": difference,
            }))
            .with(causes(server, &played.faults).await);
        let began = played.start_frame - played.skipped_frames;
        let shifted = route.start_frame.filter(|&frame| frame != began).map(|frame| {
            format!("the route began at frame {frame}, not {began}; emulator_run with restart:true and the same initialFrames lines them up")
        });
        let skipped = route
            .left_out
            .first()
            .map(|first| format!("{} not played, such as {first}", route.left_out.len()));
        let pictures = Pictures::new(self.include_images, None, None);
        let captured = match session.observe_with(pictures.capture(1)).await {
            Ok(seen) => seen.captured().clone(),
            Err(error) => v1::Captured { image_error: error.to_string(), ..Default::default() },
        };
        Ok(output.pictures(&captured, pictures).warn(shifted).warn(skipped))
    }
}

/// Adds as much of the route as was played.
fn note_route(script: &Script, route: &Route, played: &Played) {
    let (mut skipped, mut left) = (played.skipped_frames, played.frames);
    for (index, item) in route.items.iter().enumerate() {
        if let Some(tilt) = route.tilts.get(&index) {
            script.add(&format!("tilt = {:?}", tilt.gravities()));
        }
        match item {
            RouteItem::Step { inputs, .. } => {
                let (rest, frames) =
                    (Input::window(inputs, skipped, left), Input::total_frames(inputs));
                script.play(&rest, left);
                if frames.saturating_sub(skipped) > left {
                    return;
                }
                left -= Input::total_frames(&rest);
                skipped = skipped.saturating_sub(frames);
            }
            RouteItem::Mark(label) => script.add(&format!("mark = {}", quoted(label))),
            RouteItem::Reboot => script.add("reboot = true"),
            RouteItem::AdvanceClock { seconds } => {
                script.add(&format!("advance_clock = {seconds}"))
            }
        }
    }
}
