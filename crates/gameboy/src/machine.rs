//! The public face of a console with a cartridge in it.

use std::{collections::VecDeque, fmt, sync::Arc};

use framestep_types::{Buttons, DOTS_PER_FRAME, Location, Model, Region, Registers, Screen, Tilt};

use crate::{
    Edit, EditError, Footprints, Framing, Hooks, Lock, NoProbe, PokeError, Portable, Probe, Rom,
    SaveError, Snapshot, SnapshotError, SoundSink, StateDigests, Store, View,
    board::{Board, NEVER},
    cpu::{Activity, Cpu},
    edit::Alterations,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("this cartridge has no tilt sensor; only an MBC7 has one")]
pub struct NoTiltSensor;

/// What decides the state at power-on, now and at each reboot.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Startup {
    /// With one, WRAM and HRAM start arbitrary, as on hardware. Without, they are zeros.
    pub ram_seed: Option<u64>,
    /// PyBoy's also starts the machine as that emulator's boot ROM leaves it.
    pub framing: Framing,
}

impl Startup {
    pub fn seeded(ram_seed: Option<u64>) -> Self {
        Self { ram_seed, ..Self::default() }
    }

    fn power_on(self, rom: &Rom, model: Model, now: u64) -> Box<Board> {
        let mut board = Board::power_on(rom, model, now);
        if self.framing == Framing::PyBoy {
            board.start_as_pyboy();
        }
        if let Some(seed) = self.ram_seed {
            board.seed_ram(seed);
        }
        board
    }
}

/// A console, paused between two frames. Only [`Machine::run_to_hook`] leaves one inside a frame.
pub struct Machine {
    rom: Arc<Rom>,
    board: Box<Board>,
    ram_seed: Option<u64>,
    alterations: Option<Arc<Alterations>>,
    /// The next frame's, each with its dot, in order.
    timed_edits: VecDeque<(u64, Edit)>,
}

/// The ROM that the CPU sees.
#[inline]
fn altered<'a>(rom: &'a Arc<Rom>, alterations: &'a Option<Arc<Alterations>>) -> &'a Rom {
    alterations.as_ref().and_then(|alterations| alterations.rom.as_ref()).unwrap_or(rom)
}

impl Machine {
    /// A machine at the cartridge's entry point.
    pub fn new(rom: Arc<Rom>, boot: Boot) -> Result<Self, SaveError> {
        Self::started(rom, boot, Startup::default())
    }

    pub fn started(rom: Arc<Rom>, boot: Boot, startup: Startup) -> Result<Self, SaveError> {
        let mut board = startup.power_on(&rom, boot.model, 0);
        if let Some(save) = boot.save {
            board.cartridge.load_save(&rom, save)?;
        }
        if let Some(seconds) = boot.clock_seconds {
            board.cartridge.set_clock(seconds)?;
        }
        Ok(Self::of(rom, board, startup.ram_seed))
    }

    fn of(rom: Arc<Rom>, board: Box<Board>, ram_seed: Option<u64>) -> Self {
        Self { rom, board, ram_seed, alterations: None, timed_edits: VecDeque::new() }
    }

    /// Checks every field, so the snapshot may come from anyone.
    pub fn from_snapshot(rom: Arc<Rom>, snapshot: &Snapshot) -> Result<Self, SnapshotError> {
        let board = snapshot.restore(&rom)?;
        let alterations = snapshot.alterations(&board, &rom)?.map(Arc::new);
        Ok(Self { alterations, ..Self::of(rom, board, snapshot.ram_seed()) })
    }

