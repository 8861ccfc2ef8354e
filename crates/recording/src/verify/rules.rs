//! What a task forbids. Live play refuses or stops; a replay plays on, so it is judged afterwards.

use framestep_session::{CommandError, Entry, Session, Step, TaskSpec, complete};

use super::fault::Fault;

/// Why a session with a task can play no further frame.
fn ending(session: &Session) -> Option<(&'static str, String)> {
    session.consoles().find_map(ending_of_console).or_else(|| {
        let locked = session.consoles().find_map(|console| console.machine().locked());
        locked.map(|_| ("cpu_locked", "it goes on after the CPU has locked".into()))
    })
}

fn ending_of_console(session: &Session) -> Option<(&'static str, String)> {
    let (rules, progress) = session.task()?;
    if progress.done {
        return Some(("task_done", "it goes on after the task is done".into()));
    }
    let budget = rules.frame_budget.filter(|&budget| progress.frames_used >= budget)?;
    Some(("task_budget", format!("it goes past the budget of {budget} frames")))
}

/// `played` led from `before` to `after`.
pub(super) fn check_rules(
    entry: usize,
    mut before: Session,
    played: &Entry,
    after: &Session,
) -> Result<(), Fault> {
    let broken = |frame, (field, cause)| Err(Fault::Rule { entry, frame, field, cause });
    for (console, played) in before.consoles().zip(played.consoles()) {
        let Some((&TaskSpec { allowed, .. }, _)) = console.task() else { continue };
        let mut frame = before.frame();
        for input in played.action.inputs() {
            let held = input.buttons.without(allowed);
            if !held.is_empty() {
                let cause = CommandError::ButtonNotAllowed { held, allowed }.to_string();
                return broken(frame + 1, ("task_buttons", cause));
            }
            frame += u64::from(input.frames);
        }
    }
    // An ending lasts, so only the last frame may have brought it.
    let frames = played.action.frames();
    if frames == 0 || ending(after).is_none() {
        return Ok(());
    }
    complete(before.replay(Step::replaying(played, 0, frames - 1)));
    ending(&before).map_or(Ok(()), |ending| broken(after.frame(), ending))
}
