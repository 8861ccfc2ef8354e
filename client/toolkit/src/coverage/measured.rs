//! What ran in a game, together with what there is to run.

use std::collections::BTreeSet;

use framestep_client::{Error, Reason, Result, v1};
use framestep_session::{Game, complete};
use prost::Message;

#[derive(Debug, Clone, Default)]
pub struct Coverage {
    pub ran: v1::Coverage,
    pub outline: v1::Outline,
}

impl Coverage {
    /// Nothing has run yet.
    pub fn of_game(game: &Game) -> Self {
        let rom_sha256 = game.rom.info().sha256.to_string();
        Self {
            ran: v1::Coverage { rom_sha256, ..Default::default() },
            outline: complete(framestep_debugger::outline(game)),
        }
    }

    /// Adds what another run of the same ROM reached.
    pub fn add(&mut self, other: &v1::Coverage) {
        unite(&mut self.ran, other);
    }

    /// Refuses another ROM's. Each comes with the name by which the user knows it. Of two sets of
    /// symbols, that which says more is kept.
    pub fn merge(all: Vec<(String, Self)>, warnings: &mut Vec<String>) -> Result<Self> {
        let Some((first_name, first)) = all.first() else { return Ok(Self::default()) };
        let outlines = all.iter().map(|(_, each)| &each.outline);
        let outline =
            outlines.max_by_key(|outline| outline.encoded_len()).unwrap_or(&first.outline);
        let mut merged = Self { ran: first.ran.clone(), outline: outline.clone() };
        for (name, each) in &all {
            if each.ran.rom_sha256 != first.ran.rom_sha256 {
                let message = format!(
                    "{name} is of {}, but {first_name} is of {}; only runs of one build merge",
                    each.rom(),
                    first.rom()
                );
                return Err(Error::invalid(Reason::InvalidArgument, message));
            }
            if each.outline.scenes.is_empty() && !outline.scenes.is_empty() {
                warnings.push(format!(
                    "{name} has none of GB Studio's symbols, so its scenes and scripts are not counted"
                ));
            }
            merged.add(&each.ran);
        }
        Ok(merged)
    }

    /// Whether an instruction began at this offset in the ROM.
    pub fn has_run(&self, offset: u32) -> bool {
        self.ran.executed.get(offset as usize / 8).is_some_and(|bits| bits >> (offset % 8) & 1 == 1)
    }

    /// `RADISH RUN (ROM 1a2b3c4d)`.
    pub fn rom(&self) -> String {
        format!("{} (ROM {:.8})", self.outline.title, self.ran.rom_sha256).trim_start().into()
    }
}

pub(super) fn unite(ran: &mut v1::Coverage, other: &v1::Coverage) {
    let mut executed = ran.executed.to_vec();
    executed.resize(executed.len().max(other.executed.len()), 0);
    executed.iter_mut().zip(&other.executed).for_each(|(bits, more)| *bits |= more);
    ran.instructions = count_bits(&executed);
    ran.executed = executed.into();
    ran.rom_sha256.clone_from(&other.rom_sha256);
    for (names, more) in [(&mut ran.scenes, &other.scenes), (&mut ran.scripts, &other.scripts)] {
        *names = BTreeSet::from_iter(names.iter().chain(more)).into_iter().cloned().collect();
    }
}

pub(super) fn count_bits(bitmap: &[u8]) -> u64 {
    bitmap.iter().map(|bits| u64::from(bits.count_ones())).sum()
}
