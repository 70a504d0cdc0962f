//! Each elementwise operation beside its definition on single numbers.

use std::f64::consts::{FRAC_2_SQRT_PI, PI, SQRT_2};

use warpweft_tensor::{Result, Tensor};

pub(crate) struct Unary {
    pub(crate) name: &'static str,
    pub(crate) run: fn(&Tensor) -> Result<Tensor>,
    pub(crate) float: fn(f64) -> f64,
    /// The error allowed in f32, in units of the last place, at an argument.
    pub(crate) ulps: fn(f64) -> f64,
}

pub(crate) struct Binary {
    pub(crate) name: &'static str,
    pub(crate) run: fn(&Tensor, &Tensor) -> Result<Tensor>,
    pub(crate) float: Option<fn(f64, f64) -> f64>,
    /// The result before it wraps to the dtype.
    pub(crate) integer: Option<fn(i64, i64) -> i64>,
    pub(crate) ulps: fn(f64, f64) -> f64,
}

macro_rules! unary {
    ($($name:ident: $float:expr, $ulps:expr;)*) => {
        &[$(Unary { name: stringify!($name), run: Tensor::$name, float: $float, ulps: $ulps }),*]
    };
}

macro_rules! binary {
    ($($name:ident: $float:expr, $integer:expr, $ulps:expr;)*) => {
        &[$(Binary {
            name: stringify!($name), run: |a, b| a.$name(b), float: $float, integer: $integer, ulps: $ulps,
        }),*]
    };
}

/// The error of `e^x` where `x` is itself rounded, or the result passes through a subnormal: activations' tails.
fn exp_ulps(x: f64) -> f64 {
    4.0 + 2.0 * x.abs()
}

pub(crate) const UNARY: &[Unary] = unary! {
    neg: |x| -x, |_| 0.0;
    abs: f64::abs, |_| 0.0;
    sign: |x| if x == 0.0 { 0.0 } else { x.signum() }, |_| 0.0;
    relu: |x| max(x, 0.0), |_| 0.0;
    floor: f64::floor, |_| 0.0;
    ceil: f64::ceil, |_| 0.0;
    round: f64::round_ties_even, |_| 0.0;
    trunc: f64::trunc, |_| 0.0;
    square: |x| x * x, |_| 0.5;
    recip: f64::recip, |_| 1.5;
    sqrt: f64::sqrt, |_| 1.0;
    rsqrt: |x| x.sqrt().recip(), |_| 2.5;
    exp: f64::exp, |_| 5.0;
    log: f64::ln, |_| 3.0;
    sin: f64::sin, |_| 3.0;
    cos: f64::cos, |_| 3.0;
    tan: f64::tan, |_| 6.0;
    tanh: f64::tanh, |_| 4.0;
    erf: |x| if x.abs() < 2.0 { erf_series(x) } else { 1.0 - erfc(x) }, |_| 4.0;
    sigmoid: sigmoid, |_| 7.0;
    silu: |x| x * sigmoid(x), |x| 3.0 + exp_ulps(x.min(0.0));
    gelu: |x| x * 0.5 * erfc(-x / SQRT_2), |x| 8.0 + 3.0 * x.min(0.0).powi(2);
    gelu_tanh: |x| x * sigmoid(gelu_exponent(x)), |x| 2.0 * exp_ulps(gelu_exponent(x).min(0.0));
};

pub(crate) const ARITHMETIC: &[Binary] = binary! {
    add: Some(|a, b| a + b), Some(i64::wrapping_add), |_, _| 0.5;
    sub: Some(|a, b| a - b), Some(i64::wrapping_sub), |_, _| 0.5;
    mul: Some(|a, b| a * b), Some(i64::wrapping_mul), |_, _| 0.5;
    div: Some(|a, b| a / b), None, |_, _| 1.5;
    floor_div: Some(floor_div), Some(floor_div_integers), |a, b| if (a / b).abs() < 4e6 { 0.0 } else { 3.0 };
    rem: Some(rem), Some(|a, b| if b == 0 { 0 } else { a - floor_div_integers(a, b) * b }), |_, _| 0.5;
    pow: Some(f64::powf), Some(pow_integers), |_, b| 4.0 + b.abs().min(300.0);
    minimum: Some(min), Some(i64::min), |_, _| 0.0;
    maximum: Some(max), Some(i64::max), |_, _| 0.0;
    and: None, Some(|a, b| a & b), |_, _| 0.0;
    or: None, Some(|a, b| a | b), |_, _| 0.0;
    xor: None, Some(|a, b| a ^ b), |_, _| 0.0;
};

/// An f64 holds every integer, so the float forms serve all dtypes.
pub(crate) const COMPARISONS: &[Binary] = binary! {
    eq: Some(|a, b| (a == b).into()), None, |_, _| 0.0;
    ne: Some(|a, b| (a != b).into()), None, |_, _| 0.0;
    lt: Some(|a, b| (a < b).into()), None, |_, _| 0.0;
    le: Some(|a, b| (a <= b).into()), None, |_, _| 0.0;
    gt: Some(|a, b| (a > b).into()), None, |_, _| 0.0;
    ge: Some(|a, b| (a >= b).into()), None, |_, _| 0.0;
};

pub(crate) fn min(a: f64, b: f64) -> f64 {
    -max(-a, -b)
}

pub(crate) fn max(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { a.max(b) }
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

fn gelu_exponent(x: f64) -> f64 {
    2.0 * (2.0 / PI).sqrt() * (x + 0.044715 * x.powi(3))
}

fn erf_series(x: f64) -> f64 {
    let tail = (1..60).rev().fold(1.0, |tail, n| 1.0 + tail * 2.0 * x * x / f64::from(2 * n + 1));
    FRAC_2_SQRT_PI * x * (-x * x).exp() * tail
}

/// By Laplace's continued fraction in the tail, where `1 - erf` would cancel.
fn erfc(x: f64) -> f64 {
    match x {
        ..=-2.0 => 2.0 - erfc(-x),
        2.0.. => (-x * x).exp() / PI.sqrt() / (1..100).rev().fold(x, |tail, n| x + f64::from(n) / 2.0 / tail),
        _ => 1.0 - erf_series(x),
    }
}

fn rem(a: f64, b: f64) -> f64 {
    match a % b {
        0.0 => 0f64.copysign(b),
        rest if (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest,
    }
}

fn floor_div(a: f64, b: f64) -> f64 {
    let rest = a % b;
    let whole = ((a - rest) / b).round() - f64::from(rest != 0.0 && (rest < 0.0) != (b < 0.0));
    if b == 0.0 { a / b } else { whole.copysign(a / b) }
}

fn floor_div_integers(a: i64, b: i64) -> i64 {
    if b == 0 { 0 } else { (a * b.signum()).div_euclid(b.abs()) }
}

fn pow_integers(base: i64, exponent: i64) -> i64 {
    if exponent < 0 && base.abs() != 1 { 0 } else { base.wrapping_pow(exponent.unsigned_abs() as u32) }
}
