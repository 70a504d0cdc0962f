//! From the values in a pixel to one number, and from that to a place on a colour map.

use std::f64::consts::{LOG2_E, LOG10_2};

use warpweft_shaders::viz::Reduction;

use crate::{Axis, AxisScale, Result, error::require};

/// How the values in one pixel or bin become one number. Missing values are skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduce {
    /// How many there are, exactly up to 2^53.
    Count,
    /// Their sum, with at least the precision of `f64`. One beyond its range is missing.
    Sum,
    /// That sum over that count.
    Mean,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// The one furthest from zero, with its sign. A positive one wins a tie.
    Magnitude,
}

impl Reduce {
    pub(crate) fn code(self) -> u32 {
        use Reduction::*;
        [Count, Sum, Mean, Min, Max, Magnitude][self as usize] as u32
    }

    pub(crate) fn adds(self) -> bool {
        matches!(self, Self::Sum | Self::Mean)
    }
}

/// How values are spread over a colour map. Those beyond its limits take the colours at its ends.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ColorScale {
    /// Evenly.
    Linear,
    /// By their logarithm. Values that are not positive take the missing colour.
    Log,
    /// Evenly within this distance of zero and by their logarithm beyond, as matplotlib's `SymLogNorm`.
    SymLog(f64),
    /// Evenly on each side of this centre, which takes the middle colour. Unless both limits are set, equal departures
    /// from it look equal.
    Diverging(f64),
    /// By their rank, so that each colour is used about equally often. The least value has the first colour alone.
    Equalized,
}

impl ColorScale {
    pub(crate) fn check(self, limits: [Option<f64>; 2]) -> Result<()> {
        for (limit, side) in
            limits.into_iter().zip([-1.0, 1.0]).filter_map(|(limit, side)| Some((limit?, side)))
        {
            require!(limit.is_finite(), "a colour limit is {limit}");
            require!(self != Self::Log || limit > 0.0, "a log colour scale cannot have the limit {limit:?}");
            if let Self::Diverging(centre) = self {
                require!(
                    side * limit > side * centre,
                    "the colour limits must lie around the centre, {centre:?}"
                );
            }
        }
        if let [Some(low), Some(high)] = limits {
            require!(
                low < high,
                "the colour limits must ascend, but are {low:?} and {high:?}; reverse the map instead"
            );
        }
        match self {
            Self::SymLog(edge) => {
                require!(edge > 0.0 && edge.is_finite(), "SymLog needs a positive number, not {edge:?}")
            }
            Self::Diverging(centre) => require!(centre.is_finite(), "a diverging scale's centre is {centre}"),
            _ => {}
        }
        Ok(())
    }
}

/// log2 of a positive double to 1e-12, in arithmetic that vectorises.
#[inline(always)]
pub(crate) fn log2(value: f64) -> f64 {
    const TWO_52: f64 = (1u64 << 52) as f64;
    const ROOT_HALF: u64 = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    let (value, bias) = if value < f64::MIN_POSITIVE { (value * TWO_52, 1075.0) } else { (value, 1023.0) };
    // The exponent steps at √2, so that the fraction is near 1 on either side.
    let bits = value.to_bits().wrapping_add(1f64.to_bits() - ROOT_HALF);
    let exponent = f64::from_bits(TWO_52.to_bits() | bits >> 52) - (TWO_52 + bias);
    let fraction = f64::from_bits((bits & ((1 << 52) - 1)) + ROOT_HALF);
    let z = (fraction - 1.0) / (fraction + 1.0);
    let series =
        [15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0].iter().fold(0.0, |sum, odd| sum * (z * z) + 1.0 / odd);
    exponent + 2.0 * LOG2_E * z * series
}

/// A colour scale with its limits settled. `viz/paint/shade.wgsl` is the same on a GPU.
#[derive(Clone, Debug)]
pub(crate) struct Norm {
    pub(crate) scale: ColorScale,
    pub(crate) low: f64,
    pub(crate) high: f64,
    /// If it is equalised, the least value of each colour.
    steps: Vec<f64>,
}

impl Norm {
    /// `found` is the range of the values, and `steps` what [`Self::steps`] made of them.
    pub(crate) fn new(
        scale: ColorScale,
        given: [Option<f64>; 2],
        found: Option<[f64; 2]>,
        steps: &[f64],
    ) -> Option<Self> {
        let mut low = given[0].or(found.map(|found| found[0]))?;
        let mut high = given[1].or(found.map(|found| found[1]))?;
        if high < low {
            (low, high) = if given[0].is_some() { (low, low) } else { (high, high) };
        }
        if let ColorScale::Diverging(centre) = scale {
            let mirrored = |value: f64| (centre + (centre - value)).clamp(f64::MIN, f64::MAX);
            [low, high] = match given {
                [Some(low), Some(high)] => [low, high],
                [Some(low), None] => [low, mirrored(low)],
                [None, Some(high)] => [mirrored(high), high],
                [None, None] => [low.min(mirrored(high)), high.max(mirrored(low))],
            };
        }
        let mut norm = Self { scale, low, high, steps: steps.to_vec() };
        // Over so short a stretch a logarithm is straight, and its differences would be rounding alone.
        let is_straight = matches!(scale, ColorScale::Log | ColorScale::SymLog(_)) && {
            let ends = [norm.warp(low), norm.warp(high)];
            high - low < 1e-6 * low.abs() || ends[1] - ends[0] < 1e-290
        };
        if is_straight || (scale == ColorScale::Equalized && steps.first().is_none_or(|step| step.is_nan())) {
            norm.scale = ColorScale::Linear;
        }
        Some(norm)
    }

