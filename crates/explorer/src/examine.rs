//! From a sighting to a finding: play its route again, find the cause, and put it in words.

use std::sync::Arc;

use framestep_api::v1;
use framestep_debugger::{DEFAULT_MAX_FRAMES, Debugger, Source, Stretch, place_to_wire};
use framestep_monitor::{ErrorKind, MachineMemory, Profiler};
use framestep_session::{Action, pause};
use framestep_types::{Input, Location};

use crate::{
    look::{Confines, Eye, hash},
    misses::SLOWDOWN_FRAMES,
    plan::Brief,
    route::{self, Route},
    sighting::{Sighting, Sign},
    struggle::Struggle,
    walker::{Symptom, Walker},
};

/// Five minutes of play must get nowhere before a game is suspected of being stuck.
const STRUGGLE_FRAMES: u64 = 18_000;
const FIRST_STRUGGLE_FRAMES: u64 = 3_000;
/// A hang that is not proved shows within this many frames of the last read of the pad.
const STALL_FRAMES: u64 = 2_100;
const RUNAWAY_FRAMES: u64 = 30;

#[derive(Clone)]
pub(crate) struct Finding {
    pub sign: Sign,
    pub route: Route,
    pub discovery: v1::Discovery,
}

pub(crate) struct Examiner<'a> {
    pub brief: &'a Brief,
    /// All that it has played.
    pub frames: u64,
}

