//! Where each tensor lies, for those who fetch a file's bytes themselves.

use std::ops::Range;

use super::{
    check_header_len,
    header::{self, Header},
    invalid,
};
use crate::{ElementType, Error, Result};

/// What the header says about one tensor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorInfo<'a> {
    /// The type of its elements.
    pub element: ElementType,
    /// The length of each axis, outermost first.
    pub shape: &'a [usize],
    /// Where in the file it lies.
    pub bytes: Range<u64>,
}

/// A safetensors file's header, checked against the file's length.
#[derive(Debug)]
pub struct Index {
    header: Header,
    data_start: u64,
}

impl Index {
    /// The bytes at the start of a file that hold the length of its header.
    pub(super) const PREFIX: usize = size_of::<u64>();

    /// The length of the header that follows `prefix`, if it is one that is read.
    pub(super) fn header_len(prefix: u64) -> Result<usize> {
        if prefix.to_le_bytes() == *b"version " {
            return Err(invalid("it is a Git LFS pointer; run `git lfs pull` to fetch the data"));
        }
        check_header_len(prefix).map(|()| prefix as usize)
    }

    pub(super) fn new(text: &[u8], data_len: u64) -> Result<Self> {
        Ok(Self { header: header::parse(text, data_len)?, data_start: (Self::PREFIX + text.len()) as u64 })
    }

    /// Parses the `start` of a file of `file_len` bytes, or gives `None` if the header runs on past that start.
    ///
    /// # Errors
    ///
    /// As [`Reader::new`](super::Reader::new).
    pub fn parse(start: &[u8], file_len: u64) -> Result<Option<Self>> {
        let rest = |part, len: usize| {
            file_len.checked_sub(len as u64).ok_or(Error::Truncated {
                part,
                expected: len as u64,
                found: file_len,
            })
        };
        rest("header length", Self::PREFIX)?;
        let Some((&prefix, after)) = start.split_first_chunk() else { return Ok(None) };
        let len = Self::header_len(u64::from_le_bytes(prefix))?;
        let data_len = rest("header", Self::PREFIX + len)?;
        after.get(..len).map(|text| Self::new(text, data_len)).transpose()
    }

    /// The names of the tensors, sorted.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.header.keys().map(String::as_str)
    }

    /// A tensor's element type, shape and place.
    ///
    /// # Errors
    ///
    /// If there is no such tensor, or its type is no [`ElementType`] (an 8-bit float, for example).
    pub fn info(&self, name: &str) -> Result<TensorInfo<'_>> {
        let entry = self.header.get(name).ok_or_else(|| Error::NoSuchTensor(name.to_owned()))?;
        let unsupported =
            || Error::Unsupported(format!("tensor {name:?}: dtype {} is not supported", entry.dtype));
        let [start, end] = entry.data_offsets.map(|offset| self.data_start + offset);
        Ok(TensorInfo {
            element: entry.element().ok_or_else(unsupported)?,
            shape: &entry.shape,
            bytes: start..end,
        })
    }
}
