//! NumPy's `.npy` format: a magic string, a header that is a Python dictionary, then one array's elements.
//!
//! Versions 1 to 3 are read, and Fortran order and big-endian data are converted. Object, structured, complex,
//! string and date arrays are refused; nothing is ever unpickled.

mod header;
mod order;

use std::io::{Read, Write};
#[cfg(not(target_family = "wasm"))]
use std::{fs::File, io::BufReader, path::Path};

use self::header::Header;
use crate::array::byte_len;
use crate::stream::{read_header_len, read_part};
use crate::{Array, ElementType, Error, Result};

/// The longest header that is read. NumPy's own limit is 10,000 bytes.
pub const MAX_HEADER_BYTES: usize = 65_535;

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy starts the data at a multiple of this, so that it can be mapped.
const ALIGNMENT: usize = 64;

/// Reads one array and not a byte more, so arrays that were written one after another can be read in turn.
///
/// # Errors
///
/// If the reader fails, or the file is truncated, invalid, over a limit or of an unsupported element type.
pub fn read(reader: impl Read) -> Result<Array> {
    read_sized(reader, None)
}

/// Writes `array` as `numpy.save` does, and flushes.
///
/// # Errors
///
/// If the writer fails, or the array is `bf16`, for which NumPy has no type.
pub fn write(mut writer: impl Write, array: &Array) -> Result<()> {
    write_header(&mut writer, array.element(), array.shape())?;
    writer.write_all(array.bytes())?;
    Ok(writer.flush()?)
}

/// Writes what comes before the elements, for a caller that streams them, little-endian and in C order.
///
/// With up to two axes this is 128 bytes whatever their lengths, so it can be written again once they are known.
///
/// # Errors
///
/// As [`write()`], or if the shape is too large.
pub fn write_header(mut writer: impl Write, element: ElementType, shape: &[usize]) -> Result<()> {
    byte_len(element, shape)?;
    let mut text = header::format(element, shape)?;
    let start = MAGIC.len() + 4;
    let len = (start + text.len() + 1).next_multiple_of(ALIGNMENT) - start;
    text.push_str(&" ".repeat(len - text.len() - 1));
    text.push('\n');

    // `Array::MAX_RANK` keeps every header far below version 1's 64 KiB.
    Ok(writer.write_all(&[MAGIC, &[1, 0], &(len as u16).to_le_bytes(), text.as_bytes()].concat())?)
}

/// Reads the array in the file at `path`.
///
/// # Errors
///
/// As [`read()`], inside an [`Error::File`].
#[cfg(not(target_family = "wasm"))]
pub fn load(path: impl AsRef<Path>) -> Result<Array> {
    let path = path.as_ref();
    let load = || {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        // A pipe has no length.
        read_sized(BufReader::new(file), metadata.is_file().then_some(metadata.len()))
    };
    load().map_err(|error| error.in_file(path))
}

/// Writes `array` to the file at `path`, replacing it atomically.
///
/// # Errors
///
/// As [`write()`], inside an [`Error::File`]. The file is then as it was before.
#[cfg(not(target_family = "wasm"))]
pub fn save(path: impl AsRef<Path>, array: &Array) -> Result<()> {
    crate::file::save(path.as_ref(), |writer| write(writer, array))
}

fn read_sized(mut reader: impl Read, file_len: Option<u64>) -> Result<Array> {
    let (header, header_len) = read_header(&mut reader)?;
    read_data(reader, header, file_len.map(|len| len.saturating_sub(header_len)))
}

/// Reads all that comes before the elements, and says how many bytes that was.
pub(crate) fn read_header(mut reader: impl Read) -> Result<(Header, u64)> {
    let start = read_part(&mut reader, "magic string", MAGIC.len() + 2, None)?;
    let width = match start.strip_prefix(MAGIC) {
        Some([1, 0]) => 2,
        Some([2 | 3, 0]) => 4,
        Some([major, minor]) => {
            return Err(Error::Unsupported(format!(
                ".npy version {major}.{minor} is not supported (1 to 3 are)"
            )));
        }
        _ if start.starts_with(b"PK") => {
            return Err(invalid("it is a zip archive, such as .npz, and not one array"));
        }
        _ => return Err(invalid("it does not start with NumPy's magic string")),
    };
    let header_len = read_header_len(&mut reader, width)?;
    if header_len > MAX_HEADER_BYTES as u64 {
        return Err(invalid(format!(
            "a header of {header_len} bytes is over the limit of {MAX_HEADER_BYTES}"
        )));
    }
    let text = read_part(&mut reader, "header", header_len as usize, None)?;
    Ok((header::parse(&String::from_utf8_lossy(&text))?, (start.len() + width + text.len()) as u64))
}

pub(crate) fn read_data(reader: impl Read, header: Header, available: Option<u64>) -> Result<Array> {
    let Header { element, big_endian, fortran_order, shape } = header;
    let mut bytes = read_part(reader, "data", byte_len(element, &shape)?, available)?;
    if big_endian {
        bytes.chunks_exact_mut(element.size()).for_each(<[u8]>::reverse);
    }
    if fortran_order {
        bytes = order::fortran_to_c(&bytes, &shape, element.size())?;
    }
    Array::new(element, shape, bytes)
}

fn invalid(reason: impl Into<String>) -> Error {
    Error::Damaged { format: ".npy", reason: reason.into() }
}
