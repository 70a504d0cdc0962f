//! Replacing a file all at once.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Gives `path` what `write` produces, or leaves it as it was.
#[cfg(any(feature = "npy", feature = "safetensors"))]
pub(crate) fn save(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> crate::Result<()>,
) -> crate::Result<()> {
    replace_file(path, |writer| write(writer)).map_err(|error| error.in_file(path))
}

/// Gives `path` what `write` produces, or leaves it as it was. A pipe or a device is written to directly.
///
/// # Errors
///
/// If `write` or the file system fails. The error does not name the path.
pub fn replace_file<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> Result<(), E>,
) -> Result<(), E> {
    let fill = |file: &File| {
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        writer.flush().map_err(E::from)
    };
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A pipe or a device is there to be written to; a rename would destroy it.
        return fill(&File::create(path)?);
    }
    // Replace the file that a link points to, not the link.
    let path = if old.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };

    // `File::create_new` gives the usual permissions, where `tempfile` would give the owner's alone.
    let temporary = tempfile::Builder::new()
        .prefix(".warpweft-")
        .make_in(path.parent().unwrap_or(&path), |name| File::create_new(name))?;
    if let Some(old) = old {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    fill(temporary.as_file())?;
    // Without this, a power cut could keep the rename and lose the contents.
    temporary.as_file().sync_all()?;
    temporary.persist(&path).map_err(|failure| failure.error)?;
    Ok(())
}
