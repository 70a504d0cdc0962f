//! Each elementwise operation on the 64-bit types, as a loop over a block of words.

use std::f64::consts::FRAC_1_SQRT_2;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use warpweft_kernels::{Binary, DType, Unary};

use super::{number::float_order, simd::vectorized};

#[inline(always)]
fn map<A: Pod, R: Pod>(a: &[u32], out: &mut [u32], function: impl Fn(A) -> R) {
    vectorized!(for (out, &x) in cast_slice_mut::<u32, R>(out).iter_mut().zip(cast_slice(a)) {
        *out = function(x);
    });
}

#[inline(always)]
fn zip<A: Pod, R: Pod>(a: &[u32], b: &[u32], out: &mut [u32], function: impl Fn(A, A) -> R) {
    let pairs = cast_slice::<u32, A>(a).iter().zip(cast_slice::<u32, A>(b));
    vectorized!(for (out, (&x, &y)) in cast_slice_mut::<u32, R>(out).iter_mut().zip(pairs) {
        *out = function(x, y);
    });
}

pub(super) fn select(condition: &[u32], a: &[u32], b: &[u32], out: &mut [u32]) {
    let pairs = cast_slice::<u32, u64>(a).iter().zip(cast_slice::<u32, u64>(b));
    for ((out, &holds), (&x, &y)) in cast_slice_mut::<u32, u64>(out).iter_mut().zip(condition).zip(pairs) {
        *out = if holds != 0 { x } else { y };
    }
}

pub(super) fn rank(greatest: bool, dtype: DType, values: &[u32], places: &[u32], out: &mut [u32]) {
    let ranked = |order: u32, place: u32| u64::from(order ^ 1 << 31) << 32 | u64::from(!place);
    let flip = if greatest { 0 } else { u32::MAX };
    match dtype.widened() {
        DType::F32 => zip(values, places, out, |x: u32, at| ranked(float_order(x ^ flip << 31), at)),
        DType::I32 => zip(values, places, out, |x: u32, at| ranked(x ^ flip ^ 1 << 31, at)),
        _ => zip(values, places, out, |x: u32, at| ranked(x ^ flip, at)),
    }
}

/// `from` is a widened type.
#[allow(clippy::unnecessary_cast, trivial_numeric_casts, reason = "one table serves every source type")]
pub(super) fn cast(from: DType, to: DType, a: &[u32], out: &mut [u32]) {
    macro_rules! from {
        ($type:ty) => {
            match to {
                DType::Bool => map(a, out, |x: $type| u32::from(x != 0 as $type)),
                DType::U8 => map(a, out, |x: $type| u32::from(x as u8)),
                DType::U32 => map(a, out, |x: $type| x as u32),
                DType::I32 => map(a, out, |x: $type| x as i32),
                DType::I64 => map(a, out, |x: $type| x as i64),
                DType::F64 => map(a, out, |x: $type| x as f64),
                _ => map(a, out, |x: $type| x as f32),
            }
        };
    }
    match from {
        DType::U32 => from!(u32),
        DType::I32 => from!(i32),
        DType::I64 => from!(i64),
        DType::F64 => from!(f64),
        _ => from!(f32),
    }
}

pub(super) fn unary_i64(op: Unary, a: &[u32], out: &mut [u32]) {
    match op {
        Unary::Neg => map(a, out, i64::wrapping_neg),
        Unary::Abs => map(a, out, i64::wrapping_abs),
        Unary::Sign => map(a, out, i64::signum),
        Unary::Relu => map(a, out, |x: i64| x.max(0)),
        _ => unreachable!("{} takes no integers", op.name()),
    }
}

