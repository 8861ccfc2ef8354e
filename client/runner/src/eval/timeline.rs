//! When things happened in a run. A journal knows only where each step ended, so the play is
//! followed once more, frame by frame.

use framestep_recording::Archive;
use framestep_session::{Action, Session};
use framestep_symbols::{Expression, Symbols};
use framestep_types::Input;

use super::{
    protocol::{Milestone, Run},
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
        run: &Run<'_>,
    ) -> Result<Self, String> {
        let (journal, symbols) = (archive.journal(), begun.symbols());
        let score = Expression::parse(run.task().score.as_deref().unwrap_or("0"), symbols);
        let mut conditions = vec![score.map_err(|error| error.to_string())?];
        for milestone in &run.rules.milestones {
            conditions.push(parse_milestone(milestone, symbols)?);
        }
        let [first, last] =
            [begun.task().map(|it| it.1), journal.totals().progress].map(Option::unwrap_or_default);
        let spacing = last.frames_used.div_ceil(CURVE_POINTS).max(1);
        let unreached = |it: &Milestone| Reached { name: it.name.clone(), frame: None };
        let mut milestones: Vec<_> = run.rules.milestones.iter().map(unreached).collect();
        let mut curve = vec![(0, first.score)];

        let mut scout = begun.scout(&conditions);
        for line in journal.read(entry..journal.entries().end) {
            let (_, line) = line.map_err(|error| error.to_string())?;
            if let Action::Tilt(tilt) = line.entry.action {
                scout.tilt(tilt).map_err(|error| error.to_string())?;
            }
            let partner = line.entry.partner.as_ref().map(|partner| &partner.action);
            if let (Some(&Action::Tilt(tilt)), Some(machine)) = (partner, scout.partner_mut()) {
                machine.set_tilt(tilt).map_err(|error| error.to_string())?;
            }
            let mut partner_holds = Input::each_frame(partner.map_or(&[], Action::inputs));
            for held in Input::each_frame(line.entry.action.inputs()) {
                scout.play_with_partner([held, partner_holds.next().unwrap_or_default()]);
                let used = scout.frame() - begun.frame();
                let score = scout.conditions()[0].value().as_f64();
                if used.is_multiple_of(spacing) && used < last.frames_used && score.is_finite() {
                    curve.push((used, score));
                }
                for (milestone, when) in milestones.iter_mut().zip(&scout.conditions()[1..]) {
                    milestone.frame = milestone.frame.or(when.holds().then_some(used));
                }
            }
        }
        curve.extend((last.frames_used > 0).then_some((last.frames_used, last.score)));
        Ok(Self { curve, milestones })
    }
}
