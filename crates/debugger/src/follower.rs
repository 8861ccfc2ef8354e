//! The light probe: it follows calls, and passes on the writes to a few addresses.

use framestep_gameboy::{Machine, Probe, View, Write};
use framestep_types::Location;

use crate::calls::CallStack;

pub(crate) trait WriteListener {
    /// A write to the watched addresses, or to anything but plain WRAM and HRAM.
    fn write(&mut self, view: View, write: Write, calls: &mut CallStack);

    fn vram_dma(&mut self, view: View);

    /// Bytes were stored from outside the game.
    fn stored(&mut self, view: View, at: Location, length: usize);
}

struct Follower<'a> {
    calls: CallStack,
    first_address: u16,
    length: u16,
    listener: Option<&'a mut dyn WriteListener>,
    pad_read: bool,
}

impl CallStack {
    /// Runs a frame at nearly the bare core's speed, and gives whether it read the pad.
    pub fn follow_frame(&mut self, machine: &mut Machine) -> bool {
        self.follow(machine, 0, 0, None)
    }

    #[inline(never)]
    pub fn follow(
        &mut self,
        machine: &mut Machine,
        first_address: u16,
        length: u16,
        listener: Option<&mut dyn WriteListener>,
    ) -> bool {
        let calls = std::mem::take(self);
        let listener = listener.map(|listener| -> &mut dyn WriteListener { listener });
        let mut follower = Follower { calls, first_address, length, listener, pad_read: false };
        machine.run_frame(false, &mut follower);
        *self = follower.calls;
        follower.pad_read
    }
}

impl Follower<'_> {
    #[cold]
    #[inline(never)]
    fn pass_on(&mut self, view: View, write: Write) {
        if let Some(listener) = &mut self.listener {
            listener.write(view, write, &mut self.calls);
        }
    }
}

impl Probe for Follower<'_> {
    #[inline(always)]
    fn write(&mut self, view: &View, write: Write) {
        if !write.plain || write.address.wrapping_sub(self.first_address) < self.length {
            self.pass_on(*view, write);
        }
    }

    #[inline(always)]
    fn vram_dma(&mut self, view: &View, _: u16) {
        if let Some(listener) = &mut self.listener {
            listener.vram_dma(*view);
        }
    }

    fn stored(&mut self, view: &View, at: Location, length: usize) {
        if let Some(listener) = &mut self.listener {
            listener.stored(*view, at, length);
        }
    }

    #[inline(always)]
    fn pad_read(&mut self, _: &View) {
        self.pad_read = true;
    }

    #[inline(always)]
    fn interrupt(&mut self, view: &View, vector: u16) {
        self.calls.interrupt(view, vector);
    }

    #[inline(always)]
    fn computed_jump(&mut self, view: &View, _: u16) {
        self.calls.computed_jump(view);
    }

    #[inline(always)]
    fn push(&mut self, view: &View, sp: u16) -> bool {
        self.calls.push(view, sp);
        false
    }

    #[inline(always)]
    fn call(&mut self, view: &View, target: u16, sp: u16) {
        self.calls.call(view, target, sp);
    }

    #[inline(always)]
    fn ret(&mut self, view: &View, sp: u16) {
        self.calls.ret(view, sp);
    }
}
