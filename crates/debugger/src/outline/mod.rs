//! What there is to run in a game: its functions, lines, scenes and scripts.
//!
//! Nothing here depends on a run, so the runs of one game are held to the same totals.

mod walk;

use std::collections::{BTreeMap, BTreeSet};

use framestep_api::v1;
use framestep_session::{Game, pause};
use framestep_symbols::{LabelKind, RomLabel};

use walk::{BANK_BYTES, Reader, Walk};

pub async fn outline(game: &Game) -> v1::Outline {
    let symbols = &*game.symbols;
    let lines = lines(game);
    let title_of = |scene: &str| Some((scene.into(), symbols.scene_title(scene)?.into()));
    v1::Outline {
        title: game.rom.info().title.clone(),
        labels: labels(game, &lines.iter().map(|line| line.offset).collect()).await,
        lines,
        scenes: symbols.scenes().map(Into::into).collect(),
        scripts: symbols.scripts().map(|(name, _)| name.into()).collect(),
        scene_titles: symbols.scenes().filter_map(title_of).collect(),
    }
}

/// Of the lines that start at one place, only that which the instruction there is said to be on.
/// The others have no code of their own.
fn lines(game: &Game) -> Vec<v1::OutlineLine> {
    let places: BTreeSet<_> = game.symbols.line_starts().map(|(at, _)| at).collect();
    let lines = places.into_iter().filter_map(|at| {
        let line = game.symbols.line_at(at)?;
        let offset = at.rom_offset();
        let is_real = line.line > 0 && (offset as usize) < game.rom.bytes().len();
        is_real.then(|| v1::OutlineLine { file: line.file.into(), line: line.line, offset })
    });
    lines.collect()
}

struct Candidate {
    label: v1::OutlineLabel,
    walk: Walk,
    is_code: bool,
}

async fn labels(game: &Game, line_starts: &BTreeSet<u32>) -> Vec<v1::OutlineLabel> {
    let rom = game.rom.bytes();
    let (mut globals, mut locals) = (BTreeMap::<u32, RomLabel>::new(), BTreeSet::new());
    for label in game.symbols.rom_labels() {
        let offset = label.location.rom_offset();
        if label.kind == LabelKind::Local {
            locals.insert((offset, label.name));
        } else if globals.get(&offset).is_none_or(|known| rank(&label) < rank(known)) {
            globals.insert(offset, label);
        }
    }
    globals.retain(|&offset, _| (offset as usize) < rom.len());

    let reader = Reader { rom, symbols: &game.symbols };
    let mut candidates = BTreeMap::new();
    for (&start, label) in globals.iter().filter(|(_, label)| label.kind != LabelKind::Data) {
        let next = globals.range(start + 1..).next().map_or(u32::MAX, |(&next, _)| next);
        // In a ROM with no banks, code runs on from the first half into the second.
        let bank_end =
            if reader.is_banked() { (start / BANK_BYTES + 1) * BANK_BYTES } else { next };
        let extent = start..next.min(bank_end).min(rom.len() as u32);
        // A local label at its very start marks the end of the function before.
        let own = locals.range((start + 1, "")..(extent.end, ""));

        let mut walk = reader.walk(start, &extent);
        let is_declared = label.kind == LabelKind::Function || line_starts.contains(&start);
        let is_code = is_declared || walk.reads_as_code();
        // A table of addresses hides the code that it leads to.
        let entries = line_starts.range(extent.clone()).chain(own.clone().map(|(at, _)| at));
        for &entry in entries {
            if !walk.instructions.contains(&entry) {
                let more = reader.walk(entry, &extent);
                if line_starts.contains(&entry) || more.reads_as_code() {
                    walk.absorb(more);
                }
                pause().await;
            }
        }
        let locals = own.map(|&(offset, name)| (name.into(), offset)).collect();
        let label = v1::OutlineLabel {
            name: label.name.into(),
            offset: start,
            locals,
            instructions: vec![],
        };
        candidates.insert(start, Candidate { label, walk, is_code });
        pause().await;
    }
    follow_exits(&mut candidates);
    candidates.into_values().map(Candidate::into_label).collect()
}

/// The lowest names a place best. `FontEnd` or `.memset` is often a function's second name.
fn rank(label: &RomLabel) -> (bool, bool, bool) {
    let is_second_name = label.name.starts_with(['.', '_']) || label.name.ends_with("End");
    (label.kind != LabelKind::Function, label.kind != LabelKind::Data, is_second_name)
}

/// What code calls, jumps to or runs on into is code too.
fn follow_exits(candidates: &mut BTreeMap<u32, Candidate>) {
    let known = candidates.values().filter(|candidate| candidate.is_code);
    let mut targets: Vec<u32> = known.flat_map(|known| known.walk.exits.clone()).collect();
    while let Some(target) = targets.pop() {
        if let Some(reached) = candidates.get_mut(&target)
            && !reached.is_code
            && reached.walk.is_clean
        {
            reached.is_code = true;
            targets.extend(&reached.walk.exits);
        }
    }
}

impl Candidate {
    fn into_label(mut self) -> v1::OutlineLabel {
        if self.is_code {
            self.walk.instructions.insert(self.label.offset);
            self.label.instructions = self.walk.instructions.into_iter().collect();
        }
        self.label
    }
}
