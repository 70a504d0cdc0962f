//! Maps from 0..=1 to colours.

use std::array;
use std::sync::Arc;

use super::Color;
use crate::{Error, Result};

const NAME_BYTES: usize = 16;
/// Written by `assets/colormaps.py`. A record is a name, padded with spaces, and 256 colours of three bytes.
const RECORDS: &[[u8; NAME_BYTES + 3 * 256]] = include_bytes!("../../assets/colormaps.bin").as_chunks().0;

fn name_of(record: &[u8]) -> &str {
    str::from_utf8(&record[..NAME_BYTES]).unwrap_or_default().trim_end()
}

/// A table of 256 colours, from the lowest value's to the highest's. Clones share it. The default is viridis.
#[derive(Clone, Debug, PartialEq)]
pub struct Colormap(Arc<[u32; 256]>);

impl Default for Colormap {
    fn default() -> Self {
        Self::from_record(&RECORDS[0])
    }
}

impl Colormap {
    /// One of [`names`](Self::names), which are matplotlib's, in any case. The suffix `_r` reverses it.
    ///
    /// # Errors
    /// If there is no such map.
    pub fn named(name: &str) -> Result<Self> {
        let lower = name.to_ascii_lowercase();
        let (base, reverse) = lower.strip_suffix("_r").map_or((&*lower, false), |base| (base, true));
        let base = if base == "grey" { "gray" } else { base };
        let Some(record) = RECORDS.iter().find(|record| name_of(*record).eq_ignore_ascii_case(base)) else {
            let names = Self::names().collect::<Vec<_>>().join(", ");
            return Err(Error::Invalid(format!("no colour map {name:?}: use {names}, or add _r to reverse")));
        };
        let map = Self::from_record(record);
        Ok(if reverse { map.reversed() } else { map })
    }

    /// The names of the built-in maps.
    pub fn names() -> impl Iterator<Item = &'static str> {
        RECORDS.iter().map(|record| name_of(record))
    }

    /// A blend, in sRGB, through evenly spaced colours.
    ///
    /// # Errors
    /// If there are none.
    pub fn from_colors(colors: &[Color]) -> Result<Self> {
        let last = colors.len().saturating_sub(1).max(1) as f64;
        let stops: Vec<_> = colors.iter().enumerate().map(|(i, &color)| (i as f64 / last, color)).collect();
        Self::from_stops(&stops)
    }

    /// A blend, in sRGB, through colours at the given positions. Two at one position make a hard edge, and
    /// the first and last extend to the ends.
    ///
    /// # Errors
    /// If there are none, or the positions do not ascend within 0..=1.
    pub fn from_stops(stops: &[(f64, Color)]) -> Result<Self> {
        if stops.is_empty() {
            return Err(Error::Invalid("a colour map needs at least one colour".into()));
        }
        let mut least = 0.0;
        for (index, &(position, _)) in stops.iter().enumerate() {
            if !(least..=1.0).contains(&position) {
                let problem = format!("colour map: stop {index} is at {position}, outside {least}..=1");
                return Err(Error::Invalid(problem));
            }
            least = position;
        }
        Ok(Self::from_fn(|index| {
            let t = index as f64 / 255.0;
            let next = stops.partition_point(|&(position, _)| position <= t);
            let ((start, from), (end, to)) = (stops[next.max(1) - 1], stops[next.min(stops.len() - 1)]);
            if start < end { from.towards(to, (t - start) / (end - start)) } else { from }
        }))
    }

    /// The same colours, last first.
    pub fn reversed(&self) -> Self {
        Self::from_fn(|index| self.entry(255 - index))
    }

    /// The stretch between two positions, each clamped to 0..=1, as a whole map. It may run backwards.
    pub fn part(&self, from: f64, to: f64) -> Self {
        let clamp = |t: f64, end: f64| if t.is_nan() { end } else { t.clamp(0.0, 1.0) };
        let (from, to) = (clamp(from, 0.0), clamp(to, 1.0));
        Self::from_fn(|index| {
            let place = from * (255 - index) as f64 + to * index as f64;
            let below = (place as usize).min(254);
            self.entry(below).towards(self.entry(below + 1), place - below as f64)
        })
    }

    /// The colour at `t`, which is clamped to 0..=1. Each entry has an equal share, and NaN gets the first.
    pub fn at(&self, t: f64) -> Color {
        self.entry(((t * 256.0) as usize).min(255))
    }

    /// Each entry's [`Color::word`].
    pub(crate) fn words(&self) -> &[u32; 256] {
        &self.0
    }

    fn entry(&self, index: usize) -> Color {
        let [r, g, b, a] = self.0[index].to_le_bytes();
        Color { r, g, b, a }
    }

    fn from_fn(color: impl Fn(usize) -> Color) -> Self {
        Self(Arc::new(array::from_fn(|index| color(index).word())))
    }

    fn from_record(record: &[u8]) -> Self {
        let (colors, _) = record[NAME_BYTES..].as_chunks();
        Self::from_fn(|index| {
            let [r, g, b] = colors[index];
            Color::rgb(r, g, b)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str) -> Colormap {
        Colormap::named(name).unwrap()
    }

    #[test]
    fn matches_matplotlib() {
        // colormaps[name]([0.0, 0.3, 1.0], bytes=True)
        for (name, codes) in [
            ("viridis", [0x440154, 0x345e8d, 0xfde724]),
            ("turbo", [0x30123b, 0x18d5cc, 0x7a0402]),
            ("RdBu", [0x67001f, 0xf3a380, 0x053061]),
            ("coolwarm", [0x3a4cc0, 0x9dbdfe, 0xb30326]),
            ("terrain", [0x333399, 0x31d56f, 0xffffff]),
        ] {
            assert_eq!([0.0, 0.3, 1.0].map(|t| named(name).at(t)), codes.map(Color::hex), "{name}");
        }
        assert_eq!(Colormap::default(), named("viridis"));
        assert!((0..=255).all(|i| named("grey").words()[usize::from(i)] == Color::rgb(i, i, i).word()));
    }

    #[test]
    fn names_take_any_case_and_reverse() {
        assert_eq!(Colormap::names().count(), 32);
        for name in Colormap::names() {
            assert_eq!(named(&format!("{name}_r").to_uppercase()), named(name).part(1.0, 0.0));
            assert_eq!(named(name).part(f64::NAN, 7.0), named(name));
        }
        assert!(Colormap::named("virdis").unwrap_err().to_string().contains("viridis, plasma"));
    }

    #[test]
    fn positions_are_clamped() {
        let places = [f64::NAN, -1.0, 0.5, 0.999, f64::INFINITY];
        assert_eq!(places.map(|t| named("gray").at(t).r), [0, 0, 128, 255, 255]);
        assert_eq!([0.0, 1.0].map(|t| named("gray").part(0.2, 0.6).at(t).r), [51, 153]);
    }

    #[test]
    fn blends_stops() {
        let (black, white) = (Color::BLACK, Color::WHITE);
        assert_eq!(Colormap::from_colors(&[black, white]).unwrap(), named("gray"));
        assert_eq!(Colormap::from_colors(&[white]).unwrap().words(), &[u32::MAX; 256]);
        let edge = Colormap::from_stops(&[(0.5, black), (0.5, white)]).unwrap();
        assert_eq!([0.0, 0.499, 0.5, 1.0].map(|t| edge.at(t)), [black, black, white, white]);
        assert!(Colormap::from_colors(&[]).is_err());
        for bad in [0.4, 1.1, f64::NAN] {
            assert!(Colormap::from_stops(&[(0.5, black), (bad, white)]).is_err());
        }
    }
}
