//! The safetensors format: a JSON header that names the tensors, then their elements back to back.
//!
//! A [`Reader`] holds the header and fetches one tensor at a time, so loading a model onto a GPU needs host
//! memory for its largest tensor only.
//!
//! ```
//! use std::io::Cursor;
//! use warpweft_io::{Array, ElementType, safetensors};
//!
//! let mask = Array::new(ElementType::Bool, vec![3], vec![1, 0, 1])?;
//! let mut file = Vec::new();
//! safetensors::write(&mut file, &[("mask", &mask)])?;
//!
//! let mut reader = safetensors::Reader::new(Cursor::new(file))?;
//! assert_eq!(reader.info("mask")?.shape, [3]);
//! assert_eq!(reader.read("mask")?, mask);
//! # Ok::<(), warpweft_io::Error>(())
//! ```

mod header;
mod index;
mod reader;
mod writer;

pub use index::{Index, TensorInfo};
pub use reader::Reader;
#[cfg(not(target_family = "wasm"))]
pub use writer::save;
pub use writer::write;

use crate::Error;

/// The longest header that is read or written: room for over 100,000 tensors.
pub const MAX_HEADER_BYTES: usize = 16 << 20;

fn invalid(reason: impl Into<String>) -> Error {
    Error::Damaged { format: "safetensors", reason: reason.into() }
}

fn check_header_len(len: u64) -> crate::Result<()> {
    if len > MAX_HEADER_BYTES as u64 {
        return Err(invalid(format!("a header of {len} bytes is over the limit of {MAX_HEADER_BYTES}")));
    }
    Ok(())
}
