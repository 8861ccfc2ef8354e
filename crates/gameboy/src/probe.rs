//! Hooks for whatever watches a machine. An empty hook compiles to nothing.

use framestep_types::{Location, Registers};

use crate::{board::Board, rom::Rom};

/// A memory write by the CPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Write {
    pub address: u16,
    pub value: u8,
    /// It went straight to WRAM or HRAM. This is a constant where the hook is inlined.
    pub plain: bool,
    /// The PPU or a DMA held VRAM or OAM, so the write was lost.
    pub blocked: bool,
    /// One of the two bytes that an interrupt pushes.
    pub by_interrupt: bool,
}

/// The undefined opcode that stopped the CPU for good.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lock {
    pub at: Location,
    pub opcode: u8,
}

/// Watches a running machine and cannot change it.
///
/// The hooks are inlined into the CPU. Keep the frequent ones (`instruction`, `write`, `push`,
/// `call`, `ret`, `jump`) small. `jump` and `push` may ask for a second call, outside the CPU's
/// loop, in which work costs the other instructions nothing.
#[allow(unused_variables)]
pub trait Probe {
    /// Without it, `instruction` may miss the rounds that `countdown` tells of.
    #[inline(always)]
    fn hears_instructions(&self) -> bool {
        true
    }

    /// With it, no hook hears of most rounds of a loop that waits for STAT or LY.
    #[doc(hidden)]
    #[inline(always)]
    fn skips_polls(&self) -> bool {
        false
    }

    /// The same for a loop that copies memory.
    #[doc(hidden)]
    #[inline(always)]
    fn skips_copies(&self) -> bool {
        false
    }

    /// A quick test that lets through every address at which `pauses` holds.
    #[doc(hidden)]
    #[inline(always)]
    fn may_pause(&self, pc: u16) -> bool {
        false
    }

    /// Whether the frame waits for its caller before the view's instruction.
    #[doc(hidden)]
    #[inline(always)]
    fn pauses(&self, view: &View) -> bool {
        false
    }

    /// A timed edit or a frozen value has stored `length` bytes from `at`.
    #[inline(always)]
    fn stored(&mut self, view: &View, at: Location, length: usize) {}

    /// Before each instruction. The view's PC is `pc`.
    #[inline(always)]
    fn instruction(&mut self, view: &View, pc: u16, opcode: u8) {}

    /// The CPU is about to run one instruction or more from the view's PC, with no interrupt between.
    #[inline(always)]
    fn begin_slice(&mut self, view: &View) {}

    /// It has run straight on up to the view's PC, and goes on at `target`: after any jump, call or
    /// return, and at the end of a slice.
    #[inline(always)]
    fn leave(&mut self, view: &View, target: u16) {}

    /// An instruction reads ROM as data, while no OAM DMA may hold the bus.
    #[inline(always)]
    fn rom_read(&mut self, view: &View, address: u16) {}

    /// After each write by the CPU.
    #[inline(always)]
    fn write(&mut self, view: &View, write: Write) {}

    /// A000-BFFF was read or written while the mapper had it disabled.
    #[inline(always)]
    fn disabled_cartridge_ram(&mut self, view: &View, address: u16, is_write: bool) {}

    /// An interrupt has pushed PC, so SP is two lower than it was, and jumps to `vector`.
    #[inline(always)]
    fn interrupt(&mut self, view: &View, vector: u16) {}

    /// A HALT or STOP. Each is followed by one `wake`, at once if an interrupt was pending.
    #[inline(always)]
    fn halt(&mut self, view: &View) {}

    /// When VBlank wakes the CPU, this comes after `vblank`, in the same frame.
    #[inline(always)]
    fn wake(&mut self, view: &View) {}

    /// FF00 was read.
    #[inline(always)]
    fn pad_read(&mut self, view: &View) {}

    /// VBlank has begun, which ends the frame in the usual framing. Never with the LCD off.
    #[inline(always)]
    fn vblank(&mut self, view: &View) {}

    #[inline(always)]
    fn lcd_off(&mut self, view: &View, in_vblank: bool) {}

    #[inline(always)]
    fn lcd_on(&mut self, view: &View) {}

    /// A write changed the mapped ROM. `bank` is now at 4000.
    #[inline(always)]
    fn bank_switch(&mut self, view: &View, bank: u16) {}

