//! Tells a table's format from its first bytes, and opens its reader.

use std::io::{Cursor, Read};

use super::{Options, Source, text};
use crate::{Error, Result};

/// A reader, and the file's names for its columns. One that has none is the empty string.
pub(super) type Opened = (Box<dyn Source>, Vec<String>);

pub(super) type Stream = Box<dyn Read + Send>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Text,
    Gzip,
    Npy,
    Parquet,
    ArrowFile,
    ArrowStream,
    /// Something that is given for a table by mistake, and what to do with it.
    Other(&'static str),
}

fn sniff(reader: impl Read) -> Result<(Format, Vec<u8>)> {
    let mut start = Vec::new();
    reader.take(8).read_to_end(&mut start)?;
    let format = match start[..] {
        [0x1f, 0x8b, ..] => Format::Gzip,
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Format::Npy,
        // A text file's first column could have a name that starts so.
        [b'P', b'A', b'R', b'1', next, ..] if next < b'\t' || (0x0e..b' ').contains(&next) => Format::Parquet,
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, 0] => Format::ArrowFile,
        [0xff, 0xff, 0xff, 0xff, ..] => Format::ArrowStream,
        [b'P', b'K', 3, 4, ..] => {
            Format::Other("a zip archive or a workbook: unzip it, or save the sheet as CSV")
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Format::Other("a workbook: save the sheet as CSV"),
        [0x28, 0xb5, 0x2f, 0xfd, ..]
        | [0xfd, b'7', b'z', b'X', b'Z', ..]
        | [b'B', b'Z', b'h', _, b'1', b'A', ..] => {
            Format::Other("compressed, and not by gzip: decompress it first")
        }
        [b'{', b'"', ..] | [b'[', b'{', ..] => Format::Other("JSON: convert it to CSV"),
        _ => Format::Text,
    };
    Ok((format, start))
}

#[cfg(not(target_family = "wasm"))]
pub(super) fn open_file(mut file: std::fs::File, options: &Options) -> Result<Opened> {
    use std::io::Seek;

    // A pipe cannot go back.
    if !file.metadata()?.is_file() {
        return open_stream(Box::new(file), options);
    }
    let (format, _) = sniff(&file)?;
    file.rewind()?;
    match format {
        #[cfg(feature = "parquet")]
        Format::Parquet => super::parquet::open(file),
        #[cfg(feature = "arrow")]
        Format::ArrowFile => super::arrow::open_file(std::io::BufReader::new(file)),
        _ => open_stream(Box::new(file), options),
    }
}

/// The format of `stream`, and the stream from its start.
fn peek(mut stream: Stream) -> Result<(Format, Stream)> {
    let (format, start) = sniff(&mut stream)?;
    Ok((format, Box::new(Cursor::new(start).chain(stream))))
}

pub(super) fn open_stream(stream: Stream, options: &Options) -> Result<Opened> {
    let (format, stream) = match peek(stream)? {
        #[cfg(feature = "gzip")]
        (Format::Gzip, stream) => peek(Box::new(Gunzip(flate2::read::MultiGzDecoder::new(stream))))?,
        plain => plain,
    };
    match format {
        Format::Text => text::open(stream, options),
        #[cfg(feature = "npy")]
        Format::Npy => super::array::open(stream),
        #[cfg(feature = "parquet")]
        Format::Parquet => super::parquet::open(bytes::Bytes::from(whole(stream)?)),
        #[cfg(feature = "arrow")]
        Format::ArrowFile => super::arrow::open_file(Cursor::new(whole(stream)?)),
        #[cfg(feature = "arrow")]
        Format::ArrowStream => super::arrow::open_stream(stream),
        Format::Other(what) => Err(Error::Unsupported(format!("this is {what}"))),
        Format::Gzip if cfg!(feature = "gzip") => Err(Error::Unsupported("this is gzipped twice".into())),
        _ if cfg!(target_family = "wasm") => {
            Err(Error::Unsupported("this build cannot read this format; the `warpweft` command can".into()))
        }
        _ => Err(Error::Unsupported("this format needs a feature of `warpweft-io` that is off".into())),
    }
}

#[cfg(feature = "arrow")]
fn whole(mut stream: Stream) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Runs a call into another crate's decoder, which may panic on a damaged file.
#[cfg(feature = "arrow")]
pub(super) fn decode<T, E: ToString>(format: &'static str, call: impl FnOnce() -> Result<T, E>) -> Result<T> {
    let reason = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its contents contradict each other".into(),
    };
    Err(Error::Damaged { format, reason })
}

/// A decoder whose errors say that they are gzip's.
#[cfg(feature = "gzip")]
struct Gunzip(flate2::read::MultiGzDecoder<Stream>);

#[cfg(feature = "gzip")]
impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0
            .read(buffer)
            .map_err(|error| std::io::Error::new(error.kind(), format!("cannot read the gzip data: {error}")))
    }
}
