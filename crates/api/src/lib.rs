//! Framestep's gRPC API: generated code, metadata keys, refusal reasons, and conversions between
//! wire types and the shared words of `framestep-types`.

mod convert;
pub mod rom_zip;

/// The generated messages, clients and servers of `framestep.v1`.
#[allow(clippy::large_enum_variant, clippy::doc_lazy_continuation)]
pub mod v1 {
    tonic::include_proto!("framestep.v1");
}

pub use convert::{buttons_from_wire, buttons_to_wire, model_from_wire, region_from_wire};
pub use v1::Reason;

/// The encoded `FileDescriptorSet`, with comments and options.
pub const DESCRIPTOR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptor.bin"));

/// Where a daemon listens unless told otherwise.
pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7224";

/// The size of the chunks in which files travel, well under gRPC's default message limit.
pub const CHUNK_BYTES: usize = 1 << 20;

/// The health-check service that is serving only while the node takes new sessions.
pub const PLACEMENT_SERVICE: &str = "placement";

/// Metadata keys; `access.proto` describes each.
pub mod metadata {
    pub const AUTHORIZATION: &str = "authorization";
    pub const OWNER: &str = "framestep-owner";
    pub const GRANT: &str = "framestep-grant";
    pub const NODE: &str = "framestep-node";
    pub const CONSOLE: &str = "framestep-console";
    pub const REASON: &str = "framestep-reason";
    pub const RETRY_AFTER_MS: &str = "framestep-retry-after-ms";
    /// The `ErrorInfo` domain.
    pub const ERROR_DOMAIN: &str = "framestep";
}

impl Reason {
    /// As in `ErrorInfo` and the `framestep-reason` trailer: `SESSION_NOT_FOUND`.
    pub fn name(self) -> &'static str {
        &self.as_str_name()["REASON_".len()..]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::from_str_name(&format!("REASON_{name}"))
    }
}
