//! NumPy's `.npz` format: a zip archive, compressed or not, with a `.npy` file for each named array.
//!
//! ```
//! use std::io::Cursor;
//! use warpweft_io::{Array, ElementType, npz};
//!
//! let mask = Array::new(ElementType::Bool, vec![3], vec![1, 0, 1])?;
//! let mut file = Vec::new();
//! npz::write(&mut file, &[("mask", &mask)])?;
//! assert_eq!(npz::Reader::new(Cursor::new(file))?.read("mask")?, mask);
//! # Ok::<(), warpweft_io::Error>(())
//! ```

use std::collections::BTreeSet;
use std::io::{self, Read, Seek, Write};
#[cfg(not(target_family = "wasm"))]
use std::{fs::File, io::BufReader, path::Path};

use zip::{CompressionMethod, ZipArchive, ZipWriter, result::ZipError, write::SimpleFileOptions};

use crate::{Array, Error, Result, npy};

const SUFFIX: &str = ".npy";

/// An open archive, from which arrays are read one at a time. Memory grows only as their bytes really arrive.
#[derive(Debug)]
pub struct Reader<R> {
    archive: ZipArchive<R>,
    names: Vec<String>,
    /// For errors, where it was opened by path.
    path: Option<std::path::PathBuf>,
}

#[cfg(not(target_family = "wasm"))]
impl Reader<BufReader<File>> {
    /// Opens the file at `path`.
    ///
    /// # Errors
    ///
    /// As [`Reader::new`], inside an [`Error::File`], as are the errors of later reads.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let open = || Ok(Self { path: Some(path.into()), ..Self::new(BufReader::new(File::open(path)?))? });
        open().map_err(|error: Error| error.in_file(path))
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Reads the archive's index.
    ///
    /// # Errors
    ///
    /// If the reader fails, or this is not a whole zip archive.
    pub fn new(reader: R) -> Result<Self> {
        let archive = ZipArchive::new(reader).map_err(explain)?;
        let names = archive.file_names().collect::<Result<Vec<_>, _>>().map_err(explain)?;
        let names = names.iter().filter_map(|name| name.strip_suffix(SUFFIX)).map(String::from).collect();
        Ok(Self { archive, names, path: None })
    }

    /// The arrays' names, in the archive's order. Members that are not `.npy` files are left out.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// Reads the array called `name`.
    ///
    /// # Errors
    ///
    /// If there is none, its checksum is wrong, it is encrypted or compressed by other than deflate, and as
    /// [`npy::read`].
    pub fn read(&mut self, name: &str) -> Result<Array> {
        let mut read = || {
            let mut member =
                self.archive.by_name(&format!("{name}{SUFFIX}")).map_err(|error| match error {
                    ZipError::FileNotFound => Error::NoSuchTensor(name.into()),
                    other => explain(other),
                })?;
            // The checksum is tested on reaching the end.
            match npy::read(&mut member).and_then(|array| Ok((array, member.read(&mut [0])?))) {
                Ok((array, 0)) => Ok(array),
                Ok(_) => Err(invalid(format!("{name:?} has more bytes than its shape takes"))),
                Err(cause) => Err(invalid(format!("{name:?}: {cause}"))),
            }
        };
        read().map_err(|error| if let Some(path) = &self.path { error.in_file(path) } else { error })
    }
}

/// Writes `arrays` uncompressed, as `numpy.savez` does, and flushes.
///
/// # Errors
///
/// If the writer fails, a name is repeated or over 65,000 bytes long, or an array is `bf16`.
pub fn write(writer: impl Write, arrays: &[(&str, &Array)]) -> Result<()> {
    let mut names = BTreeSet::new();
    for (name, array) in arrays {
        if name.len() > 65_000 || !names.insert(name) {
            return Err(Error::Unsupported(format!("the name {name:.80?} is repeated or too long")));
        }
        npy::write_header(io::sink(), array.element(), array.shape())?;
    }
    let mut archive = ZipWriter::new_stream(UntilError(Some(writer)));
    for (name, array) in arrays {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        archive
            .start_file(format!("{name}{SUFFIX}"), options.large_file(array.bytes().len() >= 1 << 31))
            .map_err(explain)?;
        npy::write(&mut archive, array)?;
    }
    Ok(archive.finish().map_err(explain)?.flush()?)
}

/// Writes `arrays` to the file at `path`, replacing it atomically.
///
/// # Errors
///
/// As [`write()`], inside an [`Error::File`]. The file is then as it was before.
#[cfg(not(target_family = "wasm"))]
pub fn save(path: impl AsRef<Path>, arrays: &[(&str, &Array)]) -> Result<()> {
    crate::file::save(path.as_ref(), |writer| write(writer, arrays))
}

/// Gives its writer's first error, and discards what comes after. An archive that is dropped tries to finish itself, and would
/// print a second error.
struct UntilError<W>(Option<W>);

impl<W: Write> Write for UntilError<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(mut writer) = self.0.take() {
            writer.write_all(bytes)?;
            self.0 = Some(writer);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.as_mut().map_or(Ok(()), Write::flush)
    }
}

fn explain(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => error.into(),
        other => invalid(format!("it is truncated, damaged or not a zip archive of a known kind ({other})")),
    }
}

fn invalid(reason: String) -> Error {
    Error::Damaged { format: ".npz", reason }
}
