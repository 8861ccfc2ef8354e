use std::{io, path::Path};

/// Why the daemon cannot start. The message names the cause and the next thing to try.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The flags or the config are wrong.
    #[error("{0}")]
    Config(String),
    /// The machine is in the way: a port or directory in use, a damaged store.
    #[error("{0}")]
    Environment(String),
}

impl From<framestep_store::StoreError> for StartError {
    fn from(error: framestep_store::StoreError) -> Self {
        Self::Environment(error.to_string())
    }
}

pub(super) fn cannot(verb: &str, path: &Path) -> impl Fn(io::Error) -> StartError {
    move |error| StartError::Environment(format!("cannot {verb} {}: {error}", path.display()))
}
