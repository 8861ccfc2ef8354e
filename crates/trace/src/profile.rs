use framestep_types::Button;

/// A kind of controller.
pub(crate) struct Profile {
    pub name: &'static str,
    /// Besides the triggers and the direction pad.
    plain_buttons: &'static [&'static str],
    pub triggers: &'static [&'static str],
    aliases: &'static [(&'static str, &'static str)],
    /// What plays as A, B, Select and Start, as far as the profile has them.
    game_boy: &'static [&'static str],
    pub touchpad: bool,
    pub motion: bool,
}

pub(crate) const DPAD: [&str; 4] = ["DPAD_UP", "DPAD_DOWN", "DPAD_LEFT", "DPAD_RIGHT"];

/// What every profile has: the direction pad.
pub(crate) const BARE: Profile = Profile {
    name: "",
    plain_buttons: &[],
    triggers: &[],
    aliases: &[],
    game_boy: &[],
    touchpad: false,
    motion: false,
};

pub(crate) const GAME_BOY: Profile = Profile {
    name: "gameboy",
    plain_buttons: &["A", "B", "START", "SELECT"],
    game_boy: &["A", "B", "SELECT", "START"],
    ..BARE
};

#[rustfmt::skip]
static PROFILES: [Profile; 6] = [
    Profile {
        name: "xbox",
        plain_buttons: &["A", "B", "X", "Y", "LB", "RB", "BACK", "START", "GUIDE", "LS", "RS"],
        triggers: &["LT", "RT"],
        game_boy: &["A", "B", "BACK", "START"],
        ..BARE
    },
    Profile {
        name: "playstation",
        plain_buttons: &[
            "CROSS", "CIRCLE", "SQUARE", "TRIANGLE", "L1", "R1", "SHARE", "OPTIONS", "PS", "L3", "R3", "TOUCHPAD",
        ],
        triggers: &["L2", "R2"],
        aliases: &[("X", "CROSS"), ("O", "CIRCLE")],
        game_boy: &["CROSS", "CIRCLE", "SHARE", "OPTIONS"],
        touchpad: true,
        motion: true,
    },
    Profile {
        name: "switch",
        plain_buttons: &["B", "A", "Y", "X", "L", "R", "MINUS", "PLUS", "HOME", "CAPTURE", "LS", "RS"],
        triggers: &["ZL", "ZR"],
        game_boy: &["B", "A", "MINUS", "PLUS"],
        motion: true,
        ..BARE
    },
    Profile {
        name: "generic-hid",
        plain_buttons: &[
            "BUTTON_0", "BUTTON_1", "BUTTON_2", "BUTTON_3", "BUTTON_4", "BUTTON_5",
            "BUTTON_8", "BUTTON_9", "BUTTON_10", "BUTTON_11",
        ],
        triggers: &["BUTTON_6", "BUTTON_7"],
        aliases: &[("A", "BUTTON_0"), ("B", "BUTTON_1"), ("X", "BUTTON_2"), ("Y", "BUTTON_3")],
        game_boy: &["BUTTON_0", "BUTTON_1", "BUTTON_8", "BUTTON_9"],
        ..BARE
    },
    Profile {
        name: "keyboard-mouse",
        plain_buttons: &[
            "KEY_SPACE", "KEY_ESCAPE", "KEY_E", "KEY_F", "KEY_W", "KEY_A", "KEY_S", "KEY_D", "MOUSE_MIDDLE",
        ],
        triggers: &["MOUSE_LEFT", "MOUSE_RIGHT"],
        aliases: &[
            ("A", "KEY_SPACE"), ("B", "KEY_ESCAPE"), ("X", "KEY_F"), ("Y", "KEY_E"),
            ("RT", "MOUSE_LEFT"), ("LT", "MOUSE_RIGHT"),
        ],
        game_boy: &["KEY_SPACE", "KEY_ESCAPE"],
        ..BARE
    },
    GAME_BOY,
];

impl Profile {
    pub fn named(name: &str) -> Result<&'static Self, String> {
        PROFILES.iter().find(|profile| profile.name == name).ok_or_else(|| {
            let known = PROFILES.each_ref().map(|profile| profile.name).join(", ");
            format!("unsupported profile \"{name:.60}\"; the profiles are {known}")
        })
    }

    pub fn buttons(&self) -> impl Iterator<Item = &'static str> {
        self.plain_buttons.iter().chain(self.triggers).copied().chain(DPAD)
    }

    /// The canonical name of a button.
    pub fn button(&self, name: &str) -> Result<&'static str, String> {
        self.resolve(name, "button", self.buttons())
    }

    pub fn trigger(&self, name: &str) -> Result<&'static str, String> {
        self.resolve(name, "trigger", self.triggers.iter().copied())
    }

    /// The buttons that play on a Game Boy, each with the one it plays as.
    pub fn game_boy_buttons(&self) -> impl Iterator<Item = (&'static str, Button)> {
        use Button::*;
        let faces = self.game_boy.iter().copied().zip([A, B, Select, Start]);
        faces.chain(DPAD.into_iter().zip([Up, Down, Left, Right]))
    }

    fn resolve(
        &self,
        name: &str,
        what: &str,
        mut choices: impl Iterator<Item = &'static str>,
    ) -> Result<&'static str, String> {
        let alias = self.aliases.iter().find(|(alias, _)| *alias == name);
        let wanted = alias.map_or(name, |(_, canonical)| canonical);
        let found = choices.find(|&choice| choice == wanted);
        found.ok_or_else(|| format!("the {} profile has no {what} \"{name:.60}\"", self.name))
    }
}
