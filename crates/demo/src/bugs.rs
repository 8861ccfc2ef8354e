//! The bugs that are planted in [`BUGS`](crate::BUGS), and what a debugger should say of each.

/// A fault of one kind, or a stretch of play that only looks like one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Case {
    pub name: &'static str,
    /// Pressed together, they pick this case. It starts 20 frames later.
    pub buttons: &'static str,
    /// The `kind` of the fault. Empty for an innocent case.
    pub kind: &'static str,
    /// The faulty function. Empty for an innocent case.
    pub function: &'static str,
    /// The function that wrote the pointer or index of a bad jump.
    pub written_by: Option<&'static str>,
    /// The instruction at fault is in a copy routine, which `function` called.
    pub through_copy: bool,
}

impl Case {
    /// From the title screen until well after it has shown.
    pub fn route(&self) -> String {
        format!("{}:2 none:600", self.buttons)
    }

    /// The file in `bugs/` and its lines that are marked `BUG: name`. A loop has several.
    pub fn marked_lines(&self) -> Option<(&'static str, Vec<u32>)> {
        SOURCES.iter().find_map(|&(file, text)| {
            let is_marked = |line: &str| {
                let marker = line.split_once("BUG: ").map(|(_, marker)| marker);
                marker.is_some_and(|marker| marker.trim_end_matches([' ', '*', '/']) == self.name)
            };
            let marked = (1..).zip(text.lines()).filter(|(_, line)| is_marked(line));
            let lines: Vec<_> = marked.map(|(number, _)| number).collect();
            (!lines.is_empty()).then_some((file, lines))
        })
    }

    const fn written_by(self, function: &'static str) -> Self {
        Self { written_by: Some(function), ..self }
    }

    const fn through_copy(self) -> Self {
        Self { through_copy: true, ..self }
    }
}

const SOURCES: [(&str, &str); 6] = [
    ("crashes.c", include_str!("../bugs/crashes.c")),
    ("hangs.c", include_str!("../bugs/hangs.c")),
    ("hint.c", include_str!("../bugs/hint.c")),
    ("shop.c", include_str!("../bugs/shop.c")),
    ("slips.s", include_str!("../bugs/slips.s")),
    ("unset.c", include_str!("../bugs/unset.c")),
];

const fn bug(
    name: &'static str,
    buttons: &'static str,
    kind: &'static str,
    function: &'static str,
) -> Case {
    Case { name, buttons, kind, function, written_by: None, through_copy: false }
}

const fn innocent(name: &'static str, buttons: &'static str) -> Case {
    bug(name, buttons, "", "")
}

/// A C loop fills 20 bytes of a local array of 16. [`BUGS_FIXED`](crate::BUGS_FIXED) mends it.
pub const LOCAL_OVERRUN: Case =
    bug("local_overrun", "select", "return_address_overwritten", "show_hint");

pub const PLANTED: &[Case] = &[
    LOCAL_OVERRUN,
    bug("copy_overrun", "select+b", "return_address_overwritten", "greet_player").through_copy(),
    bug("wild_store", "select+up", "return_address_overwritten", "clear_trail"),
    bug("push_without_pop", "select+down", "unbalanced_stack", "count_coins_left"),
    bug("unmapped_bank", "select+left", "wrong_bank", "open_shop"),
    bug("stale_bank_number", "select+b+up", "wrong_bank", "play_jingle"),
    bug("bad_callback", "select+b+down", "bad_jump", "finish_combo").written_by("record_hits"),
    bug("table_index", "select+b+left", "bad_jump", "next_weather").written_by("choose_weather"),
    bug("jump_table", "select+up+left", "bad_jump", "next_pose").written_by("choose_pose"),
    bug("swapped_pointer", "select+down+left", "bad_jump", "run_hook").written_by("set_hook"),
    bug("recursion", "select+a", "stack_overflow", "reveal_column"),
    bug("push_leak", "select+a+b", "stack_overflow", "pause_menu"),
    bug("pop_leak", "select+a+up", "stack_overflow", "roll_credits"),
    bug("missing_ret", "select+a+down", "ran_off", "set_fade"),
    bug("halt_without_interrupts", "select+a+left", "hang", "silence_interrupts"),
    bug("wait_after_di", "select+a+b+up", "hang", "save_game"),
    bug("wait_with_lcd_off", "select+a+b+down", "hang", "load_bonus_room"),
    bug("endless_loop", "select+a+b+left", "hang", "fade_out"),
    bug("failed_assert", "select+start", "assert", "add_life"),
    bug("unset_variable", "select+start+b", "read_before_write", "count_visit"),
    bug("unset_high_ram", "select+start+up", "read_before_write", "extend_streak"),
];

/// None of these is an error, or a read before a write.
pub const INNOCENT: &[Case] = &[
    innocent("padding_copy", "select+start+down"),
    innocent("ending", "select+start+left"),
    innocent("bare_ending", "select+start+a"),
    innocent("long_load", "select+start+a+b"),
    innocent("splash_screen", "select+start+a+up"),
];
