//! What can go wrong with a file.

use std::path::PathBuf;

/// The result of reading or writing an array or a table.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an array or a table could not be made, read or written. The message is complete: it includes every cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Any of the other errors, met in a file that was given by path.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The path as it was given.
        path: PathBuf,
        /// What went wrong there.
        cause: Box<Error>,
    },
    /// The stream or the file system failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The input ends before its contents do.
    #[error("truncated: the {part} should be {expected} bytes, but only {found} are there")]
    #[non_exhaustive]
    Truncated {
        /// The part that is cut short, such as `header` or `data`.
        part: &'static str,
        /// How many bytes that part should have.
        expected: u64,
        /// How many it has.
        found: u64,
    },
    /// The contents break the format's rules.
    #[error("invalid {format} file: {reason}")]
    #[non_exhaustive]
    Damaged {
        /// The format's name.
        format: &'static str,
        /// The rule that is broken.
        reason: String,
    },
    /// Something well formed that this crate or the format cannot hold, such as complex numbers.
    #[error("{0}")]
    Unsupported(String),
    /// A shape that is too large, or that does not match the data.
    #[error("{0}")]
    Invalid(String),
    /// The file has no tensor of this name.
    #[error("no tensor named {0:?}")]
    NoSuchTensor(String),
    /// A table's row, cell or column cannot be read as asked, or could be read in two ways.
    #[cfg(feature = "csv")]
    #[error("{0}")]
    Table(crate::table::Remark),
}

impl Error {
    #[cfg(any(
        feature = "csv",
        feature = "npz",
        feature = "safetensors",
        all(feature = "npy", not(target_family = "wasm"))
    ))]
    pub(crate) fn in_file(self, path: &std::path::Path) -> Self {
        Self::File { path: path.to_owned(), cause: Box::new(self) }
    }
}
