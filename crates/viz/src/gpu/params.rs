//! Doubles as the parameters of shaders.

use warpweft_shaders::viz::{AreaParams, AxisParams, Norm, RunParams, ScaleParams};

use crate::{
    ColorScale,
    bins::{Bins, floor},
    view::Area,
};

/// Low word first.
pub(super) fn words(bits: u64) -> [u32; 2] {
    [bits as u32, (bits >> 32) as u32]
}

/// `edges` is where the axis's own begin in their table.
pub(super) fn axis(bins: &Bins, edges: usize) -> AxisParams {
    let (axis, count) = (bins.axis, f64::from(bins.count));
    // The bins in a unit may be beyond the range of a double, so the exponent is taken out first.
    let (length, shrink) = (bins.length(), if axis.is_log() { 1.0 } else { axis.shrink() });
    let binade = length.log2().floor() as i32;
    let scale = count * shrink / (length * 2f64.powi(-binade / 2) * 2f64.powi(binade / 2 - binade));
    let [low0, low1] = words(axis.from.to_bits());
    // Eight roundings in f32, and for a logarithm the error that drivers are allowed.
    let error = count / if axis.is_log() { 1 << 17 } else { 1 << 21 } as f64;
    let origin = axis.from as f32;
    AxisParams {
        low0,
        low1,
        bins: bins.count,
        log: axis.is_log().into(),
        flip: bins.flips.into(),
        scale: scale as f32,
        exponent: -binade,
        slack: (error + bins.blur()) as f32,
        edges: edges as u32,
        origin,
        offset: ((f64::from(origin) - axis.from) * count / length) as f32,
        single_scale: (count / length) as f32,
        bound: (2.0 * length) as f32,
    }
}

/// Whether `f32` arithmetic places `f32` values on this axis to within its slack.
pub(super) fn suits_singles(axis: &AxisParams) -> bool {
    axis.log == 0 && (1e-25..1e25).contains(&axis.single_scale) && axis.offset.abs() <= axis.bins as f32 / 4.0
}

pub(super) fn run(len: u32, is_log: bool, ordered: bool) -> RunParams {
    // As `key` in the shaders.
    let bits = floor(is_log).to_bits();
    let [floor0, floor1] = words(if is_log { bits | 1 << 63 } else { !bits });
    RunParams { len, floor0, floor1, ordered: ordered.into() }
}

pub(super) fn area(Area { left, top, width, height }: Area, pitch: u32) -> AreaParams {
    AreaParams { left, top, width, height, pitch }
}

pub(super) fn scale(scale: ColorScale, limits: [Option<f64>; 2]) -> ScaleParams {
    let (norm, pivot) = match scale {
        ColorScale::Linear => (Norm::Linear, 0.0),
        ColorScale::Log => (Norm::Log, 0.0),
        ColorScale::SymLog(edge) => (Norm::SymLog, edge),
        ColorScale::Diverging(centre) => (Norm::Diverging, centre),
        ColorScale::Equalized => (Norm::Equalized, 0.0),
    };
    let [[low0, low1], [high0, high1], [pivot0, pivot1]] =
        [limits[0], limits[1], Some(pivot)].map(|value| words(value.unwrap_or(f64::NAN).to_bits()));
    ScaleParams { norm: norm as u32, low0, low1, high0, high1, pivot0, pivot1 }
}
