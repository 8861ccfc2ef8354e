//! Where the past comes from: a recording's branch, or the play that a session has kept.

use std::{ops::RangeInclusive, sync::Arc};

use framestep_monitor::Level;
use framestep_recording::Archive;
use framestep_session::{Game, pause};
use framestep_types::{ContentHash, Input};

use crate::{Result, Stretch};

/// The most frames that a replay plays before it compares its state with the journal's.
const CHECK_PERIOD: u64 = 256;

#[derive(Clone)]
pub enum Source {
    /// `None` is the last branch.
    Recording { archive: Archive, branch: Option<u32> },
    /// At least one, oldest first, each beginning where the one before ends.
    Stretches(Vec<Stretch>),
}

impl Source {
    pub(crate) fn frames(&self) -> Result<RangeInclusive<u64>> {
        Ok(match self {
            Self::Recording { archive, branch } => {
                let branch = archive.journal().branch(*branch)?;
                branch.first_frame()..=branch.last_frame()
            }
            Self::Stretches(all) => all[0].first_frame()..=all[all.len() - 1].last_frame(),
        })
    }

    /// The stretches that hold `frames`, from the last kept state that is not after the first.
    pub(crate) async fn stretches(
        &self,
        game: &Game,
        frames: RangeInclusive<u64>,
    ) -> Result<Vec<Stretch>> {
        let mut stretches = match self {
            Self::Recording { archive, branch } => {
                let own = read_stretches(archive, game, *branch, &frames).await?;
                match archive.partner_game(game)? {
                    None => own,
                    Some(its_game) => {
                        let console = archive.journal().console().other();
                        let turned = archive.of_console(console)?.with_rom(game.rom.clone());
                        let theirs = read_stretches(&turned, its_game, *branch, &frames).await?;
                        own.into_iter()
                            .zip(theirs)
                            .map(|(own, it)| own.linked(it, console))
                            .collect()
                    }
                }
            }
            Self::Stretches(all) => all.clone(),
        };
        stretches.retain(|stretch| stretch.first_frame() <= *frames.end());
        // The root is kept whole, since a poke may come before its first frame.
        let is_root = |frame| frame == stretches[0].first_frame();
        if !is_root(*frames.start()) {
            let first = stretches.partition_point(|next| next.first_frame() <= *frames.start());
            stretches.drain(..first - 1);
        }
        Ok(stretches)
    }

    /// The frame of the first runtime error that a recording holds.
    pub(crate) async fn first_error(&self) -> Result<Option<u64>> {
        let Self::Recording { archive, branch } = self else { return Ok(None) };
        for line in archive.journal().branch(*branch)?.outlines(0) {
            let (_, line) = line?;
            let mut errors = line.entry.observed.errors.iter();
            if let Some(error) = errors.find(|error| error.level == Level::Error) {
                return Ok(Some(error.first_frame));
            }
            pause().await;
        }
        Ok(None)
    }
}

async fn read_stretches(
    archive: &Archive,
    game: &Game,
    branch: Option<u32>,
    frames: &RangeInclusive<u64>,
) -> Result<Vec<Stretch>> {
    let begin = |frame: u64, entry: usize, file: ContentHash| {
        let (archive, game) = (archive.clone(), game.clone());
        let load = move || Ok(archive.session_at(&game, file, entry)?.machine().clone());
        Stretch::new(frame, Arc::new(load))
    };
    let branch = archive.journal().branch(branch)?;
    let mut stretches = Vec::<Stretch>::new();
    let mut checked_frame = 0;
    let mut unchecked = None;
    for line in branch.outlines(branch.entry_to_play_from(*frames.start())?) {
        let (entry, line) = line?;
        if line.start_frame() > *frames.end() {
            break;
        }
        let action = &line.entry.action;
        let mut played = 0;
        let mut play_to = |stretches: &mut [Stretch], offset: u64| {
            let inputs = Input::window(action.inputs(), played, offset - played);
            played = offset;
            if let Some(stretch) = stretches.last_mut() {
                inputs.into_iter().for_each(|input| stretch.push_input(input));
            }
        };
        if let (Some(stretch), 0) = (stretches.last_mut(), action.frames()) {
            stretch.push(action);
        }
        for (offset, file) in line.kept_states() {
            play_to(&mut stretches, offset);
            stretches.push(begin(line.start_frame() + offset, entry, file));
        }
        play_to(&mut stretches, action.frames());

        unchecked = Some((entry, line.entry.digests.state));
        if line.entry.frame >= checked_frame + CHECK_PERIOD {
            checked_frame = line.entry.frame;
            check(&mut stretches, unchecked.take());
        }
        pause().await;
    }
    check(&mut stretches, unchecked);
    if stretches.first().is_none_or(|first| first.first_frame() > *frames.start()) {
        let cause = "a state to start from is missing".into();
        return Err(framestep_recording::ArchiveError::Damaged(cause).into());
    }
    Ok(stretches)
}

fn check(stretches: &mut [Stretch], claim: Option<(usize, framestep_types::Digest)>) {
    if let (Some(stretch), Some((entry, state))) = (stretches.last_mut(), claim) {
        stretch.push_check(entry, state);
    }
}
