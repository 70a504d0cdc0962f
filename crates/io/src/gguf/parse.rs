//! Reading a header whose every count and offset may be a lie.

use std::collections::BTreeMap;

use super::{Header, MAX_HEADER_BYTES, MAX_ITEMS, TensorInfo, Value, kinds::KINDS};
use crate::{Error, Result};

const MAX_DEPTH: usize = 4;
const MAX_RANK: u32 = 4;
const USUAL_ALIGNMENT: u64 = 32;

/// Why reading stopped.
enum Stop {
    /// The file has the next bytes, but they were not given.
    NeedsMore,
    Failed(Error),
}

fn invalid(reason: impl Into<String>) -> Stop {
    Stop::Failed(Error::Damaged { format: "GGUF", reason: reason.into() })
}

struct Cursor<'a> {
    start: &'a [u8],
    at: usize,
    file_len: u64,
    /// What is left of [`MAX_ITEMS`].
    items: usize,
}

pub(super) fn header(start: &[u8], file_len: u64) -> Result<Option<Header>> {
    match (Cursor { start, at: 0, file_len, items: MAX_ITEMS }).header() {
        Ok(header) => Ok(Some(header)),
        Err(Stop::NeedsMore) => Ok(None),
        Err(Stop::Failed(error)) => Err(error),
    }
}

impl<'a> Cursor<'a> {
    /// Refuses a header that would run on for `len` more bytes, if none can.
    fn expect(&self, len: u64) -> Result<usize, Stop> {
        match (self.at as u64).saturating_add(len) {
            end if end > self.file_len => {
                Err(Stop::Failed(Error::Truncated { part: "header", expected: end, found: self.file_len }))
            }
            end if end > MAX_HEADER_BYTES as u64 => {
                Err(invalid(format!("its header is over the limit of {MAX_HEADER_BYTES} bytes")))
            }
            end => Ok(end as usize),
        }
    }

    fn take(&mut self, len: u64) -> Result<&'a [u8], Stop> {
        let bytes = self.start.get(self.at..self.expect(len)?).ok_or(Stop::NeedsMore)?;
        self.at += bytes.len();
        Ok(bytes)
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Stop> {
        Ok(self.take(N as u64)?.try_into().expect("N bytes were taken"))
    }

    fn u32(&mut self) -> Result<u32, Stop> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Result<u64, Stop> {
        self.bytes().map(u64::from_le_bytes)
    }

    fn text(&mut self) -> Result<String, Stop> {
        let len = self.u64()?;
        Ok(String::from_utf8_lossy(self.take(len)?).into_owned())
    }

    /// A number of `things`, each of which takes at least a byte.
    fn count(&mut self, things: &str) -> Result<usize, Stop> {
        let count = self.u64()?;
        if count > self.items as u64 {
            return Err(invalid(format!(
                "it claims {count} {things}; the limit is {MAX_ITEMS} items in all"
            )));
        }
        self.items -= count as usize;
        self.expect(count).map(|_| count as usize)
    }

    fn value(&mut self, kind: u32, depth: usize) -> Result<Value, Stop> {
        macro_rules! read {
            ($variant:ident $type:ty) => {
                Value::$variant(<$type>::from_le_bytes(self.bytes()?).into())
            };
        }
        Ok(match kind {
            0 => read!(Integer u8),
            1 => read!(Integer i8),
            2 => read!(Integer u16),
            3 => read!(Integer i16),
            4 => read!(Integer u32),
            5 => read!(Integer i32),
            6 => read!(Float f32),
            7 => Value::Bool(self.bytes()? != [0]),
            8 => Value::Text(self.text()?),
            9 if depth == MAX_DEPTH => {
                return Err(invalid(format!("arrays are nested over {MAX_DEPTH} deep")));
            }
            9 => {
                let (kind, count) = (self.u32()?, self.count("elements in an array")?);
                Value::Array((0..count).map(|_| self.value(kind, depth + 1)).collect::<Result<_, _>>()?)
            }
            10 => read!(Integer u64),
            11 => read!(Integer i64),
            12 => read!(Float f64),
            _ => return Err(invalid(format!("a value of its metadata has the unknown type {kind}"))),
        })
    }

