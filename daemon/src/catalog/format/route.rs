//! A checkpoint's route, as a CBOR map in a zstd frame. It came with store format 2.

use std::sync::Arc;

use framestep_session::{Action, State};
use framestep_types::{Buttons, Model};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::stored::{Stored, stored_as_is};
use crate::{
    Result,
    catalog::{Moves, PowerOn, Route, Start},
};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RouteV2 {
    start: StartV2,
    first_frame: u64,
    consoles: Vec<MovesV2>,
}

stored_as_is!(RouteV2);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StartV2 {
    PowerOn(PowerOnV2),
    /// Packed against the checkpoint's own file.
    State(ByteBuf),
}

#[derive(Clone, Serialize, Deserialize)]
struct PowerOnV2 {
    model: Model,
    save: Option<ByteBuf>,
    clock_seconds: Option<u64>,
    ram_seed: Option<u64>,
    partner: Option<Box<Self>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct MovesV2 {
    /// Pairs of bytes: buttons, and the frames for which they were held.
    runs: ByteBuf,
    changes: Vec<(u64, Action)>,
}

impl PowerOnV2 {
    fn of(PowerOn { model, save, clock_seconds, ram_seed, partner }: &PowerOn) -> Self {
        Self {
            model: *model,
            save: save.clone().map(Into::into),
            clock_seconds: *clock_seconds,
            ram_seed: *ram_seed,
            partner: partner.as_deref().map(Self::of).map(Box::new),
        }
    }

    fn into_live(self) -> PowerOn {
        let Self { model, save, clock_seconds, ram_seed, partner } = self;
        let partner = partner.map(|partner| Box::new(partner.into_live()));
        PowerOn { model, save: save.map(ByteBuf::into_vec), clock_seconds, ram_seed, partner }
    }
}

impl RouteV2 {
    /// `end` is the state file of the checkpoint.
    pub fn write(route: &Route, end: &[u8]) -> Result<Vec<u8>> {
        let start = match &route.start {
            Start::PowerOn(settings) => StartV2::PowerOn(PowerOnV2::of(settings)),
            Start::Checkpoint(file) | Start::State(file) => {
                StartV2::State(State::decode(file)?.pack(end)?.into())
            }
        };
        let stored = |Moves { runs, changes, .. }: &Moves| MovesV2 {
            runs: Vec::from_iter(runs.iter().flat_map(|&(held, frames)| [held.bits(), frames]))
                .into(),
            changes: changes.iter().map(|(frame, it)| (*frame, Action::clone(it))).collect(),
        };
        let consoles = route.moves.iter().map(stored).collect();
        Ok(Self::compress(&Self { start, first_frame: route.first_frame, consoles }))
    }

    pub fn read(bytes: &[u8], end: &[u8]) -> Result<Route> {
        let Self { start, first_frame, consoles } = Self::decompress(bytes)?;
        let start = match start {
            StartV2::PowerOn(settings) => Start::PowerOn(Arc::new(settings.into_live())),
            StartV2::State(packed) => Start::State(State::unpack_file(&packed, end)?.into()),
        };
        let mut route = Route::new(first_frame, start, consoles.len());
        for (moves, MovesV2 { runs, changes }) in route.moves.iter_mut().zip(consoles) {
            for (frame, action) in changes {
                moves.last_frame = frame;
                moves.push_change(action);
            }
            let run = |&[held, frames]: &[u8; 2]| (Buttons::from_bits(held), frames);
            moves.runs = runs.as_chunks().0.iter().map(run).collect();
            let frames: u64 = moves.runs.iter().map(|&(_, frames)| u64::from(frames)).sum();
            moves.last_frame = first_frame + frames;
        }
        Ok(route)
    }
}
