//! The calls in progress, from the calls, returns and pushes that were seen.
//!
//! Games pop return addresses, move them and jump through them, so a call is known by the stack
//! slot that holds its return address, and ends when the stack has passed that slot.

use std::sync::Arc;

use framestep_gameboy::View;
use framestep_types::Location;

/// All of WRAM holds no more. A CPU that loops on `rst $38` would go on to 32,768.
const MAX_DEPTH: usize = 4_096;
/// An interrupt further out than this many calls has long since become the game itself.
const DEEPEST_HANDLER: usize = 16;
/// A routine that reads data after its call returns at most this much further on.
const LONGEST_INLINE_DATA: u16 = 256;
/// A routine that has taken its return address off the stack is no longer than this.
const LONGEST_TRAMPOLINE: u16 = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Call {
    /// The `call` or `rst`, or the instruction that an interrupt came before.
    pub site: Location,
    pub target: Location,
    pub slot: u16,
    pub return_address: u16,
    pub is_interrupt: bool,
}

/// A call, and those that it was made under. Many sites share one.
struct Link {
    call: Call,
    outer: Option<Arc<Link>>,
}

#[derive(Clone, Default)]
pub(crate) struct CallStack {
    calls: Vec<Call>,
    /// The first `linked` of these stand for the first calls.
    links: Vec<Arc<Link>>,
    linked: usize,
    /// The innermost call's slot was given to something else, and it may yet push its address back.
    displaced: bool,
    /// Calls from before the stack was followed have ended if their slots are below this.
    unwound_to: u16,
}

/// An instruction at one time that it ran.
#[derive(Clone)]
pub(crate) struct Site {
    pub at: Location,
    pub frame: u64,
    calls: Option<Arc<Link>>,
    unwound_to: u16,
}

pub(crate) fn word_at(view: &View, address: u16) -> u16 {
    u16::from_le_bytes([view.peek_mapped(address), view.peek_mapped(address.wrapping_add(1))])
}

impl Call {
    fn may_return_to(self, address: u16) -> bool {
        !self.is_interrupt && address.wrapping_sub(self.return_address) < LONGEST_INLINE_DATA
    }
}

