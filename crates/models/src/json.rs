//! Reading a model's JSON settings, with errors that name the file.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::{Error, ModelFiles, Result};

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let file = File::open(path).map_err(|error| Error::io(path, error))?;
    serde_json::from_reader(BufReader::new(file)).map_err(|error| Error::invalid(path, error))
}

/// The settings in the file `name`, or the defaults if there is none, and a path to blame them on.
pub(crate) fn read_or_default<T: DeserializeOwned + Default>(
    files: &ModelFiles,
    name: &str,
) -> Result<(T, PathBuf)> {
    match files.optional(name)? {
        Some(path) => Ok((read(&path)?, path)),
        None => Ok((T::default(), name.into())),
    }
}
