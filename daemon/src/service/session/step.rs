//! The requests and responses of steps and restores, alone or in a batch.

use std::sync::Arc;

use framestep_api::v1;
use framestep_gameboy::SoundSink;
use framestep_monitor::Tallier;
use framestep_session::{Command, CommandError, Step};
use framestep_symbols::Expression;
use framestep_types::{Input, sample_offsets};

use super::{SessionApi, change::addressed, look::captured, tally};
use crate::{
    Caller, Refusal, Result, Right,
    service::{debuggers::Unexplained, from_wire, to_wire},
    sessions::{
        Access, Capture, Change, ChangeRequest, ChangeResponse, Need, Outbox, Output, ReplyRoom,
    },
};

/// Makes the wire's response from the session's.
pub(super) type Respond<T> = fn(&Access, ChangeResponse, &Capture) -> Result<T>;

/// Of the console that the call is about, and of the other.
pub(super) type Deaths = [Option<Unexplained>; 2];

impl SessionApi {
    pub(super) fn step_request(
        &self,
        caller: &Caller,
        mut request: v1::StepRequest,
    ) -> Result<(Access, ChangeRequest)> {
        // What is sent back may differ in a resend: it is the same step.
        let capture = request.capture.take().unwrap_or_default();
        let partner_capture = request.partner_capture.take();
        let sound = std::mem::take(&mut request.sound);
        let mut target = addressed!(self, caller, request, Need::Grant(Right::Play))?;
        let access = &target.access;
        let partner = partner_of(access, &request, partner_capture.is_some())?;
        let mut capture = self.capture(access, capture)?;
        let partner_inputs = from_wire::any_inputs(&self.limits, &request.partner_inputs)?;
        let inputs = match partner_inputs[..] {
            [] => from_wire::inputs(&self.limits, &request.inputs)?,
            _ => from_wire::any_inputs(&self.limits, &request.inputs)?,
        };
        let frames = Input::total_frames(&inputs).max(Input::total_frames(&partner_inputs));
        let filters = request.tally.as_ref().map(|options| tally::filters(access, options));
        let filters = filters.transpose()?;
        let step_of = |inputs, capture: &Capture| Step {
            samples: sample_offsets(frames, capture.samples),
            stop_at_breakpoint: request.stop_at_breakpoint,
            stop_at_crash: request.stop_at_crash,
            stop_on_error: request.stop_on_error,
            stop_at_fail: request.tally.as_ref().is_some_and(|options| options.stop_at_fail),
            tallier: filters.clone().map(|filters| Box::new(Tallier::new(filters))),
            ..Step::of(inputs)
        };
        let mut step = Step {
            until: condition(access, &request.until)?,
            sound: sound.then(SoundSink::new),
            ..step_of(inputs, &capture)
        };
        if let Some(partner) = partner {
            let its_capture = self.capture(&partner, partner_capture.unwrap_or_default())?;
            step.partner = Some(Box::new(step_of(partner_inputs, &its_capture)));
            capture.partner = Some(Box::new(its_capture));
        }
        if access.is_player && target.key.is_none() {
            // The parts of a turn are known for one step by their id.
            target.key = from_wire::request_key(crate::ids::secret(), &request)?;
        }
        let (access, request) = target.request(Change::Run(Command::Step(Box::new(step))));
        Ok((access, ChangeRequest { capture: Arc::new(capture), ..request }))
    }

    pub(super) async fn restore_request(
        &self,
        caller: &Caller,
        mut request: v1::RestoreCheckpointRequest,
    ) -> Result<(Access, ChangeRequest)> {
        let capture = request.capture.take().unwrap_or_default();
        let target = addressed!(self, caller, request, Need::Owner)?;
        let capture = Arc::new(self.capture(&target.access, capture)?);
        let found = async {
            let id = self.gate.ids.parse(&request.checkpoint_id)?;
            let found = self.catalog.checkpoint(caller.principal()?, caller.owner().ok(), &id)?;
            let recorded_at = found.record.recorded_at.clone();
            let checkpoint = self.catalog.saved(found, &target.access.handle.loaded).await?;
            Ok(Change::Restore { checkpoint, recorded_at })
        };
        // The refusal is left to the actor: this may resend a restore whose checkpoint has gone since.
        let change = found.await.unwrap_or_else(Change::Refuse);
        let (access, request) = target.request(change);
        Ok((access, ChangeRequest { capture, ..request }))
    }

