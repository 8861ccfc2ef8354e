//! What of a game has run.

use std::{collections::BTreeSet, ops::ControlFlow};

use framestep_api::v1;
use framestep_gameboy::{Footprints, Machine, Use};
use framestep_monitor::{Level, MachineMemory, Monitor, MonitorConfig, Observations};
use framestep_session::{Action, Game};

use crate::{DebugError, Debugger, Result, outline::outline, stretch::Watcher};

/// An empty set that tells a GB Studio game's scripts from its other data.
pub fn footprints_for(game: &Game) -> Footprints {
    Footprints::new(&game.rom, game.symbols.script_engine())
}

pub fn coverage_to_wire(
    game: &Game,
    footprints: &Footprints,
    scenes: BTreeSet<String>,
) -> v1::Coverage {
    let scripts = game.symbols.scripts().filter(|&(_, at)| footprints.contains(Use::Script, at));
    v1::Coverage {
        rom_sha256: game.rom.info().sha256.to_string(),
        instructions: footprints.count(Use::Code),
        executed: footprints.bitmap(Use::Code).to_vec().into(),
        scenes: scenes.into_iter().collect(),
        scripts: scripts.map(|(name, _)| name.into()).collect(),
    }
}

impl Debugger {
    pub async fn measure_coverage(
        &self,
        request: &v1::MeasureCoverageRequest,
    ) -> Result<v1::MeasureCoverageResponse> {
        let monitor = Monitor::new(self.game.symbols.clone(), &MonitorConfig::default());
        let (first, last) = self.source.frames()?.into_inner();
        let range = request.frames.unwrap_or_default();
        let from = range.from_frame.unwrap_or(first);
        let to = range.to_frame.unwrap_or(last.min(from.saturating_add(self.max_frames)));
        let asked = self.frames(v1::FrameRange { from_frame: Some(from), to_frame: Some(to) })?;
        let mut surveyor = Surveyor {
            monitor: monitor.map_err(DebugError::invalid)?,
            footprints: footprints_for(&self.game),
            scenes: BTreeSet::new(),
            starts_crashed: request.starts_crashed,
            has_crashed: request.starts_crashed,
            from_frame: from,
        };
        let (_, played) = self.play(asked.clone(), &mut surveyor).await?;
        let from_power_on = played.from_power_on && played.from_frame == from;
        let outline = if request.with_outline { Some(outline(&self.game).await) } else { None };
        Ok(v1::MeasureCoverageResponse {
            coverage: Some(coverage_to_wire(&self.game, &surveyor.footprints, surveyor.scenes)),
            searched: Some(self.searched(asked, from_power_on)?),
            has_later_frames: to < last,
            ends_crashed: surveyor.has_crashed,
            outline,
        })
    }
}

struct Surveyor {
    monitor: Monitor,
    footprints: Footprints,
    scenes: BTreeSet<String>,
    starts_crashed: bool,
    has_crashed: bool,
    from_frame: u64,
}

impl Watcher for Surveyor {
    fn run_frame(&mut self, machine: &mut Machine, frame: u64) -> ControlFlow<()> {
        let counts = frame > self.from_frame && !self.has_crashed;
        let footprints = counts.then_some(&mut self.footprints);
        let mut seen = Observations::default();
        self.monitor.run_covered_frame(machine, frame, false, &mut [], &mut seen, footprints);
        let mut errors = seen.errors.iter().filter(|error| error.level == Level::Error);
        if errors.any(|error| error.kind.is_runaway()) {
            self.has_crashed = true;
            self.footprints.take_back();
        } else if counts {
            let scene = self.monitor.symbols().scene(&MachineMemory::of(machine));
            self.scenes.extend(scene.filter(|&scene| !self.scenes.contains(scene)).map(Into::into));
        }
        ControlFlow::Continue(())
    }

    fn changed(&mut self, machine: &Machine, frame: u64, action: &Action) {
        if matches!(action, Action::Reboot) {
            // A reboot before the first frame ends only a crash that this replay has seen.
            self.has_crashed = self.starts_crashed && frame < self.from_frame;
            self.monitor.rebase(machine);
        }
    }
}
