//! An exploration and its discoveries in words.

use framestep_client::v1;

use crate::{
    sources::Sources,
    text::{count, fault_in_full, indent, joined, lines, quoted_place, section, when, word},
};

/// What is known of its progress in a few words: `2345 instructions, 3 scenes, 1 fault`.
pub fn progress(progress: &v1::ExplorationProgress) -> String {
    let some = |number: u32, noun| when(number > 0, count(number.into(), noun));
    let parts = [
        count(progress.instructions, "instruction"),
        count(progress.scenes.into(), "scene"),
        count(progress.faults.into(), "fault"),
        some(progress.suspicions, "suspicion"),
        some(progress.goals_reached, "goal"),
        progress.best.map(|best| format!("best {best}")).unwrap_or_default(),
    ];
    joined(parts, ", ")
}

/// `searching, 5000 of 100000 frames: 2345 instructions, 3 scenes, 1 fault`, and its message.
pub fn exploration(status: &v1::Exploration) -> String {
    let so_far = status.progress.unwrap_or_default();
    let frames = match status.frames {
        Some(budget) => format!("{} of {}", so_far.frames, count(budget, "frame")),
        None => count(so_far.frames, "frame"),
    };
    let line = format!("{}, {frames}: {}", word(status.state()), progress(&so_far));
    lines([line, status.message.clone()])
}

/// What tells it from others of its kind: a condition, an `@fail`'s text, a function, an address
/// or a scene.
pub fn subject(found: &v1::Discovery) -> String {
    match &found.cause {
        _ if !found.condition.is_empty() => found.condition.clone(),
        _ if found.kind == "fail" => {
            found.sentence.split_once("@fail ").unwrap_or_default().1.into()
        }
        Some(cause) if !cause.function.is_empty() => cause.function.clone(),
        Some(cause) => format!("{:02X}:{:04X}", cause.bank, cause.address),
        None => found.scene.clone(),
    }
}

/// `stack overflow in survey_column`, `invariant lives <= 5`.
pub fn title(found: &v1::Discovery) -> String {
    let subject = subject(found);
    if found.kind == "fail" {
        return joined(["@fail".into(), subject], " ");
    }
    let link = when(found.condition.is_empty() && !subject.is_empty(), "in");
    joined([found.kind.replace('_', " "), link, subject], " ")
}

/// `312 frames, shrunk from 4100`.
pub fn length(found: &v1::Discovery) -> String {
    let before = found.unshrunk_frames.filter(|&before| before > found.frames);
    let before = before.map(|before| format!(", shrunk from {before}"));
    count(found.frames, "frame") + &before.unwrap_or_default()
}

fn cause(found: &v1::Discovery, sources: &Sources) -> String {
    let doubt = when(found.fault.as_ref().is_some_and(|fault| !fault.cause_is_certain), "likely ");
    let cause = found.cause.as_ref().map(|at| quoted_place(at, sources));
    cause.map(|cause| format!("{doubt}cause: {cause}")).unwrap_or_default()
}

/// A few lines: what happened, and the place that set it off.
pub fn discovery(found: &v1::Discovery, sources: &Sources) -> String {
    let body = lines([found.sentence.clone(), cause(found, sources)]);
    lines([format!("{}, after {}", title(found), length(found)), indent(&body)])
}

/// All that `explain` would say of it, and its route.
pub fn discovery_in_full(found: &v1::Discovery, sources: &Sources) -> String {
    let what = match &found.fault {
        Some(fault) => fault_in_full(fault, sources),
        None => discovery(found, sources),
    };
    lines([
        what,
        when(!found.scene.is_empty(), format!("scene: {}", found.scene)),
        section(&format!("route of {}", length(found)), &found.route),
    ])
}

/// The discoveries by what they mean, the gravest first, each group with its noun.
pub fn groups(found: &v1::Discoveries) -> [(&'static str, &[v1::Discovery]); 5] {
    [
        ("fault", &found.faults),
        ("suspicion", &found.suspicions),
        ("slowdown", &found.slowdowns),
        ("goal", &found.goals),
        ("best", found.best.as_slice()),
    ]
}

/// Those of a plan's goals that were not reached.
pub fn missed_goals<'a>(
    found: &'a v1::Discoveries,
    goals: &'a [String],
) -> impl Iterator<Item = &'a String> {
    goals.iter().filter(|goal| found.goals.iter().all(|it| it.condition.trim() != goal.trim()))
}

/// Every discovery in a few lines, over `more` of it, and then the totals.
pub fn discoveries(
    found: &v1::Discoveries,
    goals: &[String],
    sources: &Sources,
    more: impl Fn(&v1::Discovery) -> String,
) -> String {
    let mut paragraphs = Vec::new();
    for (noun, group) in groups(found) {
        for one in group {
            let label = when(one.kind != noun, format!("{noun}: "));
            paragraphs.push(lines([label + &discovery(one, sources), indent(&more(one))]));
        }
    }
    paragraphs.extend(missed_goals(found, goals).map(|goal| format!("goal {goal}: not reached")));
    let totals = found.progress.unwrap_or_default();
    paragraphs.push(format!("{}: {}", count(totals.frames, "frame"), progress(&totals)));
    joined(paragraphs, "\n\n")
}
