use std::{collections::HashMap, io::BufRead};

use crate::{
    Difference, Outcome, TraceError, Unverified, Verdict, command,
    controls::Controls,
    profile::{BARE, Profile},
    records::{Kind, Members, Record, records},
};

/// The most controllers whose state one file may keep open.
pub const MAX_CONTROLLERS: usize = 1024;

/// A controller's last known state, and the line that gave it.
type Known = HashMap<String, (Controls, u64)>;

/// Checks each command's immediate transition and that no record is missing between commands. Reads
/// one line at a time, never waits, and stops at the first mismatch or malformed line.
pub fn verify(input: impl BufRead) -> Verdict {
    let (mut verdict, mut known) = (Verdict::new(), Known::new());
    let ended = records(input).try_for_each(|record| {
        let record = record.map_err(|error| (Outcome::Malformed, error))?;
        check(&record, &mut known, &mut verdict)
            .map_err(|(outcome, why)| (outcome, record.error(why)))
    });
    let first_unverified =
        verdict.unverifiable.first().cloned().map(|Unverified { line, event, reason }| {
            (Outcome::Unverifiable, TraceError { line, event, reason })
        });
    if let Some((outcome, TraceError { line, event, reason })) = ended.err().or(first_unverified) {
        verdict.result = outcome;
        (verdict.reason, verdict.line, verdict.event) = (Some(reason), Some(line), Some(event));
    } else if verdict.verified_commands == 0 {
        verdict.result = Outcome::Unverifiable;
        verdict.reason = Some("the file holds no command".into());
    }
    verdict
}

/// An error ends the run.
fn check(
    record: &Record,
    known: &mut Known,
    verdict: &mut Verdict,
) -> Result<(), (Outcome, String)> {
    if record.kind != Kind::Command {
        verdict.skipped_records += 1;
    }
    let controller = record.controller();
    let state = match record.kind {
        Kind::Annotation | Kind::Other => return Ok(()),
        Kind::State => announced_state(record).ok(),
        Kind::Command => match Transition::read(record) {
            Ok(transition) => {
                let after =
                    transition.judge(known.remove(controller)).map_err(|(why, differences)| {
                        verdict.fields =
                            differences.iter().map(|found| found.path.clone()).collect();
                        verdict.differences = differences;
                        (Outcome::Mismatch, why)
                    })?;
                verdict.verified_commands += 1;
                Some(after)
            }
            Err(reason) => {
                verdict.unverifiable_commands += 1;
                if verdict.unverifiable.len() < Verdict::MAX_LISTED {
                    verdict.unverifiable.push(Unverified {
                        line: record.line,
                        event: record.event,
                        reason,
                    });
                }
                None
            }
        },
    };
    match state {
        Some(state) => known.insert(controller.into(), (state, record.line)),
        None => known.remove(controller),
    };
    if known.len() > MAX_CONTROLLERS {
        let why = format!("the file is over the limit of {MAX_CONTROLLERS} controllers");
        return Err((Outcome::Malformed, why));
    }
    Ok(())
}

/// The controls of a `state` record, which names its profile only inside the state, if at all.
fn announced_state(record: &Record) -> Result<Controls, String> {
    let state = Members::of(record).object("state")?;
    Controls::read(&state, state.optional("profile")?.map_or(Ok(&BARE), Profile::named)?)
}

struct Transition {
    command: String,
    before: Controls,
    expected: Controls,
    after: Controls,
}

impl Transition {
    /// The error says why the command is unverifiable.
    fn read(record: &Record) -> Result<Self, String> {
        let record = Members::of(record);
        let profile = Profile::named(record.required("profile")?)?;
        let command = record.object("command")?;
        let before = Controls::read(&record.object("stateBefore")?, profile)?;
        let after = Controls::read(&record.object("stateAfter")?, profile)?;
        let mut expected = before.clone();
        command::apply(&command, profile, &mut expected)?;
        Ok(Self { command: command.required("type")?, before, expected, after })
    }

    /// Returns the state after the command, or what differs and why that matters.
    fn judge(self, known: Option<(Controls, u64)>) -> Result<Controls, (String, Vec<Difference>)> {
        let wrong = self.expected.differences(&self.after);
        if !wrong.is_empty() {
            let cause = format!("stateAfter is not what \"{}\" makes of stateBefore", self.command);
            return Err((cause, wrong));
        }
        let Some((last, line)) = known else { return Ok(self.after) };
        let gap = last.differences(&self.before);
        if gap.is_empty() {
            return Ok(self.after);
        }
        Err((
            format!(
                "stateBefore is not the state that line {line} left; a record was removed, moved or edited"
            ),
            gap,
        ))
    }
}
