//! The runtime's error type.

use crate::Bytes;

/// A result whose error is the runtime's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. Only [`Error::DeviceLost`] outlasts the call: after any other, the device works.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No adapter matches what was asked for.
    #[error("no GPU adapter: {0}")]
    NoAdapter(String),

    /// The adapter would not give a device.
    #[error("cannot open {adapter}: {reason}")]
    #[non_exhaustive]
    Open {
        /// The adapter's name.
        adapter: String,
        /// The driver's words.
        reason: String,
    },

    /// A setting, from a builder or a `WARPWEFT_*` variable, has no meaning.
    #[error("invalid setting: {0}")]
    Setting(String),

    /// An allocation would pass the memory budget, even with every idle buffer released.
    #[error(
        "over the GPU memory budget: {} asked for with {} in use, of a budget of {}",
        Bytes(*.requested), Bytes(*.in_use), Bytes(*.budget)
    )]
    #[non_exhaustive]
    OverBudget {
        /// Bytes asked for.
        requested: u64,
        /// Bytes held by live buffers.
        in_use: u64,
        /// The budget in bytes.
        budget: u64,
    },

    /// The driver or the host had no memory left.
    #[error("out of {place} memory: {} asked for", Bytes(*.requested))]
    #[non_exhaustive]
    OutOfMemory {
        /// `GPU` or `host`.
        place: &'static str,
        /// Bytes asked for.
        requested: u64,
    },

    /// The device is gone, and so is everything on it. Open a new one.
    #[error("the GPU device was lost: {0}")]
    DeviceLost(String),

    /// A shader does not compile, or its bindings do not fit. The message quotes the source line.
    #[error("shader `{label}`: {message}")]
    #[non_exhaustive]
    Shader {
        /// The shader's label.
        label: String,
        /// What is wrong.
        message: String,
        /// The line at fault, counted from 1, where there is one.
        line: Option<u32>,
    },

    /// The work is beyond a limit of the device.
    #[error("{0}")]
    Limit(String),

    /// An argument is wrong: a length, a range, an overlap, a buffer of another device.
    #[error("{0}")]
    Invalid(String),

    /// A kernel met a bad value, such as an index out of range, while computing the buffer that was read.
    #[error("{0}")]
    Fault(String),
}
