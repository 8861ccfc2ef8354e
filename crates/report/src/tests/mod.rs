mod comparisons;
mod figures;
mod findings;
mod recordings;

use framestep_monitor::{
    CounterSample, ErrorKind, Event, EventKind, FrameEnd, FrameLoad, RuntimeError, Source,
};
use framestep_types::{DOTS_PER_FRAME, DOTS_PER_SECOND, Input, Location, Model};

use crate::*;

/// Runs of game frames, each a count and a time in ms. Those that overrun drop display frames.
fn playtest(runs: &[(usize, f64)]) -> Playtest {
    let display_frames = |ms: f64| {
        let dots = (ms / 1000.0 * DOTS_PER_SECOND as f64) as u64;
        let dropped =
            (0..dots / DOTS_PER_FRAME).map(|_| FrameLoad::new(FrameEnd::Dropped, DOTS_PER_FRAME));
        dropped.chain([FrameLoad::new(FrameEnd::Finished, dots % DOTS_PER_FRAME)])
    };
    let load = runs
        .iter()
        .flat_map(|&(count, ms)| (0..count).flat_map(move |_| display_frames(ms)))
        .collect();
    let run = Run {
        name: "test".into(),
        title: String::new(),
        rom: Default::default(),
        model: Model::Dmg,
        emulation_revision: 1,
        analysis_version: 1,
        lag_rule: "waiting".into(),
        sample_every: 30,
        branch: 0,
        first_frame: 0,
        interventions: 0,
    };
    let own_counters = vec!["bullets".into()];
    Playtest {
        run,
        load,
        samples: vec![],
        own_counters,
        events: vec![],
        inputs: vec![],
        errors: vec![],
        dropped_items: 0,
    }
}

/// Twenty healthy seconds.
fn steady() -> Playtest {
    playtest(&[(1200, 4.0)])
}

impl Playtest {
    fn marked(mut self, marks: &[(u64, &str)]) -> Self {
        self.events.extend(
            marks.iter().map(|&(frame, label)| {
                Event::of_kind(frame, Source::Message, EventKind::Mark, label)
            }),
        );
        self.events.sort_by_key(|event| event.frame);
        self
    }

    fn with_events(mut self, name: &str, frames: &[u64]) -> Self {
        self.events.extend(
            frames
                .iter()
                .map(|&frame| Event::named(frame, Source::Message, name, Default::default())),
        );
        self.marked(&[])
    }

    fn pressing(self, route: &str) -> Self {
        Self { inputs: Input::parse_list(route).unwrap(), ..self }
    }

    /// Samples of one counter on every frame; the others are zero.
    fn counting(mut self, name: &str, value: impl Fn(u64) -> i64) -> Self {
        let names = || CounterSample::BUILT_IN.into_iter().chain(["bullets"]);
        let sample = |frame| CounterSample {
            frame,
            values: names().map(|it| if it == name { value(frame) } else { 0 }).collect(),
        };
        self.samples = (1..=self.last_frame()).map(sample).collect();
        self
    }

    fn with_error(mut self, kind: ErrorKind) -> Self {
        let (location, symbol) = (Location { bank: 1, address: 0x4A20 }, Some("Boss".into()));
        self.errors.push(RuntimeError {
            level: kind.level(),
            kind,
            location,
            symbol,
            count: 1,
            first_frame: 9,
        });
        self
    }

    fn with_possible_hang(self) -> Self {
        let mut test = self.with_error(ErrorKind::Hang);
        test.errors.last_mut().unwrap().level = framestep_monitor::Level::Warning;
        test
    }

    fn report(self) -> Report {
        Report::of_playtest(self, &Options::default()).unwrap()
    }
}
