//! Makes a finding's route short and plain, by leaving out what the finding does not need.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, Ordering},
};

use framestep_types::{Buttons, Input};

use crate::{
    examine::{Examiner, Finding},
    look::Eye,
    route::{Route, joined},
    sighting::Sign,
    struggle::Struggle,
    walker::Walker,
};

/// A cut may make the finding show a little after the inputs end.
const SLACK_FRAMES: u32 = 40;
/// A candidate for a soft lock is tried for this long. The last is examined in full.
const STRUGGLE_FRAMES: u64 = 1_600;
/// A state is kept at about this many points of the route, for candidates to start from.
const WAYPOINTS: u64 = 32;
const SHORTEST_DETOUR: u64 = 16;

/// Gives the same finding by a route that is no longer. It plays about `budget` frames at most.
pub(crate) async fn shrink(
    examiner: &mut Examiner<'_>,
    finding: Finding,
    budget: u64,
    is_cut_short: &AtomicBool,
) -> Finding {
    let mut shortest = finding.clone();
    // One symptom can have two causes. Examining each candidate is slow, so it is the last resort.
    for is_strict in [false, true] {
        let mut shrinker = Shrinker {
            last_frame: examiner.frames + budget,
            waypoints: vec![finding.sign.walker(examiner.brief)],
            inputs: finding.route.inputs(),
            examiner,
            finding: &finding,
            is_strict,
            is_cut_short,
        };
        shrinker.run().await;
        let route = Route::default().then(&shrinker.inputs);
        let found = examiner.examine(finding.sign.clone(), route).await;
        if let Some(found) = found.filter(|found| is_same(found, &finding)) {
            shortest = found;
            break;
        }
    }
    shortest.discovery.found_after_frames = finding.discovery.found_after_frames;
    shortest.discovery.unshrunk_frames = Some(finding.route.frames());
    shortest
}

fn is_same(shrunk: &Finding, original: &Finding) -> bool {
    match (&shrunk.sign, &original.sign) {
        // From just before a trap, some button leads to a few looks that the trap lacks.
        (Sign::Stuck(now), Sign::Stuck(before)) => now.is_as_tight_as(before),
        _ => shrunk.discovery.key == original.discovery.key,
    }
}

struct Shrinker<'a, 'b> {
    examiner: &'a mut Examiner<'b>,
    finding: &'a Finding,
    is_strict: bool,
    is_cut_short: &'a AtomicBool,
    last_frame: u64,
    inputs: Vec<Input>,
    /// States along the inputs, from the start on.
    waypoints: Vec<Walker>,
}

impl Shrinker<'_, '_> {
    async fn run(&mut self) {
        loop {
            let before = self.inputs.clone();
            self.cut_detours().await;
            self.cut_stretches().await;
            self.simplify_inputs().await;
            if self.inputs == before || self.is_spent() {
                return;
            }
        }
    }

    fn is_spent(&self) -> bool {
        self.examiner.frames >= self.last_frame || self.is_cut_short.load(Ordering::Relaxed)
    }

    fn frames(&self) -> u64 {
        Input::total_frames(&self.inputs)
    }

    /// Where the route comes back to a look, what lies between may be for nothing.
    async fn cut_detours(&mut self) {
        let last_frame =
            self.examiner.frames + self.last_frame.saturating_sub(self.examiner.frames) / 2;
        let mut looks = self.looks().await;
        let mut failed = Vec::<(u64, u64)>::new();
        while !self.is_spent() && self.examiner.frames < last_frame {
            let mut visits = HashMap::<u64, Vec<u64>>::new();
            let mut longest = (0, 0);
            for &(to, key) in &looks {
                let earlier = visits.entry(key).or_default();
                // Most of a detour that was needed is needed too.
                let is_untried = |from: &&u64| {
                    let shared = |(a, b): (u64, u64)| to.min(b).saturating_sub(a.max(**from));
                    failed.iter().all(|&(a, b)| 4 * shared((a, b)) < 3 * (b - a))
                };
                let from = earlier.iter().find(is_untried).copied().unwrap_or(to);
                longest = std::cmp::max_by_key(longest, (from, to), |(from, to)| to - from);
                earlier.push(to);
            }
            let (from, to) = longest;
            if to - from < SHORTEST_DETOUR {
                return;
            }
            if self.replace(from, to, &[]).await {
                looks = self.looks().await;
                let moved = |frame: u64| frame + from - frame.clamp(from, to);
                failed = failed.iter().map(|&(a, b)| (moved(a), moved(b))).collect();
                failed.retain(|(a, b)| a < b);
            } else {
                failed.push(longest);
            }
        }
    }

