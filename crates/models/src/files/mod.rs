//! A model's files by name, wherever they are kept.

#[cfg(target_family = "wasm")]
pub(crate) mod browser;
mod file;
mod local;
#[cfg(any(feature = "hub", target_family = "wasm"))]
pub(crate) mod remote;

use std::{
    fmt, io,
    ops::Range,
    path::{Path, PathBuf},
    pin::Pin,
    sync::Arc,
};

pub(crate) use self::file::{Document, File};
use self::local::Local;
use crate::{Error, Result, Shareable, wait::Wait};

/// What a [`Source`] answers with.
#[cfg(not(target_family = "wasm"))]
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = io::Result<T>> + Send + 'a>>;

/// What a [`Source`] answers with.
#[cfg(target_family = "wasm")]
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = io::Result<T>> + 'a>>;

/// Files whose bytes can be fetched a range at a time. It displays as its name, for errors.
///
/// Weights are read up to 16 MiB at a time and go straight to the device, so the host never holds a whole model.
pub trait Source: fmt::Display + Shareable + 'static {
    /// The length of the file `name`, or `None` if there is no such file.
    fn size<'a>(&'a self, name: &'a str) -> Pending<'a, Option<u64>>;

    /// Exactly the bytes of `range`, which is not empty and lies within the file.
    fn read<'a>(&'a self, name: &'a str, range: Range<u64>) -> Pending<'a, Vec<u8>>;
}

/// How far a file has come. Each is reported at 0 bytes, and again whenever more arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The file's name within the model.
    pub file: &'a str,
    /// The bytes received so far.
    pub done: u64,
    /// The file's size, if it is known.
    pub total: Option<u64>,
}

