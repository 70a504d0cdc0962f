//! Reading tensors one at a time.

use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
#[cfg(not(target_family = "wasm"))]
use std::{fs::File, path::Path};

use super::check_header_len;
use super::header::{self, Header};
use crate::array::byte_len;
use crate::stream::{read_header_len, read_part};
use crate::{Array, ElementType, Error, Result};

/// What the header says about one tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorInfo<'a> {
    /// The type of its elements.
    pub element: ElementType,
    /// The length of each axis, outermost first.
    pub shape: &'a [usize],
}

/// An open safetensors file whose header has been checked against its length.
#[derive(Debug)]
pub struct Reader<R> {
    source: R,
    header: Header,
    data_start: u64,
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
        let header_len = read_header_len(&mut source, size_of::<u64>())?;
        if header_len.to_le_bytes() == *b"version " {
            return Err(super::invalid("it is a Git LFS pointer; run `git lfs pull` to fetch the data"));
        }
        check_header_len(header_len)?;
        let text = read_part(&mut source, "header", header_len as usize, None)?;
        let data_start = source.stream_position()?;
        let data_len = source.seek(SeekFrom::End(0))?.saturating_sub(data_start);
        Ok(Self { source, header: header::parse(&text, data_len)?, data_start, path: None })
    }

    /// The names of the tensors, sorted.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.header.keys().map(String::as_str)
    }

    /// A tensor's element type and shape, without reading it.
    ///
    /// # Errors
    ///
    /// If there is no such tensor, or its type is no [`ElementType`] (an 8-bit float, for example).
    pub fn info(&self, name: &str) -> Result<TensorInfo<'_>> {
        let entry = self.header.get(name).ok_or_else(|| self.locate(Error::NoSuchTensor(name.to_owned())))?;
        let element = entry.element().ok_or_else(|| {
            self.locate(Error::Unsupported(format!(
                "tensor {name:?}: dtype {} is not supported",
                entry.dtype
            )))
        })?;
        Ok(TensorInfo { element, shape: &entry.shape })
    }

    /// Reads one tensor.
    ///
    /// # Errors
    ///
    /// As [`info`](Self::info), and if the source fails or the tensor does not fit in memory.
    pub fn read(&mut self, name: &str) -> Result<Array> {
        let TensorInfo { element, shape } = self.info(name)?;
        let shape = shape.to_vec();
        let [start, end] = self.header[name].data_offsets;
        let read = || {
            self.source.seek(SeekFrom::Start(self.data_start + start))?;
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
