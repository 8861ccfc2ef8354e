//! Runs one routine on a copy of the machine, and checks what it gives back.

use framestep_client::{Reason, v1};
use framestep_monitor::ErrorKind;
use framestep_toolkit::text::{count, registers, when};

use super::{counts::kind_of, expect::Checker, record::StepError};
use crate::scenario::{Place, model::Call};

/// Gives what the routine ran, if that is asked for.
pub async fn check(
    checker: &Checker<'_>,
    place: &Place,
    call: &Call,
    measure_coverage: bool,
) -> Result<Option<v1::Coverage>, StepError> {
    let routine = &call.request.routine;
    let request = v1::CallRoutineRequest { measure_coverage, ..call.request.clone() };
    let reply = match checker.session.call_routine(request).await {
        Err(error) if error.reason() == Reason::InvalidArgument => {
            return Err(place.problem(error).into());
        }
        reply => reply?,
    };
    let error = reply.faults.iter().find(|fault| fault.is_error);
    if !reply.returned || error.is_some() {
        let frames = count(call.request.max_frames.into(), "frame");
        let message = match error {
            Some(_) if reply.returned => format!("{routine} returned, but made an error"),
            Some(_) => format!("{routine} never returned"),
            None => format!("{routine} did not return within {frames}"),
        };
        let explanation = checker.explainer.fault(error.or(reply.faults.last()).cloned());
        let state = reply.registers.map(|it| format!("{}  PC {:04X}", registers(&it), it.pc));
        let problem = place.problem(message).fact("registers", state.unwrap_or_default());
        let may_be_waiting = !call.request.interrupts
            && error.is_none_or(|fault| kind_of(&fault.kind) == Some(ErrorKind::Hang));
        let note = "interrupts were off; if it waits for one, set interrupts = true";
        let problem = problem.fact("note", when(may_be_waiting, note));
        return Err(problem.explained(explanation).into());
    }
    if let Some((problem, _)) = checker.mismatch(&call.returns, &reply.variables) {
        return Err(problem.fact("after", routine).into());
    }
    match &call.max_cycles {
        Some((place, most)) if reply.cycles > *most => {
            let problem = place.problem(format!("{routine} took {}", count(reply.cycles, "cycle")));
            Err(problem
                .fact("expected", format!("at most {most}"))
                .fact("actual", reply.cycles)
                .into())
        }
        _ => Ok(reply.coverage),
    }
}
