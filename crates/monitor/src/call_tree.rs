//! The calls that a game has made, and the time spent in each.

use std::collections::BTreeMap;

use framestep_types::Location;

/// Calls nested deeper are counted in their caller.
const MAX_DEPTH: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Call {
    /// The call that made this one, and from where. An interrupt has neither.
    pub parent: Option<usize>,
    pub site: Option<Location>,
    pub entry: Location,
}

#[derive(Debug, Default)]
pub(crate) struct CallTree {
    pub calls: Vec<Call>,
    indexes: BTreeMap<Call, usize>,
    /// The calls in progress, each with SP as it began.
    open: Vec<(usize, u16)>,
    /// By call and instruction.
    pub dots: BTreeMap<(Option<usize>, Location), u64>,
    running: Option<(Option<usize>, Location)>,
    pub charged_dots: u64,
}

impl CallTree {
    pub fn enter(&mut self, site: Option<Location>, entry: Location, sp: u16) {
        self.unwind(sp.saturating_add(2));
        if self.open.len() < MAX_DEPTH {
            let call = Call { parent: site.and(self.innermost()), site, entry };
            let index = *self.indexes.entry(call).or_insert_with(|| {
                self.calls.push(call);
                self.calls.len() - 1
            });
            self.open.push((index, sp));
        }
    }

    pub fn instruction(&mut self, at: Location, sp: u16, busy_dots: u64) {
        self.charge(busy_dots);
        self.unwind(sp);
        self.running = Some((self.innermost(), at));
    }

    pub fn charge(&mut self, busy_dots: u64) {
        let dots = busy_dots.saturating_sub(self.charged_dots);
        self.charged_dots += dots;
        if let Some(running) = self.running.filter(|_| dots > 0) {
            *self.dots.entry(running).or_default() += dots;
        }
    }

    /// Going by SP, not by `ret`, follows code that pops its return address too.
    fn unwind(&mut self, sp: u16) {
        while self.open.pop_if(|(_, began)| *began < sp).is_some() {}
    }

    fn innermost(&self) -> Option<usize> {
        self.open.last().map(|&(index, _)| index)
    }
}
