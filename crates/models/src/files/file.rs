//! One open file of a model.

use std::{
    fs,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::PathBuf,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use serde::{Deserialize, de::DeserializeOwned};

use super::{ModelFiles, OnProgress, Place, Progress, Source};
use crate::{Error, Result, wait::Wait};

/// The largest file that is read whole. The largest tokenizers take about 35 MiB.
const MAX_DOCUMENT_BYTES: u64 = 128 << 20;

/// The most that is asked of a source at once.
const MAX_READ_BYTES: u64 = 16 << 20;

pub(crate) struct File {
    name: String,
    /// What errors call it.
    pub(crate) path: PathBuf,
    pub(crate) size: u64,
    handle: Handle,
    wait: Wait,
    on_progress: Option<Arc<dyn OnProgress>>,
    done: AtomicU64,
}

enum Handle {
    /// Kept open, so that a file that is replaced meanwhile is not mixed with its successor.
    Local(Arc<Mutex<fs::File>>),
    Other(Arc<dyn Source>),
}

/// A small file's contents, and what errors call it.
pub(crate) struct Document {
    pub(crate) bytes: Vec<u8>,
    pub(crate) path: PathBuf,
}

fn open_local(path: PathBuf) -> Result<(PathBuf, u64, Handle)> {
    let open = || {
        // Opening a pipe would wait for its writer.
        let details = fs::metadata(&path)?;
        if !details.is_file() {
            return Err(io::Error::other("not an ordinary file"));
        }
        Ok((details.len(), Handle::Local(Arc::new(Mutex::new(fs::File::open(&path)?)))))
    };
    let (size, handle) = open().map_err(|error| Error::io(&path, error))?;
    Ok((path, size, handle))
}

fn read_local(file: &Mutex<fs::File>, range: Range<u64>) -> io::Result<Vec<u8>> {
    let (mut file, len) = (file.lock().unwrap_or_else(PoisonError::into_inner), range.end - range.start);
    let mut bytes = Vec::with_capacity(len as usize);
    file.seek(SeekFrom::Start(range.start))?;
    file.by_ref().take(len).read_to_end(&mut bytes).map(|_| bytes)
}

impl File {
    pub(super) async fn open(wait: Wait, files: &ModelFiles, name: &str) -> Result<Option<Self>> {
        let found = match files.place.clone() {
            Place::Local(local) => {
                let name = name.to_owned();
                wait.run(move || local.path(&name)?.map(open_local).transpose()).await?
            }
            Place::Other(source) => {
                let path = PathBuf::from(format!("{source}/{name}"));
                let size = source.size(name).await.map_err(|error| Error::io(&path, error))?;
                size.map(|size| (path, size, Handle::Other(source)))
            }
        };
        let (name, on_progress, done) = (name.to_owned(), files.on_progress.clone(), AtomicU64::new(0));
        Ok(found.map(|(path, size, handle)| Self { name, path, size, handle, wait, on_progress, done }))
    }

    /// The bytes of `range`, which lies within the file.
    pub(crate) async fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut all = Vec::new();
        for start in range.clone().step_by(MAX_READ_BYTES as usize) {
            let part = start..range.end.min(start + MAX_READ_BYTES);
            let bytes = match &self.handle {
                Handle::Local(file) => {
                    let (file, part) = (file.clone(), part.clone());
                    self.wait.run(move || read_local(&file, part)).await
                }
                Handle::Other(source) => source.read(&self.name, part.clone()).await,
            };
            let bytes = bytes.map_err(|error| Error::io(&self.path, error))?;
            if bytes.len() as u64 != part.end - part.start {
                return Err(Error::damaged(
                    &self.path,
                    format!("reading bytes {part:?} gave {}", bytes.len()),
                ));
            }
            if all.is_empty() { all = bytes } else { all.extend(bytes) }
        }
        Ok(all)
    }

    /// [`Self::read`] of weights, which counts as progress.
    pub(crate) async fn read_weights(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let report = |done| {
            let progress = Progress { file: &self.name, done, total: Some(self.size) };
            self.on_progress.iter().for_each(|callback| callback(progress));
        };
        if self.done.load(Relaxed) == 0 {
            report(0);
        }
        let bytes = self.read(range).await?;
        report(self.size.min(self.done.fetch_add(bytes.len() as u64, Relaxed) + bytes.len() as u64));
        Ok(bytes)
    }

    /// The header that `parse` finds, given ever more of the file's start and its length.
    pub(crate) async fn header<T: Send + 'static>(
        &self,
        parse: fn(&[u8], u64) -> warpweft_io::Result<Option<T>>,
    ) -> Result<T> {
        let (mut start, size) = (Vec::new(), self.size);
        loop {
            let len = start.len() as u64;
            start.extend(self.read(len..size.min((4 * len).max(256 << 10))).await?);
            let parsed;
            (parsed, start) = self.wait.run(move || (parse(&start, size), start)).await;
            if let Some(header) = parsed.map_err(|error| Error::damaged(&self.path, error))? {
                return Ok(header);
            }
        }
    }

    pub(super) async fn whole(self) -> Result<Document> {
        if self.size > MAX_DOCUMENT_BYTES {
            let reason = format!("its {} bytes are over the limit of {MAX_DOCUMENT_BYTES}", self.size);
            return Err(Error::damaged(&self.path, reason));
        }
        Ok(Document { bytes: self.read(0..self.size).await?, path: self.path })
    }
}

impl Document {
    pub(crate) fn new(path: impl Into<PathBuf>, text: &str) -> Self {
        Self { bytes: text.into(), path: path.into() }
    }

    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let text = self.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.bytes);
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(text)).map_err(|error| {
            // An error at the top has no key to name.
            if error.path().iter().all(|part| matches!(part, serde_path_to_error::Segment::Unknown)) {
                self.damaged(error.inner())
            } else {
                self.damaged(error)
            }
        })
    }

    pub(crate) fn damaged(&self, reason: impl ToString) -> Error {
        Error::damaged(&self.path, reason)
    }

    pub(crate) fn unsupported(&self, what: impl Into<String>, supported: &'static str) -> Error {
        Error::unsupported(&self.path, what, supported)
    }

    /// Which network this `config.json` is of. It is read first, since other networks' sizes may not parse.
    pub(crate) fn model_type(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Kind {
            model_type: String,
            quantization_config: Option<serde_json::Map<String, serde_json::Value>>,
        }
        match self.json()? {
            Kind { model_type, quantization_config: None } => Ok(model_type),
            Kind { quantization_config: Some(settings), .. } => {
                let method = settings.get("quant_method").unwrap_or_default();
                Err(self
                    .unsupported(format!("the quantisation {method}"), "f32, f16 and bf16 weights, or GGUF"))
            }
        }
    }

    /// The [type](Self::model_type), if it is among the comma-separated `supported`.
    pub(crate) fn model_type_among(&self, supported: &'static str) -> Result<String> {
        match self.model_type()? {
            found if supported.split(", ").any(|name| name == found) => Ok(found),
            found => Err(self.unsupported(format!("the architecture {found:?}"), supported)),
        }
    }
}
