//! Each elementwise operation, as a loop over a block of words.

use half::bf16;
use warpweft_kernels::{Binary, DType, Unary};

use super::{
    math,
    simd::{each, vectorized},
    wide,
};

pub(super) fn index(start: u32, out: &mut [u32]) {
    vectorized!(for (at, word) in out.iter_mut().enumerate() {
        *word = start.wrapping_add(at as u32);
    });
}

/// Rounds values of `dtype`'s widened type to it.
pub(super) fn round(dtype: DType, words: &mut [u32]) {
    macro_rules! round {
        (|$word:ident| $rounded:expr) => {
            vectorized!(for word in words.iter_mut() {
                let $word = *word;
                *word = $rounded;
            })
        };
    }
    match dtype {
        DType::F16 => round!(|word| math::round_to_f16(f32::from_bits(word)).to_bits()),
        DType::BF16 => round!(|word| u32::from(bf16::from_f32(f32::from_bits(word)).to_bits()) << 16),
        DType::U8 => round!(|word| word & 0xff),
        _ => {}
    }
}

pub(super) fn select(condition: &[u32], a: &[u32], b: &[u32], out: &mut [u32]) {
    if out.len() > condition.len() {
        return wide::select(condition, a, b, out);
    }
    each!(out, holds: bool = condition, x: u32 = a, y: u32 = b => if holds { x } else { y });
}

pub(super) fn cast(from: DType, to: DType, a: &[u32], out: &mut [u32]) {
    match (from.widened(), to) {
        _ if from.size() == 8 || to.size() == 8 => wide::cast(from.widened(), to, a, out),
        (DType::F32, DType::U8) => each!(out, x: f32 = a => u32::from(x as u8)),
        (DType::F32, DType::Bool) => each!(out, x: f32 = a => x != 0.0),
        (DType::F32, DType::U32) => each!(out, x: f32 = a => x as u32),
        (DType::F32, DType::I32) => each!(out, x: f32 = a => x as i32),
        (_, DType::Bool) => each!(out, x: bool = a => x),
        (DType::U32, DType::F16 | DType::BF16 | DType::F32) => each!(out, x: u32 = a => x as f32),
        (DType::I32, DType::F16 | DType::BF16 | DType::F32) => each!(out, x: i32 = a => x as f32),
        _ => out.copy_from_slice(a),
    }
}

pub(super) fn unary(op: Unary, dtype: DType, a: &[u32], out: &mut [u32]) {
    match (op, dtype.widened()) {
        (_, DType::I64) => wide::unary_i64(op, a, out),
        (_, DType::F64) => wide::unary_f64(op, a, out),
        (Unary::Neg, DType::F32) => each!(out, x: f32 = a => -x),
        (Unary::Neg, _) => each!(out, x: u32 = a => x.wrapping_neg()),
        (Unary::Abs, DType::F32) => each!(out, x: f32 = a => x.abs()),
        (Unary::Abs, DType::I32) => each!(out, x: i32 = a => x.wrapping_abs()),
        (Unary::Sign, DType::F32) => each!(out, x: f32 = a => math::sign(x)),
        (Unary::Sign, DType::I32) => each!(out, x: i32 = a => x.signum()),
        (Unary::Sign, _) => each!(out, x: bool = a => x),
        (Unary::Relu, DType::F32) => each!(out, x: f32 = a => math::max(x, 0.0)),
        (Unary::Relu, DType::I32) => each!(out, x: i32 = a => x.max(0)),
        (Unary::Abs | Unary::Relu, _) => out.copy_from_slice(a),
        (Unary::Sqrt, _) => each!(out, x: f32 = a => x.sqrt()),
        (Unary::Rsqrt, _) => each!(out, x: f32 = a => 1.0 / x.sqrt()),
        (Unary::Exp, _) => each!(out, x: f32 = a => math::exp(x)),
        (Unary::Log, _) => each!(out, x: f32 = a => math::log(x)),
        (Unary::Sin, _) => {
            each!(out, x: f32 = a => math::sin_cos(x).0);
            redo_large_angles(a, out, f32::sin);
        }
        (Unary::Cos, _) => {
            each!(out, x: f32 = a => math::sin_cos(x).1);
            redo_large_angles(a, out, f32::cos);
        }
        (Unary::Tan, _) => {
            each!(out, x: f32 = a => math::tan(x));
            redo_large_angles(a, out, f32::tan);
        }
        (Unary::Tanh, _) => each!(out, x: f32 = a => math::tanh(x)),
        (Unary::Erf, _) => each!(out, x: f32 = a => math::erf(x)),
        (Unary::Floor, _) => each!(out, x: f32 = a => x.floor()),
        (Unary::Ceil, _) => each!(out, x: f32 = a => x.ceil()),
        (Unary::Round, _) => each!(out, x: f32 = a => x.round_ties_even()),
        (Unary::Trunc, _) => each!(out, x: f32 = a => x.trunc()),
        (Unary::Sigmoid, _) => each!(out, x: f32 = a => math::sigmoid(x)),
        (Unary::Silu, _) => each!(out, x: f32 = a => x * math::sigmoid(x)),
        (Unary::Gelu, _) => each!(out, x: f32 = a => math::gelu(x)),
        (Unary::GeluTanh, _) => each!(out, x: f32 = a => math::gelu_tanh(x)),
    }
}