pub(super) fn unary_f64(op: Unary, a: &[u32], out: &mut [u32]) {
    let sigmoid = |x: f64| {
        let small = (-x.abs()).exp();
        (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
    };
    match op {
        Unary::Neg => map(a, out, |x: f64| -x),
        Unary::Abs => map(a, out, f64::abs),
        Unary::Sign => map(a, out, |x: f64| if x == 0.0 { 0.0 } else { x.signum() }),
        Unary::Relu => map(a, out, |x| max(x, 0.0)),
        Unary::Sqrt => map(a, out, f64::sqrt),
        Unary::Rsqrt => map(a, out, |x: f64| x.sqrt().recip()),
        Unary::Exp => map(a, out, f64::exp),
        Unary::Log => map(a, out, f64::ln),
        Unary::Sin => map(a, out, f64::sin),
        Unary::Cos => map(a, out, f64::cos),
        Unary::Tan => map(a, out, f64::tan),
        Unary::Tanh => map(a, out, f64::tanh),
        Unary::Erf => map(a, out, libm::erf),
        Unary::Floor => map(a, out, f64::floor),
        Unary::Ceil => map(a, out, f64::ceil),
        Unary::Round => map(a, out, f64::round_ties_even),
        Unary::Trunc => map(a, out, f64::trunc),
        Unary::Sigmoid => map(a, out, sigmoid),
        Unary::Silu => map(a, out, |x: f64| x * sigmoid(x)),
        Unary::Gelu => map(a, out, |x: f64| x * 0.5 * libm::erfc(-x * FRAC_1_SQRT_2)),
        Unary::GeluTanh => {
            map(a, out, |x: f64| x * sigmoid(1.595_769_121_605_730_8 * x * (1.0 + 0.044_715 * x * x)))
        }
    }
}

fn compare<T: Pod + PartialOrd>(op: Binary, a: &[u32], b: &[u32], out: &mut [u32]) {
    match op {
        Binary::Eq => zip(a, b, out, |x: T, y| u32::from(x == y)),
        Binary::Ne => zip(a, b, out, |x: T, y| u32::from(x != y)),
        Binary::Lt => zip(a, b, out, |x: T, y| u32::from(x < y)),
        Binary::Le => zip(a, b, out, |x: T, y| u32::from(x <= y)),
        _ => unreachable!("{} is not defined on this type", op.name()),
    }
}

pub(super) fn binary_i64(op: Binary, a: &[u32], b: &[u32], out: &mut [u32]) {
    match op {
        Binary::Add => zip(a, b, out, i64::wrapping_add),
        Binary::Sub => zip(a, b, out, i64::wrapping_sub),
        Binary::Mul => zip(a, b, out, i64::wrapping_mul),
        Binary::FloorDiv => zip(a, b, out, |x, y| floor_div_rem(x, y).0),
        Binary::Rem => zip(a, b, out, |x, y| floor_div_rem(x, y).1),
        Binary::Pow => zip(a, b, out, power),
        Binary::Min => zip(a, b, out, i64::min),
        Binary::Max => zip(a, b, out, i64::max),
        Binary::And => zip(a, b, out, |x: i64, y| x & y),
        Binary::Or => zip(a, b, out, |x: i64, y| x | y),
        Binary::Xor => zip(a, b, out, |x: i64, y| x ^ y),
        _ => compare::<i64>(op, a, b, out),
    }
}

pub(super) fn binary_f64(op: Binary, a: &[u32], b: &[u32], out: &mut [u32]) {
    match op {
        Binary::Add => zip(a, b, out, |x: f64, y| x + y),
        Binary::Sub => zip(a, b, out, |x: f64, y| x - y),
        Binary::Mul => zip(a, b, out, |x: f64, y| x * y),
        Binary::Div => zip(a, b, out, |x: f64, y| x / y),
        Binary::FloorDiv => zip(a, b, out, |x, y| divide(x, y).0),
        Binary::Rem => zip(a, b, out, |x, y| divide(x, y).1),
        Binary::Pow => zip(a, b, out, f64::powf),
        Binary::Min => zip(a, b, out, min),
        Binary::Max => zip(a, b, out, max),
        _ => compare::<f64>(op, a, b, out),
    }
}

/// The lesser; NaN if either is.
#[inline(always)]
pub(super) fn min(a: f64, b: f64) -> f64 {
    if a < b || a.is_nan() { a } else { b }
}

/// The greater; NaN if either is.
#[inline(always)]
pub(super) fn max(a: f64, b: f64) -> f64 {
    if a > b || a.is_nan() { a } else { b }
}

/// Python's `divmod`, but zeros for a divisor of 0.
#[inline(always)]
pub(super) fn floor_div_rem(a: i64, b: i64) -> (i64, i64) {
    if b == 0 {
        return (0, 0);
    }
    let (quotient, rest) = (a.wrapping_div(b), a.wrapping_rem(b));
    if rest != 0 && (rest ^ b) < 0 { (quotient - 1, rest + b) } else { (quotient, rest) }
}

/// Python's `divmod`, but NumPy's infinities and NaN for a divisor of 0.
fn divide(a: f64, b: f64) -> (f64, f64) {
    let rest = a % b;
    let (steps_down, whole) = (rest != 0.0 && (rest < 0.0) != (b < 0.0), ((a - rest) / b).round());
    let quotient = if b == 0.0 { a / b } else { (whole - f64::from(steps_down)).copysign(a / b) };
    (quotient, (if steps_down { rest + b } else { rest }).copysign(b))
}

/// The power, wrapping, and truncated for a negative exponent.
pub(super) fn power(base: i64, exponent: i64) -> i64 {
    let (mut power, mut square, mut bits) =
        (i64::from(exponent >= 0 || base.unsigned_abs() == 1), base, exponent.unsigned_abs());
    while bits != 0 {
        power = power.wrapping_mul(if bits & 1 == 1 { square } else { 1 });
        (square, bits) = (square.wrapping_mul(square), bits >> 1);
    }
    power
}
