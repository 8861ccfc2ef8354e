//! The two players of a linked session. Frames run when both have given inputs, or one has been
//! silent for as long as its task allows.

use std::time::{Duration, Instant};

use framestep_session::{Command, Session, Silence, Step, StopReason};
use framestep_types::Console;

use super::{
    Change, ChangeQueue, ChangeRequest, ChangeResponse, Committed, QueuedChange, Sender, Turn,
};
use crate::{Refusal, Result};

/// A player cannot stop a part that has begun, since the other's frames are in it too.
const MAX_PART_FRAMES: u64 = 240;

#[derive(Default)]
struct Seat {
    turn: Option<Turn>,
    /// The turn is in the part that is queued.
    is_playing: bool,
    /// When it first kept the other player waiting.
    silent_since: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Players {
    seats: [Seat; 2],
    /// A change of theirs is in the session's queue.
    has_queued: bool,
}

/// What the actor is to do for the players.
pub(super) enum Next {
    /// Queue this, and give its response to [`Players::take_in`].
    Run(Box<ChangeRequest>),
    /// Ask again then, unless something happens sooner.
    WaitUntil(Instant),
    Nothing,
}

impl Players {
    pub fn are_waiting(&self) -> bool {
        self.turns().next().is_some()
    }

    fn turns(&self) -> impl Iterator<Item = &Turn> {
        self.seats.iter().flat_map(|seat| &seat.turn)
    }

    /// Seats a new turn, and sees to the response of any other. `latest` bounds its wait.
    pub fn offer(
        &mut self,
        change: QueuedChange,
        open: Result<()>,
        latest: Instant,
        queue: &mut ChangeQueue,
        now: &Committed,
    ) {
        let [seat, other] = change.console.order(self.seats.each_mut());
        let mut open = open.and_then(|()| check(&change, queue, now));
        // The receipts have the parts of this turn that have run, so it is looked for here first.
        if let Some(turn) = &mut seat.turn {
            match turn.change.is_resent_as(&change) {
                Ok(true) => return turn.change.join(change),
                Ok(false) => {
                    open = Err(Refusal::busy("steps of this player are waiting", "player_steps", 1))
                }
                Err(refusal) => open = Err(refusal),
            }
        }
        let Some(change) = queue.admit(change, open, now) else { return };
        seat.turn = Some(Turn::new(change, latest));
        if other.turn.is_none() {
            seat.silent_since = None;
        }
    }

    /// As [`ChangeQueue::stop_steps`], for both players or for one.
    pub fn stop(&self, reason: StopReason, request_id: &str, player: Option<Console>) -> bool {
        let named = self.turns().filter(|turn| player.is_none_or(|it| it == turn.change.console));
        named.filter(|turn| turn.change.stop(reason, request_id)).count() > 0
    }

    /// Ends the turns that cannot go on, and finds what to do for the rest.
    pub fn next(&mut self, queue: &mut ChangeQueue, now: &Committed) -> Next {
        if self.has_queued {
            return Next::Nothing;
        }
        for (seat, receipts) in self.seats.iter_mut().zip(&mut queue.receipts) {
            if let Some(stop) =
                seat.turn.as_ref().and_then(|turn| turn.reason_to_stop(&now.session))
                && let Some(turn) = seat.turn.take()
            {
                turn.finish(stop, now, receipts);
            }
        }
        let Some(deadline) = self.turns().map(|turn| turn.deadline).min() else {
            return Next::Nothing;
        };
        if let Some(absent) =
            Console::BOTH.into_iter().find(|it| self.seats[it.index()].turn.is_none())
        {
            let Silence { limit_ms, forfeits } = silence(now.session.side(absent));
            let since = self.seats[absent.index()].silent_since.get_or_insert_with(Instant::now);
            let limit = *since + Duration::from_millis(limit_ms);
            if Instant::now() < limit {
                return Next::WaitUntil(limit.min(deadline));
            }
            if forfeits {
                self.has_queued = true;
                let forfeit = ChangeRequest::new(Change::Run(Command::Forfeit));
                return Next::Run(Box::new(ChangeRequest { console: absent, ..forfeit }));
            }
        }
        self.has_queued = true;
        Next::Run(Box::new(self.next_part()))
    }

    fn next_part(&mut self) -> ChangeRequest {
        let frames = self.turns().map(Turn::frames_ahead).fold(MAX_PART_FRAMES, u64::min);
        let [(first, first_turn), (second, second_turn)] = self.seats.each_mut().map(|seat| {
            seat.is_playing = seat.turn.is_some();
            seat.silent_since.take_if(|_| seat.is_playing);
            seat.turn.as_mut().map(|turn| turn.next_part(frames)).unzip()
        });
        let step = Step { partner: second.map(Box::new), ..first.unwrap_or_default() };
        let request = ChangeRequest::new(Change::Run(Command::Step(Box::new(step))));
        ChangeRequest { sender: Sender::Turns(Box::new([first_turn, second_turn])), ..request }
    }

    pub fn take_in(
        &mut self,
        mut result: Result<ChangeResponse>,
        queue: &mut ChangeQueue,
        now: &Committed,
    ) {
        self.has_queued = false;
        for (seat, receipts) in self.seats.iter_mut().zip(&mut queue.receipts) {
            let was_playing = std::mem::take(&mut seat.is_playing);
            let Some(mut turn) = seat.turn.take() else { continue };
            let stop = match &mut result {
                Ok(part) if was_playing => turn.take_in(part),
                Ok(_) => None,
                Err(refusal) if turn.played() == 0 => {
                    turn.change.respond(Err(refusal.clone()), now);
                    continue;
                }
                // Its next step is told the cause.
                Err(_) => Some(turn.reason_to_stop(&now.session).unwrap_or(StopReason::Limit)),
            };
            match stop {
                Some(stop) => turn.finish(stop, now, receipts),
                None => seat.turn = Some(turn),
            }
        }
    }
}

/// A turn is checked alone, so that one player's fault never refuses the other's frames.
fn check(change: &QueuedChange, queue: &ChangeQueue, now: &Committed) -> Result<()> {
    let Some(request) = &change.request else { return Ok(()) };
    let console = request.console;
    queue.check_revision(request, now)?;
    request.capture.check(&now.session, console)?;
    now.session.side(console).allows(request.step().map_or(&[], |step| &step.inputs))?;
    Ok(now.session.side(console.other()).allows(&[])?)
}

fn silence(console: &Session) -> Silence {
    console.task().and_then(|(task, _)| task.silence).unwrap_or_default()
}
