//! GB Studio's scripts, and the routine that runs them.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::{Bound, Range},
};

use framestep_types::Location;

use crate::formats::{Contents, constant, labels_named};

/// The build names a script for its scene, actor or trigger and the tab that it is on.
const SUFFIXES: [&str; 6] = ["_init", "_interact", "_update", "_hit1", "_hit2", "_hit3"];
const PREFIX: &str = "script_";

#[derive(Debug, Default)]
pub(crate) struct Scripts {
    /// By symbol, without the leading `_`.
    pub starts: Vec<(String, Location)>,
    pub by_start: BTreeMap<Location, Script>,
    pub engine: Range<u16>,
}

#[derive(Debug)]
pub(crate) struct Script {
    /// In [`Scripts::starts`].
    pub index: usize,
    /// Up to the next label.
    pub bytes: usize,
}

impl Scripts {
    /// `all` must be sorted.
    pub fn recognise(all: &Contents) -> Self {
        let [step] = labels_named(&all.labels, "_VM_STEP") else { return Self::default() };
        let start = step.location.address;
        let functions = all.labels.iter().filter(|label| label.name.starts_with('_'));
        let later = functions.map(|label| label.location.address).filter(|&at| at > start);

        let starts = all.labels.iter().filter_map(|label| {
            let name = label.name.strip_prefix('_').filter(|_| !label.maybe_cut)?;
            let is_script =
                name.starts_with(PREFIX) || SUFFIXES.iter().any(|end| name.ends_with(end));
            // The engine's own functions have such names too, but no such constant.
            let bank =
                is_script.then(|| constant(&all.constants, &format!("___bank_{name}")))??;
            Some((name.into(), Location { bank: bank as u16, address: label.location.address }))
        });
        let starts: Vec<(String, Location)> = starts.collect();
        let places: BTreeSet<_> = all.labels.iter().map(|label| label.location).collect();
        let script = |(index, &(_, at)): (usize, &(String, Location))| {
            let next = places.range((Bound::Excluded(at), Bound::Unbounded)).next();
            let next = next.filter(|next| next.bank == at.bank).map_or(0x8000, |next| next.address);
            (at, Script { index, bytes: next.min(0x8000).saturating_sub(at.address).into() })
        };
        let by_start = starts.iter().enumerate().map(script).collect();
        Self { starts, by_start, engine: start..later.min().unwrap_or(start) }
    }
}
