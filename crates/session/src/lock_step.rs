//! The frame loop of two linked consoles. Each has a run of its own, and they stop together.

use framestep_gameboy::link_frame;
use framestep_types::Input;

use crate::{
    Paired, Progress, Session, Step, Stepped, StopReason, pause,
    step::{Pace, Run},
};

/// `before` is the session as a live step found it.
pub(crate) async fn run(
    before: Option<&Session>,
    session: &mut Session,
    mut step: Step,
    mut interrupt: impl FnMut(Progress, usize) -> Option<StopReason>,
) -> Stepped {
    let mut link = session.link.take().expect("only a linked session steps in lock-step");
    let mut other = step.partner.take().map_or_else(Step::default, |step| *step);
    let total = Input::total_frames(&step.inputs).max(Input::total_frames(&other.inputs));
    let inputs = [&mut step, &mut other].map(|step| {
        step.inputs = Input::padded(&step.inputs, total);
        step.inputs.clone()
    });
    other.keyframe_at = step.keyframe_at;
    let is_locked = |it: &Session| it.consoles().any(|it| it.machine.locked().is_some());
    let mut stops = [before.is_some_and(is_locked).then_some(StopReason::CpuLocked); 2];
    let partner_before = before.and_then(Session::partner);
    let mut runs = [
        Run::new(before.map(Session::machine), session, step, true),
        Run::new(partner_before.map(Session::machine), &mut link.partner, other, true),
    ];
    let console = link.console;
    for (held, offset) in Input::each_frame(&inputs[0]).zip(Input::each_frame(&inputs[1])).zip(1..)
    {
        if stops == [None; 2] {
            stops = [interrupt(runs[0].progress(), runs[0].memory() + runs[1].memory()); 2];
        }
        if stops != [None; 2] {
            break;
        }
        let pair = console.order(runs.each_mut().map(Run::machine_mut));
        let second_frames = link_frame(pair, console.order(held.into()))
            .expect("consoles that were linked stay in step");
        let frames = console.order([1, second_frames]);
        for (run, frames) in runs.iter_mut().zip(frames) {
            run.frame(Pace::Linked(frames), offset == total);
        }
        stops = runs.each_ref().map(Run::reason_to_stop);
        if offset < total {
            pause().await;
        }
    }
    let [own, other] = runs;
    let mut own = own.finish(reason(stops[0], stops[1]));
    let mut other = other.finish(reason(stops[1], stops[0]));
    for (keyframe, of_partner) in own.keyframes.iter_mut().zip(other.keyframes.drain(..)) {
        keyframe.state.partner = Some(Box::new(of_partner.state));
        keyframe.state = keyframe.state.clone().of_console(console);
    }
    own.entry.partner = Some(Box::new(other.entry.clone()));
    own.partner = Some(Box::new(other));
    session.link = Some(link);
    own
}

/// What ends play for one console ends it for both.
fn reason(own: Option<StopReason>, partner: Option<StopReason>) -> StopReason {
    use StopReason::*;
    match (own, partner) {
        (Some(reason), _) | (None, Some(reason @ (TaskDone | BudgetSpent))) => reason,
        (None, Some(_)) => Partner,
        (None, None) => Completed,
    }
}
