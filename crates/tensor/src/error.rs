//! The tensor crate's error type.

/// A result whose error is the tensor crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a tensor operation failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The arguments do not fit the operation: their shapes, axes, dtypes or devices.
    #[error("{op}: {problem}")]
    #[non_exhaustive]
    Invalid {
        /// The operation's name.
        op: &'static str,
        /// What is wrong, with the shapes or dtypes concerned.
        problem: String,
    },

    /// The device failed, ran out of memory, or met a bad index.
    #[error(transparent)]
    Runtime(#[from] warpweft_runtime::Error),

    /// A file could not be read or written.
    #[cfg(any(feature = "npy", feature = "safetensors"))]
    #[error(transparent)]
    File(#[from] warpweft_io::Error),
}

/// An [`Error::Invalid`] of `op`, with a formatted problem.
macro_rules! invalid {
    ($op:expr, $($problem:tt)+) => {
        $crate::Error::Invalid { op: $op, problem: format!($($problem)+) }
    };
}
pub(crate) use invalid;
