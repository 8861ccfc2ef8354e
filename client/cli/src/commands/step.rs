use std::{
    cell::Cell,
    path::{Path, PathBuf},
};

use framestep_client::{Error, v1::StopReason, write_atomically};
use framestep_toolkit::{sources::Sources, step};
use framestep_types::{Input, SessionId};
use tokio::signal::ctrl_c;

use super::describe::described;
use crate::{pictures::PictureArgs, prelude::*, subject::SourceFolderArgs};

const DEFAULT_SAMPLES: u32 = 4;

#[derive(clap::Args)]
pub struct Step {
    session: SessionId,
    /// BUTTONS:FRAMES, as in right+a:12 or none:1. The set is complete, and stays held afterwards
    #[arg(required_unless_present = "partner", value_name = "INPUT")]
    inputs: Vec<String>,
    /// What the other console of a linked session holds meanwhile [default: nothing]
    #[arg(long, value_name = "INPUT", num_args = 1..)]
    partner: Vec<String>,
    /// How many pictures to take, evenly spread, up to 8 [default: 4 with --out or --sheet, else 0]
    #[arg(long, value_name = "N")]
    samples: Option<u32>,
    #[command(flatten)]
    pictures: PictureArgs,
    /// Stop on the first frame on which this holds, as in 'score >= 300'; exit 1 if it never does
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    until: Option<String>,
    /// Stop at the end of a frame that executed `ld b,b`
    #[arg(long)]
    stop_at_breakpoint: bool,
    /// Stop at the end of the first frame with a runtime error, and exit 1; warnings do not stop it
    #[arg(long)]
    stop_on_error: bool,
    #[command(flatten)]
    folder: SourceFolderArgs,
    /// Show a variable's value at the end
    #[arg(long, value_name = "VARIABLE")]
    read: Vec<String>,
    /// Describe the scene at the end
    #[arg(long)]
    describe: bool,
    /// Write the step's sound
    #[arg(long, value_name = "FILE.wav")]
    wav: Option<PathBuf>,
    /// A step that is sent again with the same id runs once
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    request_id: Option<String>,
    /// Refuse unless the session is at this revision
    #[arg(long, value_name = "N")]
    expect_revision: Option<u64>,
}

impl Step {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let capture = self.capture()?;
        let inputs = inputs_of(&self.inputs)?;
        let mut request = self.request(&inputs, capture);
        request.partner_inputs = inputs_of(&self.partner)?.into_iter().map(Into::into).collect();
        self.pictures.check()?;
        self.wav.as_deref().map(check_writable).transpose()?;
        let sources = self.folder.read()?;
        let session = context.session(&self.session).await?;
        let interrupted = Cell::new(false);
        let reply = step::run_until(&session, request, first_ctrl_c(&interrupted)).await;
        let mut reply = reply.map_err(|error| self.failure(error))?;
        sources.locate(&mut reply.faults);
        let output = self.output(&inputs, &reply, &sources);
        Ok(if interrupted.get() { output.exit(Exit::INTERRUPTED) } else { output })
    }

    fn capture(&self) -> Result<v1::Capture> {
        let sample_count =
            self.samples.unwrap_or(if self.pictures.wanted() { DEFAULT_SAMPLES } else { 0 });
        if sample_count == 0 && self.pictures.wanted() {
            return Err(Failure::usage("--samples 0 leaves nothing for --out or --sheet to write"));
        }
        let image = Some(self.pictures.image_options());
        let (variables, describe) = (self.read.clone(), self.describe.then(Default::default));
        Ok(v1::Capture { sample_count, image, variables, describe, ..Default::default() })
    }

    fn request(&self, inputs: &[Input], capture: v1::Capture) -> v1::StepRequest {
        let request = step::request(inputs, capture, self.until.as_deref().unwrap_or_default());
        v1::StepRequest {
            request_id: self.request_id.clone().unwrap_or(request.request_id),
            expected_revision: self.expect_revision,
            stop_at_breakpoint: self.stop_at_breakpoint,
            stop_at_crash: true,
            stop_on_error: self.stop_on_error,
            sound: self.wav.is_some(),
            ..request
        }
    }

    /// For an unknown outcome: this very command again, with what makes it run once.
    fn failure(&self, error: Error) -> Failure {
        let Error::OutcomeUnknown(unsettled) = error.clone() else { return error.into() };
        let mut words: Vec<_> =
            std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
        let missing = [
            self.request_id.is_none().then(|| format!("--request-id={}", unsettled.request_id)),
            unsettled
                .expected_revision
                .filter(|_| self.expect_revision.is_none())
                .map(|at| format!("--expect-revision={at}")),
        ];
        let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
        words.splice(end..end, missing.into_iter().flatten());
        let command = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        let message = format!(
            "it is unknown whether the step ran ({}). This settles it, and runs it at most once:\n  {command}",
            unsettled.cause
        );
        Failure { message, ..Failure::from(error) }.with("settle", command)
    }

    fn output(&self, inputs: &[Input], reply: &v1::StepResponse, sources: &Sources) -> Output {
        let moment = reply.moment();
        let reason = reply.stop_reason();
        let variables = &reply.captured().variables;
        let pictures = self.pictures.save(reply.captured());
        let sound = self.wav.as_deref().map(|path| write_sound(path, reply.sound.as_ref()));
        let wav = sound.as_ref().and_then(|sound| sound.as_ref().ok());
        let met = self.until.is_none() || reason == StopReason::ConditionMet;
        let has_failed = |reply: &v1::StepResponse| {
            let has_error = self.stop_on_error && reply.errors.iter().any(|error| error.is_error);
            has_error
                || reply.stop_reason() == StopReason::Error
                || step::has_crashed(reply.moment())
        };
        let failed = has_failed(reply) || reply.partner.as_deref().is_some_and(has_failed);

        let (description, words) = described(reply.captured());
        let text = lines([
            format!("{}; {}", self.what_ran(reply), text::moment(moment)),
            text::events(&reply.events),
            text::runtime_errors(&reply.errors),
            text::faults(&reply.faults, sources, &moment.session_id),
            text::values(variables),
            words,
            reply.partner.as_ref().map(|it| partner_text(it, sources)).unwrap_or_default(),
            pictures.text,
            repeats(&reply.captured().samples),
            wav.map(|path| format!("wrote {path}")).unwrap_or_default(),
        ]);
        let more = json::where_set(json!({"wav": wav, "description": description}));
        let json = [more, pictures.json].into_iter().fold(happenings(reply), join);

        let warnings = [
            pictures.trouble,
            sound
                .and_then(Result::err)
                .map(|failure| format!("the sound is missing: {}", failure.message)),
            step::went_unread(inputs, reply)
                .then(|| "the game never read the pad during this step".into()),
            (reply.dropped_events > 0)
                .then(|| format!("{} past the cap left out", count(reply.dropped_events, "event"))),
        ];
        Output::new(json, text)
            .warnings(warnings.into_iter().flatten())
            .exit(Exit::check(met && !failed))
    }

    fn what_ran(&self, reply: &v1::StepResponse) -> String {
        let why = match reply.stop_reason() {
            StopReason::Completed if self.until.is_some() => ", and the condition never held",
            StopReason::Completed | StopReason::CpuLocked | StopReason::Unspecified => "",
            StopReason::ConditionMet => ", until the condition held",
            StopReason::Cancelled => ", then was cancelled",
            StopReason::Deadline => ", then ran out of time",
            StopReason::Limit => ", then the recording was full (stop it to play on)",
            StopReason::Shutdown => ", then the daemon shut down",
            StopReason::Breakpoint => ", up to a breakpoint",
            StopReason::Error => ", up to a runtime error",
            StopReason::Partner => ", then the other console stopped",
            StopReason::TaskDone => ", then the task was done",
            StopReason::BudgetSpent => ", then the task's budget was spent",
        };
        let frames = count(reply.advanced_frames, "frame");
        format!("{}ran {frames}{why}", when(reply.duplicate, "already "))
    }
}

