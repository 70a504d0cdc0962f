//! The limits of an axis, from the settings and from what its layers hold.

use crate::{Axis, AxisScale, Error, Result, plots::AxisSettings};

/// The share of an axis's length that is left blank beyond the data.
const PADDING: f64 = 0.04;

/// What one layer wants of an axis.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    /// It may fall.
    pub(super) range: [f64; 2],
    /// Whether each end wants no padding.
    pub(super) tight: [bool; 2],
    pub(super) is_whole: bool,
}

impl Wish {
    pub(super) fn tight(range: [f64; 2]) -> Self {
        Self { range, tight: [true; 2], is_whole: false }
    }
}

/// A range with some room on each side of `value`.
fn around(value: f64, scale: AxisScale) -> [f64; 2] {
    let room = match scale {
        AxisScale::Log => return [(value / 10.0).max(f64::from_bits(1)), (value * 10.0).min(f64::MAX)],
        AxisScale::Time(unit) => (60.0 * unit.per_second()).max(1e-9 * value.abs()),
        AxisScale::Linear if value.abs() < 1e-300 => 1.0,
        AxisScale::Linear => 0.1 * value.abs(),
    };
    [(value - room).max(f64::MIN), (value + room).min(f64::MAX)]
}

/// The axis called `name`. `otherwise` is its range if no layer has a wish.
pub(super) fn settle(
    name: &str,
    settings: &AxisSettings,
    wishes: &[Wish],
    otherwise: [f64; 2],
    pads: bool,
) -> Result<Axis> {
    let scale = settings.scale.unwrap_or_default();
    let is_log = scale == AxisScale::Log;
    let low = wishes.iter().flat_map(|wish| wish.range).reduce(f64::min);
    let found = low.zip(wishes.iter().flat_map(|wish| wish.range).reduce(f64::max));
    let mut ends = match found {
        None if is_log => [0.1, 10.0],
        None => otherwise,
        Some((low, high)) if low == high => around(low, scale),
        Some((low, high)) if is_log && low <= 0.0 => [low, high],
        Some((low, high)) => {
            let is_tight = |end: f64| {
                wishes.iter().any(|wish| (0..2).any(|side| wish.range[side] == end && wish.tight[side]))
            };
            let padded = |end: f64, other: f64| match (Axis { from: end, to: other, scale }).at(-PADDING) {
                beyond if pads && !is_tight(end) && beyond.is_finite() && (beyond > 0.0 || !is_log) => beyond,
                _ => end,
            };
            [padded(low, high), padded(high, low)]
        }
    };
    let falls = wishes.iter().any(|wish| wish.range[0] > wish.range[1]);
    if falls {
        ends.reverse();
    }
    // A lone limit may lie beyond all of the data.
    let is_in_order = |from: f64, to: f64| if falls { from > to } else { from < to };
    let [from, to] = match (settings.from, settings.to) {
        (Some(from), None) if !is_in_order(from, ends[1]) => [from, around(from, scale)[usize::from(!falls)]],
        (None, Some(to)) if !is_in_order(ends[0], to) => [around(to, scale)[usize::from(falls)], to],
        (from, to) => [from.unwrap_or(ends[0]), to.unwrap_or(ends[1])],
    };
    Axis::new(from, to, scale).map_err(|error| Error::Invalid(format!("the limits of {name}: {error}")))
}
