//! Reads the bytes at a label as instructions, and says whether that makes sense.

use std::{collections::BTreeSet, ops::Range};

use framestep_gameboy::{Flow, Instruction};
use framestep_symbols::Symbols;
use framestep_types::Location;

pub const BANK_BYTES: u32 = 0x4000;
/// Data is full of small numbers, so an address among the restart vectors shows nothing.
const FIRST_TELLING_ADDRESS: u16 = 0x40;

pub struct Reader<'a> {
    pub rom: &'a [u8],
    pub symbols: &'a Symbols,
}

/// What the CPU could reach from one place, without leaving a label's extent.
pub struct Walk {
    pub instructions: BTreeSet<u32>,
    /// The offsets that it calls, or at which it leaves the extent.
    pub exits: Vec<u32>,
    /// No path meets anything that a programmer or a compiler would not write.
    pub is_clean: bool,
    /// Something in it is most unlikely to be chance.
    has_proof: bool,
}

impl Walk {
    pub fn reads_as_code(&self) -> bool {
        self.is_clean && self.has_proof
    }

    pub fn absorb(&mut self, other: Self) {
        self.instructions.extend(other.instructions);
        self.exits.extend(other.exits);
    }
}

/// One instruction of a straight run.
struct Step {
    offset: u32,
    is_call: bool,
    target: Option<u32>,
    is_proof: bool,
}

impl Reader<'_> {
    pub fn is_banked(&self) -> bool {
        self.rom.len() > 2 * BANK_BYTES as usize
    }

    pub fn walk(&self, start: u32, extent: &Range<u32>) -> Walk {
        let mut walk =
            Walk { instructions: BTreeSet::new(), exits: vec![], is_clean: true, has_proof: false };
        let mut pending = vec![start];
        while let Some(from) = pending.pop() {
            let mut steps = Vec::new();
            if self.run(from, extent, &walk.instructions, &mut steps).is_none() {
                // A call may never return, or be followed by its arguments.
                let last_call = steps.iter().rposition(|step| step.is_call);
                walk.is_clean &= last_call.is_some();
                steps.truncate(last_call.map_or(0, |index| index + 1));
            }
            for step in steps {
                walk.instructions.insert(step.offset);
                walk.has_proof |= step.is_proof;
                match step.target {
                    Some(target) if extent.contains(&target) => pending.push(target),
                    target => walk.exits.extend(target),
                }
            }
        }
        walk
    }

    /// Adds the steps up to a jump or a return that is always taken. `None` if they make no sense.
    fn run(
        &self,
        mut offset: u32,
        extent: &Range<u32>,
        seen: &BTreeSet<u32>,
        steps: &mut Vec<Step>,
    ) -> Option<()> {
        while !seen.contains(&offset) {
            let instruction = self.instruction_at(offset);
            let next = offset + u32::from(instruction.length());
            let overlaps = seen.range(offset..next).next().is_some()
                || seen.range(..offset).next_back().is_some_and(|&before| {
                    before + u32::from(self.instruction_at(before).length()) > offset
                });
            if next > extent.end || overlaps || self.is_senseless(offset, instruction) {
                return None;
            }
            let step = self.step(offset, instruction, extent)?;
            let is_call = step.is_call;
            steps.push(step);
            if !is_call && instruction.flow() != Flow::Next && !instruction.is_conditional() {
                break;
            }
            if next == extent.end {
                // Running on into the next label shows that to be code, unless a call came between.
                let runs_on = Step { offset, is_call: false, target: Some(next), is_proof: false };
                steps.extend(steps.iter().all(|step| !step.is_call).then_some(runs_on));
                break;
            }
            offset = next;
        }
        Some(())
    }

    fn step(&self, offset: u32, instruction: Instruction, extent: &Range<u32>) -> Option<Step> {
        let flow = instruction.flow();
        let mut step =
            Step { offset, is_call: matches!(flow, Flow::Call(_)), target: None, is_proof: false };
        match flow {
            Flow::Jump(address) | Flow::Call(address) => {
                let at = self.location(offset, address);
                let is_named = at.is_some_and(|at| self.symbols.label_at(at).is_some());
                step.target = at.filter(|at| at.address < 0x8000).map(Location::rom_offset);
                let stays = step.target.is_some_and(|target| extent.contains(&target));
                let is_relative = instruction.length() == 2;
                if !is_named && !stays && (is_relative || (0x8000..0xC000).contains(&address)) {
                    return None;
                }
                step.is_proof =
                    is_named && instruction.length() == 3 && address >= FIRST_TELLING_ADDRESS;
            }
            // `ret`, as the very last byte before the next label.
            Flow::Return => {
                step.is_proof = instruction.opcode() == 0xC9 && offset + 1 == extent.end
            }
            // `ld [wScore], a` and `ld a, [wScore]`.
            _ if matches!(instruction.opcode(), 0xEA | 0xFA) => {
                let address = instruction.named_address().filter(|&address| address >= 0x8000);
                let at = address.and_then(|address| self.location(offset, address));
                step.is_proof = at.is_some_and(|at| self.symbols.label_at(at).is_some());
            }
            _ => {}
        }
        Some(step)
    }

    /// An undefined opcode, `rst $38`, a run of `nop`, or a load of a register into itself other
    /// than the debuggers' `ld b, b` and `ld d, d`.
    fn is_senseless(&self, offset: u32, instruction: Instruction) -> bool {
        match instruction.opcode() {
            0x00 => self.rom[offset as usize..].starts_with(&[0; 4]),
            0x10 => instruction.bytes[1] != 0,
            0x49 | 0x5B | 0x64 | 0x6D | 0x7F | 0xFF => true,
            _ => instruction.flow() == Flow::Lock,
        }
    }

    /// What the code at `offset` means by an address. Bank 0 may mean any switched bank.
    fn location(&self, offset: u32, address: u16) -> Option<Location> {
        let bank = match (address, offset / BANK_BYTES) {
            (0x4000..0x8000, 0) if self.is_banked() => return None,
            (0x4000..0x8000, bank) => bank.max(1) as u16,
            _ => 0,
        };
        Some(Location { bank, address })
    }

    fn instruction_at(&self, offset: u32) -> Instruction {
        let address = Location::in_rom(offset).address;
        let byte = |at: u16| self.rom.get(offset as usize + usize::from(at - address));
        Instruction::read(address, |at| byte(at).copied().unwrap_or(0xFF))
    }
}