fn inputs_of(words: &[String]) -> Result<Vec<Input>> {
    Ok(if words.is_empty() { Vec::new() } else { Input::parse_list(&words.join(" "))? })
}

/// What one console saw in a step.
fn happenings(reply: &v1::StepResponse) -> serde_json::Value {
    let more = json::where_set(json!({
        "stop_reason": word(reply.stop_reason()),
        "events": json::each(&reply.events, json::event),
        "errors": json::each(&reply.errors, json::runtime_error),
        "faults": json::each(&reply.faults, json::fault),
        "variables": json::variables(&reply.captured().variables),
        "reward": reply.moment().task.is_some().then_some(reply.reward),
        "partner": reply.partner.as_deref().map(happenings),
    }));
    let plain = fields!(reply; advanced_frames, duplicate, pad_read, dropped_events);
    [plain, more].into_iter().fold(json::moment(reply.moment()), join)
}

fn partner_text(partner: &v1::StepResponse, sources: &Sources) -> String {
    let moment = partner.moment();
    let faults = partner.faults.iter().map(|fault| framestep_toolkit::text::fault(fault, sources));
    lines([
        format!("the other console is holding {}", buttons(&moment.buttons)),
        text::task(moment.task.as_ref()),
        text::lock(moment),
        text::events(&partner.events),
        text::runtime_errors(&partner.errors),
        lines(faults),
    ])
}

/// Saves a reader from opening pictures that are all alike.
fn repeats(samples: &[v1::Sample]) -> String {
    let stands_still =
        samples.windows(2).all(|pair| pair[0].screen_digest == pair[1].screen_digest);
    when(samples.len() > 1 && stands_still, format!("all {} pictures are the same", samples.len()))
}

/// Ready at the first Ctrl-C, which ends the step. A second ends the process.
async fn first_ctrl_c(interrupted: &Cell<bool>) {
    if ctrl_c().await.is_err() {
        return std::future::pending().await;
    }
    interrupted.set(true);
    note("cancelling the step; press Ctrl-C again to leave without its result");
    tokio::spawn(async {
        let _ = ctrl_c().await;
        std::process::exit(Exit::INTERRUPTED.0.into())
    });
}

fn write_sound(path: &Path, sound: Option<&v1::Sound>) -> Result<String> {
    let sound = sound.ok_or_else(|| Failure::usage("the reply holds none"))?;
    let samples: Vec<_> =
        sound.pcm.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair)).collect();
    write_atomically(path, &framestep_media::wav(&samples, sound.sample_rate))?;
    Ok(path.display().to_string())
}

#[derive(clap::Args)]
pub struct Cancel {
    session: SessionId,
    /// Cancel only the step with this id
    #[arg(long, value_name = "ID")]
    request_id: Option<String>,
}

impl Cancel {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let request = v1::CancelStepRequest {
            session_id: self.session.to_string(),
            request_id: self.request_id.unwrap_or_default(),
        };
        let cancelled = context.owner()?.call(request).await?.cancelled;
        let text = if cancelled { "cancelled" } else { "no step was running" };
        Ok(Output::new(json!({"session": self.session, "cancelled": cancelled}), text))
    }
}
