//! Files that are on this machine, or soon will be.

use std::{fmt, io::ErrorKind, path::PathBuf};

use crate::{Error, Result};

#[derive(Clone)]
pub(super) enum Local {
    Folder(PathBuf),
    #[cfg(all(feature = "hub", not(target_family = "wasm")))]
    Hub(std::sync::Arc<crate::hub::Snapshot>),
}

impl Local {
    /// The first GGUF file in a folder.
    pub(super) fn any_gguf(&self) -> Option<PathBuf> {
        match self {
            Self::Folder(folder) => {
                let paths = folder.read_dir().ok()?.flatten().map(|entry| entry.path());
                paths.filter(|path| path.extension().is_some_and(|it| it == "gguf")).min()
            }
            #[cfg(all(feature = "hub", not(target_family = "wasm")))]
            Self::Hub(_) => None,
        }
    }

    pub(super) fn path(&self, name: &str) -> Result<Option<PathBuf>> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(name);
                // A dangling link, as in a snapshot copied out of the cache, is damage and not absence.
                match path.symlink_metadata() {
                    Ok(_) => Ok(Some(path)),
                    Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
                    Err(error) => Err(Error::io(&path, error)),
                }
            }
            #[cfg(all(feature = "hub", not(target_family = "wasm")))]
            Self::Hub(snapshot) => snapshot.file(name),
        }
    }
}

impl fmt::Display for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
            #[cfg(all(feature = "hub", not(target_family = "wasm")))]
            Self::Hub(snapshot) => f.write_str(snapshot.model()),
        }
    }
}