    /// The frame and the look at the end of each input.
    async fn looks(&mut self) -> Vec<(u64, u64)> {
        let brief = self.examiner.brief;
        let (mut walker, eye) = (self.waypoints[0].clone(), Eye::new(&brief.game.symbols));
        let mut looks = Vec::new();
        for &input in &self.inputs {
            walker.follow(brief, &[input], false).await;
            looks.push((walker.frames, eye.look(walker.machine()).key));
        }
        self.examiner.frames += walker.frames;
        looks
    }

    /// Tries the route without each half of its inputs, then each quarter, and so on.
    async fn cut_stretches(&mut self) {
        let mut count = self.inputs.len();
        while count > 1 {
            count = count.div_ceil(2);
            let mut end = self.inputs.len();
            while end > 0 && !self.is_spent() {
                let start = end.saturating_sub(count);
                let [from, to] = [start, end].map(|at| Input::total_frames(&self.inputs[..at]));
                self.replace(from, to, &[]).await;
                end = start.min(self.inputs.len());
            }
        }
    }

    /// Tries each input with fewer buttons, and for fewer frames.
    async fn simplify_inputs(&mut self) {
        let mut index = self.inputs.len();
        while index > 0 && !self.is_spent() {
            let Input { buttons, frames } = self.inputs[index - 1];
            let from = Input::total_frames(&self.inputs[..index - 1]);
            let fewer = buttons.iter().map(|button| buttons.without(Buttons::NONE.with(button)));
            let released = (buttons.iter().count() > 1).then_some(Buttons::NONE);
            let plainer =
                released.into_iter().chain(fewer).map(|buttons| Input { buttons, frames });
            let shorter = [2, frames / 2].into_iter().filter(|&less| (1..frames).contains(&less));
            let candidates: Vec<_> =
                plainer.chain(shorter.map(|frames| Input { buttons, frames })).collect();
            let mut has_changed = false;
            for candidate in candidates {
                has_changed = self.replace(from, from + u64::from(frames), &[candidate]).await;
                if has_changed {
                    break;
                }
            }
            index = (index - usize::from(!has_changed)).min(self.inputs.len());
        }
    }

    /// Puts `with` in the place of some frames, if the finding then shows no later, and sooner if
    /// they were fewer.
    async fn replace(&mut self, from: u64, to: u64, with: &[Input]) -> bool {
        let (brief, sign) = (self.examiner.brief, &self.finding.sign);
        let slack = if matches!(sign, Sign::Stuck(_)) { 0 } else { SLACK_FRAMES };
        let candidate = joined(
            (Input::window(&self.inputs, 0, from).into_iter())
                .chain(with.iter().copied())
                .chain(Input::window(&self.inputs, to, u64::MAX))
                .chain([Input { buttons: Buttons::NONE, frames: slack }]),
        );
        let most = self.frames() - u64::from(Input::total_frames(with) < to - from);
        let mut walker = self.waypoint(from).await;
        let first = walker.frames;
        let rest = Input::window(&candidate, first, most - first);
        let mut shows = sign.shows(brief, &mut walker, &rest).await;
        self.examiner.frames += 1 + walker.frames - first;

        let candidate = Input::window(&candidate, 0, walker.frames);
        if let (true, Sign::Stuck(confines)) = (shows, sign) {
            let struggle = Struggle::of(brief, &walker, confines.clone(), STRUGGLE_FRAMES).await;
            self.examiner.frames += struggle.frames;
            shows = struggle.is_soft_lock() && struggle.confines.is_as_tight_as(confines);
        }
        if shows && self.is_strict {
            let found =
                self.examiner.examine(sign.clone(), Route::default().then(&candidate)).await;
            shows = found.is_some_and(|found| is_same(&found, self.finding));
        }
        if shows && candidate != self.inputs {
            self.inputs = candidate;
            self.waypoints.retain(|waypoint| waypoint.frames <= from);
            return true;
        }
        false
    }

    /// The last kept state that is not after `frame`.
    async fn waypoint(&mut self, frame: u64) -> Walker {
        let spacing = self.frames().div_ceil(WAYPOINTS).max(SHORTEST_DETOUR);
        while let Some(last) = self.waypoints.last().filter(|last| last.frames + spacing <= frame) {
            let mut next = last.clone();
            let inputs = Input::window(&self.inputs, next.frames, spacing);
            next.follow(self.examiner.brief, &inputs, false).await;
            self.examiner.frames += spacing;
            self.waypoints.push(next);
        }
        let count = self.waypoints.partition_point(|waypoint| waypoint.frames <= frame);
        self.waypoints[count - 1].clone()
    }
}