pub(crate) trait OnProgress: Fn(Progress<'_>) + Shareable {}
impl<F: Fn(Progress<'_>) + Shareable> OnProgress for F {}

/// The files of one model: in a folder, on the hub, at a URL, or in any other [`Source`]. Clones are cheap.
#[derive(Clone)]
pub struct ModelFiles {
    place: Place,
    gguf: Option<String>,
    on_progress: Option<Arc<dyn OnProgress>>,
}

#[derive(Clone)]
enum Place {
    Local(Local),
    Other(Arc<dyn Source>),
}

impl ModelFiles {
    fn at(place: Place) -> Self {
        Self { place, gguf: None, on_progress: None }
    }

    /// The model in the folder at `path`.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchFolder`] if `path` is not a folder.
    pub fn folder(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        if path.is_dir() {
            Ok(Self::at(Place::Local(Local::Folder(path))))
        } else {
            Err(Error::NoSuchFolder(path))
        }
    }

    /// The model in the GGUF file at `path`.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if there is no such file.
    pub fn gguf_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        path.metadata().map_err(|error| Error::io(path, error))?;
        let name = path.file_name().and_then(|name| name.to_str());
        let name = name.ok_or_else(|| Error::damaged(path, "the file's name is not UTF-8"))?;
        Ok(Self::at(Place::Local(Local::Folder(path.with_file_name("")))).gguf(name))
    }

    #[cfg(all(feature = "hub", not(target_family = "wasm")))]
    pub(crate) fn snapshot(snapshot: crate::hub::Snapshot) -> Self {
        Self::at(Place::Local(Local::Hub(Arc::new(snapshot))))
    }

    /// The files of `source`.
    pub fn new(source: impl Source) -> Self {
        Self::at(Place::Other(Arc::new(source)))
    }

    /// Says that the model is all in the GGUF file `name`, rather than in transformers' files.
    #[must_use]
    pub fn gguf(self, name: &str) -> Self {
        Self { gguf: Some(name.to_owned()), ..self }
    }

    /// Sets a function to call as weights are read.
    #[must_use]
    pub fn on_progress(self, callback: impl Fn(Progress<'_>) + Shareable + 'static) -> Self {
        Self { on_progress: Some(Arc::new(callback)), ..self }
    }

    pub(crate) fn gguf_name(&self) -> Option<&str> {
        self.gguf.as_deref()
    }

    /// The local path of the file `name`, such as `1_Pooling/config.json`, downloading it if need be.
    ///
    /// # Errors
    ///
    /// [`Error::MissingFile`] if the model has no such file, and as [`optional`](Self::optional).
    pub fn get(&self, name: &str) -> Result<PathBuf> {
        self.optional(name)?.ok_or_else(|| self.missing(name))
    }

    /// Like [`get`](Self::get), but `None` if the model is known not to have the file.
    ///
    /// # Errors
    ///
    /// If the model is neither a folder nor in the hub's cache, `name` leads outside it, or the download or the file system
    /// fails. Offline, a file that was never asked for is [`Error::NotCached`]: to take it as absent could silently change a
    /// model's settings.
    pub fn optional(&self, name: &str) -> Result<Option<PathBuf>> {
        self.check_name(name)?;
        match &self.place {
            Place::Local(local) => local.path(name),
            Place::Other(source) => Err(Error::Invalid(format!("the files of {source} have no local paths"))),
        }
    }

    pub(crate) fn missing(&self, name: &str) -> Error {
        Error::MissingFile { model: self.to_string(), file: name.to_owned() }
    }

    /// Names can come from the model's own files.
    fn check_name(&self, name: &str) -> Result<()> {
        let leads_outside = |part: &str| matches!(part, "" | "." | "..") || part.contains(['\\', ':']);
        match name.split('/').any(leads_outside) && self.gguf_name() != Some(name) {
            true => Err(Error::damaged(Path::new(name), format!("not the name of a file inside {self}"))),
            false => Ok(()),
        }
    }

    pub(crate) async fn open_optional(&self, wait: Wait, name: &str) -> Result<Option<File>> {
        self.check_name(name)?;
        File::open(wait, self, name).await
    }

    pub(crate) async fn open(&self, wait: Wait, name: &str) -> Result<File> {
        self.open_optional(wait, name).await?.ok_or_else(|| self.missing(name))
    }

    pub(crate) async fn read_optional(&self, wait: Wait, name: &str) -> Result<Option<Document>> {
        let Some(file) = self.open_optional(wait, name).await? else { return Ok(None) };
        file.whole().await.map(Some)
    }

    pub(crate) async fn read(&self, wait: Wait, name: &str) -> Result<Document> {
        self.open(wait, name).await?.whole().await
    }

    /// The file `name`, or one with no settings if there is none.
    pub(crate) async fn read_or_empty(&self, wait: Wait, name: &str) -> Result<Document> {
        Ok(self.read_optional(wait, name).await?.unwrap_or_else(|| Document::new(name, "{}")))
    }

    /// The model's `config.json`.
    pub(crate) async fn config(&self, wait: Wait) -> Result<Document> {
        match self.gguf_name() {
            Some(name) => {
                Err(Error::unsupported(Path::new(name), "GGUF for this kind of model", "safetensors"))
            }
            None => self.read(wait, "config.json").await.map_err(|error| match (error, &self.place) {
                (Error::MissingFile { .. }, Place::Local(local)) if let Some(gguf) = local.any_gguf() => {
                    Error::Invalid(format!(
                        "{self} has no config.json; for a GGUF model, name the file: {}",
                        gguf.display()
                    ))
                }
                (error, _) => error,
            }),
        }
    }

    crate::wait::both_forms! {
        /// The `model_type` of the model's `config.json`, such as `bert`; or `gguf`.
        ///
        /// # Errors
        ///
        /// If that file cannot be had or is damaged.
        fn model_type / model_type_async(wait; &self) -> Result<String> {
            if self.gguf.is_some() { Ok("gguf".into()) } else { self.config(wait).await?.model_type() }
        }
    }
}

/// Shows the model's name, folder or address.
impl fmt::Display for ModelFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Local(local) => local.fmt(f),
            Place::Other(source) => source.fmt(f),
        }
    }
}

impl fmt::Debug for ModelFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ModelFiles({self})")
    }
}
