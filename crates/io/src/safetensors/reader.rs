//! Reading tensors one at a time.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
#[cfg(not(target_family = "wasm"))]
use std::{fs::File, path::Path};

use super::{Index, TensorInfo};
use crate::array::byte_len;
use crate::stream::{read_header_len, read_part};
use crate::{Array, Error, Result};

/// An open safetensors file whose header has been checked against its length.
#[derive(Debug)]
pub struct Reader<R> {
    source: R,
    index: Index,
    /// Where in `source` the file begins.
    start: u64,
    path: Option<PathBuf>,
}

#[cfg(not(target_family = "wasm"))]
impl Reader<File> {
    /// Opens the file at `path`. Every error, now or later, is an [`Error::File`] that names it.
    ///
    /// # Errors
    ///
    /// If the file cannot be opened, and as [`Reader::new`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let reader = File::open(path).map_err(Error::from).and_then(Self::new);
        Ok(Self { path: Some(path.to_owned()), ..reader.map_err(|error| error.in_file(path))? })
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Reads the header of the file that runs from `source`'s current position to its end.
    ///
    /// # Errors
    ///
    /// If `source` fails; if the header is invalid or longer than [`MAX_HEADER_BYTES`](super::MAX_HEADER_BYTES);
    /// or if the tensors it lists do not exactly fill the rest of the file.
    pub fn new(mut source: R) -> Result<Self> {
        let start = source.stream_position()?;
        let header_len = Index::header_len(read_header_len(&mut source, Index::PREFIX)?)?;
        let text = read_part(&mut source, "header", header_len, None)?;
        let data_start = source.stream_position()?;
        let data_len = source.seek(SeekFrom::End(0))?.saturating_sub(data_start);
        Ok(Self { source, index: Index::new(&text, data_len)?, start, path: None })
    }

    /// The names of the tensors, sorted.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.index.names()
    }

    /// A tensor's element type, shape and place, without reading it.
    ///
    /// # Errors
    ///
    /// As [`Index::info`].
    pub fn info(&self, name: &str) -> Result<TensorInfo<'_>> {
        self.index.info(name).map_err(|error| self.locate(error))
    }

    /// Reads one tensor.
    ///
    /// # Errors
    ///
    /// As [`info`](Self::info), and if the source fails or the tensor does not fit in memory.
    pub fn read(&mut self, name: &str) -> Result<Array> {
        let TensorInfo { element, shape, bytes: Range { start, end } } = self.info(name)?;
        let shape = shape.to_vec();
        let read = || {
            self.source.seek(SeekFrom::Start(self.start + start))?;
            let bytes = read_part(&mut self.source, "data", byte_len(element, &shape)?, Some(end - start))?;
            Array::new(element, shape, bytes)
        };
        read().map_err(|error| self.locate(error))
    }

    fn locate(&self, error: Error) -> Error {
        match &self.path {
            Some(path) => error.in_file(path),
            None => error,
        }
    }
}