    /// HDMA or GDMA moved `bytes` to VRAM.
    #[inline(always)]
    fn vram_dma(&mut self, view: &View, bytes: u16) {}

    /// The game began to send `byte` on its own clock, with no other console to hear it.
    #[inline(always)]
    fn serial(&mut self, view: &View, byte: u8) {}

    /// The cartridge's motor was switched on or off.
    #[inline(always)]
    fn rumble(&mut self, view: &View, on: bool) {}

    /// An undefined opcode has locked the CPU.
    #[inline(always)]
    fn lock(&mut self, view: &View, lock: Lock) {}

    /// `ld b,b` at `pc`.
    #[inline(always)]
    fn breakpoint(&mut self, view: &View, pc: u16) {}

    /// `ld d,d` at `pc`.
    #[inline(always)]
    fn debug_message(&mut self, view: &View, pc: u16) {}

    /// A `jr` or `jp` at `from` is taken. True asks for `examine_jump`.
    #[inline(always)]
    fn jump(&mut self, view: &View, from: u16, to: u16) -> bool {
        false
    }

    /// `jp hl` is about to jump to `target`.
    #[inline(always)]
    fn computed_jump(&mut self, view: &View, target: u16) {}

    /// At the end of the jump.
    #[inline(always)]
    fn examine_jump(&mut self, view: &View) {}

    /// Stands for the `jump`s of `rounds` rounds of `dec a; jr nz`, whose jump is at `from`. They
    /// ended four machine cycles apart, the last of them one cycle ago.
    #[inline(always)]
    fn countdown(&mut self, view: &View, from: u16, rounds: u8) {}

    /// `rst $38` at `pc`, before it pushes.
    #[inline(always)]
    fn rst38(&mut self, view: &View, pc: u16) {}

    /// A `push`, `call`, `rst` or interrupt has pushed two bytes, leaving SP at `sp`. True asks for
    /// `examine_push`.
    #[inline(always)]
    fn push(&mut self, view: &View, sp: u16) -> bool {
        false
    }

    #[inline(always)]
    fn examine_push(&mut self, view: &View) {}

    /// A `call` or `rst` has pushed (see `push`) and jumps to `target`.
    #[inline(always)]
    fn call(&mut self, view: &View, target: u16, sp: u16) {}

    /// A `ret` or `reti` has popped its address, leaving SP at `sp`.
    #[inline(always)]
    fn ret(&mut self, view: &View, sp: u16) {}

    /// An opcode is fetched from VRAM, cartridge RAM, echo RAM, OAM, I/O or IE.
    #[inline(always)]
    fn stray_fetch(&mut self, view: &View, pc: u16) {}
}

/// Watches nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct NoProbe;

impl Probe for NoProbe {
    #[inline(always)]
    fn skips_copies(&self) -> bool {
        true
    }
}

/// Passes on the hooks that games seldom reach, so one compiled CPU serves every such listener.
/// `inline` gets the hooks that coverage needs.
pub(crate) struct RareHooks<'a, P> {
    pub listener: &'a mut dyn Probe,
    pub pad_was_read: bool,
    pub inline: P,
}

impl<'a> RareHooks<'a, NoProbe> {
    pub fn of(listener: &'a mut dyn Probe) -> Self {
        Self { listener, pad_was_read: false, inline: NoProbe }
    }
}

macro_rules! pass_on {
    ($to:ident: $($hook:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline(always)]
        fn $hook(&mut self, view: &View, $($argument: $type),*) {
            self.$to.$hook(view, $($argument),*);
        }
    )*};
}

impl<P: Probe> Probe for RareHooks<'_, P> {
    #[inline(always)]
    fn hears_instructions(&self) -> bool {
        false
    }

    #[inline(always)]
    fn skips_polls(&self) -> bool {
        true
    }

    #[inline(always)]
    fn skips_copies(&self) -> bool {
        self.inline.skips_copies()
    }

    pass_on! { inline:
        begin_slice();
        leave(target: u16);
        bank_switch(bank: u16);
        countdown(from: u16, rounds: u8);
        rom_read(address: u16);
    }

    #[inline(always)]
    fn pad_read(&mut self, view: &View) {
        if !std::mem::replace(&mut self.pad_was_read, true) {
            self.listener.pad_read(view);
        }
    }

    #[inline(always)]
    fn lock(&mut self, view: &View, lock: Lock) {
        self.inline.lock(view, lock);
        self.listener.lock(view, lock);
    }

    pass_on! { listener:
        lcd_off(in_vblank: bool);
        serial(byte: u8);
        rumble(on: bool);
        breakpoint(pc: u16);
        debug_message(pc: u16);
        rst38(pc: u16);
        stray_fetch(pc: u16);
    }
}

