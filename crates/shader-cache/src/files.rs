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

/// Who may read a file, and whether it may take another's place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Secrecy {
    Open,
    #[cfg(feature = "bundle")]
    Secret,
}

/// Writes `bytes` beside `path` and then renames them, so that the file is whole or not there.
pub(crate) fn write(path: &Path, bytes: &[u8], secrecy: Secrecy) -> Result<()> {
    let write = || {
        #[cfg_attr(not(unix), allow(unused_mut, reason = "only Unix has modes to set"))]
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        if secrecy == Secrecy::Open {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        if !folder.is_dir() {
            return Err(io::Error::other("its folder does not exist"));
        }
        // Without the temporary file's name, which would only confuse.
        let mut file = builder.tempfile_in(folder).map_err(|error| io::Error::from(error.kind()))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        if secrecy == Secrecy::Open { file.persist(path) } else { file.persist_noclobber(path) }?;
        Ok(())
    };
    write().map_err(|reason: io::Error| error(path, format_args!("cannot write it: {reason}")))
}
