//! Which pictures stand for an interval.

use std::{collections::HashSet, ops::RangeInclusive};

use framestep_session::{Game, Sample, pause};
use framestep_types::{Digest, Screen, sample_offsets};

use crate::{
    Archive, ArchiveError, Branch, Doubts, Replay, ReplayError, StoredPicture, line_parser::Detail,
};

/// How many more frames are drawn in search of other pictures, when the even samples repeat.
const MAX_EXTRA_LOOKS: usize = 12;

pub struct Shot {
    pub sample: Sample,
    pub screen: Screen,
}

/// A replay, stopped on a frame that it has drawn.
struct Look {
    frame: u64,
    replay: Replay,
}

impl Look {
    async fn ahead(&self, branch: &Branch<'_>, frame: u64) -> Result<Self, ReplayError> {
        let mut replay = self.replay.clone();
        replay.seek(branch.position(frame)?).await?;
        Ok(Self { frame, replay })
    }

    fn screen(&self) -> Digest {
        self.replay.session().digests().screen
    }

    fn shot(&self) -> Shot {
        let machine = self.replay.session().machine();
        let sample =
            Sample { frame: self.frame, buttons: machine.buttons(), screen: self.screen() };
        Shot { sample, screen: machine.screen().clone() }
    }
}

/// The last of the items that show each screen, in order.
fn without_repeats<T>(items: &[T], screen: impl Fn(&T) -> Digest) -> Vec<&T> {
    let mut seen = HashSet::new();
    let mut kept: Vec<_> = items.iter().rev().filter(|item| seen.insert(screen(item))).collect();
    kept.reverse();
    kept
}

/// Up to `count` pictures, evenly spread as a step's samples are. Of those that show the same only
/// the last is kept, and the room that frees goes to pictures from where the screen changes.
pub(crate) async fn replayed_shots(
    archive: &Archive,
    game: Result<Game, ReplayError>,
    branch: &Branch<'_>,
    frames: &RangeInclusive<u64>,
    count: u32,
    doubts: &Doubts,
) -> Result<Vec<Shot>, ReplayError> {
    let frame = *frames.start();
    let mut replay = Replay::for_viewing(archive, &game?, branch.position(frame)?, doubts)?;
    replay.seek(branch.position(frame)?).await?;
    // The first frame bounds the search, and is shown only if there is room.
    let mut looks = vec![Look { frame, replay }];
    let offsets = sample_offsets(frames.end() - frame + 1, count);
    for offset in offsets.iter().filter(|&&offset| offset > 1) {
        looks.push(looks[looks.len() - 1].ahead(branch, frame + offset - 1).await?);
    }
    for _ in 0..MAX_EXTRA_LOOKS {
        if without_repeats(&looks, Look::screen).len() >= offsets.len() {
            break;
        }
        let gaps =
            looks.windows(2).enumerate().filter(|(_, ends)| ends[1].frame > ends[0].frame + 1);
        let promise =
            |ends: &[Look]| (ends[0].screen() != ends[1].screen(), ends[1].frame - ends[0].frame);
        let Some((index, ends)) = gaps.max_by_key(|(_, ends)| promise(ends)) else { break };
        let middle = ends[0].ahead(branch, ends[0].frame.midpoint(ends[1].frame)).await?;
        looks.insert(index + 1, middle);
    }
    let distinct = without_repeats(&looks, Look::screen);
    let surplus = distinct.len().saturating_sub(offsets.len());
    Ok(distinct[surplus..].iter().map(|look| look.shot()).collect())
}

/// Up to `count` of the pictures stored for `frames`, evenly spread.
pub(crate) async fn stored_pictures(
    branch: &Branch<'_>,
    frames: &RangeInclusive<u64>,
    count: u32,
) -> Result<Vec<StoredPicture>, ArchiveError> {
    Ok(spread(&all_stored(branch, frames).await?, count))
}

async fn all_stored(
    branch: &Branch<'_>,
    frames: &RangeInclusive<u64>,
) -> Result<Vec<StoredPicture>, ArchiveError> {
    let mut stored = Vec::new();
    for line in branch.read_around(frames, Detail::Outline)? {
        stored.extend(line?.1.pictures.iter().filter(|picture| frames.contains(&picture.frame)));
        pause().await;
    }
    Ok(stored)
}

fn spread<T: Copy>(pictures: &[T], count: u32) -> Vec<T> {
    let numbers = sample_offsets(pictures.len() as u64, count);
    numbers.into_iter().map(|number| pictures[number as usize - 1]).collect()
}

pub(crate) async fn stored_shots(
    archive: &Archive,
    branch: &Branch<'_>,
    frames: &RangeInclusive<u64>,
    count: u32,
) -> Result<Vec<Shot>, ArchiveError> {
    let stored = all_stored(branch, frames).await?;
    let distinct = without_repeats(&stored, |picture| picture.screen);
    let mut shots = Vec::new();
    for &StoredPicture { frame, screen } in spread(&distinct, count) {
        let sample = Sample { frame, buttons: branch.try_held(frame)?.unwrap_or_default(), screen };
        shots.push(Shot { sample, screen: archive.picture(screen)? });
        pause().await;
    }
    Ok(shots)
}
