//! Watches the stack grow, and says what made it grow too far.

use std::collections::BTreeMap;

use framestep_gameboy::View;
use framestep_symbols::Symbols;
use framestep_types::{Location, Region};

use super::{
    finding::{Finding, What},
    suspects::Evidence,
};
use crate::{calls::Site, names::Names, tracker::Tracker};

/// A call that is open this many times over is a recursion.
const RECURSION: usize = 4;
const SHALLOW_BYTES: u16 = 16;
/// SP moves further than this only to another stack.
pub(super) const LARGEST_FRAME: u16 = 0x2000;

pub(super) struct Stack {
    /// The address above the stack's first byte.
    pub top: u16,
    /// The game set `top` by a number, and did not merely restore it.
    top_is_stated: bool,
    /// A table that is popped through, or a buffer that is filled by pushes, has no calls.
    pub has_had_call: bool,
    /// The instruction that last took SP above the top.
    overshoot: Option<Site>,
    /// The lowest address that has been looked up among the symbols.
    deepest: u16,
    /// For each address, the instruction that last took it for the stack.
    claims: Vec<Location>,
}

impl Stack {
    pub fn new(top: u16) -> Self {
        Self {
            top,
            top_is_stated: false,
            has_had_call: true,
            overshoot: None,
            deepest: top,
            claims: vec![Location::default(); 0x1_0000],
        }
    }

    pub fn switch(&mut self, top: u16, is_stated: bool) {
        self.top = top;
        self.top_is_stated = is_stated;
        self.has_had_call = false;
        self.overshoot = None;
        self.deepest = top;
    }

    /// The last instruction has moved SP up from `from` to `to`.
    #[inline]
    pub fn shrink(&mut self, tracker: &mut Tracker, from: u16, to: u16) {
        if self.top_is_stated
            && self.has_had_call
            && from <= self.top
            && (to > self.top || to < from)
        {
            self.overshoot = Some(tracker.site());
        }
    }

    /// Popping through a table is common. Pushing above the top, from `sp`, is a fault.
    #[inline]
    pub fn underflow(&mut self, tracker: &mut Tracker, sp: u16) -> Option<(Finding, Evidence)> {
        let cause = self.overshoot.take().filter(|_| sp.wrapping_sub(self.top) as i16 > 0)?;
        self.top_is_stated = false;
        let leaves_ram = matches!(self.top, 0xDFFF | 0xE000 | 0xFFFE..);
        let evidence = if leaves_ram { Evidence::Conclusive } else { Evidence::Strong };
        Some((
            Finding::new(What::StackUnderflow { top: self.top }, tracker.scene(), cause),
            evidence,
        ))
    }

    /// The instruction at `by` has moved SP down from `from` to `to`.
    #[inline]
    pub fn grow(&mut self, from: u16, to: u16, by: Location) {
        if to < from && from - to <= LARGEST_FRAME {
            self.claims[usize::from(to)..usize::from(from)].fill(by);
            self.top = self.top.max(from);
        }
    }

    /// A variable of the symbols that the stack has newly reached, now that it is down to `sp`.
    #[inline]
    pub fn reached_symbol(
        &mut self,
        view: &View,
        sp: u16,
        symbols: &Symbols,
    ) -> Option<(Location, Evidence)> {
        if sp >= self.deepest {
            return None;
        }
        let unseen = sp..std::mem::replace(&mut self.deepest, sp);
        unseen.rev().take(LARGEST_FRAME.into()).find_map(|address| {
            let at = view.mapped(address);
            let variable = symbols.variable_at(at)?;
            let end = usize::from(variable.start.address) + variable.size.unwrap_or(0);
            // A game may set its stack inside a variable of its own.
            let is_own =
                variable.name.to_ascii_lowercase().contains("stack") || end + 1 >= self.top.into();
            // GBDK's names for the parts of the memory map are no variables.
            if is_own || variable.size.is_none() && variable.name.starts_with('_') {
                return None;
            }
            match variable.size {
                Some(_) => Some((at, Evidence::Conclusive)),
                None => (variable.start.address == address).then_some((at, Evidence::Strong)),
            }
        })
    }

    /// Whether the stack has grown over `address`. A game may patch its first few bytes on purpose.
    #[inline]
    pub fn holds_deep(&self, sp: u16, address: u16) -> bool {
        self.has_had_call && (sp..self.top.saturating_sub(SHALLOW_BYTES)).contains(&address)
    }

    /// Whether a push that leaves SP at `sp` is lost. Pushing to VRAM is a way to fill it.
    #[inline]
    pub fn is_out_of_ram(&self, view: &View, sp: u16) -> bool {
        match sp {
            ..0x8000 | 0xFE9F..0xFF80 | 0xFFFE.. => true,
            0x9FFF..0xC000 => self.top > 0xC000 || view.region_len(Region::CartridgeRam) == 0,
            _ => false,
        }
    }

    pub fn overflow(
        &self,
        tracker: &mut Tracker,
        names: Names,
        sp: u16,
        into: Location,
        out_of_ram: bool,
    ) -> Finding {
        let scene = tracker.scene();
        let mut open = BTreeMap::<Location, (usize, usize)>::new();
        for (depth, call) in
            tracker.calls.calls().iter().enumerate().filter(|(_, call)| !call.is_interrupt)
        {
            let (times, innermost) = open.entry(call.site).or_default();
            *times += 1;
            *innermost = depth;
        }
        let mut claimed = BTreeMap::<Location, usize>::new();
        for &by in self.claims.get(usize::from(sp)..usize::from(self.top)).unwrap_or_default() {
            *claimed.entry(by).or_default() += 1;
        }
        claimed.remove(&Location::default());
        let recursion = open.into_iter().max_by_key(|&(_, (times, _))| times);
        let (cause, calls) = match recursion.filter(|&(_, (times, _))| times >= RECURSION) {
            Some((site, (times, depth))) => {
                (tracker.calls.site_under(depth, site, tracker.frame), times)
            }
            None => {
                let greediest = claimed.into_iter().max_by_key(|&(_, bytes)| bytes);
                (names.site_near(&scene.site, greediest.map_or(scene.site.at, |(by, _)| by)), 0)
            }
        };
        let what =
            What::StackOverflow { into, out_of_ram, bytes: self.top.wrapping_sub(sp), calls };
        Finding::new(what, scene, cause)
    }
}
