//! Joins what several explorations found from one start.

use std::{collections::BTreeSet, sync::Arc};

use framestep_api::v1;
use framestep_types::Input;

use crate::{
    PlanError,
    casebook::{MAX_FAULTS, MAX_SLOWDOWNS, MAX_SUSPICIONS, is_better},
    legs::{MAX_LEG_BYTES, MAX_LEG_FRAMES, MAX_LEGS, Pieces},
    look::Sketch,
    scenes::{Identity, MAX_SCENES, screen_name},
};

pub(crate) const MAX_TIMELINE_POINTS: usize = 512;
const MAX_SHARES: usize = 256;

/// Their frames add up, and their findings are merged by cause.
pub fn merge(all: Vec<v1::Discoveries>) -> Result<v1::Discoveries, PlanError> {
    if all.len() > MAX_SHARES {
        return Err(PlanError::TooLarge(format!("at most {MAX_SHARES} discoveries can be merged")));
    }
    let rom = |share: &v1::Discoveries| share.coverage.as_ref().map(|it| it.rom_sha256.clone());
    if all.iter().filter_map(rom).collect::<BTreeSet<_>>().len() > 1 {
        return Err(PlanError::Invalid("the discoveries are of different ROMs".into()));
    }
    all.iter().try_for_each(check)?;

    let (routes, timeline) = (joined_routes(&all), joined_timeline(&all));
    let progress = side_by_side(all.iter().filter_map(|share| share.progress));
    let mut merged =
        v1::Discoveries { progress: Some(progress), routes, timeline, ..Default::default() };
    let shares = all.len() as u64;
    for mut share in all {
        // The others played as many frames meanwhile.
        let lists =
            [&mut share.faults, &mut share.suspicions, &mut share.slowdowns, &mut share.goals];
        let discoveries = lists.into_iter().flatten().chain(&mut share.best);
        let scenes = share.scenes.iter_mut().map(|scene| &mut scene.found_after_frames);
        for frames in discoveries.map(|found| &mut found.found_after_frames).chain(scenes) {
            *frames = frames.saturating_mul(shares).min(progress.frames);
        }
        add(&mut merged, share);
    }
    Ok(recounted(merged))
}

/// What an exploration has found, with what it had found before a restart.
pub(crate) fn resumed(
    earlier: Option<v1::Discoveries>,
    mut now: v1::Discoveries,
    is_replaying: bool,
) -> v1::Discoveries {
    let Some(mut all) = earlier else { return recounted(now) };
    (all.progress, all.timeline) = (now.progress, std::mem::take(&mut now.timeline));
    if !is_replaying {
        all.routes = std::mem::take(&mut now.routes);
    }
    add(&mut all, now);
    recounted(all)
}

fn check(share: &v1::Discoveries) -> Result<(), PlanError> {
    let lists = [&share.faults, &share.suspicions, &share.slowdowns, &share.goals];
    // Invariants that never held come on top of the faults.
    if lists.iter().any(|list| list.len() > 2 * MAX_FAULTS)
        || share.scenes.len() > MAX_SCENES
        || share.timeline.len() > MAX_TIMELINE_POINTS
    {
        return Err(PlanError::TooLarge(
            "the discoveries hold more than an exploration finds".into(),
        ));
    }
    Pieces::of(&share.routes)?;
    Ok(())
}

fn add(merged: &mut v1::Discoveries, share: v1::Discoveries) {
    add_discoveries(&mut merged.faults, share.faults, MAX_FAULTS);
    add_discoveries(&mut merged.suspicions, share.suspicions, MAX_SUSPICIONS);
    add_discoveries(&mut merged.slowdowns, share.slowdowns, MAX_SLOWDOWNS);
    add_discoveries(&mut merged.goals, share.goals, MAX_FAULTS);
    let mut best = Vec::from_iter(merged.best.take());
    add_discoveries(&mut best, Vec::from_iter(share.best), 1);
    merged.best = best.pop();
    add_scenes(&mut merged.scenes, share.scenes);
    if let Some(coverage) = share.coverage {
        add_coverage(merged.coverage.get_or_insert_default(), coverage);
    }
}

fn add_discoveries(all: &mut Vec<v1::Discovery>, more: Vec<v1::Discovery>, most: usize) {
    for mut found in more {
        let Some(known) = all.iter_mut().find(|known| known.key == found.key) else {
            all.push(found);
            continue;
        };
        if found.value == known.value {
            found.found_after_frames = found.found_after_frames.min(known.found_after_frames);
            known.found_after_frames = found.found_after_frames;
        }
        if !is_better(known, &found) {
            *known = found;
        }
    }
    // An invariant with no route never held, which is not so if it was broken anywhere.
    let broken: BTreeSet<_> =
        all.iter().filter(|it| it.frames > 0).map(|it| it.condition.clone()).collect();
    all.retain(|found| found.frames > 0 || !broken.contains(&found.condition));
    all.sort_by(|a, b| {
        b.value.total_cmp(&a.value).then(a.found_after_frames.cmp(&b.found_after_frames))
    });
    all.truncate(most);
}

