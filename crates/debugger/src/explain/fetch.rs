//! Faults that show in where an instruction comes from, and in how it is read.

use framestep_gameboy::View;
use framestep_monitor::ErrorKind;
use framestep_types::Location;

use super::{
    examiner::{Examiner, INTERRUPT_ENABLE},
    finding::{Finding, What},
    suspects::Evidence,
    wreck,
};
use crate::tracker::Executed;

const DI: u8 = 0xF3;
const HALT: u8 = 0x76;
const INTERRUPT_FLAGS: u16 = 0xFF0F;
const OAM_DMA: u16 = 0xFF46;

impl Examiner<'_> {
    /// Looks at where an instruction comes from. A misread one is not what memory holds.
    #[inline]
    pub fn check_fetch(&mut self, view: &View, executed: &Executed, is_misread: bool) {
        let pc = executed.at.address;
        let opcode = executed.instruction.opcode();
        if opcode == DI && (view.interrupts_enabled() || self.switches.di.is_none()) {
            self.switches.di = Some(self.tracker.site());
        } else if opcode == HALT && !view.interrupts_enabled() {
            self.halt_without_interrupts(view, executed);
        }
        self.nops = if opcode == 0 { self.nops + 1 } else { 0 };
        let was_in_data =
            std::mem::replace(&mut self.is_in_data, self.shadow.take_data_mark(executed.at));

        if let 0x8000..0xA000 | 0xFE00..0xFF80 | 0xFFFF = pc {
            self.crash(view, ErrorKind::StrayExecution);
        } else if is_misread {
            self.fetch_during_dma();
        } else if pc == 0x38 && self.rst38_is_trap || Some(pc) == self.crash_handler {
            self.crash(view, ErrorKind::CrashScreen);
        } else if self.is_in_data && !was_in_data {
            self.odd_instruction(view, Evidence::Strong);
        } else if self.nops == wreck::ODD_NOPS || wreck::is_odd(executed) {
            self.odd_instruction(view, Evidence::Odd);
        }
    }

    /// With an interrupt pending, the CPU reads the byte after such a HALT twice.
    #[cold]
    fn halt_without_interrupts(&mut self, view: &View, halt: &Executed) {
        let is_pending =
            view.peek_mapped(INTERRUPT_ENABLE) & view.peek_mapped(INTERRUPT_FLAGS) & 0x1F != 0;
        let next = view.instruction_at(halt.instruction.next());
        let leap = (halt.at, halt.at);
        if is_pending && next.length() > 1 && self.leaps.suspects.is_new(leap) {
            let scene = self.tracker.scene();
            let cause = self.switches.di.clone().unwrap_or_else(|| scene.site.clone());
            let depth = self.tracker.calls.calls().len();
            self.leaps.suspects.add(
                Finding::new(What::HaltBug, scene, cause),
                Evidence::Odd,
                leap,
                depth,
            );
        }
    }

    #[cold]
    fn fetch_during_dma(&mut self) {
        let start = self
            .shadow
            .last_write(Location { bank: 0, address: OAM_DMA })
            .and_then(|write| write.site);
        let at = self.tracker.last().at;
        if let Some(start) = start.filter(|start| {
            at.address >> 13 != 5 && self.leaps.suspects.is_new((start.at, start.at))
        }) {
            let leap = (start.at, start.at);
            let finding = Finding::new(What::FetchDuringDma, self.tracker.scene(), start);
            self.leaps.suspects.add(
                finding,
                Evidence::Strong,
                leap,
                self.tracker.calls.calls().len(),
            );
        }
    }
}