impl CallStack {
    /// Outermost first.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// The interrupt whose handler is running, as a bit of IE, or 0.
    pub fn interrupt_bit(&self) -> u8 {
        let handler = self.calls.iter().rev().take(DEEPEST_HANDLER).find(|call| call.is_interrupt);
        handler.map_or(0, |call| 1 << (call.target.address / 8 % 8))
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Call> {
        let call = self.calls.pop();
        self.linked = self.linked.min(self.calls.len());
        self.displaced = false;
        call
    }

    /// Ends the calls whose slots lie below `sp`, and gives the outermost of them.
    #[inline(always)]
    fn unwind(&mut self, sp: u16) -> Option<Call> {
        let mut ended = None;
        while self.calls.last().is_some_and(|call| call.slot < sp) {
            ended = self.pop();
        }
        if self.calls.is_empty() {
            self.unwound_to = self.unwound_to.max(sp);
        }
        ended
    }

    pub fn end_all(&mut self) {
        self.unwind(u16::MAX);
    }

    #[inline(always)]
    pub fn enter(&mut self, call: Call) {
        if self.calls.len() == MAX_DEPTH {
            self.pop();
        }
        self.calls.push(call);
    }

    #[inline(always)]
    pub fn call(&mut self, view: &View, target: u16, slot: u16) {
        if self.displaced {
            self.pop();
        }
        self.unwind(slot.saturating_add(1));
        let return_address = view.registers().pc;
        let target = view.mapped(target);
        self.enter(Call {
            site: view.location(),
            target,
            slot,
            return_address,
            is_interrupt: false,
        });
    }

    /// Ends no call: an interrupt can come while a return address is off the stack.
    #[inline(always)]
    pub fn interrupt(&mut self, view: &View, vector: u16) {
        if self.displaced {
            self.pop();
        }
        let (site, slot) = (view.location(), view.sp());
        self.enter(Call {
            site,
            target: Location { bank: 0, address: vector },
            slot,
            return_address: site.address,
            is_interrupt: true,
        });
    }

    /// Gives the call that a `ret` has returned from, if it took the address from that call's slot.
    #[inline(always)]
    pub fn ret(&mut self, view: &View, sp: u16) -> Option<Call> {
        let slot = sp.wrapping_sub(2);
        if self.calls.last().is_some_and(|call| call.slot == slot) && !self.displaced {
            return self.pop();
        }
        self.ret_from_elsewhere(*view, sp)
    }

    #[cold]
    fn ret_from_elsewhere(&mut self, view: View, sp: u16) -> Option<Call> {
        let slot = sp.wrapping_sub(2);
        let was_displaced = self.displaced;
        let ended = self.unwind(sp);
        let target = word_at(&view, slot);
        if ended.is_none() && self.calls.last().is_some_and(|call| call.return_address == target) {
            return self.pop();
        }
        ended.filter(|call| call.slot == slot && !was_displaced)
    }

    /// A `jp hl` returns, or goes on from a jump table, if the return address is off the stack.
    #[inline(always)]
    pub fn computed_jump(&mut self, view: &View) {
        self.unwind(view.sp());
    }

    #[inline(always)]
    pub fn push(&mut self, view: &View, sp: u16) {
        if self.displaced || self.calls.last().is_some_and(|call| call.slot <= sp) {
            self.push_over_slot(*view, sp);
        }
    }

    #[cold]
    fn push_over_slot(&mut self, view: View, sp: u16) {
        let at = view.location().address;
        let is_interrupt = view.registers().pc == at;
        if is_interrupt || view.peek_mapped(at) & 0xCF != 0xC5 {
            return;
        }
        let value = word_at(&view, sp);
        self.linked = self.linked.min(self.calls.len() - 1);
        let Some(call) = self.calls.last_mut() else { return };
        self.displaced = !call.may_return_to(value);
        if !self.displaced {
            (call.slot, call.return_address) = (sp, value);
        }
    }

    /// The instruction that `view` is at.
    pub fn site(&mut self, view: &View, frame: u64) -> Site {
        self.site_at(view.location(), view.sp(), frame)
    }

    pub fn site_at(&mut self, at: Location, sp: u16, frame: u64) -> Site {
        let is_over = |call: &Call, displaced: bool| {
            (displaced || call.slot < sp)
                && at.address.wrapping_sub(call.target.address) >= LONGEST_TRAMPOLINE
        };
        let mut depth = self.calls.len();
        while depth > 0
            && is_over(&self.calls[depth - 1], self.displaced && depth == self.calls.len())
        {
            depth -= 1;
        }
        self.site_under(depth, at, frame)
    }

    /// An instruction that runs under the first `depth` calls.
    pub fn site_under(&mut self, depth: usize, at: Location, frame: u64) -> Site {
        if self.linked < depth {
            self.links.truncate(self.linked);
            for &call in &self.calls[self.linked..depth] {
                let outer = self.links.last().cloned();
                self.links.push(Arc::new(Link { call, outer }));
            }
            self.linked = depth;
        }
        let calls = depth.checked_sub(1).map(|innermost| self.links[innermost].clone());
        Site { at, frame, calls, unwound_to: self.unwound_to }
    }
}

impl Site {
    /// A place whose calls are not known.
    pub fn bare(at: Location, frame: u64) -> Self {
        Self { at, frame, calls: None, unwound_to: u16::MAX }
    }

    /// Innermost first.
    pub fn calls(&self) -> impl Iterator<Item = Call> {
        std::iter::successors(self.calls.as_deref(), |link| link.outer.as_deref())
            .map(|link| link.call)
    }

    /// The call that led to it, unless an interrupt did.
    pub fn caller(&self) -> Option<Self> {
        let link = self.calls.as_ref().filter(|link| !link.call.is_interrupt)?;
        Some(Self { at: link.call.site, calls: link.outer.clone(), ..*self })
    }

    /// Itself, and then each caller.
    pub fn outwards(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::caller)
    }

    /// Another instruction of the same call.
    pub fn moved_to(&self, at: Location) -> Self {
        Self { at, ..self.clone() }
    }

    /// Adds the calls that were still open when its own stack began to be followed. `earlier` was
    /// followed up to that moment.
    pub fn extend_outwards(&mut self, earlier: &CallStack) {
        let open = earlier.calls.iter().filter(|call| call.slot >= self.unwound_to);
        let mut all: Vec<_> = open.copied().collect();
        if !all.is_empty() {
            let own = all.len();
            all.extend(self.calls());
            all[own..].reverse();
            let link = |outer, call| Some(Arc::new(Link { call, outer }));
            self.calls = all.into_iter().take(MAX_DEPTH).fold(None, link);
        }
        self.unwound_to = self.unwound_to.max(earlier.unwound_to);
    }
}
