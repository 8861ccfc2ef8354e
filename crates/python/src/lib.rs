//! `framestep._native`. Its types are described in `client/python/src/framestep/_native.pyi`.
//! Whatever emulates lets go of the GIL meanwhile.

mod console;
mod episode;
mod error;
mod game;
mod latest_frame;
mod memory;
mod pool;
mod wram_copy;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        console::Console,
        episode::Episode,
        game::{Game, Inputs, State, apply_patch},
        memory::Memory,
        pool::{Outcome, Pool},
    };
}