/// Replaces the results for angles beyond [`math::MAX_ANGLE`] by those of `exact`.
fn redo_large_angles(angles: &[u32], out: &mut [u32], exact: fn(f32) -> f32) {
    let is_large = |word: u32| f32::from_bits(word).abs() > math::MAX_ANGLE;
    if vectorized!(angles.iter().fold(false, |any, &word| any | is_large(word))) {
        for (out, &word) in out.iter_mut().zip(angles).filter(|&(_, &word)| is_large(word)) {
            *out = exact(f32::from_bits(word)).to_bits();
        }
    }
}

/// `dtype` is that of the operands.
pub(super) fn binary(op: Binary, dtype: DType, a: &[u32], b: &[u32], out: &mut [u32]) {
    macro_rules! pairs {
        ($type:ty, |$x:ident, $y:ident| $value:expr) => {
            each!(out, $x: $type = a, $y: $type = b => $value)
        };
    }
    let always = |value: f32| vectorized!(b.iter().fold(true, |all, &word| all & (word == value.to_bits())));
    match (op, dtype.widened()) {
        (_, DType::I64) => wide::binary_i64(op, a, b, out),
        (_, DType::F64) => wide::binary_f64(op, a, b, out),
        (Binary::Add, DType::F32) => pairs!(f32, |x, y| x + y),
        (Binary::Add, _) => pairs!(u32, |x, y| x.wrapping_add(y)),
        (Binary::Sub, DType::F32) => pairs!(f32, |x, y| x - y),
        (Binary::Sub, _) => pairs!(u32, |x, y| x.wrapping_sub(y)),
        (Binary::Mul, DType::F32) => pairs!(f32, |x, y| x * y),
        (Binary::Mul, _) => pairs!(u32, |x, y| x.wrapping_mul(y)),
        (Binary::Div, _) => pairs!(f32, |x, y| x / y),
        (Binary::FloorDiv, DType::F32) => pairs!(f32, |x, y| math::floor_div(x, y)),
        (Binary::FloorDiv, DType::I32) => {
            pairs!(i32, |x, y| wide::floor_div_rem(x.into(), y.into()).0 as i32)
        }
        (Binary::FloorDiv, _) => pairs!(u32, |x, y| x.checked_div(y).unwrap_or(0)),
        (Binary::Rem, DType::F32) => pairs!(f32, |x, y| math::rem(x, y)),
        (Binary::Rem, DType::I32) => pairs!(i32, |x, y| wide::floor_div_rem(x.into(), y.into()).1 as i32),
        (Binary::Rem, _) => pairs!(u32, |x, y| x.checked_rem(y).unwrap_or(0)),
        (Binary::Pow, DType::F32) if always(2.0) => each!(out, x: f32 = a => x * x),
        (Binary::Pow, DType::F32) if always(3.0) => each!(out, x: f32 = a => math::pow(x, 3.0)),
        (Binary::Pow, DType::F32) => pairs!(f32, |x, y| math::pow(x, y)),
        (Binary::Pow, DType::I32) => pairs!(i32, |x, y| wide::power(x.into(), y.into()) as i32),
        (Binary::Pow, _) => pairs!(u32, |x, y| x.wrapping_pow(y)),
        (Binary::Min, DType::F32) => pairs!(f32, |x, y| math::min(x, y)),
        (Binary::Min, DType::I32) => pairs!(i32, |x, y| x.min(y)),
        (Binary::Min, _) => pairs!(u32, |x, y| x.min(y)),
        (Binary::Max, DType::F32) => pairs!(f32, |x, y| math::max(x, y)),
        (Binary::Max, DType::I32) => pairs!(i32, |x, y| x.max(y)),
        (Binary::Max, _) => pairs!(u32, |x, y| x.max(y)),
        (Binary::And, _) => pairs!(u32, |x, y| x & y),
        (Binary::Or, _) => pairs!(u32, |x, y| x | y),
        (Binary::Xor, _) => pairs!(u32, |x, y| x ^ y),
        (Binary::Eq, DType::F32) => pairs!(f32, |x, y| x == y),
        (Binary::Eq, _) => pairs!(u32, |x, y| x == y),
        (Binary::Ne, DType::F32) => pairs!(f32, |x, y| x != y),
        (Binary::Ne, _) => pairs!(u32, |x, y| x != y),
        (Binary::Lt, DType::F32) => pairs!(f32, |x, y| x < y),
        (Binary::Lt, DType::I32) => pairs!(i32, |x, y| x < y),
        (Binary::Lt, _) => pairs!(u32, |x, y| x < y),
        (Binary::Le, DType::F32) => pairs!(f32, |x, y| x <= y),
        (Binary::Le, DType::I32) => pairs!(i32, |x, y| x <= y),
        (Binary::Le, _) => pairs!(u32, |x, y| x <= y),
    }
}
