//! GB Studio's dialogue and menus, and who has the controls.

use std::sync::Arc;

use framestep_types::{Buttons, Location};

use super::{
    text::{self, Run, WAIT_FOR_INPUT},
    vm::{self, Vm, WAITS_FOR_TEXT, WAITS_FOR_WINDOW, bytes},
};
use crate::{
    CharMap, Memory,
    formats::Contents,
    memory::{far_pointer, offset, peek_word, ram},
    scenes::Scenes,
};

const MAX_TEXT_BYTES: usize = 256;
/// The pointer to the next letter has no label. It is the first of these bytes of statics.
const STATICS_BEFORE_MASK: u16 = 11;
const WINDOW_MAP: u16 = 0x9C00;
const CURSOR_TILE: u8 = 0xCB;
/// Letters are drawn into the tiles from here on, in each bank of VRAM.
const FIRST_TEXT_TILES: [u8; 2] = [0xCC, 0xC0];
const MENU_ITEM_BYTES: usize = 6;
const HALT: u8 = 0x76;

/// The last text that was shown, while it is in view.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dialogue {
    /// Without a menu's choices.
    pub lines: Vec<String>,
    /// While it is being typed, the part that is on the screen.
    pub typed: Option<Vec<String>>,
    pub menu: Option<Menu>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Menu {
    pub items: Vec<MenuItem>,
    pub cursor: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MenuItem {
    /// Empty if the last text has nothing beside it.
    pub text: String,
    /// The items to which left, right, up and down lead.
    pub neighbours: [Option<usize>; 4],
}

/// The window in which a game talks.
#[derive(Debug)]
pub struct Overlay {
    vm: Vm,
    scenes: Arc<Scenes>,
    charmap: Arc<CharMap>,
    display: Location,
    buffer: Location,
    next_letter: Location,
    is_drawn: Location,
    layer: Location,
    /// Four bytes: x, its destination, y and its destination.
    position: Location,
    fonts: Location,
    avatar_fonts: Vec<Location>,
    is_fading: Location,
    fade: Location,
    exception: Location,
}

impl Overlay {
    pub(crate) fn recognise(all: &Contents, scenes: &Arc<Scenes>) -> Option<Self> {
        let avatars = all.labels.iter().filter(|label| label.name.starts_with("_avatar_font_"));
        let mask = all.place("_vwf_current_mask")?;
        Some(Self {
            vm: Vm::recognise(all)?,
            scenes: scenes.clone(),
            charmap: Arc::new(all.charmap.clone()),
            display: all.place("_vm_display_text")?,
            buffer: all.place("_ui_text_data")?,
            next_letter: ram(mask.address.checked_sub(STATICS_BEFORE_MASK)?),
            is_drawn: all.place("_text_drawn")?,
            layer: all.place("_text_render_base_addr")?,
            position: all.place("_win_pos_x")?,
            fonts: all.place("_ui_fonts")?,
            avatar_fonts: avatars.map(|label| label.location).collect(),
            is_fading: all.place("_fade_running")?,
            fade: all.place("_fade_timer")?,
            exception: all.place("_vm_exception_code")?,
        })
    }

    /// The routine that begins to show a text.
    pub fn display_routine(&self) -> Location {
        self.display
    }

    /// What is about to be shown or was shown last, as one line.
    pub fn words(&self, memory: &impl Memory) -> String {
        text::lines(&self.runs(memory, MAX_TEXT_BYTES)).join(" ")
    }

    pub fn dialogue(&self, memory: &impl Memory) -> Option<Dialogue> {
        let is_drawn = memory.peek(self.is_drawn) != 0;
        let [x, to_x, y, to_y] = bytes(memory, self.position);
        let is_coming = !is_drawn && to_x < 160 && to_y < 144;
        let is_on_window = peek_word(memory, self.layer) == WINDOW_MAP;
        if !is_on_window || !is_coming && !shows_letters(memory, x, y) {
            return None;
        }
        let mut runs = self.runs(memory, MAX_TEXT_BYTES);
        let menu = self.menu(memory, &mut runs);
        let typed = || text::lines(&self.runs(memory, self.typed_bytes(memory).unwrap_or(0)));
        Some(Dialogue { lines: text::lines(&runs), typed: (!is_drawn).then(typed), menu })
    }

    /// The buttons of which the game needs one before it goes on. Empty when it needs none.
    pub fn waits_for(&self, memory: &impl Memory) -> Buttons {
        if memory.peek(self.is_drawn) == 0 {
            let next = self.typed_bytes(memory).map(|typed| offset(self.buffer, typed));
            let Some([WAIT_FOR_INPUT, mask]) = next.map(|at| bytes(memory, at)) else {
                return Buttons::NONE;
            };
            return vm::buttons(mask);
        }
        match self.vm.dialogue_buttons(memory) {
            _ if self.is_moving(memory) => Buttons::NONE,
            buttons if buttons.is_empty() => self.vm.awaited_buttons(memory),
            buttons => buttons,
        }
    }

    /// Whether a dialogue waits for a button. One that is not modal leaves the player in control.
    pub fn dialogue_waits(&self, memory: &impl Memory) -> bool {
        let is_unread = !self.has_control(memory) || !self.vm.dialogue_buttons(memory).is_empty();
        is_unread && !self.waits_for(memory).is_empty() && self.dialogue(memory).is_some()
    }

    pub fn scripted_buttons(&self, memory: &impl Memory) -> Buttons {
        self.vm.scripted_buttons(memory)
    }

    /// A scene is loaded and faded in, and no script, dialogue or menu holds the controls.
    pub fn has_control(&self, memory: &dyn Memory) -> bool {
        // The code of a change of scene stays until another script runs, which may be never.
        let is_asleep = memory.peek_mapped(memory.registers().pc.wrapping_sub(1)) == HALT;
        let is_loading = memory.peek(self.exception) != 0 && !is_asleep;
        let is_dark = memory.peek(self.is_fading) != 0 || memory.peek(self.fade) != 0;
        let is_unmet = |flags: u8| {
            flags & !(WAITS_FOR_WINDOW | WAITS_FOR_TEXT) != 0
                || self.is_moving(memory)
                || memory.peek(self.is_drawn) == 0
        };
        let is_held = self.vm.is_locked(memory)
            || self.vm.modal_wait(memory).is_some_and(is_unmet)
            || self.menu_items(memory).is_some();
        self.scenes.current(memory).is_some() && !is_loading && !is_dark && !is_held
    }

    fn is_moving(&self, memory: &dyn Memory) -> bool {
        let [x, to_x, y, to_y] = bytes(memory, self.position);
        (x, y) != (to_x, to_y)
    }

    fn typed_bytes(&self, memory: &dyn Memory) -> Option<usize> {
        let typed = peek_word(memory, self.next_letter).checked_sub(self.buffer.address)?;
        Some(typed.into()).filter(|&typed| typed < MAX_TEXT_BYTES)
    }

    fn runs(&self, memory: &dyn Memory, most_bytes: usize) -> Vec<Run> {
        let buffer = (0..most_bytes).map(|index| memory.peek(offset(self.buffer, index)));
        let buffer: Vec<_> = buffer.take_while(|&byte| byte != 0).collect();
        text::runs(&buffer, &self.charmap, |font| {
            let pointer = bytes(memory, offset(self.fonts, 3 * usize::from(font)));
            self.avatar_fonts.contains(&far_pointer(pointer))
        })
    }

    /// Each item's tile and its four neighbours, and the item at which the cursor is drawn.
    fn menu_items(&self, memory: &dyn Memory) -> Option<(Vec<[u8; MENU_ITEM_BYTES]>, usize)> {
        let (count, first) = self.vm.choice(memory)?;
        let item = |index| bytes(memory, offset(first, index * MENU_ITEM_BYTES));
        let items: Vec<_> = (0..usize::from(count)).map(item).collect();
        let has_cursor = |&[x, y, ..]: &[u8; MENU_ITEM_BYTES]| {
            x < 32 && y < 32 && memory.peek(window_cell(0, x, y)) == CURSOR_TILE
        };
        let cursor = items.iter().position(has_cursor)?;
        Some((items, cursor))
    }

    /// Takes the text of each item out of `runs`.
    fn menu(&self, memory: &dyn Memory, runs: &mut Vec<Run>) -> Option<Menu> {
        let (items, cursor) = self.menu_items(memory)?;
        // A game may draw a heading as an item to which no other leads.
        let is_choice = |&index: &usize| {
            let mut others = (0..items.len()).filter(|&other| other != index);
            let number = index as u8 + 1;
            index == cursor || others.any(|other| items[other][2..].contains(&number))
        };
        let choices = Vec::from_iter((0..items.len()).filter(is_choice));
        let position = |index: usize| choices.iter().position(|&choice| choice == index);
        let item = |&index: &usize| {
            let [x, y, left, right, up, down] = items[index];
            let later = items.iter().filter(|other| other[1] == y && other[0] > x);
            let end = later.map(|other| other[0].into()).min().unwrap_or(i32::MAX);
            let is_beside =
                |run: &mut Run| run.y == i32::from(y) && (x.into()..end).contains(&run.x);
            let own: Vec<_> = runs.extract_if(.., is_beside).collect();
            let neighbour = |number: u8| position(usize::from(number).checked_sub(1)?);
            MenuItem {
                text: text::lines(&own).concat(),
                neighbours: [left, right, up, down].map(neighbour),
            }
        };
        Some(Menu { items: choices.iter().map(item).collect(), cursor: position(cursor)? })
    }
}

fn window_cell(bank: u16, x: u8, y: u8) -> Location {
    Location { bank, address: WINDOW_MAP + 32 * u16::from(y) + u16::from(x) }
}

/// The buffer keeps its text when the window is cleared or closed, so the tiles decide.
fn shows_letters(memory: &dyn Memory, left: u8, top: u8) -> bool {
    let [columns, rows] = [160u8.saturating_sub(left), 144u8.saturating_sub(top)].map(|it| it / 8);
    let mut cells = (0..rows).flat_map(|y| (0..columns).map(move |x| (x, y)));
    cells.any(|(x, y)| {
        // A console with no second bank reads FF there.
        let attributes = memory.peek(window_cell(1, x, y));
        let bank = usize::from(attributes != 0xFF && attributes & 8 != 0);
        memory.peek(window_cell(0, x, y)) >= FIRST_TEXT_TILES[bank]
    })
}
