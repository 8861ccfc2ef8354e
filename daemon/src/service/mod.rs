//! The tonic services. Wire types come in, are validated into domain types, and stop here.
//! Each service holds only the parts that its calls need.

mod checkpoint;
mod debug;
mod debuggers;
mod exploration;
mod file;
mod from_wire;
mod front_door;
mod gate;
mod node;
mod operator;
mod readiness;
mod recording;
mod replays;
mod reply_memory;
mod session;
mod status;
mod to_wire;
mod transfer;

pub(crate) use self::{
    checkpoint::CheckpointApi,
    debug::DebugApi,
    debuggers::Debuggers,
    exploration::{ExplorationApi, resume_explorations},
    file::FileApi,
    front_door::FrontDoor,
    gate::Gate,
    node::NodeApi,
    operator::OperatorApi,
    readiness::Readiness,
    recording::RecordingApi,
    replays::Replays,
    reply_memory::ReplyMemory,
    session::SessionApi,
    transfer::Transfers,
};
use self::{
    status::{Rpc, respond},
    transfer::Download,
};
