//! The test of whether a game is stuck.

use std::collections::HashSet;

use framestep_types::{Buttons, Input};

use crate::{
    look::{Confines, Eye},
    plan::Brief,
    player::{Move, Player},
    walker::{Symptom, Walker},
};

/// Each button alone is mashed for this part of the struggle.
const MASHING_SHARE: u64 = 16;

/// What a player can make of a game that seems to be stuck.
pub(crate) struct Struggle {
    pub frames: u64,
    pub confines: Confines,
    /// What was on the screen that would not have been without the buttons. Leaves fall either way,
    /// but in a small room the player is all over it.
    effects: HashSet<u64>,
    pub was_heard: bool,
    pub has_crashed: bool,
}

impl Struggle {
    /// Enough for a jump in a pit.
    const MOST_EFFECTS: usize = 40;

    /// Plays on copies, until it is heard and gets away. Mixed play may walk into a trap that is
    /// still ahead, so each button also has a try of its own.
    pub async fn of(brief: &Brief, from: &Walker, confines: Confines, frames: u64) -> Self {
        let effects = HashSet::new();
        let mut it = Self { frames: 0, confines, effects, was_heard: false, has_crashed: false };
        for button in brief.buttons.iter() {
            if it.is_confined() {
                it.try_with(brief, from, frames / MASHING_SHARE, || Player::tap(button)).await;
            }
        }
        let mut player = Player::new(frames, brief.buttons);
        it.try_with(brief, from, frames, || player.next_move()).await;
        it
    }

    async fn try_with(
        &mut self,
        brief: &Brief,
        from: &Walker,
        frames: u64,
        mut next_move: impl FnMut() -> Move,
    ) {
        let (mut walker, mut idler) = (from.clone(), from.clone());
        let eye = Eye::new(&brief.game.symbols);
        while walker.frames - from.frames < frames
            && !self.has_crashed
            && (self.is_confined() || !self.was_heard)
        {
            for buttons in Input::each_frame(&next_move()) {
                let symptoms = walker.play(brief, buttons, false, None).await;
                self.has_crashed |= symptoms.iter().any(Symptom::is_fatal);
                self.was_heard |= walker.deaf_frames() == 0;
            }
            let look = eye.look(walker.machine());
            self.confines.add(&look);
            if self.is_confined() {
                while idler.frames < walker.frames {
                    idler.play(brief, Buttons::NONE, false, None).await;
                }
                self.effects.extend(look.differences(&eye.look(idler.machine())));
            }
        }
        self.frames += walker.frames + idler.frames - 2 * from.frames;
    }

    fn is_confined(&self) -> bool {
        self.confines.holds() && self.effects.len() <= Self::MOST_EFFECTS
    }

    pub fn is_soft_lock(&self) -> bool {
        self.was_heard && self.is_confined() && !self.has_crashed
    }
}