fn add_scenes(all: &mut Vec<v1::Scene>, more: Vec<v1::Scene>) {
    let identity = |scene: &v1::Scene| match scene.tiles[..].try_into() {
        Ok(tiles) => Identity::Screen(Arc::new(Sketch(tiles))),
        Err(_) => Identity::Named(scene.name.as_str().into()),
    };
    let known: Vec<_> = all.iter().map(identity).collect();
    let mut indexes = Vec::new();
    for scene in &more {
        let new = identity(scene);
        let mut index = known.iter().position(|known| known.matches(&new));
        if index.is_none() && all.len() < MAX_SCENES {
            index = Some(all.len());
            let name =
                if scene.tiles.is_empty() { scene.name.clone() } else { screen_name(all.len()) };
            all.push(v1::Scene { name, leads_to: Vec::new(), ..scene.clone() });
        }
        indexes.push(index);
    }
    for (scene, from) in more.iter().zip(&indexes).filter_map(|(scene, at)| Some((scene, (*at)?))) {
        let targets = scene.leads_to.iter().filter_map(|&to| *indexes.get(to as usize)?);
        let mut leads_to =
            BTreeSet::from_iter(targets.filter(|&to| to != from).map(|to| to as u32));
        leads_to.extend(&all[from].leads_to);
        all[from].leads_to = leads_to.into_iter().collect();
    }
}

fn add_coverage(all: &mut v1::Coverage, more: v1::Coverage) {
    let mut executed = all.executed.to_vec();
    executed.resize(executed.len().max(more.executed.len()), 0);
    executed.iter_mut().zip(&more.executed).for_each(|(bits, more)| *bits |= more);
    all.instructions = executed.iter().map(|bits| u64::from(bits.count_ones())).sum();
    (all.rom_sha256, all.executed) = (more.rom_sha256, executed.into());
    for (names, more) in [(&mut all.scenes, more.scenes), (&mut all.scripts, more.scripts)] {
        *names = names.drain(..).chain(more).collect::<BTreeSet<_>>().into_iter().collect();
    }
}

/// Each share has an equal part of the limits. Its first legs lead to what matters most.
fn joined_routes(all: &[v1::Discoveries]) -> Vec<v1::Leg> {
    let mut legs = Vec::new();
    for share in all {
        let (first, mut frames, mut bytes) = (legs.len() as u32, 0, 0);
        for leg in share.routes.iter().take(MAX_LEGS / all.len()) {
            frames += Input::total_frames(&Input::parse_list(&leg.inputs).unwrap_or_default());
            bytes += leg.inputs.len();
            if frames > MAX_LEG_FRAMES / all.len() as u64 || bytes > MAX_LEG_BYTES / all.len() {
                break;
            }
            let after = if leg.after == 0 { 0 } else { first + leg.after };
            legs.push(v1::Leg { after, inputs: leg.inputs.clone() });
        }
    }
    legs
}

fn joined_timeline(all: &[v1::Discoveries]) -> Vec<v1::ExplorationProgress> {
    let longest = all.iter().map(|share| &share.timeline).max_by_key(|timeline| timeline.len());
    let at = |point: &v1::ExplorationProgress| {
        let latest = |share: &v1::Discoveries| {
            share.timeline.iter().rfind(|other| other.frames <= point.frames).copied()
        };
        side_by_side(all.iter().filter_map(latest))
    };
    longest.into_iter().flatten().map(at).collect()
}

/// What they found between them is at least the most that one found.
fn side_by_side(all: impl Iterator<Item = v1::ExplorationProgress>) -> v1::ExplorationProgress {
    let join = |a: v1::ExplorationProgress, b: v1::ExplorationProgress| v1::ExplorationProgress {
        frames: a.frames.saturating_add(b.frames),
        other_frames: a.other_frames.saturating_add(b.other_frames),
        instructions: a.instructions.max(b.instructions),
        scenes: a.scenes.max(b.scenes),
        states: a.states.saturating_add(b.states),
        faults: a.faults.max(b.faults),
        suspicions: a.suspicions.max(b.suspicions),
        goals_reached: a.goals_reached.max(b.goals_reached),
        best: a.best.into_iter().chain(b.best).reduce(f64::max),
    };
    all.reduce(join).unwrap_or_default()
}

/// Makes the progress, and the timeline's last point, say what the lists hold.
fn recounted(mut found: v1::Discoveries) -> v1::Discoveries {
    let progress = v1::ExplorationProgress {
        instructions: found.coverage.as_ref().map_or(0, |coverage| coverage.instructions),
        scenes: found.scenes.len() as u32,
        faults: found.faults.len() as u32,
        suspicions: found.suspicions.len() as u32,
        goals_reached: found.goals.len() as u32,
        ..found.progress.unwrap_or_default()
    };
    found.progress = Some(progress);
    found.timeline.retain(|point| point.frames < progress.frames);
    thin(&mut found.timeline, MAX_TIMELINE_POINTS - 1);
    found.timeline.push(progress);
    found
}

/// Drops every other point once there are more than `most`.
pub(crate) fn thin(timeline: &mut Vec<v1::ExplorationProgress>, most: usize) {
    if timeline.len() > most {
        *timeline = timeline.iter().step_by(2).copied().collect();
    }
}
