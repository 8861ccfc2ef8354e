//! The PPU and the DMAs.

use framestep_types::{
    Model::{Cgb, Dmg},
    Pixel, Region, Screen,
};

use super::*;

pub(super) const WY: u8 = 0x4A;
pub(super) const WX: u8 = 0x4B;

impl Code {
    /// Restarts the LCD and waits, so that an access in the `cycle`th cycle of the next
    /// instruction falls on `dot` of `line`.
    pub(super) fn until(self, control: u8, line: usize, dot: usize, cycle: usize) -> Self {
        self.restart_lcd(control).nops((line * 456 + dot - 4) / 4 - cycle)
    }

    pub(super) fn object(self, index: u16, bytes: [u8; 4]) -> Self {
        (0xFE00 + 4 * index..).zip(bytes).fold(self, |code, (to, byte)| code.store(to, byte))
    }

    /// Fills the top row of a tile with one colour.
    pub(super) fn tile(self, tile: u16, colour: u8) -> Self {
        let row = 0x8000 + 16 * tile;
        self.store(row, 0xFF * (colour & 1)).store(row + 1, 0xFF * (colour >> 1))
    }
}

pub(super) fn lcd_off() -> Code {
    code().set(LCDC, 0).set(BGP, 0xE4).set(0x48, 0xE4)
}

/// The first dot, in whole cycles, on which line 1 shows mode 0.
pub(super) fn hblank(setup: &Code, control: u8) -> usize {
    let over = |&dot: &usize| setup.clone().until(control, 1, dot, 3).get(STAT).a(Dmg) & 3 == 0;
    (240..456).step_by(4).find(over).unwrap()
}

/// The start of a line, as digits of DMG shades.
pub(super) fn shades(machine: &Machine, line: usize, count: usize) -> String {
    let pixels = &machine.screen().pixels[160 * line..][..count];
    pixels.iter().map(|pixel| char::from(b'0' + pixel[0])).collect()
}

#[test]
fn a_line_passes_through_its_modes_on_time() {
    let mode = |line, dot| code().until(0x91, line, dot, 3).get(STAT).a(Dmg) & 3;
    assert_eq!([0, 4, 80, 84, 252, 256].map(|dot| mode(1, dot)), [0, 2, 2, 3, 3, 0]);
    assert_eq!([80, 84].map(|dot| mode(0, dot)), [0, 3], "the first line has no scan");
    assert_eq!([0, 4].map(|dot| mode(144, dot)), [0, 1]);
}

#[test]
fn ly_reads_zero_for_most_of_the_last_line() {
    let ly = |model| [0, 4, 8].map(|dot| code().until(0x91, 153, dot, 3).get(LY).a(model));
    assert_eq!(MODELS.map(ly), [[153, 0, 0], [153, 153, 0]]);
}

#[test]
fn scrolling_the_window_and_objects_lengthen_mode_3() {
    assert_eq!(hblank(&lcd_off().set(SCX, 3), 0x91), 256);
    assert_eq!(hblank(&lcd_off().set(SCX, 4), 0x91), 260);
    assert_eq!(hblank(&lcd_off().set(WX, 50), 0xB1), 260);
    let crowd = (0..12).fold(lcd_off(), |code, index| code.object(index, [16, 8, 0, 0]));
    assert_eq!(hblank(&crowd, 0x93), 320, "ten objects at 6 dots, and 5 for their tile");
    assert_eq!(hblank(&crowd, 0x91), 256);
}

#[test]
fn a_window_switched_on_inside_a_line_lengthens_it() {
    let program = lcd_off().set(WX, 150).until(0x91, 0, 120, 5).set(LCDC, 0xB1);
    assert_eq!([32, 33].map(|n| program.clone().nops(n).get(STAT).a(Dmg) & 3), [3, 0]);
}

