//! Replacing a file all at once.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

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
/// On Linux a process that is killed meanwhile leaves nothing behind. Elsewhere, and on file systems without `O_TMPFILE`
/// such as NFS, it leaves `path` as it was and a hidden `.warpweft-*` file beside it.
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

    let folder = path.parent().unwrap_or(&path);

    let draft = Draft::new(folder)?;
    if let Some(old) = old {
        draft.file().set_permissions(old.permissions())?;
    }
    fill(draft.file())?;
    // Without this, a power cut could keep the rename and lose the contents.
    draft.file().sync_all()?;
    Ok(draft.named(folder)?.persist(&path).map_err(|failure| failure.error)?)
}

/// The new contents, until they are whole.
enum Draft {
    /// It has no name, so nothing is left of it however the process ends.
    #[cfg(target_os = "linux")]
    Unnamed(File),
    /// It is removed when dropped, but outlives a process that is killed.
    Hidden(NamedTempFile),
}

impl Draft {
    fn new(folder: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(file) = unnamed::create(folder) {
            return Ok(Self::Unnamed(file));
        }
        Self::hidden(folder)
    }

    fn hidden(folder: &Path) -> io::Result<Self> {
        // `File::create_new` gives the usual permissions, where `tempfile` would give the owner's alone.
        with_hidden_name(folder, |name| File::create_new(name)).map(Self::Hidden)
    }

    fn file(&self) -> &File {
        match self {
            #[cfg(target_os = "linux")]
            Self::Unnamed(file) => file,
            Self::Hidden(file) => file.as_file(),
        }
    }

    /// A name to rename from, since only a rename replaces a file all at once.
    #[cfg_attr(not(target_os = "linux"), allow(unused_variables, reason = "every draft has a name there"))]
    fn named(self, folder: &Path) -> io::Result<TempPath> {
        Ok(match self {
            #[cfg(target_os = "linux")]
            Self::Unnamed(file) => {
                with_hidden_name(folder, |name| unnamed::link(&file, name))?.into_temp_path()
            }
            Self::Hidden(file) => file.into_temp_path(),
        })
    }
}

fn with_hidden_name<T>(
    folder: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    // The errors lose the hidden name, which would only confuse.
    tempfile::Builder::new().prefix(".warpweft-").make_in(folder, make).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::new(error.kind(), "its folder does not exist"),
        kind => kind.into(),
    })
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::{fs::File, io, os::fd::AsRawFd, path::Path};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    const DESCRIPTORS: &str = "/proc/self/fd";

    /// Nothing where the file system has no such files, or it could not be linked.
    pub(super) fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?;
        Path::new(DESCRIPTORS).exists().then(|| file.into())
    }

    pub(super) fn link(file: &File, name: &Path) -> io::Result<()> {
        let descriptor = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[test]
fn a_hidden_draft_is_renamed_or_removed() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let (kept, dropped) = (Draft::hidden(folder.path())?, Draft::hidden(folder.path())?);
    kept.file().write_all(b"whole")?;
    kept.named(folder.path())?.persist(folder.path().join("out"))?;
    drop(dropped);
    assert_eq!(fs::read_dir(folder.path())?.count(), 1);
    assert_eq!(fs::read(folder.path().join("out"))?, b"whole");
    Ok(())
}
