#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The evaluation file or the output folder is the user's to mend.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Client(#[from] framestep_client::Error),
}

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;
