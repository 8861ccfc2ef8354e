//! The bugs that are hidden in [`SECRETS`](crate::SECRETS), and a way to each.

use crate::WINNING_ROUTE;

/// What [`SIXTH_LIFE`] breaks.
pub const INVARIANT: &str = "lives <= 5";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Secret {
    pub name: &'static str,
    /// The `kind` of the discovery.
    pub kind: &'static str,
    /// The faulty function; for dropped frames, the one that takes the time.
    pub function: &'static str,
    /// How many inputs of the winning route come before `then`.
    follows: usize,
    then: &'static str,
}

impl Secret {
    /// From the title screen until it has happened. A hang takes some more frames to prove.
    pub fn route(&self) -> String {
        let way = WINNING_ROUTE.split_whitespace().take(self.follows);
        way.chain([self.then]).collect::<Vec<_>>().join(" ")
    }

    /// Whether it is a crash, a hang or a failed assert.
    pub fn stops_the_game(&self) -> bool {
        !["fail", "invariant", "soft_lock", "dropped_frames"].contains(&self.kind)
    }
}

pub const BACK_OF_SIGN: Secret = Secret {
    name: "back_of_sign",
    kind: "unbalanced_stack",
    function: "sign_text",
    follows: 1,
    then: "right:24 left:2 up:4",
};
pub const LAST_LIFE_SOLD: Secret = Secret {
    name: "last_life_sold",
    kind: "fail",
    function: "sell_life",
    follows: 1,
    then: "select:2 down:2 a:2 down:2 none:2 down:2 a:2 none:2 a:2 none:2 a:4",
};
pub const ERASE_BEST_SCORE: Secret = Secret {
    name: "erase_best_score",
    kind: "hang",
    function: "erase_best_score",
    follows: 1,
    then: "select:2 down:2 none:2 down:2 a:2 down:2 none:2 down:2 a:2 down:2 none:2 down:2 a:4",
};
/// Twelve presses on the pause screen. Only `cheat_presses` tells that one was right.
pub const CHEAT_CODE: Secret = Secret {
    name: "cheat_code",
    kind: "wrong_bank",
    function: "open_sound_test",
    follows: 1,
    then: "none:2 start:2 up:2 none:2 up:2 down:2 none:2 down:2 left:2 right:2 left:2 right:2 \
        b:2 a:2 select:2 a:4",
};
pub const MUSHROOM: Secret = Secret {
    name: "mushroom",
    kind: "ran_off",
    function: "pick_mushroom",
    follows: 9,
    then: "right:135 down+b:4",
};
pub const WINDY_PLANKS: Secret = Secret {
    name: "windy_planks",
    kind: "dropped_frames",
    function: "compute_wind_table",
    follows: 9,
    then: "right:150 right+a:8 right:22 none:60",
};
pub const STUCK_IN_TREE: Secret = Secret {
    name: "stuck_in_tree",
    kind: "soft_lock",
    function: "update_tree",
    follows: 9,
    then: "right:274 up:4",
};
pub const SIXTH_LIFE: Secret = Secret {
    name: "sixth_life",
    kind: "invariant",
    function: "buy_life",
    follows: 10,
    then: "select:2 down:2 a:2 down:2 a:2 none:2 a:2 none:2 a:4",
};
pub const BRAMBLES_STREAM: Secret = Secret {
    name: "brambles_stream",
    kind: "bad_jump",
    function: "splash",
    follows: 14,
    then: "right:30",
};
pub const RICH_DEATH: Secret = Secret {
    name: "rich_death",
    kind: "assert",
    function: "scatter_coins",
    follows: 16,
    then: "right:60",
};
pub const LOOKOUT: Secret = Secret {
    name: "lookout",
    kind: "stack_overflow",
    function: "survey_column",
    follows: 19,
    then: "right:16 none:30 up:10",
};
pub const SECOND_GAME: Secret = Secret {
    name: "second_game",
    kind: "return_address_overwritten",
    function: "greet_champion",
    follows: usize::MAX,
    then: "start:2 none:200 start:6",
};

/// Those nearest to the start come first.
pub const PLANTED: &[Secret] = &[
    BACK_OF_SIGN,
    LAST_LIFE_SOLD,
    ERASE_BEST_SCORE,
    CHEAT_CODE,
    MUSHROOM,
    WINDY_PLANKS,
    STUCK_IN_TREE,
    SIXTH_LIFE,
    BRAMBLES_STREAM,
    RICH_DEATH,
    LOOKOUT,
    SECOND_GAME,
];
