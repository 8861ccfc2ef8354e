//! Intervals of a branch as pictures and sound, in game time.

use std::{io, ops::RangeInclusive};

use framestep_gameboy::{Machine, SoundSink};
use framestep_media::GifWriter;
use framestep_session::{Game, pause};
use framestep_types::Input;

use crate::{
    Archive, ArchiveError, Branch, Doubts, Position, Replay, ReplayError, Span, replay::Capture,
    shots::stored_pictures,
};

pub const MAX_CUTS: usize = 16;
/// The most frames whose sound is held at once.
const SOUND_PIECE_FRAMES: u64 = 600;

pub struct Clip {
    pub file: Vec<u8>,
    pub pictures: u64,
    /// Set when the stored pictures were used.
    pub why_not_replayed: Option<String>,
    /// See [`Doubts`].
    pub may_be_off: Option<String>,
}

/// Cuts that have been checked against their branch.
pub struct ClipPlan<'a> {
    archive: &'a Archive,
    branch: Branch<'a>,
    cuts: Vec<RangeInclusive<u64>>,
}

fn length(cut: &RangeInclusive<u64>) -> u64 {
    cut.end() - cut.start() + 1
}

impl<'a> ClipPlan<'a> {
    /// No cuts means the whole branch.
    pub fn new(
        archive: &'a Archive,
        branch: Option<u32>,
        cuts: &[Span],
    ) -> Result<Self, ReplayError> {
        if cuts.len() > MAX_CUTS {
            let message = format!("a clip has at most {MAX_CUTS} cuts, not {}", cuts.len());
            return Err(ReplayError::OutOfRange(message));
        }
        let branch = archive.journal().branch(branch)?;
        let spans = if cuts.is_empty() { &[Span::default()][..] } else { cuts };
        let cuts = spans.iter().map(|&span| branch.frames(span)).collect::<Result<_, _>>()?;
        Ok(Self { archive, branch, cuts })
    }

    pub fn frames(&self) -> u64 {
        self.cuts.iter().map(length).sum()
    }

    /// A picture for each `every` frames, or for more if that would make over `max_pictures`. Each
    /// cut gets at least one.
    pub async fn gif(
        &self,
        game: Result<Game, ReplayError>,
        every: u32,
        max_pictures: u32,
        scale: u32,
    ) -> Result<Clip, ReplayError> {
        let most = u64::from(max_pictures).max(self.cuts.len() as u64);
        let pictures = |every| self.cuts.iter().map(|cut| length(cut).div_ceil(every)).sum::<u64>();
        let mut every = u64::from(every.max(1)).max(self.frames().div_ceil(most));
        while pictures(every) > most {
            every += every.div_ceil(16);
        }
        match self.replayed_gif(game, every, scale).await {
            Err(error) if error.allows_stored_pictures() => {
                self.stored_gif(error, every, scale).await
            }
            replayed => replayed,
        }
    }

    fn replay(&self, game: &Game) -> Result<(Replay, Doubts), ReplayError> {
        let doubts = Doubts::about(self.archive);
        let start = self.branch.position(*self.cuts[0].start())?;
        Ok((Replay::for_viewing(self.archive, game, start, &doubts)?, doubts))
    }

    /// Shows the machine after each `every` frames, with how many frames that picture stands for.
    /// Gives what [may be off](Doubts).
    pub async fn show(
        &self,
        game: &Game,
        every: u64,
        mut show: impl FnMut(&Machine, u32) -> io::Result<()>,
    ) -> Result<Option<String>, ReplayError> {
        let (mut replay, doubts) = self.replay(game)?;
        for cut in &self.cuts {
            for first in cut.clone().step_by(every as usize) {
                let last = (first + every - 1).min(*cut.end());
                replay.seek(self.branch.position(last)?).await?;
                show(replay.session().machine(), (last - first + 1) as u32)
                    .map_err(ArchiveError::Io)?;
            }
        }
        Ok(doubts.describe(&self.cuts))
    }

    async fn replayed_gif(
        &self,
        game: Result<Game, ReplayError>,
        every: u64,
        scale: u32,
    ) -> Result<Clip, ReplayError> {
        let mut gif = GifWriter::new(Vec::new(), scale).map_err(ArchiveError::Io)?;
        let mut pictures = 0;
        let add = |machine: &Machine, frames| {
            pictures += 1;
            gif.add(machine.screen(), frames)
        };
        let may_be_off = self.show(&game?, every, add).await?;
        let file = gif.finish().map_err(ArchiveError::Io)?;
        Ok(Clip { file, pictures, why_not_replayed: None, may_be_off })
    }

    /// Each stored picture stands for the frames that led up to it; a cut's last also for the rest.
    async fn stored_gif(
        &self,
        why: ReplayError,
        every: u64,
        scale: u32,
    ) -> Result<Clip, ReplayError> {
        let mut gif = GifWriter::new(Vec::new(), scale).map_err(ArchiveError::Io)?;
        let mut pictures = 0;
        for cut in &self.cuts {
            let count = length(cut).div_ceil(every) as u32;
            let stored = stored_pictures(&self.branch, cut, count).await?;
            let mut first = *cut.start();
            for (picture, number) in stored.iter().zip(1..) {
                let last = if number == stored.len() { *cut.end() } else { picture.frame };
                gif.add(&self.archive.picture(picture.screen)?, (last - first + 1) as u32)
                    .map_err(ArchiveError::Io)?;
                (first, pictures) = (last + 1, pictures + 1);
                pause().await;
            }
        }
        if pictures == 0 {
            return Err(why);
        }
        let file = gif.finish().map_err(ArchiveError::Io)?;
        Ok(Clip { file, pictures, why_not_replayed: Some(why.to_string()), may_be_off: None })
    }

    /// As [`Self::show`], for the sound, which comes a piece at a time.
    pub async fn sound(
        &self,
        game: &Game,
        mut hear: impl FnMut(&[[i16; 2]]) -> io::Result<()>,
    ) -> Result<Option<String>, ReplayError> {
        let (mut replay, doubts) = self.replay(game)?;
        let mut sink = SoundSink::default();
        for cut in &self.cuts {
            for step in self.branch.try_steps(cut.clone())? {
                let (from, inputs) = step?;
                replay.seek(from).await?;
                let end = from.offset + Input::total_frames(&inputs);
                for offset in (from.offset..end).step_by(SOUND_PIECE_FRAMES as usize) {
                    let to = Position { offset: end.min(offset + SOUND_PIECE_FRAMES), ..from };
                    sink = replay.play(to, Capture::Sound(sink)).await?.sound.unwrap_or_default();
                    hear(&sink.take_samples()).map_err(ArchiveError::Io)?;
                }
                replay.compare_ahead().await?;
            }
        }
        Ok(doubts.describe(&self.cuts))
    }

    /// Sound is never stored, so this needs a replay.
    pub async fn wav(&self, game: &Game) -> Result<Clip, ReplayError> {
        let mut samples = Vec::new();
        let keep = |piece: &[[i16; 2]]| {
            samples.extend_from_slice(piece);
            Ok(())
        };
        let may_be_off = self.sound(game, keep).await?;
        let file = framestep_media::wav(samples.as_flattened(), SoundSink::RATE);
        Ok(Clip { file, pictures: 0, why_not_replayed: None, may_be_off })
    }
}
