//! One axis of a grid.

use std::ops::{Range, RangeInclusive};

/// Evenly spaced samples of a variable. A range may run downwards, as an image's rows do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    start: f64,
    end: f64,
    pub(super) len: u64,
    centred: bool,
}

impl Axis {
    /// The centres of `len` equal cells that fill `range`: an image's pixels.
    pub fn centers(range: Range<f64>, len: u64) -> Self {
        Self { start: range.start, end: range.end, len, centred: true }
    }

    /// `len` samples from one end of `range` to the other, as NumPy's `linspace`.
    pub fn linspace(range: RangeInclusive<f64>, len: u64) -> Self {
        Self { start: *range.start(), end: *range.end(), len, centred: false }
    }

    /// Whether no coordinate or distance is beyond `largest`.
    pub(super) fn is_within(&self, largest: f64) -> bool {
        [self.start, self.end, self.end - self.start].iter().all(|value| value.abs() <= largest)
    }

    fn intervals(&self) -> f64 {
        (if self.centred { self.len } else { self.len.saturating_sub(1) }).max(1) as f64
    }

    fn step(&self) -> f64 {
        (self.end - self.start) / self.intervals()
    }

    /// Weighing the ends gives each exactly, and a symmetric axis symmetric samples.
    pub(super) fn at(&self, index: u64) -> f64 {
        let (done, all) = (index as f64 + if self.centred { 0.5 } else { 0.0 }, self.intervals());
        let (from_start, from_end) = (self.start * ((all - done) / all), self.end * (done / all));
        let value = (from_start + from_end).clamp(self.start.min(self.end), self.start.max(self.end));
        // What is left where the two cancel is their rounding.
        if value.abs() <= 2.0 * f64::EPSILON * from_start.abs() { 0.0 } else { value }
    }

    /// Its words in the shaders' table, given the points between its samples. It has at least one.
    pub(super) fn words(&self, stride: u64) -> [u32; 8] {
        let (step, first, last) = (self.step(), self.at(0), self.at(self.len - 1));
        let origin = ((-first / step).round() as u64).min(self.len - 1);
        let numbers = [self.at(origin), step, step - f64::from(step as f32), first, last];
        let [at, step, rest, first, last] = numbers.map(|number| (number as f32).to_bits());
        [stride as u32, self.len as u32, origin as u32, at, step, rest, first, last]
    }
}
