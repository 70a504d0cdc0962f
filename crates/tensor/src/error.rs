//! The tensor crate's error type.

/// A result whose error is the tensor crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a tensor operation failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The arguments do not fit the operation: their shapes, axes, dtypes or devices.
    #[error("{op}: {reason}")]
    #[non_exhaustive]
    Invalid {
        /// The operation's name.
        op: &'static str,
        /// What is wrong, with the shapes or dtypes concerned.
        reason: String,
    },

    /// The device failed, ran out of memory, or met a bad index.
    #[error(transparent)]
    Runtime(#[from] warpweft_runtime::Error),

    /// A file could not be read or written.
    #[cfg(any(feature = "npy", feature = "safetensors"))]
    #[error(transparent)]
    File(#[from] warpweft_io::Error),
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

/// An [`Error::Invalid`] of `op`, with a formatted reason.
macro_rules! invalid {
    ($op:expr, $($reason:tt)+) => {
        $crate::Error::Invalid { op: $op, reason: format!($($reason)+) }
    };
}
pub(crate) use invalid;
