//! Two consoles on a link cable.
//!
//! Their exchange is worked out ahead, on copies, and each console is then told at which dots the
//! other's bits arrive. So a linked console plays its frame alone, under any probe, and exact to the
//! dot even where a bit falls inside an instruction.

use framestep_types::{Buttons, Console, DOTS_PER_FRAME};

use crate::{
    Machine,
    board::{MAX_LEAD_DOTS, Signal, Timed},
};

/// A copy stops at an instruction's start, so it is aimed this far short of where it must not pass.
const MARGIN_DOTS: u64 = 64;
const SHORTEST_TRIAL_DOTS: u64 = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the two consoles were not switched on together: their clocks are {0} dots apart")]
pub struct OutOfStep(u64);

/// Whether [`link_frame`] takes these two. If it does once, it always will.
pub fn check_link([first, second]: [&Machine; 2]) -> Result<(), OutOfStep> {
    let lead = first.cycles().abs_diff(second.cycles());
    if lead > MAX_LEAD_DOTS { Err(OutOfStep(lead)) } else { Ok(()) }
}

/// As [`link_frame`], where only `console` is watched. Its partner's part is played here, undrawn.
/// `pair` and `held` have the watched console first. Gives how many frames that one must play.
pub fn play_partner(
    console: Console,
    pair: [&mut Machine; 2],
    held: [Buttons; 2],
) -> Result<u32, OutOfStep> {
    let [own, partner] = pair;
    let second = link_frame(console.order([own, &mut *partner]), console.order(held))?;
    let [own_frames, partner_frames] = console.order([1, second]);
    (0..partner_frames).for_each(|_| partner.run_plain_frame(false));
    Ok(own_frames)
}

/// Readies two consoles for the first one's next frame, with the buttons that each player holds.
/// Gives how many frames the second must play to keep up: one, unless an LCD has been switched.
/// Play those and the first one's frame, in any order, before calling it again.
///
/// The buttons go down at one moment, the later of the two consoles' present times.
pub fn link_frame(mut pair: [&mut Machine; 2], held: [Buttons; 2]) -> Result<u32, OutOfStep> {
    check_link([pair[0], pair[1]])?;
    let times = pair.each_ref().map(|machine| machine.cycles());
    let now = times[0].max(times[1]);
    for (machine, held) in pair.iter_mut().zip(held) {
        let is_behind = machine.cycles() < now;
        let board = machine.board_mut();
        // Only a state from another pair has any, and they are not this partner's.
        board.cable.get_or_insert_default().due.retain(|&(dot, _)| dot <= now);
        board.expect(is_behind.then_some((now, Signal::Buttons(held))));
        if !is_behind {
            machine.set_buttons(held);
        }
    }

    let mut exchange = Exchange::between(&pair, now);
    let (end, second_frames) = loop {
        let frame_ends = exchange.work_out_more();
        if let Some(plan) = frames_to_play(&frame_ends, times[1]) {
            break plan;
        }
    };
    for (machine, signals) in pair.into_iter().zip(exchange.settled) {
        // What comes later depends on the next buttons.
        machine.board_mut().expect(signals.into_iter().take_while(|&(dot, _)| dot <= end));
    }
    Ok(second_frames)
}

/// Where the later console stops, and the second one's frames. `None` if more ends must be known.
fn frames_to_play([first, second]: &[Vec<u64>; 2], second_now: u64) -> Option<(u64, u32)> {
    let first_end = *first.first()?;
    let stops = std::iter::once(second_now).chain(second.iter().copied());
    let (second_end, frames) =
        stops.zip(0..).find(|&(end, _)| end + DOTS_PER_FRAME / 2 >= first_end)?;
    Some((first_end.max(second_end), frames))
}

/// A console that plays ahead.
#[derive(Clone)]
struct Twin {
    machine: Machine,
    frame_ends: Vec<u64>,
}

impl Twin {
    /// Gives the copy as it is at `dot` or soon after, and what it sent on the way.
    fn played(&self, signals: &[Timed], dot: u64) -> (Self, Vec<Timed>) {
        let Self { mut machine, mut frame_ends } = self.clone();
        let board = machine.board_mut();
        board.expect(signals.iter().copied());
        board.cable.get_or_insert_default().sent = Some(Vec::new());
        while machine.cycles() < dot {
            if machine.run_to_dot_or_end(dot) {
                frame_ends.push(machine.cycles());
            }
        }
        let sent = machine.board_mut().cable.get_or_insert_default().sent.take();
        (Self { machine, frame_ends }, sent.unwrap_or_default())
    }
}

/// Neither console can be played without the other's bits. So the second one's are guessed, the
/// first is played with them, and the second with what the first then sent. Up to the first bit in
/// which it belies the guess, both are right, and what it did send is the next guess.
struct Exchange {
    /// No later than `known_to`, and with what is settled among their due signals.
    copies: [Twin; 2],
    known_to: u64,
    /// What each console receives, up to `known_to`.
    settled: [Vec<Timed>; 2],
    guess: Vec<Timed>,
    trial_dots: u64,
}

impl Exchange {
    fn between(pair: &[&mut Machine; 2], now: u64) -> Self {
        let copies =
            pair.each_ref().map(|it| Twin { machine: Machine::clone(it), frame_ends: Vec::new() });
        let trial_dots = DOTS_PER_FRAME + MARGIN_DOTS;
        Self { copies, known_to: now, settled: Default::default(), guess: Vec::new(), trial_dots }
    }

    /// Gives the ends of the frames that are known by now.
    fn work_out_more(&mut self) -> [Vec<u64>; 2] {
        let (from, to) = (self.known_to, self.known_to + self.trial_dots);
        let play = |copy: &Twin, signals: &[Timed]| {
            let (played, mut sent) = copy.played(signals, to);
            sent.retain(|&(dot, _)| from < dot && dot <= to);
            (played.frame_ends, sent)
        };
        self.guess.retain(|&(dot, _)| dot <= to);
        let (first_ends, mut to_second) = play(&self.copies[0], &self.guess);
        let (second_ends, mut to_first) = play(&self.copies[1], &to_second);

        let agreed = self.guess.iter().zip(&to_first).take_while(|(a, b)| a == b).count();
        let wrong =
            [&self.guess, &to_first].into_iter().filter_map(|it| Some(it.get(agreed)?.0)).min();
        self.known_to = wrong.map_or(to, |dot| dot - 1);
        self.trial_dots = match wrong {
            Some(_) => SHORTEST_TRIAL_DOTS.max(self.trial_dots / 2),
            None => DOTS_PER_FRAME.min(self.trial_dots * 4),
        };
        let is_known = |&(dot, _): &Timed| dot <= self.known_to;
        self.guess = to_first.split_off(to_first.partition_point(is_known));
        to_second.retain(is_known);
        for (side, signals) in [to_first, to_second].into_iter().enumerate() {
            self.copies[side].machine.board_mut().expect(signals.iter().copied());
            self.settled[side].extend(signals);
        }
        if wrong.is_some() || !self.settled[0].is_empty() {
            self.catch_up();
        }
        [first_ends, second_ends]
            .map(|ends| ends.into_iter().filter(|&end| end <= self.known_to).collect())
    }

    /// So that the next trial need not play again what is known. A halted copy may overshoot.
    fn catch_up(&mut self) {
        for copy in &mut self.copies {
            let (later, _) = copy.played(&[], self.known_to.saturating_sub(MARGIN_DOTS));
            if later.machine.cycles() <= self.known_to {
                *copy = later;
            }
        }
    }
}
