//! Files under a URL, fetched by HTTP's ranges.

use std::{fmt, io, ops::Range};

use super::{ModelFiles, Pending, Source};
use crate::Shareable;

/// The largest file that is taken whole from a server that ignores ranges.
pub(crate) const MAX_WHOLE_BYTES: u64 = 16 << 20;

/// The answer to a request for a range.
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) content_range: Option<String>,
    /// Up to a byte more than [`MAX_WHOLE_BYTES`].
    pub(crate) body: Vec<u8>,
}

/// What makes the requests.
pub(crate) trait Transport: Shareable + 'static {
    /// Asks for `url`, with `range` as the header of that name.
    fn get(&self, url: String, range: String) -> Pending<'_, Reply>;
}

pub(crate) struct Remote<T> {
    pub(crate) base: String,
    /// What follows each file's name: nothing, or `?` and a query.
    pub(crate) query: String,
    pub(crate) transport: T,
}

/// `name` as the path of a URL.
pub(crate) fn escaped(name: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte);
    name.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") })
        .collect()
}

/// The files under `url`, or the GGUF file that it names.
pub(crate) fn at(url: &str, transport: impl Transport) -> ModelFiles {
    let (url, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let (base, gguf) = match url.rsplit_once('/').filter(|_| url.ends_with(".gguf")) {
        Some((base, name)) => {
            (base, Some(percent_encoding::percent_decode_str(name).decode_utf8_lossy().into()))
        }
        None if url.ends_with(".gguf") => (".", Some(url.to_owned())),
        None => (url.trim_end_matches('/'), None),
    };
    ModelFiles {
        gguf,
        ..ModelFiles::new(Remote { base: base.to_owned(), query: query.to_owned(), transport })
    }
}

impl<T: Transport> Remote<T> {
    /// The file's length and its bytes in `range`, if there is such a file.
    async fn get(&self, name: &str, Range { start, end }: Range<u64>) -> io::Result<Option<(u64, Vec<u8>)>> {
        let url = format!("{}/{}{}", self.base, escaped(name), self.query);
        let Reply { status, content_range, body } =
            self.transport.get(url, format!("bytes={start}-{}", end - 1)).await?;
        let len = body.len() as u64;
        let total = || {
            content_range.as_ref()?.strip_prefix(&format!("bytes {start}-"))?.split_once('/')?.1.parse().ok()
        };
        Err(io::Error::other(match status {
            206 if let Some(total) = total() => return Ok(Some((total, body))),
            200 if len <= MAX_WHOLE_BYTES => {
                return Ok(Some((len, body[start.min(len) as usize..end.min(len) as usize].into())));
            }
            416 if start == 0 => return Ok(Some((0, Vec::new()))),
            404 => return Ok(None),
            206 => "the server's Content-Range is wrong or missing; another origin must expose that header"
                .into(),
            200 => "the server ignores ranges, which a file of this size needs".into(),
            status => format!("HTTP {status}"),
        }))
    }
}

impl<T: Transport> Source for Remote<T> {
    fn size<'a>(&'a self, name: &'a str) -> Pending<'a, Option<u64>> {
        Box::pin(async { Ok(self.get(name, 0..1).await?.map(|(size, _)| size)) })
    }

    fn read<'a>(&'a self, name: &'a str, range: Range<u64>) -> Pending<'a, Vec<u8>> {
        Box::pin(async { Ok(self.get(name, range).await?.ok_or_else(|| io::Error::other("HTTP 404"))?.1) })
    }
}

impl<T> fmt::Display for Remote<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.base)
    }
}
