//! Byte counts as people read and write them.

use std::{fmt, str::FromStr};

const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];

/// A byte count that prints as `1.5 GiB` and parses from `1610612736`, `1.5GiB`, `1536M` or `2 GB`.
/// Every unit is a power of 1024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bytes(pub u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = (self.0.max(1).ilog2() / 10).min(4);
        let tenths = (self.0 as f64 / (1u64 << (10 * power)) as f64 * 10.0).round();
        f.pad(&format!("{} {}", tenths / 10.0, UNITS[power as usize]))
    }
}

impl FromStr for Bytes {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "a size such as 512MiB or 2GiB";
        let text = text.trim().to_ascii_lowercase();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let prefix = unit.strip_suffix("ib").or(unit.strip_suffix('b')).unwrap_or(unit);
        let power = ["", "k", "m", "g", "t"].iter().position(|&known| known == prefix).ok_or(EXPECTED)?;
        match number.trim().parse::<f64>() {
            Ok(value) if value >= 0.0 => Ok(Self((value * (1u64 << (10 * power)) as f64) as u64)),
            _ => Err(EXPECTED),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Bytes;

    #[test]
    fn prints_and_parses() {
        assert_eq!(Bytes(0).to_string(), "0 B");
        assert_eq!(Bytes(3 << 29).to_string(), "1.5 GiB");
        for text in ["1610612736", "1.5GiB", "1536M", " 1.5 gb "] {
            assert_eq!(text.parse(), Ok(Bytes(3 << 29)), "{text}");
        }
        for text in ["", "-1", "GiB", "1 parsec", "nan"] {
            assert!(text.parse::<Bytes>().is_err(), "{text}");
        }
    }
}
