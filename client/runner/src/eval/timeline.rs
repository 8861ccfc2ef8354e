//! When things happened in a run. A journal knows only where each step ended, so the play is
//! followed once more, frame by frame.

use framestep_recording::Archive;
use framestep_session::{Action, Session};
use framestep_symbols::{Expression, Symbols};

use super::{
    protocol::{Milestone, Rules},
    row::Reached,
};

const CURVE_POINTS: u64 = 48;

pub struct Timeline {
    /// Frames used and the score then.
    pub curve: Vec<(u64, f64)>,
    pub milestones: Vec<Reached>,
}

pub fn parse_milestone(milestone: &Milestone, symbols: &Symbols) -> Result<Expression, String> {
    let refuse = |cause: String| format!("the milestone {:?}: {cause}", milestone.name);
    let parsed =
        Expression::parse(&milestone.when, symbols).map_err(|it| refuse(it.to_string()))?;
    if parsed.is_text() || parsed.quoted_condition().is_some() {
        return Err(refuse(format!("{parsed} has text where a condition belongs")));
    }
    Ok(parsed)
}

impl Timeline {
    /// `begun` is the session at the entry where the task began. Only buttons and tilts follow it.
    pub fn of(
        archive: &Archive,
        entry: usize,
        begun: &Session,
        rules: &Rules,
    ) -> Result<Self, String> {
        let (journal, symbols) = (archive.journal(), begun.symbols());
        let score = Expression::parse(rules.task.score.as_deref().unwrap_or("0"), symbols);
        let mut conditions = vec![score.map_err(|error| error.to_string())?];
        for milestone in &rules.milestones {
            conditions.push(parse_milestone(milestone, symbols)?);
        }
        let [first, last] =
            [begun.task().map(|it| it.1), journal.totals().progress].map(Option::unwrap_or_default);
        let spacing = last.frames_used.div_ceil(CURVE_POINTS).max(1);
        let unreached = |it: &Milestone| Reached { name: it.name.clone(), frame: None };
        let mut milestones: Vec<_> = rules.milestones.iter().map(unreached).collect();
        let mut curve = vec![(0, first.score)];

        let mut scout = begun.scout(&conditions);
        for line in journal.read(entry..journal.entries().end) {
            let (_, line) = line.map_err(|error| error.to_string())?;
            if let Action::Tilt(tilt) = line.entry.action {
                scout.tilt(tilt).map_err(|error| error.to_string())?;
            }
            for input in line.entry.action.inputs() {
                for _ in 0..input.frames {
                    scout.play(input.buttons, false, None);
                    let used = scout.frame() - begun.frame();
                    let score = scout.conditions()[0].value().as_f64();
                    if used.is_multiple_of(spacing) && used < last.frames_used && score.is_finite()
                    {
                        curve.push((used, score));
                    }
                    for (milestone, when) in milestones.iter_mut().zip(&scout.conditions()[1..]) {
                        milestone.frame = milestone.frame.or(when.holds().then_some(used));
                    }
                }
            }
        }
        curve.extend((last.frames_used > 0).then_some((last.frames_used, last.score)));
        Ok(Self { curve, milestones })
    }
}
