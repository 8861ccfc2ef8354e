use std::{collections::BTreeMap, fmt, io, path::Path, path::PathBuf, time::Duration};

use framestep_api::Reason;
use framestep_types::ParseError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. After any error but [`Error::OutcomeUnknown`], nothing has changed.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The daemon said no.
    #[error("{}", .0.message)]
    Refused(Box<Refusal>),
    /// The client found the input bad, and sent nothing.
    #[error("{message}")]
    Invalid { reason: Reason, message: String },
    /// A local file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    /// No daemon answered.
    #[error("{0}")]
    Unreachable(String),
    /// A change was sent, and no answer came however often it was resent.
    #[error("{0}")]
    OutcomeUnknown(Box<Unsettled>),
}

#[derive(Debug, Clone, Default)]
pub struct Refusal {
    /// Unspecified for a reason that is newer than this client.
    pub reason: Reason,
    pub message: String,
    /// Set when the same call may succeed later.
    pub retry_after: Option<Duration>,
    /// For a limit, `limit` and `value`.
    pub details: BTreeMap<String, String>,
}

/// What settles a change of unknown outcome: send it again to `node` with this request id and
/// expected revision. It then runs once, or is answered from its receipt.
#[derive(Debug, Clone, Default)]
pub struct Unsettled {
    /// Such as `Step`.
    pub rpc: &'static str,
    pub node: Option<String>,
    /// Empty for a call that is safe to repeat without one.
    pub request_id: String,
    pub expected_revision: Option<u64>,
    pub cause: String,
}

impl fmt::Display for Unsettled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rpc, cause, .. } = self;
        write!(f, "it is unknown whether {rpc} took effect ({cause}); send it again")?;
        if !self.request_id.is_empty() {
            write!(f, " with request id {}", self.request_id)?;
        }
        self.expected_revision.map_or(Ok(()), |at| write!(f, " and expected revision {at}"))
    }
}

impl Error {
    /// Why the daemon or the client refused; unspecified for every other failure.
    pub fn reason(&self) -> Reason {
        match self {
            Self::Refused(refusal) => refusal.reason,
            Self::Invalid { reason, .. } => *reason,
            _ => Reason::Unspecified,
        }
    }

    pub fn retry_after(&self) -> Option<Duration> {
        if let Self::Refused(refusal) = self { refusal.retry_after } else { None }
    }

    pub fn invalid(reason: Reason, message: impl ToString) -> Self {
        Self::Invalid { reason, message: message.to_string() }
    }

    /// For a file that was read and is not what it should be.
    pub fn in_file(reason: Reason, path: &Path, cause: impl fmt::Display) -> Self {
        Self::invalid(reason, format!("{}: {cause}", path.display()))
    }

    pub fn file(path: &Path, error: &io::Error) -> Self {
        Self::File { path: path.into(), cause: plain_words(error) }
    }
}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        Self::invalid(Reason::InvalidArgument, error)
    }
}

/// An error's text without the operating system's number.
pub(crate) fn plain_words(error: &dyn fmt::Display) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_string()
}
