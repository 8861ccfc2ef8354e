//! The records that came with store format 2, as CBOR maps.

use std::time::Duration;

use framestep_session::SymbolSource;
use framestep_types::{ContentHash, Model};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{
    stored::{Stored, stored_as_is, stored_enums, stored_structs},
    v1::TagV1,
};
use crate::{
    ExplorationId,
    catalog::{ExplorationRecord, JobState, JobStatus},
};

stored_as_is!(ExplorationId);

stored_enums! {
    JobStateV2 for JobState { Searching, Shrinking, Stopping, Done, Failed }
}

stored_structs! {
    ExplorationV2 for ExplorationRecord {
        id: ExplorationId,
        tag = meta: TagV1,
        rom: ContentHash,
        symbols: Vec<SymbolSource>,
        model: Model,
        from_checkpoint: bool,
        emulation_revision: u32,
        frames: Option<u64>,
        time: Option<Duration>,
        ttl: Duration,
        threads: u32,
        status: JobStatusV2,
        result_bytes: u64,
    }

    JobStatusV2 for JobStatus {
        state: JobStateV2,
        progress: ByteBuf,
        elapsed: Duration,
        message: String,
    }
}
