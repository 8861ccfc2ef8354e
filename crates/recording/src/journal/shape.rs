//! What readers rely on, checked as the lines go by.

use std::collections::BTreeMap;

use framestep_session::{Action, KEYFRAME_PERIOD, Start};

use crate::{ArchiveError, Line, MAX_STEP_FRAMES, Totals, caps, line_parser::Detail};

pub(super) const NO_FOLLOW: &str = "its frame does not follow on";

pub(super) fn malformed(cause: &str) -> String {
    format!("is malformed: {cause}")
}

#[derive(Default)]
pub(super) struct Shape {
    pub start: Option<Start>,
    pub totals: Totals,
    /// The first restore that names each earlier entry and frame. Those lines have gone by, so the
    /// frames are still to be checked.
    pub restores: BTreeMap<(usize, u64), usize>,
    frame: u64,
}

impl Shape {
    /// Gives the line's outline.
    pub fn add(&mut self, text: &str) -> Result<Line, ArchiveError> {
        let entry = self.totals.entries as usize;
        let blame = |cause| ArchiveError::in_entry(entry, cause);
        let hash = Line::check_chain(text, self.totals.head).map_err(blame)?;
        let line = Line::parse_in(text, Detail::Outline).map_err(blame)?;
        self.check(&line).map_err(|cause| blame(malformed(cause)))?;
        self.totals.add(&line, hash);
        if !caps::hold(&self.totals) {
            return Err(blame(malformed("it passes a cap on events, marks or counter samples")));
        }
        self.frame = line.entry.frame;
        match line.entry.action {
            Action::Start(ref start) => self.start = Some(Start::clone(start)),
            Action::Restore { from_entry: Some(from), .. } => {
                self.restores.entry((from as usize, self.frame)).or_insert(entry);
            }
            _ => {}
        }
        Ok(line)
    }

    /// Keyframes at their exact places also bound the work that a small file can ask for.
    fn check(&self, line: &Line) -> Result<(), &'static str> {
        let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
        let totals = &self.totals;
        let action = &line.entry.action;
        let frame = line.entry.frame;
        let frames = action.frames();
        require(!totals.sealed, "it follows the stop")?;
        let is_start = matches!(action, Action::Start(_));
        require(is_start == (totals.entries == 0), "a journal has one start, on its first line")?;
        require(frames <= MAX_STEP_FRAMES && frame < 1 << 53, "its frame count is out of range")?;
        let is_restore = matches!(action, Action::Restore { .. });
        let branch = totals.branch + u32::from(is_restore);
        require(line.branch == branch, "its branch number is out of order")?;

        if let Action::Restore { from_entry: Some(from), .. } = *action {
            require(from < totals.entries, "it restores the state of a later entry")?;
        }
        require(is_start || is_restore || self.frame + frames == frame, NO_FOLLOW)?;
        let loads_fit = line.entry.consoles().all(|it| it.observed.load.len() as u64 <= frames);
        require(loads_fit, "it has the load of more frames than it played")?;
        let start =
            if let Action::Start(start) = action { Some(&**start) } else { self.start.as_ref() };
        require(
            start.is_some_and(|start| fits_link(line, start)),
            "its consoles do not go together",
        )?;

        let offsets = line.keyframes.iter().map(|keyframe| keyframe.offset);
        let due = (totals.frames_to_keyframe()..=frames).step_by(KEYFRAME_PERIOD as usize);
        let as_due = if is_start { offsets.eq([0]) } else { offsets.eq(due) };
        require(as_due, "a keyframe is missing or misplaced")?;

        let pictured = line.pictures.iter().map(|picture| picture.frame);
        let in_step = [line.start_frame()].into_iter().chain(pictured).chain([frame + 1]);
        let in_order = in_step.is_sorted_by(|a, b| a < b);
        require(in_order, "a picture lies outside it")
    }
}

/// Either two consoles step as far, or one acts while the other waits.
fn fits_link(line: &Line, start: &Start) -> bool {
    let own = &line.entry.action;
    let (second, partner) = match (&start.partner, &line.entry.partner) {
        (Some(second), Some(partner)) => (second, partner),
        (None, None) => return !matches!(own, Action::Wait | Action::Forfeit),
        _ => return false,
    };
    let actions_fit = match (own, &partner.action) {
        (Action::Step { .. }, other @ Action::Step { .. }) => own.frames() == other.frames(),
        (Action::Step { .. }, _) | (_, Action::Step { .. }) | (Action::Wait, Action::Wait) => false,
        (Action::Wait, other) => !other.is_shared(),
        (_, other) => *other == Action::Wait,
    };
    let versions = |it: &Start| (it.emulation_revision, it.analysis_version, it.name.clone());
    actions_fit
        && partner.frame == line.entry.frame
        && line.pictures.is_empty()
        && second.partner.is_none()
        && versions(second) == versions(start)
}
