//! The game in a few hundred tokens.

mod letters;
mod scene;
mod screen;
mod sprites;

use framestep_api::{buttons_to_wire, v1};
use framestep_gameboy::Machine;
use framestep_monitor::MachineMemory;
use framestep_symbols::{Symbols, studio::Overlay};
use screen::Screen;

/// How much a description may tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    Nothing,
    /// Only what a player could see.
    Screen,
    Memory,
}

pub fn describe(
    machine: &Machine,
    symbols: &Symbols,
    options: v1::DescribeOptions,
    sight: Sight,
) -> v1::Description {
    let mut description = v1::Description::default();
    let memory = MachineMemory::of(machine);
    if sight == Sight::Nothing {
        description.unknown.push("everything: this grant's task allows no description".into());
        return description;
    }
    let stage = symbols.stage().filter(|_| sight == Sight::Memory);
    match (stage, symbols.scene(&memory)) {
        (Some(stage), Some(scene)) => {
            description.scene = scene.into();
            description.scene_name = symbols.scene_title(scene).unwrap_or_default().into();
            scene::describe(stage, &memory, options, &mut description);
        }
        (Some(_), None) => description.unknown.push("scene: none is loaded yet".into()),
        // The tiles behind a fade are in VRAM, but nobody sees them.
        (None, _) if is_blank(machine) => {
            description.unknown.push("everything: the screen is blank".into());
            return description;
        }
        (None, _) => describe_screen(machine, symbols, sight, &mut description),
    }
    if let Some(overlay) = symbols.overlay() {
        describe_overlay(overlay, &memory, sight, &mut description);
    }
    description
}

fn is_blank(machine: &Machine) -> bool {
    let pixels = &machine.screen().pixels;
    pixels.iter().all(|&pixel| pixel == pixels[0])
}

fn describe_screen(
    machine: &Machine,
    symbols: &Symbols,
    sight: Sight,
    description: &mut v1::Description,
) {
    let screen = Screen::of(machine);
    description.map = Some(screen.grid(sight == Sight::Screen));
    description.actors = sprites::sprites(machine);
    description.unknown.push(match sight {
        Sight::Memory => "scene, menu, player: they need a GB Studio build's .noi file".into(),
        _ => "scene, player, triggers: this grant sees only the screen".into(),
    });
    if symbols.overlay().is_none() {
        match letters::text(&screen, machine.rom().bytes(), symbols.charmap()) {
            Some(text) => description.text = text,
            None => description.unknown.push("text: it needs a charmap or a .tbl file".into()),
        }
    }
}

fn describe_overlay(
    overlay: &Overlay,
    memory: &MachineMemory,
    sight: Sight,
    description: &mut v1::Description,
) {
    if sight == Sight::Memory {
        let has_control = overlay.has_control(memory);
        description.has_control = Some(has_control);
        description.scripted_buttons = buttons_to_wire(overlay.scripted_buttons(memory));
        if !has_control || overlay.dialogue_waits(memory) {
            description.waits_for = buttons_to_wire(overlay.waits_for(memory));
        }
    }
    let Some(dialogue) = overlay.dialogue(memory) else { return };
    description.typing = dialogue.typed.is_some();
    let typed = dialogue.typed.filter(|_| sight == Sight::Screen);
    description.text = typed.unwrap_or(dialogue.lines).join("\n");
    description.menu = dialogue.menu.map(|menu| v1::Menu {
        choices: menu.items.into_iter().map(|item| item.text).collect(),
        cursor: menu.cursor as u32,
    });
}
