//! The MBC6's flash chip, an MX29F008. Erasing and programming take no time.

pub(super) const BYTES: usize = 1 << 20;
const SECTOR: usize = 128 << 10;
const BLOCK: u8 = 128;
/// The writes that come before each byte of a command.
const UNLOCK: [(usize, u8); 2] = [(0x5555, 0xAA), (0x2AAA, 0x55)];
const ID: [u8; 2] = [0xC2, 0x81];

// Commands, which also name the mode that they lead to.
const READ: u8 = 0xF0;
const IDENTIFY: u8 = 0x90;
const READ_HIDDEN: u8 = 0x77;
const PROGRAM: u8 = 0xA0;
const PROGRAM_HIDDEN: u8 = 0xE0;
const ERASE: u8 = 0x80;
const SPECIAL: u8 = 0x60;

#[derive(Clone, Copy)]
pub(super) struct Flash {
    /// The mapper's pin that lets the first sector and the hidden bytes be changed.
    pub unguarded: bool,
    /// The chip's own lock on the first sector.
    pub protected: bool,
    /// Writes of the unlock sequence, or of the block being programmed, so far.
    pub step: u8,
    /// The first byte of a command that has two.
    pub prefix: u8,
    pub mode: u8,
    pub hidden: [u8; 256],
}

impl Flash {
    pub const NEW: Self = Self {
        unguarded: false,
        protected: false,
        step: 0,
        prefix: 0,
        mode: READ,
        hidden: [0xFF; _],
    };

    pub fn read(&self, memory: &[u8], offset: usize) -> u8 {
        match self.mode {
            READ => memory[offset],
            IDENTIFY => ID[offset % 2],
            READ_HIDDEN => self.hidden[offset % 256],
            _ => 0x80 | u8::from(self.protected) << 1,
        }
    }

    pub fn write(&mut self, memory: &mut [u8], offset: usize, value: u8) {
        let step = std::mem::take(&mut self.step);
        match self.mode {
            PROGRAM | PROGRAM_HIDDEN if step < BLOCK => {
                self.step = step + 1;
                // Programming can only clear bits.
                match self.mode {
                    PROGRAM if offset >= self.first_writable() => memory[offset] &= value,
                    PROGRAM_HIDDEN => self.hidden[offset % 256] &= value,
                    _ => {}
                }
            }
            _ if value == READ => (self.mode, self.prefix) = (READ, 0),
            // The write after a block commits it.
            PROGRAM | PROGRAM_HIDDEN => self.mode = SPECIAL,
            _ => match UNLOCK.get(usize::from(step)) {
                Some(&expected) if expected == (offset % 0x8000, value) => self.step = step + 1,
                Some(_) => self.prefix = 0,
                None => self.obey(memory, offset, value),
            },
        }
    }

    fn first_writable(&self) -> usize {
        if self.unguarded && !self.protected { 0 } else { SECTOR }
    }

    fn obey(&mut self, memory: &mut [u8], offset: usize, command: u8) {
        match (std::mem::take(&mut self.prefix), command) {
            (0, ERASE | SPECIAL | READ_HIDDEN) => return self.prefix = command,
            (0, IDENTIFY | PROGRAM) | (READ_HIDDEN, READ_HIDDEN) => {}
            (ERASE, 0x30) if offset < self.first_writable() => {}
            (ERASE, 0x30) => memory[offset - offset % SECTOR..][..SECTOR].fill(0xFF),
            (ERASE, 0x10) => memory[self.first_writable()..].fill(0xFF),
            (SPECIAL, _) if !self.unguarded => return,
            (SPECIAL, 0x04) => self.hidden.fill(0xFF),
            (SPECIAL, 0x20 | 0x40) => self.protected = command == 0x20,
            (SPECIAL, PROGRAM_HIDDEN) => {}
            _ => return,
        }
        self.mode = command;
    }
}
