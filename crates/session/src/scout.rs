//! A copy of a session that plays ahead to see what is there.

use framestep_gameboy::{Footprints, Machine, NoTiltSensor, play_partner};
use framestep_monitor::{Evaluator, Monitor, MonitorConfig, Observations, PlaytestConfig};
use framestep_symbols::Expression;
use framestep_types::{Buttons, Console, Tilt};

use crate::Session;

/// It sees what a session would, but draws nothing unasked and keeps no digests or journal. So it
/// never becomes a session again: what it finds is proved by playing the same buttons on one.
#[derive(Clone)]
pub struct Scout {
    machine: Machine,
    monitor: Monitor,
    conditions: Vec<Evaluator>,
    frame: u64,
    /// A linked console's partner, and which console the scout itself is.
    link: Option<(Box<Machine>, Console)>,
}

impl Session {
    /// A scout that judges `conditions` from here on. It has no watches and no task.
    pub fn scout(&self, conditions: &[Expression]) -> Scout {
        let begin = |condition: &Expression| Evaluator::begin(condition.clone(), &self.machine);
        let mut scout = Scout {
            machine: self.machine.clone(),
            monitor: self.monitor.clone(),
            conditions: conditions.iter().map(begin).collect(),
            frame: self.frame,
            link: self.partner().map(|it| (Box::new(it.machine.clone()), self.console())),
        };
        scout.set_playtest(false);
        scout
    }
}

impl Scout {
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    pub fn frame(&self) -> u64 {
        self.frame
    }

    pub fn conditions(&self) -> &[Evaluator] {
        &self.conditions
    }

    /// Whether to time frames and see every runtime error, as a recording does.
    pub fn set_playtest(&mut self, on: bool) {
        let playtest = on.then(PlaytestConfig::default);
        let config = MonitorConfig { watches: Vec::new(), playtest };
        let state = self.monitor.state();
        self.monitor = Monitor::new(self.monitor.symbols().clone(), &config)
            .expect("the default playtest names nothing");
        self.monitor.set_state(state).expect("a monitor's own state is within its bounds");
    }

    pub fn tilt(&mut self, tilt: Tilt) -> Result<(), NoTiltSensor> {
        self.machine.set_tilt(tilt)
    }

    pub fn partner_mut(&mut self) -> Option<&mut Machine> {
        self.link.as_mut().map(|(partner, _)| &mut **partner)
    }

    /// Plays one frame undrawn, with its own buttons and those of any partner.
    pub fn play_with_partner(&mut self, held: [Buttons; 2]) {
        let Self { machine, monitor, conditions, frame, link: Some((partner, console)) } = self
        else {
            return drop(self.play(held[0], false, None));
        };
        *frame += 1;
        for _ in 0..play_partner(*console, [machine, partner], held).expect("a session's pair") {
            monitor.run_covered_frame(
                machine,
                *frame,
                false,
                conditions,
                &mut Observations::default(),
                None,
            );
        }
    }

    /// Plays one frame alone, and gives what was seen in it.
    pub fn play(
        &mut self,
        buttons: Buttons,
        draw: bool,
        footprints: Option<&mut Footprints>,
    ) -> Observations {
        let Self { machine, monitor, conditions, frame, .. } = self;
        let mut seen = Observations::default();
        *frame += 1;
        machine.set_buttons(buttons);
        monitor.run_covered_frame(machine, *frame, draw, conditions, &mut seen, footprints);
        seen
    }
}
