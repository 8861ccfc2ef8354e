#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the stored state cannot be used: {0}")]
pub struct StateError(pub(crate) &'static str);
