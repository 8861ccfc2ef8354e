//! What one request, session, owner or principal may use. `node.proto` describes each limit.

use serde::Deserialize;

use crate::Refusal;

/// Calls a macro with every limit and its default, so that they are listed once.
macro_rules! with_every_limit {
    ($apply:ident) => {
        $apply! {
            input_frames = 3_600,
            step_inputs = 1_024,
            step_frames = 216_000,
            step_seconds = 300,
            samples = 8,
            initial_frames = 3_600,
            rom_bytes = 8 << 20,
            symbol_file_bytes = 64 << 20,
            archive_bytes = 2_048 << 20,
            recording_frames = 216_000,
            recording_bytes = 64 << 20,
            recording_seconds = 900,
            max_recording_frames = 21_600_000,
            max_recording_bytes = 1_024 << 20,
            max_recording_seconds = 90_000,
            node_sessions = 200_000,
            principal_sessions = 200_000,
            owner_sessions = 200_000,
            session_checkpoints = 4_096,
            waiting_creates = 1_024,
            wait_seconds = 3_600,
            ttl_seconds = 900,
            max_ttl_seconds = 7 * 86_400,
            queued_commands = 32_768,
            batch_items = 4_096,
            reply_bytes = 64 << 20,
            clip_frames = 216_000,
            principal_bytes = 0,
            connections = 4_096,
            connection_streams = 1_024,
            transfers = 32,
            queued_reply_bytes = 256 << 20,
            running_step_bytes = 64 << 20,
            receipt_bytes = 64 << 20,
            symbol_memory_bytes = 256 << 20,
            transfer_bytes = 128 << 20,
            transfer_idle_seconds = 60,
            debug_frames = framestep_debugger::DEFAULT_MAX_FRAMES,
            debug_bytes = 128 << 20,
            history_bytes = 256 << 20,
            explain_seconds = 10,
            node_explorations = 8,
            principal_explorations = 8,
            owner_explorations = 4,
            exploration_frames = 10_000_000_000,
            exploration_seconds = 86_400,
            awake_bytes = 2_048 << 20,
            sleeping_bytes = 256 << 20,
            scratch_bytes = 1_024 << 20,
        }
    };
}
pub(crate) use with_every_limit;

macro_rules! define_limits {
    ($($name:ident = $default:expr,)*) => {
        #[derive(Debug, Clone, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Limits {
            $(pub $name: u64,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Limits {
            fn all(&self) -> Vec<(&'static str, u64)> {
                vec![$((stringify!($name), self.$name),)*]
            }
        }
    };
}

with_every_limit!(define_limits);

impl Limits {
    pub(crate) fn validate(&self) -> Result<(), String> {
        const MAY_BE_ZERO: [&str; 5] =
            ["samples", "initial_frames", "waiting_creates", "principal_bytes", "explain_seconds"];
        const HIGHEST: u64 = 1 << 50;
        for (name, value) in self.all() {
            let lowest = u64::from(!MAY_BE_ZERO.contains(&name));
            let highest = match name {
                "rom_bytes" => framestep_gameboy::MAX_ROM_BYTES as u64,
                "step_frames" => framestep_recording::MAX_STEP_FRAMES,
                "reply_bytes" => u32::MAX.into(),
                "exploration_frames" => HIGHEST,
                _ if name.ends_with("_bytes") => HIGHEST,
                _ => u32::MAX.into(),
            };
            if !(lowest..=highest).contains(&value) {
                return Err(format!("limits.{name} is {value}; use {lowest} to {highest}"));
            }
        }
        Ok(())
    }
}

/// Refuses `amount` if it is past the named limit: `within!(limits.samples, count, "samples in a step")`.
macro_rules! within {
    ($limits:ident . $name:ident, $amount:expr, $what:expr) => {
        $crate::limits::check(stringify!($name), $limits.$name, $amount as u64, $what)
    };
}
pub(crate) use within;

pub(crate) fn check(
    name: &'static str,
    value: u64,
    amount: u64,
    what: &str,
) -> Result<(), Refusal> {
    if amount <= value {
        return Ok(());
    }
    let message = format!("{amount} {what} is over the limit of {value} ({name})");
    Err(Refusal::new(framestep_api::Reason::LimitExceeded, message).with_limit(name, value))
}
