//! Races between the CPU and the other chips, one for each rule that public hardware tests pin.

use framestep_types::{
    Buttons,
    Model::{Cgb, Dmg},
    Region,
};

use super::{
    video::{WX, WY, hblank, lcd_off, shades},
    *,
};

const KEEP_STAT_REQUEST: [u8; 4] = [0xF0, IF, 0xE6, 2];

impl Code {
    /// Runs `routine` from HRAM, the one place that no DMA takes.
    fn in_hram(self, routine: &Code) -> Self {
        let bytes = routine.clone().raw(&[0xC9]).0;
        let copied = (0x80..).zip(bytes).fold(self, |code, (to, byte)| code.set(to, byte));
        copied.raw(&[0xCD, 0x80, 0xFF])
    }

    fn switch_speed(self) -> Self {
        self.set(P1, 0x30).set(KEY1, 1).raw(&STOP)
    }
}

#[test]
fn a_write_to_the_bus_of_an_oam_dma_lands_in_oam() {
    let first_bytes = |model, page, address| {
        let routine = code().set(DMA, page).store(address, 0x3C).delay(40);
        let mut machine = lcd_off().store(0xC004, 0x0F).in_hram(&routine).machine(model);
        finish(&mut machine);
        machine.read_region(Region::Oam, 4, 1).unwrap()[0]
    };
    assert_eq!(first_bytes(Dmg, 0x30, 0xC100), 0x3C, "ROM gives way");
    assert_eq!(first_bytes(Dmg, 0xC0, 0xC100), 0x0C, "WRAM pulls bits low");
    assert_eq!(first_bytes(Cgb, 0xC0, 0xC100), 0x0F, "a CGB's WRAM ignores the CPU");
    assert_eq!(first_bytes(Cgb, 0x30, 0xC100), 0, "and is not on the ROM's bus");
}

#[test]
fn an_oam_dma_stands_still_in_halt() {
    let routine = code().set(IE, 1).set(IF, 0).set(DMA, 0xC0).raw(&[HALT, 0]).load(0xFE00);
    let routine = routine.raw(&[0x5F]).delay(40);
    assert_eq!(code().restart_lcd(0x91).in_hram(&routine).run(Dmg).registers.e, 0xFF);
}

#[test]
fn the_scan_sees_each_object_at_its_own_size() {
    // Line 9 shows the lower half of a tall object, which lengthens mode 3.
    let mode = |index| {
        let shrunk = lcd_off().object(index, [16, 8, 0, 0]).until(0x97, 9, 40, 5).set(LCDC, 0x93);
        shrunk.nops((256 - 40) / 4 - 3).get(STAT).a(Dmg) & 3
    };
    assert_eq!([0, 39].map(mode), [3, 0]);
}

#[test]
fn a_cgb_takes_a_cycle_longer_to_see_a_new_lyc() {
    let is_requested = |model, dot| {
        let armed = lcd_off().set(LYC, 2).set(STAT, 0x40).set(IF, 0);
        armed.until(0x91, 2, dot, 5).set(LYC, 99).raw(&KEEP_STAT_REQUEST).a(model) != 0
    };
    assert_eq!([0, 4].map(|dot| is_requested(Dmg, dot)), [false, true]);
    assert!(is_requested(Cgb, 0));
}

#[test]
fn hblank_hides_the_vblank_condition_and_a_match_does_not() {
    let is_requested = |selects| {
        let armed = lcd_off().set(LYC, 143).set(STAT, selects).restart_lcd(0x91).delay(4000);
        let last_line = armed.get(LY).raw(&[0xFE, 143, 0x20, 0xFA]).nops(70);
        last_line.set(IF, 0).nops(60).raw(&KEEP_STAT_REQUEST).a(Dmg) != 0
    };
    assert_eq!([0x10, 0x18, 0x50].map(is_requested), [true, false, true]);
}

#[test]
fn a_double_speed_read_sees_mode_0_a_dot_late() {
    let mode = |scroll| {
        let started = code().switch_speed().set(SCX, scroll).restart_lcd(0x91);
        started.nops((456 + 254 - 4) / 2 - 3).get(STAT).a(Cgb) & 3
    };
    assert_eq!([0, 1].map(mode), [0, 3]);
}

#[test]
fn slowing_down_puts_the_ppu_on_an_odd_dot_and_a_snapshot_keeps_it() {
    let machine = code().switch_speed().switch_speed().after(Cgb, 6);
    let restored = Machine::from_snapshot(machine.rom().clone(), &machine.snapshot()).unwrap();
    assert_eq!(restored.view().ppu_dot() % 2, 1);
}

#[test]
fn an_hblank_block_that_is_due_survives_a_cancel_and_the_lcd_going_off_makes_one() {
    let moved = |program: Code| {
        let mut machine = program.machine(Cgb);
        finish(&mut machine);
        machine.peek(at(0, 0x9000)) == 7
    };
    let set = lcd_off().store(0xC000, 7).set(0x51, 0xC0).set(0x53, 0x10);
    let started = set.until(0x91, 1, 100, 5).set(HDMA5, 0x81);
    let cancelled = |dot: usize| moved(started.clone().nops((dot - 100) / 4 - 5).set(HDMA5, 0));
    assert_eq!([252, 256].map(cancelled), [false, true]);
    assert!(moved(started.set(LCDC, 0)));
}

#[test]
fn a_dmgs_window_in_the_last_column_fills_the_next_line() {
    let tiles = (0..20).fold(lcd_off().tile(1, 3).store(0x8014, 0xFF), |code, column| {
        code.store(0x9C00 + column, 1)
    });
    let setup = tiles.set(WY, 0).set(WX, 166);
    let machine = setup.clone().set(LCDC, 0xF1).after(Dmg, 2);
    assert_eq!(shades(&machine, 0, 4), "3333", "carried over from the frame before");
    let machine = setup.clone().set(WY, 4).set(LCDC, 0xF1).after(Dmg, 2);
    assert_eq!([4, 5].map(|line| shades(&machine, line, 4)), ["0000", "1111"]);
    assert_eq!(hblank(&setup, 0xF1), 256);
}

#[test]
fn the_window_needs_wy_for_a_whole_comparison() {
    let mode = |dot: usize| {
        let moved = lcd_off().set(WY, 2).set(WX, 7).until(0xB1, 2, dot, 5).set(WY, 99);
        moved.nops((256 - dot) / 4 - 3).get(STAT).a(Dmg) & 3
    };
    assert_eq!([0, 4].map(mode), [0, 3]);
}

#[test]
fn a_dmgs_ppu_stands_still_in_stop() {
    let program = code().set(P1, 0x10).until(0x91, 20, 100, 5).set(IF, 0).raw(&STOP);
    let stopped = program.get(IF).raw(&[0x47]).get(LY).after(Dmg, 3);
    let mut machine = Machine::from_snapshot(stopped.rom().clone(), &stopped.snapshot()).unwrap();
    assert_eq!(machine.peek_mapped(0xFF44), 20);
    machine.set_buttons("a".parse::<Buttons>().unwrap());
    let end = finish(&mut machine).registers;
    assert_eq!((end.a, end.b & 3), (20, 0));
}
