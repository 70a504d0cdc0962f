//! Writing to streams that may have been closed, where `println!` would panic.

use std::fmt::Display;
use std::io::{self, Write};

/// Writes a line to stderr, if anyone is listening.
pub(crate) fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Whether `error` only says that the reader has had enough, as `head` does.
pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
