use framestep_types::{Location, is_default};
use serde::{Deserialize, Serialize};

use crate::{Crash, ErrorKind, HangWatch, event_log::SerialLine, sampler::PlaytestState};

/// What a monitor carries from one frame to the next. With it and the machine, a replay yields the
/// same [`Observations`](crate::Observations) as the play did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct MonitorState {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) serial: SerialLine,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) crashes: Vec<(ErrorKind, Location)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) playtest: Option<PlaytestState>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rst38_loop: Option<Crash>,
    /// The dot of the last `%ZEROCLKS%`.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) clocks_zeroed: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) hang_watch: HangWatch,
}