    /// A tensor, with its bytes counted from the start of the data.
    fn tensor(&mut self, name: &str, alignment: u64) -> Result<TensorInfo, Stop> {
        let broken = |reason: String| invalid(format!("tensor `{name:.100}` {reason}"));
        let rank = self.u32()?;
        if rank > MAX_RANK {
            return Err(broken(format!("has {rank} axes")));
        }
        let sizes = (0..rank).map(|_| self.u64()).collect::<Result<Vec<_>, _>>()?;
        let (number, offset) = (self.u32()?, self.u64()?);
        let Some(&(_, kind, block_len, block_bytes)) = KINDS.iter().find(|kind| kind.0 == number) else {
            return Err(broken(format!("has the unknown type {number}")));
        };
        if !sizes.first().unwrap_or(&1).is_multiple_of(block_len) {
            return Err(broken(format!("has rows that are not whole {kind} blocks of {block_len}")));
        }
        if !offset.is_multiple_of(alignment) {
            return Err(broken(format!("is at {offset}, which is not a multiple of {alignment}")));
        }
        let len = sizes.iter().try_fold(1u64, |len, &size| len.checked_mul(size));
        let end = len.and_then(|len| (len / block_len).checked_mul(block_bytes)?.checked_add(offset));
        let shape: Option<_> = sizes.iter().rev().map(|&size| usize::try_from(size).ok()).collect();
        match (shape, end.filter(|&end| end < 1 << 62)) {
            (Some(shape), Some(end)) => Ok(TensorInfo { kind, shape, bytes: offset..end }),
            _ => Err(broken(format!("is impossibly large: {sizes:?} at {offset}"))),
        }
    }

    fn named<T>(
        &mut self,
        count: usize,
        mut read: impl FnMut(&mut Self, &str) -> Result<T, Stop>,
    ) -> Result<BTreeMap<String, T>, Stop> {
        let mut all = BTreeMap::new();
        for _ in 0..count {
            let name = self.text()?;
            if all.contains_key(&name) {
                return Err(invalid(format!("the name `{name:.100}` is used twice")));
            }
            let item = read(self, &name)?;
            all.insert(name, item);
        }
        Ok(all)
    }

    fn header(&mut self) -> Result<Header, Stop> {
        match &self.bytes()? {
            b"GGUF" => {}
            b"vers" => return Err(invalid("it is a Git LFS pointer; run `git lfs pull` to fetch the data")),
            _ => return Err(invalid("it does not begin with `GGUF`")),
        }
        let unsupported = |what: String| Stop::Failed(Error::Unsupported(what));
        match self.u32()? {
            2 | 3 => {}
            version if version.swap_bytes() <= 3 && version > 0 => {
                return Err(unsupported("big-endian GGUF is not supported".into()));
            }
            version => {
                return Err(unsupported(format!(
                    "GGUF version {version} is not supported (supported: 2, 3)"
                )));
            }
        }
        let (tensors, keys) = (self.count("tensors")?, self.count("keys")?);
        let metadata = self.named(keys, |this, _| this.u32().and_then(|kind| this.value(kind, 0)))?;
        let alignment = match metadata.get("general.alignment") {
            None => USUAL_ALIGNMENT,
            Some(&Value::Integer(bytes @ 1..0x8000_0000)) if bytes.count_ones() == 1 => bytes as u64,
            Some(_) => return Err(invalid("general.alignment is not a power of two")),
        };
        let mut tensors = self.named(tensors, |this, name| this.tensor(name, alignment))?;

        let (data, mut filled) = ((self.at as u64).next_multiple_of(alignment), 0);
        let mut by_offset: Vec<_> = tensors.iter_mut().collect();
        by_offset.sort_by_key(|(_, tensor)| (tensor.bytes.start, tensor.bytes.end));
        for (name, TensorInfo { bytes, .. }) in by_offset {
            *bytes = data + bytes.start..data + bytes.end;
            if bytes.start < filled {
                return Err(invalid(format!("tensor `{name:.100}` overlaps another")));
            }
            filled = bytes.end;
        }
        if filled > self.file_len {
            return Err(Stop::Failed(Error::Truncated {
                part: "file",
                expected: filled,
                found: self.file_len,
            }));
        }
        Ok(Header { metadata, tensors })
    }
}
