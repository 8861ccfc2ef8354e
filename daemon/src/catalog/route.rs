//! A state to start from, and all that was done from there. It is small: two bytes for each change
//! of buttons.

use std::sync::Arc;

use framestep_session::{Action, Command, KEYFRAME_PERIOD, Session, Step};
use framestep_types::{Buttons, Console, Input};

use super::PowerOn;

/// A checkpoint whose route would be longer is the start of its own.
const MOST_MOVE_BYTES: usize = 1 << 20;

/// A state from which to play again.
#[derive(Clone)]
pub(crate) enum Start {
    PowerOn(Arc<PowerOn>),
    /// The state file of a checkpoint, shared by all who forked or restored it.
    Checkpoint(Arc<[u8]>),
    /// A state file of the session's own.
    State(Arc<[u8]>),
}

/// What was done to one console.
#[derive(Clone, Default)]
pub(crate) struct Moves {
    pub last_frame: u64,
    /// What was held, and for how many frames. No run goes past a change.
    pub runs: Vec<(Buttons, u8)>,
    /// Each with the frame after which it was made.
    pub changes: Vec<(u64, Arc<Action>)>,
    change_bytes: usize,
}

impl Moves {
    fn bytes(&self) -> usize {
        size_of_val(&self.runs[..]) + self.change_bytes
    }

    fn ends_with_a_change(&self) -> bool {
        self.changes.last().is_some_and(|&(frame, _)| frame == self.last_frame)
    }

    pub fn push_input(&mut self, Input { buttons, mut frames }: Input) {
        let mut may_extend = !self.ends_with_a_change();
        self.last_frame += u64::from(frames);
        while frames > 0 {
            match self.runs.last_mut() {
                Some((held, length)) if may_extend && *held == buttons && *length < u8::MAX => {
                    let more = frames.min((u8::MAX - *length).into());
                    *length += more as u8;
                    frames -= more;
                }
                _ => self.runs.push((buttons, 0)),
            }
            may_extend = true;
        }
    }

    pub fn push_change(&mut self, action: Action) {
        self.change_bytes += 2 * size_of::<Action>();
        if let Action::Poke { bytes, .. } = &action {
            self.change_bytes += bytes.len();
        }
        self.changes.push((self.last_frame, Arc::new(action)));
    }

    fn append(&mut self, next: Self) {
        self.last_frame = next.last_frame;
        self.runs.reserve_exact(next.runs.len());
        self.runs.extend(next.runs);
        self.changes.extend(next.changes);
        self.change_bytes += next.change_bytes;
    }
}

#[derive(Clone)]
pub(crate) struct Route {
    pub start: Start,
    pub first_frame: u64,
    /// Of each console.
    pub moves: Box<[Moves]>,
}

impl Route {
    pub fn new(frame: u64, start: Start, consoles: usize) -> Self {
        let moves = vec![Moves { last_frame: frame, ..Moves::default() }; consoles].into();
        Self { start, first_frame: frame, moves }
    }

    /// What to keep with a checkpoint of `end`, to which `route` leads if it is known.
    pub fn kept(route: Option<Self>, end: &Session) -> Arc<Self> {
        let mut route = route.filter(|route| route.move_bytes() <= MOST_MOVE_BYTES);
        // It is charged for its length.
        route.iter_mut().flat_map(|it| &mut it.moves).for_each(|moves| moves.runs.shrink_to_fit());
        Arc::new(route.unwrap_or_else(|| {
            let start = Start::State(end.checkpoint().encode().into());
            Self::new(end.frame(), start, end.consoles().count())
        }))
    }

    pub fn last_frame(&self) -> u64 {
        self.moves[0].last_frame
    }

    pub fn frames(&self) -> u64 {
        self.last_frame() - self.first_frame
    }

    pub fn move_bytes(&self) -> usize {
        self.moves.iter().map(Moves::bytes).sum()
    }

    /// With its start, unless others share that.
    pub fn bytes(&self) -> usize {
        self.move_bytes()
            + match &self.start {
                Start::PowerOn(settings) => settings.saves().map(Vec::len).sum(),
                Start::Checkpoint(_) => 0,
                Start::State(file) => file.len(),
            }
    }

    pub fn append(&mut self, next: Self) {
        self.moves.iter_mut().zip(next.moves).for_each(|(moves, next)| moves.append(next));
    }

    /// What takes a session from the start to the end, each with the console that it is about.
    pub fn into_commands(self) -> impl Iterator<Item = (Console, Command)> + Send {
        let (mut frame, last_frame) = (self.first_frame, self.last_frame());
        let (mut changes, mut held) = (Vec::new(), Vec::new());
        for (console, moves) in Console::BOTH.into_iter().zip(self.moves) {
            changes.extend(moves.changes.into_iter().map(|(frame, it)| (frame, console, it)));
            let frames = |(buttons, length)| std::iter::repeat_n(buttons, usize::from(length));
            held.push(moves.runs.into_iter().flat_map(frames));
        }
        changes.sort_by_key(|&(frame, ..)| frame);
        let mut changes = changes.into_iter().peekable();
        std::iter::from_fn(move || {
            if let Some((_, console, action)) = changes.next_if(|&(at, ..)| at <= frame) {
                return Some((console, Command::redoing(&action)));
            }
            let next_change = changes.peek().map_or(last_frame, |&(at, ..)| at);
            let frames = Some((next_change - frame).min(KEYFRAME_PERIOD)).filter(|&it| it > 0)?;
            frame += frames;
            let mut steps = held.iter_mut().map(|held| {
                let held: Vec<_> = held.take(frames as usize).collect();
                let input = |run: &[Buttons]| Input { buttons: run[0], frames: run.len() as u32 };
                Box::new(Step::of(held.chunk_by(Buttons::eq).map(input).collect()))
            });
            let mut step = steps.next()?;
            step.partner = steps.next();
            Some((Console::First, Command::Step(step)))
        })
    }
}
