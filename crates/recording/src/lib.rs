//! Recordings: a hash-chained journal and the files it names. `docs/format-archive.md` describes them.

mod archive;
mod branch;
mod caps;
mod clip;
mod doubts;
mod episode;
mod error;
mod export;
mod journal;
mod line;
mod line_parser;
mod link;
mod part;
mod record;
mod recorder;
mod replay;
mod review;
mod shots;
#[cfg(test)]
mod tests;
mod totals;
mod verify;
mod zip_file;
mod zip_reader;

pub use archive::{Archive, Files, Label};
pub use branch::{Branch, Span};
pub use clip::{Clip, ClipPlan, MAX_CUTS};
pub use doubts::Doubts;
pub use episode::{Episode, Transition};
pub use error::{ArchiveError, ReplayError};
pub use export::{write_csv, write_json, write_trace};
pub use journal::{Journal, LineSource, Position};
pub use line::{Line, StoredKeyframe, StoredPicture};
pub use part::Part;
pub use record::{Outset, record};
pub use recorder::{Appended, Draft, Recorder};
pub use replay::Replay;
pub use review::{Interval, Review, ReviewedInput};
pub use shots::Shot;
pub use totals::Totals;
pub use verify::{Intervention, TaskResult, Verdict, Verification, verify};
pub use zip_file::MAX_ARCHIVE_BYTES;

/// The newest. An archive is written in the oldest version that can hold it.
pub const FORMAT_VERSION: u64 = 2;
/// The longest step that a journal can hold.
pub const MAX_STEP_FRAMES: u64 = 1_000_000;