#[test]
fn vram_and_oam_are_locked_while_the_ppu_reads_them() {
    let setup = lcd_off().store(0x8000, 1).store(0xFE00, 1);
    let read = |address, dot| setup.clone().until(0x91, 1, dot, 4).load(address).a(Dmg);
    assert_eq!([76, 80, 252, 256].map(|dot| read(0x8000, dot)), [1, 0xFF, 0xFF, 1]);
    assert_eq!([0, 252, 256].map(|dot| read(0xFE00, dot)), [0xFF, 0xFF, 1]);
}

#[test]
fn each_stat_select_interrupts_at_its_moment() {
    for (select, line, dot) in [(0x08, 0, 256), (0x20, 1, 0), (0x40, 5, 4), (0x10, 144, 4)] {
        let setup = lcd_off().set(LYC, 5).set(STAT, select).set(IF, 0);
        let raised =
            |dot: usize| setup.clone().until(0x91, 0, 456 * line + dot - 4, 3).get(IF).a(Dmg) & 2;
        assert_eq!([raised(dot), raised(dot + 4)], [0, 2], "select {select:02X}");
    }
}

#[test]
fn a_stat_condition_that_holds_blocks_the_next() {
    let raised = |selects| {
        let setup = lcd_off().set(LYC, 2).set(STAT, selects).until(0x91, 2, 40, 5);
        setup.set(IF, 0).nops(80).get(IF).a(Cgb) & 2
    };
    assert_eq!([raised(0x08), raised(0x48)], [2, 0]);
}

#[test]
fn writing_stat_in_hblank_interrupts_only_a_dmg() {
    let program = code().set(IF, 0).until(0x91, 1, 300, 5).set(STAT, 0).get(IF);
    assert_eq!(MODELS.map(|model| program.a(model) & 2), [2, 0]);
}

#[test]
fn the_background_scrolls_under_the_window_and_objects() {
    let scene = lcd_off().tile(1, 1).tile(2, 2).tile(3, 3).store(0x9800, 1).store(0x9C00, 2);
    let scene = scene.set(SCX, 3).set(WY, 0).set(WX, 7 + 16);
    let front = scene.clone().object(0, [16, 8 + 3, 3, 0]).set(LCDC, 0xF3);
    assert_eq!(shades(&front.after(Dmg, 2), 0, 26), "11133333333000002222222200");
    let behind = scene.object(0, [16, 8 + 3, 3, 0x80]).set(LCDC, 0xF3);
    assert_eq!(shades(&behind.after(Dmg, 2), 0, 26), "11111333333000002222222200");
}

#[test]
fn the_leftmost_object_wins_on_dmg_and_the_first_in_colour() {
    let scene = lcd_off().tile(1, 1).tile(2, 2).object(0, [16, 12, 1, 0]).object(1, [16, 8, 2, 0]);
    let scene =
        [0, 0, 1, 0, 2, 0].iter().fold(scene.set(0x6A, 0x80), |code, &byte| code.set(0x6B, byte));
    let drawn = MODELS.map(|model| shades(&scene.clone().set(LCDC, 0x93).after(model, 3), 0, 12));
    assert_eq!(drawn, ["222222221111", "222211111111"]);
}

#[test]
fn a_palette_written_inside_a_line_changes_from_that_pixel() {
    let program = code().set(BGP, 1).until(0x91, 154, 104, 5).set(BGP, 2);
    assert_eq!(shades(&program.after(Dmg, 2), 0, 13), "1111111113222");
}

#[test]
fn a_dmg_window_that_is_off_can_still_push_in_a_pixel() {
    let scene = lcd_off().tile(0, 1).store(0x9801, 0x7F).set(WY, 0).set(WX, 7);
    let program = scene.until(0xB1, 154 + 4, 300, 5).set(LCDC, 0x91);
    assert_eq!(shades(&program.after(Dmg, 2), 8, 10), "0111111111");
}

#[test]
fn a_dmg_game_on_cgb_gets_the_default_colours() {
    let mut machine = boot(code().set(BGP, 1).image(Dmg), Cgb);
    machine.run_plain_frame(true);
    assert_eq!(Screen::pixel_rgb(machine.screen().pixels[0]), [0x7B, 0xFF, 0x31]);
}

