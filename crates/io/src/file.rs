//! Replacing a file all at once.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use crate::Result;

/// Gives `path` what `write` produces, or leaves it as it was.
pub(crate) fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    replace(path, write).map_err(|error| error.in_file(path))
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A pipe or a device is there to be written to; a rename would destroy it.
        return write(&mut BufWriter::new(File::create(path)?));
    }
    // Replace the file that a link points to, not the link.
    let path = if old.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };

    // `File::create_new` gives the usual permissions, where `tempfile` would give the owner's alone.
    let mut temporary = tempfile::Builder::new()
        .prefix(".warpweft-")
        .make_in(path.parent().unwrap_or(&path), |name| File::create_new(name))?;
    if let Some(old) = old {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    {
        let mut writer = BufWriter::new(temporary.as_file_mut());
        write(&mut writer)?;
        writer.flush()?;
    }
    // Without this, a power cut could keep the rename and lose the contents.
    temporary.as_file().sync_all()?;
    temporary.persist(&path).map_err(|failure| failure.error)?;
    Ok(())
}
