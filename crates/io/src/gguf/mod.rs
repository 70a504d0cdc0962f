//! The header of a GGUF file, versions 2 and 3: its metadata, and where each tensor's blocks lie.
//!
//! Nothing here reads a file, so the bytes can come from anywhere, a range at a time.
//!
//! ```no_run
//! use warpweft_io::gguf::Header;
//!
//! let file = std::fs::read("model.gguf")?;
//! let header = Header::parse(&file, file.len() as u64)?.expect("the whole file holds the whole header");
//! for (name, tensor) in &header.tensors {
//!     println!("{name}: {} {:?} at {:?}", tensor.kind, tensor.shape, tensor.bytes);
//! }
//! # Ok::<(), warpweft_io::Error>(())
//! ```

mod kinds;
mod parse;

use std::{collections::BTreeMap, ops::Range};

use crate::Result;

/// The longest header. The largest vocabularies take about 15 MiB.
pub const MAX_HEADER_BYTES: usize = 64 << 20;

/// The most elements in all of the metadata's arrays, and the most keys and tensors.
pub const MAX_ITEMS: usize = 1 << 22;

/// A value of the metadata.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// An integer of any of GGUF's sizes.
    Integer(i128),
    /// An f32 or an f64.
    Float(f64),
    /// A bool.
    Bool(bool),
    /// A string. Bytes that are not UTF-8 are replaced.
    Text(String),
    /// Values of one type, nested up to four deep.
    Array(Vec<Value>),
}

/// What the header says about one tensor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorInfo {
    /// GGUF's name for its type, such as `F16` or `Q4_K`.
    pub kind: &'static str,
    /// The length of each axis, outermost first. GGUF itself lists them the other way round.
    pub shape: Vec<usize>,
    /// Where in the file it lies.
    pub bytes: Range<u64>,
}

/// A header whose tensors all lie within the file, and apart.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Header {
    /// The metadata, by key.
    pub metadata: BTreeMap<String, Value>,
    /// The tensors, by name.
    pub tensors: BTreeMap<String, TensorInfo>,
}

impl Header {
    /// Parses the `start` of a file of `file_len` bytes, or gives `None` if the header runs on past that start.
    ///
    /// # Errors
    ///
    /// If the file is not GGUF or is of another version or byte order; is truncated; repeats a name; has a tensor of an unknown
    /// type, or one that is misaligned, overlaps another or has rows that are no whole number of blocks; or is over
    /// [`MAX_HEADER_BYTES`] or [`MAX_ITEMS`].
    pub fn parse(start: &[u8], file_len: u64) -> Result<Option<Self>> {
        parse::header(start, file_len)
    }
}
