//! The cache's error type.

use std::path::PathBuf;

/// A result whose error is the cache's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Trouble with what the cache itself stores is never one of these: it is a
/// [warning](crate::ShaderCache::warnings).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A bad setting, a shader that does not compile, or a lost device.
    #[error(transparent)]
    Runtime(#[from] warpweft_runtime::Error),

    /// An argument is wrong.
    #[error("{0}")]
    Invalid(String),

    /// A file or a folder that was named cannot be read or written, or does not hold what it should.
    #[error("{}: {reason}", path.display())]
    #[non_exhaustive]
    File {
        /// The file or the folder.
        path: PathBuf,
        /// What is wrong.
        reason: String,
    },

    /// A text is not a manifest or a key.
    #[error("{0}")]
    Damaged(String),

    /// A bundle is not to be trusted. None of its shaders has been parsed.
    #[error("bundle refused: {reason}")]
    #[non_exhaustive]
    Refused {
        /// The rule that it broke.
        rule: Refusal,
        /// How.
        reason: String,
    },

    /// A bundle's server, or the browser's storage, did not answer as it should.
    #[error("{0}")]
    Unavailable(String),
}

impl Error {
    /// The runtime's error, if one is the cause. Match it to find a lost device or a full budget.
    pub fn runtime(&self) -> Option<&warpweft_runtime::Error> {
        match self {
            Self::Runtime(error) => Some(error),
            _ => None,
        }
    }
}

/// The rule that a bundle broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// It is not at an allowed origin.
    Origin,
    /// It is larger than allowed.
    Oversized,
    /// It is no bundle, or one of a later version.
    Malformed,
    /// Its signer is not among the allowed keys.
    UnknownKey,
    /// It is not what was signed.
    Altered,
    /// Its time is up.
    Expired,
}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::Invalid(message.into())
}
