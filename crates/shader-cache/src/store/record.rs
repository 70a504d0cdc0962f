//! The envelope around everything stored.
//!
//! Eight bytes of [`MAGIC`]; the XXH3 of all that follows; the version; the key's length; the key; the payload. Numbers are
//! little-endian, the checksum of 64 bits and the others of 32. The first three fields keep their places in every version.

use xxhash_rust::xxh3::xxh3_64;

const MAGIC: &[u8; 8] = b"WWCACHE\n";
const VERSION: u32 = 1;

/// Why a record cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    Foreign,
    Damaged,
    /// It is sound, and of a later version.
    Later,
}

impl Flaw {
    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Foreign => "it is not this cache's",
            Self::Damaged => "it is damaged",
            Self::Later => "a later Warpweft wrote it",
        }
    }
}

pub(super) fn seal(key: &str, payload: &[u8]) -> Vec<u8> {
    let lengths = [VERSION.to_le_bytes(), (key.len() as u32).to_le_bytes()];
    let mut record = [MAGIC, &[0; 8], lengths.as_flattened(), key.as_bytes(), payload].concat();
    let checksum = xxh3_64(&record[16..]);
    record[8..16].copy_from_slice(&checksum.to_le_bytes());
    record
}

/// The key and the payload.
pub(super) fn open(record: &[u8]) -> Result<(&str, &[u8]), Flaw> {
    let (magic, rest) = record.split_first_chunk().ok_or(Flaw::Damaged)?;
    if magic != MAGIC {
        return Err(Flaw::Foreign);
    }
    let is_sound = |(checksum, rest): &(&[u8; 8], &[u8])| u64::from_le_bytes(**checksum) == xxh3_64(rest);
    let (_, rest) = rest.split_first_chunk().filter(is_sound).ok_or(Flaw::Damaged)?;
    let (version, rest) = rest.split_first_chunk().ok_or(Flaw::Damaged)?;
    if u32::from_le_bytes(*version) != VERSION {
        return Err(Flaw::Later);
    }
    let (len, rest) = rest.split_first_chunk().ok_or(Flaw::Damaged)?;
    let (key, payload) = rest.split_at_checked(u32::from_le_bytes(*len) as usize).ok_or(Flaw::Damaged)?;
    Ok((str::from_utf8(key).map_err(|_| Flaw::Damaged)?, payload))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_truncation_and_every_flipped_bit_is_caught() {
        let record = seal("a key", b"and its payload");
        assert_eq!(open(&record), Ok(("a key", &b"and its payload"[..])));
        for at in 0..record.len() {
            assert_eq!(open(&record[..at]), Err(Flaw::Damaged));
            for bit in 0..8 {
                let mut flipped = record.clone();
                flipped[at] ^= 1 << bit;
                assert_eq!(open(&flipped), Err(if at < 8 { Flaw::Foreign } else { Flaw::Damaged }));
            }
        }
    }
}
