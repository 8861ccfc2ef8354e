//! The registers at FF00 to FF7F, by the low byte of their address.

use super::{Board, Effect, FrameEnd, Framing, irq, pocket};
use crate::{joypad::Joypad, rom::Rom};

impl Board {
    #[inline(always)]
    pub fn read_io(&mut self, register: u8) -> u8 {
        if self.system.pocket {
            return self.read_pocket_io(register);
        }
        self.read_register(register)
    }

    #[cold]
    fn read_pocket_io(&mut self, register: u8) -> u8 {
        let (register, turn) = pocket::translate(register);
        turn(self.read_register(register))
    }

    /// A write by the CPU.
    #[inline(never)]
    pub(super) fn write_io(&mut self, rom: &Rom, mut register: u8, mut value: u8) -> Effect {
        if self.system.pocket {
            let turn;
            (register, turn) = pocket::translate(register);
            value = turn(value);
        }
        if register == 0x0F {
            // IF takes the value a dot late (Gambatte's `m2int_m0irq`).
            self.run_events_until(rom, self.now + 1);
        }
        let effect = self.write_register(register, value);
        if effect.switched_lcd() && self.framing == Framing::PyBoy {
            self.schedule.frame_end = Some(FrameEnd::LcdOff);
        }
        self.review_budget();
        effect
    }

    #[inline(always)]
    fn read_register(&mut self, register: u8) -> u8 {
        match register {
            0x44 => self.ppu.read_ly(self.now),
            0x41 => self.ppu.read_stat(self.now),
            0x00 => self.joypad.read(),
            _ => self.read_rare_register(register),
        }
    }

    #[inline(never)]
    fn read_rare_register(&mut self, register: u8) -> u8 {
        match register {
            0x69 | 0x6B if self.ppu.palettes_locked(self.now) => 0xFF,
            0x26 | 0x30..=0x3F | 0x76 | 0x77 => {
                self.catch_up_apu();
                self.peek_io(self.now, register)
            }
            _ => self.peek_io(self.now, register),
        }
    }

    /// What a register reads at `now`, without changing anything.
    pub fn peek_io(&self, now: u64, register: u8) -> u8 {
        let system = &self.system;
        match register {
            0x00 => self.joypad.read(),
            0x01 => self.serial.data,
            0x02 => self.serial.control | if system.colour { 0x7C } else { 0x7E },
            0x04 => (self.timer_at(now).0.divider >> 8) as u8,
            0x05 => self.timer_at(now).0.counter,
            0x06 => self.timer.modulo,
            0x07 => self.timer.control | 0xF8,
            0x0F => system.interrupt_flags | 0xE0,
            0x10..=0x25 => self.apu.read(register),
            0x26 | 0x30..=0x3F => self.apu.at(now).read(register),
            0x46 => self.oam_dma.register,
            0x40..=0x4B => self.ppu.peek_register(now, register),
            _ if !system.cgb => 0xFF,
            0x4F | 0x68 | 0x6A => self.ppu.peek_register(now, register),
            0x72 | 0x73 => system.scratch[usize::from(register - 0x72)],
            0x75 => system.scratch[3] | 0x8F,
            0x76 | 0x77 => self.apu.at(now).read(register),
            _ if !system.colour => 0xFF,
            0x4D => u8::from(system.double_speed) << 7 | 0x7E | u8::from(system.speed_switch_armed),
            0x55 => self.vram_dma.status(),
            0x56 => system.infrared | 0x3E,
            0x69 | 0x6B | 0x6C => self.ppu.peek_register(now, register),
            0x70 => system.wram_select | 0xF8,
            0x74 => system.scratch[2],
            _ => 0xFF,
        }
    }

