//! Writing a set of named tensors.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::header::{self, Entry, Header, METADATA_KEY};
use super::{check_header_len, invalid};
use crate::{Array, Result};

/// Writes `tensors` and flushes. The bytes do not depend on the order in which they are given.
///
/// # Errors
///
/// If the writer fails, a name is repeated or is the reserved `__metadata__`, or the header would be longer
/// than [`MAX_HEADER_BYTES`](super::MAX_HEADER_BYTES).
pub fn write(mut writer: impl Write, tensors: &[(&str, &Array)]) -> Result<()> {
    // Widest elements first keeps every tensor aligned, for readers that map the file.
    let mut tensors = tensors.to_vec();
    tensors.sort_by_key(|&(name, array)| (Reverse(array.element().size()), name));

    let mut header = Header::new();
    let mut start = 0;
    for &(name, array) in &tensors {
        if name == METADATA_KEY {
            return Err(invalid(format!("the name {name:?} is reserved")));
        }
        let end = start + array.bytes().len() as u64;
        let dtype = header::dtype(array.element());
        let entry = Entry { dtype, shape: array.shape().to_vec(), data_offsets: [start, end] };
        if header.insert(name.to_owned(), entry).is_some() {
            return Err(invalid(format!("two tensors are named {name:?}")));
        }
        start = end;
    }
    let mut text = serde_json::to_vec(&header).map_err(io::Error::from)?;
    text.resize(text.len().next_multiple_of(size_of::<u64>()), b' ');
    check_header_len(text.len() as u64)?;

    writer.write_all(&(text.len() as u64).to_le_bytes())?;
    writer.write_all(&text)?;
    for (_, array) in tensors {
        writer.write_all(array.bytes())?;
    }
    Ok(writer.flush()?)
}

/// Writes `tensors` to the file at `path`, replacing it atomically.
///
/// # Errors
///
/// As [`write()`], inside an [`Error::File`](crate::Error::File). The file is then as it was before.
#[cfg(not(target_family = "wasm"))]
pub fn save(path: impl AsRef<std::path::Path>, tensors: &[(&str, &Array)]) -> Result<()> {
    crate::file::save(path.as_ref(), |writer| write(writer, tensors))
}
