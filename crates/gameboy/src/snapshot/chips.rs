//! The stored state of the CPU and the small chips.

use framestep_types::{Registers, is_default};
use serde::{Deserialize, Serialize};

use super::error::{Checked, require};
use crate::{
    board::{Board, MAX_LEAD_DOTS, NEVER, OAM_BYTES, OamDma, Timed, Transfer, VramDma},
    cpu::{self, SPEED_SWITCH_CYCLES},
    ppu::OamTaken,
    serial,
    timer::{self, Overflow},
};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Cpu {
    registers: Registers,
    ime: bool,
    ime_due: bool,
    halt_bug: bool,
    activity: Activity,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Activity {
    Running,
    Halted,
    Stopped,
    SwitchingSpeed { cycles_left: u32 },
    Locked { opcode: u8 },
}

impl Cpu {
    pub fn of(board: &Board) -> Self {
        let cpu = &board.cpu;
        let activity = match cpu.activity {
            cpu::Activity::Running => Activity::Running,
            cpu::Activity::Halted => Activity::Halted,
            cpu::Activity::Stopped => Activity::Stopped,
            cpu::Activity::SwitchingSpeed => {
                Activity::SwitchingSpeed { cycles_left: board.cycles_until(cpu.resumes_at) as u32 }
            }
            cpu::Activity::Locked => Activity::Locked { opcode: cpu.undefined_opcode },
        };
        let cpu::Cpu { ime, ime_due, halt_bug, .. } = *cpu;
        Self { registers: cpu.registers(), ime, ime_due, halt_bug, activity }
    }

    pub fn restore(&self, board: &mut Board) -> Checked {
        require(self.registers.f & 0x0F == 0, "F register")?;
        let mut cpu = cpu::Cpu::new(self.registers);
        (cpu.ime, cpu.ime_due, cpu.halt_bug) = (self.ime, self.ime_due, self.halt_bug);
        cpu.activity = match self.activity {
            Activity::Running => cpu::Activity::Running,
            Activity::Halted => cpu::Activity::Halted,
            Activity::Stopped => cpu::Activity::Stopped,
            Activity::SwitchingSpeed { cycles_left } => {
                require(u64::from(cycles_left) <= SPEED_SWITCH_CYCLES, "speed switch")?;
                cpu.resumes_at = board.now + board.dots(cycles_left.into());
                cpu::Activity::SwitchingSpeed
            }
            Activity::Locked { opcode } => {
                cpu.undefined_opcode = opcode;
                cpu::Activity::Locked
            }
        };
        board.cpu = cpu;
        Ok(())
    }
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct System {
    interrupt_flags: u8,
    joypad_select: u8,
    double_speed: bool,
    speed_switch_armed: bool,
    svbk: u8,
    rp: u8,
    ff72_to_ff75: [u8; 4],
}

impl System {
    pub fn of(board: &Board) -> Self {
        let system = &board.system;
        Self {
            interrupt_flags: system.interrupt_flags,
            joypad_select: board.joypad.select,
            double_speed: system.double_speed,
            speed_switch_armed: system.speed_switch_armed,
            svbk: system.wram_select,
            rp: system.infrared,
            ff72_to_ff75: system.scratch,
        }
    }

    pub fn restore(&self, board: &mut Board) -> Checked {
        let system = &mut board.system;
        require(self.interrupt_flags < 0x20, "IF register")?;
        require(self.joypad_select & !0x30 == 0, "joypad select")?;
        require(system.colour || !self.double_speed && !self.speed_switch_armed, "speed")?;
        require(self.svbk < if system.colour { 8 } else { 1 }, "WRAM bank")?;
        system.interrupt_flags = self.interrupt_flags;
        system.double_speed = self.double_speed;
        system.speed_switch_armed = self.speed_switch_armed;
        system.wram_select = self.svbk;
        system.infrared = self.rp;
        system.scratch = self.ff72_to_ff75;
        board.joypad.select = self.joypad_select;
        Ok(())
    }
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Timer {
    divider: u16,
    tima: u8,
    tma: u8,
    tac: u8,
    /// 1 in the cycle after an overflow, 2 in the cycle of the reload, else 0.
    overflow_stage: u8,
}

impl Timer {
    pub fn of(board: &Board) -> Self {
        let timer::Timer { divider, counter, modulo, control, overflow, .. } =
            board.timer_at(board.now).0;
        let overflow_stage = match overflow {
            Overflow::None => 0,
            Overflow::Pending => 1,
            Overflow::Reloading => 2,
        };
        Self { divider, tima: counter, tma: modulo, tac: control, overflow_stage }
    }

    pub fn restore(&self, board: &mut Board) -> Checked {
        require(
            self.divider.is_multiple_of(4) && self.tac < 8 && self.overflow_stage < 3,
            "timer",
        )?;
        let stages = [Overflow::None, Overflow::Pending, Overflow::Reloading];
        board.timer = timer::Timer {
            divider: self.divider,
            counter: self.tima,
            modulo: self.tma,
            control: self.tac,
            overflow: stages[usize::from(self.overflow_stage)],
            synced: board.now,
        };
        Ok(())
    }
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Serial {
    sb: u8,
    sc: u8,
    clock_edges_left: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    bits_received: u8,
    /// What the partner has sent already, in a time that this console has yet to reach.
    #[serde(default, skip_serializing_if = "is_default")]
    due: Vec<Timed>,
}

impl Serial {
    pub fn of(board: &Board) -> Self {
        let serial::Serial { data, control, edges_left, bits_received } = board.serial;
        let due = board.cable.iter().flat_map(|cable| &cable.due).copied().collect();
        Self { sb: data, sc: control, clock_edges_left: edges_left, bits_received, due }
    }

    pub fn restore(&self, board: &mut Board) -> Checked {
        let &Self { sb, sc, clock_edges_left, bits_received, ref due } = self;
        require(clock_edges_left <= 16 && bits_received < 8 && sc & 0x7C == 0, "serial transfer")?;
        let is_near = |(dot, _): &Timed| (board.now + 1..=board.now + MAX_LEAD_DOTS).contains(dot);
        let is_possible = due.len() as u64 <= MAX_LEAD_DOTS && due.is_sorted_by_key(|(dot, _)| dot);
        require(is_possible && due.iter().all(is_near), "link cable signal")?;
        board.serial =
            serial::Serial { data: sb, control: sc, edges_left: clock_edges_left, bits_received };
        if !due.is_empty() {
            board.expect(due.iter().copied());
        }
        Ok(())
    }
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Dma {
    oam_register: u8,
    oam_starts_in_cycles: Option<u8>,
    oam_transfer: Option<OamTransfer>,
    vram_source: u16,
    vram_destination: u16,
    vram_length: u8,
    vram_on_hblank: bool,
    vram_blocks_due: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    vram_slept_in_hblank: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct OamTransfer {
    page: u8,
    bytes_moved: u8,
    scan_latch: [u8; 2],
    #[serde(default, skip_serializing_if = "is_default")]
    paused: bool,
}

impl Dma {
    pub fn of(board: &Board) -> Self {
        let (oam, vram) = (&board.oam_dma, &board.vram_dma);
        Self {
            oam_register: oam.register,
            oam_starts_in_cycles: oam.starts_at.map(|time| board.cycles_until(time) as u8),
            oam_transfer: oam.transfer.zip(board.ppu.oam_taken).map(|(transfer, taken)| {
                OamTransfer {
                    page: transfer.page,
                    bytes_moved: transfer.copied,
                    scan_latch: taken.scan_latch,
                    paused: transfer.ends_at == NEVER,
                }
            }),
            vram_source: vram.source,
            vram_destination: vram.destination,
            vram_length: vram.length,
            vram_on_hblank: vram.on_hblank,
            vram_blocks_due: vram.blocks_due,
            vram_slept_in_hblank: vram.slept_in_hblank,
        }
    }

    pub fn restore(&self, board: &mut Board) -> Checked {
        let moved = self.oam_transfer.map_or(0, |transfer| transfer.bytes_moved);
        require(moved < OAM_BYTES && self.oam_starts_in_cycles <= Some(2), "OAM DMA")?;
        let paused = self.oam_transfer.is_some_and(|transfer| transfer.paused);
        require(!paused || !board.cpu.is_awake(), "OAM DMA")?;
        let aligned = (self.vram_source | self.vram_destination) & 0x0F == 0;
        let possible = board.system.colour || !self.vram_on_hblank && self.vram_blocks_due == 0;
        let in_range = self.vram_length < 0x80 && self.vram_blocks_due <= self.vram_length + 1;
        require(aligned && possible && in_range, "VRAM DMA")?;
        let after = |cycles: u8| board.now + board.dots(cycles.into());
        board.oam_dma = OamDma {
            register: self.oam_register,
            starts_at: self.oam_starts_in_cycles.map(after),
            transfer: self.oam_transfer.map(|OamTransfer { page, paused, .. }| Transfer {
                page,
                ends_at: if paused { NEVER } else { after(OAM_BYTES - moved) },
                copied: moved,
            }),
        };
        board.ppu.oam_taken = self.oam_transfer.map(|OamTransfer { scan_latch, .. }| OamTaken {
            since: board.now.wrapping_sub(board.dots(moved.into())),
            pace: board.dots(1),
            scan_latch,
        });
        board.vram_dma = VramDma {
            source: self.vram_source,
            destination: self.vram_destination,
            length: self.vram_length,
            on_hblank: self.vram_on_hblank,
            blocks_due: self.vram_blocks_due,
            slept_in_hblank: self.vram_slept_in_hblank,
        };
        Ok(())
    }
}