    #[inline(always)]
    pub fn write_register(&mut self, register: u8, value: u8) -> Effect {
        let dma = &mut self.vram_dma;
        let wide = u16::from(value);
        match register {
            0x00 => self.change_joypad(Joypad { select: value & 0x30, ..self.joypad }),
            0x01 => self.serial.data = value,
            0x02 => return self.write_serial_control(value),
            0x04 => self.reset_divider(false),
            0x05..=0x07 => self.write_timer(register, value),
            0x0F => self.system.interrupt_flags = value & 0x1F,
            0x10..=0x3F => {
                self.catch_up_apu();
                self.apu.write(register, value);
            }
            0x46 => {
                self.start_oam_dma(value);
                return Effect::OamDmaStarted;
            }
            0x40..=0x4B => return self.write_video(register, value),
            _ if !self.system.cgb => {}
            0x68 | 0x6A => return self.write_video(register, value),
            0x72..=0x75 => self.system.scratch[usize::from(register - 0x72)] = value,
            _ if !self.system.colour => {}
            0x4D => self.system.speed_switch_armed = value & 1 != 0,
            0x4F => self.ppu.registers.vram_bank = value & 1,
            0x69 | 0x6B => self.ppu.write_palette(self.now, register, value),
            0x6C => return self.write_video(register, value),
            0x51 => dma.source = dma.source & 0x00F0 | wide << 8,
            0x52 => dma.source = dma.source & 0xFF00 | wide & 0xF0,
            0x53 => dma.destination = dma.destination & 0x00F0 | wide << 8,
            0x54 => dma.destination = dma.destination & 0xFF00 | wide & 0xF0,
            0x55 => {
                dma.write_control(value, self.ppu.has_time_for_block(self.now));
                self.schedule_video();
            }
            0x56 => self.system.infrared = value & 0xC1,
            0x70 => {
                self.system.wram_select = value & 7;
                self.map_wram();
            }
            _ => {}
        }
        Effect::None
    }

    pub fn change_joypad(&mut self, next: Joypad) {
        let fell = self.joypad.change_to(next);
        self.request_if(fell, irq::JOYPAD);
    }

    fn write_serial_control(&mut self, value: u8) -> Effect {
        self.catch_up_timer();
        let sent = self.serial.write_control(value & if self.system.colour { 0x83 } else { 0x81 });
        self.schedule_divider_users();
        if sent { Effect::SerialSent } else { Effect::None }
    }

    fn write_timer(&mut self, register: u8, value: u8) {
        self.catch_up_timer();
        match register {
            0x05 => self.timer.write_counter(value),
            0x06 => self.timer.write_modulo(value),
            _ => {
                let overflowed = self.timer.rewire(|timer| timer.control = value & 7);
                self.request_if(overflowed, irq::TIMER);
            }
        }
        self.schedule_divider_users();
    }

    fn write_video(&mut self, register: u8, value: u8) -> Effect {
        let effect = match (self.ppu.lcd_on(), value & 0x80 != 0) {
            _ if register != 0x40 => Effect::None,
            (false, true) => Effect::LcdOn,
            (true, false) if self.ppu.position(self.now).0 >= 144 => Effect::LcdOffInVblank,
            (true, false) => Effect::LcdOffWhileDrawing,
            _ => Effect::None,
        };
        // To a VRAM DMA, the LCD going off looks like the start of an HBlank.
        let goes_off = matches!(effect, Effect::LcdOffInVblank | Effect::LcdOffWhileDrawing);
        if goes_off && self.vram_dma.on_hblank && !self.ppu.in_hblank(self.now) {
            self.vram_dma.begin_hblank();
        }
        let requested = self.ppu.write_register(self.now, register, value);
        self.request_if(requested, irq::STAT);
        // The others can only move the end of a mode 3 that has begun.
        let switches = effect != Effect::None || matches!(register, 0x41 | 0x45);
        if switches || matches!(register, 0x40 | 0x43 | 0x4A | 0x4B) && self.ppu.has_pipeline() {
            self.schedule_video();
        }
        effect
    }
}
