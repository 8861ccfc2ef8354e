//! Which pictures stand for an interval.

use std::ops::RangeInclusive;

use framestep_session::{Game, Sample, pause};
use framestep_types::{Screen, sample_offsets};

use crate::{
    Archive, ArchiveError, Branch, Replay, ReplayError, StoredPicture, line_parser::Detail,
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

    fn looks_like(&self, other: &Self) -> bool {
        self.replay.session().digests().screen == other.replay.session().digests().screen
    }

    fn shot(&self) -> Shot {
        let session = self.replay.session();
        let machine = session.machine();
        let screen = session.digests().screen;
        let sample = Sample { frame: self.frame, buttons: machine.buttons(), screen };
        Shot { sample, screen: machine.screen().clone() }
    }
}

/// Up to `count` pictures, evenly spread as a step's samples are. Neighbours that show the same are
/// merged into the last of them, and the room that frees goes to pictures from where it changes.
pub(crate) async fn replayed_shots(
    archive: &Archive,
    game: Result<Game, ReplayError>,
    branch: &Branch<'_>,
    frames: &RangeInclusive<u64>,
    count: u32,
) -> Result<Vec<Shot>, ReplayError> {
    let frame = *frames.start();
    let replay = Replay::at(archive, &game?, branch.position(frame)?).await?;
    // The first frame bounds the search, and is shown only if there is room.
    let mut looks = vec![Look { frame, replay }];
    let offsets = sample_offsets(frames.end() - frame + 1, count);
    for offset in offsets.iter().filter(|&&offset| offset > 1) {
        looks.push(looks[looks.len() - 1].ahead(branch, frame + offset - 1).await?);
    }
    let distinct = |looks: &[Look]| looks.chunk_by(Look::looks_like).count();
    for _ in 0..MAX_EXTRA_LOOKS {
        if distinct(&looks) >= offsets.len() {
            break;
        }
        let gaps =
            looks.windows(2).enumerate().filter(|(_, ends)| ends[1].frame > ends[0].frame + 1);
        let promise =
            |ends: &[Look]| (!ends[0].looks_like(&ends[1]), ends[1].frame - ends[0].frame);
        let Some((index, ends)) = gaps.max_by_key(|(_, ends)| promise(ends)) else { break };
        let middle = ends[0].ahead(branch, ends[0].frame.midpoint(ends[1].frame)).await?;
        looks.insert(index + 1, middle);
    }
    let runs =
        looks.chunk_by(Look::looks_like).skip(distinct(&looks).saturating_sub(offsets.len()));
    Ok(runs.map(|run| run[run.len() - 1].shot()).collect())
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

fn spread(pictures: &[StoredPicture], count: u32) -> Vec<StoredPicture> {
    let numbers = sample_offsets(pictures.len() as u64, count);
    numbers.into_iter().map(|number| pictures[number as usize - 1]).collect()
}

fn without_repeats(pictures: &[StoredPicture]) -> Vec<StoredPicture> {
    pictures.chunk_by(|a, b| a.screen == b.screen).map(|run| run[run.len() - 1]).collect()
}

pub(crate) async fn stored_shots(
    archive: &Archive,
    branch: &Branch<'_>,
    frames: &RangeInclusive<u64>,
    count: u32,
) -> Result<Vec<Shot>, ArchiveError> {
    let changing = without_repeats(&all_stored(branch, frames).await?);
    let mut shots = Vec::new();
    for StoredPicture { frame, screen } in without_repeats(&spread(&changing, count)) {
        let sample = Sample { frame, buttons: branch.try_held(frame)?.unwrap_or_default(), screen };
        shots.push(Shot { sample, screen: archive.picture(screen)? });
        pause().await;
    }
    Ok(shots)
}