/// Passes on what a listener needs to follow every instruction. One compiled CPU serves them all.
pub(crate) struct TracingHooks<'a> {
    pub listener: &'a mut dyn Probe,
}

impl Probe for TracingHooks<'_> {
    pass_on! { listener:
        stored(at: Location, length: usize);
        instruction(pc: u16, opcode: u8);
        write(write: Write);
        disabled_cartridge_ram(address: u16, is_write: bool);
        interrupt(vector: u16);
        halt();
        wake();
        pad_read();
        lcd_off(in_vblank: bool);
        bank_switch(bank: u16);
        serial(byte: u8);
        rumble(on: bool);
        lock(lock: Lock);
        breakpoint(pc: u16);
        debug_message(pc: u16);
        computed_jump(target: u16);
        rst38(pc: u16);
        call(target: u16, sp: u16);
        ret(sp: u16);
        stray_fetch(pc: u16);
    }

    #[inline(always)]
    fn push(&mut self, view: &View, sp: u16) -> bool {
        self.listener.push(view, sp);
        false
    }
}

/// A read-only look at a machine, between frames or inside a hook.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) board: &'a Board,
    pub(crate) rom: &'a Rom,
    pub(crate) budget: i32,
    pub(crate) a: u8,
    pub(crate) hl: u16,
    pub(crate) pc: u16,
    pub(crate) instruction: u16,
}

impl<'a> View<'a> {
    /// A view while the CPU is not in a slice.
    #[inline]
    pub(crate) fn at_rest(board: &'a Board, rom: &'a Rom) -> Self {
        let ahead = board.schedule.slice_end.wrapping_sub(board.now) as i64;
        let budget = (ahead >> board.cycle_shift()) as i32;
        Self::parked(board, rom, budget, board.cpu.pc)
    }

    /// A view while all of the CPU's registers are in the board.
    #[inline]
    pub(crate) fn parked(board: &'a Board, rom: &'a Rom, budget: i32, instruction: u16) -> Self {
        let Registers { a, h, l, pc, .. } = board.cpu.registers();
        Self { board, rom, budget, a, hl: u16::from_be_bytes([h, l]), pc, instruction }
    }

    /// Inside an instruction, PC is past the bytes fetched so far.
    #[inline(always)]
    pub fn registers(&self) -> Registers {
        let [h, l] = self.hl.to_be_bytes();
        Registers { a: self.a, h, l, pc: self.pc, ..self.board.cpu.registers() }
    }

    #[inline]
    pub fn sp(&self) -> u16 {
        self.board.cpu.sp
    }

    /// The instruction that is running, or between instructions the next one.
    #[inline]
    pub fn location(&self) -> Location {
        self.mapped(self.instruction)
    }

    /// Dots since first power-on.
    #[inline]
    pub fn cycles(&self) -> u64 {
        self.board.time_at(self.budget)
    }

    #[inline]
    pub fn interrupts_enabled(&self) -> bool {
        self.board.cpu.ime
    }

    #[inline]
    pub fn double_speed(&self) -> bool {
        self.board.system.double_speed
    }

    #[inline]
    pub fn lcd_on(&self) -> bool {
        self.board.ppu.lcd_on()
    }

    /// The low two bits of STAT.
    pub fn ppu_mode(&self) -> u8 {
        self.peek_mapped(0xFF41) & 3
    }

    /// The line that the PPU is on, 0 to 153.
    pub fn ppu_line(&self) -> u8 {
        self.board.ppu.position(self.cycles()).0
    }

    /// The dot of that line, 0 to 455.
    pub fn ppu_dot(&self) -> u16 {
        self.board.ppu.position(self.cycles()).1
    }

    pub fn rom_bytes(&self) -> &'a [u8] {
        self.rom.bytes()
    }

    /// Where in VRAM the next block of an HDMA or GDMA goes.
    pub fn vram_dma_destination(&self) -> u16 {
        0x8000 | self.board.vram_dma.destination & 0x1FF0
    }

    /// The 40 objects, four bytes each.
    #[inline]
    pub fn oam(&self) -> &'a [u8] {
        &self.board.ppu.oam[..160]
    }
}
