//! What can go wrong, and the search for the name that was meant.

use crate::diagnostic::Diagnostic;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a formula could not be read or evaluated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is at fault, in the place that the diagnostic shows.
    #[error("{0}")]
    Syntax(Box<Diagnostic>),
    /// The formula has no variable or output of this name.
    #[error("the formula has no {kind} `{name}`; {hint}")]
    #[non_exhaustive]
    Unknown {
        /// What was looked for: `variable` or `output`.
        kind: &'static str,
        /// The name that was asked for.
        name: String,
        /// The nearest name, or else those that there are.
        hint: String,
    },
    /// The formula passes a limit of size.
    #[error("the formula has more than {limit} {what}")]
    #[non_exhaustive]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// The most that is allowed.
        limit: usize,
    },
    /// The arguments of a call do not fit the formula or each other.
    #[error("{0}")]
    Invalid(String),
    /// The device failed.
    #[error(transparent)]
    Runtime(#[from] warpweft_runtime::Error),
}

impl Error {
    pub(crate) fn unknown(kind: &'static str, name: &str, known: &[String]) -> Self {
        let hint = match nearest(name, known.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("it has {}", listed(known)),
        };
        Self::Unknown { kind, name: name.into(), hint }
    }

    /// The runtime's error, if one is the cause. Match it to find a lost device or a full budget.
    pub fn runtime(&self) -> Option<&warpweft_runtime::Error> {
        match self {
            Self::Runtime(error) => Some(error),
            _ => None,
        }
    }

    /// The place in the text that is at fault, for an editor to mark.
    pub fn diagnostic(&self) -> Option<&Diagnostic> {
        match self {
            Self::Syntax(diagnostic) => Some(diagnostic),
            _ => None,
        }
    }
}

/// The first few of `names`, for a message.
pub(crate) fn listed(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| format!("`{}`", name.escape_debug())).collect();
    match names.len() {
        0 => "none".into(),
        1..=SHOWN => shown.join(", "),
        all => format!("{} and {} more", shown.join(", "), all - SHOWN),
    }
}

/// The candidate that `name` is most likely a slip for: one that differs in case, or by an edit in three letters.
pub(crate) fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (name, length) = (name.to_lowercase(), name.chars().count());
    // Distances take quadratic time, and no one mistypes a name this long.
    if length > 100 {
        return None;
    }
    let allowed = length / 3;
    let alike = candidates.into_iter().filter(|other| other.chars().count().abs_diff(length) <= allowed);
    let scored = alike.map(|other| (strsim::osa_distance(&name, &other.to_lowercase()), other));
    scored.filter(|(edits, _)| *edits <= allowed).min_by_key(|(edits, _)| *edits).map(|(_, other)| other)
}
