//! The findings, merged by cause, and the choice of which sightings to examine.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use framestep_api::v1;

use crate::{
    examine::Finding,
    sighting::{Sighting, Sign},
    walker::Symptom,
};

pub(crate) const MAX_FAULTS: usize = 64;
pub(crate) const MAX_SUSPICIONS: usize = 16;
pub(crate) const MAX_SLOWDOWNS: usize = 3;
/// A game that dies in more ways than this is not told apart further.
const MAX_SYMPTOMS: usize = 1_024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shelf {
    Fault,
    Suspicion,
    Slowdown,
    Goal,
    Best,
}

impl Shelf {
    pub fn of(sign: &Sign) -> Self {
        match sign {
            Sign::Symptom(Symptom::Stall(_)) | Sign::Stuck(_) => Self::Suspicion,
            Sign::Symptom(Symptom::Goal(_)) => Self::Goal,
            Sign::Symptom(_) => Self::Fault,
            Sign::Slow(_) => Self::Slowdown,
            Sign::Best(_) => Self::Best,
        }
    }
}

/// Whether `new` is the better of two discoveries of one thing.
pub(crate) fn is_better(new: &v1::Discovery, old: &v1::Discovery) -> bool {
    let rank = |it: &v1::Discovery| (it.value, std::cmp::Reverse(it.frames));
    rank(new) > rank(old)
}

#[derive(Default)]
struct Tally {
    sightings: u64,
    fewest_frames: u64,
}

#[derive(Default)]
pub(crate) struct Casebook {
    pub findings: Vec<Finding>,
    /// Each with how many frames the search had played by then.
    pub to_examine: VecDeque<(Sighting, u64)>,
    symptoms: BTreeMap<Symptom, Tally>,
    witnesses: BTreeSet<(Symptom, u32)>,
    /// The worst slowdown of each scene, with how many frames it drops. These are examined last.
    slowest: BTreeMap<Option<u32>, (u32, (Sighting, u64))>,
    examined_slowdowns: usize,
}

impl Casebook {
    pub fn on(&self, shelf: Shelf) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| Shelf::of(&finding.sign) == shelf)
    }

    /// What has never been seen is always examined. `can_spare` allows another look at what has.
    pub fn report(&mut self, sighting: Sighting, frames: u64, can_spare: bool) {
        let is_worth_it = match &sighting.sign {
            Sign::Symptom(symptom) => self.is_worth_examining(symptom, &sighting, can_spare),
            Sign::Stuck(confines) => {
                let is_known = |finding: &Finding| matches!(&finding.sign, Sign::Stuck(known) if known.overlaps(confines));
                self.has_room(Shelf::Suspicion) && !self.findings.iter().any(is_known)
            }
            &Sign::Slow(dropped) => {
                let known = self.slowest.get(&sighting.witness);
                // A route that is much longer must be much worse.
                let is_worse = known.is_none_or(|(most, (known, _))| {
                    let (frames, known_frames) = (sighting.route.frames(), known.route.frames());
                    4 * dropped > 5 * most
                        || dropped >= *most && frames < known_frames
                        || 5 * dropped >= 4 * most && 2 * frames < known_frames
                });
                if is_worse {
                    self.slowest.insert(sighting.witness, (dropped, (sighting, frames)));
                }
                return;
            }
            Sign::Best(_) => true,
        };
        if is_worth_it {
            self.to_examine.push_back((sighting, frames));
        }
    }

    /// The worst that is left. More are examined than are kept, since some have one cause.
    pub fn take_slowdown(&mut self) -> Option<(Sighting, u64)> {
        let (&scene, _) = self.slowest.iter().max_by_key(|(_, (dropped, _))| dropped)?;
        self.examined_slowdowns += 1;
        let (_, worst) = self.slowest.remove(&scene)?;
        (self.examined_slowdowns <= 2 * MAX_SLOWDOWNS).then_some(worst)
    }

    fn is_worth_examining(
        &mut self,
        symptom: &Symptom,
        sighting: &Sighting,
        can_spare: bool,
    ) -> bool {
        let is_new = !self.symptoms.contains_key(symptom);
        if !self.has_room(Shelf::of(&sighting.sign))
            || is_new && self.symptoms.len() == MAX_SYMPTOMS
        {
            return false;
        }
        let tally = self.symptoms.entry(symptom.clone()).or_default();
        tally.sightings += 1;
        if !is_new && !can_spare {
            return false;
        }
        let frames = sighting.route.frames();
        let is_shorter = is_new || 2 * frames < tally.fewest_frames;
        tally.fewest_frames = if is_shorter { frames } else { tally.fewest_frames };
        // Many bugs end in the same crash, so one that came by new code may be another.
        let is_by_new_code = self.witnesses.len() < 8 * MAX_SYMPTOMS
            && sighting.witness.is_some_and(|code| self.witnesses.insert((symptom.clone(), code)));
        let has_causes = symptom.is_fatal() || matches!(symptom, Symptom::Broken(_));
        is_shorter || has_causes && (is_by_new_code || tally.sightings.is_power_of_two())
    }

    fn has_room(&self, shelf: Shelf) -> bool {
        match shelf {
            Shelf::Fault => self.on(shelf).count() < MAX_FAULTS,
            Shelf::Suspicion => self.on(shelf).count() < MAX_SUSPICIONS,
            _ => true,
        }
    }

    pub fn file(&mut self, mut finding: Finding) {
        let is_same = |known: &Finding| match (&known.sign, &finding.sign) {
            (Sign::Stuck(one), Sign::Stuck(other)) if one.overlaps(other) => true,
            _ => known.discovery.key == finding.discovery.key,
        };
        if let Some(index) = self.findings.iter().position(is_same) {
            let known = &mut self.findings[index];
            if finding.discovery.value == known.discovery.value {
                finding.discovery.found_after_frames = known.discovery.found_after_frames;
            }
            if is_better(&finding.discovery, &known.discovery) {
                *known = finding;
            }
        } else if self.has_room(Shelf::of(&finding.sign)) {
            self.findings.push(finding);
        }
        let slowdowns = self.shelf(Shelf::Slowdown);
        if let Some(least) = slowdowns.get(MAX_SLOWDOWNS) {
            self.findings.retain(|finding| finding.discovery.key != least.key);
        }
    }

    /// In the order of finding, but for slowdowns, of which the worst come first.
    pub fn shelf(&self, shelf: Shelf) -> Vec<v1::Discovery> {
        let mut all: Vec<_> = self.on(shelf).map(|finding| finding.discovery.clone()).collect();
        all.sort_by(|a, b| b.value.total_cmp(&a.value));
        // Shrinking can bring two soft locks to one place.
        let mut keys = BTreeSet::new();
        all.retain(|found| keys.insert(found.key.clone()));
        all
    }
}
