//! A whole journal in memory, with its chain and its shape checked.

use framestep_session::{Action, KEYFRAME_PERIOD, Start};

use crate::{ArchiveError, Line, MAX_STEP_FRAMES, StoredKeyframe, Totals};

/// The moment after `offset` frames of an entry. For any entry but a step, 0 is after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub entry: usize,
    pub offset: u64,
}

/// Never empty: its first line is a start, with a keyframe.
pub struct Journal {
    start: Start,
    lines: Vec<Line>,
    texts: Vec<Box<str>>,
    totals: Totals,
    /// In journal order.
    keyframes: Vec<(Position, StoredKeyframe)>,
}

impl Journal {
    /// Stops at the first line that breaks the chain or could not have been recorded.
    pub fn parse(
        texts: impl IntoIterator<Item = Result<String, ArchiveError>>,
    ) -> Result<Self, ArchiveError> {
        let (mut lines, mut kept, mut totals, mut keyframes) =
            (Vec::new(), Vec::new(), Totals::default(), Vec::new());
        for (index, text) in texts.into_iter().enumerate() {
            let text = text?;
            let blame = |cause| ArchiveError::Line { line: index as u64 + 1, cause };
            let (line, hash) = Line::decode(&text, totals.head).map_err(blame)?;
            check_shape(&line, &lines, &totals)
                .map_err(|cause| blame(format!("is malformed: {cause}")))?;
            totals.add(&line, hash);
            keyframes.extend(
                line.keyframes.iter().map(|&at| (Position { entry: index, offset: at.offset }, at)),
            );
            lines.push(line);
            kept.push(text.into_boxed_str());
        }
        match lines.first().map(|line| &line.entry.action) {
            Some(Action::Start(start)) => {
                Ok(Self { start: Start::clone(start), lines, texts: kept, totals, keyframes })
            }
            _ => Err(ArchiveError::Damaged("its journal is empty".into())),
        }
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// The lines as they were stored, without line ends.
    pub fn texts(&self) -> &[Box<str>] {
        &self.texts
    }

    pub fn totals(&self) -> &Totals {
        &self.totals
    }

    pub(crate) fn keyframes(&self) -> &[(Position, StoredKeyframe)] {
        &self.keyframes
    }

    /// Just after the entry.
    pub fn end_of(&self, entry: usize) -> Position {
        Position { entry, offset: self.lines[entry].entry.action.frames() }
    }

    pub fn end(&self) -> Position {
        self.end_of(self.lines.len() - 1)
    }
}

/// What readers rely on. Keyframes at their exact places also bound the work that a small file can ask for.
fn check_shape(line: &Line, earlier: &[Line], totals: &Totals) -> Result<(), &'static str> {
    let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
    let (action, frame) = (&line.entry.action, line.entry.frame);
    let frames = action.frames();
    require(!totals.sealed, "it follows the stop")?;
    let is_start = matches!(action, Action::Start(_));
    require(is_start == earlier.is_empty(), "a journal has one start, on its first line")?;
    require(frames <= MAX_STEP_FRAMES && frame < 1 << 53, "its frame count is out of range")?;
    let is_restore = matches!(action, Action::Restore { .. });
    let branch = totals.branch + u32::from(is_restore);
    require(line.branch == branch, "its branch number is out of order")?;

    let follows = match action {
        Action::Restore { from_entry: Some(from), .. } => {
            Some(earlier.get(*from as usize).ok_or("it restores the state of a later entry")?)
        }
        Action::Restore { from_entry: None, .. } => None,
        _ => earlier.last(),
    };
    let follows_on = follows.is_none_or(|before| before.entry.frame + frames == frame);
    require(follows_on, "its frame does not follow on")?;

    let offsets = line.keyframes.iter().map(|keyframe| keyframe.offset);
    let due = (totals.frames_to_keyframe()..=frames).step_by(KEYFRAME_PERIOD as usize);
    let as_due = if earlier.is_empty() { offsets.eq([0]) } else { offsets.eq(due) };
    require(as_due, "a keyframe is missing or misplaced")?;

    let pictured = line.pictures.iter().map(|picture| picture.frame);
    let in_step = [line.start_frame()].into_iter().chain(pictured).chain([frame + 1]);
    let in_order = in_step.is_sorted_by(|a, b| a < b);
    require(in_order, "a picture lies outside it")
}
