//! Reading and writing the files that a caller names.

use std::{
    fmt::Display,
    fs::File,
    io::{self, Read, Write},
    path::Path,
};

use warpweft_runtime::internal::Bytes;

use crate::{Error, Result};

pub(crate) fn error(path: &Path, reason: impl Display) -> Error {
    Error::File { path: path.into(), reason: reason.to_string() }
}

/// The first `most` bytes of a file, and one more if it has them.
pub(crate) fn read_start(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize + 1);
    file.take(most.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A text file of up to `most` bytes, less any byte order mark.
pub(crate) fn read_text(path: &Path, most: u64) -> Result<String> {
    let bytes = read_start(path, most).map_err(|reason| error(path, reason))?;
    if bytes.len() as u64 > most {
        return Err(error(path, format_args!("it is larger than the limit of {}", Bytes(most))));
    }
    let text = String::from_utf8(bytes).map_err(|_| error(path, "it is not UTF-8 text"))?;
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

/// Leaves the file whole, or as it was.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    warpweft_io::replace_file(path, |file| file.write_all(bytes)).map_err(|reason| unwritable(path, reason))
}

/// Writes a new file that only its owner can read, and never in another's place.
#[cfg(feature = "bundle")]
pub(crate) fn write_secret(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let path = std::path::absolute(path)?;
        // Without the temporary file's name, which would only confuse.
        let mut file =
            tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path)).map_err(|why| why.kind())?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(file.persist_noclobber(&path).map(drop)?)
    };
    write().map_err(|reason| unwritable(path, reason))
}

fn unwritable(path: &Path, reason: io::Error) -> Error {
    error(path, format_args!("cannot write it: {reason}"))
}