    /// The steps of an equalised scale between this one's limits, as `viz/paint/quantiles.wgsl` picks them.
    pub(crate) fn steps(&self, sorted: &[f64]) -> Vec<f64> {
        let above = &sorted[sorted.partition_point(|&value| value <= self.low)..];
        let spread = above.partition_point(|&value| value <= self.high) as u64;
        let step = |color: u64| match (spread, color) {
            (0, _) => f64::NAN,
            (_, 0) => self.low,
            _ => above[(spread * color).div_ceil(256) as usize - 1],
        };
        (0..256).map(step).collect()
    }

    #[inline(always)]
    fn warp(&self, value: f64) -> f64 {
        match self.scale {
            ColorScale::SymLog(edge) => symlog(value, edge, log2(edge)),
            _ => log2(value),
        }
    }

    /// Replaces each finite value by its place on the scale: 0 at the lower limit and 1 at the upper.
    #[inline(always)]
    pub(crate) fn shares(&self, values: &mut [f64]) {
        #[inline(always)]
        fn each(values: &mut [f64], share: impl Fn(f64) -> f64) {
            values.iter_mut().for_each(|value| *value = share(*value));
        }
        let Self { low, high, .. } = *self;
        let shrink = Axis { from: low, to: high, scale: AxisScale::Linear }.shrink();
        let (start, length) = (self.warp(low), self.warp(high) - self.warp(low));
        match self.scale {
            _ if low == high => each(values, |value| 0.5 + f64::from(value > high) - f64::from(value < low)),
            ColorScale::Linear => {
                each(values, |value| (value * shrink - low * shrink) / (high * shrink - low * shrink))
            }
            ColorScale::Log => each(values, |value| (log2(value) - start) / length),
            ColorScale::SymLog(edge) => {
                let binade = log2(edge);
                each(values, |value| (symlog(value, edge, binade) - start) / length);
            }
            ColorScale::Diverging(centre) => {
                let centre = centre * shrink;
                let [under, over] =
                    [centre - low * shrink, high * shrink - centre].map(|half| half.max(f64::from_bits(1)));
                each(values, |value| {
                    let departure = value * shrink - centre;
                    0.5 + 0.5 * (departure / if departure < 0.0 { under } else { over })
                });
            }
            ColorScale::Equalized => each(values, |value| match value > high {
                true => 1.0,
                false => (self.steps.partition_point(|&step| step <= value) as f64 - 0.5) / 256.0,
            }),
        }
    }

    /// The place of one value, from 0 to 1.
    pub(crate) fn share(&self, value: f64) -> f64 {
        let mut one = [value];
        self.shares(&mut one);
        one[0].clamp(0.0, 1.0)
    }

    /// The value at a place from 0 to 1.
    pub(crate) fn at(&self, share: f64) -> f64 {
        let between = |from, to, scale, share| Axis { from, to, scale }.at(share);
        match self.scale {
            ColorScale::Linear => between(self.low, self.high, AxisScale::Linear, share),
            ColorScale::Log => between(self.low, self.high, AxisScale::Log, share),
            ColorScale::SymLog(edge) => {
                let warped = between(self.warp(self.low), self.warp(self.high), AxisScale::Linear, share);
                match warped.abs() - LINEAR_PART {
                    ..0.0 => warped / LINEAR_PART * edge,
                    decades => 10f64.powf((edge.log10() + decades).min(308.0)).copysign(warped),
                }
            }
            ColorScale::Diverging(centre) => {
                let end = if share < 0.5 { self.low } else { self.high };
                between(centre, end, AxisScale::Linear, (2.0 * share - 1.0).abs())
            }
            ColorScale::Equalized => self.steps.get((share * 256.0) as usize).copied().unwrap_or(self.high),
        }
    }
}

/// The length of the linear part of a symmetric logarithm, on each side of zero, in decades.
pub(crate) const LINEAR_PART: f64 = 1.0 / 0.9;

/// `binade` is log2 of `edge`.
#[inline(always)]
fn symlog(value: f64, edge: f64, binade: f64) -> f64 {
    let size = value.abs();
    let (inner, outer) = if size < edge { (size, edge) } else { (edge, size) };
    (inner / edge * LINEAR_PART + (log2(outer) - binade) * LOG10_2).copysign(value)
}
