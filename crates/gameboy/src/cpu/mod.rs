//! The SM83's registers and arithmetic. `interpreter` runs its instructions.

mod alu;

use framestep_types::Registers;

/// How long the CPU waits for the clock to settle after a speed switch, in machine cycles.
pub(crate) const SPEED_SWITCH_CYCLES: u64 = 0x8001;

// Registers by their number in an opcode.
pub(crate) const B: u8 = 0;
pub(crate) const C: u8 = 1;
pub(crate) const D: u8 = 2;
pub(crate) const E: u8 = 3;
pub(crate) const H: u8 = 4;
pub(crate) const L: u8 = 5;
/// The byte that HL points at.
pub(crate) const M: u8 = 6;
pub(crate) const A: u8 = 7;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Activity {
    #[default]
    Running,
    Halted,
    Stopped,
    SwitchingSpeed,
    Locked,
}

// The host stalls when it loads more than was just stored. The compiler widens the load of a small
// field whose offset is a multiple of four, and joins the loads of neighbours, so this order puts
// only quiet fields at such offsets.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Cpu {
    /// The registers are the odd ones.
    bytes: [u8; 16],
    pub undefined_opcode: u8,
    /// Z is set when this is zero.
    nonzero: u8,
    pub sp: u16,
    /// The next fetch fails to move PC.
    pub halt_bug: bool,
    /// H is bit 4 of this.
    pub half: u8,
    pub pc: u16,
    pub activity: Activity,
    pub subtract: bool,
    pub carry: bool,
    pub ime: bool,
    /// An EI takes effect after the next instruction.
    pub ime_due: bool,
    /// When a speed switch ends.
    pub resumes_at: u64,
}

impl Cpu {
    pub fn new(Registers { a, f, b, c, d, e, h, l, sp, pc }: Registers) -> Self {
        let mut cpu = Self { sp, pc, ..Self::default() };
        for (register, value) in [(A, a), (B, b), (C, c), (D, d), (E, e), (H, h), (L, l)] {
            cpu.set(register, value);
        }
        cpu.set_flags(f);
        cpu
    }

    /// Whether its clock runs, and with it the two kinds of DMA.
    #[inline]
    pub fn is_awake(&self) -> bool {
        matches!(self.activity, Activity::Running | Activity::Locked)
    }

    #[inline(always)]
    pub fn registers(&self) -> Registers {
        let get = |register| self.get(register);
        let (a, b, c, d, e, h, l) = (get(A), get(B), get(C), get(D), get(E), get(H), get(L));
        Registers { a, f: self.flags(), b, c, d, e, h, l, sp: self.sp, pc: self.pc }
    }

    #[inline(always)]
    fn slot(register: u8) -> usize {
        2 * usize::from(register & 7) + 1
    }

    #[inline(always)]
    pub fn get(&self, register: u8) -> u8 {
        self.bytes[Self::slot(register)]
    }

    #[inline(always)]
    pub fn set(&mut self, register: u8, value: u8) {
        self.bytes[Self::slot(register)] = value;
    }

    /// BC, DE or HL, named by its high half.
    #[inline(always)]
    pub fn pair(&self, high: u8) -> u16 {
        u16::from(self.get(high)) << 8 | u16::from(self.get(high + 1))
    }

    #[inline(always)]
    pub fn set_pair(&mut self, high: u8, value: u16) {
        self.set(high, (value >> 8) as u8);
        self.set(high + 1, value as u8);
    }

    #[inline(always)]
    pub fn zero(&self) -> bool {
        self.nonzero == 0
    }

    #[inline(always)]
    pub fn flags(&self) -> u8 {
        u8::from(self.zero()) << 7
            | u8::from(self.subtract) << 6
            | (self.half & 0x10) << 1
            | u8::from(self.carry) << 4
    }

    #[inline(always)]
    pub fn set_flags(&mut self, flags: u8) {
        self.put_flags(!flags & 0x80, flags & 0x40 != 0, flags >> 1, flags & 0x10 != 0);
    }

    #[inline(always)]
    fn put_flags(&mut self, nonzero: u8, subtract: bool, half: u8, carry: bool) {
        (self.nonzero, self.subtract, self.half, self.carry) = (nonzero, subtract, half, carry);
    }
}
