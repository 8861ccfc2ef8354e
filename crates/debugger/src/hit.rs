//! The machine at the Nth time that a place is reached or a condition becomes true.

use std::ops::ControlFlow;

use framestep_api::v1;
use framestep_gameboy::{Machine, View};
use framestep_monitor::MachineMemory;
use framestep_session::Action;
use framestep_symbols::{Variable, canonical};
use framestep_types::Location;

use crate::{
    DebugError, Debugger, Result,
    condition::Condition,
    debugger::BACKTRACE_FRAMES,
    names::{Names, read_variables, registers_to_wire},
    stretch::Watcher,
    tracker::Tracker,
};

struct Finder<'a> {
    tracker: Tracker,
    counter: Counter<'a>,
    from_frame: u64,
}

struct Counter<'a> {
    names: Names<'a>,
    request: &'a v1::FindHitRequest,
    place: Option<Location>,
    condition: Option<Condition>,
    changes_only_by_writes: bool,
    variables: Vec<Variable>,
    /// `None` until the condition is first judged: one that holds already has not become true.
    held: Option<bool>,
    hits: u64,
    hit: Option<v1::Hit>,
}

impl Counter<'_> {
    fn is_hit(&mut self, view: &View, wrote: bool) -> bool {
        let holds = |condition: &Condition| condition.holds(&MachineMemory::of_view(*view));
        if let Some(place) = self.place {
            return canonical(view.location()) == place
                && self.condition.as_ref().is_none_or(holds);
        }
        if self.changes_only_by_writes && !wrote {
            return false;
        }
        let now = self.condition.as_ref().is_some_and(holds);
        self.held.replace(now) == Some(false) && now
    }

    fn visit(&mut self, view: &View, tracker: &mut Tracker, wrote: bool) {
        if self.hit.is_some() || !self.is_hit(view, wrote) {
            return;
        }
        self.hits += 1;
        if self.hits < self.request.nth {
            return;
        }
        let scene = tracker.scene();
        self.hit = Some(v1::Hit {
            frame: tracker.frame,
            scanline: view.ppu_line().into(),
            at: Some(self.names.place(scene.site.at)),
            registers: Some(registers_to_wire(view)),
            variables: read_variables(&self.variables, &self.request.variables, view),
            backtrace: self.names.backtrace(&scene.site),
            instructions: scene.instructions.iter().map(|ran| self.names.executed(ran)).collect(),
        });
    }
}

impl Watcher for Finder<'_> {
    fn run_frame(&mut self, machine: &mut Machine, frame: u64) -> ControlFlow<()> {
        if frame < self.from_frame {
            self.tracker.calls.follow_frame(machine);
            return ControlFlow::Continue(());
        }
        let counter = &mut self.counter;
        self.tracker.trace_frame(machine, frame, &mut |view, tracker, wrote| {
            counter.visit(view, tracker, wrote)
        });
        if counter.hit.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn changed(&mut self, _: &Machine, _: u64, action: &Action) {
        if *action == Action::Reboot {
            self.tracker.calls.end_all();
        }
    }
}

impl Debugger {
    pub async fn find_hit(&self, request: &v1::FindHitRequest) -> Result<v1::FindHitResponse> {
        let names = self.names();
        let place = Some(request.place.trim()).filter(|place| !place.is_empty());
        let place = place.map(|place| names.code_location(place)).transpose()?;
        let condition = Condition::parse(&request.condition, names.symbols)?;
        if place.is_none() && condition.is_none() {
            return Err(DebugError::invalid("name a place, a condition, or both"));
        }
        let counter = Counter {
            names,
            request,
            place,
            changes_only_by_writes: condition
                .as_ref()
                .is_some_and(Condition::changes_only_by_writes),
            condition,
            variables: names.variables(&request.variables)?,
            held: None,
            hits: 0,
            hit: None,
        };
        let (from_frame, to_frame) = self.frames(request.frames.unwrap_or_default())?.into_inner();
        let mut finder = Finder { tracker: Tracker::default(), counter, from_frame };
        let frames = self.look_back(from_frame, BACKTRACE_FRAMES)?..=to_frame;
        let (_, played) = self.play(frames, &mut finder).await?;
        let Counter { hit, hits, .. } = finder.counter;
        let counted = from_frame..=hit.as_ref().map_or(to_frame, |hit| hit.frame);
        let searched = self.searched(counted, played.from_power_on)?;
        Ok(v1::FindHitResponse { hit, hits, searched: Some(searched) })
    }
}
