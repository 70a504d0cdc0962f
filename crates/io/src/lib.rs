//! Reads and writes array files: NumPy's `.npy` and `.npz`, and safetensors, each behind a feature of that name; `gguf`
//! reads the headers of those files. The `table` module streams the columns of tables, with the features `csv`, `gzip`, `parquet` and `arrow`.
//!
//! Every array format yields an [`Array`]: little-endian bytes in C order, ready to upload. The crate has no GPU
//! code. Readers and writers work on any stream, in a browser too; functions that take a path are native only.
//!
//! ```
//! # #[cfg(feature = "npy")] {
//! use warpweft_io::{Array, ElementType, npy};
//!
//! let bytes = [1.0f32, 2.0, 3.0, 4.0].iter().flat_map(|x| x.to_le_bytes()).collect();
//! let array = Array::new(ElementType::F32, vec![2, 2], bytes)?;
//!
//! let mut file = Vec::new();
//! npy::write(&mut file, &array)?;
//! assert_eq!(npy::read(file.as_slice())?, array);
//! # }
//! # Ok::<(), warpweft_io::Error>(())
//! ```
//!
//! # Damaged files and limits
//!
//! A file's claims are never trusted: memory is reserved only for bytes that are really there, so a truncated
//! or lying file is a quick [`Error`]. An array has at most [`Array::MAX_RANK`] axes and `isize::MAX` bytes.
//! Each format's `MAX_HEADER_BYTES` bounds its header.
//!
//! Saving writes a temporary file beside the target and renames it, so a reader sees the old file or the whole
//! new one.

mod array;
mod element;
mod error;
#[cfg(all(feature = "replace", not(target_family = "wasm")))]
mod file;
#[cfg(feature = "gguf")]
pub mod gguf;
#[cfg(feature = "npy")]
pub mod npy;
#[cfg(feature = "npz")]
pub mod npz;
#[cfg(feature = "safetensors")]
pub mod safetensors;
#[cfg(any(feature = "npy", feature = "safetensors"))]
mod stream;
#[cfg(feature = "csv")]
pub mod table;

pub use array::Array;
pub use element::ElementType;
pub use error::{Error, Result};
#[cfg(all(feature = "replace", not(target_family = "wasm")))]
pub use file::replace_file;
