//! What can go wrong in finding or loading a model.

use std::path::{Path, PathBuf};

/// The result of finding, loading or running a model.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be found, loaded or run. The message is complete: it includes every cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The path is not a folder, and cannot be a model's name.
    #[error("{}: {}", .0.display(), if .0.exists() { "not a folder" } else { "no such folder" })]
    NoSuchFolder(PathBuf),
    /// The hub does not know the model, or will not show it.
    #[error(
        "{model} is neither a folder nor a model that {endpoint} offers (HTTP {status}); \
         check the name, which is usually `owner/model`, and any revision, or set HF_TOKEN if the model is private or gated"
    )]
    #[non_exhaustive]
    UnknownModel {
        /// The name that was asked for.
        model: String,
        /// The hub that was asked.
        endpoint: String,
        /// Its answer: 401, 403 or 404.
        status: u16,
    },
    /// The model lacks a file that it needs.
    #[error("{model} has no {file}")]
    #[non_exhaustive]
    MissingFile {
        /// The model's name or folder.
        model: String,
        /// The file's name within the model.
        file: String,
    },
    /// The hub cannot be asked, and the cache does not have the answer.
    #[error("{what} is not in the cache at {}, and {reason}", cache.display())]
    #[non_exhaustive]
    NotCached {
        /// The model, or one file of it.
        what: String,
        /// The cache folder.
        cache: PathBuf,
        /// Why the hub cannot be asked.
        reason: String,
    },
    /// A request to the hub failed.
    #[error("cannot fetch {url}: {reason}")]
    #[non_exhaustive]
    Download {
        /// What was requested.
        url: String,
        /// How it failed.
        reason: String,
    },
    /// The file system failed, or another source of files.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file or folder in question.
        path: PathBuf,
        /// What went wrong there.
        cause: std::io::Error,
    },
    /// One of the model's files is damaged, or contradicts another.
    #[error("{}: {reason}", path.display())]
    #[non_exhaustive]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The model asks for something that this crate cannot run.
    #[error("{}: {what} is not supported (supported: {supported})", path.display())]
    #[non_exhaustive]
    Unsupported {
        /// The file that asks for it.
        path: PathBuf,
        /// The setting and its value.
        what: String,
        /// What would have worked.
        supported: &'static str,
    },
    /// The tokenizer rejected a text.
    #[error("cannot tokenize the text: {0}")]
    Tokenize(String),
    /// A weight does not have the shape that the model's settings call for.
    #[error("the weight {name} is {found:?}, but the model's settings call for {expected:?}")]
    #[non_exhaustive]
    WeightShape {
        /// The weight's name.
        name: String,
        /// The shape that it should have.
        expected: Vec<usize>,
        /// The shape that it has.
        found: Vec<usize>,
    },
    /// There are more tokens than the model can attend to.
    #[error("{tokens} tokens are over the model's context of {limit}")]
    #[non_exhaustive]
    Context {
        /// How many there are.
        tokens: usize,
        /// How many there may be.
        limit: usize,
    },

    /// The chat template is missing or damaged, or refuses the messages.
    #[error("the chat template {0}")]
    Template(String),

    /// A network's results are NaN or infinite.
    #[error(
        "the model's scores are not finite: a weight is damaged, f16 overflowed, or a hook left no token"
    )]
    NotFinite,

    /// What was given to a model does not fit it.
    #[error("invalid input: {0}")]
    Invalid(String),
    /// A tensor operation or its device failed.
    #[error(transparent)]
    Tensor(#[from] warpweft_tensor::Error),
}

impl From<warpweft_tensor::runtime::Error> for Error {
    fn from(error: warpweft_tensor::runtime::Error) -> Self {
        Self::Tensor(error.into())
    }
}

impl Error {
    /// The runtime's error, if one is the cause. Match it to find a lost device or a full budget.
    pub fn runtime(&self) -> Option<&crate::runtime::Error> {
        match self {
            Self::Tensor(error) => error.runtime(),
            _ => None,
        }
    }

    pub(crate) fn io(path: &Path, cause: std::io::Error) -> Self {
        Self::File { path: path.to_owned(), cause }
    }

    pub(crate) fn damaged(path: &Path, reason: impl ToString) -> Self {
        Self::Damaged { path: path.to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn unsupported(path: &Path, what: impl Into<String>, supported: &'static str) -> Self {
        Self::Unsupported { path: path.to_owned(), what: what.into(), supported }
    }
}
