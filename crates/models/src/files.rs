//! A model's files by name, wherever they are kept.

use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// The files of one model: a folder, or one revision of a model on the hub, fetched as they are asked for.
#[derive(Debug)]
pub struct ModelFiles {
    source: Source,
}

#[derive(Debug)]
enum Source {
    Folder(PathBuf),
    #[cfg(all(feature = "hub", not(target_family = "wasm")))]
    Hub(Box<crate::hub::Snapshot>),
}

impl ModelFiles {
    /// The model in the folder at `path`.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchFolder`] if `path` is not a folder.
    pub fn folder(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        if path.is_dir() { Ok(Self { source: Source::Folder(path) }) } else { Err(Error::NoSuchFolder(path)) }
    }

    #[cfg(all(feature = "hub", not(target_family = "wasm")))]
    pub(crate) fn snapshot(snapshot: crate::hub::Snapshot) -> Self {
        Self { source: Source::Hub(Box::new(snapshot)) }
    }

    /// The local path of the file `name`, such as `1_Pooling/config.json`, downloading it if need be.
    ///
    /// # Errors
    ///
    /// [`Error::MissingFile`] if the model has no such file, and as [`optional`](Self::optional).
    pub fn get(&self, name: &str) -> Result<PathBuf> {
        self.optional(name)?
            .ok_or_else(|| Error::MissingFile { model: self.to_string(), file: name.to_owned() })
    }

    /// Like [`get`](Self::get), but `None` if the model is known not to have the file.
    ///
    /// # Errors
    ///
    /// If `name` leads outside the model, or the download or the file system fails. Offline, a file that was
    /// never asked for is [`Error::NotCached`]: to take it as absent could silently change a model's settings.
    pub fn optional(&self, name: &str) -> Result<Option<PathBuf>> {
        // Names can come from the model's own files.
        if name.split('/').any(|part| matches!(part, "" | "." | "..") || part.contains(['\\', ':'])) {
            return Err(Error::invalid(Path::new(name), format!("not the name of a file inside {self}")));
        }
        match &self.source {
            Source::Folder(folder) => {
                let path = folder.join(name);
                // A dangling link, as in a snapshot copied out of the cache, is damage and not absence.
                match path.symlink_metadata() {
                    Ok(_) => Ok(Some(path)),
                    Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
                    Err(error) => Err(Error::io(&path, error)),
                }
            }
            #[cfg(all(feature = "hub", not(target_family = "wasm")))]
            Source::Hub(snapshot) => snapshot.file(name),
        }
    }
}

/// Shows the model's name or folder.
impl fmt::Display for ModelFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.source {
            Source::Folder(folder) => folder.display().fmt(f),
            #[cfg(all(feature = "hub", not(target_family = "wasm")))]
            Source::Hub(snapshot) => f.write_str(snapshot.model()),
        }
    }
}
