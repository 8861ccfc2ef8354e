//! A session's recent play, kept in memory so that the debugger can play it again.
//!
//! Every session has one, so it is small: two bytes for each change of buttons, and a few
//! compressed states to start from. The debugger's stretches are made only when it asks.

use std::sync::Arc;

use framestep_debugger::{DebugError, Load, Stretch};
use framestep_gameboy::Machine;
use framestep_session::{Action, CommandError, KEYFRAME_PERIOD, Session};
use framestep_types::{Buttons, Console, Input};

use super::PowerOn;
use crate::{Charge, catalog::LoadedGame};

/// How far before a crash its cause is looked for, and so how far apart starts are taken.
pub(crate) const LOOK_BACK_FRAMES: u64 = 2 * KEYFRAME_PERIOD;
/// The most that one session keeps, if the node has room.
const MOST_BYTES: usize = 256 << 10;
/// So much needs no room, and more is charged in steps of this size.
const FREE_BYTES: usize = 4 << 10;
/// These stay whatever their size and keep their own starts, for looking back from a crash.
const RECENT_PARTS: usize = 2;
/// Older parts are joined up to this length, which takes a few seconds to play.
const PART_FRAMES: u64 = 108_000;
/// And up to this size, so that dropping the oldest loses little.
const PART_MOVE_BYTES: usize = MOST_BYTES / 4;

/// A state from which to play again.
#[derive(Clone)]
pub(super) enum Start {
    PowerOn(Arc<PowerOn>),
    /// The state file of a checkpoint, shared by all who forked or restored it.
    Checkpoint(Arc<[u8]>),
    /// A state file of the session's own.
    State(Arc<[u8]>),
}

impl Start {
    fn bytes(&self) -> usize {
        match self {
            Self::PowerOn(settings) => settings.saves().map(Vec::len).sum(),
            Self::Checkpoint(_) => 0,
            Self::State(file) => file.len(),
        }
    }

    fn load(&self, loaded: &LoadedGame, console: Console) -> Result<Machine, CommandError> {
        let game = &loaded.side(console).game;
        let session = match self {
            Self::PowerOn(settings) => settings.side(console).boot(game, Vec::new()),
            Self::Checkpoint(file) | Self::State(file) => {
                let saved = loaded.saved(file.to_vec())?;
                Session::fork_console(&saved, console, &game.symbols, Vec::new())
            }
        };
        Ok(session?.machine().clone())
    }
}

/// What a change adds to the history, once it is durable.
pub(super) enum Played {
    /// A state that play has reached.
    Start(Start),
    Inputs(Console, Vec<Input>),
    /// A poke, a reboot or a change of the clock.
    Change(Console, Box<Action>),
}

/// What was done to one console.
#[derive(Clone, Default)]
struct Moves {
    last_frame: u64,
    /// What was held, and for how many frames. No run goes past a change.
    runs: Vec<(Buttons, u8)>,
    /// Each with the frame after which it was made.
    changes: Vec<(u64, Arc<Action>)>,
    change_bytes: usize,
}

impl Moves {
    fn bytes(&self) -> usize {
        size_of_val(&self.runs[..]) + self.change_bytes
    }

    fn ends_with_a_change(&self) -> bool {
        self.changes.last().is_some_and(|&(frame, _)| frame == self.last_frame)
    }

