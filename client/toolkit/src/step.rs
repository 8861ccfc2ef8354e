//! Making steps, splitting inputs that are too long for one, and reading what came back.

use std::pin::pin;

use bytes::Bytes;
pub use framestep_client::next_step as next_part;
use framestep_client::{Result, Session, random_key, v1};
use framestep_types::Input;

/// `until` is a condition, or empty.
pub fn request(inputs: &[Input], capture: v1::Capture, until: &str) -> v1::StepRequest {
    v1::StepRequest {
        request_id: random_key(),
        inputs: inputs.iter().map(|&input| input.into()).collect(),
        capture: Some(capture),
        until: until.into(),
        ..Default::default()
    }
}

/// As [`next_part`], for a console and its partner. Neither part goes past a cut in the other.
pub fn next_parts(
    inputs: [&[Input]; 2],
    done: u64,
    most_frames: u64,
    limits: &v1::Limits,
) -> [Vec<Input>; 2] {
    let cut = |inputs| {
        let frames = Input::total_frames(&next_part(inputs, done, most_frames, limits));
        if done + frames < Input::total_frames(inputs) { frames } else { most_frames }
    };
    let frames = cut(inputs[0]).min(cut(inputs[1]));
    inputs.map(|inputs| next_part(inputs, done, frames, limits))
}

/// Asks for the last picture, and these variables.
pub fn final_state(variables: &[String]) -> v1::Capture {
    v1::Capture { sample_count: 1, variables: variables.into(), ..Default::default() }
}

/// Dropping a step would cancel nothing. So once `stop` is ready the daemon is asked to end it, and
/// the reply still says how far it got.
pub async fn run_until(
    session: &Session,
    request: v1::StepRequest,
    stop: impl Future<Output = ()>,
) -> Result<v1::StepResponse> {
    let request_id = request.request_id.clone();
    let mut step = pin!(session.step(request));
    tokio::select! {
        biased;
        () = stop => {}
        reply = &mut step => return reply,
    }
    let cancel = v1::CancelStepRequest { session_id: session.id().into(), request_id };
    tokio::join!(step, session.client().call(cancel)).0
}

/// Whether buttons were pressed in a step during which the game never read the pad.
pub fn went_unread(inputs: &[Input], reply: &v1::StepResponse) -> bool {
    let pressed = inputs.iter().any(|input| !input.buttons.is_empty());
    pressed && reply.advanced_frames > 0 && !reply.pad_read
}

/// Whether the CPU is locked, or has run into a loop on `rst $38`.
pub fn has_crashed(moment: &v1::Moment) -> bool {
    moment.lock.is_some() || moment.crash.is_some()
}

pub fn last_picture(captured: &v1::Captured) -> Option<&Bytes> {
    captured.samples.last().map(|sample| &sample.image)
}
