//! What a task forbids. Live play refuses or stops; a replay plays on, so it is judged afterwards.

use framestep_session::{CommandError, Session, Step, complete};
use framestep_types::Input;

use super::fault::Fault;

/// Why a session with a task can play no further frame.
fn ending(session: &Session) -> Option<(&'static str, String)> {
    let (rules, progress) = session.task()?;
    if progress.done {
        return Some(("task_done", "it goes on after the task is done".into()));
    }
    if let Some(budget) = rules.frame_budget.filter(|&budget| progress.frames_used >= budget) {
        return Some(("task_budget", format!("it goes past the budget of {budget} frames")));
    }
    let locked = session.machine().locked();
    locked.map(|_| ("cpu_locked", "it goes on after the CPU has locked".into()))
}

/// `inputs` led from `before` to `after`.
pub(super) fn check_rules(
    entry: usize,
    mut before: Session,
    inputs: &[Input],
    after: &Session,
) -> Result<(), Fault> {
    let Some((rules, _)) = before.task() else { return Ok(()) };
    let broken = |frame, (field, cause)| Err(Fault::Rule { entry, frame, field, cause });
    let allowed = rules.allowed;
    let mut frame = before.frame();
    for input in inputs {
        let held = input.buttons.without(allowed);
        if !held.is_empty() {
            let cause = CommandError::ButtonNotAllowed { held, allowed }.to_string();
            return broken(frame + 1, ("task_buttons", cause));
        }
        frame += u64::from(input.frames);
    }
    // An ending lasts, so only the last frame may have brought it.
    let frames = Input::total_frames(inputs);
    if frames == 0 || ending(after).is_none() {
        return Ok(());
    }
    complete(before.replay(Step::of(Input::window(inputs, 0, frames - 1))));
    ending(&before).map_or(Ok(()), |ending| broken(frame, ending))
}
