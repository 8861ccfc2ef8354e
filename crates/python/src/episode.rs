//! A recording's transitions, for `framestep.dataset`.

use std::{num::NonZeroU32, path::PathBuf, sync::Arc};

use framestep_gameboy::Rom;
use framestep_media::{Channels, Palette, RawFormat};
use framestep_monitor::Evaluator;
use framestep_recording::{Archive, ArchiveError, ReplayError, Transition};
use framestep_session::complete;
use framestep_symbols::Expression;
use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::error::{bad_argument, bad_rom, invalid};

#[pyclass(frozen)]
pub struct Episode {
    episode: Mutex<framestep_recording::Episode>,
    format: RawFormat,
    /// Its change is the reward, in place of the task's.
    score: Option<Expression>,
    #[pyo3(get)]
    name: String,
    #[pyo3(get)]
    chain_head: String,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    rom: Option<Vec<u8>>,
    branch: Option<u32>,
    frame_skip: Option<NonZeroU32>,
    score: Option<String>,
    grey: bool,
    downscale: u32,
}

fn refused(error: ReplayError) -> PyErr {
    match error {
        ReplayError::Archive(ArchiveError::Newer(_)) => invalid("NEWER_FORMAT", error),
        ReplayError::Archive(ArchiveError::TooLarge { .. }) => invalid("LIMIT_EXCEEDED", error),
        ReplayError::Archive(_) => invalid("INVALID_FILE", error),
        ReplayError::OutOfRange(_) | ReplayError::OtherRom { .. } => bad_argument(error),
        _ => invalid("CANNOT_REPLAY", error),
    }
}

#[pymethods]
impl Episode {
    #[new]
    fn new(py: Python, path: PathBuf, settings: Settings) -> PyResult<Self> {
        py.detach(|| {
            let Settings { rom, branch, frame_skip, score, grey, downscale } = settings;
            let archive = Archive::open(&path).map_err(|error| refused(error.into()))?;
            let rom = rom.map(Rom::new).transpose().map_err(bad_rom)?;
            let game = archive.game(rom.map(Arc::new)).map_err(refused)?;
            let score = score.map(|text| Expression::parse(&text, &game.symbols)).transpose();
            let score = score.map_err(|error| invalid("INVALID_EXPRESSION", error))?;
            if score.as_ref().is_some_and(|it| it.is_text() || it.frame_function().is_some()) {
                let cause = "a dataset's score is a number read from memory, with no history";
                return Err(invalid("INVALID_EXPRESSION", cause));
            }
            let episode = framestep_recording::Episode::new(&archive, &game, branch, frame_skip);
            let channels = if grey { Channels::Grey } else { Channels::Rgb };
            Ok(Self {
                episode: Mutex::new(complete(episode).map_err(refused)?),
                format: RawFormat { channels, downscale, palette: Palette::default() },
                score,
                name: archive.journal().start().name.clone(),
                chain_head: archive.journal().totals().head.to_string(),
            })
        })
    }

    fn pixels(&self) -> Vec<u8> {
        self.format.pixels(self.episode.lock().session().machine().screen())
    }

    #[getter]
    fn frame(&self) -> u64 {
        self.episode.lock().session().frame()
    }

    #[getter]
    fn done(&self) -> bool {
        self.episode.lock().session().task().is_some_and(|(_, progress)| progress.done)
    }

    fn advance(&self, py: Python) -> PyResult<Option<(u8, f64)>> {
        py.detach(|| {
            let episode = &mut *self.episode.lock();
            let score = |episode: &framestep_recording::Episode| {
                let read = |score| Evaluator::begin(score, episode.session().machine()).value();
                self.score.clone().map(|score| read(score).as_f64())
            };
            let before = score(episode);
            let transition = complete(episode.advance()).map_err(refused)?;
            let gain = score(episode).zip(before).map(|(after, before)| after - before);
            Ok(transition
                .map(|Transition { buttons, reward, .. }| (buttons.bits(), gain.unwrap_or(reward))))
        })
    }
}
