//! The crate's error type.

use std::path::PathBuf;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any error of yours, from a stream or a sampler.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why a plot could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting has no meaning, or the data does not fit it.
    #[error("{0}")]
    Invalid(String),

    /// The device failed and the CPU could not stand in, or memory ran out.
    #[error(transparent)]
    Runtime(#[from] warpweft_runtime::Error),

    /// Your [`Stream`](crate::Stream) failed.
    #[error(transparent)]
    Stream(BoxError),

    /// Your sampler failed.
    #[error(transparent)]
    Sampler(BoxError),

    /// A file could not be written. What was there before is intact.
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// The system's words.
        cause: std::io::Error,
    },

    /// One figure of a [`Batch`](crate::Batch) failed.
    #[error("figure {index} of the batch: {cause}")]
    #[non_exhaustive]
    InBatch {
        /// Which, counted from 0.
        index: usize,
        /// Why.
        cause: Box<Error>,
    },
}

impl Error {
    /// The runtime's error, if one is the cause. Match it to find a lost device or a full budget.
    pub fn runtime(&self) -> Option<&warpweft_runtime::Error> {
        match self {
            Self::Runtime(error) => Some(error),
            Self::InBatch { cause, .. } => cause.runtime(),
            _ => None,
        }
    }
}

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        match $holds {
            true => {}
            false => return Err(crate::Error::Invalid(format!($($message)+))),
        }
    };
}
pub(crate) use require;
