//! The JSON header and the rules that tie it to the data.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::invalid;
use crate::array::byte_len;
use crate::{ElementType, Error, Result};

/// The one key that is not a tensor.
pub(super) const METADATA_KEY: &str = "__metadata__";

const ELEMENT_TYPES: [ElementType; 13] = {
    use ElementType::*;
    [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64]
};

pub(super) type Header = BTreeMap<String, Entry>;

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Entry {
    /// Kept as text, so that one tensor of an unknown type does not make the rest unreadable.
    pub(super) dtype: String,
    pub(super) shape: Vec<usize>,
    /// Start and end, counted from the end of the header.
    pub(super) data_offsets: [u64; 2],
}

impl Entry {
    pub(super) fn element(&self) -> Option<ElementType> {
        ELEMENT_TYPES.into_iter().find(|&element| dtype(element) == self.dtype)
    }
}

/// The format spells each type as Rust does, in capitals.
pub(super) fn dtype(element: ElementType) -> String {
    element.to_string().to_ascii_uppercase()
}

/// Parses the header and checks that its tensors exactly fill the `data_len` bytes that follow it.
pub(super) fn parse(text: &[u8], data_len: u64) -> Result<Header> {
    let mut json = serde_json::Deserializer::from_slice(text);
    let header = json
        .deserialize_map(HeaderVisitor)
        .and_then(|header| json.end().map(|()| header))
        .map_err(|error| invalid(format!("in the header: {error}")))?;

    let mut by_offset: Vec<_> = header.iter().collect();
    by_offset.sort_by_key(|(_, entry)| entry.data_offsets);
    let mut filled = 0;
    for (name, entry) in by_offset {
        let broken = |reason: String| invalid(format!("tensor {name:?}: {reason}"));
        let [start, end] = entry.data_offsets;
        if start != filled || end < start {
            return Err(broken(format!("its data is at {start}..{end}, but should run on from {filled}")));
        }
        if let Some(element) = entry.element() {
            let (shape, found) = (&entry.shape, end - start);
            let expected = byte_len(element, shape).map_err(|error| broken(error.to_string()))?;
            if expected as u64 != found {
                return Err(broken(format!("{element} {shape:?} takes {expected} bytes, not {found}")));
            }
        }
        filled = end;
    }
    if filled > data_len {
        return Err(Error::Truncated { part: "data", expected: filled, found: data_len });
    }
    if filled < data_len {
        return Err(invalid(format!("{} bytes follow the last tensor", data_len - filled)));
    }
    Ok(header)
}

/// Unlike a derived map, this notices a repeated name, and skips the metadata without building it.
struct HeaderVisitor;

impl<'de> Visitor<'de> for HeaderVisitor {
    type Value = Header;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from names to tensors")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Header, A::Error> {
        let mut header = Header::new();
        while let Some(name) = map.next_key::<String>()? {
            if name == METADATA_KEY {
                map.next_value::<IgnoredAny>()?;
            } else if header.insert(name.clone(), map.next_value()?).is_some() {
                return Err(de::Error::custom(format!("two tensors are named {name:?}")));
            }
        }
        Ok(header)
    }
}