impl Examiner<'_> {
    /// Most games that seem stuck get away, which is quicker to see than to play their routes again.
    pub async fn look_into(
        &mut self,
        Sighting { sign, route, end, .. }: Sighting,
    ) -> Option<Finding> {
        let gets_away = match (&sign, end) {
            (Sign::Stuck(confines), Some(end)) => {
                !self.struggle(&end, confines.clone(), FIRST_STRUGGLE_FRAMES).await.is_soft_lock()
            }
            (_, Some(end)) => {
                self.struggle(&end, Confines::unbounded(), FIRST_STRUGGLE_FRAMES).await.was_heard
            }
            (_, None) => false,
        };
        if gets_away { None } else { self.examine(sign, route).await }
    }

    /// `None` if the sighting does not bear a closer look.
    pub async fn examine(&mut self, mut sign: Sign, mut route: Route) -> Option<Finding> {
        let (brief, mut inputs) = (self.brief, route.inputs());
        if let Sign::Symptom(Symptom::StackOutsideRam) = sign {
            // It may have begun before the trip that was timed.
            let mut walker = sign.walker(brief);
            sign.shows(brief, &mut walker, &inputs).await.then_some(())?;
            self.frames += walker.frames;
            inputs = Input::window(&inputs, 0, walker.frames);
            route = Route::default().then(&inputs);
        }
        let mut walker = sign.walker(brief);
        walker.follow(brief, &inputs, true).await;
        self.frames += walker.frames;
        let scene = brief.game.symbols.scene(&MachineMemory::of(walker.machine()));
        let scene = scene.unwrap_or_default();
        let about = |kind: &str, index: usize, sentence: String| {
            let condition = brief.conditions[index].text();
            v1::Discovery { condition: condition.into(), ..discovery(kind, condition, sentence) }
        };
        let mut found = match &mut sign {
            &mut Sign::Symptom(Symptom::Error(kind, at)) => self.error(&inputs, kind, at).await,
            Sign::Symptom(Symptom::StackOutsideRam) => {
                self.error(&inputs, ErrorKind::PushOutsideRam, walker.machine().view().location())
                    .await
            }
            &mut Sign::Symptom(Symptom::Stall(at)) => self.stall(&inputs, &walker, at).await?,
            Sign::Symptom(Symptom::Fail(text)) => {
                let said = format!("The game said @fail {}", walker.failure);
                discovery("fail", text, said.trim_end().into())
            }
            &mut Sign::Symptom(Symptom::Broken(index)) => {
                self.frames += RUNAWAY_FRAMES;
                if walker.runs_away(brief, RUNAWAY_FRAMES).await {
                    return None;
                }
                self.broken(&inputs, index).await
            }
            &mut Sign::Symptom(Symptom::Goal(index)) => {
                about("goal", index, format!("The goal {} is reached.", brief.conditions[index]))
            }
            Sign::Best(_) => {
                let (index, value) = (brief.maximize?, walker.score(brief)?);
                let sentence = format!("{} reaches {value}.", brief.conditions[index]);
                v1::Discovery { value, ..about("best", index, sentence) }
            }
            Sign::Stuck(confines) => self.soft_lock(&walker, confines, scene).await?,
            Sign::Slow(dropped) => {
                *dropped = Some(walker.dropped_frames()).filter(|&dropped| dropped > 0)?;
                self.slowdown(&inputs, *dropped).await?
            }
        };
        (found.route, found.frames) = (route::text(&inputs), route.frames());
        (found.picture, found.scene) = (walker.picture().into(), scene.into());
        Some(Finding { sign, route, discovery: found })
    }

    /// Gives the last frame too, as the debugger counts them.
    fn debugger(&mut self, inputs: &[Input]) -> (Debugger, u64) {
        let start = self.brief.start.machine().clone();
        let mut stretch =
            Stretch::new(self.brief.start.frame(), Arc::new(move || Ok(start.clone())));
        stretch.push(&Action::Step { inputs: inputs.into() });
        self.frames += Input::total_frames(inputs);
        let last = stretch.last_frame();
        let (game, source) = (self.brief.game.clone(), Source::Stretches(vec![stretch]));
        (Debugger { game, source, max_frames: DEFAULT_MAX_FRAMES, parallel: false }, last)
    }

    async fn error(&mut self, inputs: &[Input], kind: ErrorKind, at: Location) -> v1::Discovery {
        let (debugger, last) = self.debugger(inputs);
        let faults = debugger.faults_in(last..=last).await.unwrap_or_default();
        self.explained(faults, kind, at)
    }

    async fn stall(
        &mut self,
        inputs: &[Input],
        end: &Walker,
        at: Location,
    ) -> Option<v1::Discovery> {
        let struggle = self.struggle(end, Confines::unbounded(), STRUGGLE_FRAMES).await;
        if struggle.was_heard || struggle.has_crashed {
            return None;
        }
        let (debugger, last) = self.debugger(inputs);
        let from_frame = Some(last - STALL_FRAMES.min(end.frames));
        let frames = Some(v1::FrameRange { from_frame, to_frame: None });
        let request = v1::ExplainRequest { frames, omit_pictures: true, ..Default::default() };
        let faults = debugger.explain(&request).await.unwrap_or_default().faults;
        Some(self.explained(faults, ErrorKind::Hang, at))
    }

    fn explained(&self, faults: Vec<v1::Fault>, kind: ErrorKind, at: Location) -> v1::Discovery {
        let at = place_to_wire(&self.brief.game, at);
        let is_it = |fault: &v1::Fault| match kind {
            _ if kind.is_fatal() => ends_the_game(fault),
            ErrorKind::PushOutsideRam => {
                [&fault.runtime_error, &fault.kind].contains(&&kind.name().into())
            }
            _ => fault.kind == kind.name() && fault.at.as_ref() == Some(&at),
        };
        let fault = faults.into_iter().rfind(is_it);
        let cause = fault.as_ref().and_then(|fault| fault.cause.clone()).unwrap_or(at);
        let (kind, sentence) = match &fault {
            Some(fault) => (fault.kind.as_str(), fault.sentence.clone()),
            None => (kind.name(), format!("At {}, {}.", name(&cause), kind.explanation())),
        };
        let found = discovery(kind, &format!("{}:{}", cause.bank, cause.address), sentence);
        v1::Discovery { fault, cause: Some(cause), ..found }
    }

    async fn broken(&mut self, inputs: &[Input], index: usize) -> v1::Discovery {
        let condition = &self.brief.conditions[index];
        let mut writes = Vec::new();
        for variable in condition.variables() {
            let (debugger, last) = self.debugger(inputs);
            let request = v1::FindWritesRequest {
                variable: variable.clone(),
                max_writes: 1,
                changed: true,
                ..Default::default()
            };
            let found = debugger.find_writes(&request).await.unwrap_or_default().writes;
            writes.extend(found.into_iter().filter(|w| w.frame == last).map(|w| (variable, w)));
        }
        let mut sentence = format!("The invariant {condition} is broken.");
        for (variable, v1::MemoryWrite { from_json, to_json, at, .. }) in &writes {
            let by = at.as_ref().map_or(String::new(), |at| format!(", at {}", name(at)));
            sentence += &format!(" {variable} went from {from_json} to {to_json}{by}.");
        }
        // With several variables written in the frame, any might be the one at fault.
        let cause = writes.pop().filter(|_| writes.is_empty()).and_then(|(_, write)| write.at);
        let by = cause.as_ref().map(|at| format!(" by {}:{}", at.bank, at.address));
        let key = format!("{condition}{}", by.unwrap_or_default());
        v1::Discovery {
            cause,
            condition: condition.text().into(),
            ..discovery("invariant", &key, sentence)
        }
    }

    async fn soft_lock(
        &mut self,
        end: &Walker,
        confines: &mut Confines,
        scene: &str,
    ) -> Option<v1::Discovery> {
        let struggle = self.struggle(end, confines.clone(), STRUGGLE_FRAMES).await;
        *confines = Some(&struggle).filter(|it| it.is_soft_lock())?.confines.clone();
        let sentence = format!(
            "The game may be stuck here: it reads the pad, but {STRUGGLE_FRAMES} frames of play lead \
             nowhere else. That may be meant, or the way out may be hard to hit on."
        );
        let backdrop = || Eye::new(&self.brief.game.symbols).look(end.machine()).sketch.backdrop();
        let key = if scene.is_empty() { hash(backdrop()).to_string() } else { scene.into() };
        Some(discovery("soft_lock", &key, sentence))
    }

    async fn struggle(&mut self, from: &Walker, confines: Confines, frames: u64) -> Struggle {
        let struggle = Struggle::of(self.brief, from, confines, frames).await;
        self.frames += struggle.frames;
        struggle
    }

    async fn slowdown(&mut self, inputs: &[Input], dropped: u32) -> Option<v1::Discovery> {
        let frames = Input::total_frames(inputs);
        let before = frames.saturating_sub(SLOWDOWN_FRAMES.into());
        let mut walker = Walker::at_start(self.brief);
        walker.follow(self.brief, &Input::window(inputs, 0, before), false).await;
        self.frames += frames;
        let mut machine = walker.machine().clone();
        let mut profiler = Profiler::new(self.brief.game.symbols.clone());
        for buttons in Input::each_frame(&Input::window(inputs, before, frames)) {
            machine.set_buttons(buttons);
            profiler.run_frame(&mut machine);
            pause().await;
        }
        let busiest = profiler.functions().into_iter().next()?;
        let sentence = format!(
            "{dropped} of {SLOWDOWN_FRAMES} frames are dropped, and {} takes the most time.",
            busiest.name
        );
        Some(v1::Discovery {
            value: dropped.into(),
            cause: Some(place_to_wire(&self.brief.game, busiest.location)),
            ..discovery("dropped_frames", &busiest.name, sentence)
        })
    }
}

pub(crate) fn discovery(kind: &str, key: &str, sentence: String) -> v1::Discovery {
    v1::Discovery {
        kind: kind.into(),
        key: format!("{kind} {key}"),
        sentence,
        ..Default::default()
    }
}

fn ends_the_game(fault: &v1::Fault) -> bool {
    ErrorKind::FATAL
        .iter()
        .any(|kind| [&fault.runtime_error, &fault.kind].contains(&&kind.name().into()))
}

fn name(place: &v1::Place) -> String {
    match place {
        v1::Place { symbol, file, line: line @ 1.., .. } => format!("{symbol} ({file}:{line})"),
        v1::Place { symbol, .. } if !symbol.is_empty() => symbol.clone(),
        _ => Location { bank: place.bank as u16, address: place.address as u16 }.to_string(),
    }
}
