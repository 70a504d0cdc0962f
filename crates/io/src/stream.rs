//! Reading a run of bytes whose length comes from the file, and so may be a lie.

use std::io::{self, Read};

use crate::{Error, Result};

/// Reads exactly `len` bytes of the file's `part`.
///
/// Where the caller knows how much is `available`, a short file is refused before reading and the memory is
/// reserved once. Otherwise memory grows only as bytes arrive.
pub(crate) fn read_part(
    reader: impl Read,
    part: &'static str,
    len: usize,
    available: Option<u64>,
) -> Result<Vec<u8>> {
    let expected = len as u64;
    let mut bytes = Vec::new();
    match available {
        Some(found) if found < expected => return Err(Error::Truncated { part, expected, found }),
        Some(_) => bytes.try_reserve_exact(len).map_err(io::Error::from)?,
        None => {}
    }
    let found = reader.take(expected).read_to_end(&mut bytes)? as u64;
    if found < expected {
        return Err(Error::Truncated { part, expected, found });
    }
    Ok(bytes)
}

/// Reads an unsigned little-endian integer of `width` bytes.
pub(crate) fn read_header_len(reader: impl Read, width: usize) -> Result<u64> {
    let bytes = read_part(reader, "header length", width, None)?;
    Ok(bytes.iter().rev().fold(0, |len, &byte| len << 8 | u64::from(byte)))
}