#[test]
fn the_screen_is_blank_when_new_off_warming_up_or_stopped() {
    let all = |machine: Machine, pixel: Pixel| machine.screen() == &Screen::filled(pixel);
    let (dark, white) = (code().set(BGP, 0xFF), Screen::shade(0));
    assert!(all(dark.after(Dmg, 0), white));
    assert!(all(dark.after(Dmg, 3), Screen::shade(3)));
    assert!(all(dark.clone().delay(5000).set(LCDC, 0).after(Dmg, 2), white));
    assert!(all(dark.clone().restart_lcd(0x91).after(Dmg, 1), white));
    assert!(all(dark.clone().restart_lcd(0x91).after(Dmg, 2), Screen::shade(3)));
    assert!(all(dark.clone().raw(&STOP).after(Dmg, 2), white));
    assert!(all(dark.raw(&STOP).after(Cgb, 2), Screen::colour(0)));
}

#[test]
fn counting_through_oam_during_the_scan_corrupts_it_only_on_dmg() {
    let setup = lcd_off().object(2, [1, 2, 3, 4]).raw(&[0x21, 0x00, 0xFE]);
    let program = setup.until(0x91, 1, 8, 2).raw(&[0x23]);
    let row = |model| program.after(model, 1).read_region(Region::Oam, 16, 4).unwrap();
    assert_eq!(MODELS.map(row), [[0, 0, 3, 4], [0, 0, 0, 0]]);
}

#[test]
fn oam_dma_takes_160_cycles_and_holds_the_bus_it_reads() {
    // On CGB, WRAM has a bus of its own, so the program can go on in ROM.
    let start = lcd_off().store(0xC000, 0x11).store(0xC005, 0x55).set(DMA, 0xC0);
    assert_eq!([157, 158].map(|n| start.clone().nops(n).load(0xFE00).a(Cgb)), [0xFF, 0x11]);
    assert_eq!(start.nops(3).load(0xC100).a(Cgb), 0x55);
}

#[test]
fn during_oam_dma_the_scan_sees_the_last_object_it_read_and_fetches_the_dmas_bytes() {
    let scene = lcd_off().tile(1, 3).object(39, [16 + 2, 8 + 2, 0, 0]);
    let scene = (0x8100..0x81A0).fold(scene, |code, address| code.store(address, 1));
    // The DMA reads VRAM, so that the program can go on in ROM.
    let program = scene.until(0x93, 154 + 1, 400, 5).set(DMA, 0x81);
    assert_eq!(shades(&program.after(Dmg, 2), 2, 12), "003333333300");
}

fn vram_dma() -> Code {
    lcd_off().store(0xC020, 0x77).set(0x51, 0xC0).set(0x52, 0).set(0x53, 0x10).set(0x54, 0)
}

#[test]
fn a_general_dma_stops_the_cpu_until_it_is_done() {
    let cycles = |length| vram_dma().set(HDMA5, length).run(Cgb).cycles;
    assert_eq!(cycles(2) - cycles(0), 64);
    assert_eq!(vram_dma().set(HDMA5, 2).load(0x9020).a(Cgb), 0x77);
}

#[test]
fn an_hblank_dma_moves_a_block_a_line_but_not_while_the_cpu_sleeps() {
    let start = vram_dma().set(IE, 2).set(LYC, 9).until(0x91, 1, 8, 5).set(HDMA5, 0x8F);
    assert_eq!(start.clone().nops(2 * 106).get(HDMA5).a(Cgb), 0x0D);
    assert_eq!(start.clone().set(HDMA5, 0).nops(300).get(HDMA5).a(Cgb), 0x80);
    let woken_by = |select| start.clone().set(STAT, select).raw(&[HALT]).get(HDMA5).a(Cgb);
    assert_eq!([woken_by(0x40), woken_by(0x08)], [0x0F, 0x0E]);
}
