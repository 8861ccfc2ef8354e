//! A session's recent play, kept in memory so that the debugger can play it again.
//!
//! Every session has one, so it is small: a few routes, each with a compressed state to start from.
//! The debugger's stretches are made only when it asks.

use std::sync::Arc;

use framestep_debugger::{DebugError, Load, Stretch};
use framestep_gameboy::Machine;
use framestep_session::{Action, CommandError, KEYFRAME_PERIOD, Session};
use framestep_types::{Console, Input};

use crate::{
    Charge,
    catalog::{LoadedCheckpoint, LoadedGame, Moves, Route, Start},
};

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

/// What a change adds to the history, once it is durable.
pub(super) enum Played {
    /// A state that play has reached.
    Start(Start),
    Inputs(Console, Vec<Input>),
    /// A poke, a reboot or a change of the clock.
    Change(Console, Box<Action>),
}

impl Played {
    pub fn add_to(self, route: &mut Route) {
        match self {
            Self::Start(_) => {}
            Self::Inputs(console, inputs) => {
                inputs.into_iter().for_each(|input| route.moves[console.index()].push_input(input));
            }
            Self::Change(console, action) => route.moves[console.index()].push_change(*action),
        }
    }
}

fn load(start: &Start, loaded: &LoadedGame, console: Console) -> Result<Machine, CommandError> {
    let game = &loaded.side(console).game;
    let session = match start {
        Start::PowerOn(settings) => settings.side(console).boot(game, Vec::new()),
        Start::Checkpoint(file) | Start::State(file) => {
            let saved = loaded.saved(file.to_vec())?;
            Session::fork_console(&saved, console, &game.symbols, Vec::new())
        }
    };
    Ok(session?.machine().clone())
}

fn play_on(moves: &Moves, mut stretch: Stretch) -> Stretch {
    let mut runs = moves.runs.iter();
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
    for (frame, change) in &moves.changes {
        play_to(&mut stretch, *frame);
        stretch.push(change);
    }
    play_to(&mut stretch, moves.last_frame);
    stretch
}

fn stretch(part: &Route, loaded: &LoadedGame, console: Console) -> Stretch {
    let alone = |console: Console| {
        let (start, loaded) = (part.start.clone(), loaded.clone());
        let unusable = |error| DebugError::Invalid(format!("a kept state is unusable: {error}"));
        let load: Load = Arc::new(move || load(&start, &loaded, console).map_err(unusable));
        play_on(&part.moves[console.index()], Stretch::new(part.first_frame, load))
    };
    match loaded.partner {
        None => alone(console),
        Some(_) => alone(console).linked(alone(console.other()), console.other()),
    }
}

fn can_join(part: &Route, next: &Route) -> bool {
    part.frames() + next.frames() <= PART_FRAMES
        && part.move_bytes() + next.move_bytes() <= PART_MOVE_BYTES
}

#[derive(Clone)]
pub(crate) struct History {
    /// Oldest first. Empty after a restart, until the session moves.
    parts: Vec<Route>,
    /// What led to the first part's start, if that is a checkpoint.
    earlier: Option<Arc<Route>>,
    /// The session's revision and frame when this history began.
    began: (u64, u64),
    consoles: usize,
}

impl History {
    /// With no `start`, the session's next move takes one.
    pub(super) fn new(revision: u64, session: &Session, start: Option<Start>) -> Self {
        let (frame, consoles) = (session.frame(), session.consoles().count());
        let parts = Vec::from_iter(start.map(|start| Route::new(frame, start, consoles)));
        Self { parts, earlier: None, began: (revision, frame), consoles }
    }

    /// Of a session that has just forked or restored the checkpoint.
    pub(super) fn after(revision: u64, session: &Session, checkpoint: &LoadedCheckpoint) -> Self {
        let start = Start::Checkpoint(checkpoint.file.clone());
        Self {
            earlier: Some(checkpoint.route.clone()),
            ..Self::new(revision, session, Some(start))
        }
    }

    /// The state file of the checkpoint at which it begins.
    pub(super) fn checkpoint(&self) -> Option<&Arc<[u8]>> {
        if let Start::Checkpoint(file) = &self.parts.first()?.start { Some(file) } else { None }
    }

    /// All that is known of the way to `now`, the session at the history's end.
    pub fn route(&self, now: &Session) -> Arc<Route> {
        let parts = self.earlier.as_deref().into_iter().chain(&self.parts).cloned();
        let joined = parts.reduce(|mut route, part| {
            route.append(part);
            route
        });
        Route::kept(joined, now)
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
                self.parts.push(Route::new(frame, start, self.consoles));
                self.thin_out();
            }
            (played, Some(part)) => played.add_to(part),
            (_, None) => unreachable!("a history with no start asks for one"),
        }
    }

    /// Gives up the start of the part that has just ceased to be recent.
    fn thin_out(&mut self) {
        if let Some(index @ 1..) = self.parts.len().checked_sub(RECENT_PARTS + 1)
            && can_join(&self.parts[index - 1], &self.parts[index])
        {
            let part = self.parts.remove(index);
            self.parts[index - 1].append(part);
        }
    }

    fn bytes(&self) -> usize {
        self.parts.iter().map(Route::bytes).sum()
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
            self.earlier = None;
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
            self.parts.iter().map(|part| stretch(part, loaded, console)).collect();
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
    use framestep_types::{Buttons, Location};

    use super::*;
    use crate::{Budget, Owner};

    const STATE_BYTES: usize = 8 << 10;

    /// The history after these moves, and what it was charged on a node with `limit`.
    fn after(limit: u64, moves: impl Iterator<Item = Played>) -> (History, u64) {
        let budget = Budget::new("history_bytes", limit, "");
        let owner = Owner::for_test("local", 0);
        let _neighbour = budget.take(&owner, 1).unwrap();
        let charge = budget.open(&owner);
        let mut history = History { parts: Vec::new(), earlier: None, began: (0, 0), consoles: 1 };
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