    /// A state that was saved inside the picture first runs to the end of that frame.
    pub fn from_portable(rom: Arc<Rom>, state: &Portable) -> Result<Self, SnapshotError> {
        let snapshot = Snapshot::of(&*state.restore(&rom)?, &rom, None, None);
        Self::from_snapshot(rom, &snapshot)
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.board, &self.rom, self.ram_seed, self.alterations.as_deref())
    }

    pub fn framing(&self) -> Framing {
        self.board.framing
    }

    /// What fills RAM at power-on. Without one, it is zeros.
    pub fn ram_seed(&self) -> Option<u64> {
        self.ram_seed
    }

    /// As it was given, whatever edits have changed in it.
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

    /// Holds the console so until the next tilt, through reboots too.
    pub fn set_tilt(&mut self, tilt: Tilt) -> Result<(), NoTiltSensor> {
        *self.board.cartridge.tilt_mut().ok_or(NoTiltSensor)? = tilt;
        Ok(())
    }

    /// Runs to where its [`Framing`] ends the frame, or for 70,224 dots while the LCD is off.
    /// Without `draw` the screen is left as it was, and the game cannot tell.
    pub fn run_frame<P: Probe>(&mut self, draw: bool, probe: &mut P) {
        if !self.is_in_frame() {
            self.board.begin_frame(draw);
        }
        while self.board.run_on(altered(&self.rom, &self.alterations), probe) {
            let now = self.board.now;
            while let Some((_, edit)) = self.timed_edits.pop_front_if(|(dot, _)| *dot <= now) {
                self.make(&edit);
                self.tell_of(edit.stores(), probe);
            }
            self.board.schedule.pause_at = self.timed_edits.front().map_or(NEVER, |(dot, _)| *dot);
        }
        self.finish_frame(probe);
    }

    /// `run_plain_frame`, except that it returns before each hooked instruction and says so. Any
    /// way to run a frame then goes on from there. Until it has ended, take no snapshot.
    #[inline(never)]
    pub fn run_to_hook(&mut self, draw: bool, mut hooks: &Hooks) -> bool {
        if !self.is_in_frame() {
            self.drop_timed_edits();
            self.board.begin_frame(draw);
        }
        let paused = self.board.run_on(altered(&self.rom, &self.alterations), &mut hooks);
        if !paused {
            self.finish_frame(&mut NoProbe);
        }
        paused
    }

    /// Plays undrawn to the first instruction from `dot` on, or to the frame's end, and says if it ended.
    pub(crate) fn run_to_dot_or_end(&mut self, dot: u64) -> bool {
        if !self.is_in_frame() {
            self.board.begin_frame(false);
        }
        self.board.schedule.pause_at = dot;
        let rom = altered(&self.rom, &self.alterations);
        let has_ended = !self.board.run_on(rom, &mut RareHooks::of(&mut NoProbe));
        if has_ended {
            self.finish_frame(&mut NoProbe);
        }
        has_ended
    }

    pub(crate) fn board_mut(&mut self) -> &mut Board {
        &mut self.board
    }

    pub fn is_in_frame(&self) -> bool {
        self.board.schedule.is_paused
    }

    #[inline]
    fn finish_frame(&mut self, probe: &mut dyn Probe) {
        self.drop_timed_edits();
        if let Some(alterations) = &self.alterations {
            alterations.hold_frozen(&mut self.board, &self.rom);
            self.tell_of(&alterations.frozen, probe);
        }
    }

    fn drop_timed_edits(&mut self) {
        self.timed_edits.clear();
        self.board.schedule.pause_at = NEVER;
    }

    fn tell_of(&self, stores: &[Store], probe: &mut dyn Probe) {
        let view = &self.view();
        stores.iter().for_each(|store| probe.stored(view, store.target(view), store.bytes.len()));
    }

    /// Makes a change now. One that is refused changes nothing.
    pub fn edit(&mut self, edit: &Edit) -> Result<(), EditError> {
        edit.check(&self.board, &self.rom)?;
        self.make(edit);
        if !self.is_in_frame() {
            self.board.rest(altered(&self.rom, &self.alterations));
        }
        Ok(())
    }

    /// Has the next frame make a change before its first instruction from `dot` on, which is what
    /// [`Self::cycles`] gave at a hook. Give a frame's edits in order.
    pub fn edit_at(&mut self, dot: u64, edit: Edit) -> Result<(), EditError> {
        edit.check(&self.board, &self.rom)?;
        self.timed_edits.push_back((dot, edit));
        self.board.schedule.pause_at = self.timed_edits[0].0;
        Ok(())
    }

    fn make(&mut self, edit: &Edit) {
        Arc::make_mut(self.alterations.get_or_insert_default()).make(
            edit,
            &mut self.board,
            &self.rom,
        );
    }

    /// The stores that are made again as each frame ends.
    pub fn frozen(&self) -> &[Store] {
        self.alterations.as_ref().map_or(&[], |alterations| &alterations.frozen)
    }

    /// `run_frame` at the speed of no probe, telling only of the first `pad_read`, `lcd_off`,
    /// `serial`, `rumble`, `lock`, `breakpoint`, `debug_message`, `rst38` and `stray_fetch`. It is compiled in
    /// this crate, so it is fast in callers' debug builds too.
    #[inline(never)]
    pub fn run_frame_with_rare_hooks(&mut self, draw: bool, listener: &mut dyn Probe) {
        self.run_frame(draw, &mut RareHooks::of(listener));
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
        sink.finish_samples();
    }

    /// The last frame that was drawn.
    pub fn screen(&self) -> &Screen {
        &self.board.ppu.screen
    }

    /// The same, to keep without a copy.
    pub fn shared_screen(&self) -> Arc<Screen> {
        self.board.ppu.screen.clone()
    }

    /// Takes the picture of a twin that drew the frame which this machine did not.
    pub fn show(&mut self, screen: Arc<Screen>) {
        self.board.ppu.screen = screen;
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
        View::at_rest(&self.board, altered(&self.rom, &self.alterations))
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
        self.board.poke(altered(&self.rom, &self.alterations), at, value)
    }

    /// Pokes each byte in turn. Those before one that is refused stay written.
    pub fn poke_bytes(&mut self, at: Location, bytes: &[u8]) -> Result<(), PokeError> {
        for (offset, &byte) in bytes.iter().enumerate() {
            let address = u16::try_from(usize::from(at.address) + offset)
                .map_err(|_| PokeError::NoMemory(at))?;
            self.poke(Location { address, ..at }, byte)?;
        }
        Ok(())
    }

    /// Sets the CPU running with these registers, and maps `rom_bank` if one is given.
    pub fn redirect(&mut self, registers: Registers, interrupts: bool, rom_bank: Option<u16>) {
        if !self.board.cpu.is_awake() {
            self.board.wake();
        }
        self.board.cpu = Cpu::new(registers);
        self.board.cpu.ime = interrupts;
        if let Some(bank) = rom_bank {
            self.board.cartridge.select_rom_bank(bank);
        }
    }

    /// The cartridge's RAM, then a footer if it has a clock. `None` without a battery.
    pub fn battery_save(&self) -> Option<Vec<u8>> {
        self.battery_save_at(0)
    }

    /// The same for other emulators, which add the time since `unix_seconds` to the clock.
    pub fn battery_save_at(&self, unix_seconds: u64) -> Option<Vec<u8>> {
        self.board.cartridge.battery_save(&self.rom, self.board.now, unix_seconds)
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
        let startup = Startup { ram_seed: self.ram_seed, framing: self.board.framing };
        let fresh = startup.power_on(&self.rom, self.model(), self.board.now);
        let old = std::mem::replace(&mut self.board, fresh);
        self.drop_timed_edits();
        self.board.joypad.held = old.joypad.held;
        self.board.cable = old.cable;
        self.board.schedule_cable();
        self.board.cartridge.inherit(old.cartridge, self.rom.info().has_battery);
    }
}

impl Clone for Machine {
    fn clone(&self) -> Self {
        Self {
            alterations: self.alterations.clone(),
            timed_edits: self.timed_edits.clone(),
            ..Self::of(self.rom.clone(), self.board.boxed_clone(), self.ram_seed)
        }
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Machine({}, {:?}, dot {})", self.model(), self.rom, self.cycles())
    }
}
