//! The public face of a console with a cartridge in it.

use std::{fmt, sync::Arc};

use framestep_types::{Buttons, DOTS_PER_FRAME, Location, Model, Region, Registers, Screen};

use crate::{
    Footprints, Lock, NoProbe, PokeError, Probe, Rom, SaveError, Snapshot, SnapshotError,
    SoundSink, StateDigests, View,
    board::Board,
    cpu::{Activity, Cpu},
    joypad::Joypad,
    probe::{RareHooks, TracingHooks},
};

/// No frame lasts longer, whatever the game does: one frame with the LCD off, then one with it on.
pub const MAX_FRAME_DOTS: u64 = 2 * DOTS_PER_FRAME;

/// How a machine starts.
#[derive(Debug, Clone, Copy)]
pub struct Boot<'a> {
    pub model: Model,
    /// A battery save, with or without padding and a clock footer.
    pub save: Option<&'a [u8]>,
    /// What the cartridge's clock reads, in place of the save's footer.
    pub clock_seconds: Option<u64>,
}

impl Boot<'_> {
    /// No save, and the clock at zero.
    pub const fn fresh(model: Model) -> Self {
        Self { model, save: None, clock_seconds: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("this cartridge has no clock")]
pub struct NoClock;

/// A console, paused between two frames.
pub struct Machine {
    rom: Arc<Rom>,
    board: Box<Board>,
    ram_seed: Option<u64>,
}

impl Machine {
    /// A machine at the cartridge's entry point.
    pub fn new(rom: Arc<Rom>, boot: Boot) -> Result<Self, SaveError> {
        Self::seeded(rom, boot, None)
    }

    /// The same. With a seed, WRAM and HRAM start arbitrary as on hardware, now and at each reboot.
    pub fn seeded(rom: Arc<Rom>, boot: Boot, ram_seed: Option<u64>) -> Result<Self, SaveError> {
        let mut board = Board::power_on(&rom, boot.model, 0);
        if let Some(seed) = ram_seed {
            board.seed_ram(seed);
        }
        if let Some(save) = boot.save {
            board.load_save(&rom, save)?;
        }
        if let Some(seconds) = boot.clock_seconds {
            board.set_clock(seconds)?;
        }
        Ok(Self { rom, board, ram_seed })
    }

    /// Checks every field, so the snapshot may come from anyone.
    pub fn from_snapshot(rom: Arc<Rom>, snapshot: &Snapshot) -> Result<Self, SnapshotError> {
        Ok(Self { board: snapshot.restore(&rom)?, rom, ram_seed: snapshot.ram_seed() })
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.board, &self.rom, self.ram_seed)
    }

    /// What fills RAM at power-on. Without one, it is zeros.
    pub fn ram_seed(&self) -> Option<u64> {
        self.ram_seed
    }

    pub fn rom(&self) -> &Arc<Rom> {
        &self.rom
    }

    pub fn model(&self) -> Model {
        if self.board.system.cgb { Model::Cgb } else { Model::Dmg }
    }

    pub fn buttons(&self) -> Buttons {
        self.board.joypad.held
    }

    pub fn set_buttons(&mut self, held: Buttons) {
        self.board.change_joypad(Joypad { held, ..self.board.joypad });
    }

    /// Runs to the next VBlank, or for 70,224 dots while the LCD is off. Without `draw` the
    /// screen is left as it was, and the game cannot tell.
    pub fn run_frame<P: Probe>(&mut self, draw: bool, probe: &mut P) {
        self.board.run_frame(&self.rom, draw, probe);
    }

    /// `run_frame` at the speed of no probe, telling only of the first `pad_read`, `lcd_off`,
    /// `serial`, `lock`, `breakpoint`, `debug_message`, `rst38` and `stray_fetch`. It is compiled in
    /// this crate, so it is fast in callers' debug builds too.
    #[inline(never)]
    pub fn run_frame_with_rare_hooks(&mut self, draw: bool, listener: &mut dyn Probe) {
        self.run_frame(draw, &mut RareHooks { listener, pad_was_read: false, inline: NoProbe });
    }

    /// The same, a little slower, adding to `footprints` what the frame used of the ROM.
    #[inline(never)]
    pub fn run_covered_frame(
        &mut self,
        draw: bool,
        listener: &mut dyn Probe,
        footprints: &mut Footprints,
    ) {
        let inline = crate::runs::Runs::new(footprints);
        self.run_frame(draw, &mut RareHooks { listener, pad_was_read: false, inline });
    }

    /// `run_frame` several times slower, telling of all but `vblank`, `lcd_on`, `vram_dma`, `jump`,
    /// `leave`, `begin_slice`, `rom_read`, `countdown` and the `examine` hooks. It too is compiled in this crate.
    #[inline(never)]
    pub fn run_traced_frame(&mut self, draw: bool, listener: &mut dyn Probe) {
        self.run_frame(draw, &mut TracingHooks { listener });
    }

    /// `run_frame` with no probe.
    pub fn run_plain_frame(&mut self, draw: bool) {
        self.run_frame_with_rare_hooks(draw, &mut NoProbe);
    }

    /// `run_plain_frame`, adding the frame's sound to `sink`.
    pub fn run_frame_with_sound(&mut self, draw: bool, sink: &mut SoundSink) {
        self.board.catch_up_apu();
        self.board.sound = Some(std::mem::take(sink));
        self.run_plain_frame(draw);
        self.board.catch_up_apu();
        *sink = self.board.sound.take().unwrap_or_default();
    }

    /// The last frame that was drawn.
    pub fn screen(&self) -> &Screen {
        &self.board.ppu.screen
    }

    /// The same, to keep without a copy.
    pub fn shared_screen(&self) -> Arc<Screen> {
        self.board.ppu.screen.clone()
    }

    pub fn locked(&self) -> Option<Lock> {
        let cpu = &self.board.cpu;
        (cpu.activity == Activity::Locked)
            .then(|| Lock { at: self.view().location(), opcode: cpu.undefined_opcode })
    }

    /// Dots since first power-on, 4,194,304 a second at either speed.
    pub fn cycles(&self) -> u64 {
        self.board.now
    }

    /// The same look at the machine that probes get.
    #[inline]
    pub fn view(&self) -> View<'_> {
        View::at_rest(&self.board, &self.rom)
    }

    pub fn state_digests(&self) -> StateDigests {
        self.view().state_digests()
    }

    pub fn registers(&self) -> Registers {
        self.board.cpu.registers()
    }

    pub fn interrupts_enabled(&self) -> bool {
        self.board.cpu.ime
    }

    /// In HALT or STOP. A CPU that this frame's VBlank woke is no longer halted.
    pub fn halted(&self) -> bool {
        matches!(self.board.cpu.activity, Activity::Halted | Activity::Stopped)
    }

    pub fn double_speed(&self) -> bool {
        self.board.system.double_speed
    }

    /// Whether the CGB's features are on: a CGB, and a cartridge that knows of it.
    pub fn colour_mode(&self) -> bool {
        self.board.system.colour
    }

    /// See [`View::peek`].
    pub fn peek(&self, at: Location) -> u8 {
        self.view().peek(at)
    }

    /// See [`View::peek_mapped`].
    pub fn peek_mapped(&self, address: u16) -> u8 {
        self.view().peek_mapped(address)
    }

    /// See [`View::bank_at`].
    pub fn bank_at(&self, address: u16) -> u16 {
        self.view().bank_at(address)
    }

    pub fn region_len(&self, region: Region) -> usize {
        self.view().region_len(region)
    }

    /// See [`View::read_region`].
    pub fn read_region(&self, region: Region, offset: usize, len: usize) -> Option<Vec<u8>> {
        self.view().read_region(region, offset, len)
    }

    /// Writes RAM directly, and I/O as the CPU would but in no time.
    pub fn poke(&mut self, at: Location, value: u8) -> Result<(), PokeError> {
        self.board.poke(&self.rom, at, value)
    }

    /// Sets the CPU running with these registers, and maps `rom_bank` if one is given.
    pub fn redirect(&mut self, registers: Registers, interrupts: bool, rom_bank: Option<u16>) {
        self.board.cpu = Cpu::new(registers);
        self.board.cpu.ime = interrupts;
        if let Some(bank) = rom_bank {
            self.board.cartridge.select_rom_bank(bank);
        }
    }

    /// The cartridge's RAM, then a 48-byte footer if it has a clock. `None` without a battery.
    pub fn battery_save(&self) -> Option<Vec<u8>> {
        self.battery_save_at(0)
    }

    /// The same for other emulators, which add the time since `unix_seconds` to the clock.
    pub fn battery_save_at(&self, unix_seconds: u64) -> Option<Vec<u8>> {
        self.board.battery_save(&self.rom, unix_seconds)
    }

    /// Lets time pass for the cartridge's clock alone. A clock that the game halted stays put.
    pub fn advance_clock(&mut self, seconds: u64) -> Result<(), NoClock> {
        let clock = self.board.cartridge.clock.as_mut().ok_or(NoClock)?;
        clock.catch_up(self.board.now);
        clock.advance(seconds);
        Ok(())
    }

    /// Switches off and on. Battery RAM, the clock, the held buttons and the cycle count go on.
    pub fn reboot(&mut self) {
        let fresh = Board::power_on(&self.rom, self.model(), self.board.now);
        let old = std::mem::replace(&mut self.board, fresh);
        if let Some(seed) = self.ram_seed {
            self.board.seed_ram(seed);
        }
        self.board.cartridge.clock = old.cartridge.clock;
        self.board.joypad.held = old.joypad.held;
        if self.rom.info().has_battery {
            self.board.cartridge_ram = old.cartridge_ram;
        }
    }
}

impl Clone for Machine {
    fn clone(&self) -> Self {
        Self { rom: self.rom.clone(), board: self.board.boxed_clone(), ram_seed: self.ram_seed }
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Machine({}, {:?}, dot {})", self.model(), self.rom, self.cycles())
    }
}