    fn push_input(&mut self, Input { buttons, mut frames }: Input) {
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

    fn push_change(&mut self, action: Action) {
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

    fn play_on(&self, mut stretch: Stretch) -> Stretch {
        let mut runs = self.runs.iter();
        let mut play_to = |stretch: &mut Stretch, frame| {
            let mut inputs = Vec::new();
            let mut reached = stretch.last_frame();
            while reached < frame
                && let Some(&(buttons, length)) = runs.next()
            {
                inputs.push(Input { buttons, frames: length.into() });
                reached += u64::from(length);
            }
            stretch.push(&Action::Step { inputs });
        };
        for (frame, change) in &self.changes {
            play_to(&mut stretch, *frame);
            stretch.push(change);
        }
        play_to(&mut stretch, self.last_frame);
        stretch
    }
}

/// A start, and what was done from there.
#[derive(Clone)]
struct Part {
    start: Start,
    first_frame: u64,
    /// Of each console.
    moves: Box<[Moves]>,
}

impl Part {
    fn new(frame: u64, start: Start, consoles: usize) -> Self {
        let moves = vec![Moves { last_frame: frame, ..Moves::default() }; consoles].into();
        Self { start, first_frame: frame, moves }
    }

    fn last_frame(&self) -> u64 {
        self.moves[0].last_frame
    }

    fn frames(&self) -> u64 {
        self.last_frame() - self.first_frame
    }

    fn move_bytes(&self) -> usize {
        self.moves.iter().map(Moves::bytes).sum()
    }

    fn has_room_for(&self, next: &Self) -> bool {
        self.frames() + next.frames() <= PART_FRAMES
            && self.move_bytes() + next.move_bytes() <= PART_MOVE_BYTES
    }

    fn append(&mut self, next: Self) {
        self.moves.iter_mut().zip(next.moves).for_each(|(moves, next)| moves.append(next));
    }

    fn stretch(&self, loaded: &LoadedGame, console: Console) -> Stretch {
        let alone = |console: Console| {
            let (start, loaded) = (self.start.clone(), loaded.clone());
            let unusable =
                |error| DebugError::Invalid(format!("a kept state is unusable: {error}"));
            let load: Load = Arc::new(move || start.load(&loaded, console).map_err(unusable));
            self.moves[console.index()].play_on(Stretch::new(self.first_frame, load))
        };
        match loaded.partner {
            None => alone(console),
            Some(_) => alone(console).linked(alone(console.other()), console.other()),
        }
    }
}

#[derive(Clone)]
pub(crate) struct History {
    /// Oldest first. Empty after a restart, until the session moves.
    parts: Vec<Part>,
    /// The session's revision and frame when this history began.
    began: (u64, u64),
    consoles: usize,
}

impl History {
    /// With no `start`, the session's next move takes one.
    pub(super) fn new(revision: u64, session: &Session, start: Option<Start>) -> Arc<Self> {
        let (frame, consoles) = (session.frame(), session.consoles().count());
        let parts = Vec::from_iter(start.map(|start| Part::new(frame, start, consoles)));
        Arc::new(Self { parts, began: (revision, frame), consoles })
    }

    pub fn first_frame(&self) -> u64 {
        self.parts.first().map_or(self.began.1, |part| part.first_frame)
    }

    /// Whether it holds the step that led to `revision`, and began at `frame`.
    pub(super) fn holds_step(&self, revision: u64, frame: u64) -> bool {
        revision > self.began.0 && frame >= self.first_frame()
    }

    /// Whether the state should be kept before the next move. A session that never moves again,
    /// or is restored first, thus pays for none.
    pub(super) fn needs_start(&self) -> bool {
        self.parts.last().is_none_or(|part| {
            part.frames() >= LOOK_BACK_FRAMES || part.move_bytes() >= PART_MOVE_BYTES
        })
    }

    pub(super) fn push(&mut self, played: Played) {
        match (played, self.parts.last_mut()) {
            (Played::Start(start), last) => {
                let frame = last.map_or(self.began.1, |part| part.last_frame());
                self.parts.push(Part::new(frame, start, self.consoles));
                self.thin_out();
            }
            (Played::Inputs(console, inputs), Some(part)) => {
                inputs.into_iter().for_each(|input| part.moves[console.index()].push_input(input));
            }
            (Played::Change(console, action), Some(part)) => {
                part.moves[console.index()].push_change(*action)
            }
            (_, None) => unreachable!("a history with no start asks for one"),
        }
    }

    /// Gives up the start of the part that has just ceased to be recent.
    fn thin_out(&mut self) {
        if let Some(index @ 1..) = self.parts.len().checked_sub(RECENT_PARTS + 1)
            && self.parts[index - 1].has_room_for(&self.parts[index])
        {
            let part = self.parts.remove(index);
            self.parts[index - 1].append(part);
        }
    }

    fn bytes(&self) -> usize {
        self.parts.iter().map(|part| part.start.bytes() + part.move_bytes()).sum()
    }

    /// Drops the oldest parts until the rest fit, and charges for those.
    pub(super) fn fit(&mut self, charge: &Charge) {
        loop {
            let bytes = self.bytes();
            let charged = (bytes.saturating_sub(FREE_BYTES)).next_multiple_of(FREE_BYTES) as u64;
            if self.parts.len() <= RECENT_PARTS {
                return charge.force_to(charged);
            }
            if bytes <= MOST_BYTES && charge.grow_to(charged).is_ok() {
                return;
            }
            self.parts.remove(0);
        }
    }

    /// `now` is the session at the history's end.
    pub fn stretches(
        &self,
        loaded: &LoadedGame,
        console: Console,
        now: Arc<Session>,
    ) -> Vec<Stretch> {
        let mut stretches: Vec<_> =
            self.parts.iter().map(|part| part.stretch(loaded, console)).collect();
        // A question about the last frame then needs no replay.
        stretches.push(Stretch::new(
            now.frame(),
            Arc::new(move || Ok(now.side(console).machine().clone())),
        ));
        stretches
    }
}

#[cfg(test)]
mod tests {
    use framestep_types::Location;

    use super::*;
    use crate::{Budget, Owner};

    const STATE_BYTES: usize = 8 << 10;

    /// The history after these moves, and what it was charged on a node with `limit`.
    fn after(limit: u64, moves: impl Iterator<Item = Played>) -> (History, u64) {
        let budget = Budget::new("history_bytes", limit, "");
        let owner = Owner { principal: "local".into(), hash: Default::default() };
        let _neighbour = budget.take(&owner, 1).unwrap();
        let charge = budget.open(&owner);
        let mut history = History { parts: Vec::new(), began: (0, 0), consoles: 1 };
        for played in moves {
            if history.needs_start() {
                history.push(Played::Start(Start::State([0; STATE_BYTES].into())));
            }
            history.push(played);
            history.fit(&charge);
        }
        (history, charge.amount())
    }

    fn mashing(steps: usize, frames: u32) -> impl Iterator<Item = Played> {
        let held = [Buttons::NONE, "a".parse().unwrap()].into_iter().cycle().take(steps);
        held.map(move |buttons| Played::Inputs(Console::First, vec![Input { buttons, frames }]))
    }

    #[test]
    fn an_hour_of_play_is_kept_whole_from_a_few_starts() {
        let (history, charged) = after(1 << 30, mashing(21_600, 10));
        let starts: Vec<_> = history.parts.iter().map(|part| part.first_frame).collect();
        assert_eq!(starts, [0, 108_000, 201_600, 208_800]);
        assert!(charged < 96 << 10, "{charged}");
    }

    #[test]
    fn the_oldest_play_goes_when_the_session_or_the_node_has_no_more_room() {
        let (roomy, charged) = after(1 << 30, mashing(200_000, 1));
        assert!((80_000..140_000).contains(&roomy.first_frame()), "{}", roomy.first_frame());
        assert!(charged <= MOST_BYTES as u64);

        let (cramped, _) = after(1, mashing(20_000, 1));
        assert_eq!((cramped.first_frame(), cramped.parts.len()), (7_200, RECENT_PARTS));
    }

    #[test]
    fn pokes_with_no_frames_between_them_are_bounded_too() {
        let at = Location { bank: 0, address: 0xC000 };
        let poke =
            || Played::Change(Console::First, Box::new(Action::Poke { at, bytes: vec![0; 4096] }));
        let (history, _) = after(1 << 30, std::iter::repeat_with(poke).take(1_000));
        assert!(history.bytes() <= MOST_BYTES);
    }
}
