//! Checking an archive by replay, or a controller trace by its rules.

use framestep_client::Evidence;
use framestep_recording::{Verdict, Verification};
pub use framestep_trace::Outcome;
use serde_json::{Value, json};

use crate::game::Cartridge;

pub struct Checked {
    pub outcome: Outcome,
    pub json: Value,
    pub text: String,
}

/// Blocks until it is done. `progress` is told of the frames replayed since its last call.
pub fn check(
    evidence: Evidence,
    rom: Option<Cartridge>,
    progress: &(dyn Fn(u64) + Sync),
) -> Checked {
    let found = match evidence {
        Evidence::Trace(file) => {
            let found = framestep_trace::verify(file);
            return Checked { outcome: found.result, json: json!(found), text: found.to_string() };
        }
        Evidence::Archive(Ok(archive)) => framestep_recording::verify(&archive, rom, progress),
        Evidence::Archive(Err(error)) => Verification::from(error),
    };
    let outcome = match found.result {
        Verdict::Verified => Outcome::Verified,
        Verdict::Mismatch => Outcome::Mismatch,
        Verdict::Malformed => Outcome::Malformed,
        Verdict::Unverifiable => Outcome::Unverifiable,
    };
    Checked { outcome, json: json!(found), text: found.to_string() }
}