    /// With the response come the crashes that are still to be explained.
    pub(super) fn submit<T>(
        &self,
        access: Access,
        request: ChangeRequest,
        room: &Arc<ReplyRoom>,
        outbox: Option<&mut Outbox>,
        respond: Respond<T>,
    ) -> impl Future<Output = Result<(T, Deaths)>> + use<T> {
        let capture = request.capture.clone();
        let request = ChangeRequest { room: Some(room.clone()), ..request };
        let response = self.sessions.submit_by(outbox, &access.handle, request);
        async move {
            let mut response = response.await?;
            let deaths = response.outputs.each_mut().map(|output| {
                let death = output.death.take().filter(|_| access.sees_memory())?;
                Some((access.handle.clone(), death))
            });
            Ok((respond(&access, response, &capture)?, access.console.order(deaths)))
        }
    }
}

/// The other console, if the step moves it too.
fn partner_of(
    access: &Access,
    request: &v1::StepRequest,
    captures_it: bool,
) -> Result<Option<Access>> {
    let names_it = captures_it || !request.partner_inputs.is_empty();
    if access.is_player && (names_it || request.tally.is_some()) {
        let message = "a grant for one console cannot step or capture the other, or count events";
        return Err(Refusal::denied(message));
    }
    match access.partner() {
        None if names_it => Err(CommandError::NotLinked.into()),
        partner => Ok(partner),
    }
}

/// Each crash, with the place for its explanation. A response that has no partner takes none of its.
pub(super) fn faults_of(
    response: &mut v1::StepResponse,
    [own, other]: Deaths,
) -> impl Iterator<Item = (Unexplained, &mut Vec<v1::Fault>)> {
    let its_faults = response.partner.as_mut().map(|partner| &mut partner.faults);
    own.zip(Some(&mut response.faults)).into_iter().chain(other.zip(its_faults))
}

/// The frame on which a step stops gives away what its condition saw. So a grant that sees no
/// memory may wait on the screen only.
fn condition(access: &Access, text: &str) -> Result<Option<Expression>> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    let until = Expression::parse(text, access.symbols()).map_err(Refusal::expression)?;
    if !access.sees_memory()
        && (until.reads_memory() || until.needs_events() || !until.addresses().is_empty())
    {
        return Err(Refusal::denied(
            "a play grant cannot wait on memory, symbols or events; that needs the inspect right",
        ));
    }
    Ok(Some(until))
}

pub(super) fn step_response(
    access: &Access,
    mut response: ChangeResponse,
    capture: &Capture,
) -> Result<v1::StepResponse> {
    let mut own = console_response(access, &mut response, capture)?;
    if let Some((partner, capture)) = access.partner().zip(capture.partner.as_deref()) {
        own.partner = Some(Box::new(console_response(&partner, &mut response, capture)?));
    }
    Ok(own)
}

fn console_response(
    access: &Access,
    ChangeResponse { commit, duplicate, session, outputs }: &mut ChangeResponse,
    capture: &Capture,
) -> Result<v1::StepResponse> {
    let Output { images, screens, sound, .. } =
        std::mem::take(&mut outputs[access.console.index()]);
    let receipt = &commit.side(access.console).receipt;
    let session = session.as_ref().map(|session| session.side(access.console));
    let shots = receipt.samples.iter().zip(screens.iter().map(|screen| &**screen));
    let images = images.or_else(|| (!screens.is_empty()).then(|| capture.image.render(shots)));
    let sound = sound.map(|sink| {
        let samples = sink.samples().as_flattened();
        let pcm = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
        v1::Sound { sample_rate: SoundSink::RATE, pcm }
    });
    Ok(v1::StepResponse {
        moment: access.moment_after(commit),
        duplicate: *duplicate,
        advanced_frames: receipt.advanced,
        stop_reason: to_wire::stop_reason(receipt.stop).into(),
        captured: Some(captured(capture, session, &receipt.samples, images)?),
        events: access.events(&receipt.events),
        dropped_events: if access.sees_memory() { receipt.dropped_events } else { 0 },
        errors: receipt.errors.iter().map(to_wire::runtime_error).collect(),
        pad_read: receipt.pad_read,
        reward: receipt.reward,
        sound,
        tally: receipt.tally.as_deref().filter(|_| access.sees_memory()).map(tally::to_wire),
        faults: Vec::new(),
        partner: None,
        checkpoint_id: String::new(),
    })
}

pub(super) fn restore_response(
    access: &Access,
    response: ChangeResponse,
    capture: &Capture,
) -> Result<v1::RestoreCheckpointResponse> {
    let session = response.session.as_ref().map(|session| session.side(access.console));
    Ok(v1::RestoreCheckpointResponse {
        moment: access.moment_after(&response.commit),
        duplicate: response.duplicate,
        captured: Some(captured(capture, session, &[], None)?),
    })
}
